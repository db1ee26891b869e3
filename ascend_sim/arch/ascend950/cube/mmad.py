"""The cube's multiply-add: A lies in strips along K, and may be of 8 or 4 bits, with scales."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ascend_sim.arch.a2.cube import mmad as a2
from ascend_sim.arch.a2.cube.mmad import A_PLACE, B_PLACE
from ascend_sim.arch.a2.loads.fractals import FRACTAL, LINES
from ascend_sim.arch.ascend950.cube.scales import ELEMENTS_IN_A_GROUP, FP8, SCALE_FRACTAL
from ascend_sim.arch.ascend950.soc import SCALE_BUFFERS
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.footprint import Bytes, Operand, Span, reads, span, strided
from ascend_sim.instructions.marks import as_elements
from ascend_sim.instructions.rules import illegal
from ascend_sim.layout.dtypes import (
    FOUR_BITS,
    SMALL_FLOATS,
    DType,
    float32,
    fp8_e8m0,
    uint8,
    uint32,
    unpacked,
)
from ascend_sim.layout.layout import c0_of
from ascend_sim.layout.small_floats import decoded

SCALED_DEPTH = 2 * ELEMENTS_IN_A_GROUP  # what one fractal of scales covers
# Between these codes of e8m0, no product of two scaled elements leaves the normal numbers of fp32.
_MILD_SCALES = (127 - 45, 127 + 45)


class Mmad(a2.Mmad):
    """`dtype` is the type of A."""

    b_type: DType = float32
    has_gemv_mode: bool = True

    hf32_fraction_bits = 10

    @property
    def is_gemv(self) -> bool:
        return self.m == 1 and self.has_gemv_mode

    @cached_property
    def prepared_operands(self) -> Mapping[int, Hashable]:
        both = (self.k, self.hf32)
        return {
            A_PLACE: (*both, self.dtype, self.m, self.is_gemv),
            B_PLACE: (*both, self.b_type, self.strips),
        }

    @property
    def a_steps(self) -> tuple[int, int]:
        return FRACTAL, self.bands * FRACTAL

    def a_span(self) -> Span:
        strip = self.bands * FRACTAL
        return span(self.a_depth * strip, fractal_stride=strip)

    @property
    def fractal_products(self) -> float:
        """fp32 goes along K an element at a time, so the rest of its last fractal costs nothing."""
        if self.dtype == float32 and not self.hf32:
            return self.bands * self.strips * self.k / c0_of(float32)
        return super().fractal_products

    @property
    def stored(self) -> DType:
        return uint8 if self.dtype in SMALL_FLOATS else self.dtype

    def prepare(self, place: int, data: Bytes) -> np.ndarray:
        dtype = self.dtype if place == A_PLACE else self.b_type
        if dtype not in SMALL_FLOATS:
            return super().prepare(place, data)
        if dtype in FOUR_BITS:
            return self.input_at(place, data, lambda codes: decoded(unpacked(codes, dtype)))
        return self.input_at(place, data, lambda codes: decoded(codes, dtype))


class ScaledMmad(Mmad):
    """MmadMx. Its last two operands are the scales of A and of B.

    The manual does not give the order or the width of the chip's additions. Here they are those of fp32.
    """

    name = "MMAD_MX"

    def check(self, placement: Any) -> None:
        super().check(placement)
        if self.k % SCALED_DEPTH:
            message = f"an mmad with scales needs k to be a multiple of {SCALED_DEPTH}, not {self.k}"
            raise illegal(message, "round k up, and fill the rest of both operands with zeros")

    def footprint(self) -> Sequence[Operand]:
        c, a, b, *bias = super().footprint()
        if self.dtype in FP8:
            a, b = (operand._replace(alignment=2 * FRACTAL) for operand in (a, b))
        row = self.k // SCALED_DEPTH * SCALE_FRACTAL
        of_a = span(self.k // ELEMENTS_IN_A_GROUP if self.is_gemv else self.bands * row)
        scales = (
            reads(SCALE_BUFFERS[Space.L0A], of_a),
            reads(SCALE_BUFFERS[Space.L0B], span(self.strips * row)),
        )
        return (c, a, b, *bias, *scales)

    def product(self, operands: Sequence[np.ndarray]) -> np.ndarray:
        a, b = operands[A_PLACE], operands[B_PLACE]
        codes = self._scales(operands)
        is_mild = all(_MILD_SCALES[0] <= each.min() and each.max() <= _MILD_SCALES[1] for each in codes)
        of_a, of_b = (decoded(each, fp8_e8m0).astype(float32 if is_mild else np.float64) for each in codes)
        scaled_a = a.reshape(*of_a.shape, -1) * of_a[..., None]
        scaled_b = b.reshape(self.strips, -1, ELEMENTS_IN_A_GROUP, LINES) * of_b[:, :, None]
        return np.matmul(scaled_a.reshape(a.shape), scaled_b.reshape(b.shape))

    def product_marks(self, marks: Sequence[Bytes]) -> np.ndarray:
        of_a, of_b = self._scales(marks)
        worst = np.maximum(of_a.max(axis=1)[:, None], of_b.max(axis=1)[:, None])
        return np.maximum(super().product_marks(marks), as_elements(worst, uint32))

    def _scales(self, operands: Sequence[Bytes]) -> tuple[np.ndarray, np.ndarray]:
        """The codes of A as (row, group), and those of B as (strip, group, column)."""
        groups = self.k // ELEMENTS_IN_A_GROUP

        def by_line(data: Bytes, fractals: int) -> np.ndarray:
            dims = (fractals, groups * LINES), (LINES, 2), (groups // 2, SCALE_FRACTAL), (2, 1)
            return strided(data, uint8, *dims).reshape(fractals, LINES, groups)

        of_a = operands[-2][:groups] if self.is_gemv else by_line(operands[-2], self.bands)
        return of_a.reshape(-1, groups), by_line(operands[-1], self.strips).swapaxes(1, 2)
