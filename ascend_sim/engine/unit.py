"""What the units of the engine share: all cores the uncore, and one core's units its flags."""

from ascend_sim.engine.clock import Clock, rank_of
from ascend_sim.engine.ffts import Ffts
from ascend_sim.engine.flags import Events, UnitFlags
from ascend_sim.engine.memory_system import MemorySystem
from ascend_sim.engine.mutexes import Mutexes
from ascend_sim.engine.observer import CoreId, Hooks
from ascend_sim.engine.stamps import Row, Stamp, StampTable
from ascend_sim.hardware.architecture import Architecture
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.costs import CostModel, Part, constant
from ascend_sim.instructions.op import Op


class Uncore:
    """The chip without its cores, for one launch."""

    def __init__(
        self,
        architecture: Architecture,
        costs: CostModel,
        clock: Clock,
        hooks: Hooks,
        memory: MemorySystem,
        ffts: Ffts,
        is_cold: bool,
    ) -> None:
        self.architecture = architecture
        self.costs = costs
        self.clock = clock
        self.hooks = hooks
        self.memory = memory
        self.stamps: StampTable = memory.stamps
        self.ffts = ffts
        self.is_cold = is_cold  # the kernel's code has not been fetched yet
        self.cores: set[CoreState] = set()  # that are on the chip now

    def compact_if_full(self) -> None:
        """Call it only where no local variable holds a row of the stamps."""
        if self.stamps.is_full():
            self.stamps.compact(self._relink)

    def _relink(self) -> None:
        self.memory.relink()
        for core in self.cores:
            core.relink()


class CoreState:
    """The flags between one core's units, and the loop that runs them."""

    def __init__(self, uncore: Uncore, core_id: CoreId) -> None:
        self.uncore = uncore
        self.id = core_id
        self.is_observed: bool = bool(uncore.hooks.all)
        self.has_left: bool = False  # its program has returned, though its pipes may still be busy
        self.events = Events()
        self.mutexes: Mutexes[Stamp] = Mutexes()
        lag = uncore.costs.charge(constant(Part.CUBE, "cube.unit_flag_cycles"))
        self.unit_flags = UnitFlags(uncore.stamps, lag)
        self.units: list[Unit] = []

    def advance(self) -> None:
        """Run every unit as far as it can go without the rest of the chip."""
        idle: int = 0  # units in a row
        place: int = 0
        while idle < len(self.units):
            unit = self.units[place]
            idle = 1 if not unit.is_asleep and unit.run() else idle + 1
            place = place + 1 if place + 1 < len(self.units) else 0

    def locked(self, lock: Op, start: Row) -> Row:
        """When a lock lets its pipe go on, or -1 if that is not known yet."""
        releases = self.mutexes.awaited_by(lock)
        if releases is None:
            return -1
        for release in releases:
            start = self.uncore.stamps.later(start, release.row)
        return start

    def report(self, op: Op, issued: int, start: int, end: Row) -> None:
        """Tell the observers that the op has run."""
        uncore = self.uncore
        uncore.hooks.ran(self.id, op, issued, start, uncore.stamps.times[end])
        for observer in uncore.hooks.wanting_stamps:
            observer.stamped(self.id, op, start, uncore.stamps.pin(end))

    def relink(self) -> None:
        self.events.relink(self.uncore.stamps)
        self.unit_flags.relink()
        for unit in self.units:
            unit.relink()


class Unit:
    """A pipe or the scalar unit. It can sleep until a global time."""

    def __init__(self, core: CoreState, pipe: Pipe) -> None:
        self.core = core
        self.stamps: StampTable = core.uncore.stamps
        self.busy: int = 0
        self.waited_for_others: int = 0
        self.blocked_at: Op | None = None
        self.is_asleep: bool = False
        self._rank: int = rank_of(core.id.number, pipe)

    def run(self) -> bool:
        """Go on until it is blocked, and say whether it got anywhere."""
        raise NotImplementedError

    def relink(self) -> None:
        """Of the rows of stamps that it holds."""
        raise NotImplementedError

    def sleep_until(self, time: int) -> None:
        self.is_asleep = True
        self.core.uncore.clock.call_at(time, self._rank, self.wake)

    def wake(self) -> None:
        self.is_asleep = False
        self.core.advance()
