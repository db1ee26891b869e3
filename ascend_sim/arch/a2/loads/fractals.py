"""What the loads share: fractals as lines of 32 B, their transposition, and the time of MTE1."""

from typing import NamedTuple

import numpy as np

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import BLOCK_BYTES, Space
from ascend_sim.instructions.base import Timing
from ascend_sim.instructions.costs import Cost, Part, constant
from ascend_sim.layout.dtypes import pack_int4, unpack_int4

FRACTAL = A2.fractal_bytes
LINES = FRACTAL // BLOCK_BYTES  # in a fractal: its rows in L0A, and its columns in L0B
# NumPy moves these much faster than their bytes.
WHOLE_LINE = np.dtype(f"V{BLOCK_BYTES}")
WHOLE_FRACTAL = np.dtype(f"V{FRACTAL}")


class Bands(NamedTuple):
    """A run of equal loads, whose addresses go up by these bytes."""

    loads: int = 1
    dst_step: int = 0
    src_step: int = 0


class Strips(NamedTuple):
    """The bytes between a tile's strips of fractals, where a layout tells them. Only the checks use them."""

    dst: int = 0
    src: int = 0


ONE_LOAD, NO_STRIPS = Bands(), Strips()


def transposed(matrix: np.ndarray, bits: int, are_marks: bool = False) -> np.ndarray:
    """Transpose the last two axes, which hold rows of `bits`-wide elements as bytes."""
    if bits >= 8:
        return np.ascontiguousarray(matrix.view(f"u{bits // 8}").swapaxes(-1, -2)).view(np.uint8)
    if not are_marks:
        return pack_int4(unpack_int4(matrix).swapaxes(-1, -2))
    halves = matrix.repeat(2, axis=-1).swapaxes(-1, -2)
    return np.maximum(halves[..., 0::2], halves[..., 1::2])


def load_data_cycles(soc: Soc, size: int, loads: int, into: Space, is_3d: bool) -> float:
    """The time of `loads` instructions that write `size` bytes of L0A or L0B between them."""
    mte1 = soc.mte1
    rate = mte1.l0a_bytes_per_cycle if into is Space.L0A else mte1.l0b_bytes_per_cycle
    return size / rate + loads * (mte1.load_3d_cycles if is_3d else mte1.load_2d_cycles)


def mte1_timing(work: Cost, loads: int = 1) -> Timing:
    """Add to `work` what issuing so many loads costs, and MTE1's latency."""
    issue = constant(Part.SCALAR, "scalar.load_issue_cycles", loads)
    return Timing(issue, work, constant(Part.L1_TO_L0, "mte1.latency_cycles"))


def fractal_timing(size: int, into: Space, loads: int = 1) -> Timing:
    """The time of loads that move `size` bytes in whole fractals."""
    return mte1_timing(Cost(Part.L1_TO_L0, load_data_cycles, (size, loads, into, False)), loads)
