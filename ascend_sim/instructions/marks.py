"""The memory of marks has a byte for each byte of data: 0 if it is defined. A larger mark wins."""

from functools import reduce
from typing import Any

import numpy as np

from ascend_sim.layout.dtypes import DType


def element_marks(raw: np.ndarray) -> np.ndarray:
    """One mark an element, from elements that were read out of the memory of marks."""
    width = raw.dtype.itemsize
    each = np.ascontiguousarray(raw).view(np.uint8)
    return np.maximum.reduce([each[..., byte::width] for byte in range(width)])


def as_elements(marks: Any, dtype: DType) -> np.ndarray:
    """The reverse of `element_marks`: elements whose every byte is the mark."""
    every_byte = int.from_bytes(b"\x01" * dtype.itemsize)
    return np.asarray(np.asarray(marks).astype(f"u{dtype.itemsize}") * every_byte).view(dtype)


def worst_mark(*marks: np.ndarray) -> np.ndarray:
    return reduce(np.maximum, marks) if marks else np.zeros((), np.uint8)
