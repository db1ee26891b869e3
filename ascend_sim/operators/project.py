"""The folders and files of an operator project."""

import re
from dataclasses import dataclass
from pathlib import Path

from ascend_sim.arch import DEFAULT_GENERATION, cpp_target_of, generation_named
from ascend_sim.common.errors import UsageError
from ascend_sim.instructions.generation import OperatorCode

SUFFIXES = (".cpp", ".cc", ".cxx", ".asc")
_KERNEL = re.compile(r"__global__[^;{]*?\bvoid\s+(\w+)")


def plain_name(name: str) -> str:
    """AddRmsNorm and add_rms_norm have the same."""
    return name.replace("_", "").lower()


def _kernels_of(path: Path) -> list[str]:
    return [plain_name(name) for name in _KERNEL.findall(path.read_text(errors="replace"))]


@dataclass(frozen=True)
class Project:
    """A folder that has op_host/ and op_kernel/, and how its files are compiled."""

    folder: Path
    include: tuple[str, ...] = ()
    define: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()  # of the host part, beside those that are found
    generation: str = DEFAULT_GENERATION  # whose code is taken

    @property
    def code(self) -> OperatorCode:
        return cpp_target_of(generation_named(self.generation)).operators

    @property
    def others_folders(self) -> str:
        """A pattern for the names of the folders that hold other chips' code."""
        return rf"(?!{'|'.join(self.code.folders)})arch\d\d"

    def is_for_other_chips(self, source: Path) -> bool:
        """Such a file may use what only their toolkit has."""
        is_marked = re.search(f"{self.others_folders}|{self.code.others_files}", source.stem)
        return bool(is_marked or re.fullmatch(self.others_folders, source.parent.name))

    def kernel_source(self, name: str, *others: str) -> str:
        """The file of op_kernel/ with this name, in any spelling; or with a kernel of it; or the only one.

        A file that is named after one of the `others` comes second.
        """
        root = self.folder / "op_kernel"
        found = sorted(path for path in root.rglob("*") if path.suffix in SUFFIXES and path.is_file())
        places = {path: plain_name(path.relative_to(root).with_suffix("").as_posix()) for path in found}
        patterns = (*self.code.kernel_files, "{}")
        wanted = (plain_name(pattern.format(each)) for each in (name, *others) for pattern in patterns)
        named = next(filter(None, ([x for x in found if places[x] == place] for place in wanted)), [])
        named = named or [path for path in found if plain_name(name) in _kernels_of(path)]
        if len(named) > 1:
            foreign = re.compile(rf"\b{self.others_folders}\b|{self.code.others_files}")
            named = [path for path in named if not foreign.search(str(path.relative_to(root)))] or named
        if len(named) > 1 and self.code.kernel_files:
            named = [path for path in named if path.parent.name in self.code.folders] or named
        if len(found) > 1:
            found = [path for path in found if path.parent == root] or found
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
