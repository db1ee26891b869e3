"""Sums up a long run of logged accesses: when each one starts, and which bytes each source line touches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ascend_sim.instructions.footprint import Span, span

_LEAST_STRIDED = 3  # runs; fewer are quicker to check one by one


class Words(NamedTuple):
    """Distinct words of one width in one memory, in the order of their addresses."""

    group: int
    addresses: np.ndarray
    values: np.ndarray  # unsigned, of that width

    def spans(self) -> tuple[Span, ...]:
        """From the first address."""
        offsets, width = self.addresses - self.addresses[0], self.values.itemsize
        firsts = np.flatnonzero(np.diff(offsets, prepend=-2 * width) != width)
        lengths = np.diff(firsts, append=len(offsets)) * width
        return tuple(_strided(offsets[firsts].tolist(), lengths.tolist()))


def _strided(starts: Sequence[int], lengths: Sequence[int]) -> Iterator[Span]:
    first = 0
    while first < len(starts):
        start, length, end = starts[first], lengths[first], first + 1
        stride = starts[end] - start if end < len(starts) else 0
        while end < len(starts) and lengths[end] == length and starts[end] - starts[end - 1] == stride:
            end += 1
        count = end - first if end - first >= _LEAST_STRIDED else 1
        yield span(length, (count, stride), start=start)
        first += count


def lasting_words(
    groups: np.ndarray, addresses: np.ndarray, widths: np.ndarray, is_store: np.ndarray, values: np.ndarray
) -> Iterator[Words]:
    """What the rest of the chip can tell of these accesses, for each group: first the reads, then the stores.

    A read of what an earlier store left, and a store that a later one replaces, conflict with nothing that
    this other store does not.
    """
    width = int(widths.min())
    if widths.max() > width:
        parts = widths // width
        rows = np.repeat(np.arange(len(parts)), parts)
        within = (np.arange(len(rows)) - np.repeat(np.cumsum(parts) - parts, parts)) * width
        groups, is_store = groups[rows], is_store[rows]
        addresses, values = addresses[rows] + within, values[rows] >> (8 * within).astype(np.uint64)
    order = np.argsort(addresses, kind="stable")
    groups, addresses, is_store, values = groups[order], addresses[order], is_store[order], values[order]

    is_first = np.diff(addresses, prepend=-1) != 0
    word = np.cumsum(is_first) - 1
    stores_so_far = np.cumsum(is_store)
    stores_before_word = (stores_so_far - is_store)[is_first]
    stores_after_word = np.append(stores_before_word[1:], stores_so_far[-1])
    is_exposed = stores_so_far == stores_before_word[word]
    is_last_store = is_store & (stores_so_far == stores_after_word[word])

    for lasts in (is_exposed, is_last_store):
        for group in np.flatnonzero(np.bincount(groups[lasts])).tolist():
            own = np.flatnonzero(lasts & (groups == group))
            own = own[np.diff(addresses[own], prepend=-1) != 0]
            yield Words(group, addresses[own], values[own].astype(f"u{width}"))


def first_foreign_read(buffers: np.ndarray, addresses: np.ndarray, is_store: np.ndarray) -> int | None:
    """The first load from an address that the run has stored to through another buffer.

    `buffers` numbers the tensors' allocations in UB, and is negative for any other access.
    """
    found = []
    for buffer in np.flatnonzero(np.bincount(buffers[is_store & (buffers >= 0)])):
        stores = np.flatnonzero(is_store & (buffers == buffer))
        is_near = (addresses >= addresses[stores].min()) & (addresses <= addresses[stores].max())
        loads = np.flatnonzero(is_near & ~is_store & (buffers >= 0) & (buffers != buffer))
        if len(loads):
            stored, firsts = np.unique(addresses[stores], return_index=True)
            nearest = np.searchsorted(stored, addresses[loads])
            is_foreign = (stored[nearest] == addresses[loads]) & (stores[firsts[nearest]] < loads)
            found += loads[is_foreign][:1].tolist()
    return min(found, default=None)


def cuts_for_cache(lines: np.ndarray, capacity: int) -> Iterator[int]:
    """The ends of stretches with at most `capacity` distinct lines, so that none evicts a line of its own.

    `lines` is negative for an access that does not go through the cache.
    """
    order = np.argsort(lines, kind="stable")
    previous = np.full(len(lines), -1)
    repeats = np.flatnonzero(np.diff(lines[order]) == 0)
    previous[order[repeats + 1]] = order[repeats]
    previous[lines < 0] = len(lines)
    start = 0
    while start < len(lines):
        new = np.flatnonzero(previous[start:] < start)
        start += int(new[capacity]) if len(new) > capacity else len(lines) - start
        yield start
