"""One missing event leaves many pairs of accesses unordered. This finds the pair to report."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

from ascend_sim.checks import wording
from ascend_sim.checks.early_sets import EarlySet, RecentEvents
from ascend_sim.checks.history import Access
from ascend_sim.checks.overlaps import Overlap
from ascend_sim.checks.queues import QueueCheck
from ascend_sim.checks.remedies import Bytes, Evidence
from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.common.sites import Site
from ascend_sim.common.waivers import Waivers
from ascend_sim.engine.observer import CoreId
from ascend_sim.layout.coverage import blocks_between

_EXAMPLES_KEPT = 16


class _Pair(NamedTuple):
    """In program order."""

    first: Access
    second: Access

    @property
    def races(self) -> bool:
        first, second = self
        return (
            first.issued < second.issued
            and (first.is_write or second.is_write)
            and not _leads_to(first, second)
            and first.region.shared_with(second.region) is not None
        )

    def follows_from(self, other: "_Pair") -> bool:
        """Whether ordering the other pair would order this one too."""
        return (
            self.first.core is other.first.core
            and _leads_to(self.first, other.first)
            and _leads_to(other.second, self.second)
        )


def _leads_to(access: Access, later: Access) -> bool:
    is_same_instruction = access.issued == later.issued and access.op is later.op
    return is_same_instruction or access.count <= later.clock.own[access.lane]


@dataclass(eq=False)
class _Race:
    """All races from one site to another. The first to be found stands for them."""

    earlier: Access
    later: Access
    shared: Bytes
    early: list[EarlySet]
    count: int = 0
    cores: dict[str, None] = field(default_factory=dict)
    examples: list[_Pair] = field(default_factory=list)
    cause: "_Race | None" = None

    @property
    def root(self) -> "_Race":
        return self.cause.root if self.cause else self

    @property
    def in_order(self) -> _Pair:
        return _Pair(*sorted((self.earlier, self.later), key=lambda access: access.issued))

    def follows_from(self, other: "_Race") -> bool:
        return any(self.examples[0].follows_from(pair) for pair in other.examples)

    def may_hide(self, other: "_Race", waivers: Waivers) -> bool:
        """A race that is allowed will not be mended, so one in other bytes still needs its own report."""
        lines = (self.earlier.op.site.location, self.later.op.site.location)
        is_same_memory = self.earlier.region.allocation.space is other.earlier.region.allocation.space
        shares_bytes = (
            is_same_memory and self.shared[0] < other.shared[1] and other.shared[0] < self.shared[1]
        )
        return shares_bytes or not waivers.allow("race", lines)

    def lies_in(self, overlap: Overlap) -> bool:
        is_same_memory = self.earlier.region.allocation.space is overlap.victim.region.allocation.space
        return is_same_memory and bool(blocks_between(*self.shared) & overlap.all_blocks)

    def report(self, evidence: Evidence) -> Diagnostic:
        found = wording.race(self.earlier, self.later, self.shared, self.early, evidence)
        found.count, found.cores = self.count, list(dict.fromkeys([*found.cores, *self.cores]))
        return found


class RaceCauses:
    """A launch's races. Inside a core's memories, program order says which access was meant to come first."""

    def __init__(self, events: RecentEvents) -> None:
        self._events = events
        self._on_core: dict[tuple[Site, Site], _Race] = {}
        self._shared: dict[tuple[Site, Site, bool], _Race] = {}
        # A pipe that runs ahead pushes a loop's first turns out of the history, so they are kept here.
        self._earliest: dict[int, dict[Site, list[Access]]] = defaultdict(lambda: defaultdict(list))
        self._shown: set[CoreId] = set()  # the cores of the examples

    def wants_examples(self, core: CoreId, site: Site) -> bool:
        """Whether it should still be shown the accesses that this line makes."""
        return len(self._earliest[core.number][site]) < _EXAMPLES_KEPT

    def saw(self, accesses: list[Access]) -> None:
        """Those of one instruction."""
        self._earliest[accesses[0].core.number][accesses[0].op.site] += accesses

    def add_on_core(self, earlier: Access, later: Access, shared: Bytes) -> None:
        """Note a race in one of a core's own memories."""
        pair = _Pair(earlier, later) if earlier.issued <= later.issued else _Pair(later, earlier)
        race = self._count(self._on_core, (pair.first.op.site, pair.second.op.site), earlier, later, shared)
        if len(race.examples) < _EXAMPLES_KEPT:
            race.examples.append(pair)
            self._shown.add(pair.first.core)

    def shows(self, core: CoreId) -> bool:
        """Whether a report may be about what this core did in its own memories."""
        return core in self._shown

    def forget_core(self, core: CoreId) -> None:
        """It has finished."""
        if not self.shows(core):
            self._earliest.pop(core.number, None)

    def add_shared(self, earlier: Access, later: Access, shared: Bytes) -> None:
        """Note a race in GM, or in a memory that another core writes."""
        self._count(
            self._shared, (earlier.op.site, later.op.site, earlier.core is later.core), earlier, later, shared
        )

    def reports(
        self, evidence: Evidence, overlaps: list[Overlap], queues: QueueCheck, waivers: Waivers
    ) -> Iterator[tuple[Diagnostic, Hashable]]:
        """Each cause, with what tells it from others on the same lines.

        A race in bytes that two tiles share is that overlap's doing. Then the overlap is made an error,
        or added to `overlaps`, and the race is left out.
        """
        for (_, _, is_one_core), race in self._shared.items():
            yield race.report(evidence), is_one_core
        lifetimes = evidence.lifetimes
        plain = []
        for race in self._roots(waivers):
            suspects = (x for x in overlaps if x.is_in_one_allocation or not x.may_be_meant)
            # A slot is in use while it is being read. Two writes alone may be rows that spill into the next.
            has_read = not (race.earlier.is_write and race.later.is_write)
            if cause := next(filter(race.lies_in, suspects), None):
                cause.may_be_meant = False
            elif has_read and (slots := next(filter(race.lies_in, lifetimes.overlapping_slots()), None)):
                slots.count, slots.cores = race.count, race.cores
                overlaps.append(slots)
            else:
                plain.append((race.report(evidence), *race.in_order))
        for found in queues.explain(plain):
            yield found, found.pipes

    def _roots(self, waivers: Waivers) -> list[_Race]:
        for sites, race in self._on_core.items():
            core = min(pair.first.core.number for pair in race.examples)
            pairs = map(_Pair._make, product(*(self._earliest[core][site] for site in sites)))
            race.examples[:0] = [pair for pair in pairs if pair.races]
        races = list(self._on_core.values())
        for race in races:
            causes = (other for other in races if race.follows_from(other) and other.root is not race)
            race.cause = next((other for other in causes if other.may_hide(race, waivers)), None)
        return [race for race in races if race.cause is None]

    def _count(
        self, races: dict[Any, _Race], key: Hashable, earlier: Access, later: Access, shared: Bytes
    ) -> _Race:
        if key not in races:
            races[key] = _Race(earlier, later, shared, self._events.early_sets(earlier, later))
        race = races[key]
        race.count += 1
        race.cores[earlier.core.name] = race.cores[later.core.name] = None
        return race
