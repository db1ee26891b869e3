"""Past accesses to a core's own memories.

A loop comes back to the same few regions, so what each can conflict with is worked out only once.
"""

from operator import attrgetter

from ascend_sim.checks.address_index import AddressIndex
from ascend_sim.checks.history import Access, Run
from ascend_sim.layout.region import Region

_COUNT = attrgetter("count")
_FEW = 12  # slots that are quicker to look at one by one
_MOST_NEIGHBOURS = 32  # in a crowd, a search among the newest slots is quicker than a list of rivals


class Slot:
    """One lane's latest read of one region, or its latest write."""

    def __init__(
        self, memory: "CoreHistory", lane_history: "_LaneHistory", region: Region, lane: int
    ) -> None:
        self.region = region
        self.start: int = region.start
        self.end: int = region.end
        self.is_write: bool = lane_history.is_of_writes
        self.lane = lane
        self.count: int = 0  # which every clock knows of, so an unused slot conflicts with nothing
        self.run: Run | None = None
        self.rivals: list[Slot] | None = None
        # Its lane's slots of the same kind are linked in the order of their latest use.
        self.older: Slot | None = None
        self.newer: Slot | None = None
        self._memory = memory
        self._lane_history = lane_history
        self._searched_at: int = 0  # how many slots its memory had then
        self._is_crowded: bool = False

    def unordered(self, known: list[int]) -> list["Slot"]:
        """The slots that may conflict with a new access here, and that the clock `known` does not cover."""
        memory = self._memory
        if self._searched_at != memory.slot_count:
            # While new regions keep coming, a list of rivals would be out of date before it was used.
            self._searched_at, self.rivals, self._is_crowded = memory.slot_count, None, False
        elif self.rivals is None and not self._is_crowded:
            self.rivals = memory.rivals_of(self)
            self._is_crowded = self.rivals is None
        if self.rivals is None:
            return memory.search(self.start, self.end, self.is_write, known)
        found: list[Slot] = []
        rival: Slot
        for rival in self.rivals:
            if rival.count > known[rival.lane]:
                if found:
                    return memory.search(
                        self.start, self.end, self.is_write, known
                    )  # the likeliest cause first
                found.append(rival)
        return found

    def record(self, run: Run) -> None:
        """The new access replaces the last."""
        self.run, self.count = run, run.count
        history = self._lane_history
        if history.newest is not self:
            if self.newer is not None:
                self.newer.older = self.older
            if self.older is not None:
                self.older.newer = self.newer
            if history.newest is not None:
                history.newest.newer = self
            self.older, self.newer, history.newest = history.newest, None, self

    def access(self) -> Access:
        """The latest one, for a report."""
        assert self.run is not None
        return Access(self.run, self.region, self.is_write, self.lane)


class _LaneHistory:
    """One lane's reads or writes of one memory."""

    def __init__(self, is_of_writes: bool) -> None:
        self.is_of_writes = is_of_writes
        self.slots: dict[Region, Slot] = {}
        self.newest: Slot | None = None
        self.index: AddressIndex[Slot] = AddressIndex()

    def after(self, known: int, start: int, end: int) -> list[Slot]:
        """Those that reach into a range of bytes and came after the count `known`, the newest first."""
        found: list[Slot] = []
        slot = self.newest
        looked_at: int = 0
        while slot is not None and slot.count > known:
            if looked_at == _FEW:
                nearby = [each for each in self.index.near(start, end) if each.count > known]
                return sorted(nearby, key=_COUNT, reverse=True)
            if slot.start < end and start < slot.end:
                found.append(slot)
            slot, looked_at = slot.older, looked_at + 1
        return found


class CoreHistory:
    """One on-core memory. Each lane's accesses are in order, so mostly only the newest need a look."""

    def __init__(self) -> None:
        self.slot_count: int = 0
        self._reads: dict[int, _LaneHistory] = {}
        self._writes: dict[int, _LaneHistory] = {}

    def slot(self, region: Region, is_write: bool, lane: int) -> Slot:
        """Where such accesses are kept."""
        lanes = self._writes if is_write else self._reads
        if lane not in lanes:
            lanes[lane] = _LaneHistory(is_write)
        history: _LaneHistory = lanes[lane]
        slot = history.slots.get(region)
        if slot is None:
            slot = history.slots[region] = Slot(self, history, region, lane)
            history.index.add(region.start, region.end, slot)
            self.slot_count += 1
        return slot

    def clear(self) -> None:
        """Free it at once. A launch runs without the garbage collector, and slots make cycles."""
        for history in (*self._reads.values(), *self._writes.values()):
            for slot in history.slots.values():
                slot.rivals = slot.older = slot.newer = None
            history.slots, history.newest, history.index = {}, None, AddressIndex()
        self._reads.clear()
        self._writes.clear()

    def search(self, start: int, end: int, is_write: bool, known: list[int]) -> list[Slot]:
        """As `Slot.unordered`, without a list of rivals. Writes come first."""
        found: list[Slot] = []
        history: _LaneHistory
        for lane, history in self._opposed_to(is_write):
            found += history.after(known[lane], start, end)
        return found

    def rivals_of(self, slot: Slot) -> list[Slot] | None:
        """All that it can conflict with, unless they are many."""
        start, end = slot.region.start, slot.region.end
        nearby: list[Slot] = []
        for _, history in self._opposed_to(slot.is_write):
            nearby += history.index.near(start, end)
        if len(nearby) > _MOST_NEIGHBOURS:
            return None
        return [other for other in nearby if other.region.start < end and start < other.region.end]

    def _opposed_to(self, is_write: bool) -> list[tuple[int, _LaneHistory]]:
        writes = list(self._writes.items())
        return [*writes, *self._reads.items()] if is_write else writes
