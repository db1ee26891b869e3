"""The copies and the atomic modes, with the names that kernels import for them."""

from ascend_sim.arch.a2.legacy.data_copy import DataCopyParams
from ascend_sim.arch.a2.memory.atomics import AtomicCalls

__all__: list[str] = ["DataCopyParams"]


class MemoryCalls(AtomicCalls):
    """The whole family."""
