"""When a GM transfer is done, given its core's port and the L2 and HBM that all cores share."""

from dataclasses import dataclass

from ascend_sim.common.sites import Site
from ascend_sim.engine.l2 import L2Cache
from ascend_sim.engine.stamps import Stamp, after, later, zero
from ascend_sim.hardware.soc import Soc
from ascend_sim.instructions.base import Op
from ascend_sim.instructions.costs import Charge, Cost, Part, Tariff, constant
from ascend_sim.layout.region import Region


def l2_byte_cycles(soc: Soc) -> float:
    return 1 / soc.bytes_per_cycle(soc.l2.tb_per_s * soc.l2.efficiency)


def hbm_byte_cycles(soc: Soc) -> float:
    return 1 / soc.bytes_per_cycle(soc.hbm.tb_per_s * soc.hbm.efficiency)


def write_back_byte_cycles(soc: Soc) -> float:
    # Never cheaper than a read, so that mixed traffic cannot beat the bandwidth.
    return hbm_byte_cycles(soc) * max(1, soc.hbm.write_back_cost)


_L2_READ = Cost(Part.L2_LOADS, l2_byte_cycles)
_L2_WRITE = Cost(Part.STORES, l2_byte_cycles)
_HBM_READ = Cost(Part.HBM_LOADS, hbm_byte_cycles)
_HBM_WRITE = Cost(Part.STORES, write_back_byte_cycles)
_MISS_LATENCY = constant(Part.HBM_LOADS, "hbm.latency_cycles")
_SCALAR_MISS = constant(Part.SCALAR, "hbm.latency_cycles")
_SCALAR_HIT = constant(Part.SCALAR, "l2.latency_cycles")


@dataclass
class Traffic:
    """Bytes that one launch moved."""

    loaded: int = 0
    stored: int = 0
    loaded_from_l2: float = 0
    hbm_read: float = 0
    hbm_written: float = 0


class Channel:
    """Bandwidth that serves one transfer at a time, first come, first served."""

    def __init__(self) -> None:
        self._free = zero()

    def serve(self, start: Stamp, per_byte: Charge, size: float) -> Stamp:
        self._free = after(later(start, self._free), per_byte, size)
        return self._free


class MemorySystem:
    """Call it in time order. A transfer takes as long as the slowest of its port, L2 and HBM."""

    def __init__(self, l2: L2Cache, tariff: Tariff) -> None:
        l2.forget_times()
        self.traffic = Traffic()
        self._l2 = l2
        self._tariff = tariff
        self._l2_bus = Channel()
        self._hbm = Channel()

    def transfer(self, op: Op, start: Stamp) -> tuple[Stamp, Stamp]:
        """Return when the pipe can take its next instruction, and when the data has landed."""
        assert op.instruction.transfer is not None
        region, is_store, bypass, miss_work, bus_bytes = op.instruction.transfer
        tariff, site = self._tariff, op.site
        lines, missed, written_back, owner = self._l2.access(region, is_store, bypass)
        share = missed / lines
        free = self._l2_bus.serve(start, tariff(_L2_WRITE if is_store else _L2_READ, site), bus_bytes)
        if written_back:
            free = later(free, self._write_back(start, site, written_back * self._l2.line_bytes))
        if is_store:
            self.traffic.stored += region.size
            if bypass:
                free = later(free, self._write_back(start, site, bus_bytes))
            free = later(after(start, op.work), free)
            return free, after(free, op.latency)

        size = region.size
        self.traffic.loaded += size
        self.traffic.loaded_from_l2 += size * (1 - share)
        port = after(start, op.work, 1 - share)
        if missed:
            fetched = bus_bytes * share if bypass else missed * self._l2.line_bytes
            self.traffic.hbm_read += fetched
            port = after(port, tariff(miss_work, site), share)
            free = later(free, self._hbm.serve(start, tariff(_HBM_READ, site), fetched))
        free = later(port, free)
        done = after(free, tariff(_MISS_LATENCY, site) if missed else op.latency)
        if owner is not None:
            # Cores that want the same lines share one miss, and all wait for it.
            if owner.ready is not None:
                done = later(done, owner.ready)
            if missed:
                owner.ready = done
            elif owner.ready is not None and owner.ready[0] <= start[0]:
                owner.ready = None
        return free, done

    def fill_scalar_lines(self, start: Stamp, site: Site, region: Region, lines: int) -> Stamp:
        """The scalar unit waits out each of its data cache's misses in turn."""
        missed = min(lines, self._l2.access(region).missed)
        self.traffic.hbm_read += missed * self._l2.line_bytes
        from_l2 = after(start, self._tariff(_SCALAR_HIT, site), lines - missed)
        return after(from_l2, self._tariff(_SCALAR_MISS, site), missed)

    def _write_back(self, start: Stamp, site: Site, size: float) -> Stamp:
        self.traffic.hbm_written += size
        return self._hbm.serve(start, self._tariff(_HBM_WRITE, site), size)
