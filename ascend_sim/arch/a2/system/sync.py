"""Events between pipes, barriers and cross-core flags."""

from typing import Literal, overload

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.system.soft_sync import WORKSPACES, soft_sync_all
from ascend_sim.arch.a2.table import call, enumeration
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import CoreKind, HardEvent, Pipe
from ascend_sim.instructions.flag_modes import flag_mode
from ascend_sim.instructions.issuer import Issuer, Pending
from ascend_sim.instructions.registers import Register
from ascend_sim.instructions.rules import illegal, require_field
from ascend_sim.instructions.sync import CrossCoreSet, CrossCoreWait, PipeBarrier, SetFlag, WaitFlag
from ascend_sim.layout.tensor import Tensor

# The ids that Ascend C's SyncAll keeps for itself.
SYNC_CUBES, SYNC_FROM_VECTORS, SYNC_TO_VECTORS, SYNC_VECTORS = 11, 12, 13, 14
_BARRIERS = (HardEvent.V_V, HardEvent.FIX_FIX)  # Ascend C makes a barrier of these
FLAG_BASE = Register("cross-core flag base", 0)

enumeration(lacks="MTE3_FIX")(HardEvent)
enumeration(
    "pipe_t",
    is_scoped=False,
    prefix="PIPE_",
    values={"S": 0, "V": 1, "M": 2, "MTE1": 3, "MTE2": 4, "MTE3": 5, "ALL": 6, "FIX": 10},
)(Pipe)


@call("template <HardEvent event> void SetFlag(int32_t event_id)")
def set_flag(core: Issuer, event: HardEvent, event_id: int = 0) -> None:
    """Raise the flag once the source pipe's earlier work is complete."""
    event = _checked_event(core, event, event_id)
    if event in _BARRIERS:
        pipe_barrier(core, event.source)
    else:
        core.emit(SetFlag(event, event_id))


@call("template <HardEvent event> void WaitFlag(int32_t event_id)")
def wait_flag(core: Issuer, event: HardEvent, event_id: int = 0) -> None:
    """Hold the destination pipe until the flag is raised, and lower it."""
    event = _checked_event(core, event, event_id)
    if event not in _BARRIERS:
        core.emit(WaitFlag(event, event_id))


@call()
def signal(core: Issuer, event: HardEvent, event_id: int = 0) -> None:
    """A set followed at once by its wait."""
    set_flag(core, event, event_id)
    wait_flag(core, event, event_id)


@overload
def pipe_barrier(core: Issuer, pipe: Literal[Pipe.ALL]) -> Pending: ...  # type: ignore[overload-overlap]
@overload
def pipe_barrier(core: Issuer, pipe: Pipe) -> None: ...
@call("template <pipe_t pipe> void PipeBarrier()")
def pipe_barrier(core: Issuer, pipe: Pipe) -> Pending | None:
    """Hold a pipe until its earlier work is complete. With Pipe.ALL, await it."""
    if not isinstance(pipe, Pipe):
        raise illegal(f"a barrier takes a Pipe, such as Pipe.V, not {pipe!r}")
    if pipe is Pipe.S:
        raise illegal("a barrier on the scalar pipe is illegal", "remove it: scalar code runs in order")
    if pipe not in core.context.architecture.ordered_pipes:
        core.emit(PipeBarrier(pipe))
    return core.pending() if pipe is Pipe.ALL else None


@call("template <uint8_t mode, pipe_t pipe> void CrossCoreSetFlag(uint16_t flag_id)")
def cross_core_set_flag(core: Issuer, mode: int, pipe: Pipe, flag_id: int) -> None:
    """Signal other cores once `pipe`'s earlier work is complete.

    Mode 0 joins all cores of this kind, mode 1 the two vector cores of a block, and mode 2 a
    cube core with its two vector cores.
    """
    chosen = flag_mode(core, mode)
    if pipe in (Pipe.S, Pipe.ALL):
        raise illegal(f"a cross-core set cannot be tied to {pipe}", "name the pipe that wrote the data")
    core.emit(CrossCoreSet(chosen, pipe, cross_core_id(flag_id)))


@call("template <uint8_t Mode = 0, pipe_t Pipe = PIPE_S> void CrossCoreWaitFlag(uint16_t flag_id)")
def cross_core_wait_flag(core: Issuer, flag_id: int, *, mode: int = 0, pipe: Pipe = Pipe.S) -> Pending:
    """Stop issuing until the counter is above zero, and take one off. Await it.

    This chip ignores `mode` and `pipe`, and holds every pipe's later instructions.
    """
    core.emit(CrossCoreWait(cross_core_id(flag_id)))
    return core.pending()


@call("template <pipe_t pipe> void NotifyEvent(uint16_t flag_id)")
def notify_event(core: Issuer, pipe: Pipe, flag_id: int) -> None:
    """The older name for a cross-core set in mode 2."""
    cross_core_set_flag(core, 2, pipe, flag_id)


@call("template <pipe_t Pipe = PIPE_S> void WaitEvent(uint16_t flag_id)")
def wait_event(core: Issuer, flag_id: int) -> Pending:
    """The older name for `cross_core_wait_flag`. Await it."""
    return cross_core_wait_flag(core, flag_id)


@call("void SetSyncBaseAddr(uint64_t address)")
def set_sync_base_addr(core: Issuer, address: int) -> None:
    """Say where the runtime keeps the cross-core flags. The simulator's work without it."""
    core.set_register(FLAG_BASE, address)


@call(
    "template <pipe_t AivPipe = PIPE_MTE3, pipe_t AicPipe = PIPE_FIX, bool Force = false> "
    "void SetNextTaskStart()"
)
def set_next_task_start(core: Issuer) -> None:
    """As on the chip, this issues nothing outside a SuperKernel, and those are not simulated."""


@call("template <bool Force = false> void WaitPreTaskEnd()")
def wait_pre_task_end(core: Issuer) -> None:
    """As `set_next_task_start`: a launch begins only when the one before it has ended."""


@call(
    "template <bool is_aiv_only = true> void SyncAll()",
    f"template <bool is_aiv_only = true> void SyncAll({WORKSPACES}, int32_t used_cores = 0)",
)
def sync_all(
    core: Issuer,
    gm_workspace: Tensor | None = None,
    ub_workspace: Tensor | None = None,
    used_cores: int = 0,
    *,
    is_aiv_only: bool | None = None,
) -> Pending:
    """Drain this core's pipes, then meet every core of the launch. Await it.

    With `is_aiv_only`, which is the default in C++, it meets only the cores of its own kind. An explicit
    False asks for both kinds, which hangs in a launch that has only one.
    With int32 workspaces of 32 B for each core, it is the soft barrier of the first `used_cores`
    vector cores, or of all.
    """
    if gm_workspace is not None and ub_workspace is not None:
        return soft_sync_all(core, gm_workspace, ub_workspace, used_cores, bool(is_aiv_only))
    if gm_workspace is not None or ub_workspace is not None or used_cores:
        raise illegal("the soft barrier needs a workspace in GM and one in UB")
    if is_aiv_only:
        core.emit(PipeBarrier(Pipe.ALL))
        cross_core_set_flag(core, 0, Pipe.MTE3, SYNC_VECTORS)
        return cross_core_wait_flag(core, SYNC_VECTORS)
    is_cube = core.kind is CoreKind.AIC
    if is_aiv_only is not None and not core.context.is_mixed:
        absent = "vector" if is_cube else "cube"
        problem = f"this barrier waits for the {absent} cores too, and the launch has none, so it hangs"
        remedy = "meet the cube cores with a cross-core flag in mode 0" if is_cube else "set is_aiv_only"
        raise KernelError("deadlock", problem, remedy)
    pipe = Pipe.FIX if is_cube else Pipe.MTE3
    core.emit(PipeBarrier(Pipe.ALL))
    if core.context.is_mixed and not is_cube:
        cross_core_set_flag(core, 2, pipe, SYNC_FROM_VECTORS)
        return cross_core_wait_flag(core, SYNC_TO_VECTORS)
    if core.context.is_mixed:
        core.emit(CrossCoreWait(SYNC_FROM_VECTORS))
    barrier = SYNC_CUBES if is_cube else SYNC_VECTORS
    cross_core_set_flag(core, 0, pipe, barrier)
    core.emit(CrossCoreWait(barrier))
    if core.context.is_mixed:
        cross_core_set_flag(core, 2, pipe, SYNC_TO_VECTORS)
    return core.pending()


def _checked_event(core: Issuer, event: HardEvent, event_id: int) -> HardEvent:
    require_field("the event id", event_id, A2.event_ids - 1, remedy="reuse an id that is free again")
    event = HardEvent(event)
    if event not in A2.events:
        raise illegal(f"{A2.name} has no event {event}")
    for pipe in (event.source, event.destination):
        core.require_pipe(pipe, f"event {event}")
    return event


def cross_core_id(flag_id: int) -> int:
    require_field("the cross-core flag id", flag_id, A2.cross_core_ids - 1, remedy="use an id from 0 to 10")
    return flag_id
