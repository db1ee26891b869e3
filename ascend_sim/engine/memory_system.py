"""When a GM transfer is done, given its core's port and the L2 and HBM that all cores share."""

from collections import defaultdict
from dataclasses import dataclass, field

from ascend_sim.common.sites import Site
from ascend_sim.engine.l2 import L2Cache
from ascend_sim.engine.observer import CoreId
from ascend_sim.engine.stamps import Stamp, after, later, zero
from ascend_sim.hardware.architecture import Architecture
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import CoreKind
from ascend_sim.instructions.costs import Charge, Cost, Part, Tariff, constant
from ascend_sim.instructions.template import Op
from ascend_sim.layout.region import Region


def hbm_byte_cycles(soc: Soc) -> float:
    return 1 / soc.bytes_per_cycle(soc.hbm.tb_per_s * soc.hbm.efficiency)


def write_back_byte_cycles(soc: Soc) -> float:
    # Never cheaper than a read, so that mixed traffic cannot beat the bandwidth.
    return hbm_byte_cycles(soc) * max(1, soc.hbm.write_back_cost)


def hbm_run_cycles(soc: Soc) -> float:
    """Each separate run of bytes opens a DRAM page, so scattered reads get less of the bandwidth."""
    return hbm_byte_cycles(soc) * soc.hbm.run_overhead_bytes


def crowded_byte_cycles(soc: Soc) -> float:
    """Cores that bypass L2 do not share a miss. If they read one tile at once, they crowd the same banks."""
    return hbm_byte_cycles(soc) * soc.hbm.same_line_cost


def further_latency_cycles(soc: Soc) -> float:
    """What a miss adds to a load's latency."""
    return max(0, soc.hbm.latency_cycles - soc.l2.latency_cycles)


def pair_byte_cycles(soc: Soc) -> float:
    """The two vector cores of an AI core load through one link."""
    return 1 / soc.dma.pair_bytes_per_cycle


_AIV = CoreKind.AIV
_PAIR_PORT = Cost(Part.L2_LOADS, pair_byte_cycles)
_HBM_RUN = Cost(Part.HBM_LOADS, hbm_run_cycles)
_HBM_READ = Cost(Part.HBM_LOADS, hbm_byte_cycles)
_ATOMIC_READ = Cost(Part.STORES, hbm_byte_cycles)
_HBM_WRITE = Cost(Part.STORES, write_back_byte_cycles)
_MISS_LATENCY = Cost(Part.HBM_LOADS, further_latency_cycles)
_SCALAR_MISS = constant(Part.SCALAR, "hbm.latency_cycles")
_SCALAR_HIT = constant(Part.SCALAR, "l2.latency_cycles")
_SAME_LINE = constant(Part.L2_LOADS, "l2.shared_line_cycles")
_SAME_MISS = constant(Part.HBM_LOADS, "l2.shared_line_cycles")
_SAME_BANKS = Cost(Part.HBM_LOADS, crowded_byte_cycles)
SHARED_LINE_COSTS = (_SAME_LINE, _SAME_MISS, _SAME_BANKS)
_MOST_TILES_WATCHED = 8192  # more than any chip has cores, so that forgetting the idle ones makes room


@dataclass(slots=True)
class Traffic:
    """Bytes that one launch moved."""

    loaded: int = 0
    stored: int = 0
    loaded_from_l2: float = 0
    hbm_read: float = 0
    hbm_written: float = 0
    # The distinct tiles of GM that each line moved.
    loads: dict[Site, set[Region]] = field(default_factory=lambda: defaultdict(set))
    stores: dict[Site, set[Region]] = field(default_factory=lambda: defaultdict(set))


class Channel:
    """Bandwidth that serves one transfer at a time, first come, first served."""

    def __init__(self) -> None:
        self._free = zero()

    def serve(self, start: Stamp, charge: Charge, times: float = 1) -> Stamp:
        self._free = after(self._free if self._free[0] > start[0] else start, charge, times)
        return self._free


class SharedLines:
    """Requests for one line are served in turn, so cores that read one tile at once slow each other.

    A load's end is fixed when it starts. What later readers cost it is added to its core's next load.
    """

    def __init__(self) -> None:
        self._readers: dict[Region, list[tuple[int, float]]] = {}  # each tile's cores, and when they finish
        self._owed: dict[int, float] = {}

    def collisions(self, core: int, tile: Region, lines: int, start: float, end: float) -> float:
        total = self._owed.pop(core, 0.0)
        readers = [(core, end)]
        for other, until in self._readers.get(tile, ()):
            if until > start:
                met = lines * min(1, (until - start) / (end - start))
                self._owed[other] = self._owed.get(other, 0.0) + met
                total += met
                readers.append((other, until))
        self._readers[tile] = readers
        if len(self._readers) > _MOST_TILES_WATCHED:
            self._readers = {key: held for key, held in self._readers.items() if held[0][1] > start}
        return total


class MemorySystem:
    """Call it in time order. A transfer takes as long as the slowest of its port, L2 and HBM."""

    def __init__(self, l2: L2Cache, tariff: Tariff, architecture: Architecture) -> None:
        l2.forget_times()
        self._vectors_per_port = architecture.vectors_per_cube
        self.traffic = Traffic()
        self._l2 = l2
        self._tariff = tariff
        self._l2_bus = Channel()
        self._hbm = Channel()
        self._vector_ports: dict[int, Channel] = defaultdict(Channel)
        self._shared_lines = SharedLines()

    def transfer(self, core: CoreId, op: Op, start: Stamp, l2: L2Cache | None = None) -> tuple[Stamp, Stamp]:
        """Return when the pipe can take its next instruction, and when the data has landed.

        `l2` stands in for the chip's own, for a transfer that a skip has overtaken.
        """
        template, tariff, site, now = op.template, self._tariff, op.site, start[0]
        transfer = template.transfer
        assert transfer is not None
        region, is_store, bypass = op.tile, transfer.is_store, op.tensors[template.gm_operand].l2_bypass
        lines, missed, written_back, owner = (l2 or self._l2).access(region, now, is_store, bypass)
        # L2 reads a line before it writes an atomic's result to it.
        shared = self._l2_bus.serve(start, template.l2_work, 2 if template.atomic else 1)
        if written_back:
            shared = later(shared, self._write_back(start, site, written_back * self._l2.line_bytes))

        # A row that straddles two lines waits if either is missing.
        slow = missed / (lines if is_store else min(lines, transfer.least_lines))
        arriving = owner.ready if owner and not is_store else None
        if owner and arriving and owner.fetcher != core.number:
            # Lines that are still on their way are as slow for this core as for the one that missed.
            slow += owner.in_flight / lines * min(1, (arriving[0] - now) / template.miss_work.cycles)
        port = after(start, op.work, 1 - slow) if slow < 1 else start
        if slow:
            port = after(port, template.miss_work, min(1, slow))

        if is_store:
            self.traffic.stored += transfer.size
            self.traffic.stores[site].add(region)
            if missed and template.atomic:
                old_values = missed * self._l2.line_bytes
                self.traffic.hbm_read += old_values
                shared = later(shared, self._hbm.serve(start, tariff(_ATOMIC_READ, site), old_values))
            if bypass:
                shared = later(shared, self._write_back(start, site, transfer.bus_bytes))
            free = later(port, shared)
            return free, after(free, op.latency)

        self.traffic.loaded += transfer.size
        self.traffic.loads[site].add(region)
        self.traffic.loaded_from_l2 += transfer.size * (1 - missed / lines)
        if missed:
            fetched = transfer.bus_bytes * missed / lines if bypass else missed * self._l2.line_bytes
            self.traffic.hbm_read += fetched
            self._hbm.serve(start, tariff(_HBM_RUN, site), min(missed, transfer.size / region.run))
            shared = later(shared, self._hbm.serve(start, tariff(_HBM_READ, site), fetched))
        if core.kind is _AIV:
            pair = self._vector_ports[core.physical // self._vectors_per_port]
            shared = later(shared, pair.serve(start, tariff(_PAIR_PORT, site), transfer.bus_bytes))
        until = max(port[0], shared[0])
        collisions = self._shared_lines.collisions(core.number, region, lines, now, until)
        if collisions and bypass and missed:
            crowded = fetched * min(1, collisions / lines)
            shared = later(shared, self._hbm.serve(start, tariff(_SAME_BANKS, site), crowded))
        elif collisions:
            port = after(port, tariff(_SAME_MISS if missed else _SAME_LINE, site), collisions)
        free = later(port, shared)
        done = after(free, op.latency)
        if missed:
            done = after(done, tariff(_MISS_LATENCY, site))
        if arriving:
            done = later(done, arriving)
        if owner and missed:
            owner.ready, owner.fetcher = done, core.number
            owner.in_flight += missed
        return free, done

    def fill_scalar_lines(self, start: Stamp, site: Site, region: Region, lines: int) -> Stamp:
        """The scalar unit waits out each of its data cache's misses in turn."""
        missed = min(lines, self._l2.access(region, start[0]).missed)
        self.traffic.hbm_read += missed * self._l2.line_bytes
        from_l2 = after(start, self._tariff(_SCALAR_HIT, site), lines - missed)
        return after(from_l2, self._tariff(_SCALAR_MISS, site), missed) if missed else from_l2

    def _write_back(self, start: Stamp, site: Site, size: float) -> Stamp:
        self.traffic.hbm_written += size
        return self._hbm.serve(start, self._tariff(_HBM_WRITE, site), size)
