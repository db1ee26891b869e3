"""Bitwise logic and shifts."""

import operator

import numpy as np

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.vector.forms import (
    BinaryRepeatParams,
    Extent,
    UnaryRepeatParams,
    VectorForms,
    overloads,
    require_tensors,
)
from ascend_sim.arch.a2.vector.lanewise import Opcode
from ascend_sim.arch.a2.vector.makers import (
    BINARY_PARAMS,
    UNARY_PARAMS,
    Method,
    for_types,
    opcode_for,
    published,
    unary,
)
from ascend_sim.instructions.calls import call
from ascend_sim.instructions.rules import require_field
from ascend_sim.layout.dtypes import bits_of, int32, uint16, uint32
from ascend_sim.layout.tensor import Tensor


def _shift_left(values: np.ndarray, bits: int) -> np.ndarray:
    shifted = values << bits
    if values.dtype.kind == "u":
        return shifted
    bounds = np.iinfo(values.dtype)
    return shifted & bounds.max | values & bounds.min


def _shift_right(values: np.ndarray, bits: int, rounds: bool) -> np.ndarray:
    shifted = values >> bits
    if not (rounds and bits):
        return shifted
    last_bit_out = (values >> (bits - 1)) & 1
    return shifted + last_bit_out


_SHIFT_LEFT = for_types(A2.types.shiftable, Opcode("VSHL", _shift_left, is_arithmetic=False))
_SHIFT_RIGHT = for_types(A2.types.shiftable, Opcode("VSHR", _shift_right, is_arithmetic=False))
_SHIFT_OPERANDS = "Local<T> dst, Local<T> src, Scalar<T> bits"


def _bitwise(name: str, cpp_name: str, opcode: Opcode, doc: str) -> Method:
    opcodes = for_types(A2.types.bits, opcode)

    def method(
        self: VectorForms,
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        count: Extent = None,
        repeat_times: int | None = None,
        params: BinaryRepeatParams | None = None,
        *,
        is_set_mask: bool = True,
    ) -> None:
        tensors = [dst, src0, src1]
        require_tensors(name, *tensors)
        has_count = isinstance(count, int | np.integer) and repeat_times is None
        if has_count and {tensor.dtype for tensor in tensors} in ({int32}, {uint32}):
            problem = f"{name} works on 16-bit lanes, so a count of {count} covers half as many {dst.dtype}"
            self._warn("illegal_instruction", problem, "reinterpret the operands as uint16")
            tensors = [tensor.reinterpret_cast(uint16) for tensor in tensors]
        chosen, strides = opcode_for(name, opcodes, *tensors), params and params.strides()
        self._lanewise(chosen, tensors, count, repeat_times, strides, is_set_mask)

    operands = "Local<T> dst, Local<T> src0, Local<T> src1"
    return published(method, name, doc, overloads(cpp_name, operands, BINARY_PARAMS))


def _checked_shift(bits: int, tensor: Tensor) -> int:
    require_field("the shift", bits, bits_of(tensor.dtype), remedy="shift by no more than the type's width")
    return operator.index(bits)


class LogicCalls(VectorForms):
    """Logic takes 16-bit integers, and shifts take 32-bit ones too."""

    and_ = _bitwise("and_", "And", Opcode("VAND", np.bitwise_and, is_arithmetic=False), "dst = src0 & src1.")
    or_ = _bitwise("or_", "Or", Opcode("VOR", np.bitwise_or, is_arithmetic=False), "dst = src0 | src1.")
    not_ = unary(
        "not_", "Not", for_types(A2.types.bits, Opcode("VNOT", np.invert, is_arithmetic=False)), "dst = ~src."
    )

    @call(*overloads("ShiftLeft", _SHIFT_OPERANDS, UNARY_PARAMS))
    def shift_left(
        self,
        dst: Tensor,
        src: Tensor,
        bits: int,
        count: Extent = None,
        repeat_times: int | None = None,
        params: UnaryRepeatParams | None = None,
        *,
        is_set_mask: bool = True,
    ) -> None:
        """dst = src << bits. A signed type keeps its sign bit, and loses the bits below it."""
        opcode, strides = opcode_for("shift_left", _SHIFT_LEFT, dst, src), params and params.strides()
        immediates = (_checked_shift(bits, src),)
        self._lanewise(opcode, (dst, src), count, repeat_times, strides, is_set_mask, immediates)

    @call(*overloads("ShiftRight", _SHIFT_OPERANDS, UNARY_PARAMS + ", bool round_en = false"))
    def shift_right(
        self,
        dst: Tensor,
        src: Tensor,
        bits: int,
        count: Extent = None,
        repeat_times: int | None = None,
        params: UnaryRepeatParams | None = None,
        round_en: bool = False,
        *,
        is_set_mask: bool = True,
    ) -> None:
        """dst = src >> bits. With `round_en`, a signed type adds the last bit that was shifted out."""
        opcode, strides = opcode_for("shift_right", _SHIFT_RIGHT, dst, src), params and params.strides()
        is_signed = src.dtype.kind == "i"
        if round_en and not is_signed:
            self._warn("illegal_instruction", f"shift_right does not round {src.dtype}", "use a signed type")
        immediates = (_checked_shift(bits, src), round_en and is_signed)
        self._lanewise(opcode, (dst, src), count, repeat_times, strides, is_set_mask, immediates)
