"""Brcb, Gather and Gatherb, which fill lanes or blocks from other places."""

import operator
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.arch.a2.selection.forms import (
    BLOCKS_IN_REPEAT,
    MOST_REPEATS,
    PACKED,
    check_overlap,
    lanes_of,
    require_strides,
    require_vectors,
    walks,
)
from ascend_sim.arch.a2.selection.timing import at_least, plus
from ascend_sim.arch.a2.table import call, struct
from ascend_sim.arch.a2.vector.forms import masked
from ascend_sim.arch.a2.vector.lanes import Elements, Lanes, Strides, elements
from ascend_sim.arch.a2.vector.lanewise import vector_timing
from ascend_sim.arch.a2.vector.mask import FULL_MASK, Mask, reset_mask
from ascend_sim.arch.a2.vector.own_source import Pieces, overlap_concern
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.base import Concern, Instruction, Timing
from ascend_sim.instructions.calls import U8, U16
from ascend_sim.instructions.footprint import Bytes, Operand, Span, reads, span, writes
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.marks import as_elements, element_marks
from ascend_sim.instructions.rules import require_field
from ascend_sim.layout.dtypes import DType, int32, uint32
from ascend_sim.layout.layout import c0_of
from ascend_sim.layout.tensor import Tensor

# C++ programs may still assign to these, and the manual says that nothing reads them.
_RETIRED = (
    "uint32_t blockNumber = 8; uint8_t src0BlkStride = 1, src1BlkStride = 1, src0RepStride = 8, "
    "src1RepStride = 8; bool repeatStrideMode = false, strideSizeMode = false;"
)


@struct(members=_RETIRED)
class BrcbRepeatParams(NamedTuple):
    """The destination's strides, in 32 B blocks."""

    dst_blk_stride: U16 = 1
    dst_rep_stride: U16 = 8


@struct(members=_RETIRED)
class GatherRepeatParams(NamedTuple):
    """The destination's strides, in 32 B blocks. A block stride of 0 counts as 1."""

    dst_blk_stride: U8 = 1
    dst_rep_stride: U16 = 8


class _Fill(Instruction):
    dtype: DType
    lanes: Lanes
    strides: Strides  # the destination's

    pipe = Pipe.V

    @cached_property
    def _target(self) -> Elements:
        return elements(self.lanes, lanes_of(self.dtype), self.dtype, self.strides)

    @cached_property
    def _written(self) -> Pieces:
        return Pieces.of_elements(0, self._target, self.lanes.active(lanes_of(self.dtype)))

    @property
    def _repeats(self) -> int:
        return self.lanes.repeats(lanes_of(self.dtype))

    def check(self, placement: Any) -> None:
        require_field("repeatTimes", self.lanes.repeat_times, MOST_REPEATS)
        require_field("the destination's block stride", self.strides.block, 65535, least=1)
        require_strides([self.strides], 65535, 65535)


class Broadcast(_Fill):
    """Each element of the source fills a block."""

    name = "VBRCB"

    @property
    def _size(self) -> int:
        return self._repeats * BLOCKS_IN_REPEAT * self.dtype.itemsize

    def placement(self, addresses: Sequence[int]) -> Hashable:
        return tuple(addresses)

    def pieces(self) -> tuple[list[Pieces], list[Pieces]]:
        """What it writes, and what it reads."""
        return [self._written], [Pieces.of_repeats(1, self._repeats, BLOCKS_IN_REPEAT * self.dtype.itemsize)]

    def footprint(self) -> Sequence[Operand]:
        return (writes(Space.UB, *self._target.spans), reads(Space.UB, span(self._size)))

    def timing(self, placement: tuple[int, int]) -> Timing:
        (dst,) = walks(placement[:1], [self.strides])
        return vector_timing("simple", self._repeats, dst)

    def execute(self, dst: Bytes, src: Bytes) -> None:
        self._target.put(dst, src[: self._size].view(self.dtype).repeat(c0_of(self.dtype)))


class Gather(_Fill):
    """Its operands are dst, the table and the byte offsets into it: one for each lane, or for each block.

    Which bytes it reads is data, so the race check takes it to read all of the table. The chip's only
    bound is UB. Undefined bytes are followed exactly.
    """

    base: int
    table_bytes: int
    takes_blocks: bool = False
    done_bytes: int = 0  # just before dst, and written by the same call

    has_stray_reads = True

    @property
    def name(self) -> str:
        return "VGATHERB" if self.takes_blocks else "VGATHER"

    @property
    def _piece(self) -> int:
        """The bytes that one offset stands for."""
        return BLOCK_BYTES if self.takes_blocks else self.dtype.itemsize

    @cached_property
    def _offsets(self) -> Elements:
        if self.takes_blocks:
            return elements(self.lanes, BLOCKS_IN_REPEAT, uint32, Strides(1, 1))
        per_repeat = lanes_of(self.dtype)
        return elements(self.lanes, per_repeat, uint32, Strides(1, per_repeat // c0_of(uint32)))

    def check(self, placement: Any) -> None:
        super().check(placement)
        if self.base % self._piece:
            raise KernelError(
                "alignment", f"the base offset {self.base} is not a multiple of {self._piece} bytes"
            )
        require_field("the base offset", self.base, 2**32 - 1)

    def footprint(self) -> Sequence[Operand]:
        table = [span(self.table_bytes - self.base, start=self.base)] if self.base < self.table_bytes else []
        return (
            writes(Space.UB, *self._target.spans),
            reads(Space.UB, *table),
            reads(Space.UB, *self._offsets.spans),
        )

    def timing(self, placement: Any) -> Timing:
        rate = "gather_blocks" if self.takes_blocks else f"gather_{8 * self.dtype.itemsize}"
        timing = plus(vector_timing(rate, self._repeats), "vector.gather_start_cycles")
        return at_least(timing, "vector.gather_least_cycles")

    def execute(self, dst: Bytes, table: Bytes, offsets: Bytes) -> None:
        self._target.put(dst, self._fetch(table, offsets).ravel())

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        of_offsets = element_marks(self._offsets.get(marks[2]))
        carried = np.maximum(element_marks(self._fetch(marks[1], operands[2])), of_offsets[:, None])
        self._target.put(marks[0], as_elements(carried.ravel(), self.dtype))

    def pieces(self) -> tuple[list[Pieces], list[Pieces]]:
        """What it writes, and what it reads of the offsets."""
        return [self._written], [Pieces.of_elements(2, self._offsets, self._offset_lanes)]

    def stray_reads(self, *operands: Any) -> Span | None:
        _, table, offsets = operands
        starts = self._starts(offsets)
        stray = starts[starts + self._piece > self.table_bytes]
        if not len(stray) or stray.max() + self._piece > len(table):  # the effect refuses to leave UB
            return None
        return span(int(stray.max() - stray.min()) + self._piece, start=int(stray.min()))

    def needs_review(self, immediates: tuple[Any, ...]) -> bool:
        return True

    def review(self, addresses: Sequence[int], *operands: Any) -> Iterator[Concern]:
        dst, table, _ = addresses
        if stray := self.stray_reads(*operands):
            first, end = table + stray.start, table + stray.end
            message = (
                f"the offsets of this gather lead to UB bytes {first}..{end}, outside its source's "
                f"{self.table_bytes} bytes; the chip reads them, but they are not checked for races"
            )
            remedy = "offsets count bytes; if these are meant, give a source that covers them"
            yield Concern("out_of_bounds", message, remedy, "warning", (first, end))
        taken = self._starts(operands[2]) + table - dst
        inside = (taken >= -self.done_bytes) & (taken < self._target.end)
        if inside.any():
            yield from self._overlap(dst, taken[inside], self._offset_lanes.nonzero()[0][inside])

    def _overlap(self, dst: int, taken: np.ndarray, readers: np.ndarray) -> Iterator[Concern]:
        """`taken` counts bytes from dst, and `readers` has the repeat that takes each."""
        width, written = self.dtype.itemsize, self._written
        writer = np.full(self._target.end // width, np.inf)
        np.minimum.at(writer, written.starts // width, written.repeats.astype(float))
        writers = np.where(taken < 0, -1, writer[taken.clip(0) // width])
        is_lost = bool((writers < readers).any())
        hit = taken[writers < readers if is_lost else np.isfinite(writers)]
        if len(hit):
            first, last = dst + int(hit.min()), dst + int(hit.max())
            yield overlap_concern(self.name, first, last + self._piece, is_lost=is_lost)

    @cached_property
    def _offset_lanes(self) -> np.ndarray:
        return self.lanes.active(BLOCKS_IN_REPEAT if self.takes_blocks else lanes_of(self.dtype))

    def _starts(self, offsets: Bytes) -> np.ndarray:
        return self._offsets.get(offsets).astype(np.int64) + self.base

    def _fetch(self, table: Bytes, offsets: Bytes) -> np.ndarray:
        """A row of elements for each offset."""
        starts, piece = self._starts(offsets), self._piece
        for kind, wrong, why in (
            ("out_of_bounds", starts + piece > len(table), "past the end of UB"),
            ("alignment", starts % piece != 0, f"not a multiple of {piece}"),
        ):
            if wrong.any():
                first = int(wrong.argmax())
                problem = f"offset number {first} of a gather leads to byte {starts[first]}, which is {why}"
                raise KernelError(kind, problem, "offsets count bytes, from the start of the source", "UB")
        pieces = table[: len(table) // piece * piece].reshape(-1, piece)
        return pieces[starts // piece].view(self.dtype)


_GATHER = (
    "template <typename T> void Gather(Local<T> dst, Local<T> src, Local<uint32_t> offsets, uint32_t base"
)


@call(
    "template <typename T> void Brcb("
    "Local<T> dst, Local<T> src, uint8_t repeat_times, const BrcbRepeatParams& params)"
)
def brcb(
    core: Issuer, dst: Tensor, src: Tensor, repeat_times: int, params: BrcbRepeatParams | None = None
) -> None:
    """Fill one 32 B block of `dst` with each element of `src`, eight a repeat. It resets the mask."""
    require_vectors(core, "brcb", core.context.architecture.types.movable, dst, src)
    reset_mask(core)
    if repeat_times:
        strides = Strides(*(params or BrcbRepeatParams()))
        broadcast = Broadcast(dst.dtype, _whole_repeats(repeat_times, dst.dtype), strides)
        check_overlap(core, core.emit(broadcast, dst, src), broadcast.pieces, may_share=False)


@call(
    f"{_GATHER}, const uint64_t mask[2], uint8_t repeat_times, uint16_t dst_rep_stride)",
    f"{_GATHER}, uint64_t mask, uint8_t repeat_times, uint16_t dst_rep_stride)",
    f"{_GATHER}, uint32_t count)",
)
def gather(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    offsets: Tensor,
    base: int,
    count: Mask,
    repeat_times: int | None = None,
    dst_rep_stride: int = BLOCKS_IN_REPEAT,
) -> None:
    """dst[i] = the element at byte `base + offsets[i]` of `src`.

    The race check takes all of `src` as read, and nothing else: pass just the table.
    """
    require_vectors(core, "gather", core.context.architecture.types.movable, dst, src)
    require_vectors(core, "a gather's offsets", (uint32, int32), offsets)
    per_repeat = lanes_of(dst.dtype)
    if repeat_times is None:
        require_field("the element count", operator.index(count), 256 * per_repeat - 1)  # type: ignore[arg-type]
        repeats, tail = divmod(operator.index(count), per_repeat)  # type: ignore[arg-type]
        done = repeats * per_repeat
        parts = [(0, per_repeat, repeats), (done, tail, int(tail > 0))]
    else:
        parts = [(0, count, repeat_times)]  # type: ignore[list-item]
    strides = PACKED if repeat_times is None else Strides(1, dst_rep_stride)
    for done, mask, times in (part for part in parts if part[2]):
        with masked(core, mask, times, per_repeat) as lanes:
            gather = Gather(
                dst.dtype, lanes, strides, base, bytes_from(src), False, done * dst.dtype.itemsize
            )
            issue_gather(core, gather, dst.element(done), src, offsets.element(done))


@call(
    "template <typename T> void Gatherb(Local<T> dst, Local<T> src, Local<uint32_t> offsets, "
    "uint8_t repeat_times, const GatherRepeatParams& params)"
)
def gatherb(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    offsets: Tensor,
    repeat_times: int,
    params: GatherRepeatParams | None = None,
) -> None:
    """As `gather`, with an offset for each 32 B block, eight a repeat. It resets the mask."""
    require_vectors(core, "gatherb", core.context.architecture.types.gathered_by_block, dst, src)
    require_vectors(core, "a gather's offsets", (uint32, int32), offsets)
    block_stride, repeat_stride = params or GatherRepeatParams()
    require_field("the destination's block stride", block_stride, 255)
    reset_mask(core)
    if repeat_times:
        lanes, strides = _whole_repeats(repeat_times, dst.dtype), Strides(block_stride or 1, repeat_stride)
        issue_gather(core, Gather(dst.dtype, lanes, strides, 0, bytes_from(src), True), dst, src, offsets)


def _whole_repeats(repeat_times: int, dtype: DType) -> Lanes:
    """A repeat of bytes has more lanes than the mask has bits."""
    return Lanes(repeat_times, FULL_MASK | (1 << lanes_of(dtype)) - 1, False)


def issue_gather(core: Issuer, gather: Gather, *tensors: Tensor) -> None:
    check_overlap(core, core.emit(gather, *tensors), gather.pieces, may_share=True)


def bytes_from(tensor: Tensor) -> int:
    """From a tensor's first byte to its last."""
    return tensor.footprint().end - tensor.address
