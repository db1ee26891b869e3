"""How far a simulated time can be trusted."""

from ascend_sim.hardware.catalog import load_soc, soc_names
from ascend_sim.hardware.soc import Soc
from ascend_sim.jobs.job import Job, Outcome
from ascend_sim.layout.dtypes import float32

# What the calibration tables cover; docs/accuracy.md has the detail.
_MEASURED_KERNELS = (
    "basic_matmul",
    "basic_matmul_preload_zn",
    "matmul_add",
    "optimized_matmul",
    "quant_matmul",
    "vector_add",
)
_MEASURED_CHIPS = ("Ascend910B1", "Ascend910B2", "Ascend910B3", "Ascend910B4")


def trust_note(job: Job, outcome: Outcome) -> str:
    gaps = []
    if job.kernel.name not in _MEASURED_KERNELS or not job.kernel.__module__.startswith("ascend_sim."):
        gaps.append("this kernel")
    elif getattr(getattr(outcome.kernel, "padded", None), "pads", False):
        gaps.append("the padding pass")
    if outcome.kernel.flops()[1] == float32:
        gaps.append("fp32 on the cube")
    if not _is_measured(job.soc):
        gaps.append("this chip")
    note = (
        f"measured launches left out of the fit were off by {job.soc.accuracy.held_out_error:.0%} on average"
    )
    return note + (f"; none covers {' or '.join(gaps)}, so expect more" if gaps else "")


def _is_measured(soc: Soc) -> bool:
    """A shipped chip that the tables cover, or one that the user has calibrated."""
    if soc.name in soc_names():
        return soc.name in _MEASURED_CHIPS and soc == load_soc(soc.name)
    return soc.accuracy != load_soc(_MEASURED_CHIPS[0]).accuracy


def tie_margin(soc: Soc) -> float:
    """Tilings of one problem share their launch cost and their errors, so half the error tells them apart."""
    return soc.accuracy.held_out_error / 2
