"""The Ascend C basic API of Atlas A2 and A3: every family of calls, in one class."""

from ascend_sim.arch.a2.memory.atomics import AtomicCalls
from ascend_sim.arch.a2.system.scalar import ScalarCalls
from ascend_sim.arch.a2.system.sync import SyncCalls
from ascend_sim.arch.a2.vector.arithmetic import ArithmeticCalls


class AscendCCalls(
    # memory
    AtomicCalls,
    # cube
    # vector arithmetic
    ArithmeticCalls,
    # vector selection, reduction and rearrangement
    # system
    SyncCalls,
    ScalarCalls,
    # queues
):
    """What C++ programs call."""
