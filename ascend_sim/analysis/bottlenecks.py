"""The critical path in the user's terms: lines, operands, bank conflicts and scalar loops."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from ascend_sim.analysis.savings import is_scalar_work
from ascend_sim.common.sites import Location
from ascend_sim.engine.memory_system import SHARED_LINE_COSTS
from ascend_sim.hardware.soc import Soc
from ascend_sim.instructions.costs import Charge, Cost, Part
from ascend_sim.instructions.op import Op
from ascend_sim.instructions.requests import part_on
from ascend_sim.layout.region import Allocation
from ascend_sim.runtime.launch import Launch

_LOADS = (Part.L2_LOADS, Part.HBM_LOADS, Part.UNALIGNED_LOADS)


@dataclass(frozen=True)
class LineTime:
    """One line's share of the critical path. `operand` is the GM tensor that it moves, if any.

    `call` names the high-level call that the time is spent in, if there is one.
    """

    location: str
    code: str
    time_us: float
    operand: str = ""
    call: str = ""


@dataclass(frozen=True)
class BankConflictTime:
    """`cycles_lost` is the sum over its runs on the critical path, so no change of placement saves more."""

    location: str
    code: str
    instruction: str
    operands: list[str]
    cycles_each: float
    cycles_lost: float
    time_us: float


@dataclass(frozen=True)
class ScalarTime:
    """What the scalar unit spends on one line, on the critical path, and how often that line runs there."""

    location: str
    code: str
    runs: int
    time_us: float


class _Step(NamedTuple):
    charge: Charge
    time_us: float
    runs: float
    operand: str
    conflict: Op | None  # one of its ops, if they meet in UB's banks


class CriticalPath:
    """The critical paths of a run's launches, end to end."""

    def __init__(self, launches: Sequence[Launch], soc: Soc) -> None:
        self._soc = soc
        self._arenas = {arena for launch in launches for arena in launch.arenas}
        self._steps = [step for launch in launches for step in _steps_of(launch, soc)]

    def parts(self) -> dict[str, float]:
        """Microseconds by what they are spent on."""
        parts = dict.fromkeys(map(str, Part), 0.0)
        for step in self._steps:
            parts[part_on(self._soc, step.charge.cost)] += step.time_us
        return parts

    def lines(self) -> list[LineTime]:
        """Microseconds by line, longest first. A line that moves several tensors is shown as its callers."""
        sharing: dict[str, list[_Step]] = defaultdict(list)
        for step in self._steps:
            sharing[str(step.charge.site.location)].append(step)
        times: dict[tuple[str, str, str, str], float] = defaultdict(float)
        for steps in sharing.values():
            for step, at in zip(steps, _telling_lines(steps), strict=True):
                where = (at.short, at.code) if at.line else ("(launch and hardware)", "")
                times[*where, step.operand, step.charge.site.call] += step.time_us
        lines = [LineTime(location, code, time, *rest) for (location, code, *rest), time in times.items()]
        return sorted(lines, key=lambda line: -line.time_us)

    def loads(self) -> dict[str, float]:
        """Microseconds of loads by GM tensor, longest first."""
        times: dict[str, float] = defaultdict(float)
        for step in self._steps:
            if step.charge.cost.part in _LOADS:
                times[step.operand] += step.time_us
        return dict(sorted(times.items(), key=lambda item: -item[1]))

    def shared_lines_us(self) -> float:
        """The part of the loads' time that comes from cores reading the same lines at once."""
        return sum(step.time_us for step in self._steps if step.charge.cost in SHARED_LINE_COSTS)

    def bank_conflicts(self) -> list[BankConflictTime]:
        """By line, longest first. The operands are those of the line's costliest instruction."""
        by_line: dict[str, list[tuple[float, float, Op]]] = defaultdict(list)
        for step in self._steps:
            if (op := step.conflict) and op.template.bank_conflict:
                each = op.template.bank_conflict.lost.cycles(self._soc)
                by_line[str(op.site.location)].append((each * step.runs, each, op))
        found = []
        for conflicts in by_line.values():
            _, each, op = max(conflicts, key=lambda conflict: conflict[0])
            at, lost = op.site.location, sum(cycles for cycles, _, _ in conflicts)
            if lost:
                time_us = self._soc.microseconds(lost)
                operands = _culprits(op, self._arenas)
                found.append(BankConflictTime(at.short, at.code, op.name, operands, each, lost, time_us))
        return sorted(found, key=lambda conflict: -conflict.time_us)

    def scalar_lines(self) -> list[ScalarTime]:
        """The scalar unit's own work and its issuing, without the time that flags take. Longest first."""
        times: dict[tuple[str, str], float] = defaultdict(float)
        runs: dict[tuple[str, str], dict[Cost, float]] = defaultdict(lambda: defaultdict(float))
        for charge, time_us, count, _, _ in self._steps:
            if is_scalar_work(charge) and (at := charge.site.location).line:
                times[at.short, at.code] += time_us
                runs[at.short, at.code][charge.cost] += count
        lines = [ScalarTime(*line, _turns(runs[line]), time) for line, time in times.items()]
        return sorted(lines, key=lambda line: -line.time_us)


def _steps_of(launch: Launch, soc: Soc) -> Iterator[_Step]:
    traffic = launch.traffic
    operands = {
        site: " or ".join(sorted({tile.allocation.name for tile in tiles}))
        for site, tiles in (*traffic.stores.items(), *traffic.loads.items())
    }
    for charge, cycles in launch.critical_path.items():
        if cycles:
            runs, operand = cycles / (charge.cycles or cycles), operands.get(charge.site, "")
            yield _Step(charge, soc.microseconds(cycles), runs, operand, launch.bank_conflicts.get(charge))


def _turns(runs: dict[Cost, float]) -> int:
    """How often a line ran. Its calls and accesses tell best, as two stretches of code may cost the same."""
    calls = [count for cost, count in runs.items() if cost.args[:1] != ("scalar.code_cycles",)]
    return round(max(calls or runs.values()))


def _telling_lines(steps: list[_Step]) -> Sequence[Location]:
    """For steps at one line: that line, or else the innermost callers that tell their operands apart."""
    shown = [step.charge.site.location for step in steps]
    stacks = [
        at.stack[[str(frame) for frame in at.stack].index(str(at)) :] if at.stack else () for at in shown
    ]
    for level in zip_longest(*stacks):
        frames = [frame or at for frame, at in zip(level, shown, strict=True)]
        pairs = {
            (str(frame), step.operand) for frame, step in zip(frames, steps, strict=True) if step.operand
        }
        if len(pairs) == len({line for line, _ in pairs}):
            return frames
    return shown


def _culprits(op: Op, arenas: set[Allocation]) -> list[str]:
    """The operands that conflict, each with its address and the line that placed it."""
    assert op.template.bank_conflict
    places = op.template.bank_conflict.operands() or range(len(op.tensors))
    names = [place for place in places if isinstance(place, str)]
    for place in (place for place in places if isinstance(place, int) and place < len(op.tensors)):
        tensor = op.tensors[place]
        placed = tensor.allocation.site.location
        name = f"{f'src{place - 1}' if place else 'dst'} at {tensor.space} offset {tensor.address}"
        names.append(name + f" ({placed.short})" * (placed.line > 0 and tensor.allocation not in arenas))
    return names
