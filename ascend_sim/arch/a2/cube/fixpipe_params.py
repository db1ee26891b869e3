"""The parameter structs of the calls that empty L0C."""

from enum import Enum
from typing import NamedTuple

from ascend_sim.arch.a2.cube.quantisation import QuantMode_t
from ascend_sim.arch.a2.table import cpp, enumeration, struct
from ascend_sim.instructions.calls import U8, U16, U32, U64


@enumeration()
class CO2Layout(Enum):
    """What a fixpipe writes: fractals, or plain rows. COLUMN_MAJOR is for Ascend 950."""

    NZ = 0
    ROW_MAJOR = 1
    COLUMN_MAJOR = 2


@struct(constructors=[], names={"is_to_ub": "isToUB"})
class FixpipeConfig(NamedTuple):
    """The `config` of `fixpipe`: CFG_ROW_MAJOR or CFG_NZ. `is_to_ub` is for Ascend 950."""

    format: CO2Layout = CO2Layout.ROW_MAJOR
    is_to_ub: bool = False


CFG_NZ = FixpipeConfig(CO2Layout.NZ)
CFG_ROW_MAJOR = FixpipeConfig(CO2Layout.ROW_MAJOR)
CFG_COLUMN_MAJOR = FixpipeConfig(CO2Layout.COLUMN_MAJOR)
for _layout in CO2Layout:
    cpp(f"inline constexpr FixpipeConfig CFG_{_layout.name} = {{CO2Layout::{_layout.name}}};")

_SIZES = "n_size m_size src_stride dst_stride relu_en"
_MODES = "quant_pre deq_scalar nd_num src_nd_stride dst_nd_stride unit_flag"


@struct(constructors=[_SIZES, f"{_SIZES} {_MODES}", f"{_SIZES} {_MODES} is_channel_split"])
class FixpipeParamsV220(NamedTuple):
    """The fields of `fixpipe`.

    `src_stride` counts the rows from one strip of 16 columns to the next. `dst_stride` counts the elements
    from row to row, or with CFG_NZ the 32 B blocks from strip to strip. `nd_num` matrices lie
    `src_nd_stride` fractals apart in L0C and `dst_nd_stride` elements apart in GM.

    `deq_scalar` is a word: an fp32 scale in bits 0 to 31, of which the top 19 count; with bit 36, int32 is
    first shifted right by one more than bits 32 to 35 and held to int16; an 8-bit result gets the offset
    in bits 37 to 45, and is signed if bit 46 is set.
    """

    n_size: U16 = 0
    m_size: U16 = 0
    src_stride: U16 = 0
    dst_stride: U32 = 0
    quant_pre: QuantMode_t = QuantMode_t.NoQuant
    deq_scalar: U64 = 0
    nd_num: U16 = 1
    src_nd_stride: U16 = 0
    dst_nd_stride: U16 = 0
    relu_en: bool = False
    unit_flag: U8 = 0
    is_channel_split: bool = False


@struct(constructors=["n_size m_size dst_stride src_stride quant_pre relu_pre channel_split nz2nd_en"])
class DataCopyCO12DstParams(NamedTuple):
    """The fields of a `data_copy` from L0C, in the units of FixpipeParamsV220.

    The words and the number of matrices come from the fixpipe's registers. `sid`, `clip_relu_pre` and
    `elt_wise_op` must be 0 on this chip.
    """

    sid: U8 = 0
    n_size: U16 = 0
    m_size: U16 = 0
    dst_stride: U32 = 0
    src_stride: U16 = 0
    unit_flag: U8 = 0
    clip_relu_pre: U8 = 0
    elt_wise_op: U8 = 0
    quant_pre: QuantMode_t = QuantMode_t.NoQuant
    relu_pre: U8 = 0
    channel_split: bool = False
    nz2nd_en: bool = False
