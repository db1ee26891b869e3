"""AddDeqRelu, which works through its operands in pieces that fit the top of UB."""

from collections.abc import Iterator, Sequence
from typing import Any

from ascend_sim.arch.a2.queues.reserved import reserved_ub
from ascend_sim.arch.a2.soc import RESERVED_UB_BYTES
from ascend_sim.arch.a2.system.sync import pipe_barrier
from ascend_sim.arch.a2.table import call
from ascend_sim.arch.a2.vector import arithmetic
from ascend_sim.arch.a2.vector.cast import cast
from ascend_sim.arch.a2.vector.dequant import fp16_scale
from ascend_sim.arch.a2.vector.forms import (
    BinaryRepeatParams,
    Extent,
    blocks_on,
    chosen_strides,
    masked,
    overloads,
    packed_strides,
    repeat_overloads,
    require_tensors,
    whole,
)
from ascend_sim.arch.a2.vector.lanes import REPEAT_BYTES, Lanes, Strides
from ascend_sim.arch.a2.vector.makers import BINARY_PARAMS, pair_name
from ascend_sim.arch.a2.vector.mask import MASK_PLACEHOLDER, set_own_mask
from ascend_sim.arch.a2.vector.moves import duplicate
from ascend_sim.arch.a2.vector.rounding import RoundMode
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_field, require_same_type
from ascend_sim.layout.dtypes import float16, float32, int32
from ascend_sim.layout.tensor import Tensor

_LANES = REPEAT_BYTES // int32.itemsize
_SCRATCH_REPEATS = RESERVED_UB_BYTES // REPEAT_BYTES
_SCRATCH_LANES = _SCRATCH_REPEATS * _LANES
_HEADROOM = 2.0**17  # Ascend C scales down by it, and up again, around the user's scale
_DEQ_OPERANDS = "Local<T> dst, Local<U> src0, Local<U> src1"
_TYPED_OPERANDS = "Local<half> dst, Local<int32_t> src0, Local<int32_t> src1"


def _pieces(lanes: Lanes) -> Iterator[Lanes]:
    """Cut the work into parts that fit the scratch."""
    if lanes.counts:
        for done in range(0, lanes.mask % 2**64, _SCRATCH_LANES):
            yield lanes._replace(mask=min(lanes.mask % 2**64 - done, _SCRATCH_LANES))
    else:
        for done in range(0, lanes.repeat_times, _SCRATCH_REPEATS):
            yield lanes._replace(repeat_times=min(lanes.repeat_times - done, _SCRATCH_REPEATS))


@call(
    *overloads("AddDeqRelu", _DEQ_OPERANDS, BINARY_PARAMS, "typename T, typename U"),
    *repeat_overloads(f"template <bool is_set_mask> void AddDeqRelu({_TYPED_OPERANDS}", BINARY_PARAMS),
)
def add_deq_relu(
    core: Issuer,
    dst: Tensor,
    src0: Tensor,
    src1: Tensor,
    count: Extent = None,
    repeat_times: int | None = None,
    params: BinaryRepeatParams | None = None,
    *,
    is_set_mask: bool = True,
) -> None:
    """dst = max((src0 + src1) × `set_deq_scale`'s scale, 0), from int32 to fp16.

    As on the chip, it overwrites both sources and the top 8 KiB of UB.
    """
    tensors = (dst, src0, src1)
    require_tensors("add_deq_relu", *tensors)
    require_same_type("add_deq_relu", src0, src1)
    if (src0.dtype, dst.dtype) != (int32, float16):
        raise illegal(f"add_deq_relu takes int32 to fp16, not {pair_name(src0.dtype, dst.dtype)}")
    gapless = packed_strides((float16, int32, int32))
    strides = chosen_strides(count, repeat_times, params and params.strides(), gapless)
    count = whole(dst) if count is None and repeat_times is None else count
    with masked(core, count, repeat_times, _LANES, is_set_mask) as lanes:
        require_field("repeatTimes", lanes.repeat_times, 255)
        if lanes.counts and strides[0] != gapless[0]:
            raise illegal("in counter mode add_deq_relu takes a dst without gaps", "use a mask instead")
        for number, piece in enumerate(_pieces(lanes)):
            done = number * _SCRATCH_REPEATS
            parts = [blocks_on(t, done * step.repeat) for t, step in zip(tensors, strides, strict=True)]
            _add_deq_relu_piece(core, parts, strides, piece)
        set_own_mask(core, lanes.mask)


def _add_deq_relu_piece(
    core: Issuer, tensors: Sequence[Tensor], strides: Sequence[Strides], lanes: Lanes
) -> None:
    dst, src0, src1 = tensors
    sums = reserved_ub(core, "add_deq_relu", lanes.repeats(_LANES) * _LANES, int32)
    zeros, wide, narrow = (
        tensor.with_layout(1, dtype) for tensor, dtype in ((sums, float16), (src0, float32), (src1, float16))
    )

    def step(method: Any, *operands: Any, params: Any = ()) -> None:
        method(core, *operands, MASK_PLACEHOLDER, lanes.repeat_times, *params, is_set_mask=False)
        pipe_barrier(core, Pipe.V)

    to, left, right = strides
    halves = 8 if lanes.counts else 4  # as fp16, a masked repeat has only 64 of its lanes
    set_own_mask(core, lanes.mask if lanes.counts else lanes.mask % 2**64)
    first = BinaryRepeatParams(1, left.block, right.block, 8, left.repeat, right.repeat)
    step(arithmetic.add, sums, src0, src1, params=[first])
    step(cast, wide, sums, RoundMode.CAST_NONE)
    for factor in (1 / _HEADROOM, fp16_scale(core), _HEADROOM):
        step(arithmetic.muls, wide, wide, factor)
    step(cast, narrow, wide, RoundMode.CAST_NONE)
    step(duplicate, zeros, 0, params=(1, halves))
    last = BinaryRepeatParams(to.block, 1, 1, to.repeat * halves // 4, halves, halves)
    step(arithmetic.max, dst, zeros, narrow, params=[last])
