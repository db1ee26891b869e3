"""When an event happens. Launches are simulated one at a time, and a chip overlaps those of two streams."""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from ascend_sim.arch import architecture_of
from ascend_sim.checks.launch_order import StreamClock
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import CoreKind
from ascend_sim.runtime.program import Plan


class Elapsed(NamedTuple):
    """Three bounds on the time that some launches take. The largest is taken for it."""

    chain_us: float = 0.0  # of the longest chain in which each launch waits for the one before
    cube_us: float = 0.0  # their use of the cube cores, spread over all of those
    vector_us: float = 0.0

    def time_since(self, earlier: "Elapsed") -> float:
        return max(now - then for now, then in zip(self, earlier, strict=True))


class StreamTimes:
    """Only the launches that an event waits for count towards its time."""

    def __init__(self, soc: Soc) -> None:
        self._soc = soc
        # After each piece of a stream's work. The use of cores is that of the stream's own launches.
        self._after: dict[Hashable, list[Elapsed]] = defaultdict(lambda: [Elapsed()])

    def at(self, clock: StreamClock) -> Elapsed:
        # Copies take no time, so those after a stream's last launch have no entry.
        reached = [self._after[stream][min(n, len(self._after[stream]) - 1)] for stream, n in clock.items()]
        chains, cubes, vectors = zip(Elapsed(), *reached, strict=True)
        return Elapsed(max(chains), sum(cubes), sum(vectors))

    def add(self, stream: Hashable, waits_for: StreamClock, plan: Plan, time_us: float) -> None:
        """A launch is the next piece of a stream's work."""
        chain_us = self.at(waits_for).chain_us + time_us
        cube_share, vector_share = self._shares_of_cores(plan)
        after = self._after[stream]
        last = after[-1]
        after += [last] * (waits_for[stream] + 1 - len(after))
        after.append(
            Elapsed(chain_us, last.cube_us + cube_share * time_us, last.vector_us + vector_share * time_us)
        )

    def _shares_of_cores(self, plan: Plan) -> tuple[float, float]:
        cubes, vectors = (plan.block_num * (kind in plan.kinds) for kind in (CoreKind.AIC, CoreKind.AIV))
        if cubes:
            vectors *= plan.vectors_per_block or architecture_of(self._soc).vectors_per_cube
        return min(1, cubes / self._soc.chip.cube_cores), min(1, vectors / self._soc.vector_cores)
