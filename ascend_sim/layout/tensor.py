"""Tensors: typed, laid-out views of an allocation. They hold no data."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import mul
from typing import Any

import numpy as np

from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import Space
from ascend_sim.layout.dtypes import (
    FOUR_BITS,
    DType,
    bits_of,
    bytes_of,
    dtype_name,
    int4,
    int8,
    pack_int4,
    unpack_int4,
    unpacked,
)
from ascend_sim.layout.layout import Layout, as_layout, clipped, packed, part_of, sliced
from ascend_sim.layout.region import Allocation, Region, region

_ONE = packed(1)


@dataclass(slots=True, repr=False)
class Tensor:
    """A typed view of bytes in one memory. It holds no data, and slicing it gives another view."""

    allocation: Allocation
    dtype: DType
    layout: Layout
    base: int  # the address of the layout's coordinate zero
    coord: tuple[int, ...] = ()  # where this view begins, kept only when that is inside a block
    l2_bypass: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        """The logical extents, without a fractal layout's padding."""
        return self.layout.origin

    @property
    def size(self) -> int:
        """The number of logical elements."""
        return math.prod(self.layout.origin)

    @property
    def space(self) -> Space:
        """The memory that it lies in."""
        return self.allocation.space

    @property
    def address(self) -> int:
        """The byte address of the first element."""
        return self.base + self._bytes_to(self.layout(*self.coord)) if self.coord else self.base

    def __hash__(self) -> int:
        return hash((self.allocation, self.base, self.layout[2]))

    def __repr__(self) -> str:
        extent = "x".join(map(str, self.shape))
        return f"{self.allocation}+{self.address} {extent} {dtype_name(self.dtype)} {self.layout.format}"

    def get_tile(self, coord: tuple[int, ...], extent: tuple[int, ...]) -> "Tensor":
        """The part at an element coordinate, clipped to this tensor."""
        return self._part(tuple(coord), clipped(self.layout.origin, tuple(coord), tuple(extent)))

    def tile_view(self, index: tuple[int, ...], extent: tuple[int, ...]) -> "Tensor":
        """As `get_tile`, with the coordinate counted in tiles."""
        return self.get_tile(tuple([i * size for i, size in zip(index, extent, strict=True)]), extent)

    def __getitem__(self, index: Any) -> "Tensor":
        """Slice as in NumPy, except that nothing is clipped: like a pointer, a view may overrun.

        On a vector, `x[8]` is `x[8:]`, as in Ascend C.
        """
        origin = self.layout.origin
        if self.layout.stride == (1,) and type(index) is slice and index.step is None:
            # Most slices are of plain vectors, and these need none of what follows.
            first, end = index.start or 0, origin[0] if index.stop is None else index.stop
            if type(first) is type(end) is int and 0 <= first <= end:
                dtype = self.dtype
                base = self.base + (self._bytes_to(first) if dtype in FOUR_BITS else first * dtype.itemsize)
                return Tensor(self.allocation, dtype, packed(end - first), base, (), self.l2_bypass)
        if len(origin) == 1 and type(index) not in (tuple, slice):
            index = slice(index, None)
        keys = index if type(index) is tuple else (index,)
        if len(keys) > len(origin):
            raise IndexError(f"{len(keys)} indices for a tensor of shape {origin}")
        coord, extent, kept = [0] * len(origin), list(origin), list(range(len(origin)))
        for axis, key in enumerate(keys):
            if type(key) is not slice:
                first, end = int(key), int(key) + 1
                kept.remove(axis)
            elif key.step in (None, 1):
                first, end = int(key.start or 0), int(origin[axis] if key.stop is None else key.stop)
            else:
                raise IndexError("a tensor slice takes no step; give with_layout a layout with that stride")
            coord[axis], extent[axis] = first, end - first if end > first else 0
            if first < 0 or end < 0:
                message = f"{self!r} is indexed below 0, which is before its start"
                raise KernelError("out_of_bounds", message, "count from the start, not from the end")
        if len(kept) == len(origin):
            return self._part(tuple(coord), tuple(extent))
        if kept and not self.layout.is_nested:
            base = self.base + self._bytes_to(sum(map(mul, coord, self.layout.stride)))
            layout = sliced(self.layout, tuple(extent), tuple(kept))
            return Tensor(self.allocation, self.dtype, layout, base, (), self.l2_bypass)
        return self._part(tuple(coord), tuple(extent))._with_axes(tuple(kept))

    def __iter__(self) -> Iterator["Tensor"]:
        # Without this Python would iterate by index, for ever.
        raise TypeError("a tensor is not iterable; loop over range(tensor.shape[0])")

    def with_layout(self, layout: Layout | tuple[int, ...] | int, dtype: DType | None = None) -> "Tensor":
        """A view from the same first byte, with another layout and perhaps another type."""
        dtype = self.dtype if dtype is None else np.dtype(dtype)
        return Tensor(self.allocation, dtype, as_layout(layout), self.address, (), self.l2_bypass)

    def element(self, offset: int) -> "Tensor":
        """The one element that lies `offset` elements on in memory."""
        return Tensor(self.allocation, self.dtype, _ONE, self.address + self._bytes_to(offset))

    def reinterpret_cast(self, dtype: DType) -> "Tensor":
        """The same bytes as a vector of another type."""
        return self.with_layout(self.layout.span * bits_of(self.dtype) // bits_of(np.dtype(dtype)), dtype)

    def bypassing_l2(self) -> "Tensor":
        """A view whose transfers leave nothing in L2 (SetL2CacheHint with CACHE_MODE_DISABLE)."""
        return Tensor(self.allocation, self.dtype, self.layout, self.base, self.coord, True)

    def _bytes_to(self, offset: int) -> int:
        offset = int(offset)  # it may be one of NumPy's, which no address must be
        if self.dtype not in FOUR_BITS:
            return offset * self.dtype.itemsize
        if offset % 2:
            raise KernelError("alignment", f"element {offset} of {self!r} is in the middle of a byte")
        return offset // 2

    def _part(self, coord: tuple[int, ...], extent: tuple[int, ...]) -> "Tensor":
        if self.coord:
            coord = tuple([own + more for own, more in zip(self.coord, coord, strict=True)])
        layout, offset, inside_block = part_of(self.layout, coord, extent)
        base = self.base + self._bytes_to(offset)
        return Tensor(self.allocation, self.dtype, layout, base, inside_block, self.l2_bypass)

    def _with_axes(self, axes: tuple[int, ...]) -> "Tensor":
        if not axes:
            return self.element(0)
        old = self.layout
        if self.coord or (old.is_nested and len(axes) < 2):
            raise IndexError(f"a {old.format} tensor is sliced by ranges, not by single rows or columns")
        return self.with_layout(sliced(old, old.origin, axes))

    def footprint(self) -> Region:
        """The bytes of the elements; for a nested layout, of all blocks that hold some."""
        width, layout = self.dtype.itemsize, self.layout
        if layout.stride == (1,):
            size = bytes_of(layout.origin[0], self.dtype)
            return Region(self.allocation, self.base, self.base + size, size)
        if self.coord:
            layout = layout.resized(
                tuple([at + size for at, size in zip(self.coord, self.shape, strict=True)])
            )
        dims: list[tuple[int, int]] = []
        for size, step in zip(layout.shape, layout.stride, strict=True):
            dims += zip(size, step, strict=True) if type(size) is tuple else [(size, step)]
        dims.sort(key=lambda dim: dim[1])
        if self.dtype in FOUR_BITS and any(step % 2 for count, step in dims[1:] if count > 1):
            # Rows start inside a byte, so no pitch in bytes describes them.
            size = bytes_of(1 + sum((count - 1) * step for count, step in dims), int4)
            return Region(self.allocation, self.base, self.base + size, size)
        if self.dtype in FOUR_BITS:
            (count, _), *outer = sorted(dims, key=lambda dim: dim[0] == 1)
            return region(
                self.allocation, self.base, bytes_of(count, int4), *[(n, step // 2) for n, step in outer]
            )
        return region(self.allocation, self.base, width, *[(count, step * width) for count, step in dims])

    def read(self, memory: np.ndarray) -> np.ndarray:
        """Copy the elements out of a memory's bytes, as a logical array."""
        if self.dtype in FOUR_BITS:
            codes = unpacked(memory[self.base : self.footprint().end], int8)
            return replace(self, dtype=int8, base=0).read(codes).view(self.dtype)
        if not self.layout.is_nested:
            return self._strided(memory).copy()
        values = np.empty(self.shape, self.dtype)
        for rows, offsets in self._offsets():
            values[rows] = memory[self.base :].view(self.dtype)[offsets]
        return values

    def write(self, memory: np.ndarray, values: np.ndarray) -> None:
        """Store logical values into `memory`, the bytes of its allocation. Not for a kernel's use."""
        if self.dtype in FOUR_BITS:
            held = memory[self.base : self.footprint().end]
            codes = unpack_int4(held)
            replace(self, dtype=int8, base=0).write(codes, values.astype(self.dtype).view(int8))
            held[...] = pack_int4(codes)
            return
        if not self.layout.is_nested:
            self._strided(memory)[...] = values
            return
        for rows, offsets in self._offsets():
            memory[self.base :].view(self.dtype)[offsets] = values[rows]

    def _strided(self, memory: np.ndarray) -> np.ndarray:
        strides = [step * self.dtype.itemsize for step in self.layout.stride]
        return np.ndarray(self.shape, self.dtype, memory, self.base, strides)

    def _offsets(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Element offsets for a band of rows at a time, as they take far more room than the data."""
        corner = self.coord or (0,) * len(self.shape)
        first, *others = np.ix_(*(np.arange(at, at + n) for at, n in zip(corner, self.shape, strict=True)))
        for row in range(0, self.shape[0], 256):
            rows = slice(row, row + 256)
            yield rows, self.layout(first[rows], *others)
