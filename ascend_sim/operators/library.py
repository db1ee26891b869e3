"""Finds a kernel's headers as a library's build lays them out.

That build puts every operator's op_kernel/ beside the others, under the operator's name, and the common
kernel headers beside them.
"""

import glob
import os
from collections.abc import Iterator
from pathlib import Path

_LEVELS = 3  # of folders between a library's top and an operator's own
_DEPTHS = ("", "*/", "*/*/")
_COMMON = ("common/op_kernel", "common/inc*/*kernel", "utils/inc*/*kernel")


def locate(project: Path, includer: Path, name: str) -> Path | None:
    """The nearest file that the name would reach there."""
    # The common folder is on the search path, so a name may also start from there.
    starts = (_folder_there(includer), ("common",))
    routes = dict.fromkeys(os.path.normpath(os.path.join(*start, name)) for start in starts)
    patterns = [pattern for route in routes for pattern in _patterns(glob.escape(route))]
    for top in project.parents[:_LEVELS]:
        for pattern in patterns:
            if found := sorted(glob.glob(pattern, root_dir=top)):
                return top / found[0]
        if (top / ".git").exists():
            break
    return None


def _folder_there(source: Path) -> tuple[str, ...]:
    """The folder that a file has in that layout."""
    folders = source.resolve().parent.parts
    for top, name_there in (("op_kernel", ".own"), ("common", "common")):
        if top in folders:
            return name_there, *folders[len(folders) - folders[::-1].index(top) :]
    return (".own",)


def _patterns(route: str) -> Iterator[str]:
    """Where the source of a file may lie, by its path in that layout."""
    folder, _, rest = route.partition("/")
    if folder == "common":
        yield from (f"{common}/{rest}" for common in _COMMON)
    if rest and not folder.startswith("."):
        yield from (f"{depth}{folder}/op_kernel/{rest}" for depth in _DEPTHS)
