# cython: auto_pickle=True
"""How checks, values and timelines follow a launch. The engine knows nothing else of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ascend_sim.engine.clock import Clock
from ascend_sim.hardware.units import CoreKind
from ascend_sim.instructions.op import Op
from ascend_sim.layout.memory import Memory
from ascend_sim.layout.region import Allocation

if TYPE_CHECKING:
    from ascend_sim.engine.stamps import Stamp


class CoreId:
    """One core's share of a launch. `index` is its block index, and `number` is unique in the launch."""

    def __init__(
        self, kind: CoreKind, index: int, block: int, number: int, physical: int, place: int
    ) -> None:
        self.kind = kind
        self.index = index
        self.block = block
        self.number = number
        self.physical = physical  # which core of its kind; blocks beyond the chip's cores run in later rounds
        self.place = place  # in its block, where the cube core comes first

    def number_of_owner(self, allocation: Allocation) -> int:
        """The core whose memory an operand of this one lies in."""
        return self.number if allocation.owner is None else self.number - self.place + allocation.owner

    @property
    def name(self) -> str:
        return f"{self.kind}{self.index}"

    def __repr__(self) -> str:
        return self.name


@dataclass(eq=False)
class Signal:
    """One cross-core set."""

    core: CoreId
    op: Op
    stamp: "Stamp"


@dataclass(slots=True)
class CacheTraffic:
    """What one scalar access did to the data cache, in line numbers."""

    filled: list[int]
    written_back: dict[Allocation, list[int]]
    dropped: list[tuple[Allocation, int]]


NO_TRAFFIC = CacheTraffic([], {}, [])


class Observer:
    """Calls come in an order that respects synchronisation, but not in time order. Times are in ticks."""

    follows_sync = True  # whether `ran` is also called for the ops that touch no memory

    def launch_started(self, cores: Sequence[CoreId], clock: Clock) -> None:
        """Nothing that is still to be reported starts before `clock.now`."""

    def issued(self, core: CoreId, op: Op) -> None:
        """In program order. An op that only changes the core's state is reported here alone."""

    def ran(self, core: CoreId, op: Op, issued: int, start: int, end: int) -> None:
        """In each pipe's order. A wait ends when it is released, and a set when it takes effect."""

    def stamped(self, core: CoreId, op: Op, start: int, end: "Stamp") -> None:
        """Follows `ran`, for an observer that wants to know what the op waited for."""

    def accessed(self, core: CoreId, op: Op, traffic: CacheTraffic) -> None:
        """The scalar unit touches memory now. `ran` follows."""

    def signalled(self, signal: Signal) -> None:
        """Follows `ran` for a cross-core set."""

    def met(self, signals: Sequence[Signal], receivers: Sequence[CoreId]) -> None:
        """These sets together raise each receiver's counter by one."""

    def core_finished(self, core: CoreId, time: int, traffic: CacheTraffic) -> None:
        """`traffic` is the write-back of what the data cache still held."""

    def path_found(self, end: "Stamp") -> None:
        """The launch's last stamp, behind which its critical path lies. `launch_finished` follows."""

    def launch_finished(self, end: int, completed: bool) -> None:
        """`completed` is false after a deadlock or a fault that stopped a core."""


class Follower:
    """It keeps state beside the data, and so is shown each effect in the order that they are applied."""

    def applying(self, core: CoreId, op: Op, values: Memory) -> None:
        """Just before the op's effect."""

    def accessed(self, core: CoreId, op: Op, traffic: CacheTraffic) -> None:
        """Just after a scalar access."""

    def retired(self, core: CoreId, traffic: CacheTraffic) -> None:
        """The core has ended, and its data cache has been written back."""


class Hooks:
    """Passes each op to the observers that want it. With none, it costs an empty loop."""

    def __init__(self, observers: Sequence[Observer]) -> None:
        self.all = observers
        self.wanting_stamps: list[Observer] = [x for x in observers if _overrides(x, "stamped")]
        self._at_issue: list[Observer] = [x for x in observers if _overrides(x, "issued")]
        self._at_run: list[Observer] = [x for x in observers if _overrides(x, "ran")]
        self._at_sync: list[Observer] = [x for x in self._at_run if x.follows_sync]

    def issued(self, core: CoreId, op: Op) -> None:
        for observer in self._at_issue:
            observer.issued(core, op)

    def ran(self, core: CoreId, op: Op, issued: int, start: int, end: int) -> None:
        observer: Observer
        for observer in self._at_sync if op.template.is_sync else self._at_run:
            observer.ran(core, op, issued, start, end)


def _overrides(observer: Observer, method: str) -> bool:
    return getattr(type(observer), method) is not vars(Observer)[method]
