"""What only this generation's SoC files have, and what they once had."""

from ascend_sim.hardware.retired import Retired
from ascend_sim.hardware.schema import Positive, Section
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import Space

RESERVED_UB_BYTES = 8 * 1024  # at its top, for Ascend C's own use


class RepeatCycles(Section):
    simple: Positive
    narrowing_cast: Positive
    transcendental_16: Positive
    transcendental_32: Positive
    divide: Positive
    multiply_add: Positive
    reduce: Positive
    whole_sum_32: Positive
    gather_16: Positive
    gather_32: Positive
    gather_blocks: Positive
    gather_mask: Positive
    sort: Positive
    merge: Positive
    transpose: Positive


class Vector(Section):
    least_cycles: Positive
    latency_cycles: Positive
    bank_conflict_cycles: Positive
    partial_bits_cycles: Positive
    gather_start_cycles: Positive
    gather_least_cycles: Positive
    merge_start_cycles: Positive
    repeat_cycles: RepeatCycles


class A2Soc(Soc):
    """An Atlas A2 or A3."""

    generation = "a2"
    vector: Vector

    def capacity(self, space: Space) -> int:
        return super().capacity(Space.L0B) // 4 if space is Space.L0B_INDEX else super().capacity(space)


RETIRED = {
    "accuracy.interval_factor": Retired(1.4, ("accuracy.matmul_error", "accuracy.tie_margin")),
    "scalar.tile_issue_cycles": Retired(205.9, ("scalar.code_cycles",)),
    "scalar.ub_access_cycles": Retired(10.0, ("scalar.ub_load_cycles", "scalar.ub_store_cycles")),
    "sync.cross_core_cycles": Retired(
        2118.0, ("sync.block_flag_cycles", "sync.chip_barrier_cycles", "sync.chip_barrier_core_cycles")
    ),
    "dma.nd2nz_start_cycles": Retired(87.91, ("dma.nd2nz_hit_cycles", "dma.nd2nz_miss_cycles")),
    "dma.nd2nz_latency_cycles": Retired(940.0, ("dma.nd2nz_hit_cycles", "dma.nd2nz_miss_cycles")),
    "dma.nd2nz_line_cycles": Retired(4.18, ("dma.nd2nz_bytes_per_cycle",), power=-1),
    "dma.nd2nz_miss_bytes_per_cycle": Retired(58.0, ("dma.miss_line_cycles",), power=-1),
    "l2.same_line_cycles": Retired(0.01197, ("l2.shared_line_cycles",), power=0.5),
    "l2.same_miss_cycles": Retired(1.247, ("l2.shared_line_cycles",), power=0.5),
    "launch.code_fetch_cycles": Retired(201.0, ("launch.code_fill_cycles",)),
    "launch.code_sharing_cycles": Retired(30.3, ("launch.code_queue_cycles",)),
}
