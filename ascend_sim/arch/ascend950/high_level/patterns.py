"""ReduceSum and its like by pattern: over the last axis of a matrix (AR), or over the first (RA)."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from ascend_sim.arch.a2.high_level.declaring import snake_case
from ascend_sim.arch.a2.high_level.patterns import ReducePattern, declaration_of, half_of, require_matrix
from ascend_sim.arch.a2.high_level.rows import padded, require
from ascend_sim.arch.a2.selection.forms import lanes_of
from ascend_sim.arch.ascend950.high_level.composite import (
    Formula,
    Shaped,
    high_level,
    issue_composite,
    scratch,
    shaped,
)
from ascend_sim.arch.ascend950.numerics.arithmetic import NUMBERS
from ascend_sim.arch.ascend950.registers.costs import usage_of
from ascend_sim.arch.ascend950.vector.loops import SUM, timing_of_loop
from ascend_sim.instructions.base import Timing
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import require_same_type, require_type
from ascend_sim.layout.dtypes import DType, float32, int32, int64, uint8, uint32, uint64
from ascend_sim.layout.layout import ceil_div
from ascend_sim.layout.tensor import Tensor

_FOLDED_AT_ONCE = 8  # registers or rows. More go through memory
_NARROW_PASSES = 3  # for rows of less than a register, which are gathered into whole ones


def folded(combine: np.ufunc, axis: int, values: np.ndarray) -> np.ndarray:
    """As a tree, which keeps the axis."""
    rest = np.moveaxis(values, axis, 0).copy()
    while len(rest) > 1:
        half = half_of(len(rest))
        combine(rest[: len(rest) - half], rest[half:], out=rest[: len(rest) - half])
        rest = rest[:half]
    return np.moveaxis(rest, 0, axis)


def mean_of(axis: int, values: np.ndarray) -> np.ndarray:
    return folded(np.add, axis, values) * np.float32(1 / values.shape[axis])


def time_of_rows(rows: int, columns: int, dtype: DType = float32) -> Timing:
    """Of a sum of each. Rows of one block are reduced eight at a time."""
    lanes = lanes_of(dtype)
    rounds = ceil_div(rows, 8) if 8 * columns <= lanes else rows * ceil_div(columns, lanes)
    return timing_of_loop([SUM], rounds, (1, 1))


def _time_of_columns(rows: int, columns: int, dtype: DType) -> Timing:
    lanes = lanes_of(dtype)
    rounds = min(rows * ceil_div(columns, lanes), _NARROW_PASSES * ceil_div(rows * columns, lanes))
    return timing_of_loop([usage_of("add", dtype)], rounds, (1, 1))


def _partial_results(src: Tensor, axis: int, rows: int, columns: int, pitch: int) -> list[Shaped]:
    """The part of a source that it reuses, and so spoils."""
    lanes = lanes_of(src.dtype)
    if axis == 0:
        kept = (half_of(rows) // _FOLDED_AT_ONCE, columns) if rows > _FOLDED_AT_ONCE else None
    else:
        kept = (rows, half_of(columns) // _FOLDED_AT_ONCE) if columns > _FOLDED_AT_ONCE * lanes else None
    return [shaped(src, *kept, pitch=pitch)] if kept else []


def _scratch_bytes(dtype: DType, axis: int, rows: int, columns: int) -> int:
    """It holds the result of the first fold."""
    if axis == 0:
        return half_of(rows) * padded(columns, dtype) * dtype.itemsize * (rows > 2)
    return rows * half_of(columns) * dtype.itemsize * (columns > lanes_of(dtype))


def _by_pattern(
    name: str, types: Collection[DType], combine: np.ufunc | None, result: str
) -> Callable[..., None]:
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
        axis, pitch = (
            int(pattern == ReducePattern.AR),
            padded(columns, src.dtype) if src_inner_pad else columns,
        )
        # The tiling API asks for less than a fold for all but sums and means, so only that much is certain.
        size = 0 if is_reuse_source else _scratch_bytes(src.dtype, axis, rows, columns)
        size = size if combine in (np.add, None) or axis == 0 else min(size, tmp.size)
        issue_composite(
            core,
            Formula(folded, (combine, axis)) if combine else Formula(mean_of, (axis,)),
            (time_of_rows if axis else _time_of_columns)(rows, columns, src.dtype),
            {"dst": shaped(dst, *((rows, 1) if axis else (1, columns)))},
            {"src": shaped(src, rows, columns, pitch=pitch)},
            tmp=scratch(core, tmp, size),
            spoilt=_partial_results(src, axis, rows, columns, pitch)
            if is_reuse_source and dst.address != src.address
            else (),
        )

    lowering.__name__ = f"{snake_case(name)}_by_pattern"
    lowering.__doc__ = f"{result}, of each row (`pattern` AR) or of each column (RA)."
    return high_level(declaration_of(name))(lowering)


_TRUTHS = (uint8, float32)
reduce_sum_by_pattern = _by_pattern("ReduceSum", (float32, int32, uint32, int64, uint64), np.add, "The sum")
reduce_mean_by_pattern = _by_pattern("ReduceMean", (float32,), None, "The mean")
reduce_prod_by_pattern = _by_pattern("ReduceProd", (float32,), np.multiply, "The product")
reduce_max_by_pattern = _by_pattern("ReduceMax", NUMBERS, np.maximum, "The maximum")
reduce_min_by_pattern = _by_pattern("ReduceMin", NUMBERS, np.minimum, "The minimum")
reduce_any_by_pattern = _by_pattern("ReduceAny", _TRUTHS, np.maximum, "The or of 0s and 1s")
reduce_all_by_pattern = _by_pattern("ReduceAll", _TRUTHS, np.minimum, "The and of 0s and 1s")
