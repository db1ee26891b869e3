"""All of this generation's intrinsics: its own, and those of Atlas A2 that it has kept."""

# ruff: noqa: F401

import ascend_sim.arch.ascend950.cube.intrinsics
import ascend_sim.arch.ascend950.memory.intrinsics
import ascend_sim.arch.ascend950.system.intrinsics
import ascend_sim.arch.ascend950.vector.intrinsics
from ascend_sim.arch.a2.intrinsics import INTRINSICS as A2_INTRINSICS
from ascend_sim.arch.ascend950.lacking import DROPPED_CUBE_INTRINSICS
from ascend_sim.arch.ascend950.table import INTRINSICS

INTRINSICS.take_from(A2_INTRINSICS, but_not=DROPPED_CUBE_INTRINSICS)
for _name in ("vector_bool", "vector_align", "vector_address"):  # vector_function.h has the real ones
    del INTRINSICS.types[_name]

__all__ = ["INTRINSICS"]
