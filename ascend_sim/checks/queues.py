"""Faults in the use of a queue's tensors: used after their free, by the wrong pipe, or never freed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ascend_sim.checks.history import Access
from ascend_sim.common.diagnostics import Diagnostic, add_cores
from ascend_sim.common.sites import Site
from ascend_sim.engine.observer import CoreId
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.leases import Lease, LeaseChange, Queue
from ascend_sim.instructions.op import Op
from ascend_sim.layout.region import Allocation

_FREED = Lease.FREED
# The queue that orders each pair of a vector core's pipes.
_SUITED = {
    (Pipe.MTE2, Pipe.V): "a VECIN queue",
    (Pipe.V, Pipe.MTE3): "a VECOUT queue",
    (Pipe.MTE2, Pipe.MTE3): "a TQueBind from VECIN to VECOUT",
}


@dataclass
class _LateUse:
    """One line's uses of freed tensors."""

    report: Diagnostic
    is_in_order: bool  # with the buffer's next filling
    is_only_address: bool  # each was freed before any use: the kernel orders these bytes itself
    is_taken_again: bool = False
    has_raced: bool = False

    def explains_races(self) -> bool:
        return self.is_taken_again or not self.is_only_address

    def is_fault(self) -> bool:
        """Once the buffer was taken again, the races show whether it is one."""
        return self.has_raced or not (self.is_in_order or self.is_only_address or self.is_taken_again)


@dataclass
class _Owner:
    """A buffer's queue, and the line that first allocated it."""

    queue: Queue
    allocated: Site

    def __str__(self) -> str:
        event = self.queue.event
        return f"{self.queue.name}, whose events order only {event.source} and {event.destination}"

    def bypassed_by(self, first: Access, second: Access) -> bool:
        """Whether their pipes need an event that another queue would give, and this one does not."""
        pipes, event = {first.op.pipe, second.op.pipe}, self.queue.event
        return len(pipes) == 2 and Pipe.S not in pipes and pipes != {event.source, event.destination}

    def drains_on(self, access: Access) -> bool:
        """Then the access may be work in place on a dequeued tensor, which is no misuse."""
        return access.op.pipe is self.queue.event.destination

    def misuse(self, race: Diagnostic, first: Access, second: Access) -> Diagnostic:
        return replace(
            race,
            kind="queue_misuse",
            message=f"{first.op.pipe} passes data to {second.op.pipe} through {self}\n    {race.message}",
            locations=(*race.locations, self.allocated.location),
            remedy=_advice(race, first, second),
        )


class _Buffer:
    """A buffer that the op has taken or given back."""

    def __init__(self, buffer: Allocation, op: Op) -> None:
        self.buffer = buffer
        self.op = op
        self.space = buffer.space
        self.start: int = buffer.start
        self.end: int = buffer.start + buffer.size
        self.was_used = False  # while it was held

    def overlaps(self, other: "_Buffer") -> bool:
        return self.space is other.space and self.start < other.end and other.start < self.end


class _Leases:
    """One core's buffers."""

    def __init__(self) -> None:
        self.core: CoreId | None = None
        self.taken: dict[Allocation, Op] = {}
        self.unused: list[_Buffer] = []  # taken, and no op has named them yet
        self.freed: list[_Buffer] = []
        self.owners: dict[Allocation, _Owner] = {}
        self.late_in: dict[Allocation, set[Site]] = {}


class QueueCheck:
    """It goes by addresses, since a C++ program's tensors do not say which buffer they came from."""

    def __init__(self) -> None:
        self._cores: defaultdict[int, _Leases] = defaultdict(_Leases)
        self._late: dict[Site, _LateUse] = {}
        self._abandoned: list[Diagnostic] = []

    def used(self, core: CoreId, op: Op) -> None:
        """An op that has operands is issued."""
        leases: _Leases = self._cores[core.number]
        address: int
        for place, address in enumerate(op.operands.addresses):
            if op.template.extents[place].end == 0:
                continue  # it touches nothing, as one that only stands for a whole memory
            for taken in leases.unused:
                if taken.start <= address < taken.end and taken.space is op.template.extents[place].space:
                    leases.unused.remove(taken)
                    break
            for freed in leases.freed:
                if freed.start <= address < freed.end and freed.space is op.template.extents[place].space:
                    self._note_late_use(core, op, address, freed)

    def changed(self, core: CoreId, op: Op, lease: LeaseChange) -> None:
        """A tensor is allocated or freed, or its buffer leaves its queue."""
        leases: _Leases = self._cores[core.number]
        buffer, leases.core = lease.buffer, core
        changed = _Buffer(buffer, op)
        unused = [other for other in leases.unused if other.buffer is not buffer]
        changed.was_used, leases.unused = len(unused) == len(leases.unused), unused
        if lease.change is _FREED:
            leases.taken.pop(buffer, None)
            leases.freed = [other for other in leases.freed if other.buffer is not buffer]
            leases.freed.append(changed)
            return
        leases.freed = [other for other in leases.freed if not changed.overlaps(other)]
        if lease.queue:
            for site in leases.late_in.pop(buffer, ()):
                self._late[site].is_taken_again = True
            leases.taken[buffer] = op
            leases.unused.append(changed)
            if buffer not in leases.owners:
                leases.owners[buffer] = _Owner(lease.queue, op.site)
        elif buffer in leases.taken:
            self._abandoned.append(_never_freed(core, leases.taken.pop(buffer), buffer))

    def forget_core(self, core: CoreId) -> None:
        """It has finished, and has no race to explain."""
        if not self._cores[core.number].taken:
            del self._cores[core.number]

    def explain(self, races: list[tuple[Diagnostic, Access, Access]]) -> Iterator[Diagnostic]:
        """Races within a core, each with its accesses in program order. A queue's fault replaces its own."""
        owners = [self._owner(race, first) for race, first, _ in races]
        misuses: dict[Site, Diagnostic] = {}
        for (race, first, second), owner in zip(races, owners, strict=True):
            is_data_flow = first.is_write and second.region in second.op.reads
            if owner and is_data_flow and owner.bypassed_by(first, second) and not owner.drains_on(first):
                misuses.setdefault(owner.allocated, owner.misuse(race, first, second))
        yield from misuses.values()
        for (race, first, second), owner in zip(races, owners, strict=True):
            late = self._late.get(first.op.site)
            if owner is None:
                yield race
            elif late and late.explains_races() and second.is_write and second.op.pipe is not first.op.pipe:
                late.has_raced = True
                late.report.locations += (second.op.site.location,)
            elif owner.allocated not in misuses:
                if owner.bypassed_by(first, second):
                    race.remedy = f"the tensor is from {owner}: {_advice(race, first, second)}"
                yield race

    def reports(self, completed: bool) -> Iterator[Diagnostic]:
        """Once the launch has ended, and its races are explained."""
        yield from (late.report for late in self._late.values() if late.is_fault())
        yield from self._abandoned
        for leases in self._cores.values() if completed else ():
            if leases.core:
                yield from [_never_freed(leases.core, op, buffer) for buffer, op in leases.taken.items()]

    def _owner(self, race: Diagnostic, access: Access) -> _Owner | None:
        """None also if the bytes have served several queues in turn."""
        owners = [
            owner
            for buffer, owner in self._cores[access.core.number].owners.items()
            if buffer.space is access.region.allocation.space and _holds(buffer, race)
        ]
        return owners[0] if len(owners) == 1 else None

    def _note_late_use(self, core: CoreId, op: Op, address: int, freed: _Buffer) -> None:
        leases, buffer = self._cores[core.number], freed.buffer
        leases.late_in.setdefault(buffer, set()).add(op.site)
        if late := self._late.get(op.site):
            late.is_only_address &= not freed.was_used
            late.report.count += 1
            add_cores(late.report, [core.name])
            return
        filler = leases.owners[buffer].queue.event.source
        report = Diagnostic(
            "use_after_free",
            f"{op.name} uses a tensor at {buffer.space} offset {address} after it was freed; the queue does "
            f"not make {filler}, which fills the buffer next, wait for this",
            (op.site.location, freed.op.site.location),
            "free the tensor after its last use",
            pipes=(str(op.pipe),),
            buffer=str(buffer.space),
            byte_range=(buffer.start, buffer.start + buffer.size),
            cores=[core.name],
        )
        # The scalar unit has read its value before it issues anything more.
        is_in_order = op.pipe is filler or (op.pipe is Pipe.S and not op.writes)
        self._late[op.site] = _LateUse(report, is_in_order, not freed.was_used)


def _advice(race: Diagnostic, first: Access, second: Access) -> str:
    suited = _SUITED.get((first.op.pipe, second.op.pipe))
    return f"pass the data through {suited}; or else, {race.remedy}" if suited else race.remedy


def _never_freed(core: CoreId, op: Op, buffer: Allocation) -> Diagnostic:
    return Diagnostic(
        "never_freed",
        f"the tensor allocated here, at {buffer.space} offset {buffer.start}, is never freed; with more "
        "tiles its queue would run out of buffers",
        (op.site.location,),
        "call free_tensor after its last use",
        "warning",
        buffer=str(buffer.space),
        byte_range=(buffer.start, buffer.start + buffer.size),
        cores=[core.name],
    )


def _holds(buffer: Allocation, race: Diagnostic) -> bool:
    return race.byte_range is not None and 0 <= race.byte_range[0] - buffer.start < buffer.size
