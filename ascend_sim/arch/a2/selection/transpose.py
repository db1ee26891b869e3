"""Transposes: of sixteen blocks at any addresses, of one 16 x 16 square, and between NCHW and NHWC."""

from collections.abc import Hashable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.arch.a2.selection.forms import (
    MOST_REPEATS,
    all_of_ub,
    check_overlap,
    hand_over,
    read_result,
    require_vectors,
)
from ascend_sim.arch.a2.soc import A2Soc
from ascend_sim.arch.a2.system.sync import pipe_barrier
from ascend_sim.arch.a2.table import call, cpp, enumeration, struct
from ascend_sim.arch.a2.vector.lanes import REPEAT_BYTES, Walk
from ascend_sim.arch.a2.vector.lanewise import vector_timing
from ascend_sim.arch.a2.vector.own_source import Pieces, shared_source
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import BLOCK_BYTES, HardEvent, Pipe, Space
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.calls import U8, U16
from ascend_sim.instructions.costs import Cost, Part
from ascend_sim.instructions.footprint import Bytes, Operand, reads, span, strided, writes
from ascend_sim.instructions.issuer import Issuer, Pending
from ascend_sim.instructions.rules import illegal, require_field, require_type
from ascend_sim.instructions.scalar import ScalarWork, ScalarWrite
from ascend_sim.layout.dtypes import (
    DType,
    float16,
    int16,
    uint8,
    uint16,
    uint64,
)
from ascend_sim.layout.layout import ceil_div
from ascend_sim.layout.memory import POISON
from ascend_sim.layout.tensor import Tensor

_ROWS = 16
_SQUARE_BYTES = _ROWS * BLOCK_BYTES
_ADDRESSABLE_BYTES = 2**13 * BLOCK_BYTES  # an address register keeps 13 bits of a block's number
_ADDRESS_REGISTERS = 4

cpp(f"constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = {_ROWS};")


@enumeration()
class TransposeType(IntEnum):
    """What `transpose` does with a TransposeParamsExt. Those from 1 to 7 are for `confusion_transpose`."""

    TRANSPOSE_TYPE_NONE = 0
    TRANSPOSE_NZ2ND_0213 = 1
    TRANSPOSE_NZ2NZ_0213 = 2
    TRANSPOSE_NZ2NZ_012_WITH_N = 3
    TRANSPOSE_NZ2ND_012_WITH_N = 4
    TRANSPOSE_NZ2ND_012_WITHOUT_N = 5
    TRANSPOSE_NZ2NZ_012_WITHOUT_N = 6
    TRANSPOSE_ND2ND_ONLY = 7
    TRANSPOSE_ND2ND_B16 = 10
    TRANSPOSE_NCHW2NHWC = 11
    TRANSPOSE_NHWC2NCHW = 12


@struct()
class TransposeParamsExt(NamedTuple):
    """The shape of a batch of images, and which way to turn it."""

    n_size: U16 = 0
    c_size: U16 = 0
    h_size: U16 = 0
    w_size: U16 = 0
    transpose_type: TransposeType = TransposeType.TRANSPOSE_ND2ND_B16


@struct()
class TransDataTo5HDParams(NamedTuple):
    """The halves apply to 8-bit types. Strides count blocks, and a single repeat starts one stride on."""

    dst_high_half: bool = False
    src_high_half: bool = False
    repeat_times: U8 = 1
    dst_rep_stride: U16 = 0
    src_rep_stride: U16 = 0


class _Blocks(NamedTuple):
    """What each address of one list stands for."""

    start: int
    run: int
    repeats: int
    stride: int

    def view(self, data: Bytes) -> np.ndarray:
        return strided(data, uint8, (self.repeats, self.stride), (self.run, 1), start=self.start)


class TransposeBlocks(Instruction):
    """Its operands are sixteen destination blocks and then sixteen source blocks."""

    width: int
    params: TransDataTo5HDParams

    name = "VNCHWCONV"
    pipe = Pipe.V

    def _blocks(self, stride: int, is_high: bool) -> _Blocks:
        run = BLOCK_BYTES // 2 if self.width == 1 else BLOCK_BYTES
        repeats, step = self.params.repeat_times, stride * BLOCK_BYTES
        start = (BLOCK_BYTES - run) * is_high + step * (repeats == 1)
        return _Blocks(start, run, repeats, step)

    def _sides(self) -> tuple[_Blocks, _Blocks]:
        params = self.params
        return (
            self._blocks(params.dst_rep_stride, params.dst_high_half),
            self._blocks(params.src_rep_stride, params.src_high_half),
        )

    def placement(self, addresses: Sequence[int]) -> Hashable:
        return tuple(addresses[_ROWS:])

    def check(self, placement: Any) -> None:
        require_field("repeatTimes", self.params.repeat_times, MOST_REPEATS)
        for stride in (self.params.dst_rep_stride, self.params.src_rep_stride):
            require_field("a repeat stride", stride, 65535)

    def footprint(self) -> Sequence[Operand]:
        dst, src = (span(side.run, (side.repeats, side.stride), start=side.start) for side in self._sides())
        return [writes(Space.UB, dst)] * _ROWS + [reads(Space.UB, src)] * _ROWS

    def timing(self, placement: tuple[int, ...]) -> Timing:
        rows = [Walk(address // BLOCK_BYTES, 1, 1, self.params.src_rep_stride) for address in placement]
        return vector_timing("transpose", self.params.repeat_times, None, rows)

    def execute(self, *operands: Bytes) -> None:
        dst, src = self._sides()
        rows = np.stack([src.view(each) for each in operands[_ROWS:]], axis=1).view(f"u{self.width}")
        turned = np.ascontiguousarray(rows.swapaxes(1, 2)).view(uint8).reshape(-1, _ROWS, dst.run)
        for place, each in enumerate(operands[:_ROWS]):
            dst.view(each)[...] = turned[:, place]

    def pieces(self) -> tuple[list[Pieces], list[Pieces]]:
        """What it writes, and what it reads."""
        turns = np.arange(self.params.repeat_times)
        written, read = (
            [Pieces(first + row, side.start + turns * side.stride, side.run, turns) for row in range(_ROWS)]
            for first, side in zip((0, _ROWS), self._sides(), strict=True)
        )
        return written, read


class TransposeSquare(Instruction):
    """Of 16 x 16 two-byte elements."""

    name = "VTRANSPOSE"
    pipe = Pipe.V

    def footprint(self) -> Sequence[Operand]:
        return (writes(Space.UB, span(_SQUARE_BYTES)), reads(Space.UB, span(_SQUARE_BYTES)))

    def timing(self, placement: Any) -> Timing:
        return vector_timing("transpose", 1)

    def execute(self, dst: Bytes, src: Bytes) -> None:
        dst[:_SQUARE_BYTES].view(uint16)[:] = src[:_SQUARE_BYTES].view(uint16).reshape(_ROWS, -1).T.ravel()


def _dependent_steps_cycles(soc: A2Soc, steps: int) -> float:
    return steps * (soc.vector.least_cycles + soc.vector.latency_cycles + soc.sync.barrier_cycles)


class TransposeImages(Instruction):
    """Stands for Ascend C's whole loop, which moves each element by a copy of its own and a barrier.

    Its operands are dst, src and the work tensor, which is left full of junk.
    """

    width: int
    shape: tuple[int, int, int]  # images, and the rows and columns of each before it is turned
    work_bytes: int  # 0 if one channel makes it a plain copy

    name = "VNCHWCONV"
    pipe = Pipe.V

    @property
    def _size(self) -> int:
        images, rows, columns = self.shape
        return images * rows * columns * self.width

    def placement(self, addresses: Sequence[int]) -> Hashable:
        return abs(addresses[0] - addresses[1]) < self._size

    def check(self, placement: bool) -> None:
        if placement:
            raise KernelError(
                "overlap", "a transpose between NCHW and NHWC cannot overlap its source", "keep them apart"
            )

    def footprint(self) -> Sequence[Operand]:
        work = writes(Space.UB, *[span(self.work_bytes)] * bool(self.work_bytes))
        return (writes(Space.UB, span(self._size)), reads(Space.UB, span(self._size)), work)

    def timing(self, placement: Any) -> Timing:
        copy = vector_timing("simple", ceil_div(self._size, REPEAT_BYTES))
        # A block takes a copy for each element, two transposes, and a copy to its place.
        steps = self._size // self.width + 3 * self._size // BLOCK_BYTES
        loop = Cost(Part.VECTOR, _dependent_steps_cycles, (steps,))
        return copy._replace(work=loop) if self.work_bytes else copy

    def execute(self, dst: Bytes, src: Bytes, work: Bytes) -> None:
        images = src[: self._size].reshape(*self.shape, self.width)
        dst[: self._size] = images.swapaxes(1, 2).ravel()
        work[: self.work_bytes] = POISON


_PARAMS = "const TransDataTo5HDParams& params"


@call(
    "template <typename T> void Transpose(Local<T> dst, Local<T> src)",
    "template <typename T> void Transpose("
    "Local<T> dst, Local<T> src, Local<uint8_t> work, const TransposeParamsExt& params)",
)
def transpose(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    work: Tensor | None = None,
    params: TransposeParamsExt | None = None,
) -> None:
    """Turn a 16 x 16 square of a 16-bit type; or, as `params` says, images between NCHW and NHWC."""
    if params is not None and params.transpose_type == TransposeType.TRANSPOSE_TYPE_NONE:
        core.warn("no_effect", "a transpose of TRANSPOSE_TYPE_NONE does nothing")
    elif params is not None and params.transpose_type < TransposeType.TRANSPOSE_ND2ND_B16:
        raise illegal(f"{TransposeType(params.transpose_type).name} needs a ConfusionTransposeTiling")
    elif params is not None and params.transpose_type != TransposeType.TRANSPOSE_ND2ND_B16:
        _transpose_images(core, dst, src, work, params)
    elif params is not None and (params.h_size, params.w_size) != (_ROWS, _ROWS):
        raise illegal(f"TRANSPOSE_ND2ND_B16 turns 16 x 16, not {params.h_size} x {params.w_size}")
    else:
        require_vectors(core, "transpose", (int16, uint16, float16), dst, src)
        op = core.emit(TransposeSquare(), dst, src)
        if dst.address != src.address:  # the manual lets them coincide
            core.report(shared_source(op))


@call(
    f"template <typename T> void TransDataTo5HD(const Local<T> dst[16], const Local<T> src[16], {_PARAMS})",
    "template <typename dtype> void TransDataTo5HD("
    f"const uint64_t dst[16], const uint64_t src[16], {_PARAMS})",
    f"template <typename dtype> void TransDataTo5HD(Local<uint64_t> dst, Local<uint64_t> src, {_PARAMS})",
)
def trans_data_to_5hd(
    core: Issuer, dst: Any, src: Any, params: TransDataTo5HDParams, *, dtype: DType | None = None
) -> Pending | None:
    """Read sixteen blocks as the rows of a matrix, and write its transpose to sixteen blocks.

    `dst` and `src` are each sixteen tensors, or with `dtype` sixteen UB addresses. They may also be
    uint64 tensors that hold the addresses: await that form, which overwrites their first four entries.
    """
    core.require_pipe(Pipe.V, "trans_data_to_5hd")
    if isinstance(dst, Tensor):
        return _transpose_listed(core, dst, src, params, dtype)
    if (len(dst), len(src)) != (_ROWS, _ROWS):
        raise illegal(f"trans_data_to_5hd takes two lists of 16, not of {len(dst)} and {len(src)}")
    blocks = [*dst, *src]
    if isinstance(blocks[0], Tensor):
        require_vectors(core, "trans_data_to_5hd", core.context.architecture.types.transposable, *blocks)
        dtype = blocks[0].dtype
    elif dtype is None:
        raise illegal("trans_data_to_5hd needs `dtype` when it is given addresses")
    else:
        require_type("trans_data_to_5hd", np.dtype(dtype), core.context.architecture.types.transposable)
        ub = all_of_ub(core)
        blocks = [ub.element(int(address) % _ADDRESSABLE_BYTES) for address in blocks]
    core.emit(ScalarWork(_ADDRESS_REGISTERS))
    if params.repeat_times:
        transpose = TransposeBlocks(np.dtype(dtype).itemsize, params)
        op = core.emit(transpose, *blocks)
        if params.repeat_times > 1:
            check_overlap(core, op, transpose.pieces, may_share=True)
    return None


def _transpose_listed(
    core: Issuer, dst: Tensor, src: Tensor, params: TransDataTo5HDParams, dtype: DType | None
) -> Pending:
    """The scalar unit reads the addresses, and packs them in place for the address registers."""
    require_vectors(core, "a tensor of addresses", (uint64,), dst, src)
    core.require_values()
    site, found = core.site(), [read_result(core, each, uint64, _ROWS) for each in (dst, src)]

    def transpose() -> None:
        core.calling = site
        try:
            for tensor, (addresses,) in zip((dst, src), found, strict=True):
                fields = (addresses % _ADDRESSABLE_BYTES // BLOCK_BYTES).astype(uint16).view(uint64)
                core.emit(ScalarWrite(Space.UB, uint64, fields.shape), tensor, immediates=(fields,))
            hand_over(core, HardEvent.S_V)
            trans_data_to_5hd(core, found[0][0], found[1][0], params, dtype=dtype)
        finally:
            core.calling = None

    return core.pending(transpose)


def _transpose_images(core: Issuer, dst: Tensor, src: Tensor, work: Any, params: TransposeParamsExt) -> None:
    require_vectors(core, "transpose", core.context.architecture.types.transposable, dst, src)
    require_vectors(core, "a transpose's work tensor", (uint8,), work)
    images, channels, pixels = params.n_size, params.c_size, params.h_size * params.w_size
    require_field("nSize", images, 65535)
    require_field("cSize", channels, 4095)
    require_field("hSize x wSize", pixels, 4095)
    width = dst.dtype.itemsize
    if pixels * width % BLOCK_BYTES:
        raise illegal(f"a channel of {pixels * width} bytes is not whole 32 B blocks", "pad H x W")
    if params.transpose_type == TransposeType.TRANSPOSE_NCHW2NHWC:
        shape, squares = (images, channels, pixels), channels + 2
    else:
        shape, squares = (images, pixels, channels), 2 * channels + 1
    square_bytes = 2 * _SQUARE_BYTES if width == 1 else _SQUARE_BYTES
    work_bytes = 0 if channels == 1 else squares * square_bytes
    if all(shape):
        core.emit(TransposeImages(width, shape, work_bytes), dst, src, work)
    if all(shape) and work_bytes:
        pipe_barrier(core, Pipe.V)
