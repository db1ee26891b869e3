"""Comparisons and selects, on any type and any count. Neither goes through the compare-mask register."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ascend_sim.arch.a2.selection import compare as a2_compare
from ascend_sim.arch.a2.selection import select as a2_select
from ascend_sim.arch.a2.selection.compare import CmpMode
from ascend_sim.arch.a2.selection.forms import lanes_of, require_vectors
from ascend_sim.arch.a2.selection.select import SelMode
from ascend_sim.arch.a2.vector.forms import BinaryRepeatParams, require_tensors
from ascend_sim.arch.a2.vector.lanes import Elements, Lanes, Strides, consecutive, elements
from ascend_sim.arch.a2.vector.makers import BINARY_PARAMS
from ascend_sim.arch.ascend950.numerics.arithmetic import COMPARISONS, COMPLEX, NUMBERS
from ascend_sim.arch.ascend950.registers.costs import LOAD, LOGIC, usage_of
from ascend_sim.arch.ascend950.table import call
from ascend_sim.arch.ascend950.vector.forms import BinaryConfig, CallForm, flexible, form_of, scalar_of
from ascend_sim.arch.ascend950.vector.loops import timing_of_loop
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.footprint import Bytes, Operand, reads, span, writes
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.marks import as_elements, element_marks, worst_mark
from ascend_sim.layout.dtypes import DType
from ascend_sim.layout.tensor import Tensor

_SCALAR, _SINGLE = "scalar", "single"  # what a source is, if it is no vector
_PACKED = Strides(1, 8)


class _TwoSources(Instruction):
    """Its sources are its last operands. One that is a scalar is the immediate instead."""

    dtype: DType
    lanes: Lanes
    sources: tuple[Strides | str, ...]

    pipe = Pipe.V

    @cached_property
    def _active(self) -> np.ndarray:
        return self.lanes.active(lanes_of(self.dtype))

    @cached_property
    def _in_memory(self) -> list[Elements]:
        return [self._elements(each) for each in self.sources if each != _SCALAR]

    def _elements(self, strides: Strides | str) -> Elements:
        if isinstance(strides, str):
            return consecutive(self.dtype, 1)
        return elements(self.lanes, lanes_of(self.dtype), self.dtype, strides)

    def _source_operands(self) -> list[Operand]:
        kinds = (each for each in self.sources if each != _SCALAR)
        return [
            reads(Space.UB, *each.spans, alignment=self.dtype.itemsize if kind == _SINGLE else None)
            for each, kind in zip(self._in_memory, kinds, strict=True)
        ]

    def _values(self, data: Sequence[Any], scalar: Any) -> list[Any]:
        loaded = map(Elements.get, self._in_memory, data)
        return [scalar if each == _SCALAR else next(loaded) for each in self.sources]

    def _marks(self, data: Sequence[Bytes]) -> list[np.ndarray]:
        return [element_marks(np.atleast_1d(each)) for each in self._values(data, np.zeros(1, self.dtype))]

    def _block_strides(self) -> list[int]:
        return [each.block for each in self.sources if not isinstance(each, str)]


class Compare(_TwoSources):
    """It writes the bits of whole repeats, with zeros for the lanes that are off."""

    mode: CmpMode

    name = "VCMP"

    def footprint(self) -> Sequence[Operand]:
        return writes(
            Space.UB, *[span(self._active.size // 8)] * bool(self._active.size)
        ), *self._source_operands()

    def timing(self, placement: Any) -> Timing:
        work = usage_of("logic", self.dtype)._replace(latency="compare")
        return timing_of_loop([work], len(self._active), [1, *self._block_strides()])

    def execute(self, bits: Bytes, *rest: Any) -> None:
        holds = COMPARISONS[self.mode](*self._values(rest, rest[-1]))
        bits[: self._active.size // 8] = np.packbits(self._by_byte(holds), bitorder="little")

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        """Junk after a row's end often shares a byte with good bits, so it takes all to undefine one."""
        marks[0][: self._active.size // 8] = self._by_byte(worst_mark(*self._marks(marks[1:]))).min(axis=1)

    def _by_byte(self, per_lane: np.ndarray) -> np.ndarray:
        every_lane = np.zeros(self._active.size, np.uint8)
        every_lane[np.flatnonzero(self._active)] = per_lane
        return every_lane.reshape(-1, 8)


class Select(_TwoSources):
    """Its first operands are dst and the bits. With `repeats_bits`, every repeat takes the first one's."""

    target: Strides
    repeats_bits: bool

    name = "VSEL"

    @cached_property
    def _bit_numbers(self) -> np.ndarray:
        return np.nonzero(self._active)[1] if self.repeats_bits else np.flatnonzero(self._active)

    def footprint(self) -> Sequence[Operand]:
        size = int(self._bit_numbers.max(initial=-1)) // 8 + 1
        bits = reads(Space.UB, *[span(size)] * bool(size))
        return writes(Space.UB, *self._elements(self.target).spans), bits, *self._source_operands()

    def timing(self, placement: Any) -> Timing:
        return timing_of_loop([LOAD, LOGIC], len(self._active), [self.target.block, *self._block_strides()])

    def execute(self, dst: Bytes, bits: Bytes, *rest: Any) -> None:
        self._elements(self.target).put(dst, np.where(self._picks(bits), *self._values(rest, rest[-1])))

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        """Junk in the source that is not chosen does not reach the result."""
        chosen = np.where(self._picks(operands[1]), *self._marks(marks[2:]))
        carried = np.maximum(chosen, marks[1][self._bit_numbers // 8])
        self._elements(self.target).put(marks[0], as_elements(carried, self.dtype))

    def _picks(self, bits: Bytes) -> np.ndarray:
        return bits[self._bit_numbers // 8] >> self._bit_numbers % 8 & 1


def _sources(
    core: Issuer, given: Sequence[Any], strides: Sequence[Strides], single: int | None
) -> tuple[tuple[Strides | str, ...], list[Tensor], tuple[Any, ...]]:
    """What each is, the tensors among them, and the scalar."""
    tensors = [each for each in given if isinstance(each, Tensor)]
    require_vectors(core, "a comparison or a select", (*NUMBERS, *COMPLEX, np.dtype("f8")), *tensors or given)
    kinds = tuple(
        _SCALAR
        if not isinstance(each, Tensor)
        else _SINGLE
        if len(tensors) == 2 and place == single
        else strides[place]
        for place, each in enumerate(given)
    )
    return (
        kinds,
        tensors,
        tuple(scalar_of(core, x, tensors[0].dtype) for x in given if not isinstance(x, Tensor)),
    )


def _compare(
    core: Issuer, dst: Tensor, given: Sequence[Any], mode: CmpMode, form: CallForm, single: int | None
) -> None:
    strides = (form.strides or (_PACKED,) * 2)[1:]  # with a scalar, the one that is given is the vector's
    kinds, tensors, scalars = _sources(core, given, (strides[0], strides[-1]), single)
    require_tensors("compare", dst)
    with form.lanes(core, tensors[0], lanes_of(tensors[0].dtype)) as lanes:
        core.emit(Compare(tensors[0].dtype, lanes, kinds, mode), dst, *tensors, immediates=scalars)


@call()
def compare(core: Issuer, *args: Any, is_set_mask: bool = True) -> None:
    """`(dst, src0, src1, mode, count)` and its like set a bit where `src0 <mode> src1` holds."""
    if isinstance(args[2], CmpMode):
        a2_compare.compare(core, *args, is_set_mask=is_set_mask)
    else:
        _compare(core, args[0], args[1:3], args[3], form_of(args[4:], is_set_mask), None)


_COMPARES = ("Local<U> dst", ", CMPMODE mode")


@call(
    *flexible("Compares", *_COMPARES, types="typename T, typename U"),
    *flexible("CompareScalar", *_COMPARES, types="typename T, typename U"),
    scalar="src1",
)
def compares(
    core: Issuer,
    dst: Tensor,
    src0: Any,
    src1: Any,
    mode: CmpMode,
    *form: Any,
    is_set_mask: bool = True,
    config: BinaryConfig | None = None,
) -> None:
    """As `compare`. One of the two is a scalar, or a tensor whose first element stands for one."""
    _compare(
        core,
        dst,
        (src0, src1),
        mode,
        form_of(form, is_set_mask),
        (config or BinaryConfig()).scalar_tensor_index,
    )


@call(
    *flexible(
        "Select", "Local<T> dst, Local<U> bits", ", SELMODE mode", BINARY_PARAMS, "typename T, typename U"
    )
)
def select(
    core: Issuer, *args: Any, is_set_mask: bool = True, config: BinaryConfig | None = None, **by_register: Any
) -> None:
    """`(dst, bits, src0, src1, mode, count)` and its like take `src0` where the bit is 1, and else `src1`.

    In the mode with a scalar, either source may be that.
    """
    if isinstance(args[4], BinaryRepeatParams):
        a2_select.select(core, *args, **by_register)
        return
    dst, bits, *given, mode = args[:5]
    require_tensors("select", dst, bits)
    form, mode = form_of(args[5:], is_set_mask), SelMode(mode)
    target, *strides = form.strides_of((dst.dtype,) * 3)
    single = (
        (config or BinaryConfig()).scalar_tensor_index if mode is SelMode.VSEL_TENSOR_SCALAR_MODE else None
    )
    kinds, tensors, scalars = _sources(core, given, strides, single)
    with form.lanes(core, dst, lanes_of(dst.dtype)) as lanes:
        instruction = Select(dst.dtype, lanes, kinds, target, mode is SelMode.VSEL_CMPMASK_SPR)
        core.emit(instruction, dst, bits, *tensors, immediates=scalars)
