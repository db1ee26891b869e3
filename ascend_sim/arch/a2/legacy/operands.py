"""Which elements a vector instruction touches, in the count form and the repeat form."""

# mypy: ignore-errors
import operator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ascend_sim.arch.a2.legacy.base import illegal, misaligned, require_field, require_space
from ascend_sim.arch.a2.vector.forms import Repeat
from ascend_sim.hardware.units import BLOCK_BYTES, Space
from ascend_sim.layout.layout import c0_of, ceil_div
from ascend_sim.layout.memory import Memory
from ascend_sim.layout.region import Region, region
from ascend_sim.layout.tensor import Tensor

REPEAT_BYTES = 256


Extent = int | Repeat | None


class Walk(NamedTuple):
    """How an operand moves through UB, in blocks."""

    start: int
    blocks: int  # in one repeat
    block_stride: int
    repeat_stride: int


class Operand(NamedTuple):
    """The elements of one tensor, as a slice in the count form or a (repeat, lane) table of indices."""

    tensor: Tensor
    elements: slice | np.ndarray
    regions: tuple[Region, ...]
    walk: Walk | None = None

    def get(self, memory: Memory) -> np.ndarray:
        return memory[self.tensor.allocation].view(self.tensor.dtype)[self.elements]

    def put(self, memory: Memory, values: np.ndarray) -> None:
        memory[self.tensor.allocation].view(self.tensor.dtype)[self.elements] = values

    def in_repeat(self, repeat: int) -> "Operand":
        assert isinstance(self.elements, np.ndarray)
        return self._replace(elements=self.elements[repeat : repeat + 1])


def consecutive(tensor: Tensor, count: int, walk: Walk | None = None) -> Operand:
    require_space("a vector operand", tensor, Space.UB)
    address, width = tensor.address, tensor.dtype.itemsize
    touched = Region(tensor.allocation, address, address + count * width, count * width)
    return Operand(tensor, slice(address // width, address // width + count), (touched,), walk)


class Lanes:
    """The repeats and active lanes of one instruction, over operands whose widest type is `width` bytes."""

    def __init__(self, extent: Extent, default: Tensor, width: int, operands: int) -> None:
        self.per_repeat = REPEAT_BYTES // width
        self.form = extent if isinstance(extent, Repeat) else None
        if isinstance(extent, Repeat):
            require_field("repeatTimes", extent.times, 255)
            for strides in (extent.block_strides, extent.repeat_strides):
                if strides is not None and len(strides) != operands:
                    raise illegal(
                        f"this instruction takes {operands} strides, destination first, not {strides}"
                    )
            self._most_block_stride = 255 if operands > 2 else 65535
            self.active = _active_lanes(extent.mask, self.per_repeat)
            self.repeats, self.count = extent.times, extent.times * len(self.active)
            return
        if extent is None and default.layout.span != default.size:
            raise illegal(
                f"the count form needs contiguous elements, and the layout is {default.layout}", "use Repeat"
            )
        self.count = default.size if extent is None else operator.index(extent)
        require_field("the element count", self.count, 2**31)
        self.repeats = ceil_div(self.count, self.per_repeat)

    def operand(self, tensor: Tensor, position: int) -> Operand:
        """`position` is 0 for the destination, then counts the sources."""
        address, c0 = tensor.address, c0_of(tensor.dtype)
        if address % BLOCK_BYTES:
            raise misaligned(tensor.space, address, BLOCK_BYTES)
        blocks = max(1, self.per_repeat // c0)
        if self.form is None:
            return consecutive(tensor, self.count, Walk(address // BLOCK_BYTES, blocks, 1, blocks))
        require_space("a vector operand", tensor, Space.UB)
        block_stride = self.form.block_strides[position] if self.form.block_strides else 1
        repeat_stride = self.repeat_stride(position, blocks)
        require_field("a block stride", block_stride, self._most_block_stride, least=int(position == 0))
        require_field("a repeat stride", repeat_stride, 255)
        lanes = self.active // c0 * block_stride * c0 + self.active % c0
        width = tensor.dtype.itemsize
        index = np.add.outer(np.arange(self.repeats) * repeat_stride * c0 + address // width, lanes)
        repeats = (self.repeats, repeat_stride * BLOCK_BYTES)
        regions = tuple(
            region(tensor.allocation, address + first * width, run * width, (runs, step * width), repeats)
            for first, run, runs, step in strided_runs(lanes)
        )
        return Operand(
            tensor, index, regions, Walk(address // BLOCK_BYTES, blocks, block_stride, repeat_stride)
        )

    def repeat_stride(self, position: int, default: int) -> int:
        return self.form.repeat_strides[position] if self.form and self.form.repeat_strides else default

    def positions(self) -> np.ndarray | slice:
        """Where the active lanes fall among all lanes of all repeats."""
        if self.form is None:
            return slice(self.count)
        return np.add.outer(np.arange(self.repeats) * self.per_repeat, self.active)


def strided_runs(offsets: np.ndarray) -> list[tuple[int, int, int, int]]:
    """Cover offsets exactly with (first, run length, number of runs, step) groups."""
    groups: list[tuple[int, int, int, int]] = []
    unique = np.array(sorted(set(offsets.tolist())))
    for piece in np.split(unique, np.flatnonzero(np.diff(unique) > 1) + 1):
        start, length = int(piece[0]), len(piece)
        if groups:
            first, run, runs, step = groups[-1]
            if run == length and (runs == 1 or start == first + runs * step):
                groups[-1] = (first, run, runs + 1, (start - first) // runs)
                continue
        groups.append((start, length, 1, 0))
    return groups


@lru_cache(maxsize=1024)
def _active_lanes(mask: int | tuple[int, int] | None, lanes: int) -> np.ndarray:
    if not isinstance(mask, tuple):
        require_field("the mask", lanes if mask is None else mask, lanes, remedy="use more repeats")
        return np.arange(lanes if mask is None else mask)
    for word in mask:
        require_field("a mask word", word, 2**64 - 1)
    bits = mask[0] | mask[1] << 64
    require_field("the highest mask bit", max(0, bits.bit_length() - 1), lanes - 1, remedy="use more repeats")
    return np.array([lane for lane in range(lanes) if bits >> lane & 1], int)
