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
    patterns = list(_patterns(includer, name))
    for top in project.parents[:_LEVELS]:
        for pattern in patterns:
            if found := sorted(glob.glob(pattern, root_dir=top)):
                return top / found[0]
        if (top / ".git").exists():
            break
    return None


def _patterns(includer: Path, name: str) -> Iterator[str]:
    folders = includer.resolve().parent.parts
    inside = folders[len(folders) - folders[::-1].index("op_kernel") :] if "op_kernel" in folders else ()
    first, *rest = Path(glob.escape(os.path.normpath(os.path.join(".own", *inside, name)))).parts
    if first == "..":
        return
    if first == ".own":
        first, rest = "common", [glob.escape(name)]
    tail = "/".join(rest)
    if first == "common":
        yield from (f"{folder}/{tail}" for folder in _COMMON)
    if name.startswith("..") and tail:
        yield from (f"{depth}{first}/op_kernel/{tail}" for depth in _DEPTHS)
