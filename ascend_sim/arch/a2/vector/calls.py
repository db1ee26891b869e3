"""The lane-by-lane calls, with the names that kernels import for them."""

from ascend_sim.arch.a2.legacy.cast import RoundMode
from ascend_sim.arch.a2.vector.arithmetic import ArithmeticCalls
from ascend_sim.arch.a2.vector.forms import Repeat

__all__: list[str] = ["Repeat", "RoundMode"]


class VectorCalls(ArithmeticCalls):
    """The whole family."""
