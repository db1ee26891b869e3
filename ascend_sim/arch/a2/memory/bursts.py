"""The instructions that copy bursts of bytes: in whole blocks, of any length, and into the cube's tables."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.memory.atomics import store
from ascend_sim.arch.a2.memory.params import DataCopyExtParams, DataCopyParams
from ascend_sim.arch.a2.memory.transfers import (
    COPY_ISSUE,
    load_timing,
    phase_of,
    span_of,
    store_timing,
    view_of,
)
from ascend_sim.arch.a2.soc import A2Soc
from ascend_sim.arch.a2.vector.lanes import REPEAT_BYTES
from ascend_sim.arch.a2.vector.own_source import Pieces
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.base import Action, Instruction, Timing
from ascend_sim.instructions.costs import Cost, Part, constant
from ascend_sim.instructions.footprint import Bytes, Operand, Span, reads, span, updates, writes
from ascend_sim.instructions.marks import as_elements, element_marks
from ascend_sim.instructions.requests import Rows
from ascend_sim.instructions.rules import illegal, require_field
from ascend_sim.layout.dtypes import DType, dtype_name, float16, float32
from ascend_sim.layout.layout import round_up

MOST_BURSTS = 4095
TABLE_UNITS = {Space.BT: 64, Space.FB: 128}
_GM = Space.GM


class Combine(NamedTuple):
    """How an atomic store meets GM."""

    operation: str
    dtype: DType
    saturates: bool


def on_core_copy_cycles(soc: A2Soc, size: int, into: Space) -> float:
    """The time of a copy that does not leave the core."""
    if into is Space.UB:
        return max(soc.vector.least_cycles, size / 256 * soc.vector.repeat_cycles.simple)
    start = soc.fixpipe.parameter_load_cycles if into is Space.FB else 0
    return max(soc.vector.least_cycles, start + size / soc.mte1.table_bytes_per_cycle)


def check_blocks(bursts: DataCopyParams) -> None:
    """The limits of a copy in whole blocks."""
    require_field("blockCount", bursts.block_count, MOST_BURSTS)
    require_field("blockLen", bursts.block_len, 65535)
    require_field("srcGap", bursts.src_gap, 65535, remedy="use data_copy_pad")
    require_field("dstGap", bursts.dst_gap, 65535, remedy="use data_copy_pad")


def check_bytes(bursts: DataCopyExtParams, width: int) -> None:
    """The limits of a copy of any length, whose elements have `width` bytes."""
    require_field("blockCount", bursts.block_count, MOST_BURSTS)
    require_field("blockLen in bytes", bursts.block_len, 2**21 - 1)
    require_field("srcGap", bursts.src_stride, 2**32 - 1)
    require_field("dstGap", bursts.dst_stride, 2**32 - 1)
    if bursts.block_len % width:
        raise illegal(f"blockLen is {bursts.block_len} bytes, which is not a whole number of elements")


class _Bursts(Instruction):
    """Rows from one memory to another. A subclass says how its fields make the rows."""

    source: Space
    target: Space
    combine: Combine | None

    @property
    def taken(self) -> Rows:
        raise NotImplementedError

    @property
    def placed(self) -> Rows:
        raise NotImplementedError

    @property
    def name(self) -> str:
        return A2.paths[self.source, self.target].name

    @property
    def pipe(self) -> Pipe:
        return A2.paths[self.source, self.target].pipe

    @property
    def action(self) -> Action:
        return Action.TRANSFER if _GM in (self.source, self.target) else Action.WORK

    def placement(self, addresses: Sequence[int]) -> int | None:
        if self.source is _GM:
            return phase_of(addresses, 1)
        return phase_of(addresses, 0) if self.target is _GM else None

    def check(self, placement: Any) -> None:
        if self.combine and self.placed.length % self.combine.dtype.itemsize:
            kind = dtype_name(self.combine.dtype)
            raise illegal(f"an atomic store of {self.placed.length} bytes is not a whole number of {kind}")

    def footprint(self) -> Sequence[Operand]:
        touches = updates if self.combine else writes
        return touches(self.target, span_of(self.placed)), reads(self.source, span_of(self.taken))

    def timing(self, placement: Any) -> Timing:
        if self.source is _GM:
            return load_timing(placement, self.taken, self.target)
        if self.target is _GM:
            return store_timing(placement, self.placed)
        part, unit = (Part.VECTOR, "vector") if self.target is Space.UB else (Part.L1_TO_L0, "fixpipe")
        work = Cost(part, on_core_copy_cycles, (self.taken.count * self.taken.length, self.target))
        return Timing(COPY_ISSUE, work, constant(part, f"{unit}.latency_cycles"))

    def execute(self, dst: Bytes, src: Bytes) -> None:
        target, source = view_of(dst, self.placed), view_of(src, self.taken)
        if self.combine:
            operation, dtype, saturates = self.combine
            store(target.view(dtype), source.view(dtype), operation, saturates)
        else:
            target[...] = source

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        store(view_of(marks[0], self.placed), view_of(marks[1], self.taken), "max" if self.combine else "")

    def atomic_mode(self) -> str:
        return self.combine.operation if self.combine else ""


class BlockCopy(_Bursts):
    """Bursts of 32 B blocks."""

    bursts: DataCopyParams

    @cached_property
    def only_moves(self) -> bool:
        return not self.combine

    @cached_property
    def taken(self) -> Rows:
        return self._rows(self.bursts.src_gap)

    @cached_property
    def placed(self) -> Rows:
        return self._rows(self.bursts.dst_gap)

    def pieces(self) -> tuple[list[Pieces], list[Pieces]]:
        """Within UB: what it writes and what it reads, in the vector unit's steps of 256 B."""
        sides = []
        for place, (count, length, pitch) in enumerate((self.placed, self.taken)):
            starts = np.add.outer(np.arange(count) * pitch, np.arange(0, length, BLOCK_BYTES)).ravel()
            sides.append(
                [Pieces(place, starts, BLOCK_BYTES, np.arange(len(starts)) * BLOCK_BYTES // REPEAT_BYTES)]
            )
        return sides[0], sides[1]

    def _rows(self, gap: int) -> Rows:
        count, blocks = self.bursts[:2]
        return Rows(count, blocks * BLOCK_BYTES, (blocks + gap) * BLOCK_BYTES)


class TableCopy(_Bursts):
    """L1 to the bias table or the fixpipe buffer, in their own units. The length is that of the source."""

    bursts: DataCopyParams
    widens: bool  # fp16 to fp32
    spare: int  # bytes of the last unit that a tile call leaves out, as its tensors end before them

    narrow_type = float16

    @property
    def unit(self) -> int:
        return TABLE_UNITS[self.target]

    @cached_property
    def taken(self) -> Rows:
        length = self.bursts.block_len * self.unit
        return Rows(self.bursts.block_count, length - self.spare, length + self.bursts.src_gap * BLOCK_BYTES)

    @cached_property
    def placed(self) -> Rows:
        length = self.taken.length * (2 if self.widens else 1)
        return Rows(self.taken.count, length, length + self.bursts.dst_gap * self.unit)

    def execute(self, dst: Bytes, src: Bytes) -> None:
        if self.widens:
            view_of(dst, self.placed).view(float32)[...] = view_of(src, self.taken).view(self.narrow_type)
        else:
            super().execute(dst, src)

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        source = view_of(marks[1], self.taken)
        if self.widens:
            source = as_elements(element_marks(source.view(float16)), float32).view(np.uint8)
        view_of(marks[0], self.placed)[...] = source


class UnalignedStore(_Bursts):
    """UB to GM, with exact lengths. Each burst starts on a block of UB."""

    bursts: DataCopyExtParams

    @cached_property
    def taken(self) -> Rows:
        count, length, gap = self.bursts[:3]
        return Rows(count, length, round_up(length, BLOCK_BYTES) + gap * BLOCK_BYTES)

    @cached_property
    def placed(self) -> Rows:
        count, length = self.bursts[:2]
        return Rows(count, length, length + self.bursts.dst_stride)


class PaddedLoad(_Bursts):
    """GM to UB, with each burst padded and then filled up to a whole block."""

    bursts: DataCopyExtParams
    width: int  # of an element; the chip moves a 64-bit type as pairs of 32 bits
    left: int  # in bytes
    right: int
    padding: int | None  # the pad register's bits; with no padding the filling repeats the first element
    gives_value: bool  # the call has a pad value

    @cached_property
    def taken(self) -> Rows:
        count, length, gap = self.bursts[:3]
        return Rows(count, length, length + gap)

    @cached_property
    def placed(self) -> Rows:
        filled = round_up(self.left + self.bursts.block_len + self.right, BLOCK_BYTES)
        return Rows(self.bursts.block_count, filled, filled + self.bursts.dst_stride * BLOCK_BYTES)

    @cached_property
    def unasked_filling(self) -> Span | None:
        count, filled, pitch = self.placed
        if not self.gives_value or self.padding is not None or filled == self.taken.length:
            return None
        return span(filled - self.taken.length, (count, pitch), start=self.taken.length)

    def execute(self, dst: Bytes, src: Bytes) -> None:
        self._copy(dst, src, self.padding)

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        self._copy(marks[0], marks[1], None if self.padding is None else 0)

    def _copy(self, dst: Bytes, src: Bytes, padding: int | None) -> None:
        target, source = view_of(dst, self.placed), view_of(src, self.taken)
        end = self.left + self.taken.length
        target[:, self.left : end] = source
        if self.placed.length > self.taken.length:
            element = f"u{self.width}"
            filling = source[:, : self.width].view(element) if padding is None else padding
            target[:, : self.left].view(element)[...] = filling
            target[:, end:].view(element)[...] = filling
