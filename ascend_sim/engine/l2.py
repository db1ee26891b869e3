"""What L2 holds: least recently used, write-back, write-allocate.

It is kept by transfer. Each transfer owns the lines that it touched last, so a repeat of a whole
tile is one look-up, and only a transfer that cuts across others looks at lines, all at once.
"""

from collections import Counter, OrderedDict
from copy import copy
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from ascend_sim.engine.stamps import Stamp, later
from ascend_sim.hardware.soc import Soc
from ascend_sim.layout.region import Allocation, Region


@dataclass(slots=True)
class Owner:
    number: int
    region: Region
    lines: int
    dirty: float
    ready: Stamp | None = None  # when its lines arrive, if some are still on their way
    in_flight: float = 0
    fetcher: int = -1  # the core that missed them


class Lookup(NamedTuple):
    lines: int
    missed: int
    written_back: float  # dirty lines that had to make room
    owner: Owner | None


class L2Cache:
    def __init__(self, soc: Soc) -> None:
        self.line_bytes = soc.l2.line_bytes
        self._room = int(soc.l2.capacity_mib * 2**20 * soc.l2.usable_share) // self.line_bytes
        self._numbers = count(1)
        self._by_age: OrderedDict[int, Owner] = OrderedDict()
        self._whole: dict[Region, Owner] = {}
        self._owner_of_line: dict[Allocation, np.ndarray] = {}

    def access(self, region: Region, now: float, is_store: bool = False, bypass: bool = False) -> Lookup:
        owner = self._whole.get(region)
        if owner is not None:
            self._by_age.move_to_end(owner.number)
            if is_store:
                owner.dirty = owner.lines
            if owner.ready and owner.ready[0] <= now:
                owner.ready, owner.in_flight = None, 0
            return Lookup(owner.lines, 0, 0, owner)

        size, table = self.line_bytes, self._table(region.allocation)
        lines = region.lines(size) if region.dims else slice(region.start // size, -(-region.end // size))
        numbers = table[lines].tolist()
        is_uniform = numbers.count(numbers[0]) == len(numbers)
        previous = [(numbers[0], len(numbers))] if is_uniform else Counter(numbers).items()
        held, missed = [], len(numbers)
        for number, taken in previous:
            if old := self._by_age.get(number):
                held.append((old, taken))
                missed -= taken
        if bypass:
            return Lookup(len(numbers), missed, 0, None)

        owner = Owner(next(self._numbers), region, len(numbers), 0)
        for old, taken in held:
            self._take(owner, old, taken, now)
        if is_store:
            owner.dirty = owner.lines
        table[lines] = owner.number
        self._by_age[owner.number] = self._whole[region] = owner
        self._room -= missed
        return Lookup(len(numbers), missed, self._make_room(), owner)

    def copy(self) -> "L2Cache":
        """Another cache with the same contents, in which everything has arrived."""
        twin = copy(self)
        twin._by_age = OrderedDict((n, Owner(n, x.region, x.lines, x.dirty)) for n, x in self._by_age.items())
        twin._whole = {region: twin._by_age[owner.number] for region, owner in self._whole.items()}
        twin._owner_of_line = {allocation: table.copy() for allocation, table in self._owner_of_line.items()}
        return twin

    def forget_times(self) -> None:
        """Between launches: the contents stay, and everything has arrived."""
        for owner in self._by_age.values():
            owner.ready, owner.in_flight = None, 0

    def _table(self, allocation: Allocation) -> np.ndarray:
        if allocation not in self._owner_of_line:
            lines = (allocation.size + allocation.padding) // self.line_bytes + 1
            self._owner_of_line[allocation] = np.zeros(lines, np.uint32)
        return self._owner_of_line[allocation]

    def _take(self, new: Owner, old: Owner, lines: int, now: float) -> None:
        if old.dirty:
            dirty = old.dirty * lines / old.lines
            new.dirty += dirty
            old.dirty -= dirty
        if old.ready and old.ready[0] > now:
            in_flight = old.in_flight * lines / old.lines
            new.ready = later(new.ready or old.ready, old.ready)
            new.in_flight += in_flight
            new.fetcher = old.fetcher
            old.in_flight -= in_flight
        old.lines -= lines
        self._whole.pop(old.region, None)
        if not old.lines:
            del self._by_age[old.number]

    def _make_room(self) -> float:
        written_back = 0.0
        while self._room < 0:
            _, oldest = self._by_age.popitem(last=False)
            self._whole.pop(oldest.region, None)
            self._room += oldest.lines
            written_back += oldest.dirty
        return written_back
