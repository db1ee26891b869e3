"""Global simulated time."""

from collections.abc import Callable
from typing import Any

import simpy
from simpy.events import EventPriority

from ascend_sim.hardware.units import Pipe


class Alarm(simpy.Event):
    """Calls back at an absolute time. Ties go by `rank`, so that no result depends on Python's order."""

    def __init__(
        self, env: simpy.Environment, time: float, rank: EventPriority, callback: Callable[[Any], None]
    ) -> None:
        # As simpy.Timeout does, but with a priority.
        self.env = env
        self.callbacks = [callback]
        self._ok = True
        self._value = None
        env.schedule(self, rank, time - env.now)


def rank_of(core_number: int, pipe: Pipe) -> EventPriority:
    return EventPriority(core_number * len(Pipe) + pipe)
