"""Between a user's NAME[i, j] and bytes of GM."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ascend_sim.common.errors import UsageError
from ascend_sim.instructions.marks import element_marks
from ascend_sim.layout.dtypes import bits_of
from ascend_sim.layout.layout import round_up
from ascend_sim.layout.region import Allocation
from ascend_sim.layout.tensor import Tensor
from ascend_sim.provenance.addresses import Addresses


class Element(NamedTuple):
    """One element of a named tensor in GM."""

    name: str
    tensor: Tensor
    position: tuple[int, ...]

    @classmethod
    def parse(cls, text: str, tensors: Mapping[str, Tensor]) -> "Element":
        """From text such as c[60, 3]. As in NumPy, a negative index counts from the end."""
        name, position = split_element(text)
        if name not in tensors:
            raise UsageError(
                f"there is no tensor {name!r} to explain; there are {', '.join(tensors) or 'none'}"
            )
        shape = tensors[name].shape
        is_inside = (-size <= at < size for at, size in zip(position, shape, strict=True))
        if len(position) != len(shape) or not all(is_inside):
            raise UsageError(f"there is no {text}: '{name}' has shape {shape}")
        return cls(name, tensors[name], tuple(at % n for at, n in zip(position, shape, strict=True)))

    @classmethod
    def first(cls, name: str, tensor: Tensor, mask: np.ndarray) -> "Element":
        """The first element, row by row, where `mask` holds."""
        return cls(name, tensor, tuple(map(int, np.unravel_index(mask.argmax(), mask.shape))))

    @property
    def addresses(self) -> Addresses:
        tensor = self.tensor
        offset = tensor.layout(*np.add(self.position, tensor.coord or 0).tolist())
        return tensor.base + offset * bits_of(tensor.dtype) // 8 + np.arange(tensor.dtype.itemsize)

    def __str__(self) -> str:
        return f"{self.name}[{', '.join(map(str, self.position))}]"


def split_element(text: str) -> tuple[str, tuple[int, ...]]:
    """The name and the indices of NAME[i, j], before there are tensors to look it up in."""
    found = re.fullmatch(r"\s*([^\[]+?)\s*\[((?:\s*-?\d+\s*,)*\s*-?\d+\s*)\]\s*", text)
    if not found:
        raise UsageError(f"an element is named as in 'c[60,3]', not {text!r}")
    return found[1], tuple(map(int, found[2].split(",")))


def name_bytes(allocation: Allocation, addresses: Addresses, tensors: Iterable[tuple[str, Tensor]]) -> str:
    """The smallest slice of a named tensor that holds these bytes."""
    chosen = np.zeros(round_up(allocation.size + allocation.padding, 8), np.uint8)
    chosen[addresses] = 1
    for name, tensor in tensors:
        if tensor.allocation is not allocation or not (hit := element_marks(tensor.read(chosen))).any():
            continue
        axes = [(axis.min(), axis.max()) for axis in np.nonzero(hit)]
        box = ", ".join(f"{low}" if low == high else f"{low}:{high + 1}" for low, high in axes)
        is_whole = np.count_nonzero(hit) == np.prod([high + 1 - low for low, high in axes])
        return f"{'' if is_whole else 'part of '}{name}[{box}]"
    return f"{allocation} bytes {addresses[0]}..{addresses[-1] + 1}"
