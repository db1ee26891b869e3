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

        async def multiply(task: int) -> None:
            rows, cols, _ = self.grid[task]
            await block(self.gm_a[rows], self.gm_b[:, cols], self.gm_c[rows, cols])

        pieces = self.stream.pieces_of_block(core.block_idx)
        whole_tasks = list(core.tasks(self.stream.whole))
        async with BlockMmad(core, self.config) as block:
            if not pieces:
                await announce()
            for task in whole_tasks[:-1]:
                await multiply(task)
            # The pieces go before the last whole tile, which then hides their summing.
            for piece in pieces:
                if piece.place:
                    await block.flush()
                rows, cols, _ = self.grid[piece.task]
                a, b = self.gm_a[rows, piece.depths], self.gm_b[piece.depths, cols]
                partial = self.gm_pieces[piece.block, piece.place, : a.shape[0], : b.shape[1]]
                await block(a, b, partial, after_store=announce if piece is pieces[-1] else None)
            for task in whole_tasks[-1:]:
                await multiply(task)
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
