"""Compare, select and broadcast. A comparison's result is one bit a lane, lowest bit first."""

# mypy: ignore-errors
from enum import StrEnum
from typing import Any

import numpy as np

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.legacy.base import (
    Issuer,
    as_elements,
    element_marks,
    misaligned,
    require_field,
    require_same_type,
    require_type,
)
from ascend_sim.arch.a2.legacy.instruction import VectorInstruction, worst_mark
from ascend_sim.arch.a2.legacy.operands import Extent, Lanes, Operand, Repeat, consecutive
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe
from ascend_sim.layout.dtypes import int32, uint8
from ascend_sim.layout.layout import c0_of, ceil_div
from ascend_sim.layout.memory import Memory
from ascend_sim.layout.tensor import Tensor


class CmpMode(StrEnum):
    LT = "less"
    LE = "less_equal"
    GT = "greater"
    GE = "greater_equal"
    EQ = "equal"
    NE = "not_equal"


def _aligned(tensor: Tensor, count: int) -> Operand:
    if tensor.address % BLOCK_BYTES:
        raise misaligned(tensor.space, tensor.address, BLOCK_BYTES)
    return consecutive(tensor, count)


def _bits(tensor: Tensor, lanes: Lanes) -> Operand:
    covered = lanes.repeats * lanes.per_repeat if lanes.form else lanes.count
    return _aligned(tensor.with_layout(1, uint8), ceil_div(covered, 8))


class _Select(VectorInstruction):
    """Junk in the source that was not chosen does not reach the result."""

    _chosen: np.ndarray

    def __init__(self, dst: Operand, sources: list[Operand], lanes: Lanes, scalar: Any) -> None:
        self._positions = lanes.positions()

        def choose(bits: np.ndarray, first: np.ndarray, second: Any = scalar) -> np.ndarray:
            self._chosen = np.unpackbits(bits, bitorder="little")[self._positions].astype(bool)
            return np.where(self._chosen, first, second)

        super().__init__("sel", dst, sources, lanes.repeats, choose)
        self._turns = None

    def spread(self, marks: Memory) -> None:
        self._compute(*[source.get(self.values) for source in self._sources])
        bits, first, *second = [element_marks(source.get(marks)) for source in self._sources]
        carried = np.maximum(
            np.where(self._chosen, first, worst_mark(*second)), bits.repeat(8)[self._positions]
        )
        self._dst.put(marks, as_elements(carried, self._dst.tensor.dtype))


class SelectionOps(Issuer):
    def compare(
        self, dst: Tensor, src0: Tensor, src1: Tensor | Any, mode: CmpMode, count: Extent = None
    ) -> None:
        """Compare with a tensor or a scalar. By default `count` is all of `src0`."""
        self._require_pipe(Pipe.V, "compare")
        require_type(
            f"compare {mode.name}",
            src0.dtype,
            (*A2.types.reals, int32) if mode is CmpMode.EQ else A2.types.reals,
        )
        tensors = [src0, src1] if isinstance(src1, Tensor) else [src0]
        require_same_type("compare", *tensors)
        scalar = [] if isinstance(src1, Tensor) else [src0.dtype.type(src1)]
        lanes = Lanes(count, src0, src0.dtype.itemsize, 1 + len(tensors))
        if not lanes.count:
            return
        bits = _bits(dst, lanes)

        def by_byte(per_lane: np.ndarray) -> np.ndarray:
            every_lane = np.zeros(bits.regions[0].run * 8, uint8)
            every_lane[lanes.positions()] = per_lane
            return every_lane.reshape(-1, 8)

        def test(*values: np.ndarray) -> np.ndarray:
            return np.packbits(by_byte(getattr(np, mode)(*values, *scalar)), bitorder="little")

        def carry(*marks: np.ndarray) -> np.ndarray:
            return by_byte(worst_mark(*marks)).max(axis=1)

        sources = [lanes.operand(tensor, position) for position, tensor in enumerate(tensors, 1)]
        self._issue_old(VectorInstruction("cmp", bits, sources, lanes.repeats, test, carry=carry))

    def select(
        self, dst: Tensor, bits: Tensor, src0: Tensor, src1: Tensor | Any, count: Extent = None
    ) -> None:
        """Take `src0` where the bit is 1, and else `src1`, which may be a scalar."""
        self._require_pipe(Pipe.V, "select")
        require_type("select", dst.dtype, A2.types.reals)
        tensors = [dst, src0, src1] if isinstance(src1, Tensor) else [dst, src0]
        require_same_type("select", *tensors)
        lanes = Lanes(count, dst, dst.dtype.itemsize, len(tensors))
        if lanes.count:
            target, *sources = [lanes.operand(tensor, position) for position, tensor in enumerate(tensors)]
            scalar = None if isinstance(src1, Tensor) else dst.dtype.type(src1)
            self._issue_old(_Select(target, [_bits(bits, lanes), *sources], lanes, scalar))

    def brcb(
        self, dst: Tensor, src: Tensor, repeats: int, block_stride: int = 1, repeat_stride: int = 8
    ) -> None:
        """Fill one 32 B block of `dst` with each element of `src`, eight elements a repeat."""
        self._require_pipe(Pipe.V, "brcb")
        require_type("brcb", dst.dtype, A2.types.movable)
        require_same_type("brcb", dst, src)
        require_field("brcb's repeat stride", repeat_stride, 255, least=1)
        lanes = Lanes(Repeat(repeats, None, (block_stride,), (repeat_stride,)), dst, dst.dtype.itemsize, 1)

        def fill(values: np.ndarray) -> np.ndarray:
            return values.repeat(c0_of(dst.dtype)).reshape(repeats, -1)

        if repeats:
            target = lanes.operand(dst, 0)
            self._issue_old(
                VectorInstruction("brcb", target, [_aligned(src, 8 * repeats)], repeats, fill, carry=fill)
            )
