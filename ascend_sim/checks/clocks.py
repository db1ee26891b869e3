"""Vector clocks: what each pipe knows to be complete.

Every core has one lane a pipe, counting that pipe's instructions. A pipe does not know its own
earlier work to be complete, as the next instruction may start before the last one ends.
"""

from collections import defaultdict, deque
from collections.abc import Sequence

from ascend_sim.common.fifo import Fifo
from ascend_sim.engine.mutexes import Mutexes
from ascend_sim.engine.observer import CoreId
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.op import Op

# The scalar unit's progress through its program, which every instruction that it issues inherits.
# Its writes to UB are not inherited: they count in lane Pipe.S, and need an event.
PROGRAM = int(Pipe.ALL)
# A fixpipe's reads of L0C. The unit flag orders these, but not its writes to GM.
L0C_READS = PROGRAM + 1
LANES = L0C_READS + 1
_FIX = int(Pipe.FIX)
_UNHEARD = [0] * PROGRAM


class ChipCounts:
    """A count for every lane of the chip. Of 65,535 blocks a core knows few, so the outer 0s are left out."""

    def __init__(self, first: int, counts: list[int]) -> None:
        self.first = first  # the lane of `counts[0]`
        self.counts = counts
        # For a VectorClock's: by pipe, the count of its core's latest wait whose news it holds.
        self.heard_at: list[int] = _UNHEARD

    def of_lane(self, lane: int) -> int:
        place = lane - self.first
        return self.counts[place] if 0 <= place < len(self.counts) else 0

    def covers(self, latest: dict[int, int]) -> bool:
        """Whether it has reached these counts, which are by lane."""
        lane: int
        count: int
        for lane, count in latest.items():  # noqa: SIM110  # compiled, a generator is several times slower
            if count > self.of_lane(lane):
                return False
        return True

    def widened(self, first: int, end: int) -> "ChipCounts":
        """A copy that also has these lanes."""
        if not self.counts:
            return ChipCounts(first, [0] * (end - first))
        before, after = max(0, self.first - first), max(0, end - self.first - len(self.counts))
        return ChipCounts(self.first - before, [0] * before + self.counts + [0] * after)


_NOTHING = ChipCounts(0, [])


def known_to_any(clocks: Sequence[ChipCounts]) -> ChipCounts:
    return _combined(clocks, True)


def known_to_all(clocks: Sequence[ChipCounts]) -> ChipCounts:
    return _combined(clocks, False)


def _combined(clocks: Sequence[ChipCounts], takes_most: bool) -> ChipCounts:
    clock: ChipCounts
    place: int
    first: int = min([clock.first for clock in clocks if clock.counts])
    end: int = max([clock.first + len(clock.counts) for clock in clocks if clock.counts])
    combined: ChipCounts = clocks[0].widened(first, end)
    for clock in clocks[1:]:
        for place in range(end - first):
            ours: int = combined.counts[place]
            theirs = clock.of_lane(first + place)
            if theirs != ours and (theirs > ours) == takes_most:
                combined.counts[place] = theirs
    return combined


def _has_heard_all(ours: ChipCounts, theirs: ChipCounts) -> bool:
    pipe: int
    for pipe in range(len(ours.heard_at)):  # noqa: SIM110
        if theirs.heard_at[pipe] > ours.heard_at[pipe]:
            return False
    return True


def _joined(ours: ChipCounts, theirs: ChipCounts) -> ChipCounts:
    """Mostly one covers the other. Only waits that hold different pipes can each bring their own news."""
    if _has_heard_all(theirs, ours):
        return theirs
    if _has_heard_all(ours, theirs):
        return ours
    both = known_to_any([ours, theirs])
    both.heard_at = list(map(max, ours.heard_at, theirs.heard_at))
    return both


class VectorClock:
    """Its own core's lanes apart from the whole chip's, which change only at cross-core waits.

    It is never changed once made, so pipes and events share it freely.
    """

    def __init__(self, own: list[int], chip: ChipCounts) -> None:
        self.own = own
        self.chip = chip

    def join(self, other: "VectorClock") -> "VectorClock":
        chip = self.chip if self.chip is other.chip else _joined(self.chip, other.chip)
        own = self.own.copy()
        lane: int
        for lane in range(len(own)):
            if other.own[lane] > own[lane]:
                own[lane] = other.own[lane]
        return VectorClock(own, chip)

    def advanced(self, lane: int, count: int) -> "VectorClock":
        own = self.own.copy()
        own[lane] = count
        return VectorClock(own, self.chip)

    def seen_from(self, core: CoreId) -> ChipCounts:
        """Every lane of the chip, for a clock of `core`."""
        first: int = core.number * LANES
        whole = self.chip.widened(first, first + LANES)
        whole.counts[first - whole.first : first - whole.first + LANES] = self.own
        return whole

    def knows(self, own_core: CoreId, core: CoreId, lane: int) -> int:
        return self.own[lane] if core is own_core else self.chip.of_lane(core.number * LANES + lane)


class CoreClocks:
    """The clocks of one core's pipes, moved by its synchronisation."""

    def __init__(self, core: CoreId) -> None:
        start = VectorClock([0] * LANES, _NOTHING)
        self.core = core
        self.counts: list[int] = [0] * LANES
        self.of_pipe: list[VectorClock] = [start] * len(Pipe)
        self.at_issue: list[Fifo] = [Fifo() for _ in Pipe]  # the scalar unit's clock, for each queued op
        self.events: defaultdict[int, Fifo] = defaultdict(Fifo)
        self.counters: defaultdict[int, deque[ChipCounts]] = defaultdict(deque)
        self.mutexes: Mutexes[VectorClock] = Mutexes()
        self._inherited: list[VectorClock] = [start] * len(Pipe)
        self._handed: dict[Pipe, dict[int, VectorClock]] = {Pipe.M: {}, Pipe.FIX: {}}

    def step(self, pipe: int) -> VectorClock:
        """Count the pipe's next instruction, and return what it knows as it starts."""
        self.counts[pipe] += 1
        if not pipe:
            self.counts[PROGRAM] += 1
            self.of_pipe[pipe] = self.of_pipe[pipe].advanced(PROGRAM, self.counts[PROGRAM])
        else:
            issuer: VectorClock = self.at_issue[pipe].pop()
            if issuer is not self._inherited[pipe]:
                self._inherited[pipe] = issuer
                self.learn(pipe, issuer)
        return self.of_pipe[pipe]

    def learn(self, pipe: int, clock: VectorClock) -> None:
        self.of_pipe[pipe] = self.of_pipe[pipe].join(clock)

    def follow_own_work(self, pipe: int) -> None:
        """For a pipe whose last instruction is complete before this one starts."""
        self.of_pipe[pipe] = self.of_pipe[pipe].advanced(pipe, self.counts[pipe] - 1)

    def drained(self, pipe: int) -> VectorClock:
        """What is known once the pipe's work so far is complete."""
        clock = self.of_pipe[pipe].advanced(pipe, self.counts[pipe])
        return clock.advanced(L0C_READS, self.counts[pipe]) if pipe == _FIX else clock

    def learn_from_others(self, pipe: int, whole: ChipCounts) -> None:
        known = self.of_pipe[pipe]
        chip = known_to_any([known.chip, whole])
        chip.heard_at = known.chip.heard_at.copy()
        chip.heard_at[pipe] = self.counts[pipe]
        own = [whole.of_lane(self.core.number * LANES + lane) for lane in range(LANES)]
        self.of_pipe[pipe] = VectorClock(list(map(max, known.own, own)), chip)

    def follow_unit_flag(self, op: Op) -> None:
        template = op.template
        fractals, waiting = template.unit_fractals, self._handed[template.pipe]
        # The pipe remembers what it learns, so each hand-over is needed once.
        for handed in [handed for handed in waiting if handed & fractals]:
            self.learn(template.lane, waiting.pop(handed))
        if template.flips_unit_flag and template.pipe is Pipe.M:
            self._handed[Pipe.FIX][fractals] = self.drained(Pipe.M)
        elif template.flips_unit_flag:
            self._handed[Pipe.M][fractals] = self.of_pipe[Pipe.FIX].advanced(L0C_READS, self.counts[Pipe.FIX])
