"""The loads from UB into registers. An aligned one has no mask, and so reads a whole register's worth."""

from collections.abc import Sequence

import numpy as np

from ascend_sim.arch.ascend950.registers.accesses import Lane, Load, bases_of, block_beats, element_beats
from ascend_sim.arch.ascend950.registers.costs import SINGLE_LOAD
from ascend_sim.arch.ascend950.registers.modes import LoadDist, MaskDist
from ascend_sim.arch.ascend950.registers.operation import (
    REGISTER_BYTES,
    Element,
    Form,
    Modes,
    Operation,
    Rows,
    Words,
    by_lane,
    lanes_of,
    operation,
)
from ascend_sim.arch.ascend950.registers.shuffles import deinterleaved, padded, places
from ascend_sim.hardware.units import BLOCK_BYTES
from ascend_sim.instructions.rules import illegal
from ascend_sim.layout.dtypes import DType, uint32

BLOCKS = REGISTER_BYTES // BLOCK_BYTES
_NOTHING = np.empty(0, int)


def distribution(name: str) -> tuple[str, int]:
    """The kind and the width in bytes, from a name such as DIST_UNPACK_B16. Without a width it is 0."""
    kind, _, bits = name.removeprefix("DIST_").partition("_B")
    return kind, int(bits or 0) // 8


def block_addresses(words: Words) -> np.ndarray:
    """Of eight blocks, whose stride is in the second word."""
    starts = bases_of(words) + words[:, 1:2].astype(np.int64) * BLOCK_BYTES * np.arange(BLOCKS)
    return (starts[:, :, None] + np.arange(BLOCK_BYTES)).reshape(len(words), -1)


def indexed_addresses(words: Words, indices: np.ndarray, scale: int, size: int) -> np.ndarray:
    """`size` bytes at each index."""
    starts = (
        bases_of(words)
        + np.minimum(indices, 2**40 if indices.itemsize == 8 else indices).astype(np.int64) * scale
    )
    return (starts[:, :, None] + np.arange(size)).reshape(len(starts), -1)


def as_indices(element: Element) -> Element:
    return element._replace(dtype=np.dtype(f"u{element.dtype.itemsize}"))


def _whole(element: Element) -> np.ndarray:
    return deinterleaved(element.width) if element.registers == 2 else np.arange(REGISTER_BYTES)


class _MaskLoad(Load):
    def __init__(self, dtype: DType, bits: np.ndarray) -> None:
        super().__init__(dtype, int(bits.max()) // 8 + 1, bits // 8)
        self._shifts, self.alignment = (bits % 8).astype(np.uint8), min(self.size, BLOCK_BYTES)

    def deal(self, data: np.ndarray, results: Sequence[Rows], are_marks: bool = False) -> None:
        super().deal(data, results)
        if not are_marks:
            results[0][...] = results[0] >> self._shifts & 1


class _BlockLoad(Load):
    """A block is read if any of its bits of the mask is set."""

    is_contiguous, mask, usage = False, 0, SINGLE_LOAD
    beats = staticmethod(block_beats)

    def addresses(self, sources: Sequence[Rows], words: Words) -> np.ndarray:
        return block_addresses(words)

    def active(self, sources: Sequence[Rows], words: Words) -> np.ndarray:
        return np.repeat(by_lane(sources[-1], BLOCK_BYTES).any(axis=2), BLOCK_BYTES, axis=1)


class _BlockGather(_BlockLoad):
    """Its first eight indices count bytes."""

    mask, index, index_width, bytes_per_index = 1, range(1), 4, BLOCK_BYTES

    def addresses(self, sources: Sequence[Rows], words: Words) -> np.ndarray:
        return indexed_addresses(words, sources[0].view(uint32)[:, :BLOCKS], 1, BLOCK_BYTES)


class _Gather(Load):
    """Its indices count elements. A byte fills the low half of a 16-bit lane."""

    is_contiguous, usage = False, SINGLE_LOAD
    beats = staticmethod(element_beats)

    def __init__(self, element: Element, indices: Element, read: int) -> None:
        self._lanes, self._width, self._read = element.lanes, element.width, read
        self._indices, self.index, self.mask = (
            as_indices(indices),
            range(indices.registers),
            indices.registers,
        )
        table = _whole(element) if read > 1 else padded(places(element.lanes, 1), element.width)
        super().__init__(element.dtype if read > 1 else np.dtype(np.uint8), element.lanes * read, table)
        self.alignment, self.index_width, self.bytes_per_index = read, indices.width, read

    def addresses(self, sources: Sequence[Rows], words: Words) -> np.ndarray:
        indices = lanes_of(sources, self._indices)[:, : self._lanes]
        return indexed_addresses(words, indices, self._read, self._read)

    def active(self, sources: Sequence[Rows], words: Words) -> np.ndarray:
        return np.repeat(sources[-1][:, :: self._width] > 0, self._read, axis=1)


class UnalignedLoad(Load):
    """Its third word is 1 more than the address that the UnalignReg was primed for, or 0."""


@operation("load")
def _load(form: Form, modes: Modes) -> Operation:
    kind, width = distribution(LoadDist(form.modes[0]).name)
    if form.element.registers == 2:
        kind, width = "DINTLV", form.element.width
    if kind == "NORM":
        table = np.arange(REGISTER_BYTES)
    elif kind in ("BRC", "BLK"):
        table = np.resize(np.arange(width or BLOCK_BYTES), REGISTER_BYTES)
    elif kind == "US":
        table = np.repeat(places(REGISTER_BYTES // 2, width), 2, axis=0)
    elif kind == "E2B":
        table = np.repeat(places(BLOCKS * width, width), BLOCK_BYTES // width, axis=0)
    elif kind in ("UNPACK", "UNPACK4"):
        times = 4 if kind == "UNPACK4" else 2
        table = padded(places(REGISTER_BYTES // times, width), times)
    else:
        table = deinterleaved(width or BLOCK_BYTES)[: 1 if kind == "DS" else 2]
    load = Load(form.element.dtype, int(table.max()) + 1, table)
    load.alignment = min(load.size, BLOCK_BYTES)
    if load.size > REGISTER_BYTES:
        load.usage = SINGLE_LOAD
    if load.results != form.modes[1]:
        raise illegal(f"{LoadDist(form.modes[0]).name} loads {load.results} registers, not {form.modes[1]}")
    return load


@operation("load_unaligned")
def _load_unaligned(form: Form, modes: Modes) -> Operation:
    load = UnalignedLoad(form.element.dtype, form.element.registers * REGISTER_BYTES, _whole(form.element))
    load.alignment = min(form.element.dtype.itemsize, 4)
    return load


@operation("load_unaligned_pre", "load_scalar")
def _load_for_no_register(form: Form, modes: Modes) -> Operation:
    """The first only takes time here, as the load that follows reads all of its bytes."""
    load = Load(form.element.dtype, 0 if form.name.endswith("pre") else form.element.width, _NOTHING)
    load.alignment, load.lane = 1, Lane.VEC_LOAD if form.name.endswith("pre") else Lane.SCALAR_LOAD
    return load


@operation("load_mask")
def _load_mask(form: Form, modes: Modes) -> Operation:
    bits = np.arange(REGISTER_BYTES)
    tables = {"DIST_NORM": bits, "DIST_DS": 2 * bits}
    return _MaskLoad(form.element.dtype, tables.get(MaskDist(form.modes[0]).name, bits // 2))


@operation("load_blocks", "gather_blocks")
def _load_blocks(form: Form, modes: Modes) -> Operation:
    kind = _BlockLoad if form.name == "load_blocks" else _BlockGather
    return kind(form.element.dtype, REGISTER_BYTES, np.arange(REGISTER_BYTES))


@operation("gather")
def _gather(form: Form, modes: Modes) -> Operation:
    if form.source.lanes < form.element.lanes:
        raise illegal(
            "a gather needs an index for each lane: uint16 for 8 and 16 bits, and uint32 above that"
        )
    return _Gather(form.element, form.source, form.modes[0])
