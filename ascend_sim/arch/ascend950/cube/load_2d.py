"""The loads of a rectangle of fractals, of its scales, and of squares that are turned one by one."""

from collections.abc import Sequence
from typing import Any

from ascend_sim.arch.a2.loads import load_2d as a2
from ascend_sim.arch.a2.loads.fractals import (
    FRACTAL,
    LINES,
    WHOLE_FRACTAL,
    WHOLE_LINE,
    fractal_timing,
    mte1_timing,
    transposed,
)
from ascend_sim.arch.a2.memory.transfers import load_timing, phase_of
from ascend_sim.arch.ascend950.cube.params import LoadData2DMxParams, LoadData2DParamsV2
from ascend_sim.arch.ascend950.cube.scales import SCALE_FRACTAL
from ascend_sim.arch.ascend950.soc import Ascend950Soc
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.base import Action, Instruction, Timing
from ascend_sim.instructions.costs import Cost, Part
from ascend_sim.instructions.footprint import Bytes, Operand, Span, reads, span, strided, writes
from ascend_sim.instructions.requests import Rows
from ascend_sim.instructions.rules import illegal, require_field
from ascend_sim.layout.dtypes import uint8


def scale_load_cycles(soc: Ascend950Soc, size: int) -> float:
    return soc.mte1.load_2d_cycles + size / soc.cube_paths.scale_bytes_per_cycle


def square_load_cycles(soc: Ascend950Soc, size: int) -> float:
    return soc.mte1.load_2d_cycles + size / soc.cube_paths.transposing_bytes_per_cycle


def _strips_at(strips: int, length: int, stride: int, start: int = 0, gathers: bool = False) -> Span:
    """Single fractals side by side may be a tile of any shape, unless they are gathered from strips."""
    is_telling = strips > 1 and (gathers or not length == stride == 1)
    steps = (strips, stride * FRACTAL)
    return span(length * FRACTAL, steps, start=start, fractal_stride=stride * FRACTAL * is_telling)


class LoadRectangle(Instruction):
    """load_cbuf_to_ca and load_cbuf_to_cb."""

    into: Space
    params: LoadData2DParamsV2
    bits: int

    name = "LOAD_2D_V2"
    pipe = Pipe.MTE1
    only_moves = True
    source = Space.L1
    most_start = 65535
    most_stride = 32767

    @property
    def _lowest(self) -> int:
        """The offset of the source's strip with the lowest address. A negative stride steps back."""
        m_start, k_start, _, strips, stride, *_ = self.params
        return (k_start * abs(stride) + m_start + min(0, (strips - 1) * stride)) * FRACTAL

    @property
    def _written(self) -> tuple[int, int]:
        """The destination's strips, and the fractals in each."""
        params, c0 = self.params, 8 * BLOCK_BYTES // self.bits
        if params.if_transpose:
            return params.m_step * LINES // c0, params.k_step * c0 // LINES
        return params.k_step, params.m_step

    @property
    def most_spilled(self) -> int:
        """It turns whole squares, even where a strip of the destination ends inside one."""
        return max(0, 16 // self.bits - 1) * FRACTAL * self.params.if_transpose

    def check(self, placement: Any) -> None:
        params = self.params
        require_field("mStartPosition", params.m_start_position, self.most_start)
        require_field("kStartPosition", params.k_start_position, self.most_start)
        require_field("mStep", params.m_step, 255)
        require_field("kStep", params.k_step, 255)
        require_field("srcStride", params.src_stride, self.most_stride, -self.most_stride - 1)
        require_field("dstStride", params.dst_stride, 65535)
        if self._lowest < 0:
            raise illegal(f"with srcStride {params.src_stride} the load steps back before its source")
        if params.if_transpose:
            name, value = ("kStep", params.k_step) if self.bits == 32 else ("mStep", params.m_step)
            if value % (step := {4: 4, 16: 1}.get(self.bits, 2)):
                rule = f"to transpose {self.bits}-bit elements it must be a multiple of {step}"
                raise illegal(f"{name} is {value}; {rule}", "round it up")

    def footprint(self) -> Sequence[Operand]:
        params = self.params
        read = _strips_at(params.k_step, params.m_step, abs(params.src_stride), self._lowest)
        gathers = self.into is Space.L0A and params.src_stride > 1  # as a band of Atlas A2's zZ is
        written = _strips_at(*self._written, params.dst_stride, gathers=gathers)
        return writes(self.into, written), reads(self.source, read)

    def timing(self, placement: Any) -> Timing:
        return fractal_timing(self.params.m_step * self.params.k_step * FRACTAL, self.into)

    def execute(self, dst: Bytes, src: Bytes, are_marks: bool = False) -> None:
        params, (strips, length) = self.params, self._written
        dims = (params.k_step, abs(params.src_stride) * FRACTAL), (params.m_step, FRACTAL)
        source = strided(src, WHOLE_FRACTAL, *dims, start=self._lowest)[:: -1 if params.src_stride < 0 else 1]
        if params.if_transpose:
            squares = source.view(uint8).reshape(params.k_step, strips, -1, BLOCK_BYTES).swapaxes(0, 1)
            source = transposed(squares, self.bits, are_marks).reshape(strips, -1).view(WHOLE_FRACTAL)
        strided(dst, WHOLE_FRACTAL, (strips, params.dst_stride * FRACTAL), (length, FRACTAL))[...] = source

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        self.execute(marks[0], marks[1], are_marks=True)


class LoadRectangleFromGm(LoadRectangle):
    """load_gm_to_cbuf_2dv2."""

    name = "LOAD_OUT_TO_L1_2D_V2"
    pipe = Pipe.MTE2
    action = Action.TRANSFER
    source = Space.GM
    most_start = 2**32 - 1
    most_stride = 2**31 - 1

    def placement(self, addresses: Sequence[int]) -> int:
        return phase_of(addresses, 1)

    def timing(self, placement: int) -> Timing:
        params = self.params
        strips = Rows(params.k_step, params.m_step * FRACTAL, abs(params.src_stride) * FRACTAL)
        return load_timing(placement, strips, self.into)


class LoadScales(Instruction):
    """load_cbuf_to_ca_mx and load_cbuf_to_cb_mx."""

    into: Space
    params: LoadData2DMxParams

    name = "LOAD_2D_MX"
    pipe = Pipe.MTE1

    @property
    def _start(self) -> int:
        params = self.params
        return (params.x_start_position * params.src_stride + params.y_start_position) * SCALE_FRACTAL

    def _rows(self, stride: int) -> tuple[int, int]:
        return self.params.x_step, stride * SCALE_FRACTAL

    def check(self, placement: None) -> None:
        names = ("xStartPosition", "yStartPosition", "xStep", "yStep", "srcStride", "dstStride")
        for name, value in zip(names, self.params, strict=True):
            require_field(name, value, 255 if name.endswith("Step") else 65535)

    def footprint(self) -> Sequence[Operand]:
        params, row = self.params, self.params.y_step * SCALE_FRACTAL
        read = span(row, self._rows(params.src_stride), start=self._start)
        return writes(self.into, span(row, self._rows(params.dst_stride))), reads(Space.L1, read)

    def timing(self, placement: None) -> Timing:
        size = self.params.x_step * self.params.y_step * SCALE_FRACTAL
        return mte1_timing(Cost(Part.L1_TO_L0, scale_load_cycles, (size,)))

    def execute(self, dst: Bytes, src: Bytes) -> None:
        params, row = self.params, (self.params.y_step, SCALE_FRACTAL)
        source = strided(src, WHOLE_LINE, self._rows(params.src_stride), row, start=self._start)
        strided(dst, WHOLE_LINE, self._rows(params.dst_stride), row)[...] = source


class LoadTransposed(a2.LoadTransposed):
    """load_cbuf_to_cb_transpose. Its index and its stride count fractals, and a square's may lie apart."""

    src_fractal_gap: int

    @property
    def taken(self) -> tuple[int, tuple[int, int], tuple[int, int]]:
        fractals = self.square // FRACTAL, (self.src_fractal_gap + 1) * FRACTAL
        return self.start_index * FRACTAL, (self.repeats, self.src_stride * FRACTAL), fractals

    def check(self, placement: None) -> None:
        super().check(placement)
        require_field("srcFracGap", self.src_fractal_gap, 65535)

    def timing(self, placement: None) -> Timing:
        return mte1_timing(Cost(Part.L1_TO_L0, square_load_cycles, (self.repeats * self.square,)))
