"""Copies between tensors, with the fields read off their layouts."""

from typing import Any

from ascend_sim.arch.a2.cube import fixpipe_calls
from ascend_sim.arch.a2.memory import data_copy_pad as padded_copies
from ascend_sim.arch.a2.memory.bursts import MOST_BURSTS, TABLE_UNITS
from ascend_sim.arch.a2.memory.data_copy import (
    copy_to_fractals,
    copy_to_table,
    require_block_path,
    require_path,
)
from ascend_sim.arch.a2.memory.data_copy_pad import (
    NO_PADDING,
    PAD_VALUE,
    Padding,
    copy_blocks,
    require_unaligned_path,
)
from ascend_sim.arch.a2.memory.params import (
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyParams,
    Nd2NzParams,
)
from ascend_sim.arch.a2.table import call
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import BLOCK_BYTES, Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.requests import Rows
from ascend_sim.instructions.rows import rows_of, strip_bytes
from ascend_sim.instructions.rules import illegal, misaligned, require_field, require_same_type
from ascend_sim.layout.dtypes import bytes_of
from ascend_sim.layout.layout import Format, ceil_div, round_up
from ascend_sim.layout.tensor import Tensor

_FRACTAL_FORMATS = (Format.ZN, Format.NZ)
_CUBE_INPUTS = (Space.L0A, Space.L0B)


@call(streams=True, takes_tiles=True)
def data_copy(core: Issuer, dst: Tensor, src: Tensor, count: Any = None, *more: Any) -> None:
    """Copy in whole 32 B blocks. From a plain GM matrix to a zN or nZ tile in L1 this is ND2NZ.

    Without `count`, the extent is that of the tensor in GM, or else of `src`. In its place it
    also takes Ascend C's parameter structs.
    """
    is_raw = more or not (count is None or hasattr(count, "__index__"))
    is_to_cube = src.space is Space.GM and dst.space in _CUBE_INPUTS
    if is_to_cube and not more and (not is_raw or isinstance(count, DataCopyParams)):
        core.require_reachable(dst, src)
        require_same_type("data_copy", dst, src)
        copy_blocks(core, dst, src, count if is_raw else block_bursts(dst, src, count))
    elif is_raw:
        fixpipe_calls.data_copy(core, dst, src, count, *more)
    else:
        require_block_path(core, dst, src)
        _copy_tile(core, dst, src, count)


@call(streams=True, takes_tiles=True)
def data_copy_pad(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    count: int | DataCopyParams | DataCopyExtParams | None = None,
    padding: Padding | Nd2NzParams | None = None,
    *,
    left: int = 0,
    right: int = 0,
    value: float | None = None,
) -> None:
    """Copy rows of any length between GM and UB, where each starts on a 32 B boundary.

    Inbound rows get `left` and `right` elements of padding, and are filled up to a whole block
    with `value`; with no padding, the chip fills them with their first element instead. Outbound
    rows are exact. `padding` is Ascend C's struct for the three keywords.
    """
    require_unaligned_path(core, dst, src)
    padding = padding_of(core, src, padding, left, right, value)
    if not isinstance(count, tuple):
        count = byte_bursts(dst, src, count, padding if isinstance(padding, Padding) else NO_PADDING)
    padded_copies.data_copy_pad(core, dst, src, count, padding)


def padding_of(core: Issuer, src: Tensor, padding: Any, left: int, right: int, value: float | None) -> Any:
    """The struct that a call was given, or one for its keywords."""
    if left or right or value is not None:
        if padding is not None:
            raise illegal("data_copy_pad takes a padding struct or left, right and value, not both")
        if src.space is Space.GM:
            padding = DataCopyPadExtParams(value is not None, left, right, 0 if value is None else value)
            _warn_of_unset_value(core, padding)
    return padding


def makes_fractals(dst: Tensor, src: Tensor) -> bool:
    return dst.layout.format in _FRACTAL_FORMATS and not is_fractal(dst, src)


def _warn_of_unset_value(core: Issuer, padding: DataCopyPadExtParams) -> None:
    if not padding.is_pad and core.register(PAD_VALUE) == PAD_VALUE.default:
        core.warn("unset_register", "padding without a value holds anything on the chip", "give `value`")


def _copy_tile(core: Issuer, dst: Tensor, src: Tensor, count: int | None) -> None:
    if dst.space in TABLE_UNITS:
        _copy_tile_to_table(core, dst, src, count)
    elif count is None and makes_fractals(dst, src):
        require_path(core, "ND2NZ", dst, src, (Space.GM, Space.L1))
        if src.size:
            copy_to_fractals(core, dst, src, nd2nz_params(dst, src))
    else:
        copy_blocks(core, dst, src, block_bursts(dst, src, count))


def _copy_tile_to_table(core: Issuer, dst: Tensor, src: Tensor, count: int | None) -> None:
    size, unit = bytes_of(src.size if count is None else count, src.dtype), TABLE_UNITS[dst.space]
    require_field("the size in bytes", size, 2**31)
    if dst.space is Space.FB:
        _require_whole_blocks(Rows(1, size, 0))
    copy_to_table(core, dst, src, DataCopyParams(1, ceil_div(size, unit)), spare=-size % unit)


def is_fractal(dst: Tensor, src: Tensor) -> bool:
    """Whether the source of a copy into a fractal tile is one already."""
    source, target = src.layout.format, dst.layout.format
    if source.by_columns != target.by_columns or len(src.shape) != 2 or source in (Format.ZZ, Format.L0C):
        raise illegal(f"no copy turns a {source} tensor into {target}", "row goes to zN, and col to nZ")
    return source in _FRACTAL_FORMATS


def nd2nz_params(dst: Tensor, src: Tensor) -> Nd2NzParams:
    rows, width = rows_of(src), src.dtype.itemsize
    pitch = rows.pitch // width if rows.count > 1 else 0
    return Nd2NzParams(1, rows.count, rows.length // width, 0, pitch, strip_bytes(dst) // BLOCK_BYTES, 1, 0)


def block_bursts(dst: Tensor, src: Tensor, count: int | None) -> DataCopyParams:
    if count is None and dst.layout.format in _FRACTAL_FORMATS:
        if not is_fractal(dst, src):
            raise illegal(f"ND2NZ runs from GM to L1, not from {src.space} to {dst.space}")
        lines, length = src.shape[::-1] if src.layout.format.by_columns else src.shape
        strips = ceil_div(bytes_of(length, src.dtype), BLOCK_BYTES)
        rows, dst_pitch = Rows(strips, lines * BLOCK_BYTES, strip_bytes(src)), strip_bytes(dst)
    else:
        rows, dst_pitch = _matching_rows(dst, src, count)
    _require_whole_blocks(rows)
    blocks = rows.length // BLOCK_BYTES
    if rows.count <= 1:
        return DataCopyParams(rows.count, blocks)
    for side, pitch in (("src", rows.pitch), ("dst", dst_pitch)):
        if pitch % BLOCK_BYTES:
            problem = f"the {side} rows are {pitch} bytes apart, and data_copy counts gaps in 32 B"
            raise KernelError("alignment", problem, "use data_copy_pad")
    return DataCopyParams(
        rows.count, blocks, rows.pitch // BLOCK_BYTES - blocks, dst_pitch // BLOCK_BYTES - blocks
    )


def _require_whole_blocks(rows: Rows) -> None:
    if rows.length % BLOCK_BYTES:
        raise KernelError(
            "alignment",
            f"data_copy is asked for {rows.length} bytes{' a row' * (rows.count > 1)} but would move "
            f"{rows.length // BLOCK_BYTES * BLOCK_BYTES}, as it rounds down to 32 B",
            "use data_copy_pad",
        )


def byte_bursts(dst: Tensor, src: Tensor, count: int | None, padding: Padding) -> DataCopyExtParams:
    rows, dst_pitch = _matching_rows(dst, src, count)
    if rows.count <= 1:
        return DataCopyExtParams(rows.count, rows.length)
    is_load = src.space is Space.GM
    padded = rows.length + (padding.left_padding + padding.right_padding) * src.dtype.itemsize
    filled = round_up(padded, BLOCK_BYTES)
    if is_load and len(dst.shape) == 1:
        dst_pitch = filled
    in_ub, ub_pitch, gm_pitch = (dst, dst_pitch, rows.pitch) if is_load else (src, rows.pitch, dst_pitch)
    if ub_pitch % BLOCK_BYTES:
        raise misaligned(Space.UB, in_ub.address + ub_pitch, BLOCK_BYTES)
    gm_gap, ub_gap = gm_pitch - rows.length, (ub_pitch - filled) // BLOCK_BYTES
    return DataCopyExtParams(rows.count, rows.length, *((gm_gap, ub_gap) if is_load else (ub_gap, gm_gap)))


def _matching_rows(dst: Tensor, src: Tensor, count: int | None) -> tuple[Rows, int]:
    """The source's rows and the destination's pitch. A vector takes rows at the next 32 B boundary."""
    if count is not None:
        require_field("the element count", count, 2**31)
        return Rows(1, bytes_of(count, src.dtype), 0), 0
    leader, follower = (dst, src) if dst.space is Space.GM else (src, dst)
    rows = rows_of(leader)
    if len(follower.shape) == 1 and follower.layout.stride == (1,):
        pitch = round_up(rows.length, BLOCK_BYTES)
    else:
        pitch = rows_of(follower).pitch
    if rows.pitch == pitch == rows.length and not rows.length % BLOCK_BYTES and rows.count > MOST_BURSTS:
        return Rows(1, rows.count * rows.length, 0), 0
    return (rows, pitch) if leader is src else (Rows(rows.count, rows.length, pitch), rows.pitch)
