"""Sizes a run's interval, and `tune`'s margin for a tie, by the errors of rows that the fit did not see."""

import numpy as np
import pandas as pd
from scipy.optimize import linprog

from ascend_sim.analysis.trust import half_width
from ascend_sim.calibration.measurement import series_weight
from ascend_sim.hardware.soc import Accuracy

_HELD = (
    0.85  # the share of the rows that the widths are made to hold, with the series weighing about the same
)
_LARGEST_SERIES = 20  # rows; a sweep of one problem counts as no more
_LEAST_SERIES = 4  # to measure any width by
_LEAST_SUPPORT = 0.5  # series' worth of a kind of work, to measure its width by
_LEAST_IN_A_ROW = 0.5  # and its share of some row, or it would take the blame for the rest of those rows
_LEAST_WIDTH = 0.05  # two runs on one chip differ by about 2%, and two boards by more
_PAIRS_IN_ORDER = 0.95
_LEAST_TILINGS = 20


def widths_from(rows: pd.DataFrame, accuracy: Accuracy) -> dict[str, float]:
    """A quantile regression of the errors on the shares of the kinds of work.

    `rows` have a `series`, how far `off` our time the chip's is, its `assumed` share, and each kind's.
    """
    if rows.series.nunique() < _LEAST_SERIES:
        return {}
    sizes = rows.groupby("series").off.transform("size")
    weights = (sizes.clip(upper=_LARGEST_SERIES).map(series_weight) / sizes).to_numpy()
    kinds = list(accuracy.widths)
    shares = rows[kinds].to_numpy()
    beyond_assumed = np.sqrt((rows.off**2 - (rows.assumed * accuracy.assumed_error) ** 2).clip(0))
    is_measured = (weights @ shares >= _LEAST_SUPPORT) & (shares.max(axis=0) >= _LEAST_IN_A_ROW)
    names = [f"{kind}_error" for kind in kinds]
    bounds = [
        (_LEAST_WIDTH, None) if is_free else (getattr(accuracy, name),) * 2
        for name, is_free in zip(names, is_measured, strict=True)
    ]
    # The unknowns are the widths, and how far each row lies outside its interval and inside it.
    each = np.eye(len(rows))
    solved = linprog(
        np.concatenate([np.zeros(len(kinds)), _HELD * weights, (1 - _HELD) * weights]),
        A_eq=np.hstack([shares, each, -each]),
        b_eq=beyond_assumed,
        bounds=bounds + [(0, None)] * (2 * len(rows)),
    )
    return {name: float(solved.x[at]) for at, name in enumerate(names) if is_measured[at]}


def unseen_half_widths(rows: pd.DataFrame, accuracy: Accuracy) -> pd.Series:
    """Each row's, by widths that were measured without its series."""
    found, kinds = pd.Series(0.0, rows.index), list(accuracy.widths)
    for name, own in rows.groupby("series"):
        others = accuracy.model_copy(update=widths_from(rows[rows.series != name], accuracy))
        found[own.index] = [half_width(others, row[kinds], row.assumed) for _, row in own.iterrows()]
    return found


def tie_margin_from(rows: pd.DataFrame) -> dict[str, float]:
    """The least gap between two tilings of one `problem` beyond which the chip nearly always agrees."""
    gaps, agrees = [], []
    for _, tilings in rows.groupby(["series", "problem"]):
        if len(tilings) >= _LEAST_TILINGS:
            ours, theirs = tilings.predicted_us.to_numpy(), tilings.measured_us.to_numpy()
            fast, slow = np.nonzero(ours[:, None] < ours)
            gaps += list(ours[slow] / ours[fast] - 1)
            agrees += list(theirs[fast] < theirs[slow])
    order = np.argsort(gaps)[::-1]
    in_order = np.cumsum(np.array(agrees)[order]) / np.arange(1, len(order) + 1)
    good = np.flatnonzero(in_order >= _PAIRS_IN_ORDER)
    return {"tie_margin": float(gaps[order[good[-1]]])} if len(good) else {}
