"""The shorter forms of Atlas A2's Python kernels, on this generation's calls."""

from typing import Any

from ascend_sim.arch.a2.selection.compare import CmpMode
from ascend_sim.arch.a2.selection.folds import ReduceOrder, ReduceType
from ascend_sim.arch.a2.selection.select import SelMode
from ascend_sim.arch.a2.tiles.selection import extent_of_fold, masked_form
from ascend_sim.arch.a2.vector.forms import BinaryRepeatParams, Extent, UnaryRepeatParams
from ascend_sim.arch.a2.vector.makers import Method, published
from ascend_sim.arch.ascend950.table import TABLE, call
from ascend_sim.arch.ascend950.vector import folds, selections, totals
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal
from ascend_sim.layout.tensor import Tensor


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
    """Compare with a tensor or a scalar, for one bit a lane."""
    operands = (3, BinaryRepeatParams) if isinstance(src1, Tensor) else (2, UnaryRepeatParams)
    form = (count, *more) if more or isinstance(src1, CmpMode) else masked_form(count, src0, *operands)
    selections.compare(core, dst, src0, src1, mode, *form, **options)


@call()
def select(
    core: Issuer,
    dst: Tensor,
    bits: Tensor,
    src0: Any,
    src1: Any,
    count: Any = None,
    *more: Any,
    **options: Any,
) -> None:
    """Take `src0` where the bit is 1, and else `src1`, which may be a scalar."""
    form = (count, *more)
    if not (more or isinstance(count, BinaryRepeatParams)):
        is_tensor = isinstance(src1, Tensor)
        mode = SelMode.VSEL_TENSOR_TENSOR_MODE if is_tensor else SelMode.VSEL_TENSOR_SCALAR_MODE
        form = (mode, *masked_form(count, dst, 2 + is_tensor, BinaryRepeatParams))
    selections.select(core, dst, bits, src0, src1, *form, **options)


def _total(full_form: Method) -> Method:
    def method(core: Issuer, dst: Tensor, src: Tensor, count: Any = None, *more: Any, **options: Any) -> None:
        if more or options:
            full_form(core, dst, src, count, *more, **options)
            return
        count, *repeats = masked_form(count, src, 2, UnaryRepeatParams)
        if repeats and repeats[1].src_blk_stride != 1:
            raise illegal("a reduction of all repeats takes blocks that follow each other")
        full_form(core, dst, src, src, count, *((repeats[0], repeats[1].src_rep_stride) if repeats else ()))

    return published(
        method,
        full_form.__name__,
        "As Ascend C's call, or of all of `src` with no work tensor.",
        [],
        table=TABLE,
    )


reduce_sum, reduce_max, reduce_min = map(_total, (totals.reduce_sum, totals.reduce_max, totals.reduce_min))


def _fold(full_form: Method, general: Method, kind: ReduceType) -> Method:
    def method(core: Issuer, dst: Tensor, src: Tensor, count: Any = None, *more: Any, **options: Any) -> None:
        if more or options:
            full_form(core, dst, src, count, *more, **options)
            return
        count, (of_dst, of_src) = extent_of_fold(count, src)
        only_values = ReduceOrder.ORDER_ONLY_VALUE
        general(core, dst, src, count, None, of_dst.repeat, *of_src, only_values, reduce_type=kind)

    doc = "As Ascend C's call, or with a count or a Repeat, for packed values with no indices."
    return published(method, full_form.__name__, doc, [], table=TABLE)


whole_reduce_sum = _fold(folds.whole_reduce_sum, folds.reduce_repeat, ReduceType.SUM)
whole_reduce_max = _fold(folds.whole_reduce_max, folds.reduce_repeat, ReduceType.MAX)
whole_reduce_min = _fold(folds.whole_reduce_min, folds.reduce_repeat, ReduceType.MIN)
block_reduce_sum = _fold(folds.block_reduce_sum, folds.reduce_data_block, ReduceType.SUM)
block_reduce_max = _fold(folds.block_reduce_max, folds.reduce_data_block, ReduceType.MAX)
block_reduce_min = _fold(folds.block_reduce_min, folds.reduce_data_block, ReduceType.MIN)
pair_reduce_sum = _fold(folds.pair_reduce_sum, folds.reduce_pair_elem, ReduceType.SUM)
