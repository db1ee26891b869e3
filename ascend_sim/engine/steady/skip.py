"""What a stretch that was stepped over adds to a launch's figures."""

from collections.abc import Sequence
from typing import NamedTuple

from ascend_sim.engine.observer import CoreId
from ascend_sim.engine.stamps import Totals
from ascend_sim.engine.steady.evidence import Pace
from ascend_sim.hardware.units import Pipe

_MOST_IN_DOUBT = 0.005  # of a launch's time: half of what the default may differ from an exact run


class Skip(NamedTuple):
    """`rounds` rounds that stand for `cycles`, left out when the engine's clock read `at`."""

    at: float
    rounds: int
    instructions: int
    cycles: float
    pace: Pace

    def busy(self, core: CoreId, pipe: Pipe) -> float:
        """The cycles that a pipe would have worked."""
        since, until = self.pace.since.marks, self.pace.until.marks
        return self._scaled(until[core].busy[pipe] - since[core].busy[pipe]) if core in since else 0

    def waited_for_others(self, core: CoreId) -> float:
        """For a core that was running. One that had no part in the rounds waited throughout."""
        since, until = self.pace.since.marks, self.pace.until.marks
        if core not in since:
            return self.cycles
        return self._scaled(until[core].waited_for_others - since[core].waited_for_others)

    def path(self) -> Totals:
        """Their part of the critical path, shared out as in the rounds that were timed."""
        before, after = self.pace.since.path, self.pace.until.path
        gains = {charge: cycles - before.get(charge, 0) for charge, cycles in after.items()}
        scale = self.cycles / sum(gain for gain in gains.values() if gain > 0)
        return {charge: gain * scale for charge, gain in gains.items() if gain > 0}

    def _scaled(self, cycles: float) -> float:
        return min(self.cycles, cycles * self.rounds / self.pace.rounds)


class Allowance(NamedTuple):
    """A launch's true time so far, and the cycles by which its skips may be off together."""

    elapsed: float
    in_doubt: float

    @classmethod
    def after(cls, skips: Sequence[Skip], now: float) -> "Allowance":
        """`now` is the engine's time."""
        return cls(now + sum(x.cycles for x in skips), sum(x.pace.doubt * x.cycles for x in skips))

    def affords(self, pace: Pace, cycles: float) -> bool:
        """Whether the launch's time can still be trusted after skipping so much more at this pace."""
        return self.in_doubt + pace.doubt * cycles <= _MOST_IN_DOUBT * (self.elapsed + cycles)


def true_time(skips: Sequence[Skip], time: float) -> float:
    """From a time on the engine's clock, which does not count what was left out."""
    return time + sum(skip.cycles for skip in skips if skip.at < time)
