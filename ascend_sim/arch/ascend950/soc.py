"""What only this generation's SoC files have."""

from ascend_sim.arch.a2.soc import A2Soc
from ascend_sim.hardware.schema import Extra
from ascend_sim.hardware.soc import Accuracy


class AccuracyWithSimt(Accuracy):
    simt_error: Extra


class Ascend950Soc(A2Soc):
    """An Ascend 950PR or 950DT."""

    generation = "ascend950"
    accuracy: AccuracyWithSimt
