# cython: auto_pickle=True
"""When a GM transfer is done, given its core's port and the L2 and HBM that all cores share."""

from collections import defaultdict

from ascend_sim.common.sites import Site
from ascend_sim.engine.l2 import L2Cache, Lookup, Owner
from ascend_sim.engine.line_turns import LOAD_TURN, STORE_TURN, LineTurns
from ascend_sim.engine.observer import CacheTraffic, CoreId
from ascend_sim.engine.parking import Spinners
from ascend_sim.engine.stamps import Row, Stamp, StampTable
from ascend_sim.hardware.architecture import Architecture
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import CoreKind
from ascend_sim.instructions.costs import Charge, Cost, CostModel, Part, constant
from ascend_sim.instructions.op import Op, Operands
from ascend_sim.instructions.requests import LINE
from ascend_sim.instructions.template import Template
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


_AIV = CoreKind.AIV
_HBM_RUN = Cost(Part.HBM_LOADS, hbm_run_cycles)
_HBM_READ = Cost(Part.HBM_LOADS, hbm_byte_cycles)
_ATOMIC_READ = Cost(Part.STORES, hbm_byte_cycles)
_HBM_WRITE = Cost(Part.STORES, write_back_byte_cycles)
_SCALAR_MISS = constant(Part.SCALAR, "hbm.latency_cycles")
_SCALAR_HIT = constant(Part.SCALAR, "l2.latency_cycles")
WRITE_BACK = constant(Part.SCALAR, "scalar.write_back_cycles")  # of a line of the data cache
_SAME_LINE = constant(Part.L2_LOADS, "l2.shared_line_cycles")
_SAME_BANKS = Cost(Part.HBM_LOADS, crowded_byte_cycles)
SHARED_LINE_COSTS = (_SAME_LINE, _SAME_BANKS, LOAD_TURN)
_MOST_TILES_MET = 100_000


class Traffic:
    """Bytes that one launch moved."""

    def __init__(self) -> None:
        self.loaded: int = 0
        self.stored: int = 0
        self.loaded_from_l2: float = 0
        self.hbm_read: float = 0
        self.hbm_written: float = 0
        # The distinct tiles of GM that each line moved.
        self.loads: defaultdict[Site, set[Region]] = defaultdict(set)
        self.stores: defaultdict[Site, set[Region]] = defaultdict(set)


class Channel:
    """Bandwidth that serves one transfer at a time, first come, first served."""

    def __init__(self, stamps: StampTable) -> None:
        self.free: Row = 0
        self._stamps = stamps

    def serve(self, start: Row, charge: Charge, times: float) -> Row:
        self.free = self._stamps.after_many(self._stamps.later(start, self.free), charge, times)
        return self.free


class _Port:
    """One core's."""

    def __init__(self) -> None:
        self.owed: float = 0  # collisions with later readers, which its next load pays for
        # A load that bypasses L2 holds the port until HBM has answered, and a store waits behind it.
        self.held_until: Row = 0


class _Reader:
    def __init__(self, port: _Port, until: int, earlier: "_Reader | None") -> None:
        self.port = port
        self.until = until
        self.earlier = earlier


class _Tile:
    """Bytes of GM that a transfer has moved."""

    def __init__(self, region: Region) -> None:
        self.region = region
        self.run: int = region.run
        self.owner: Owner | None = None  # in L2, when it was last looked up
        self.reader: _Reader | None = None  # the latest

    def is_read_at(self, time: int) -> bool:
        reader = self.reader
        while reader is not None and reader.until <= time:
            reader = reader.earlier
        return reader is not None

    def collisions(self, port: _Port, lines: int, start: int, end: int) -> float:
        """Requests for one line are served in turn, so cores that read one tile at once slow each other.

        A load's end is fixed when it starts. What later readers cost it is added to its core's next load.
        """
        total, port.owed = port.owed, 0
        kept = self.reader = _Reader(port, end, self.reader)
        while kept.earlier is not None:
            other = kept.earlier
            if other.until > start:
                met: float = lines * min(1.0, (other.until - start) / (end - start))
                other.port.owed += met
                total += met
                kept = other
            else:
                kept.earlier = other.earlier
        return total


class _LineCharges:
    """What the shared parts of the chip cost the transfers of one source line."""

    def __init__(self, costs: CostModel, site: Site) -> None:
        self.hbm_run: Charge = costs.charge(_HBM_RUN, site)
        self.hbm_read: Charge = costs.charge(_HBM_READ, site)
        self.hbm_write: Charge = costs.charge(_HBM_WRITE, site)
        self.atomic_read: Charge = costs.charge(_ATOMIC_READ, site)
        self.same_line: Charge = costs.charge(_SAME_LINE, site)
        self.same_banks: Charge = costs.charge(_SAME_BANKS, site)
        self.load_turn: Charge = costs.charge(LOAD_TURN, site)
        self.store_turn: Charge = costs.charge(STORE_TURN, site)


class MemorySystem:
    """Call it in time order. A transfer takes as long as the slowest of its port, L2 and HBM."""

    def __init__(self, l2: L2Cache, costs: CostModel, architecture: Architecture, stamps: StampTable) -> None:
        l2.forget_times()
        self.stamps = stamps
        self.traffic = Traffic()
        self.spinners = Spinners()
        self._data_cache_line = architecture.data_cache_line
        self._vectors_per_link = architecture.vectors_per_cube
        self._bypass_holds_port: bool = architecture.stores_wait_for_bypass
        self._l2 = l2
        self._costs = costs
        self._charges: dict[Site, _LineCharges] = {}
        self._tiles: dict[Region, _Tile] = {}
        self._shifted: dict[Operands, dict[int, _Tile]] = {}  # the same, by an op's shift, which is quicker
        self._tiles_met: int = 0
        self._l2_bus = Channel(stamps)
        self._hbm = Channel(stamps)
        self._load_links: list[Channel] = [Channel(stamps) for _ in range(costs.soc.chip.cube_cores)]
        self._store_links: list[Channel] = [Channel(stamps) for _ in range(costs.soc.chip.cube_cores)]
        self._turns = LineTurns(stamps, l2.line_bytes)
        self._ports: dict[int, _Port] = {}  # by the core's number

    def transfer(self, core: CoreId, op: Op, start: Row) -> tuple[Row, Row]:
        """Return when the pipe can take its next instruction, and when the data has landed."""
        template, stamps = op.template, self.stamps
        charges = self._charges.get(template.site)
        if charges is None:
            charges = self._charges[template.site] = _LineCharges(self._costs, template.site)
        if core.number not in self._ports:
            self._ports[core.number] = _Port()
        now: int = stamps.times[start]
        tile = self._tile_of(op, now)
        found = self._l2.access(tile.region, now, template.is_store, op.operands.bypasses_l2, tile.owner)
        tile.owner = found.owner
        # L2 reads a line before it writes an atomic's result to it.
        shared = self._l2_bus.serve(start, template.l2_work, 2 if template.atomic else 1)
        if found.written_back:
            evicted = found.written_back * self._l2.line_bytes
            shared = stamps.later(shared, self._write_back(start, charges, evicted))
        if template.is_store:
            return self._store(core, op, tile, charges, found, start, shared)
        return self._load(core, op, tile, charges, found, start, shared)

    def fill_scalar_lines(self, now: int, site: Site, region: Region, lines: int) -> list[tuple[Charge, int]]:
        """What the data cache's misses cost, each with how often. The scalar unit waits out each in turn."""
        missed = min(lines, self._l2.access(region, now).missed)
        self.traffic.hbm_read += missed * self._l2.line_bytes
        counts = ((_SCALAR_HIT, lines - missed), (_SCALAR_MISS, missed))
        return [(self._costs.charge(cost, site), count) for cost, count in counts if count]

    def lines_written_back(self, traffic: CacheTraffic, now: Stamp) -> None:
        """From a data cache."""
        size = self._data_cache_line
        for allocation, lines in traffic.written_back.items():
            first, end = min(lines) * size, (max(lines) + 1) * size
            self.spinners.stored(Region(allocation, first, end, end - first), now, now.time)

    def relink(self) -> None:
        channel: Channel
        for channel in [self._l2_bus, self._hbm, *self._load_links, *self._store_links]:
            channel.free = self.stamps.relink(channel.free)
        self._turns.relink()
        for port in self._ports.values():
            port.held_until = self.stamps.relink(port.held_until)

    def forget_core(self, core: CoreId) -> None:
        """It has ended."""
        self._ports.pop(core.number, None)

    def _ai_core_of(self, core: CoreId) -> int:
        return core.physical // self._vectors_per_link if core.kind is _AIV else core.physical

    def _tile_of(self, op: Op, now: int) -> _Tile:
        shifted: dict[int, _Tile] | None = self._shifted.get(op.operands)
        tile: _Tile | None = None if shifted is None else shifted.get(op.shift)
        if tile is not None:
            return tile
        self._tiles_met += 1
        if self._tiles_met > _MOST_TILES_MET:
            self._tiles = {region: tile for region, tile in self._tiles.items() if tile.is_read_at(now)}
            self._shifted, self._tiles_met = {}, 0
        region = op.gm_tile()
        tile = self._tiles.get(region)
        if tile is None:
            tile = self._tiles[region] = _Tile(region)
        (self.traffic.stores if op.template.is_store else self.traffic.loads)[op.template.site].add(
            tile.region
        )
        self._shifted.setdefault(op.operands, {})[op.shift] = tile
        return tile

    def _store(
        self, core: CoreId, op: Op, tile: _Tile, charges: _LineCharges, found: Lookup, start: Row, shared: Row
    ) -> tuple[Row, Row]:
        template, stamps = op.template, self.stamps
        self.traffic.stored += template.size
        if found.missed and template.atomic:
            old_values = found.missed * self._l2.line_bytes
            self.traffic.hbm_read += old_values
            shared = stamps.later(shared, self._hbm.serve(start, charges.atomic_read, old_values))
        if op.operands.bypasses_l2:
            shared = stamps.later(shared, self._write_back(start, charges, template.bus_bytes))
        port_is_free = stamps.later(start, self._ports[core.number].held_until)
        if template.link_work.ticks:
            # A store is acknowledged while the link still drains it, so only the next one waits for that.
            link: Channel = self._store_links[self._ai_core_of(core)]
            port_is_free = stamps.later(port_is_free, link.free)
            link.serve(port_is_free, template.link_work, 1)
        free = stamps.later(_on_port(stamps, port_is_free, template, found.missed / found.lines), shared)
        served = self._turns.take(tile.region, template.size, core.number, free, charges.store_turn)
        landed = stamps.after(served, template.latency)
        self.spinners.stored(tile.region, stamps.pin(start), stamps.times[landed])
        return free, landed

    def _load(
        self, core: CoreId, op: Op, tile: _Tile, charges: _LineCharges, found: Lookup, start: Row, shared: Row
    ) -> tuple[Row, Row]:
        template, stamps, bypass = op.template, self.stamps, op.operands.bypasses_l2
        lines, missed, owner = found.lines, found.missed, found.owner
        number: int = core.number
        now: int = stamps.times[start]
        self.traffic.loaded += template.size
        self.traffic.loaded_from_l2 += template.size * (1 - missed / lines)

        arriving: Row = 0 if owner is None or owner.ready is None else owner.ready.row
        slow: float = _slow_share(number, template, found, now, self._l2.line_bytes)
        port = _on_port(stamps, start, template, slow)
        if core.kind is _AIV:
            link: Channel = self._load_links[self._ai_core_of(core)]
            if slow:
                link.serve(start, template.miss_work, slow)
            shared = stamps.later(shared, link.serve(start, template.link_work, 1 - slow))
        fetched: float = template.bus_bytes * missed / lines if bypass else missed * self._l2.line_bytes
        if missed:
            self.traffic.hbm_read += fetched
            self._hbm.serve(start, charges.hbm_run, min(missed, template.size / tile.run))
            shared = stamps.later(shared, self._hbm.serve(start, charges.hbm_read, fetched))

        end: int = max(stamps.times[port], stamps.times[shared])
        collisions = tile.collisions(self._ports[number], lines, now, end)
        if collisions and not missed:
            port = stamps.after_many(port, charges.same_line, collisions)
        elif collisions and bypass:
            crowded = fetched * min(1.0, collisions / lines)
            shared = stamps.later(shared, self._hbm.serve(start, charges.same_banks, crowded))

        free = stamps.later(port, shared)
        served = self._turns.take(tile.region, template.size, number, free, charges.load_turn)
        done = stamps.after(served, template.latency)
        if missed:
            done = stamps.after(done, template.miss_latency)
        done = stamps.later(done, arriving)
        if missed and bypass and self._bypass_holds_port:
            self._ports[number].held_until = done
        elif missed and owner is not None:
            owner.ready, owner.fetcher = stamps.pin(done), number
            owner.in_flight += missed
        return free, done

    def _write_back(self, start: Row, charges: _LineCharges, size: float) -> Row:
        self.traffic.hbm_written += size
        return self._hbm.serve(start, charges.hbm_write, size)


def _slow_share(core: int, template: Template, found: Lookup, now: int, line_bytes: int) -> float:
    """How much of a load goes at the pace of a miss."""
    owner = found.owner
    # A row that straddles two lines waits if either is missing.
    least: int = template.least_lines * (LINE // line_bytes)
    slow: float = found.missed / min(found.lines, least) if found.missed else 0.0
    if owner is not None and owner.ready is not None and owner.fetcher != core:
        # Lines that are still on their way are as slow for this core as for the one that missed.
        slow += owner.in_flight / found.lines * min(1.0, (owner.ready.time - now) / template.miss_work.ticks)
    return min(1.0, slow)


def _on_port(stamps: StampTable, start: Row, template: Template, slow: float) -> Row:
    """When the core's own port is done. The share `slow` of the transfer goes at the pace of a miss."""
    if not slow:
        return stamps.after(start, template.work)
    hits_done = stamps.after_many(start, template.work, 1 - slow) if slow < 1 else start
    return stamps.after_many(hits_done, template.miss_work, slow)
