"""The cache through which some loads read GM. No store keeps it up to date."""

from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.base import Instruction


class InvalidateLoadCache(Instruction):
    name = "ND_DMA_DCI"
    pipe = Pipe.MTE2
