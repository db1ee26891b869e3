"""Reads the source lines that LLVM IR gives for a statement."""

import os
import re

from ascend_sim.common.sites import Location
from ascend_sim.cpp.building.compiler import INCLUDE


def users_line(module: str, statement: str) -> Location | None:
    """The innermost of the lines that the statement was inlined from, outside the simulator's headers."""
    place = _field(statement.replace("!dbg ", "dbg: "), "dbg")
    while place:
        node = _node(module, place)
        file = _node(module, _field(_node(module, _field(node, "scope")), "file"))
        path = os.path.join(*(_unescaped(_field(file, name)) for name in ("directory", "filename")))
        if int(line := _field(node, "line") or 0) and not path.startswith(str(INCLUDE)):
            return Location(os.path.normpath(path), int(line))
        place = _field(node, "inlinedAt")
    return None


def _node(module: str, name: str) -> str:
    start = module.index(f"\n{name} = ") + 1
    return module[start : module.index("\n", start)]


def _field(node: str, name: str) -> str:
    found = re.search(rf'\b{name}: (?:"([^"]*)"|(!?\d+))', node)
    return found[1] or found[2] or "" if found else ""


def _unescaped(text: str) -> str:
    return os.fsdecode(re.sub(rb"\\([0-9A-F]{2})", lambda x: bytes.fromhex(x[1].decode()), text.encode()))
