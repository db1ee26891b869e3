# cython: boundscheck=False, wraparound=False
"""One in-order pipe with its bounded queue."""

from ascend_sim.engine.stamps import Int32Buffer, Row, int32_buffer
from ascend_sim.engine.unit import CoreState, Unit
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.base import Action
from ascend_sim.instructions.op import Op

_WORK, _TRANSFER, _SET, _WAIT = Action.WORK, Action.TRANSFER, Action.SET, Action.WAIT
_BARRIER, _CROSS_SET, _CROSS_WAIT = Action.BARRIER, Action.CROSS_SET, Action.CROSS_WAIT
_LOCK, _UNLOCK = Action.LOCK, Action.UNLOCK


class PipeModel(Unit):
    """Its queue is a ring. An op's stamp there is its issue, and once it has left, its start."""

    def __init__(self, core: CoreState, pipe: Pipe, start: Row) -> None:
        super().__init__(core, pipe)
        self.free = start  # when it can begin its next op
        self.done = start  # when all that it has begun is complete
        self.room: int = core.uncore.costs.soc.sync.queue_depth  # as far as the scalar unit has looked
        self._mask: int = (1 << core.uncore.costs.soc.sync.queue_depth.bit_length()) - 1
        self._ops: list[Op | None] = [None] * (self._mask + 1)
        self._op_stamps: Int32Buffer = int32_buffer(self._mask + 1)
        # How many ops have come, have left, and have been counted as room again.
        self._come: int = 0
        self._left: int = 0
        self._counted: int = 0
        # Of the op that it is at.
        self._issued: int = 0
        self._start = start
        self._least_end = start
        self._has_slept: bool = False

    def queued(self) -> list[Op | None]:
        return [self._ops[place & self._mask] for place in range(self._left, self._come)]

    def has_queued(self) -> bool:
        return self._left < self._come

    def can_move(self) -> bool:
        """Whether it has an op that needs nothing more from another unit."""
        op = self.blocked_at
        if op is None:
            return self.has_queued()
        if op.template.action is _CROSS_WAIT:
            return self.core.uncore.ffts.counter(self.core.id, op.template.flag).size > 0
        if op.template.action is _LOCK:
            return self.core.locked(op, self._start) >= 0
        return self.is_asleep or (op.template.action is _WAIT and self.core.events.is_set(op.template.flag))

    def make_room(self, places: int, now: Row) -> Row:
        """When the queue has had so many places, or as many of them as it can be known to have yet."""
        while self.room < places and self._counted < self._left:
            left = self._ops[self._counted & self._mask]
            assert left is not None
            self.room += left.template.slots
            now = self.stamps.later(now, self._op_stamps[self._counted & self._mask])
            self._counted += 1
        return now

    def take(self, op: Op, issued: Row) -> None:
        self._ops[self._come & self._mask], self._op_stamps[self._come & self._mask] = op, issued
        self._come += 1
        self.room -= op.template.slots

    def run(self) -> bool:
        has_moved: bool = False
        while True:
            op = self.blocked_at
            if op is None:
                if self._left == self._come:
                    return has_moved
                place = self._left & self._mask
                op, self._issued = self._ops[place], self.stamps.times[self._op_stamps[place]]
                self._start = self._op_stamps[place] = self.stamps.later(self._op_stamps[place], self.free)
                self._left += 1
                has_moved = True
            assert op is not None
            if not self._execute(op):
                self.blocked_at = op
                return has_moved
            self.blocked_at, has_moved = None, True

    def relink(self) -> None:
        stamps = self.stamps
        place: int
        self.free, self.done = stamps.relink(self.free), stamps.relink(self.done)
        self._start, self._least_end = stamps.relink(self._start), stamps.relink(self._least_end)
        for place in range(self._counted, self._come):
            self._op_stamps[place & self._mask] = stamps.relink(self._op_stamps[place & self._mask])

    def _execute(self, op: Op) -> bool:
        """Say whether it could. If not, it is tried again."""
        core, stamps, template, start = self.core, self.stamps, op.template, self._start
        end: Row
        if template.action is _WAIT:
            if not core.events.is_set(template.flag):
                return False
            end = self.free = stamps.later(start, core.events.take(template.flag))
        elif template.action is _SET:
            self.free, end = start, stamps.after(stamps.later(start, self.done), template.latency)
            core.events.set(template.flag, end)
        elif template.action is _WORK or template.action is _TRANSFER:
            return self._work(op)
        elif template.action is _BARRIER:
            end = self.free = stamps.after(stamps.later(start, self.done), template.work)
        elif template.action is _CROSS_WAIT:
            counter = core.uncore.ffts.counter(core.id, template.flag)
            if self.blocked_at is None:
                core.uncore.ffts.tally.note_wait(core.id, op)
            if counter.size == 0:
                return False
            end = self.free = stamps.later(start, counter.pop().row)
            self.waited_for_others += stamps.times[end] - stamps.times[start]
        elif template.action is _LOCK:
            end = core.locked(op, start)
            if end < 0:
                return False
            self.free = end
        elif template.action is _UNLOCK:
            self.free, end = start, stamps.after(stamps.later(start, self.done), template.latency)
            core.mutexes.unlock(op, stamps.pin(end))
        else:
            self.free, end = start, stamps.later(start, self.done)
        if core.is_observed:
            core.report(op, self._issued, stamps.times[start], end)
        if template.action is _CROSS_SET:
            core.uncore.ffts.send(core.id, op, stamps.pin(end))
        return True

    def _work(self, op: Op) -> bool:
        core, stamps, template = self.core, self.stamps, op.template
        if not self._has_slept:
            self._least_end = self._start
            if template.has_unit_flag:
                if not core.unit_flags.allows(template):
                    return False
                self._start = core.unit_flags.earliest_start(template, self._start)
                self._least_end = core.unit_flags.least_end
            if template.action is _TRANSFER:  # which the rest of the chip has a say in
                self._has_slept = True
                self.sleep_until(stamps.times[self._start])
                return False
        start, least = self._start, self._least_end
        free: Row
        end: Row
        if self._has_slept:
            self._has_slept = False
            free, end = core.uncore.memory.transfer(core.id, op, start)
        else:
            free = stamps.after(start, template.work)
            end = stamps.after(free, template.latency)
        begin: int = stamps.times[start]
        if stamps.times[least] > stamps.times[free]:
            begin += stamps.times[least] - stamps.times[free]  # trailing the other pipe is a stall, not work
            free, end = least, stamps.after(least, template.latency)
        if stamps.times[end] > stamps.times[self.done]:
            self.busy += stamps.times[end] - max(begin, stamps.times[self.done])
            self.done = end
        self.free = free
        if template.flips_unit_flag:
            core.unit_flags.hand_over(template, start, self.done)
        if core.is_observed:
            core.report(op, self._issued, begin, self.done)
        return True
