"""The system calls, with the names that kernels import for them."""

from ascend_sim.arch.a2.system.cache import CacheCalls, CacheLine, DcciDst, MemDsbT
from ascend_sim.arch.a2.system.debugging import CheckLocalMemoryIAParam, DebuggingCalls
from ascend_sim.arch.a2.system.numbers import NumberCalls
from ascend_sim.arch.a2.system.scalar import ScalarCalls
from ascend_sim.arch.a2.system.sync import SyncCalls

__all__ = ["CacheLine", "CheckLocalMemoryIAParam", "DcciDst", "MemDsbT"]


class SystemCalls(SyncCalls, ScalarCalls, CacheCalls, NumberCalls, DebuggingCalls):
    """The whole family."""
