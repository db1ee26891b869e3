"""The conversions that the fixpipe applies, and the 64-bit words that steer them."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from ascend_sim.arch.a2.lacking import LACKS_IT
from ascend_sim.arch.a2.table import enumeration
from ascend_sim.instructions.rules import illegal
from ascend_sim.layout.dtypes import DType, bfloat16, float16, float32, int8, int32, int64, uint8, uint32

_SCALE_BITS = 0xFFFFE000  # the top 19 bits of an fp32
_SHIFT_AT, _SHIFTS_AT, _OFFSET_AT, _SIGNED_AT = 32, 36, 37, 46


@enumeration(is_scoped=False)
class QuantMode_t(Enum):
    """A fixpipe's conversion. A mode that begins with V takes a word for each column."""

    NoQuant = 0
    F322F16 = 1
    F322BF16 = 2
    DEQF16 = 3
    VDEQF16 = 4
    QF322B8_PRE = 5
    VQF322B8_PRE = 6
    REQ8 = 7
    VREQ8 = 8
    # These are for Ascend 950.
    QF322FP8_PRE = 9
    VQF322FP8_PRE = 10
    QF322HIF8_PRE = 11
    VQF322HIF8_PRE = 12
    QF322HIF8_PRE_HYBRID = 13
    VQF322HIF8_PRE_HYBRID = 14
    QS322BF16_PRE = 15
    VQS322BF16_PRE = 16
    QF322F16_PRE = 17
    VQF322F16_PRE = 18
    QF322BF16_PRE = 19
    VQF322BF16_PRE = 20
    QF322F32_PRE = 21
    VQF322F32_PRE = 22


class Scaling(Enum):
    """Where a conversion finds its words."""

    NONE = "without a scale"
    SCALAR = "with a scale"
    COLUMNS = "with a scale for each column"


class Conversion(NamedTuple):
    """The types that a mode turns each accumulator type into."""

    scaling: Scaling
    targets: dict[DType, tuple[DType, ...]]


CONVERSIONS = {
    QuantMode_t.NoQuant: Conversion(Scaling.NONE, {float32: (float32,), int32: (int32,)}),
    QuantMode_t.F322F16: Conversion(Scaling.NONE, {float32: (float16,)}),
    QuantMode_t.F322BF16: Conversion(Scaling.NONE, {float32: (bfloat16,)}),
    QuantMode_t.DEQF16: Conversion(Scaling.SCALAR, {int32: (float16,)}),
    QuantMode_t.VDEQF16: Conversion(Scaling.COLUMNS, {int32: (float16,)}),
    QuantMode_t.QF322B8_PRE: Conversion(Scaling.SCALAR, {float32: (int8, uint8)}),
    QuantMode_t.VQF322B8_PRE: Conversion(Scaling.COLUMNS, {float32: (int8, uint8)}),
    QuantMode_t.REQ8: Conversion(Scaling.SCALAR, {int32: (int8, uint8)}),
    QuantMode_t.VREQ8: Conversion(Scaling.COLUMNS, {int32: (int8, uint8)}),
}


def conversion_of(mode: QuantMode_t) -> Conversion:
    if mode not in CONVERSIONS:
        problem = f"quantPre is none of Atlas A2's modes: {', '.join(x.name for x in CONVERSIONS)}"
        raise illegal(problem, f"{mode.name} {LACKS_IT}" if isinstance(mode, QuantMode_t) else "")
    return CONVERSIONS[mode]


def word_of(scale: float, offset: int, is_signed: bool) -> int:
    """The word for this scale, and for an 8-bit result with this offset and signedness."""
    scale_bits = int(np.array(scale, float32).view(uint32))
    return scale_bits | (offset & 0x1FF) << _OFFSET_AT | is_signed << _SIGNED_AT


def word_is_signed(word: int) -> bool:
    """Whether it makes 8-bit results int8, and not uint8."""
    return bool(word >> _SIGNED_AT & 1)


def has_normal_scale(word: int) -> bool:
    """False for infinity, NaN and subnormal numbers, for which the manual defines no result."""
    exponent, fraction = word >> 23 & 0xFF, word >> 13 & 0x3FF
    return exponent != 0xFF and (exponent != 0 or fraction == 0)


def scaled_by(values: np.ndarray, words: np.ndarray) -> np.ndarray:
    return values.astype(float32) * (words & _SCALE_BITS).astype(uint32).view(float32)


def quantise(values: np.ndarray, words: np.ndarray, target: DType, may_shift: bool = True) -> np.ndarray:
    """Apply one word, or one for each column, to accumulator values."""
    words = words.view(int64)
    shifts = (words >> _SHIFTS_AT & 1).astype(bool)
    if may_shift and values.dtype == int32 and shifts.any():
        shifted = values >> ((words >> _SHIFT_AT & 0xF) + 1)
        values = np.where(shifts, shifted.clip(-(2**15), 2**15 - 1), values)
    scaled = scaled_by(values, words)
    if target == float16:
        return scaled.astype(float16)
    nine_bits = words >> _OFFSET_AT & 0x1FF
    offset = ((nine_bits ^ 0x100) - 0x100).astype(np.int16)
    least = np.where(words >> _SIGNED_AT & 1, -128, 0).astype(np.int16)
    rounded = np.rint(scaled).clip(-256, 255)
    # The word decides the range, and the tensor's type only how those bits are read.
    return (rounded + offset).clip(least, least + 255).astype(np.int16).astype(target)
