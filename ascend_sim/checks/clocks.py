"""Vector clocks: what each pipe knows to be complete.

Every core has one lane a pipe, counting that pipe's instructions. A pipe does not know its own
earlier work to be complete, as the next instruction may start before the last one ends.
"""

from collections import defaultdict, deque
from dataclasses import dataclass

import numpy as np

from ascend_sim.engine.observer import CoreId
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.template import Op

# The scalar unit's progress through its program, which every instruction that it issues inherits.
# Its writes to UB are not inherited: they count in lane Pipe.S, and need an event.
PROGRAM = int(Pipe.ALL)
# A fixpipe's reads of L0C. The unit flag orders these, but not its writes to GM.
L0C_READS = PROGRAM + 1
LANES = L0C_READS + 1
_SCALAR, _FIX = Pipe.S, Pipe.FIX


@dataclass(slots=True, eq=False)
class Clock:
    """Its own core's lanes apart from the whole chip's, which change only at cross-core waits.

    It is never changed once made, so pipes and events share it freely.
    """

    own: list[int]
    chip: np.ndarray

    def join(self, other: "Clock") -> "Clock":
        chip = self.chip
        # Each is a later state of the same scalar unit, so one covers the other; the last entry says which.
        if chip is not other.chip and chip[-1] <= other.chip[-1]:
            chip = other.chip
        return Clock([a if a > b else b for a, b in zip(self.own, other.own)], chip)  # noqa: B905

    def advanced(self, lane: int, count: int) -> "Clock":
        own = self.own.copy()
        own[lane] = count
        return Clock(own, self.chip)

    def seen_from(self, core: CoreId) -> np.ndarray:
        """Every lane of the chip, for a clock of `core`."""
        whole = self.chip.copy()
        whole[core.number * LANES : (core.number + 1) * LANES] = self.own
        return whole

    def knows(self, own_core: CoreId, core: CoreId, lane: int) -> int:
        return self.own[lane] if core is own_core else self.chip[core.number * LANES + lane]


class CoreClocks:
    """The clocks of one core's pipes, moved by its synchronisation."""

    def __init__(self, core: CoreId, nothing: np.ndarray) -> None:
        start = Clock([0] * LANES, nothing)
        self.core = core
        self.counts = [0] * LANES
        self.of_pipe = [start] * len(Pipe)
        self.at_issue: list[deque[Clock]] = [deque() for _ in Pipe]
        self.inherited = [start] * len(Pipe)
        self.events: dict[int, deque[Clock]] = defaultdict(deque)
        self.counters: dict[int, deque[np.ndarray]] = defaultdict(deque)
        self._handed: dict[Pipe, dict[int, Clock]] = {Pipe.M: {}, Pipe.FIX: {}}

    def step(self, pipe: Pipe) -> Clock:
        """Count the pipe's next instruction, and return what it knows as it starts."""
        self.counts[pipe] += 1
        if pipe is _SCALAR:
            self.counts[PROGRAM] += 1
            self.of_pipe[pipe] = self.of_pipe[pipe].advanced(PROGRAM, self.counts[PROGRAM])
        elif (issuer := self.at_issue[pipe].popleft()) is not self.inherited[pipe]:
            self.inherited[pipe] = issuer
            self.learn(pipe, issuer)
        return self.of_pipe[pipe]

    def issued_to_pipes(self) -> int:
        """How many instructions the scalar unit has given to the other pipes."""
        pipes = (pipe for pipe in Pipe if pipe not in (_SCALAR, Pipe.ALL))
        return sum(self.counts[pipe] + len(self.at_issue[pipe]) for pipe in pipes)

    def learn(self, pipe: Pipe, clock: Clock) -> None:
        self.of_pipe[pipe] = self.of_pipe[pipe].join(clock)

    def drained(self, pipe: Pipe) -> Clock:
        """What is known once the pipe's work so far is complete."""
        clock = self.of_pipe[pipe].advanced(pipe, self.counts[pipe])
        return clock.advanced(L0C_READS, self.counts[pipe]) if pipe is _FIX else clock

    def learn_from_others(self, whole: np.ndarray) -> None:
        known = self.of_pipe[Pipe.S]
        chip = np.maximum(known.chip, whole)
        chip[-1] = self.counts[PROGRAM]
        own = whole[self.core.number * LANES : (self.core.number + 1) * LANES].tolist()
        self.of_pipe[Pipe.S] = Clock(list(map(max, known.own, own)), chip)

    def follow_unit_flag(self, op: Op) -> None:
        fractals, waiting = op.template.unit_fractals, self._handed[op.pipe]
        # The pipe remembers what it learns, so each hand-over is needed once.
        for handed in [handed for handed in waiting if handed & fractals]:
            self.learn(op.pipe, waiting.pop(handed))
        if op.unit_flag == 3 and op.pipe is Pipe.M:
            self._handed[Pipe.FIX][fractals] = self.drained(Pipe.M)
        elif op.unit_flag == 3:
            self._handed[Pipe.M][fractals] = self.of_pipe[Pipe.FIX].advanced(L0C_READS, self.counts[Pipe.FIX])
