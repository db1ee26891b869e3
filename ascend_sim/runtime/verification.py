"""Compares an output with its reference. NaN never passes."""

from dataclasses import dataclass, field
from typing import NamedTuple

import ml_dtypes
import numpy as np

from ascend_sim.common.errors import UsageError
from ascend_sim.layout.dtypes import bfloat16, float16, float32

RELATIVE_TOLERANCE = {float16: 1 / 256, bfloat16: 1 / 128, float32: 1e-5}
_CHUNK = 2**16  # elements compared at a time, so that the temporaries stay in cache


class Expected(NamedTuple):
    """A reference with its own bound: an element may be off by max(relative × |want|, absolute)."""

    values: np.ndarray
    relative: float = 0.0
    absolute: np.ndarray | float = 0.0


@dataclass
class Comparison:
    """The verdict on one output. `wrong` counts NaNs apart from the other bad elements."""

    name: str
    passed: bool
    summary: str
    wrong: int = 0
    nans: int = 0
    mask: np.ndarray | None = field(default=None, repr=False)


@np.errstate(invalid="ignore")
def compare(name: str, got: np.ndarray, expected: np.ndarray | Expected) -> Comparison:
    """A plain array is held to catlass's rule, ε·max(1, |want|); integers must be equal."""
    if not isinstance(expected, Expected):
        epsilon = RELATIVE_TOLERANCE.get(got.dtype, 0.0)
        expected = Expected(np.asarray(expected), epsilon, epsilon)
    if expected.values.shape != got.shape:
        raise UsageError(f"the reference for '{name}' has shape {expected.values.shape}, not {got.shape}")
    flat, wanted = got.reshape(-1), expected.values.reshape(-1)
    floors = np.broadcast_to(expected.absolute, got.shape).reshape(-1)
    bad = np.zeros(got.size, bool)
    worst, worst_error, largest, overflowed = 0, -1.0, 0.0, 0
    most = float(ml_dtypes.finfo(got.dtype).max) if got.dtype in RELATIVE_TOLERANCE else np.inf
    for first in range(0, got.size, _CHUNK):
        part = slice(first, first + _CHUNK)
        have, want = flat[part].astype(np.float64), wanted[part].astype(np.float64)
        error, allowed = np.abs(have - want), np.maximum(expected.relative * np.abs(want), floors[part])
        within = error <= allowed
        largest = max(largest, np.fmax.reduce(error, initial=0))
        if within.all() and largest < np.inf:
            continue
        # Infinity is the right rounding of a value that the type cannot hold.
        overflows = np.isinf(have) & (np.sign(have) * want + allowed >= most)
        overflowed += int(overflows.sum())
        bad[part] = ~((within & np.isfinite(want)) | (have == want) | overflows)
        error[~bad[part] | np.isnan(error)] = -1
        if error.max() > worst_error:
            worst, worst_error = first + int(error.argmax()), error.max()
    if not bad.any():
        note = f"{overflowed} elements overflow to infinity" if overflowed else f"largest error {largest:.3g}"
        return Comparison(name, True, note)
    nans = int(np.isnan(flat[bad].astype(float32)).sum())
    wrong = int(bad.sum()) - nans
    summary = f"{wrong} of {got.size} elements are wrong and {nans} are NaN"
    if worst_error >= 0:
        index = ", ".join(map(str, np.unravel_index(worst, got.shape)))
        summary += (
            f"; the worst is {name}[{index}] = {float(flat[worst]):.6g}, not {float(wanted[worst]):.6g}"
        )
    return Comparison(name, False, summary, wrong, nans, bad.reshape(got.shape))
