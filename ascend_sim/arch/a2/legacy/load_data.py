"""L1 to L0A and L0B. One simulated load stands for the tile's whole run of hardware loads."""

# mypy: ignore-errors
from functools import lru_cache

import numpy as np

from ascend_sim.arch.a2.legacy.base import (
    Instruction,
    Issuer,
    illegal,
    require_field,
    require_same_type,
    require_space,
)
from ascend_sim.arch.a2.legacy.copies import BLOCK
from ascend_sim.arch.a2.legacy.data_copy import strip_bytes
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.costs import Cost, Part, constant
from ascend_sim.layout.layout import Format, c0_of, ceil_div, round_up
from ascend_sim.layout.memory import Memory
from ascend_sim.layout.region import Region
from ascend_sim.layout.tensor import Tensor


def load_data_cycles(soc: Soc, size: int, loads: int, into: Space, is_3d: bool) -> float:
    mte1 = soc.mte1
    rate = mte1.l0a_bytes_per_cycle if into is Space.L0A else mte1.l0b_bytes_per_cycle
    return size / rate + loads * (mte1.load_3d_cycles if is_3d else mte1.load_2d_cycles)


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


class LoadData(Instruction):
    pipe = Pipe.MTE1
    latency = constant(Part.L1_TO_L0, "mte1.latency_cycles")

    def __init__(self, dst: Tensor, src: Tensor) -> None:
        require_space("the source of load_data", src, Space.L1)
        require_space("the destination of load_data", dst, Space.L0A, Space.L0B)
        require_same_type("load_data", dst, src)
        wanted = Format.ZZ if dst.space is Space.L0A else Format.NZ
        if dst.layout.format is not wanted or src.layout.format not in (Format.ZN, Format.NZ, Format.ZZ):
            formats = f"{src.layout.format} to {dst.layout.format}"
            raise illegal(f"load_data moves a fractal tile to {wanted} in {dst.space}, not {formats}")
        self.operands = (dst, src)
        self._transposes = src.layout.format.by_columns != wanted.by_columns
        self._to = fractals_of(dst.with_layout(dst.layout.resized(src.shape)))
        down, height, across, width = self._to.shape
        self._from = fractals_of(src[: down * height, : across * width])
        self.reads, self.writes = (self._from.region,), (self._to.region,)

        is_3d = dst.dtype.itemsize == 4 and (self._transposes or dst.space is Space.L0A)
        loads, fractals = self._hardware_loads(dst, src, is_3d)
        self.name = "LOAD_3D" if is_3d else "LOAD_2D"
        self.count = loads + is_3d  # a 3-D load first writes the feature-map register
        self.issue = constant(Part.SCALAR, "scalar.load_issue_cycles", self.count)
        self.work = Cost(Part.L1_TO_L0, load_data_cycles, (fractals * 512, loads, dst.space, is_3d))

    def _hardware_loads(self, dst: Tensor, src: Tensor, is_3d: bool) -> tuple[int, int]:
        """How many loads catlass issues for this tile, and how many fractals they move."""
        rows, cols = src.shape
        down, _, across, _ = self._to.shape
        if self._transposes:
            square = max(16, c0_of(dst.dtype))
            loads, repeats = ceil_div(rows, square), ceil_div(cols, square)
            fractals = round_up(rows, square) * round_up(cols, square) * dst.dtype.itemsize // 512
        else:
            loads, repeats, fractals = down, across, down * across
            is_contiguous = not self._from.region.dims and not self._to.region.dims
            if dst.space is Space.L0B and is_contiguous and fractals <= 255:
                loads, repeats = 1, fractals
        if is_3d:
            return 1, fractals
        require_field("the repeat count of load_data", repeats, 255)
        return loads, fractals

    def execute(self, memory: Memory) -> None:
        if not self._transposes:
            self._to.blocks(memory)[...] = self._from.blocks(memory)
        elif self._to.shape == self._from.shape:
            self._to.view(memory)[...] = self._from.view(memory)
        else:
            down, height, across, width = self._to.shape
            logical = self._from.matrix(memory)[: down * height, : across * width]
            self._to.view(memory)[...] = logical.reshape(self._to.shape)

    spread = execute  # type: ignore[assignment]


_load_data = lru_cache(maxsize=512)(LoadData)


class LoadOps(Issuer):
    def load_data(self, dst: Tensor, src: Tensor) -> None:
        """Move the whole fractals of `src` from L1 to L0A (as zZ) or L0B (as nZ), transposing if need be."""
        if src.size:
            self._issue_old(_load_data(dst, src))
