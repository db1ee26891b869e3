"""What a run would save without each cause of lost time, found by timing its ops again without it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ascend_sim.engine.memory_system import SHARED_LINE_COSTS
from ascend_sim.engine.stamps import Totals
from ascend_sim.hardware.soc import Soc
from ascend_sim.instructions.costs import START_UP, Charge, Cost, Part
from ascend_sim.instructions.requests import Requests, aligned, part_on
from ascend_sim.instructions.template import Template
from ascend_sim.jobs.outcome import Outcome
from ascend_sim.runtime.launch import Launch
from ascend_sim.runtime.tape import Prices

NOTABLE = 0.05  # the least share of a run's time that a cause must save to be named
_LEAST_IN_SAMPLE = 0.25  # of a cause's share of the whole path, for a run's first ops to speak of it


@dataclass(frozen=True)
class Saving:
    """`basis` is "simulated", "sampled" if only the run's first ops were, or else "upper bound"."""

    time_us: float
    basis: str

    def __str__(self) -> str:
        if self.basis == "upper bound":
            return f"could save at most {self.time_us:.2f} µs (not simulated)"
        if self.basis == "sampled":
            return f"saves about {self.time_us:.2f} µs (the start of the run was simulated so)"
        return f"saves {self.time_us:.2f} µs (simulated)"


class _Cause(NamedTuple):
    share_of: Callable[[Charge, Launch, Soc], float]  # how much of a charge it is
    without: Callable[[Soc], Prices]
    least_of_running: float = 0  # what it must save of the time after start-up,
    least_of_all: float = NOTABLE  # and of the whole time


def _in_conflict(charge: Charge, launch: Launch, soc: Soc) -> float:
    op = launch.bank_conflicts.get(charge)
    return (
        op.template.bank_conflict.lost.cycles(soc) / charge.cycles if op and op.template.bank_conflict else 0
    )


def _without_conflict(cost: Cost, template: Template) -> Cost:
    conflict = template.bank_conflict
    return Cost(cost.part, _less, (cost, conflict.lost)) if conflict and cost is template.work.cost else cost


def _less(soc: Soc, whole: Cost, lost: Cost) -> float:
    return whole.cycles(soc) - lost.cycles(soc)


def _with_aligned_rows(cost: Cost, template: Template) -> Cost:
    if cost.part is not Part.UNALIGNED_LOADS:
        return cost
    return cost._replace(args=tuple(aligned(x) if isinstance(x, Requests) else x for x in cost.args))


def is_scalar_work(charge: Charge) -> bool:
    """The scalar unit's own work and its issuing, without the time that flags take."""
    return charge.cost.part is Part.SCALAR and "sync." not in str(charge.cost.args[:1])


def _without_scalar_work(soc: Soc) -> Prices:
    return Prices({f"scalar.{name}": 0 for name in soc.scalar.model_dump()}, has_free_loops=True)


_UNSHARED = {"l2.shared_line_cycles": 0, "l2.turn_cycles": 0, "hbm.same_line_cost": 0}
_CAUSES = {
    "code_fetch": _Cause(lambda x, *_: x.cost.part is Part.CODE_FETCH, lambda _: Prices(has_warm_code=True)),
    "unaligned_loads": _Cause(
        lambda x, _, soc: part_on(soc, x.cost) is Part.UNALIGNED_LOADS,
        lambda _: Prices(rewrite=_with_aligned_rows),
    ),
    "shared_lines": _Cause(lambda x, *_: x.cost in SHARED_LINE_COSTS, lambda _: Prices(_UNSHARED)),
    # A change of placement costs nothing, so a small gain is worth it.
    "bank_conflicts": _Cause(_in_conflict, lambda _: Prices(rewrite=_without_conflict), 0.02, 0),
    "scalar": _Cause(lambda x, *_: is_scalar_work(x), _without_scalar_work, 0.3),
}


class Savings:
    """Of a run that reached its end. A cause is simulated only if it is notable on the critical path."""

    def __init__(self, outcome: Outcome, soc: Soc) -> None:
        self._outcome = outcome
        self._soc = soc
        self._taped = [launch for launch in outcome.launches if launch.tape]
        self._is_whole = all(launch.tape and launch.tape.is_whole for launch in outcome.launches)
        self._paths = [launch.critical_path for launch in outcome.launches]
        self._sample: list[Totals | None] | None = None
        self._found: dict[str, Saving | None] = {}

    def all(self) -> dict[str, Saving]:
        return {name: saving for name in _CAUSES if (saving := self.of(name))}

    def of(self, name: str) -> Saving | None:
        """None if it would not be notable."""
        if name not in self._found:
            cause = _CAUSES[name]
            least = max(
                cause.least_of_running * _running(self._paths), cause.least_of_all * _length(self._paths)
            )
            on_path = self._on(self._outcome.launches, self._paths, cause)
            cycles, basis = self._saved(cause, on_path) if on_path > least else (0, "")
            self._found[name] = Saving(self._soc.microseconds(cycles), basis) if cycles > least else None
        return self._found[name]

    def _saved(self, cause: _Cause, on_path: float) -> tuple[float, str]:
        without = self._play(cause.without(self._soc))
        if self._is_whole and all(without):
            return _length(self._paths) - _length(without), "simulated"
        if self._sample is None:
            self._sample = self._play(Prices())
        in_sample = self._on(self._taped, self._sample, cause)
        expected = on_path / _length(self._paths) * _running(self._sample)
        if not all(without + self._sample) or in_sample <= _LEAST_IN_SAMPLE * expected:
            return on_path, "upper bound"
        return on_path * min(1, (_length(self._sample) - _length(without)) / in_sample), "sampled"

    def _play(self, prices: Prices) -> list[Totals | None]:
        wanted = [launch.tape for launch in self._taped if launch.tape]
        return self._outcome.tapes.play(wanted, self._soc, prices)

    def _on(self, launches: Iterable[Launch], paths: Iterable[Totals | None], cause: _Cause) -> float:
        return sum(
            cycles * cause.share_of(charge, launch, self._soc)
            for launch, path in zip(launches, paths, strict=True)
            for charge, cycles in (path or {}).items()
            if cycles
        )


def _length(paths: Iterable[Totals | None]) -> float:
    return sum(sum(path.values()) for path in paths if path)


def _running(paths: Iterable[Totals | None]) -> float:
    return sum(x for path in paths if path for charge, x in path.items() if charge.cost.part not in START_UP)
