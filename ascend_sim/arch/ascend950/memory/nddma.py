"""NDDMA: a load into UB with a stride on each side for up to five dimensions, and padding on each."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np

from ascend_sim.arch.a2.memory.transfers import load_timing, phase_of
from ascend_sim.arch.ascend950.memory.data_copy_pad import element_bits
from ascend_sim.arch.ascend950.memory.moves import gm_rows
from ascend_sim.arch.ascend950.soc import Ascend950Soc
from ascend_sim.arch.ascend950.table import call, cpp, struct
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.base import Action, Instruction, Timing
from ascend_sim.instructions.calls import U16
from ascend_sim.instructions.costs import Cost
from ascend_sim.instructions.footprint import Bytes, Operand, reads, span, strided, writes
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.load_cache import InvalidateLoadCache
from ascend_sim.instructions.rules import illegal, require_field, require_same_type
from ascend_sim.layout.dtypes import DType
from ascend_sim.layout.tensor import Tensor

_UNSET_PAD = 0xFFFF
_MOST_DIMENSIONS = 5
_MOST_IN_PIECE = 128  # bytes: a line of its cache


@struct(constructors=[], members=f"static constexpr uint16_t unsetPad = {_UNSET_PAD};")
class NdDmaConfig(NamedTuple):
    """A pad size that is set here counts for every dimension. `asc_optimize` is reserved."""

    is_nearest_value_mode: bool = False
    loop_lp_size: U16 = _UNSET_PAD
    loop_rp_size: U16 = _UNSET_PAD
    asc_optimize: bool = False


@struct("MultiCopyLoopInfo", template="uint8_t dim", constructors=[])
class NdDmaLoopInfo(NamedTuple):
    """For each dimension, the innermost first: its strides, size, and left and right padding, in elements."""

    loop_src_stride: Annotated[tuple[int, ...], "uint64_t[dim]"] = ()
    loop_dst_stride: Annotated[tuple[int, ...], "uint32_t[dim]"] = ()
    loop_size: Annotated[tuple[int, ...], "uint32_t[dim]"] = ()
    loop_lp_size: Annotated[tuple[int, ...], "uint8_t[dim]"] = ()
    loop_rp_size: Annotated[tuple[int, ...], "uint8_t[dim]"] = ()


@struct("MultiCopyParams", template="typename T, uint8_t dim", constructors=[])
class NdDmaParams(NamedTuple):
    """With `data_copy`, it makes the copy an NDDMA."""

    loop_info: Annotated[NdDmaLoopInfo, "MultiCopyLoopInfo<dim>"]
    constant_value: Annotated[Any, "T"] = None


DEFAULT_CONFIG = NdDmaConfig()
cpp(
    "using MultiCopyConfig = NdDmaConfig;\n"
    "inline constexpr NdDmaConfig kDefaultNdDmaConfig{}, kDefaultMultiCopyConfig{};\n"
    "template <uint8_t dim> using NdDmaLoopInfo = MultiCopyLoopInfo<dim>;\n"
    "template <typename T, uint8_t dim> using NdDmaParams = MultiCopyParams<T, dim>;"
)


class Axis(NamedTuple):
    """One dimension, in elements."""

    size: int
    src_stride: int
    dst_stride: int
    left: int
    right: int

    @property
    def padded(self) -> int:
        return self.left + self.size + self.right


def _or_writing_cycles(soc: Ascend950Soc, pieces: int, fetching: Callable[..., float], *args: Any) -> float:
    return max(fetching(soc, *args), pieces * soc.copies.nddma_piece_cycles)


class NdDma(Instruction):
    """It fetches each byte of GM once, through its cache, and writes UB one run of elements at a time."""

    axes: tuple[Axis, ...]  # the innermost first
    width: int
    padding: int | None  # an element's bits; without it, the nearest element pads

    name, pipe, action = "NDDMA_OUT_TO_UB", Pipe.MTE2, Action.TRANSFER
    uses_load_cache = True

    @cached_property
    def _taken(self) -> list[tuple[int, int]]:
        return [(axis.size, axis.src_stride * self.width) for axis in self.axes]

    @cached_property
    def _placed(self) -> list[tuple[int, int]]:
        return [(axis.padded, axis.dst_stride * self.width) for axis in self.axes]

    def placement(self, addresses: Sequence[int]) -> int:
        return phase_of(addresses, 1)

    def footprint(self) -> Sequence[Operand]:
        placed, taken = (span(self.width, *_by_stride(dims)) for dims in (self._placed, self._taken))
        return writes(Space.UB, placed, alignment=self.width), reads(Space.GM, taken)

    def timing(self, placement: int) -> Timing:
        timing = load_timing(placement, gm_rows(self.width, _by_stride(self._taken)), Space.UB)
        assert timing.transfer is not None
        hit, miss = (
            Cost(cost.part, _or_writing_cycles, (self._pieces(), cost.formula, *cost.args))
            for cost in (timing.work, timing.transfer.miss_work)
        )
        return timing._replace(work=hit, transfer=timing.transfer._replace(miss_work=miss))

    def execute(self, dst: Bytes, src: Bytes) -> None:
        self._copy(dst, src, self.padding)

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        self._copy(marks[0], marks[1], None if self.padding is None else 0)

    def _copy(self, dst: Bytes, src: Bytes, padding: int | None) -> None:
        element = np.dtype(f"u{self.width}")
        values = strided(src, element, *reversed(self._taken))
        if any(axis.padded > axis.size for axis in self.axes):
            pads = [(axis.left, axis.right) for axis in reversed(self.axes)]
            values = (
                np.pad(values, pads, "edge")
                if padding is None
                else np.pad(values, pads, constant_values=padding)
            )
        strided(dst, element, *reversed(self._placed))[...] = values

    def _pieces(self) -> int:
        """The runs that lie together in UB, and in GM too unless they repeat one element."""
        axes = [axis for axis in self.axes if axis.padded > 1]
        step, run = min(axes[0].src_stride, 1) if axes else 1, 1
        while axes and axes[0].dst_stride == run and axes[0].src_stride == step * run:
            run *= axes.pop(0).padded
        return math.prod(axis.padded for axis in axes) * math.ceil(run * self.width / _MOST_IN_PIECE)


def _by_stride(dims: list[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    return tuple(sorted((dim for dim in dims if dim[1]), key=lambda dim: dim[1]))


def copy_dimensions(core: Issuer, dst: Tensor, src: Tensor, params: NdDmaParams, config: NdDmaConfig) -> None:
    """The form of `data_copy` that takes NdDmaParams."""
    core.require_reachable(dst, src)
    if (src.space, dst.space) != (Space.GM, Space.UB):
        raise illegal(f"NDDMA runs from GM to UB, not from {src.space} to {dst.space}")
    require_same_type("data_copy", dst, src)
    info, dimensions = params.loop_info, len(params.loop_info.loop_size)
    require_field("the number of dimensions", dimensions, _MOST_DIMENSIONS, 1)
    lefts, rights = (
        (each or (0,) * dimensions) if common == _UNSET_PAD else (common,) * dimensions
        for common, each in (
            (config.loop_lp_size, info.loop_lp_size),
            (config.loop_rp_size, info.loop_rp_size),
        )
    )
    fields = (info.loop_size, info.loop_src_stride, info.loop_dst_stride, lefts, rights)
    if any(len(field) != dimensions for field in fields):
        raise illegal(f"NdDmaLoopInfo has {dimensions} sizes, and needs as many of each stride and padding")
    axes = tuple(map(Axis, *fields))
    padding: int | None = 0
    if any(axis.left or axis.right for axis in axes):
        padding = None if config.is_nearest_value_mode else _constant(core, params.constant_value, src.dtype)
        if src.dtype.itemsize == 8 and padding != 0:
            raise illegal("NDDMA can pad a 64-bit type only with the constant 0")
    load_axes(core, dst, src, axes, src.dtype.itemsize, padding)


def load_axes(
    core: Issuer, dst: Tensor, src: Tensor, axes: tuple[Axis, ...], width: int, padding: int | None
) -> None:
    for axis in axes:
        require_field("loopSize", axis.size, 2**20 - 1)
        require_field("the left padding", axis.left, 255)
        require_field("the right padding", axis.right, 255)
        if axis.padded > 1:
            require_field("loopSrcStride", axis.src_stride, 2**40 - 1)
            require_field("loopDstStride", axis.dst_stride, 2**20 - 1)
    if all(axis.size for axis in axes):
        kept = tuple(axis for axis in axes if axis.padded > 1) or (Axis(1, 1, 1, 0, 0),)
        core.emit(NdDma(kept, width, padding), dst, src)


def _constant(core: Issuer, value: Any, dtype: DType) -> int:
    if isinstance(value, float) and value == 0:
        core.do_not_record()  # as a key, 0.0 would stand for -0.0 too
    return 0 if value is None else element_bits(value, dtype)


@call("void NdDmaDci()")
def nd_dma_dci(core: Issuer) -> None:
    """Empty NDDMA's cache, which no store to GM keeps up to date."""
    core.require_pipe(Pipe.V, "NDDMA")
    core.emit(InvalidateLoadCache())
