"""One launch on the chip: which cores run, when they start, and what they share."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import reduce

from ascend_sim.engine.clock import Clock, rank_of
from ascend_sim.engine.core import CoreModel, CoreUse
from ascend_sim.engine.ffts import Ffts
from ascend_sim.engine.l2 import L2Cache
from ascend_sim.engine.memory_system import MemorySystem
from ascend_sim.engine.observer import CoreId, Hooks, Observer
from ascend_sim.engine.stamps import Stamp, StampTable
from ascend_sim.engine.unit import Uncore
from ascend_sim.hardware.architecture import Architecture
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import CoreKind, Pipe
from ascend_sim.instructions.costs import Cost, CostModel, Part, constant
from ascend_sim.instructions.op import Op

_NEXT_BLOCK = constant(Part.LAUNCH, "launch.block_cycles")


def launch_cycles(soc: Soc, kinds: Collection[CoreKind], is_cold: bool) -> float:
    """The task's fixed time, completion included, is all charged before its cores start."""
    launch = soc.launch
    by_kind = launch.cube_us * (CoreKind.AIC in kinds) + launch.mixed_us * (len(kinds) > 1)
    fixed = launch.task_us + by_kind + launch.cold_us * is_cold
    return fixed * soc.chip.clock_mhz


def physical_blocks(soc: Soc, kinds: Collection[CoreKind]) -> int:
    return soc.chip.cube_cores if CoreKind.AIC in kinds else soc.vector_cores


def lay_out_blocks(soc: Soc, kinds: Collection[CoreKind], block_num: int, vectors: int) -> list[list[CoreId]]:
    """The cores of each block: a cube core with `vectors` vector cores in a mixed launch, else one core."""
    counts = {CoreKind.AIC: 1, CoreKind.AIV: vectors}
    members = [(kind, sub) for kind in sorted(kinds) for sub in range(counts[kind])]
    slots = physical_blocks(soc, kinds)
    in_slot = {CoreKind.AIC: 1, CoreKind.AIV: soc.vector_cores // slots}
    return [
        [
            CoreId(
                kind,
                index=block * counts[kind] + sub,
                block=block,
                number=block * len(members) + place,
                physical=block % slots * in_slot[kind] + sub,
                place=place,
            )
            for place, (kind, sub) in enumerate(members)
        ]
        for block in range(block_num)
    ]


class Chip:
    """`programs(core)` gives a core's instructions in batches, and is asked for each when it is due."""

    def __init__(
        self,
        architecture: Architecture,
        costs: CostModel,
        l2: L2Cache,
        blocks: list[list[CoreId]],
        programs: Callable[[CoreId], Iterator[list[Op]]],
        observers: Sequence[Observer] = (),
        *,
        is_cold: bool = True,
        keeps_path: bool = False,
    ) -> None:
        self.cores = [core for block in blocks for core in block]
        self.memory = MemorySystem(l2, costs, architecture, StampTable(is_compacted=not keeps_path))
        self.running: dict[CoreId, CoreModel] = {}  # each until a later block takes its place
        self._replaced: dict[CoreId, CoreUse] = {}
        self._started: list[CoreId] = []
        self._blocks = blocks
        self._programs = programs
        clock, hooks = Clock(), Hooks(observers)
        self.ffts = Ffts(clock, costs, hooks, blocks, self._wake)
        self._uncore = Uncore(architecture, costs, clock, hooks, self.memory, self.ffts, is_cold)
        self._kinds = frozenset(core.kind for core in blocks[0])
        self._slots = physical_blocks(costs.soc, self._kinds)
        self._origin = self._uncore.stamps.pin(0)

    def run(self) -> Stamp:
        """Run until nothing can move, and return the last stamp. Unfinished cores are deadlocked."""
        uncore = self._uncore
        for observer in uncore.hooks.all:
            observer.launch_started(self.cores, uncore.clock)
        for block in range(min(self._slots, len(self._blocks))):
            self._start_block(block, self._turn_of(block))
        uncore.clock.run()
        return reduce(Stamp.or_later, (core.latest() for core in self.running.values()))

    def has_started(self, core: CoreId) -> bool:
        return core in self.running or core in self._replaced

    def has_left(self, core: CoreId) -> bool:
        """Whether its program has returned."""
        return core in self._replaced or (core in self.running and self.running[core].state.has_left)

    def uses(self, end: Stamp) -> list[CoreUse]:
        """Of the cores that have started."""
        return [self._replaced.get(core) or self.running[core].use(end) for core in self._started]

    def release(self) -> None:
        """Cut the cycles between the chip and its cores, so that they are freed at once."""
        for core in self.running.values():
            core.release()
        vars(self).clear()

    def _turn_of(self, block: int) -> Stamp:
        """Blocks are started one after another."""
        costs = self._uncore.costs
        launching = costs.charge(Cost(Part.LAUNCH, launch_cycles, (self._kinds, self._uncore.is_cold)))
        return self._origin.after(launching).after(costs.charge(_NEXT_BLOCK), block)

    def _wake(self, core: CoreId) -> None:
        if core in self.running:
            self.running[core].state.advance()

    def _core_finished(self, core: CoreModel) -> None:
        block = core.id.block
        ends = [self.running[member].end for member in self._blocks[block]]
        if block + self._slots < len(self._blocks) and all(ends):
            if self._uncore.architecture.paces_every_block:
                ends.append(self._turn_of(block + self._slots))
            self._start_block(block + self._slots, reduce(Stamp.or_later, filter(None, ends)))

    def _start_block(self, block: int, start: Stamp) -> None:
        def begin() -> None:
            if block >= self._slots:
                for core in self._blocks[block - self._slots]:
                    earlier = self.running.pop(core)
                    self._replaced[core] = earlier.use(start)
                    earlier.release()
            for core in self._blocks[block]:
                program = self._programs(core)
                self.running[core] = CoreModel(self._uncore, core, program, start, self._core_finished)
                self._started.append(core)
            for core in self._blocks[block]:
                self._wake(core)

        self._uncore.clock.call_at(start.time, rank_of(self._blocks[block][0].number, Pipe.S), begin)
