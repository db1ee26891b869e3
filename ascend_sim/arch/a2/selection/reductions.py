"""Reductions over pairs, blocks and repeats, under their present and their earlier names."""

from collections.abc import Callable

import numpy as np

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.selection.folds import Fold, ReduceOrder, ReduceType, Scope
from ascend_sim.arch.a2.selection.forms import (
    BLOCKS_IN_REPEAT,
    check_overlap,
    lanes_of,
    read_result,
    require_vectors,
)
from ascend_sim.arch.a2.selection.results import ACCUMULATOR, EXTREME, WORD_BYTES
from ascend_sim.arch.a2.table import call
from ascend_sim.arch.a2.vector.forms import Extent, masked
from ascend_sim.arch.a2.vector.lanes import Strides
from ascend_sim.arch.a2.vector.mask import Mask
from ascend_sim.arch.a2.vector.saturation import RESULTS_SATURATE
from ascend_sim.instructions.issuer import Issuer, Pending
from ascend_sim.instructions.rules import illegal, require_type
from ascend_sim.layout.dtypes import DType, int64, uint32
from ascend_sim.layout.tensor import Tensor

MASKS = ("const uint64_t mask[2]", "int32_t mask")
STRIDES = "int32_t dst_rep_stride, int32_t src_blk_stride, int32_t src_rep_stride"
OF_REPEAT_SUM = (
    "int32_t repeat_times, int32_t mask, "
    "int32_t dst_blk_stride, int32_t src_blk_stride, int32_t dst_rep_stride, int32_t src_rep_stride"
)
_ORDER = ", ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX"
_OF_ONE_KIND = "template <typename T, bool is_set_mask = true> void"


def _of_any_kind(name: str, more: str = "") -> list[str]:
    head = "template <ReduceType reduce_type, typename T, typename U, bool is_set_mask = true> void"
    return [
        f"{head} {name}(Local<T> dst, Local<U> src, {mask}, int32_t repeat_times, {STRIDES}{more})"
        for mask in MASKS
    ]


def _named(method: Callable[..., None], name: str, doc: str, parameters: str) -> Callable[..., None]:
    method.__name__, method.__doc__ = name, doc
    head = f"{_OF_ONE_KIND} {name.title().replace('_', '')}(Local<T> dst, Local<T> src"
    return call(*(f"{head}, {parameters.format(mask=mask)})" for mask in MASKS))(method)


def _whole_reduce(kind: ReduceType) -> Callable[..., None]:
    def method(core: Issuer, dst: Tensor, src: Tensor, *args: int, **options: bool) -> None:
        reduce_repeat(core, dst, src, *args, reduce_type=kind, **options)  # type: ignore[arg-type]

    parameters = f"{{mask}}, int32_t repeat_times, {STRIDES}{_ORDER * (kind is not ReduceType.SUM)}"
    doc = f"`reduce_repeat` with ReduceType.{kind.name}, and the same parameters."
    return _named(method, f"whole_reduce_{kind.name.lower()}", doc, parameters)


def _repeats_first(name: str, newer: Callable[..., None], kind: ReduceType) -> Callable[..., None]:
    def method(
        core: Issuer,
        dst: Tensor,
        src: Tensor,
        repeat_times: int,
        mask: Mask,
        *strides: int,
        **options: bool,
    ) -> None:
        newer(core, dst, src, mask, repeat_times, *strides, reduce_type=kind, **options)

    doc = f"`{newer.__name__}` with ReduceType.{kind.name}, and with `repeat_times` before `mask`."
    return _named(method, name, doc, f"int32_t repeat_times, {{mask}}, {STRIDES}")


@call(*_of_any_kind("ReduceRepeat", _ORDER))
def reduce_repeat(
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
    reduce_type: ReduceType,
    is_set_mask: bool = True,
) -> None:
    """One result for each repeat. A maximum or minimum comes with its first lane, as `order` says."""
    order = ReduceOrder.ORDER_ONLY_VALUE if reduce_type == ReduceType.SUM else ReduceOrder(order)
    strides = (dst_rep_stride, src_blk_stride, src_rep_stride)
    issue_fold(core, Scope.REPEAT, reduce_type, dst, src, mask, repeat_times, strides, is_set_mask, order)


@call(*_of_any_kind("ReduceDataBlock"))
def reduce_data_block(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    mask: Extent,
    repeat_times: int | None = None,
    dst_rep_stride: int = 1,
    src_blk_stride: int = 1,
    src_rep_stride: int = BLOCKS_IN_REPEAT,
    *,
    reduce_type: ReduceType,
    is_set_mask: bool = True,
) -> None:
    """One result for each 32 B block. That of a block which is all masked off is left alone."""
    strides = (dst_rep_stride, src_blk_stride, src_rep_stride)
    issue_fold(core, Scope.BLOCK, reduce_type, dst, src, mask, repeat_times, strides, is_set_mask)


@call(*_of_any_kind("ReducePairElem"))
def reduce_pair_elem(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    mask: Extent,
    repeat_times: int | None = None,
    dst_rep_stride: int = 1,
    src_blk_stride: int = 1,
    src_rep_stride: int = BLOCKS_IN_REPEAT,
    *,
    reduce_type: ReduceType = ReduceType.SUM,
    is_set_mask: bool = True,
) -> None:
    """The sum of each two neighbours. That of a pair which is all masked off is left alone."""
    if reduce_type != ReduceType.SUM:
        raise illegal(f"pairs can only be summed, and this is {ReduceType(reduce_type).name}")
    strides = (dst_rep_stride, src_blk_stride, src_rep_stride)
    issue_fold(core, Scope.PAIR, reduce_type, dst, src, mask, repeat_times, strides, is_set_mask)


whole_reduce_sum = _whole_reduce(ReduceType.SUM)
whole_reduce_max = _whole_reduce(ReduceType.MAX)
whole_reduce_min = _whole_reduce(ReduceType.MIN)
block_reduce_sum = _repeats_first("block_reduce_sum", reduce_data_block, ReduceType.SUM)
block_reduce_max = _repeats_first("block_reduce_max", reduce_data_block, ReduceType.MAX)
block_reduce_min = _repeats_first("block_reduce_min", reduce_data_block, ReduceType.MIN)
pair_reduce_sum = _repeats_first("pair_reduce_sum", reduce_pair_elem, ReduceType.SUM)


@call(f"{_OF_ONE_KIND} RepeatReduceSum(Local<T> dst, Local<T> src, {OF_REPEAT_SUM})")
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
    """The sum of each repeat. That is a single element, so `dst_blk_stride` has nothing to act on."""
    strides = (dst_rep_stride, src_blk_stride, src_rep_stride)
    issue_fold(core, Scope.REPEAT, ReduceType.SUM, dst, src, mask, repeat_times, strides, is_set_mask)


@call(
    "template <typename dtype> dtype GetReduceRepeatSumSpr()",
    "template <typename dtype> dtype GetAccVal()",
    "int64_t GetReduceRepeatSumSpr()",
    "int64_t GetAccVal()",
)
def get_reduce_repeat_sum_spr(core: Issuer, dtype: DType = int64) -> Pending:
    """The result of the last `reduce_sum` with a count; as int64, the register's bits. Await it."""
    require_type("the sum's register", np.dtype(dtype), (*A2.types.reals, int64))
    core.require_values()
    found = read_result(core, ACCUMULATOR, np.dtype(dtype))
    return core.pending(lambda: found[0][0])


get_acc_val = get_reduce_repeat_sum_spr


@call(
    *(
        f"template <typename {parameter}> void {name}({result}& value, {result}& index)"
        for name in ("GetReduceRepeatMaxMinSpr", "GetReduceMaxMinCount")
        for parameter, result in (("dtype", "dtype"), ("T", "uint32_t"))
    )
)
def get_reduce_repeat_max_min_spr(core: Issuer, dtype: DType = uint32) -> Pending:
    """The extreme over all repeats of the last `reduce_repeat`, and its index. Await it, after V_S.

    Both come as `dtype`, so the index is an integer's bits: `.view` it as uint16 or uint32.
    """
    dtype = np.dtype(dtype)
    require_type("the extreme's register", dtype, (*A2.types.reals, uint32))
    core.require_values()
    count = WORD_BYTES // dtype.itemsize
    found = read_result(core, EXTREME, dtype, count)
    return core.pending(lambda: (found[0][0], found[0][count // 2]))


get_reduce_max_min_count = get_reduce_repeat_max_min_spr


def issue_fold(
    core: Issuer,
    scope: Scope,
    kind: ReduceType,
    dst: Tensor,
    src: Tensor,
    mask: Extent,
    repeat_times: int | None,
    strides: tuple[int, int, int],
    is_set_mask: bool = True,
    order: ReduceOrder = ReduceOrder.ORDER_ONLY_VALUE,
    instructions: int = 1,
) -> None:
    require_vectors(core, "a reduction", A2.types.reals, dst, src)
    dst_stride, of_src = strides[0], Strides(*strides[1:])
    with masked(core, mask, repeat_times, lanes_of(src.dtype), is_set_mask) as lanes:
        saturates = core.register(RESULTS_SATURATE)
        fold = Fold(
            ReduceType(kind), src.dtype, lanes, of_src, saturates, scope, dst_stride, order, instructions
        )
        op = core.emit(fold, dst, src, *[EXTREME] * fold.finds_extreme)
    if lanes.repeats(lanes_of(src.dtype)) > 1:
        check_overlap(core, op, fold.pieces, may_share=True)
