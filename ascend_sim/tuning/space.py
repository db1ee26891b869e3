"""The candidates of a sweep: every combination of the user's lists, with the legal tilings of each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from ascend_sim.blocks.block.config import MmadConfig, tile_step
from ascend_sim.blocks.kernel.matmul import MatmulOptions
from ascend_sim.blocks.scheduler.swizzle import GemmIdentityBlockSwizzle
from ascend_sim.blocks.tile.shape import GemmShape
from ascend_sim.common.errors import UsageError
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import Space
from ascend_sim.jobs.arguments import convert, parameters
from ascend_sim.jobs.catalog import KernelLike, find_kernel
from ascend_sim.jobs.job import Job
from ascend_sim.layout.layout import round_up
from ascend_sim.runtime.kernel import Kernel

_SWIZZLES = [GemmIdentityBlockSwizzle(offset, direction) for offset in (3, 1) for direction in (0, 1)]
_TILING = ("l1_tile", "l0_tile", "swizzle")
_MOST_COMBINATIONS = 100_000

# A row of `tiles`, and a place in `swizzles`.
Choice = tuple[int, int]


@dataclass
class Variant:
    """One combination of everything but the tiling. A kernel without tiles has the one empty tiling."""

    job: Job
    labels: dict[str, Any]
    tiles: np.ndarray = field(default_factory=lambda: np.zeros((1, 0), int))  # M, N, K1 and K0
    swizzles: Sequence[GemmIdentityBlockSwizzle | None] = (None,)
    rejected: list[dict[str, Any]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.tiles) * len(self.swizzles)

    def tiling(self, choice: Choice) -> dict[str, Any]:
        if not self.tiles.size:
            return {}
        m, n, k1, k0 = self.tiles[choice[0]].tolist()
        return {
            "l1_tile": GemmShape(m, n, k1),
            "l0_tile": GemmShape(m, n, k0),
            "swizzle": self.swizzles[choice[1]],
        }

    def candidate(self, choice: Choice) -> Job:
        return replace(self.job, arguments=self.job.arguments | self.tiling(choice))


def alternatives(value: Any) -> list[Any]:
    """A list or a range holds alternatives. Anything else, a tuple too, is one value."""
    values = list(value) if isinstance(value, list | range) else [value]
    if not values:
        raise UsageError("a list of alternatives is empty")
    return values


def variants(
    kernels: KernelLike | list[KernelLike], args: Sequence[Any], options: Mapping[str, Any]
) -> Iterator[Variant]:
    lists = {name: alternatives(value) for name, value in options.items() if value is not None}
    shapes, kernels = [alternatives(arg) for arg in args], alternatives(kernels)
    if len(kernels) * np.prod([float(len(v)) for v in (*shapes, *lists.values())]) > _MOST_COMBINATIONS:
        raise UsageError(f"the lists make more than {_MOST_COMBINATIONS:,} combinations; shorten them")
    for kernel in kernels:
        kernel_type = type(kernel) if isinstance(kernel, Kernel) else find_kernel(kernel)
        has_tiles = issubclass(kernel_type, MatmulOptions)
        others = {name: values for name, values in lists.items() if not (has_tiles and name in _TILING)}
        for shape, values in product(product(*shapes), product(*others.values())):
            job = Job.make(kernel, shape, dict(zip(others, values, strict=True)))
            settings = {
                "soc": job.soc.name,
                "cores": job.cores,
                "l2": job.l2,
                "seed": job.seed,
                "auto_sync": job.auto_sync,
            }
            positions = zip(job.arguments, shapes, strict=False)
            varied = [name for name, listed in (*positions, *others.items()) if len(listed) > 1]
            labels = {name: _label((settings | job.arguments)[name]) for name in varied}
            variant = Variant(job, {"kernel": job.kernel.name, **labels})
            if has_tiles:
                known = parameters(kernel_type)
                given = {
                    n: [convert(n, known[n].annotation, v) for v in lists[n]] for n in _TILING if n in lists
                }
                _add_tilings(variant, given)
            yield variant


def _label(value: Any) -> Any:
    return value if isinstance(value, int | float) else str(value)


def _add_tilings(variant: Variant, given: Mapping[str, list[Any]]) -> None:
    kernel, soc = variant.job.build(), variant.job.soc
    assert isinstance(kernel, MatmulOptions)
    kernel.require_valid_problem()
    default = kernel.mmad_config(soc)
    variant.swizzles = list(dict.fromkeys(given.get("swizzle") or [kernel.chosen_swizzle(), *_SWIZZLES]))
    l1_tiles, l0_tiles = (list(dict.fromkeys(given.get(name, []))) for name in ("l1_tile", "l0_tile"))
    if not l1_tiles and not l0_tiles:
        tiles = _legal_tiles(default, soc, kernel.problem)
        usual = [*default.l1_tile, default.l0_tile.k]
        is_extra = not default.objection(soc) and not (tiles == usual).all(axis=1).any()
        variant.tiles = np.vstack([tiles, usual]) if is_extra else tiles
        return

    step, kept = tile_step(default.dtype), []
    if l1_tiles:
        groups = [
            [(l1, l0) for l0 in l0_tiles if l0[:2] == l1[:2]]
            or [(l1, l0) for l0 in l0_tiles[:1]]
            or [(l1, l1._replace(k=k0)) for k0 in range(step, max(step, min(l1.k, 4096)) + 1, step)]
            for l1 in l1_tiles
        ]
    else:
        deepest = round_up(kernel.problem.k, step)
        groups = [
            [(l0._replace(k=k1), l0) for k1 in range(l0.k, max(l0.k, min(deepest, 8192)) + 1, step)]
            for l0 in l0_tiles
        ]
    for pairs in groups:
        objections = [replace(default, l1_tile=l1, l0_tile=l0).objection(soc) for l1, l0 in pairs]
        kept += [[*l1, l0.k] for (l1, l0), objection in zip(pairs, objections, strict=True) if not objection]
        # The user hears of every pair that they named, and of a tile that nothing goes with.
        told = len(pairs) if l1_tiles and l0_tiles else all(objections)
        variant.rejected += [
            {**variant.labels, "l1_tile": str(l1), "l0_tile": str(l0), "reason": objection}
            for (l1, l0), objection in zip(pairs[:told], objections, strict=False)
            if objection
        ]
    variant.tiles = np.array(kept, int).reshape(-1, 4)


def _legal_tiles(config: MmadConfig, soc: Soc, problem: GemmShape) -> np.ndarray:
    """All that fit, but for those larger than the problem, which only repeat a smaller one."""
    step, policy, width = tile_step(config.dtype), config.policy, config.dtype.itemsize
    most_m, most_n, most_k = (round_up(size, step) for size in problem)
    rows = [np.zeros((0, 4), int)]
    for m in range(step, min(most_m, 4095) + 1, step):
        for n in range(
            step, min(most_n, 4095, soc.capacity(Space.L0C) // (4 * policy.l0c_stages * m)) + 1, step
        ):
            most_k1 = min(
                most_k, soc.capacity(Space.L1) // ((policy.l1a_stages * m + policy.l1b_stages * n) * width)
            )
            room_a = soc.capacity(Space.L0A) // (policy.l0a_stages * m * width)
            room_b = soc.capacity(Space.L0B) // (policy.l0b_stages * n * width)
            k1, k0 = np.mgrid[
                step : most_k1 + 1 : step, step : max(step, min(room_a, room_b) + 1) : step
            ].reshape(2, -1)
            rows.append(np.column_stack(np.broadcast_arrays(m, n, k1, k0))[k0 <= k1])
    return np.concatenate(rows)
