"""DataCopyPad, with signed strides, compact mode and L1 as a target."""

from enum import Enum
from typing import Annotated, Any

import numpy as np

from ascend_sim.arch.a2.memory import data_copy_pad as a2
from ascend_sim.arch.a2.memory import params as a2_params
from ascend_sim.arch.a2.memory.bursts import MOST_BURSTS
from ascend_sim.arch.a2.memory.params import DataCopyPadParams, DataCopyParams, Nd2NzParams
from ascend_sim.arch.ascend950.memory.loop_mode import DataCopyMVType, Loop, loops_of
from ascend_sim.arch.ascend950.memory.moves import Load, Store
from ascend_sim.arch.ascend950.numerics.control import CONTROL
from ascend_sim.arch.ascend950.table import TABLE, call, enumeration, struct
from ascend_sim.hardware.units import BLOCK_BYTES, CoreKind, Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.registers import Register
from ascend_sim.instructions.rules import illegal, require_field, require_same_type
from ascend_sim.layout.dtypes import SMALL_FLOATS, DType, complex32, complex64, uint64
from ascend_sim.layout.layout import round_up
from ascend_sim.layout.tensor import Tensor

_PATHS = ((Space.GM, Space.UB), (Space.UB, Space.GM), (Space.GM, Space.L1))
_PAD_VALUES = {CoreKind.AIV: a2.PAD_VALUE, CoreKind.AIC: Register("pad value", a2.PAD_VALUE.default)}
_BITS = "std::conditional_t<sizeof(T) == 1, uint8_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>"
_PAD_TYPE = f"std::conditional_t<ascend_sim::OWN_BITS<T> != 0, {_BITS}, T>"
_PADDED_BY_BITS = (*SMALL_FLOATS, complex32, complex64)


@enumeration()
class PaddingMode(Enum):
    """Whether each row of `data_copy_pad` starts on a block of UB, or right after the last."""

    Normal = 0
    Compact = 1


@struct(constructors=["block_count block_len src_stride dst_stride rsv"])
class DataCopyExtParams(a2_params.DataCopyExtParams):
    """As on Atlas A2. A load's gap may be negative, down to where it reads one row again and again."""

    __slots__ = ()

    src_stride: Annotated[int, "int64_t"]
    dst_stride: Annotated[int, "int64_t"]


@struct(
    template="typename T",
    constructors=["is_pad left_padding right_padding padding_value"],
    members="template <typename U, "
    "std::enable_if_t<std::is_same_v<U, T> && ascend_sim::OWN_BITS<U> != 0, int> = 0>\n"
    "DataCopyPadExtParams(bool pads, uint8_t left, uint8_t right, U value) : isPad(pads), leftPadding(left), "
    "rightPadding(right), paddingValue(__builtin_bit_cast(decltype(paddingValue), value)) {}",
)
class DataCopyPadExtParams(a2_params.DataCopyPadExtParams):
    """As on Atlas A2. For an 8-bit or 4-bit float, or a complex type, `padding_value` holds the bits."""

    __slots__ = ()

    padding_value: Annotated[Any, _PAD_TYPE]


TABLE.drop(r" DataCopyPad\((Local<T> dst, Global|Global)")
_LOAD, _STORE = "Local<T> dst, Global<T> src", "Global<T> dst, Local<T> src"


@call(
    *(
        f"template <typename T, PaddingMode mode = PaddingMode::Normal> void DataCopyPad({parameters})"
        for parameters in (
            f"{_LOAD}, const DataCopyParams& params, const DataCopyPadParams& padding",
            f"{_LOAD}, const DataCopyExtParams& params, const DataCopyPadExtParams<T>& padding",
            f"{_STORE}, const DataCopyParams& params",
            f"{_STORE}, const DataCopyExtParams& params",
        )
    ),
    streams=True,
)
def data_copy_pad(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    params: DataCopyParams | a2_params.DataCopyExtParams,
    padding: a2.Padding | Nd2NzParams | None = None,
    /,
    *,
    mode: PaddingMode = PaddingMode.Normal,
) -> None:
    """Copy rows of any length between GM and UB, or from GM to L1, as often as loop mode says.

    A loaded row is filled up to a whole block: with the pad value if it `is_pad` or has left or right
    padding, and else with its first element. In compact mode the rows are packed, and filled up as one.
    """
    if (src.space, dst.space) == (Space.UB, Space.L1):
        a2.data_copy_pad(core, dst, src, params, padding)
        return
    core.require_reachable(dst, src)
    if (src.space, dst.space) not in _PATHS:
        raise illegal(
            f"data_copy_pad runs between GM and UB or from GM to L1, not from {src.space} to {dst.space}"
        )
    require_same_type("data_copy_pad", dst, src)
    if not isinstance(params, DataCopyParams | a2_params.DataCopyExtParams):
        raise illegal(f"data_copy_pad takes DataCopyExtParams or DataCopyParams, not {params!r}")
    is_store, is_compact = dst.space is Space.GM, PaddingMode(mode) is PaddingMode.Compact
    if padding is not None and (is_store or not isinstance(padding, a2.Padding)):
        raise illegal(f"data_copy_pad from {src.space} to {dst.space} takes no {type(padding).__name__}")
    count, length, src_gap, dst_gap = params[:4]
    if length % (width := src.dtype.itemsize):
        raise illegal(f"blockLen is {length} bytes, which is not a whole number of elements")
    sides = [("srcStride", src_gap), ("dstStride", dst_gap)]
    (gm_name, gm_gap), (own_name, own_gap) = sides[::-1] if is_store else sides
    if count > 1:
        require_field(gm_name, gm_gap, 2**40 - 1, 0 if is_store else -length)
        require_field(own_name, 0 if is_compact else own_gap, 65535)
    else:
        gm_gap = own_gap = 0
    is_pad, left, right, _ = padding or a2.NO_PADDING
    left, right = (0, 0) if is_compact else (left * width, right * width)
    pitch = length if is_compact else round_up(left + length + right, BLOCK_BYTES) + own_gap * BLOCK_BYTES
    if is_store:
        store_rows(core, dst, src, length, Loop(count, pitch, length + gm_gap))
        return
    if is_pad:
        _set_padding(core, padding, src.dtype)
    uses_value = bool(is_pad) or dst.space is Space.L1
    load_rows(core, dst, src, length, Loop(count, length + gm_gap, pitch), left, right, uses_value)


def _set_padding(core: Issuer, padding: Any, dtype: DType) -> None:
    value = padding.padding_value
    if dtype.itemsize == 8 and value:
        raise illegal(f"a 64-bit type can be padded only with 0, not {value}")
    is_bits = isinstance(padding, DataCopyPadParams) or (dtype in _PADDED_BY_BITS and isinstance(value, int))
    set_pad_value(core, value, uint64 if is_bits else dtype)


@call()
def set_pad_value(core: Issuer, value: Any, dtype: DType | None = None) -> None:
    """As on Atlas A2. A cube core has the register too, for its copies into L1."""
    if isinstance(value, tuple) and dtype is not None:
        value, dtype = element_bits(value, dtype), uint64
    a2.hold_pad_value(core, _PAD_VALUES[core.kind], value, dtype)


def element_bits(value: Any, dtype: DType) -> int:
    """C++ gives a complex number as its two parts, and an 8-bit or 4-bit float as its code alone."""
    if not isinstance(value, tuple):
        return a2.bits_as(value, dtype)
    return value[0] if len(value) == 1 else a2.bits_as(value, np.dtype(f"f{dtype.itemsize // 2}"))


def load_rows(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    length: int,
    rows: Loop,
    left: int = 0,
    right: int = 0,
    uses_value: bool = False,
) -> None:
    """`left` and `right` count bytes. With `uses_value` the pad value fills even rows that have neither."""
    require_field("the left padding in bytes", left, BLOCK_BYTES)
    require_field("the right padding in bytes", right, BLOCK_BYTES)
    outer = loops_of(core, DataCopyMVType.OUT_TO_UB) if dst.space is Space.UB else ()
    if _has_bytes(length, rows, outer):
        width, bits = min(src.dtype.itemsize, 4), None
        if left or right or uses_value:
            bits = core.register(_PAD_VALUES[core.kind]).as_bits_of(src.dtype) % 256**width
        core.emit(Load(length, (rows, *outer), dst.space, width, left, right, bits), dst, src)


def store_rows(core: Issuer, dst: Tensor, src: Tensor, length: int, rows: Loop) -> None:
    outer = loops_of(core, DataCopyMVType.UB_TO_OUT)
    if _has_bytes(length, rows, outer):
        if combine := a2.combine_into(core, dst):
            combine = combine._replace(saturates=not core.register(CONTROL).floats_overflow)
        core.emit(Store(length, (rows, *outer), combine), dst, src)


def _has_bytes(length: int, rows: Loop, outer: tuple[Loop, ...]) -> bool:
    require_field("blockCount", rows.turns, MOST_BURSTS)
    require_field("blockLen in bytes", length, 2**21 - 1)
    return bool(length) and all(loop.turns for loop in (rows, *outer))
