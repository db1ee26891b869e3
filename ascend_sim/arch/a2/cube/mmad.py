"""The cube's matrix multiply-add instruction."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.cube.unit_flag import flagged_fractals, require_unit_flag
from ascend_sim.arch.a2.table import enumeration
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.costs import Cost, Part, constant
from ascend_sim.instructions.footprint import Bytes, Operand, Span, reads, span, strided, updates, writes
from ascend_sim.instructions.marks import as_elements, element_marks
from ascend_sim.instructions.rules import illegal, require_field
from ascend_sim.layout.dtypes import (
    FOUR_BITS,
    DType,
    accumulator_type,
    bytes_of,
    float32,
    int4,
    int32,
    uint8,
    uint32,
    unpack_int4,
    widen,
)
from ascend_sim.layout.layout import c0_of, ceil_div, round_up

MOST_EXTENT = 4095
A_PLACE, B_PLACE = 1, 2  # their places among the operands
_FRACTAL = A2.fractal_bytes
_RESULT_FRACTAL = A2.accumulator_fractal_bytes
_BLOCK = np.dtype((np.void, BLOCK_BYTES))  # NumPy moves a fractal's row much faster as one item
# Up to this depth a sum of int8 products is exact in fp32, where BLAS is fast.
_EXACT_INT8_DEPTH = 1024


@enumeration()
class HF32TransMode(Enum):
    """Where fp32 inputs go that lie halfway between two HF32 values."""

    NEAREST_ZERO = 0
    NEAREST_EVEN = 1


class Start(Enum):
    """What the products are added to."""

    ZERO = "init"
    BIAS = "bias"
    L0C = ""


def mmad_cycles(soc: Soc, fractals: int, is_fp32: bool) -> float:
    """The time of one mmad that multiplies this many pairs of fractals."""
    cube = soc.cube
    return cube.mmad_cycles + fractals * (cube.fp32_passes if is_fp32 else 1) / cube.fractals_per_cycle


def peak_flops_per_cycle(soc: Soc, dtype: DType) -> float:
    """Of all cube cores together."""
    passes = soc.cube.fp32_passes if dtype == float32 else 1
    return 2 * 256 * c0_of(dtype) * soc.cube.fractals_per_cycle / passes * soc.chip.cube_cores


def _to_hf32(values: np.ndarray, ties: HF32TransMode, fraction_bits: int) -> np.ndarray:
    """Round fp32 to the nearest number with so many fraction bits."""
    bits, dropped = values.view(uint32), 23 - fraction_bits
    tie_goes_up = (bits >> dropped) & 1 if ties is HF32TransMode.NEAREST_EVEN else 0
    rounded = (bits + (2 ** (dropped - 1) - 1 + tie_goes_up)) >> dropped << dropped
    return np.where(np.isnan(values), values, rounded.view(float32))


class Mmad(Instruction):
    """C = start + A·B on tightly packed fractals. Its operands are C, A, B and perhaps the bias."""

    dtype: DType
    m: int
    n: int
    k: int
    start: Start
    unit_flag: int
    pads_k_to_16: bool  # kDirectionAlign: fp32 bands of A hold an even number of fractals
    hf32: HF32TransMode | None
    is_row_major: bool  # the order in which result fractals are made
    saturates: bool = False  # an infinite result becomes the largest number, and NaN becomes 0

    name = "MMAD"
    pipe = Pipe.M
    hf32_fraction_bits = 11

    @property
    def is_gemv(self) -> bool:
        """Whether it reads A as a plain vector, and makes one row."""
        return self.m == 1

    @property
    def detail(self) -> str:
        modes = f"{self.start.value}{' hf32' * bool(self.hf32)}{' row-major' * self.is_row_major}"
        return f"m={self.m} n={self.n} k={self.k} {modes.strip()}".strip()

    @cached_property
    def prepared_operands(self) -> Mapping[int, Hashable]:
        both = (self.dtype, self.k, self.hf32)
        return {
            A_PLACE: (*both, self.m, self.pads_k_to_16),
            B_PLACE: (*both, self.strips, self._b_depth, self._b_rows),
        }

    @cached_property
    def keeps_order(self) -> bool:
        return self.bands * self.strips >= A2.ordered_mmad_fractals

    @cached_property
    def bands(self) -> int:
        """Fractals along M."""
        return (self.m + 15) // 16

    @cached_property
    def strips(self) -> int:
        """Fractals along N."""
        return (self.n + 15) // 16

    @property
    def a_depth(self) -> int:
        """Fractals of A along K."""
        return ceil_div(self.k, c0_of(self.dtype))

    @property
    def _b_depth(self) -> int:
        """Fractals of B along K."""
        return self.a_depth

    @property
    def _b_rows(self) -> int:
        return self.k

    @property
    def _band_bytes(self) -> int:
        return round_up(self.a_depth, 2 if self.pads_k_to_16 else 1) * _FRACTAL

    def placement(self, addresses: Sequence[int]) -> int | None:
        return addresses[0] if self.unit_flag else None

    def unit_flag_mode(self) -> int:
        return self.unit_flag

    def check(self, placement: int | None) -> None:
        require_unit_flag(self.unit_flag)
        for name, size in (("m", self.m), ("n", self.n), ("k", self.k)):
            require_field(f"mmad's {name}", size, MOST_EXTENT)
        if self.dtype == int4 and self.k % 2:
            raise illegal(f"an int4 mmad needs an even k, not {self.k}", "pad k with a zero")

    def footprint(self) -> Sequence[Operand]:
        a = span(bytes_of(self.k, self.dtype)) if self.is_gemv else self.a_span()
        b_row = self.strips * _FRACTAL
        b = span(self._b_depth * b_row, fractal_stride=b_row)
        into = updates if self.start is Start.L0C else writes
        c = into(Space.L0C, self._result_span(), alignment=_RESULT_FRACTAL)
        bias = [reads(Space.BT, span(4 * self.n))] if self.start is Start.BIAS else []
        return (c, reads(Space.L0A, a), reads(Space.L0B, b), *bias)

    @property
    def a_steps(self) -> tuple[int, int]:
        """The bytes from a fractal of A to the next along M, and to the next along K."""
        return self._band_bytes, _FRACTAL

    def a_span(self) -> Span:
        band = self._band_bytes
        return span(self.a_depth * _FRACTAL, (self.bands, band), fractal_stride=band)

    @property
    def fractal_products(self) -> float:
        return self.bands * self.strips * self._b_depth

    def _result_span(self) -> Span:
        strip = self.bands * _RESULT_FRACTAL
        return span(self.strips * strip, fractal_stride=strip)

    def timing(self, placement: int | None) -> Timing:
        return Timing(
            constant(Part.SCALAR, "scalar.mmad_issue_cycles"),
            Cost(Part.CUBE, mmad_cycles, (self.fractal_products, self.dtype == float32 and not self.hf32)),
            constant(Part.CUBE, "cube.latency_cycles"),
            unit_fractals=flagged_fractals(self._result_span(), placement),
        )

    def execute(self, *operands: Bytes, **_: Any) -> None:
        c, a, b, *rest = operands
        self.execute_prepared(c, self.prepare(A_PLACE, a), self.prepare(B_PLACE, b), *rest)

    def prepare(self, place: int, data: Bytes) -> np.ndarray:
        values = self.input_at(place, data, _widen_int4 if self.dtype == int4 else widen)
        return _to_hf32(values, self.hf32, self.hf32_fraction_bits) if self.hf32 else values

    def execute_prepared(self, *operands: np.ndarray) -> None:
        product = self.product(operands)
        c = self._result(operands[0], accumulator_type(self.dtype))
        if self.start is Start.BIAS:
            c[...] = self._bias(operands[3], c.dtype)
        if self.start is Start.ZERO:
            c[...] = product
        elif c.dtype == int32:
            # Integer results saturate.
            c[...] = np.add(c, product, dtype=np.float64).clip(-(2**31), 2**31 - 1)
        else:
            c += product
        if self.saturates and not np.isfinite(c).all():
            np.nan_to_num(c, copy=False)

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        new = self.product_marks(marks)
        if self.start is Start.BIAS:
            new = np.maximum(new, as_elements(element_marks(self._bias(marks[3], uint32)), uint32))
        c = self._result(marks[0], uint32)
        c[...] = np.maximum(c, new) if self.start is Start.L0C else new

    def product(self, operands: Sequence[np.ndarray]) -> np.ndarray:
        """A·B in L0C's own order, which one product for each strip of 16 columns gives."""
        a, b = operands[A_PLACE], operands[B_PLACE]
        if self.k > _EXACT_INT8_DEPTH and accumulator_type(self.dtype) == int32:
            a = a.astype(np.float64)
        return np.matmul(a, b)

    def product_marks(self, marks: Sequence[Bytes]) -> np.ndarray:
        load = _int4_marks if self.dtype in FOUR_BITS else element_marks
        a, b = (self.input_at(place, marks[place], load) for place in (A_PLACE, B_PLACE))
        rows, columns = a.max(axis=1)[:, None], b.max(axis=1)[:, None]
        return np.maximum(as_elements(rows, uint32), as_elements(columns, uint32))

    def input_at(self, place: int, data: Bytes, load: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """A, or B as (strip, depth, column): cut to the exact depth, but with the rest of its padding."""
        if place == A_PLACE:
            return load(self.a_rows(data))[:, : self.k]
        b = self._b_fractals(data)
        # Unpacking four bits runs along the last axis, which must be K meanwhile.
        b = load(b.swapaxes(2, 3)).swapaxes(2, 3) if self.dtype in FOUR_BITS else load(b)
        return b.reshape(self.strips, -1, 16)[:, : self._b_rows]

    @property
    def stored(self) -> DType:
        return uint8 if self.dtype in FOUR_BITS else self.dtype

    def a_rows(self, data: Bytes) -> np.ndarray:
        if self.is_gemv:
            return data[None, : bytes_of(self.k, self.dtype)].view(self.stored)
        down, across = self.a_steps
        dims = ((self.bands, down), (16, BLOCK_BYTES), (self.a_depth, across))
        rows = np.ascontiguousarray(strided(data, _BLOCK, *dims))
        return rows.view(self.stored).reshape(self.bands * 16, -1)

    def _b_fractals(self, data: Bytes) -> np.ndarray:
        """As (strip, fractal along K, row, column)."""
        strips, width = self.strips, self.stored.itemsize
        fractals = ((strips, _FRACTAL), (self._b_depth, strips * _FRACTAL))
        return strided(data, self.stored, *fractals, (BLOCK_BYTES // width, width), (16, BLOCK_BYTES))

    def _result(self, data: Bytes, dtype: DType) -> np.ndarray:
        """As (strip, row, column in the strip)."""
        c = np.ndarray((self.strips, self.bands * 16, 16), dtype, data)
        return c[:, :1] if self.is_gemv else c

    def _bias(self, data: Bytes, dtype: DType) -> np.ndarray:
        row = data[: 4 * self.n].view(dtype)
        return np.pad(row, (0, -self.n % 16)).reshape(-1, 1, 16)


def _widen_int4(packed: np.ndarray) -> np.ndarray:
    return widen(unpack_int4(packed))


def _int4_marks(marks: np.ndarray) -> np.ndarray:
    return marks.repeat(2, axis=-1)
