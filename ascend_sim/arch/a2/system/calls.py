"""The system calls, with the names that kernels import for them."""

from ascend_sim.arch.a2.system.scalar import ScalarCalls
from ascend_sim.arch.a2.system.sync import SyncCalls

__all__: list[str] = []


class SystemCalls(SyncCalls, ScalarCalls):
    """The whole family."""
