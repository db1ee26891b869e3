"""The rounding modes, and conversion between types under each."""

from collections.abc import Callable
from enum import StrEnum

import ml_dtypes
import numpy as np

from ascend_sim.arch.a2.table import enumeration
from ascend_sim.layout.dtypes import FLOATS, DType, float32, int64

CPP_ORDER = ("NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD")


@enumeration(values={f"CAST_{name}": number for number, name in enumerate(CPP_ORDER)})
class RoundMode(StrEnum):
    """How `cast` rounds a value that the destination's type does not hold."""

    CAST_NONE = "CAST_NONE"  # as CAST_RINT where the result is inexact
    CAST_RINT = "CAST_RINT"  # to nearest, ties to even
    CAST_ROUND = "CAST_ROUND"  # to nearest, ties away from zero
    CAST_FLOOR = "CAST_FLOOR"
    CAST_CEIL = "CAST_CEIL"
    CAST_TRUNC = "CAST_TRUNC"
    CAST_ODD = "CAST_ODD"  # sets the last bit of an inexact result


_TO_INTEGER: dict[RoundMode, Callable[[np.ndarray], np.ndarray]] = {
    RoundMode.CAST_NONE: np.rint,
    RoundMode.CAST_RINT: np.rint,
    RoundMode.CAST_ROUND: lambda x: np.trunc(x + np.copysign(0.5, x)),
    RoundMode.CAST_FLOOR: np.floor,
    RoundMode.CAST_CEIL: np.ceil,
    RoundMode.CAST_TRUNC: np.trunc,
    RoundMode.CAST_ODD: lambda x: np.where(x == np.trunc(x), x, 2 * np.floor(x / 2) + 1),
}


def convert(values: np.ndarray, to: DType, mode: RoundMode = RoundMode.CAST_RINT) -> np.ndarray:
    """Integers saturate, and NaN becomes 0. From a float type to itself, round to a whole number."""
    if to in FLOATS and to != values.dtype and mode in (RoundMode.CAST_NONE, RoundMode.CAST_RINT):
        return values.astype(to)
    exact = values.astype(np.longdouble if int64 in (to, values.dtype) else np.float64)
    if to == values.dtype:
        return (_TO_INTEGER[mode](exact) + 0.0).astype(to)  # an integer has no -0
    if to not in FLOATS:
        bounds = ml_dtypes.iinfo(to)
        return np.nan_to_num(_TO_INTEGER[mode](exact)).clip(bounds.min, bounds.max).astype(to)
    target = ml_dtypes.finfo(to)
    last_place = np.maximum(np.frexp(exact)[1] - 1, target.minexp) - target.nmant
    rounded = np.ldexp(_TO_INTEGER[mode](np.ldexp(exact, -last_place)), last_place)
    # A finite value overflows to infinity only if the mode rounds it away from zero.
    may_rise = mode in (RoundMode.CAST_ROUND, RoundMode.CAST_CEIL)
    may_fall = mode in (RoundMode.CAST_ROUND, RoundMode.CAST_FLOOR)
    lowest = -np.inf if may_fall else float(target.min)
    highest = np.inf if may_rise else float(target.max)
    rounded = rounded.clip(lowest, highest)
    return np.where(np.isfinite(exact), rounded, exact).astype(float32).astype(to)


def low_bits(values: np.ndarray, to: DType, mode: RoundMode) -> np.ndarray:
    """As `convert` to an integer type, but keep the low bits of what does not fit. Infinities give 0."""
    if values.dtype not in FLOATS:
        return values.astype(to)
    whole = np.nan_to_num(np.fmod(_TO_INTEGER[mode](values.astype(np.float64)), 2.0**64))
    size = np.abs(whole).astype(np.uint64)
    return np.where(whole < 0, -size, size).astype(to)
