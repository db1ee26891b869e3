"""LoadDataWithSparse, and the memory beside L0B that holds the indices of sparse weights.

That memory has 128 B for each fractal of L0B, in the same order. They hold a 2-bit index for each of
the fractal's bytes, four to a byte, with the first in the lowest bits.
"""

from collections.abc import Sequence
from functools import lru_cache

from ascend_sim.arch.a2.loads.fractals import FRACTAL, fractal_timing
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.footprint import Bytes, Operand, reads, span, writes
from ascend_sim.instructions.rules import require_field
from ascend_sim.layout.dtypes import uint8
from ascend_sim.layout.layout import packed
from ascend_sim.layout.region import Allocation
from ascend_sim.layout.tensor import Tensor

INDICES_IN_A_BYTE = 4
INDEX_FRACTAL = FRACTAL // INDICES_IN_A_BYTE


def indices_of(weights: Tensor, soc: Soc) -> Tensor:
    """The operand to issue with for the indices of `weights`, which are in L0B."""
    memory, address = _index_memory(soc.capacity(Space.L0B_INDEX)), weights.address // INDICES_IN_A_BYTE
    return Tensor(memory, uint8, packed(weights.layout.span // INDICES_IN_A_BYTE), address)


@lru_cache(maxsize=16)
def _index_memory(size: int) -> Allocation:
    """A kernel allocates nothing there."""
    return Allocation(Space.L0B_INDEX, 0, size)


class LoadSparse(Instruction):
    """load_cbuf_to_cb_sp. Its operands are L0B, the index memory, and the weights and indices in L1."""

    start_index: int
    repeats: int

    name = "LOAD_2D_SPARSE"
    pipe = Pipe.MTE1

    def check(self, placement: None) -> None:
        require_field("startIndex", self.start_index, 65535)
        require_field("repeatTimes", self.repeats, 255)

    def footprint(self) -> Sequence[Operand]:
        return (
            writes(Space.L0B, span(self.repeats * FRACTAL)),
            writes(Space.L0B_INDEX, span(self.repeats * INDEX_FRACTAL)),
            reads(Space.L1, span(self.repeats * FRACTAL, start=self.start_index * FRACTAL)),
            reads(Space.L1, span(self.repeats * INDEX_FRACTAL, start=self.start_index * INDEX_FRACTAL)),
        )

    def timing(self, placement: None) -> Timing:
        # Assumed: the indices share the weights' path.
        return fractal_timing(self.repeats * (FRACTAL + INDEX_FRACTAL), Space.L0B)

    def execute(self, dst: Bytes, dst_indices: Bytes, src: Bytes, src_indices: Bytes) -> None:
        for target, source, each in ((dst, src, FRACTAL), (dst_indices, src_indices, INDEX_FRACTAL)):
            start, size = self.start_index * each, self.repeats * each
            target[:size] = source[start : start + size]
