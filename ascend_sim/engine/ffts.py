"""Cross-core flags. When every core of a group has set one, each receiver's counter goes up."""

from collections import defaultdict, deque
from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

from ascend_sim.engine.clock import Alarm, rank_of
from ascend_sim.engine.observer import CoreId, Signal
from ascend_sim.engine.stamps import Stamp, after, later
from ascend_sim.hardware.units import CoreKind
from ascend_sim.instructions.sync import CrossCoreSet
from ascend_sim.instructions.template import Op

if TYPE_CHECKING:
    from ascend_sim.engine.chip import Chip


class Meeting:
    """One flag of one group, with the sets that are waiting for the rest of the group."""

    def __init__(self, flag: int, setters: Sequence[CoreId], receivers: Sequence[CoreId]) -> None:
        self.flag = flag
        self.receivers = receivers
        self.sets: dict[CoreId, deque[Signal]] = {core: deque() for core in setters}


class Ffts:
    def __init__(self, chip: "Chip") -> None:
        self._chip = chip
        self.counters: dict[CoreId, dict[int, deque[Stamp]]] = defaultdict(lambda: defaultdict(deque))
        self.meetings: dict[tuple[int, int, CoreKind, int], Meeting] = {}

    def send(self, core: CoreId, op: Op, stamp: Stamp) -> None:
        signal = Signal(core, op, stamp)
        for observer in self._chip.hooks.all:
            observer.signalled(signal)

        def arrive(_: Any) -> None:
            self._arrive(signal)

        Alarm(self._chip.env, stamp[0], rank_of(core.number, op.pipe), arrive)

    def _arrive(self, signal: Signal) -> None:
        assert isinstance(signal.op.instruction, CrossCoreSet)
        meeting = self._meeting(signal.core, signal.op.instruction.mode, signal.op.flag)
        meeting.sets[signal.core].append(signal)
        if not all(meeting.sets.values()):
            return
        signals = [sets.popleft() for sets in meeting.sets.values()]
        raised = after(reduce(later, (s.stamp for s in signals)), signal.op.latency)
        for observer in self._chip.hooks.all:
            observer.met(signals, meeting.receivers)
        for receiver in meeting.receivers:
            self.counters[receiver][meeting.flag].append(raised)
            if receiver in self._chip.started:
                self._chip.started[receiver].advance()

    def _meeting(self, core: CoreId, mode: int, flag: int) -> Meeting:
        key = (mode, flag, core.kind, core.block if mode else 0)
        if key not in self.meetings:
            scope = self._chip.blocks[core.block] if mode else self._chip.cores
            setters = [other for other in scope if other.kind is core.kind]
            receivers = [other for other in scope if other.kind is not core.kind] if mode == 2 else setters
            self.meetings[key] = Meeting(flag, setters, receivers)
        return self.meetings[key]
