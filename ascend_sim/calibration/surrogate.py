"""A stand-in for the simulator that is quick enough for an optimiser.

A run's time is the length of its critical path, and that is a sum of cost formulas. So a recorded
path can be priced under other constants without simulating. Another path may then be the longest;
each row therefore keeps the last few that it has shown, and takes the longest of them.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import least_squares
from scipy.sparse import csr_array

from ascend_sim.calibration.paths import Path
from ascend_sim.calibration.tables import Measurement
from ascend_sim.hardware.catalog import load_soc
from ascend_sim.instructions.costs import Cost

_PATHS_KEPT = 4
_SHARES = ("efficiency", "usable_share")
# Errors below this are squared, and larger ones count as they are, as in the score.
_SMOOTHING = 0.015
# What it costs to move a constant by a factor of e. It holds those that the rows say nothing of.
_PRIOR = 3e-4
_RANK_WEIGHT = 1
# Two measured times that differ by less than this may be in either order.
_NOISE = 0.03


class Surrogate:
    """Works on the logarithms of the constants `names`."""

    def __init__(self, rows: Sequence[Measurement], names: Sequence[str]) -> None:
        self._rows, self._names = rows, names
        self._socs = {row.job.soc.name: row.job.soc for row in rows}
        self._measured = np.array([row.time_us for row in rows])
        self._paths: list[list[Path]] = [[] for _ in rows]
        self._corrections = np.ones(len(rows))

    def constants(self, logs: np.ndarray) -> dict[str, float]:
        return {name: float(f"{value:.12g}") for name, value in zip(self._names, np.exp(logs), strict=True)}

    def learn(self, logs: np.ndarray, paths: dict[int, Path]) -> None:
        """Take in rows simulated at `logs`; the stand-in then agrees with them there."""
        for index, path in paths.items():
            self._paths[index] = [*self._paths[index], path][-_PATHS_KEPT:]
        self._index_paths()
        longest = self._longest(logs)
        for index, path in paths.items():
            self._corrections[index] = path.time_us / longest[index]

    def predict(self, logs: np.ndarray) -> np.ndarray:
        return self._longest(logs) * self._corrections

    def loss(self, logs: np.ndarray, used: np.ndarray) -> float:
        return float(np.sum(self._misfit(logs, used) ** 2))

    def fit(self, logs: np.ndarray, prior: np.ndarray, used: np.ndarray, reach: float) -> np.ndarray:
        """The best constants for the rows in `used`, within a factor of exp(reach) of `logs`."""
        upper = np.where(
            [name.endswith(_SHARES) for name in self._names], np.minimum(0, logs + reach), logs + reach
        )

        # The optimiser's first step is as long as its starting point, so that is 1 and not 0.
        def moved(point: np.ndarray) -> np.ndarray:
            return logs + (point - 1) * reach

        def residuals(point: np.ndarray) -> np.ndarray:
            return np.append(self._misfit(moved(point), used), np.sqrt(_PRIOR) * (moved(point) - prior))

        start, bounds = np.ones(len(logs)), (0, 1 + (upper - logs) / reach)
        return moved(least_squares(residuals, start, bounds=bounds, max_nfev=20, ftol=1e-3).x)

    def _misfit(self, logs: np.ndarray, used: np.ndarray) -> np.ndarray:
        """Its sum of squares follows the score: every series weighs about the same."""
        predicted, parts = self.predict(logs), []
        for members, is_absolute in self._groups:
            members = members[used[members]]
            if len(members):
                ours, theirs = predicted[members], self._measured[members]
                errors = ours / theirs - 1 if is_absolute else _inversions(ours, theirs)
                weight = (1 if is_absolute else _RANK_WEIGHT) / len(members) ** 0.75 / len(self._groups)
                parts.append(np.sqrt(weight) * errors / (errors**2 + _SMOOTHING**2) ** 0.25)
        return np.concatenate(parts)

    def _index_paths(self) -> None:
        columns: dict[tuple[str, Cost], int] = {}
        amounts, places = [], []
        for index, (row, paths) in enumerate(zip(self._rows, self._paths, strict=True)):
            for turn, path in enumerate(paths):
                for cost, amount in path.amounts.items():
                    amounts.append(amount / row.job.soc.chip.clock_mhz)
                    places.append(
                        (
                            index * _PATHS_KEPT + turn,
                            columns.setdefault((row.job.soc.name, cost), len(columns)),
                        )
                    )
        self._costs = list(columns)
        self._amounts = csr_array(
            (amounts, np.array(places).T), shape=(len(self._rows) * _PATHS_KEPT, len(columns))
        )
        groups: dict[tuple[str, bool], list[int]] = {}
        for index, row in enumerate(self._rows):
            groups.setdefault((row.series, row.is_absolute), []).append(index)
        self._groups = [(np.array(members), is_absolute) for (_, is_absolute), members in groups.items()]

    def _longest(self, logs: np.ndarray) -> np.ndarray:
        constants = self.constants(logs)
        socs = {name: load_soc(soc, constants) for name, soc in self._socs.items()}
        prices = np.array([cost.cycles(socs[name]) for name, cost in self._costs])
        return (self._amounts @ prices).reshape(-1, _PATHS_KEPT).max(axis=1)


def _inversions(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """For each pair that is clearly ordered on the chip, how far the model is from ordering it so."""
    fast, slow = np.nonzero(theirs[:, None] * (1 + _NOISE) < theirs)
    return np.maximum(0, np.log(ours[fast] / ours[slow]) + _NOISE / 2)
