"""Sums, maxima and minima over pairs, blocks, repeats or everything. They give values, not indices.

By default `count` is all of `src`. Results are packed, and `dst` needs only element alignment.
"""

# mypy: ignore-errors
import numpy as np

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.legacy.base import (
    Issuer,
    require_field,
    require_same_type,
    require_space,
    require_type,
)
from ascend_sim.arch.a2.legacy.instruction import Compute, VectorInstruction
from ascend_sim.arch.a2.legacy.operands import Extent, Lanes, Operand, consecutive, strided_runs
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.layout.dtypes import float32
from ascend_sim.layout.layout import c0_of, ceil_div
from ascend_sim.layout.region import region
from ascend_sim.layout.tensor import Tensor

_COMBINE: dict[str, tuple[np.ufunc, float]] = {
    "sum": (np.add, 0),
    "max": (np.maximum, -np.inf),
    "min": (np.minimum, np.inf),
}


def _tree(combine: np.ufunc, groups: np.ndarray) -> np.ndarray:
    """Combine neighbours along the last axis, rounding at each level as the chip does."""
    while groups.shape[-1] > 1:
        groups = combine(groups[..., 0::2], groups[..., 1::2])
    return groups[..., 0]


def _reducer(lanes: Lanes, group: int | None, combine: np.ufunc, identity: float) -> Compute:
    """Reduce each `group` of lanes that has an active one; with no group, everything."""

    def compute(values: np.ndarray) -> np.ndarray:
        every_lane = np.full(lanes.repeats * lanes.per_repeat, identity, values.dtype)
        every_lane[lanes.positions()] = values
        results = _tree(combine, every_lane.reshape(lanes.repeats, -1, group or lanes.per_repeat))
        if group is None:
            return combine.accumulate(results.ravel())[-1:]
        if lanes.form is None:
            return results.ravel()[: ceil_div(lanes.count, group)]
        return results[:, np.unique(lanes.active // group)]

    return compute


def _results(dst: Tensor, lanes: Lanes, group: int | None) -> Operand:
    if group is None or lanes.form is None:
        return consecutive(dst, ceil_div(lanes.count, group or lanes.count))
    require_space("a vector operand", dst, Space.UB)
    # The destination's repeat stride counts one repeat's worth of results.
    require_field("the destination's repeat stride", lanes.repeat_stride(0, 1), 65535)
    step, width = lanes.repeat_stride(0, 1) * lanes.per_repeat // group, dst.dtype.itemsize
    groups = np.unique(lanes.active // group)
    repeats = (lanes.repeats, step * width)
    regions = tuple(
        region(dst.allocation, dst.address + first * width, run * width, (runs, gap * width), repeats)
        for first, run, runs, gap in strided_runs(groups)
    )
    return Operand(dst, np.add.outer(np.arange(lanes.repeats) * step + dst.address // width, groups), regions)


class ReductionOps(Issuer):
    def _reduce(self, scope: str, how: str, dst: Tensor, src: Tensor, count: Extent) -> None:
        name = f"{scope}_reduce_{how}".lstrip("_")
        self._require_pipe(Pipe.V, name)
        require_type(name, src.dtype, A2.types.reals)
        require_same_type(name, dst, src)
        lanes = Lanes(count, src, src.dtype.itemsize, 2)
        if not lanes.count:
            return
        group = {"pair": 2, "block": c0_of(src.dtype), "whole": lanes.per_repeat, "": None}[scope]
        if scope == "pair" or (scope == "block" and src.dtype == float32):
            rate = "simple"
        else:
            rate = "whole_sum_32" if how == "sum" and src.dtype == float32 else "reduce"
        # Reducing everything takes a second pass over the first one's results.
        repeats = lanes.repeats + (ceil_div(lanes.repeats, lanes.per_repeat) if group is None else 0)
        compute, carry = _reducer(lanes, group, *_COMBINE[how]), _reducer(lanes, group, np.maximum, 0)
        target, source = _results(dst, lanes, group), lanes.operand(src, 1)
        self._issue_old(VectorInstruction(name, target, [source], repeats, compute, rate, carry))

    def reduce_sum(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        self._reduce("", "sum", dst, src, count)

    def reduce_max(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        self._reduce("", "max", dst, src, count)

    def reduce_min(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        self._reduce("", "min", dst, src, count)

    def whole_reduce_sum(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        self._reduce("whole", "sum", dst, src, count)

    def whole_reduce_max(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        self._reduce("whole", "max", dst, src, count)

    def whole_reduce_min(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        self._reduce("whole", "min", dst, src, count)

    def block_reduce_sum(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        self._reduce("block", "sum", dst, src, count)

    def block_reduce_max(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        self._reduce("block", "max", dst, src, count)

    def block_reduce_min(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        self._reduce("block", "min", dst, src, count)

    def pair_reduce_sum(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        self._reduce("pair", "sum", dst, src, count)
