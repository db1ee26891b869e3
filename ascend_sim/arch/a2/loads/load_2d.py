"""LoadData with LoadData2DParams, and LoadDataWithTranspose: loads of whole fractals."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.loads.fractals import (
    FRACTAL,
    LINES,
    NO_STRIPS,
    ONE_LOAD,
    WHOLE_FRACTAL,
    Bands,
    Strips,
    fractal_timing,
    transposed,
)
from ascend_sim.arch.a2.memory.transfers import load_timing, phase_of
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.base import Action, Instruction, Timing
from ascend_sim.instructions.footprint import Bytes, Operand, reads, span, strided, writes
from ascend_sim.instructions.requests import Rows
from ascend_sim.instructions.rules import illegal, require_field
from ascend_sim.layout.dtypes import uint8, uint16

_FRACTALS_IN_A_SQUARE = {4: 4, 8: 2, 16: 1, 32: 2}


class FractalLoad(Instruction):
    """The fields of every load that repeats over fractals."""

    into: Space
    start_index: int
    repeats: int
    src_stride: int
    dst_gap: int

    only_moves = True

    def check(self, placement: Any) -> None:
        require_field("startIndex", self.start_index, 65535)
        require_field("repeatTimes (the repeat count of load_data)", self.repeats, 255)
        require_field("srcStride", self.src_stride, 65535)
        require_field("dstGap", self.dst_gap, 65535)

    @property
    def dst_repeats(self) -> tuple[int, int]:
        """The count of the repeats, and their stride in the destination's bytes."""
        return self.repeats, (self.dst_gap + 1) * FRACTAL


class Load2D(FractalLoad):
    """load_cbuf_to_ca and load_cbuf_to_cb. It can transpose each fractal as 16×16 elements of 16 bits."""

    transposes: bool
    bands: Bands = ONE_LOAD
    strips: Strips = NO_STRIPS

    name = "LOAD_2D"
    pipe = Pipe.MTE1

    @property
    def count(self) -> int:
        return self.bands.loads

    def footprint(self) -> Sequence[Operand]:
        loads, dst_step, src_step = self.bands
        start, src_repeats = self.start_index * FRACTAL, (self.repeats, self.src_stride * FRACTAL)
        # With the smaller stride first, fractals that touch make one run.
        dst = sorted([self.dst_repeats, (loads, dst_step)], key=lambda dim: dim[1])
        src = sorted([src_repeats, (loads, src_step)], key=lambda dim: dim[1])
        return (
            writes(self.into, span(FRACTAL, *dst, fractal_stride=self.strips.dst)),
            reads(Space.L1, span(FRACTAL, *src, start=start, fractal_stride=self.strips.src)),
        )

    def timing(self, placement: None) -> Timing:
        return fractal_timing(self.count * self.repeats * FRACTAL, self.into, self.count)

    def execute(self, dst: Bytes, src: Bytes) -> None:
        loads, dst_step, src_step = self.bands
        shape, start = (loads, self.repeats), self.start_index * FRACTAL
        dst_strides, src_strides = (
            (dst_step, (self.dst_gap + 1) * FRACTAL),
            (src_step, self.src_stride * FRACTAL),
        )
        if self.transposes:
            squares = (*shape, LINES, LINES)
            source = np.ndarray(squares, uint16, src, start, (*src_strides, 2, BLOCK_BYTES))
            np.ndarray(squares, uint16, dst, 0, (*dst_strides, BLOCK_BYTES, 2))[...] = source
        else:
            source = np.ndarray(shape, WHOLE_FRACTAL, src, start, src_strides)
            np.ndarray(shape, WHOLE_FRACTAL, dst, 0, dst_strides)[...] = source


class Load2DFromGm(FractalLoad):
    """load_gm_to_cbuf, load_gm_to_ca and load_gm_to_cb."""

    descends: bool

    pipe = Pipe.MTE2
    action = Action.TRANSFER

    @property
    def name(self) -> str:
        return A2.paths[Space.GM, self.into].name

    @property
    def _lowest(self) -> int:
        """The offset of the source's fractal with the lowest address."""
        steps_back = (self.repeats - 1) * self.src_stride if self.descends else 0
        return (self.start_index - steps_back) * FRACTAL

    def placement(self, addresses: Sequence[int]) -> int:
        return phase_of(addresses, 1)

    def check(self, placement: int) -> None:
        super().check(placement)
        if self._lowest < 0:
            message = f"with addrMode 1 the fractal index falls to {self._lowest // FRACTAL}, below 0"
            raise illegal(message, "start at the last fractal: (repeatTimes - 1) × srcStride")

    def footprint(self) -> Sequence[Operand]:
        read = span(FRACTAL, (self.repeats, self.src_stride * FRACTAL), start=self._lowest)
        return writes(self.into, span(FRACTAL, self.dst_repeats)), reads(Space.GM, read)

    def timing(self, placement: int) -> Timing:
        return load_timing(placement, Rows(self.repeats, FRACTAL, self.src_stride * FRACTAL), self.into)

    def execute(self, dst: Bytes, src: Bytes) -> None:
        source = strided(src, WHOLE_FRACTAL, (self.repeats, self.src_stride * FRACTAL), start=self._lowest)
        strided(dst, WHOLE_FRACTAL, self.dst_repeats)[...] = source[::-1] if self.descends else source


class LoadTransposed(FractalLoad):
    """load_cbuf_to_ca_transpose and load_cbuf_to_cb_transpose. A repeat turns one square of fractals."""

    dst_fractal_gap: int
    bits: int

    name = "LOAD_2D"
    pipe = Pipe.MTE1

    @property
    def square(self) -> int:
        return _FRACTALS_IN_A_SQUARE[self.bits] * FRACTAL

    @property
    def taken(self) -> tuple[int, tuple[int, int], tuple[int, int]]:
        """The source's first byte, and the count and the stride of its squares and of their fractals."""
        square = self.square
        return (
            self.start_index * square,
            (self.repeats, self.src_stride * square),
            (square // FRACTAL, FRACTAL),
        )

    @property
    def most_spilled(self) -> int:
        """It cannot write less than a square, even where a band ends inside one."""
        return self.square - FRACTAL

    @property
    def _dst_fractals(self) -> tuple[int, int]:
        return _FRACTALS_IN_A_SQUARE[self.bits], (self.dst_fractal_gap + 1) * FRACTAL

    def check(self, placement: None) -> None:
        super().check(placement)
        require_field("dstFracGap", self.dst_fractal_gap, 65535)
        (repeats, repeat_step), (fractals, step) = self.dst_repeats, self._dst_fractals
        places = {repeat * repeat_step + part * step for repeat in range(repeats) for part in range(fractals)}
        if len(places) < repeats * fractals:
            raise illegal(
                f"with dstGap {self.dst_gap} and dstFracGap {self.dst_fractal_gap} the transposed fractals "
                f"overlap: each repeat writes {fractals}",
                f"for squares side by side, give dstGap {fractals - 1} and dstFracGap 0",
            )

    def footprint(self) -> Sequence[Operand]:
        written = span(FRACTAL, *sorted([self._dst_fractals, self.dst_repeats], key=lambda dim: dim[1]))
        start, repeats, fractals = self.taken
        return writes(self.into, written), reads(Space.L1, span(FRACTAL, fractals, repeats, start=start))

    def timing(self, placement: None) -> Timing:
        return fractal_timing(self.repeats * self.square, self.into)

    def execute(self, dst: Bytes, src: Bytes, are_marks: bool = False) -> None:
        repeats, (start, *dims) = self.repeats, self.taken
        source = strided(src, uint8, *dims, (FRACTAL, 1), start=start)
        if self.bits == 32:
            # The two fractals of a square lie side by side, where narrower types stack theirs.
            rows = source.reshape(repeats, 2, LINES, BLOCK_BYTES).swapaxes(1, 2).reshape(repeats, LINES, -1)
            turned = transposed(rows, 32).reshape(repeats, LINES, 2, BLOCK_BYTES).swapaxes(1, 2)
        else:
            turned = transposed(source.reshape(repeats, -1, BLOCK_BYTES), self.bits, are_marks)
        target = strided(dst, uint8, self.dst_repeats, self._dst_fractals, (FRACTAL, 1))
        target[...] = turned.reshape(target.shape)

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        self.execute(marks[0], marks[1], are_marks=True)
