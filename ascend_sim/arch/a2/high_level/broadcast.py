"""Broadcast of one element, of a row or of a column."""

from collections.abc import Sequence
from math import prod
from typing import Any

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.high_level.declaring import high_level, host
from ascend_sim.arch.a2.high_level.moving import (
    EVERY_ONE,
    MOST_AND_LEAST,
    PLATFORM,
    compress,
    hold,
    in_block,
    require_dimensions,
    require_multiple,
    require_range,
    require_type_size,
    spread,
    with_held,
)
from ascend_sim.arch.a2.high_level.scratch import carve, require_apart, require_scratch
from ascend_sim.arch.a2.high_level.steps import Steps, counter_mode
from ascend_sim.arch.a2.selection.forms import BLOCKS_IN_REPEAT, MOST_REPEATS, hand_over
from ascend_sim.arch.a2.vector.forms import BinaryRepeatParams, require_tensors
from ascend_sim.arch.a2.vector.lanewise import Opcode
from ascend_sim.arch.a2.vector.mask import set_mask_count, set_mask_norm, set_own_mask
from ascend_sim.arch.a2.vector.moves import CopyRepeatParams
from ascend_sim.hardware.units import BLOCK_BYTES, HardEvent, Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_same_type, require_space, require_type
from ascend_sim.layout.dtypes import float16, int8, uint8, uint16
from ascend_sim.layout.layout import ceil_div, round_up
from ascend_sim.layout.tensor import Tensor

_DUPLICATE_HELD = Opcode("VDUPLICATE", lambda held: held[-1], is_arithmetic=False)
# A source of one element is read by the scalar unit, so it may lie anywhere.
_DECLARATION = (
    "template <typename T, int32_t dim, int32_t axis, bool is_reuse_source = false> void {}(Local<T> dst, "
    "const LocalTensor<T>& src, const uint32_t dst_shape[dim], const uint32_t src_shape[dim], "
    "?Local<uint8_t> tmp)"
)
DECLARATIONS = _DECLARATION.format("Broadcast"), _DECLARATION.format("BroadCast")


@host(
    f"void GetBroadCastMaxMinTmpSize({PLATFORM}, Shape src_shape, Shape dst_shape, uint32_t type_size, "
    f"bool is_reuse_source, {MOST_AND_LEAST})"
)
def get_broadcast_max_min_tmp_size(
    src_shape: Sequence[int],
    dst_shape: Sequence[int],
    type_size: int,
    is_reuse_source: bool = False,
    platform: object = None,
) -> tuple[int, int]:
    """The most bytes of scratch that Broadcast can use, and the least that it needs."""
    require_type_size("Broadcast", type_size, (1, 2, 4))
    require_dimensions("Broadcast's dstShape", dst_shape, 1, 2)
    if len(src_shape) != len(dst_shape) or any(
        a not in (1, b) for a, b in zip(src_shape, dst_shape, strict=True)
    ):
        raise illegal(f"Broadcast's srcShape {list(src_shape)} does not stretch to {list(dst_shape)}")
    sizes, block = (prod(src_shape), prod(dst_shape)), BLOCK_BYTES // max(type_size, 2)
    widened = sum(round_up(2 * size, BLOCK_BYTES) for size in sizes) if type_size == 1 else 0
    if sizes[0] in (1, sizes[1]):
        return (widened and widened + BLOCK_BYTES,) * 2
    rows, width = dst_shape
    if src_shape[0] == 1:
        require_multiple("Broadcast's srcShape[1]", width, block)
        return (widened + BLOCK_BYTES,) * 2
    padded_blocks = ceil_div(width, block) if width % block else 0
    most, least = round_up(rows, BLOCKS_IN_REPEAT) + rows * padded_blocks, block * (1 + padded_blocks)
    return widened + most * BLOCK_BYTES, widened + least * BLOCK_BYTES


@high_level(*DECLARATIONS)
def broadcast(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    dst_shape: Sequence[int],
    src_shape: Sequence[int],
    tmp: Any = None,
    *,
    dim: int | None = None,
    axis: int | None = None,
    is_reuse_source: bool = False,
) -> None:
    """Stretch the axes of size 1 of a vector or a matrix. A row that is repeated must be whole blocks."""
    require_tensors("Broadcast", src)
    require_space("Broadcast's src", src, Space.UB)
    require_type("Broadcast", dst.dtype, (*A2.types.movable, int8, uint8))
    require_same_type("Broadcast", dst, src)
    require_range("Broadcast's dim", len(dst_shape) if dim is None else dim, 1, 2)
    if not prod(dst_shape):
        return
    least = get_broadcast_max_min_tmp_size(src_shape, dst_shape, dst.dtype.itemsize)[1]
    dst, src = dst.with_layout(prod(dst_shape)), src.with_layout(prod(src_shape))
    if src.size not in (1, dst.size) and axis not in (None, stretched := list(src_shape).index(1)):
        raise illegal(f"Broadcast's axis is {axis}, and srcShape {list(src_shape)} needs {stretched}")
    require_scratch(core, tmp, least, fits=tmp.size >= least)
    if src.size > 1:
        # A row stays where it is, and bytes go through the scratch.
        survives = src.size == dst.size or src_shape[0] == 1 or dst.dtype.itemsize == 1
        require_apart(core, {"dst": dst}, {"src": src}, in_place="right" if survives else "wrong")
    with counter_mode(core) as v:
        if dst.dtype.itemsize > 1:
            _stretch(v, dst, src, src_shape, tmp)
            return
        wide_src, wide_dst, rest = carve(core, tmp, (src.size, float16), (dst.size, float16), (0, uint8))
        v.count(src.size)
        v.cast(wide_src, src)
        _stretch(v, wide_dst, wide_src, src_shape, tmp[rest.address - tmp.address :])
        v.count(dst.size)
        v.cast(dst, wide_dst)


def _stretch(v: Steps, dst: Tensor, src: Tensor, src_shape: Sequence[int], tmp: Tensor) -> None:
    if src.size == dst.size:
        v.count(dst.size)
        v.copy(dst, src)
    elif src.size == 1:
        hand_over(v.core, HardEvent.V_S)
        held = hold(v.core, src)
        hand_over(v.core, HardEvent.S_V)
        v.count(dst.size)
        with_held(v.core, _DUPLICATE_HELD, held, dst)
        v.barrier()
    elif src_shape[0] == 1:
        _repeat_row(v, dst.reinterpret_cast(uint16), src.reinterpret_cast(uint16), tmp)
    else:
        _repeat_column(v, dst, src, tmp)


def _repeat_row(v: Steps, dst: Tensor, row: Tensor, tmp: Tensor) -> None:
    """A copy is an Or with zero. If the strides reach, a repeat takes one block to eight rows."""
    if dst.address == row.address:
        dst = dst[row.size :]
    block, rows = in_block(uint16), dst.size // row.size
    zeros, pitch = tmp.with_layout(block, uint16), row.size // block
    require_apart(v.core, {"dst": dst}, {}, [zeros])
    v.count(block)
    v.duplicate(zeros, 0)
    if pitch >= MOST_REPEATS:
        v.count(row.size)
        for start in range(0, dst.size, row.size):
            v.unfenced.or_(dst.element(start), row, zeros, None, 1, BinaryRepeatParams(1, 1, 0, 8, 8, 0))
    else:
        set_mask_norm(v.core)
        strides = BinaryRepeatParams(pitch, 0, 0, 1, 1, 0)
        for first in range(0, rows, BLOCKS_IN_REPEAT):
            if not first or rows - first < BLOCKS_IN_REPEAT:
                set_own_mask(v.core, (1 << block * min(BLOCKS_IN_REPEAT, rows - first)) - 1)
            v.unfenced.or_(dst.element(first * row.size), row, zeros, None, pitch, strides)
        set_mask_count(v.core)
    v.barrier()


def _repeat_column(v: Steps, dst: Tensor, column: Tensor, tmp: Tensor) -> None:
    """Each element fills a block, and the block a row. Ragged rows are packed afterwards."""
    block, width = in_block(dst.dtype), dst.size // column.size
    padded = round_up(width, block)
    blocks_for_row = 1 + (padded // block if padded > width else 0)
    step = tmp.size // (BLOCK_BYTES * blocks_for_row * block) * block
    used = tmp.with_layout(min(step, column.size) * blocks_for_row * block, dst.dtype)
    require_apart(v.core, {"dst": dst}, {"src": column}, [used])
    for first in range(0, column.size, step):
        rows, packed = min(step, column.size - first), dst.element(first * width)
        spread(v, used, column.element(first), rows)
        target = used.element(rows * block) if padded > width else packed
        v.count(padded)
        for row in range(0, rows, MOST_REPEATS):
            operands = target.element(row * padded), used.element(row * block)
            v.unfenced.copy(
                *operands, None, min(MOST_REPEATS, rows - row), CopyRepeatParams(1, 0, padded // block, 1)
            )
        v.barrier()
        if padded > width:
            compress(v.core, packed, target, EVERY_ONE, width, rows, padded)
            v.barrier()
