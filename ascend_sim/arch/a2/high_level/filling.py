"""Calls that make values from nothing: an arithmetic sequence in UB, and a constant in GM."""

from typing import Any

import numpy as np

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.high_level.declaring import high_level, host
from ascend_sim.arch.a2.high_level.moving import MOST_AND_LEAST, in_block, require_range
from ascend_sim.arch.a2.high_level.scratch import call_name, require_scratch
from ascend_sim.arch.a2.high_level.steps import Steps
from ascend_sim.arch.a2.queues.calls import fill_through
from ascend_sim.arch.a2.selection.forms import MOST_REPEATS, hand_over
from ascend_sim.arch.a2.system.scalar import scalar_work
from ascend_sim.arch.a2.system.sync import pipe_barrier
from ascend_sim.arch.a2.vector.forms import as_scalar, require_tensors, whole
from ascend_sim.arch.a2.vector.lanes import REPEAT_BYTES, lanes_in_repeat
from ascend_sim.arch.a2.vector.mask import set_own_mask
from ascend_sim.hardware.units import BLOCK_BYTES, HardEvent, Pipe, Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import require_space, require_type
from ascend_sim.instructions.scalar import ScalarWrite
from ascend_sim.layout.dtypes import float32, int64
from ascend_sim.layout.layout import round_up
from ascend_sim.layout.tensor import Tensor

# A sequence of one block is the scalar unit's work alone, so it may start anywhere.
_SEQUENCE = "template <typename T> void {}(const LocalTensor<T>& dst, T start, T step, int32_t count)"
SEQUENCES = _SEQUENCE.format("Arange"), _SEQUENCE.format("ArithProgression")
_FILL = "template <typename T> void {}(Global<T> dst, uint64_t count, T value)"


@high_level(*SEQUENCES)
def arange(core: Issuer, dst: Tensor, start: Any = 0, step: Any = 1, count: int | None = None) -> None:
    """dst[i] = start + i × step. A sequence of more than one block is written to the end of its last block.

    The scalar unit writes the first block. Each further block, and then each repeat, is the last plus a step.
    """
    name = call_name(core)
    require_tensors(name, dst)
    require_space(f"{name}'s dst", dst, Space.UB)
    require_type(name, dst.dtype, A2.types.numbers)
    count = whole(dst) if count is None else count
    require_range(f"{name}'s count", count, 0, core.soc.capacity(Space.UB) // dst.dtype.itemsize)
    if not count:
        return
    wide = float32 if dst.dtype.kind == "f" else int64
    start, step = (wide.type(as_scalar(value, dst.dtype)) for value in (start, step))
    block, lanes = in_block(dst.dtype), lanes_in_repeat([dst.dtype])
    with np.errstate(over="ignore"):
        head = (start + step * np.arange(min(count, block), dtype=wide)).astype(dst.dtype)
        increases = {
            span: np.asarray(step * wide.type(span)).astype(dst.dtype)[()] for span in (block, lanes)
        }
    if count <= block:
        hand_over(core, HardEvent.V_S)
    scalar_work(core, 2 * head.size)
    core.emit(ScalarWrite(Space.UB, dst.dtype, head.shape), dst, immediates=(head,))
    hand_over(core, HardEvent.S_V)

    v, end, mask = Steps(core), round_up(count, block), 0
    for span, stop in ((block, min(end, lanes)), (lanes, end)):
        for done in range(span, stop, span):
            if mask != (mask := (1 << min(span, stop - done)) - 1):
                set_own_mask(core, mask)
                v.barrier()
            v.adds(dst.element(done), dst.element(done - span), increases[span], None, 1)


@high_level(_FILL.format("Fill"), _FILL.format("InitGlobalMemory"), replays=False)
def init_global_memory(core: Issuer, dst: Tensor, count: int, value: Any = 0, *, tmp: Any = None) -> None:
    """Fill `count` elements of GM through the stack buffer. Later use of that UB must wait for MTE3."""
    name = call_name(core)
    require_space(f"{name}'s dst", dst, Space.GM)
    require_type(name, dst.dtype, core.context.architecture.types.movable)
    require_range(f"{name}'s size", count, 0, 2**40)
    require_scratch(core, tmp, BLOCK_BYTES, fits=tmp.size >= BLOCK_BYTES)
    size = min(tmp.size - tmp.size % BLOCK_BYTES, MOST_REPEATS * REPEAT_BYTES)
    own = core.set_aside(Space.UB, tmp.address, size, is_exclusive=False)
    scratch = Tensor(own, tmp.dtype, tmp.layout, tmp.address).with_layout(
        size // dst.dtype.itemsize, dst.dtype
    )
    fill_through(core, dst, count, value, scratch)
    pipe_barrier(core, Pipe.MTE3)


@host(*(f"void Get{name}MaxMinTmpSize({MOST_AND_LEAST})" for name in ("Arange", "ArithProgression")))
def get_arange_max_min_tmp_size() -> tuple[int, int]:
    """Arange needs no scratch."""
    return 0, 0
