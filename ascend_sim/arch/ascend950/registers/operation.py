"""What all register calls have in common, and how a call's name and template arguments become one."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ascend_sim.arch.ascend950.numerics.control import Control
from ascend_sim.arch.ascend950.registers.costs import Usage
from ascend_sim.layout.dtypes import DType, uint8

REGISTER_BYTES = 256

# One register of each step of a batch, as [steps, 256] bytes; or [1, 256] if they all have the same.
# A mask register has a byte of 0 or 1 for each of its bits.
Rows = np.ndarray
# Three numbers of each step: an address or a scalar's bits; a count or a stride; and what ordering needs.
Words = np.ndarray


class Element(NamedTuple):
    """A register's type. RegTraitNumTwo has the low halves in one register, and the high in another."""

    dtype: DType
    registers: int = 1

    @property
    def width(self) -> int:
        """The bytes of a lane in each register."""
        return self.dtype.itemsize // self.registers

    @property
    def lanes(self) -> int:
        return REGISTER_BYTES // self.width


class Form(NamedTuple):
    """A register call with its template arguments. `element` is the destination's."""

    name: str
    element: Element = Element(uint8)
    source: Element = Element(uint8)
    modes: tuple[int, ...] = (0, 0, 0)


class Modes(NamedTuple):
    """The core's registers that a vector function reads."""

    control: Control
    mask: int


class Operation:
    """It works on a batch of steps at once. Each method writes into the arrays of `results`."""

    usage: Usage
    results: int = 1
    mask: int | None = None  # the place among its sources of the mask that picks its lanes
    makes_mask: bool = False
    picks_any_lane: bool = False  # so all that it may pick count as live
    has_scalar: bool = False  # in the first word

    def run(self, sources: Sequence[Rows], results: Sequence[Rows], words: Words) -> None:
        raise NotImplementedError

    def zero_inactive(self, mask: Rows, results: Sequence[Rows]) -> None:
        """It follows `run`, unless the mask is known to be full."""

    def is_full(self, mask: Rows) -> bool:
        return False

    def spread(self, marks: Sequence[Rows], results: Sequence[Rows], values: Sequence[Rows]) -> None:
        """Carry the marks on uninitialised bytes. `values` are the sources' own."""
        raise NotImplementedError

    def needs(self, live: Sequence[Rows], bounds: Sequence[Rows], is_exact: bool) -> list[Rows]:
        """Which bytes of each source matter, if those of `live` matter in the results.

        `bounds` has a 1 for each bit of a source mask that may be set. `is_exact` if its mask is just that.
        """
        raise NotImplementedError

    def bound(self, bounds: Sequence[Rows], results: Sequence[Rows], words: Words) -> None:
        """Clear the bits of a result mask that are sure to be clear."""


Maker = Callable[[Form, Modes], Operation]
_MAKERS: dict[str, Maker] = {}


def operation(*names: str) -> Callable[[Maker], Maker]:
    """Enter what makes the operations of these names. It raises KernelError for a form the chip lacks."""

    def enter(maker: Maker) -> Maker:
        _MAKERS.update(dict.fromkeys(names, maker))
        return maker

    return enter


@cache
def operation_of(form: Form, modes: Modes) -> Operation:
    return _MAKERS[form.name](form, modes)


def lanes_of(registers: Sequence[Rows], element: Element) -> np.ndarray:
    """One register, or a pair, as [steps, lanes] elements."""
    if element.registers == 1:
        return registers[0].view(element.dtype)
    halves = np.broadcast_arrays(*(each.view(f"u{element.width}") for each in registers[:2]))
    return np.stack(halves, -1).view(element.dtype)[..., 0]


def put_lanes(registers: Sequence[Rows], element: Element, values: np.ndarray) -> None:
    """The reverse of `lanes_of`."""
    if element.registers == 1:
        registers[0].view(element.dtype)[...] = values
        return
    halves = np.ascontiguousarray(values, element.dtype)[..., None].view(f"u{element.width}")
    for place, register in enumerate(registers[:2]):
        register.view(halves.dtype)[...] = halves[..., place]


def scalars_of(words: Words, dtype: DType) -> np.ndarray:
    """Each step's scalar, as [steps, 1]."""
    return words[:, :1].astype(f"u{dtype.itemsize}").view(dtype)


def by_lane(rows: Rows, width: int) -> np.ndarray:
    """As [steps, lanes, bytes of a lane]."""
    return rows.reshape(len(rows), -1, width)


def worst_in_lane(rows: Rows, width: int, first: int = 0, size: int = 0) -> np.ndarray:
    """The largest of `size` bytes in each lane, as [steps, lanes]."""
    return np.maximum.reduce([rows[:, byte::width] for byte in range(first, first + (size or width))])


def in_lanes(lanes: np.ndarray, width: int, first: int = 0, size: int = 0) -> Rows:
    """The reverse of `worst_in_lane`. A lane's other bytes are 0."""
    rows = np.zeros((len(lanes), lanes.shape[1] * width), lanes.dtype)
    for byte in range(first, first + (size or width)):
        rows[:, byte::width] = lanes
    return rows
