"""Finds the bytes of UB that a vector function really uses.

A load always reads a whole register, so a loop's tail runs past its tensor. Only the bytes that reach a store
through lanes that the masks may leave on are held against other pipes and against what was never written.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ascend_sim.arch.ascend950.registers.accesses import Access, Lane, Load, Store, bases_of
from ascend_sim.arch.ascend950.registers.operation import REGISTER_BYTES, Rows, Words
from ascend_sim.arch.ascend950.registers.program import UNDEFINED, Batch, Selector


class Touches(NamedTuple):
    """The bytes of one batch of accesses, as [steps, size]."""

    batch: Batch
    operation: Access
    addresses: np.ndarray | None  # None if the data decides them
    active: np.ndarray  # those that it may touch
    used: np.ndarray  # those of them that matter
    is_exact: bool  # it is sure to touch those that it may


class Liveness:
    """`known` has the static rows of the register file, and for every other mask the bits that may be set."""

    def __init__(self, batches: Sequence[Batch], rows: int, static_rows: int, words: Words) -> None:
        self._static_rows, self._words = static_rows, words
        self.known = np.ones((rows, REGISTER_BYTES), np.uint8)
        for batch in batches:
            self._go_forward(batch)
        self.is_exact = True  # no byte is taken to be live just because the data might make it so
        self._live = np.zeros((rows, REGISTER_BYTES), bool)
        found = [self._go_back(batch) for batch in reversed(batches) if not batch.is_static]
        self.touches = [each for each in reversed(found) if each]
        self.uses_undefined = bool(self._live[UNDEFINED].any())

    def is_static(self, selector: Selector) -> bool:
        is_slice = isinstance(selector, slice)
        least, most = (selector.start, selector.stop - 1) if is_slice else (selector.min(), selector.max())  # type: ignore[union-attr]
        return bool(least > UNDEFINED and most < self._static_rows)

    def _go_forward(self, batch: Batch) -> None:
        operation = batch.operation
        if not (batch.is_static or operation.makes_mask):
            return
        sources, results = (
            [self.known[each] for each in batch.sources],
            [self.known[each] for each in batch.results],
        )
        if not batch.is_static:
            operation.bound(sources, results, self._words[batch.steps])
            return
        operation.run(sources, results, self._words[batch.steps])
        if operation.mask is not None:
            operation.zero_inactive(sources[operation.mask], results)

    def _go_back(self, batch: Batch) -> Touches | None:
        operation, live = batch.operation, [self._live[each] for each in batch.results]
        is_exact = operation.mask is None or self.is_static(batch.sources[operation.mask])
        self.is_exact &= is_exact and not operation.picks_any_lane
        if isinstance(operation, Access):
            return self._touches(batch, operation, live, is_exact)
        if batch.sources and any(rows.any() for rows in live):
            bounds = [self.known[each] > 0 for each in batch.sources]
            for selector, needed in zip(batch.sources, operation.needs(live, bounds, is_exact), strict=True):
                self._note(selector, needed)
        return None

    def _touches(self, batch: Batch, operation: Access, live: list[Rows], is_exact: bool) -> Touches:
        sources, words = [self.known[each] for each in batch.sources], self._words[batch.steps]
        active = operation.active(sources, words)
        used = active = np.broadcast_to(True if active is None else active, (len(words), operation.size))
        if isinstance(operation, Load) and operation.lane is Lane.VEC_LOAD and operation.size:
            used = active & operation.used(live)
        elif isinstance(operation, Store) and operation.sources:
            for selector, needed in zip(batch.sources, operation.stored(active), strict=False):
                self._note(selector, needed)
        if operation.index or operation.mask is not None:
            self._note_deciding(batch, operation, used, is_exact)
        is_known = not operation.follows_ar and all(self.is_static(batch.sources[x]) for x in operation.index)
        addresses = operation.addresses(sources, words) if is_known else None
        return Touches(batch, operation, addresses, active, used, is_exact)

    def _note_deciding(self, batch: Batch, operation: Access, used: np.ndarray, is_exact: bool) -> None:
        """The indices of the elements that matter, and a mask that is not static."""
        if operation.index:
            lanes = used[:, :: operation.bytes_per_index]
            needed = np.zeros((len(used), REGISTER_BYTES), bool)
            needed[:, : lanes.shape[1] * operation.index_width] = np.repeat(
                lanes, operation.index_width, axis=1
            )
            for place in operation.index:
                self._note(batch.sources[place], needed)
        if not is_exact and operation.mask is not None:
            self._note(batch.sources[operation.mask], self.known[batch.sources[operation.mask]] > 0)

    def _note(self, selector: Selector, needed: np.ndarray) -> None:
        if not isinstance(selector, slice):
            needed = np.broadcast_to(needed, (len(selector), REGISTER_BYTES))
            order = np.argsort(selector, kind="stable")
            rows, firsts = np.unique(selector[order], return_index=True)
            self._live[rows] |= np.logical_or.reduceat(needed[order], firsts)
        elif selector.stop - selector.start == 1:
            self._live[selector] |= needed.any(axis=0)
        else:
            self._live[selector] |= needed


def first_addresses(touches: Touches, words: Words) -> np.ndarray:
    return bases_of(words[touches.batch.steps])[:, 0]
