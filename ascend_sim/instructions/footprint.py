"""The bytes that an instruction touches, counted from the addresses of its operands."""

from typing import NamedTuple

import numpy as np

from ascend_sim.hardware.units import Space
from ascend_sim.layout.region import Allocation, Dims, Region, first_shared, merged

# What an effect sees of an operand: its memory's bytes, from the operand's address on.
Bytes = np.ndarray


class Span(NamedTuple):
    """A Region before it has an address: runs of `run` bytes from `start`, repeated as `dims` says."""

    start: int
    end: int
    run: int
    dims: Dims
    fractal_stride: int

    def at(self, allocation: Allocation, address: int) -> Region:
        start, end, run, dims, fractal_stride = self
        return tuple.__new__(Region, (allocation, address + start, address + end, run, dims, fractal_stride))

    def meets(self, other: "Span", shift: int) -> bool:
        """Whether the two share a byte, if the other's operand lies `shift` bytes after this one's."""
        if self.start >= other.end + shift or other.start + shift >= self.end:
            return False
        apart = other.start + shift - self.start
        return first_shared(self.run, self.dims, apart, other.run, other.dims) is not None


def span(run: int, *dims: tuple[int, int], start: int = 0, fractal_stride: int = 0) -> Span:
    """`dims` are (count, stride in bytes), innermost first. No count is 0, and no stride negative.

    `fractal_stride` is the distance between strips of a fractal tile. With it the checks can tell
    when a tile is written with one stride and read with another.
    """
    run, kept, reach = merged(run, dims)
    return Span(start, start + reach, run, kept, fractal_stride)


class Operand(NamedTuple):
    """What an instruction does at one of its addresses."""

    space: Space
    read: tuple[Span, ...]
    written: tuple[Span, ...]
    alignment: int | None = None  # None is the memory's own
    reach: int = 0  # bytes that the chip addresses, and which must exist, even if a mask spares them


def reads(space: Space, *spans: Span, alignment: int | None = None, reach: int = 0) -> Operand:
    return Operand(space, spans, (), alignment, reach)


def writes(space: Space, *spans: Span, alignment: int | None = None, reach: int = 0) -> Operand:
    return Operand(space, (), spans, alignment, reach)


def updates(space: Space, *spans: Span, alignment: int | None = None, reach: int = 0) -> Operand:
    """For bytes that are read and then written."""
    return Operand(space, spans, spans, alignment, reach)


def strided(data: Bytes, dtype: np.dtype, *dims: tuple[int, int], start: int = 0) -> np.ndarray:
    """A view of an operand as an array. `dims` are (count, stride in bytes), outermost first."""
    shape, strides = zip(*dims, strict=True)
    return np.ndarray(shape, dtype, data, start, strides)
