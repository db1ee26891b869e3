"""The record of a run's accesses to its cores' own memories, for the memory map."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ascend_sim.common.sites import Site
from ascend_sim.engine.observer import CoreId, Observer
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.costs import TICKS_PER_CYCLE
from ascend_sim.instructions.op import Op
from ascend_sim.layout.region import Region


class Touch(NamedTuple):
    """One line's read or write of one region."""

    region: Region
    is_write: bool
    site: Site
    source: str  # the GM tensor that a load copies
    is_by_address: bool = False  # its region names no tile, though it may lie in some


@dataclass
class Touches:
    """One memory of one core in one launch, in an order that respects synchronisation. Times are µs."""

    numbers: array = field(default_factory=lambda: array("i"))
    starts: array = field(default_factory=lambda: array("d"))
    ends: array = field(default_factory=lambda: array("d"))


class MemoryLog:
    """Give one to a Device. For each launch it keeps the touches of each memory, by core."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """Forget all launches."""
        self.numbers: dict[Touch, int] = {}
        self.launches: list[dict[Space, dict[CoreId, Touches]]] = []
        self.time_us = 0.0

    def recorder(self, soc: Soc) -> Observer:
        """The observer of the next launch."""
        self.launches.append(defaultdict(lambda: defaultdict(Touches)))
        return _Recorder(self, soc.chip.clock_mhz)


class _Recorder(Observer):
    def __init__(self, log: MemoryLog, clock_mhz: float) -> None:
        self._log = log
        self._clock_mhz = clock_mhz

    def launch_started(self, cores: Sequence[CoreId], clock: object) -> None:
        self._cores = cores

    def ran(self, core: CoreId, op: Op, issued: int, start: int, end: int) -> None:
        if op.template.is_sync:
            return
        log, source = self._log, op.gm_tile().allocation.name if op.template.transfer else ""
        by_address = op.template.instruction.follows_pointers or op.template.instruction.is_by_threads
        for is_write, regions in ((False, op.reads), (True, op.writes)):
            for region in (r for r in regions if r.allocation.space not in (Space.GM, Space.SPR)):
                owner = self._cores[core.number_of_owner(region.allocation)]
                touches = log.launches[-1][region.allocation.space][owner]
                touch = Touch(region, is_write, op.site, source, by_address)
                touches.numbers.append(log.numbers.setdefault(touch, len(log.numbers)))
                touches.starts.append(log.time_us + start / TICKS_PER_CYCLE / self._clock_mhz)
                touches.ends.append(log.time_us + end / TICKS_PER_CYCLE / self._clock_mhz)

    def launch_finished(self, end: int, completed: bool) -> None:
        self._log.time_us += end / TICKS_PER_CYCLE / self._clock_mhz
