"""Mutexes, which order the pipes of one core in the order of the program."""

from ascend_sim.arch.ascend950.system.cross_core import require_own_pipe
from ascend_sim.arch.ascend950.table import call, cpp
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.mutexes import (
    USERS_MUTEXES,
    TakenMutexes,
    lock,
    misuse,
    require_mutex_id,
    unlock,
)

cpp(f"using MutexID = uint8_t;\nconstexpr MutexID MAX_MUTEXID = {USERS_MUTEXES - 1};")


@call("template <pipe_t pipe> void MutexLock(MutexID mutex_id)")
def mutex_lock(core: Issuer, pipe: Pipe, mutex_id: int) -> None:
    """`Mutex::Lock`: hold `pipe` until the earlier holders on other pipes have unlocked."""
    require_own_pipe(core, pipe, "a lock")
    require_mutex_id(mutex_id, USERS_MUTEXES)
    lock(core, pipe, mutex_id)


@call("template <pipe_t pipe> void MutexUnlock(MutexID mutex_id)")
def mutex_unlock(core: Issuer, pipe: Pipe, mutex_id: int) -> None:
    """`Mutex::Unlock`: pass the mutex on once `pipe`'s earlier work is complete."""
    require_own_pipe(core, pipe, "an unlock")
    unlock(core, pipe, mutex_id)


cpp(
    "struct Mutex {\n"
    "template <pipe_t pipe> static ASCEND_SIM_INLINE void Lock(MutexID id) { MutexLock<pipe>(id); }\n"
    "template <pipe_t pipe> static ASCEND_SIM_INLINE void Unlock(MutexID id) { MutexUnlock<pipe>(id); }\n"
    "};"
)


@call("MutexID AllocMutexID()", replays=False)
def alloc_mutex_id(core: Issuer) -> int:
    """Take the lowest free id, until `release_mutex_id`."""
    taken = core.state(TakenMutexes)
    if taken.issuperset(range(USERS_MUTEXES)):
        remedy = "call release_mutex_id after an id's last use; each buffer of a queue takes one too"
        raise misuse(f"all {USERS_MUTEXES} mutex ids are taken", remedy)
    return taken.take()


@call("void ReleaseMutexID(MutexID mutex_id)", replays=False)
def release_mutex_id(core: Issuer, mutex_id: int) -> None:
    """Give back an id of `alloc_mutex_id`."""
    require_mutex_id(mutex_id, USERS_MUTEXES)
    if mutex_id not in core.state(TakenMutexes):
        core.warn(
            "mutex_misuse", f"mutex {mutex_id} is released, and is not allocated", "release each id once"
        )
    core.state(TakenMutexes).discard(mutex_id)
