"""What the units of the engine share: all cores the uncore, and one core's units its flags."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass

from ascend_sim.engine.clock import Clock
from ascend_sim.engine.ffts import Ffts
from ascend_sim.engine.l2 import L2Cache
from ascend_sim.engine.memory_system import MemorySystem
from ascend_sim.engine.observer import CoreId, Hooks
from ascend_sim.engine.stamps import Stamp
from ascend_sim.engine.unit_flag import UnitFlags
from ascend_sim.hardware.architecture import Architecture
from ascend_sim.instructions.costs import Part, Tariff, constant

# A unit runs as a generator. It yields when it is blocked, saying whether it got anywhere first.
Steps = Iterator[bool]


@dataclass(frozen=True, slots=True)
class Uncore:
    """The chip without its cores, for one launch."""

    architecture: Architecture
    tariff: Tariff
    clock: Clock
    hooks: Hooks
    memory: MemorySystem
    ffts: Ffts
    is_cold: bool  # the kernel's code has not been fetched yet
    folds: bool  # chains of stamps are folded as the run goes


class CoreState:
    """The flags between one core's units, and the loop that runs them."""

    def __init__(self, uncore: Uncore, core_id: CoreId) -> None:
        self.uncore = uncore
        self.id = core_id
        self.has_left = False  # its program has returned, though its pipes may still be busy
        # Sets and waits pair first in, first out.
        self.flags: dict[int, deque[Stamp]] = defaultdict(deque)
        self.counters = uncore.ffts.counters[core_id]
        self.unit_flags = UnitFlags(uncore.tariff(constant(Part.CUBE, "cube.unit_flag_cycles")))
        # A skip takes L2 ahead at once. The transfers issued before it must still find L2 as it was.
        self.l2_before_skip: L2Cache | None = None
        self.issued_before_skip = 0.0
        self._units: list[Steps] = []

    def advance(self) -> None:
        """Run every unit as far as it can go without the rest of the chip."""
        units = self._units
        while sum(map(next, units)):
            pass
