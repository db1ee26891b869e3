"""A tile's fractals as NumPy views."""

# mypy: ignore-errors
from functools import lru_cache

import numpy as np

from ascend_sim.arch.a2.legacy.base import (
    illegal,
)
from ascend_sim.arch.a2.legacy.copies import BLOCK
from ascend_sim.arch.a2.legacy.data_copy import strip_bytes
from ascend_sim.layout.layout import Format
from ascend_sim.layout.memory import Memory
from ascend_sim.layout.region import Region
from ascend_sim.layout.tensor import Tensor


class Fractals:
    """The whole fractals of a tile, as a 4-D view: (fractal row, row, fractal column, column)."""

    def __init__(self, tile: Tensor) -> None:
        if tile.coord:
            raise illegal(f"{tile!r} starts inside a fractal, at {tile.coord}")
        (height, down), (width, across) = tile.layout.shape
        (row, fractal_row), (column, fractal_column) = tile.layout.stride
        self.tile = tile
        self.shape = (down, height, across, width)
        self.strides = tuple(
            step * tile.dtype.itemsize for step in (fractal_row, row, fractal_column, column)
        )
        self._by_columns, self._is_l0c = tile.layout.format.by_columns, tile.layout.format is Format.L0C
        along = 1 if self._by_columns else 3
        self._block_shape = self.shape[:along] + self.shape[along + 1 :]
        self._block_strides = self.strides[:along] + self.strides[along + 1 :]
        self.region: Region = tile.footprint()._replace(fractal_stride=strip_bytes(tile))

    def view(self, memory: Memory) -> np.ndarray:
        tile = self.tile
        return np.ndarray(self.shape, tile.dtype, memory[tile.allocation], tile.base, self.strides)

    def blocks(self, memory: Memory) -> np.ndarray:
        """The view with each 32 B row of a fractal as one item, which NumPy moves much faster."""
        tile = self.tile
        return np.ndarray(self._block_shape, BLOCK, memory[tile.allocation], tile.base, self._block_strides)

    def matrix(self, memory: Memory) -> np.ndarray:
        """A logical copy, padding included."""
        down, height, across, width = self.shape
        if self._is_l0c:
            return self.view(memory).reshape(down * height, across * width)
        if self._by_columns:
            lines = np.ascontiguousarray(self.blocks(memory).transpose(1, 2, 0))
            return lines.view(self.tile.dtype).reshape(across * width, down * height).T
        lines = np.ascontiguousarray(self.blocks(memory))
        return lines.view(self.tile.dtype).reshape(down * height, across * width)


# A loop goes over the same few tiles.
fractals_of = lru_cache(maxsize=512)(Fractals)
