"""The loads, with the names that kernels import for them."""

from ascend_sim.arch.a2.loads.fractal_calls import FractalCalls
from ascend_sim.arch.a2.loads.params import (
    FmatrixMode,
    InitConstValueParams,
    IsResetLoad3dConfig,
    LoadData2DParams,
    LoadData2dParams,
    LoadData2dTransposeParams,
    LoadData3DParamsV2,
    LoadData3DParamsV2Pro,
    LoadDataRepeatParam,
)

__all__ = [
    "FmatrixMode",
    "InitConstValueParams",
    "IsResetLoad3dConfig",
    "LoadData2DParams",
    "LoadData2dParams",
    "LoadData2dTransposeParams",
    "LoadData3DParamsV2",
    "LoadData3DParamsV2Pro",
    "LoadDataRepeatParam",
]


class LoadCalls(FractalCalls):
    """The whole family."""
