"""The result of a tune."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ascend_sim.analysis import mstuner
from ascend_sim.analysis.document import Document, Shown
from ascend_sim.analysis.result import Result
from ascend_sim.blocks.kernel.matmul import MatmulOptions
from ascend_sim.common.files import PathLike, as_cell, replacing
from ascend_sim.layout.dtypes import dtype_name
from ascend_sim.tuning.candidates import Entry, Labels
from ascend_sim.tuning.ranking import Ranking
from ascend_sim.tuning.report import flat, is_near_tie, report_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Sweep(Shown):
    """`table` has the simulated candidates, and `skipped` counts those that were not.

    `ok` says that every problem has a winner, and `warnings` what may make one the wrong one.
    """

    def __init__(self, ranking: Ranking, rejected: list[Labels], skipped: int, warnings: list[str]) -> None:
        self._ranking = ranking
        self._rejected = rejected
        self.skipped = skipped
        self.warnings = warnings
        self.ok = len(ranking.winners) == len(ranking.problems)

    @cached_property
    def _rows(self) -> dict[Entry, dict[str, Any]]:
        rows = {}
        for entry in self._ranking.entries:
            figures = {
                "time_us": entry.time_us,
                "near_tie": is_near_tie(entry, self._ranking),
                "bound": entry.result["bound"],
            }
            parts = {f"{part}_us": spent for part, spent in entry.result["parts"].items()}
            rows[entry] = entry.labels | figures | parts
        return rows

    @property
    def table(self) -> pd.DataFrame:
        """Problem by problem, fastest first. `near_tie` marks what the model cannot tell from the first."""
        return _frame(self._rows.values())

    @property
    def best(self) -> pd.DataFrame:
        """The winner of each problem, with its `name` and `count`. The index is its row of `table`."""
        places = {entry: place for place, entry in enumerate(self._rows)}
        frame = _frame(map(self._winners_row, self._ranking.winners))
        return frame.set_axis([places[winner] for winner in self._ranking.winners])

    def _winners_row(self, winner: Entry) -> dict[str, Any]:
        return {"name": winner.problem.name, "count": winner.problem.count} | self._rows[winner]

    @property
    def overall(self) -> dict[str, Any] | None:
        """For several problems, the choice with the least total time, and its `loss` to their winners."""
        if (overall := self._ranking.overall) is None:
            return None
        first = overall.entries[0]
        return {
            **first.variant.options,
            **first.setting.labels,
            "time_us": overall.time_us,
            "winners_time_us": overall.winners_time_us,
            "loss": overall.loss,
            "worst_loss": max(overall.losses),
            "times_us": [entry.time_us for entry in overall.entries],
            **_verdict(overall.entries),
            "catlass": _catlass(first),
        }

    @property
    def rejected(self) -> pd.DataFrame:
        """Candidates that do not compile, do not fit or failed, each with its `reason`."""
        return _frame(self._rejected)

    def run(self, row: int = 0, *, timing_only: bool = True) -> Result:
        """Run one row of the table again, for its report or timeline."""
        job = self._ranking.entries[row].job
        return Result(job, job.execute(timing_only=timing_only), timing_only)

    def catlass(self, row: int = 0) -> str:
        """A row's tiling as C++."""
        return _catlass(self._ranking.entries[row]) if self._ranking.entries else ""

    def to_dict(self) -> dict[str, Any]:
        """What `ascend-sim tune --json` prints."""
        best = [
            {"problem": winner.problem.labels, **self._winners_row(winner), **_verdict([winner])}
            | {"catlass": _catlass(winner)}
            for winner in self._ranking.winners
        ]
        return {
            "results": list(self._rows.values()),
            "best": best,
            "overall": self.overall,
            "rejected": self._rejected,
            "simulated": len(self._rows),
            "skipped": self.skipped,
            **_verdict(self._ranking.winners),
            "catlass": self.catlass(),
            "warnings": self.warnings,
        }

    def save_csv(self, path: PathLike) -> None:
        """With mstuner_catlass's columns, then any other parameter or macro that was varied."""
        table = _frame(_csv_row(number, entry) for number, entry in enumerate(self._ranking.entries, 1))
        with replacing(path) as draft:
            cells = table.map(lambda cell: as_cell(cell) if isinstance(cell, str) else cell)
            cells.to_csv(draft, index=False, compression=None, lineterminator="\n")

    def plot_heatmap(self, path: PathLike | None = None) -> Figure:
        """For each problem, the best time for each tile M and N, or for the first two macros or options."""
        from ascend_sim.tuning.plots import plot_heatmap

        return plot_heatmap(self._ranking, path)

    def plot_breakdown(self, path: PathLike | None = None, *, rows: int = 12) -> Figure:
        """Where the time goes in the fastest rows, which several problems share between them."""
        from ascend_sim.tuning.plots import plot_breakdown

        return plot_breakdown(self._ranking, rows, path)

    def _document(self) -> Document:
        return report_of(self._ranking, self._rejected, self.skipped, self.warnings)


def _frame(rows: Iterable[Labels]) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(list(map(flat, rows)))


def _catlass(entry: Entry) -> str:
    return entry.setting.tiling.as_catlass(entry.variant.job.soc) if entry.setting.tiling else ""


def _verdict(entries: list[Entry]) -> dict[str, Any]:
    """`verified` is None unless every one was compared with a reference."""
    is_checked = bool(entries) and all(entry.result.get("checked") for entry in entries)
    is_verified = is_checked and all(entry.result["verified"] for entry in entries)
    return {"checked": is_checked, "verified": is_verified or None}


def _csv_row(number: int, entry: Entry) -> dict[str, Any]:
    kernel = entry.job.build()
    row: dict[str, Any] = dict.fromkeys(mstuner.COLUMNS, "")
    row |= {"case_id": number, "task_duration(us)": f"{entry.time_us:.3f}", "device_id": 0}
    row["description"] = kernel.name
    if isinstance(kernel, MatmulOptions):
        types = {
            "dtype": dtype_name(kernel.dtype),
            "layout_a": str(kernel.layout_a),
            "layout_b": str(kernel.layout_b),
        }
        output_type = dtype_name(getattr(kernel, "output_type", kernel.dtype))
        row |= {"operation": "Gemm", **kernel.problem._asdict()}
        row |= mstuner.describe(kernel.name, entry.labels | types, output_type)
        row |= {"batch": kernel.batches} if hasattr(kernel, "batch") else {}
    varied = {name: value for name, value in entry.variant.labels.items() if name != "kernel"}
    return row | varied | {"macros": dict(entry.setting.macros)}
