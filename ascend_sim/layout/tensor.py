"""Tensors: typed, laid-out views of an allocation. They hold no data."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import Space
from ascend_sim.layout.dtypes import DType, dtype_name
from ascend_sim.layout.layout import Format, Layout, as_layout, packed
from ascend_sim.layout.region import Allocation, Region, region

_ONE = packed(1)


@dataclass(slots=True, unsafe_hash=True, repr=False)
class Tensor:
    allocation: Allocation
    dtype: DType
    layout: Layout
    base: int  # the address of the layout's coordinate zero
    coord: tuple[int, ...] = ()  # where this view begins, kept only when that is inside a block
    l2_bypass: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.layout.origin

    @property
    def size(self) -> int:
        return math.prod(self.layout.origin)

    @property
    def space(self) -> Space:
        return self.allocation.space

    @property
    def address(self) -> int:
        """The byte address of the first element."""
        return self.base + self.layout(*self.coord) * self.dtype.itemsize if self.coord else self.base

    def __repr__(self) -> str:
        extent = "x".join(map(str, self.shape))
        return f"{self.allocation}+{self.address} {extent} {dtype_name(self.dtype)} {self.layout.format}"

    def get_tile(self, coord: tuple[int, ...], extent: tuple[int, ...]) -> "Tensor":
        """The part at an element coordinate, clipped to this tensor."""
        sizes = zip(extent, self.layout.origin, coord, strict=True)
        return self._part(coord, tuple([max(0, min(want, have - at)) for want, have, at in sizes]))

    def tile_view(self, index: tuple[int, ...], extent: tuple[int, ...]) -> "Tensor":
        """As `get_tile`, with the coordinate counted in tiles."""
        return self.get_tile(tuple([i * size for i, size in zip(index, extent, strict=True)]), extent)

    def __getitem__(self, index: Any) -> "Tensor":
        """Slice as in NumPy, except that nothing is clipped: like a pointer, a view may overrun.

        On a vector, `x[8]` is `x[8:]`, as in Ascend C.
        """
        origin = self.layout.origin
        keys = index if type(index) is tuple else (index if len(origin) > 1 else _from(index),)
        if len(keys) > len(origin):
            raise IndexError(f"{len(keys)} indices for a tensor of shape {origin}")
        coord, extent, kept = [0] * len(origin), list(origin), list(range(len(origin)))
        for axis, key in enumerate(keys):
            if type(key) is slice:
                if key.step not in (None, 1):
                    raise IndexError(
                        "a tensor slice takes no step; give with_layout a layout with that stride"
                    )
                coord[axis] = int(key.start or 0)
                extent[axis] = max(0, int(origin[axis] if key.stop is None else key.stop) - coord[axis])
            else:
                coord[axis], extent[axis] = int(key), 1
                kept.remove(axis)
            if coord[axis] < 0 or (type(key) is slice and (key.stop or 0) < 0):
                message = f"{self!r} is indexed below 0, which is before its start"
                raise KernelError("out_of_bounds", message, "count from the start, not from the end")
        part = self._part(tuple(coord), tuple(extent))
        return part if len(kept) == len(origin) else part._with_axes(kept)

    def __iter__(self) -> Iterator["Tensor"]:
        # Without this Python would iterate by index, for ever.
        raise TypeError("a tensor is not iterable; loop over range(tensor.shape[0])")

    def with_layout(self, layout: Layout | tuple[int, ...] | int, dtype: DType | None = None) -> "Tensor":
        """A view from the same first byte, with another layout and perhaps another type."""
        dtype = self.dtype if dtype is None else np.dtype(dtype)
        return Tensor(self.allocation, dtype, as_layout(layout), self.address, (), self.l2_bypass)

    def element(self, offset: int) -> "Tensor":
        """The one element that lies `offset` elements on in memory."""
        return Tensor(self.allocation, self.dtype, _ONE, self.address + offset * self.dtype.itemsize)

    def reinterpret_cast(self, dtype: DType) -> "Tensor":
        """The same bytes as a vector of another type."""
        return self.with_layout(self.layout.span * self.dtype.itemsize // np.dtype(dtype).itemsize, dtype)

    def bypassing_l2(self) -> "Tensor":
        """A view whose transfers leave nothing in L2 (SetL2CacheHint with CACHE_MODE_DISABLE)."""
        return Tensor(self.allocation, self.dtype, self.layout, self.base, self.coord, True)

    def _part(self, coord: tuple[int, ...], extent: tuple[int, ...]) -> "Tensor":
        layout, base = self.layout, self.base
        if self.coord:
            coord = tuple([own + more for own, more in zip(self.coord, coord, strict=True)])
        on_block_corner = not layout.is_nested or not any(
            type(size) is tuple and at % size[0] for at, size in zip(coord, layout.shape, strict=True)
        )
        if on_block_corner:
            base, coord = base + layout(*coord) * self.dtype.itemsize, ()
        return Tensor(self.allocation, self.dtype, layout.resized(extent), base, coord, self.l2_bypass)

    def _with_axes(self, axes: list[int]) -> "Tensor":
        if not axes:
            return self.element(0)
        old = self.layout
        if self.coord or (old.is_nested and len(axes) < 2):
            raise IndexError(f"a {old.format} tensor is sliced by ranges, not by single rows or columns")
        shape, stride, origin = (tuple([field[axis] for axis in axes]) for field in old[:3])
        return self.with_layout(Layout(shape, stride, origin, old.format if len(axes) > 1 else Format.ROW))

    def footprint(self) -> Region:
        """The bytes of the elements; for a nested layout, of all blocks that hold some."""
        width, layout = self.dtype.itemsize, self.layout
        if layout.stride == (1,):
            size = layout.origin[0] * width
            return Region(self.allocation, self.base, self.base + size, size)
        if self.coord:
            layout = layout.resized(
                tuple([at + size for at, size in zip(self.coord, self.shape, strict=True)])
            )
        dims: list[tuple[int, int]] = []
        for size, step in zip(layout.shape, layout.stride, strict=True):
            dims += zip(size, step, strict=True) if type(size) is tuple else [(size, step)]
        dims.sort(key=lambda dim: dim[1])
        return region(self.allocation, self.base, width, *[(count, step * width) for count, step in dims])

    def read(self, memory: np.ndarray) -> np.ndarray:
        """Copy the elements out of a memory's bytes, as a logical array."""
        if not self.layout.is_nested:
            return self._strided(memory).copy()
        values = np.empty(self.shape, self.dtype)
        for rows, offsets in self._offsets():
            values[rows] = memory[self.base :].view(self.dtype)[offsets]
        return values

    def write(self, memory: np.ndarray, values: np.ndarray) -> None:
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


def _from(index: Any) -> slice:
    return index if type(index) is slice else slice(index, None)
