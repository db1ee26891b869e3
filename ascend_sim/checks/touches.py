"""The bytes of GM that one launch or one copy has really read and written."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from ascend_sim.engine.observer import CoreId, Observer
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.op import Op
from ascend_sim.layout.region import Allocation, Region, first_in_both

_GM = Space.GM
_READ, _WRITE = "read", "write"


class Clash(NamedTuple):
    """Bytes whose value depends on which of two pieces of work comes first."""

    allocation: Allocation
    byte_range: tuple[int, int]

    def __str__(self) -> str:
        return f"{self.allocation} bytes {self.byte_range[0]}..{self.byte_range[1]}"


@dataclass
class _Bytes:
    """Regions of one allocation. Most are never compared, so their runs are listed on demand."""

    regions: set[Region] = field(default_factory=set)

    @cached_property
    def runs(self) -> tuple[np.ndarray, np.ndarray]:
        """The sorted starts and ends of runs that neither overlap nor touch."""
        starts, ends = np.sort(np.concatenate([region.runs() for region in self.regions], axis=1))
        is_gap = starts[1:] > ends[:-1]
        return starts[np.append(True, is_gap)], ends[np.append(is_gap, True)]


class Touches(Observer):
    """Let it observe a launch, or give it a copy's regions."""

    follows_sync = False

    def __init__(self, reads: Iterable[Region] = (), writes: Iterable[Region] = ()) -> None:
        # By the way of use: reading, writing, or an atomic mode.
        self._used: defaultdict[Allocation, dict[Hashable, _Bytes]] = defaultdict(lambda: defaultdict(_Bytes))
        self._add(reads, _READ)
        self._add(writes, _WRITE)

    def ran(self, core: CoreId, op: Op, issued: int, start: int, end: int) -> None:
        if op.template.in_gm:
            atomic = op.template.atomic
            self._add(op.reads, atomic or _READ)
            self._add(op.writes, atomic or _WRITE)

    def clash_with(self, other: "Touches") -> Clash | None:
        """Two reads commute, and so do two atomic stores of one mode."""
        for allocation, ours in self._used.items():
            theirs = other._used.get(allocation, {})
            for our_way, their_way in product(ours, theirs):
                commute = our_way == their_way != _WRITE
                if not commute and (shared := first_in_both(ours[our_way].runs, theirs[their_way].runs)):
                    return Clash(allocation, shared)
        return None

    def _add(self, regions: Iterable[Region], way: Hashable) -> None:
        for region in regions:
            if region.allocation.space is _GM and region.run:
                self._used[region.allocation][way].regions.add(region)
