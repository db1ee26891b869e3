"""The calls of a Python kernel: Ascend C's, and under the same names their shorter tile forms."""

from ascend_sim.arch.a2.calls import AscendCCalls
from ascend_sim.arch.a2.legacy.cast import CastOps
from ascend_sim.arch.a2.legacy.data_copy import CopyOps
from ascend_sim.arch.a2.legacy.fixpipe import FixpipeOps
from ascend_sim.arch.a2.legacy.load_data import LoadOps
from ascend_sim.arch.a2.legacy.mmad import MmadOps
from ascend_sim.arch.a2.legacy.reductions import ReductionOps
from ascend_sim.arch.a2.legacy.selection import SelectionOps


class TileCalls(
    # memory
    CopyOps,
    # loads
    LoadOps,
    # mmad and fixpipe
    MmadOps,
    FixpipeOps,
    # vector arithmetic
    CastOps,
    # vector selection and reduction
    SelectionOps,
    ReductionOps,
    # the calls that these lower to
    AscendCCalls,
):
    """A tile form reads its fields off layouts. Given Ascend C's own arguments, it passes them on."""
