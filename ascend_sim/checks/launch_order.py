"""Races between launches on different streams, judged by the tensors that they declare."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from itertools import product
from typing import NamedTuple

from ascend_sim.common.diagnostics import Diagnostic, Findings
from ascend_sim.common.sites import Location
from ascend_sim.layout.region import Region

StreamClock = Counter[Hashable]


class _Use(NamedTuple):
    count: int  # type: ignore[assignment]
    kernel: str
    location: Location


class LaunchOrder:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._clocks: dict[Hashable, StreamClock] = defaultdict(Counter)
        self._host: StreamClock = Counter()
        self._uses: dict[Hashable, dict[tuple[Region, bool], _Use]] = defaultdict(dict)

    def clock_of(self, stream: Hashable) -> StreamClock:
        return self._clocks[stream] | self._host

    def wait(self, stream: Hashable, clock: StreamClock) -> None:
        self._clocks[stream] |= clock

    def synchronize(self, stream: Hashable) -> None:
        self._host |= self._clocks[stream]

    def launched(
        self, stream: Hashable, kernel: str, at: Location, reads: list[Region], writes: list[Region]
    ) -> None:
        self._clocks[stream][stream] += 1
        known = self.clock_of(stream)
        touched = [(read, False) for read in reads] + [(write, True) for write in writes]
        for other in self._uses.keys() - {stream}:
            for (mine, i_write), ((theirs, they_write), use) in product(touched, self._uses[other].items()):
                if (
                    use.count > known[other]
                    and (i_write or they_write)
                    and (shared := mine.shared_with(theirs))
                ):
                    self._findings.add(
                        Diagnostic(
                            "race",
                            f"{use.kernel} and {kernel} are on different streams, "
                            f"and both use {mine.allocation} "
                            f"bytes {shared[0]}..{shared[1]}, which one of them writes",
                            (use.location, at),
                            "record an event after the first launch, and make the second stream wait for it",
                            buffer=str(mine.allocation),
                            byte_range=shared,
                        )
                    )
        self._uses[stream].update(dict.fromkeys(touched, _Use(known[stream], kernel, at)))
