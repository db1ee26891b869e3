"""Races in a core's memory that other cores of its block write."""

from collections import defaultdict
from collections.abc import Iterator

from ascend_sim.checks.clocks import LANES
from ascend_sim.checks.core_history import CoreHistory, Slot
from ascend_sim.checks.history import Access, Run, SharedHistory
from ascend_sim.hardware.units import Space


class PeerHistory:
    """What other cores have done in the memories of core `owner`. `own` is what it has done itself."""

    def __init__(self, owner: int, own: defaultdict[Space, CoreHistory]) -> None:
        self._first_lane = owner * LANES
        self._own = own
        self._memories: dict[Space, SharedHistory] = defaultdict(SharedHistory)

    def add(self, access: Access) -> list[Access]:
        """Keep a peer's access, and return the earlier ones that may race with it."""
        region, known = access.region, access.clock.seen_from(access.core)
        of_peers = self._memories[region.allocation.space]
        of_owner = [known.of_lane(self._first_lane + lane) for lane in range(LANES)]
        slots = self._own[region.allocation.space].search(region.start, region.end, access.is_write, of_owner)
        found = [slot.access() for slot in slots] + of_peers.unordered(region, access.is_write, known)
        of_peers.add(access)
        return found

    def unordered(self, run: Run, slots: list[Slot]) -> Iterator[tuple[Access, Access]]:
        """The peers' accesses that may race with an op of the owner, each with the op's own."""
        for slot in slots:
            if of_peers := self._memories.get(slot.region.allocation.space):
                for earlier in of_peers.unordered(slot.region, slot.is_write, run.clock.chip):
                    yield earlier, Access(run, slot.region, slot.is_write, slot.lane)
