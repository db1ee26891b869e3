"""The folders and files of an operator project."""

from dataclasses import dataclass
from pathlib import Path

from ascend_sim.common.errors import UsageError

SUFFIXES = (".cpp", ".cc", ".cxx", ".asc")


def plain_name(name: str) -> str:
    """AddRmsNorm and add_rms_norm have the same."""
    return name.replace("_", "").lower()


@dataclass(frozen=True)
class Project:
    """A folder that has op_host/ and op_kernel/, and how its files are compiled."""

    folder: Path
    include: tuple[str, ...] = ()
    define: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()  # of the host part, beside those that are found

    def kernel_source(self, name: str) -> str:
        """The file of op_kernel/ that has this name, in any spelling; or the only one."""
        root = self.folder / "op_kernel"
        found = sorted(path for path in root.glob("*") if path.suffix in SUFFIXES)
        named = [path for path in found if plain_name(path.stem) == plain_name(name)]
        if len(named or found) != 1:
            there = ", ".join(path.name for path in found) or "no C++ source"
            raise UsageError(f"no file in {root} is named after {name}; it has {there}")
        return str((named or found)[0])


def find_project(folder: str, operator: str | None) -> Path:
    """The folder itself, or the project inside it that is named after the operator or is the only one."""
    root = Path(folder).absolute()
    if not root.is_dir():
        raise UsageError(f"cannot read {folder}: there is no such folder")
    if (root / "op_host").is_dir():
        return root.resolve()
    inside = [path.parent for depth in ("*", "*/*") for path in sorted(root.glob(f"{depth}/op_host"))]
    named = [path for path in inside if plain_name(path.name) == plain_name(operator or "")]
    if len(named or inside) == 1:
        return (named or inside)[0].resolve()
    if not inside:
        raise UsageError(f"{folder} is no operator project, as it has no op_host/")
    names = ", ".join(path.name for path in inside)
    raise UsageError(f"{folder} has several operator projects; choose one with --op, from {names}")
