"""One folder for each generation of chips: its facts, its instructions, and the calls that lower to them.

It builds on `instructions`, `layout` and `hardware`. It and the engine never import each other.
"""

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.hardware.architecture import Architecture
from ascend_sim.hardware.soc import Soc


def architecture_of(soc: Soc) -> Architecture:
    """Every chip that a SoC file can describe today is an Atlas A2 or A3."""
    return A2
