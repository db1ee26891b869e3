"""The parameter structs of the loads, the cube and the fixpipe that Atlas A2 lacks, or has narrower."""

from typing import Annotated, Any, NamedTuple

from ascend_sim.arch.a2.cube.mmad_calls import MMAD_CONSTRUCTORS, MmadParams
from ascend_sim.arch.a2.cube.quantisation import QuantMode_t
from ascend_sim.arch.a2.memory import params as a2
from ascend_sim.arch.ascend950.table import cpp, struct
from ascend_sim.instructions.calls import I32, U8, U16, U32, U64

struct(constructors=MMAD_CONSTRUCTORS)(MmadParams)


@struct()
class Nd2NzParams(a2.Nd2NzParams):
    """As on Atlas A2, with room for longer rows and strides."""

    d_value: U32
    src_nd_matrix_stride: U64
    src_d_value: U64
    dst_nz_matrix_stride: U32


@struct()
class Dn2NzParams(NamedTuple):
    """As Nd2NzParams, for matrices that GM holds by columns: `d_value` runs of `n_value` elements each."""

    dn_num: U16 = 0
    n_value: U16 = 0
    d_value: U32 = 0
    src_dn_matrix_stride: U64 = 0
    src_d_value: U64 = 0
    dst_nz_c0_stride: U16 = 0
    dst_nz_n_stride: U16 = 0
    dst_nz_matrix_stride: U32 = 0


@struct()
class LoadData2DParamsV2(NamedTuple):
    """For `load_data` of a rectangle of fractals. m counts 16 rows, and k counts strips of 32 B.

    The strides count the fractals from one strip to the next. With `if_transpose` the rectangle is turned as
    a whole, and `dst_stride` is that of the turned one.
    """

    m_start_position: U32 = 0
    k_start_position: U32 = 0
    m_step: U16 = 0
    k_step: U16 = 0
    src_stride: I32 = 0
    dst_stride: U16 = 0
    if_transpose: bool = False
    sid: U8 = 0  # reserved


@struct()
class LoadData2DMxParams(NamedTuple):
    """For the scales of a `load_data`. x counts 16 rows of A or columns of B, and y counts 64 along K.

    The strides count the fractals of 32 B from one x to the next.
    """

    x_start_position: U16 = 0
    y_start_position: U16 = 0
    x_step: U8 = 0
    y_step: U8 = 0
    src_stride: U16 = 0
    dst_stride: U16 = 0


_TRANSPOSE_FIELDS = "start_index repeat_times src_stride dst_gap dst_frac_gap src_frac_gap"


@struct(constructors=[_TRANSPOSE_FIELDS, f"{_TRANSPOSE_FIELDS} addr_mode"])
class LoadData2dTransposeParamsV2(NamedTuple):
    """For `load_data_with_transpose`. Everything counts fractals, and not squares."""

    start_index: U16 = 0
    repeat_times: U8 = 0
    src_stride: U16 = 0
    dst_gap: U16 = 0
    dst_frac_gap: U16 = 0
    src_frac_gap: U16 = 0  # between the fractals of one square
    addr_mode: U8 = 0


@struct()
class LoadDataRepeatParamWithStride(NamedTuple):
    """As LoadDataRepeatParam, with the fractals from one strip of the destination to the next."""

    repeat_stride: U16 = 0
    repeat_time: U8 = 1
    repeat_mode: U8 = 0
    dst_stride: U16 = 0


@struct()
class Nz2NdParams(NamedTuple):
    """The matrices of a fixpipe that writes rows. They lie so many rows of L0C, and elements, apart."""

    nd_num: U16 = 1
    src_nd_stride: U16 = 0
    dst_nd_stride: U32 = 0


@struct()
class Nz2DnParams(NamedTuple):
    """As Nz2NdParams, for columns. The fixpipe reads every `src_nz_c0_stride`th row, so give at least 1."""

    dn_num: U16 = 1
    src_nz_matrix_stride: U16 = 0
    dst_dn_matrix_stride: U32 = 0
    src_nz_c0_stride: U16 = 0


cpp(
    "template <CO2Layout format> struct TransformParams { using PARAMS = std::conditional_t<"
    "format == CO2Layout::ROW_MAJOR, Nz2NdParams, "
    "std::conditional_t<format == CO2Layout::COLUMN_MAJOR, Nz2DnParams, uint8_t>>; };"
)
_FORMAT = "CO2Layout format = CO2Layout::ROW_MAJOR"


@struct(template=_FORMAT, constructors=["n_size m_size src_stride dst_stride"])
class FixpipeParamsArch3510(NamedTuple):
    """The fields of `fixpipe`. They are those of FixpipeParamsV220, but `dst_stride` always counts elements.

    `params` is Nz2NdParams for rows, and Nz2DnParams for columns. Into UB, `dual_dst_ctl` 0 writes the vector
    core `sub_block_id`; 1 gives each of the two half of the rows, and 2 half of the columns.
    """

    n_size: U16 = 0
    m_size: U16 = 0
    src_stride: U16 = 0
    dst_stride: U32 = 0
    quant_pre: QuantMode_t = QuantMode_t.NoQuant
    deq_scalar: U64 = 0
    relu_en: bool = False
    unit_flag: U8 = 0
    dual_dst_ctl: U8 = 0
    sub_block_id: bool = False
    params: Annotated[Any, "typename TransformParams<format>::PARAMS"] = None
    is_channel_split: bool = False


cpp(f"template <{_FORMAT}> using FixpipeParamsC310 = FixpipeParamsArch3510<format>;")
cpp("using FixpipeParamsM300 = FixpipeParamsV220; using FixpipeParamsM310 = FixpipeParamsV220;")
