"""What the Ascend 950 has dropped, and the names of its API that the simulator lacks."""

from ascend_sim.common.errors import KernelError
from ascend_sim.instructions.rules import illegal

LACKS_IT = "belongs to Atlas A2 and A3, and Ascend 950 lacks it"
LACKING = {
    "is part of Ascend C's tensor API, which ascend-sim lacks": "Te",
}


def only_on_a2(what: str, remedy: str = "") -> KernelError:
    return illegal(f"{what} {LACKS_IT}", remedy)
