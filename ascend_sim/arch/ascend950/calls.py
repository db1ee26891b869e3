"""The Ascend C API of the Ascend 950. A family's calls come before Atlas A2's of the same names."""

from ascend_sim.arch.ascend950.cube.calls import CubeCalls
from ascend_sim.arch.ascend950.high_level.calls import HighLevelCalls
from ascend_sim.arch.ascend950.memory.calls import CopyCalls
from ascend_sim.arch.ascend950.registers.calls import RegisterCalls
from ascend_sim.arch.ascend950.system.calls import SystemCalls
from ascend_sim.arch.ascend950.vector.calls import VectorCalls


class Calls(CubeCalls, CopyCalls, SystemCalls, RegisterCalls, VectorCalls, HighLevelCalls):  # type: ignore[misc]
    """What C++ programs call."""
