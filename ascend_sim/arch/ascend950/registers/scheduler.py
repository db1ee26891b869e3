"""A vector function's time: its instructions issue out of order, as their sources and ports come free."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from heapq import heappop, heappush
from math import floor

from ascend_sim.arch.ascend950.registers.costs import Unit, Usage
from ascend_sim.arch.ascend950.soc import Ascend950Soc
from ascend_sim.instructions.base import BankConflict, Timing
from ascend_sim.instructions.costs import Cost, Part, constant

_RESULTS_PER_CYCLE = 2  # the register file has two ports for writing
_SAMPLED_ROUNDS = 48  # of a plain loop; by then its pace has settled
_SCALING = Usage(Unit.ALU, "multiply")

# An instruction's usage, the instructions whose results it reads, and how many vector registers it writes.
Entry = tuple[Usage, tuple[int, ...], int]


@dataclass(frozen=True)
class Stream:
    """A function's instructions, in program order."""

    entries: tuple[Entry, ...]

    @cached_property
    def _hash(self) -> int:
        return hash(self.entries)

    @cached_property
    def latencies(self) -> frozenset[str]:
        """The names of those that its time can depend on."""
        return frozenset({"bypass", _SCALING.latency, *(usage.latency for usage, _, _ in self.entries)})

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Stream, (self.entries,)  # a text's hash differs between processes


def function_timing(stream: Stream) -> Timing:
    """A function has ended before the next begins, so all of its time holds the pipe."""
    return Timing(constant(Part.SCALAR, "scalar.vector_issue_cycles"), Cost(Part.VECTOR, _cycles, (stream,)))


def loop_timing(body: Sequence[Entry], rounds: int) -> Timing:
    """Of a function that is one loop. An entry of `body` names earlier ones of the same round."""
    work = Cost(Part.VECTOR, _loop_cycles, (tuple(body), rounds))
    return Timing(constant(Part.SCALAR, "scalar.vector_issue_cycles"), work)


def with_conflict(timing: Timing, without: Timing, culprits: tuple[str, ...]) -> Timing:
    """`without` is the same work, if no lanes met in UB's banks."""
    lost = Cost(Part.VECTOR, _cycles_lost, (timing.work, without.work))
    return timing._replace(bank_conflict=BankConflict(partial(tuple, culprits), lost))


def _cycles_lost(soc: Ascend950Soc, whole: Cost, without: Cost) -> float:
    return max(0, whole.cycles(soc) - without.cycles(soc))


def _cycles(soc: Ascend950Soc, stream: Stream) -> float:
    """A number of registers that is not whole lies between its neighbours, so that a fit has a slope."""
    unit = soc.vector_function
    whole = floor(unit.results_in_flight)
    # A fit may have moved a latency off its whole number. One that is not used must not cost a new schedule.
    used = frozenset((name, round(getattr(unit.latency, name))) for name in stream.latencies)
    part, shape = unit.results_in_flight - whole, (unit.window, unit.dispatch_per_cycle, used)
    cycles: float = _scheduled(stream, whole, *shape)
    if part:
        cycles += part * (_scheduled(stream, whole + 1, *shape) - cycles)
    return unit.start_cycles + cycles


def _loop_cycles(soc: Ascend950Soc, body: tuple[Entry, ...], rounds: int) -> float:
    if rounds <= 2 * _SAMPLED_ROUNDS:
        return _cycles(soc, _unrolled(body, rounds))
    short, long = (_cycles(soc, _unrolled(body, times * _SAMPLED_ROUNDS)) for times in (1, 2))
    return short + (long - short) * (rounds / _SAMPLED_ROUNDS - 1)


@lru_cache(maxsize=512)
def _unrolled(body: tuple[Entry, ...], rounds: int) -> Stream:
    return Stream(
        tuple(
            (usage, tuple(first + source for source in sources), results)
            for first in range(0, rounds * len(body), len(body))
            for usage, sources, results in body
        )
    )


@lru_cache(maxsize=4096)
def _scheduled(
    stream: Stream, in_flight: int, window: int, width: int, used: frozenset[tuple[str, int]]
) -> int:
    """Oldest first. An instruction enters once the window has room for it, and a register for its result."""
    latencies = dict(used)
    ports, registers = _Ports(), _Registers(stream, in_flight)
    waiting: list[int] = []  # a heap of the cycles in which those in the window issue
    usable: list[int] = []  # by entry
    entered = 0.0
    end = fence = last_access = last_unaligned = last_post = 0
    for number, (usage, sources, results) in enumerate(stream.entries):
        ready = max([usable[source] for source in sources], default=0)
        if usage.unit is Unit.BARRIER:
            fence = last_access + latencies[usage.latency]
            usable.append(0)
            continue
        if usage.unit is Unit.UB:
            # The buffer of an unaligned store is not renamed, so a Post holds up the stores on both sides.
            ready = max(ready, fence, last_post * usage.fills_buffer, last_unaligned * usage.empties_buffer)
        entered = max(entered, registers.take(results))
        for _ in range(usage.steps):
            entered += 1 / width
            if len(waiting) >= window:
                entered = max(entered, heappop(waiting))
            start = ports.book(usage, results, max(ready, int(entered)))
            heappush(waiting, start)
            done = start + latencies[usage.latency] + (usage.beats - 1) * (usage.unit is not Unit.FUNCTIONS)
            ready = max(start + 1, done - latencies["bypass"])
            if usage.unit is Unit.FUNCTIONS:  # software only scales around one such instruction
                usage = _SCALING
        registers.finish(number, done)
        usable.append(ready)
        end = max(end, done)
        if usage.unit is Unit.UB:
            last_access = max(last_access, done)
            last_unaligned = done if usage.fills_buffer else last_unaligned
            last_post = done if usage.empties_buffer else last_post
    return end


class _Ports:
    """The cycles for which each unit's ports are booked, and those of the register file."""

    def __init__(self) -> None:
        self._busy: list[list[set[int]]] = [[set(), set()] for _ in Unit]
        self._writes: dict[int, int] = {}

    def book(self, usage: Usage, results: int, start: int) -> int:
        """The first cycle from `start` on in which it can issue."""
        busy, writes = self._busy[usage.unit], self._writes
        while True:
            if not results or writes.get(start, 0) < _RESULTS_PER_CYCLE:
                cycles = range(start, start + usage.beats)
                for port in usage.ports:
                    if busy[port].isdisjoint(cycles):
                        busy[port].update(cycles)
                        writes[start] = writes.get(start, 0) + results
                        return start
            start += 1


class _Registers:
    """A result holds a physical register until the last instruction that reads it has ended."""

    def __init__(self, stream: Stream, count: int) -> None:
        self._entries = stream.entries
        self._last_reader = {x: number for number, entry in enumerate(stream.entries) for x in entry[1]}
        self._free = [0] * count  # a heap of the cycles from which they are
        self._held_until: dict[int, int] = {}  # by entry

    def take(self, count: int) -> int:
        """When so many are free. If more are alive than there are, the cost of spilling is not counted."""
        return max([heappop(self._free) for _ in range(min(count, len(self._free)))], default=0)

    def finish(self, number: int, done: int) -> None:
        for entry in {number, *self._entries[number][1]}:
            until = self._held_until[entry] = max(done, self._held_until.get(entry, 0))
            if self._last_reader.get(entry, entry) == number:
                del self._held_until[entry]
                for _ in range(self._entries[entry][2]):
                    heappush(self._free, until)
