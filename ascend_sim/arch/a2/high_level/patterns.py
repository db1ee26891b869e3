"""ReduceSum and its like by pattern: over the last axis of a matrix (AR), or over the first (RA)."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any

from ascend_sim.arch.a2.high_level.declaring import high_level, snake_case
from ascend_sim.arch.a2.high_level.elementwise import declare
from ascend_sim.arch.a2.high_level.rows import (
    BLOCK,
    COMBINE,
    MAX,
    MIN,
    REALS,
    STRIP,
    SUM,
    Order,
    Rows,
    RowSteps,
    padded,
    per_block,
    pieces,
    require,
    row_steps,
)
from ascend_sim.arch.a2.high_level.scratch import require_apart, require_scratch
from ascend_sim.arch.a2.selection.folds import ReduceType
from ascend_sim.arch.a2.selection.forms import MOST_REPEATS, lanes_of
from ascend_sim.arch.a2.selection.gather_mask import Compress, GatherMaskParams
from ascend_sim.arch.a2.selection.results import KEPT_COUNT
from ascend_sim.arch.a2.table import cpp, enumeration
from ascend_sim.arch.a2.vector.lanes import REPEAT_BYTES
from ascend_sim.hardware.units import BLOCK_BYTES
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_same_type, require_type
from ascend_sim.layout.dtypes import DType, dtype_name, float16, float32, int16, uint8
from ascend_sim.layout.layout import ceil_div
from ascend_sim.layout.tensor import Tensor


@enumeration()
class ReducePattern(IntEnum):
    """A letter for each axis: R is reduced, and A is kept. Atlas A2 has only AR and RA."""

    AR, RA, R, ARA, ARAR, ARARA, ARARAR, ARARARA, ARARARAR, ARARARARA = range(10)
    RAR, RARA, RARAR, RARARA, RARARAR, RARARARA = range(10, 16)


cpp(
    "namespace Pattern::Reduce {\n"
    + "".join(
        f"struct {name} {{ static constexpr auto AXES = ReducePattern::{name}; }};\n"
        for name in ReducePattern.__members__
    )
    + "}"
)

_GRAPH_TYPES = {0: float32, 1: float16, 4: uint8}  # by the numbers of ge::DataType
_KEEP_ALL = 7  # GatherMask's built-in pattern
_HALVES = per_block(float16)


def _power_within(count: int) -> int:
    return 1 << max(0, count.bit_length() - 1)


def half_of(count: int) -> int:
    """Where a fold cuts `count` things: at the largest power of two that is less."""
    return _power_within(count - 1)


def _halve(v: RowSteps, name: str, work: Tensor, src: Tensor, count: int, left: int, size: int = 1) -> Tensor:
    """Fold `count` things of `size` elements until at most `left` remain, and say where those are."""
    while count > left:
        half = half_of(count)
        if src.address != work.address and count < 2 * half:
            v.over(half * size).copy(work, src)
            getattr(v.over((count - half) * size), name)(work, work, src.element(half * size))
        else:
            getattr(v.over((count - half) * size), name)(work, src, src.element(half * size))
        src, count = work, half
    return src


def _fold_short_rows(
    v: RowSteps, kind: ReduceType, dst: Tensor, src: Tensor, rows: int, columns: int
) -> None:
    """Each row is one block, of which `columns` count."""
    width = per_block(src.dtype)
    parts = [(row, size // BLOCK, BLOCK) for row, size in pieces(rows - rows % BLOCK, BLOCK * MOST_REPEATS)]
    for row, repeats, blocks in parts + [(rows - rows % BLOCK, 1, rows % BLOCK)] * (rows % BLOCK > 0):
        v.lanes(sum(((1 << columns) - 1) << block * width for block in range(blocks)))
        v.reduce_data_block(dst.element(row), src.element(row * width), None, repeats, reduce_type=kind)


def _sum_rows(v: RowSteps, dst: Tensor, src: Rows, work: Tensor, rows: int, columns: int) -> None:
    if columns <= BLOCK:
        _fold_short_rows(v, SUM, dst, src.first, rows, columns)
        return
    if columns <= STRIP:
        v.fold_strip(SUM, dst, src, rows, columns)
        return
    half = half_of(columns)
    sums, rest = Rows(work, half), columns - half
    order = Order.STRIPS if ceil_div(rest, STRIP) < rows else Order.ROWS
    if work.address == src.first.address:
        v.each("add", order, rows, rest, src, src, src.right(half))
        v.move(sums, src, rows, half)
    else:
        v.move(sums, src, rows, half)
        v.each("add", order, rows, rest, sums, sums, src.right(half))
    while half > STRIP:
        v.over(rows * half).reduce_pair_elem(work, work, None, 1)
        half //= 2
    v.fold_twice(SUM, dst, Rows(work, STRIP), rows, work)


def _extreme_rows(kind: ReduceType) -> Callable[..., None]:
    def lower(v: RowSteps, dst: Tensor, src: Rows, work: Tensor, rows: int, columns: int) -> None:
        dtype = dst.dtype
        if dtype == uint8:
            _truth_rows(v, kind, dst, src, work, rows, columns)
            return
        if columns <= per_block(dtype):
            _fold_short_rows(v, kind, dst, src.first, rows, columns)
            return
        is_short = columns < lanes_of(dtype)
        width, order = (per_block(dtype), Order.BLOCKS) if is_short else (lanes_of(dtype), Order.STRIPS)
        best = src if work.address == src.first.address else Rows(work, width)
        if best is not src:
            v.each("copy", order, rows, width, best, src)
        for column, size in list(pieces(columns, width))[1:]:
            by = order if size == width else Order.STRIPS
            v.each(COMBINE[kind], by, rows, size, best, best, src.right(column))
        if is_short:
            v.fold_blocks(kind, dst, best.first, rows * width, best.blocks, BLOCK * best.blocks)
        elif dtype == float16:
            v.fold_strip(kind, dst, best, rows, width)
        else:
            v.fold_twice(kind, dst, best, rows, work)

    return lower


def _truth_rows(
    v: RowSteps, kind: ReduceType, dst: Tensor, src: Rows, work: Tensor, rows: int, columns: int
) -> None:
    """The vector unit compares no bytes, so each row goes through fp16."""
    wide = work.with_layout(1, float16)
    blocks = Rows(wide.element(src.pitch), _HALVES)
    for row in range(rows):
        v.over(columns).cast(wide, src.at(row))
        _halve(v, COMBINE[kind], wide, wide, columns, _HALVES)
        v.over(min(columns, _HALVES)).copy(blocks.at(row), wide)
    _fold_short_rows(v, kind, blocks.first, blocks.first, rows, min(columns, _HALVES))
    v.over(rows).cast(dst, blocks.first)


def _multiply_rows(
    v: RowSteps, dst: Tensor, src: Rows, work: Tensor, rows: int, columns: int, tmp: Tensor
) -> None:
    """No instruction multiplies inside a block, so a row's last eight factors get a block each."""
    reuses, factors = work.address == src.first.address, tmp.with_layout(STRIP, float32)
    products = Rows(work if reuses else factors.element(STRIP), BLOCK)
    for row in range(rows):
        place = src.at(row) if reuses else products.at(row)
        v.to_blocks(factors, _halve(v, "mul", place, src.at(row), columns, BLOCK), BLOCK)
        _halve(v, "mul", factors, factors, min(columns, BLOCK), 1, BLOCK)
        v.over(BLOCK).copy(products.at(row), factors)
    firsts = Compress(float32, _KEEP_ALL, 1, GatherMaskParams(1, rows, 1, 0), rows)
    v.core.emit(firsts, dst, products.first, KEPT_COUNT)
    v.barrier()


def scratch_size(name: str, rows: int, columns: int, dtype: DType, pattern: int, reuses: bool) -> int:
    """In bytes. The tiling API's maximum and minimum are the same."""
    half = half_of(columns) if rows > 1 else _power_within(columns)
    if pattern == ReducePattern.RA:
        return 0 if reuses else half_of(rows) * padded(columns, dtype) * dtype.itemsize
    if dtype == uint8:
        return padded(columns, uint8) * float16.itemsize + rows * BLOCK_BYTES
    if name == "ReduceProd":
        return REPEAT_BYTES + (0 if reuses else (max(BLOCK, half) + rows * BLOCK) * dtype.itemsize)
    if reuses or columns <= per_block(dtype):
        return 0
    if name in ("ReduceSum", "ReduceMean"):
        return rows * half * dtype.itemsize if columns > STRIP else 0
    return rows * (BLOCK_BYTES if columns < lanes_of(dtype) else REPEAT_BYTES)


def require_matrix(name: str, pattern: int, shape: Sequence[int]) -> None:
    if pattern not in (ReducePattern.AR, ReducePattern.RA):
        raise illegal(f"{name} takes the patterns AR and RA on this chip, not {ReducePattern(pattern).name}")
    if len(shape) != 2:
        raise illegal(f"{name}'s srcShape has {len(shape)} axes, and must have 2")


def _declare_sizes(name: str, types: Sequence[DType]) -> None:
    function = f"Get{name}MaxMinTmpSize"

    def sizes(
        shape: Sequence[int],
        dtype: Any,
        pattern: int,
        src_inner_pad: bool = True,
        is_reuse_source: bool = False,
    ) -> tuple[int, int]:
        """The most bytes of scratch that the call can use, and the least that it needs."""
        require_matrix(function, pattern, shape)
        if (found := _GRAPH_TYPES.get(dtype, dtype)) not in types:
            raise illegal(f"{function} takes {', '.join(map(dtype_name, types))}, not the data type {dtype}")
        size = scratch_size(name, shape[0], shape[1], found, pattern, is_reuse_source)
        return size, size

    parameters = "ge::DataType dtype, ReducePattern pattern, bool src_inner_pad, bool is_reuse_source"
    declare(function, f"Shape shape, {parameters}, uint32_t& most, uint32_t& least", sizes)


def _by_pattern(
    name: str, types: Sequence[DType], combine: str, of_rows: Callable[..., None], result: str
) -> Callable[..., None]:
    """`combine` is the basic call that joins two rows, and `of_rows` reduces each row."""

    def lowering(
        core: Issuer,
        dst: Tensor,
        src: Tensor,
        tmp: Any = None,
        shape: Sequence[int] = (),
        src_inner_pad: bool = True,
        *,
        pattern: ReducePattern = ReducePattern.AR,
        is_reuse_source: bool = False,
    ) -> None:
        require_type(name, src.dtype, types)
        require_same_type(name, dst, src)
        require_matrix(name, pattern, shape or src.shape)
        rows, columns = shape or src.shape
        require(core, rows > 0 and columns > 0, "srcShape", (rows, columns), "at least 1 on each axis")
        matrix = Rows(src, padded(columns, src.dtype))
        if not src_inner_pad and matrix.pitch != columns:
            message = f"Atlas A2 ignores srcInnerPad = false, and takes rows of {matrix.pitch} elements"
            core.warn("ignored_parameter", message, "pad each row to 32 bytes, and pass true")
        least = scratch_size(name, rows, columns, src.dtype, pattern, is_reuse_source)
        require_scratch(core, tmp, least, fits=tmp.size >= least)
        is_ar = pattern == ReducePattern.AR
        kept, reduced = (rows, columns) if is_ar else (columns, rows)
        operands = {"dst": dst.with_layout(kept)}, {"src": src.with_layout(rows * matrix.pitch)}
        require_apart(core, *operands, [tmp.with_layout(least)], in_place="right")
        reuses = is_reuse_source and not (is_ar and src.dtype == uint8)
        work = src if reuses else tmp.with_layout(1, src.dtype)
        with row_steps(core) as v:
            if is_ar:
                of_rows(v, dst, matrix, work, rows, columns, *[tmp] * (name == "ReduceProd"))
            elif src.dtype == uint8:
                pairs = [each.with_layout(1, int16) for each in (dst, work, src)]
                bitwise = "or_" if combine == "max" else "and_"
                _join_rows(v, bitwise, *pairs, size=(rows, ceil_div(columns, 2)))
            else:
                _join_rows(v, combine, dst, work, src, size=(rows, columns))
            if name == "ReduceMean":
                v.over(kept).muls(dst, dst, 1 / reduced)

    lowering.__name__ = f"{snake_case(name)}_by_pattern"
    lowering.__doc__ = (
        f"{result}, of each row (`pattern` AR) or of each column (RA). Rows are padded to 32 B."
    )
    _declare_sizes(name, types)
    return high_level(declaration_of(name))(lowering)


def declaration_of(name: str) -> str:
    return (
        "template <typename T, typename Axes, bool is_reuse_source = false, "
        "ReducePattern pattern = Axes::AXES> "
        f"void {name}(Local<T> dst, Local<T> src, ?Local<uint8_t> tmp, const uint32_t shape[2], "
        "bool src_inner_pad)"
    )


def _join_rows(v: RowSteps, name: str, *tensors: Tensor, size: tuple[int, int]) -> None:
    (dst, work, src), (rows, columns) = tensors, size
    last = _halve(v, name, work, src, rows, 1, padded(columns, src.dtype))
    v.over(columns).copy(dst, last)


_TRUTHS = (uint8, float32)
reduce_sum_by_pattern = _by_pattern("ReduceSum", (float32,), "add", _sum_rows, "The sum")
reduce_mean_by_pattern = _by_pattern("ReduceMean", (float32,), "add", _sum_rows, "The mean")
reduce_prod_by_pattern = _by_pattern("ReduceProd", (float32,), "mul", _multiply_rows, "The product")
reduce_max_by_pattern = _by_pattern("ReduceMax", REALS, "max", _extreme_rows(MAX), "The maximum")
reduce_min_by_pattern = _by_pattern("ReduceMin", REALS, "min", _extreme_rows(MIN), "The minimum")
reduce_any_by_pattern = _by_pattern("ReduceAny", _TRUTHS, "max", _extreme_rows(MAX), "The or of 0s and 1s")
reduce_all_by_pattern = _by_pattern("ReduceAll", _TRUTHS, "min", _extreme_rows(MIN), "The and of 0s and 1s")
