"""Conversion between any two element types, under each rounding mode."""

from enum import StrEnum

import numpy as np

from ascend_sim.arch.a2.vector.rounding import CPP_ORDER, RoundMode, convert, low_bits
from ascend_sim.arch.a2.vector.saturation import saturated
from ascend_sim.arch.ascend950.table import TABLE
from ascend_sim.layout.dtypes import (
    FLOATS,
    SMALL_FLOATS,
    DType,
    bfloat16,
    float16,
    float32,
    fp8_e4m3,
    fp8_e5m2,
    fp8_e8m0,
    hifloat8,
    int4,
    int8,
    uint8,
    uint16,
    uint32,
)
from ascend_sim.layout.small_floats import Rounding, decoded, encoded, to_nearest_even


@TABLE.more_members(RoundMode)
class MoreRoundModes(StrEnum):
    """The members of RoundMode that this generation adds."""

    CAST_HYBRID = "CAST_HYBRID"  # to HiF8: the number's own low bits are the threshold
    CAST_EVEN = "CAST_EVEN"
    CAST_ZERO = "CAST_ZERO"
    UNKNOWN = "UNKNOWN"  # for a conversion that is exact


AnyRoundMode = RoundMode | MoreRoundModes
# By their numbers in C++.
ROUND_MODES: tuple[AnyRoundMode, ...] = (*(RoundMode[f"CAST_{name}"] for name in CPP_ORDER), *MoreRoundModes)
_SAME_AS = {
    MoreRoundModes.CAST_EVEN: RoundMode.CAST_RINT,
    MoreRoundModes.CAST_ZERO: RoundMode.CAST_TRUNC,
    MoreRoundModes.UNKNOWN: RoundMode.CAST_NONE,
}


def converted(
    values: np.ndarray,
    to: DType,
    mode: AnyRoundMode = RoundMode.CAST_RINT,
    saturates: bool = True,
    keeps_nan: bool = False,
) -> np.ndarray:
    """A 4-bit type has one element in each byte. `keeps_nan` is for fp8 that saturates."""
    plain = _SAME_AS.get(mode, mode)  # type: ignore[arg-type]
    if values.dtype == fp8_e8m0:  # software shifts its bits into a bf16's exponent, and back
        codes = values.view(uint8).astype(uint16)
        return np.where(codes == 0xFF, 0x7FC0, codes << 7).astype(uint16).view(bfloat16)
    if to == fp8_e8m0:
        return (values.view(uint16) >> 7).astype(uint8).view(to)
    if values.dtype in SMALL_FLOATS:
        return decoded(values).astype(to)
    if to in SMALL_FLOATS:
        result = encoded(values.astype(float32), to, _rounding(values, to, plain), saturates)
        if keeps_nan and to in (fp8_e4m3, fp8_e5m2):
            result.view(uint8)[np.isnan(values)] = 0x7F
        return result
    assert isinstance(plain, RoundMode)
    values = values.astype(int8) if values.dtype == int4 else values
    if to in FLOATS:
        result = convert(values, to, plain)
        return saturated(result) if saturates else result
    if values.dtype not in FLOATS and saturates:
        bounds = np.iinfo(values.dtype)
        least, most = (-8, 7) if to == int4 else (np.iinfo(to).min, np.iinfo(to).max)
        return values.clip(max(least, bounds.min), min(most, bounds.max)).astype(to)
    if saturates:
        return convert(values, to, plain)
    wrapped = low_bits(values, to, plain)
    return (
        np.where(np.isinf(values), convert(values, to, plain), wrapped) if values.dtype in FLOATS else wrapped
    )


def _rounding(values: np.ndarray, to: DType, mode: AnyRoundMode) -> Rounding:
    if mode is MoreRoundModes.CAST_HYBRID:
        return lambda part, _: _hybrid(values, part)
    if mode is RoundMode.CAST_ROUND or to == hifloat8:
        return lambda part, _: part >= 0.5
    if mode in (RoundMode.CAST_FLOOR, RoundMode.CAST_CEIL):
        return lambda part, _: (part > 0) & (np.signbit(values) == (mode is RoundMode.CAST_FLOOR))
    return (lambda part, _: part >= 1) if mode is RoundMode.CAST_TRUNC else to_nearest_even


def _hybrid(values: np.ndarray, part: np.ndarray) -> np.ndarray:
    """Exponents from -3 to 3 round ties away. The others compare the bits cut off with the lowest."""
    if values.dtype == float16:
        rises = np.floor(part * 4) >= 2 * (values.view(uint16) & 1) + 1
    else:
        rises = np.floor(part * 2**14) >= values.view(uint32) % 2**14
    size = np.abs(values.astype(float32))
    return np.where((size >= 2**-3) & (size < 2**4), part >= 0.5, rises & (size >= 2**-23))
