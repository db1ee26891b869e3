"""The result of a tune."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ascend_sim.analysis import mstuner
from ascend_sim.analysis.document import Document, Shown
from ascend_sim.analysis.result import Result
from ascend_sim.analysis.trust import tie_margin
from ascend_sim.blocks.kernel.matmul import MatmulOptions
from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import PathLike, as_cell, replacing
from ascend_sim.jobs.arguments import positional_names
from ascend_sim.jobs.job import Job
from ascend_sim.layout.dtypes import dtype_name

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_ROWS_SHOWN, _REJECTED_SHOWN = 10, 5


@dataclass
class Entry:
    job: Job
    labels: dict[str, Any]
    tiling: dict[str, Any]
    result: dict[str, Any]

    @property
    def has_time(self) -> bool:
        return "time_us" in self.result

    @property
    def problem(self) -> tuple[Any, ...]:
        """Only candidates for one shape, type and chip are rivals."""
        names = [*positional_names(self.job.kernel), "dtype", "layout_a", "layout_b", "soc", "l2"]
        return tuple((name, self.labels[name]) for name in names if name in self.labels)

    @property
    def problem_text(self) -> str:
        return ", ".join(f"{name} {value}" for name, value in self.problem)

    def rank(self) -> tuple[float, str]:
        return self.result["time_us"], str(self.labels_with_tiling())

    def labels_with_tiling(self) -> dict[str, Any]:
        return self.labels | {name: str(value) for name, value in self.tiling.items()}


class Sweep(Shown):
    """`table` has the simulated candidates, fastest first, and `skipped` counts those that were not."""

    def __init__(self, entries: list[Entry], rejected: list[dict[str, Any]], skipped: int, ok: bool) -> None:
        self._entries = entries
        self._rejected = rejected
        self.skipped = skipped
        self.ok = ok

    @cached_property
    def _rows(self) -> list[dict[str, Any]]:
        fastest: dict[tuple[Any, ...], float] = {}
        rows = []
        for entry in self._entries:
            time = entry.result["time_us"]
            near_tie = time <= fastest.setdefault(entry.problem, time) * (1 + tie_margin(entry.job.soc))
            parts = {f"{part}_us": spent for part, spent in entry.result["parts"].items()}
            figures = {"time_us": time, "near_tie": near_tie, "bound": entry.result["bound"]}
            rows.append(entry.labels_with_tiling() | figures | parts)
        return rows

    @property
    def table(self) -> pd.DataFrame:
        """`near_tie` marks rows that the model cannot tell from the fastest for their problem."""
        import pandas as pd

        return pd.DataFrame(self._rows)

    @property
    def rejected(self) -> pd.DataFrame:
        """Candidates that do not fit or that failed, each with its `reason`."""
        import pandas as pd

        return pd.DataFrame(self._rejected)

    def run(self, row: int = 0, *, timing_only: bool = True) -> Result:
        """Run one row of the table again, for its report or timeline."""
        job = self._entries[row].job
        return Result(job, job.execute(timing_only=timing_only), timing_only)

    def catlass(self, row: int = 0) -> str:
        """A row's tiling as C++."""
        tiling = self._entries[row].tiling if self._entries else {}
        if not tiling:
            return ""
        swizzle = tiling["swizzle"]
        return (
            "using L1TileShape = GemmShape<{}, {}, {}>;\n".format(*tiling["l1_tile"])
            + "using L0TileShape = GemmShape<{}, {}, {}>;\n".format(*tiling["l0_tile"])
            + f"using BlockScheduler = Gemm::Block::GemmIdentityBlockSwizzle<{swizzle.offset}, "
            f"{swizzle.direction}>;"
        )

    def to_dict(self) -> dict[str, Any]:
        winner = self._entries[0].result if self._entries else {}
        return {
            "results": self._rows,
            "rejected": self._rejected,
            "simulated": len(self._rows),
            "skipped": self.skipped,
            "checked": winner.get("checked", False),
            "verified": winner.get("verified"),
            "catlass": self.catlass(),
        }

    def save_csv(self, path: PathLike) -> None:
        """With mstuner_catlass's columns, then any other parameter that was varied."""
        import pandas as pd

        table = pd.DataFrame([_csv_row(number, entry) for number, entry in enumerate(self._entries, 1)])
        with replacing(path) as draft:
            cells = table.map(lambda cell: as_cell(cell) if isinstance(cell, str) else cell)
            cells.to_csv(draft, index=False, compression=None, lineterminator="\n")

    def plot_heatmap(self, path: PathLike | None = None) -> Figure:
        """The best time for each tile M and N."""
        from ascend_sim.tuning.plots import plot_heatmap

        if not self.catlass():
            raise UsageError("a heat map needs a kernel with tiles")
        problem = self._entries[0].problem
        return plot_heatmap(
            [(e.tiling["l1_tile"], e.result["time_us"]) for e in self._entries if e.problem == problem], path
        )

    def plot_breakdown(self, path: PathLike | None = None, *, rows: int = 12) -> Figure:
        """Where the time goes in the fastest rows."""
        from ascend_sim.analysis.plots import plot_parts

        shown = self._entries[:rows]
        names = [
            " ".join(
                str(v) if k in (*e.tiling, "kernel") else f"{k}={v}"
                for k, v in e.labels_with_tiling().items()
            )
            for e in shown
        ]
        return plot_parts(names, [entry.result["parts"] for entry in shown], path)

    def _document(self) -> Document:
        counts = (
            f"{len(self._rows):,} candidates simulated, {self.skipped:,} skipped, "
            f"{len(self._rejected):,} rejected"
        )
        document = Document(counts)
        if self._entries:
            # Each problem's best is shown, however slow it is beside the others.
            firsts = {entry.problem: place for place, entry in reversed(list(enumerate(self._entries)))}
            places = sorted({*range(min(_ROWS_SHOWN, len(self._rows))), *firsts.values()})
            names = list(
                dict.fromkeys(name for entry in self._entries for name in entry.labels_with_tiling())
            )
            rows = [
                [
                    *(str(row.get(name, "")) for name in names),
                    f"{row['time_us']:.2f}",
                    "≈" * row["near_tie"],
                    row["bound"],
                ]
                for row in (self._rows[place] for place in places)
            ]
            document.table([*names, "µs", "", "bound"], rows, "l" * len(names) + "rll")
            margin = tie_margin(self._entries[0].job.soc)
            document.paragraph(
                f"≈ is within {margin:.1%} of the best, which is closer than the model can tell."
            )
            for place in sorted(firsts.values()):
                document.paragraph(f"{_check_note(self._entries[place])}\n{self.catlass(place)}".strip())
        for row in self._rejected[:_REJECTED_SHOWN]:
            document.paragraph(
                f"Rejected {' '.join(str(v) for k, v in row.items() if k != 'reason')}: {row['reason']}"
            )
        return document


def _check_note(winner: Entry) -> str:
    result, problem = winner.result, winner.problem_text
    subject = f"The winner for {problem}, a {winner.job.kernel.name}," if problem else "The winner"
    if result.get("checked"):
        return f"{subject} {'matches its reference and ' * bool(result['verified'])}passes the checks."
    return f"{subject} was not checked" + (f": {result['unchecked']}" if "unchecked" in result else ".")


def _csv_row(number: int, entry: Entry) -> dict[str, Any]:
    kernel = entry.job.build()
    row: dict[str, Any] = dict.fromkeys(mstuner.COLUMNS, "")
    row |= {"case_id": number, "task_duration(us)": f"{entry.result['time_us']:.3f}", "device_id": 0}
    row["description"] = kernel.name
    if isinstance(kernel, MatmulOptions):
        types = {
            "dtype": dtype_name(kernel.dtype),
            "layout_a": str(kernel.layout_a),
            "layout_b": str(kernel.layout_b),
        }
        output_type = dtype_name(getattr(kernel, "output_type", kernel.dtype))
        row |= {"operation": "Gemm", **kernel.problem._asdict()}
        row |= mstuner.describe(kernel.name, entry.labels_with_tiling() | types, output_type)
        row |= {"batch": kernel.batches} if hasattr(kernel, "batch") else {}
    return row | {name: value for name, value in entry.labels.items() if name != "kernel"}
