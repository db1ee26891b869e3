"""The stores from registers into UB."""

from collections.abc import Sequence

import numpy as np

from ascend_sim.arch.ascend950.registers.accesses import Lane, Store, block_beats, element_beats
from ascend_sim.arch.ascend950.registers.costs import STORE
from ascend_sim.arch.ascend950.registers.loads import (
    as_indices,
    block_addresses,
    distribution,
    indexed_addresses,
)
from ascend_sim.arch.ascend950.registers.modes import MaskDist, StoreDist
from ascend_sim.arch.ascend950.registers.operation import (
    REGISTER_BYTES,
    Element,
    Form,
    Modes,
    Operation,
    Rows,
    Words,
    lanes_of,
    operation,
)
from ascend_sim.arch.ascend950.registers.shuffles import interleaved, places
from ascend_sim.instructions.rules import illegal
from ascend_sim.layout.dtypes import DType, uint8

_NOTHING = np.empty(0, int)


def _whole(element: Element) -> np.ndarray:
    """The places of each element's bytes, with a row for each."""
    if element.registers == 1:
        return places(REGISTER_BYTES, element.width)
    return interleaved(element.width).reshape(element.lanes, -1)


def _by_first_byte(elements: np.ndarray) -> np.ndarray:
    return np.broadcast_to(elements[:, :1], elements.shape)


class _BlockStore(Store):
    is_contiguous = False
    beats = staticmethod(block_beats)

    def addresses(self, sources: Sequence[Rows], words: Words) -> np.ndarray:
        return block_addresses(words)


class _Scatter(Store):
    """Its indices count elements. Bytes come from the even lanes."""

    is_contiguous = False
    beats = staticmethod(element_beats)

    def __init__(self, element: Element, indices: Element) -> None:
        table = _whole(element)[:: 2 if element.width == 1 else 1]
        super().__init__(element.dtype, table, element.registers, _by_first_byte(table))
        self._indices, self._lanes, self.alignment = as_indices(indices), len(table), element.dtype.itemsize
        self.index = range(element.registers, element.registers + indices.registers)
        self.mask, self.index_width, self.bytes_per_index = self.index.stop, indices.width, self.alignment

    def addresses(self, sources: Sequence[Rows], words: Words) -> np.ndarray:
        indices = lanes_of(sources[self.index.start :], self._indices)[:, : self._lanes]
        return indexed_addresses(words, indices, self.dtype.itemsize, self.dtype.itemsize)


class UnalignedStore(Store):
    """The second word counts its bytes. The third is 1 more than the end of the UnalignReg's last, or 0.

    The chip holds the bytes past the last block boundary back until the next store or the Post.
    Here they are written at once, and a function that would lose them is reported.
    """

    usage = STORE._replace(fills_buffer=True)

    def active(self, sources: Sequence[Rows], words: Words) -> np.ndarray | None:
        return np.arange(self.size, dtype=np.uint64) < words[:, 1:2]


class _MaskStore(Store):
    """Every `step`th bit of a mask."""

    def __init__(self, dtype: DType, step: int) -> None:
        super().__init__(dtype, np.arange(REGISTER_BYTES // step // 8), 1)
        self._step, self.alignment = step, self.size

    def data(self, sources: Sequence[Rows], words: Words, are_marks: bool = False) -> np.ndarray:
        bits = sources[0][:, :: self._step]
        return bits.reshape(len(bits), -1, 8).max(axis=2) if are_marks else np.packbits(bits, 1, "little")

    def stored(self, written: np.ndarray) -> list[Rows]:
        return [np.repeat(written, 8 * self._step, axis=1)]


class _UnalignedMaskStore(_MaskStore, UnalignedStore):
    pass


class Post(Store):
    """It only takes time here. Its third word is that of an unaligned store."""

    alignment, usage = 1, STORE._replace(empties_buffer=True)


class SqueezedStore(Store):
    """What the last squeeze kept, at the offset in AR. The program gives it that squeeze's mask."""

    is_contiguous, follows_ar, alignment = False, True, 1

    def __init__(self, element: Element, advances: bool) -> None:
        super().__init__(element.dtype, np.arange(REGISTER_BYTES), 1)
        self._width, self.advances, self.mask = element.width, advances, 1

    def active(self, sources: Sequence[Rows], words: Words) -> np.ndarray:
        return np.arange(self.size) < self._width * sources[1][:, :: self._width].sum(axis=1, keepdims=True)


class ClearAr(Store):
    follows_ar, alignment = True, 1


class _ScalarStore(Store):
    """Its second word has the value."""

    lane, alignment = Lane.SCALAR_STORE, 1

    def data(self, sources: Sequence[Rows], words: Words, are_marks: bool = False) -> np.ndarray:
        return np.ascontiguousarray(words[:, 1:2] * (not are_marks)).view(uint8)[:, : self.size]

    def stored(self, written: np.ndarray) -> list[Rows]:
        return []


@operation("store")
def _store(form: Form, modes: Modes) -> Operation:
    element, name = form.element, StoreDist(form.modes[0]).name
    kind, width = distribution(name)
    if (kind == "INTLV") != (form.modes[1] > element.registers):
        raise illegal(f"{name} stores {'two registers' if kind == 'INTLV' else 'one register'}")
    if kind == "INTLV":
        store = Store(element.dtype, interleaved(width), 2)
        store.usage = store.usage._replace(beats=2)
        return store
    if kind == "FIRST_ELEMENT":
        store = Store(element.dtype, np.arange(width), 1)
        store.alignment = width
        return store
    if kind == "NORM":
        table = _whole(element) if element.dtype.itemsize == 8 or not width else places(REGISTER_BYTES, width)
    else:
        table = places(REGISTER_BYTES, width)[:, : width // (4 if kind == "PACK4" else 2)]
    return Store(element.dtype, table, element.registers, _by_first_byte(table))


@operation("store_blocks")
def _store_blocks(form: Form, modes: Modes) -> Operation:
    table = _whole(form.element)
    return _BlockStore(form.element.dtype, table, 1, _by_first_byte(table))


@operation("scatter")
def _scatter(form: Form, modes: Modes) -> Operation:
    if form.source.lanes < min(form.element.lanes, REGISTER_BYTES // 2):
        raise illegal(
            "a scatter needs an index for each lane: uint16 for 8 and 16 bits, and uint32 above that"
        )
    return _Scatter(form.element, form.source)


@operation("store_unaligned")
def _store_unaligned(form: Form, modes: Modes) -> Operation:
    store = UnalignedStore(form.element.dtype, _whole(form.element), form.element.registers)
    store.alignment = min(form.element.dtype.itemsize, 4)
    return store


@operation("store_mask")
def _store_mask(form: Form, modes: Modes) -> Operation:
    return _MaskStore(form.element.dtype, 1 if form.modes[0] == MaskDist["DIST_NORM"] else 2)


@operation("store_mask_unaligned")
def _store_mask_unaligned(form: Form, modes: Modes) -> Operation:
    return _UnalignedMaskStore(form.element.dtype, form.element.width)


@operation("store_post")
def _post(form: Form, modes: Modes) -> Operation:
    return Post(form.element.dtype, _NOTHING, 0)


@operation("store_squeezed")
def _store_squeezed(form: Form, modes: Modes) -> Operation:
    return SqueezedStore(form.element, bool(form.modes[0]))


@operation("clear_ar")
def _clear_ar(form: Form, modes: Modes) -> Operation:
    return ClearAr(uint8, _NOTHING, 0)


@operation("store_scalar")
def _store_scalar(form: Form, modes: Modes) -> Operation:
    return _ScalarStore(form.element.dtype, np.arange(form.element.width), 0)
