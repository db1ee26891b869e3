"""What the vector unit computes in each lane. Register calls and basic calls both read this table."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from ascend_sim.arch.a2.selection.compare import CmpMode
from ascend_sim.arch.a2.selection.folds import ReduceType
from ascend_sim.arch.a2.vector.saturation import saturated
from ascend_sim.arch.a2.vector.special_values import larger, smaller
from ascend_sim.arch.ascend950.numerics.control import Control
from ascend_sim.layout.dtypes import (
    FLOATS,
    DType,
    bfloat16,
    complex32,
    complex64,
    float16,
    float32,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)

Compute = Callable[..., np.ndarray]

REALS = (float16, float32)
SIGNED = (int8, int16, int32, int64)
INTEGERS = (*SIGNED, uint8, uint16, uint32, uint64)
NUMBERS = (*FLOATS, *INTEGERS)
COMPLEX = (complex32, complex64)
_WIDE_INTEGERS = tuple(dtype for dtype in INTEGERS if dtype.itemsize > 1)


class Arithmetic(NamedTuple):
    """`compute` takes `sources` arrays, or a number for any of them, and may return a wider type."""

    compute: Compute
    sources: int
    types: tuple[DType, ...]
    unit: str  # what it costs: a name in registers/costs.py
    is_on_bits: bool = False  # so its result neither saturates nor gets the chip's own NaN
    flushes: bool = False  # it takes subnormal numbers for zero, and gives none


def _wide(values: Any) -> np.ndarray:
    return np.asarray(values, np.float64)


def _multiply_add(first: Any, second: Any, addend: Any) -> np.ndarray:
    """The product of floats is not rounded."""
    return _wide(first) * second + addend if addend.dtype in FLOATS else first * second + addend


def _divide(first: Any, second: Any) -> np.ndarray:
    """Integers round towards zero, and a division by zero sets every bit."""
    if first.dtype not in INTEGERS:
        return first / second
    divisor = np.where(second == 0, 1, second).astype(first.dtype)
    return np.where(second == 0, ~first.dtype.type(0), (first - np.fmod(first, divisor)) // divisor)


def _on_bits(function: np.ufunc) -> Compute:
    def compute(*sources: Any) -> np.ndarray:
        dtype = sources[0].dtype
        return function(*(source.view(f"u{dtype.itemsize}") for source in sources)).view(dtype)

    return compute


def _shift(function: np.ufunc) -> Compute:
    """A shift by the width or more leaves nothing but the sign, as NumPy's does."""
    return lambda values, by: function(values, np.clip(by, 0, 64).astype(values.dtype))


def _leaky(values: np.ndarray, slope: Any) -> np.ndarray:
    return np.where(np.signbit(values), values * slope, values)


def _elementary(function: Compute, unit: str = "exp") -> Arithmetic:
    return Arithmetic(lambda values: function(_wide(values)), 1, REALS, unit, flushes=True)


ARITHMETIC = {
    "add": Arithmetic(np.add, 2, NUMBERS + COMPLEX, "add"),
    "sub": Arithmetic(np.subtract, 2, NUMBERS + COMPLEX, "add"),
    "mul": Arithmetic(np.multiply, 2, FLOATS + _WIDE_INTEGERS + COMPLEX, "multiply"),
    "div": Arithmetic(_divide, 2, REALS + _WIDE_INTEGERS + COMPLEX, "divide", flushes=True),
    "max": Arithmetic(larger, 2, NUMBERS, "logic"),
    "min": Arithmetic(smaller, 2, NUMBERS, "logic"),
    "abs": Arithmetic(np.abs, 1, REALS + SIGNED, "add"),
    "neg": Arithmetic(np.negative, 1, REALS + SIGNED, "add"),
    "relu": Arithmetic(lambda x: np.where(x <= 0, x.dtype.type(0), x), 1, (*REALS, int32, int64), "logic"),
    "prelu": Arithmetic(_leaky, 2, REALS, "multiply"),
    "abs_sub": Arithmetic(lambda first, second: np.abs(first - second), 2, (*REALS, int64), "add"),
    "mul_add": Arithmetic(_multiply_add, 3, FLOATS + _WIDE_INTEGERS, "multiply"),
    "exp": _elementary(np.exp),
    "ln": _elementary(np.log),
    "log2": _elementary(np.log2, "scaled_log"),
    "log10": _elementary(np.log10, "scaled_log"),
    "sqrt": _elementary(np.sqrt, "divide"),
    "and": Arithmetic(_on_bits(np.bitwise_and), 2, NUMBERS, "logic", is_on_bits=True),
    "or": Arithmetic(_on_bits(np.bitwise_or), 2, NUMBERS, "logic", is_on_bits=True),
    "xor": Arithmetic(_on_bits(np.bitwise_xor), 2, NUMBERS, "logic", is_on_bits=True),
    "not": Arithmetic(_on_bits(np.invert), 1, NUMBERS, "logic", is_on_bits=True),
    "shift_left": Arithmetic(_shift(np.left_shift), 2, INTEGERS, "logic", is_on_bits=True),
    "shift_right": Arithmetic(_shift(np.right_shift), 2, INTEGERS, "logic", is_on_bits=True),
}
# In the order of their numbers in C++. A NaN is unequal to everything.
COMPARISONS = {CmpMode[name]: getattr(np, CmpMode[name]) for name in ("LT", "GT", "EQ", "LE", "GE", "NE")}
_SATURATE_INTEGERS = ("add", "sub")


@cache
def arithmetic(name: str, dtype: DType, control: Control, keeps_subnormals: bool = False) -> Compute:
    """An entry of the table on one type, as CTRL has it. The result has that type."""
    entry = ARITHMETIC[name]
    compute = entry.compute
    if dtype == complex32:
        return lambda *sources: as_complex32(compute(*map(as_complex64, sources)))
    if (
        dtype in (int8, uint8, int16, uint16, int32, uint32)
        and control.integers_saturate
        and name in _SATURATE_INTEGERS
    ):
        bounds = np.iinfo(dtype)
        return lambda x, y: compute(np.asarray(x, int64), y).clip(bounds.min, bounds.max).astype(dtype)
    flushes = entry.flushes and dtype in FLOATS and not keeps_subnormals
    saturates = dtype == float16 and not (control.floats_overflow or entry.is_on_bits)

    def rounded(*sources: Any) -> np.ndarray:
        if flushes and name != "exp":  # for which a subnormal number is as good as zero anyway
            sources = tuple(map(flushed, sources))
        result = _narrowed(compute(*sources), dtype)
        result = flushed(result) if flushes else result
        return saturated(result) if saturates else result

    return rounded


def sum_type(dtype: DType) -> DType:
    """A reduction adds 16-bit integers in 32 bits."""
    return {int16: int32, uint16: uint32}.get(dtype, dtype)


def neutral(kind: ReduceType, dtype: DType) -> np.generic:
    """What a lane that is off counts as in a reduction."""
    if kind is ReduceType.SUM:
        return dtype.type(0)
    least, most = (-np.inf, np.inf) if dtype in REALS else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return dtype.type(least if kind is ReduceType.MAX else most)


def _narrowed(values: np.ndarray, dtype: DType) -> np.ndarray:
    if dtype == bfloat16 and values.dtype == np.float64:
        values = values.astype(float32)  # the chip works out bf16 in fp32, and rounds that
    return values.astype(dtype, copy=False)


def flushed(values: np.ndarray) -> np.ndarray:
    """With zeros for its subnormal numbers."""
    is_small = np.abs(values) < ml_dtypes.finfo(values.dtype).smallest_normal
    return np.where(is_small, values * values.dtype.type(0), values) if is_small.any() else values


def as_complex64(values: np.ndarray) -> np.ndarray:
    if values.dtype != complex32:
        return values
    return np.stack([values["real"], values["imag"]], -1).astype(float32).view(complex64)[..., 0]


def as_complex32(values: np.ndarray) -> np.ndarray:
    return np.stack([values.real, values.imag], -1).astype(float16).view(complex32)[..., 0]
