"""Mmad and fixpipe of tiles, with the fields read off their layouts."""

from ascend_sim.arch.a2.calls import AscendCCalls
from ascend_sim.arch.a2.legacy.fixpipe import FixpipeOps
from ascend_sim.arch.a2.legacy.mmad import MmadOps


class TileCube(MmadOps, FixpipeOps, AscendCCalls):
    """See TileCalls."""
