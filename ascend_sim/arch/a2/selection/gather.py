"""Brcb, Gather and Gatherb, which fill lanes or blocks from other places."""

import operator
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.selection.forms import (
    BLOCKS_IN_REPEAT,
    MOST_REPEATS,
    SelectionForms,
    lanes_of,
    require_strides,
    walks,
)
from ascend_sim.arch.a2.selection.timing import at_least, plus
from ascend_sim.arch.a2.vector.lanes import Elements, Lanes, Strides, elements
from ascend_sim.arch.a2.vector.lanewise import vector_timing
from ascend_sim.arch.a2.vector.mask import FULL_MASK, Mask
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.calls import U8, U16, call, struct
from ascend_sim.instructions.footprint import Bytes, Operand, reads, span, writes
from ascend_sim.instructions.marks import as_elements, element_marks
from ascend_sim.instructions.rules import illegal, require_field
from ascend_sim.layout.dtypes import DType, int32, uint16, uint32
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

    def check(self, placement: tuple[int, int]) -> None:
        super().check(placement)
        dst, src = placement
        # One repeat reads its eight elements before it writes, so only more can destroy their source.
        source = span(self._size)
        if self._repeats > 1 and any(written.meets(source, src - dst) for written in self._target.spans):
            raise illegal("brcb's destination overlaps its source", "keep them apart")

    def footprint(self) -> Sequence[Operand]:
        return (writes(Space.UB, *self._target.spans), reads(Space.UB, span(self._size)))

    def timing(self, placement: tuple[int, int]) -> Timing:
        (dst,) = walks(placement[:1], [self.strides])
        return vector_timing("simple", self._repeats, dst)

    def execute(self, dst: Bytes, src: Bytes) -> None:
        self._target.put(dst, src[: self._size].view(self.dtype).repeat(c0_of(self.dtype)))


class Gather(_Fill):
    """Its operands are dst, the table and the byte offsets into it: one for each lane, or for each block.

    Which bytes it reads is data. The checks therefore take it to read all of the table, and it
    refuses to read anything else. Undefined bytes are followed exactly.
    """

    base: int
    table_bytes: int
    takes_blocks: bool = False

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
        if not 0 <= self.base < self.table_bytes:
            problem = f"the base offset {self.base} is outside the source's {self.table_bytes} bytes"
            raise KernelError("out_of_bounds", problem)

    def footprint(self) -> Sequence[Operand]:
        return (
            writes(Space.UB, *self._target.spans),
            reads(Space.UB, span(self.table_bytes - self.base, start=self.base)),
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

    def _fetch(self, table: Bytes, offsets: Bytes) -> np.ndarray:
        """A row of elements for each offset."""
        starts, piece = self._offsets.get(offsets).astype(np.int64) + self.base, self._piece
        outside = f"outside the source's {self.table_bytes} bytes"
        for kind, wrong, why in (
            ("out_of_bounds", starts + piece > self.table_bytes, outside),
            ("alignment", starts % piece != 0, f"not a multiple of {piece}"),
        ):
            if wrong.any():
                first = int(wrong.argmax())
                problem = f"offset number {first} of a gather leads to byte {starts[first]}, which is {why}"
                raise KernelError(kind, problem, "offsets count bytes, from the start of the source", "UB")
        pieces = table[: self.table_bytes // piece * piece].reshape(-1, piece)
        return pieces[starts // piece].view(self.dtype)


_GATHER = (
    "template <typename T> void Gather(Local<T> dst, Local<T> src, Local<uint32_t> offsets, uint32_t base"
)


class GatherCalls(SelectionForms):
    """Brcb, Gather and Gatherb."""

    @call(
        "template <typename T> void Brcb("
        "Local<T> dst, Local<T> src, uint8_t repeat_times, const BrcbRepeatParams& params)"
    )
    def brcb(
        self, dst: Tensor, src: Tensor, repeat_times: int, params: BrcbRepeatParams | None = None
    ) -> None:
        """Fill one 32 B block of `dst` with each element of `src`, eight a repeat. It resets the mask."""
        self._require_vectors("brcb", A2.types.movable, dst, src)
        self.reset_mask()
        if repeat_times:
            strides = Strides(*(params or BrcbRepeatParams()))
            self._issue(Broadcast(dst.dtype, Lanes(repeat_times, FULL_MASK, False), strides), dst, src)

    @call(
        f"{_GATHER}, const uint64_t mask[2], uint8_t repeat_times, uint16_t dst_rep_stride)",
        f"{_GATHER}, uint64_t mask, uint8_t repeat_times, uint16_t dst_rep_stride)",
        f"{_GATHER}, uint32_t count)",
    )
    def gather(
        self,
        dst: Tensor,
        src: Tensor,
        offsets: Tensor,
        base: int,
        count: Mask,
        repeat_times: int | None = None,
        dst_rep_stride: int = BLOCKS_IN_REPEAT,
    ) -> None:
        """dst[i] = the element at byte `base + offsets[i]` of `src`.

        An offset must stay inside `src`, and the race check takes all of `src` as read: pass just the table.
        """
        self._require_vectors("gather", A2.types.movable, dst, src)
        self._require_vectors("a gather's offsets", (uint32, int32), offsets)
        per_repeat = lanes_of(dst.dtype)
        if repeat_times is None:
            require_field("the element count", operator.index(count), 256 * per_repeat - 1)  # type: ignore[arg-type]
            repeats, tail = divmod(operator.index(count), per_repeat)  # type: ignore[arg-type]
            done = repeats * per_repeat
            self.gather(dst, src, offsets, base, per_repeat, repeats)
            self.gather(dst.element(done), src, offsets.element(done), base, tail, int(tail > 0))
        elif repeat_times:
            with self._masked(count, repeat_times, per_repeat) as lanes:
                instruction = Gather(dst.dtype, lanes, Strides(1, dst_rep_stride), base, bytes_from(src))
                self._issue(instruction, dst, src, offsets)

    @call(
        "template <typename T> void Gatherb(Local<T> dst, Local<T> src, Local<uint32_t> offsets, "
        "uint8_t repeat_times, const GatherRepeatParams& params)"
    )
    def gatherb(
        self,
        dst: Tensor,
        src: Tensor,
        offsets: Tensor,
        repeat_times: int,
        params: GatherRepeatParams | None = None,
    ) -> None:
        """As `gather`, with an offset for each 32 B block, eight a repeat. It resets the mask."""
        self._require_vectors("gatherb", (uint16, uint32), dst, src)
        self._require_vectors("a gather's offsets", (uint32, int32), offsets)
        block_stride, repeat_stride = params or GatherRepeatParams()
        require_field("the destination's block stride", block_stride, 255)
        self.reset_mask()
        if repeat_times:
            lanes, strides = Lanes(repeat_times, FULL_MASK, False), Strides(block_stride or 1, repeat_stride)
            self._issue(Gather(dst.dtype, lanes, strides, 0, bytes_from(src), True), dst, src, offsets)


def bytes_from(tensor: Tensor) -> int:
    """From a tensor's first byte to its last."""
    return tensor.footprint().end - tensor.address
