"""A closed-form guess at each tiling's cycles, from the simulator's cost formulas, to order the search."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ascend_sim.arch import generation_of
from ascend_sim.blocks.block.phases import FLAGS_IN_K_TILE, FLAGS_IN_STEP
from ascend_sim.blocks.kernel.matmul import MatmulOptions
from ascend_sim.blocks.tile import scalar_code
from ascend_sim.engine.memory_system import hbm_byte_cycles
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.requests import (
    LINE,
    Requests,
    cut,
    hit_latency_cycles,
    l2_byte_cycles,
    load_cycles,
    missing_load_cycles,
    store_cycles,
)
from ascend_sim.jobs.job import Job
from ascend_sim.layout.dtypes import float32
from ascend_sim.layout.layout import Format, round_up

_SAMPLE_ROWS = 64


def estimate(job: Job, tiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For rows of M, N, K1 and K0: the cycles, and the instructions that a simulation would take."""
    kernel, soc = job.build(), job.soc
    assert isinstance(kernel, MatmulOptions)
    (m, n, k), width = kernel.problem, kernel.dtype.itemsize
    cores = job.cores or soc.chip.cube_cores
    rows, cols, k1, k0 = np.minimum(tiles, (m, n, k, k)).T
    tasks = kernel.batches * np.ceil(m / rows) * np.ceil(n / cols)
    k_tiles = np.ceil(k / k1)
    steps = k // k1 * np.ceil(k1 / k0) + np.ceil(k % k1 / k0)

    def each_row(
        lengths: np.ndarray, leading: int, price: Callable[[Requests], float], *, converts: bool
    ) -> np.ndarray:
        """Cycles for one row of each length, averaged over the alignments that tiles will have."""
        unique, places = np.unique(lengths * width, return_inverse=True)
        pitches = (
            size if kernel.pads_operands and leading % 256 else leading * width for size in unique.tolist()
        )
        cuts = (
            cut(0, _SAMPLE_ROWS, size, round_up(size, LINE) + LINE + math.gcd(size, pitch, LINE), converts)
            for size, pitch in zip(unique.tolist(), pitches, strict=True)
        )
        return np.array([price(requests) for requests in cuts])[places] / _SAMPLE_ROWS

    def loading(formula: Callable[..., float]) -> np.ndarray:
        def into_l1(lengths: np.ndarray, leading: int, converts: bool = True) -> np.ndarray:
            price = partial(formula, soc, into=Space.L1, converts=converts)
            return each_row(lengths, leading, price, converts=converts)

        a = k * into_l1(rows, m) if kernel.layout_a is Format.COL else None
        b = k * into_l1(cols, n) if kernel.layout_b is Format.ROW else None
        along_k = k / k1 * into_l1(k1, k)
        if kernel.layout_b is Format.ZN:
            b = cols * k / k1 / 16 * into_l1(16 * k1, LINE, converts=False)
        return (rows * along_k if a is None else a) + (cols * along_k if b is None else b)

    formulas, chip = generation_of(soc).formulas, generation_of(soc).architecture
    down, across, depth = np.ceil(rows / 16), np.ceil(cols / 16), k * width / 32
    cube = steps * formulas.mmad_cycles(soc, down * across * depth / steps, kernel.dtype == float32)
    of_a, of_b = (1, 1) if chip.loads_rectangles else (down, np.ceil(k0 / 16))
    to_l0 = formulas.load_data_cycles(soc, 512 * down * depth, steps * of_a, Space.L0A, False)
    to_l0 = to_l0 + formulas.load_data_cycles(soc, 512 * across * depth, steps * of_b, Space.L0B, False)
    scalar = soc.scalar
    declared = (kernel.policy or kernel.default_policy).code
    loads = scalar_code.bands(chip, kernel.dtype, kernel.layout_a, kernel.layout_b, rows, k0)
    code = steps * scalar_code.step_slots(declared, loads) + k_tiles * declared.k_tile.slots
    flags = steps * FLAGS_IN_STEP + k_tiles * FLAGS_IN_K_TILE
    issue = (
        code * scalar.code_cycles
        + flags * scalar.flag_issue_cycles
        + steps * (scalar.mmad_issue_cycles + loads * scalar.load_issue_cycles)
        + 2 * k_tiles * scalar.copy_issue_cycles
    )
    # Two slots hide one hand-over's latency behind the other's work, if that is long enough.
    handing = (
        cube + to_l0 + steps * (soc.mte1.latency_cycles + soc.cube.latency_cycles + 2 * soc.sync.flag_cycles)
    ) / 2
    computing = np.maximum.reduce([cube, to_l0, issue, handing])
    storing = rows * each_row(cols, n, partial(store_cycles, soc, elements=1), converts=False)

    def task(load: np.ndarray, latency: float) -> np.ndarray:
        return np.maximum.reduce([computing, load, (computing + load + k_tiles * latency) / 2]) + storing

    hit, miss = loading(load_cycles), loading(missing_load_cycles)
    warm = task(hit, hit_latency_cycles(soc, converts=True))
    first = task(miss, soc.hbm.latency_cycles + soc.dma.nd2nz_miss_cycles) if job.l2 != "warm" else warm
    fullness = kernel.batches * m * n / (tasks * rows * cols)
    cycles = (
        first
        + (np.ceil(tasks / cores) - 1) * warm * np.sqrt(fullness)
        + np.minimum(miss, computing) / k_tiles
    )
    through_l2 = tasks * (rows + cols) * k * width * l2_byte_cycles(soc)
    through_hbm = kernel.batches * (m + n) * k * width * hbm_byte_cycles(soc) * (job.l2 != "warm")
    floor = np.maximum(through_l2, through_hbm)
    operations = tasks * (flags + 3 * steps + 2 * k_tiles)  # a step has two runs of loads and an mmad
    # Whichever is the bound, the last core's share of the other is left over at the end.
    return np.maximum(cycles, floor) + np.minimum(cycles, floor) / cores, operations
