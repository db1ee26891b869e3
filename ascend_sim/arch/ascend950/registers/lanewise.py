"""Register calls in which each lane's result comes from the same lane of the sources."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from ascend_sim.arch.a2.vector.special_values import replace_nans
from ascend_sim.arch.ascend950.registers.costs import Usage
from ascend_sim.arch.ascend950.registers.operation import (
    Element,
    Operation,
    Rows,
    Words,
    in_lanes,
    lanes_of,
    put_lanes,
    scalars_of,
    worst_in_lane,
)
from ascend_sim.layout.dtypes import DType, uint8


class Slot(NamedTuple):
    """Where an operand lies in a lane: it is element number `place` of those that would fit."""

    element: Element
    place: int = 0

    @property
    def first_byte(self) -> int:
        return self.place * self.element.width


MASK_BIT = Slot(Element(uint8))  # an element goes by the lowest of its bits


class Lanewise(Operation):
    """`compute` gets an array for each of `sources`, then any scalar, and gives one for each of `targets`.

    With `is_masked`, a mask follows the sources, and the lanes that it leaves out become zero.
    """

    def __init__(
        self,
        compute: Callable[..., np.ndarray | tuple[np.ndarray, ...]],
        targets: Sequence[Slot],
        sources: Sequence[Slot],
        usage: Usage,
        scalar: DType | None = None,
        is_masked: bool = True,
        makes_nans: bool = False,
    ) -> None:
        self._compute, self._targets, self._sources = compute, targets, sources
        self._scalar, self._makes_nans = scalar, makes_nans
        self._width = max(slot.element.width for slot in (*targets, *sources))
        # The mask is for the source's elements, so for a narrow one it has the bit of that one's place.
        self._mask_byte = sources[0].first_byte if sources else 0
        self.usage, self.has_scalar = usage, scalar is not None
        self.results = sum(slot.element.registers for slot in targets)
        self.makes_mask = MASK_BIT is targets[0]
        self.mask = sum(slot.element.registers for slot in sources) if is_masked else None

    def run(self, sources: Sequence[Rows], results: Sequence[Rows], words: Words) -> None:
        arguments = [
            self._part(lanes_of(rows, slot.element), slot) for slot, rows in _each(self._sources, sources)
        ]
        if self._scalar is not None:
            arguments.append(scalars_of(words, self._scalar))
        computed = self._compute(*arguments)
        each = computed if isinstance(computed, tuple) else (computed,)
        for (slot, rows), values in zip(_each(self._targets, results), each, strict=True):
            if slot.element.width == self._width:
                put_lanes(rows, slot.element, values)
            else:
                rows[0][...] = 0
                self._part(rows[0].view(slot.element.dtype), slot)[...] = values
            if self._makes_nans:
                replace_nans(rows[0].view(slot.element.dtype).reshape(-1))

    def zero_inactive(self, mask: Rows, results: Sequence[Rows]) -> None:
        for rows in results:
            rows.view(f"u{self._width}")[...] *= self._active(mask)

    def is_full(self, mask: Rows) -> bool:
        return bool(self._active(mask).all())

    def spread(self, marks: Sequence[Rows], results: Sequence[Rows], values: Sequence[Rows]) -> None:
        carried = reduce(np.maximum, self._lanes_of(self._sources, marks), self._nothing(uint8))
        if self.mask is not None:
            carried = np.maximum(carried * self._active(values[self.mask]), self._active(marks[self.mask]))
        for rows, spread in zip(results, self._rows_of(self._targets, carried), strict=True):
            rows[...] = spread

    def needs(self, live: Sequence[Rows], bounds: Sequence[Rows], is_exact: bool) -> list[Rows]:
        wanted = reduce(np.maximum, self._lanes_of(self._targets, live))
        if self.mask is None:
            return self._rows_of(self._sources, wanted)
        of_sources = self._rows_of(self._sources, wanted & self._active(bounds[self.mask]))
        return [*of_sources, in_lanes(wanted, self._width, self._mask_byte, 1)]

    def bound(self, bounds: Sequence[Rows], results: Sequence[Rows], words: Words) -> None:
        if self.mask is not None:
            results[0][...] = in_lanes(self._active(bounds[self.mask]), self._width, 0, 1)

    def _active(self, mask: Rows) -> np.ndarray:
        return mask[:, self._mask_byte :: self._width]

    def _nothing(self, dtype: DType) -> np.ndarray:
        return np.zeros((1, 256 // self._width), dtype)

    def _part(self, elements: np.ndarray, slot: Slot) -> np.ndarray:
        in_lane = self._width // slot.element.width
        return elements if in_lane == 1 else elements[:, slot.place :: in_lane]

    def _lanes_of(self, slots: Sequence[Slot], registers: Sequence[Rows]) -> Iterator[np.ndarray]:
        for slot, own in _each(slots, registers):
            yield from (worst_in_lane(rows, self._width, slot.first_byte, slot.element.width) for rows in own)

    def _rows_of(self, slots: Sequence[Slot], lanes: np.ndarray) -> list[Rows]:
        return [
            in_lanes(lanes, self._width, slot.first_byte, slot.element.width)
            for slot in slots
            for _ in range(slot.element.registers)
        ]


class Selection(Operation):
    """The first source where the mask is set, and the second elsewhere. Only the one taken matters."""

    def __init__(self, element: Element, usage: Usage, makes_mask: bool = False) -> None:
        self._width, self.usage, self.makes_mask = element.width, usage, makes_mask
        self.results = element.registers
        self.mask = 2 * element.registers

    def run(self, sources: Sequence[Rows], results: Sequence[Rows], words: Words) -> None:
        word, picks = f"u{self._width}", sources[-1][:, :: self._width]
        for rows, first, second in zip(results, sources, sources[self.results :], strict=False):
            rows.view(word)[...] = np.where(picks, first.view(word), second.view(word))

    def spread(self, marks: Sequence[Rows], results: Sequence[Rows], values: Sequence[Rows]) -> None:
        self.run([*marks[:-1], values[-1]], results, np.empty(0))
        for rows in results:
            np.maximum(rows, in_lanes(marks[-1][:, :: self._width], self._width), out=rows)

    def needs(self, live: Sequence[Rows], bounds: Sequence[Rows], is_exact: bool) -> list[Rows]:
        picks = in_lanes(bounds[-1][:, :: self._width], self._width)
        of_second = [rows & ~picks for rows in live] if is_exact else live
        wanted = worst_in_lane(reduce(np.maximum, live), self._width)
        return [*(rows & picks for rows in live), *of_second, in_lanes(wanted, self._width, 0, 1)]

    def bound(self, bounds: Sequence[Rows], results: Sequence[Rows], words: Words) -> None:
        results[0][...] = bounds[0] & bounds[2] | bounds[1]


def _each(slots: Sequence[Slot], registers: Sequence[Rows]) -> Iterator[tuple[Slot, Sequence[Rows]]]:
    first = 0
    for slot in slots:
        yield slot, registers[first : first + slot.element.registers]
        first += slot.element.registers
