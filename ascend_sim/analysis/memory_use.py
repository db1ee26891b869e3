"""What lies where in one on-core memory, and when."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ascend_sim.analysis.liveness import Life, Liveness, liveness
from ascend_sim.common.sites import NO_SITE, Location
from ascend_sim.hardware.units import BLOCK_BYTES, Space
from ascend_sim.layout.coverage import Blocks, blocks_between, blocks_of, size_of
from ascend_sim.layout.layout import round_up
from ascend_sim.layout.region import Allocation
from ascend_sim.runtime.launch import Launch
from ascend_sim.tracing.memory_log import MemoryLog, Touch


@dataclass(eq=False)
class UsedRange:
    """An allocation. Where a kernel takes a whole memory, it is a stretch that the operands mark out."""

    start: int
    size: int
    location: Location | None  # of the allocation, or else of the first write
    is_allocated: bool
    touched: Blocks = 0
    sources: dict[str, None] = field(default_factory=dict)  # the GM tensors that are loaded into it
    lives: list[Life] = field(default_factory=list)

    @property
    def lifetimes(self) -> list[list[float]]:
        """The start and the end, in µs, of each time during which it holds live data."""
        spans: list[list[float]] = []
        for start, end in sorted((life.start_us, life.end_us) for life in self.lives):
            if spans and start <= spans[-1][1]:
                spans[-1][1] = max(spans[-1][1], end)
            else:
                spans.append([start, end])
        return spans

    @property
    def label(self) -> str:
        """Its line, and what is loaded into it."""
        line = self.location.short if self.location else "never written"
        return line + f" ← {', '.join(self.sources)}" * bool(self.sources)

    def to_dict(self) -> dict[str, Any]:
        """Its entry in the JSON."""
        at = self.location
        return {
            "start": self.start,
            "size": self.size,
            "touched": size_of(self.touched),
            "is_allocated": self.is_allocated,
            "location": at and {"file": at.file, "line": at.line, "code": at.code},
            "sources": list(self.sources),
            "lifetimes_us": self.lifetimes,
        }


class MemoryUse:
    """One memory. Its tiles are those of all cores, and their lifetimes those of the fullest core."""

    def __init__(self, space: Space, capacity: int, log: MemoryLog, launches: Sequence[Launch]) -> None:
        self.capacity = capacity
        self._arenas = {arena for launch in launches for arena in launch.arenas}
        touches = [touch for touch in log.numbers if touch.region.allocation.space is space]
        allocations = [a for launch in launches for a in launch.allocations if a.space is space]
        self._allocated = {
            _identity(a): UsedRange(a.start, a.size, a.site.location, True)
            for a in allocations
            if self._is_tile(a)
        }
        self._marked_out = _marked_out(t for t in touches if not self._allocated_tile(t))
        self.touched: Blocks = 0
        for touch in touches:
            self._note(touch)
        self.fullest = self._follow_lives(space, log)
        self.tiles = sorted([*self._allocated.values(), *self._marked_out], key=lambda tile: tile.start)

    def to_dict(self) -> dict[str, Any]:
        """Its entry in the JSON."""
        return {
            "capacity": self.capacity,
            "touched": size_of(self.touched),
            "peak": self.fullest.peak,
            "peak_us": self.fullest.peak_us,
            "core": self.fullest.core,
            "allocations": [tile.to_dict() for tile in self.tiles],
        }

    def __str__(self) -> str:
        _, _, peak, peak_us = fullest = self.fullest
        sizes = f"{size_of(self.touched) / 1024:.4g} of {self.capacity / 1024:.4g} KiB touched"
        return sizes + f"; peak {peak / 1024:.4g} KiB live, on {fullest.core} at {peak_us:.2f} µs" * bool(
            peak
        )

    def _is_tile(self, allocation: Allocation) -> bool:
        return allocation.site is not NO_SITE and allocation not in self._arenas

    def _allocated_tile(self, touch: Touch) -> UsedRange | None:
        """Another core's write, or a pointer's access, belongs to the smallest tile that it starts in."""
        region = touch.region
        if region.allocation.owner is not None or touch.is_by_address:
            around = (tile for tile in self._allocated.values() if 0 <= region.start - tile.start < tile.size)
            return min(around, key=lambda tile: tile.size, default=None)
        return self._allocated[_identity(region.allocation)] if self._is_tile(region.allocation) else None

    def _tile_of(self, touch: Touch) -> UsedRange:
        region = touch.region
        if tile := self._allocated_tile(touch):
            return tile
        return self._marked_out[bisect_right(self._marked_out, region.start, key=lambda tile: tile.start) - 1]

    def _note(self, touch: Touch) -> None:
        tile, blocks = self._tile_of(touch), blocks_of(touch.region)
        if touch.is_by_address and tile.is_allocated:  # it may go on into other tiles
            for each in self._allocated.values():
                each.touched |= blocks & blocks_between(each.start, each.start + each.size)
        else:
            tile.touched |= blocks
        self.touched |= blocks
        if touch.is_write:
            tile.location = tile.location or touch.site.location
            tile.sources |= {touch.source: None} if touch.source else {}

    def _follow_lives(self, space: Space, log: MemoryLog) -> Liveness:
        """Of the cores that touch the same regions, only the busiest is followed."""
        touches, fullest = list(log.numbers), Liveness("", [], 0, 0.0)
        for launch in log.launches:
            by_work = sorted(launch[space].items(), key=lambda item: (len(item[1].numbers), -item[0].number))
            busiest = {frozenset(own.numbers): (core.name, own) for core, own in by_work}
            cores = [liveness(name, own, touches, self.capacity) for name, own in busiest.values()]
            cores.sort(key=lambda core: (-core.peak, -len(core.lives)))
            # A tile that the fullest core does not use gets its lifetimes from one that does.
            shown_from: dict[UsedRange, Liveness] = {}
            for core in cores:
                tiles = {write: self._tile_of(write) for write in {life.write for life in core.lives}}
                for life in core.lives:
                    if shown_from.setdefault(tiles[life.write], core) is core:
                        tiles[life.write].lives.append(life)
            fullest = max([fullest, *cores], key=lambda core: core.peak)
        return fullest


def _identity(allocation: Allocation) -> tuple[int, int, Location]:
    """The same for each launch of one kernel."""
    return allocation.start, allocation.size, allocation.site.location


def _marked_out(touches: Iterable[Touch]) -> list[UsedRange]:
    """Operands whose extents overlap belong to one tile."""
    tiles: list[UsedRange] = []
    for start, end in sorted({(touch.region.start, touch.region.end) for touch in touches}):
        if not tiles or start >= tiles[-1].start + tiles[-1].size:
            tiles.append(UsedRange(start - start % BLOCK_BYTES, 0, None, False))
        tiles[-1].size = max(tiles[-1].size, round_up(end, BLOCK_BYTES) - tiles[-1].start)
    return tiles
