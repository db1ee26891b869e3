"""RMS normalisation, written with TPipe and queues as Ascend C's samples are."""

from dataclasses import KW_ONLY, dataclass

import ml_dtypes
import numpy as np

from ascend_sim.blocks import in_turn
from ascend_sim.lang import (
    Expected,
    Host,
    Kernel,
    Repeat,
    RoundMode,
    TBuf,
    Tensor,
    TPipe,
    TPosition,
    TQue,
    UsageError,
    VectorCore,
    bfloat16,
    ceil_div,
    float16,
    float32,
    require_positive,
    round_up,
)

_PIECE = 8192  # the columns that fit UB at once. A longer row is read twice: to sum it, and to scale it.


@dataclass
class RmsNorm(Kernel):
    """y = x / √(mean(x²) + eps) × gamma for each row, computed in fp32."""

    rows: int
    cols: int
    _: KW_ONLY
    eps: float = 1e-6
    dtype: np.dtype = float16

    def setup(self, host: Host) -> None:
        require_positive(rows=self.rows, cols=self.cols)
        if self.eps < 0:
            raise UsageError(f"eps cannot be negative, and is {self.eps}")
        if self.dtype not in (float16, bfloat16):
            raise UsageError(f"rms_norm takes fp16 or bf16, not {self.dtype}")
        self.gm_x = host.input("x", (self.rows, self.cols), self.dtype)
        self.gm_gamma = host.input("gamma", self.cols, self.dtype, low=-2, high=2)
        self.gm_y = host.output("y", (self.rows, self.cols), self.dtype)

    async def aiv(self, core: VectorCore) -> None:
        pieces = [slice(first, min(self.cols, first + _PIECE)) for first in range(0, self.cols, _PIECE)]
        size, fits = round_up(pieces[0].stop, 64), len(pieces) == 1
        pipe, loaded, stored = TPipe(core), TQue(TPosition.VECIN), TQue(TPosition.VECOUT)
        for queue in (loaded, stored):
            pipe.init_buffer(queue, 2, size * self.dtype.itemsize)
        x, gamma, squares, total, part, root = (_scratch(pipe, n) for n in (size, size, size, 8, 8, 64))

        def load(wide: Tensor, src: Tensor) -> None:
            narrow = loaded.alloc_tensor(self.dtype)
            core.data_copy_pad(narrow, src)
            loaded.en_que(narrow)
            narrow = loaded.de_que()
            in_turn(core, core.cast, wide, narrow, RoundMode.CAST_NONE, src.size)
            loaded.free_tensor(narrow)

        def store(dst: Tensor, wide: Tensor) -> None:
            narrow = stored.alloc_tensor(self.dtype)
            in_turn(core, core.cast, narrow, wide, RoundMode.CAST_RINT, dst.size)
            stored.en_que(narrow)
            narrow = stored.de_que()
            core.data_copy_pad(dst, narrow)
            stored.free_tensor(narrow)

        if fits and core.block_idx < self.rows:
            load(gamma, self.gm_gamma)
        for row in core.tasks(self.rows):
            in_turn(core, core.duplicate, total, self.eps)
            for piece in pieces:
                count = piece.stop - piece.start
                load(x, self.gm_x[row, piece])
                in_turn(core, core.mul, squares, x, x, count)
                in_turn(core, core.reduce_sum, part, squares, count)
                in_turn(core, core.axpy, total, part, 1 / self.cols, 1)
            in_turn(core, core.sqrt, total, total)
            in_turn(core, core.brcb, root, total, 1)
            for piece in pieces:
                count = piece.stop - piece.start
                if not fits:
                    load(x, self.gm_x[row, piece])
                    load(gamma, self.gm_gamma[piece])
                in_turn(core, core.div, x, x, root, Repeat(ceil_div(count, 64), None, (1, 1, 0), (8, 8, 0)))
                in_turn(core, core.mul, x, x, gamma, count)
                store(self.gm_y[row, piece], x)
            await core.advance()

    def reference(self, x: np.ndarray, gamma: np.ndarray) -> dict[str, Expected]:
        """All is done in fp32 and rounded once, so an element may be off by its last bit and no more."""
        x = x.astype(np.float64)
        y = x / np.sqrt((x * x).mean(axis=1, keepdims=True) + self.eps) * gamma.astype(np.float64)
        limits = ml_dtypes.finfo(self.dtype)
        return {"y": Expected(y, float(limits.eps), float(limits.smallest_subnormal))}


def _scratch(pipe: TPipe, length: int) -> Tensor:
    buffer = TBuf()
    pipe.init_buffer(buffer, length * float32.itemsize)
    return buffer.get(float32)
