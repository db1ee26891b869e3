"""The time of a vector function: its instructions issue out of order, as their sources and ports come free."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import floor

from ascend_sim.arch.ascend950.registers.costs import Unit, Usage
from ascend_sim.arch.ascend950.soc import Ascend950Soc, Latency
from ascend_sim.instructions.base import Timing
from ascend_sim.instructions.costs import Cost, Part, constant

_RESULTS_PER_CYCLE = 2  # the register file has two ports for writing
_SAMPLED_ROUNDS = 48  # of a plain loop; by then its pace has settled

# An instruction's usage, the instructions whose results it reads, and how many registers it writes.
Entry = tuple[Usage, tuple[int, ...], int]


@dataclass(frozen=True)
class Stream:
    """A function's instructions, in program order."""

    entries: tuple[Entry, ...]

    @cached_property
    def _hash(self) -> int:
        return hash(self.entries)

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


def _cycles(soc: Ascend950Soc, stream: Stream) -> float:
    """A number of registers that is not whole lies between its neighbours, so that a fit has a slope."""
    unit = soc.vector_function
    whole = floor(unit.results_in_flight)
    part, shape = unit.results_in_flight - whole, (unit.window, unit.dispatch_per_cycle, unit.latency)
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
def _scheduled(stream: Stream, in_flight: int, window: int, width: int, latency: Latency) -> int:
    """Oldest first. An instruction enters once the window and the spare registers have room for it."""
    latencies = {name: round(cycles) for name, cycles in vars(latency).items()}  # a fit may have moved one
    bypass = latencies["bypass"]
    busy: list[list[set[int]]] = [[set(), set()] for _ in Unit]
    writes: dict[int, int] = {}
    usable: list[int] = []  # by entry
    retired: list[int] = [0]  # by instruction, in order
    freed: list[int] = []  # by result
    entered = 0.0
    fence = last_access = 0
    for usage, sources, results in stream.entries:
        unit, name, beats, ports, steps = usage
        ready = max([usable[source] for source in sources], default=0)
        if unit is Unit.BARRIER:
            fence = last_access + latencies[name]
            usable.append(0)
            continue
        for step in range(steps):
            entered += 1 / width
            if len(retired) > window:
                entered = max(entered, retired[-window])
            if results and len(freed) >= in_flight:
                entered = max(entered, freed[-in_flight])
            start = max(ready, int(entered), fence if unit is Unit.UB else 0)
            if step and unit is Unit.FUNCTIONS:  # software that only scales around one such instruction
                unit, name, beats = Unit.ALU, "multiply", 1
            while True:
                if not results or writes.get(start, 0) < _RESULTS_PER_CYCLE:
                    cycles = range(start, start + beats)
                    free = [port for port in ports if busy[unit][port].isdisjoint(cycles)]
                    if free:
                        break
                start += 1
            busy[unit][free[0]].update(cycles)
            writes[start] = writes.get(start, 0) + results
            done = start + latencies[name] + (beats - 1) * (unit is not Unit.FUNCTIONS)
            ready = max(start + 1, done - bypass)
            retired.append(max(retired[-1], done))
            freed += [retired[-1]] * results
            if unit is Unit.UB:
                last_access = max(last_access, done)
        usable.append(ready)
    return retired[-1]
