"""Which GM lines a scalar unit's data cache holds. It is write-back, and not coherent."""

from collections import OrderedDict
from collections.abc import Iterable, Sequence
from itertools import compress, islice

import numpy as np

from ascend_sim.engine.observer import NO_TRAFFIC, CacheTraffic
from ascend_sim.layout.region import Allocation, Region

_LINES_APART = 2**40  # more than any allocation has


class DataCache:
    """A line's key counts from its allocation's first, as a number is quicker to look up than a pair."""

    def __init__(self, capacity_bytes: int, line_bytes: int) -> None:
        self._line_bytes = line_bytes
        self._capacity = capacity_bytes // line_bytes
        self._is_dirty: OrderedDict[int, bool] = OrderedDict()  # the least recently used first
        self._allocations: list[Allocation] = []
        self._first_keys: dict[Allocation, int] = {}

    def access(self, region: Region, is_store: bool) -> CacheTraffic:
        held, filled, first_key = self._is_dirty, [], self._first_key(region.allocation)
        for line in region.line_list(self._line_bytes):
            key = first_key + line
            if key in held:
                held.move_to_end(key)
                if is_store:
                    held[key] = True
            else:
                filled.append(line)
                held[key] = is_store
        if not filled:
            return NO_TRAFFIC
        excess = len(held) - self._capacity
        return self._drop(list(islice(held, excess)), filled) if excess > 0 else CacheTraffic(filled, {}, [])

    def run(
        self, allocations: Sequence[Allocation], which: np.ndarray, lines: np.ndarray, is_store: np.ndarray
    ) -> tuple[list[tuple[int, bool]], CacheTraffic]:
        """As `access` for each line in turn: the place of each miss, and whether it writes a line back."""
        held, misses, evicted = self._is_dirty, [], {}
        keys = np.array([self._first_key(allocation) for allocation in allocations], np.int64)[which] + lines
        for place, (key, stores) in enumerate(zip(keys.tolist(), is_store.tolist(), strict=True)):
            if key in held:
                held.move_to_end(key)
                if stores:
                    held[key] = True
                continue
            held[key], was_dirty = stores, False
            if len(held) > self._capacity:
                oldest, was_dirty = held.popitem(last=False)
                evicted[oldest] = was_dirty
            misses.append((place, was_dirty))
        return misses, self._traffic(list(evicted), evicted.values(), [])

    def held_in(self, region: Region) -> dict[int, bool]:
        """Whether each of its lines that the cache holds is dirty."""
        held, first_key = self._is_dirty, self._first_key(region.allocation)
        lines = region.line_list(self._line_bytes)
        return {line: held[first_key + line] for line in lines if first_key + line in held}

    def flush(self, region: Region | None = None) -> CacheTraffic:
        if region is None:
            return self._drop(list(self._is_dirty), [])
        first_key = self._first_key(region.allocation)
        keys = [first_key + line for line in region.line_list(self._line_bytes)]
        return self._drop([key for key in keys if key in self._is_dirty], [])

    def _first_key(self, allocation: Allocation) -> int:
        key = self._first_keys.get(allocation)
        if key is None:
            key = self._first_keys[allocation] = len(self._allocations) * _LINES_APART
            self._allocations.append(allocation)
        return key

    def _drop(self, keys: list[int], filled: list[int]) -> CacheTraffic:
        return self._traffic(keys, map(self._is_dirty.pop, keys), filled)

    def _traffic(self, keys: list[int], are_dirty: Iterable[bool], filled: list[int]) -> CacheTraffic:
        dropped = [(self._allocations[key // _LINES_APART], key % _LINES_APART) for key in keys]
        written_back: dict[Allocation, list[int]] = {}
        for allocation, line in compress(dropped, are_dirty):
            written_back.setdefault(allocation, []).append(line)
        return CacheTraffic(filled, written_back, dropped)
