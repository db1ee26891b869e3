"""The intrinsics of the loads, the cube and the fixpipe, whose fields differ from Atlas A2's."""

from functools import partial
from typing import Any

from ascend_sim.arch.a2.cube.fixpipe_calls import read_registers, require_fixpipe_operands
from ascend_sim.arch.a2.cube.fixpipe_params import DataCopyCO12DstParams
from ascend_sim.arch.a2.cube.mmad_calls import MmadParams
from ascend_sim.arch.a2.cube.quantisation import QuantMode_t
from ascend_sim.arch.a2.loads.convolution_calls import SETS_NEITHER
from ascend_sim.arch.a2.loads.params import LoadData3DParamsV2
from ascend_sim.arch.a2.memory.data_copy import copy_to_table
from ascend_sim.arch.a2.memory.params import DataCopyParams, Nd2NzParams
from ascend_sim.arch.ascend950.cube import copies, fixpipe_calls, load_3d, load_calls, mmad_calls
from ascend_sim.arch.ascend950.cube.params import (
    Dn2NzParams,
    LoadData2DMxParams,
    LoadData2DParamsV2,
    LoadData2dTransposeParamsV2,
    LoadDataRepeatParamWithStride,
)
from ascend_sim.arch.ascend950.soc import SCALE_BUFFERS
from ascend_sim.arch.ascend950.table import INTRINSICS, intrinsic
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.intrinsics import at_address, bit_fields
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.registers import Register
from ascend_sim.instructions.rules import illegal, require_field
from ascend_sim.layout.dtypes import float32, fp4_e2m1, fp8_e8m0, int32
from ascend_sim.layout.tensor import Tensor

_SOURCE_STRIDE = Register("MTE2_SRC_PARA", 0, Pipe.MTE2)
_FRACTAL_STRIDES = Register("MTE2_NZ_PARA", 0, Pipe.MTE2, describe=hex)
_NZ2DN_STEP = Register("CHANNEL_PARA", 0, Pipe.FIX)


def _load_2d(is_4_bit: bool, core: Issuer, dst: Tensor, src: Tensor, **fields: Any) -> None:
    if is_4_bit:
        dst, src = dst.with_layout(2, fp4_e2m1), src.with_layout(2, fp4_e2m1)
    if src.space is Space.GM:
        fields["src_stride"] = core.register(_SOURCE_STRIDE)
    load_calls.load_data(core, dst, src, LoadData2DParamsV2(**fields))


def _load_scales(beside: Space, core: Issuer, dst: int, src: Tensor, **fields: int) -> None:
    scales = at_address(core, SCALE_BUFFERS[beside], dst, fp8_e8m0)
    load_calls.load_scales(core, scales, src, LoadData2DMxParams(**fields))


def _load_3d(core: Issuer, dst: Tensor, src: Tensor, **fields: Any) -> None:
    load_3d.load_data_with_stride(core, dst, src, LoadData3DParamsV2(**fields), SETS_NEITHER)


for _ending in ("", "_s4"):
    for _to in ("ca", "cb"):
        intrinsic(
            f"void load_cbuf_to_{_to}{_ending}(__{_to}__ T* dst, const __cbuf__ T* src, "
            "uint16_t m_start_position, uint16_t k_start_position, uint8_t m_step, uint8_t k_step, "
            "int16_t src_stride, uint16_t dst_stride, bool if_transpose)",
            summary="As `LoadData` with `LoadData2DParamsV2`.",
        )(partial(_load_2d, bool(_ending)))
    intrinsic(
        f"void load_gm_to_cbuf_2dv2{_ending}(__cbuf__ T* dst, const __gm__ T* src, "
        "uint32_t m_start_position, uint32_t k_start_position, uint16_t dst_stride, uint16_t m_step, "
        "uint16_t k_step, uint8_t sid, uint8_t unused_decompression, uint8_t unused_cache_mode)",
        summary="As `LoadData` with `LoadData2DParamsV2`. `set_mte2_src_para` gives the source's stride.",
    )(partial(_load_2d, bool(_ending)))

for _to, _space in (("ca", Space.L0A), ("cb", Space.L0B)):
    intrinsic(
        f"void load_cbuf_to_{_to}_mx(uint64_t dst, const __cbuf__ void* src, uint16_t x_start_position, "
        "uint16_t y_start_position, uint8_t x_step, uint8_t y_step, uint16_t src_stride, "
        "uint16_t dst_stride)",
        summary="As `LoadData` does with `LoadData2DMxParams`. `dst` is the operand's address / 16.",
    )(partial(_load_scales, _space))
    intrinsic(
        f"void img2colv2_cbuf_to_{_to}(__{_to}__ T* dst, const __cbuf__ T* src, uint16_t k_extension, "
        "uint16_t m_extension, uint16_t k_start_pt, uint16_t m_start_pt, uint8_t stride_w, uint8_t stride_h, "
        "uint8_t filter_w, uint8_t filter_h, uint8_t dilation_filter_w, uint8_t dilation_filter_h, "
        "bool filter_size_w, bool filter_size_h, bool en_transpose, bool f_matrix_ctrl, "
        "uint16_t channel_size)",
        summary="As `LoadDataWithStride`, on the registers as they are.",
    )(_load_3d)


@intrinsic(
    "void load_cbuf_to_cb_transpose(__cb__ T* dst, const __cbuf__ T* src, uint16_t start_index, "
    "uint8_t repeat_times, uint16_t src_stride, uint16_t dst_gap, bool addr_mode, uint16_t dst_frac_gap, "
    "uint16_t src_frac_gap)",
    uses="addr_cal_mode_t",
)
def _load_transposed(core: Issuer, dst: Tensor, src: Tensor, **fields: int) -> None:
    """As `LoadDataWithTranspose` with `LoadData2dTransposeParamsV2`."""
    load_calls.load_data_with_transpose(core, dst, src, LoadData2dTransposeParamsV2(**fields))


@intrinsic("void set_l3d_rpt(uint64_t config)")
def _set_l3d_rpt(core: Issuer, config: int) -> None:
    """As `SetLoadDataRepeatWithStride`, in one word."""
    params = LoadDataRepeatParamWithStride(*bit_fields(config, 16, 8, 8, 16))
    load_3d.set_load_data_repeat_with_stride(core, params)


@intrinsic("void set_mte2_src_para(int64_t stride)")
def _set_mte2_src_para(core: Issuer, stride: int) -> None:
    """Give `load_gm_to_cbuf_2dv2` the stride of its source, in fractals."""
    core.set_register(_SOURCE_STRIDE, stride)


@intrinsic("void set_mte2_nz_para(uint64_t config)")
def _set_mte2_nz_para(core: Issuer, config: int) -> None:
    """For ND2NZ and DN2NZ, 16 bits each: the matrices, and the blocks between rows, strips and matrices."""
    core.set_register(_FRACTAL_STRIDES, config)


def _copy_to_fractals(
    kind: type[Nd2NzParams | Dn2NzParams],
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    pitch: int,
    n: int,
    d: int,
    src_matrix_stride: int,
    has_small_c0: bool,
) -> None:
    width = src.dtype.itemsize
    if pitch % width or src_matrix_stride % width:
        raise illegal(f"the source's strides of {pitch} and {src_matrix_stride} bytes split an element")
    count, row, strip, matrix = bit_fields(core.register(_FRACTAL_STRIDES), 16, 16, 16, 16)
    strides = src_matrix_stride // width, pitch // width, strip, row, matrix * BLOCK_BYTES // width
    copies.copy_to_fractals(core, dst, src, kind(count, n, d, *strides), has_small_c0)


for _name, _kind in (("nd2nz", Nd2NzParams), ("dn2nz", Dn2NzParams)):
    intrinsic(
        f"void copy_gm_to_cbuf_multi_{_name}(__cbuf__ T* dst, const __gm__ T* src, uint8_t unused_sid, "
        "uint64_t pitch, uint8_t unused_cache_mode, uint16_t n, uint32_t d, uint64_t src_matrix_stride, "
        "bool has_small_c0)",
        summary=f"As `DataCopy` with `{_kind.__name__}`, after `set_mte2_nz_para`. The strides count bytes.",
    )(partial(_copy_to_fractals, _kind))

_BURSTS = "uint16_t block_count, uint16_t block_len, uint16_t src_gap, uint16_t dst_gap"


@intrinsic(f"void copy_cbuf_to_bt(uint64_t dst, const __cbuf__ T* src, bool widens, {_BURSTS})")
def _copy_cbuf_to_bt(core: Issuer, dst: int, src: Tensor, widens: bool, **bursts: int) -> None:
    """As `DataCopy` into the bias table. With `widens`, fp16 or bf16 becomes fp32."""
    source = src if widens or src.dtype == int32 else src.with_layout(1, float32)
    table = at_address(core, Space.BT, dst, int32 if src.dtype == int32 else float32)
    copies.copy_bias(core, table, source, DataCopyParams(**bursts))


@intrinsic(f"void copy_cbuf_to_fbuf(__fbuf__ void* dst, const __cbuf__ void* src, {_BURSTS})")
def _copy_cbuf_to_fbuf(core: Issuer, dst: Tensor, src: Tensor, **fields: int) -> None:
    """As `DataCopy` into the fixpipe buffer, but the length and the destination's gap count 64 B."""
    count, length, src_gap, dst_gap = DataCopyParams(**fields)
    if count > 1 and (length % 2 or dst_gap % 2):
        raise illegal("several bursts of an odd number of 64 B are not simulated", "copy them one by one")
    bursts = DataCopyParams(count, (length + 1) // 2, src_gap, dst_gap // 2)
    copy_to_table(core, dst, src, bursts, spare=length % 2 * 2 * BLOCK_BYTES)


def _mad(has_scales: bool, core: Issuer, c: Tensor, a: Tensor, b: Tensor, bias: int, **fields: Any) -> None:
    params = MmadParams(**fields)
    is_read = bias and params.cmatrix_source and not params.cmatrix_init_val
    biases = [at_address(core, Space.BT, bias, c.dtype)] if is_read else []
    mmad_calls.mmad(core, c, a, b, *biases, params, has_scales=has_scales)


for _name in ("mad", "mad_mx"):
    _head = f"void {_name}(__cc__ T* c, const __ca__ A* a, const __cb__ B* b"
    _fields = (
        "uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag, bool disable_gemv, bool cmatrix_source, "
        "bool cmatrix_init_val)"
    )
    _summary = (
        f"As `Mmad{'Mx' * (_name != 'mad')}`. "
        "The address of a bias is the parameter `bias`, or else the upper 32 bits of `c`."
    )
    _lowering = partial(_mad, _name != "mad")
    intrinsic(f"{_head}, {_fields}", summary=_summary, derived={"bias": "UpperHalf(c)"})(_lowering)
    intrinsic(f"{_head}, uint64_t bias, {_fields}", summary=_summary)(_lowering)


@intrinsic("void set_loop3_para(uint64_t config)")
def _set_loop3_para(core: Issuer, config: int) -> None:
    """As `SetFixpipeNz2ndFlag`, in one word."""
    fixpipe_calls.set_fixpipe_nz2nd_flag(core, *bit_fields(config, 16, 16, 32))


@intrinsic("void set_channel_para(uint64_t config)")
def _set_channel_para(core: Issuer, config: int) -> None:
    """Give NZ2DN its `srcNzC0Stride`, in the top 16 bits."""
    core.set_register(_NZ2DN_STEP, config >> 48)


_SIZES = "uint8_t unused_sid, uint16_t n_size, uint16_t m_size, uint32_t dst_stride, uint16_t src_stride"
_MODES = (
    "uint8_t clip_relu_pre, uint8_t unit_flag, uint64_t quant_pre, uint8_t relu_pre, bool channel_split, "
    "bool nz2nd_en, uint64_t quant_post, uint8_t relu_post, bool clip_relu_post, bool loop_enhance, "
    "uint8_t elt_wise_op, bool elt_wise_antiquant, bool loop_enhance_merge, bool c0_pad, bool winograd_post, "
    "bool broadcast, bool nz2dn_en"
)
_SIMULATED = (
    "n_size",
    "m_size",
    "dst_stride",
    "src_stride",
    "unit_flag",
    "relu_pre",
    "channel_split",
    "nz2nd_en",
)

INTRINSICS.enum("QuantMode_post", "NoConv")


@intrinsic(
    *(
        f"void copy_matrix_cc_to_{name}(__{space}__ T* dst, const __cc__ U* src, "
        f"{_SIZES}, {target}, {_MODES})"
        for name, space, target in (
            ("gm", "gm", "uint8_t unused_cache_mode"),
            ("cbuf", "cbuf", "uint8_t unused_cache_mode"),
            ("ub", "ubuf", "uint8_t dual_dst_ctl, bool sub_block_id"),
        )
    ),
    uses="QuantMode_post",
)
def _copy_matrix(core: Issuer, dst: Tensor, src: Tensor, quant_pre: int, nz2dn_en: bool, **rest: Any) -> None:
    """As `Fixpipe`, on the registers as they are, and without its barrier."""
    require_fixpipe_operands(core, dst, src)
    require_field("quantPre", quant_pre, len(QuantMode_t) - 1, remedy="give a QuantMode_t")
    fields = DataCopyCO12DstParams(
        quant_pre=QuantMode_t(quant_pre), **{name: rest.pop(name) for name in _SIMULATED}
    )
    step = core.register(_NZ2DN_STEP) if nz2dn_en else 0
    route = fixpipe_calls.Route(step, rest.pop("dual_dst_ctl", 0), rest.pop("sub_block_id", 0))
    if fields.relu_pre > 1 or any(rest.values()):
        raise illegal("of the fixpipe's further stages only ReLU is simulated", "apply them on a vector core")
    if nz2dn_en:
        require_field("srcNzC0Stride", step, 65535, least=1, remedy="call set_channel_para first")
        fields = fields._replace(nz2nd_en=True)
    fixpipe_calls.empty_l0c(core, dst, src, fields, route, *read_registers(core, fields))
