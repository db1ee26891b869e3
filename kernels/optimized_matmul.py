"""catlass's shared-library OptimizedMatmul."""

from ascend_sim.blocks import BlockMmad, MatmulKernel, MmadAtlasA2Preload, PaddedOperands, start_core
from ascend_sim.lang import CubeCore, Host, VectorCore


class OptimizedMatmul(MatmulKernel):
    """C = A·B with the Preload policy, after the vector cores have padded unaligned operands."""

    default_policy = MmadAtlasA2Preload(unit_flag=True, shuffle_k=True)
    pads_operands = True
    swaps_tile_for_columns = True

    def setup(self, host: Host) -> None:
        super().setup(host)
        self.padded = PaddedOperands(host, self.gm_a, self.gm_b, self.config.l1_tile)
        # catlass has a kernel for each case, and the one that pads nothing compiles for cube cores alone.
        only_pads = type(self).aiv is OptimizedMatmul.aiv
        self.starts_vector_cores = self.padded.pads or not only_pads

    async def aiv(self, core: VectorCore) -> None:
        await self.padded.pad(core)

    async def aic(self, core: CubeCore) -> None:
        await start_core(core)
        await self.padded.wait(core)
        async with BlockMmad(core, self.config) as block:
            for rows, cols, _ in self.grid.tiles(core):
                await block(self.padded.a[rows], self.padded.b[:, cols], self.gm_c[rows, cols])
