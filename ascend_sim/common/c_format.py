"""C's format strings, as a kernel's printf takes them."""

import re
from collections.abc import Sequence
from typing import Any

from ascend_sim.common.errors import KernelError

_CONVERSION = re.compile(
    r"%(?P<style>[-+ #0]*\d{0,3}(?:\.\d{0,3})?)(?P<length>hh|h|ll|l|z|)(?P<kind>.?)", re.S
)
_KINDS = frozenset("diuxXopfFeEgGcs")


def c_format(text: str, values: Sequence[Any]) -> str:
    """Fill in the conversions. Raise KernelError unless each is known and has one value of its type."""
    conversions = [found[0] for found in _CONVERSION.finditer(text) if found["kind"] != "%"]
    if len(conversions) != len(values):
        raise _bad(f"{text!r} has {len(conversions)} conversions, and is given {len(values)} values")
    remaining = iter(values)
    return _CONVERSION.sub(lambda found: "%" if found["kind"] == "%" else _show(found, next(remaining)), text)


def _show(found: re.Match[str], value: Any) -> str:
    style, kind = found["style"], found["kind"]
    if kind not in _KINDS:
        raise _bad(f"{found[0]!r} is no conversion")
    try:
        if kind in "uxXop":
            value = int(getattr(value, "address", value))
            if value < 0:
                is_32_bit = value >= -(2**31) and found["length"] in ("", "h", "hh")
                value %= 2**32 if is_32_bit else 2**64
        elif kind in "fFeEgG":
            value = float(value)
        return f"%#{style}x" % value if kind == "p" else f"%{style}{kind}" % (value,)
    except (TypeError, ValueError, OverflowError):
        raise _bad(f"{found[0]} cannot show {value!r}") from None


def _bad(message: str) -> KernelError:
    return KernelError("format", message, "give each of %d, %u, %x, %f, %s and %p one value")
