"""Queues that give each buffer a mutex, on the cores where they do. They hold no event ids.

A pipe passes a buffer on by going through its mutex without waiting, and the next pipe waits for its turn.
Nothing is left set, so a call out of order does no harm of itself, and is only warned of.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from ascend_sim.arch.a2.queues import faults
from ascend_sim.arch.a2.queues.positions import TPosition, event_of_stage
from ascend_sim.arch.a2.queues.slots import Slot, TBufState
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import HardEvent, Pipe
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.mutexes import pass_through
from ascend_sim.instructions.sync import PipeBarrier


class Stage(NamedTuple):
    """The pipes before and after an `en_que`. A buffer with two consumers has a mutex for each."""

    source: Pipe
    destination: Pipe
    mutex: int = 0  # which of the buffer's


class Stages(NamedTuple):
    """What a queue's positions and its TQueConfig decide."""

    filled: HardEvent
    destination: TPosition
    consumers: tuple[TPosition, ...]

    def between(self, src: TPosition | None, dst: TPosition | None) -> Stage:
        if src is None and dst is None:
            return Stage(self.filled.source, self.filled.destination)
        event_of_stage(src, dst)
        assert src is not None and dst is not None
        is_second = len(self.consumers) > 1 and dst != self.destination
        return Stage(_pipe_at(src, dst), _pipe_at(dst, src), int(is_second))

    def last_users(self) -> tuple[Pipe, ...]:
        """For each of a buffer's mutexes, the pipe that gives it back."""
        if len(self.consumers) < 2:
            return (self.filled.destination,)
        other = self.consumers[self.consumers[0] == self.destination]
        return tuple(_pipe_at(each, TPosition.VECCALC) for each in (self.destination, other))


def _pipe_at(position: TPosition, other: TPosition) -> Pipe:
    """The pipe that works on a buffer at `position`, when it comes from `other` or goes there."""
    if position == TPosition.GM:
        return Pipe.MTE2 if other == TPosition.VECIN else Pipe.MTE3
    if other == TPosition.GM:
        return Pipe.V
    return {TPosition.VECIN: Pipe.MTE2, TPosition.VECOUT: Pipe.MTE3}.get(position, Pipe.V)


def uses_mutexes(core: Issuer) -> bool:
    return core.kind in core.context.architecture.mutex_queue_cores


def hand_over(core: Issuer, pipe: Pipe, mutex_id: int, waits: bool) -> None:
    """As in a mixed kernel's build, a core skips the pipes of the other kind."""
    if pipe in core.context.architecture.pipes[core.kind]:
        pass_through(core, pipe, mutex_id, waits)


def end_stage(core: Issuer, is_whole_pipe: bool) -> None:
    """The reset of a TPipe, or of a pool. It does not make a later load wait for earlier vector work."""
    if is_whole_pipe:
        hand_over(core, Pipe.V, 0, waits=False)
        hand_over(core, Pipe.MTE3, 0, waits=True)
    core.emit(PipeBarrier(Pipe.MTE2))
    core.emit(PipeBarrier(Pipe.MTE3))


def warn_of(core: Issuer, fault: Callable[..., object], *details: Any) -> None:
    """`fault` is a function of faults.py."""
    try:
        fault(*details)
    except KernelError as error:
        core.warn(error.kind, error.message, error.remedy)


class MutexOrder:
    """One queue's. Its tensors wait in a ring, whose places keep what they last held."""

    def __init__(self, core: Issuer, name: str, stages: Stages, depth: int) -> None:
        self._core, self._name, self._stages, self._depth = core, name, stages, depth
        self._ring: dict[int, Slot] = {}
        self._enqueued = self._dequeued = self._count = 0

    def __len__(self) -> int:
        return self._count

    def alloc(self, slot: Slot) -> None:
        for mutex_id in slot.mutexes:
            hand_over(self._core, self._stages.filled.source, mutex_id, waits=True)

    def en_que(self, slot: Slot, src: TPosition | None, dst: TPosition | None) -> None:
        if slot.state is TBufState.FREE:
            warn_of(self._core, faults.enqueued_after_free, slot.changed_at)
        elif slot.state is TBufState.ENQUE:
            warn_of(self._core, faults.enqueued_twice, self._name)
        elif self._depth and len(self) == self._depth:
            warn_of(self._core, faults.full, self._name, self._depth)
        if self._depth:
            self._ring[self._enqueued % self._depth] = slot
            self._enqueued, self._count = self._enqueued + 1, min(self._count + 1, self._depth)
        stage = self._stages.between(src, dst)
        hand_over(self._core, stage.source, slot.mutexes[stage.mutex], waits=False)
        _advance(slot, TBufState.ENQUE)

    def de_que(self, slot: Slot | None, src: TPosition | None, dst: TPosition | None) -> Slot:
        """`slot` is given at depth 0."""
        if slot is None:
            slot = self._ring.get(self._dequeued % self._depth) or faults.empty(self._name)
            if not self._count:
                warn_of(self._core, faults.empty, self._name)
            self._dequeued, self._count = self._dequeued + 1, max(self._count - 1, 0)
        elif slot.state is not TBufState.ENQUE:
            warn_of(self._core, faults.not_enqueued, self._name)
        stage = self._stages.between(src, dst)
        hand_over(self._core, stage.destination, slot.mutexes[stage.mutex], waits=True)
        _advance(slot, TBufState.DEQUE)
        return slot

    def free(self, slot: Slot) -> None:
        if slot.state is TBufState.FREE:
            warn_of(self._core, faults.freed_twice, slot.changed_at)
        elif slot.state is TBufState.ENQUE:
            warn_of(self._core, faults.freed_while_enqueued, self._name)
        for pipe, mutex_id in zip(self._stages.last_users(), slot.mutexes, strict=True):
            hand_over(self._core, pipe, mutex_id, waits=False)


def _advance(slot: Slot, state: TBufState) -> None:
    """A buffer that is free stays so, and may be allocated."""
    if slot.state is not TBufState.FREE:
        slot.state = state
