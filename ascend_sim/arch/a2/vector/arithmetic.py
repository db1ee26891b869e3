"""Lane-by-lane arithmetic. Each call is one line: its names, its types and its opcode."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.vector.forms import (
    BinaryRepeatParams,
    Extent,
    UnaryRepeatParams,
    VectorForms,
    as_scalar,
    overloads,
    require_tensors,
)
from ascend_sim.arch.a2.vector.lanewise import Opcode
from ascend_sim.instructions.calls import call
from ascend_sim.instructions.rules import require_field, require_same_type, require_type
from ascend_sim.layout.dtypes import DType, float16
from ascend_sim.layout.tensor import Tensor

_TYPES = A2.types
Method = Callable[..., None]


def _published(method: Method, name: str, doc: str, declarations: list[str]) -> Method:
    method.__name__, method.__doc__ = name, doc
    return call(*declarations)(method)


def _check(name: str, types: Collection[DType], *tensors: Tensor) -> None:
    require_tensors(name, *tensors)
    require_type(name, tensors[0].dtype, types)
    require_same_type(name, *tensors)


def binary(name: str, cpp_name: str, types: Collection[DType], opcode: Opcode, doc: str) -> Method:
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
        _check(name, types, dst, src0, src1)
        self._lanewise(
            opcode, (dst, src0, src1), count, repeat_times, params and params.strides(), is_set_mask
        )

    operands = "Local<T> dst, Local<T> src0, Local<T> src1"
    return _published(method, name, doc, overloads(cpp_name, operands, "const BinaryRepeatParams& params"))


def unary(
    name: str,
    cpp_name: str,
    types: Collection[DType],
    opcode: Opcode,
    doc: str,
    for_fp16: Opcode | None = None,
) -> Method:
    def method(
        self: VectorForms,
        dst: Tensor,
        src: Tensor,
        count: Extent = None,
        repeat_times: int | None = None,
        params: UnaryRepeatParams | None = None,
        *,
        is_set_mask: bool = True,
    ) -> None:
        _check(name, types, dst, src)
        chosen = for_fp16 if for_fp16 and dst.dtype == float16 else opcode
        self._lanewise(chosen, (dst, src), count, repeat_times, params and params.strides(), is_set_mask)

    operands = "Local<T> dst, Local<T> src"
    return _published(method, name, doc, overloads(cpp_name, operands, "const UnaryRepeatParams& params"))


def with_scalar(name: str, cpp_name: str, types: Collection[DType], opcode: Opcode, doc: str) -> Method:
    def method(
        self: VectorForms,
        dst: Tensor,
        src: Tensor,
        scalar: Any,
        count: Extent = None,
        repeat_times: int | None = None,
        params: UnaryRepeatParams | None = None,
        *,
        is_set_mask: bool = True,
    ) -> None:
        _check(name, types, dst, src)
        value, strides = as_scalar(scalar, dst.dtype), params and params.strides()
        self._lanewise(opcode, (dst, src), count, repeat_times, strides, is_set_mask, (value,))

    operands = "Local<T> dst, Local<T> src, Scalar<T> scalar"
    return _published(method, name, doc, overloads(cpp_name, operands, "const UnaryRepeatParams& params"))


def _transcendental(name: str, function: np.ufunc, doc: str) -> Method:
    wide, narrow = (
        Opcode("V" + name.upper(), lambda x: function(x, dtype=np.float64), f"transcendental_{bits}")
        for bits in (32, 16)
    )
    return unary(name, name.title(), _TYPES.reals, wide, doc, narrow)


_LEAKY = Opcode("VLRELU", lambda x, slope: np.where(x < 0, x * slope, x))
_SHIFT_LEFT, _SHIFT_RIGHT = Opcode("VSHL", np.left_shift), Opcode("VSHR", np.right_shift)
_DUPLICATE, _COPY = Opcode("VDUPLICATE", np.asarray), Opcode("VCOPY", np.copy)


class ArithmeticCalls(VectorForms):
    add = binary("add", "Add", _TYPES.numbers, Opcode("VADD", np.add), "dst = src0 + src1.")
    sub = binary("sub", "Sub", _TYPES.numbers, Opcode("VSUB", np.subtract), "dst = src0 - src1.")
    mul = binary("mul", "Mul", _TYPES.numbers, Opcode("VMUL", np.multiply), "dst = src0 × src1.")
    div = binary("div", "Div", _TYPES.reals, Opcode("VDIV", np.divide, "divide"), "dst = src0 / src1.")
    max = binary("max", "Max", _TYPES.numbers, Opcode("VMAX", np.maximum), "dst = max(src0, src1).")
    min = binary("min", "Min", _TYPES.numbers, Opcode("VMIN", np.minimum), "dst = min(src0, src1).")
    and_ = binary("and_", "And", _TYPES.bits, Opcode("VAND", np.bitwise_and), "dst = src0 & src1.")
    or_ = binary("or_", "Or", _TYPES.bits, Opcode("VOR", np.bitwise_or), "dst = src0 | src1.")
    not_ = unary("not_", "Not", _TYPES.bits, Opcode("VNOT", np.invert), "dst = ~src.")
    adds = with_scalar("adds", "Adds", _TYPES.numbers, Opcode("VADDS", np.add), "dst = src + scalar.")
    muls = with_scalar("muls", "Muls", _TYPES.numbers, Opcode("VMULS", np.multiply), "dst = src × scalar.")
    maxs = with_scalar("maxs", "Maxs", _TYPES.numbers, Opcode("VMAXS", np.maximum), "dst = max(src, scalar).")
    mins = with_scalar("mins", "Mins", _TYPES.numbers, Opcode("VMINS", np.minimum), "dst = min(src, scalar).")
    exp = _transcendental("exp", np.exp, "dst = e to the power of src.")
    ln = _transcendental("ln", np.log, "dst = the natural logarithm of src.")
    sqrt = _transcendental("sqrt", np.sqrt, "dst = √src.")
    rsqrt = unary(
        "rsqrt",
        "Rsqrt",
        _TYPES.reals,
        Opcode("VRSQRT", lambda x: 1 / np.sqrt(x, dtype=np.float64)),
        "dst = 1 / √src, correctly rounded. The chip's is an approximation whose error is not published.",
    )
    reciprocal = unary(
        "reciprocal",
        "Reciprocal",
        _TYPES.reals,
        Opcode("VRECIPROCAL", np.reciprocal),
        "dst = 1 / src, correctly rounded. The chip's is an approximation whose error is not published.",
    )
    abs = unary("abs", "Abs", _TYPES.reals, Opcode("VABS", np.abs), "dst = |src|.")
    relu = unary(
        "relu",
        "Relu",
        (*_TYPES.reals, np.dtype(np.int32)),
        Opcode("VRELU", lambda x: np.maximum(x, 0)),
        "dst = max(src, 0).",
    )
    axpy = with_scalar(
        "axpy",
        "Axpy",
        _TYPES.reals,
        Opcode("VAXPY", lambda x, y, a: x * a + y, reads_dst=True),
        "dst += scalar × src.",
    )
    mul_add_dst = binary(
        "mul_add_dst",
        "MulAddDst",
        _TYPES.reals,
        Opcode("VMLA", lambda x, y, z: x * y + z, "multiply_add", True),
        "dst += src0 × src1.",
    )
    fused_mul_add = binary(
        "fused_mul_add",
        "FusedMulAdd",
        _TYPES.reals,
        Opcode("VMADD", lambda x, y, z: x * z + y, "multiply_add", True),
        "dst = src0 × dst + src1.",
    )

    @call()
    def leaky_relu(self, dst: Tensor, src: Tensor, slope: Any, count: Extent = None) -> None:
        """dst = src where it is not negative, else slope × src."""
        _check("leaky_relu", _TYPES.reals, dst, src)
        self._lanewise(_LEAKY, (dst, src), count, immediates=(as_scalar(slope, dst.dtype),))

    @call()
    def shift_left(self, dst: Tensor, src: Tensor, bits: int, count: Extent = None) -> None:
        """dst = src << bits."""
        _check("shift_left", _TYPES.shiftable, dst, src)
        require_field("the shift", bits, 8 * dst.dtype.itemsize)
        self._lanewise(_SHIFT_LEFT, (dst, src), count, immediates=(bits,))

    @call()
    def shift_right(self, dst: Tensor, src: Tensor, bits: int, count: Extent = None) -> None:
        """dst = src >> bits."""
        _check("shift_right", _TYPES.shiftable, dst, src)
        require_field("the shift", bits, 8 * dst.dtype.itemsize)
        self._lanewise(_SHIFT_RIGHT, (dst, src), count, immediates=(bits,))

    @call()
    def duplicate(self, dst: Tensor, scalar: Any, count: Extent = None) -> None:
        """Fill dst with a scalar."""
        _check("duplicate", _TYPES.movable, dst)
        self._lanewise(_DUPLICATE, (dst,), count, immediates=(as_scalar(scalar, dst.dtype),))

    @call()
    def copy(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        """dst = src."""
        _check("copy", _TYPES.movable, dst, src)
        self._lanewise(_COPY, (dst, src), count)
