"""One cube or vector core: a scalar unit, its pipes and the flags between them."""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import NamedTuple

from ascend_sim.engine.observer import CoreId
from ascend_sim.engine.pipe import PipeModel
from ascend_sim.engine.scalar_unit import ScalarUnit
from ascend_sim.engine.stamps import Stamp
from ascend_sim.engine.unit import CoreState, Uncore, Unit
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.costs import TICKS_PER_CYCLE
from ascend_sim.instructions.op import Op


class CoreUse(NamedTuple):
    """One core's times, in cycles."""

    core: CoreId
    start: float
    end: float
    busy: dict[Pipe, float]
    waited_for_others: float

    @property
    def worked(self) -> bool:
        return any(cycles for pipe, cycles in self.busy.items() if pipe is not Pipe.S)


class CoreModel:
    """A core that runs `program` from `start`, and calls `on_end` once its pipes have drained."""

    def __init__(
        self,
        uncore: Uncore,
        core_id: CoreId,
        program: Iterator[list[Op]],
        start: Stamp,
        on_end: Callable[["CoreModel"], None],
    ) -> None:
        self.id = core_id
        self.state = CoreState(uncore, core_id)
        self.end: Stamp | None = None
        others = (pipe for pipe in uncore.architecture.pipes[core_id.kind] if pipe is not Pipe.S)
        self.pipes: dict[Pipe, PipeModel] = {pipe: PipeModel(self.state, pipe, start.row) for pipe in others}
        self.scalar = ScalarUnit(self.state, self.pipes, program, start.row, self._finish)
        self.state.units = [self.scalar, *self.pipes.values()]
        uncore.cores.add(self.state)
        self._start = start.cycles
        self._on_end = on_end

    def use(self, launch_end: Stamp) -> CoreUse:
        """One that has not ended counts until the launch does."""
        units: dict[Pipe, Unit] = {Pipe.S: self.scalar, **self.pipes}
        busy = {pipe: unit.busy / TICKS_PER_CYCLE for pipe, unit in units.items()}
        waited = max(unit.waited_for_others for unit in units.values()) / TICKS_PER_CYCLE
        return CoreUse(self.id, self._start, (self.end or launch_end).cycles, busy, waited)

    def latest(self) -> Stamp:
        """Its end, or how far its pipes have got."""
        stamps = self.state.uncore.stamps
        return self.end or stamps.pin(reduce(stamps.later, (pipe.done for pipe in self.pipes.values())))

    def release(self) -> None:
        """Cut its cycles of references, so that it is freed at once."""
        self.state.uncore.cores.remove(self.state)
        self.state.units = []
        vars(self.scalar.load_store).clear()
        vars(self).clear()

    def _finish(self, end: Stamp) -> None:
        self.end, uncore = end, self.state.uncore
        traffic = self.scalar.load_store.cache.flush()
        uncore.memory.lines_written_back(traffic, end)
        uncore.memory.forget_core(self.id)
        for observer in uncore.hooks.all:
            observer.core_finished(self.id, end.time, traffic)
        self._on_end(self)
