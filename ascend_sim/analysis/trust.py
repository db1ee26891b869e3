"""How far a simulated time can be trusted."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from ascend_sim.arch import generation_of
from ascend_sim.arch.catalog import load_soc, shipped_accuracy, soc_names
from ascend_sim.arch.plausibility import doubts_about
from ascend_sim.hardware.soc import Accuracy, Soc
from ascend_sim.hardware.units import CoreKind
from ascend_sim.instructions.costs import START_UP, Cost, Part
from ascend_sim.instructions.evidence import marked_kind
from ascend_sim.jobs.job import Job
from ascend_sim.jobs.outcome import Outcome
from ascend_sim.runtime.launch import Launch

_STEP = 1e-3
_LEAST_NAMED = 0.05  # the share of a time from which the assumed constant behind it is named
_LEAST_RESEMBLED = 0.2  # the same for a kind of work
# The kinds of work that every generation has.
_WORK = {
    "matmul": "a matmul's pipeline",
    "copies": "the vector cores' copies",
    "vector": "vector arithmetic",
    "scalar": "scalar code",
    "start_up": "start-up",
}


@dataclass(frozen=True)
class Interval:
    """Where the chip's time is expected. docs/accuracy.md says how often it was there.

    `kinds` splits the critical path by kind of work, and `assumed` gives the share of it that rests on each
    assumed constant. Both have the largest first.
    """

    time_us: float
    half_width: float  # as a share of the time
    assumed: dict[str, float]
    kinds: dict[str, float]

    @property
    def low_us(self) -> float:
        return self.time_us * max(0, 1 - self.half_width)

    @property
    def high_us(self) -> float:
        return self.time_us * (1 + self.half_width)

    @property
    def assumed_share(self) -> float:
        return min(1, sum(self.assumed.values()))

    def to_dict(self) -> dict[str, Any]:
        names = ("low_us", "high_us", "half_width", "assumed_share", "assumed", "kinds")
        return {name: getattr(self, name) for name in names}

    def __str__(self) -> str:
        most = [f", most on {name}" for name, share in self.assumed.items() if share >= _LEAST_NAMED]
        return (
            f"{self.low_us:.2f} to {self.high_us:.2f} µs (±{self.half_width:.0%}); "
            f"{self.assumed_share:.0%} of the critical path rests on assumed constants{''.join(most[:1])}"
        )


def interval_of(job: Job, outcome: Outcome) -> Interval:
    """The interval of a run that completed, with at least one launch."""
    amounts: dict[Cost, float] = defaultdict(float)
    for launch in outcome.launches:
        for charge, cycles in launch.critical_path.items():
            amounts[charge.cost] += cycles and cycles / charge.exact
    per_cycle = np.array(list(amounts.values())) / sum(launch.cycles for launch in outcome.launches)
    assumed = _largest_first(
        {name: float(own @ per_cycle) for name, own in assumed_cycles(job.soc, list(amounts)).items()}
    )
    accuracy, kinds = job.soc.accuracy, kinds_of_work(job.soc, outcome.launches)
    width = half_width(accuracy, kinds, min(1, sum(assumed.values())))
    widening = accuracy.unmeasured_factor if _gaps(job, outcome) else 1
    return Interval(outcome.time_us, width * widening, assumed, kinds)


def kinds_of_work(soc: Soc, launches: Iterable[Launch], left_out: Sequence[Part] = ()) -> dict[str, float]:
    """Each kind's share of the critical paths."""
    cycles: dict[str, float] = defaultdict(float)
    sorted_by_generation = generation_of(soc).evidence.kind_of
    for launch in launches:
        for charge, spent in launch.critical_path.items():
            if charge.cost.part not in left_out:
                own = marked_kind(charge.cost) or sorted_by_generation(charge.cost)
                cycles[own or _kind_of(charge.cost.part, launch)] += spent
    return _largest_first({kind: spent / sum(cycles.values()) for kind, spent in cycles.items() if spent})


def _kind_of(part: Part, launch: Launch) -> str:
    if part in START_UP:
        return "start_up"
    if part in (Part.VECTOR, Part.SCALAR):
        return str(part)
    return "matmul" if CoreKind.AIC in launch.kinds else "copies"


def _largest_first(shares: dict[str, float]) -> dict[str, float]:
    return {name: shares[name] for name in sorted(shares, key=lambda name: -shares[name]) if shares[name]}


def assumed_cycles(soc: Soc, costs: Sequence[Cost]) -> dict[str, np.ndarray]:
    """For each assumed constant, the cycles of each cost that move in proportion to it."""
    prices = np.array([cost.cycles(soc) for cost in costs])
    resting = {}
    for name, value in soc.constants().items():
        if soc.origins[name].origin == "assumed" and isinstance(value, float):
            other = soc.with_values({name: value * (1 + _STEP)})
            resting[name] = np.abs(np.array([cost.cycles(other) for cost in costs]) - prices) / _STEP
    return resting


def half_width(accuracy: Accuracy, kinds: Mapping[str, float], assumed_share: float) -> float:
    """The errors of the kinds of work add up. Those of the assumed constants are taken to be independent."""
    measured = sum(share * accuracy.widths[kind] for kind, share in kinds.items())
    return math.hypot(measured, assumed_share * accuracy.assumed_error)


def trust_note(job: Job, outcome: Outcome) -> str:
    """Which measured kernels this run resembles, and what of it no measurement covers."""
    estimates = generation_of(job.soc).evidence.estimates
    notes = [
        f"{share:.0%} is {_described(kind, job.soc)} (±{job.soc.accuracy.widths[kind]:.0%})"
        for kind, share in kinds_of_work(job.soc, outcome.launches).items()
        if share >= _LEAST_RESEMBLED or kind in estimates
    ]
    if gaps := _gaps(job, outcome):
        notes.append(f"no measurement covers {' or '.join(gaps)}, so expect more")
    return "; ".join([*notes, *doubts_about(job.soc)])


def _described(kind: str, soc: Soc) -> str:
    evidence = generation_of(soc).evidence
    if kind in evidence.estimates:
        return f"{evidence.estimates[kind]}, whose time is an estimate"
    work = evidence.names.get(kind) or _WORK[kind]
    if kind in evidence.kernels:
        return f"{work}, as in the measured {evidence.kernels[kind]}"
    return f"{work}, whose error is assumed"


def _gaps(job: Job, outcome: Outcome) -> list[str]:
    gaps = []
    costs = {charge.cost for launch in outcome.launches for charge in launch.critical_path}
    starts_slowly = kinds_of_work(job.soc, outcome.launches).get("start_up", 0) >= _LEAST_RESEMBLED
    prices = {cost: cost.cycles(job.soc) for cost in costs if starts_slowly or cost.part not in START_UP}
    for name, use in generation_of(job.soc).evidence.unmeasured.items():
        other = job.soc.with_values({name: 2 * attrgetter(name)(job.soc)})
        if use not in gaps and any(cost.cycles(other) != price for cost, price in prices.items()):
            gaps.append(use)
    if job.l2 != "cold" and any(CoreKind.AIC in launch.kinds for launch in outcome.launches):
        gaps.append("cube cores with warm code")
    if not _is_measured(job.soc):
        gaps.append("this chip")
    return gaps


def _is_measured(soc: Soc) -> bool:
    """A shipped chip that the tables cover, or one that the user has calibrated."""
    if soc.name in soc_names():
        return soc.name in generation_of(soc).evidence.chips and soc == load_soc(soc.name)
    return soc.accuracy != shipped_accuracy(soc)
