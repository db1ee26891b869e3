"""Finds the files of a host part: the project's own, and those that it takes from the library around it.

A library links all its operators' host parts together, so one may use a neighbour's code without naming it.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.building.cache import Inputs, file_digest
from ascend_sim.operators.project import SUFFIXES, Project

_NOT_THE_HOST_PART = r"op_api|tests?|config|build(_out)?|\..*"
_REGISTERS = re.compile(r"\b(OP_ADD|IMPL_OP\w*|REGISTER_\w*TEMPLATE\w*)\s*\(")
_OTHER_LAYERS_FILE = re.compile(r"aclnn_.*|fallback_.*|.*_(fallback|plugin|pass|aicpu\w*)")
_OTHER_LAYERS_CODE = re.compile(
    r'#\s*include\s*["<](aclnn_kernels/|(aclnn/)?opdev/(op_executor|make_op_executor|op_dfx)\.h)'
    r"|\bnamespace\s+l0op\b|\bREGISTER_CUSTOM_OP\b"
)
_PYTORCH = re.compile(r'#\s*include\s*["<](\w*torch|ATen/)|\bat::Tensor\b')
_SHARED_FOLDERS = [f"{top}/{inner}" for top in ("common", "utils") for inner in ("inc", "include")]
_DEEPEST = 4  # a project lies at most so many folders below its library's root


def may_be_unused(source: Path, project: Project) -> bool:
    """Whether a real build for this chip may do without it, or has what it needs from a later toolkit."""
    text = source.read_text(errors="replace")
    if not _REGISTERS.search(text):
        lacking = rf"\b{project.others_folders}/|{project.code.others_headers}"
        return bool(re.search(rf'#\s*include\s*["<][^">]*({lacking})', text))
    # A library takes inference only from files that are named for it.
    return "infershape" not in source.stem and not re.search(r"Tiling|TILING|OP_ADD", text)


class Library:
    """The files in and around a project. `seen` has the fingerprint of all that an answer depended on."""

    def __init__(self, project: Project) -> None:
        self._folder = project.folder
        self._include = [Path(folder) for folder in project.include]
        self._named = [Path(source) for source in project.sources]
        self._left_out = re.compile(f"{_NOT_THE_HOST_PART}|{project.others_folders}")
        self._owner = project.folder.stat().st_uid
        self.seen: Inputs = {}

    def own_sources(self) -> list[Path]:
        root = self._folder / "op_host"
        for source in self._named:
            if not source.is_file():
                raise UsageError(f"cannot read {source}: there is no such file")
        found = list(dict.fromkeys([*self._sources_in(root), *self._named]))
        texts = "".join(map(self._text, found))
        if "OpDef" not in texts and _PYTORCH.search(texts):
            raise UsageError(
                f"{root} has PyTorch code and no OpDef, so it is no operator project; "
                "build its kernel with ascend_sim.compile, and pass that the tiling that this code computes"
            )
        if not found:
            raise UsageError(f"{root} has no C++ source")
        inference = (x for x in self._entries(self._folder / "op_graph") if x.suffix in SUFFIXES)
        return found + [x for x in inference if "infer" in x.stem and "IMPL_OP" in self._text(x)]

    def header(self, name: str) -> Path | None:
        """For a name that no -I folder has: where a library's build would have found it."""
        return next((path for path in self._places_of(name) if self._is_file(path)), None)

    def registering(self, operator: str, is_far: bool) -> list[Path]:
        """The neighbours' sources that register functions for this operator. `is_far` adds other groups."""
        registers = re.compile(rf'\b(IMPL_OP\w*|REGISTER_\w*TEMPLATE\w*)\s*\(\s*"?{operator}"?\s*[,)]')
        declares = re.compile(rf"\bOP_ADD\s*\(\s*{operator}\s*[,)]")
        groups = self._entries(self._folder.parent.parent) if is_far else [self._folder.parent]
        found = []
        for neighbour in (x for group in groups for x in self._neighbours(group)):
            texts = {source: self._text(source) for source in self._sources_in(neighbour / "op_host")}
            texts = {source: text for source, text in texts.items() if operator in text}
            if not any(map(declares.search, texts.values())):  # or it is another version of the operator
                found += [source for source, text in texts.items() if registers.search(text)]
        return found

    def defining(self, names: Collection[str], read: Iterable[Path]) -> list[Path]:
        """The sources that go with the files that were read, and seem to define one of these C++ names."""
        definition = re.compile("|".join(map(_definition_of, names)))
        candidates = dict.fromkeys(source for path in read for source in self._going_with(path))
        return [source for source in candidates if definition.search(self._text(source))]

    def _places_of(self, name: str) -> Iterator[Path]:
        plain = re.sub(r"^(\.\.?/)+", "", name)
        above = self._folder.parents[:_DEEPEST]
        shared = [*self._include, *(root / folder for root in above for folder in _SHARED_FOLDERS)]
        yield from (folder / inner / plain for folder in shared for inner in ("", "op_host"))
        if "/" in plain:
            yield from (root / plain for root in above)
            if inside := re.search(r"[^/]+/op_(host|kernel)/.*", plain):  # of a project that has been moved
                yield self._folder.parent / inside[0]
            neighbour, _, rest = plain.partition("/")
            yield from (self._folder.parent / neighbour / part / rest for part in ("op_host", "op_kernel"))
        yield from (folder / plain for folder in self._folders_in(self._folder / "op_host"))
        yield from (x / "op_host" / plain for x in self._neighbours(self._folder.parent))
        if "/" not in plain:
            yield from (folder / "op_api" / plain for folder in shared)

    def _going_with(self, path: Path) -> Iterator[Path]:
        """All sources of its op_host; or else those of its name, beside it or in the parallel src/."""
        parts = path.parent.parts
        places = [place for place, part in enumerate(parts) if part in ("inc", "include")]
        if "op_host" in parts and not any(place >= len(parts) - 3 for place in places):
            root = next(folder for folder in path.parents if folder.name == "op_host")
            if root.parent != self._folder:
                yield from (x for x in self._sources_in(root) if "OP_ADD" not in self._text(x))
        folders = [path.parent]
        for place in places[-1:]:
            folders += self._folders_in(Path(*parts[:place], "src"))
        for source in (folder / f"{path.stem}{suffix}" for folder in folders for suffix in SUFFIXES):
            if self._is_file(source) and "op_kernel" not in source.parts[-3:]:
                yield source

    def _sources_in(self, root: Path) -> list[Path]:
        return [
            path
            for folder in self._folders_in(root)
            for path in self._entries(folder)
            if path.suffix in SUFFIXES
            and not _OTHER_LAYERS_FILE.fullmatch(path.stem)
            and not _OTHER_LAYERS_CODE.search(self._text(path))
        ]

    def _folders_in(self, root: Path) -> Iterator[Path]:
        yield root
        for path in self._entries(root):
            if not self._left_out.fullmatch(path.name) and path.is_dir() and not path.is_symlink():
                yield from self._folders_in(path)

    def _neighbours(self, group: Path) -> list[Path]:
        """Only projects count in its fingerprint, as they may lie among files that come and go."""
        found = sorted(path.parent for path in group.glob("*/op_host"))
        self.seen[f"{group}/*/op_host"] = file_digest(f"{group}/*/op_host")
        return [path for path in found if path != self._folder and self._is_trusted(path)]

    def _is_trusted(self, path: Path) -> bool:
        """Code that nobody named is compiled and run, so it must not be another user's."""
        return path.stat().st_uid in (self._owner, os.getuid())

    def _entries(self, folder: Path) -> list[Path]:
        self.seen[f"{folder}/*"] = file_digest(f"{folder}/*")
        return sorted(folder.glob("*"))

    def _is_file(self, path: Path) -> bool:
        self.seen[str(path)] = file_digest(path)
        return os.path.isfile(path) and self._is_trusted(path)

    def _text(self, path: Path) -> str:
        found = self.seen.setdefault(str(path), file_digest(path))
        return path.read_text(errors="replace") if found and path.is_file() else ""


def _definition_of(name: str) -> str:
    """A pattern for the definition of a function, a variable or a class's table, from its full name."""
    plain = re.sub(r"\[abi:\w+\]", "", name).partition("(")[0].partition("<")[0]
    last = re.escape(plain.rpartition("::")[2].rpartition(" ")[2])
    if name.startswith(("vtable for", "typeinfo for")):
        return rf"\b{last}::~?\w+\s*\([^;{{}}]*\{{"
    return rf"(?<!\w){last}\s*(?:\([^;{{}}]*\)[^;{{}})]*\{{|(?:\[[^;]*\])?\s*[={{])"
