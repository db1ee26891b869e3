"""catlass's 00_basic_matmul."""

from ascend_sim.blocks import BlockMmad, MatmulKernel, start_core
from ascend_sim.lang import CubeCore, Pipe


class BasicMatmul(MatmulKernel):
    """C = A·B on the cube cores, with the Pingpong policy."""

    async def aic(self, core: CubeCore) -> None:
        await start_core(core)
        async with BlockMmad(core, self.config) as block:
            for rows, cols, _ in self.grid.tiles(core):
                await block(self.gm_a[rows], self.gm_b[:, cols], self.gm_c[rows, cols])
            await block.flush()
            await core.pipe_barrier(Pipe.ALL)
