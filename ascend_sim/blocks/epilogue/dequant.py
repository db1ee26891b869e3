"""The per-token dequant epilogue."""

from typing import NamedTuple

from ascend_sim.arch.a2.vector.forms import Repeat
from ascend_sim.arch.a2.vector.rounding import RoundMode
from ascend_sim.blocks.sync.events import set_all, wait_for_all
from ascend_sim.hardware.units import HardEvent, Pipe
from ascend_sim.layout.dtypes import DType, float32, int32
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.cores import Core

ROWS, COLS = 32, 256
_ROW_BLOCKS = COLS * 4 // 32


class _Stage(NamedTuple):
    number: int
    piece: Tensor
    scale: Tensor
    token: Tensor
    result: Tensor


class _Scratch(NamedTuple):
    f: Tensor
    g: Tensor
    spread_tokens: Tensor
    wide_scale: Tensor | None  # fp32 twins of fp16 scales
    wide_token: Tensor | None


class PerTokenDequantEpilogue:
    """d = int32 product × scale of the column × scale of the row, in 32×256 pieces. Use it in `with`."""

    def __init__(self, core: Core, scale_type: DType, output_type: DType) -> None:
        self._core, self._turn = core, 0
        self._scale_type, self._output_type = scale_type, output_type

    def __enter__(self) -> "PerTokenDequantEpilogue":
        core, ub = self._core, self._core.ub
        self._scope = ub.scope()
        self._scope.__enter__()
        self._stages = [
            _Stage(
                number,
                ub.alloc((ROWS, COLS), int32),
                ub.alloc(COLS, self._scale_type),
                ub.alloc(ROWS, self._scale_type),
                ub.alloc((ROWS, COLS), self._output_type),
            )
            for number in range(2)
        ]
        f, g, spread = (
            ub.alloc((ROWS, COLS), float32),
            ub.alloc((ROWS, COLS), float32),
            ub.alloc((ROWS, 8), float32),
        )
        twins = [None if self._scale_type == float32 else ub.alloc(size, float32) for size in (COLS, ROWS)]
        self._compute = [
            core.routine(_compute, stage, _Scratch(f, g, spread, *twins)) for stage in self._stages
        ]
        core.routine(set_all)(_FREE_EVENTS)
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            self._core.routine(wait_for_all)(_FREE_EVENTS)
        self._scope.__exit__(None, None, None)

    async def __call__(self, d: Tensor, product: Tensor, scale: Tensor, token: Tensor) -> None:
        """This vector core's share of one task: every other piece."""
        core, (m, n) = self._core, d.shape
        pieces = [(row, col) for col in range(0, n, COLS) for row in range(0, m, ROWS)]
        for row, col in pieces[core.sub_block_idx :: core.sub_block_num]:
            stage = self._stages[self._turn % 2]
            self._turn += 1
            loads = (
                (stage.piece, product.get_tile((row, col), (ROWS, COLS))),
                (stage.scale, scale.get_tile((col,), (COLS,))),
                (stage.token, token.get_tile((row,), (ROWS,))),
            )
            for event_id, (dst, src) in enumerate(loads, 3 * stage.number):
                core.wait_flag(HardEvent.V_MTE2, event_id)
                core.data_copy_pad(dst, src)
                core.set_flag(HardEvent.MTE2_V, event_id)
            self._compute[stage.number]()
            core.data_copy_pad(d.get_tile((row, col), (ROWS, COLS)), stage.result)
            core.set_flag(HardEvent.MTE3_V, stage.number)
            core.pipe_barrier(Pipe.V)  # the next piece overwrites F
        await core.advance()


_FREE_EVENTS = (*((HardEvent.V_MTE2, i) for i in range(6)), *((HardEvent.MTE3_V, i) for i in range(2)))


def _compute(core: Core, stage: _Stage, scratch: _Scratch) -> None:
    """Vector work always covers a whole piece, whatever part of it was loaded."""
    f, g, spread, wide_scale, wide_token = scratch
    piece_id, scale_id, token_id = range(3 * stage.number, 3 * stage.number + 3)

    core.wait_flag(HardEvent.MTE2_V, piece_id)
    core.cast(f, stage.piece, RoundMode.CAST_RINT)
    core.set_flag(HardEvent.V_MTE2, piece_id)
    if wide_scale and wide_token:
        for wide, narrow, event_id in (
            (wide_scale, stage.scale, scale_id),
            (wide_token, stage.token, token_id),
        ):
            core.wait_flag(HardEvent.MTE2_V, event_id)
            core.cast(wide, narrow)
            core.set_flag(HardEvent.V_MTE2, event_id)
        core.pipe_barrier(Pipe.V)
        _scale_columns(core, g, f, wide_scale)
        core.brcb(spread, wide_token, ROWS // 8)
    else:
        core.pipe_barrier(Pipe.V)
        core.wait_flag(HardEvent.MTE2_V, scale_id)
        _scale_columns(core, g, f, stage.scale)
        core.set_flag(HardEvent.V_MTE2, scale_id)
        core.pipe_barrier(Pipe.V)
        core.wait_flag(HardEvent.MTE2_V, token_id)
        core.brcb(spread, stage.token, ROWS // 8)
        core.set_flag(HardEvent.V_MTE2, token_id)
    core.pipe_barrier(Pipe.V)

    # A repeat takes 8 columns of 8 rows, to match the 8 spread tokens.
    down_rows = Repeat(COLS // 8, block_strides=(_ROW_BLOCKS, _ROW_BLOCKS, 1), repeat_strides=(1, 1, 0))
    for row in range(0, ROWS, 8):
        core.mul(f[row:], g[row:], spread[row:], down_rows)
    core.pipe_barrier(Pipe.V)
    core.wait_flag(HardEvent.MTE3_V, stage.number)
    core.cast(stage.result, f, RoundMode.CAST_RINT)
    core.signal(HardEvent.V_MTE3, stage.number)


def _scale_columns(core: Core, dst: Tensor, src: Tensor, scale: Tensor) -> None:
    a_row_each = Repeat(ROWS, repeat_strides=(_ROW_BLOCKS, _ROW_BLOCKS, 0))
    for col in range(0, COLS, 64):
        core.mul(dst[:, col:], src[:, col:], scale[col:], a_row_each)
