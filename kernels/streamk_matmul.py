"""catlass's 37_streamk_matmul."""

from ascend_sim.blocks import (
    BlockMmad,
    MatmulKernel,
    MmadAtlasA2Preload,
    StreamK,
    aiv_barrier,
    reduce_tile,
    start_core,
)
from ascend_sim.lang import CubeCore, Host, Pipe, VectorCore, float32


class StreamkMatmul(MatmulKernel):
    """C = A·B with the last round of tiles split along K over all cube cores, so that none idles."""

    default_policy = MmadAtlasA2Preload(unit_flag=True, shuffle_k=True)

    def setup(self, host: Host) -> None:
        super().setup(host)
        host.require_one_round("the sum of stream-K's pieces")
        m, n, k1 = self.config.l1_tile
        self.stream = StreamK(self.grid, self.k, k1, host.block_num)
        self.gm_pieces = host.workspace("pieces", (host.block_num, 2, m, n), float32)

    async def aic(self, core: CubeCore) -> None:
        await start_core(core)

        async def announce() -> None:
            core.cross_core_set_flag(2, Pipe.FIX, core.cross_core_flag_id("pieces stored"))

        work = self.stream.work_of(core)
        pieces = [piece for _, piece in work if piece]
        async with BlockMmad(core, self.config) as block:
            if not pieces:
                await announce()
            for (rows, cols, _), piece in work:
                depths, c = slice(0, self.k), self.gm_c[rows, cols]
                if piece:
                    depths = piece.depths
                    c = self.gm_pieces[piece.block, piece.place, : c.shape[0], : c.shape[1]]
                    if piece.place:
                        await block.flush()  # the original does not fetch ahead into a second piece
                hook = announce if piece in pieces[-1:] else None
                await block(self.gm_a[rows, depths], self.gm_b[depths, cols], c, after_store=hook)
            await block.flush()
            await core.pipe_barrier(Pipe.ALL)

    async def aiv(self, core: VectorCore) -> None:
        await core.cross_core_wait_flag(core.cross_core_flag_id("pieces stored"))
        await aiv_barrier(core)
        if shared := self.stream.sum_of_block(core.block_idx // core.sub_block_num):
            c = self.gm_c[shared.tile.rows, shared.tile.cols]
            slices = [self.gm_pieces[p.block, p.place, : c.shape[0], : c.shape[1]] for p in shared.pieces]
            worker = core.block_idx - shared.blocks[0] * core.sub_block_num
            await reduce_tile(core, c, slices, worker, len(shared.blocks) * core.sub_block_num)
        await core.pipe_barrier(Pipe.ALL)
