"""Copies between tensors, with the fields read off their layouts."""

from ascend_sim.arch.a2.calls import AscendCCalls
from ascend_sim.arch.a2.legacy.data_copy import CopyOps


class TileCopies(CopyOps, AscendCCalls):
    """See TileCalls."""
