"""catlass's 09_splitk_matmul."""

from dataclasses import dataclass, replace

from ascend_sim.blocks import (
    BlockMmad,
    MatmulKernel,
    aiv_barrier,
    reduce_add,
    splitk_factor,
    splitk_range,
    start_core,
)
from ascend_sim.lang import CubeCore, Format, Host, Pipe, VectorCore, float32


@dataclass(kw_only=True)
class SplitkMatmul(MatmulKernel):
    """C = A·B with K split over idle cube cores, and the slices summed by the vector cores."""

    layout_b: Format = Format.COL

    def setup(self, host: Host) -> None:
        super().setup(host)
        host.require_one_round("the sum of split-K's planes")
        self.factor = splitk_factor(len(self.grid), self.k, self.config.l1_tile.k, host.block_num)
        self.grid = replace(self.grid, layers=self.factor)
        self.gm_planes = host.workspace("planes", (self.factor, self.m, self.n), float32)

    async def aic(self, core: CubeCore) -> None:
        await start_core(core)
        await start_core(core)  # the original has two Resources
        async with BlockMmad(core, self.config) as block:
            for rows, cols, layer in self.grid.tiles(core):
                depths = splitk_range(layer, self.factor, self.k, self.config.l1_tile.k)
                await block(
                    self.gm_a[rows, depths], self.gm_b[depths, cols], self.gm_planes[layer, rows, cols]
                )
            await block.flush()
            core.cross_core_set_flag(2, Pipe.FIX, core.cross_core_flag_id("stored"))
            await core.pipe_barrier(Pipe.ALL)

    async def aiv(self, core: VectorCore) -> None:
        await core.cross_core_wait_flag(core.cross_core_flag_id("stored"))
        await aiv_barrier(core)
        await reduce_add(core, self.gm_c, self.gm_planes.with_layout((self.factor, self.m * self.n)))
        await core.pipe_barrier(Pipe.ALL)
