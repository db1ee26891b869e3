"""The Ascend C basic API of Atlas A2 and A3: every family of calls, in one class."""

from ascend_sim.arch.a2.cube.calls import CubeCalls
from ascend_sim.arch.a2.groups.calls import GroupCalls
from ascend_sim.arch.a2.loads.calls import LoadCalls
from ascend_sim.arch.a2.memory.calls import MemoryCalls
from ascend_sim.arch.a2.queues.calls import QueueCalls
from ascend_sim.arch.a2.selection.calls import SelectionCalls
from ascend_sim.arch.a2.sequences.calls import SequenceCalls
from ascend_sim.arch.a2.system.calls import SystemCalls
from ascend_sim.arch.a2.vector.calls import VectorCalls


class AscendCCalls(
    MemoryCalls,
    LoadCalls,
    CubeCalls,
    SequenceCalls,
    SelectionCalls,
    VectorCalls,
    GroupCalls,
    SystemCalls,
    QueueCalls,
):
    """What C++ programs call."""


# A C++ kernel that does not say which cores it needs gets them by the work that it can reach.
WORK_OF_FAMILIES = {
    MemoryCalls: "CopyWork",
    LoadCalls: "CubeWork",
    CubeCalls: "CubeWork",
    SelectionCalls: "VectorWork",
    VectorCalls: "VectorWork",
}
