"""Follows a launch's synchronisation, and shows each instruction to the checks with its clock."""

from collections import deque
from collections.abc import Sequence

from ascend_sim.checks.clocks import LANES, ChipCounts, CoreClocks, known_to_all, known_to_any
from ascend_sim.checks.cross_core import CrossCoreCheck
from ascend_sim.checks.early_sets import RecentEvents
from ascend_sim.checks.equal_writes import CompareWrites
from ascend_sim.checks.flags import FlagCheck
from ascend_sim.checks.history import Run
from ascend_sim.checks.polls import Fetches, Polls
from ascend_sim.checks.queues import QueueCheck
from ascend_sim.checks.races import RaceCheck
from ascend_sim.checks.remedies import Evidence
from ascend_sim.checks.sums import SumOrder
from ascend_sim.checks.tiles import TileChecks
from ascend_sim.common.diagnostics import Findings
from ascend_sim.common.fifo import Fifo
from ascend_sim.common.on_demand import OnDemand
from ascend_sim.engine.clock import Clock
from ascend_sim.engine.observer import NO_TRAFFIC, CacheTraffic, CoreId, Observer, Signal
from ascend_sim.hardware.architecture import Architecture
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.base import Action
from ascend_sim.instructions.leases import LeaseChange
from ascend_sim.instructions.op import Op
from ascend_sim.instructions.threads import HandOver

_SET, _WAIT, _WORK, _TRANSFER = Action.SET, Action.WAIT, Action.WORK, Action.TRANSFER
_STATE, _ACCESS, _BARRIER = Action.STATE, Action.ACCESS, Action.BARRIER
_LOCK, _CROSS_WAIT = Action.LOCK, Action.CROSS_WAIT
# Whether two writes race may depend on their values, which are worked out up to 512 finished cores later.
_FINISHED_KEPT = 1024


class OrderingChecks(Observer):
    """Races, overlaps, and faults of flags and queues. They are judged by order, never by the timeline."""

    def __init__(
        self,
        architecture: Architecture,
        findings: Findings,
        compare: CompareWrites,
        polls: Polls | None = None,
    ) -> None:
        self._architecture = architecture
        self._events = RecentEvents(architecture.event_ids)
        self.fetches = Fetches(architecture.data_cache_line)
        self._polls = polls
        self._races = RaceCheck(findings, architecture, self._events, compare, self.fetches, polls)
        self._queues = QueueCheck()
        self.sums = SumOrder()
        self.findings = findings
        self._sent: dict[Signal, ChipCounts] = {}
        self._traffic = NO_TRAFFIC
        self._ordered_lanes: int = sum([1 << pipe for pipe in architecture.ordered_pipes])
        self._left_locked: list[tuple[CoreId, Op]] = []

    def launch_started(self, cores: Sequence[CoreId], clock: Clock) -> None:
        self._cores = OnDemand[int, CoreClocks](self._new_clocks)
        self._ids = cores
        self._unfinished = {core.number for core in cores}
        self._finished: deque[CoreId] = deque()
        self._flags = FlagCheck(self._architecture, self.findings, cores)
        self._tiles = TileChecks(self.findings, cores)
        self._cross_core = CrossCoreCheck(self._architecture.cross_core_count_limit, cores)

    def issued(self, core: CoreId, op: Op) -> None:
        template = op.template
        clocks: CoreClocks = self._cores[core.number]
        if template.lane:
            clocks.at_issue[template.lane].push(clocks.of_pipe[0])
        if not template.is_sync:
            if self._polls is not None:
                self._polls.follow(clocks)
            self._tiles.issued(core, op)
            self._queues.used(core, op)
        elif template.action is _SET:
            self._flags.issued_set(core, op)
        elif template.action is _WAIT:
            self._flags.issued_wait(core, op)
        elif type(template.instruction) is LeaseChange:
            self._queues.changed(core, op, template.instruction)
        elif template.action is _STATE:
            self._flags.changed_state(core, op)
        elif template.action is _LOCK:
            clocks.mutexes.issued(op)
        elif template.action is _CROSS_WAIT and template.lane:
            self._tiles.hold_back(core, op)

    def accessed(self, core: CoreId, op: Op, traffic: CacheTraffic) -> None:
        self._traffic = traffic
        instruction = op.template.instruction
        if type(instruction) is HandOver:
            clocks: CoreClocks = self._cores[core.number]
            view, known = op.immediates[0], clocks.of_pipe[instruction.to].join(clocks.of_pipe[Pipe.S]).chip
            view.core, view.count = core.number, clocks.counts[instruction.to]
            view.known = [0] * (known.first // LANES) + known.counts[instruction.to :: LANES]

    def ran(self, core: CoreId, op: Op, issued: int, start: int, end: int) -> None:
        clocks: CoreClocks = self._cores[core.number]
        template = op.template
        pipe, action = template.lane, template.action
        clock = clocks.step(pipe)
        count: int = clocks.counts[pipe]
        sets: Fifo
        if self._polls is not None:
            self._polls.ran(clocks, op)
        if action is _SET:
            self._flags.set(core, op, clock)
            sets = clocks.events[template.flag]
            sets.push(clocks.drained(pipe))
        elif action is _WAIT:
            self._events.waited(core, op, issued, self._flags.waited(core, op, count))
            sets = clocks.events[template.flag]
            clocks.learn(pipe, sets.pop())
        elif action is _WORK or action is _TRANSFER:
            if template.has_unit_flag:
                clocks.follow_unit_flag(op)
            if template.flips_unit_flag:
                self._flags.changed_state(core, op)
            if self._ordered_lanes >> pipe & 1:
                clocks.follow_own_work(pipe)
            run = Run(core, op, issued, count, clocks.of_pipe[pipe])
            self._races.access(run)
            if op.operands.in_peers:
                self._tiles.sent(run)
            if template.is_transfer and not template.is_store:
                self.fetches.copied(core, op)
            elif template.is_transfer and template.atomic:
                self.sums.stored(run)
        elif action is _ACCESS:
            self.fetches.accessed(core, op, self._traffic)
            self._races.scalar_access(Run(core, op, issued, count, clocks.of_pipe[pipe]), self._traffic)
        elif action is _BARRIER:
            clocks.learn(pipe, clocks.drained(pipe))
        elif action is Action.DRAIN:
            for each in self._architecture.pipes[core.kind]:
                clocks.learn(Pipe.S, clocks.drained(each))
        elif action is Action.CROSS_SET:
            self._events.signalled(core, op, issued, count)
        elif action is _CROSS_WAIT:
            self._cross_core.took_count(core, op, count)
            clocks.learn_from_others(pipe, clocks.counters[template.flag].popleft())
            self._tiles.waited(core, op, clocks.of_pipe[pipe].chip)
        elif action is _LOCK:
            for release in clocks.mutexes.awaited_by(op) or ():
                clocks.learn(pipe, release)
        elif action is Action.UNLOCK:
            clocks.mutexes.unlock(op, clocks.drained(pipe))

    def signalled(self, signal: Signal) -> None:
        self._sent[signal] = self._cores[signal.core.number].drained(signal.op.pipe).seen_from(signal.core)
        self._cross_core.signalled(signal)

    def met(self, signals: Sequence[Signal], receivers: Sequence[CoreId]) -> None:
        known = known_to_any([self._sent.pop(signal) for signal in signals])
        self._cross_core.met(signals, receivers, known)
        for receiver in receivers:
            if receiver.number in self._unfinished:
                self._cores[receiver.number].counters[signals[0].op.flag].append(known)
        # A core that has not begun knows nothing.
        if len(signals) > 2 and len(self._cores) == len(self._unfinished) > 0:
            self._races.forget_before(self._known_to_all())

    def core_finished(self, core: CoreId, time: int, traffic: CacheTraffic) -> None:
        self._unfinished.remove(core.number)
        if core.number in self._cores:
            self._left_locked += [(core, lock) for lock in self._cores.pop(core.number).mutexes.held()]
        self._finished.append(core)
        if len(self._finished) > _FINISHED_KEPT:
            self._forget(self._finished.popleft())

    def _new_clocks(self, number: int) -> CoreClocks:
        return CoreClocks(self._ids[number])

    def _forget(self, core: CoreId) -> None:
        for check in (self._races, self._tiles, self._events, self._flags):
            check.forget_core(core)
        if not self._races.causes.shows(core):
            self._queues.forget_core(core)

    def launch_finished(self, end: int, completed: bool) -> None:
        causes, lifetimes = self._races.causes, self._tiles.lifetimes
        overlaps = lifetimes.overlaps()
        evidence = Evidence(self._architecture, lifetimes, self._cross_core.tally, self._races.read_in_gm)
        for race, variant in causes.reports(evidence, overlaps, self._queues, self.findings.waivers):
            self.findings.add(race, variant)
        for found in [overlap.diagnostic() for overlap in overlaps] + list(
            self._cross_core.reports(completed)
        ):
            self.findings.add(found)
        for found in (*self._races.equal_writes.false_sharing(), *self._queues.reports(completed)):
            self.findings.add(found)
        if completed:
            self._flags.check_exit()
            for core, lock in self._left_locked:
                self._flags.left_locked(core, lock)
        self._races.forget_gm()

    def _known_to_all(self) -> ChipCounts:
        """What no instruction that is still to run can race with."""
        known = []
        for clocks in self._cores.values():
            waiting = [queue.items()[0] for queue in clocks.at_issue if queue.size]
            known += [clock.seen_from(clocks.core) for clock in (clocks.of_pipe[Pipe.S], *waiting)]
        return known_to_all(known)
