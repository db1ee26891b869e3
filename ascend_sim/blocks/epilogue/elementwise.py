"""A multi-buffered load, compute, store loop over flat tensors, on the vector cores."""

from collections.abc import Callable
from dataclasses import dataclass

from ascend_sim.arch import architecture_of
from ascend_sim.blocks.sync.resources import Resources
from ascend_sim.common.errors import UsageError, require_positive
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import BLOCK_BYTES, HardEvent, Pipe, Space
from ascend_sim.lang import Core, RoundMode
from ascend_sim.layout.dtypes import DType, bfloat16, float32
from ascend_sim.layout.layout import ceil_div, round_up
from ascend_sim.layout.tensor import Tensor

_RANGE_ALIGNMENT = 512
_WIDENED_AT_A_TIME = 8192
_TILES_IN_A_BATCH = 16  # handing a batch to the simulator costs a fifth as much as issuing a tile

# Issues the vector work for one tile: operation(result, *inputs, count).
Operation = Callable[..., None]


def times(core: Core, factor: float) -> Operation:
    return lambda dst, src, count: core.muls(dst, src, factor, count)


def compute_in_any_type(
    core: Core, operation: Operation, dst: Tensor, *sources: Tensor, count: int | None = None
) -> None:
    """The chip has no bf16 arithmetic, so that type goes through fp32, a piece at a time to fit UB."""
    count = dst.size if count is None else count
    if dst.dtype != bfloat16:
        operation(dst, *sources, count)
        return
    with core.ub.scope():
        wide = [core.ub.alloc(_WIDENED_AT_A_TIME, float32) for _ in sources]
        for first in range(0, count, _WIDENED_AT_A_TIME):
            piece = min(_WIDENED_AT_A_TIME, count - first)
            for scratch, source in zip(wide, sources, strict=True):
                core.cast(scratch, source.with_layout(count)[first:], count=piece)
            core.pipe_barrier(Pipe.V)
            operation(wide[0], *wide, piece)
            core.pipe_barrier(Pipe.V)
            core.cast(dst.with_layout(count)[first:], wide[0], RoundMode.CAST_RINT, piece)
            core.pipe_barrier(Pipe.V)


@dataclass(frozen=True)
class ElementwisePipeline:
    """Each core takes one range of `length` elements, in tiles, with `stages` sets of buffers in turn."""

    length: int
    tile: int = 8192
    stages: int = 2

    def require_fit(self, soc: Soc, operands: int, dtype: DType) -> None:
        """Raise UsageError unless UB and the event ids suffice for every stage of so many operands."""
        require_positive(length=self.length, tile=self.tile, stages=self.stages)
        event_ids = architecture_of(soc).event_ids
        if self.stages > event_ids:
            raise UsageError(f"each stage takes an event id, so there can be {event_ids} at most")
        tile_bytes = round_up(self.tile * dtype.itemsize, BLOCK_BYTES)
        needed, there = self.stages * operands * tile_bytes, soc.offered(Space.UB)
        if needed > there:
            raise UsageError(
                f"the tile does not fit: UB needs {needed} bytes and has {there}, "
                f"{needed - there} bytes too many"
            )

    async def __call__(self, core: Core, operation: Operation, dst: Tensor, *sources: Tensor) -> None:
        cores = core.block_num * core.sub_block_num
        share = round_up(ceil_div(self.length, cores), _RANGE_ALIGNMENT // dst.dtype.itemsize)
        end = min(self.length, (core.block_idx + 1) * share)
        with Resources(core, core.ub) as resources:
            sets = [
                [core.ub.alloc(self.tile, gm.dtype) for gm in (*sources, dst)] for _ in range(self.stages)
            ]
            # The events of a set's first input cover the others.
            ins = [resources.slot(buffers[0], HardEvent.MTE2_V) for buffers in sets]
            outs = [resources.slot(buffers[-1], HardEvent.V_MTE3) for buffers in sets]
            resources.start_free(*(slot.free for pair in zip(ins, outs, strict=True) for slot in pair))
            for turn, first in enumerate(range(core.block_idx * share, end, self.tile)):
                stage, count = turn % self.stages, min(self.tile, end - first)
                part = slice(first, first + count)
                *inputs, result = sets[stage]
                core.wait_flag(*ins[stage].free)
                for buffer, gm in zip(inputs, sources, strict=True):
                    core.data_copy_pad(buffer, gm[part], count)
                core.signal(*ins[stage].ready)
                core.wait_flag(*outs[stage].free)
                compute_in_any_type(core, operation, result, *inputs, count=count)
                core.set_flag(*ins[stage].free)
                core.signal(*outs[stage].ready)
                core.data_copy_pad(dst[part], result, count)
                core.set_flag(*outs[stage].free)
                if (turn + 1) % _TILES_IN_A_BATCH == 0:
                    await core.advance()
        await core.pipe_barrier(Pipe.ALL)
