"""Past accesses to a core's own memories.

A loop comes back to the same few regions, so what each can conflict with is worked out only once.
"""

from collections import defaultdict
from itertools import islice

from ascend_sim.checks.address_index import AddressIndex
from ascend_sim.checks.history import Access, Run
from ascend_sim.layout.region import Region

_FEW = 12  # slots that are quicker to look at one by one
_MOST_NEIGHBOURS = 32  # in a crowd, a search among the newest slots is quicker than a list of rivals


class Slot:
    """One lane's latest read of one region, or its latest write."""

    __slots__ = (
        "_by_age", "_is_crowded", "_memory", "_rivals", "_searched_at", "count", "is_write", "lane", "region",
        "run",
    )  # fmt: skip

    run: Run

    def __init__(
        self, memory: "CoreHistory", by_age: dict["Slot", None], region: Region, is_write: bool, lane: int
    ) -> None:
        self.region, self.is_write, self.lane = region, is_write, lane
        self.count = 0  # which every clock knows of, so an unused slot conflicts with nothing
        self._memory = memory
        self._by_age = by_age  # its lane's slots of the same kind
        self._searched_at = 0  # how many slots its memory had then
        self._rivals: list[Slot] | None = None
        self._is_crowded = False

    def unordered(self, known: list[int]) -> list["Slot"]:
        """The slots that may conflict with a new access here, and that the clock `known` does not cover."""
        memory = self._memory
        if self._searched_at != memory.slot_count:
            # While new regions keep coming, a list of rivals would be out of date before it was used.
            self._searched_at, self._rivals, self._is_crowded = memory.slot_count, None, False
        elif self._rivals is None and not self._is_crowded:
            self._rivals = memory.rivals_of(self)
            self._is_crowded = self._rivals is None
        if self._rivals is None:
            return memory.search(self, known)
        found: list[Slot] = []
        for rival in self._rivals:
            if rival.count > known[rival.lane]:
                if found:
                    return memory.search(self, known)  # which puts the likeliest cause first
                found.append(rival)
        return found

    def record(self, run: Run, count: int) -> None:
        """The new access replaces the last."""
        self.run, self.count = run, count
        self._by_age.pop(self, None)
        self._by_age[self] = None

    def access(self) -> Access:
        """The latest one, for a report."""
        return Access.of(self.run, self.region, self.is_write, self.lane)


class _LaneHistory:
    """One lane's reads or writes of one memory."""

    def __init__(self) -> None:
        self.slots: dict[Region, Slot] = {}
        self.by_age: dict[Slot, None] = {}  # the newest last
        self.index: AddressIndex[Slot] = AddressIndex()

    def after(self, known: int, start: int, end: int) -> list[Slot]:
        """Those that reach into a range of bytes and came after the count `known`, the newest first."""
        older = next(islice(reversed(self.by_age), _FEW, None), None)
        if older and older.count > known:
            nearby = [slot for slot in self.index.near(start, end) if slot.count > known]
            return sorted(nearby, key=lambda slot: -slot.count)
        found = []
        for slot in reversed(self.by_age):
            if slot.count <= known:
                break
            if slot.region.start < end and start < slot.region.end:
                found.append(slot)
        return found


class CoreHistory:
    """One on-core memory. Each lane's accesses are in order, so mostly only the newest need a look."""

    def __init__(self) -> None:
        self.slot_count = 0
        self._reads: dict[int, _LaneHistory] = defaultdict(_LaneHistory)
        self._writes: dict[int, _LaneHistory] = defaultdict(_LaneHistory)

    def slot(self, region: Region, is_write: bool, lane: int) -> Slot:
        """Where such accesses are kept."""
        history = (self._writes if is_write else self._reads)[lane]
        slot = history.slots.get(region)
        if slot is None:
            slot = history.slots[region] = Slot(self, history.by_age, region, is_write, lane)
            history.index.add(region.start, region.end, slot)
            self.slot_count += 1
        return slot

    def clear(self) -> None:
        """Free it at once. A launch runs without the garbage collector, and slots make cycles."""
        for history in (*self._reads.values(), *self._writes.values()):
            for slot in history.slots.values():
                slot._rivals = None
            history.by_age.clear()
        self._reads.clear()
        self._writes.clear()

    def search(self, slot: Slot, known: list[int]) -> list[Slot]:
        """As `Slot.unordered`, without a list of rivals. Writes come first."""
        found: list[Slot] = []
        for lane, history in self._opposed_to(slot):
            found += history.after(known[lane], slot.region.start, slot.region.end)
        return found

    def rivals_of(self, slot: Slot) -> list[Slot] | None:
        """All that it can conflict with, unless they are many."""
        start, end = slot.region.start, slot.region.end
        nearby: list[Slot] = []
        for _, history in self._opposed_to(slot):
            nearby += history.index.near(start, end)
        if len(nearby) > _MOST_NEIGHBOURS:
            return None
        return [other for other in nearby if other.region.start < end and start < other.region.end]

    def _opposed_to(self, slot: Slot) -> list[tuple[int, _LaneHistory]]:
        writes = list(self._writes.items())
        return [*writes, *self._reads.items()] if slot.is_write else writes
