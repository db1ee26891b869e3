"""Broadcast of any rank, Arange, the Sort that takes a config, and Extract."""

from collections.abc import Sequence
from math import ceil, log, prod
from typing import Any

import numpy as np

from ascend_sim.arch.a2.high_level import broadcast as inherited
from ascend_sim.arch.a2.high_level.filling import SEQUENCES
from ascend_sim.arch.a2.high_level.moving import require_multiple, require_range
from ascend_sim.arch.a2.high_level.sorting import EXTRACT
from ascend_sim.arch.a2.vector.forms import as_scalar, require_tensors, whole
from ascend_sim.arch.a2.vector.lanewise import vector_timing
from ascend_sim.arch.ascend950.high_level.composite import (
    Formula,
    Mix,
    high_level,
    issue_composite,
    scratch,
    shaped,
)
from ascend_sim.arch.ascend950.high_level.tilings import radix_scratch
from ascend_sim.arch.ascend950.numerics.arithmetic import NUMBERS, REALS
from ascend_sim.arch.ascend950.table import cpp
from ascend_sim.arch.ascend950.vector.loops import in_turn
from ascend_sim.hardware.units import BLOCK_BYTES
from ascend_sim.instructions.base import Timing
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_field, require_same_type, require_type
from ascend_sim.layout.dtypes import FLOATS, DType, float16, float32, int16, int32, int64, uint32, uint64
from ascend_sim.layout.tensor import Tensor

_MOST_AXES = 9
_RUN, _RECORD_BYTES, _MERGED_AT_ONCE = 32, 8, 4
_RADIX_PASS = Mix(15, 10, accesses=5)  # four of them sort by one byte of the keys

_OF_ANY_RANK = (
    "template <typename T> void BroadcastOfRank(Local<T> dst, const LocalTensor<T>& src, "
    "const uint32_t dst_shape[dim], const uint32_t src_shape[dim], uint32_t dim)"
)


@high_level(*inherited.DECLARATIONS, _OF_ANY_RANK)
def broadcast(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    dst_shape: Sequence[int],
    src_shape: Sequence[int],
    tmp: Any = None,
    *,
    dim: int | None = None,
    axis: int | None = None,
    is_reuse_source: bool = False,
) -> None:
    """Stretch the axes of size 1. Rows need not be whole blocks."""
    require_tensors("Broadcast", src)
    require_same_type("Broadcast", dst, src)
    require_range("Broadcast's rank", len(dst_shape), 1, _MOST_AXES)
    if len(src_shape) != len(dst_shape) or any(
        a not in (1, b) for a, b in zip(src_shape, dst_shape, strict=True)
    ):
        raise illegal(f"Broadcast's srcShape {list(src_shape)} does not stretch to {list(dst_shape)}")
    if size := prod(dst_shape):
        is_ragged = prod(src_shape) not in (1, size) and dst_shape[-1] * dst.dtype.itemsize % BLOCK_BYTES
        issue_composite(
            core,
            Formula(np.asarray),
            Mix(1, 1).timing(size * (2 if is_ragged else 1), dst.dtype),
            {"dst": shaped(dst, *dst_shape)},
            {"src": shaped(src, *src_shape)},
            in_place="right" if prod(src_shape) in (1, size) or src_shape[0] == 1 else "wrong",
        )


_SHAPES = "typename T, int Rank = -1, uint32_t* Dst = nullptr, uint32_t* Src = nullptr"
cpp(
    f"""struct BroadcastTiling {{ uint32_t rank, dstShape[{_MOST_AXES}], srcShape[{_MOST_AXES}]; }};
template <{_SHAPES}>
ASCEND_SIM_INLINE void GetBroadcastTilingInfo(
    uint32_t rank, const uint32_t* dstShape, const uint32_t* srcShape, bool, BroadcastTiling& tiling)
{{
    tiling.rank = rank;
    for (uint32_t i = 0; i < rank && i < {_MOST_AXES}; ++i)
        tiling.dstShape[i] = dstShape[i], tiling.srcShape[i] = srcShape[i];
}}
template <{_SHAPES}, bool IsPadded = false>
ASCEND_SIM_INLINE void Broadcast(
    const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t*, const uint32_t*,
    const BroadcastTiling* tiling)
{{ BroadcastOfRank(dst, src, tiling->dstShape, tiling->srcShape, tiling->rank); }}"""
)


def _sequence(count: int, start: Any, step: Any) -> np.ndarray:
    wide = np.float64 if start.dtype in FLOATS else np.int64
    return wide(start) + wide(step) * np.arange(count)


@high_level(*SEQUENCES)
def arange(core: Issuer, dst: Tensor, start: Any = 0, step: Any = 1, count: int | None = None) -> None:
    """dst[i] = start + i × step."""
    require_tensors("Arange", dst)
    require_type("Arange", dst.dtype, (*REALS, int16, int32, int64))
    count = whole(dst) if count is None else count
    require_field("Arange's count", count, 2**31)
    if count:
        scalars = [as_scalar(each, dst.dtype) for each in (start, step)]
        timing = Mix(2, 1, accesses=1).timing(count, dst.dtype)
        issue_composite(core, Formula(_sequence, (count,)), timing, {"dst": shaped(dst, count)}, {}, scalars)


def _sorted(descends: bool, gives_indices: bool, values: np.ndarray, *indices: np.ndarray) -> Any:
    """Equal keys keep their order. Floats go by their bits, so -0 is below 0, and NaN beyond infinity."""
    keys = values
    if values.dtype in FLOATS:
        bits = values.view(f"i{values.dtype.itemsize}")
        keys = np.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)
    order = np.argsort(~keys if descends else keys, kind="stable")
    return (values[order], indices[0][order] if indices else order) if gives_indices else values[order]


def _all_mixed(values: Sequence[np.ndarray], marks: Sequence[np.ndarray], descends: bool) -> np.ndarray:
    return np.max(marks, axis=(0, 1)).reshape(1)


def _time_to_merge(count: int) -> Timing:
    runs = count // _RUN
    merges = [vector_timing("merge", runs)] * ceil(log(runs, _MERGED_AT_ONCE))
    return in_turn([vector_timing("sort", runs), *merges, *[Mix(1, 1).timing(count)] * 2])


cpp("constexpr SortConfig DEFAULT_SORT_CONFIG{};")
_SORT_TEMPLATE = (
    "bool is_reuse_source = false, const SortConfig& Config = DEFAULT_SORT_CONFIG, "
    "bool descends = Config.isDescend, bool merges = bool(Config.type)"
)
_SORT_END = "?Local<uint8_t> tmp, uint32_t count"


@high_level(
    f"template <typename T, {_SORT_TEMPLATE}> "
    f"void Sort(Local<T> dst, ?Local<uint32_t> dst_indices, Local<T> src, {_SORT_END})",
    f"template <typename T, typename U, {_SORT_TEMPLATE}> "
    f"void Sort(Local<T> dst, Local<U> dst_indices, Local<T> src, Local<U> src_indices, {_SORT_END})",
)
def sort_by_config(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    tmp: Any = None,
    count: int | None = None,
    *,
    dst_indices: Tensor | None = None,
    src_indices: Tensor | None = None,
    descends: bool = False,
    merges: bool = False,
    is_reuse_source: bool = False,
) -> None:
    """A stable sort, by radix or by merging. `dst_indices` gets the places, or else `src_indices`."""
    require_type("Sort", src.dtype, REALS if merges else NUMBERS)
    require_same_type("Sort", dst, src)
    count = whole(src) if count is None else count
    require_field("Sort's count", count, 2**31)
    for indices in filter(None, (dst_indices, src_indices)):
        require_type("Sort's indices", indices.dtype, (int32, uint32, int64, uint64))
    if not count:
        return
    results, sources = (
        {role: shaped(each, count) for role, each in group.items() if each}
        for group in ({"dst": dst, "dstIndex": dst_indices}, {"src": src, "srcIndex": src_indices})
    )
    width = src.dtype.itemsize
    if merges:
        require_multiple("the count of a merge sort", count, _RUN)
        timing, size = _time_to_merge(count), _RECORD_BYTES * count
    else:
        timing = _RADIX_PASS._replace(loops=4 * width).timing(count)
        index_width = src_indices.dtype.itemsize if src_indices else 0
        size = radix_scratch(count, width, index_width, bool(dst_indices), is_reuse_source)
    issue_composite(
        core,
        Formula(_sorted, (descends, bool(dst_indices)), _all_mixed),
        timing,
        results,
        sources,
        tmp=scratch(core, tmp, size),
        spoilt=list(sources.values()) if is_reuse_source and width > 1 and not merges else (),
        in_place="wrong",
    )


def _parted(dtype: DType, records: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return records.view(dtype)[:, :1], records[:, 1:]


@high_level(EXTRACT)
def extract(core: Issuer, scores: Tensor, indices: Tensor, records: Tensor, repeat_times: int) -> None:
    """Part 32 sorted records for each repeat into scores and indices."""
    require_type("Extract", scores.dtype, (float16, float32))
    require_type("Extract's dstIndex", indices.dtype, (uint32, int32))
    require_same_type("Extract", scores, records)
    require_range("Extract's repeatTime", repeat_times, 0, 255)
    if count := _RUN * repeat_times:
        issue_composite(
            core,
            Formula(_parted, (scores.dtype,)),
            Mix(1, 1, accesses=3).timing(count),
            {"dstValue": shaped(scores, count, 1), "dstIndex": shaped(indices, count, 1)},
            {"sorted": shaped(records.reinterpret_cast(indices.dtype), count, 2)},
            in_place="allowed",
        )
