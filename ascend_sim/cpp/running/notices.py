"""The words for what the build's checks find: as a core runs, or in the code itself."""

from typing import Any

from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.common.sites import Location
from ascend_sim.cpp.building.undefined import Undefined

_UNDEFINED = {
    Undefined.MISSING_RETURN: ("a function ends without returning its result", "here it returns 0"),
    Undefined.CONSTANT: (
        "a constant is shifted, divided or converted beyond its type's range",
        "here it is 0",
    ),
    Undefined.LONG_SHIFT: ("an integer is shifted by its whole width or more", "here the count wraps round"),
    Undefined.OVERFLOWING_DIVISION: ("the least integer is divided by -1", "here the quotient wraps round"),
    Undefined.DELETED: (
        "a core gets where the compiler assumed that none would",
        "the code from here on is left out",
    ),
}
_REFUSED = {
    "double": ("computes in double", "use float, and write constants as 1.0f"),
    "unsigned_to_float": ("converts an unsigned integer to a float", "convert it to a signed integer first"),
    "library": (
        "calls the host's library",
        "use Ascend C's calls, or do this on the host and pass the result",
    ),
}


def warning_of(name: str, at: Location, *details: Any) -> Diagnostic:
    """`name` and `details` are those of runner/notices.h, or of a build's remark."""
    if name == "narrowed":
        wide, narrow, bits = details
        message = f"{wide} does not fit in {bits} bits, and becomes {narrow}"
        remedy = "if it is a stride, a count or an offset that matters, use a wider type or split the call"
        return Diagnostic("narrowing", message, (at,), remedy, "warning")
    if name == "unset":
        declared = (Location(*details),) * bool(details[0])
        message = "a value is used that comes from a local variable, or a part of one, that was never set"
        remedy = "set what the last line declares; here it holds zeros, and on a chip it may hold anything"
        return Diagnostic("unset_variable", message, (at, *declared), remedy, "warning")
    if name in _REFUSED:
        deed, remedy = _REFUSED[name]
        message = f"device code {deed}, which users report that the vendor's compiler refuses"
        return Diagnostic("not_for_device", message, (at,), remedy, "warning")
    if details[0] == Undefined.CONSTANT_DIVISION:
        message = "a constant is divided by zero; the result is undefined"
        return Diagnostic("division_by_zero", message, (at,), "here it is 0", "warning")
    what, outcome = _UNDEFINED[details[0]]
    remedy = f"{outcome}; the vendor's compiler may delete the code around it"
    return Diagnostic("undefined_behaviour", f"{what}, which C++ leaves undefined", (at,), remedy, "warning")
