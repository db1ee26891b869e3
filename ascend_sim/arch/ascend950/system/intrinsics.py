"""The intrinsics of cross-core flags, mutexes and the clock."""

from collections.abc import Callable
from functools import partial

from ascend_sim.arch.ascend950.system import cross_core, state
from ascend_sim.arch.ascend950.table import intrinsic
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions import mutexes
from ascend_sim.instructions.issuer import Issuer

_FLAG = "pipe_t pipe, uint64_t flag_id"
intrinsic(f"void wait_flag_dev({_FLAG})", summary="As `CrossCoreWaitFlag`.")(cross_core.wait_flag_dev)
intrinsic(f"void set_intra_block({_FLAG})", summary="As `CrossCoreSetFlag<4>`.")(cross_core.set_intra_block)
intrinsic(f"void wait_intra_block({_FLAG})", summary="As `CrossCoreWaitFlag<4>`.")(
    cross_core.wait_intra_block
)
intrinsic("int64_t get_sys_cnt()", summary="As `GetSystemCycle`.")(state.get_system_cycle)


def _with_mode(lowering: Callable[..., None], core: Issuer, pipe: Pipe, mutex_id: int, passes: bool) -> None:
    lowering(core, pipe, mutex_id, blocks=not passes)


for _name, _lowering, _summary in (
    ("get_buf", mutexes.lock, "As `Mutex::Lock`. With `passes`, it does not hold its pipe."),
    ("rls_buf", mutexes.unlock, "As `Mutex::Unlock`, in the mode of its lock."),
):
    intrinsic(f"void {_name}(pipe_t pipe, uint64_t mutex_id, bool passes)", summary=_summary)(
        partial(_with_mode, _lowering)
    )
