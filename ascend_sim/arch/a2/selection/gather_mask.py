"""GatherMask, which keeps the elements whose bit is set, and packs them."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.arch.a2.selection.folds import index_type
from ascend_sim.arch.a2.selection.forms import (
    await_register,
    check_overlap,
    lanes_of,
    read_result,
    require_strides,
    require_vectors,
)
from ascend_sim.arch.a2.selection.gather import bytes_from
from ascend_sim.arch.a2.selection.results import KEPT_COUNT, WORD_BYTES, WRITES_WORD
from ascend_sim.arch.a2.table import call, cpp, enumeration, struct
from ascend_sim.arch.a2.vector.lanes import Elements, Strides, lane_offsets, placed
from ascend_sim.arch.a2.vector.lanewise import vector_timing
from ascend_sim.arch.a2.vector.mask import COUNTER_MODE, set_mask_norm, set_own_mask
from ascend_sim.arch.a2.vector.own_source import Pieces
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.calls import U8, U16
from ascend_sim.instructions.footprint import Bytes, Operand, reads, span, strided, updates, writes
from ascend_sim.instructions.issuer import Issuer, Pending
from ascend_sim.instructions.marks import as_elements, element_marks
from ascend_sim.instructions.rules import require_field
from ascend_sim.layout.dtypes import DType, uint8, uint64
from ascend_sim.layout.layout import ceil_div
from ascend_sim.layout.tensor import Tensor

# Each built-in pattern, as the byte that it repeats.
_PATTERNS = {1: 0x55, 2: 0xAA, 3: 0x11, 4: 0x22, 5: 0x44, 6: 0x88, 7: 0xFF}
_MOST_ELEMENTS = 2**24  # far more than fit in UB


@enumeration()
class GatherMaskMode(IntEnum):
    """A template parameter that Ascend C reserves."""

    VERSION_V1 = 0
    VERSION_V2 = 1


cpp("constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;")


@struct()
class GatherMaskParams(NamedTuple):
    """Strides count 32 B blocks. `src1` is the pattern, and a built-in one has no stride."""

    src0_block_stride: U8 = 1
    repeat_times: U16 = 0
    src0_repeat_stride: U16 = 8
    src1_repeat_stride: U8 = 8


class Compress(Instruction):
    """Its operands are dst, src, the register of the count and, unless it is built in, the pattern."""

    dtype: DType
    pattern: int  # 0 for one in UB
    per_repeat: int
    params: GatherMaskParams
    room: int  # elements in dst: how many are kept is data, so the checks take all that could be

    name = "VREDUCEV2"
    pipe = Pipe.V

    @cached_property
    def _source(self) -> Elements:
        params = self.params
        active = np.ones((params.repeat_times, self.per_repeat), bool)
        in_repeat = lane_offsets(self.per_repeat, self.dtype, params.src0_block_stride)
        return placed(active, in_repeat, self.dtype, params.src0_repeat_stride)

    @property
    def _bit_rows(self) -> tuple[int, int]:
        return self.params.repeat_times, self.params.src1_repeat_stride * BLOCK_BYTES

    @property
    def _bit_bytes(self) -> int:
        return ceil_div(self.per_repeat, 8)

    @cached_property
    def most_kept(self) -> int:
        """Exact for a built-in pattern."""
        if self.pattern:
            return int(self._kept().sum())
        return min(self.room, self.params.repeat_times * self.per_repeat)

    def check(self, placement: Any) -> None:
        params = self.params
        require_field("repeatTimes", params.repeat_times, 65535)
        require_strides([Strides(params.src0_block_stride, params.src0_repeat_stride)], 255, 65535)
        require_field("the pattern's repeat stride", params.src1_repeat_stride, 255)
        if (total := max(1, params.repeat_times) * self.per_repeat) > _MOST_ELEMENTS:
            raise KernelError("out_of_bounds", f"UB cannot hold the {total} elements of this gather_mask")

    def footprint(self) -> Sequence[Operand]:
        kept = [span(self.most_kept * self.dtype.itemsize)] * bool(self.most_kept)
        others = [reads(Space.UB, *self._source.spans), WRITES_WORD]
        if self.pattern:
            return [writes(Space.UB, *kept), *others]
        bits = [span(self._bit_bytes, self._bit_rows)] if self.params.repeat_times else []
        # As an update, what it does not reach stays as undefined as it was.
        return [updates(Space.UB, *kept), *others, reads(Space.UB, *bits)]

    def timing(self, placement: Any) -> Timing:
        repeats = self.params.repeat_times * ceil_div(self.per_repeat, lanes_of(self.dtype))
        return vector_timing("gather_mask", repeats)

    def execute(self, dst: Bytes, src: Bytes, register: Bytes, *bits: Bytes) -> None:
        values = self._source.get(src)[self._kept(*bits)]
        register[:WORD_BYTES].view(uint64)[0] = len(values)
        self._store(dst, values)

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        carried = element_marks(self._source.get(marks[1]))[self._kept(*operands[3:])]
        of_bits = 0 if self.pattern else self._bits(marks[3]).max(initial=0)
        marks[2][:WORD_BYTES] = of_bits
        self._store(marks[0], as_elements(np.maximum(carried, of_bits), self.dtype))

    def pieces(self) -> tuple[list[Pieces], list[Pieces]]:
        """With a built-in pattern: what it writes, and what it reads, in steps of 256 B of the source."""
        width, total = self.dtype.itemsize, self.params.repeat_times * self.per_repeat
        steps = np.arange(total) // min(self.per_repeat, lanes_of(self.dtype))
        written = Pieces(0, np.arange(self.most_kept) * width, width, steps[self._kept()])
        return [written], [Pieces(1, self._source.indices() * width, width, steps)]

    def _bits(self, data: Bytes) -> np.ndarray:
        return strided(data, uint8, self._bit_rows, (self._bit_bytes, 1))

    def _kept(self, bits: Bytes | None = None) -> np.ndarray:
        shape = (self.params.repeat_times, self._bit_bytes)
        rows = np.full(shape, _PATTERNS[self.pattern], uint8) if bits is None else self._bits(bits)
        return np.unpackbits(rows, axis=1, count=self.per_repeat, bitorder="little").ravel().view(bool)

    def _store(self, dst: Bytes, values: np.ndarray) -> None:
        if len(values) > self.most_kept:
            problem = f"gather_mask keeps {len(values)} elements, and its destination holds {self.room}"
            raise KernelError("out_of_bounds", problem, "give it room for all that the pattern keeps", "UB")
        dst[: values.nbytes] = values.view(uint8)


def _declaration(types: str, pattern: str) -> str:
    return (
        f"template <{types}, GatherMaskMode Mode = defaultGatherMaskMode> void GatherMask("
        f"Local<T> dst, Local<T> src, {pattern} pattern, bool reduce_mode, uint32_t mask, "
        "const GatherMaskParams& params, uint64_t& kept)"
    )


@call(_declaration("typename T, typename U", "Local<U>"), _declaration("typename T", "uint8_t"))
def gather_mask(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    pattern: Tensor | int,
    reduce_mode: bool,
    mask: int,
    params: GatherMaskParams,
) -> Pending:
    """Pack the elements whose bit in `pattern` is set. Await it, for how many they are.

    `pattern` is a tensor of bits; or 1 or 2 for that one of every two elements, 3 to 6 for one of every
    four, or 7 for all. A repeat is 256 B, or with `reduce_mode` it is `mask` elements.
    It leaves `mask` in the mask register, and counter mode off.
    """
    require_vectors(core, "gather_mask", core.context.architecture.types.movable, dst, src)
    require_field("the mask", mask, 2**32 - 1, least=int(reduce_mode))
    if isinstance(pattern, Tensor):
        require_vectors(core, "gather_mask's pattern", (index_type(dst.dtype),), pattern)
        core.require_values()
        built_in, bits = 0, [pattern]
    else:
        require_field("the built-in pattern", pattern, len(_PATTERNS), least=1, remedy="use 1 to 7")
        built_in, bits = pattern, []
    core.set_register(COUNTER_MODE, bool(reduce_mode))
    set_own_mask(core, mask)
    per_repeat = mask if reduce_mode else lanes_of(dst.dtype)
    compress = Compress(dst.dtype, built_in, per_repeat, params, bytes_from(dst) // dst.dtype.itemsize)
    op = core.emit(compress, dst, src, KEPT_COUNT, *bits)
    if built_in:
        check_overlap(core, op, compress.pieces, may_share=True)
    found = _read_kept_count(core)
    set_mask_norm(core)
    return core.pending(lambda: compress.most_kept if built_in else int(found[0][0]))


@call("int64_t GetGatherMaskRemainCount()")
def get_gather_mask_remain_count(core: Issuer) -> Pending:
    """How many elements the last `gather_mask` kept. Await it."""
    core.require_values()
    found = _read_kept_count(core)
    return core.pending(lambda: int(found[0][0]))


def _read_kept_count(core: Issuer) -> list[np.ndarray]:
    await_register(core)
    return read_result(core, KEPT_COUNT, uint64)
