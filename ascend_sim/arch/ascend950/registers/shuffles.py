"""Register calls that move bytes, or a mask's bits, to fixed places."""

from collections.abc import Callable, Sequence

import numpy as np

from ascend_sim.arch.ascend950.registers.costs import LOGIC, SHUFFLE, Usage
from ascend_sim.arch.ascend950.registers.modes import HighLowPart
from ascend_sim.arch.ascend950.registers.operation import (
    REGISTER_BYTES,
    Form,
    Modes,
    Operation,
    Rows,
    Words,
    in_lanes,
    operation,
)
from ascend_sim.instructions.rules import illegal, require_field

NOWHERE = -1  # in a table of places: that byte is zero
_HALF = REGISTER_BYTES // 2


def places(size: int, width: int) -> np.ndarray:
    """The numbers of so many bytes, with a row for each element."""
    return np.arange(size).reshape(-1, width)


def padded(elements: np.ndarray, times: int) -> np.ndarray:
    """Each element with zeros above it, so many times as wide."""
    return np.pad(elements, ((0, 0), (0, (times - 1) * elements.shape[1])), constant_values=NOWHERE)


def interleaved(width: int) -> np.ndarray:
    """The elements of two registers in turn."""
    return places(2 * REGISTER_BYTES, width).reshape(2, -1, width).swapaxes(0, 1)


def deinterleaved(width: int) -> np.ndarray:
    """The even elements of two registers, and then the odd ones."""
    return places(2 * REGISTER_BYTES, width).reshape(-1, 2, width).swapaxes(0, 1)


def taken(rows: np.ndarray, table: np.ndarray) -> np.ndarray:
    picked = rows.take(table, axis=1)
    return picked * (table != NOWHERE) if table.min() == NOWHERE else picked


def untaken(live: np.ndarray, table: np.ndarray, size: int) -> np.ndarray:
    """Which of `size` bytes `taken` brings to a live place."""
    needed = np.zeros((len(live), size + 1), bool)
    steps, bytes_ = np.nonzero(live)
    needed[steps, table[bytes_]] = True
    return needed[:, :size]


def joined(registers: Sequence[Rows]) -> np.ndarray:
    return registers[0] if len(registers) == 1 else np.hstack(np.broadcast_arrays(*registers))


def put_split(results: Sequence[Rows], rows: np.ndarray) -> None:
    for place, result in enumerate(results):
        result[...] = rows[:, place * REGISTER_BYTES : (place + 1) * REGISTER_BYTES]


class Shuffle(Operation):
    """`table` has each result byte's place in the sources. `finish` may then change the bytes."""

    def __init__(
        self,
        table: np.ndarray,
        sources: int,
        usage: Usage = SHUFFLE,
        makes_mask: bool = False,
        finish: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        self._table, self._sources, self._finish = table.ravel(), sources, finish
        self.usage, self.makes_mask, self.results = usage, makes_mask, table.size // REGISTER_BYTES

    def run(self, sources: Sequence[Rows], results: Sequence[Rows], words: Words) -> None:
        moved = taken(joined(sources[: self._sources]), self._table)
        put_split(results, self._finish(moved) if self._finish else moved)

    def spread(self, marks: Sequence[Rows], results: Sequence[Rows], values: Sequence[Rows]) -> None:
        put_split(results, taken(joined(marks[: self._sources]), self._table))

    def needs(self, live: Sequence[Rows], bounds: Sequence[Rows], is_exact: bool) -> list[Rows]:
        return np.hsplit(untaken(joined(live), self._table, self._sources * REGISTER_BYTES), self._sources)

    def bound(self, bounds: Sequence[Rows], results: Sequence[Rows], words: Words) -> None:
        if not self._finish:
            self.run(bounds, results, words)


class _Broadcast(Shuffle):
    """One lane, to all that the mask picks."""

    def __init__(self, form: Form) -> None:
        self._width, registers = form.element.width, form.element.registers
        lane = places(REGISTER_BYTES, self._width)[-1 if _is_high(form) else 0]
        table = np.add.outer(REGISTER_BYTES * np.arange(registers), np.tile(lane, form.element.lanes))
        super().__init__(table, registers)
        self.mask = registers

    def zero_inactive(self, mask: Rows, results: Sequence[Rows]) -> None:
        for rows in results:
            rows.view(f"u{self._width}")[...] *= mask[:, :: self._width]

    def is_full(self, mask: Rows) -> bool:
        return bool(mask[:, :: self._width].all())

    def spread(self, marks: Sequence[Rows], results: Sequence[Rows], values: Sequence[Rows]) -> None:
        super().spread(marks, results, values)
        self.zero_inactive(values[-1], results)

    def needs(self, live: Sequence[Rows], bounds: Sequence[Rows], is_exact: bool) -> list[Rows]:
        active = in_lanes(bounds[-1][:, :: self._width], self._width)
        return [*super().needs([rows & active for rows in live], bounds, is_exact), live[0]]


def _is_high(form: Form) -> bool:
    return form.modes[0] == HighLowPart["HIGHEST"]


@operation("broadcast")
def _broadcast(form: Form, modes: Modes) -> Operation:
    return _Broadcast(form)


@operation("interleave", "deinterleave", "mask_interleave", "mask_deinterleave")
def _interleave(form: Form, modes: Modes) -> Operation:
    table = (deinterleaved if "deinterleave" in form.name else interleaved)(form.element.width)
    return Shuffle(table, 2, makes_mask=form.name.startswith("mask"))


@operation("pack", "mask_pack")
def _pack(form: Form, modes: Modes) -> Operation:
    """The low half of each element."""
    width = (
        1
        if form.name == "mask_pack"
        else _narrow_width(form.element.dtype.itemsize, form.source.dtype.itemsize)
    )
    halves = [places(REGISTER_BYTES, 2 * width)[:, :width].ravel(), np.full(_HALF, NOWHERE)]
    return Shuffle(np.hstack(halves[:: -1 if _is_high(form) else 1]), 1, makes_mask=form.name == "mask_pack")


@operation("unpack", "mask_unpack")
def _unpack(form: Form, modes: Modes) -> Operation:
    is_mask = form.name == "mask_unpack"
    width = 1 if is_mask else _narrow_width(form.source.dtype.itemsize, form.element.dtype.itemsize)
    elements = places(_HALF, width) + _HALF * _is_high(form)
    if is_mask or form.source.dtype.kind != "i":
        return Shuffle(padded(elements, 2), 1, makes_mask=is_mask)
    # The element is brought to both halves, and shifting the upper one down leaves its sign above it.
    return Shuffle(
        np.tile(elements, 2), 1, finish=lambda x: (x.view(f"i{2 * width}") >> 8 * width).view(np.uint8)
    )


def _narrow_width(narrow: int, wide: int) -> int:
    if wide != 2 * narrow:
        raise illegal("pack halves the width of its elements, and unpack doubles it")
    return narrow


@operation("mask_from_bits")
def _mask_from_bits(form: Form, modes: Modes) -> Operation:
    """A bit of the register for each lane, from the piece that the mode numbers."""
    width, lanes = form.source.width, form.source.lanes
    require_field(
        "the offset of MaskGenWithRegTensor", form.modes[0], 8 * width - 1, remedy="use a lower one"
    )
    bits = np.repeat(np.arange(lanes) + form.modes[0] * lanes, width)
    shifts = (bits % 8).astype(np.uint8)
    return Shuffle(bits // 8, 1, SHUFFLE._replace(beats=4), makes_mask=True, finish=lambda x: x >> shifts & 1)


@operation("mask_move")
def _mask_move(form: Form, modes: Modes) -> Operation:
    return Shuffle(np.arange(REGISTER_BYTES), 1, LOGIC, makes_mask=True)
