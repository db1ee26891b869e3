"""What each round will ask of L2, found without timing it."""

from collections import deque
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

from ascend_sim.engine.l2 import L2Cache
from ascend_sim.engine.memory_system import Traffic
from ascend_sim.engine.steady.pattern import Pattern
from ascend_sim.hardware.soc import Soc
from ascend_sim.instructions.template import Op

# How far a round's demand may lie outside what has been timed. Sharing costs much less than a miss.
DEMAND_SLACK = np.array([0.002, 0.002, 0.002, 0.025])
UNSHARED = 3  # its place in a demand
_STEPS_AT_ONCE = 4  # transfers of each core that count as simultaneous
_MOST_OWED = 50_000


class Round(NamedTuple):
    """One round's ops, and what L2 will make of them.

    `demand` holds the shares of its lines that loads miss, that stores miss and that are written
    back, and the share of its transfers whose tile no other core moves at about the same time.
    """

    ops: Pattern
    transfers: list[Op]
    demand: np.ndarray
    traffic: Traffic
    allocated: int  # bytes that it brings into L2

    def count_in(self, total: Traffic) -> None:
        """For a round that the memory system will not see."""
        own = self.traffic
        total.loaded += own.loaded
        total.stored += own.stored
        total.loaded_from_l2 += own.loaded_from_l2
        total.hbm_read += own.hbm_read
        total.hbm_written += own.hbm_written
        for all_tiles, own_tiles in ((total.loads, own.loads), (total.stores, own.stores)):
            for site, tiles in own_tiles.items():
                all_tiles[site] |= tiles


def _bypasses(op: Op) -> bool:
    return op.tensors[op.template.gm_operand].l2_bypass


def _touch(l2: L2Cache, ops: Iterable[Op], now: float) -> None:
    for op in ops:
        if transfer := op.template.transfer:
            l2.access(op.tile, now, transfer.is_store, _bypasses(op))


class Forecast:
    """Runs rounds through a copy of L2. `outstanding` are the ops that come before the first."""

    def __init__(self, l2: L2Cache, pattern: Pattern, outstanding: Iterable[Op]) -> None:
        self._l2 = l2.copy()
        _touch(self._l2, outstanding, 0)
        self._at_once = _STEPS_AT_ONCE * len(pattern)
        self._order = _interleaved(pattern)

    def of(self, ops: Pattern) -> Round:
        """Give it each round once, in order."""
        in_a_row = list(chain.from_iterable(ops.values()))
        transfers = [in_a_row[place] for place in self._order]
        access, line_bytes, traffic = self._l2.access, self._l2.line_bytes, Traffic()
        touched = loads_missed = stores_missed = allocated = 0
        evicted = 0.0
        for op in transfers:
            transfer, bypass = op.template.transfer, _bypasses(op)
            assert transfer is not None
            lines, missed, written_back, _ = access(op.tile, 0, transfer.is_store, bypass)
            touched += lines
            evicted += written_back
            allocated += 0 if bypass else missed
            if transfer.is_store:
                stores_missed += missed
                traffic.stored += transfer.size
                traffic.stores[op.site].add(op.tile)
                traffic.hbm_read += missed * line_bytes if op.template.atomic else 0
                traffic.hbm_written += bypass * transfer.bus_bytes
            else:
                loads_missed += missed
                traffic.loaded += transfer.size
                traffic.loads[op.site].add(op.tile)
                traffic.loaded_from_l2 += transfer.size * (1 - missed / lines)
                traffic.hbm_read += transfer.bus_bytes * missed / lines if bypass else missed * line_bytes
        traffic.hbm_written += evicted * line_bytes
        written = traffic.hbm_written / line_bytes
        shares = [lines / touched for lines in (loads_missed, stores_missed, written)]
        demand = np.array([*shares, self._share_unshared(transfers)])
        return Round(ops, transfers, demand, traffic, allocated * line_bytes)

    def _share_unshared(self, transfers: list[Op]) -> float:
        tiles, step = [op.tile for op in transfers], self._at_once
        return sum(len(set(tiles[first : first + step])) for first in range(0, len(tiles), step)) / len(tiles)


def _interleaved(pattern: Pattern) -> list[int]:
    """The places of the transfers among all cores' ops, in the order of cores that keep step."""
    ranked, first = [], 0
    for ops in pattern.values():
        own = [place for place, op in enumerate(ops, first) if op.template.transfer]
        ranked += [(rank / len(own), place) for rank, place in enumerate(own)]
        first += len(ops)
    return [place for _, place in sorted(ranked)]


class CatchUp:
    """Brings the engine's own L2 past the rounds that are left out."""

    def __init__(self, l2: L2Cache, soc: Soc, now: float) -> None:
        self._l2 = l2
        self._now = now
        self._capacity = soc.l2.capacity_mib * 2**20
        self._owed: deque[tuple[list[Op], int]] = deque()
        self._allocated = 0

    def add(self, left_out: Round) -> None:
        """A round whose lines the later ones will all push out again is forgotten."""
        owed = self._owed
        owed.append((left_out.transfers, left_out.allocated))
        self._allocated += left_out.allocated
        while self._allocated - owed[0][1] >= self._capacity:
            self._allocated -= owed.popleft()[1]
        if len(owed) * len(left_out.transfers) > _MOST_OWED:
            self.apply()

    def apply(self) -> None:
        """Call it before the engine goes on."""
        while self._owed:
            _touch(self._l2, self._owed.popleft()[0], self._now)
        self._allocated = 0
