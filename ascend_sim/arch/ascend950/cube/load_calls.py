"""LoadData, LoadDataWithTranspose and Fill. Atlas A2's forms become the loads that Ascend C makes of them."""

from typing import Any

from ascend_sim.arch.a2.cube.fixpipe_calls import after
from ascend_sim.arch.a2.hardware_flags import emit_between_flags
from ascend_sim.arch.a2.loads import fractal_calls as a2
from ascend_sim.arch.a2.loads.convolution_calls import (
    BYTE_TYPES,
    SETS_BOTH,
    SETS_NEITHER,
    WIDE_TYPES,
    unpacked,
)
from ascend_sim.arch.a2.loads.fractals import FRACTAL
from ascend_sim.arch.a2.loads.params import (
    InitConstValueParams,
    IsResetLoad3dConfig,
    LoadData2DParams,
    LoadData2dTransposeParams,
    LoadData3DParamsV2,
    LoadData3DParamsV2Pro,
)
from ascend_sim.arch.ascend950.cube.load_2d import (
    LoadRectangle,
    LoadRectangleFromGm,
    LoadScales,
    LoadTransposed,
)
from ascend_sim.arch.ascend950.cube.load_3d import load_packed
from ascend_sim.arch.ascend950.cube.params import (
    LoadData2DMxParams,
    LoadData2DParamsV2,
    LoadData2dTransposeParamsV2,
)
from ascend_sim.arch.ascend950.cube.scales import FP4, FP8, scales_of
from ascend_sim.arch.ascend950.lacking import only_on_a2
from ascend_sim.arch.ascend950.table import call
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import (
    illegal,
    require_field,
    require_same_type,
    require_space,
    require_type,
)
from ascend_sim.layout.dtypes import bits_of, fp8_e8m0, hifloat8, int4, int16, uint16
from ascend_sim.layout.tensor import Tensor

_OLD_TYPES = (*BYTE_TYPES, int16, uint16, *WIDE_TYPES)
LOADED_TYPES = (*_OLD_TYPES, *FP8, hifloat8, *FP4)
_CUBE_INPUTS = (Space.L0A, Space.L0B)
_RECTANGLE = "const LoadData2DParamsV2& params"


@call(
    f"template <typename T> void LoadData(Local<T> dst, Local<T> src, {_RECTANGLE})",
    f"template <typename T> void LoadData(Local<T> dst, Global<T> src, {_RECTANGLE})",
    "template <typename T, typename U = T> void LoadData(Local<U> dst, Local<T> src, "
    f"Local<fp8_e8m0_t> scales, {_RECTANGLE}, const LoadData2DMxParams& scale_params)",
    streams=True,
)
def load_data(
    core: Issuer, dst: Tensor, src: Tensor, *rest: Any, config: IsResetLoad3dConfig = SETS_BOTH
) -> None:
    """Load a rectangle of fractals from L1 into L0A or L0B, or from GM into L1, with LoadData2DParamsV2.

    `load_data(dst, src, scales, params, scale_params)` brings the scales of `mmad_mx` too. Atlas A2's
    parameters are taken as well, but the cube needs A as zN, and `start_index` counts whole strides.
    """
    require_same_type("load_data", dst, src)
    match rest:
        case (LoadData3DParamsV2() as params,):
            load_packed(core, dst, src, params, config)
        case _ if config != SETS_BOTH:
            raise illegal("load_data takes a config only with LoadData3DParamsV2")
        case (LoadData2DParamsV2() as params,):
            load_rectangle(core, dst, src, params)
        case (Tensor() as scales, LoadData2DParamsV2() as params, LoadData2DMxParams() as scale_params):
            a2.require_l1_to_l0("a load_data with scales", dst, src)
            require_type("a load_data with scales", src.dtype, (*FP8, *FP4))
            require_type("the load of scales", scales.dtype, (fp8_e8m0,))
            load_rectangle(core, dst, src, params)
            load_scales(core, scales_of(dst, core.soc), scales, scale_params)
        case (LoadData2DParams() as params,):
            _load_fractals(core, dst, src, params)
        case (LoadData3DParamsV2Pro() as params,):
            load_packed(core, dst, src, unpacked(params), SETS_NEITHER)
        case _:
            raise illegal(f"no form of load_data takes {', '.join(type(each).__name__ for each in rest)}")


def load_rectangle(core: Issuer, dst: Tensor, src: Tensor, params: LoadData2DParamsV2) -> None:
    if src.dtype == int4:
        raise only_on_a2("a load of int4 for the cube", "cast it to int8 on a vector core")
    require_type("load_data", src.dtype, LOADED_TYPES)
    kind = LoadRectangle
    if src.space is not Space.GM:
        a2.require_l1_to_l0("load_data", dst, src)
    elif dst.space in _CUBE_INPUTS:
        raise only_on_a2(f"a load from GM into {dst.space}", "go through L1")
    else:
        require_space("the destination of load_data", dst, Space.L1)
        if params.if_transpose:
            message = "the chip ignores ifTranspose here: only a load from L1 can transpose"
            core.warn("ignored_parameter", message, "leave it at its default")
        kind, params = LoadRectangleFromGm, params._replace(if_transpose=False)
    if params.m_step and params.k_step:
        emit_between_flags(core, kind(dst.space, params, bits_of(src.dtype)), dst, src)


def load_scales(core: Issuer, dst: Tensor, src: Tensor, params: LoadData2DMxParams) -> None:
    require_space("the source of the scales", src, Space.L1)
    if params.x_step and params.y_step:
        core.emit(LoadScales(dst.space, params), dst, src)


def _load_fractals(core: Issuer, dst: Tensor, src: Tensor, params: LoadData2DParams) -> None:
    """Each repeat becomes a strip of the rectangle."""
    start, repeats, stride, _, gap, transposes, descends = params
    require_field("repeatTimes (the repeat count of load_data)", repeats, 255)
    if transposes and src.space is Space.L1 and bits_of(src.dtype) != 16:
        raise illegal(
            "with LoadData2DParams, ifTranspose is for 16-bit types only", "give LoadData2DParamsV2"
        )
    is_from_gm, is_looped = src.space is Space.GM, transposes and dst.space is Space.L0B
    surprises = {
        "ignores addrMode": descends,
        "ignores startIndex": start and is_looped,
        "multiplies startIndex by srcStride": start and stride != 1 and not is_looped,
        "ignores dstGap": gap and repeats > 1 and transposes and dst.space is Space.L0A,
        "moves srcStride fractals in each repeat": is_from_gm and stride != 1,
    }
    for what in (what for what, happens in surprises.items() if happens):
        message = f"with LoadData2DParams, this load on Ascend 950 {what}, unlike that on Atlas A2"
        core.warn("unexpected_result", message, "give LoadData2DParamsV2")
    if is_looped:
        for repeat in range(repeats):
            one = LoadData2DParamsV2(0, repeat, 1, 1, stride, gap + 1, True)
            load_rectangle(core, after(dst, repeat * (gap + 1) * FRACTAL), src, one)
    else:
        height = stride if is_from_gm else 1
        whole = LoadData2DParamsV2(0, start, height, repeats, stride, gap + 1, bool(transposes))
        load_rectangle(core, dst, src, whole)


@call(
    "template <typename T> void LoadDataWithTranspose(Local<T> dst, Local<T> src, "
    "const LoadData2dTransposeParamsV2& params)"
)
def load_data_with_transpose(
    core: Issuer, dst: Tensor, src: Tensor, params: LoadData2dTransposeParams | LoadData2dTransposeParamsV2
) -> None:
    """Transpose squares from L1 into L0B. A square is one fractal of a 16-bit type, and else two."""
    a2.require_l1_to_l0("load_data_with_transpose", dst, src)
    if dst.space is Space.L0A or src.dtype == int4:
        what = "into L0A" if dst.space is Space.L0A else "of int4"
        raise only_on_a2(
            f"load_data_with_transpose {what}", "give load_data LoadData2DParamsV2 with ifTranspose"
        )
    require_type("load_data_with_transpose", src.dtype, (*BYTE_TYPES, *WIDE_TYPES))
    if params.addr_mode:
        message = "the chip ignores addrMode here: load_data_with_transpose always steps forwards"
        core.warn("ignored_parameter", message, "leave it at its default")
    start, repeats, stride, gap, fractal_gap = params[:5]
    bits, source_gap = bits_of(src.dtype), getattr(params, "src_frac_gap", 0)
    if isinstance(params, LoadData2dTransposeParams) and bits != 16:
        start, stride = 2 * start, 2 * stride
    if repeats:
        load = LoadTransposed(dst.space, start, repeats, stride, gap, fractal_gap, bits, source_gap)
        emit_between_flags(core, load, dst, src)


@call()
def fill(core: Issuer, dst: Tensor, params: InitConstValueParams) -> None:
    """Set blocks of L1 to a 16-bit or 32-bit constant, on MTE2."""
    if dst.space in _CUBE_INPUTS:
        raise only_on_a2(f"a fill of {dst.space}", "fill L1, and load that")
    a2.fill(core, dst, params)


@call()
def load_data_with_sparse(core: Issuer, *_: Any) -> None:
    """Refused: this cube has no sparse mode."""
    raise only_on_a2("the sparse load", "expand the weights, and use load_data")


@call()
def preprocess_image(core: Issuer, *_: Any, **__: Any) -> None:
    """Refused: this chip has no AIPP unit."""
    remedy = "Ascend C imitates it here with vector functions, which ascend-sim lacks; write those steps out"
    raise only_on_a2("AIPP in hardware", remedy)
