"""Fits the constants that are marked as fitted, and measures the error on rows left out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from ascend_sim.analysis.document import Document, Shown
from ascend_sim.calibration.paths import Report, Simulator
from ascend_sim.calibration.surrogate import Surrogate
from ascend_sim.calibration.tables import Measurement, read_tables
from ascend_sim.calibration.validation import Validation, percent
from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import PathLike, replacing
from ascend_sim.hardware.catalog import FORMAT_VERSION, SocLike, load_soc
from ascend_sim.hardware.soc import Soc

FOLDS = 5
# How far each round may move a constant, as a logarithm. Paths hold only near where they were recorded.
_REACHES = (0.7, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.05)
_FOLD_REACH = 0.3
# Longer launches are simulated in only one of the rounds; their paths change little.
_QUICK_INSTRUCTIONS = 3_000_000
_FULL_ROUND = 4


def calibrate(
    *tables: PathLike,
    soc: SocLike = None,
    also: Sequence[PathLike] = (),
    jobs: int | None = None,
    progress: Report | None = None,
) -> Calibration:
    """Fit to the tables, starting from `soc`. Tables in `also` are fitted to, but not scored."""
    chip = load_soc(soc)
    scored = read_tables(tables, chip).rows
    rows = scored + read_tables(also, chip).rows
    start = {
        name: value
        for name, value in chip.constants().items()
        if chip.origins[name].origin == "fitted" and value
    }
    if not start:
        raise UsageError(f"{chip.name} marks no constant as fitted")
    prior = np.log(list(start.values()))
    model, everything = Surrogate(rows, list(start)), np.ones(len(rows), bool)

    with Simulator(rows, jobs, progress) as simulator:

        def simulate(logs: np.ndarray, indices: Sequence[int], note: str) -> dict[int, Any]:
            paths = dict(
                zip(
                    indices, simulator.paths([(i, model.constants(logs)) for i in indices], note), strict=True
                )
            )
            model.learn(logs, paths)
            return paths

        first = simulate(prior, range(len(rows)), "first pass: ")
        quick = [index for index, path in first.items() if path.instructions < _QUICK_INSTRUCTIONS]
        best, least = prior, model.loss(prior, everything)
        for number, reach in enumerate(_REACHES, 1):
            trial = model.fit(best, prior, everything, reach)
            simulate(
                trial,
                range(len(rows)) if number == _FULL_ROUND else quick,
                f"round {number} of {len(_REACHES)}: ",
            )
            loss = model.loss(trial, everything)
            if loss < least or number == _FULL_ROUND:
                best, least = trial, loss
        best = np.log([float(f"{value:.4g}") for value in np.exp(best)])
        final = simulate(best, range(len(rows)), "confirming: ")

        folds = np.append(assign_folds(scored), [-1] * (len(rows) - len(scored)))
        without = {
            fold: model.constants(
                model.fit(best, prior, folds != fold, _FOLD_REACH) if (folds != fold).any() else prior
            )
            for fold in set(folds[: len(scored)].tolist())
        }
        left_out = simulator.paths([(i, without[folds[i]]) for i in range(len(scored))], "rows left out: ")

    return Calibration(
        chip,
        {name: float(f"{value:.4g}") for name, value in model.constants(best).items()},
        Validation(scored, [first[i].time_us for i in range(len(scored))]),
        Validation(scored, [final[i].time_us for i in range(len(scored))]),
        Validation(scored, [path.time_us for path in left_out]),
    )


def assign_folds(rows: Sequence[Measurement]) -> np.ndarray:
    """Deal each series' families to the folds in turn, so that every fold has some of every series."""
    families = dict.fromkeys(row.family for row in sorted(rows, key=lambda row: row.series))
    fold_of = {family: turn % FOLDS for turn, family in enumerate(families)}
    return np.array([fold_of[row.family] for row in rows])


@dataclass
class Calibration(Shown):
    """The fitted `constants`, and the rows' errors `before` the fit, when `fitted`, and when `left_out`."""

    soc: Soc
    constants: dict[str, float]
    before: Validation
    fitted: Validation
    left_out: Validation

    def save(self, path: PathLike, *, constants_only: bool = False) -> None:
        """Write a SoC file. With `constants_only` it extends nothing, like the shipped fitted.toml."""
        entries = {
            name: f'{{ value = {value}, origin = "fitted" }}' for name, value in self.constants.items()
        }
        if self.left_out.score is not None:
            entries["accuracy.held_out_error"] = (
                f'{{ value = {self.left_out.score:.3f}, origin = "measured" }}'
            )
        lines = [
            f"# Written by `ascend-sim calibrate` from {len(self.fitted.rows)} launches.",
            f"format = {FORMAT_VERSION}",
        ]
        if not constants_only:
            lines += [f'extends = "{self.soc.based_on}"'] * bool(self.soc.based_on)
            entries = self._own_changes() | entries
        for section, names in groupby(sorted(entries, key=_section), key=_section):
            lines += ["", f"[{section}]", *(f"{name.rpartition('.')[2]} = {entries[name]}" for name in names)]
        with replacing(path) as draft:
            draft.write_text("\n".join(lines) + "\n", encoding="utf-8")

    def _own_changes(self) -> dict[str, str]:
        """What the user's starting file changed, so that the result needs no other file."""
        shipped = load_soc(self.soc.based_on).constants() if self.soc.based_on else {}
        return {
            name: f'{{ value = {value}, origin = "{self.soc.origins[name].origin}" }}'
            for name, value in self.soc.constants().items()
            if shipped.get(name) != value
        }

    def to_dict(self) -> dict[str, Any]:
        stages = {"before": self.before, "fitted": self.fitted, "left_out": self.left_out}
        return {"soc": self.soc.name, "constants": self.constants} | {
            name: v.to_dict() for name, v in stages.items()
        }

    def _document(self) -> Document:
        stages = (self.before, self.fitted, self.left_out)
        document = Document(f"Fitted {len(self.constants)} constants to {len(self.fitted.rows)} launches")
        rows = [
            (
                name,
                *(percent(stage.series.error[i]) for stage in stages),
                f"{self.left_out.series.spearman[i]:.2f}",
            )
            for i, name in enumerate(self.fitted.series.series)
        ]
        rows.append(("score", *(percent(stage.score) for stage in stages), ""))
        document.table(["Series", "Before", "Fitted", "Left out", "Spearman, left out"], rows, "lrrrr")
        old = self.soc.constants()
        document.table(
            ["Constant", "Before", "After"],
            [(n, f"{old[n]:g}", f"{v:g}") for n, v in self.constants.items()],
            "lrr",
        )
        return document


def _section(name: str) -> str:
    return name.rpartition(".")[0]
