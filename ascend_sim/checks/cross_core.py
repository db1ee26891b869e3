"""Faults of the cross-core counters: those that can overflow, and counts that are left at exit."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from ascend_sim.checks.clocks import LANES, PROGRAM, ChipCounts
from ascend_sim.common.diagnostics import Diagnostic, name_cores
from ascend_sim.engine.observer import CoreId, Signal
from ascend_sim.engine.tally import FlagTally
from ascend_sim.instructions.op import Op
from ascend_sim.instructions.sync import CrossCoreSet, PolledSet, Reply, Role, flag_name

_AT_EXIT = "; what is left would corrupt or hang the next launch"


class _Counter:
    def __init__(self, limit: int) -> None:
        self.raised: deque[Signal] = deque()
        self.waits: deque[tuple[int, int]] = deque(maxlen=limit)  # the lanes and counts of the latest
        self.overflow: Signal | None = None  # the first set that may overflow it
        self.overflow_count = 0


class CrossCoreCheck:
    """It reports once the launch has ended, when each receiver's tally is complete."""

    def __init__(self, limit: int, cores: Sequence[CoreId]) -> None:
        self.tally = FlagTally()
        self._limit = limit
        self._cores = cores
        self._counters: dict[tuple[CoreId, int], _Counter] = defaultdict(lambda: _Counter(limit))
        self._unmet: dict[Signal, None] = {}

    def signalled(self, signal: Signal) -> None:
        """A core has set a flag."""
        self.tally.note_set(signal.core, signal.op.flag, signal.op.site)
        instruction = signal.op.instruction
        if not (isinstance(instruction, PolledSet) and instruction.role is Role.RETURN):
            self._unmet[signal] = None

    def met(self, signals: Sequence[Signal], receivers: Sequence[CoreId], known: ChipCounts) -> None:
        """The counter is safe only if the setters know of a wait that leaves it at the limit or below."""
        for signal in signals:
            self._unmet.pop(signal, None)
        last = signals[-1]
        self.tally.note_raised(receivers, last.op.flag)
        for receiver in receivers:
            counter = self._counters[receiver, last.op.flag]
            counter.raised.append(last)
            unseen = sum(count > known.of_lane(lane) for lane, count in counter.waits)
            if len(counter.raised) + unseen > self._limit:
                counter.overflow = counter.overflow or last
                counter.overflow_count += 1

    def took_count(self, core: CoreId, op: Op, count: int) -> None:
        """A wait has ended, as the `count`th instruction of its pipe."""
        self.tally.note_wait(core, op)
        counter = self._counters[core, op.flag]
        counter.raised.popleft()
        counter.waits.append((core.number * LANES + (op.template.lane or PROGRAM), count))

    def reports(self, completed: bool) -> Iterator[Diagnostic]:
        """Counts that are left over are a fault only if every core ran to its end."""
        for (receiver, _), counter in self._counters.items():
            if counter.overflow:
                yield self._overflow(counter.overflow, receiver, counter.overflow_count, completed)
        if not completed:
            return
        for signal in self._unmet:
            yield self._unanswered(signal)
        for counter in self._counters.values():
            # Every mixed Matmul leaves replies on the chip, so they do no harm.
            if counter.raised and not isinstance(counter.raised[-1].op.instruction, Reply):
                yield self._untaken(counter.raised[-1])

    def _overflow(self, signal: Signal, receiver: CoreId, count: int, completed: bool) -> Diagnostic:
        flag, limit = signal.op.flag, self._limit
        problem = (
            f"nothing keeps {flag_name(flag)} of {receiver.name} from counting past {limit}: "
            f"{signal.core.name} may run that far ahead"
        )
        remedy = f"make the setter wait for a flag in the other direction every {limit} sets"
        if completed and flag in self.tally.skipped():
            remedy = (
                f"{self._more_waits(flag)}; and if the setter can still lead by more than {limit}, {remedy}"
            )
        found = self._about("flag_overflow", signal, problem, self.tally.of_receivers(flag), remedy)
        found.count = count
        return found

    def _untaken(self, signal: Signal) -> Diagnostic:
        flag = signal.op.flag
        problem = f"{signal.op.detail} is set more often than it is waited for{_AT_EXIT}"
        return self._about(
            "state_at_exit", signal, problem, self.tally.of_receivers(flag), self._more_waits(flag)
        )

    def _unanswered(self, signal: Signal) -> Diagnostic:
        """A set that the rest of its group never made, so that it reached no receiver."""
        setter, op = signal.core, signal.op
        if isinstance(op.instruction, PolledSet):
            problem = f"{op.detail} is set but never waited for{_AT_EXIT}"
            return self._about("state_at_exit", signal, problem, "", "give each set a wait")
        assert isinstance(op.instruction, CrossCoreSet)
        is_chip_wide = op.instruction.flag_mode.is_chip_wide
        of_its_kind = (core for core in self._cores if core.kind is setter.kind)
        group = [core for core in of_its_kind if is_chip_wide or core.block == setter.block]
        problem = f"{op.detail} is set by only part of its group, so it reaches no receiver{_AT_EXIT}"
        tallies = filter(None, [self.tally.of_setters(op.flag, group), self.tally.of_receivers(op.flag)])
        remedy = "every core of the group must set it equally often, even one that has no work"
        return self._about("state_at_exit", signal, problem, "; ".join(tallies), remedy)

    def _more_waits(self, flag: int) -> str:
        short = [core.name for core in self._cores if self.tally.untaken(core, flag) > 0]
        if not self.tally.wait_lines(flag):
            return f"no core waits for it: remove the set, or wait for it on {name_cores(short)}"
        return f"every receiver gets each set, so {name_cores(short)} must wait for each, even with no work"

    def _about(self, kind: str, signal: Signal, problem: str, tally: str, remedy: str) -> Diagnostic:
        message = "\n    ".join(filter(None, [problem, tally]))
        locations = (signal.op.site.location, *self.tally.wait_lines(signal.op.flag))
        pipes, cores = (str(signal.op.pipe),), [signal.core.name]
        return Diagnostic(kind, message, locations, remedy, pipes=pipes, cores=cores)
