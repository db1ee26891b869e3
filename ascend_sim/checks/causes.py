"""One missing event leaves many pairs of accesses unordered. This finds the pair to report."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ascend_sim.checks import wording
from ascend_sim.checks.history import Access
from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.common.sites import Site

_EXAMPLES_KEPT = 8


class _Pair(NamedTuple):
    """In program order."""

    first: Access
    second: Access

    def follows_from(self, other: "_Pair") -> bool:
        """Whether ordering the other pair's lines would order this pair too."""
        return (
            self.first.core is other.first.core
            and self.first.issued < other.second.issued
            and other.first.issued < self.second.issued
            and _leads_to(self.first, other.first)
            and (_leads_to(other.second, self.second) or self._passes_through(other.second))
            and self.first.region.shared_with(other.first.region) is not None
        )

    def _passes_through(self, access: Access) -> bool:
        """In a loop, a later turn's access stands for the earlier ones that it replaced in the history."""
        first, second = self
        return access.issued > second.issued and second.clock.own[access.lane] > first.clock.own[access.lane]


def _leads_to(access: Access, later: Access) -> bool:
    return access.op.site is later.op.site or access.count <= later.clock.own[access.lane]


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

    def __init__(self) -> None:
        self._races: dict[tuple[Site, Site], _Race] = {}

    def add(self, earlier: Access, later: Access, shared: wording.Bytes) -> None:
        pair = _Pair(earlier, later) if earlier.issued <= later.issued else _Pair(later, earlier)
        sites = (pair.first.op.site, pair.second.op.site)
        if (race := self._races.get(sites)) is None:
            race = self._races[sites] = _Race(wording.race(earlier, later, shared))
        else:
            race.report.count += 1
        if later.core.name not in race.report.cores:
            race.report.cores.append(later.core.name)
        if later.core.name == race.report.cores[0] and len(race.examples) < _EXAMPLES_KEPT:
            race.examples.append(pair)

    def reports(self) -> Iterator[Diagnostic]:
        races = list(self._races.values())
        for race in races:
            causes = (other for other in races if race.follows_from(other) and other.root is not race)
            race.cause = next(causes, None)
        return (race.report for race in races if race.cause is None)
