"""One cube or vector core: a scalar unit, its pipes and the flags between them."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ascend_sim.engine.observer import CoreId
from ascend_sim.engine.pipe import PipeModel
from ascend_sim.engine.scalar_unit import ScalarUnit
from ascend_sim.engine.stamps import Stamp
from ascend_sim.engine.unit_flag import UnitFlags
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.costs import Part, constant
from ascend_sim.instructions.template import Op

if TYPE_CHECKING:
    from ascend_sim.engine.chip import Chip


class CoreModel:
    def __init__(self, chip: "Chip", core_id: CoreId, program: Iterator[list[Op]], start: Stamp) -> None:
        self.chip = chip
        self.id = core_id
        self.start: float = start[0]
        self.end: Stamp | None = None
        self.has_left = False  # its program has returned, though its pipes may still be busy
        # Sets and waits pair first in, first out.
        self.flags: dict[int, deque[Stamp]] = defaultdict(deque)
        self.counters = chip.ffts.counters[core_id]
        self.unit_flags = UnitFlags(chip.tariff(constant(Part.CUBE, "cube.unit_flag_cycles")))
        self.pipes: dict[Pipe, PipeModel] = {
            pipe: PipeModel(self, pipe, start)
            for pipe in chip.architecture.pipes[core_id.kind]
            if pipe is not Pipe.S
        }
        self.scalar = ScalarUnit(self)
        self._units = [self.scalar.run(program, start), *(pipe.run() for pipe in self.pipes.values())]

    def advance(self) -> None:
        """Run every unit as far as it can go without the rest of the chip."""
        units = self._units
        while sum(map(next, units)):
            pass

    def finish(self, end: Stamp) -> None:
        self.end = end
        traffic = self.scalar.cache.flush()
        for observer in self.chip.hooks.all:
            observer.core_finished(self.id, end[0], traffic)
        self.chip.core_finished(self)
