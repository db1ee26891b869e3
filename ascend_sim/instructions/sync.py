"""Events between pipes, barriers and cross-core flags."""

from typing import Literal, overload

from ascend_sim.hardware.units import CROSS_CORE_IDS, EVENT_IDS, CoreKind, HardEvent, Pipe
from ascend_sim.instructions.base import Action, Instruction, illegal, require_field
from ascend_sim.instructions.costs import Part, constant
from ascend_sim.instructions.issuer import Issuer, Pending, require_pipe

_EVENT_NUMBERS = {event: number for number, event in enumerate(HardEvent)}
# The ids that Ascend C's SyncAll keeps for itself.
_SYNC_CUBES, _SYNC_FROM_VECTORS, _SYNC_TO_VECTORS, _SYNC_VECTORS = 11, 12, 13, 14


class _Flag(Instruction):
    def __init__(self, event: HardEvent, event_id: int) -> None:
        require_field("the event id", event_id, EVENT_IDS - 1, remedy="reuse an id that is free again")
        self.event = HardEvent(event)
        self.event_id = event_id
        self.flag = _EVENT_NUMBERS[event] * EVENT_IDS + event_id
        self.pipe = self.event.source if self.action is Action.SET else self.event.destination

    @property
    def detail(self) -> str:
        return f"{self.event} #{self.event_id}"


class SetFlag(_Flag):
    name = "SET_FLAG"
    action = Action.SET
    latency = constant(Part.SCALAR, "sync.flag_cycles")


class WaitFlag(_Flag):
    name = "WAIT_FLAG"
    action = Action.WAIT


class PipeBarrier(Instruction):
    name = "BAR"
    work = constant(Part.SCALAR, "sync.barrier_cycles")

    def __init__(self, pipe: Pipe) -> None:
        if not isinstance(pipe, Pipe):
            raise illegal(f"a barrier takes a Pipe, such as Pipe.V, not {pipe!r}")
        if pipe is Pipe.S:
            raise illegal("a barrier on the scalar pipe is illegal", "remove it: scalar code runs in order")
        self.action = Action.DRAIN if pipe is Pipe.ALL else Action.BARRIER
        self.pipe = Pipe.S if pipe is Pipe.ALL else pipe

    @property
    def detail(self) -> str:
        return "ALL" if self.action is Action.DRAIN else str(self.pipe)


class CrossCoreSet(Instruction):
    name = "SET_CROSS_CORE"
    action = Action.CROSS_SET
    latency = constant(Part.OTHER_CORES, "sync.cross_core_cycles")

    def __init__(self, mode: int, pipe: Pipe, flag_id: int) -> None:
        require_field("the cross-core mode", mode, 2, remedy="use 0, 1 or 2")
        if pipe in (Pipe.S, Pipe.ALL):
            raise illegal(f"a cross-core set cannot be tied to {pipe}", "name the pipe that wrote the data")
        self.mode = mode
        self.pipe = pipe
        self.flag = _cross_core_id(flag_id)

    @property
    def detail(self) -> str:
        return f"cross-core flag {self.flag}, mode {self.mode}"


class CrossCoreWait(Instruction):
    name = "WAIT_FLAG_DEV"
    action = Action.CROSS_WAIT
    pipe = Pipe.S

    def __init__(self, flag_id: int) -> None:
        self.flag = _cross_core_id(flag_id)

    @property
    def detail(self) -> str:
        return f"cross-core flag {self.flag}"


def _cross_core_id(flag_id: int) -> int:
    require_field("the cross-core flag id", flag_id, CROSS_CORE_IDS - 1, remedy="use an id from 0 to 10")
    return flag_id


def _event(kind: type[_Flag], core: CoreKind, event: HardEvent, event_id: int) -> Instruction:
    flag = kind(event, event_id)
    for pipe in (flag.event.source, flag.event.destination):
        require_pipe(core, pipe, f"event {event}")
    return flag


class SyncOps(Issuer):
    def set_flag(self, event: HardEvent, event_id: int = 0) -> None:
        """Raise the flag once the source pipe's earlier work is complete."""
        self._issue_stateless(_event, SetFlag, self._kind, event, event_id)

    def wait_flag(self, event: HardEvent, event_id: int = 0) -> None:
        """Hold the destination pipe until the flag is raised, and lower it."""
        self._issue_stateless(_event, WaitFlag, self._kind, event, event_id)

    def signal(self, event: HardEvent, event_id: int = 0) -> None:
        """A set followed at once by its wait."""
        self.set_flag(event, event_id)
        self.wait_flag(event, event_id)

    @overload
    def pipe_barrier(self, pipe: Literal[Pipe.ALL]) -> Pending: ...  # type: ignore[overload-overlap]
    @overload
    def pipe_barrier(self, pipe: Pipe) -> None: ...
    def pipe_barrier(self, pipe: Pipe) -> Pending | None:
        """Hold a pipe until its earlier work is complete. With Pipe.ALL, await it."""
        op = self._issue_stateless(PipeBarrier, pipe)
        return Pending(self, op.site) if pipe is Pipe.ALL else None

    def cross_core_set_flag(self, mode: int, pipe: Pipe, flag_id: int) -> None:
        """Signal other cores once `pipe`'s earlier work is complete.

        Mode 0 joins all cores of this kind, mode 1 the two vector cores of a block, and mode 2 a
        cube core with its two vector cores.
        """
        if mode in (1, 2) and not self._context.is_mixed:
            raise illegal(f"cross-core mode {mode} needs a mixed launch", "define both `aic` and `aiv`")
        if mode == 1 and self._kind is CoreKind.AIC:
            raise illegal("cross-core mode 1 joins two vector cores; a cube core cannot set it")
        self._issue_stateless(CrossCoreSet, mode, pipe, flag_id)

    def cross_core_wait_flag(self, flag_id: int) -> Pending:
        """Stop issuing until the counter is above zero, and take one off. Await it."""
        return Pending(self, self._issue_stateless(CrossCoreWait, flag_id).site)

    def sync_all(self) -> Pending:
        """Drain this core's pipes, then meet every core of the launch. Await it."""
        is_cube = self._kind is CoreKind.AIC
        pipe = Pipe.FIX if is_cube else Pipe.MTE3
        self._issue_stateless(PipeBarrier, Pipe.ALL)
        if self._context.is_mixed and not is_cube:
            self.cross_core_set_flag(2, pipe, _SYNC_FROM_VECTORS)
            return self.cross_core_wait_flag(_SYNC_TO_VECTORS)
        if self._context.is_mixed:
            self._issue_stateless(CrossCoreWait, _SYNC_FROM_VECTORS)
        barrier = _SYNC_CUBES if is_cube else _SYNC_VECTORS
        self.cross_core_set_flag(0, pipe, barrier)
        met = self._issue_stateless(CrossCoreWait, barrier)
        if self._context.is_mixed:
            self.cross_core_set_flag(2, pipe, _SYNC_TO_VECTORS)
        return Pending(self, met.site)
