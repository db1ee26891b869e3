"""Gives the writes of other cores a place in a core's program order: at the wait that orders them."""

from collections import deque
from collections.abc import Callable

from ascend_sim.checks.clocks import LANES, ChipCounts
from ascend_sim.checks.history import Run
from ascend_sim.instructions.base import Action
from ascend_sim.instructions.op import Op


class Arrivals:
    """Stands before one core's `check`. A pipe's wait runs after later ops are issued, so it keeps those."""

    def __init__(self, check: Callable[[Op], None]) -> None:
        self._check = check
        self._sent: dict[int, deque[Run]] = {}  # by the writer's lane
        self._held: deque[Op] = deque()  # from the oldest wait that has not run
        self._brought: dict[int, deque[ChipCounts]] = {}  # by the waits among them that have, by lane

    def sent(self, write: Run) -> None:
        """Another core has written this one's memory."""
        self._sent.setdefault(write.core.number * LANES + write.op.template.lane, deque()).append(write)

    def issued(self, op: Op) -> None:
        """An op that has operands, or a pipe's cross-core wait."""
        if self._held or op.template.is_sync:
            self._held.append(op)
        else:
            self._check(op)

    def waited(self, wait: Op, known: ChipCounts) -> None:
        """A cross-core wait has run."""
        if not wait.template.lane:  # nothing was issued after it
            self._held.append(wait)
        self._brought.setdefault(wait.template.lane, deque()).append(known)
        while self._held:
            op = self._held[0]
            if op.action is not Action.CROSS_WAIT:
                self._check(op)
            elif brought := self._brought.get(op.template.lane):
                self._deliver(brought.popleft())
            else:
                return
            self._held.popleft()

    def _deliver(self, known: ChipCounts) -> None:
        for lane, writes in self._sent.items():
            while writes and writes[0].count <= known.of_lane(lane):
                self._check(writes.popleft().op)
