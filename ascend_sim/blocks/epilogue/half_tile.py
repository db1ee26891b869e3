"""Element-wise epilogues. Each vector core of a block takes half of a tile's rows."""

from typing import Any, Self

from ascend_sim.blocks.epilogue.elementwise import compute_in_any_type, times
from ascend_sim.blocks.sync.events import Events, set_all, wait_for_all
from ascend_sim.blocks.tile.shape import GemmShape
from ascend_sim.hardware.units import HardEvent, Pipe
from ascend_sim.layout.dtypes import DType
from ascend_sim.layout.layout import ceil_div
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.cores import Core


class _HalfTileEpilogue:
    """Use it in `with`. Vector work always covers a whole half tile."""

    _free_events: Events

    def __init__(self, core: Core, tile: GemmShape, dtype: DType) -> None:
        self._core, self._dtype = core, dtype
        self._shape = (ceil_div(tile.m, core.sub_block_num), tile.n)

    def __enter__(self) -> Self:
        self._scope = self._core.ub.scope()
        self._scope.__enter__()
        self._product, self._x, self._d = (self._core.ub.alloc(self._shape, self._dtype) for _ in range(3))
        set_all(self._core, self._free_events)
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            wait_for_all(self._core, self._free_events)
        self._scope.__exit__(None, None, None)

    def _own_rows(self, *tiles: Tensor) -> list[Tensor]:
        rows, cols = tiles[0].shape
        half = ceil_div(rows, self._core.sub_block_num)
        return [tile.tile_view((self._core.sub_block_idx, 0), (half, cols)) for tile in tiles]

    async def _store(self, d: Tensor) -> None:
        self._core.signal(HardEvent.V_MTE3)
        self._core.data_copy_pad(d, self._d)
        self._core.set_flag(HardEvent.MTE3_V)
        await self._core.advance()


class AddEpilogue(_HalfTileEpilogue):
    """d = product + x."""

    _free_events = ((HardEvent.V_MTE2, 0), (HardEvent.MTE3_V, 0))

    async def __call__(self, d: Tensor, product: Tensor, x: Tensor) -> None:
        core = self._core
        d, product, x = self._own_rows(d, product, x)
        core.wait_flag(HardEvent.V_MTE2)
        core.data_copy_pad(self._product, product)
        core.data_copy_pad(self._x, x)
        core.signal(HardEvent.MTE2_V)
        core.wait_flag(HardEvent.MTE3_V)
        compute_in_any_type(core, core.add, self._d, self._product, self._x)
        core.set_flag(HardEvent.V_MTE2)
        await self._store(d)


class AlphaBetaEpilogue(_HalfTileEpilogue):
    """d = alpha·product + beta·x, rounded after each operation."""

    _free_events = ((HardEvent.V_MTE2, 0), (HardEvent.V_MTE2, 1), (HardEvent.MTE3_V, 0))

    async def __call__(self, d: Tensor, alpha: Any, product: Tensor, beta: Any, x: Tensor) -> None:
        core = self._core
        d, product, x = self._own_rows(d, product, x)
        for event_id, buffer, source, factor in ((1, self._x, x, beta), (0, self._product, product, alpha)):
            core.wait_flag(HardEvent.V_MTE2, event_id)
            core.data_copy_pad(buffer, source)
            core.signal(HardEvent.MTE2_V, event_id)
            if factor == 0:
                core.duplicate(buffer, 0)  # as in BLAS, the term may then hold anything
            else:
                compute_in_any_type(core, times(core, factor), buffer, buffer)
        core.wait_flag(HardEvent.MTE3_V)
        core.pipe_barrier(Pipe.V)
        compute_in_any_type(core, core.add, self._d, self._product, self._x)
        core.set_flag(HardEvent.V_MTE2, 0)
        core.set_flag(HardEvent.V_MTE2, 1)
        core.pipe_barrier(Pipe.V)
        await self._store(d)
