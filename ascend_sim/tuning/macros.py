"""The macros of a C++ program that a sweep varies, and which of their combinations to build."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import product

import numpy as np

from ascend_sim.common.errors import UsageError
from ascend_sim.tuning.candidates import Setting

_MOST_BY_DEFAULT = 240
_BATCH = 8
_TOKEN = re.compile(r""""[^"]*"|'[^']*'|<<|<=|.""", re.DOTALL)


def read_varied(texts: Iterable[str]) -> dict[str, list[str]]:
    """The values of each macro, from the words NAME=A,B,C of a command line."""
    varied: dict[str, list[str]] = {}
    for text in texts:
        name, has_values, listed = text.partition("=")
        values = [value.strip() for value in _split(listed)]
        if not has_values or not all(values):
            raise UsageError(f"--vary takes NAME=A,B,C with no empty value, not {text!r}")
        varied.setdefault(name.strip(), []).extend(values)
    return varied


def _split(listed: str) -> list[str]:
    """At semicolons, or else at the commas outside brackets and quotes: Shape<1,2> is one value."""
    if ";" in listed:
        return listed.split(";")
    values, depth = [""], 0
    for token in _TOKEN.findall(listed):
        if token == "," and not depth:
            values.append("")
            continue
        values[-1] += token
        if token in ("(", "[", "{", "<"):
            depth += 1
        elif token in (")", "]", "}", ">"):
            depth = max(0, depth - 1)
    return values


def macro_text(value: object) -> str:
    """A Python value as C++ reads it. True is 1, which `#if` understands too, and (1, 2) is 1,2."""
    if isinstance(value, tuple):
        return ",".join(map(macro_text, value))
    return str(int(value) if isinstance(value, bool) else value)


class MacroSearch:
    """Every combination; or half the budget spread over them, and the rest nearest to the fastest so far."""

    def __init__(self, varied: Mapping[str, Sequence[str]], budget: int | None) -> None:
        self._varied = varied
        # A row for each combination, with the place of each macro's value in its list.
        self._grid = np.array(list(product(*(range(len(values)) for values in varied.values()))), int)
        self._chosen: dict[int, Setting] = {}
        self.times: dict[Setting, float] = {}
        self.size = math.prod(map(len, varied.values()))
        # Nothing estimates a macro's effect, so any that is skipped may be the best.
        self.usual_budget = self.size
        self.budget = min(budget or _MOST_BY_DEFAULT, self.size)

    def next_batch(self) -> list[Setting]:
        room = self.budget - len(self._chosen)
        if self.budget == self.size:
            rows = list(range(room))
        elif not any(map(math.isfinite, self.times.values())):
            rows = self._spread(math.ceil(room / 2))
        else:
            rows = self._nearest_to_fastest(min(math.ceil(room / 2), _BATCH))
        return [self._chosen.setdefault(row, self._setting(row)) for row in rows]

    def _setting(self, row: int) -> Setting:
        places = zip(self._varied.items(), self._grid[row].tolist(), strict=True)
        return Setting(macros=tuple((name, values[place]) for (name, values), place in places))

    def _steps_from(self, row: int) -> np.ndarray:
        return np.abs(self._grid - self._grid[row]).sum(axis=1)

    def _spread(self, count: int) -> list[int]:
        """The middle one, and then each time the farthest from all that are chosen."""
        middle = int(np.abs(self._grid - self._grid[-1] // 2).sum(axis=1).argmin())
        rows = list(self._chosen) or [middle]
        nearest = np.min([self._steps_from(row) for row in rows], axis=0)
        while len(rows) < len(self._chosen) + count:
            rows.append(int(nearest.argmax()))
            nearest = np.minimum(nearest, self._steps_from(rows[-1]))
        return rows[len(self._chosen) :]

    def _nearest_to_fastest(self, count: int) -> list[int]:
        fastest = min(self._chosen, key=lambda row: self.times[self._chosen[row]])
        by_distance = np.argsort(self._steps_from(fastest), kind="stable").tolist()
        return [row for row in by_distance if row not in self._chosen][:count]
