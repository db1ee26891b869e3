"""Atlas A2's intrinsics that compute from UB to UB.

The chip has their names for its forms on registers. So they compile here, and stop the core that calls one.
"""

import re
from functools import partial
from typing import Any

from ascend_sim.arch.a2.intrinsics import INTRINSICS as A2_INTRINSICS
from ascend_sim.arch.ascend950.lacking import only_on_a2
from ascend_sim.arch.ascend950.table import INTRINSICS
from ascend_sim.instructions.issuer import Issuer

_DROPPED = re.compile(r"v(?!transpose|bitsort|mrgsort4|ld_va_reg)\w+")  # sorts and transposes still use UB


def _refuse(name: str, core: Issuer, **arguments: Any) -> None:
    raise only_on_a2(f"{name} on pointers into UB", "use the basic call, or the Reg API in a vector function")


for _entry in A2_INTRINSICS:
    if _DROPPED.fullmatch(_entry.name) and "__ubuf__" in _entry.declaration:
        INTRINSICS.intrinsic(_entry.declaration, summary="Refused.", uses=_entry.uses)(
            partial(_refuse, _entry.name)
        )
