"""A core's mutexes. Their holders take turns in program order, whichever pipe comes first."""

from collections import defaultdict, deque
from dataclasses import dataclass
from typing import Generic, TypeVar

from ascend_sim.instructions.op import Op
from ascend_sim.instructions.sync import Lock

Release = TypeVar("Release")


@dataclass(slots=True)
class _Turn(Generic[Release]):
    lock: Op
    release: Release | None = None


class Mutexes(Generic[Release]):
    """A `Release` is what an unlock passes on: a time for the engine, and a clock for the checks."""

    def __init__(self) -> None:
        self._turns: dict[int, deque[_Turn[Release]]] = defaultdict(deque)  # from the oldest that is open
        self._released: dict[int, dict[int, Release]] = defaultdict(dict)  # before those, by lane

    def issued(self, lock: Op) -> None:
        self._turns[lock.flag].append(_Turn(lock))

    def awaited_by(self, lock: Op) -> list[Release] | None:
        """What a lock that its pipe has come to must follow, or None if an unlock is yet to come."""
        instruction, lane = lock.instruction, lock.template.lane
        assert isinstance(instruction, Lock)
        if not instruction.blocks:
            return []
        if self.holder(lock.flag).template.lane != lane:
            return None
        return [release for other, release in self._released[lock.flag].items() if other != lane]

    def holder(self, mutex: int) -> Op:
        """The oldest lock whose unlock has not run."""
        return self._turns[mutex][0].lock

    def unlock(self, unlock: Op, release: Release) -> None:
        turns, lane = self._turns[unlock.flag], unlock.template.lane
        next(x for x in turns if x.release is None and x.lock.template.lane == lane).release = release
        while turns and (passed := turns[0].release) is not None:
            self._released[unlock.flag][turns.popleft().lock.template.lane] = passed

    def held(self) -> list[Op]:
        """The locks that have had no unlock."""
        return [turn.lock for turns in self._turns.values() for turn in turns if turn.release is None]
