"""LoadData 3D, which unfolds a feature map into a convolution's matrix, and the registers that it reads.

The map lies in L1 as planes of height × width × 32 B of channels. Channels that do not fill 32 B make
a last, narrower plane. The matrix has a row for each position of the filter, and its columns go by
plane, then by the filter's row and column, then by channel.

The manual leaves three things open, and these are assumed: the order of a narrow plane after whole
ones; that repeats join into one matrix without transposition too; and that what lies past the matrix's
edge, in the fractals that are written, is the padding value.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.arch.a2.loads.fill import repeated_in_word
from ascend_sim.arch.a2.loads.fractals import (
    LINES,
    NO_STRIPS,
    WHOLE_LINE,
    Strips,
    load_data_cycles,
    mte1_timing,
    transposed,
)
from ascend_sim.arch.a2.loads.params import LoadDataRepeatParam
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.costs import Cost, Part
from ascend_sim.instructions.footprint import Bytes, Operand, Span, reads, span, writes
from ascend_sim.instructions.registers import Register
from ascend_sim.instructions.rules import illegal, require_field
from ascend_sim.layout.layout import ceil_div, round_up


class FeatureMap(NamedTuple):
    """The size of the image in L1, and of the padding around it."""

    height: int = 0
    width: int = 0
    left: int = 0
    right: int = 0
    top: int = 0
    bottom: int = 0


class Slide(NamedTuple):
    """How the filter lies and moves along one axis of the image."""

    taps: int
    stride: int
    dilation: int

    def positions(self, padded_size: int) -> int:
        """How many places it has on an axis of this size."""
        return (padded_size - (self.taps - 1) * self.dilation - 1) // self.stride + 1


class Range(NamedTuple):
    """The rows or the columns of the matrix to load."""

    start: int
    extent: int


FEATURE_MAPS = tuple(Register(name, FeatureMap(), Pipe.MTE1) for name in ("FMATRIX", "FMATRIX_B"))
PADDING = Register("PADDING", 0, Pipe.MTE1)
REPEAT = Register("L3D_RPT", LoadDataRepeatParam(), Pipe.MTE1)
BOUNDARY = Register("L1_3D_SIZE", 0, Pipe.MTE1, "set_load_data_boundary(0)")


def load_3d_cycles(soc: Soc, size: int, runs: int, into: Space) -> float:
    """Each run of neighbours in L1 takes a read of its own, which is what slows a strided convolution."""
    reading = soc.mte1.load_3d_cycles + runs * soc.mte1.load_3d_run_cycles
    return max(load_data_cycles(soc, size, 1, into, is_3d=True), reading)


class Load3D(Instruction):
    """img2colv2_cbuf_to_ca and img2colv2_cbuf_to_cb."""

    into: Space
    bits: int
    channels: int
    m: Range
    k: Range
    down: Slide
    across: Slide
    transposes: bool
    image: FeatureMap
    padding: int
    repeat: LoadDataRepeatParam
    # With a boundary the source operand is L1 itself, and the image starts `origin` bytes into it.
    boundary: int = 0
    origin: int = 0
    strips: Strips = NO_STRIPS

    name = "LOAD_3D"
    pipe = Pipe.MTE1
    only_moves = True

    @property
    def c0(self) -> int:
        """Elements in 32 B."""
        return 8 * BLOCK_BYTES // self.bits

    @property
    def rows_at_a_time(self) -> int:
        return LINES

    @property
    def windows(self) -> tuple[int, int]:
        """The filter's positions down and across the image."""
        image = self.image
        return (
            self.down.positions(image.top + image.height + image.bottom),
            self.across.positions(image.left + image.width + image.right),
        )

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns that it writes: those of every repeat, in whole fractals."""
        rows, columns = round_up(self.m.extent, self.rows_at_a_time), round_up(self.k.extent, self.c0)
        times = self.repeat.repeat_time
        return (rows, columns * times) if self.repeat.repeat_mode else (rows * times, columns)

    @property
    def size(self) -> int:
        """The bytes that it writes."""
        rows, columns = self.shape
        return rows * columns * self.bits // 8

    def places(self) -> np.ndarray:
        """Where each 32 B of the matrix, once it is transposed, goes in L0A (as zZ) or L0B (as nZ)."""
        lines, length = reversed(self.shape) if self.transposes else self.shape
        blocks = ceil_div(length, self.c0)
        line, block = np.ogrid[:lines, :blocks]
        if self.into is Space.L0B:
            return block * round_up(lines, LINES) + line
        return (line // LINES * blocks + block) * LINES + line % LINES

    def check(self, placement: None) -> None:
        require_field("channelSize", self.channels, 65535)
        require_field("mStartPt", self.m.start, 32767)
        require_field("kStartPt", self.k.start, 65535)
        require_field("mExtension", self.m.extent, 65535)
        require_field("kExtension", self.k.extent, 65535)
        for axis, slide in (("H", self.down), ("W", self.across)):
            require_field(f"stride{axis}", slide.stride, 63, least=1)
            require_field(f"dilationFilter{axis}", slide.dilation, 255, least=1)
        self._check_multiples()
        if min(self.windows) < 1:
            image = f"{self.image.height}x{self.image.width}"
            raise illegal(f"the dilated filter is larger than the {image} feature map with its padding")

    def _check_multiples(self) -> None:
        c0, (down, across) = self.c0, self.windows
        tails = [tail for tail in (4, 8, 16, 32) if tail < c0 and tail * self.bits >= 32]
        if self.channels % c0 not in (0, *tails):
            allowed = f"a multiple of {c0}, or that plus {' or '.join(map(str, tails))}"
            raise illegal(f"channelSize is {self.channels}; for {self.bits}-bit types it must be {allowed}")
        if self.k.start % c0:
            raise illegal(f"kStartPt is {self.k.start}, which is not a multiple of {c0} elements")
        ends = [("kExtension", self.k, c0, self.channels * self.down.taps * self.across.taps)]
        if self.bits < 32:
            ends.append(("mExtension", self.m, LINES, down * across))
        for name, (start, extent), step, edge in ends:
            if extent % step and start + extent < edge:
                rule = f"unless it reaches the edge at {edge} it must be a multiple of {step}"
                raise illegal(f"{name} is {extent}; {rule}", "round it up")

    def footprint(self) -> Sequence[Operand]:
        plan = _plan(self)
        read = _spans(plan.pieces[~plan.is_padding], plan.piece.itemsize, self.strips.src)
        written = _spans(plan.places, BLOCK_BYTES, self.strips.dst)
        return writes(self.into, *written), reads(Space.L1, *read)

    def timing(self, placement: None) -> Timing:
        plan = _plan(self)
        follows = np.diff(plan.pieces, axis=0, prepend=-2 * BLOCK_BYTES) == plan.pixel_steps
        firsts = plan.starts_a_read & ~follows & ~plan.is_padding
        runs = int(np.count_nonzero(firsts))
        return mte1_timing(Cost(Part.L1_TO_L0, load_3d_cycles, (self.size, runs, self.into)))

    def execute(self, dst: Bytes, src: Bytes, are_marks: bool = False) -> None:
        plan = _plan(self)
        matrix = np.ndarray(plan.src_end, plan.piece, src).take(plan.pieces)
        if plan.has_padding:
            word = 0 if are_marks else repeated_in_word(self.padding, max(self.bits, 16))
            matrix[plan.is_padding] = np.full(plan.piece.itemsize // 4, word, np.uint32).view(plan.piece)
        lines = transposed(matrix.view(np.uint8), self.bits) if self.transposes else matrix
        np.ndarray(plan.dst_end, WHOLE_LINE, dst)[plan.places] = lines.view(WHOLE_LINE)

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        self.execute(marks[0], marks[1], are_marks=True)


class _Plan:
    """A load's index tables. The matrix is gathered in pieces, which are as wide as the narrowest plane."""

    def __init__(self, load: Load3D) -> None:
        piece = load.channels % load.c0 * load.bits // 8 or BLOCK_BYTES
        self.piece = np.dtype(f"V{piece}")
        (rows, row_is_wanted), (columns, column_is_wanted) = _rows_and_columns(load, piece * 8 // load.bits)

        image, (_, windows_across) = load.image, load.windows
        taps = load.down.taps * load.across.taps
        whole_planes = load.channels // load.c0
        is_whole = columns < whole_planes * taps * load.c0
        plane = np.minimum(columns // (taps * load.c0), whole_planes)
        channels = np.where(is_whole, load.c0, max(1, load.channels % load.c0))
        tap, channel = np.divmod(columns - plane * taps * load.c0, channels)
        tap_y, tap_x = np.divmod(tap, load.across.taps)
        window_y, window_x = np.divmod(rows[:, None], windows_across)
        y = window_y * load.down.stride + tap_y * load.down.dilation - image.top
        x = window_x * load.across.stride + tap_x * load.across.dilation - image.left

        in_matrix = row_is_wanted[:, None] & column_is_wanted & (tap < taps)
        in_image = (y >= 0) & (y < image.height) & (x >= 0) & (x < image.width)
        self.is_padding = ~(in_matrix & in_image)
        self.has_padding = bool(self.is_padding.any())
        elements = plane * image.height * image.width * load.c0 + (y * image.width + x) * channels + channel
        offsets = elements * load.bits // 8
        if load.boundary:
            offsets = (load.origin + offsets) % load.boundary
        self.pieces = np.where(self.is_padding, 0, offsets // piece)
        self.pixel_steps = channels * load.bits // 8 // piece
        self.starts_a_read = channel == 0
        self.places = load.places()
        self.src_end, self.dst_end = int(self.pieces.max()) + 1, int(self.places.max()) + 1


_plan = lru_cache(maxsize=512)(_Plan)


def _rows_and_columns(load: Load3D, piece_elements: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The matrix's rows, and each piece's first column, with whether each lies within its extension."""
    stride, times, along_k = load.repeat
    axes = []
    for (start, extent), fractal, whole, step, repeats in (
        (load.m, LINES, load.rows_at_a_time, 1, 1 if along_k else times),
        (load.k, load.c0, load.c0, piece_elements, times if along_k else 1),
    ):
        within = np.arange(0, round_up(extent, whole), step)
        firsts = start + np.arange(repeats) * stride * fractal
        axes.append((np.add.outer(firsts, within).ravel(), np.tile(within < extent, repeats)))
    return axes


def _spans(numbers: np.ndarray, unit: int, fractal_stride: int) -> list[Span]:
    """The bytes of these numbered units, with each series of equal, evenly spaced runs as one span."""
    used = np.unique(numbers)
    starts = used[np.diff(used, prepend=-2) > 1]
    ends = used[np.diff(used, append=-1) != 1] + 1
    runs = list(zip((starts * unit).tolist(), ((ends - starts) * unit).tolist(), strict=True))
    spans, first = [], 0
    while first < len(runs):
        start, length = runs[first]
        step = runs[first + 1][0] - start if first + 1 < len(runs) else 0
        count = 1
        while first + count < len(runs) and runs[first + count] == (start + count * step, length):
            count += 1
        spans.append(span(length, (count, step), start=start, fractal_stride=fractal_stride))
        first += count
    return spans
