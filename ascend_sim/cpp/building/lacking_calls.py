"""Fails a build whose kernel still calls the high-level API after the optimiser has dropped its dead code."""

import re
from collections.abc import Iterable

from ascend_sim.common.errors import UsageError
from ascend_sim.common.sites import Location
from ascend_sim.cpp.building.lacking import listed, refusal_of_call
from ascend_sim.cpp.building.modules import Module

_CALL = re.compile(r"^ .*@ascend_sim_lacks_(\w+)\(.*(?:\n +to label .*)?", re.MULTILINE)


def refuse_lacking_calls(modules: Iterable[str]) -> None:
    """`modules` are a device library's LLVM IR."""
    uses = []
    for module in (Module(text) for text in modules if "@ascend_sim_lacks_" in text):
        for call in _CALL.finditer("\n".join(module.definitions.values())):
            lines = (Location(place.file, place.line) for place in module.places(call[0]))
            uses.append((refusal_of_call(call[1]), next(lines, None)))
    if uses:
        raise UsageError("\n".join(listed(uses)))
