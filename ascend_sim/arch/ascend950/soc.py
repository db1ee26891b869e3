"""What only this generation's SoC files have."""

from typing import Annotated

from ascend_sim.arch.a2.soc import RESERVED_UB_BYTES, A2Soc
from ascend_sim.hardware.schema import Count, Extra, Limits, Positive, Section
from ascend_sim.hardware.soc import Accuracy
from ascend_sim.hardware.units import Space

SCALE_BUFFERS = {Space.L0A: Space("L0A_MX"), Space.L0B: Space("L0B_MX")}
ADDRESS_RATIO = 16  # an operand's scales lie at its address divided by this


class Accuracy950(Accuracy):
    unaligned_error: Extra
    simt_error: Extra
    library_error: Extra


class CubePaths(Section):
    scale_bytes_per_cycle: Positive
    transposing_bytes_per_cycle: Positive
    bias_load_cycles: Positive
    fixpipe_bytes_per_cycle: Positive
    fixpipe_start_cycles: Positive
    strided_fixpipe_passes: Positive


class Latency(Section):
    load: Count
    store: Count
    add: Count
    multiply: Count
    logic: Count
    compare: Count
    cast: Count
    exp: Count
    divide: Count
    sum: Count
    extreme: Count
    shuffle: Count
    barrier: Count
    bypass: Count


class VectorFunction(Section):
    start_cycles: Extra
    window: Count
    results_in_flight: Annotated[float, Limits(gt=2)]
    dispatch_per_cycle: Count
    latency: Latency


class RepeatCycles(Section):
    simple: Positive
    sort: Positive
    merge: Positive
    transpose: Positive


class Vector(Section):
    """For the instructions that still go from memory to memory."""

    least_cycles: Positive
    latency_cycles: Positive
    partial_bits_cycles: Positive
    gather_start_cycles: Positive
    gather_least_cycles: Positive
    merge_start_cycles: Positive
    repeat_cycles: RepeatCycles


class Copies(Section):
    between_cores_bytes_per_cycle: Positive
    between_cores_latency_cycles: Positive
    nddma_piece_cycles: Positive


class Simt(Section):
    least_cache_kib: Count
    most_cache_kib: Count
    schedulers: Count
    start_cycles: Positive
    dependence_cycles: Positive
    barrier_cycles: Positive
    request_cycles: Positive
    cached_line_cycles: Positive
    loaded_line_cycles: Positive
    stored_line_cycles: Positive
    ub_pass_cycles: Positive
    ub_atomic_cycles: Positive
    atomic_cycles: Positive
    posted_atomic_cycles: Positive
    posted_issue_cycles: Positive


class Ascend950Soc(A2Soc):
    """An Ascend 950PR or 950DT."""

    generation = "ascend950"
    accuracy: Accuracy950
    vector: Vector  # type: ignore[assignment]
    vector_function: VectorFunction
    cube_paths: CubePaths
    simt: Simt
    copies: Copies

    def capacity(self, space: Space) -> int:
        for operands, scales in SCALE_BUFFERS.items():
            if space is scales:
                return super().capacity(operands) // ADDRESS_RATIO
        return super().capacity(space)

    def offered(self, space: Space) -> int:
        return self.capacity(space) - RESERVED_UB_BYTES * (space is Space.UB)
