"""One cube or vector core: a scalar unit, its pipes and the flags between them."""

from collections.abc import Callable, Iterator

from ascend_sim.engine.observer import CoreId
from ascend_sim.engine.pipe import PipeModel
from ascend_sim.engine.scalar_unit import ScalarUnit
from ascend_sim.engine.stamps import Stamp
from ascend_sim.engine.state import CoreState, Uncore
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.template import Op


class CoreModel(CoreState):
    """A core that runs `program` from `start`, and calls `on_end` once its pipes have drained."""

    def __init__(
        self,
        uncore: Uncore,
        core_id: CoreId,
        program: Iterator[list[Op]],
        start: Stamp,
        on_end: Callable[["CoreModel"], None],
    ) -> None:
        super().__init__(uncore, core_id)
        self.start: float = start[0]
        self.end: Stamp | None = None
        self.pipes: dict[Pipe, PipeModel] = {
            pipe: PipeModel(self, pipe, start)
            for pipe in uncore.architecture.pipes[core_id.kind]
            if pipe is not Pipe.S
        }
        self.scalar = ScalarUnit(self, self.pipes)
        self._on_end = on_end
        self._units.append(self.scalar.run(program, start, self._finish))
        self._units += [pipe.run() for pipe in self.pipes.values()]

    def _finish(self, end: Stamp) -> None:
        self.end = end
        traffic = self.scalar.cache.flush()
        for observer in self.uncore.hooks.all:
            observer.core_finished(self.id, end[0], traffic)
        self._on_end(self)
