"""Many scalar accesses as a few instructions: one for their time, and one for each line's bytes.

Compiled code makes such accesses itself, on pages that a `Borrow` has copied for it, and logs them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.base import NOTHING, Action, Instruction, Timing
from ascend_sim.instructions.costs import Charge
from ascend_sim.instructions.footprint import Bytes, Operand, Span, reads, writes
from ascend_sim.layout.memory import Memory
from ascend_sim.layout.region import Allocation, Region, region

MAY_READ, MAY_WRITE = 1, 2


class CachedAccesses(NamedTuple):
    """A loop's accesses to GM, in order. They touch no more lines than the data cache holds."""

    allocations: Sequence[Allocation]
    allocation: np.ndarray  # of each, by its place among those
    offset: np.ndarray
    is_store: np.ndarray
    start: np.ndarray  # in cycles from the loop's start, if nothing before it missed
    hit: np.ndarray  # the Charge of each, had it hit


class ScalarLoop(Instruction):
    """The time of a run of accesses. Its immediates are its cycles by Charge, and its CachedAccesses."""

    count: int

    name = "SCALAR_LOOP"
    pipe = Pipe.S
    action = Action.ACCESS
    code_words = 0  # each line's first access was issued alone, and fetched its code

    def timing(self, placement: Any) -> Timing:
        return Timing(NOTHING)


LoopCycles = dict[Charge, float]


class LoopBytes(Instruction):
    """What one source line touched in the ScalarLoop before it."""

    space: Space
    spans: tuple[Span, ...]

    pipe = Pipe.S
    action = Action.ACCESS
    count = 0
    code_words = 0

    def timing(self, placement: Any) -> Timing:
        return Timing(NOTHING)


class LoopReads(LoopBytes):
    """The bytes that it read before the loop had written them."""

    name = "SCALAR_LOAD"

    def footprint(self) -> Sequence[Operand]:
        return (reads(self.space, *self.spans, alignment=1),)


class LoopWrites(LoopBytes):
    """The bytes that it was the last to write. Its immediates are the words' places and their values."""

    name = "SCALAR_STORE"

    def footprint(self) -> Sequence[Operand]:
        return (writes(self.space, *self.spans, alignment=1),)

    def execute(self, dst: Bytes, places: np.ndarray, words: np.ndarray) -> None:
        dst[: self.spans[-1].end].view(words.dtype)[places] = words


@dataclass(eq=False)
class Loan:
    """Bytes for a core's code to work on until its next call. Whoever knows a reason takes rights away."""

    region: Region
    rights: np.ndarray  # for each byte
    data: np.ndarray | None = None  # as the scalar unit would see it; None in a run without values
    cached: dict[int, bool] = field(default_factory=dict)  # whether each line in the data cache is dirty
    follows_event: bool = False  # then bytes that were lent earlier may have changed

    def close(self) -> None:
        """The core has its copy. A log may keep the op, and need not keep a page for it."""
        self.region, self.rights, self.data = (
            region(self.region.allocation, 0, 0),
            self.rights[:0].copy(),
            None,
        )

    def take_data(self, memory: Memory) -> None:
        """A stale line is not lent, as what a read gets depends on when the cache drops it."""
        allocation, start, end = self.region[:3]
        self.data = memory[allocation][start:end].copy()
        if not self.cached:
            return
        line_of_byte = np.arange(start, end) // memory.line_bytes - start // memory.line_bytes
        is_held, is_clean = np.zeros((2, line_of_byte[-1] + 1), bool)
        lines = np.array(list(self.cached)) - start // memory.line_bytes
        is_held[lines], is_clean[lines] = True, ~np.array(list(self.cached.values()))
        seen = memory.seen_by_scalar(allocation)[start:end]
        differs = is_held[line_of_byte] & (seen != self.data)
        is_stale = np.zeros_like(is_clean)
        is_stale[line_of_byte[differs]] = True
        self.data[differs] = seen[differs]
        self.rights[(is_stale & is_clean)[line_of_byte]] = 0


class Borrow(Instruction):
    """Fills its immediate, a Loan. The chip has no such instruction, so it takes no time."""

    name = "BORROW"
    pipe = Pipe.S
    action = Action.ACCESS
    count = 0
    code_words = 0

    def timing(self, placement: Any) -> Timing:
        return Timing(NOTHING)
