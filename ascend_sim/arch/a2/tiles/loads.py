"""Loads of a tile from L1, with the fields read off its layouts."""

from ascend_sim.arch.a2.calls import AscendCCalls
from ascend_sim.arch.a2.legacy.load_data import LoadOps


class TileLoads(LoadOps, AscendCCalls):
    """See TileCalls."""
