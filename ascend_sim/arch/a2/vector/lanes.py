"""Which elements a vector instruction touches, from its mask, its repeats and its strides."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import BLOCK_BYTES
from ascend_sim.instructions.footprint import Bytes, Span, span
from ascend_sim.layout.dtypes import DType
from ascend_sim.layout.layout import ceil_div

REPEAT_BYTES = 256
_MOST_REPEATS = 2**16  # far more than fit in UB


class Lanes(NamedTuple):
    """An instruction's repeat field, with the mask registers as it finds them."""

    repeat_times: int
    mask: int
    counts: bool  # in counter mode the mask is a number of elements, and the repeat field is ignored

    def repeats(self, per_repeat: int) -> int:
        return ceil_div(self.mask & (2**64 - 1), per_repeat) if self.counts else self.repeat_times

    def active(self, per_repeat: int) -> np.ndarray:
        """A (repeat, lane) table that is true where a lane takes part."""
        shape = (self.repeats(per_repeat), per_repeat)
        if shape[0] > _MOST_REPEATS:
            problem = f"in counter mode the mask is a count, and UB cannot hold {self.mask % 2**64} elements"
            raise KernelError("out_of_bounds", problem, "set the count, or call set_mask_norm first")
        if self.counts:
            return np.arange(shape[0] * per_repeat).reshape(shape) < self.mask & (2**64 - 1)
        return np.broadcast_to([bool(self.mask >> lane & 1) for lane in range(per_repeat)], shape)


class Strides(NamedTuple):
    """One operand's, in 32 B blocks: from block to block of a repeat, and from repeat to repeat."""

    block: int
    repeat: int


class Walk(NamedTuple):
    """How an operand moves through UB, in blocks."""

    start: int
    blocks: int  # in one repeat
    block_stride: int
    repeat_stride: int


class Elements(NamedTuple):
    """One operand's active elements, in the order of repeats and lanes."""

    dtype: DType
    which: slice | np.ndarray  # a slice takes all up to `end`
    end: int  # in bytes: one past the last element
    spans: tuple[Span, ...]

    def get(self, data: Bytes) -> np.ndarray:
        dtype, which, end, _ = self
        elements = data[:end].view(dtype)
        return elements if type(which) is slice else elements[which]

    def put(self, data: Bytes, values: np.ndarray) -> None:
        data[: self.end].view(self.dtype)[self.which] = values

    def indices(self) -> np.ndarray:
        return np.arange(self.which.stop) if isinstance(self.which, slice) else self.which

    def part(self, some: slice) -> "Elements":
        return self._replace(which=self.indices()[some])


def lanes_in_repeat(dtypes: Sequence[DType]) -> int:
    """The widest of an instruction's types decides."""
    return REPEAT_BYTES // max([dtype.itemsize for dtype in dtypes])


def blocks_in_repeat(dtype: DType, per_repeat: int) -> int:
    """Eight for the instruction's widest type, and fewer for a narrower one."""
    return max(1, per_repeat * dtype.itemsize // BLOCK_BYTES)


def consecutive(dtype: DType, count: int) -> Elements:
    size = count * dtype.itemsize
    return Elements(dtype, slice(count), size, (span(size),) if size else ())


@lru_cache(maxsize=2048)
def elements(lanes: Lanes, per_repeat: int, dtype: DType, strides: Strides) -> Elements:
    """`per_repeat` is the number of lanes, which the widest operand's type decides."""
    if lanes.counts and strides == (1, blocks_in_repeat(dtype, per_repeat)):
        return consecutive(dtype, lanes.mask & (2**64 - 1))
    in_repeat = lane_offsets(per_repeat, dtype, strides.block)
    return placed(lanes.active(per_repeat), in_repeat, dtype, strides.repeat)


def lane_offsets(lanes: int, dtype: DType, block_stride: int) -> np.ndarray:
    """Where each lane of a repeat lies, in elements from the first."""
    per_block = BLOCK_BYTES // dtype.itemsize
    block, place = np.divmod(np.arange(lanes), per_block)
    return block * block_stride * per_block + place


def placed(active: np.ndarray, in_repeat: np.ndarray, dtype: DType, repeat_stride: int) -> Elements:
    """The elements of a (repeat, lane) table of active lanes, where lane i lies at `in_repeat[i]`."""
    width, step = dtype.itemsize, repeat_stride * BLOCK_BYTES
    index = np.add.outer(np.arange(len(active)) * (step // width), in_repeat)[active]
    if np.array_equal(index, np.arange(len(index))):
        return consecutive(dtype, len(index))
    # Only the last repeat can differ from the others, in counter mode.
    alike = len(active) - (not np.array_equal(active[0], active[-1]))
    spans = spans_of(in_repeat[active[0]], width, (alike, step))
    if alike < len(active):
        spans += spans_of(in_repeat[active[-1]], width, start=alike * step)
    return Elements(dtype, index, max(each.end for each in spans), spans)


def spans_of(offsets: np.ndarray, width: int, *dims: tuple[int, int], start: int = 0) -> tuple[Span, ...]:
    """Exactly the elements at `offsets`, repeated as `dims` says."""
    return tuple(
        span(run * width, (runs, step * width), *dims, start=start + first * width)
        for first, run, runs, step in _strided_runs(offsets)
    )


def _strided_runs(offsets: np.ndarray) -> list[tuple[int, int, int, int]]:
    """Cover offsets exactly with (first, run length, number of runs, step) groups."""
    groups: list[tuple[int, int, int, int]] = []
    unique = np.array(sorted(set(offsets.tolist())))
    for piece in np.split(unique, np.flatnonzero(np.diff(unique) > 1) + 1):
        start, length = int(piece[0]), len(piece)
        if groups:
            first, run, runs, step = groups[-1]
            if run == length and (runs == 1 or start == first + runs * step):
                groups[-1] = (first, run, runs + 1, (start - first) // runs)
                continue
        groups.append((start, length, 1, 0))
    return groups
