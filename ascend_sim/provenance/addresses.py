"""Sets of bytes as sorted arrays of addresses, and who touched them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ascend_sim.layout.region import Dims, Region, run_starts
from ascend_sim.layout.scattered import Scattered
from ascend_sim.provenance.history import History, Place

Addresses = np.ndarray
NONE: Addresses = np.zeros(0, np.int64)
_NO_END = 2**62


@lru_cache(maxsize=1024)
def _sorted_starts(dims: Dims) -> np.ndarray:
    return np.sort(run_starts(dims))


def distinct(parts: Iterable[Addresses]) -> Addresses:
    """The union of sets."""
    addresses = np.sort(np.concatenate([NONE, *parts]), kind="stable")
    is_new = np.ones(len(addresses), bool)
    is_new[1:] = addresses[1:] != addresses[:-1]
    return addresses[is_new]


def addresses_of(regions: Iterable[Region], width: int = 1) -> Addresses:
    """The first byte of each element of `width` bytes."""
    return distinct(
        np.add.outer(
            _sorted_starts(region.dims), np.arange(region.start, region.start + region.run, width)
        ).ravel()
        for region in regions
    )


def inside(addresses: Addresses, *regions: Region) -> np.ndarray:
    """For each address, whether one of the regions holds it."""
    held = np.zeros(len(addresses), bool)
    for region in regions:
        if isinstance(region, Scattered):
            held |= np.searchsorted(np.ravel(region.runs(), "F"), addresses, side="right") % 2 == 1
            continue
        starts, offsets = _sorted_starts(region.dims), addresses - region.start
        nearest = starts[np.searchsorted(starts, offsets, side="right") - 1]
        held |= (offsets >= 0) & (offsets < nearest + region.run)
    return held


def whole_elements(addresses: Addresses, origin: int, width: int) -> np.ndarray:
    """A row of addresses for each element that these bytes are in. An element starts at `origin`."""
    return np.add.outer(distinct([addresses - (addresses - origin) % width]), np.arange(width))


class Touch(NamedTuple):
    """A read or a write, by the event at `at` in the history."""

    at: int
    region: Region


class Touches:
    """The reads, or the writes, of one place in the order of the history."""

    def __init__(self, touches: list[Touch]) -> None:
        self._touches = touches
        table = np.array([(at, region.start, region.end) for at, region in touches], np.int64).reshape(-1, 3)
        self._at, self._starts, self._ends = np.ascontiguousarray(table.T)

    def between(self, after: int, before: int, start: int = 0, end: int = _NO_END) -> Iterator[Touch]:
        """Those between two events that may meet the bytes from `start` to `end`, the latest first."""
        return (self._touches[position] for position in self._near(after, before, start, end)[::-1])

    def first_of(self, addresses: Addresses, after: int) -> Touch | None:
        """The first after an event that holds any of the addresses."""
        near = (self._touches[at] for at in self._near(after, _NO_END, addresses[0], addresses[-1] + 1))
        return next((touch for touch in near if inside(addresses, touch.region).any()), None)

    def of(self, addresses: Addresses, after: int, before: int) -> Iterator[Touch]:
        """Those between two events that hold any of the addresses, the latest first."""
        near = self.between(after, before, addresses[0], addresses[-1] + 1)
        return (touch for touch in near if inside(addresses, touch.region).any())

    def latest(self, addresses: Addresses, before: int) -> Iterator[tuple[Touch | None, Addresses]]:
        """Share the addresses out by their last touch before an event. None gets those that had none."""
        for touch in self.between(-1, before, addresses[0], addresses[-1] + 1):
            held = inside(addresses, touch.region)
            if held.any():
                yield touch, addresses[held]
                addresses = addresses[~held]
                if not len(addresses):
                    return
        yield None, addresses

    def _near(self, after: int, before: int, start: int, end: int) -> np.ndarray:
        first, last = np.searchsorted(self._at, [after + 1, before])
        return np.flatnonzero((self._starts[first:last] < end) & (self._ends[first:last] > start)) + first


class Accesses:
    """A history's reads and writes, by place."""

    def __init__(self, history: History) -> None:
        self.end = len(history.events)
        self._listed: dict[tuple[Place, bool], list[Touch]] = defaultdict(list)
        self._indexed: dict[tuple[Place, bool], Touches] = {}
        for at, event in enumerate(history.events):
            for is_write, regions in ((False, event.reads), (True, event.writes)):
                for region in regions:
                    self._listed[event.place(region.allocation), is_write].append(Touch(at, region))

    def reads(self, place: Place) -> Touches:
        return self._index((place, False))

    def writes(self, place: Place) -> Touches:
        return self._index((place, True))

    def _index(self, key: tuple[Place, bool]) -> Touches:
        if key not in self._indexed:
            self._indexed[key] = Touches(self._listed[key])
        return self._indexed[key]
