"""The record of a run's effects, in the order in which they were applied."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ascend_sim.engine.observer import CacheTraffic, CoreId, Follower, Observer
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.base import Action
from ascend_sim.instructions.op import Op
from ascend_sim.layout.memory import Memory
from ascend_sim.layout.region import Allocation, Region


class _Issue(NamedTuple):
    number: int
    scalar_reads: Sequence[int]


@dataclass(eq=False)
class Share:
    """One core's part of one launch, which has memories of its own."""

    name: str
    block: list["Share"]  # the cores of its block, by their places
    issues: int = 0
    in_flight: dict[Op, deque[_Issue]] = field(default_factory=lambda: defaultdict(deque))
    scalar_reads: list[int] = field(default_factory=list)  # the latest batch, as places in the history
    has_used_reads: bool = False


# What addresses count in: an allocation of GM, or one memory of one core.
Place = Allocation | tuple[Share, Space]


class Effect(NamedTuple):
    """One instruction's turn. `issued` is its place in its core's program.

    `scalar_reads` are the effects that its scalar operands may have been computed from.
    """

    core: Share
    op: Op
    issued: int
    scalar_reads: Sequence[int]

    @property
    def reads(self) -> tuple[Region, ...]:
        return self.op.reads

    @property
    def writes(self) -> tuple[Region, ...]:
        return self.op.writes

    def place(self, allocation: Allocation) -> Place:
        if allocation.space is Space.GM:
            return allocation
        return (
            self.core if allocation.owner is None else self.core.block[allocation.owner],
            allocation.space,
        )

    def read_at(self, operand: int) -> list[Region]:
        """What it reads through one of its operands."""
        tensor = self.op.tensors[operand]
        return [
            span.at(tensor.allocation, tensor.address) for span in self.op.template.operands[operand].read
        ]

    def written_at(self, operand: int) -> list[Region]:
        """What it writes through one of its operands."""
        tensor = self.op.tensors[operand]
        spans = self.op.template.operands[operand].written
        return [span.at(tensor.allocation, tensor.address) for span in spans]

    def operand_of(self, written: Region) -> int:
        """The operand that one of its written regions belongs to."""
        return next(at for at in range(len(self.op.tensors)) if written in self.written_at(at))


class HostCopy(NamedTuple):
    """Bytes that the host put in GM. It `reads` them if they lay elsewhere in GM, in the same order."""

    writes: tuple[Region]
    data: np.ndarray
    reads: tuple[Region, ...] = ()

    def place(self, allocation: Allocation) -> Place:
        return allocation


def is_next_row(target: Region, last: Region) -> bool:
    """Whether two writes may be rows of one copy, which are all announced before any is made."""
    return target.allocation is last.allocation and target.start >= last.end


def scalars_of(op: Op) -> list[float]:
    """The numbers that an instruction is given beside its operands in memory."""
    given = (np.asarray(value) for value in op.immediates if isinstance(value, int | float | np.generic))
    return [value.item() for value in given]


class _ProgramOrder(Observer):
    """Numbers each core's instructions as they are issued, which is not the order of their effects."""

    def __init__(self) -> None:
        self.shares: dict[int, Share] = {}

    def launch_started(self, cores: Sequence[CoreId], now: object) -> None:
        blocks: dict[int, list[Share]] = defaultdict(list)
        self.shares = {core.number: Share(core.name, blocks[core.block]) for core in cores}
        for share in self.shares.values():
            share.block.append(share)

    def issued(self, core: CoreId, op: Op) -> None:
        if op.template.is_sync or not (op.reads or op.writes):
            return
        share = self.shares[core.number]
        takes_scalars = bool(op.writes) and (op.action is Action.ACCESS or bool(scalars_of(op)))
        share.has_used_reads |= takes_scalars
        share.issues += 1
        share.in_flight[op].append(_Issue(share.issues, share.scalar_reads if takes_scalars else ()))


class History(Follower):
    """Give one to a Device. It follows the values of each launch, and its `observer` watches the issue."""

    def __init__(self, soc: Soc) -> None:
        self.soc = soc
        self.events: list[Effect | HostCopy] = []
        self.final: dict[Allocation, np.ndarray] = {}  # each allocation's last bytes
        self.observer = _ProgramOrder()
        self._being_written: list[HostCopy] = []

    def host_writes(self, target: Region, memory: np.ndarray, source: Region | None = None) -> None:
        """Call it just before the host writes these bytes of an allocation's `memory`."""
        if self._being_written and not is_next_row(target, self._being_written[-1].writes[0]):
            self._settle()
        self._being_written.append(HostCopy((target,), target.view(memory), (source,) if source else ()))

    def launching(self) -> None:
        """Call it before each launch."""
        self._settle()

    def keep(self, allocation: Allocation, memory: np.ndarray) -> None:
        """Call it when an allocation is freed, or the run ends."""
        self._settle()
        self.final[allocation] = memory.copy()

    def clear(self) -> None:
        """Forget a launch that was only a rehearsal."""
        self._settle()
        for store in (self.events, self.final):
            store.clear()

    def _settle(self) -> None:
        self.events += (copy._replace(data=copy.data.copy()) for copy in self._being_written)
        self._being_written.clear()

    def effect(self, at: int) -> Effect:
        """An event that is known to be an instruction's."""
        event = self.events[at]
        assert isinstance(event, Effect)
        return event

    def applying(self, core: CoreId, op: Op, values: Memory | None = None) -> None:
        share = self.observer.shares[core.number]
        self.events.append(Effect(share, op, *share.in_flight[op].popleft()))
        if not share.in_flight[op]:
            del share.in_flight[op]

    def accessed(self, core: CoreId, op: Op, traffic: CacheTraffic) -> None:
        """A scalar store counts from when it is made, not from when the data cache lets go of it."""
        share = self.observer.shares[core.number]
        if op.reads and not op.writes:
            if share.has_used_reads:
                share.scalar_reads, share.has_used_reads = [], False
            share.scalar_reads.append(len(self.events))
        if op.reads or op.writes:
            self.applying(core, op)
