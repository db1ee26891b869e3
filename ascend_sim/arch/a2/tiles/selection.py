"""Short forms of the reductions and selections."""

from ascend_sim.arch.a2.calls import AscendCCalls
from ascend_sim.arch.a2.legacy.reductions import ReductionOps
from ascend_sim.arch.a2.legacy.selection import SelectionOps


class TileSelection(SelectionOps, ReductionOps, AscendCCalls):
    """See TileCalls."""
