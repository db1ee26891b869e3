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


# A kernel that does not say which cores it needs gets those whose families it calls. Cubes copy too,
# but a kernel whose vector build copies needs vector cores.
CUBE_FAMILIES = (LoadCalls, CubeCalls)
VECTOR_FAMILIES = (MemoryCalls, SelectionCalls, VectorCalls)
