"""Which times of the Ascend 950 were measured, and which were not."""

from ascend_sim.arch.a2.vector.lanewise import vector_cycles
from ascend_sim.instructions.costs import Cost, Part
from ascend_sim.instructions.evidence import Evidence
from ascend_sim.instructions.requests import Requests

_OF_COPIES = (Part.L2_LOADS, Part.HBM_LOADS, Part.UNALIGNED_LOADS, Part.STORES)


def _kind_of(cost: Cost) -> str | None:
    """The measured matmuls keep the cube busy, so their error says little of one that waits for data."""
    if cost.formula is vector_cycles:
        return "library"
    if cost.part not in _OF_COPIES:
        return None
    is_ragged = any(cuts.split_sectors for cuts in cost.args if isinstance(cuts, Requests))
    return "unaligned" if is_ragged else "copies"


EVIDENCE = Evidence(
    chips=("Ascend950PR_9589", "Ascend950PR_9579"),
    kernels={
        "matmul": "fp16 and MX fp4 matmuls in tiles of 256×256",
        "copies": "copies and elementwise operators of over 100 MB",
        "unaligned": "ragged matmuls",
        "vector": "adds and GELUs",
    },
    kind_of=_kind_of,
    names={"matmul": "the cube's pipeline", "copies": "copies", "unaligned": "copies of unaligned rows"},
    estimates={"simt": "SIMT code", "library": "high-level calls or older vector instructions"},
    unmeasured={
        "copies.between_cores_latency_cycles": "copies between UB and L1",
        "copies.nddma_piece_cycles": "NDDMA",
        "cube.fp32_passes": "fp32 on the cube",
        "vector_function.latency.sum": "reductions",
        "vector_function.latency.extreme": "reductions",
        "vector_function.latency.shuffle": "moves between lanes",
        "launch.mixed_us": "the start of a mixed launch",
    },
)
