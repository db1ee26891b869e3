"""Sort, and the calls around it. A sorted record has 8 bytes: a score and its index."""

from collections.abc import Sequence
from math import prod
from typing import Any

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.high_level.declaring import high_level, host
from ascend_sim.arch.a2.high_level.moving import (
    FIRST_OF_FOUR,
    FIRST_OF_TWO,
    MOST_AND_LEAST,
    PLATFORM,
    SECOND_OF_TWO,
    compress,
    copy_blocks,
    require_range,
    require_type_size,
)
from ascend_sim.arch.a2.high_level.scratch import require_scratch
from ascend_sim.arch.a2.high_level.steps import Steps
from ascend_sim.arch.a2.selection.forms import MOST_REPEATS
from ascend_sim.arch.a2.selection.sort import MrgSort4Info, MrgSortSrcList, mrg_sort, sort32
from ascend_sim.arch.a2.table import cpp
from ascend_sim.arch.a2.vector.lanes import lanes_in_repeat
from ascend_sim.arch.a2.vector.mask import set_mask_norm, set_own_mask
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import require_same_type, require_type
from ascend_sim.layout.dtypes import DType, float16, int32, uint32
from ascend_sim.layout.tensor import Tensor

RECORD_BYTES = 8
RUN = 32  # the records that Sort32 puts in order
LISTS = 4  # that one merge takes

# These only name the basic calls' operands and results in another way.
cpp("""template <typename T>
constexpr uint32_t GetSortLen(uint32_t records) { return records * uint32_t(8 / sizeof(PrimT<T>)); }
template <typename T>
constexpr uint32_t GetSortOffset(uint32_t records) { return GetSortLen<T>(records); }
template <typename T>
ASCEND_SIM_INLINE void Concat(LocalTensor<T>& joined, const LocalTensor<T>& scores, const LocalTensor<T>&,
                              int32_t) { joined = scores; }
template <typename T, bool stopsEarly = false>
ASCEND_SIM_INLINE void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists,
                               const uint16_t lengths[4], uint32_t taken[4], uint16_t bits, int32_t repeats)
{
    MrgSort(dst, lists, MrgSort4Info(lengths, stopsEarly, bits, repeats));
    if constexpr (stopsEarly) {
        uint16_t counts[4];
        GetMrgSortResult(counts[0], counts[1], counts[2], counts[3]);
        for (int list = 0; list < 4; ++list) taken[list] = counts[list];
    }
}""")


def concat(core: Issuer, scores: Tensor) -> Tensor:
    """The scores as `sort` takes them. Atlas A2 sorts them as they lie, so this issues nothing."""
    return scores


@high_level(
    "template <typename T, bool is_full_sort> void Sort(Local<T> dst, Local<T> scores, "
    "Local<uint32_t> indices, Local<T> tmp, int32_t repeat_times)"
)
def sort(
    core: Issuer,
    dst: Tensor,
    scores: Tensor,
    indices: Tensor,
    tmp: Any = None,
    repeat_times: int | None = None,
    *,
    is_full_sort: bool = True,
) -> None:
    """Sort 32 scores for each repeat into records, highest first: each 32 alone, or all of them.

    Ties keep their order. A full sort leaves a copy of its result in `tmp`.
    """
    repeat_times = scores.size // RUN if repeat_times is None else repeat_times
    require_range("Sort's repeatTime", repeat_times, 0, MOST_REPEATS)
    sort32(core, dst, scores, indices, repeat_times)
    if not (is_full_sort and repeat_times):
        return
    v, records, run = Steps(core), RUN * repeat_times, RUN
    require_scratch(core, tmp, records * RECORD_BYTES)
    spare = tmp.with_layout(elements_in(records, dst.dtype), dst.dtype)
    while True:
        v.barrier()
        copy_blocks(core, spare, dst, spare.size)
        v.barrier()
        if run >= records:
            return
        merged = merge_fours(core, dst, spare, records, run)
        v.barrier()
        left = [(start, min(run, records - start)) for start in range(merged, records, run)]
        if len(left) > 1:
            merge(core, record(dst, merged), spare, left)
        elif left:
            copy_blocks(core, record(dst, merged), record(spare, merged), elements_in(left[0][1], dst.dtype))
        run *= LISTS


EXTRACT = (
    "template <typename T> void Extract(Local<T> scores, Local<uint32_t> indices, Local<T> records, "
    "int32_t repeat_times)"
)


@high_level(EXTRACT)
def extract(core: Issuer, scores: Tensor, indices: Tensor, records: Tensor, repeat_times: int) -> None:
    """Part 32 sorted records for each repeat into scores and indices.

    For fp16 it writes twice as many indices as scores.
    """
    require_type("Extract", scores.dtype, A2.types.reals)
    require_type("Extract's dstIndex", indices.dtype, (uint32, int32))
    require_same_type("Extract", scores, records)
    require_range("Extract's repeatTime", repeat_times, 0, MOST_REPEATS)
    if not repeat_times:
        return
    lanes, is_half = lanes_in_repeat([scores.dtype]), scores.dtype == float16
    compress(core, scores, records, score_pattern(scores.dtype), lanes, repeat_times, lanes)
    Steps(core).barrier()
    words, lanes = records.reinterpret_cast(indices.dtype), lanes_in_repeat([indices.dtype])
    compress(core, indices, words, SECOND_OF_TWO, lanes, repeat_times * (1 + is_half), lanes)
    set_mask_norm(core)
    set_own_mask(core, 0)  # as GatherMask leaves it


def elements_in(records: int, dtype: DType) -> int:
    return records * RECORD_BYTES // dtype.itemsize


def record(records: Tensor, place: int) -> Tensor:
    return records.element(elements_in(place, records.dtype))


def score_pattern(dtype: DType) -> int:
    return FIRST_OF_FOUR if dtype == float16 else FIRST_OF_TWO


def merge(core: Issuer, dst: Tensor, src: Tensor, runs: list[tuple[int, int]], repeats: int = 1) -> None:
    """Merge two to four sorted runs of `src`, each given by its first record and its length."""
    starts, lengths = zip(*runs, *[(0, 0)] * (LISTS - len(runs)), strict=True)
    lists = MrgSortSrcList(*(record(src, start) for start in starts))
    mrg_sort(core, dst, lists, MrgSort4Info(lengths, False, (1 << len(runs)) - 1, repeats))


def merge_fours(core: Issuer, dst: Tensor, src: Tensor, records: int, run: int) -> int:
    """Merge each four whole runs into one. It returns how many records those have."""
    groups = records // (LISTS * run)
    if groups:
        merge(core, dst, src, [(place * run, run) for place in range(LISTS)], groups)
    return groups * LISTS * run


_SIZE = f"({PLATFORM}, uint32_t count, uint32_t type_size)"


@host(f"uint32_t GetSortTmpSize{_SIZE}")
def get_sort_tmp_size(count: int, type_size: int, platform: object = None) -> int:
    """The bytes of scratch that a full sort of so many scores needs."""
    require_type_size("Sort", type_size)
    return count * RECORD_BYTES


@host(
    "void GetSortMaxMinTmpSize(Shape shape, ge::DataType value_type, ge::DataType index_type, "
    f"bool is_reuse_source, const SortConfig& config, {MOST_AND_LEAST})"
)
def get_sort_max_min_tmp_size(shape: Sequence[int], **_for_other_chips: Any) -> tuple[int, int]:
    """The manual has this for Ascend 950. Atlas A2 has one kind of sort, so it gives that one's scratch."""
    return (prod(shape) * RECORD_BYTES,) * 2


@host(f"uint32_t GetConcatTmpSize{_SIZE}")
def get_concat_tmp_size(count: int, type_size: int, platform: object = None) -> int:
    """Concat needs no scratch."""
    require_type_size("Concat", type_size)
    return 0
