"""Whether the rounds that were timed have settled into a pace, and for which rounds that holds."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ascend_sim.engine.observer import CoreId
from ascend_sim.engine.stamps import Totals
from ascend_sim.engine.steady.forecast import DEMAND_SLACK, UNSHARED
from ascend_sim.hardware.units import CoreKind, Pipe

MOST_LAPS = 64
_SPANS = (MOST_LAPS, 48, 32, 24, 16, 12, 10, 8, 7, 6, 5, 4, 3)  # how many of the latest laps are tried
# As shares of a lap's time:
_MOST_DOUBT = 0.015
_MOST_SHIFT = 0.003  # of the latest laps against the others, beyond their noise
_MOST_RANGE = 0.25  # between the quickest lap and the slowest
_MOST_GAP = 0.01  # between a round that is left out and the lap that is most like it
_MOST_PIPE_SHIFT = 0.02  # of a pipe's busy time, between the earlier laps and the later
_MOST_UNFORESEEN = 0.03  # of the bytes moved
_NOISE_WIDTHS = 2.5
# Laps whose doubt is d stand for _REACH / d rounds each, as their doubt may be a trend.
_REACH, _LEAST_DOUBT = 0.018, 0.0005


class Mark(NamedTuple):
    """Where one core was when it had issued a round. Times are in cycles."""

    clock: float  # its transfers hold the clock back
    frontier: float  # its other work runs ahead of the clock
    busy: dict[Pipe, float]
    waited_for_others: float


class Hbm(NamedTuple):
    """Bytes through HBM, as multiples of the bytes that a round moves."""

    foreseen: float  # for this round
    so_far: float  # in all that the engine has run


class Lap(NamedTuple):
    """A round that every core has been through."""

    demand: np.ndarray
    marks: dict[CoreId, Mark]
    times: np.ndarray  # each core's clock and frontier
    mean_time: float
    path: Totals  # the critical path up to one core's mark
    hbm: Hbm


class Pace(NamedTuple):
    """From lap `since` to lap `until`, a round took `base + slope * pressure` cycles."""

    base: float
    slope: float
    rounds: int
    since: Lap
    until: Lap
    pressures: np.ndarray  # of each lap's predecessor, and its own
    least_demand: np.ndarray
    most_demand: np.ndarray
    doubt: float  # the share by which it may be off
    reach: int  # how many rounds it can stand for

    @property
    def mean_cycles(self) -> float:
        """Of the laps."""
        return (self.until.mean_time - self.since.mean_time) / self.rounds

    def cycles(self, demand: np.ndarray) -> float:
        """Of a round that it covers."""
        return self.base + self.slope * float(_pressure(demand))

    def covers(self, before: np.ndarray, demand: np.ndarray) -> bool:
        """Whether a round, and the one before it, ask of L2 much what two did that were timed.

        The round before counts because its misses hold up the start of the next.
        """
        both = np.array([before, demand])
        if (both < self.least_demand).any() or (both > self.most_demand).any():
            return False
        nearest = np.abs(self.pressures - _pressure(both)).max(axis=1).min()
        return bool(self.slope * nearest <= _MOST_GAP * self.cycles(demand))


def _pressure(demands: np.ndarray) -> np.ndarray:
    """The share of a round's lines that miss or are written back."""
    return demands[..., :UNSHARED].sum(axis=-1)


def paces(laps: Sequence[Lap], lag: int) -> Iterator[Pace]:
    """One for each span of the latest laps that has settled.

    A core issues up to `lag` rounds ahead of what its marks have timed.
    """
    times = np.array([lap.mean_time for lap in laps])
    demands = np.array([lap.demand for lap in laps])
    all_pressures = _pressure(demands)
    for rounds in sorted({min(span + lag, len(laps) - 1) for span in _SPANS}, reverse=True):
        if rounds < _SPANS[-1] + lag:
            return
        durations, pressures = np.diff(times[-1 - rounds :]), all_pressures[-rounds:]
        mean = durations.mean()
        if mean <= 0 or np.ptp(durations) > _MOST_RANGE * mean:
            continue
        base, slope = _fit(pressures, durations)
        span = laps[-1 - rounds :]
        doubt = _doubt((durations - base - slope * pressures) / mean, fitted=2 if slope else 1)
        if doubt > _MOST_DOUBT:
            continue
        doubt = max(doubt, _drift(span))
        if doubt > _MOST_DOUBT or not _as_foreseen(span, lag) or not _pipes_settled(span):
            continue
        timed = demands[-rounds:][: rounds - lag]
        least, most = timed.min(axis=0) - DEMAND_SLACK, timed.max(axis=0) + DEMAND_SLACK
        reach = int(rounds * _REACH / max(doubt, _LEAST_DOUBT))
        pairs = sliding_window_view(all_pressures[-1 - rounds :], 2)
        yield Pace(base, slope, rounds, span[0], span[-1], pairs, least, most, doubt, reach)


def _fit(pressures: np.ndarray, durations: np.ndarray) -> tuple[float, float]:
    """The least-squares line; a level one if the pressure hardly varies, or seems to save time."""
    centred = pressures - pressures.mean()
    varies = np.ptp(pressures) > DEMAND_SLACK[0]
    slope = max(0.0, float(centred @ durations / (centred @ centred))) if varies else 0.0
    return float(durations.mean() - slope * pressures.mean()), slope


def _doubt(residuals: np.ndarray, fitted: int) -> float:
    """How far off the line may be in the mean, at 95%; infinite if the latest laps have left it."""
    count = len(residuals)
    freedom = count - fitted
    noise = math.sqrt(residuals @ residuals / freedom)
    for latest in (2, 4, 8):
        allowed = max(_MOST_SHIFT, _NOISE_WIDTHS * noise / math.sqrt(latest))
        if abs(residuals[-latest:].mean()) > allowed:
            return math.inf
    students_t = 2 + 5 / freedom  # closely enough
    trend = abs(residuals[count // 2 :].mean() - residuals[: count // 2].mean())
    return max(students_t * noise / math.sqrt(count), float(trend))


def _as_foreseen(laps: Sequence[Lap], lag: int) -> bool:
    """The forecast has the cores in step. Where that changes what L2 holds, it is no evidence."""
    foreseen = np.array([lap.hbm.foreseen for lap in laps])
    seen = laps[-1].hbm.so_far - laps[0].hbm.so_far
    # A lap's end is not the moment at which its last transfer runs.
    allowed = _MOST_UNFORESEEN * len(laps) + (lag + 1) * np.ptp(foreseen)
    return bool(abs(seen - foreseen[1:].sum()) <= allowed)


def _pipes_settled(laps: Sequence[Lap]) -> bool:
    """A pipe off the critical path can wander while the pace holds, as stores do behind a full HBM."""
    first, middle, last = laps[0], laps[len(laps) // 2], laps[-1]
    earlier, later = _busy_shares(first, middle), _busy_shares(middle, last)
    return all(abs(later[pipe] - earlier[pipe]) <= _MOST_PIPE_SHIFT for pipe in earlier)


def _busy_shares(since: Lap, until: Lap) -> dict[tuple[CoreKind, Pipe], float]:
    """The share of the time between two laps for which each pipe worked, as the mean over its cores."""
    cores = Counter(core.kind for core in since.marks)
    shares: dict[tuple[CoreKind, Pipe], float] = defaultdict(float)
    for core, mark in since.marks.items():
        for pipe, before in mark.busy.items():
            worked = until.marks[core].busy[pipe] - before
            shares[core.kind, pipe] += worked / (until.mean_time - since.mean_time) / cores[core.kind]
    return shares


def _drift(laps: Sequence[Lap]) -> float:
    """The most by which a core's own pace is off the mean, beyond the noise of its laps."""
    leads = np.array([lap.times - lap.mean_time for lap in laps])
    noise = np.diff(leads, axis=0).std(axis=0)
    gained = np.abs(leads[-1] - leads[0]) - noise
    return float(gained.max()) / (laps[-1].mean_time - laps[0].mean_time)
