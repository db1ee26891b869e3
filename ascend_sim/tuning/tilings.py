"""The tilings of a matmul kernel: all that are legal, or those that go with the user's tiles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ascend_sim.blocks.block.config import MmadConfig, tile_step
from ascend_sim.blocks.kernel.matmul import MatmulOptions
from ascend_sim.blocks.scheduler.swizzle import GemmIdentityBlockSwizzle
from ascend_sim.blocks.tile.shape import GemmShape
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import Space
from ascend_sim.jobs.arguments import convert, parameters
from ascend_sim.jobs.job import Job
from ascend_sim.layout.layout import round_up
from ascend_sim.tuning.candidates import Tiling

_SWIZZLES = [GemmIdentityBlockSwizzle(offset, direction) for offset in (3, 1) for direction in (0, 1)]
_LONGEST_SIDE = 4095  # of an mmad
_DEEPEST_L0, _DEEPEST_L1 = 4096, 8192


@dataclass
class Tilings:
    """Each row of `tiles` with each swizzle. `rejected` has the user's tiles that do not fit, and why."""

    tiles: np.ndarray  # M, N, K1 and K0
    swizzles: Sequence[GemmIdentityBlockSwizzle]
    rejected: list[dict[str, str]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.tiles) * len(self.swizzles)

    def at(self, row: int, swizzle: int) -> Tiling:
        m, n, k1, k0 = self.tiles[row].tolist()
        return Tiling(GemmShape(m, n, k1), GemmShape(m, n, k0), self.swizzles[swizzle])


def tile_row(l1_tile: GemmShape, l0_tile: GemmShape) -> list[int]:
    """A pair of tiles as a row of `Tilings.tiles`."""
    return [*l1_tile, l0_tile.k]


def tilings_of(job: Job, lists: Mapping[str, Sequence[Any]]) -> Tilings:
    """`lists` may have the user's values of `l1_tile`, `l0_tile` and `swizzle`. The others are open."""
    kernel, known = job.build(), parameters(job.kernel)
    assert isinstance(kernel, MatmulOptions)
    kernel.require_valid_problem()
    default = kernel.mmad_config(job.soc)
    l1_tiles, l0_tiles, swizzles = (
        list(dict.fromkeys(convert(name, known[name].annotation, value) for value in lists.get(name, ())))
        for name in Tiling._fields
    )
    swizzles = swizzles or list(dict.fromkeys([kernel.chosen_swizzle(), *_SWIZZLES]))
    if not l1_tiles and not l0_tiles:
        tiles = _legal_tiles(default, job.soc, kernel.problem)
        usual = tile_row(default.l1_tile, default.l0_tile)
        is_extra = not default.objection(job.soc) and not (tiles == usual).all(axis=1).any()
        return Tilings(np.vstack([tiles, usual]) if is_extra else tiles, swizzles)

    kept, rejected = [], []
    for pairs in _pairs_for_each(l1_tiles, l0_tiles, tile_step(default.dtype), kernel.problem.k):
        refused = []
        for l1, l0 in pairs:
            if objection := replace(default, l1_tile=l1, l0_tile=l0).objection(job.soc):
                refused.append({"l1_tile": str(l1), "l0_tile": str(l0), "reason": objection})
            else:
                kept.append(tile_row(l1, l0))
        # The user hears of every pair that they named, and of a tile that nothing goes with.
        if l1_tiles and l0_tiles:
            rejected += refused
        elif len(refused) == len(pairs):
            rejected.append(refused[0])
    return Tilings(np.array(kept, int).reshape(-1, 4), swizzles, rejected)


def _pairs_for_each(
    l1_tiles: list[GemmShape], l0_tiles: list[GemmShape], step: int, k: int
) -> list[list[tuple[GemmShape, GemmShape]]]:
    """For each tile that the user named, the pairs of an L1 and an L0 tile that it could be in."""

    def depths(least: int, most: int) -> range:
        return range(least, max(least, most) + 1, step)

    if not l1_tiles:
        deepest = min(round_up(k, step), _DEEPEST_L1)
        return [[(l0._replace(k=k1), l0) for k1 in depths(l0.k, deepest)] for l0 in l0_tiles]
    if not l0_tiles:
        return [[(l1, l1._replace(k=k0)) for k0 in depths(step, min(l1.k, _DEEPEST_L0))] for l1 in l1_tiles]
    # An L1 tile with no L0 tile of its M×N takes the first, and is then rejected with the reason.
    return [[(l1, l0) for l0 in l0_tiles if l0[:2] == l1[:2]] or [(l1, l0_tiles[0])] for l1 in l1_tiles]


def _legal_tiles(config: MmadConfig, soc: Soc, problem: GemmShape) -> np.ndarray:
    """All that fit, but for those larger than the problem, which only repeat a smaller one."""
    step, policy, width = tile_step(config.dtype), config.policy, config.dtype.itemsize
    most_m, most_n, most_k = (round_up(size, step) for size in problem)

    def up_to(*limits: int) -> range:
        return range(step, min(limits) + 1, step)

    rows = [np.zeros((0, 4), int)]
    for m in up_to(most_m, _LONGEST_SIDE):
        for n in up_to(most_n, _LONGEST_SIDE, soc.capacity(Space.L0C) // (4 * policy.l0c_stages * m)):
            room_l1 = soc.capacity(Space.L1) // ((policy.l1a_stages * m + policy.l1b_stages * n) * width)
            room_a = soc.capacity(Space.L0A) // (policy.l0a_stages * m * width)
            room_b = soc.capacity(Space.L0B) // (policy.l0b_stages * n * width)
            depths = np.meshgrid(up_to(most_k, room_l1), up_to(room_a, room_b), indexing="ij")
            k1, k0 = np.array(depths, int).reshape(2, -1)
            rows.append(np.column_stack(np.broadcast_arrays(m, n, k1, k0))[k0 <= k1])
    return np.concatenate(rows)
