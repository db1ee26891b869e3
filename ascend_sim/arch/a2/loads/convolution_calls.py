"""The calls that set up LoadData 3D, and its lowering."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ascend_sim.arch.a2.hardware_flags import emit_between_flags
from ascend_sim.arch.a2.loads.fill import bits_of_value, repeated_in_word
from ascend_sim.arch.a2.loads.fractals import NO_STRIPS, Strips
from ascend_sim.arch.a2.loads.load_3d import (
    BOUNDARY,
    FEATURE_MAPS,
    PADDING,
    REPEAT,
    FeatureMap,
    Load3D,
    Range,
    Slide,
)
from ascend_sim.arch.a2.loads.params import (
    FmatrixMode,
    IsResetLoad3dConfig,
    LoadData3DParamsV2,
    LoadData3DParamsV2Pro,
    LoadDataRepeatParam,
)
from ascend_sim.arch.a2.table import call, cpp
from ascend_sim.hardware.units import BLOCK_BYTES, Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import (
    illegal,
    misaligned,
    require_field,
    require_inside,
    require_space,
    require_type,
)
from ascend_sim.layout.dtypes import FLOATS, DType, bits_of, int4, int8, int16, int32, uint8, uint16, uint32
from ascend_sim.layout.region import Allocation, region
from ascend_sim.layout.tensor import Tensor

WIDE_TYPES = (*FLOATS, int32, uint32)
BYTE_TYPES = (int8, uint8)
SETS_BOTH, SETS_NEITHER = IsResetLoad3dConfig(), IsResetLoad3dConfig(False, False)
_LEAST_BOUNDARY = 1024


@call("void SetFmatrix(uint16_t l1_h, uint16_t l1_w, const uint8_t pad_list[4], FmatrixMode mode)")
def set_fmatrix(
    core: Issuer,
    l1_h: int,
    l1_w: int,
    pad_list: Sequence[int] = (0, 0, 0, 0),
    mode: FmatrixMode = FmatrixMode.FMATRIX_LEFT,
) -> None:
    """Give later 3-D loads the feature map's size, and its left, right, top and bottom padding."""
    require_field("l1H", l1_h, 32767)
    require_field("l1W", l1_w, 32767)
    require_field("fmatrixMode", mode, 1, remedy="give a FmatrixMode")
    if len(pad_list) != 4:
        raise illegal(f"padList has {len(pad_list)} sizes; it takes four: left, right, top and bottom")
    for size in pad_list:
        require_field("a size in padList", size, 255, remedy="pad the feature map in L1")
    core.set_register(FEATURE_MAPS[mode], FeatureMap(l1_h, l1_w, *pad_list))


@call("template <typename dtype> void SetLoadDataPaddingValue(dtype pad_value)", replays=False)
def set_load_data_padding_value(core: Issuer, pad_value: Any, dtype: DType | None = None) -> None:
    """Give later 3-D loads the value that surrounds the feature map.

    The register holds its bits, so give the loads' `dtype`, unless the value is 0 or a NumPy scalar.
    """
    if dtype is None and not isinstance(pad_value, np.generic) and pad_value != 0:
        raise illegal(f"the padding value {pad_value} has no type", "add dtype=, with the loads' type")
    dtype = np.dtype(getattr(pad_value, "dtype", int32) if dtype is None else dtype)
    require_type("set_load_data_padding_value", dtype, (*BYTE_TYPES, int16, uint16, *WIDE_TYPES))
    _set_padding(core, pad_value, dtype)


@call("void SetLoadDataRepeat(const LoadDataRepeatParam& params)")
def set_load_data_repeat(core: Issuer, params: LoadDataRepeatParam) -> None:
    """Make each later 3-D load take several evenly spaced parts of its matrix, and join them."""
    require_field("repeatStride", params.repeat_stride, 65535)
    require_field("repeatTime", params.repeat_time, 255)
    require_field("repeatMode", params.repeat_mode, 1, remedy="0 repeats along m, and 1 along k")
    core.set_register(REPEAT, params)


@call("void SetLoadDataBoundary(uint32_t boundary)")
def set_load_data_boundary(core: Issuer, boundary: int) -> None:
    """Make later 3-D loads go on from L1's start when they reach this byte. 0 turns that off."""
    if boundary:
        remedy = "give 0 for no boundary"
        require_field("the boundary", boundary, core.soc.capacity(Space.L1), _LEAST_BOUNDARY, remedy)
    if boundary % BLOCK_BYTES:
        raise illegal(f"the boundary is {boundary}, which is not a multiple of {BLOCK_BYTES} bytes")
    core.set_register(BOUNDARY, boundary)


def _set_padding(core: Issuer, value: Any, dtype: DType) -> None:
    bits, pattern = bits_of(dtype), bits_of_value("the padding value", value, dtype)
    core.set_register(PADDING, pattern if bits >= 16 else repeated_in_word(pattern, bits) & 0xFFFF)


def issue_load_3d(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    params: LoadData3DParamsV2,
    config: IsResetLoad3dConfig,
    strips: Strips = NO_STRIPS,
) -> None:
    if dst.space is Space.L0B or params.en_transpose:
        require_type("a 3-D load that transposes, as every one into L0B does,", src.dtype, WIDE_TYPES)
    require_type("a 3-D load", src.dtype, (int4, *BYTE_TYPES, *WIDE_TYPES))
    unfold(core, dst, src, params, config, partial(Load3D, strips=strips))


def unfold(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    params: LoadData3DParamsV2,
    config: IsResetLoad3dConfig,
    make_load: Callable[..., Load3D],
) -> None:
    """Set the registers that `config` names, and issue the load that the fields and the registers make."""
    _require_3d_operands(dst, src, params)
    if config.is_set_f_matrix:
        set_fmatrix(core, params.l1_h, params.l1_w, params.pad_list)
    if config.is_set_padding:
        _set_padding(core, params.pad_value, src.dtype)
    load = make_load(
        dst.space,
        bits_of(src.dtype),
        params.channel_size,
        Range(params.m_start_pt, params.m_extension),
        Range(params.k_start_pt, params.k_extension),
        Slide(params.filter_h + 256 * params.filter_size_h, params.stride_h, params.dilation_filter_h),
        Slide(params.filter_w + 256 * params.filter_size_w, params.stride_w, params.dilation_filter_w),
        params.en_transpose or dst.space is Space.L0B,
        core.register(FEATURE_MAPS[params.f_matrix_ctrl]),
        core.register(PADDING),
        core.register(REPEAT),
    )
    if not (load.size and load.channels and load.down.taps and load.across.taps):
        return
    if not (load.image.height and load.image.width):
        side = FmatrixMode(params.f_matrix_ctrl).name
        message = f"the feature map of {side} has no height or no width, so this load moves nothing"
        core.warn("no_effect", message, "give l1_h and l1_w, or call set_fmatrix with that mode")
        return
    # A load far too large must be refused before its index tables are built.
    require_inside(region(dst.allocation, dst.address, load.size), core.soc.capacity(dst.space))
    if boundary := core.register(BOUNDARY):
        if src.address >= boundary:
            raise illegal(f"the source starts at L1 offset {src.address}, past the boundary of {boundary}")
        if src.address % BLOCK_BYTES:
            raise misaligned(Space.L1, src.address, BLOCK_BYTES)
        load = replace(load, boundary=boundary, origin=src.address)
        src = Tensor(_ring(boundary), src.dtype, src.layout, 0)
    emit_between_flags(core, load, dst, src)


cpp(
    "inline void Load3DSetFMatrixCal(uint16_t h, uint16_t w, const uint8_t pads[4]) "
    "{ SetFmatrix(h, w, pads, FmatrixMode::FMATRIX_LEFT); }"
)


def unpacked(params: LoadData3DParamsV2Pro) -> LoadData3DParamsV2:
    """The same load with its fields apart."""
    require_field("extConfig", params.ext_config, 2**64 - 1)
    require_field("filterConfig", params.filter_config, 2**48 - 1)
    shared = {name: value for name, value in params._asdict().items() if name in LoadData3DParamsV2._fields}
    for place, name in enumerate(("k_extension", "m_extension", "k_start_pt", "m_start_pt")):
        shared[name] = params.ext_config >> 16 * place & 0xFFFF
    sizes = ("stride_w", "stride_h", "filter_w", "filter_h", "dilation_filter_w", "dilation_filter_h")
    for place, name in enumerate(sizes):
        shared[name] = params.filter_config >> 8 * place & 0xFF
    return LoadData3DParamsV2(**shared)


def _require_3d_operands(dst: Tensor, src: Tensor, params: LoadData3DParamsV2) -> None:
    require_space("the source of a 3-D load", src, Space.L1)
    require_space("the destination of a 3-D load", dst, Space.L0A, Space.L0B)
    require_field("filterW", params.filter_w, 255, remedy="filterSizeW adds 256")
    require_field("filterH", params.filter_h, 255, remedy="filterSizeH adds 256")
    if params.en_small_k:
        raise illegal("this chip has no enSmallK", "leave it false")


@lru_cache(maxsize=16)
def _ring(boundary: int) -> Allocation:
    return Allocation(Space.L1, 0, boundary)
