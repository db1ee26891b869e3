"""One output tile over its whole K range: the pipeline behind every matmul kernel."""

from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from ascend_sim.blocks.block.config import MmadConfig
from ascend_sim.blocks.block.phases import Buffers, consume, fetch, store
from ascend_sim.blocks.sync.resources import Resources
from ascend_sim.blocks.tile import scalar_code
from ascend_sim.layout.layout import c0_of, ceil_div, round_up
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.cores import Core

_K_TILES_IN_A_BATCH = 16  # handing a batch to the simulator costs as much as replaying a k-tile

Hook = Callable[[], Awaitable[None]]
# Lends the next k-tile of B, given its depth, while it is copied to L1. A prologue hands B over this way.
Supplier = Callable[[int], AbstractAsyncContextManager[Tensor]]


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

    Both come from the core's pools, so blocks whose tiles fit side by side can share a core.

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
        core.scalar_code(
            scalar_code.MMAD_SET_UP + scalar_code.PRELOAD_SET_UP * self._policy.fetches_next_task
        )
        self._resources = Resources(core, core.l1, core.l0a, core.l0b, core.l0c).__enter__()
        buffers = self._buffers = Buffers.allocate(core, self._resources, self._config)
        self._fetch_a, self._fetch_b = core.routine(fetch, buffers.l1a), core.routine(fetch, buffers.l1b)
        self._consume = core.routine(consume, buffers)
        if self._policy.hf32:
            core.set_hf32_mode(True)
        self._resources.start_free(*buffers.free_events())
        return self

    async def __aexit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            await self.flush()
        self._resources.__exit__(error_type)
        if error_type is None and self._policy.hf32:
            self._core.set_hf32_mode(False)

    async def __call__(
        self,
        a: Tensor,
        b: Tensor | Supplier,
        c: Tensor,
        before_store: Hook | None = None,
        after_store: Hook | None = None,
    ) -> None:
        """c = a·b, where a is the task's rows and b its columns, over all of K.

        A row-major `a` may be a batch of matrices, whose rows follow one another in c.
        """
        policy = self._policy
        task = _Task(
            c, *self._issued_extent(*c.shape), self._tasks % policy.l0c_stages, before_store, after_store
        )
        self._tasks += 1
        self._core.scalar_code(scalar_code.MMAD_TASK)
        k_tiles = self._config.k_tiles(a.shape[-1], self._core)
        for i, (first, depth) in enumerate(k_tiles):
            if self._fetched and not policy.waits_for_l0c_late:
                self._acquire_l0c(self._fetched[0][0])
            await self._fetch(a, b, first, depth)
            self._fetched.append((task, depth, i == 0, i == len(k_tiles) - 1))
            drains = i == len(k_tiles) - 1 and not policy.fetches_next_task
            while len(self._fetched) > (0 if drains else policy.preload_stages):
                await self._consume_oldest()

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

    async def _fetch(self, a: Tensor, b: Tensor | Supplier, first: int, depth: int) -> None:
        stage_a, stage_b = self._fetches % self._policy.l1a_stages, self._fetches % self._policy.l1b_stages
        self._fetches += 1
        self._fetch_a(stage_a, self._unless_resident(a, -1, stage_a, first), -1, first, depth)
        if isinstance(b, Tensor):
            self._fetch_b(stage_b, self._unless_resident(b, 0, stage_b, first), 0, first, depth)
            return
        self._resident.pop((0, stage_b), None)
        async with b(depth) as k_tile:
            self._fetch_b(stage_b, k_tile, 0, 0, depth)

    def _unless_resident(self, operand: Tensor, k_axis: int, stage: int, first: int) -> Tensor | None:
        if self._policy.l1_resident:
            if self._resident.get((k_axis, stage)) == (operand, first):
                return None
            self._resident[k_axis, stage] = (operand, first)
        return operand

    def _acquire_l0c(self, task: _Task) -> None:
        if not task.holds_l0c and not self._policy.unit_flag:
            self._core.wait_flag(*self._buffers.l0c[task.l0c_stage].free)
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
        if ends or self._consumes % _K_TILES_IN_A_BATCH == 0:
            await self._core.advance()
