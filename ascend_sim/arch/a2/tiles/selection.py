"""Short forms of the reductions and selections. By default a count is all of the tensor."""

from collections.abc import Callable, Sequence
from typing import Any

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.selection import compare as compare_calls
from ascend_sim.arch.a2.selection import gather, reductions, totals
from ascend_sim.arch.a2.selection import select as select_calls
from ascend_sim.arch.a2.selection.compare import CmpMode
from ascend_sim.arch.a2.selection.folds import ReduceType, Scope
from ascend_sim.arch.a2.selection.forms import PACKED, lanes_of, require_vectors
from ascend_sim.arch.a2.selection.gather import BrcbRepeatParams
from ascend_sim.arch.a2.selection.reductions import issue_fold
from ascend_sim.arch.a2.selection.select import SelMode
from ascend_sim.arch.a2.selection.totals import through_register
from ascend_sim.arch.a2.table import call
from ascend_sim.arch.a2.vector.forms import BinaryRepeatParams, Extent, Repeat, UnaryRepeatParams, whole
from ascend_sim.arch.a2.vector.lanes import Strides
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.layout.tensor import Tensor

_PACKED_RESULTS = Strides(1, 1)


def _extent(count: Extent, tensor: Tensor, packed: Sequence[Strides]) -> tuple[Any, Sequence[Strides]]:
    if isinstance(count, Repeat):
        return count, count.strides(packed)
    return whole(tensor) if count is None else count, packed


def extent_of_fold(count: Extent, src: Tensor) -> tuple[Any, Sequence[Strides]]:
    """Its lanes, and the strides of its results and of its source."""
    return _extent(count, src, (_PACKED_RESULTS, PACKED))


def masked_form(count: Extent, tensor: Tensor, operands: int, params: type) -> tuple[Any, ...]:
    """Ascend C's `count`, or its `mask, repeat_times, params`."""
    count, strides = _extent(count, tensor, [PACKED] * operands)
    if not isinstance(count, Repeat):
        return (count,)
    unused = [PACKED] * (params is BinaryRepeatParams and operands == 2)
    blocks, repeats = zip(*strides, *unused, strict=True)
    mask = lanes_of(tensor.dtype) if count.mask is None else count.mask
    return mask, count.times, params(*blocks, *repeats)


def _reduction(full_form: Callable[..., Any], scope: Scope | None, kind: ReduceType) -> Callable[..., None]:
    """Without a scope, it reduces everything."""
    name = full_form.__name__

    def method(
        core: Issuer, dst: Tensor, src: Tensor, count: Extent = None, *more: Any, **options: Any
    ) -> None:
        if more or options:
            full_form(core, dst, src, count, *more, **options)
            return
        require_vectors(core, name, A2.types.reals, dst, src)
        count, (of_dst, of_src) = extent_of_fold(count, src)
        if scope:
            issue_fold(core, scope, kind, dst, src, count, None, (of_dst.repeat, *of_src))
        else:
            in_passes = kind is not ReduceType.SUM or isinstance(count, Repeat)
            through_register(core, kind, dst, src, count, of_src, in_passes)

    what = f"each {scope.name.lower()}, packed" if scope else "all of `src`, with no work tensor"
    method.__name__ = name
    method.__doc__ = f"The {kind.name.lower()} of {what}. It gives values, not indices."
    return call(takes_tiles=True)(method)


@call()
def compare(
    core: Issuer,
    dst: Tensor,
    src0: Tensor,
    src1: Any,
    mode: CmpMode,
    count: Extent = None,
    *more: Any,
    **options: Any,
) -> None:
    """Compare with a tensor or a scalar, for one bit a lane. The chip compares whole repeats only."""
    if more or isinstance(src1, CmpMode):
        compare_calls.compare(core, dst, src0, src1, mode, count, *more, **options)
        return
    form = (3, BinaryRepeatParams) if isinstance(src1, Tensor) else (2, UnaryRepeatParams)
    compare_calls.compare(core, dst, src0, src1, mode, *masked_form(count, src0, *form), **options)


@call()
def select(
    core: Issuer,
    dst: Tensor,
    bits: Tensor,
    src0: Tensor,
    src1: Any,
    count: Any = None,
    *more: Any,
    **options: Any,
) -> None:
    """Take `src0` where the bit is 1, and else `src1`, which may be a scalar. It uses UB's top 8 KiB."""
    if more or isinstance(count, BinaryRepeatParams):
        select_calls.select(core, dst, bits, src0, src1, count, *more, **options)
        return
    is_tensor = isinstance(src1, Tensor)
    mode = SelMode.VSEL_TENSOR_TENSOR_MODE if is_tensor else SelMode.VSEL_TENSOR_SCALAR_MODE
    form = masked_form(count, dst, 2 + is_tensor, BinaryRepeatParams)
    select_calls.select(core, dst, bits, src0, src1, mode, *form, **options)


@call()
def brcb(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    repeats: int,
    block_stride: int | BrcbRepeatParams = 1,
    repeat_stride: int = 8,
) -> None:
    """Fill one 32 B block of `dst` with each element of `src`, eight elements a repeat."""
    if not isinstance(block_stride, BrcbRepeatParams):
        block_stride = BrcbRepeatParams(block_stride, repeat_stride)
    gather.brcb(core, dst, src, repeats, block_stride)


reduce_sum = _reduction(totals.reduce_sum, None, ReduceType.SUM)
reduce_max = _reduction(totals.reduce_max, None, ReduceType.MAX)
reduce_min = _reduction(totals.reduce_min, None, ReduceType.MIN)
whole_reduce_sum = _reduction(reductions.whole_reduce_sum, Scope.REPEAT, ReduceType.SUM)
whole_reduce_max = _reduction(reductions.whole_reduce_max, Scope.REPEAT, ReduceType.MAX)
whole_reduce_min = _reduction(reductions.whole_reduce_min, Scope.REPEAT, ReduceType.MIN)
block_reduce_sum = _reduction(reductions.block_reduce_sum, Scope.BLOCK, ReduceType.SUM)
block_reduce_max = _reduction(reductions.block_reduce_max, Scope.BLOCK, ReduceType.MAX)
block_reduce_min = _reduction(reductions.block_reduce_min, Scope.BLOCK, ReduceType.MIN)
pair_reduce_sum = _reduction(reductions.pair_reduce_sum, Scope.PAIR, ReduceType.SUM)
