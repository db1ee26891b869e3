"""Chooses which tilings to simulate. It counts simulations, not seconds, so a sweep always repeats."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, zip_longest

import numpy as np

from ascend_sim.blocks.kernel.matmul import MatmulOptions
from ascend_sim.tuning.estimate import estimate
from ascend_sim.tuning.space import Choice, Variant

_MOST_BY_DEFAULT, _LEAST_BY_DEFAULT = 240, 8
# Past this many operations a launch, the default budget falls with their square root.
_OPS_OF_A_SMALL_LAUNCH = 30_000
_BATCH = 24
_LEADERS = 4
_PER_FAMILY = 2
# The columns of M, N, K1 and K0 that a neighbour keeps.
_KEPT_BY_NEIGHBOURS = ((0, 1, 2), (0, 1, 3), (0, 1), (0,), (1,))


class Search:
    """Half the budget goes to the best estimates, and the rest to the neighbours of the fastest so far."""

    def __init__(self, variant: Variant, budget: int | None, rivals: int) -> None:
        self.variant = variant
        self.times: dict[Choice, float] = {}  # infinite for a candidate that failed
        self._order = np.arange(len(variant.tiles))
        if variant.tiles.size and (budget is None or budget < len(variant)):
            cycles, operations = estimate(variant.job, variant.tiles)
            self._order = np.argsort(cycles, kind="stable")
            size = max(1, operations[self._order[:_MOST_BY_DEFAULT]].mean() / _OPS_OF_A_SMALL_LAUNCH)
            budget = budget or max(_LEAST_BY_DEFAULT, int(_MOST_BY_DEFAULT / size**0.5 / rivals))
        self.budget = min(budget or 1, len(variant))

    def next_batch(self) -> list[Choice]:
        room = self.budget - len(self.times)
        if self.budget == len(self.variant):
            choices = self._by_estimate()
        elif not self.times:
            choices, room = chain(self._kernels_own(), self._best_of_each_family()), max(1, room // 2)
        else:
            leaders = sorted(self.times, key=lambda choice: (self.times[choice], choice))
            # One leader a family, or near-equal depths of one M×N would take all the places.
            families = {self._family(choice[0]): choice for choice in reversed(leaders)}
            nearby = [
                n
                for leader in sorted(families.values(), key=leaders.index)[:_LEADERS]
                for n in self._neighbours(leader)
            ]
            choices = chain(filter(None, chain.from_iterable(zip_longest(*nearby))), self._by_estimate())
            room = min(room, _BATCH)
        batch: dict[Choice, None] = {}
        for choice in choices:
            if len(batch) == room:
                break
            if choice not in self.times:
                batch[choice] = None
        return list(batch)

    def _family(self, row: int) -> tuple[int, ...]:
        return tuple(self.variant.tiles[row, :2].tolist())

    def _by_estimate(self) -> Iterator[Choice]:
        return (
            (row, swizzle) for row in self._order.tolist() for swizzle in range(len(self.variant.swizzles))
        )

    def _kernels_own(self) -> Iterator[Choice]:
        """So that the table shows what tuning gains, and never loses to the default."""
        kernel = self.variant.job.build()
        assert isinstance(kernel, MatmulOptions)
        config = kernel.mmad_config(self.variant.job.soc)
        is_own = (self.variant.tiles == [*config.l1_tile, config.l0_tile.k]).all(axis=1)
        return ((row, 0) for row in np.flatnonzero(is_own).tolist())

    def _best_of_each_family(self) -> Iterator[Choice]:
        seen: Counter[tuple[int, ...]] = Counter()
        for row in self._order.tolist():
            seen[family := self._family(row)] += 1
            if seen[family] <= _PER_FAMILY:
                yield row, 0

    def _neighbours(self, leader: Choice) -> Iterator[Iterator[Choice]]:
        """For each way to vary the leader, the untried results, the most promising first."""
        (row, swizzle), tiles = leader, self.variant.tiles
        yield ((row, other) for other in range(len(self.variant.swizzles)) if (row, other) not in self.times)
        same = tiles[self._order] == tiles[row]
        for kept in _KEPT_BY_NEIGHBOURS:
            alike = self._order[same[:, kept].all(axis=1)].tolist()
            yield islice(((other, swizzle) for other in alike if (other, swizzle) not in self.times), _BATCH)
