"""Chooses which tilings to simulate."""

from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import numpy as np

from ascend_sim.blocks.kernel.matmul import MatmulOptions
from ascend_sim.jobs.job import Job
from ascend_sim.tuning.candidates import Setting
from ascend_sim.tuning.estimate import estimate
from ascend_sim.tuning.tilings import Tilings, tile_row

_MOST_BY_DEFAULT, _LEAST_BY_DEFAULT = 240, 12
# Past this many operations a launch, the default budget falls so that a search takes no longer.
_OPS_OF_A_SMALL_LAUNCH = 30_000
_BATCH = 24
_LEADERS = 4
# The columns of M, N, K1 and K0 that a neighbour keeps.
_KEPT_BY_NEIGHBOURS = ((0, 1, 2), (0, 1, 3), (0, 1), (0,), (1,))


class _Place(NamedTuple):
    row: int  # of the tiles
    swizzle: int


class TileSearch:
    """Half the budget goes to the best estimates, and the rest to the neighbours of the fastest so far."""

    def __init__(self, job: Job, tilings: Tilings, budget: int | None, rivals: int = 1) -> None:
        """The default budget is shared between `rivals` searches."""
        kernel = job.build()
        assert isinstance(kernel, MatmulOptions)
        self._kernel = kernel
        self._soc = job.soc
        self._tilings = tilings
        self._places: dict[_Place, Setting] = {}  # of those that have been chosen
        self._order = np.arange(len(tilings.tiles))
        self.times: dict[Setting, float] = {}
        self.size = self.usual_budget = len(tilings)
        if self.size and (budget is None or budget < self.size):
            cycles, operations = estimate(job, tilings.tiles)
            self._order = np.argsort(cycles, kind="stable")
            cost = max(1, operations[self._order[:_MOST_BY_DEFAULT]].mean() / _OPS_OF_A_SMALL_LAUNCH)
            self.usual_budget = min(self.size, max(_LEAST_BY_DEFAULT, int(_MOST_BY_DEFAULT / cost / rivals)))
        self.budget = min(budget or self.usual_budget, self.size)

    def next_batch(self) -> list[Setting]:
        room = self.budget - len(self._places)
        if self.budget == self.size:
            places = self._by_estimate()
        elif not self._places:
            places, room = chain(self._kernels_own(), self._best_of_each_family()), max(1, room // 2)
        else:
            places, room = chain(self._around_leaders(), self._by_estimate()), min(room, _BATCH)
        batch: list[Setting] = []
        for place in places:
            if len(batch) == room:
                break
            if place not in self._places:
                batch.append(self._places.setdefault(place, Setting(self._tilings.at(*place))))
        return batch

    def _family(self, row: int) -> tuple[int, ...]:
        return tuple(self._tilings.tiles[row, :2].tolist())

    def _by_estimate(self) -> Iterator[_Place]:
        swizzles = range(len(self._tilings.swizzles))
        return (_Place(row, swizzle) for row in self._order.tolist() for swizzle in swizzles)

    def _kernels_own(self) -> Iterator[_Place]:
        """So that the table shows what tuning gains, and never loses to the default."""
        config = self._kernel.mmad_config(self._soc)
        is_own = (self._tilings.tiles == tile_row(config.l1_tile, config.l0_tile)).all(axis=1)
        return (_Place(row, 0) for row in np.flatnonzero(is_own).tolist())

    def _best_of_each_family(self) -> Iterator[_Place]:
        _, firsts = np.unique(self._tilings.tiles[self._order, :2], axis=0, return_index=True)
        return (_Place(row, 0) for row in self._order[np.sort(firsts)].tolist())

    def _around_leaders(self) -> Iterator[_Place]:
        """One leader a family, or near-equal depths of one M×N would take all the places."""
        leaders: dict[tuple[int, ...], _Place] = {}
        for place in sorted(self._places, key=lambda place: (self.times[self._places[place]], place)):
            leaders.setdefault(self._family(place.row), place)
        first, *others = islice(leaders.values(), _LEADERS)
        ways = [way for leader in (first, *others) for way in self._neighbours(leader)]
        # The estimate knows nothing of swizzles, so the fastest tries them all first, given room.
        swizzles = self._swizzles_of(first) if self.budget >= _LEAST_BY_DEFAULT else ()
        return chain(swizzles, filter(None, chain.from_iterable(zip_longest(*ways))))

    def _swizzles_of(self, place: _Place) -> Iterator[_Place]:
        """None for a single row or column of tiles, which every swizzle walks in the same order."""
        is_a_line = (self._tilings.tiles[place.row, :2] >= self._kernel.problem[:2]).any()
        return (_Place(place.row, swizzle) for swizzle in range(len(self._tilings.swizzles)) if not is_a_line)

    def _neighbours(self, leader: _Place) -> Iterator[Iterator[_Place]]:
        """For each way to vary the leader, the untried results, the most promising first."""
        tiles = self._tilings.tiles
        yield self._untried(self._swizzles_of(leader))
        same = tiles[self._order] == tiles[leader.row]
        for kept in _KEPT_BY_NEIGHBOURS:
            alike = self._order[same[:, kept].all(axis=1)].tolist()
            yield self._untried(_Place(other, leader.swizzle) for other in alike)

    def _untried(self, places: Iterator[_Place]) -> Iterator[_Place]:
        return islice((place for place in places if place not in self._places), _BATCH)
