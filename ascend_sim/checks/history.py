"""Past accesses to memory. A repeat of an access replaces it, so a history stops growing."""

import math
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ascend_sim.checks.clocks import LANES, Clock
from ascend_sim.engine.observer import CoreId
from ascend_sim.instructions.template import Op
from ascend_sim.layout.region import Region

NEVER = 2**62


@dataclass(slots=True, eq=False)
class Access:
    core: CoreId
    op: Op
    region: Region
    is_write: bool
    issued: float
    lane: int
    count: int
    # When others can see it. A scalar write to GM stays in the data cache until a flush.
    visible: int
    clock: Clock  # what it knew to be complete
    row: int = 0


class CoreHistory:
    """One on-core memory. Each lane's accesses are in order, so only the newest need a look."""

    def __init__(self) -> None:
        self.reads: dict[int, dict[Region, Access]] = defaultdict(dict)
        self.writes: dict[int, dict[Region, Access]] = defaultdict(dict)

    def unordered(self, region: Region, is_write: bool, clock: Clock) -> list[Access]:
        """The accesses that may conflict with the region, and are not known to be complete."""
        found, start, end, own = [], region.start, region.end, clock.own
        for lanes in (self.writes, self.reads) if is_write else (self.writes,):
            for lane, accesses in lanes.items():
                known = own[lane]
                for access in reversed(accesses.values()):
                    if access.count <= known:
                        break
                    if access.region.start < end and start < access.region.end:
                        found.append(access)
        return found

    def add(self, access: Access) -> None:
        accesses = (self.writes if access.is_write else self.reads)[access.lane]
        accesses.pop(access.region, None)
        accesses[access.region] = access


class SharedHistory:
    """One GM allocation. Many cores touch it unordered, so candidates are sifted as arrays."""

    def __init__(self) -> None:
        self._accesses: list[Access] = []
        self._rows: dict[Hashable, int] = {}
        self._columns = np.zeros((7, 64), np.int64)
        self.has_writes = False

    def unordered(self, region: Region, is_write: bool, known: np.ndarray, margin: int = 0) -> list[Access]:
        """Those that may conflict within `margin` bytes of the region, and that `known` does not cover."""
        start, end, lane, visible, writes, period, run = self._columns[:, : len(self._accesses)]
        near = (start < region.end + margin) & (end > region.start - margin)
        rows = np.flatnonzero(near if is_write else near & (writes > 0))
        rows = rows[visible[rows] > known[lane[rows]]]
        if len(rows) > 4 and len(region.dims) == 1:
            # Tiles of one matrix share a pitch, and then their columns tell most of them apart.
            pitch = region.dims[0][1]
            shift = (start[rows] - region.start) % pitch
            beside = (shift >= region.run + margin) & (shift + run[rows] + margin <= pitch)
            rows = rows[~(beside & (period[rows] % pitch == 0))]
        return [self._accesses[row] for row in rows.tolist()]

    def add(self, access: Access) -> None:
        region, lane = access.region, access.core.number * LANES + access.lane
        key = (region, lane, access.is_write, access.op.template.atomic)
        row = access.row = self._rows.setdefault(key, len(self._accesses))
        if row < len(self._accesses):
            self._accesses[row] = access
            self._columns[3, row] = access.visible
            return
        self._accesses.append(access)
        if row == self._columns.shape[1]:
            self._columns = np.concatenate([self._columns, self._columns], axis=1)
        period = math.gcd(*(stride for _, stride in region.dims))
        self._columns[:, row] = (
            region.start,
            region.end,
            lane,
            access.visible,
            access.is_write,
            period,
            region.run,
        )
        self.has_writes |= access.is_write

    def make_visible(self, access: Access, count: int) -> None:
        access.visible = count
        if access.row < len(self._accesses) and self._accesses[access.row] is access:
            self._columns[3, access.row] = count

    def without(self, known: np.ndarray) -> "SharedHistory":
        """A history of only what `known` does not cover."""
        _, _, lane, visible, *_ = self._columns[:, : len(self._accesses)]
        rows = np.flatnonzero(visible > known[lane])
        if 2 * len(rows) >= len(self._accesses):
            return self
        kept = SharedHistory()
        for row in rows.tolist():
            kept.add(self._accesses[row])
        return kept
