"""The rules of a core's mutexes, on the chips that have them."""

from typing import NamedTuple

from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.registers import Register
from ascend_sim.instructions.rules import require_field
from ascend_sim.instructions.sync import Lock, Unlock

MUTEXES, USERS_MUTEXES = 32, 28  # the rest are kept for the vendor's own calls


class _Section(NamedTuple):
    pipe: Pipe
    blocks: bool


# The chip has no such registers. They keep a call from being replayed where it would be a misuse.
_OPEN: list[Register[_Section | None]] = [Register(f"mutex {number}", None) for number in range(MUTEXES)]


class TakenMutexes(set[int]):
    """A core's state: the ids that its queues and the kernel itself have been given."""

    def take(self) -> int:
        """The lowest that is free. The vendor's count goes on past the last, and its 5 bits are then 0."""
        self.add(mutex_id := min(set(range(MUTEXES)) - self, default=0))
        return mutex_id


def lock(core: Issuer, pipe: Pipe, mutex_id: int, blocks: bool = True) -> None:
    require_mutex_id(mutex_id, MUTEXES)
    core.require_pipe(pipe, "a lock")
    _require_unlocked(core, pipe, mutex_id)
    core.emit(Lock(pipe, mutex_id, blocks))
    core.note(_OPEN[mutex_id], _Section(pipe, blocks))


def unlock(core: Issuer, pipe: Pipe, mutex_id: int, blocks: bool = True) -> None:
    require_mutex_id(mutex_id, MUTEXES)
    core.require_pipe(pipe, "an unlock")
    section = core.register(_OPEN[mutex_id])
    if section is None:
        raise misuse(f"mutex {mutex_id} is unlocked on {pipe}, and is not locked", f"lock it on {pipe} first")
    if section.pipe is not pipe:
        problem = f"mutex {mutex_id} is unlocked on {pipe}, and was locked on {section.pipe}"
        raise misuse(problem, "lock and unlock it on the pipe that uses the buffer")
    if section.blocks != blocks:
        raise misuse(
            f"mutex {mutex_id} is unlocked in another mode than it was locked in", "give both one mode"
        )
    core.emit(Unlock(pipe, mutex_id))
    core.note(_OPEN[mutex_id], None)


def pass_through(core: Issuer, pipe: Pipe, mutex_id: int, blocks: bool) -> None:
    """An empty section. If it `blocks` it acts as an event's wait, and in any case as a set."""
    _require_unlocked(core, pipe, mutex_id, "; queues take the lowest ids, so get yours from AllocMutexID")
    core.emit(Lock(pipe, mutex_id, blocks))
    core.emit(Unlock(pipe, mutex_id))


def _require_unlocked(core: Issuer, pipe: Pipe, mutex_id: int, advice: str = "") -> None:
    if section := core.register(_OPEN[mutex_id]):
        problem = f"mutex {mutex_id} is locked on {pipe} while {section.pipe} has not unlocked it"
        raise misuse(problem, f"unlock it on {section.pipe} first: sections of one id cannot nest{advice}")


def require_mutex_id(mutex_id: int, ids: int) -> None:
    require_field("the mutex id", mutex_id, ids - 1, remedy=f"use an id from 0 to {USERS_MUTEXES - 1}")


def misuse(problem: str, remedy: str) -> KernelError:
    return KernelError("mutex_misuse", problem, remedy)
