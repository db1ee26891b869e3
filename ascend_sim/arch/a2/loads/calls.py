"""The loads, with the names that kernels import for them."""

from ascend_sim.arch.a2.loads.fractal_calls import FractalCalls
from ascend_sim.arch.a2.loads.image import ImageCalls
from ascend_sim.arch.a2.loads.image_params import (
    AippChannelPaddingParams,
    AippColorSpaceConvParams,
    AippDataTypeConvParams,
    AippInputFormat,
    AippPaddingParams,
    AippParams,
    AippSingleLineParams,
    AippSwapParams,
    LoadImageToLocalParams,
)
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
    "AippChannelPaddingParams",
    "AippColorSpaceConvParams",
    "AippDataTypeConvParams",
    "AippInputFormat",
    "AippPaddingParams",
    "AippParams",
    "AippSingleLineParams",
    "AippSwapParams",
    "FmatrixMode",
    "InitConstValueParams",
    "IsResetLoad3dConfig",
    "LoadData2DParams",
    "LoadData2dParams",
    "LoadData2dTransposeParams",
    "LoadData3DParamsV2",
    "LoadData3DParamsV2Pro",
    "LoadDataRepeatParam",
    "LoadImageToLocalParams",
]


class LoadCalls(FractalCalls, ImageCalls):
    """The whole family."""
