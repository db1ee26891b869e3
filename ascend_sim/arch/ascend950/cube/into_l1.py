"""The copies that make fractals in L1 of rows or of columns of GM, and those from L1 to the bias table."""

from collections.abc import Sequence

import numpy as np

from ascend_sim.arch.a2.memory import bursts, nd2nz
from ascend_sim.arch.a2.memory.params import Nd2NzParams
from ascend_sim.arch.a2.memory.transfers import COPY_ISSUE
from ascend_sim.arch.ascend950.soc import Ascend950Soc
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import BLOCK_BYTES, Space
from ascend_sim.instructions.base import Timing
from ascend_sim.instructions.costs import Cost, Part, constant
from ascend_sim.instructions.footprint import Bytes, Operand, span, strided, writes
from ascend_sim.instructions.rules import require_field
from ascend_sim.layout.dtypes import DType
from ascend_sim.layout.layout import round_up

_MOST = 16384
_SMALL_C0 = 4  # elements


def check_matrices(params: Nd2NzParams, width: int, by_columns: bool, has_small_c0: bool) -> None:
    """The limits of Nd2NzParams and Dn2NzParams. A stride that is never used may be 0."""
    has_pitch = (params.d_value if by_columns else params.n_value) > 1
    require_field("the number of matrices", params.nd_num, bursts.MOST_BURSTS)
    require_field("nValue (rows)", params.n_value, _MOST)
    require_field("dValue (row length)", params.d_value, _SMALL_C0 if has_small_c0 else 2**21 - 1)
    require_field("the source's matrix stride", params.src_nd_matrix_stride, 2**40 - 1)
    require_field(
        "srcDValue (the pitch)", params.src_d_value, 2**40 - 1, has_pitch, "copy the rows one by one"
    )
    if not has_small_c0:
        require_field("dstNzC0Stride", params.dst_nz_c0_stride, _MOST, params.d_value * width > BLOCK_BYTES)
        require_field("dstNzNStride", params.dst_nz_n_stride, _MOST, params.n_value > 1)
    if params.nd_num > 1:
        apart = params.dst_nz_matrix_stride * width
        require_field("dstNzMatrixStride in blocks", apart // BLOCK_BYTES, 65535)
        if apart % BLOCK_BYTES:
            problem = (
                f"dstNzMatrixStride puts the matrices {apart} bytes apart, which is not a multiple of 32"
            )
            raise KernelError("alignment", problem, "round the stride up")


class GatherFractals(nd2nz.Nd2Nz):
    """DN2NZ, and both conversions with a small C0, where rows of four elements follow each other.

    No rate is published for DN2NZ. It is assumed to be that of ND2NZ over the same runs of GM.
    """

    by_columns: bool
    has_small_c0: bool

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"MOV_OUT_TO_L1_MULTI_{'DN' if self.by_columns else 'ND'}2NZ"

    def taken(self) -> tuple[tuple[int, int], ...]:
        matrices, (rows, pitch), _ = by_rows = super().taken()
        return (
            (matrices, (self.params.d_value, pitch), (rows * self.width, 1)) if self.by_columns else by_rows
        )

    def placed(self) -> tuple[tuple[int, int], ...]:
        if not self.has_small_c0:
            return super().placed()
        size = round_up(self.params.n_value * _SMALL_C0 * self.width, BLOCK_BYTES)
        return super().placed()[0], (1, 0), (size // BLOCK_BYTES, BLOCK_BYTES)

    def footprint(self) -> Sequence[Operand]:
        if not self.has_small_c0:
            return super().footprint()
        matrices, _, blocks = self.placed()
        return writes(Space.L1, span(BLOCK_BYTES, blocks, matrices)), super().footprint()[1]

    def execute(self, dst: Bytes, src: Bytes) -> None:
        element, (count, rows, length) = np.dtype(f"u{self.width}"), self.params[:3]
        matrices, runs, (size, _) = self.taken()
        source = strided(src, element, matrices, runs, (size // self.width, self.width))
        target = strided(dst, element, *self.placed(), (BLOCK_BYTES // self.width, self.width))
        padded = np.zeros(target.shape, element)
        lines = padded.reshape(count, -1, _SMALL_C0) if self.has_small_c0 else padded.reshape(count, rows, -1)
        lines[:, :rows, :length] = source.swapaxes(1, 2) if self.by_columns else source
        target[...] = padded


def bias_copy_cycles(soc: Ascend950Soc, size: int) -> float:
    return soc.cube_paths.bias_load_cycles + size / soc.mte1.table_bytes_per_cycle


class BiasCopy(bursts.TableCopy):
    """L1 to the bias table, in blocks of 32 B. It widens bf16 as well as fp16."""

    source_type: DType

    @property
    def narrow_type(self) -> DType:  # type: ignore[override]
        return self.source_type

    @property
    def unit(self) -> int:
        return BLOCK_BYTES

    def timing(self, placement: None) -> Timing:
        work = Cost(Part.L1_TO_L0, bias_copy_cycles, (self.taken.count * self.taken.length,))
        return Timing(COPY_ISSUE, work, constant(Part.L1_TO_L0, "mte1.latency_cycles"))
