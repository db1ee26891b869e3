"""How a GM transfer is cut into bus requests, and how long those hold a core's port and L2."""

import math
from functools import lru_cache
from typing import NamedTuple

from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import BLOCK_BYTES, Space
from ascend_sim.instructions.base import NOTHING, Transfer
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
    """Count the requests of rows that begin `phase` bytes into a line."""
    period = LINE // math.gcd(pitch, LINE)
    requests = sectors = split_sectors = whole_lines = lines = 0
    for row in range(min(period, count)):
        alike = len(range(row, count, period))
        start = (phase + row * pitch) % LINE
        end = start + length
        in_row, whole = (_of_one_size if converts or start % BLOCK_BYTES else _line_by_line)(start, end)
        requests += alike * in_row
        sectors += alike * (-(-end // SECTOR) - start // SECTOR)
        split_sectors += alike * (bool(start % SECTOR) + bool(end % SECTOR))
        whole_lines += alike * whole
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


def aligned(cuts: Requests) -> Requests:
    """Of the same rows, if each began a line and were padded to whole lines."""
    requests = cuts.requests - cuts.excess
    lines = cuts.least_lines
    return Requests(cuts.size, requests, round_up(cuts.size, SECTOR), 0, False, 0, requests, lines, lines)


def _on_bus(soc: Soc, cuts: Requests) -> Requests:
    """`cut` counts requests of up to a line. Where a sector is the largest, each sector is one."""
    if soc.dma.request_bytes == LINE:
        return cuts
    sectors = cuts.bus_bytes // SECTOR
    return cuts._replace(requests=sectors, whole_lines=max(0, sectors - cuts.split_sectors), lines=sectors)


def part_on(soc: Soc, cost: Cost) -> Part:
    """What a cost is spent on. Rows that begin sectors are aligned on a chip whose requests are no larger."""
    if cost.part is not Part.UNALIGNED_LOADS or soc.dma.request_bytes == LINE:
        return cost.part
    if any(cuts.is_shifted for cuts in cost.args if isinstance(cuts, Requests)):
        return cost.part
    return Part.HBM_LOADS if cost.formula is missing_load_cycles else Part.L2_LOADS


def _of_one_size(start: int, end: int) -> tuple[int, int]:
    """A row's requests, and those of them that cover a line, if its bytes are rearranged on the way.

    They all have the largest of 512, 256 and 128 B that divides both its address and its length.
    """
    size = max(SECTOR, math.gcd(start, end, LINE))
    count = -(-end // size) - start // size
    return count, count * (size == LINE)


def _line_by_line(start: int, end: int) -> tuple[int, int]:
    """The same for whole blocks. A line is one request, and the rest at either end goes in smaller ones."""
    first, last = round_up(start, LINE), end - end % LINE
    if first > last:
        return _of_one_size(start, end)
    ends = sum(_of_one_size(*piece)[0] for piece in ((start, first), (last, end)))
    return ends + (last - first) // LINE, (last - first) // LINE


def load_cycles(soc: Soc, cuts: Requests, into: Space, converts: bool) -> float:
    """On the core's port, for data that L2 holds. UB takes as long over any request as over the largest."""
    dma, cuts = soc.dma, _on_bus(soc, cuts)
    if into is Space.UB and not converts:
        return max(dma.instruction_cycles, cuts.requests * dma.request_bytes / dma.ub_bytes_per_cycle)
    port = dma.ub_bytes_per_cycle if into is Space.UB else dma.l1_bytes_per_cycle
    if into is Space.L0B:
        port = min(port, soc.mte1.l0b_bytes_per_cycle)
    if not converts:
        return max(dma.instruction_cycles, cuts.bus_bytes / port, cuts.requests * dma.request_cycles)
    streaming = cuts.bus_bytes / min(port, dma.nd2nz_bytes_per_cycle)
    return _conversion_cycles(soc, cuts) + streaming + cuts.requests * dma.request_cycles


def _conversion_cycles(soc: Soc, cuts: Requests) -> float:
    """If any row starts inside a sector, ND2NZ realigns all its data; otherwise only ragged row ends."""
    passes = cuts.size / _REALIGNED_AT_A_TIME if cuts.is_shifted else cuts.split_sectors
    return soc.dma.instruction_cycles + passes * soc.dma.realign_cycles


def missing_load_cycles(soc: Soc, cuts: Requests, into: Space, converts: bool) -> float:
    """A core has only so many requests in flight, so the longer trip of a miss lowers its rate.

    ND2NZ is limited in lines as well.
    """
    dma, hit, cuts = soc.dma, load_cycles(soc, cuts, into, converts), _on_bus(soc, cuts)
    if not converts:
        return max(hit, cuts.requests * dma.miss_request_cycles)
    waiting = max(cuts.lines * dma.miss_line_cycles, cuts.requests * dma.miss_request_cycles)
    return max(hit, _conversion_cycles(soc, cuts) + waiting)


def hit_latency_cycles(soc: Soc, converts: bool) -> float:
    return soc.l2.latency_cycles + soc.dma.nd2nz_hit_cycles * converts


def _further_latency_cycles(soc: Soc, converts: bool) -> float:
    missed = soc.hbm.latency_cycles + soc.dma.nd2nz_miss_cycles * converts
    return max(0, missed - hit_latency_cycles(soc, converts))


def pair_link_cycles(soc: Soc, cuts: Requests) -> float:
    """The two vector cores of an AI core load through one link, where a request takes a line's place."""
    return _on_bus(soc, cuts).requests * soc.dma.request_bytes / soc.dma.pair_bytes_per_cycle


def store_cycles(soc: Soc, cuts: Requests, elements: int) -> float:
    """On the core's port. `elements` counts what a fixpipe converts, and is zero for a plain store.

    A fixpipe waits for its small requests, and for the merging of rows that end inside a sector.
    """
    dma, fix, cuts = soc.dma, soc.fixpipe, _on_bus(soc, cuts)
    if not elements:
        return max(dma.instruction_cycles, cuts.requests * dma.request_bytes / dma.store_bytes_per_cycle)
    moving = max(fix.least_cycles, cuts.size / fix.bytes_per_cycle, elements / fix.elements_per_cycle)
    return max(moving, store_link_cycles(soc, cuts)) + cuts.split_sectors * fix.split_sector_cycles


def store_link_cycles(soc: Soc, cuts: Requests) -> float:
    """Whole lines stream out of an AI core, and each smaller request has a least time."""
    cuts = _on_bus(soc, cuts)
    return (cuts.requests - cuts.whole_lines) * soc.dma.store_request_cycles


def missing_store_cycles(soc: Soc, cuts: Requests, elements: int) -> float:
    """L2 must first find room for the lines. A row that ends inside a sector is merged with HBM's bytes."""
    merging = 0 if elements else cuts.split_sectors * soc.dma.split_sector_cycles
    return store_cycles(soc, cuts, elements) + _on_bus(soc, cuts).lines * soc.dma.store_miss_cycles + merging


def l2_byte_cycles(soc: Soc) -> float:
    return 1 / soc.bytes_per_cycle(soc.l2.tb_per_s * soc.l2.efficiency)


def l2_cycles(soc: Soc, cuts: Requests, is_store: bool) -> float:
    """On the L2 that all cores share. Its answers to loads are limited in number as well as in bytes."""
    answers = 0 if is_store else _on_bus(soc, cuts).requests
    return max(cuts.bus_bytes * l2_byte_cycles(soc), answers * soc.l2.request_cycles)


def plan_load(phase: int, rows: Rows, into: Space, converts: bool = False) -> tuple[Cost, Transfer]:
    """The cost of a load that hits, and its GM side. `phase` is its address within a line."""
    cuts = _cut_rows(phase, rows, converts)
    is_ragged = 2 * cuts.excess > cuts.requests
    args = (cuts, into, converts)
    hit = Cost(Part.UNALIGNED_LOADS if is_ragged else Part.L2_LOADS, load_cycles, args)
    miss = Cost(Part.UNALIGNED_LOADS if is_ragged else Part.HBM_LOADS, missing_load_cycles, args)
    further = Cost(Part.HBM_LOADS, _further_latency_cycles, (converts,))
    return hit, _transfer(cuts, hit, miss, further, Cost(hit.part, pair_link_cycles, (cuts,)))


def plan_store(phase: int, rows: Rows, elements: int = 0) -> tuple[Cost, Transfer]:
    """As `plan_load`. `elements` counts what a fixpipe converts."""
    cuts = _cut_rows(phase, rows, converts=bool(elements))
    hit, miss = (
        Cost(Part.STORES, formula, (cuts, elements)) for formula in (store_cycles, missing_store_cycles)
    )
    on_link = NOTHING if elements else Cost(Part.STORES, store_link_cycles, (cuts,))
    return hit, _transfer(cuts, hit, miss, NOTHING, on_link)


def _transfer(cuts: Requests, hit: Cost, miss: Cost, further: Cost, on_link: Cost) -> Transfer:
    is_store = hit.part is Part.STORES
    on_l2 = Cost(hit.part, l2_cycles, (cuts, is_store))
    return Transfer(is_store, cuts.size, cuts.bus_bytes, cuts.least_lines, miss, further, on_link, on_l2)


def _cut_rows(phase: int, rows: Rows, converts: bool) -> Requests:
    count, length, pitch = rows
    # Rows without gaps go as one, but a converting copy can join only those that fit twice in a line.
    if count > 1 and pitch == length and length % BLOCK_BYTES == 0 and (not converts or 2 * length <= LINE):
        return cut(phase, 1, count * length, 0, False)
    # Of a pitch that keeps the rows in lines of their own, only its place in a line counts.
    apart = round_up(length, LINE) + LINE
    return cut(phase, count, length, min(pitch, apart + pitch % LINE), converts)
