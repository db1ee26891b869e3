"""The time of a block of threads, from what its warps did. It is only an estimate.

Nothing is published of the pipeline but its four schedulers and its lines of 128 B. The warps hide each
other's waits, so a block takes as long as the slowest of its resources, or as its slowest warp.
"""

from typing import Any, NamedTuple

from ascend_sim.arch.ascend950.soc import Ascend950Soc
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.base import NOTHING, Instruction, Timing
from ascend_sim.instructions.costs import Cost, Part
from ascend_sim.instructions.evidence import kind_of_work

LINE_BYTES = 128


class Work(NamedTuple):
    """runner/simt_counts.h counts these. Lanes of a warp that make an access together make one request."""

    instructions: int  # of all warps
    longest_instructions: int  # of the slowest warp between each two barriers
    longest_misses: int  # likewise, its waits for L2
    barriers: int
    waiting_phases: int  # stretches between barriers that have such a wait
    requests: int  # to GM
    cached_lines: int  # that those found in the data cache
    loaded_lines: int
    stored_lines: int
    cold_lines: int  # loaded ones that no thread of the launch had touched, which are taken to come from HBM
    ub_passes: int  # a request takes as many as its busiest sub-bank has words
    ub_atomics: int
    posted_atomics: int  # to GM, that wait behind one of their own warp for the same address
    atomic_wait: int  # cycles from the start until the busiest line has served it, among all cores


class Crowd(NamedTuple):
    """The cores that use L2 and HBM at the same time. Each is taken to do as this one does."""

    cores: int
    input_bytes: int  # of the allocations that it reads, which HBM gives once for them all


def _miss_cycles(soc: Ascend950Soc, work: Work) -> float:
    cold_share = min(1, work.cold_lines / max(1, work.loaded_lines))
    return soc.l2.latency_cycles + cold_share * (soc.hbm.latency_cycles - soc.l2.latency_cycles)


def limits_of(soc: Ascend950Soc, work: Work, crowd: Crowd) -> dict[str, float]:
    """The cycles that each resource needs."""
    simt = soc.simt
    shared_bytes = LINE_BYTES * crowd.cores
    cold_bytes = min(work.cold_lines * shared_bytes, crowd.input_bytes)
    # The data cache lies in UB, so accesses to both memories go through one port.
    to_ub = work.ub_passes * simt.ub_pass_cycles + work.ub_atomics * simt.ub_atomic_cycles
    to_gm = work.requests * simt.request_cycles + work.cached_lines * simt.cached_line_cycles
    to_gm += work.loaded_lines * simt.loaded_line_cycles + work.stored_lines * simt.stored_line_cycles
    waits = work.longest_misses * _miss_cycles(soc, work)
    return {
        "instruction issue": work.instructions / simt.schedulers,
        "latency": work.longest_instructions * simt.dependence_cycles + waits,
        "requests to GM" if to_gm > to_ub else "UB's banks": to_gm + to_ub,
        "L2": (work.loaded_lines + work.stored_lines) * shared_bytes / soc.bytes_per_cycle(soc.l2.tb_per_s),
        "HBM": cold_bytes / soc.bytes_per_cycle(soc.hbm.tb_per_s * soc.hbm.efficiency),
        "atomics": max(work.atomic_wait, work.posted_atomics * simt.posted_issue_cycles),
    }


@kind_of_work("simt")
def block_cycles(soc: Ascend950Soc, work: Work, crowd: Crowd) -> float:
    fixed = soc.simt.start_cycles + work.barriers * soc.simt.barrier_cycles
    # At the start and after a barrier, the first loads come before any work that could hide them.
    first_waits = work.waiting_phases * _miss_cycles(soc, work)
    limits = limits_of(soc, work, crowd)
    return fixed + max(limits.pop("latency"), first_waits + max(limits.values()))


@kind_of_work("simt")
def spin_cycles(soc: Ascend950Soc, trips: float) -> float:
    return trips * soc.l2.latency_cycles


class ThreadBlock(Instruction):
    work: Work
    crowd: Crowd
    detail: str

    name = "SIMT"
    pipe = Pipe.V

    def timing(self, placement: Any) -> Timing:
        return Timing(NOTHING, Cost(Part.VECTOR, block_cycles, (self.work, self.crowd)))


class ThreadSpin(Instruction):
    """The threads poll GM, until another core has had time to change it."""

    trips: float

    name = "SIMT_SPIN"
    pipe = Pipe.V

    def timing(self, placement: Any) -> Timing:
        return Timing(NOTHING, Cost(Part.OTHER_CORES, spin_cycles, (self.trips,)))
