"""How a GM transfer is cut into bus requests, and how long those hold a core's port and L2."""

import math
from functools import lru_cache
from typing import NamedTuple

from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import BLOCK_BYTES, Space
from ascend_sim.instructions.base import Transfer
from ascend_sim.instructions.costs import Cost, Part
from ascend_sim.layout.layout import round_up

SECTOR = 128
LINE = 512
_REALIGNED_AT_A_TIME = 256


class Rows(NamedTuple):
    """`count` runs of `length` bytes, `pitch` bytes apart."""

    count: int  # type: ignore[assignment]
    length: int
    pitch: int


class Requests(NamedTuple):
    size: int  # the bytes asked for
    requests: int
    bus_bytes: int  # with every request rounded up to sectors
    split_sectors: int  # row ends that fall inside a sector
    is_shifted: bool  # some row starts inside a sector
    excess: int  # requests beyond those that the same rows would take if they were aligned
    whole_lines: int  # requests that cover a line
    lines: int
    least_lines: int  # that the same rows would touch if they were aligned


@lru_cache(maxsize=8192)
def cut(phase: int, count: int, length: int, pitch: int, converts: bool) -> Requests:
    """Count the requests of rows that begin `phase` bytes into a line.

    A row goes in requests of the largest of 512, 256 and 128 B that divides its address. When the
    copy converts to or from fractals, that size must divide the row's length too.
    """
    period = LINE // math.gcd(pitch, LINE)
    requests = sectors = split_sectors = whole_lines = lines = 0
    for row in range(min(period, count)):
        alike = len(range(row, count, period))
        start = (phase + row * pitch) % LINE
        end = start + length
        size = max(SECTOR, math.gcd(start, LINE, length if converts else 0))
        requests += alike * (-(-end // size) - start // size)
        sectors += alike * (-(-end // SECTOR) - start // SECTOR)
        split_sectors += alike * (bool(start % SECTOR) + bool(end % SECTOR))
        whole_lines += alike * (length // LINE) * (size == LINE)
        lines += alike * -(-end // LINE)
    # Rows that lie close together share lines.
    lines = min(lines, -(-(phase + (count - 1) * pitch + length) // LINE))
    least_lines = min(lines, max(count, count * length // LINE))
    excess = requests - count * -(-length // LINE)
    is_shifted = bool(phase % SECTOR or (count > 1 and pitch % SECTOR))
    return Requests(
        count * length,
        requests,
        sectors * SECTOR,
        split_sectors,
        is_shifted,
        excess,
        whole_lines,
        lines,
        least_lines,
    )


def load_cycles(soc: Soc, cuts: Requests, into: Space, converts: bool) -> float:
    """On the core's port, for data that L2 holds. ND2NZ takes as long over part of a line as over all."""
    dma = soc.dma
    port = dma.ub_bytes_per_cycle if into is Space.UB else dma.l1_bytes_per_cycle
    if into is Space.L0B:
        port = min(port, soc.mte1.l0b_bytes_per_cycle)
    if not converts:
        return max(dma.instruction_cycles, cuts.bus_bytes / port, cuts.requests * dma.request_cycles)
    streaming = cuts.bus_bytes / port + cuts.requests * dma.request_cycles
    return _conversion_cycles(soc, cuts) + max(streaming, cuts.lines * dma.nd2nz_line_cycles)


def _conversion_cycles(soc: Soc, cuts: Requests) -> float:
    """If any row starts inside a sector, ND2NZ realigns all its data; otherwise only ragged row ends."""
    passes = cuts.size / _REALIGNED_AT_A_TIME if cuts.is_shifted else cuts.split_sectors
    return soc.dma.instruction_cycles + passes * soc.dma.realign_cycles


def missing_load_cycles(soc: Soc, cuts: Requests, into: Space, converts: bool) -> float:
    """A core has only so many requests in flight, so the longer trip of a miss lowers its rate.

    ND2NZ is limited in lines as well.
    """
    dma, hit = soc.dma, load_cycles(soc, cuts, into, converts)
    if not converts:
        return max(hit, cuts.requests * dma.miss_request_cycles)
    waiting = max(cuts.lines * dma.miss_line_cycles, cuts.requests * dma.miss_request_cycles)
    return max(hit, _conversion_cycles(soc, cuts) + waiting)


def store_cycles(soc: Soc, cuts: Requests, elements: int) -> float:
    """`elements` counts what a fixpipe converts, and is zero for a plain store.

    Whole lines stream, and each smaller request has a least time. A row that ends inside a sector
    has to be merged with what is there.
    """
    dma, fix = soc.dma, soc.fixpipe
    if elements:
        moving = max(fix.least_cycles, cuts.size / fix.bytes_per_cycle, elements / fix.elements_per_cycle)
    else:
        moving = max(dma.instruction_cycles, cuts.size / dma.store_bytes_per_cycle)
    merging = cuts.split_sectors * (fix if elements else dma).split_sector_cycles
    return max(moving, (cuts.requests - cuts.whole_lines) * dma.store_request_cycles) + merging


def missing_store_cycles(soc: Soc, cuts: Requests, elements: int) -> float:
    """L2 must first find room for the lines."""
    return store_cycles(soc, cuts, elements) + cuts.lines * soc.dma.store_miss_cycles


def l2_byte_cycles(soc: Soc) -> float:
    return 1 / soc.bytes_per_cycle(soc.l2.tb_per_s * soc.l2.efficiency)


def l2_cycles(soc: Soc, cuts: Requests) -> float:
    """On the L2 that all cores share. It is limited in requests as well as in bytes."""
    return max(cuts.bus_bytes * l2_byte_cycles(soc), cuts.requests * soc.l2.request_cycles)


def plan_load(phase: int, rows: Rows, into: Space, converts: bool = False) -> tuple[Cost, Transfer]:
    """The cost of a load that hits, and its GM side. `phase` is its address within a line."""
    cuts = _cut_rows(phase, rows, converts)
    is_ragged = 2 * cuts.excess > cuts.requests
    args = (cuts, into, converts)
    hit = Cost(Part.UNALIGNED_LOADS if is_ragged else Part.L2_LOADS, load_cycles, args)
    miss = Cost(Part.UNALIGNED_LOADS if is_ragged else Part.HBM_LOADS, missing_load_cycles, args)
    return hit, _transfer(cuts, hit, miss)


def plan_store(phase: int, rows: Rows, elements: int = 0) -> tuple[Cost, Transfer]:
    """As `plan_load`. `elements` counts what a fixpipe converts."""
    cuts = _cut_rows(phase, rows, converts=bool(elements))
    hit, miss = (
        Cost(Part.STORES, formula, (cuts, elements)) for formula in (store_cycles, missing_store_cycles)
    )
    return hit, _transfer(cuts, hit, miss)


def _transfer(cuts: Requests, hit: Cost, miss: Cost) -> Transfer:
    on_l2 = Cost(hit.part, l2_cycles, (cuts,))
    is_store = hit.part is Part.STORES
    return Transfer(is_store, cuts.size, cuts.bus_bytes, cuts.least_lines, miss, on_l2)


def _cut_rows(phase: int, rows: Rows, converts: bool) -> Requests:
    count, length, pitch = rows
    # Rows without gaps go as one, but a converting copy can join only those that fit twice in a line.
    if count > 1 and pitch == length and length % BLOCK_BYTES == 0 and (not converts or 2 * length <= LINE):
        return cut(phase, 1, count * length, 0, False)
    # Of a pitch that keeps the rows in lines of their own, only its place in a line counts.
    apart = round_up(length, LINE) + LINE
    return cut(phase, count, length, min(pitch, apart + pitch % LINE), converts)
