"""What only this generation's SoC files have."""

from ascend_sim.arch.a2.soc import A2Soc


class Ascend950Soc(A2Soc):
    """An Ascend 950PR or 950DT."""

    generation = "ascend950"
