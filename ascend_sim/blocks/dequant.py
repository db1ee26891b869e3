"""The per-token dequant epilogue, and the int8 matmul kernel around it."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from ascend_sim.arch.a2.vector.forms import Repeat
from ascend_sim.arch.a2.vector.rounding import RoundMode
from ascend_sim.blocks.block_mmad import BlockMmad
from ascend_sim.blocks.free_events import set_all, wait_for_all
from ascend_sim.blocks.handover import StagedWorkspace
from ascend_sim.blocks.matmul_kernel import MatmulKernel
from ascend_sim.hardware.units import HardEvent, Pipe
from ascend_sim.layout.dtypes import DType, float32, int8, int32
from ascend_sim.layout.layout import Format
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.cores import Core
from ascend_sim.runtime.kernel import Host
from ascend_sim.runtime.verification import Expected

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


@dataclass(kw_only=True)
class DequantMatmulKernel(MatmulKernel):
    """D = (A·B) × scale × per_token_scale. The cube cores hand int32 tiles to the vector cores."""

    dtype: np.dtype = int8
    layout_b: Format = Format.COL
    workspace_stages: int = 2

    scale_type: ClassVar[DType]
    output_type: ClassVar[DType]
    dtypes = (int8,)
    swizzles_by_shape = True
    swaps_tile_for_columns = True

    def setup(self, host: Host) -> None:
        self.declare_operands(host)
        self.gm_scale = host.input("scale", self.n, self.scale_type, low=0, high=1)
        self.gm_token = host.input("per_token_scale", self.m, self.scale_type, low=0, high=1)
        self.gm_d = host.output("d", (self.m, self.n), self.output_type)
        self.workspace = StagedWorkspace(host, self.config.l1_tile, int32, self.workspace_stages)

    async def multiply(self, core: Core, a: Tensor, b: Tensor) -> None:
        async with BlockMmad(core, self.config) as block:
            turns = 0
            for rows, cols, _ in self.grid.tiles(core):
                await self.workspace.produce(core, block, turns, a[rows], b[:, cols])
                turns += 1
            await block.flush()
            await self.workspace.wait_until_drained(core, turns)
            await core.pipe_barrier(Pipe.ALL)

    async def dequantise(self, core: Core) -> None:
        with PerTokenDequantEpilogue(core, self.scale_type, self.output_type) as epilogue:
            for turn, (rows, cols, _) in enumerate(self.grid.tiles(core)):
                d = self.gm_d[rows, cols]
                async with self.workspace.consume(core, turn, *d.shape) as product:
                    await epilogue(d, product, self.gm_scale[cols], self.gm_token[rows])
            await core.pipe_barrier(Pipe.ALL)

    def reference(self, **inputs: np.ndarray) -> dict[str, Expected]:
        """Every rounding is fixed by the order of the steps, so the result must be bit-equal."""
        product = (inputs["a"].astype(np.float64) @ inputs["b"].astype(np.float64)).astype(float32)
        scaled = (
            product * inputs["scale"].astype(float32) * inputs["per_token_scale"].astype(float32)[:, None]
        )
        return {"d": Expected(scaled.astype(self.output_type))}
