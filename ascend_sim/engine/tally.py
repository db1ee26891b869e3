"""Counts each core's cross-core sets and waits, so that a report can say who fell short."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from ascend_sim.common.diagnostics import name_cores
from ascend_sim.common.sites import Location, Site
from ascend_sim.engine.observer import CoreId
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.op import Op

_BY_NAME = attrgetter("kind", "index")


@dataclass
class _Flag:
    """For each core, how often each line set or waited, and how many counts reached it."""

    sets: dict[CoreId, Counter[Site]] = field(default_factory=lambda: defaultdict(Counter))
    waits: dict[CoreId, Counter[Site]] = field(default_factory=lambda: defaultdict(Counter))
    received: Counter[CoreId] = field(default_factory=Counter)
    held: dict[CoreId, dict[Pipe, Op]] = field(default_factory=lambda: defaultdict(dict))  # a wait on each


class FlagTally:
    """One launch's cross-core flags, by id."""

    def __init__(self) -> None:
        self._flags: dict[int, _Flag] = defaultdict(_Flag)

    def note_set(self, core: CoreId, flag: int, site: Site) -> None:
        """A core has set the flag."""
        self._flags[flag].sets[core][site] += 1

    def note_wait(self, core: CoreId, wait: Op) -> None:
        """A core has come to a wait, whether or not it gets past."""
        own = self._flags[wait.flag]
        own.waits[core][wait.site] += 1
        own.held[core][wait.pipe] = wait

    def note_raised(self, receivers: Sequence[CoreId], flag: int) -> None:
        """Each receiver's counter has gone up by one."""
        received = self._flags[flag].received
        for receiver in receivers:
            received[receiver] += 1

    def untaken(self, core: CoreId, flag: int) -> int:
        """How many counts reached the core beyond its waits. It is negative for one that is starved."""
        return self._flags[flag].received[core] - self._flags[flag].waits[core].total()

    def of_receivers(self, flag: int) -> str:
        """The sets and the waits of each core that got or awaited it."""
        own = self._flags[flag]
        receivers = sorted({*own.received, *(core for core in own.waits if own.waits[core])}, key=_BY_NAME)
        return _grouped((core, self._as_receiver(core, flag)) for core in receivers)

    def of_setters(self, flag: int, cores: Iterable[CoreId]) -> str:
        """How often each of these cores set it."""
        counts = ((core, self._flags[flag].sets[core].total()) for core in sorted(cores, key=_BY_NAME))
        return _grouped(
            (core, f"set it {_times(count)}" if count else "never set it") for core, count in counts
        )

    def set_lines(self, flag: int) -> list[Location]:
        """Where any core set it."""
        return _lines(self._flags[flag].sets.values())

    def wait_lines(self, flag: int) -> list[Location]:
        """Where any core waited for it."""
        return _lines(self._flags[flag].waits.values())

    def lines_between(self, setter: CoreId, waiter: CoreId) -> dict[int, list[str]]:
        """For each flag that `waiter` waited for, the lines at which `setter` set it."""
        return {
            flag: [at.short for at in _lines([own.sets[setter]])]
            for flag, own in self._flags.items()
            if own.waits[waiter]
        }

    def wait_elsewhere(self, setter: CoreId, waiter: CoreId, pipe: Pipe) -> Op | None:
        """A wait for one of the setter's flags, if no wait for that flag holds this pipe."""
        for own in self._flags.values():
            if own.sets[setter] and own.held[waiter] and not own.held[waiter].keys() & {Pipe.S, pipe}:
                return next(iter(own.held[waiter].values()))
        return None

    def skipped(self) -> Iterator[int]:
        """The flags that some receiver waited for less often than another of its block, which got as many."""
        for flag, own in self._flags.items():
            untaken: dict[tuple[int, str, int], set[int]] = defaultdict(set)
            for core, received in own.received.items():
                untaken[core.block, core.kind, received].add(max(0, self.untaken(core, flag)))
            if any(len(counts) > 1 for counts in untaken.values()):
                yield flag

    def _as_receiver(self, core: CoreId, flag: int) -> str:
        sets, waits = self._flags[flag].received[core], self._flags[flag].waits[core].total()
        return (
            f"got {sets} set{'s' * (sets != 1)} and {f'waited {_times(waits)}' if waits else 'never waited'}"
        )


def _times(count: int) -> str:
    return f"{count} time{'s' * (count != 1)}"


def _grouped(facts: Iterable[tuple[CoreId, str]]) -> str:
    cores: dict[str, list[str]] = defaultdict(list)
    for core, fact in facts:
        cores[fact].append(core.name)
    return "; ".join(f"{name_cores(names)} {fact}" for fact, names in cores.items())


def _lines(counts: Iterable[Counter[Site]]) -> list[Location]:
    return list({str(site.location): site.location for sites in counts for site in sites}.values())
