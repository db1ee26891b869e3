"""Finds out whether two writes to the same bytes leave the same values there."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ascend_sim.layout.memory import Memory
from ascend_sim.layout.region import Region, run_starts


class Comparison(NamedTuple):
    """Two writes differ if the later one changes a byte of the earlier one's region."""

    earlier: Region
    later: Region
    on_difference: Callable[[], None]


class Comparisons(defaultdict[int, list[Comparison]]):
    """Those that wait for an effect, by its number."""

    def __init__(self) -> None:
        super().__init__(list)

    @contextmanager
    def around(self, number: int, memory: Memory) -> Iterator[None]:
        """Apply the effect inside this block."""
        waiting = self.pop(number)
        regions = {comparison.later for comparison in waiting}
        before = {each: each.view(memory[each.allocation]).copy() for each in regions}
        yield
        changed = {each: _changed(each, old, memory[each.allocation]) for each, old in before.items()}
        for earlier, later, on_difference in waiting:
            if len(changed[later]) and _holds_any(earlier, changed[later]):
                on_difference()


def _changed(written: Region, before: np.ndarray, data: np.ndarray) -> np.ndarray:
    """The addresses of the bytes that differ."""
    runs, offsets = np.nonzero((written.view(data) != before).reshape(-1, written.run))
    return written.start + run_starts(written.dims)[runs] + offsets


def _holds_any(written: Region, addresses: np.ndarray) -> bool:
    starts = written.start + np.sort(run_starts(written.dims))
    nearest = np.searchsorted(starts, addresses, side="right") - 1
    return bool(((nearest >= 0) & (addresses < starts[nearest] + written.run)).any())
