"""A closed-form guess at each tiling's cycles, from the simulator's cost formulas, to order the search."""

import math
from collections.abc import Callable

import numpy as np

from ascend_sim.arch.a2.legacy.load_data import load_data_cycles
from ascend_sim.arch.a2.legacy.mmad import mmad_cycles
from ascend_sim.blocks.matmul_kernel import MatmulOptions
from ascend_sim.engine.memory_system import hbm_byte_cycles
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.requests import (
    LINE,
    cut,
    l2_byte_cycles,
    load_cycles,
    missing_load_cycles,
    store_cycles,
)
from ascend_sim.jobs.job import Job
from ascend_sim.layout.dtypes import float32
from ascend_sim.layout.layout import Format

_SAMPLE_ROWS = 64
_OPS_A_STEP = 9


def estimate(job: Job, tiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For rows of M, N, K1 and K0: the cycles, and the operations that a simulation would take."""
    kernel, soc = job.build(), job.soc
    assert isinstance(kernel, MatmulOptions)
    (m, n, k), width = kernel.problem, kernel.dtype.itemsize
    cores = job.cores or soc.chip.cube_cores
    rows, cols, k1, k0 = np.minimum(tiles, (m, n, k, k)).T
    tasks = kernel.batches * np.ceil(m / rows) * np.ceil(n / cols)
    k_tiles = np.ceil(k / k1)
    steps = k // k1 * np.ceil(k1 / k0) + np.ceil(k % k1 / k0)

    def each_row(
        lengths: np.ndarray, leading: int, formula: Callable[..., float], *args: object
    ) -> np.ndarray:
        """Cycles for one row of each length, averaged over the alignments that tiles will have."""
        unique, places = np.unique(lengths * width, return_inverse=True)
        pitches = (
            size if kernel.pads_operands and leading % 256 else leading * width for size in unique.tolist()
        )
        cuts = (
            cut(0, _SAMPLE_ROWS, size, math.gcd(size, pitch, LINE), args[-1] is True)
            for size, pitch in zip(unique.tolist(), pitches, strict=True)
        )
        return np.array([formula(soc, requests, *args) for requests in cuts])[places] / _SAMPLE_ROWS

    def loading(formula: Callable[..., float]) -> np.ndarray:
        a = k * each_row(rows, m, formula, Space.L1, True) if kernel.layout_a is Format.COL else None
        b = k * each_row(cols, n, formula, Space.L1, True) if kernel.layout_b is Format.ROW else None
        along_k = k / k1 * each_row(k1, k, formula, Space.L1, True)
        if kernel.layout_b is Format.ZN:
            b = cols * k / k1 / 16 * each_row(16 * k1, LINE, formula, Space.L1, False)
        return (rows * along_k if a is None else a) + (cols * along_k if b is None else b)

    down, across, depth = np.ceil(rows / 16), np.ceil(cols / 16), k * width / 32
    cube = steps * mmad_cycles(soc, down * across * depth / steps, kernel.dtype == float32)
    to_l0 = load_data_cycles(soc, 512 * down * depth, steps * down, Space.L0A, False)
    to_l0 = to_l0 + load_data_cycles(soc, 512 * across * depth, steps * np.ceil(k0 / 16), Space.L0B, False)
    scalar = soc.scalar
    issue = steps * (
        scalar.tile_issue_cycles + 6 * scalar.flag_issue_cycles + (down + 1) * scalar.load_issue_cycles
    )
    # Two slots hide one hand-over's latency behind the other's work, if that is long enough.
    handing = (
        cube + to_l0 + steps * (soc.mte1.latency_cycles + soc.cube.latency_cycles + 2 * soc.sync.flag_cycles)
    ) / 2
    computing = np.maximum.reduce([cube, to_l0, issue, handing])
    storing = rows * each_row(cols, n, store_cycles, 1)

    def task(load: np.ndarray, latency: float) -> np.ndarray:
        return np.maximum.reduce([computing, load, (computing + load + k_tiles * latency) / 2]) + storing

    hit, miss = loading(load_cycles), loading(missing_load_cycles)
    warm = task(hit, soc.l2.latency_cycles)
    first = task(miss, soc.hbm.latency_cycles) if job.l2 == "cold" else warm
    fullness = kernel.batches * m * n / (tasks * rows * cols)
    cycles = (
        first
        + (np.ceil(tasks / cores) - 1) * warm * np.sqrt(fullness)
        + np.minimum(miss, computing) / k_tiles
    )
    through_l2 = tasks * (rows + cols) * k * width * l2_byte_cycles(soc)
    through_hbm = kernel.batches * (m + n) * k * width * hbm_byte_cycles(soc) * (job.l2 == "cold")
    floor = np.maximum(through_l2, through_hbm)
    # Where shared bandwidth is the bound, the cores' own time still breaks the tie.
    return np.maximum(cycles, floor) + 0.05 * cycles, tasks * (_OPS_A_STEP * steps + 12 * k_tiles)
