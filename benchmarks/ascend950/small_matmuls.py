"""Matmuls of 10 to 50 µs from fp16 to fp32, with the blocks that mirror catlass's."""

import math
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise

from ascend_sim.blocks import BlockMmad, GemmShape, MatmulKernel, Scheduler, Tile, start_core
from ascend_sim.lang import Pipe, ceil_div, float32

_SIDE = 256
_L1_TILE, _L0_TILE = GemmShape(_SIDE, _SIDE, 128), GemmShape(_SIDE, _SIDE, 64)
_WINDOW = 4  # rows of tiles


@dataclass
class Swizzled(MatmulKernel):
    """Whole tiles, on as many cores as there are tiles."""

    _: KW_ONLY
    l1_tile: GemmShape | None = _L1_TILE
    l0_tile: GemmShape | None = _L0_TILE

    swizzles_by_shape = True

    def setup(self, host):
        self.declare_operands(host)
        self.gm_c = host.output("c", (self.m, self.n), float32)
        self.deal(host)

    def deal(self, host):
        host.block_num = min(host.block_num, len(self.grid))

    async def aic(self, core):
        await start_core(core)
        async with BlockMmad(core, self.config) as block:
            for rows, cols, _ in self.grid.tiles(core):
                await block(self.gm_a[rows], self.gm_b[:, cols], self.gm_c[rows, cols])
        await core.pipe_barrier(Pipe.ALL)


class Windowed(Swizzled):
    """A snake through windows of tiles. Those of the last round are cut up for the cores that would idle."""

    def deal(self, host):
        down, across = self.grid.shape
        tops = [*range(0, max(1, down - _WINDOW + 1), _WINDOW), down]
        tiles = [
            (_range(i, self.m), _range(j, self.n))
            for turn, (top, bottom) in enumerate(pairwise(tops))
            for j in range(across)[:: -1 if turn % 2 else 1]
            for i in range(top, bottom)
        ]
        if left_over := len(tiles) % host.block_num:
            cores = host.block_num // left_over
            tall = math.isqrt(cores)
            wide = min(tall + 1, cores // tall)
            tiles[-left_over:] = [
                (part_of_rows, part_of_cols)
                for rows, cols in tiles[-left_over:]
                for part_of_cols in _parts(cols, wide)
                for part_of_rows in _parts(rows, tall)
            ]
        self.grid = _Listed([Tile(rows, cols, 0) for rows, cols in tiles], self.grid.swizzle)


@dataclass(frozen=True)
class _Listed(Scheduler):
    listed: list[Tile]
    swizzle: object  # which the report shows

    def __len__(self):
        return len(self.listed)

    def tile_of(self, task):
        return self.listed[task]


def _range(tile, size):
    return slice(tile * _SIDE, min(size, (tile + 1) * _SIDE))


def _parts(whole, count):
    step = ceil_div(whole.stop - whole.start, count)
    return [slice(first, min(whole.stop, first + step)) for first in range(whole.start, whole.stop, step)]
