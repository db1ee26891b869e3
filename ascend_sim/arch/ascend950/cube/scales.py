"""The two buffers for the scales of MX operands. A scale covers 32 elements along K."""

from ascend_sim.arch.a2.cube.tables import table_at
from ascend_sim.arch.ascend950.soc import ADDRESS_RATIO, SCALE_BUFFERS
from ascend_sim.hardware.soc import Soc
from ascend_sim.layout.dtypes import fp4_e1m2, fp4_e2m1, fp8_e4m3, fp8_e5m2, fp8_e8m0
from ascend_sim.layout.tensor import Tensor

ELEMENTS_IN_A_GROUP = 32
SCALE_FRACTAL = 32  # bytes: two scales for each of 16 rows of A, or columns of B
FP8, FP4 = (fp8_e4m3, fp8_e5m2), (fp4_e2m1, fp4_e1m2)


def scales_of(operand: Tensor, soc: Soc) -> Tensor:
    return table_at(soc, SCALE_BUFFERS[operand.space], operand.address // ADDRESS_RATIO, 1, fp8_e8m0)
