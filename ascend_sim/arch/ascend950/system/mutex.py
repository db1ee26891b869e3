"""Mutexes, which order the pipes of one core in the order of the program."""

from typing import NamedTuple

from ascend_sim.arch.ascend950.system.cross_core import require_own_pipe
from ascend_sim.arch.ascend950.table import call, cpp
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.registers import Register
from ascend_sim.instructions.rules import require_field
from ascend_sim.instructions.sync import Lock, Unlock

_IDS, _USERS_IDS = 32, 28  # the rest are kept for the vendor's own calls


class _Section(NamedTuple):
    pipe: Pipe
    blocks: bool


# The chip has no such registers. They keep a call from being replayed where it would be a misuse.
_OPEN: list[Register[_Section | None]] = [Register(f"mutex {number}", None) for number in range(_IDS)]


class _Allocated(set[int]):
    """A core's state: the ids that `alloc_mutex_id` has given out."""


cpp(f"using MutexID = uint8_t;\nconstexpr MutexID MAX_MUTEXID = {_USERS_IDS - 1};")


@call("template <pipe_t pipe> void MutexLock(MutexID mutex_id)")
def mutex_lock(core: Issuer, pipe: Pipe, mutex_id: int) -> None:
    """`Mutex::Lock`: hold `pipe` until the earlier holders on other pipes have unlocked."""
    require_own_pipe(core, pipe, "a lock")
    _require_id(mutex_id, _USERS_IDS)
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
    taken = core.state(_Allocated)
    if len(taken) == _USERS_IDS:
        raise _misuse(f"all {_USERS_IDS} mutex ids are taken", "call release_mutex_id after an id's last use")
    mutex_id = min(set(range(_USERS_IDS)) - taken)
    taken.add(mutex_id)
    return mutex_id


@call("void ReleaseMutexID(MutexID mutex_id)", replays=False)
def release_mutex_id(core: Issuer, mutex_id: int) -> None:
    """Give back an id of `alloc_mutex_id`."""
    _require_id(mutex_id, _USERS_IDS)
    if mutex_id not in core.state(_Allocated):
        core.warn(
            "mutex_misuse", f"mutex {mutex_id} is released, and is not allocated", "release each id once"
        )
    core.state(_Allocated).discard(mutex_id)


def lock(core: Issuer, pipe: Pipe, mutex_id: int, blocks: bool = True) -> None:
    _require_id(mutex_id, _IDS)
    core.require_pipe(pipe, "a lock")
    if section := core.register(_OPEN[mutex_id]):
        problem = f"mutex {mutex_id} is locked on {pipe} while {section.pipe} has not unlocked it"
        raise _misuse(problem, f"unlock it on {section.pipe} first: sections of one id cannot nest")
    core.emit(Lock(pipe, mutex_id, blocks))
    core.note(_OPEN[mutex_id], _Section(pipe, blocks))


def unlock(core: Issuer, pipe: Pipe, mutex_id: int, blocks: bool = True) -> None:
    _require_id(mutex_id, _IDS)
    core.require_pipe(pipe, "an unlock")
    section = core.register(_OPEN[mutex_id])
    if section is None:
        raise _misuse(
            f"mutex {mutex_id} is unlocked on {pipe}, and is not locked", f"lock it on {pipe} first"
        )
    if section.pipe is not pipe:
        problem = f"mutex {mutex_id} is unlocked on {pipe}, and was locked on {section.pipe}"
        raise _misuse(problem, "lock and unlock it on the pipe that uses the buffer")
    if section.blocks != blocks:
        raise _misuse(
            f"mutex {mutex_id} is unlocked in another mode than it was locked in", "give both one mode"
        )
    core.emit(Unlock(pipe, mutex_id))
    core.note(_OPEN[mutex_id], None)


def _require_id(mutex_id: int, ids: int) -> None:
    require_field("the mutex id", mutex_id, ids - 1, remedy=f"use an id from 0 to {_USERS_IDS - 1}")


def _misuse(problem: str, remedy: str) -> KernelError:
    return KernelError("mutex_misuse", problem, remedy)
