"""Which times of the Ascend 950 were measured, and which were not."""

from ascend_sim.instructions.evidence import Evidence

EVIDENCE = Evidence(
    estimates={"simt": "SIMT code"},
    unmeasured={
        "cube.fp32_passes": "fp32 on the cube",
        "launch.mixed_us": "the start of a mixed launch",
    },
)
