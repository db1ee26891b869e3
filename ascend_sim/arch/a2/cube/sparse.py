"""The multiply-add whose B keeps two of every four weights along K."""

from collections.abc import Sequence

import numpy as np

from ascend_sim.arch.a2.cube.mmad import Mmad
from ascend_sim.arch.a2.loads.sparse import INDEX_FRACTAL, INDICES_IN_A_BYTE
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.footprint import Bytes, Operand, reads, span, strided
from ascend_sim.instructions.marks import as_elements
from ascend_sim.instructions.rules import illegal
from ascend_sim.layout.dtypes import uint8, uint32
from ascend_sim.layout.layout import ceil_div

_MOST_INDEX = 2


class SparseMmad(Mmad):
    """`k` is the depth of A, and B has half of it. The last operand is the index memory.

    Its time is assumed to be that of a dense int8 mmad with as many fractals of B.
    """

    name = "MMAD_SPARSE"

    @property
    def _b_depth(self) -> int:
        return ceil_div(self.a_depth, 2)

    @property
    def _groups(self) -> int:
        """Of four elements of A's row, and two weights."""
        return ceil_div(self.k, 4)

    @property
    def _b_rows(self) -> int:
        return 2 * self._groups

    def check(self, placement: int | None) -> None:
        super().check(placement)
        if self.m == 1:
            raise illegal("a sparse mmad has no GEMV mode, so m cannot be 1", "give m=16")

    def footprint(self) -> Sequence[Operand]:
        indices = span(self._b_depth * self.strips * INDEX_FRACTAL)
        return (*super().footprint(), reads(Space.L0B_INDEX, indices))

    def product(self, operands: Sequence[np.ndarray]) -> np.ndarray:
        _, a, weights, *_ = operands
        packed = self._index_bytes(operands[-1])
        places_in_byte = np.arange(self._b_rows)[:, None] % INDICES_IN_A_BYTE
        indices = packed >> 2 * places_in_byte & 3
        by_column = indices.swapaxes(1, 2).reshape(self.strips * 16, -1)
        if (by_column[: self.n] > _MOST_INDEX).any():
            raise illegal(f"a sparse index is 3, and the cube defines 0 to {_MOST_INDEX}")
        # A group's first index counts from its first element, and its second from its second.
        full = np.zeros((self.strips, self._groups, 4, 16))
        for second in (0, 1):
            place = indices[:, second::2, None] + second
            full += weights[:, second::2, None] * (place == np.arange(4)[:, None])
        return np.matmul(a, full.reshape(self.strips, -1, 16)[:, : self.k])

    def product_marks(self, marks: Sequence[Bytes]) -> np.ndarray:
        columns = self._index_bytes(marks[-1]).max(axis=1)[:, None]
        return np.maximum(super().product_marks(marks), as_elements(columns, uint32))

    def _index_bytes(self, data: Bytes) -> np.ndarray:
        """For each weight the byte that holds its index, as (strip, depth, column)."""
        column = INDEX_FRACTAL // 16
        fractals = ((self.strips, INDEX_FRACTAL), (self._b_depth, self.strips * INDEX_FRACTAL))
        packed = strided(data, uint8, *fractals, (column, 1), (16, column)).reshape(self.strips, -1, 16)
        return packed.repeat(INDICES_IN_A_BYTE, axis=1)[:, : self._b_rows]
