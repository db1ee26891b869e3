"""Mmad and the fixpipe, with the names that kernels import for them."""

from ascend_sim.arch.a2.cube.fixpipe_calls import FixpipeCalls
from ascend_sim.arch.a2.cube.fixpipe_params import (
    CFG_NZ,
    CFG_ROW_MAJOR,
    CO2Layout,
    DataCopyCO12DstParams,
    FixpipeConfig,
    FixpipeParamsV220,
)
from ascend_sim.arch.a2.cube.mmad import HF32TransMode
from ascend_sim.arch.a2.cube.mmad_calls import HF32Mode, MmadCalls, MmadParams
from ascend_sim.arch.a2.cube.quantisation import QuantMode_t

__all__ = [
    "CFG_NZ", "CFG_ROW_MAJOR", "CO2Layout", "DataCopyCO12DstParams", "FixpipeConfig", "FixpipeParamsV220",
    "HF32Mode", "HF32TransMode", "MmadParams", "QuantMode_t",
]  # fmt: skip


class CubeCalls(MmadCalls, FixpipeCalls):
    """The whole family."""
