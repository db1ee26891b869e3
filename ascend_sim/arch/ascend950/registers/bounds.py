"""Live lanes that leave their tensor. A pointer is held to the allocation that it starts in."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ascend_sim.arch.ascend950.registers.accesses import Access, Store
from ascend_sim.arch.ascend950.registers.liveness import Liveness
from ascend_sim.arch.ascend950.registers.operation import Words
from ascend_sim.arch.ascend950.registers.program import Program
from ascend_sim.layout.region import Allocation


class Reach(NamedTuple):
    """Where the live bytes of one call begin and end, each time that it runs."""

    site: int
    is_store: bool
    base: int | None  # what its indices count from, if it has any
    starts: np.ndarray
    ends: np.ndarray

    def allocation_left(self, allocations: Iterable[Allocation]) -> Allocation | None:
        """A call that jumps to other bytes may have been given another pointer, and is not blamed."""
        starts, ends = self.starts, self.ends
        pointer = starts[0] if self.base is None else self.base
        around = [each for each in allocations if each.start <= pointer < each.start + each.size]
        outside = {each: (starts < each.start) | (ends > each.start + each.size) for each in around}
        if not around or not all(each.any() for each in outside.values()):
            return None
        own = max(around, key=lambda each: (outside[each].argmax(), each.size))
        is_partly_inside = (starts < own.start + own.size) & (ends > own.start)
        first, strides = int(outside[own].argmax()), np.diff(starts)
        if first == 0 or is_partly_inside[first]:  # indices may lead to another tensor on purpose
            return own if (is_partly_inside & outside[own]).any() else None
        goes_on = starts[first] == ends[first - 1] or strides[first - 1] in strides[: first - 1]
        return own if goes_on else None


def reaches_of(program: Program, liveness: Liveness, words: Words) -> Iterator[Reach]:
    """Of the calls whose live lanes are certain."""
    runs: dict[int, list[list[int]]] = defaultdict(list)
    for each in liveness.touches:
        is_certain = each.is_exact if isinstance(each.operation, Store) else liveness.is_exact
        if each.addresses is None or not is_certain or not each.used.any():
            continue
        addresses = np.broadcast_to(each.addresses, each.used.shape)
        starts = addresses.min(axis=1, where=each.used, initial=addresses.max())
        ends = addresses.max(axis=1, where=each.used, initial=-1) + 1
        for run in np.stack([each.batch.steps, starts, ends], 1)[ends > 0].tolist():
            runs[program.sites[run[0]]].append(run)
    for site, found in runs.items():
        (steps, starts, ends), operation = np.array(sorted(found)).T, program.by_site[site]
        base = int(words[steps[0], 0]) if isinstance(operation, Access) and operation.index else None
        yield Reach(site, isinstance(operation, Store), base, starts, ends)
