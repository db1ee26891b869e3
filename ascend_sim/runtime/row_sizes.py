"""How large the values of each row of a reference are, which is what the default tolerance follows."""

from collections.abc import Callable, Mapping
from typing import Any

import ml_dtypes
import numpy as np

from ascend_sim.layout.dtypes import FLOATS

_LEAST_ROW = 8  # fewer values than this may all be small by chance
_LEAST_SAMPLES = 16
_OUTLIER = 16
_CANCELS_FROM = 2  # terms must be this many times their result, before it counts as cancellation
_MOST_ERROR = 1 / 8  # of a row's size, so that zeros fail however much cancels
_NOTHING_LEFT = 1 / 1024  # a row this far below the rounding of its terms is zero


def by_row(values: np.ndarray, measure: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """For each element, the `measure` of its row's finite magnitudes. Short rows join their neighbours."""
    magnitudes = np.nan_to_num(np.abs(values, dtype=np.float64), posinf=0).reshape(-1)
    width = values.shape[-1] if values.ndim else 1
    width = min(width * -(-_LEAST_ROW // width), magnitudes.size)
    whole = magnitudes.size // width * width
    sizes = measure(magnitudes[:whole].reshape(-1, width)).repeat(width)
    rest = measure(magnitudes[None, -width:]).repeat(magnitudes.size - whole)
    return np.concatenate([sizes, rest]).reshape(values.shape)


def typical_size(rows: np.ndarray) -> np.ndarray:
    """The root mean square. Outliers, such as a mask's -10,000, cannot raise it above 1."""
    size = np.sqrt(np.einsum("ij,ij->i", rows, rows) / rows.shape[1])
    large = np.sort(rows[size > 1])
    zeros = np.count_nonzero(large == 0, axis=1)
    lower_quartile = large[np.arange(len(large)), zeros + (rows.shape[1] - zeros) // 4]
    size[size > 1] = np.minimum(size[size > 1], np.maximum(1, _OUTLIER * lower_quartile))
    return size


def term_sizes(
    reference: Callable[..., Mapping[str, Any]], inputs: Mapping[str, np.ndarray], output: str, wanted: Any
) -> np.ndarray:
    """For each element of an output, the size of the terms that the reference makes its row from.

    It is how far the row moves when every input moves by its last bit, in units of that bit.
    The upper quartile leaves out the few elements that a rounding or a comparison makes jump.
    """
    wanted = np.asarray(wanted, np.float64)
    steps = [float(ml_dtypes.finfo(x.dtype).eps) for x in inputs.values() if x.dtype in FLOATS]
    if not steps:
        return np.zeros(wanted.shape)
    rng, moved = np.random.default_rng(0), []
    for _ in range(-(-_LEAST_SAMPLES // wanted.size)):
        nudged = {name: _nudged(values, rng) for name, values in inputs.items()}
        change = np.asarray(reference(**nudged)[output], np.float64) - wanted
        moved.append(by_row(change, lambda rows: np.quantile(rows, 0.75, axis=1)))
    return np.mean(moved, axis=0) / max(steps)


def with_cancellation(sizes: np.ndarray, terms: np.ndarray, epsilon: float) -> np.ndarray:
    """Rows' sizes, raised towards those of their terms where these are much larger."""
    is_zero = sizes <= _NOTHING_LEFT * epsilon * terms
    raised = np.where(is_zero, terms, np.minimum(terms, sizes * _MOST_ERROR / epsilon))
    return np.where(terms > _CANCELS_FROM * sizes, raised, sizes)


def _nudged(values: np.ndarray, rng: "np.random.Generator") -> np.ndarray:
    if values.dtype not in FLOATS:
        return values
    bits = values.view(f"i{values.itemsize}")
    moved = (bits + rng.choice(np.array([-1, 1], bits.dtype), values.shape)).view(values.dtype)
    return np.where(np.isfinite(values) & np.isfinite(moved) & (values != 0), moved, values)
