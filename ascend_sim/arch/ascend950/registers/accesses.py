"""What the loads and stores of a vector function have in common."""

from collections.abc import Sequence
from enum import Flag, auto

import numpy as np

from ascend_sim.arch.ascend950.registers.costs import BARRIER, LOAD, STORE
from ascend_sim.arch.ascend950.registers.modes import MemType
from ascend_sim.arch.ascend950.registers.operation import (
    REGISTER_BYTES,
    Form,
    Modes,
    Operation,
    Rows,
    Words,
    operation,
)
from ascend_sim.arch.ascend950.registers.shuffles import joined, put_split, taken, untaken
from ascend_sim.hardware.units import BLOCK_BYTES
from ascend_sim.layout.dtypes import DType

BANK_GROUPS = 8
LEAST_BEATS = 2  # of an access that is not contiguous
_SUB_BANKS, _SUB_BANK_BYTES = 64, 8


class Lane(Flag):
    """The ways to UB that LocalMemBar orders, by the names of MemType."""

    VEC_STORE = auto()
    VEC_LOAD = auto()
    SCALAR_STORE = auto()
    SCALAR_LOAD = auto()
    VEC_ALL = VEC_STORE | VEC_LOAD
    SCALAR_ALL = SCALAR_STORE | SCALAR_LOAD


class Access(Operation):
    """Each step touches `size` bytes of UB: by default those from the address in its first word on."""

    dtype: DType
    size: int
    lane: Lane
    alignment = BLOCK_BYTES
    is_contiguous = True
    index: range = range(0)  # the places of the sources that say where the bytes lie
    index_width = bytes_per_index = 0
    follows_ar = False  # the AR register says where

    def addresses(self, sources: Sequence[Rows], words: Words) -> np.ndarray:
        """As [steps, size]."""
        return bases_of(words) + np.arange(self.size)

    def active(self, sources: Sequence[Rows], words: Words) -> np.ndarray | None:
        """Which of those bytes it really touches, if not all."""
        return None

    def beats(self, addresses: np.ndarray, active: np.ndarray) -> list[int]:
        """The cycles that each step holds UB for, if it is not contiguous."""
        raise NotImplementedError


class Load(Access):
    """`table` has for each byte of the results its place among the bytes that are read."""

    lane, usage = Lane.VEC_LOAD, LOAD

    def __init__(self, dtype: DType, size: int, table: np.ndarray) -> None:
        self.dtype, self.size, self.results = dtype, size, table.size // REGISTER_BYTES
        self._table = table.ravel()
        self._is_plain = np.array_equal(self._table, np.arange(size))

    def deal(self, data: np.ndarray, results: Sequence[Rows], are_marks: bool = False) -> None:
        if results:
            put_split(results, data if self._is_plain else taken(data, self._table))

    def used(self, live: Sequence[Rows]) -> np.ndarray:
        """Which of the bytes that it reads reach a live one."""
        return joined(live) if self._is_plain else untaken(joined(live), self._table, self.size)


class Store(Access):
    """For each byte that is written, `table` has its place in the sources, and `picked_by` its mask bit."""

    lane, usage, results = Lane.VEC_STORE, STORE, 0

    def __init__(
        self, dtype: DType, table: np.ndarray, sources: int, picked_by: np.ndarray | None = None
    ) -> None:
        self.dtype, self.size = dtype, table.size
        self._table, self.sources = table.ravel(), sources
        self._picked_by = None if picked_by is None else picked_by.ravel()
        self._is_plain = np.array_equal(self._table, np.arange(sources * REGISTER_BYTES))
        self.mask = None if picked_by is None else sources

    def active(self, sources: Sequence[Rows], words: Words) -> np.ndarray | None:
        return None if self._picked_by is None else sources[-1].take(self._picked_by, axis=1) > 0

    def data(self, sources: Sequence[Rows], words: Words, are_marks: bool = False) -> np.ndarray:
        rows = joined(sources[: self.sources])
        return rows if self._is_plain else rows.take(self._table, axis=1)

    def stored(self, written: np.ndarray) -> list[Rows]:
        """Which bytes of the sources reach those that it writes."""
        size = self.sources * REGISTER_BYTES
        return np.hsplit(written if self._is_plain else untaken(written, self._table, size), self.sources)


class Barrier(Operation):
    """Accesses of `later` that follow it wait for those of `earlier` before it."""

    usage, results = BARRIER, 0

    def __init__(self, earlier: Lane, later: Lane) -> None:
        self.earlier, self.later = earlier, later


@operation("barrier")
def _barrier(form: Form, modes: Modes) -> Operation:
    return Barrier(*(Lane[MemType(mode).name] for mode in form.modes[:2]))


def bases_of(words: Words) -> np.ndarray:
    """Each step's address, as [steps, 1]."""
    return words[:, :1].astype(np.int64)


def block_beats(addresses: np.ndarray, active: np.ndarray) -> list[int]:
    """A group of banks serves a block a cycle. The manual's best rate is half a register's."""
    return _most_in_a_bank(addresses // BLOCK_BYTES, active, BANK_GROUPS)


def element_beats(addresses: np.ndarray, active: np.ndarray) -> list[int]:
    """Gathers and scatters meet in sub-banks."""
    return _most_in_a_bank(addresses // _SUB_BANK_BYTES, active, _SUB_BANKS)


def _most_in_a_bank(rows: np.ndarray, active: np.ndarray, banks: int) -> list[int]:
    rows = np.sort(np.where(active, rows, -1), axis=1)
    steps, places = np.nonzero(np.diff(rows, axis=1, prepend=-1) > 0)  # two accesses of one row are one
    counts = np.bincount(steps * banks + rows[steps, places] % banks, minlength=len(rows) * banks)
    return np.maximum(counts.reshape(-1, banks).max(axis=1), LEAST_BEATS).tolist()
