"""The lane-by-lane calls, with the names that kernels import for them."""

from ascend_sim.arch.a2.vector.arithmetic import ArithmeticCalls
from ascend_sim.arch.a2.vector.cast import CastCalls
from ascend_sim.arch.a2.vector.dequant import VdeqInfo
from ascend_sim.arch.a2.vector.forms import BinaryRepeatParams, Repeat, UnaryRepeatParams
from ascend_sim.arch.a2.vector.fused import FusedCalls
from ascend_sim.arch.a2.vector.logic import LogicCalls
from ascend_sim.arch.a2.vector.mask import MASK_PLACEHOLDER, MaskMode
from ascend_sim.arch.a2.vector.moves import CopyRepeatParams, MoveCalls
from ascend_sim.arch.a2.vector.rounding import RoundMode
from ascend_sim.arch.a2.vector.saturation import SaturationMode

__all__: list[str] = [
    "MASK_PLACEHOLDER",
    "BinaryRepeatParams",
    "CopyRepeatParams",
    "MaskMode",
    "Repeat",
    "RoundMode",
    "SaturationMode",
    "UnaryRepeatParams",
    "VdeqInfo",
]


class VectorCalls(ArithmeticCalls, LogicCalls, FusedCalls, CastCalls, MoveCalls):
    """The whole family."""
