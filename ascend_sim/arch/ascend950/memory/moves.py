"""The copy between GM and a core that all forms come down to: padded or packed rows, in up to two loops."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.memory.atomics import store
from ascend_sim.arch.a2.memory.bursts import Combine
from ascend_sim.arch.a2.memory.transfers import load_timing, phase_of, store_timing
from ascend_sim.arch.ascend950.memory.loop_mode import Loop
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.base import Action, Instruction, Timing
from ascend_sim.instructions.footprint import Bytes, Operand, reads, span, strided, updates, writes
from ascend_sim.instructions.requests import Rows
from ascend_sim.instructions.rules import illegal
from ascend_sim.layout.dtypes import dtype_name, uint8
from ascend_sim.layout.layout import round_up
from ascend_sim.layout.region import Dims


def gm_rows(length: int, dims: Dims) -> Rows:
    """Runs of `length` bytes as the bus sees them. All are taken to lie as the innermost do."""
    levels = [(count, stride) for count, stride in dims if count > 1]
    while levels and levels[0][1] == length:
        length *= levels.pop(0)[0]
    return Rows(math.prod(count for count, _ in levels), length, levels[0][1] if levels else length)


class _Move(Instruction):
    length: int  # of a row, in bytes
    loops: tuple[Loop, ...]  # the rows, and then those of loop mode

    action = Action.TRANSFER

    @cached_property
    def taken(self) -> Dims:
        return tuple((loop.turns, loop.src_stride) for loop in self.loops)

    @cached_property
    def placed(self) -> Dims:
        return tuple((loop.turns, loop.dst_stride) for loop in self.loops)


class Load(_Move):
    """Each row is padded and filled up to a block. Rows with no room between them are filled up as one."""

    target: Space
    width: int  # of an element; the chip moves a 64-bit type as pairs of 32 bits
    left: int  # in bytes
    right: int
    padding: int | None  # an element's bits; without it, the filling repeats the first element

    pipe = Pipe.MTE2

    @property
    def name(self) -> str:
        return A2.paths[Space.GM, self.target].name

    @cached_property
    def _filled(self) -> tuple[int, int, Dims]:
        """The bytes of data and of memory in each piece that is filled up, and where the pieces lie."""
        rows, pitch = self.placed[0]
        is_compact = pitch == self.length and not (self.left or self.right)
        data, dims = (rows * self.length, self.placed[1:]) if is_compact else (self.length, self.placed)
        return data, round_up(self.left + data + self.right, BLOCK_BYTES), dims

    def placement(self, addresses: Sequence[int]) -> int:
        return phase_of(addresses, 1)

    def footprint(self) -> Sequence[Operand]:
        _, size, dims = self._filled
        return writes(self.target, span(size, *dims)), reads(Space.GM, span(self.length, *self.taken))

    def timing(self, placement: int) -> Timing:
        data, size, _ = self._filled
        if data == self.length and size != data and self.taken[0][0] > 1:  # each row is placed by itself
            rows = Rows(math.prod(count for count, _ in self.taken), self.length, self.taken[0][1])
            return load_timing(placement, rows, self.target)
        return load_timing(placement, gm_rows(self.length, self.taken), self.target)

    def execute(self, dst: Bytes, src: Bytes) -> None:
        self._copy(dst, src, self.padding)

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        self._copy(marks[0], marks[1], None if self.padding is None else 0)

    def _copy(self, dst: Bytes, src: Bytes, padding: int | None) -> None:
        _view(dst[self.left :], self.length, self.placed)[...] = _view(src, self.length, self.taken)
        data, size, dims = self._filled
        if size > data:
            pieces, end = _view(dst, size, dims), self.left + data
            if padding is None:
                element = pieces[..., self.left : self.left + self.width]
            else:
                element = np.frombuffer(padding.to_bytes(self.width, "little"), uint8)
            pieces[..., : self.left] = element[..., np.arange(self.left) % self.width]
            pieces[..., end:] = element[..., np.arange(size - end) % self.width]


class Store(_Move):
    """UB to GM, with exact lengths."""

    combine: Combine | None

    name, pipe = A2.paths[Space.UB, Space.GM].name, Pipe.MTE3

    def placement(self, addresses: Sequence[int]) -> int:
        return phase_of(addresses, 0)

    def check(self, placement: Any) -> None:
        if self.combine and self.length % self.combine.dtype.itemsize:
            kind = dtype_name(self.combine.dtype)
            raise illegal(f"an atomic store of {self.length} bytes is not a whole number of {kind}")

    def footprint(self) -> Sequence[Operand]:
        touches = updates if self.combine else writes
        return touches(Space.GM, span(self.length, *self.placed)), reads(
            Space.UB, span(self.length, *self.taken)
        )

    def timing(self, placement: int) -> Timing:
        rows, pitch = self.taken[0]
        if rows > 1 and pitch != self.length:  # each row is taken by itself
            total = math.prod(count for count, _ in self.placed)
            return store_timing(placement, Rows(total, self.length, self.placed[0][1]))
        return store_timing(placement, gm_rows(self.length, self.placed))

    def execute(self, dst: Bytes, src: Bytes) -> None:
        target, source = _view(dst, self.length, self.placed), _view(src, self.length, self.taken)
        if not self.combine:
            target[...] = source
            return
        operation, dtype, saturates = self.combine
        for turn in np.ndindex(target.shape[:-2]):  # the loops may come back to the same bytes
            store(target[turn].view(dtype), source[turn].view(dtype), operation, saturates)

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        target, source = _view(marks[0], self.length, self.placed), _view(marks[1], self.length, self.taken)
        for turn in np.ndindex(target.shape[:-2]):
            store(target[turn], source[turn], "max" if self.combine else "")

    def atomic_mode(self) -> str:
        return self.combine.operation if self.combine else ""


def _view(data: Bytes, length: int, dims: Dims) -> np.ndarray:
    return strided(data, uint8, *reversed(dims), (length, 1))
