"""One missing event leaves many pairs of accesses unordered. This finds the pair to report."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from ascend_sim.checks import wording
from ascend_sim.checks.history import Access
from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.common.sites import Site
from ascend_sim.hardware.architecture import Architecture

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
    """All races from one site to another."""

    report: Diagnostic
    examples: list[_Pair] = field(default_factory=list)
    cause: "_Race | None" = None

    @property
    def root(self) -> "_Race":
        return self.cause.root if self.cause else self

    def follows_from(self, other: "_Race") -> bool:
        return any(self.examples[0].follows_from(pair) for pair in other.examples)


class RaceCauses:
    """For races inside one core, where program order says which access was meant to come first."""

    def __init__(self, architecture: Architecture) -> None:
        self._architecture = architecture
        self._races: dict[tuple[Site, Site], _Race] = {}
        # A pipe that runs ahead pushes a loop's first turns out of the history, so they are kept here.
        self._earliest: dict[tuple[int, Site], list[Access]] = defaultdict(list)

    def saw(self, accesses: list[Access]) -> None:
        """Those of one instruction."""
        kept = self._earliest[accesses[0].core.number, accesses[0].op.site]
        if len(kept) < _EXAMPLES_KEPT:
            kept += accesses

    def add(self, earlier: Access, later: Access, shared: wording.Bytes) -> None:
        pair = _Pair(earlier, later) if earlier.issued <= later.issued else _Pair(later, earlier)
        sites = (pair.first.op.site, pair.second.op.site)
        if (race := self._races.get(sites)) is None:
            race = self._races[sites] = _Race(wording.race(earlier, later, shared, self._architecture))
        else:
            race.report.count += 1
        if later.core.name not in race.report.cores:
            race.report.cores.append(later.core.name)
        if len(race.examples) < _EXAMPLES_KEPT:
            race.examples.append(pair)

    def reports(self) -> Iterator[Diagnostic]:
        for sites, race in self._races.items():
            core = min(pair.first.core.number for pair in race.examples)
            pairs = map(_Pair._make, product(*(self._earliest[core, site] for site in sites)))
            race.examples[:0] = [pair for pair in pairs if pair.races]
        races = list(self._races.values())
        for race in races:
            causes = (other for other in races if race.follows_from(other) and other.root is not race)
            race.cause = next(causes, None)
        return (race.report for race in races if race.cause is None)
