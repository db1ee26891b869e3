"""Sort32 and MrgSort. A record is 8 bytes: a score, and from byte 4 an index. The highest score leads.

The manual does not say where a NaN goes. Here it is the highest, unless the chip goes by its sign.
"""

from collections.abc import Hashable, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.selection.forms import (
    MOST_REPEATS,
    await_register,
    check_overlap,
    read_result,
    require_vectors,
)
from ascend_sim.arch.a2.selection.results import MERGED_COUNTS, WORD_BYTES, WRITES_WORD
from ascend_sim.arch.a2.selection.timing import plus
from ascend_sim.arch.a2.table import call, cpp, struct
from ascend_sim.arch.a2.vector.lanewise import vector_timing
from ascend_sim.arch.a2.vector.own_source import Pieces
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.calls import NO_MEMORY, U8, U16
from ascend_sim.instructions.footprint import Bytes, Operand, Span, reads, span, strided, updates, writes
from ascend_sim.instructions.issuer import Issuer, Pending
from ascend_sim.instructions.rules import illegal, require_field
from ascend_sim.layout.dtypes import DType, int32, uint8, uint16, uint32
from ascend_sim.layout.layout import ceil_div
from ascend_sim.layout.tensor import Tensor

_RECORD_BYTES = 8
_INDEX_BYTES = 4
_RUN = 32
_LISTS = 4

cpp(f"constexpr uint8_t MRG_SORT_ELEMENT_LEN = {_LISTS};")


@struct()
class MrgSort4Info(NamedTuple):
    """`valid_bit` is 3, 7 or 15, for two, three or four lists. Lengths count records."""

    element_lengths: Annotated[tuple[int, ...], "uint16_t[4]"] = (0, 0, 0, 0)
    if_exhausted_suspension: bool = False
    valid_bit: U16 = 0
    repeat_times: U8 = 1


@struct(template="typename T")
class MrgSortSrcList(NamedTuple):
    """The sorted lists of a merge. Those that `valid_bit` leaves out are not looked at."""

    src1: Annotated[Tensor, "Local<T>"]
    src2: Annotated[Tensor, "Local<T>"]
    src3: Annotated[Tensor, "Local<T>"]
    src4: Annotated[Tensor, "Local<T>"]


def _ranks(records: np.ndarray, dtype: DType) -> np.ndarray:
    """Keys whose rising order is the scores' falling one."""
    scores = np.ascontiguousarray(records[..., : dtype.itemsize]).view(dtype)[..., 0]
    return np.where(np.isnan(scores), -np.inf, -scores)


def _signed_ranks(records: np.ndarray, dtype: DType) -> np.ndarray:
    """The same by sign and magnitude, so that a NaN lies beyond the infinity of its sign."""
    bits = np.ascontiguousarray(records[..., : dtype.itemsize]).view(f"i{dtype.itemsize}")[..., 0]
    magnitudes = bits & np.iinfo(bits.dtype).max
    return np.where(bits < 0, magnitudes, -magnitudes)


def _reordered(records: np.ndarray, order: np.ndarray) -> np.ndarray:
    return np.take_along_axis(records, order[..., None], axis=1).ravel()


def _tainted(marks: np.ndarray, dtype: DType) -> np.ndarray:
    """An undefined score could go anywhere, so it leaves the whole order undefined."""
    return np.maximum(marks, marks[..., : dtype.itemsize].max(axis=(1, 2), keepdims=True, initial=0))


class Sort32(Instruction):
    """Its operands are the records, the scores and the indices."""

    dtype: DType
    repeat_times: int

    name = "VBS32"
    pipe = Pipe.V
    ranks = staticmethod(_ranks)

    def check(self, placement: Any) -> None:
        require_field("repeatTimes", self.repeat_times, MOST_REPEATS)

    def footprint(self) -> Sequence[Operand]:
        total = self.repeat_times * _RUN
        return (
            writes(Space.UB, span(total * _RECORD_BYTES)),
            reads(Space.UB, span(total * self.dtype.itemsize)),
            reads(Space.UB, span(total * _INDEX_BYTES)),
        )

    def timing(self, placement: Any) -> Timing:
        return vector_timing("sort", self.repeat_times)

    def execute(self, dst: Bytes, scores: Bytes, indices: Bytes) -> None:
        records = self._records(scores, indices)
        dst[: records.size] = _reordered(records, self._order(records))

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        carried = _tainted(self._records(*marks[1:]), self.dtype)
        marks[0][: carried.size] = _reordered(carried, self._order(self._records(*operands[1:])))

    def pieces(self) -> tuple[list[Pieces], list[Pieces]]:
        """What it writes, and what it reads."""
        widths = enumerate((_RECORD_BYTES, self.dtype.itemsize, _INDEX_BYTES))
        records, *sources = (
            Pieces.of_repeats(place, self.repeat_times, _RUN * width) for place, width in widths
        )
        return [records], sources

    def _records(self, scores: Bytes, indices: Bytes) -> np.ndarray:
        total, width = self.repeat_times * _RUN, self.dtype.itemsize
        records = np.zeros((total, _RECORD_BYTES), uint8)
        records[:, :width] = scores[: total * width].reshape(total, -1)
        records[:, -_INDEX_BYTES:] = indices[: total * _INDEX_BYTES].reshape(total, -1)
        return records.reshape(self.repeat_times, _RUN, -1)

    def _order(self, records: np.ndarray) -> np.ndarray:
        return np.argsort(self.ranks(records, self.dtype), axis=1, kind="stable")


class Merge(Instruction):
    """Its operands are dst, the register of the counts, and a list for each length."""

    dtype: DType
    lengths: tuple[int, ...]
    stops_early: bool  # when a list runs out
    repeat_times: int

    name = "VMRGSORT"
    pipe = Pipe.V
    ranks = staticmethod(_ranks)

    @property
    def _step(self) -> int:
        return sum(self.lengths) * _RECORD_BYTES

    def _spans(self, length: int) -> list[Span]:
        return [span(length * _RECORD_BYTES, (self.repeat_times, self._step))] * bool(length)

    def placement(self, addresses: Sequence[int]) -> Hashable:
        return tuple([address - addresses[0] for address in addresses[2:]])

    def check(self, placement: tuple[int, ...]) -> None:
        require_field("repeatTimes", self.repeat_times, MOST_REPEATS)
        for length in self.lengths:
            require_field("a list's length", length, 4095)
        for length, shift in zip(self.lengths, placement, strict=True):
            if length and self._spans(sum(self.lengths))[0].meets(self._spans(length)[0], shift):
                raise KernelError(
                    "overlap", "mrg_sort's destination overlaps one of its lists", "keep them apart"
                )

    def footprint(self) -> Sequence[Operand]:
        # As an update, what an early stop does not reach stays as undefined as it was.
        dst = (updates if self.stops_early else writes)(Space.UB, *self._spans(sum(self.lengths)))
        lists = (reads(Space.UB, *self._spans(length), alignment=_RECORD_BYTES) for length in self.lengths)
        return (dst, WRITES_WORD, *lists)

    def timing(self, placement: Any) -> Timing:
        """Timing cannot depend on data, so an early stop is priced as the whole merge."""
        runs = ceil_div(self.repeat_times * sum(self.lengths), _RUN)
        return plus(vector_timing("merge", runs), "vector.merge_start_cycles")

    def execute(self, dst: Bytes, register: Bytes, *lists: Bytes) -> None:
        order = self._order(lists)
        merged = _reordered(np.hstack(self._records(lists)), order)
        dst[: merged.size] = merged
        list_of = np.repeat(np.arange(len(self.lengths)), self.lengths)
        register[:WORD_BYTES].view(uint16)[:] = np.bincount(list_of[order[-1]], minlength=_LISTS)

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        records = np.hstack(self._records(marks[2:]))
        carried = _reordered(records, self._order(operands[2:])).reshape(len(records), -1, _RECORD_BYTES)
        marks[0][: carried.size] = _tainted(carried, self.dtype).ravel()
        marks[1][:WORD_BYTES] = carried[..., : self.dtype.itemsize].max(initial=0) * self.stops_early

    def _records(self, lists: Sequence[Bytes]) -> list[np.ndarray]:
        repeats = (self.repeat_times, self._step)
        return [
            strided(data, uint8, repeats, (length, _RECORD_BYTES), (_RECORD_BYTES, 1))
            for data, length in zip(lists, self.lengths, strict=True)
        ]

    def _order(self, lists: Sequence[Bytes]) -> np.ndarray:
        # A merge sees only the heads, so in an unsorted list a record waits for the worst before it.
        ranks = [np.maximum.accumulate(self.ranks(x, self.dtype), axis=1) for x in self._records(lists)]
        order = np.argsort(np.hstack(ranks), axis=1, kind="stable")
        if not self.stops_early:
            return order
        is_last = np.isin(order[0], np.cumsum(self.lengths) - 1)
        return order[:, : int(is_last.argmax()) + 1 if all(self.lengths) else 0]


class SignedSort32(Sort32):
    ranks = staticmethod(_signed_ranks)


class SignedMerge(Merge):
    ranks = staticmethod(_signed_ranks)


@call(
    "template <typename T> void Sort32("
    "Local<T> dst, Local<T> scores, Local<uint32_t> indices, int32_t repeat_times)"
)
def sort32(core: Issuer, dst: Tensor, scores: Tensor, indices: Tensor, repeat_times: int) -> None:
    """Sort each 32 scores, highest first, into 8-byte records with their indices. Ties keep order."""
    require_vectors(core, "sort32", A2.types.reals, dst, scores)
    require_vectors(core, "sort32's indices", (uint32, int32), indices)
    if repeat_times:
        sort = (SignedSort32 if core.context.architecture.sorts_nans_by_sign else Sort32)(
            dst.dtype, repeat_times
        )
        check_overlap(core, core.emit(sort, dst, scores, indices), sort.pieces, may_share=False)


@call(
    "template <typename T> void MrgSort("
    "Local<T> dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params)"
)
def mrg_sort(core: Issuer, dst: Tensor, src: MrgSortSrcList, params: MrgSort4Info) -> None:
    """Merge two to four sorted lists of records. Of equal scores, the earlier list's comes first.

    More than one repeat needs four equal lists that lie one after another, and no suspension.
    """
    if params.valid_bit not in (0b11, 0b111, 0b1111):
        raise illegal(f"validBit is {params.valid_bit}, and must be 3, 7 or 15")
    if len(params.element_lengths) != _LISTS:
        raise illegal(f"elementLengths has {_LISTS} entries, not {len(params.element_lengths)}")
    used = params.valid_bit.bit_length()
    lists, lengths = src[:used], tuple(params.element_lengths[:used])
    if NO_MEMORY in lists:
        raise illegal(
            f"src{lists.index(NO_MEMORY) + 1} is used before it has any memory", "allocate it first"
        )
    require_vectors(core, "mrg_sort", A2.types.reals, dst, *lists)
    repeats, stops_early = params.repeat_times, params.if_exhausted_suspension
    in_a_row = [lists[0].address + place * lengths[0] * _RECORD_BYTES for place in range(_LISTS)]
    can_repeat = [each.address for each in lists] == in_a_row and len(set(lengths)) == 1
    if repeats > 1 and (stops_early or not can_repeat):
        problem = f"mrg_sort runs once, not {repeats} times"
        remedy = "repeats need four equal lists that lie one after another, and no suspension"
        core.warn("ignored_parameter", problem, remedy)
        repeats = 1
    if repeats:
        merge = SignedMerge if core.context.architecture.sorts_nans_by_sign else Merge
        core.emit(merge(dst.dtype, lengths, stops_early, repeats), dst, MERGED_COUNTS, *lists)


@call("void GetMrgSortResult(uint16_t& list1, uint16_t& list2, uint16_t& list3, uint16_t& list4)")
def get_mrg_sort_result(core: Issuer) -> Pending:
    """How many records the last `mrg_sort` took from each of the four lists. Await it."""
    core.require_values()
    await_register(core)
    found = read_result(core, MERGED_COUNTS, uint16, _LISTS)
    return core.pending(lambda: tuple(found[0].tolist()))
