"""What L2 holds: least recently used, write-back, write-allocate.

It is kept by transfer. Each transfer owns the lines that it touched last, so a repeat of a whole
tile is one look-up, and only a transfer that cuts across others looks at lines, all at once. An
owner that was evicted whole is remembered, so that fetching it again is one look-up too.
"""

from collections import Counter, OrderedDict
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from ascend_sim.engine.stamps import Stamp, later
from ascend_sim.hardware.soc import Soc
from ascend_sim.layout.region import Allocation, Region

_NUMBER_BYTES = 4  # of an owner in the table of lines
_MOST_EVICTED = 16_000  # that are remembered


@dataclass(slots=True)
class Owner:
    number: int
    region: Region
    lines: int
    dirty: float
    ready: Stamp | None = None  # when its lines arrive, if some are still on their way
    in_flight: float = 0
    fetcher: int = -1  # the core that missed them
    is_whole: bool = True  # no other transfer has touched any of its lines since
    is_evicted: bool = False


class Lookup(NamedTuple):
    lines: int
    missed: int
    written_back: float  # dirty lines that had to make room
    owner: Owner | None


_lookup = partial(tuple.__new__, Lookup)  # a third of the time of Lookup(...)


class L2Cache:
    __slots__ = ("_by_age", "_evicted", "_numbers", "_owner_of_line", "_room", "_whole", "line_bytes")

    def __init__(self, soc: Soc) -> None:
        self.line_bytes = soc.l2.line_bytes
        self._room = int(soc.l2.capacity_mib * 2**20 * soc.l2.usable_share) // self.line_bytes
        self._numbers = count(1)
        self._by_age: OrderedDict[int, Owner] = OrderedDict()
        self._evicted: dict[int, Owner] = {}
        self._whole: dict[Region, Owner] = {}
        self._owner_of_line: dict[Allocation, np.ndarray] = {}

    def access(self, region: Region, now: float, is_store: bool = False, bypass: bool = False) -> Lookup:
        owner = self._whole.get(region)
        if owner is None:
            return self._access_lines(region, now, is_store, bypass)
        if owner.is_evicted:
            if bypass:
                return Lookup(owner.lines, owner.lines, 0, None)
            del self._evicted[owner.number]
            return self._admit(Owner(owner.number, region, owner.lines, 0), owner.lines, is_store)
        self._by_age.move_to_end(owner.number)
        if is_store:
            owner.dirty = owner.lines
        if owner.ready and owner.ready[0] <= now:
            owner.ready, owner.in_flight = None, 0
        return _lookup((owner.lines, 0, 0, owner))

    def _access_lines(self, region: Region, now: float, is_store: bool, bypass: bool) -> Lookup:
        allocation, start, end, _, dims, _ = region
        size, table = self.line_bytes, self._owner_of_line.get(allocation)
        if table is None:
            table = self._new_table(allocation)
        first = start // size
        lines: int | slice | np.ndarray
        previous: Iterable[tuple[int, int]]
        if end <= (first + 1) * size:  # as most scalar accesses and short rows are
            lines, total, previous = first, 1, ((table.item(first), 1),)
        else:
            lines = region.lines(size) if dims else slice(first, -(-end // size))
            numbers = table[lines]
            total, as_bytes = len(numbers), numbers.tobytes()
            is_uniform = as_bytes[_NUMBER_BYTES:] == as_bytes[:-_NUMBER_BYTES]
            previous = ((numbers.item(0), total),) if is_uniform else Counter(numbers.tolist()).items()
        missed = total
        if bypass:
            held = sum(taken for number, taken in previous if number in self._by_age)
            return Lookup(total, total - held, 0, None)

        owner = Owner(next(self._numbers), region, total, 0)
        for number, taken in previous:
            if old := self._by_age.get(number):
                self._take(owner, old, taken, now)
                missed -= taken
            elif old := self._evicted.pop(number, None):
                del self._whole[old.region]
        table[lines] = owner.number
        return self._admit(owner, missed, is_store)

    def _admit(self, owner: Owner, missed: int, is_store: bool) -> Lookup:
        if is_store:
            owner.dirty = owner.lines
        self._by_age[owner.number] = self._whole[owner.region] = owner
        self._room -= missed
        return _lookup((owner.lines, missed, self._make_room() if self._room < 0 else 0.0, owner))

    def copy(self) -> "L2Cache":
        """Another cache with the same contents, in which everything has arrived."""
        owners = [
            Owner(x.number, x.region, x.lines, x.dirty, is_whole=x.is_whole) for x in self._by_age.values()
        ]
        twin = copy(self)
        twin._by_age, twin._evicted = OrderedDict(zip(self._by_age, owners, strict=True)), {}
        twin._whole = {owner.region: owner for owner in owners if owner.is_whole}
        twin._owner_of_line = {allocation: table.copy() for allocation, table in self._owner_of_line.items()}
        return twin

    def forget_times(self) -> None:
        """Between launches: the contents stay, and everything has arrived."""
        for owner in self._by_age.values():
            owner.ready, owner.in_flight = None, 0

    def _new_table(self, allocation: Allocation) -> np.ndarray:
        lines = (allocation.size + allocation.padding) // self.line_bytes + 1
        table = self._owner_of_line[allocation] = np.zeros(lines, f"u{_NUMBER_BYTES}")
        return table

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
        if old.is_whole:
            old.is_whole = False
            del self._whole[old.region]
        if not old.lines:
            del self._by_age[old.number]

    def _make_room(self) -> float:
        if len(self._evicted) > _MOST_EVICTED:
            for owner in self._evicted.values():
                del self._whole[owner.region]
            self._evicted.clear()
        written_back = 0.0
        while self._room < 0:
            number, oldest = self._by_age.popitem(last=False)
            self._room += oldest.lines
            written_back += oldest.dirty
            if oldest.is_whole:
                oldest.is_evicted, oldest.ready = True, None
                self._evicted[number] = oldest
        return written_back
