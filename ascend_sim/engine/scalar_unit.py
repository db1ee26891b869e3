# cython: boundscheck=False, wraparound=False
"""The scalar unit: it runs the program and drops every other instruction into its pipe's queue."""

from array import array
from collections.abc import Callable, Iterator, Mapping

from ascend_sim.common.fifo import Fifo
from ascend_sim.common.sites import Site
from ascend_sim.engine.load_store import PARKED, LoadStoreUnit
from ascend_sim.engine.pipe import PipeModel
from ascend_sim.engine.stamps import Int32Buffer, Row, Stamp, int32_buffer
from ascend_sim.engine.unit import CoreState, Unit
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import CoreKind, Pipe
from ascend_sim.instructions.base import Action
from ascend_sim.instructions.costs import TICKS_PER_CYCLE, Charge, Cost, Part
from ascend_sim.instructions.op import Op
from ascend_sim.instructions.scalar import ReadClock, Spin

_WORDS_IN_FILL = 512  # the instruction cache is filled 2 KiB at a time
_SET, _WAIT, _CROSS_WAIT, _DRAIN = Action.SET, Action.WAIT, Action.CROSS_WAIT, Action.DRAIN
_ACCESS, _STATE, _CROSS_SET = Action.ACCESS, Action.STATE, Action.CROSS_SET
_LOCK, _UNLOCK = Action.LOCK, Action.UNLOCK


def code_fetch_cycles(soc: Soc, cores_before: int) -> float:
    """For each word of code. Every AI core fetches the same lines at once, and they are served in turn.

    Where in the program a fill of the instruction cache ends is not known, so each word pays its share.
    """
    return (soc.launch.code_fill_cycles + cores_before * soc.launch.code_queue_cycles) / _WORDS_IN_FILL


class ScalarUnit(Unit):
    """It takes a batch of `program` when it has issued the last, and calls `on_end` once all has drained."""

    def __init__(
        self,
        core: CoreState,
        pipes: Mapping[Pipe, PipeModel],
        program: Iterator[list[Op]],
        start: Row,
        on_end: Callable[[Stamp], None],
    ) -> None:
        super().__init__(core, Pipe.S)
        self.now = start
        self.load_store = LoadStoreUnit(core.uncore, core.id, self._wake_now)
        self._pipes: list[PipeModel] = list(pipes.values())
        self._by_lane: list[PipeModel | None] = [pipes.get(pipe) for pipe in Pipe]
        self._program = program
        self._on_end = on_end
        self._has_ended: bool = False
        self._batch: list[Op] = []
        self._next: int = 0  # in the batch
        self._fetched: set[Site] = set()  # Ascend C inlines everything, so each call stack has its own code
        self._has_issued: Int32Buffer = int32_buffer(1)  # by charge: a quicker way to tell most of those
        in_ai_core = core.uncore.architecture.vectors_per_cube if core.id.kind is CoreKind.AIV else 1
        fetch = Cost(Part.CODE_FETCH, code_fetch_cycles, (core.id.physical // in_ai_core,))
        self._fetch: Charge = core.uncore.costs.charge(fetch)
        self._access: Iterator[int] | None = None  # the times that an access has yet to wait for
        self._counter = Fifo()  # the cross-core one that it waits at
        self._runs_alone: bool = False  # the clock woke it, and since then it has not met a pipe

    def run(self) -> bool:
        has_moved: bool = False
        while not self.core.has_left:
            if self.blocked_at is None:
                has_moved = True
                if self._next == len(self._batch):
                    self._take_batch()
                    continue
                self.blocked_at = self._batch[self._next]
                self._next += 1
                self._decode(self.blocked_at)
            if not self._issue(self.blocked_at):
                return has_moved
            self.blocked_at, has_moved = None, True
        if not self._has_ended and self._drain():
            self._has_ended = True
            self._on_end(self.stamps.pin(self.now))
        return has_moved

    def relink(self) -> None:
        self.now = self.stamps.relink(self.now)

    def _take_batch(self) -> None:
        self.core.uncore.compact_if_full()
        batch = next(self._program, None)
        self._batch, self._next, self.core.has_left = batch or [], 0, batch is None

    def _decode(self, op: Op) -> None:
        """What happens once for an op, however long it is blocked."""
        template, uncore = op.template, self.core.uncore
        number = self.stamps.number_of(template.issue)
        if uncore.is_cold and not (number < len(self._has_issued) and self._has_issued[number]):
            self._fetch_code(op, number)
        if self.core.is_observed:
            uncore.hooks.issued(self.core.id, op)
        self.busy += template.issue.ticks
        if template.action is _LOCK:
            self.core.mutexes.issued(op)
        if template.lane:
            return
        self.now = self.stamps.after(self.now, template.issue)
        if template.action is _STATE:
            return
        if template.is_sync:
            self._runs_alone = False
        if template.action is _ACCESS:
            self._access = self.load_store.access(op, self.stamps.pin(self.now))
        elif template.action is _CROSS_WAIT:
            self._counter = uncore.ffts.counter(self.core.id, template.flag)
            uncore.ffts.tally.note_wait(self.core.id, op)
        elif type(template.instruction) is Spin:
            self._access = self.load_store.spin(op, self.stamps.pin(self.now))

    def _fetch_code(self, op: Op, number: int) -> None:
        if number >= len(self._has_issued):
            self._has_issued = array("i", bytes(self._has_issued) + bytes(4 * (number + 1)))
        self._has_issued[number] = True
        if op.template.site not in self._fetched:
            self._fetched.add(op.template.site)
            self.now = self.stamps.after_many(self.now, self._fetch, op.template.instruction.code_words)

    def _issue(self, op: Op) -> bool:
        """Say whether it could. If not, it is tried again."""
        template = op.template
        if template.awaited_lane:
            return self._await(op)
        if not template.lane:
            return template.action is _STATE or self._execute(op)
        pipe = self._by_lane[template.lane]
        assert pipe is not None
        self.now = pipe.make_room(template.slots, self.now)
        if pipe.room < template.slots:
            return False
        self.now = self.stamps.after(self.now, template.issue)
        pipe.take(op, self.now)
        return True

    def _await(self, op: Op) -> bool:
        """If the pipe itself waits for something that is yet to be issued, it is not waited for."""
        awaited = self._by_lane[op.template.awaited_lane]
        assert awaited is not None
        self._runs_alone = False
        done = self.stamps.later(self.now, self.stamps.later(awaited.free, awaited.done))
        if awaited.has_queued() or awaited.blocked_at is not None:
            if op.template.instruction.is_patient:  # type: ignore[attr-defined]
                return False
            for pipe in self._pipes:
                if pipe.can_move():
                    return False
                done = self.stamps.later(done, pipe.free)
        self.now = self.stamps.after(done, op.template.latency)
        return True

    def _execute(self, op: Op) -> bool:
        """One of its own instructions."""
        core, stamps, template, start = self.core, self.stamps, op.template, self.now
        end: Row
        if self._access is not None:
            if not self._follow(self._access):
                return False
            self._access = None
            end = self.now = self.load_store.end.row
            if template.action is _ACCESS:
                self.busy += stamps.times[end] - stamps.times[start]
            else:
                self.waited_for_others += stamps.times[end] - stamps.times[start]
        elif template.action is _WAIT:
            if not core.events.is_set(template.flag):
                return False
            end = self.now = stamps.later(start, core.events.take(template.flag))
        elif template.action is _CROSS_WAIT:
            if self._counter.size == 0:
                return False
            end = self.now = stamps.later(start, self._counter.pop().row)
            self.waited_for_others += stamps.times[end] - stamps.times[start]
        elif template.action is _SET:
            end = stamps.after(start, template.latency)
            core.events.set(template.flag, end)
        elif template.action is _LOCK:
            end = core.locked(op, start)
            if end < 0:
                return False
            self.now = end
        elif template.action is _UNLOCK:
            end = stamps.after(start, template.latency)
            core.mutexes.unlock(op, stamps.pin(end))
        elif template.action is _DRAIN:
            if not self._drain():
                return False
            end = self.now = stamps.after(self.now, template.work)
        else:
            if type(template.instruction) is ReadClock:
                op.immediates[0].append(stamps.times[start] / TICKS_PER_CYCLE)
            end = self.now = stamps.after(start, template.work)
            self.busy += template.work.ticks
        if core.is_observed:
            core.report(op, stamps.times[start], stamps.times[start], end)
        if template.action is _CROSS_SET:
            core.uncore.ffts.send(core.id, op, stamps.pin(end))
        return True

    def _follow(self, times: Iterator[int]) -> bool:
        """Go to each time in turn, and say whether that was the last."""
        for time in times:
            if time == PARKED:
                self.is_asleep = True
                return False
            # While the pipes have nothing new to do, only an event of the clock's can come first.
            if not (self._runs_alone and self._are_queues_empty() and self.core.uncore.clock.go_to(time)):
                self._runs_alone = True
                self.sleep_until(time)
                return False
        return True

    def _wake_now(self) -> None:
        self.sleep_until(self.core.uncore.clock.now)

    def _are_queues_empty(self) -> bool:
        queued: int = 0
        for pipe in self._pipes:
            queued += pipe.has_queued()
        return queued == 0

    def _drain(self) -> bool:
        """Move on to when every pipe is done, if they have all run what they have."""
        for pipe in self._pipes:
            if pipe.has_queued() or pipe.blocked_at is not None:
                return False
        for pipe in self._pipes:
            self.now = self.stamps.later(self.stamps.later(self.now, pipe.free), pipe.done)
        return True
