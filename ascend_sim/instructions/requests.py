"""How a GM transfer is cut into bus requests, and how long those hold a core's port."""

import math
from functools import lru_cache
from typing import NamedTuple

from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.base import Transfer
from ascend_sim.instructions.costs import Cost, Part
from ascend_sim.layout.region import region
from ascend_sim.layout.tensor import Tensor

SECTOR = 128
LINE = 512


class Rows(NamedTuple):
    """`count` runs of `length` bytes, `pitch` bytes apart."""

    count: int
    length: int
    pitch: int


class Requests(NamedTuple):
    rows: int
    row_bytes: int
    requests: int
    sectors: int
    ragged_ends: int  # row ends that fall inside a sector
    ragged_blocks: int  # and those that fall inside a 32 B block
    phase: int
    pitch: int


@lru_cache(maxsize=8192)
def cut(phase: int, count: int, length: int, pitch: int) -> Requests:
    """Count the requests of rows that begin `phase` bytes into a line.

    A row that starts on a sector is cut into naturally aligned requests of 512, 256 and 128 B.
    Any other row goes sector by sector.
    """
    period = LINE // math.gcd(pitch, LINE)
    requests = sectors = ragged = blocks = 0
    for row in range(min(period, count)):
        alike = len(range(row, count, period))
        start = (phase + row * pitch) % LINE
        first, last = start // SECTOR, -(-(start + length) // SECTOR)
        requests += alike * (last - first if start % SECTOR else _aligned_pieces(first, last))
        sectors += alike * (last - first)
        ragged += alike * (bool(start % SECTOR) + bool((start + length) % SECTOR))
        blocks += alike * (bool(start % 32) + bool((start + length) % 32))
    return Requests(count, length, requests, sectors, ragged, blocks, phase, pitch)


def _aligned_pieces(first: int, last: int) -> int:
    pieces = 0
    for size in (1, 2):
        if first % (2 * size) and first + size <= last:
            first, pieces = first + size, pieces + 1
    lines, rest = divmod(last - first, 4)
    return pieces + lines + rest.bit_count()


def load_cycles(soc: Soc, cuts: Requests, into: Space, converts: bool) -> float:
    dma = soc.dma
    port = dma.ub_bytes_per_cycle if into is Space.UB else dma.l1_bytes_per_cycle
    each = dma.nd2nz_request_cycles if converts else dma.request_cycles
    return max(dma.instruction_cycles, cuts.sectors * SECTOR / port, cuts.requests * each)


def missing_load_cycles(soc: Soc, cuts: Requests, into: Space, converts: bool) -> float:
    """A miss holds its place among the requests in flight for longer, which lowers the rate."""
    dma = soc.dma
    each = dma.nd2nz_miss_request_cycles if converts else dma.miss_request_cycles
    rate = dma.nd2nz_miss_bytes_per_cycle if converts else dma.miss_bytes_per_cycle
    return max(load_cycles(soc, cuts, into, converts), cuts.requests * each + cuts.sectors * SECTOR / rate)


def store_cycles(soc: Soc, cuts: Requests, elements: int) -> float:
    """`elements` counts what a fixpipe converts, and is zero for a plain store."""
    dma, fix = soc.dma, soc.fixpipe
    port = fix.bytes_per_cycle if elements else dma.store_bytes_per_cycle
    requests = cuts.requests * dma.store_request_cycles + cuts.ragged_blocks * dma.partial_store_cycles
    converting = elements / fix.elements_per_cycle
    return max(dma.instruction_cycles, cuts.rows * cuts.row_bytes / port, requests, converting)


def plan_load(gm: Tensor, rows: Rows, into: Space, converts: bool = False) -> tuple[Cost, Transfer]:
    """The cost of a load that hits, and its GM side. `converts` is for ND2NZ, which goes row by row."""
    address = gm.address
    cuts = _cut_rows(address, rows, merges=not converts)
    is_ragged = cuts.requests > 2 * cuts.rows * -(-cuts.row_bytes // LINE)
    args = (cuts, into, converts)
    hit = Cost(Part.UNALIGNED_LOADS if is_ragged else Part.L2_LOADS, load_cycles, args)
    miss = Cost(Part.UNALIGNED_LOADS if is_ragged else Part.HBM_LOADS, missing_load_cycles, args)
    touched = region(gm.allocation, address, rows.length, (rows.count, rows.pitch))
    return hit, Transfer(touched, False, gm.l2_bypass, miss, cuts.sectors * SECTOR)


def plan_store(gm: Tensor, rows: Rows, elements: int = 0) -> tuple[Cost, Transfer]:
    address = gm.address
    cuts = _cut_rows(address, rows, merges=not elements)
    cost = Cost(Part.STORES, store_cycles, (cuts, elements))
    touched = region(gm.allocation, address, rows.length, (rows.count, rows.pitch))
    return cost, Transfer(touched, True, gm.l2_bypass, cost, cuts.sectors * SECTOR)


def _cut_rows(address: int, rows: Rows, merges: bool) -> Requests:
    count, length, pitch = rows
    if count == 1 or (merges and pitch == length and length % 32 == 0):
        return cut(address % LINE, 1, count * length, 0)
    return cut(address % LINE, count, length, pitch % LINE)
