"""Lets a kernel divide an integer by zero, as the chip's scalar unit does. The host's processor would trap.

catlass relies on that, for results that it then leaves unused. The optimiser assumes that no divisor
is zero, so this works on LLVM IR that it has not seen yet.
"""

import re
from itertools import count

_DIVISION = re.compile(
    r"^(?P<start>  \S+ = [us](?:div|rem) (?P<type>i32|i64) [^,]+, )(?P<divisor>%[\w.]+)(?P<place>.*)$",
    re.MULTILINE,
)


def guard_divisions(module: str) -> str:
    """Pass each divisor that is not a constant through the function for its type in division.h."""
    numbers = count()

    def guarded(found: re.Match[str]) -> str:
        safe, width = f"%safe.divisor.{next(numbers)}", found["type"]
        call = (
            f"  {safe} = call {width} @ascend_sim_divisor_{width}({width} {found['divisor']}){found['place']}"
        )
        return f"{call}\n{found['start']}{safe}{found['place']}"

    return _DIVISION.sub(guarded, module)
