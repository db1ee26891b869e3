"""What the engine and the checks need to know of SIMT threads, which run natively in a program's process.

A core waits until the threads' pipe has come to them, and a `HandOver` shows them its memory. They run at
once. What they have touched follows as instructions that take no time, and then comes one for their time.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.common.sites import Location, Site
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.base import NOTHING, Action, Instruction, Timing
from ascend_sim.instructions.footprint import Bytes, Operand, Span, reads, span, writes
from ascend_sim.instructions.sync import AwaitPipe
from ascend_sim.layout.memory import Memory
from ascend_sim.layout.region import Allocation, Region
from ascend_sim.layout.scattered import Scattered, addresses_in

_MOST_SPANS = 6
_LONG_RUN = 256  # bytes; shorter ones are quicker to move by their addresses


class Origins(Protocol):
    """Where the marks of the shadow memory come from."""

    def number_of_read(self, core: str, name: str, site: Site, read: Region, is_atomic: bool) -> int: ...
    def used(self, mark: int, by: str, at: Location) -> Diagnostic: ...


@dataclass(eq=False)
class CoreView:
    """Each observer fills in its part. A run without checks has only the first three."""

    values: Memory | None = None
    now: float = 0  # in cycles
    also_written: Collection[Allocation] = ()  # the GM that this launch writes other than by threads
    marks: Memory | None = None
    origins: Origins | None = None
    core: int = 0  # its number in the launch
    count: int = 0  # of the instructions that the pipe has run
    known: Sequence[int] = ()  # by core, the count of that pipe which is known to be complete

    def close(self) -> None:
        """A log may keep the op, and need not keep the core's memories."""
        self.values = self.marks = None


class AwaitTurn(AwaitPipe):
    """It is the simulator's need, and the chip's scalar unit goes on. So it takes no time of its own."""

    code_words = 0
    is_patient = True

    @property
    def detail(self) -> str:
        return f"pipe {self.awaited} to come to its SIMT threads"

    def timing(self, placement: Any) -> Timing:
        return Timing(NOTHING)


class _Timeless(Instruction):
    count = 0
    code_words = 0

    def timing(self, placement: Any) -> Timing:
        return Timing(NOTHING)


class HandOver(_Timeless):
    """Its immediate is a CoreView."""

    to: Pipe

    name = "HAND_OVER"
    pipe = Pipe.S
    action = Action.ACCESS


class ScatteredSpan(Span):
    """As `Scattered`, before it has an address."""

    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__
    runs: tuple[np.ndarray, np.ndarray]

    def at(self, allocation: Allocation, address: int) -> Region:
        return Scattered.of(allocation, self.runs[0] + address, self.runs[1] + address)


def spans_of(starts: np.ndarray, ends: np.ndarray) -> tuple[Span, ...]:
    """Of sorted runs from 0 on. A loop over a grid leaves strided ones, of which the last may be short."""
    lengths = ends - starts
    if len(starts) <= _MOST_SPANS:
        return tuple(
            span(run, start=start) for start, run in zip(starts.tolist(), lengths.tolist(), strict=True)
        )
    if (lengths[:-1] == lengths[0]).all() and (np.diff(starts) == starts[1]).all():
        strided = span(int(lengths[0]), (len(starts) - 1, int(starts[1])))
        return strided, span(int(lengths[-1]), start=int(starts[-1]))
    scattered = ScatteredSpan(*span(int(ends[-1])))
    scattered.runs = starts, ends
    return (scattered,)


class _ThreadBytes(_Timeless):
    """What one line of the threads has touched. The runner has checked them against each other."""

    pipe: Pipe
    space: Space
    spans: tuple[Span, ...]

    is_by_threads = True


class ThreadReads(_ThreadBytes):
    name = "SIMT_LOAD"

    def footprint(self) -> Sequence[Operand]:
        return (reads(self.space, *self.spans, alignment=1),)


class ThreadWrites(_ThreadBytes):
    """Its immediates are the bytes, and their marks unless all are 0."""

    only_adds: bool
    has_stray_writes: bool

    name = "SIMT_STORE"

    def footprint(self) -> Sequence[Operand]:
        return (writes(self.space, *self.spans, alignment=1),)

    def atomic_mode(self) -> str:
        return "add" * self.only_adds

    def execute(self, dst: Bytes, data: np.ndarray, marks: np.ndarray | None = None) -> None:
        done = 0
        for each in self.spans:
            if isinstance(each, ScatteredSpan):
                _scatter(dst, *each.runs, data)
            else:
                target = Region(None, *each).view(dst)  # type: ignore[arg-type]
                target[...] = data[done : done + target.size].reshape(target.shape)
                done += target.size

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        _, data, given = operands
        self.execute(marks[0], np.zeros_like(data) if given is None else given)


def _scatter(dst: Bytes, starts: np.ndarray, ends: np.ndarray, data: np.ndarray) -> None:
    if len(data) < _LONG_RUN * len(starts):
        dst[addresses_in(starts, ends)] = data
        return
    for start, run in zip(starts.tolist(), np.split(data, np.cumsum(ends - starts)[:-1]), strict=True):
        dst[start : start + len(run)] = run
