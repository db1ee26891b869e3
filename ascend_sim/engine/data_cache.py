"""Which GM lines a scalar unit's data cache holds. It is write-back, and not coherent."""

from collections import OrderedDict

from ascend_sim.engine.observer import CacheTraffic
from ascend_sim.layout.region import Allocation, Region

Line = tuple[Allocation, int]


class DataCache:
    def __init__(self, capacity_bytes: int, line_bytes: int) -> None:
        self._line_bytes = line_bytes
        self._capacity = capacity_bytes // line_bytes
        self._is_dirty: OrderedDict[Line, bool] = OrderedDict()

    def access(self, region: Region, is_store: bool) -> CacheTraffic:
        held, traffic, allocation = self._is_dirty, CacheTraffic(), region.allocation
        for number in region.line_list(self._line_bytes):
            line = (allocation, number)
            if line in held:
                held.move_to_end(line)
                if is_store:
                    held[line] = True
            else:
                traffic.filled.append(number)
                held[line] = is_store
        while len(held) > self._capacity:
            self._drop(next(iter(held)), traffic)
        return traffic

    def flush(self, region: Region | None = None) -> CacheTraffic:
        traffic = CacheTraffic()
        if region is None:
            lines = list(self._is_dirty)
        else:
            lines = [(region.allocation, number) for number in region.line_list(self._line_bytes)]
        for line in lines:
            self._drop(line, traffic)
        return traffic

    def _drop(self, line: Line, traffic: CacheTraffic) -> None:
        if line not in self._is_dirty:
            return
        traffic.dropped.append(line)
        if self._is_dirty.pop(line):
            traffic.written_back.setdefault(line[0], []).append(line[1])
