"""One output tile over its whole K range: the pipeline behind every matmul kernel."""

from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass

from ascend_sim.blocks.block.config import MmadConfig
from ascend_sim.blocks.block.phases import Buffers, consume, fetch, store
from ascend_sim.blocks.sync.events import set_all, wait_for_all
from ascend_sim.hardware.units import HardEvent
from ascend_sim.layout.layout import c0_of, ceil_div, round_up
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.cores import Core

Hook = Callable[[], Awaitable[None]]


@dataclass(slots=True)
class _Task:
    c: Tensor
    m: int  # as issued to the cube
    n: int
    l0c_stage: int
    before_store: Hook | None
    after_store: Hook | None
    holds_l0c: bool = False


class BlockMmad:
    """Use it in `async with`, which sets up its buffers and events and tears them down.

    A policy that preloads leaves a task's last k-tile, and so its store, to the next call or to
    `flush`. That is how it fetches ahead without being told the next task.
    """

    def __init__(self, core: Core, config: MmadConfig) -> None:
        config.require_fit(core.soc)
        self._core = core
        self._config = config
        self._policy = config.policy
        # Fetched and not yet consumed: the task, the depth, and whether it begins and ends the task.
        self._fetched: deque[tuple[_Task, int, bool, bool]] = deque()
        self._tasks = self._fetches = self._consumes = self._steps = 0
        self._resident: dict[tuple[int, int], tuple[Tensor, int]] = {}

    async def __aenter__(self) -> "BlockMmad":
        core = self._core
        self._scopes = ExitStack()
        for buffer in (core.l1, core.l0a, core.l0b, core.l0c):
            self._scopes.enter_context(buffer.scope())
        buffers = self._buffers = Buffers.allocate(core, self._config)
        self._fetch_a, self._fetch_b = core.routine(fetch, buffers.l1a), core.routine(fetch, buffers.l1b)
        self._consume = core.routine(consume, buffers)
        if self._policy.hf32:
            core.set_hf32_mode(True)
        core.routine(set_all)(buffers.free_events())
        return self

    async def __aexit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            await self.flush()
            self._core.routine(wait_for_all)(self._buffers.free_events())
            if self._policy.hf32:
                self._core.set_hf32_mode(False)
        self._scopes.close()

    async def __call__(
        self,
        a: Tensor,
        b: Tensor,
        c: Tensor,
        before_store: Hook | None = None,
        after_store: Hook | None = None,
    ) -> None:
        """c = a·b, where a is the task's rows and b its columns, over all of K."""
        policy, k1, k = self._policy, self._config.l1_tile.k, a.shape[1]
        task = _Task(
            c, *self._issued_extent(*c.shape), self._tasks % policy.l0c_stages, before_store, after_store
        )
        self._tasks += 1
        k_tiles = ceil_div(k, k1)
        # Cores that start at different k-tiles do not all ask for the same lines at once.
        start = self._core.block_idx if policy.shuffle_k else 0
        for i in range(k_tiles):
            first = (start + i) % k_tiles * k1
            depth = min(k1, k - first)
            if self._fetched and not policy.waits_for_l0c_late:
                self._acquire_l0c(self._fetched[0][0])
            self._fetch(a, b, first, depth)
            self._fetched.append((task, depth, i == 0, i == k_tiles - 1))
            if len(self._fetched) > policy.preload_stages:
                await self._consume_oldest()
        if not policy.fetches_next_task:
            await self.flush()

    async def flush(self) -> None:
        """Consume and store all that has been fetched."""
        while self._fetched:
            await self._consume_oldest()

    def _issued_extent(self, m: int, n: int) -> tuple[int, int]:
        config = self._config
        if not self._policy.rounds_extents:
            return (16 if m == 1 else m), n  # m = 1 would put the cube in GEMV mode
        # Under the unit flag, a fractal that is computed and not stored would stay full.
        c0 = min(16, c0_of(config.dtype)) if self._policy.unit_flag else c0_of(config.dtype)
        row_step = c0 if config.layout_a.by_columns else 16
        column_step = 16 if config.layout_b.by_columns else c0
        return round_up(m, row_step), round_up(n, column_step)

    def _fetch(self, a: Tensor, b: Tensor, first: int, depth: int) -> None:
        stage_a, stage_b = self._fetches % self._policy.l1a_stages, self._fetches % self._policy.l1b_stages
        self._fetches += 1
        self._fetch_a(stage_a, self._unless_resident(a, 1, stage_a, first), 1, first, depth)
        self._fetch_b(stage_b, self._unless_resident(b, 0, stage_b, first), 0, first, depth)

    def _unless_resident(self, operand: Tensor, k_axis: int, stage: int, first: int) -> Tensor | None:
        if self._policy.l1_resident:
            if self._resident.get((k_axis, stage)) == (operand, first):
                return None
            self._resident[k_axis, stage] = (operand, first)
        return operand

    def _acquire_l0c(self, task: _Task) -> None:
        if not task.holds_l0c and not self._policy.unit_flag:
            self._core.wait_flag(HardEvent.FIX_M, task.l0c_stage)
        task.holds_l0c = True

    async def _consume_oldest(self) -> None:
        policy = self._policy
        task, depth, begins, ends = self._fetched.popleft()
        self._acquire_l0c(task)
        tiles, steps = self._consumes, 0 if policy.restarts_l0_cursors else self._steps
        stages = (
            tiles % policy.l1a_stages,
            tiles % policy.l1b_stages,
            steps % policy.l0a_stages,
            steps % policy.l0b_stages,
            task.l0c_stage,
        )
        self._consume(stages, (task.m, task.n, depth), begins, ends)
        self._consumes += 1
        self._steps += ceil_div(depth, self._config.l0_tile.k)
        if ends:
            if task.before_store:
                await task.before_store()
            store(self._core, self._buffers, task.l0c_stage, (task.m, task.n), task.c)
            if task.after_store:
                await task.after_store()
        await self._core.advance()
