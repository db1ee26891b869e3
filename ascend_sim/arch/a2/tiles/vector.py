"""Casts."""

from ascend_sim.arch.a2.calls import AscendCCalls
from ascend_sim.arch.a2.legacy.cast import CastOps


class TileVector(CastOps, AscendCCalls):
    """See TileCalls."""
