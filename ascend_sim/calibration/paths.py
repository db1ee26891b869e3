"""Simulates measured launches, and keeps their critical paths so that they can be priced again."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from ascend_sim.calibration.tables import Measurement
from ascend_sim.common.errors import UsageError
from ascend_sim.common.workers import Failure, Workers
from ascend_sim.hardware.catalog import load_soc
from ascend_sim.instructions.costs import Cost

Constants = Mapping[str, float]
Report = Callable[[float | None, str], None]


@dataclass(frozen=True)
class Path:
    """`amounts` says how many times each cost lies on the critical path."""

    time_us: float
    instructions: int
    amounts: dict[Cost, float]


class Simulator:
    """Runs rows in parallel. Use it in `with`."""

    def __init__(self, rows: Sequence[Measurement], jobs: int | None, report: Report | None) -> None:
        self._rows = rows
        self._workers = Workers(_RowRunner(rows), jobs)
        self._report = report or (lambda share, note: None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._workers.__exit__()

    def paths(self, tasks: Sequence[tuple[int, Constants]], note: str = "") -> list[Path]:
        """For each task, the path of a row under changed constants."""
        # The longest go first, so that the workers finish together.
        order = sorted(range(len(tasks)), key=lambda i: -self._rows[tasks[i][0]].time_us)
        weights = [self._rows[tasks[i][0]].time_us + 20 for i in order]
        found: dict[int, Path] = {}
        done = 0.0
        for position, path in self._workers.map([tasks[i] for i in order]):
            if isinstance(path, Failure):
                raise UsageError(f"`{self._rows[tasks[order[position]][0]].command}` failed: {path.reason}")
            found[order[position]] = path
            done += weights[position]
            self._report(done / sum(weights), f"{note}{len(found)} of {len(tasks)} launches")
        return [found[i] for i in range(len(tasks))]


@dataclass(frozen=True)
class _RowRunner:
    rows: Sequence[Measurement]

    def __call__(self, task: tuple[int, Constants]) -> Path:
        job = self.rows[task[0]].job
        outcome = replace(job, soc=load_soc(job.soc, task[1])).execute(timing_only=True)
        if not outcome.completed:
            raise UsageError(str(outcome.diagnostics[0]))
        amounts: dict[Cost, float] = defaultdict(float)
        for launch in outcome.launches:
            for charge, cycles in launch.critical_path.items():
                if cycles:
                    amounts[charge.cost] += cycles / charge.exact
        return Path(outcome.time_us, sum(launch.instructions for launch in outcome.launches), dict(amounts))
