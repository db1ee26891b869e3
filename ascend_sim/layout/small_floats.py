"""The values of the 8-bit and 4-bit floats, as asc-devkit's manual has them, and rounding to them."""

from collections.abc import Callable
from functools import cache

import numpy as np

from ascend_sim.layout.dtypes import (
    SMALL_FLOATS,
    DType,
    bits_of,
    float32,
    fp4_e1m2,
    fp8_e4m3,
    fp8_e5m2,
    fp8_e8m0,
    hifloat8,
    uint8,
)

# Says which values go to the code further from zero. It gets how far each lies from the nearer code towards
# that one, from 0 up to 1, and whether the nearer code is odd.
Rounding = Callable[[np.ndarray, np.ndarray], np.ndarray]

# The first code past the largest number, with the value that it would have if the format went on.
_OVERFLOW = {fp8_e4m3: (0x7F, 480.0), fp8_e5m2: (0x7C, 65536.0), hifloat8: (0x6F, 49152.0)}
_NAN = {fp8_e4m3: 0x7F, fp8_e5m2: 0x7F, hifloat8: 0x80}
_HIF8_EXPONENT_BITS = {"0001": 0, "001": 1, "01": 2, "10": 3, "11": 4}  # by the prefix that follows the sign


def to_nearest_even(part: np.ndarray, is_odd: np.ndarray) -> np.ndarray:
    return (part > 0.5) | ((part == 0.5) & is_odd)


def decoded(codes: np.ndarray, dtype: DType | None = None) -> np.ndarray:
    """As fp32, which holds each exactly. There is one code in each byte."""
    return _values(dtype or codes.dtype)[codes.view(uint8)]


def as_numbers(values: np.ndarray) -> np.ndarray:
    """Any array, in a type that NumPy can compute with."""
    return decoded(values) if values.dtype in SMALL_FLOATS else values


def distance_to_neighbours(values: np.ndarray, dtype: DType) -> np.ndarray:
    """From each value to the further of the two numbers of the type around it; 0 if the type holds it."""
    levels = np.unique(_values(dtype)[np.isfinite(_values(dtype))]).astype(np.float64)
    above = levels[np.minimum(np.searchsorted(levels, values), len(levels) - 1)]
    below = levels[np.maximum(np.searchsorted(levels, values, "right") - 1, 0)]
    return np.nan_to_num(np.maximum(np.abs(above - values), np.abs(values - below)), posinf=0)


def encoded(
    values: np.ndarray, dtype: DType, rounds_up: Rounding = to_nearest_even, saturates: bool = True
) -> np.ndarray:
    """One code in each byte. A format with neither infinity nor NaN always saturates, and makes NaN 0."""
    if dtype == fp8_e8m0:  # it has neither a sign nor a zero
        return np.abs(values).astype(float32).clip(2.0**-127, 2.0**127).astype(dtype)
    codes, levels = _levels(dtype)
    size = np.minimum(np.nan_to_num(np.abs(values.astype(np.float64))), levels[-1])
    low = np.minimum(np.searchsorted(levels, size, "right") - 1, len(levels) - 2)
    part = (size - levels[low]) / (levels[low + 1] - levels[low])
    place = low + ((part == 1) | rounds_up(part, codes[low] % 2 == 1))
    result = codes[np.minimum(place, len(codes) - 2) if saturates and dtype in _OVERFLOW else place]
    is_negative = np.signbit(values)
    if dtype == hifloat8:
        is_negative = is_negative & (result != 0)  # its one zero has no sign
    result = result | is_negative.astype(uint8) << bits_of(dtype) - 1
    nan = 0 if saturates else _NAN.get(dtype, 0)
    return np.where(np.isnan(values), uint8.type(nan), result).view(dtype)


@cache
def _values(dtype: DType) -> np.ndarray:
    codes = np.arange(256, dtype=uint8)
    if bits_of(dtype) == 4:
        codes &= 0xF
    if dtype == hifloat8:
        return np.array([_hifloat8_value(code) for code in range(256)], float32)
    if dtype == fp4_e1m2:
        return (np.where(codes & 8, -0.25, 0.25) * (codes & 7)).astype(float32)
    return codes.view(dtype).astype(float32)


@cache
def _levels(dtype: DType) -> tuple[np.ndarray, np.ndarray]:
    """The codes without a sign, and their values, from zero up."""
    values = _values(dtype)[: 2 ** (bits_of(dtype) - 1)].astype(np.float64)
    if dtype in _OVERFLOW:
        code, value = _OVERFLOW[dtype]
        values[code] = value
    codes = np.argsort(values)[: np.isfinite(values).sum()]
    return codes.astype(uint8), values[codes]


def _hifloat8_value(code: int) -> float:
    sign, bits = -1 if code & 0x80 else 1, f"{code & 0x7F:07b}"
    if bits.startswith("0000"):
        return sign * 2.0 ** (code % 8 - 23) if code % 8 else np.nan if sign < 0 else 0.0
    if code & 0x7F == _OVERFLOW[hifloat8][0]:
        return sign * np.inf
    prefix = next(prefix for prefix in _HIF8_EXPONENT_BITS if bits.startswith(prefix))
    end = len(prefix) + _HIF8_EXPONENT_BITS[prefix]
    exponent, fraction = bits[len(prefix) : end], bits[end:]
    # The exponent has a sign bit, and a leading 1 that is not stored.
    power = (-1 if exponent[0] == "1" else 1) * int("1" + exponent[1:], 2) if exponent else 0
    return sign * 2.0**power * (1 + int(fraction, 2) / 2 ** len(fraction))
