"""Fits the constants that are marked as fitted, and measures the error on rows left out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ascend_sim.arch.catalog import SocLike, load_soc
from ascend_sim.calibration.measurement import LEAST_SHARE, Measurement
from ascend_sim.calibration.outcome import Calibration
from ascend_sim.calibration.paths import Path, Report, Simulator
from ascend_sim.calibration.surrogate import Surrogate
from ascend_sim.calibration.tables import read_tables
from ascend_sim.calibration.validation import Validation
from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import PathLike
from ascend_sim.hardware.soc import Soc

FOLDS = 5
# How far each round may move a constant, as a logarithm. Paths hold only near where they were recorded.
_REACHES = (0.5, 0.3, 0.2, 0.1, 0.1, 0.05)
_LEAST_GAIN = 0.02  # a round that promises less of the loss ends the fit
# A longer launch is simulated at the start and then priced from its path,
_QUICK_INSTRUCTIONS = 100_000
_MOST_DRIFT = 0.03  # and simulated once more if the fit has moved its time further than this


def calibrate(
    *tables: PathLike,
    soc: SocLike = None,
    also: Sequence[PathLike] = (),
    jobs: int | None = None,
    progress: Report | None = None,
    command: str | None = None,
) -> Calibration:
    """Fit to the tables, starting from `soc`. Tables in `also` are fitted to, but not scored.

    `command` describes the launch of msprof's own files.
    """
    read, further = read_tables(tables, soc, command), read_tables(also, soc)
    scored, rows = read.rows, read.rows + further.rows
    chip = _chip_to_fit(soc, rows)
    start = {name: v for name, v in chip.constants().items() if chip.origins[name].origin == "fitted" and v}
    if not start:
        raise UsageError(f"{chip.name} marks no constant as fitted")
    prior = np.log(list(start.values()))
    model, counted = Surrogate(rows, list(start)), np.array([row.share > LEAST_SHARE for row in rows])

    with Simulator(rows, jobs, progress, prices=True) as simulator:

        def simulate(logs: np.ndarray, indices: Sequence[int], note: str) -> list[Path]:
            paths = simulator.paths([(index, model.constants(logs)) for index in indices], note)
            model.learn(logs, dict(zip(indices, paths, strict=True)))
            return paths

        first = simulate(prior, range(len(rows)), "first pass: ")
        before = np.array([path.time_us for path in first])
        is_quick = np.array([path.instructions < _QUICK_INSTRUCTIONS for path in first])
        quick = np.flatnonzero(is_quick).tolist()
        best = simulated = prior
        least = model.loss(prior, counted)
        for number, reach in enumerate(_REACHES, 1):
            trial = _rounded(model.fit(best, prior, counted, reach))
            if model.loss(trial, counted) > (1 - _LEAST_GAIN) * least:
                break
            simulate(simulated := trial, quick, f"round {number}: ")
            if (loss := model.loss(trial, counted)) < least:
                best, least = trial, loss
        has_drifted = np.abs(model.predict(best) / np.maximum(before, 1e-9) - 1) > _MOST_DRIFT
        is_stale = np.where(is_quick, simulated is not best, has_drifted & counted)
        simulate(best, np.flatnonzero(is_stale).tolist(), "confirming: ")
        fitted = model.predict(best)

        def refit_without(groups: Sequence[object]) -> list[np.ndarray]:
            """For each scored row, the constants of a fit that does not see its group."""
            fits = {}
            for group in dict.fromkeys(groups):
                used = counted.copy()
                used[: len(scored)] &= [other != group for other in groups]
                # From the start again, as `best` has seen the group.
                fits[group] = model.fit(prior, prior, used, sum(_REACHES)) if used.any() else prior
            return [fits[group] for group in groups]

        by_fold = refit_without(assign_folds(scored))
        by_series = refit_without([row.series for row in scored])
        left_out, series_left_out = (
            [model.predict(logs)[index] for index, logs in enumerate(fits)] for fits in (by_fold, by_series)
        )
        tasks = [(index, model.constants(by_fold[index])) for index in quick if index < len(scored)]
        for (index, _), path in zip(tasks, simulator.paths(tasks, "rows left out: "), strict=True):
            left_out[index] = path.time_us

    omitted = (read.skipped + further.skipped, dict.fromkeys(read.unused_columns + further.unused_columns))

    def stage(times: Sequence[float] | np.ndarray) -> Validation:
        return Validation(scored, list(times[: len(scored)]), *omitted, read.notes + further.notes)

    work = pd.DataFrame(model.kinds_of_work(), columns=list(chip.accuracy.widths), dtype=float).fillna(0)
    work = work.assign(assumed=model.assumed_shares(best), problem=[row.problem for row in rows])
    return Calibration(
        chip,
        model.constants(best),
        stage(before),
        stage(fitted),
        stage(left_out),
        stage(series_left_out),
        uncertainty=dict(zip(start, model.uncertainty(best, counted).tolist(), strict=True)),
        also=Validation(further.rows, list(fitted[len(scored) :])) if further.rows else None,
        work=work[: len(scored)][[not row.pipe for row in scored]].reset_index(drop=True),
    )


def _chip_to_fit(soc: SocLike, rows: Sequence[Measurement]) -> Soc:
    """Generations share no constant. Without `soc`, rows of another than the default give their own chip."""
    chip = load_soc(soc)
    if soc is None and rows and rows[0].job.soc.generation != chip.generation:
        chip = rows[0].job.soc
    for row in rows:
        if row.job.soc.generation != chip.generation:
            raise UsageError(
                f"{row.place} is of {row.job.soc.name}, which shares no constant with {chip.name}; "
                "fit one generation of chips at a time"
            )
    return chip


def _rounded(logs: np.ndarray) -> np.ndarray:
    """To the digits that the SoC file will hold, so that it gives the times that were confirmed."""
    return np.log([float(f"{value:.4g}") for value in np.exp(logs)])


def assign_folds(rows: Sequence[Measurement]) -> list[int]:
    """Deal each series' families to the folds in turn, so that every fold has some of every series."""
    families = dict.fromkeys(row.family for row in sorted(rows, key=lambda row: row.series))
    fold_of = {family: turn % FOLDS for turn, family in enumerate(families)}
    return [fold_of[row.family] for row in rows]
