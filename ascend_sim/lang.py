"""Everything that a kernel is written with. The catlass-style building blocks are in `ascend_sim.blocks`."""

from typing import Any as _Any

from ascend_sim.arch.a2.core import Core, CubeCore, VectorCore
from ascend_sim.arch.a2.cube.fixpipe_params import (
    CFG_COLUMN_MAJOR,
    CFG_NZ,
    CFG_ROW_MAJOR,
    CO2Layout,
    DataCopyCO12DstParams,
    FixpipeConfig,
    FixpipeParamsV220,
)
from ascend_sim.arch.a2.cube.mmad import HF32TransMode
from ascend_sim.arch.a2.cube.mmad_calls import HF32Mode, MmadParams
from ascend_sim.arch.a2.cube.quantisation import QuantMode_t
from ascend_sim.arch.a2.groups.barrier import GroupBarrier
from ascend_sim.arch.a2.groups.messages import CubeMsgState, CubeResGroupHandle, KfcWorkspace
from ascend_sim.arch.a2.high_level.calls import public_name as _high_level_name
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
from ascend_sim.arch.a2.memory.atomics import AtomicDtype, AtomicOp
from ascend_sim.arch.a2.memory.cache_hint import CacheMode
from ascend_sim.arch.a2.memory.params import (
    BlockMode,
    ChannelPad,
    DataCopyEnhancedParams,
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyPadParams,
    DataCopyParams,
    DeqScale,
    Nd2NzParams,
    Nz2NdParamsFull,
    SliceInfo,
)
from ascend_sim.arch.a2.queues.calls import (
    QuePosition,
    TBuf,
    TBufPool,
    TBufState,
    TPipe,
    TPosition,
    TQue,
    TQueBind,
    TQueConfig,
    TQueSync,
)
from ascend_sim.arch.a2.selection.compare import CmpMode
from ascend_sim.arch.a2.selection.folds import ReduceOrder, ReduceType
from ascend_sim.arch.a2.selection.gather import BrcbRepeatParams, GatherRepeatParams
from ascend_sim.arch.a2.selection.gather_mask import GatherMaskMode, GatherMaskParams
from ascend_sim.arch.a2.selection.select import SelMode
from ascend_sim.arch.a2.selection.sort import MrgSort4Info, MrgSortSrcList
from ascend_sim.arch.a2.selection.transpose import TransDataTo5HDParams, TransposeParamsExt, TransposeType
from ascend_sim.arch.a2.system.cache import CacheLine, DcciDst, MemDsbT
from ascend_sim.arch.a2.system.debugging import CheckLocalMemoryIAParam
from ascend_sim.arch.a2.vector.dequant import VdeqInfo
from ascend_sim.arch.a2.vector.forms import BinaryRepeatParams, Repeat, UnaryRepeatParams
from ascend_sim.arch.a2.vector.mask import MASK_PLACEHOLDER, MaskMode
from ascend_sim.arch.a2.vector.moves import CopyRepeatParams
from ascend_sim.arch.a2.vector.rounding import RoundMode
from ascend_sim.arch.a2.vector.saturation import SaturationMode
from ascend_sim.common.errors import UsageError, require_positive
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import HardEvent, Pipe
from ascend_sim.layout import dtypes as _dtypes
from ascend_sim.layout.dtypes import (
    bfloat16,
    float16,
    float32,
    fp4_e1m2,
    fp4_e2m1,
    fp8_e4m3,
    fp8_e5m2,
    fp8_e8m0,
    hifloat8,
    int4,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from ascend_sim.layout.layout import (
    Format,
    Layout,
    batched,
    ceil_div,
    column_major,
    l0c_layout,
    matrix_layout,
    nZ,
    round_up,
    row_major,
    zN,
    zZ,
)
from ascend_sim.layout.small_floats import decoded, encoded
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.kernel import Host, Kernel
from ascend_sim.runtime.verification import Comparison, Expected, compare

__all__ = [
    "CFG_COLUMN_MAJOR", "CFG_NZ", "CFG_ROW_MAJOR", "MASK_PLACEHOLDER", "AippChannelPaddingParams",
    "AippColorSpaceConvParams", "AippDataTypeConvParams", "AippInputFormat", "AippPaddingParams",
    "AippParams", "AippSingleLineParams", "AippSwapParams", "AtomicDtype", "AtomicOp", "BinaryRepeatParams",
    "BlockMode", "BrcbRepeatParams", "CO2Layout", "CacheLine", "CacheMode", "ChannelPad",
    "CheckLocalMemoryIAParam", "CmpMode", "Comparison", "CopyRepeatParams", "Core", "CubeCore",
    "CubeMsgState", "CubeResGroupHandle", "DataCopyCO12DstParams", "DataCopyEnhancedParams",
    "DataCopyExtParams", "DataCopyPadExtParams", "DataCopyPadParams", "DataCopyParams", "DcciDst", "DeqScale",
    "Expected", "FixpipeConfig", "FixpipeParamsV220", "FmatrixMode", "Format", "GatherMaskMode",
    "GatherMaskParams", "GatherRepeatParams", "GroupBarrier", "HF32Mode", "HF32TransMode", "HardEvent",
    "Host", "InitConstValueParams", "IsResetLoad3dConfig", "Kernel", "KfcWorkspace", "Layout",
    "LoadData2DParams", "LoadData2dParams", "LoadData2dTransposeParams", "LoadData3DParamsV2",
    "LoadData3DParamsV2Pro", "LoadDataRepeatParam", "LoadImageToLocalParams", "MaskMode", "MemDsbT",
    "MmadParams", "MrgSort4Info", "MrgSortSrcList", "Nd2NzParams", "Nz2NdParamsFull", "Pipe", "QuantMode_t",
    "QuePosition", "ReduceOrder", "ReduceType", "Repeat", "RoundMode", "SaturationMode", "SelMode",
    "SliceInfo", "Soc", "TBuf", "TBufPool", "TBufState", "TPipe", "TPosition", "TQue", "TQueBind",
    "TQueConfig", "TQueSync", "Tensor", "TransDataTo5HDParams", "TransposeParamsExt", "TransposeType",
    "UnaryRepeatParams", "UsageError", "VdeqInfo", "VectorCore", "batched", "bfloat16", "ceil_div",
    "column_major", "compare", "decoded", "encoded", "float16", "float32", "fp4_e1m2", "fp4_e2m1", "fp8_e4m3",
    "fp8_e5m2", "fp8_e8m0", "hifloat8", "int4", "int8", "int16", "int32", "int64", "l0c_layout",
    "matrix_layout", "nZ", "require_positive", "round_up", "row_major", "uint8", "uint16", "uint32", "uint64",
    "zN", "zZ",
]  # fmt: skip


def __getattr__(name: str) -> _Any:
    """The high-level API's names, and the structs and enums of the Ascend 950, are loaded on first use."""
    try:
        return _high_level_name(name)
    except AttributeError:
        if name.startswith("_"):
            raise
        from ascend_sim.arch.ascend950.generation import GENERATION

        if isinstance(dtype := getattr(_dtypes, name, None), _dtypes.DType):
            return dtype
        return _high_level_name(name, GENERATION.table)
