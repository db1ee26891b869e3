"""Reductions over pairs, blocks and repeats. Unlike Atlas A2's, they write what a mask leaves empty too."""

from functools import cached_property
from typing import Any

import numpy as np

from ascend_sim.arch.a2.selection import reductions as a2_reductions
from ascend_sim.arch.a2.selection.folds import Fold, ReduceOrder, ReduceType, Scope
from ascend_sim.arch.a2.selection.forms import BLOCKS_IN_REPEAT, check_overlap, lanes_of, require_vectors
from ascend_sim.arch.a2.vector.forms import Extent, masked
from ascend_sim.arch.a2.vector.lanes import Strides
from ascend_sim.arch.a2.vector.makers import Method, published
from ascend_sim.arch.a2.vector.saturation import RESULTS_SATURATE
from ascend_sim.arch.ascend950.numerics.arithmetic import REALS, neutral, sum_type
from ascend_sim.arch.ascend950.table import TABLE, call
from ascend_sim.instructions.footprint import Bytes
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal
from ascend_sim.layout.dtypes import DType, int16, int32, uint16, uint32
from ascend_sim.layout.tensor import Tensor


class RegisterFold(Fold):
    """A group with no active lane gives the neutral element. No register keeps the extreme."""

    @property
    def finds_extreme(self) -> bool:
        return False

    @property
    def result_type(self) -> DType:
        return sum_type(self.dtype) if self.kind is ReduceType.SUM else self.dtype

    @cached_property
    def _stored(self) -> np.ndarray:
        return np.ones((len(self._active), lanes_of(self.dtype) // self.group), bool)

    def _values(self, src: Bytes) -> np.ndarray:
        table = np.full(self._active.shape, neutral(self.kind, self.result_type))
        table[self._active] = self._source.get(src)
        return table


def _fold(scope: Scope, older: Method, doc: str) -> Method:
    types = (*REALS, int16, uint16, int32, uint32) if scope is Scope.REPEAT else REALS

    def method(
        core: Issuer,
        dst: Tensor,
        src: Tensor,
        mask: Extent,
        repeat_times: int | None = None,
        dst_rep_stride: int = 1,
        src_blk_stride: int = 1,
        src_rep_stride: int = BLOCKS_IN_REPEAT,
        order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX,
        *,
        reduce_type: ReduceType = ReduceType.SUM,
        is_set_mask: bool = True,
    ) -> None:
        kind, strides = ReduceType(reduce_type), Strides(src_blk_stride, src_rep_stride)
        if scope is Scope.PAIR and kind is not ReduceType.SUM:
            raise illegal(f"pairs can only be summed, and this is {kind.name}")
        if scope is not Scope.REPEAT or kind is ReduceType.SUM:
            order = ReduceOrder.ORDER_ONLY_VALUE
        require_vectors(core, "a reduction", types, src)
        with masked(core, mask, repeat_times, lanes_of(src.dtype), is_set_mask) as lanes:
            saturates = core.register(RESULTS_SATURATE)
            fold = RegisterFold(
                kind, src.dtype, lanes, strides, saturates, scope, dst_rep_stride, ReduceOrder(order)
            )
            require_vectors(core, "this reduction's result", (fold.result_type,), dst)
            op = core.emit(fold, dst, src)
        if lanes.repeats(lanes_of(src.dtype)) > 1:
            check_overlap(core, op, fold.pieces, may_share=True)

    return published(method, older.__name__, doc, [], table=TABLE)


reduce_repeat = _fold(
    Scope.REPEAT,
    a2_reductions.reduce_repeat,
    "One result for each repeat, of integers too. The sum of 16-bit integers has 32 bits.",
)
reduce_data_block = _fold(
    Scope.BLOCK,
    a2_reductions.reduce_data_block,
    "One result for each 32 B block. A block that is all masked off gives 0, or an infinity.",
)
reduce_pair_elem = _fold(
    Scope.PAIR,
    a2_reductions.reduce_pair_elem,
    "The sum of each two neighbours. A pair that is all masked off gives 0.",
)


def _earlier(name: str, newer: Method, kind: ReduceType, declarations: tuple[str, ...] = ()) -> Method:
    """All but the WholeReduce calls have `repeat_times` before `mask`."""

    def method(core: Issuer, dst: Tensor, src: Tensor, *args: Any, **options: Any) -> None:
        if not name.startswith("whole"):
            args = (args[1], args[0], *args[2:])
        newer(core, dst, src, *args, reduce_type=kind, **options)

    doc = (
        f"An earlier name of `{newer.__name__}` with ReduceType.{kind.name}, with its parameters on Atlas A2."
    )
    return published(method, name, doc, list(declarations), table=TABLE)


TABLE.drop(r"void (WholeReduceSum|RepeatReduceSum)\(")
_WIDENING = (
    "template <typename T, bool is_set_mask = true, typename U = T> void {}(Local<U> dst, Local<T> src, {})"
)

whole_reduce_sum = _earlier(
    "whole_reduce_sum",
    reduce_repeat,
    ReduceType.SUM,
    tuple(
        _WIDENING.format("WholeReduceSum", f"{mask}, int32_t repeat_times, {a2_reductions.STRIDES}")
        for mask in a2_reductions.MASKS
    ),
)
whole_reduce_max = _earlier("whole_reduce_max", reduce_repeat, ReduceType.MAX)
whole_reduce_min = _earlier("whole_reduce_min", reduce_repeat, ReduceType.MIN)
block_reduce_sum = _earlier("block_reduce_sum", reduce_data_block, ReduceType.SUM)
block_reduce_max = _earlier("block_reduce_max", reduce_data_block, ReduceType.MAX)
block_reduce_min = _earlier("block_reduce_min", reduce_data_block, ReduceType.MIN)
pair_reduce_sum = _earlier("pair_reduce_sum", reduce_pair_elem, ReduceType.SUM)


@call(_WIDENING.format("RepeatReduceSum", a2_reductions.OF_REPEAT_SUM))
def repeat_reduce_sum(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    repeat_times: int,
    mask: int,
    dst_blk_stride: int,
    src_blk_stride: int,
    dst_rep_stride: int,
    src_rep_stride: int,
    *,
    is_set_mask: bool = True,
) -> None:
    """The sum of each repeat, as `reduce_repeat` gives it."""
    strides = dst_rep_stride, src_blk_stride, src_rep_stride
    reduce_repeat(core, dst, src, mask, repeat_times, *strides, is_set_mask=is_set_mask)
