"""Everything that a kernel is written with. The catlass-style building blocks are in `ascend_sim.blocks`."""

# ruff: noqa: F405
from ascend_sim.arch.a2.cube.calls import *  # noqa: F403
from ascend_sim.arch.a2.loads.calls import *  # noqa: F403
from ascend_sim.arch.a2.memory.calls import *  # noqa: F403
from ascend_sim.arch.a2.queues.calls import *  # noqa: F403
from ascend_sim.arch.a2.selection.calls import *  # noqa: F403
from ascend_sim.arch.a2.system.calls import *  # noqa: F403
from ascend_sim.arch.a2.vector.calls import *  # noqa: F403
from ascend_sim.common.errors import UsageError, require_positive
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
from ascend_sim.runtime.verification import Comparison, Expected

__all__ = [
    "CacheLine",
    "CheckLocalMemoryIAParam",
    "CmpMode",
    "Comparison",
    "Core",
    "CubeCore",
    "DataCopyParams",
    "DcciDst",
    "Expected",
    "Format",
    "HardEvent",
    "Host",
    "Kernel",
    "Layout",
    "MemDsbT",
    "Pipe",
    "QuePosition",
    "Repeat",
    "RoundMode",
    "TBuf",
    "TBufPool",
    "TPipe",
    "TPosition",
    "TQue",
    "TQueBind",
    "TQueConfig",
    "TQueSync",
    "Tensor",
    "UsageError",
    "VectorCore",
    "batched",
    "bfloat16",
    "ceil_div",
    "column_major",
    "float16",
    "float32",
    "int4",
    "int8",
    "int16",
    "int32",
    "int64",
    "l0c_layout",
    "matrix_layout",
    "nZ",
    "require_positive",
    "round_up",
    "row_major",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "zN",
    "zZ",
]  # fmt: skip
