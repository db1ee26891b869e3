"""Cross-core flags. A wait holds only the pipe that it names, and mode 4 joins one pair of cores."""

from typing import NamedTuple

from ascend_sim.arch.a2.system import sync as a2
from ascend_sim.arch.a2.system.soft_sync import WORKSPACES
from ascend_sim.arch.ascend950.table import TABLE, call, cpp, struct
from ascend_sim.hardware.units import CoreKind, Pipe
from ascend_sim.instructions.flag_modes import flag_mode
from ascend_sim.instructions.issuer import Issuer, Pending
from ascend_sim.instructions.registers import Register
from ascend_sim.instructions.rules import WrongCoreError, illegal, require_field
from ascend_sim.instructions.sync import CrossCoreWait, PairedSet, PipeBarrier, PipeWait, paired_flag
from ascend_sim.layout.tensor import Tensor

PAIRWISE = 4
# The chip has no such register. With it, the trace cache tells the two vector cores' calls apart.
_VECTOR: Register[int | None] = Register("which vector core", None)

TABLE.drop(r" (CrossCore(Set|Wait)Flag|WaitEvent|SyncAll)\(")


@struct(constructors=[])
class SyncAllConfig(NamedTuple):
    """The pipe whose work `sync_all` waits for, and the one that it holds: MTE2, MTE3 or ALL."""

    trigger_pipe: Pipe = Pipe.ALL
    wait_pipe: Pipe = Pipe.ALL


_ALL_PIPES = SyncAllConfig()
cpp("inline constexpr SyncAllConfig DEFAULT_SYNC_ALL_CONFIG{};")


def require_own_pipe(core: Issuer, pipe: Pipe, what: str) -> None:
    """Ascend C leaves such a call out on the other kind of core, and takes MTE3 for the vector core's."""
    if not isinstance(pipe, Pipe) or pipe is Pipe.ALL:
        raise illegal(f"{what} takes one pipe, not {pipe}", "name the pipe that uses the data")
    if pipe is Pipe.MTE3 and core.kind is CoreKind.AIC:
        raise WrongCoreError(f"{what} on MTE3 is left out on a cube core", "name FIX or MTE1")
    core.require_pipe(pipe, what)


@call("template <uint8_t mode, pipe_t pipe> void CrossCoreSetFlag(uint16_t flag_id)")
def cross_core_set_flag(core: Issuer, mode: int, pipe: Pipe, flag_id: int) -> None:
    """Signal other cores once `pipe`'s earlier work is complete.

    Modes 0 to 2 are Atlas A2's. Mode 4 joins the cube core with one vector core, and has ids of its own:
    the cube core's 0 to 15 are the first vector core's, and its 16 to 31 are the second one's 0 to 15.
    """
    require_own_pipe(core, pipe, "a cross-core set")
    if mode == PAIRWISE:
        set_intra_block(core, pipe, flag_id)
    else:
        a2.cross_core_set_flag(core, mode, pipe, flag_id)


@call("template <uint8_t mode = 0, pipe_t pipe = PIPE_S> void CrossCoreWaitFlag(uint16_t flag_id)")
def cross_core_wait_flag(core: Issuer, flag_id: int, *, mode: int = 0, pipe: Pipe = Pipe.S) -> Pending:
    """Hold `pipe` until the counter is above zero, and take one off. Await it.

    Only a wait on the scalar unit holds the other pipes' later instructions too.
    """
    require_own_pipe(core, pipe, "a cross-core wait")
    if mode == PAIRWISE:
        return wait_intra_block(core, pipe, flag_id)
    if mode not in (0, 1, 2):
        flag_mode(core, mode)
    return wait_flag_dev(core, pipe, flag_id)


@call("template <pipe_t pipe = PIPE_S> void WaitEvent(uint16_t flag_id)")
def wait_event(core: Issuer, flag_id: int, *, pipe: Pipe = Pipe.S) -> Pending:
    """The older name for `cross_core_wait_flag`. Await it."""
    return cross_core_wait_flag(core, flag_id, pipe=pipe)


def wait_flag_dev(core: Issuer, pipe: Pipe, flag_id: int) -> Pending:
    _hold(core, pipe, a2.cross_core_id(flag_id))
    return core.pending()


def set_intra_block(core: Issuer, pipe: Pipe, flag_id: int) -> None:
    mode = flag_mode(core, PAIRWISE)
    vector, flag = _pair(core, flag_id)
    core.emit(PairedSet(mode, pipe, flag, vector))


def wait_intra_block(core: Issuer, pipe: Pipe, flag_id: int) -> Pending:
    flag_mode(core, PAIRWISE)
    _hold(core, pipe, _pair(core, flag_id)[1])
    return core.pending()


@call(
    "template <bool is_aiv_only = true, const SyncAllConfig& config = DEFAULT_SYNC_ALL_CONFIG> "
    "void SyncAll()",
    f"template <bool is_aiv_only = true> void SyncAll({WORKSPACES}, int32_t used_cores = 0)",
)
def sync_all(
    core: Issuer,
    gm_workspace: Tensor | None = None,
    ub_workspace: Tensor | None = None,
    used_cores: int = 0,
    *,
    is_aiv_only: bool | None = None,
    config: SyncAllConfig = _ALL_PIPES,
) -> Pending:
    """As on Atlas A2. Await it. With `is_aiv_only` a cube core passes, and `config` chooses the pipes."""
    is_soft = gm_workspace is not None or ub_workspace is not None or used_cores
    if is_aiv_only and not is_soft:
        if core.kind is CoreKind.AIV:
            _meet_vector_cores(core, config)
    elif is_soft or core.context.vectors_per_block == 1:
        return a2.sync_all(core, gm_workspace, ub_workspace, used_cores, is_aiv_only=is_aiv_only)
    else:
        _meet_all_cores(core)
    return core.pending()


def _meet_vector_cores(core: Issuer, config: SyncAllConfig) -> None:
    if others := set(config) - {Pipe.MTE2, Pipe.MTE3, Pipe.ALL}:
        raise illegal(f"SyncAllConfig takes MTE2, MTE3 or ALL, not {others.pop()}")
    trigger, held = config
    core.emit(PipeBarrier(trigger))
    a2.cross_core_set_flag(core, 0, Pipe.MTE3 if trigger is Pipe.ALL else trigger, a2.SYNC_VECTORS)
    _hold(core, Pipe.S if held is Pipe.ALL else held, a2.SYNC_VECTORS)


def _meet_all_cores(core: Issuer) -> None:
    core.emit(PipeBarrier(Pipe.ALL))
    if core.kind is CoreKind.AIV:
        set_intra_block(core, Pipe.MTE3, a2.SYNC_FROM_VECTORS)
        _hold(core, Pipe.S, _pair(core, a2.SYNC_TO_VECTORS)[1])
        return
    firsts = (0, core.context.architecture.cross_core_ids)
    for first in firsts:
        _hold(core, Pipe.S, paired_flag(first + a2.SYNC_FROM_VECTORS))
    a2.cross_core_set_flag(core, 0, Pipe.FIX, a2.SYNC_CUBES)
    _hold(core, Pipe.S, a2.SYNC_CUBES)
    for first in firsts:
        set_intra_block(core, Pipe.S, first + a2.SYNC_TO_VECTORS)


def _hold(core: Issuer, pipe: Pipe, flag: int) -> None:
    core.emit(CrossCoreWait(flag) if pipe is Pipe.S else PipeWait(flag, pipe))


def _pair(core: Issuer, flag_id: int) -> tuple[int, int]:
    """The vector core and the counter that an id of mode 4 stands for on this core."""
    ids = core.context.architecture.cross_core_ids
    if core.kind is CoreKind.AIC:
        remedy = f"each vector core of the block has {ids} ids"
        require_field(
            "the flag id of mode 4", flag_id, ids * core.context.vectors_per_block - 1, remedy=remedy
        )
        return flag_id // ids, paired_flag(flag_id)
    remedy = f"only the cube core adds {ids} for the second vector core"
    require_field("the flag id of mode 4", flag_id, ids - 1, remedy=remedy)
    if (vector := core.register(_VECTOR)) is None:
        core.note(_VECTOR, vector := core.block_idx % core.sub_block_num)
    return vector, paired_flag(vector * ids + flag_id)
