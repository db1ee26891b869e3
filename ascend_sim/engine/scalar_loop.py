"""Runs a ScalarLoop as its accesses would run one by one, but stops only where the data cache misses."""

from collections.abc import Callable, Generator

from ascend_sim.engine.data_cache import DataCache
from ascend_sim.engine.memory_system import WRITE_BACK
from ascend_sim.engine.observer import CacheTraffic
from ascend_sim.engine.stamps import Stamp, totals
from ascend_sim.engine.state import Steps, Uncore
from ascend_sim.instructions.scalar_loops import CachedAccesses, LoopCycles
from ascend_sim.layout.region import Allocation, Region

Fills = dict[Allocation, list[int]]


def run_loop(
    uncore: Uncore,
    cache: DataCache,
    reach: Callable[[float], Steps],
    start: Stamp,
    cycles: LoopCycles,
    accesses: CachedAccesses,
) -> Generator[bool, None, tuple[Stamp, CacheTraffic, Fills]]:
    """Returns its end, the lines that it evicted, and those that it filled. `reach` waits for a time."""
    line_bytes = uncore.architecture.data_cache_line
    lines = accesses.offset // line_bytes
    misses, evicted = cache.run(accesses.allocations, accesses.allocation, lines, accesses.is_store)
    spent, stalled = dict(cycles), 0.0
    fills: Fills = {}
    for place, writes_back in misses:
        allocation, line = accesses.allocations[accesses.allocation.item(place)], lines.item(place)
        hit, issued = accesses.hit[place], start[0] + accesses.start.item(place) + stalled
        fills.setdefault(allocation, []).append(line)
        yield from reach(issued)
        missed = Region(allocation, line * line_bytes, (line + 1) * line_bytes, line_bytes)
        delays = totals(uncore.memory.fill_scalar_lines([issued + hit.cycles, None, {}], hit.site, missed, 1))
        if writes_back:
            charge = uncore.tariff(WRITE_BACK, hit.site)
            delays[charge] = charge.cycles
        for charge, delay in delays.items():
            spent[charge] = spent.get(charge, 0) + delay
            stalled += delay
    end = start
    for charge, total in spent.items():
        if total:
            end = [end[0] + total, end, charge]
    return end, evicted, fills
