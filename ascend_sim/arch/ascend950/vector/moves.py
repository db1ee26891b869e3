"""The basic calls that fill, copy, interleave, gather or scatter elements of any type."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ascend_sim.arch.a2.selection import gather as a2_gather
from ascend_sim.arch.a2.selection.forms import PACKED, lanes_of, require_vectors
from ascend_sim.arch.a2.selection.gather import Gather, bytes_from, issue_gather
from ascend_sim.arch.a2.vector import moves as a2_moves
from ascend_sim.arch.a2.vector.forms import Extent, require_tensors
from ascend_sim.arch.a2.vector.lanes import Elements, Lanes, Strides, elements
from ascend_sim.arch.ascend950.numerics.arithmetic import NUMBERS, REALS, SIGNED
from ascend_sim.arch.ascend950.registers.costs import LOGIC, SHUFFLE, STORE, usage_of
from ascend_sim.arch.ascend950.table import call
from ascend_sim.arch.ascend950.vector.forms import CallForm, counted, scalar_of
from ascend_sim.arch.ascend950.vector.lanewise import Basic, Loop, issue_loop
from ascend_sim.arch.ascend950.vector.loops import timing_of_loop
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.footprint import Bytes, Operand, reads, span, updates, writes
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_field, require_same_type, require_type
from ascend_sim.layout.dtypes import FOUR_BITS, DType, float32, int32, uint8, uint32
from ascend_sim.layout.tensor import Tensor

_FILL = Loop("VDUPLICATE", np.asarray, is_arithmetic=False)
_COPY = Loop("VCOPY", np.copy, is_arithmetic=False)
_INDICES = Loop("VCI", np.asarray, work=(usage_of("add", float32),))


class _Indices(Basic):
    def execute(self, *operands: Any) -> None:
        dst, first = operands
        self.operands[0].put(dst, first + np.flatnonzero(self.active).astype(self.dtypes[0]))


class Interleave(Instruction):
    """Two results of `length` elements each, from two such sources or from one of twice that."""

    width: int
    length: int
    sources: int
    takes_apart: bool

    pipe = Pipe.V

    @property
    def name(self) -> str:
        return "VDINTLV" if self.takes_apart else "VINTLV"

    def footprint(self) -> Sequence[Operand]:
        size = self.width * self.length
        return [writes(Space.UB, span(size))] * 2 + [
            reads(Space.UB, span(2 * size // self.sources))
        ] * self.sources

    def timing(self, placement: Any) -> Timing:
        return timing_of_loop([SHUFFLE], -(-2 * self.width * self.length // 256), (1, 1))

    def execute(self, first: Bytes, second: Bytes, *sources: Bytes) -> None:
        size, word = self.width * self.length, f"u{self.width}"
        given = np.concatenate([source[: 2 * size // self.sources] for source in sources]).view(word)
        moved = given.reshape((-1, 2) if self.takes_apart else (2, -1)).T.reshape(2, -1)
        first[:size].view(word)[...], second[:size].view(word)[...] = moved


class _CountedGather(Gather):
    """Elements of 8 and 16 bits are found by indices of 16 bits, which wrap."""

    def _starts(self, offsets: Bytes) -> np.ndarray:
        starts, width = super()._starts(offsets), self.dtype.itemsize
        return (starts - self.base) % (2**16 * width) + self.base if width <= 2 else starts


class Scatter(Instruction):
    """Its operands are dst, of which it may change `room` bytes, the elements, and their byte offsets."""

    dtype: DType
    lanes: Lanes
    strides: Strides
    base: int
    room: int

    name, pipe = "VSCATTER", Pipe.V

    @cached_property
    def _sources(self) -> tuple[Elements, Elements]:
        lanes = lanes_of(self.dtype)
        offsets = elements(self.lanes, lanes, uint32, Strides(1, lanes // 8))
        return elements(self.lanes, lanes, self.dtype, self.strides), offsets

    def footprint(self) -> Sequence[Operand]:
        return updates(Space.UB, span(self.room)), *(reads(Space.UB, *each.spans) for each in self._sources)

    def timing(self, placement: Any) -> Timing:
        return timing_of_loop([LOGIC, STORE], self.lanes.repeats(lanes_of(self.dtype)), (1, 1, 1))

    def execute(self, dst: Bytes, src: Bytes, offsets: Bytes) -> None:
        places, width = self._sources[1].get(offsets).astype(np.int64) + self.base, self.dtype.itemsize
        if (wrong := (places % width > 0) | (places + width > len(dst))).any():
            problem = (
                f"a scatter goes to byte {places[wrong][0]} of its destination, which is no element in UB"
            )
            raise KernelError("out_of_bounds", problem, "give offsets in bytes", "UB")
        dst[: len(dst) // width * width].view(self.dtype)[places // width] = self._sources[0].get(src)

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        self.execute(marks[0], marks[1], operands[2])


def _strided_form(
    count: Extent, repeat_times: int | None, strides: Strides, is_set_mask: bool = True
) -> CallForm:
    return CallForm(count, repeat_times, None if strides == (1, 8) else (strides,), is_set_mask)


@call(*counted("Duplicate", "Local<T> dst, Local<T> scalar"), scalar="scalar")
def duplicate(
    core: Issuer,
    dst: Tensor,
    scalar: Any,
    count: Extent = None,
    repeat_times: int | None = None,
    dst_block_stride: int = 1,
    dst_repeat_stride: int = 8,
    *,
    is_set_mask: bool = True,
) -> None:
    """Fill dst with a scalar, or with a tensor's first element. For a 4-bit type it counts bytes."""
    require_tensors("duplicate", dst)
    form = _strided_form(count, repeat_times, Strides(dst_block_stride, dst_repeat_stride), is_set_mask)
    if isinstance(scalar, Tensor):
        require_same_type("duplicate", dst, scalar)
        issue_loop(core, _FILL, (dst, scalar), form, single=1)
        return
    value = scalar_of(core, scalar, dst.dtype)
    if dst.dtype in FOUR_BITS:
        dst, value = dst.reinterpret_cast(uint8), np.asarray(value).view(uint8)[()]
    issue_loop(core, _FILL, (dst,), form, (value,))


@call(*counted("Copy", "Local<T> dst, Local<T> src", "typename T, bool is_set_mask = true"))
def copy(core: Issuer, dst: Tensor, src: Tensor, count: Extent = None, *form: Any, **options: Any) -> None:
    """dst = src."""
    if form or "repeat_times" in options:
        a2_moves.copy(core, dst, src, count, *form, **options)
        return
    require_tensors("copy", dst, src)
    require_same_type("copy", dst, src)
    issue_loop(core, _COPY, (dst, src), CallForm(count))


@call()
def create_vec_index(
    core: Issuer,
    dst: Tensor,
    first_value: Any,
    count: Extent = None,
    repeat_times: int | None = None,
    dst_block_stride: int = 1,
    dst_repeat_stride: int = 8,
) -> None:
    """dst[i] = first_value + i, where i counts masked lanes too."""
    require_tensors("create_vec_index", dst)
    require_type("create_vec_index", dst.dtype, (*REALS, *SIGNED))
    form = _strided_form(count, repeat_times, Strides(dst_block_stride, dst_repeat_stride))
    with form.lanes(core, dst, lanes_of(dst.dtype)) as lanes:
        indices = _Indices(_INDICES, (dst.dtype,), lanes, form.strides_of((dst.dtype,)))
        core.emit(indices, dst, immediates=(scalar_of(core, first_value, dst.dtype),))


def _interleave(core: Issuer, name: str, *args: Any) -> None:
    *tensors, count = args
    require_vectors(core, name, NUMBERS, *tensors)
    require_field("the element count", count, 2**31)
    if count % 2:
        raise illegal(f"{name} takes an even count, not {count}")
    sources = len(tensors) - 2
    if count:
        core.emit(
            Interleave(tensors[0].dtype.itemsize, count * sources // 2, sources, name != "interleave"),
            *tensors,
        )


_FOUR_TENSORS = "Local<T> dst0, Local<T> dst1, Local<T> src0, Local<T> src1"


@call(*counted("Interleave", _FOUR_TENSORS))
def interleave(core: Issuer, dst0: Tensor, dst1: Tensor, src0: Tensor, src1: Tensor, count: int) -> None:
    """The elements of the two sources in turn. The first `count` go to dst0, and the rest to dst1."""
    _interleave(core, "interleave", dst0, dst1, src0, src1, count)


@call(
    *counted("DeInterleave", _FOUR_TENSORS),
    *counted("DeInterleave", "Local<T> dst0, Local<T> dst1, Local<T> src"),
)
def de_interleave(core: Issuer, dst0: Tensor, dst1: Tensor, *sources_and_count: Any) -> None:
    """The even elements of one source, or of two, go to dst0, and the odd ones to dst1."""
    _interleave(core, "de_interleave", dst0, dst1, *sources_and_count)


@call()
def gather(
    core: Issuer, dst: Tensor, src: Tensor, offsets: Tensor, base: int, count: Any, *form: Any, **options: Any
) -> None:
    """dst[i] = the element at byte `base + offsets[i]` of `src`. The race check takes all of it as read."""
    if form or options:
        a2_gather.gather(core, dst, src, offsets, base, count, *form, **options)
        return
    require_vectors(core, "gather", NUMBERS, dst, src)
    require_vectors(core, "a gather's offsets", (uint32, int32), offsets)
    with CallForm(count).lanes(core, dst, lanes_of(dst.dtype)) as lanes:
        if count:
            issue_gather(
                core, _CountedGather(dst.dtype, lanes, PACKED, base, bytes_from(src)), dst, src, offsets
            )


_SCATTER = (
    "template <typename T> void Scatter(Local<T> dst, Local<T> src, Local<uint32_t> offsets, uint32_t base"
)


@call(
    *(
        f"{_SCATTER}, {mask}, uint8_t repeat_times, uint8_t src_rep_stride)"
        for mask in ("const uint64_t mask[2]", "uint64_t mask")
    ),
    f"{_SCATTER}, uint32_t count)",
)
def scatter(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    offsets: Tensor,
    base: int,
    count: Extent,
    repeat_times: int | None = None,
    src_rep_stride: int = 8,
) -> None:
    """The element at byte `base + offsets[i]` of dst = src[i]. The race check takes all of dst as written."""
    require_vectors(core, "scatter", NUMBERS, dst, src)
    require_vectors(core, "a scatter's offsets", (uint32, int32), offsets)
    with CallForm(count, repeat_times).lanes(core, src, lanes_of(src.dtype)) as lanes:
        core.emit(
            Scatter(src.dtype, lanes, Strides(1, src_rep_stride), base, bytes_from(dst)), dst, src, offsets
        )
