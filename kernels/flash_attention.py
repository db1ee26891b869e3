"""Flash attention on the schedule of catlass's 23_flash_attention_infer, with the keys split for decoding."""

from ascend_sim.blocks import (
    ATTENTION_SLOTS,
    AttentionKernel,
    BlockMmad,
    OnlineSoftmax,
    RescaleO,
    aiv_barrier,
    merge_splits,
)
from ascend_sim.lang import Core, CubeCore, Host, Pipe, Tensor, VectorCore, column_major, float32, round_up


class FlashAttention(AttentionKernel):
    """O = softmax(Q·Kᵀ / √head_dim)·V, a stack of keys at a time, with cube and vector cores overlapped."""

    def setup(self, host: Host) -> None:
        super().setup(host)
        grid = self.grid
        slots, keys = (host.block_num, ATTENTION_SLOTS, grid.q_tile), max(grid.kv_tile, grid.q_tile)
        self.gm_scores = host.workspace("scores", (*slots, keys), float32)
        self.gm_weights = host.workspace("weights", (*slots, keys), self.dtype)
        self.gm_products = host.workspace("products", (*slots, round_up(self.head_dim, 16)), float32)
        if grid.splits > 1:
            rows = (grid.splits, self.batch, 1, self.heads)
            self.gm_parts = host.workspace("parts", (*rows, self.head_dim), float32)
            self.gm_log_sums = host.workspace("log_sums", (*rows, 8), float32)

    async def aic(self, core: CubeCore) -> None:
        scores, weights, products = self._workspace_of(core)
        scored, weighed, multiplied = _flags(core)
        page = self.qk_config.l1_tile.n
        async with BlockMmad(core, self.qk_config) as qk, BlockMmad(core, self.pv_config) as pv:
            for task in self.grid.tasks(core):
                q, rows = task.part_of(self.gm_q), slice(0, task.rows)
                k, v = (x[task.batch, :, task.kv_head] for x in (self.gm_k, self.gm_v))
                for new, old in task.steps():
                    if new:
                        for first in range(0, new.size, page):
                            cols = slice(first, min(new.size, first + page))
                            await qk(q, _transposed(k[new.keys][cols]), scores[new.slot, rows, cols])
                        core.cross_core_set_flag(2, Pipe.FIX, scored)
                    if old:
                        await core.cross_core_wait_flag(weighed)
                        await pv(weights[old.slot, rows, : old.size], v[old.keys], products[old.slot, rows])
                        core.cross_core_set_flag(2, Pipe.FIX, multiplied)

    async def aiv(self, core: VectorCore) -> None:
        scores, weights, products = self._workspace_of(core)
        scored, weighed, multiplied = _flags(core)
        splits = self.grid.splits
        with (
            OnlineSoftmax(core, self.grid, self.head_dim**-0.5, self.dtype) as softmax,
            RescaleO(core, softmax.running, self.head_dim) as output,
        ):
            for task in self.grid.tasks(core):
                for new, old in task.steps():
                    if new:
                        await core.cross_core_wait_flag(scored)
                        softmax(weights[new.slot], scores[new.slot], task, new)
                        core.cross_core_set_flag(2, Pipe.MTE3, weighed)
                    if old:
                        await core.cross_core_wait_flag(multiplied)
                        output(products[old.slot], task, old)
                if splits == 1:
                    output.store(self.gm_o, task)
                else:
                    output.store(self.gm_parts[task.split], task, self.gm_log_sums[task.split])
        if splits > 1:
            await aiv_barrier(core)
            rows, depth = self.batch * self.heads, self.head_dim
            parts, log_sums = (
                x.with_layout((splits, rows, x.shape[-1])) for x in (self.gm_parts, self.gm_log_sums)
            )
            await merge_splits(core, self.gm_o.with_layout((rows, depth)), parts, log_sums)

    def _workspace_of(self, core: Core) -> tuple[Tensor, Tensor, Tensor]:
        block = core.block_idx // core.sub_block_num
        return self.gm_scores[block], self.gm_weights[block], self.gm_products[block, :, :, : self.head_dim]


def _flags(core: Core) -> list[int]:
    return [core.cross_core_flag_id(name) for name in ("scored", "weighed", "multiplied")]


def _transposed(matrix: Tensor) -> Tensor:
    rows, cols = matrix.shape
    return matrix.with_layout(column_major(cols, rows, matrix.layout.stride[0]))
