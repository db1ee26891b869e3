"""The winner of each problem, and the one choice that loses least over them all."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import median

import numpy as np

from ascend_sim.tuning.candidates import Choice, Entry, Problem, Variant
from ascend_sim.tuning.estimate import estimate
from ascend_sim.tuning.tilings import tile_row

_MOST_TRIED_EVERYWHERE = 6


@dataclass(frozen=True)
class Overall:
    """One choice's entry for each problem, beside each problem's winner."""

    entries: list[Entry]
    winners: list[Entry]

    @property
    def time_us(self) -> float:
        return _total_time(self.entries)

    @property
    def winners_time_us(self) -> float:
        return _total_time(self.winners)

    @property
    def loss(self) -> float:
        return self.time_us / self.winners_time_us - 1

    @property
    def losses(self) -> list[float]:
        return [own.time_us / best.time_us - 1 for own, best in zip(self.entries, self.winners, strict=True)]


def _total_time(entries: Sequence[Entry]) -> float:
    return sum(entry.problem.count * entry.time_us for entry in entries)


class Ranking:
    """`rivals` has the entries with a time of each problem that has any, fastest first."""

    def __init__(self, problems: Sequence[Problem], entries: Sequence[Entry]) -> None:
        self.problems = problems
        self._entries = entries
        rivals: dict[Problem, list[Entry]] = defaultdict(list)
        self._by_choice: dict[Choice, list[Entry]] = defaultdict(list)
        for entry in sorted(entries, key=lambda entry: (entry.time_us, str(entry.labels))):
            if entry.has_time:
                rivals[entry.problem].append(entry)
        self.rivals = {problem: rivals[problem] for problem in problems if problem in rivals}
        self.winners = [ranked[0] for ranked in self.rivals.values()]
        self.entries = [entry for ranked in self.rivals.values() for entry in ranked]
        for entry in self.entries:
            self._by_choice[entry.choice].append(entry)

    @property
    def overall(self) -> Overall | None:
        """The least total time, of the choices that ran on every problem. One problem needs none."""
        everywhere = [entries for entries in self._by_choice.values() if len(entries) == len(self.rivals)]
        if len(self.rivals) < 2 or not everywhere:
            return None
        return Overall(min(everywhere, key=_total_time), self.winners)

    def to_try_everywhere(self, variants: Sequence[Variant]) -> list[Entry]:
        """The entries that are lacking for the few choices that promise the least total time."""
        tried = {(entry.problem, entry.choice): entry for entry in self._entries}
        variant_for = {(variant.problem, tuple(variant.options.items())): variant for variant in variants}
        choices = [c for c in self._by_choice if all((p, c.options) in variant_for for p in self.rivals)]
        totals: dict[Choice, float] = defaultdict(float)
        for problem in self.rivals:
            for options in dict.fromkeys(choice.options for choice in choices):
                alike = [choice for choice in choices if choice.options == options]
                known = {c: tried[problem, c].time_us for c in alike if (problem, c) in tried}
                for choice, time in _predict(variant_for[problem, options], alike, known).items():
                    totals[choice] += problem.count * time
        # Near-equal depths and swizzles of one M×N would take all the places.
        families: dict[object, Choice] = {}
        for choice in sorted(choices, key=totals.__getitem__):
            tiling = choice.setting.tiling
            families.setdefault((choice.options, tiling.l1_tile[:2]) if tiling else choice, choice)
        return [
            Entry(variant_for[problem, choice.options], choice.setting)
            for choice in islice(families.values(), _MOST_TRIED_EVERYWHERE)
            for problem in self.rivals
            if (problem, choice) not in tried
        ]


def _predict(variant: Variant, choices: list[Choice], known: dict[Choice, float]) -> dict[Choice, float]:
    """Each choice's time: the known one, or else its estimate, scaled as the known ones are to theirs."""
    if len(known) == len(choices):
        return known
    rows = [tile_row(*choice.setting.tiling[:2]) for choice in choices if choice.setting.tiling]
    cycles = estimate(variant.job, np.array(rows))[0].tolist() if rows else [1.0] * len(choices)
    estimates = dict(zip(choices, cycles, strict=True))
    scales = [time / estimates[choice] for choice, time in known.items() if np.isfinite(time)]
    scale = median(scales) if scales else np.inf
    return {choice: known.get(choice, scale * estimates[choice]) for choice in choices}
