"""Global simulated time."""

from collections.abc import Callable
from typing import Any

import simpy
from simpy.events import EventPriority

from ascend_sim.hardware.units import Pipe

_PIPES = len(Pipe)


class Clock(simpy.Environment):
    """Events at one time go by rank, so that no result depends on the order in which Python made them."""

    skipped = 0.0  # cycles of steady state that were stepped over, which `now` does not count

    def call_at(self, time: float, rank: int, callback: Callable[[Any], None]) -> None:
        """The callback gets SimPy's event."""
        Alarm(self, rank).set(time, callback)

    def go_to(self, time: float) -> bool:
        """Only if no event comes first; say whether it did. The caller must be all that is running."""
        if time < self.peek():
            self._now = time
            return True
        return False


class Alarm(simpy.Event):
    """A timeout that has a rank, and can be set again once it has gone off."""

    def __init__(self, clock: Clock, rank: int) -> None:
        super().__init__(clock)
        self._ok, self._value = True, None  # as a timeout, it is triggered from the start
        self._rank = EventPriority(rank)

    def set(self, time: float, callback: Callable[[Any], None]) -> None:
        delay = time - self.env.now
        assert delay >= 0
        self.callbacks = [callback]
        self.env.schedule(self, self._rank, delay)


def rank_of(core_number: int, pipe: Pipe) -> int:
    """A rank for each unit of the chip."""
    return core_number * _PIPES + pipe
