"""Everything that a kernel is written with. The catlass-style building blocks are in `ascend_sim.blocks`."""

from ascend_sim.arch.a2.cube.calls import (
    CFG_NZ,
    CFG_ROW_MAJOR,
    CO2Layout,
    DataCopyCO12DstParams,
    FixpipeConfig,
    FixpipeParamsV220,
    HF32Mode,
    HF32TransMode,
    MmadParams,
    QuantMode_t,
)
from ascend_sim.arch.a2.groups.calls import CubeMsgState, CubeResGroupHandle, GroupBarrier, KfcWorkspace
from ascend_sim.arch.a2.loads.calls import (
    AippChannelPaddingParams,
    AippColorSpaceConvParams,
    AippDataTypeConvParams,
    AippInputFormat,
    AippPaddingParams,
    AippParams,
    AippSingleLineParams,
    AippSwapParams,
    FmatrixMode,
    InitConstValueParams,
    IsResetLoad3dConfig,
    LoadData2DParams,
    LoadData2dParams,
    LoadData2dTransposeParams,
    LoadData3DParamsV2,
    LoadData3DParamsV2Pro,
    LoadDataRepeatParam,
    LoadImageToLocalParams,
)
from ascend_sim.arch.a2.memory.calls import (
    AtomicDtype,
    AtomicOp,
    BlockMode,
    CacheMode,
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
from ascend_sim.arch.a2.selection.calls import (
    BrcbRepeatParams,
    CmpMode,
    GatherMaskMode,
    GatherMaskParams,
    GatherRepeatParams,
    MrgSort4Info,
    MrgSortSrcList,
    ReduceOrder,
    ReduceType,
    SelMode,
    TransDataTo5HDParams,
    TransposeParamsExt,
    TransposeType,
)
from ascend_sim.arch.a2.system.calls import CacheLine, CheckLocalMemoryIAParam, DcciDst, MemDsbT
from ascend_sim.arch.a2.vector.calls import (
    MASK_PLACEHOLDER,
    BinaryRepeatParams,
    CopyRepeatParams,
    MaskMode,
    Repeat,
    RoundMode,
    SaturationMode,
    UnaryRepeatParams,
    VdeqInfo,
)
from ascend_sim.common.errors import UsageError, require_positive
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import HardEvent, Pipe
from ascend_sim.layout.dtypes import (
    bfloat16,
    float16,
    float32,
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
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.cores import Core, CubeCore, VectorCore
from ascend_sim.runtime.kernel import Host, Kernel
from ascend_sim.runtime.verification import Comparison, Expected, compare

__all__ = [
    "CFG_NZ", "CFG_ROW_MAJOR", "MASK_PLACEHOLDER", "AippChannelPaddingParams", "AippColorSpaceConvParams",
    "AippDataTypeConvParams", "AippInputFormat", "AippPaddingParams", "AippParams", "AippSingleLineParams",
    "AippSwapParams", "AtomicDtype", "AtomicOp", "BinaryRepeatParams", "BlockMode", "BrcbRepeatParams",
    "CO2Layout", "CacheLine", "CacheMode", "ChannelPad", "CheckLocalMemoryIAParam", "CmpMode", "Comparison",
    "CopyRepeatParams", "Core", "CubeCore", "CubeMsgState", "CubeResGroupHandle", "DataCopyCO12DstParams",
    "DataCopyEnhancedParams", "DataCopyExtParams", "DataCopyPadExtParams", "DataCopyPadParams",
    "DataCopyParams", "DcciDst", "DeqScale", "Expected", "FixpipeConfig", "FixpipeParamsV220", "FmatrixMode",
    "Format", "GatherMaskMode", "GatherMaskParams", "GatherRepeatParams", "GroupBarrier", "HF32Mode",
    "HF32TransMode", "HardEvent", "Host", "InitConstValueParams", "IsResetLoad3dConfig", "Kernel",
    "KfcWorkspace", "Layout", "LoadData2DParams", "LoadData2dParams", "LoadData2dTransposeParams",
    "LoadData3DParamsV2", "LoadData3DParamsV2Pro", "LoadDataRepeatParam", "LoadImageToLocalParams",
    "MaskMode", "MemDsbT", "MmadParams", "MrgSort4Info", "MrgSortSrcList", "Nd2NzParams", "Nz2NdParamsFull",
    "Pipe", "QuantMode_t", "QuePosition", "ReduceOrder", "ReduceType", "Repeat", "RoundMode",
    "SaturationMode", "SelMode", "SliceInfo", "Soc", "TBuf", "TBufPool", "TBufState", "TPipe", "TPosition",
    "TQue", "TQueBind", "TQueConfig", "TQueSync", "Tensor", "TransDataTo5HDParams", "TransposeParamsExt",
    "TransposeType", "UnaryRepeatParams", "UsageError", "VdeqInfo", "VectorCore", "batched", "bfloat16",
    "ceil_div", "column_major", "compare", "float16", "float32", "int4", "int8", "int16", "int32", "int64",
    "l0c_layout", "matrix_layout", "nZ", "require_positive", "round_up", "row_major", "uint8", "uint16",
    "uint32", "uint64", "zN", "zZ",
]  # fmt: skip
