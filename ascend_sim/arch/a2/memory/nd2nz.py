"""The instruction that turns rows of GM into fractals in L1."""

from collections.abc import Sequence

import numpy as np

from ascend_sim.arch.a2.memory.bursts import MOST_BURSTS
from ascend_sim.arch.a2.memory.params import Nd2NzParams
from ascend_sim.arch.a2.memory.transfers import load_timing, phase_of
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.base import Action, Instruction, Timing
from ascend_sim.instructions.footprint import Bytes, Operand, reads, span, strided, writes
from ascend_sim.instructions.requests import Rows
from ascend_sim.instructions.rules import require_field
from ascend_sim.layout.dtypes import uint8
from ascend_sim.layout.layout import ceil_div

_BLOCK = np.dtype(f"V{BLOCK_BYTES}")
_MOST = 16384


def check_nd2nz(params: Nd2NzParams, width: int) -> None:
    """The limits of Nd2NzParams. A stride that is never used may be 0."""
    has_rows, has_strips = params.n_value > 1, params.d_value * width > BLOCK_BYTES
    require_field("ndNum", params.nd_num, MOST_BURSTS)
    require_field("nValue (rows)", params.n_value, _MOST)
    require_field("dValue (row length)", params.d_value, 65535)
    require_field("srcNdMatrixStride", params.src_nd_matrix_stride, 65535)
    require_field("srcDValue (the pitch)", params.src_d_value, 65535, has_rows, "copy the rows one by one")
    require_field("dstNzC0Stride", params.dst_nz_c0_stride, _MOST, has_strips)
    require_field("dstNzNStride", params.dst_nz_n_stride, _MOST, has_rows)
    require_field("dstNzMatrixStride", params.dst_nz_matrix_stride, 65535)
    if params.nd_num > 1 and params.dst_nz_matrix_stride * width % BLOCK_BYTES:
        apart = params.dst_nz_matrix_stride * width
        problem = f"dstNzMatrixStride puts the matrices {apart} bytes apart, which is not a multiple of 32"
        raise KernelError("alignment", problem, "round the stride up")


class Nd2Nz(Instruction):
    """Cuts rows into 32 B blocks, fills the last with zeros, and lays them out as strips."""

    params: Nd2NzParams
    width: int  # of an element, in bytes

    name = "MOV_OUT_TO_L1_MULTI_ND2NZ"
    pipe = Pipe.MTE2
    action = Action.TRANSFER
    only_moves = True

    def placement(self, addresses: Sequence[int]) -> int:
        return phase_of(addresses, 1)

    def footprint(self) -> Sequence[Operand]:
        matrices, rows, strips = self.placed()
        is_tile = self.params.dst_nz_n_stride == 1 or self.params.n_value == 1
        inside_out = sorted((rows, strips, matrices), key=lambda dim: dim[1])
        target = span(BLOCK_BYTES, *inside_out, fractal_stride=strips[1] if is_tile else 0)
        matrices, rows, (length, _) = self.taken()
        return writes(Space.L1, target), reads(Space.GM, span(length, rows, matrices))

    def timing(self, placement: int) -> Timing:
        (matrices, matrix_pitch), (rows, row_pitch), (length, _) = self.taken()
        # The rows of all matrices are priced as one series, at the pitch that most of them have.
        series = Rows(matrices * rows, length, row_pitch if rows > 1 else matrix_pitch)
        return load_timing(placement, series, Space.L1, converts=True)

    def execute(self, dst: Bytes, src: Bytes) -> None:
        target, source = strided(dst, _BLOCK, *self.placed()), strided(src, uint8, *self.taken())
        length = source.shape[-1]
        # Gathering whole rows first spares the host's cache, and zero-fills each row's last block.
        blocks = (np.zeros if length % BLOCK_BYTES else np.empty)(target.shape, _BLOCK)
        blocks.view(uint8)[..., :length] = source
        target[...] = blocks

    def taken(self) -> tuple[tuple[int, int], ...]:
        """(count, stride in bytes) of the source's matrices, rows and bytes."""
        params, width = self.params, self.width
        return (
            (params.nd_num, params.src_nd_matrix_stride * width),
            (params.n_value, params.src_d_value * width),
            (params.d_value * width, 1),
        )

    def placed(self) -> tuple[tuple[int, int], ...]:
        """(count, stride in bytes) of the destination's matrices, rows and strips."""
        params = self.params
        return (
            (params.nd_num, params.dst_nz_matrix_stride * self.width),
            (params.n_value, params.dst_nz_n_stride * BLOCK_BYTES),
            (ceil_div(params.d_value * self.width, BLOCK_BYTES), params.dst_nz_c0_stride * BLOCK_BYTES),
        )
