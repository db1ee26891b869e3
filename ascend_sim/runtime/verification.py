"""Compares an output with its reference. NaN never passes."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import ml_dtypes
import numpy as np

from ascend_sim.common.errors import UsageError
from ascend_sim.layout.dtypes import SMALL_FLOATS, bfloat16, dtype_name, float16, float32
from ascend_sim.layout.small_floats import as_numbers, distance_to_neighbours
from ascend_sim.runtime.row_sizes import by_row, typical_size, with_cancellation

RELATIVE_TOLERANCE = {float16: 1 / 256, bfloat16: 1 / 128, float32: 1e-5}
_CHUNK = 2**16  # elements compared at a time, so that the temporaries stay in cache


class Expected(NamedTuple):
    """A reference with its own bound: an element may be off by max(relative × |want|, absolute)."""

    values: np.ndarray
    relative: float = 0.0
    absolute: np.ndarray | float = 0.0


@dataclass(frozen=True)
class Tolerance:
    """The user's rule, which replaces any other: atol + rtol × |want|, as in NumPy's `isclose`."""

    rtol: float = 0.0
    atol: float = 0.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 <= value < math.inf:
                raise UsageError(f"{name} must be zero or more, and finite, not {value}")


@dataclass
class Comparison:
    """The verdict on one output. `wrong` counts NaNs apart from the other bad elements."""

    name: str
    passed: bool
    summary: str
    wrong: int = 0
    nans: int = 0
    mask: np.ndarray | None = field(default=None, repr=False)
    rule: str = "the kernel's own test"
    wanted: np.ndarray | None = field(default=None, repr=False)


def compare(
    name: str,
    got: np.ndarray,
    expected: np.ndarray | Expected,
    tolerance: Tolerance | None = None,
    terms: Callable[[], np.ndarray] | None = None,
) -> Comparison:
    """Judge an output. A plain array is held to ε·max(|want|, its row's size); integers must be equal.

    `terms` gives the size of what cancelled in each element. It is called only if the rule fails without.
    """
    wanted = as_numbers(np.asarray(expected.values if isinstance(expected, Expected) else expected))
    if wanted.shape != got.shape:
        raise UsageError(f"the reference for '{name}' has shape {wanted.shape}, not {got.shape}")
    if got.dtype in SMALL_FLOATS and not (tolerance or isinstance(expected, Expected)):
        bound = Expected(wanted, 0, distance_to_neighbours(wanted, got.dtype))
        return _held_to(name, as_numbers(got), bound, f"want, rounded up or down to {dtype_name(got.dtype)}")
    got = as_numbers(got)
    if tolerance:
        allowed = tolerance.atol + tolerance.rtol * np.nan_to_num(np.abs(wanted.astype(np.float64)))
        rule = f"atol {tolerance.atol:g} + rtol {tolerance.rtol:g} × |want|"
        return _held_to(name, got, Expected(wanted, 0, allowed), rule)
    if isinstance(expected, Expected) and (expected.relative or np.any(expected.absolute)):
        return _held_to(name, got, expected._replace(values=wanted), "the kernel's own bound")
    if isinstance(expected, Expected) or got.dtype not in RELATIVE_TOLERANCE:
        return _held_to(name, got, Expected(wanted), "equality")

    epsilon = RELATIVE_TOLERANCE[got.dtype]
    underflow = float(ml_dtypes.finfo(got.dtype).smallest_subnormal)

    def by_size(sizes: np.ndarray, of_what: str) -> Comparison:
        bound = Expected(wanted, epsilon, epsilon * sizes + underflow)
        return _held_to(name, got, bound, f"{epsilon:.2g} × max(|want|, {of_what})")

    sizes = by_row(wanted.astype(np.float64), typical_size)
    verdict = by_size(sizes, "its row's size")
    if verdict.wrong and terms:
        raised = with_cancellation(sizes, terms(), epsilon)
        if (raised > sizes).any():
            return by_size(raised, "its row's size, or that of the terms that cancel in it")
    return verdict


@np.errstate(invalid="ignore")
def _held_to(name: str, got: np.ndarray, bound: Expected, rule: str) -> Comparison:
    flat, wanted = got.reshape(-1), bound.values.reshape(-1)
    floors = np.broadcast_to(bound.absolute, got.shape).reshape(-1)
    bad = np.zeros(got.size, bool)
    worst, worst_error, largest, overflowed = 0, -1.0, 0.0, 0
    most = float(ml_dtypes.finfo(got.dtype).max) if got.dtype in RELATIVE_TOLERANCE else np.inf
    for first in range(0, got.size, _CHUNK):
        part = slice(first, first + _CHUNK)
        have, want = flat[part].astype(np.float64), wanted[part].astype(np.float64)
        error, allowed = np.abs(have - want), np.maximum(bound.relative * np.abs(want), floors[part])
        if got.dtype.kind in "iu" and wanted.dtype.kind in "iu":  # float64 drops the last bits of 64
            error = np.maximum(error, flat[part] != wanted[part])
        within = error <= allowed
        largest = max(largest, np.fmax.reduce(error, initial=0))
        if within.all() and largest < np.inf:
            continue
        # Infinity is the right rounding of a value that the type cannot hold.
        overflows = np.isinf(have) & ((have == want) | (np.sign(have) * want + allowed >= most))
        overflowed += int(overflows.sum())
        bad[part] = ~((within & np.isfinite(want)) | overflows)
        error[~bad[part] | np.isnan(error)] = -1
        if error.max() > worst_error:
            worst, worst_error = first + int(error.argmax()), error.max()
    if not bad.any():
        note = f"{overflowed} elements overflow to infinity" if overflowed else f"largest error {largest:.3g}"
        return Comparison(name, True, note, rule=rule, wanted=bound.values)
    nans = int(np.isnan(flat[bad].astype(float32)).sum())
    wrong = int(bad.sum()) - nans
    summary = f"{wrong} of {got.size} elements are wrong and {nans} are NaN"
    if worst_error >= 0:
        index = ", ".join(map(str, np.unravel_index(worst, got.shape)))
        summary += (
            f"; the worst is {name}[{index}] = {float(flat[worst]):.6g}, not {float(wanted[worst]):.6g}"
        )
    return Comparison(name, False, summary, wrong, nans, bad.reshape(got.shape), rule, bound.values)
