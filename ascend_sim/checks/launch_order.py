"""Launches and copies that nothing orders: those on different streams, and the host's own."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ascend_sim.checks.touches import Clash, Touches
from ascend_sim.common.diagnostics import Diagnostic, Findings
from ascend_sim.common.sites import Site

StreamClock = Counter[Hashable]  # how much of each stream's work is known to have ended


class Work(NamedTuple):
    """A launch, a copy or the like."""

    name: str
    site: Site
    touches: Touches


class LaunchOrder:
    """The simulator finishes each launch at once, so only this check sees what a chip would overlap."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._clocks: dict[Hashable, StreamClock] = defaultdict(Counter)
        self._host: StreamClock = Counter()
        self._unawaited: dict[Hashable, dict[int, Work]] = defaultdict(dict)  # by its place in its stream

    def clock_of(self, stream: Hashable) -> StreamClock:
        """What the next work on a stream comes after."""
        return self._clocks[stream] | self._host

    def wait(self, stream: Hashable, clock: StreamClock) -> None:
        """A stream waits for an event."""
        self._clocks[stream] |= clock

    def host_waits(self, clock: StreamClock) -> None:
        """The host waits for an event, or for a stream to reach its present clock."""
        self._host |= clock
        for stream, works in self._unawaited.items():
            for place in [place for place in works if place <= self._host[stream]]:
                del works[place]

    def host_waits_for_all(self) -> None:
        """The host waits for every stream."""
        for clock in self._clocks.values():
            self.host_waits(clock)

    def host_has_waited(self, clock: StreamClock) -> bool:
        """Whether the host knows that everything before an event has ended."""
        return clock <= self._host

    def enqueued(self, stream: Hashable, work: Work | None) -> None:
        """Work is put on a stream. None stands for work that is only counted, and not checked."""
        self._clocks[stream][stream] += 1
        if work is None:
            return
        for earlier, clash in self._clashes(work, self.clock_of(stream)):
            message = (
                f"{earlier.name} and {work.name} are on different streams, "
                f"and both use {clash}, which one of them writes"
            )
            remedy = "record an event after the first, and make the second's stream wait for it"
            self._findings.add(_report("race", message, remedy, earlier, work, clash))
        self._unawaited[stream][self._clocks[stream][stream]] = work

    def done_by_host(self, work: Work) -> None:
        """The host does this at once, on no stream."""
        for earlier, clash in self._clashes(work, self._host):
            message = f"{work.name} does not wait for {earlier.name}, which may still be using {clash}"
            found = _report("unsynchronised", message, "synchronize the stream first", work, earlier, clash)
            found.severity = "warning"
            self._findings.add(found)

    def _clashes(self, work: Work, ended: StreamClock) -> Iterator[tuple[Work, Clash]]:
        for stream, works in self._unawaited.items():
            for place, earlier in reversed(works.items()):
                if place <= ended[stream]:
                    break
                if clash := work.touches.clash_with(earlier.touches):
                    yield earlier, clash
                    break


def _report(kind: str, message: str, remedy: str, first: Work, second: Work, clash: Clash) -> Diagnostic:
    locations = (first.site.location, second.site.location)
    return Diagnostic(
        kind, message, locations, remedy, buffer=str(clash.allocation), byte_range=clash.byte_range
    )
