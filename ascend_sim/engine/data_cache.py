"""Which GM lines a scalar unit's data cache holds. It is write-back, and not coherent."""

from collections import OrderedDict
from itertools import compress, islice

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
        dropped = [(self._allocations[key // _LINES_APART], key % _LINES_APART) for key in keys]
        written_back: dict[Allocation, list[int]] = {}
        for allocation, line in compress(dropped, map(self._is_dirty.pop, keys)):
            written_back.setdefault(allocation, []).append(line)
        return CacheTraffic(filled, written_back, dropped)
