"""What a host has told its MatmulApiTiling, by the time it calls GetTiling."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ascend_sim.layout.layout import round_up

ROWS = 16  # of a fractal
SUM_BYTES = 4
UNSET = -1
# By DataType.
_BITS = {0: 32, 1: 16, 2: 8, 3: 32, 4: 8, 27: 16, 29: 4, 33: 16, 34: 8, 35: 8, 36: 8, 37: 4, 39: 4}
_IN_UB, _TSCM = (8, 9, 10, 11), 13  # as TPositions
_SCALED_DEPTH = 64  # of MX, for each two bytes of scales
_NZ, _COLUMN_MAJOR = 1, 8
_FIRST_M, _FIRST_N = 1, 2
_OUTER_PRODUCT, _N_BUFFER_33 = 1, 2


class NoTilingError(Exception):
    """GetTiling returns -1, for this reason."""


class Matrix(NamedTuple):
    position: int
    format: int
    type: int
    is_transposed: int = 0

    def by_rows(self) -> "Matrix":
        """A matrix that is stored by columns is the transposed one, stored by rows."""
        return self._replace(is_transposed=self.is_transposed ^ (self.format == _COLUMN_MAJOR))

    @property
    def bits(self) -> int:
        if self.type not in _BITS:
            raise NoTilingError(f"this chip's Matmul has no DataType {self.type}")
        return _BITS[self.type]

    @property
    def c0(self) -> int:
        return 256 // self.bits

    @property
    def unit(self) -> int:
        """A multiple of this begins a fractal, whichever way the matrix lies."""
        return max(self.c0, ROWS)

    @property
    def is_nz(self) -> bool:
        return self.format == _NZ

    @property
    def is_in_ub(self) -> bool:
        return self.position in _IN_UB

    @property
    def is_in_l1(self) -> bool:
        return self.position == _TSCM


class Sizes(NamedTuple):
    m: int
    n: int
    k: int


class Buffers(NamedTuple):
    l1: int
    l0c: int
    ub: int
    bias_table: int
    l0a: int
    l0b: int


class Request:
    """Its settings are by the names in ascend_sim/matmul_tiling.h."""

    def __init__(self, settings: Mapping[str, Sequence[int]]) -> None:
        self.a, self.b, self.c = (Matrix(*settings[name]).by_rows() for name in "abc")
        self.original = tuple(settings["original"])  # M, N, Ka and Kb
        given, (m, n, ka, kb) = settings["shape"], self.original
        self.shape = Sizes(
            *(whole if x == UNSET else x for x, whole in zip(given, (m, n, min(ka, kb)), strict=True))
        )
        if min(*self.shape, *self.original) < 1:
            raise NoTilingError(
                f"the shape is {tuple(self.shape)} of {self.original}, and each size must be at least 1"
            )
        self.single, self.align, self.base = (Sizes(*settings[x]) for x in ("single", "align", "base"))
        self.most_single, self.least_single = (
            Sizes(*settings["singleRange"][:3]),
            Sizes(*settings["singleRange"][3:]),
        )
        self.most_base, self.least_base = Sizes(*settings["baseRange"][:3]), Sizes(*settings["baseRange"][3:])
        self.buffers = Buffers(*settings["buffers"])
        self.layouts = tuple(settings["layouts"])  # five axes each of A, B and C
        *modes, traverse, schedule = settings["modes"]
        self.cores, self.batch, self.has_bias, self.splits_k, self.is_sparse, self.is_mx = modes
        self.is_ordered = traverse in (_FIRST_M, _FIRST_N)
        self.goes_along_n_first = traverse == _FIRST_N
        self.is_outer_product, self.keeps_rows_of_a = schedule == _OUTER_PRODUCT, schedule == _N_BUFFER_33
        if self.cores < 1:
            raise NoTilingError(f"SetDim gave {self.cores} cores")

    @property
    def k_unit(self) -> int:
        return _SCALED_DEPTH if self.is_mx else self.a.unit * (1 + self.is_sparse)

    @property
    def has_scales(self) -> bool:
        return self.c.bits == 8 or (self.a.bits <= 8 and self.c.bits == 16)

    def bytes_of_mx_scales(self, outer: int, k: int) -> int:
        return outer * k // _SCALED_DEPTH * 2 * self.is_mx

    def bytes_of_a(self, m: int, k: int) -> int:
        return _bytes_of(self.a, m, k, rows_are_k=bool(self.a.is_transposed))

    def bytes_of_b(self, n: int, k: int) -> int:
        return _bytes_of(self.b, n, k, rows_are_k=not self.b.is_transposed)


def _bytes_of(matrix: Matrix, outer: int, k: int, *, rows_are_k: bool) -> int:
    """In L1 or L0, with the padding."""
    outer_unit, k_unit = (matrix.unit, matrix.unit) if rows_are_k else (ROWS, matrix.c0)
    return round_up(outer, outer_unit) * round_up(k, k_unit) * matrix.bits // 8
