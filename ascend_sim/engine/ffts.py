"""Cross-core flags. When every core of a group has set one, each receiver's counter goes up."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from ascend_sim.engine.clock import Clock, rank_of
from ascend_sim.engine.observer import CoreId, Hooks, Signal
from ascend_sim.engine.stamps import Stamp, after, later
from ascend_sim.hardware.units import CoreKind
from ascend_sim.instructions.sync import CrossCoreSet
from ascend_sim.instructions.template import Op


class Meeting:
    """One flag of one group, with the sets that are waiting for the rest of the group."""

    def __init__(self, flag: int, setters: Sequence[CoreId], receivers: Sequence[CoreId]) -> None:
        self.flag = flag
        self.receivers = receivers
        self.sets: dict[CoreId, deque[Signal]] = {core: deque() for core in setters}


class Ffts:
    """The chip's cross-core counters. `wake` is called for each core whose counter has gone up."""

    def __init__(
        self, clock: Clock, hooks: Hooks, blocks: list[list[CoreId]], wake: Callable[[CoreId], None]
    ) -> None:
        self._clock = clock
        self._hooks = hooks
        self._blocks = blocks
        self._wake = wake
        self.counters: dict[CoreId, dict[int, deque[Stamp]]] = defaultdict(lambda: defaultdict(deque))
        self.meetings: dict[tuple[int, int, CoreKind, int], Meeting] = {}

    def send(self, core: CoreId, op: Op, stamp: Stamp) -> None:
        signal = Signal(core, op, stamp)
        for observer in self._hooks.all:
            observer.signalled(signal)

        def arrive(_: Any) -> None:
            self._arrive(signal)

        self._clock.call_at(stamp[0], rank_of(core.number, op.pipe), arrive)

    def _arrive(self, signal: Signal) -> None:
        assert isinstance(signal.op.instruction, CrossCoreSet)
        meeting = self._meeting(signal.core, signal.op.instruction.mode, signal.op.flag)
        meeting.sets[signal.core].append(signal)
        if not all(meeting.sets.values()):
            return
        signals = [sets.popleft() for sets in meeting.sets.values()]
        raised = after(reduce(later, (s.stamp for s in signals)), signal.op.latency)
        for observer in self._hooks.all:
            observer.met(signals, meeting.receivers)
        for receiver in meeting.receivers:
            self.counters[receiver][meeting.flag].append(raised)
            self._wake(receiver)

    def _meeting(self, core: CoreId, mode: int, flag: int) -> Meeting:
        key = (mode, flag, core.kind, core.block if mode else 0)
        if key not in self.meetings:
            scope = self._blocks[core.block] if mode else [other for block in self._blocks for other in block]
            setters = [other for other in scope if other.kind is core.kind]
            receivers = [other for other in scope if other.kind is not core.kind] if mode == 2 else setters
            self.meetings[key] = Meeting(flag, setters, receivers)
        return self.meetings[key]
