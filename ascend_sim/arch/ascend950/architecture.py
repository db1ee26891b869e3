"""The facts of the Ascend 950, from asc-devkit's pages on NPU architecture 3510."""

from dataclasses import replace

from ascend_sim.arch.a2.architecture import A2

ASCEND_950 = replace(
    A2,
    name="Ascend 950",
    number=3510,
    stores_wait_for_bypass=False,
    paces_every_block=True,
)
