"""The instructions that reduce. Neighbours are combined as a tree, which rounds at each level."""

from collections.abc import Callable, Hashable, Sequence
from enum import IntEnum, StrEnum
from functools import cached_property, reduce
from typing import Any

import numpy as np

from ascend_sim.arch.a2.selection.forms import MOST_REPEATS, lanes_of, require_strides, walks
from ascend_sim.arch.a2.selection.results import WORD_BYTES, WRITES_WORD
from ascend_sim.arch.a2.table import enumeration
from ascend_sim.arch.a2.vector.lanes import Elements, Lanes, Strides, consecutive, elements, spans_of
from ascend_sim.arch.a2.vector.lanewise import vector_timing
from ascend_sim.arch.a2.vector.own_source import Pieces
from ascend_sim.arch.a2.vector.saturation import saturated
from ascend_sim.arch.a2.vector.special_values import larger, smaller
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.footprint import Bytes, Operand, reads, writes
from ascend_sim.instructions.marks import as_elements, element_marks
from ascend_sim.instructions.rules import require_field
from ascend_sim.layout.dtypes import DType, float32, uint32
from ascend_sim.layout.layout import ceil_div


@enumeration()
class ReduceType(IntEnum):
    """What a reduction computes."""

    SUM = 0
    MAX = 1
    MIN = 2


@enumeration()
class ReduceOrder(IntEnum):
    """What a maximum or minimum stores for each repeat. An index is an unsigned integer's bits."""

    ORDER_VALUE_INDEX = 0
    ORDER_INDEX_VALUE = 1
    ORDER_ONLY_VALUE = 2
    ORDER_ONLY_INDEX = 3


class Scope(StrEnum):
    """The lanes that give one result, by the start of the instruction's name."""

    PAIR = "VCP"
    BLOCK = "VCG"
    REPEAT = "VC"


_EXTREMES = {ReduceType.MAX: np.maximum, ReduceType.MIN: np.minimum}
_ORDERED = {ReduceType.MAX: larger, ReduceType.MIN: smaller}
_IDENTITY = {ReduceType.SUM: 0, ReduceType.MAX: -np.inf, ReduceType.MIN: np.inf}


def index_type(dtype: DType) -> DType:
    """The type of an index that is stored beside a value."""
    return np.dtype(f"u{dtype.itemsize}")


def _tree(combine: Callable[[np.ndarray, np.ndarray], np.ndarray], groups: np.ndarray) -> np.ndarray:
    """Along the last axis, whose length is a power of two."""
    while groups.shape[-1] > 1:
        groups = combine(groups[..., 0::2], groups[..., 1::2])
    return groups[..., 0]


def _saturating_add(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return saturated(first + second)


class _Reduction(Instruction):
    kind: ReduceType
    dtype: DType
    lanes: Lanes
    strides: Strides  # the source's
    saturates: bool

    pipe = Pipe.V

    @cached_property
    def _source(self) -> Elements:
        return elements(self.lanes, lanes_of(self.dtype), self.dtype, self.strides)

    @cached_property
    def _active(self) -> np.ndarray:
        return self.lanes.active(lanes_of(self.dtype))

    def placement(self, addresses: Sequence[int]) -> Hashable:
        return addresses[1]

    def check(self, placement: int) -> None:
        require_field("repeatTimes", self.lanes.repeat_times, MOST_REPEATS * self.count)
        require_strides([self.strides], 65535, 65535)

    def _name(self, scope: Scope) -> str:
        return scope + ("ADD" if self.kind is ReduceType.SUM else self.kind.name)

    def _timing(self, scope: Scope, repeats: int, address: int) -> Timing:
        if scope is Scope.PAIR or (scope is Scope.BLOCK and self.dtype == float32):
            rate = "simple"
        else:
            rate = "whole_sum_32" if self.kind is ReduceType.SUM and self.dtype == float32 else "reduce"
        return vector_timing(rate, repeats, None, walks([address], [self.strides]))

    def _values(self, src: Bytes) -> np.ndarray:
        """A (repeat, lane) table, with the identity in the lanes that are masked off."""
        table = np.full(self._active.shape, _IDENTITY[self.kind], self.dtype)
        table[self._active] = self._source.get(src)
        return table

    def _reduced(self, groups: np.ndarray) -> np.ndarray:
        """Along the last axis. A sum saturates at each level, and an extreme only when it is stored."""
        if self.kind is ReduceType.SUM:
            return _tree(_saturating_add if self.saturates else np.add, groups)
        best = _tree(_EXTREMES[self.kind], groups)
        return best if best.all() else _tree(_ORDERED[self.kind], groups)  # only zeros need their signs

    def _as_stored(self, results: np.ndarray) -> np.ndarray:
        """Their bits."""
        results = saturated(results) if self.saturates else results
        return np.ascontiguousarray(results).view(index_type(results.dtype))

    def _marks(self, src: Bytes) -> np.ndarray:
        table = np.zeros(self._active.shape, np.uint8)
        table[self._active] = element_marks(self._source.get(src))
        return table

    def _holds(self, table: np.ndarray, best: np.ndarray) -> np.ndarray:
        """Which lanes hold the extreme. A NaN wins."""
        return self._active & ((table == best) | np.isnan(table))

    def _note_extreme(self, register: Bytes, table: np.ndarray) -> None:
        best = _EXTREMES[self.kind].reduce(table, axis=None, keepdims=True)
        if not best.all():
            best = reduce(_ORDERED[self.kind], self._reduced(table)[:, None])
        register[:WORD_BYTES].view(uint32)[:] = (
            self._as_stored(best).item(),
            self._holds(table, best).argmax(),
        )


class Fold(_Reduction):
    """One result for each pair, block or repeat that has an active lane.

    Its operands are dst and src, and for a repeat's maximum or minimum the register of the extreme.
    """

    scope: Scope
    dst_stride: int  # counts one repeat's worth of results
    order: ReduceOrder = ReduceOrder.ORDER_ONLY_VALUE
    count: int = 1

    @property
    def name(self) -> str:
        return self._name(self.scope)

    @property
    def finds_extreme(self) -> bool:
        """Whether it has the register as an operand."""
        return self.scope is Scope.REPEAT and self.kind is not ReduceType.SUM

    @property
    def result_type(self) -> DType:
        """That of the values that it stores."""
        return self.dtype

    @property
    def group(self) -> int:
        """The lanes that give one result."""
        sizes = {Scope.PAIR: 2, Scope.BLOCK: BLOCK_BYTES // self.dtype.itemsize}
        return sizes.get(self.scope, lanes_of(self.dtype))

    @cached_property
    def _record(self) -> DType:
        """One result, as an unsigned integer of its size."""
        if self.order is ReduceOrder.ORDER_ONLY_INDEX:
            return uint32
        fields = 1 if self.order is ReduceOrder.ORDER_ONLY_VALUE else 2
        return np.dtype(f"u{fields * self.result_type.itemsize}")

    @cached_property
    def _stored(self) -> np.ndarray:
        """A (repeat, group) table that is true where a result is written."""
        return np.asarray(self._by_group(self._active).any(axis=2))

    @cached_property
    def _target(self) -> Elements:
        stored, width = self._stored, self._record.itemsize
        step = self.dst_stride * stored.shape[1]
        index = np.add.outer(np.arange(len(stored)) * step, np.arange(stored.shape[1]))[stored]
        if np.array_equal(index, np.arange(len(index))):
            return consecutive(self._record, len(index))
        if self.lanes.counts:
            spans = spans_of(index, width)
        else:
            spans = spans_of(np.flatnonzero(stored[0]), width, (len(stored), step * width))
        return Elements(self._record, index, max(each.end for each in spans), spans)

    def check(self, placement: int) -> None:
        super().check(placement)
        require_field("the destination's repeat stride", self.dst_stride, 65535)

    def footprint(self) -> Sequence[Operand]:
        of_one_repeat = self._stored.shape[1] * self._record.itemsize
        dst = writes(Space.UB, *self._target.spans, alignment=min(of_one_repeat, BLOCK_BYTES))
        return [dst, reads(Space.UB, *self._source.spans), *[WRITES_WORD] * self.finds_extreme]

    def timing(self, placement: int) -> Timing:
        return self._timing(self.scope, len(self._active), placement)

    def execute(self, dst: Bytes, src: Bytes, register: Bytes | None = None) -> None:
        if not self._stored.any():
            return
        table = self._values(src)
        best = self._reduced(self._by_group(table))
        records = self._as_stored(best)
        if self.order is not ReduceOrder.ORDER_ONLY_VALUE:
            records = self._with_index(records, self._holds(table, best).argmax(axis=1, keepdims=True))
        self._target.put(dst, records[self._stored])
        if register is not None:
            self._note_extreme(register, table)

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        carried = self._by_group(self._marks(marks[1])).max(axis=2)[self._stored]
        self._target.put(marks[0], as_elements(carried, self._record))
        if self.finds_extreme:
            marks[2][:WORD_BYTES] = carried.max(initial=0)

    def pieces(self) -> tuple[list[Pieces], list[Pieces]]:
        """What it writes, and what it reads."""
        return [Pieces.of_elements(0, self._target, self._stored)], [
            Pieces.of_elements(1, self._source, self._active)
        ]

    def _by_group(self, table: np.ndarray) -> np.ndarray:
        return table.reshape(len(table), lanes_of(self.dtype) // self.group, self.group)

    def _with_index(self, values: np.ndarray, lanes: np.ndarray) -> np.ndarray:
        if self.order is ReduceOrder.ORDER_ONLY_INDEX:
            return lanes
        fields = [values, lanes.astype(values.dtype)]
        if self.order is ReduceOrder.ORDER_INDEX_VALUE:
            fields.reverse()
        return np.hstack(fields).view(self._record)


class Accumulate(_Reduction):
    """Reduces all repeats into a register. Its operands are the register and src."""

    in_passes: bool  # later passes fold the repeats' results as a tree; otherwise they add up in sequence

    @property
    def name(self) -> str:
        return self._name(Scope.REPEAT)

    def footprint(self) -> Sequence[Operand]:
        return (WRITES_WORD, reads(Space.UB, *self._source.spans))

    def timing(self, placement: int) -> Timing:
        repeats = len(self._active)
        if self.in_passes and repeats > 1:
            repeats += ceil_div(repeats, lanes_of(self.dtype))
        return self._timing(Scope.REPEAT, repeats, placement)

    def execute(self, register: Bytes, src: Bytes) -> None:
        table = self._values(src)
        if self.kind is not ReduceType.SUM:
            self._note_extreme(register, table)
            return
        sums = self._reduced(table)
        if self.in_passes:
            padding = (1 << (len(sums) - 1).bit_length()) - len(sums)
            total = self._reduced(np.pad(sums, (0, padding)))
        elif self.saturates:
            total = reduce(_saturating_add, sums[:, None])[0]
        else:
            total = np.add.accumulate(sums)[-1]
        register[:WORD_BYTES] = 0
        register[:WORD_BYTES].view(self.dtype)[0] = total

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        marks[0][:WORD_BYTES] = self._marks(marks[1]).max()
