"""Sets of bytes that many regions make together."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from ascend_sim.hardware.units import BLOCK_BYTES
from ascend_sim.layout.region import Dims, Region, merged, run_starts

# Part of an on-core memory, with a bit for each 32 B block. Unions and intersections are | and &.
Blocks = int


@lru_cache(maxsize=8192)
def blocks_of(region: Region) -> Blocks:
    """The blocks that an on-core region touches."""
    if not region.dims:
        return blocks_between(region.start, region.end)
    lines = region.lines(BLOCK_BYTES)
    first = int(lines[0])
    bits = np.zeros(lines[-1] - first + 1, bool)
    bits[lines - first] = True
    return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little") << first


def blocks_between(start: int, end: int) -> Blocks:
    """The blocks that hold bytes `start` to `end`."""
    return (1 << -(-end // BLOCK_BYTES)) - (1 << start // BLOCK_BYTES)


def size_of(blocks: Blocks) -> int:
    """In bytes."""
    return blocks.bit_count() * BLOCK_BYTES


def byte_range(blocks: Blocks) -> tuple[int, int]:
    """From the first byte of the lowest block to the end of the highest."""
    lowest = (blocks & -blocks).bit_length() - 1
    return lowest * BLOCK_BYTES, blocks.bit_length() * BLOCK_BYTES


def distinct_bytes(regions: Iterable[Region]) -> int:
    """How many bytes of one memory lie in at least one of the regions."""
    alike: dict[Dims, list[tuple[int, int]]] = defaultdict(list)
    for region in regions:
        alike[region.dims].append((region.start, region.start + region.run))
    runs = []
    for dims, first_runs in alike.items():
        # Tiles that lie side by side are joined first, so that a matrix costs its bands and not its rows.
        joined = _joined(np.array(first_runs))
        for start, end in joined.tolist() if dims else ():
            run, kept, _ = merged(end - start, dims)
            runs.append(run_starts(kept)[:, None] + [start, start + run])
        runs.append(joined)
    return int(np.diff(_joined(np.concatenate(runs))).sum()) if runs else 0


def _joined(runs: np.ndarray) -> np.ndarray:
    """Rows of (start, end), with those that touch made one."""
    starts, ends = np.sort(runs, axis=0).T
    is_gap = starts[1:] > ends[:-1]
    return np.column_stack([starts[np.append(True, is_gap)], ends[np.append(is_gap, True)]])
