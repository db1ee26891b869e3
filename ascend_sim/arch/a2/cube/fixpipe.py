"""The instruction that moves L0C to GM or L1, with ReLU, conversion and a change of layout on the way."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.cube.quantisation import CONVERSIONS, QuantMode_t, Scaling, quantise
from ascend_sim.arch.a2.cube.unit_flag import flagged_fractals, require_unit_flag
from ascend_sim.arch.a2.memory.atomics import store
from ascend_sim.arch.a2.memory.transfers import COPY_ISSUE, phase_of
from ascend_sim.arch.a2.vector.saturation import saturated
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.base import Action, Instruction, Timing
from ascend_sim.instructions.costs import Cost, Part, constant
from ascend_sim.instructions.footprint import Bytes, Operand, Span, reads, span, strided, updates, writes
from ascend_sim.instructions.marks import as_elements, element_marks
from ascend_sim.instructions.requests import Rows, plan_store
from ascend_sim.instructions.rules import illegal, require_field
from ascend_sim.layout.dtypes import DType, dtype_name, float32, uint64
from ascend_sim.layout.layout import ceil_div
from ascend_sim.layout.region import run_starts

SOURCE_ROW_BYTES = 64  # one row of an L0C fractal
FIXPIPE_LATENCY = constant(Part.STORES, "fixpipe.latency_cycles")


class Matrices(NamedTuple):
    """How many matrices NZ2ND converts, and their distances: in L0C fractals, and in elements of GM."""

    count: int = 1  # type: ignore[assignment]
    src_stride: int = 0
    dst_stride: int = 0

    def check(self) -> None:
        """Refuse what the register cannot hold."""
        require_field("ndNum", self.count, 65535)
        require_field("srcNdStride", self.src_stride, 512)
        require_field("dstNdStride", self.dst_stride, 65535)


class Placement(NamedTuple):
    phase: int  # of a destination in GM
    flagged_source: int | None


class _Strips(NamedTuple):
    """How a fractal destination is cut: `whole` strips of `width` columns, and perhaps one of `rest`."""

    width: int
    whole: int
    rest: int
    last_width: int  # the columns that a row of that last strip has room for


def to_l1_cycles(soc: Soc, elements: int) -> float:
    """The time of converting elements that stay on the core."""
    return elements / soc.fixpipe.elements_per_cycle


class Fixpipe(Instruction):
    """Its operands are the destination, the source, and for a V mode the words in the fixpipe buffer."""

    into: Space
    dst_type: DType
    src_type: DType
    n: int
    m: int
    dst_stride: int  # in elements between rows with NZ2ND, else in 32 B between strips
    src_stride: int  # in rows between strips
    unit_flag: int
    mode: QuantMode_t
    relu: bool
    channel_split: bool
    nz2nd: Matrices | None
    word: int  # for a mode with one scale
    saturates: bool  # for results in fp16 and bf16
    atomic: str
    atomic_type: DType

    name = "FIX_L0C_TO_DST"
    pipe = Pipe.FIX
    conversions = CONVERSIONS
    matrix_unit = A2.accumulator_fractal_bytes  # of the source's stride between matrices

    @property
    def scaling(self) -> Scaling:
        return self.conversions[self.mode].scaling

    @property
    def row_step(self) -> int:
        """The bytes between the rows that it reads."""
        return SOURCE_ROW_BYTES

    @property
    def strip_pitch(self) -> int:
        """The bytes between the strips of a fractal destination."""
        return self.dst_stride * BLOCK_BYTES

    @property
    def action(self) -> Action:
        return Action.TRANSFER if self.into is Space.GM else Action.WORK

    def placement(self, addresses: Sequence[int]) -> Placement:
        phase = phase_of(addresses, 0) if self.into is Space.GM else 0
        return Placement(phase, addresses[1] if self.unit_flag else None)

    def unit_flag_mode(self) -> int:
        return self.unit_flag

    def atomic_mode(self) -> str:
        return self.atomic

    def check(self, placement: object) -> None:
        require_unit_flag(self.unit_flag)
        require_field("nSize", self.n, 4095)
        self.check_layout()
        require_field("srcStride", self.src_stride, 65535)
        require_field("dstStride", self.dst_stride, 2**32 - 1, least=1 if self.m and self.n else 0)
        targets = self.conversions[self.mode].targets
        if self.dst_type not in targets.get(self.src_type, ()):
            legal = " and ".join(
                f"{dtype_name(source)} into {' or '.join(map(dtype_name, targets[source]))}"
                for source in targets
            )
            given = f"{dtype_name(self.src_type)} into {dtype_name(self.dst_type)}"
            raise illegal(f"quantPre {self.mode.name} turns {legal}, not {given}")
        if self.channel_split and (self.nz2nd or self.dst_type != float32):
            raise illegal("channel split is only for fp32 that goes to GM as fractals")
        if self.atomic and self.runs.length % self.atomic_type.itemsize:
            raise illegal(
                f"rows of {self.runs.length} bytes do not combine as {dtype_name(self.atomic_type)}"
            )

    def check_layout(self) -> None:
        require_field("mSize", self.m, 8192 if self.nz2nd else 65535)
        if self.into is Space.L1 and (self.nz2nd or self.mode is QuantMode_t.NoQuant):
            raise illegal(
                "into L1 the fixpipe writes only fractals of 8-bit or 16-bit types", "go through GM"
            )

    @cached_property
    def _strips(self) -> _Strips:
        width = 8 if self.channel_split else 32 if self.dst_type.itemsize == 1 else 16
        whole, rest = divmod(self.n, width)
        # 8-bit fractals merge in pairs, and one that is left over stays 16 wide.
        return _Strips(width, whole, rest, min(width, 16) if 0 < rest <= 16 else width)

    @property
    def runs(self) -> Rows:
        """The destination of one matrix, as if its last strip were as wide as the others."""
        size = self.dst_type.itemsize
        if self.nz2nd:
            return Rows(self.m, self.n * size, self.dst_stride * size)
        width = self._strips.width
        return Rows(ceil_div(self.n, width), self.m * width * size, self.strip_pitch)

    def written(self) -> list[Span]:
        """The destination's bytes."""
        count, length, pitch = self.runs
        if self.nz2nd:
            apart = self.nz2nd.dst_stride * self.dst_type.itemsize
            return [span(length, (count, pitch), (self.nz2nd.count, apart))]
        stride = pitch if self.into is Space.L1 else 0
        if self._strips.last_width == self._strips.width:
            return [span(length, (count, pitch), fractal_stride=stride)]
        unmerged = span(length // 2, start=(count - 1) * pitch)
        return (
            [span(length, (count - 1, pitch), fractal_stride=stride), unmerged] if count > 1 else [unmerged]
        )

    def _source_dims(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """The count and the distance in bytes of the strips, and of the matrices."""
        matrices = self.nz2nd or Matrices()
        strips = (ceil_div(self.n, 16), self.src_stride * SOURCE_ROW_BYTES)
        return strips, (matrices.count, matrices.src_stride * self.matrix_unit)

    def source_span(self) -> Span:
        stride = self.src_stride * SOURCE_ROW_BYTES
        return span(SOURCE_ROW_BYTES, (self.m, self.row_step), *self._source_dims(), fractal_stride=stride)

    def footprint(self) -> Sequence[Operand]:
        into = updates if self.atomic else writes
        dst = into(self.into, *self.written(), alignment=1 if self.nz2nd else BLOCK_BYTES)
        has_words = self.scaling is Scaling.COLUMNS
        words = [reads(Space.FB, span(self.n * uint64.itemsize))] if has_words else []
        return (dst, reads(Space.L0C, self.source_span()), *words)

    def timing(self, placement: Placement) -> Timing:
        matrices = (self.nz2nd or Matrices()).count
        elements = matrices * self.m * self.n
        fractals = flagged_fractals(self.source_span(), placement.flagged_source)
        if self.into is Space.L1:
            return Timing(
                COPY_ISSUE, Cost(Part.STORES, to_l1_cycles, (elements,)), FIXPIPE_LATENCY, None, fractals
            )
        count, length, pitch = self.runs
        work, transfer = plan_store(placement.phase, Rows(matrices * count, length, pitch), elements)
        return Timing(COPY_ISSUE, work, FIXPIPE_LATENCY, transfer, fractals)

    def execute(self, *operands: Bytes, **_: Any) -> None:
        values = self._source(operands[1])
        if self.relu:
            values = np.maximum(values, 0)
        words = self._words(operands[2]) if self.scaling is Scaling.COLUMNS else np.array([self.word], uint64)
        for target, part in self.pair_up(operands[0], self.converted(values, words)):
            store(target.view(self.atomic_type), part.view(self.atomic_type), self.atomic, self.saturates)

    def converted(self, values: np.ndarray, words: np.ndarray) -> np.ndarray:
        if self.scaling is Scaling.NONE:
            values = values.astype(self.dst_type, copy=False)
        else:
            values = quantise(values, words, self.dst_type)
        return saturated(values) if self.saturates else values

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        carried = element_marks(self._source(marks[1]))
        for words in marks[2:]:
            carried = np.maximum(carried, element_marks(self._words(words)))
        for target, part in self.pair_up(marks[0], carried):
            worst = np.maximum(part, element_marks(target)) if self.atomic else part
            target[...] = as_elements(worst, self.dst_type)

    def _words(self, data: Bytes) -> np.ndarray:
        return data[: self.n * uint64.itemsize].view(uint64)

    def _source(self, data: Bytes) -> np.ndarray:
        """As (matrix, row, column)."""
        strips, matrices = self._source_dims()
        fractals = strided(data, self.src_type, matrices, (self.m, self.row_step), strips, (16, 4))
        return fractals.reshape(matrices[0], self.m, -1)[..., : self.n]

    def pair_up(self, data: Bytes, values: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Views of the destination, each with the part of `values` that goes there."""
        dtype, size, pitch = self.dst_type, self.dst_type.itemsize, self.runs.pitch
        if self.nz2nd:
            matrices = (self.nz2nd.count, self.nz2nd.dst_stride * size)
            return [(strided(data, dtype, matrices, (self.m, pitch), (self.n, size)), values)]
        width, whole, rest, last_width = self._strips
        pairs = []
        if whole:
            strips = strided(data, dtype, (self.m, width * size), (whole, pitch), (width, size))
            pairs.append((strips, values[0, :, : whole * width].reshape(strips.shape)))
        if rest:
            last = strided(data, dtype, (self.m, last_width * size), (rest, size), start=whole * pitch)
            pairs.append((last, values[0, :, -rest:]))
        return pairs


@lru_cache(maxsize=1024)
def overwrites_itself(fixpipe: Fixpipe) -> bool:
    """Whether two of its results land on the same bytes."""
    count, length, pitch = fixpipe.runs
    matrices = fixpipe.nz2nd or Matrices()
    if matrices.count == 1:
        return count > 1 and pitch < length
    apart = matrices.dst_stride * fixpipe.dst_type.itemsize
    starts = np.sort(run_starts(((count, pitch), (matrices.count, apart))))
    return bool((np.diff(starts) < length).any())
