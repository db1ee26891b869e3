"""Simulates measured launches, and keeps their critical paths so that they can be priced again."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from ascend_sim.analysis.summary import PIPE_KEYS, Summary
from ascend_sim.analysis.trust import kinds_of_work
from ascend_sim.arch.catalog import load_soc
from ascend_sim.calibration.busy import BusyCharges
from ascend_sim.calibration.measurement import Measurement
from ascend_sim.common.errors import UsageError
from ascend_sim.common.workers import Failure, Workers
from ascend_sim.engine.stamps import Totals
from ascend_sim.instructions.costs import START_UP, Cost
from ascend_sim.runtime.launch import Launch

Constants = Mapping[str, float]
Report = Callable[[float | None, str], None]


@dataclass(frozen=True)
class Path:
    """A launch's time, or one pipe's. `amounts` says how many times each cost lies in it."""

    time_us: float
    instructions: int
    amounts: dict[Cost, float]
    kinds: dict[str, float] = field(default_factory=dict)  # of work, each with its share of a launch's time


class _Run(NamedTuple):
    """One simulation, which serves a launch's total and all its pipes."""

    row: int  # the launch's first
    constants: tuple[tuple[str, float], ...]


class Simulator:
    """Runs rows in parallel. Use it in `with`. Pipes get their `amounts` only if it is to `price` them."""

    def __init__(
        self, rows: Sequence[Measurement], jobs: int | None, report: Report | None, *, prices: bool = False
    ) -> None:
        self._rows = rows
        firsts: dict[str, int] = {}
        self._first = [firsts.setdefault(row.place, index) for index, row in enumerate(rows)]
        followed = {self._first[index] for index, row in enumerate(rows) if row.pipe and prices}
        self._workers = Workers(_RowRunner(rows, followed), jobs)
        self._report = report or (lambda share, note: None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._workers.__exit__()

    def paths(self, tasks: Sequence[tuple[int, Constants]], note: str = "") -> list[Path]:
        """For each task, the path of a row under changed constants."""
        wanted = [_Run(self._first[row], tuple(constants.items())) for row, constants in tasks]
        # The longest go first, so that the workers finish together.
        runs = sorted(dict.fromkeys(wanted), key=lambda run: -self._rows[run.row].time_us)
        weights = [self._rows[run.row].time_us + 20 for run in runs]
        found: dict[_Run, dict[str, Path]] = {}
        done = 0.0
        for position, paths in self._workers.map(runs):
            if isinstance(paths, Failure):
                raise UsageError(f"`{self._rows[runs[position].row].command}` failed: {paths.reason}")
            found[runs[position]] = paths
            done += weights[position]
            self._report(done / sum(weights), f"{note}{len(found)} of {len(runs)} launches")
        return [found[run][self._rows[row].pipe] for run, (row, _) in zip(wanted, tasks, strict=True)]


@dataclass(frozen=True)
class _RowRunner:
    rows: Sequence[Measurement]
    followed: set[int]  # the rows whose pipes are to be priced

    def __call__(self, run: _Run) -> dict[str, Path]:
        """By pipe, with the whole launch's under ""."""
        row, busy = self.rows[run.row], BusyCharges()
        job = replace(row.job, soc=load_soc(row.job.soc, dict(run.constants)))
        outcome = job.execute(timing_only=True, is_final=True, observers=[busy] * (run.row in self.followed))
        if not outcome.completed:
            raise UsageError(str(outcome.diagnostics[0]))
        if not outcome.launches:
            raise UsageError("it launched no kernel")
        places = _launches_of(row, outcome.launches)
        outcome.launches = [outcome.launches[place] for place in places]
        summary = Summary(job, outcome, timing_only=True)
        critical = [launch.critical_path for launch in outcome.launches]
        time_us = outcome.time_us
        if row.turns:
            critical = [_one_turn(totals, row.turns) for totals in critical]
            time_us = job.soc.microseconds(sum(sum(totals.values()) for totals in critical))
        kinds = kinds_of_work(job.soc, outcome.launches, START_UP if row.turns else ())
        return {"": Path(time_us, summary.instructions, _amounts(critical), kinds)} | {
            name: Path(
                summary.pipes[name],
                summary.instructions,
                _amounts(busy.launches[at][pipe] for at in places if busy.launches),
            )
            for name, pipe in PIPE_KEYS.items()
        }


def _launches_of(row: Measurement, launches: list[Launch]) -> list[int]:
    """The places of those that the row measured: all, or for a profile the median one of its operator."""
    places = list(range(len(launches)))
    if row.operator is not None:
        # A profile has a kernel's name with a prefix, a suffix or its mangling.
        names = {launch.name for launch in launches}
        known = [name for name in names if _letters(name.partition("<")[0]) in _letters(row.operator)]
        if not known and (row.is_one_of_several or len(names) > 1):
            raise UsageError(
                f"it launches {', '.join(sorted(names))}, and the profile has {row.operator or 'no name'}; "
                "give the folder or the rows of an operator that it launches"
            )
        longest = max(map(len, known or names))
        places = [
            at for at in places if launches[at].name in (known or names) and len(launches[at].name) == longest
        ]
    if row.blocks:
        counts = sorted({launches[at].block_num for at in places})
        if row.blocks not in counts:
            raise UsageError(
                f"it launches {' or '.join(map(str, counts))} blocks, and Block Dim is {row.blocks}"
            )
        if row.operator is not None:
            places = [at for at in places if launches[at].block_num == row.blocks]
    if row.operator is None:
        return places
    return [sorted(places, key=lambda at: launches[at].time_us)[(len(places) - 1) // 2]]


def _one_turn(totals: Totals, turns: int) -> Totals:
    return {charge: cycles / turns for charge, cycles in totals.items() if charge.cost.part not in START_UP}


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


def _amounts(totals: Iterable[Totals]) -> dict[Cost, float]:
    amounts: dict[Cost, float] = defaultdict(float)
    for charges in totals:
        for charge, cycles in charges.items():
            if cycles:
                amounts[charge.cost] += cycles / charge.exact
    return dict(amounts)
