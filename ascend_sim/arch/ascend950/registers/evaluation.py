"""Runs a vector function's batches on UB: for their values, and for the marks on uninitialised bytes."""

from collections.abc import Sequence

import numpy as np

from ascend_sim.arch.ascend950.registers.accesses import Access, Load, Store
from ascend_sim.arch.ascend950.registers.hazards import past_ub
from ascend_sim.arch.ascend950.registers.liveness import Liveness, Touches, first_addresses
from ascend_sim.arch.ascend950.registers.operation import REGISTER_BYTES, Rows, Words
from ascend_sim.arch.ascend950.registers.program import UNDEFINED, Batch
from ascend_sim.arch.ascend950.registers.stores import ClearAr, SqueezedStore
from ascend_sim.instructions.footprint import Bytes
from ascend_sim.layout.memory import POISON


class _Transfer:
    """A batch of loads or stores. If they lie at even distances, UB's side is a view."""

    def __init__(self, touches: Touches, words: Words, capacity: int) -> None:
        self.operation, self._capacity = touches.operation, capacity
        self._is_full = touches.is_exact and bool(touches.active.all())
        self._used = np.packbits(touches.used, axis=1) if touches.addresses is None else None
        bases, size = first_addresses(touches, words), self.operation.size
        first, stride = int(bases[0]), int(bases[-1] - bases[0]) // max(1, len(bases) - 1)
        is_even = (
            np.array_equal(bases, first + stride * np.arange(len(bases))) and bases.max() + size <= capacity
        )
        self._view = (len(bases), size, first, stride) if self.operation.is_contiguous and is_even else None

    def apply(
        self,
        memory: Bytes,
        ar: Bytes,
        sources: Sequence[Rows],
        words: Words,
        moved: Sequence[Rows],
        are_marks: bool,
    ) -> None:
        """`moved` are a load's results or a store's sources. `sources` are values even if those are marks."""
        operation = self.operation
        active = None if self._is_full else operation.active(sources, words)
        if self._view:
            steps, size, first, stride = self._view
            view = np.ndarray((steps, size), np.uint8, memory, first, (stride, 1))
            if isinstance(operation, Load):
                operation.deal(view, moved, are_marks)
            else:
                assert isinstance(operation, Store)
                np.copyto(
                    view, operation.data(moved, words, are_marks), where=True if active is None else active
                )
            return
        addresses = self._addresses(ar, sources, words, active, are_marks)
        if isinstance(operation, Load):
            data = memory.take(addresses, mode="clip")
            operation.deal(data if active is None else data * active, moved, are_marks)
            return
        assert isinstance(operation, Store)
        picked = addresses < self._capacity
        picked = picked if active is None else picked & active
        memory[addresses[picked]] = np.broadcast_to(operation.data(moved, words, are_marks), picked.shape)[
            picked
        ]

    def _addresses(
        self, ar: Bytes, sources: Sequence[Rows], words: Words, active: np.ndarray | None, are_marks: bool
    ) -> np.ndarray:
        addresses = self.operation.addresses(sources, words)
        if isinstance(self.operation, SqueezedStore):
            assert active is not None
            offset = ar[:8].view(np.int64)
            sizes = np.broadcast_to(active.sum(axis=1) * self.operation.advances, len(words))
            addresses = addresses + (offset + np.cumsum(sizes) - sizes)[:, None]
            offset += sizes.sum() * (not are_marks)
        if self._used is not None and addresses.max() >= self._capacity and not are_marks:
            outside = (addresses >= self._capacity) & np.unpackbits(self._used, 1, addresses.shape[1]).view(
                bool
            )
            if (outside := outside if active is None else outside & active).any():
                raise past_ub(addresses[outside], self._capacity)
        return addresses


class Evaluation:
    """It keeps the static rows of the register file, and works out the rest at each run."""

    def __init__(
        self, batches: Sequence[Batch], liveness: Liveness, static_rows: int, words: Words, capacity: int
    ) -> None:
        self._rows, self._words = len(liveness.known), words
        self._static = liveness.known[:static_rows].copy()
        self._static[UNDEFINED] = POISON
        transfers = {id(each.batch): _Transfer(each, words, capacity) for each in liveness.touches}
        self._batches = [
            (batch, words[batch.steps], transfers.get(id(batch)), _needs_zeroing(batch, liveness))
            for batch in batches
            if not batch.is_static and _has_effect(batch)
        ]

    def run(self, ub: Bytes, ar: Bytes, scalars: np.ndarray, marks: Bytes | None = None) -> None:
        """`scalars` has the first word of each step. With `marks`, those of UB are carried along."""
        values = np.empty((self._rows, REGISTER_BYTES), np.uint8)
        values[: len(self._static)] = self._static
        carried = None if marks is None else np.zeros_like(values)
        if carried is not None:
            carried[UNDEFINED] = POISON
        for batch, words, transfer, needs_zeroing in self._batches:
            operation = batch.operation
            sources, results = (
                [values[each] for each in batch.sources],
                [values[each] for each in batch.results],
            )
            if isinstance(operation, ClearAr):
                ar[:8] = 0
                continue
            if carried is not None and marks is not None:
                given, made = (
                    [carried[each] for each in batch.sources],
                    [carried[each] for each in batch.results],
                )
                if transfer:
                    transfer.apply(marks, ar, sources, words, made or given, are_marks=True)
                else:
                    operation.spread(given, made, sources)
            if transfer:
                transfer.apply(ub, ar, sources, words, results or sources, are_marks=False)
                continue
            operation.run(sources, results, scalars[batch.steps, None] if operation.has_scalar else words)
            if needs_zeroing:
                operation.zero_inactive(sources[-1] > 0, results)


def _has_effect(batch: Batch) -> bool:
    operation = batch.operation
    if isinstance(operation, Store):
        return operation.size > 0 or operation.follows_ar
    return operation.results > 0


def _needs_zeroing(batch: Batch, liveness: Liveness) -> bool:
    operation = batch.operation
    if operation.mask is None or isinstance(operation, Access):
        return False
    mask = batch.sources[operation.mask]
    return not (liveness.is_static(mask) and operation.is_full(liveness.known[mask]))
