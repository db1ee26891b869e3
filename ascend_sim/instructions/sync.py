"""The instructions that the engine itself carries out: events, barriers, mutexes and cross-core flags."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

from ascend_sim.hardware.architecture import FlagMode
from ascend_sim.hardware.units import HardEvent, Pipe, Space
from ascend_sim.instructions.base import NOTHING, Action, Instruction, Timing
from ascend_sim.instructions.costs import Part, constant
from ascend_sim.instructions.footprint import Operand, reads

_EVENT_NUMBERS = {event: number for number, event in enumerate(HardEvent)}


def paired_flag(cube_id: int) -> int:
    """The counter of a pairwise mode that the cube core knows by this id. No other mode has it."""
    return ~cube_id


def flag_name(flag: int) -> str:
    """A cross-core counter, for messages."""
    return f"cross-core flag {flag}" if flag >= 0 else f"intra-block flag {~flag} (by the cube core's ids)"


class _Flag(Instruction):
    event: HardEvent
    event_id: int

    @property
    def flag(self) -> int:
        return self.event_id * len(_EVENT_NUMBERS) + _EVENT_NUMBERS[self.event]

    @property
    def detail(self) -> str:
        return f"{self.event} #{self.event_id}"


class SetFlag(_Flag):
    name = "SET_FLAG"
    action = Action.SET

    @property
    def pipe(self) -> Pipe:
        return self.event.source

    def timing(self, placement: Any) -> Timing:
        return Timing(latency=constant(Part.SCALAR, "sync.flag_cycles"))


class WaitFlag(_Flag):
    name = "WAIT_FLAG"
    action = Action.WAIT

    @property
    def pipe(self) -> Pipe:
        return self.event.destination


class InterlockSet(SetFlag):
    """With InterlockWait, the hardware's own hold on a register's read. It orders as an event, for free."""

    code_words = 0

    def timing(self, placement: Any) -> Timing:
        return Timing(NOTHING)


class InterlockWait(WaitFlag):
    code_words = 0

    def timing(self, placement: Any) -> Timing:
        return Timing(NOTHING)


class PipeBarrier(Instruction):
    held: Pipe

    name = "BAR"

    @property
    def action(self) -> Action:
        return Action.DRAIN if self.held is Pipe.ALL else Action.BARRIER

    @property
    def pipe(self) -> Pipe:
        return Pipe.S if self.held is Pipe.ALL else self.held

    @property
    def detail(self) -> str:
        return str(self.held)

    def timing(self, placement: Any) -> Timing:
        return Timing(work=constant(Part.SCALAR, "sync.barrier_cycles"))


class AwaitPipe(Instruction):
    """Holds the scalar unit until a pipe is done, as an event would. The checks take no order from it."""

    awaited: Pipe

    name = "AWAIT"
    is_patient = False  # it waits even for a pipe that waits for another core
    pipe = Pipe.S
    action = Action.STATE
    count = 0

    def timing(self, placement: Any) -> Timing:
        return Timing(latency=constant(Part.SCALAR, "sync.flag_cycles"))


class _Mutex(Instruction):
    on: Pipe
    mutex_id: int

    @property
    def pipe(self) -> Pipe:
        return self.on

    @property
    def flag(self) -> int:
        return self.mutex_id

    @property
    def detail(self) -> str:
        return f"mutex {self.mutex_id}"


class Lock(_Mutex):
    """If it `blocks`, it holds its pipe until every other pipe's earlier unlock has taken effect."""

    blocks: bool

    name = "GET_BUF"
    action = Action.LOCK


class Unlock(_Mutex):
    """It takes effect once its pipe's earlier work is complete."""

    name = "RLS_BUF"
    action = Action.UNLOCK

    def timing(self, placement: Any) -> Timing:
        return Timing(latency=constant(Part.SCALAR, "sync.flag_cycles"))


class CrossCoreSet(Instruction):
    flag_mode: FlagMode
    after: Pipe
    flag_id: int

    name = "SET_CROSS_CORE"
    action = Action.CROSS_SET

    @property
    def pipe(self) -> Pipe:
        return self.after

    @property
    def mode(self) -> int:
        return self.flag_mode.number

    @property
    def flag(self) -> int:
        return self.flag_id

    @property
    def detail(self) -> str:
        return f"{flag_name(self.flag_id)}, mode {self.mode}"

    def timing(self, placement: Any) -> Timing:
        name = "sync.chip_barrier_cycles" if self.flag_mode.is_chip_wide else "sync.block_flag_cycles"
        return Timing(latency=constant(Part.OTHER_CORES, name))


class PairedSet(CrossCoreSet):
    """A set in a pairwise mode."""

    vector: int  # which of the block's vector cores is the cube core's partner


class Reply(CrossCoreSet):
    """A Matmul server's flag. The chip raises it on both vector cores, though only one may wait."""

    to: tuple[int, ...]  # the vector cores of the block that it is for

    @property
    def detail(self) -> str:
        return f"the Matmul server's reply, cross-core flag {self.flag_id}"


class CrossCoreWait(Instruction):
    flag_id: int

    name = "WAIT_FLAG_DEV"
    action = Action.CROSS_WAIT
    pipe = Pipe.S

    @property
    def flag(self) -> int:
        return self.flag_id

    @property
    def detail(self) -> str:
        return flag_name(self.flag_id)


class PipeWait(CrossCoreWait):
    """A cross-core wait that holds one pipe, and not the scalar unit."""

    held: Pipe

    @property
    def pipe(self) -> Pipe:  # type: ignore[override]
        return self.held


class DataBarrier(Instruction):
    """The scalar unit waits for its own stores."""

    name = "DSB"
    pipe = Pipe.S
    action = Action.BARRIER

    def timing(self, placement: Any) -> Timing:
        return Timing(work=constant(Part.SCALAR, "sync.barrier_cycles"))


class Role(Enum):
    """What a vector core does at a word of GM that others poll."""

    MEET = auto()  # waits for all its group
    POST = auto()  # lets one core pass
    RETURN = auto()  # as POST, but nobody need ever take it
    TAKE = auto()  # waits for a post
    TAKE_PRIMED = auto()  # as TAKE, but the first needs no post


class PolledSet(CrossCoreSet):
    """A store to a word of GM that other cores poll. The engine wakes the poller, so that nothing spins."""

    role: Role
    group: int  # at a meeting, how many vector cores come, counted from the first
    purpose: str

    name = "SOFT_SYNC"

    @property
    def detail(self) -> str:
        return self.purpose

    def timing(self, placement: Any) -> Timing:
        return Timing(latency=constant(Part.OTHER_CORES, "l2.latency_cycles"))


class Letter(PolledSet):
    """A post that says which vector core of the block it is about, and may have a message as its immediate.

    A take gets the oldest post about the first of its `clients` that has one.
    Its immediate is a list for the message.
    """

    clients: tuple[int, ...]


class PolledWait(CrossCoreWait):
    """The loop of loads that ends when a PolledSet has arrived."""

    purpose: str

    name = "SOFT_SYNC_WAIT"

    @property
    def detail(self) -> str:
        return self.purpose


class WorkspaceTrip(Instruction):
    """One trip to a soft barrier's workspace in GM and back. The words themselves are not modelled."""

    gm_bytes: int
    ub_bytes: int
    counted: range = range(0)  # the 32 B blocks of GM whose first word must start at zero

    name = "SOFT_SYNC_COPY"
    pipe = Pipe.S

    def footprint(self) -> Sequence[Operand]:
        return reads(Space.GM, reach=self.gm_bytes), reads(Space.UB, reach=self.ub_bytes)

    def timing(self, placement: Any) -> Timing:
        return Timing(work=constant(Part.OTHER_CORES, "l2.latency_cycles"))
