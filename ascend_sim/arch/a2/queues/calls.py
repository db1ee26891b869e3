"""The queue classes, under the names that kernels import."""

import numpy as np

from ascend_sim.arch.a2.memory.data_copy_pad import data_copy_pad
from ascend_sim.arch.a2.memory.params import DataCopyExtParams
from ascend_sim.arch.a2.queues.buffer import TBuf
from ascend_sim.arch.a2.queues.events import fetch_event_id
from ascend_sim.arch.a2.queues.pipe import PipeInUse, TPipe
from ascend_sim.arch.a2.queues.pools import TBufPool
from ascend_sim.arch.a2.queues.positions import QuePosition, TPosition
from ascend_sim.arch.a2.queues.queue import TQue, TQueBind, TQueConfig, TQueSync
from ascend_sim.arch.a2.queues.slots import TBufState
from ascend_sim.arch.a2.system.sync import signal
from ascend_sim.arch.a2.table import call
from ascend_sim.arch.a2.vector.forms import as_scalar
from ascend_sim.hardware.units import BLOCK_BYTES, CoreKind, HardEvent
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal
from ascend_sim.layout.tensor import Tensor

__all__ = [
    "QuePosition", "TBuf", "TBufPool", "TBufState", "TPipe", "TPosition", "TQue", "TQueBind", "TQueConfig",
    "TQueSync",
]  # fmt: skip

_MOST_FILLED_BYTES = 255 * BLOCK_BYTES


def get_tpipe_ptr(core: Issuer) -> TPipe | None:
    """The core's TPipe that was last initialised."""
    return core.state(PipeInUse).tpipe


@call("template <typename T> void InitOutput(Global<T> dst, uint32_t size, T value = 0)", replays=False)
def init_output(core: Issuer, dst: Tensor, size: int, value: float = 0) -> None:
    """Fill `size` elements of GM, through the UB that the TPipe has left. A cube core skips it."""
    if core.kind is CoreKind.AIC:
        return
    tpipe = get_tpipe_ptr(core)
    if tpipe is None:
        raise illegal("init_output takes its scratch memory from a TPipe", "make one first")
    scratch = tpipe.pop_stack_buffer(dst.dtype)
    fill_through(
        core, dst, size, value, scratch[: min(scratch.size, _MOST_FILLED_BYTES // dst.dtype.itemsize)]
    )


def fill_through(core: Issuer, dst: Tensor, size: int, value: float, scratch: Tensor) -> None:
    """Fill `scratch`, which is an allocation of the call's own, and store it as often as it takes."""
    element = np.asarray(as_scalar(value, dst.dtype), dst.dtype).tobytes()
    # All calls from one line share the allocation.
    scratch.allocation.constant = element if scratch.allocation.constant in (None, element) else b""
    step = scratch.size
    core.duplicate(scratch, value, step)  # type: ignore[attr-defined]
    signal(core, HardEvent.V_MTE3, fetch_event_id(core, HardEvent.V_MTE3))
    for done in range(0, size, step):
        burst = DataCopyExtParams(1, min(step, size - done) * dst.dtype.itemsize, 0, 0)
        data_copy_pad(core, dst.element(done), scratch, burst)
