"""The functions of the maths library.

One that the manual gives by a short formula has that formula's errors. One that the chip approximates by a
polynomial is correctly rounded here.
"""

import math
from typing import Any

import numpy as np

from ascend_sim.arch.ascend950.high_level.composite import Mix
from ascend_sim.arch.ascend950.high_level.lanewise import (
    COUNTED,
    ONE,
    TWO,
    Choice,
    Work,
    lanewise,
    usual,
    with_algorithms,
    with_config,
)
from ascend_sim.arch.ascend950.numerics.arithmetic import INTEGERS, flushed
from ascend_sim.layout.dtypes import FLOATS, DType, float32

Values = np.ndarray
_LN_2 = np.float32(math.log(2))
_TANH_IS_FLAT = 8.8  # from here on, by the manual's formula
_DIGAMMA_SERIES = (-1 / 240, 1 / 252, -1 / 120, 1 / 12, 0)  # in 1 / x², with Bernoulli's numbers
_DIGAMMA_SHIFT = 10  # from where that is exact in fp32


def _wide(values: Values) -> Values:
    return values.astype(np.float64)


def exp(values: Values) -> Values:
    """As the chip's instruction, in the type of its operand."""
    return flushed(np.exp(_wide(values)).astype(values.dtype))


def _ln(values: Values) -> Values:
    return np.log(_wide(flushed(values))).astype(values.dtype)


def _each(function: Any, values: Values) -> Values:
    return np.frompyfunc(function, 1, 1)(_wide(values)).astype(np.float64)


def _either(plain: Mix, precise: Mix) -> Choice:
    return lambda dtype, is_precise=False: Work(precise if is_precise else plain)


def _reducing_radians(dtype: DType) -> Work:
    """fp32 has arguments so large that their reduction takes the bits of 1 / π."""
    return Work(
        Mix(53, 15, accesses=4, loops=3) if dtype == float32 else Mix(24, 8, accesses=3, loops=2), scratch=8
    )


def _sine(plain: Mix) -> Choice:
    return lambda dtype, is_precise=False: _reducing_radians(dtype) if is_precise else Work(plain)


@lanewise(with_algorithms("Sin", "", "defaultSinConfig"), _sine(Mix(30, 19)))
def sin(src: Values) -> Values:
    """dst = sin(src). Without `is_precise`, the chip is right only up to 65504."""
    return np.sin(_wide(src))


@lanewise(with_algorithms("Cos", "", "defaultCosConfig"), _sine(Mix(37, 25)))
def cos(src: Values) -> Values:
    """dst = cos(src), with the limit of `sin`."""
    return np.cos(_wide(src))


@lanewise(
    with_config("SinCos", "T", f"Local<T> dst0, Local<T> dst1, Local<T> src, {COUNTED}"), _reducing_radians
)
def sin_cos(src: Values) -> tuple[Values, Values]:
    """dst0 = sin(src), and dst1 = cos(src)."""
    return np.sin(_wide(src)), np.cos(_wide(src))


@lanewise(usual("Tan"), Mix(33, 16, divides=1))
def tan(src: Values) -> Values:
    """dst = tan(src)."""
    return np.tan(_wide(src))


@lanewise(usual("Asin"), Mix(56, 26, divides=3))
def asin(src: Values) -> Values:
    """dst = asin(src)."""
    return np.arcsin(_wide(src))


@lanewise(usual("Acos"), Mix(58, 28, divides=3))
def acos(src: Values) -> Values:
    """dst = acos(src)."""
    return np.arccos(_wide(src))


@lanewise(
    with_algorithms("Atan", "TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION", "defaultAtanConfig"),
    _either(Mix(81, 30, divides=4), Mix(23, 18, divides=1)),
)
def atan(src: Values) -> Values:
    """dst = atan(src)."""
    return np.arctan(_wide(src))


@lanewise(usual("Sinh"), Mix(3, 5, 1, 1))
def sinh(src: Values) -> Values:
    """dst = sinh(src), as y - 1 / 4y with y = e^(x - ln 2)."""
    rising = exp(src - _LN_2)
    return rising - 0.25 / rising


@lanewise(usual("Cosh"), Mix(3, 5, 1, 1))
def cosh(src: Values) -> Values:
    """dst = cosh(src), as y + 1 / 4y with y = e^(x - ln 2)."""
    rising = exp(src - _LN_2)
    return rising + 0.25 / rising


@lanewise(
    with_algorithms("Tanh", "INTRINSIC, SUBSECTION_COMPENSATION", "DEFAULT_TANH_CONFIG"),
    _either(Mix(6, 7, 1, 1), Mix(15, 9, 1, 1)),
)
def tanh(src: Values, *, is_precise: bool = False) -> Values:
    """dst = tanh(src), as (e^2x - 1) / (e^2x + 1). `is_precise` keeps its digits near 0."""
    power = exp(2 * src.clip(-_TANH_IS_FLAT, _TANH_IS_FLAT))
    return np.tanh(_wide(src)) if is_precise else (power - 1) / (power + 1)


@lanewise(usual("Asinh"), Mix(8, 8, 1, 1))
def asinh(src: Values) -> Values:
    """dst = asinh(src), as ln(|x| + √(x² + 1)) with the sign of x."""
    return np.copysign(_ln(abs(src) + np.sqrt(src * src + 1)), src)


@lanewise(usual("Acosh"), Mix(4, 6, 1, 1))
def acosh(src: Values) -> Values:
    """dst = acosh(src), as ln(x + √(x² - 1))."""
    return _ln(src + np.sqrt(src * src - 1))


@lanewise(usual("Atanh"), Mix(4, 5, 1, 1))
def atanh(src: Values) -> Values:
    """dst = atanh(src), as ln((1 + x) / (1 - x)) / 2."""
    return _ln((1 + src) / (1 - src)) / 2


@lanewise(usual("Log", end="?uint32_t count"), Work(Mix(1, 2, 1), widens=False), in_place="allowed")
def log(src: Values) -> Values:
    """dst = the natural logarithm of src."""
    return _ln(src)


@lanewise(usual("Log2"), Mix(2, 3, 1))
def log2(src: Values) -> Values:
    """dst = the logarithm of src to base 2."""
    return _ln(src) * np.float32(1 / math.log(2))


@lanewise(usual("Log10", end="?uint32_t count"), Mix(2, 3, 1))
def log10(src: Values) -> Values:
    """dst = the logarithm of src to base 10."""
    return _ln(src) * np.float32(1 / math.log(10))


@lanewise(
    f"template <typename T, uint8_t terms, bool is_reuse_source = false> void Exp({ONE}, {COUNTED})",
    lambda dtype, terms=0: Work(
        Mix(7 + 3 * terms, 5 + 2 * terms, 1, accesses=1 + terms) if terms else Mix(1, 2, 1)
    ),
)
def exp_by_series(src: Values, *, terms: int = 0) -> Values:
    """dst = e^src, with `terms` of Taylor's series for src's fraction. With 0 it is the basic `exp`."""
    if not terms:
        return exp(src)
    whole = np.floor(src)
    series = sum(_wide(src - whole) ** power / math.factorial(power) for power in range(terms + 1))
    return exp(whole) * np.where(np.isfinite(src), series, 1)


@lanewise(
    with_algorithms("Erf", "PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION", "defaultErfConfig"),
    _either(Mix(25, 16, divides=1), Mix(47, 16, 2)),
)
def erf(src: Values) -> Values:
    """dst = erf(src)."""
    return _each(math.erf, src)


@lanewise(usual("Erfc"), Mix(39, 25, 1, 2))
def erfc(src: Values) -> Values:
    """dst = 1 - erf(src)."""
    return _each(math.erfc, src)


def _is_pole(values: Values) -> Values:
    return (values <= 0) & (values == np.floor(values))


@lanewise(usual("Lgamma", end=COUNTED), Work(Mix(332, 31, 6, 16, 5), scratch=4))
def lgamma(src: Values) -> Values:
    """dst = ln |Γ(src)|."""
    return _each(math.lgamma, np.where(_is_pole(src), np.inf, src))


@lanewise(
    usual("Digamma", end=COUNTED), lambda dtype: Work(Mix(200, 27, 2, 23), scratch=8 * (dtype != float32))
)
def digamma(src: Values) -> Values:
    """dst = the derivative of `lgamma`."""
    given = _wide(src)
    positive = np.where(given < 0, 1 - given, given)
    far = positive + _DIGAMMA_SHIFT
    result = np.log(far) - 0.5 / far - np.polyval(_DIGAMMA_SERIES, far**-2)
    result -= sum(1 / (positive + step) for step in range(_DIGAMMA_SHIFT))
    reflected = np.where(_is_pole(given), np.nan, result - np.pi / np.tan(np.pi * (given % 1)))
    return np.where(given < 0, reflected, result)


def _raising(dtype: DType, is_precise: bool = False) -> Work:
    if dtype in INTEGERS:  # the chip loops over the bits of the largest exponent; this is for three
        return Work(Mix(49, 13, accesses=3))
    return (
        Work(Mix(25, 12, accesses=4, loops=4), scratch=12) if is_precise else Work(Mix(46, 19, 2, accesses=3))
    )


@lanewise(
    with_algorithms(
        "Power",
        "INTRINSIC, DOUBLE_FLOAT_TECH",
        "defaultPowerConfig",
        *(
            f"Local<T> dst, {base} base, {exponent} exponent"
            for base, exponent in (("Local<T>",) * 2, ("Local<T>", "const T&"), ("const T&", "Local<T>"))
        ),
    ),
    _raising,
    (*FLOATS, *(dtype for dtype in INTEGERS if dtype.itemsize < 8)),
)
def power(base: Values, exponent: Values, *, is_precise: bool = False) -> Values:
    """dst = base ^ exponent, of which one may be a number. For floats it is exp(exponent × ln |base|).

    `is_precise` avoids that formula's error. A negative power of an integer is 0, unless the base is ±1.
    """
    if base.dtype in INTEGERS:
        wrapped = base.astype(np.uint64) ** abs(exponent.astype(np.int64)).astype(np.uint64)
        return np.where((exponent < 0) & (abs(base) != 1), 0, wrapped)
    exact = _wide(base) ** _wide(exponent)
    by_formula = np.copysign(exp(exponent * _ln(abs(base))), exact)
    return exact if is_precise else np.where(np.isfinite(by_formula) & np.isfinite(exact), by_formula, exact)


@lanewise(usual("Hypot", TWO), Mix(38, 19, divides=1, accesses=3), FLOATS)
def hypot(src0: Values, src1: Values) -> Values:
    """dst = √(src0² + src1²), which does not overflow on the way."""
    return np.hypot(_wide(src0), _wide(src1))
