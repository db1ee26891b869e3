"""Lets the runner answer a loop's calls on queues by itself, as waiting for each answer is slow.

What a queue or a TBuf answers follows from the state of the core's queues and buffers. So the simulator
gives that state a number with each answer. When the runner sees the same calls on objects follow the same
state, it gives the same answer and goes on. The simulator still makes every call, and finds its faults.
"""

from collections.abc import Collection, Hashable
from typing import Any, NamedTuple

from ascend_sim.arch.a2.queues.buffer import TBuf
from ascend_sim.arch.a2.queues.queue import TQueBind
from ascend_sim.hardware.units import CoreKind

_MOST_OBJECTS = 128  # of a core, as the state of each is looked at
_MOST_STATES = 10_000


class Outlook(NamedTuple):
    """What goes with an answer."""

    state: int = 0  # 0 if nothing is to be foreseen from it
    may_be_repeated: bool = False  # the answer follows from the state before and the calls since


class Foresight:
    """Numbers the states of one launch's cores."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}

    def state_of(self, kind: CoreKind, objects: Collection[Any]) -> int:
        """`objects` are all that the core has made, in order."""
        if len(objects) > _MOST_OBJECTS or len(self._numbers) >= _MOST_STATES:
            return 0
        state = (kind, *(each._state() if is_followed(each) else None for each in objects))
        return self._numbers.setdefault(state, len(self._numbers) + 1)


def is_followed(target: Any) -> bool:
    """Whether an object's methods answer from its own state, and change that of no other."""
    return isinstance(target, TQueBind | TBuf)
