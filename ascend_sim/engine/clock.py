"""Global simulated time."""

from collections.abc import Callable
from typing import Any

import simpy
from simpy.events import NORMAL, EventPriority

from ascend_sim.hardware.units import Pipe

_PIPES = len(Pipe)


class Clock(simpy.Environment):
    """Events at one time go by rank, so that no result depends on the order in which Python made them."""

    skipped = 0.0  # cycles of steady state that were stepped over, which `now` does not count

    def call_at(self, time: float, rank: int, callback: Callable[[Any], None]) -> None:
        """The callback gets SimPy's event."""
        simpy.Timeout(self, time - self.now, rank).callbacks.append(callback)

    def schedule(self, event: simpy.Event, priority: EventPriority = NORMAL, delay: float = 0) -> None:
        """A timeout cannot be given a priority, so it carries its rank as its value."""
        rank = event.value if type(event) is simpy.Timeout else None
        super().schedule(event, priority if rank is None else rank, delay)


def rank_of(core_number: int, pipe: Pipe) -> int:
    """A rank for each unit of the chip."""
    return core_number * _PIPES + pipe
