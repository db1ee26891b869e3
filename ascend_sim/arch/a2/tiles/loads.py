"""Loads of a tile from L1, with the fields read off its layouts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.arch.a2.loads import fractal_calls
from ascend_sim.arch.a2.loads.convolution_calls import SETS_BOTH, SETS_NEITHER, issue_load_3d, set_fmatrix
from ascend_sim.arch.a2.loads.fractal_calls import LoadParams, load_2d, require_l1_to_l0, require_transposable
from ascend_sim.arch.a2.loads.fractals import (
    FRACTAL,
    LINES,
    WHOLE_LINE,
    Bands,
    Strips,
    load_data_cycles,
    mte1_timing,
    transposed,
)
from ascend_sim.arch.a2.loads.load_3d import BOUNDARY, REPEAT
from ascend_sim.arch.a2.loads.params import (
    FmatrixMode,
    IsResetLoad3dConfig,
    LoadData2DParams,
    LoadData3DParamsV2,
)
from ascend_sim.arch.a2.table import call
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.costs import Cost, Part
from ascend_sim.instructions.footprint import Bytes, Operand, Span, reads, span, writes
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_field
from ascend_sim.layout.dtypes import bits_of, bytes_of
from ascend_sim.layout.layout import Format, c0_of, ceil_div
from ascend_sim.layout.tensor import Tensor


class Grid(NamedTuple):
    """A tile's whole fractals: how many lie down and across it, and their strides in bytes."""

    down: int
    across: int
    down_step: int
    across_step: int
    format: Format

    @property
    def strip(self) -> int:
        """The bytes between its strips."""
        return self.across_step if self.format is Format.ZN else self.down_step

    @property
    def span(self) -> Span:
        """Its bytes."""
        dims = sorted([(self.down, self.down_step), (self.across, self.across_step)], key=lambda dim: dim[1])
        return span(FRACTAL, *dims, fractal_stride=self.strip)

    @property
    def length(self) -> int:
        """The fractals along a line."""
        return self.down if self.format.by_columns else self.across

    def lines(self, data: Bytes) -> np.ndarray:
        """A view by fractal, by line in it, and by 32 B along that line."""
        down, across = (self.down, self.down_step), (self.across, self.across_step)
        outer, along = (across, down) if self.format.by_columns else (down, across)
        shape, strides = zip(outer, (LINES, BLOCK_BYTES), along, strict=True)
        return np.ndarray(shape, WHOLE_LINE, data, 0, strides)


def grid_of(tile: Tensor, shape: tuple[int, ...]) -> Grid:
    """The fractals that hold `shape` elements from the tile's corner on."""
    if tile.coord:
        raise illegal(f"{tile!r} starts inside a fractal, at {tile.coord}")
    (_, down), (_, across) = tile.layout.resized(shape).shape
    down_step, across_step = (bytes_of(outer, tile.dtype) for _, outer in tile.layout.stride)
    if down_step % FRACTAL or across_step % FRACTAL:
        raise illegal(f"the fractals of {tile!r} are not a multiple of {FRACTAL} bytes apart")
    return Grid(down, across, down_step, across_step, tile.layout.format)


class TransposeTile(Instruction):
    """The loads that transpose a tile whose fractals are not square, cut to the tile's own fractals.

    It takes the time of catlass's loads: one 3-D load for 32-bit types, and for narrower ones a
    LoadDataWithTranspose for each band. Those work in squares, and so overrun a tile with an odd
    number of fractals, which a tile call must not.
    """

    into: Space
    bits: int
    dst: Grid
    src: Grid
    squares: tuple[int, int]  # down and across

    pipe = Pipe.MTE1
    only_moves = True

    @property
    def name(self) -> str:
        return "LOAD_3D" if self.bits == 32 else "LOAD_2D"

    @property
    def count(self) -> int:
        return 1 if self.bits == 32 else self.squares[0]

    def check(self, placement: None) -> None:
        if self.bits < 32:
            require_field("the repeat count of load_data", self.squares[1], 255)

    def footprint(self) -> Sequence[Operand]:
        return writes(self.into, self.dst.span), reads(Space.L1, self.src.span)

    def timing(self, placement: None) -> Timing:
        down, across = self.squares
        size = down * across * side_of_square(self.bits) ** 2 * self.bits // 8
        work = Cost(Part.L1_TO_L0, load_data_cycles, (size, self.count, self.into, self.name == "LOAD_3D"))
        return mte1_timing(work, self.count)

    def execute(self, dst: Bytes, src: Bytes, are_marks: bool = False) -> None:
        source = np.ascontiguousarray(self.src.lines(src)).reshape(-1, self.src.length)
        element = np.dtype(f"u{max(1, self.bits // 8)}")
        # Whole-byte elements are transposed as a view, which saves a copy.
        turned = source.view(element).T if self.bits > 4 else transposed(source.view(element), 4, are_marks)
        target = self.dst.lines(dst)[..., None].view(element)
        fractals, _, blocks, in_a_block = target.shape
        target[...] = turned[: fractals * LINES, : blocks * in_a_block].reshape(target.shape)

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        self.execute(marks[0], marks[1], are_marks=True)


def side_of_square(bits: int) -> int:
    return max(LINES, 8 * BLOCK_BYTES // bits)


@call(takes_tiles=True)
def load_data(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    params: LoadParams | None = None,
    config: IsResetLoad3dConfig = SETS_BOTH,
) -> None:
    """Move the whole fractals of `src` from L1 to L0A (as zZ) or L0B (as nZ), transposing if need be.

    It issues what catlass does: a load for each band of fractals, or for 32-bit types `set_fmatrix`
    and a 3-D load. With `params` it is Ascend C's LoadData.
    """
    if params is not None:
        fractal_calls.load_data(core, dst, src, params, config)
    elif config != SETS_BOTH:
        raise illegal("load_data takes a config only with LoadData3DParamsV2")
    elif src.size:
        _load_tile(core, dst, src)


def _load_tile(core: Issuer, dst: Tensor, src: Tensor) -> None:
    require_l1_to_l0("load_data", dst, src)
    wanted, found = Format.ZZ if dst.space is Space.L0A else Format.NZ, src.layout.format
    if dst.layout.format is not wanted or found not in (Format.ZN, Format.NZ, Format.ZZ):
        formats = f"{found} to {dst.layout.format}"
        raise illegal(f"load_data moves a fractal tile to {wanted} in {dst.space}, not {formats}")
    bits, c0 = bits_of(dst.dtype), c0_of(dst.dtype)
    to = grid_of(dst, src.shape)
    rows, cols = (to.down * c0, to.across * LINES) if wanted.by_columns else (to.down * LINES, to.across * c0)
    source = grid_of(src, (rows, cols))
    strips, transposes = Strips(to.strip, source.strip), found.by_columns != wanted.by_columns
    is_packed = not to.span.dims

    if transposes and bits != 16:
        require_transposable(dst, src)
        if bits == 32:
            side = FmatrixMode.FMATRIX_RIGHT if dst.space is Space.L0B else FmatrixMode.FMATRIX_LEFT
            set_fmatrix(core, 1, source.strip // BLOCK_BYTES, mode=side)
        down, across = (ceil_div(size, side_of_square(bits)) for size in src.shape)
        core.emit(TransposeTile(dst.space, bits, to, source, (down, across)), dst, src)
    elif bits == 32 and found is Format.ZN and is_packed and _is_an_image(core, source):
        set_fmatrix(core, 1, source.strip // BLOCK_BYTES)
        unfolding = LoadData3DParamsV2(channel_size=cols, k_extension=cols, m_extension=rows)
        issue_load_3d(core, dst, src, unfolding, SETS_NEITHER, strips)
    elif found is wanted is Format.NZ and is_packed and not source.span.dims and to.down * to.across <= 255:
        whole = LoadData2DParams(repeat_times=to.down * to.across, src_stride=1)
        load_2d(core, dst, src, whole, strips=strips)
    else:
        band = LoadData2DParams(
            repeat_times=to.across,
            src_stride=source.across_step // FRACTAL,
            dst_gap=to.across_step // FRACTAL - 1,
            if_transpose=transposes,
        )
        load_2d(core, dst, src, band, Bands(to.down, to.down_step, source.down_step), strips)


def _is_an_image(core: Issuer, source: Grid) -> bool:
    """Whether a 3-D load would read this zN tile as it is, as an image of one row."""
    is_plain = core.register(REPEAT) == REPEAT.default and not core.register(BOUNDARY)
    return is_plain and source.down_step == FRACTAL and source.strip >= source.down * FRACTAL
