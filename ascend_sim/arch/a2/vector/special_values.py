"""Signed zeros and NaNs, where the manual's tables of boundary values differ from NumPy."""

from functools import cache

import numpy as np

from ascend_sim.layout.dtypes import FLOATS, DType, float32


def larger(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The maximum, in which +0 is above -0."""
    return _with_ties_broken(np.maximum(first, second), first, second, np.bitwise_and)


def smaller(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The minimum, in which -0 is below +0."""
    return _with_ties_broken(np.minimum(first, second), first, second, np.bitwise_or)


def _with_ties_broken(best: np.ndarray, first: np.ndarray, second: np.ndarray, join: np.ufunc) -> np.ndarray:
    if best.dtype not in FLOATS:
        return best
    word = _word_of(best.dtype)
    one, other = first.view(word), second.view(word)
    are_zeros = (one | other) << 1 == 0
    return np.where(are_zeros, join(one, other).view(best.dtype), best) if are_zeros.any() else best


def replace_nans(results: np.ndarray) -> None:
    """Give each NaN the same bits, as arithmetic on the chip does not keep an operand's.

    Fresh memory's NaN is left as it is, so that it is not taken for a computed one.
    """
    if results.dtype == float32:
        most = np.maximum.reduce(results, initial=0)
        if most == most:
            return
    bits = results.view(_word_of(results.dtype))
    infinity, magnitude = _limits(results.dtype)
    is_nan = bits & magnitude > infinity
    if is_nan.any():
        bits[is_nan & (~bits != 0)] = magnitude


def unusual_nans(values: np.ndarray) -> np.ndarray:
    """Where the bits are those of a NaN that no arithmetic makes, on the chip or on a host."""
    infinity, magnitude = _limits(values.dtype)
    size = values.view(_word_of(values.dtype)) & magnitude
    quiet = (infinity + magnitude + 1) // 2
    return (size > infinity) & (size != quiet) & (size != magnitude)


@cache
def _word_of(dtype: DType) -> DType:
    return np.dtype(f"u{dtype.itemsize}")


@cache
def _limits(dtype: DType) -> tuple[int, int]:
    """The bits of infinity, and all the bits but the sign."""
    return int(np.array(np.inf, dtype).view(_word_of(dtype))), (1 << 8 * dtype.itemsize - 1) - 1
