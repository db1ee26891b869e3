"""The outcome of a calibration, and the SoC file that it becomes."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd
import tomli_w

from ascend_sim.analysis.document import Document, Shown
from ascend_sim.arch import DEFAULT_GENERATION
from ascend_sim.arch.catalog import FORMAT_VERSION, load_soc
from ascend_sim.calibration.intervals import tie_margin_from, unseen_half_widths, widths_from
from ascend_sim.calibration.validation import Validation, correlation, percent, records
from ascend_sim.common.files import PathLike, replacing
from ascend_sim.hardware.soc import Soc

_STAGES = {
    "before": "Before",
    "fitted": "Fitted",
    "left_out": "Left out",
    "series_left_out": "Series left out",
}
_UNFIXED = math.log(2)  # a constant with a larger standard error is said not to be fixed by the rows


@dataclass
class Calibration(Shown):
    """The fitted `constants`, and the rows' errors `before` the fit, when `fitted`, and when `left_out`.

    `series_left_out` drops one whole series at a time. It prices recorded paths, and simulates nothing.
    `uncertainty` is the standard error of each constant's logarithm, and `also` has the unscored rows.
    """

    soc: Soc
    constants: dict[str, float]
    before: Validation
    fitted: Validation
    left_out: Validation
    series_left_out: Validation
    uncertainty: dict[str, float]
    also: Validation | None
    work: pd.DataFrame = field(repr=False)  # each row's problem, and the shares that size its interval

    @cached_property
    def accuracy(self) -> dict[str, float]:
        """What the rows left out say of a run's interval: the SoC file's `accuracy` table."""
        if not (error := self.left_out.score):
            return {}
        found = widths_from(self._errors(self.series_left_out), self.soc.accuracy)
        found |= tie_margin_from(self._errors(self.left_out)) | {"held_out_error": error}
        return {name: float(f"{value:.3g}") for name, value in found.items()}

    @cached_property
    def interval_rows(self) -> pd.DataFrame:
        """The rows with their series left out of both the fit and the interval, and whether that `holds`."""
        rows = self._errors(self.series_left_out)
        widths = unseen_half_widths(rows, self.soc.accuracy)
        return rows.assign(half_width=widths, holds=rows.off <= widths)

    @cached_property
    def interval(self) -> dict[str, float]:
        """The share of `interval_rows` that their intervals hold, and the `median_half_width` of those."""
        rows = self.interval_rows
        if rows.empty:
            return {}
        return {
            "coverage": float(rows.holds.mean()),
            "coverage_by_series": float(rows.holds.groupby(rows.series).mean().mean()),
            "median_half_width": float(rows.half_width.median()),
        }

    def _errors(self, stage: Validation) -> pd.DataFrame:
        """Its absolute rows, with their work, and how far `off` our time the chip's is."""
        rows = stage.rows.join(self.work).dropna(subset="error")
        return rows.assign(off=(rows.measured_us / rows.predicted_us - 1).abs())

    def save(self, path: PathLike, *, constants_only: bool = False) -> None:
        """Write a SoC file. With `constants_only` it extends nothing, like the shipped fitted.toml."""
        entries = {name: _entry(value, "fitted") for name, value in self.constants.items()}
        entries |= {f"accuracy.{name}": _entry(value, "measured") for name, value in self.accuracy.items()}
        document: dict[str, Any] = {"format": FORMAT_VERSION}
        if not constants_only:
            document |= (
                {"extends": self.soc.based_on} if self.soc.based_on else {"generation": self.soc.generation}
            )
            entries = self._own_changes() | entries
        elif self.soc.generation != DEFAULT_GENERATION:
            document["generation"] = self.soc.generation
        for name in sorted(entries):
            *sections, leaf = name.split(".")
            table = document
            for section in sections:
                table = table.setdefault(section, {})
            table[leaf] = entries[name]
        heading = f"# Written by `ascend-sim calibrate` from {len(self.fitted.rows)} launches.\n"
        with replacing(path) as draft:
            draft.write_text(heading + tomli_w.dumps(document), encoding="utf-8")

    def _own_changes(self) -> dict[str, dict[str, Any]]:
        """What the user's starting file changed, so that the result needs no other file."""
        shipped = load_soc(self.soc.based_on).constants() if self.soc.based_on else {}
        return {
            name: _entry(value, self.soc.origins[name].origin)
            for name, value in self.soc.constants().items()
            if shipped.get(name) != value
        }

    def to_dict(self) -> dict[str, Any]:
        stages = {name: getattr(self, name).to_dict() for name in _STAGES}
        return {
            "soc": self.soc.name,
            "constants": self.constants,
            "uncertainty": self.uncertainty,
            "interval": self.interval,
            "interval_rows": records(self.interval_rows.drop(columns="problem")),
            **stages,
            "also": self.also and self.also.to_dict(),
        }

    def _document(self) -> Document:
        stages = [getattr(self, name) for name in _STAGES]
        document = Document(f"Fitted {len(self.constants)} constants to {len(self.fitted.rows)} launches")
        rows = [
            (
                name,
                *(percent(stage.series.error[i]) for stage in stages),
                correlation(self.left_out.series.spearman[i]),
            )
            for i, name in enumerate(self.fitted.series.series)
        ]
        rows.append(("score", *(percent(stage.score) for stage in stages), ""))
        document.table(["Series", *_STAGES.values(), "Spearman, left out"], rows, "lrrrrr")
        if self.interval:
            document.paragraph(
                f"With series left out, the interval holds {self.interval['coverage']:.0%} of the rows, "
                f"and its median is ±{self.interval['median_half_width']:.1%}."
            )
        for validation in filter(None, (self.left_out, self.also)):
            validation.note_pipes(document)
        old = self.soc.constants()
        document.table(
            ["Constant", "Before", "After", "Fixed to within"],
            [(n, f"{old[n]:g}", f"{v:g}", _within(self.uncertainty[n])) for n, v in self.constants.items()],
            "lrrr",
        )
        self.fitted.note_omissions(document)
        return document


def _entry(value: float, origin: str) -> dict[str, Any]:
    return {"value": value, "origin": origin}


def _within(standard_error: float) -> str:
    return f"{math.expm1(standard_error):.0%}" if standard_error < _UNFIXED else "not by these rows"
