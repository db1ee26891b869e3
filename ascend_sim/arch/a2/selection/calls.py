"""The calls that pick, fold or reorder lanes, with the names that kernels import for them."""

from ascend_sim.arch.a2.legacy.selection import CmpMode
from ascend_sim.instructions.issuer import Issuer

__all__: list[str] = ["CmpMode"]


class SelectionCalls(Issuer):
    """The whole family."""
