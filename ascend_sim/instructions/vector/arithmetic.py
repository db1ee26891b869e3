"""Lane-by-lane arithmetic. `count` is a number of elements or a Repeat; by default, all of `dst`."""

from collections.abc import Collection
from typing import Any

import numpy as np

from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.base import illegal, require_field, require_same_type, require_type
from ascend_sim.instructions.issuer import Issuer, remember
from ascend_sim.instructions.vector.instruction import Compute, VectorInstruction
from ascend_sim.instructions.vector.operands import Extent, Lanes
from ascend_sim.layout.dtypes import DType, bfloat16, float16, float32, int16, int32, uint16, uint32
from ascend_sim.layout.tensor import Tensor

REALS = (float16, float32)
NUMBERS = (*REALS, int16, int32)
MOVABLE = (*NUMBERS, bfloat16, uint16, uint32)
_BITS = (int16, uint16)
_SHIFTABLE = (*_BITS, int32, uint32)
_SCALAR_FORMS = "for a number, use a scalar form such as adds or muls"


def as_scalar(value: Any, dtype: DType) -> Any:
    if value is None or isinstance(value, Tensor):
        raise illegal(f"a number is needed here, not {value!r}", "read one from a tensor with get_value")
    return dtype.type(value)


class ArithmeticOps(Issuer):
    def _lanewise(
        self,
        name: str,
        types: Collection[DType],
        compute: Compute,
        tensors: tuple[Tensor, ...],
        count: Extent,
        rate: str = "simple",
        reads_dst: bool = False,
    ) -> None:
        self._require_pipe(Pipe.V, name)
        for tensor in tensors:
            if not isinstance(tensor, Tensor):
                raise illegal(f"{name} takes a tensor here, not {type(tensor).__name__}", _SCALAR_FORMS)
        # A loop repeats the operands, though perhaps with another scalar, so their checks are kept.
        site, known = self._site(), self._context.vector_forms
        key = (site, name, tensors, count)
        form = known.get(key)
        if form is None:
            dst = tensors[0]
            require_type(name, dst.dtype, types)
            require_same_type(name, *tensors)
            lanes = Lanes(count, dst, dst.dtype.itemsize, len(tensors))
            if not lanes.count:
                return
            target, *sources = [lanes.operand(tensor, position) for position, tensor in enumerate(tensors)]
            sources += [target] * reads_dst
            form = self._checked(VectorInstruction(name, target, sources, lanes.repeats, compute, rate), site)
            remember(known, key, form)
        assert isinstance(form.instruction, VectorInstruction)
        self._append(form.running(form.instruction.computing(compute)))

    def _with_scalar(
        self, name: str, function: Compute, dst: Tensor, src: Tensor, scalar: Any, count: Extent
    ) -> None:
        value = as_scalar(scalar, dst.dtype)
        self._lanewise(name, NUMBERS, lambda x: function(x, value), (dst, src), count)

    def _transcendental(self, name: str, function: Compute, dst: Tensor, src: Tensor, count: Extent) -> None:
        rate = "transcendental_16" if dst.dtype == float16 else "transcendental_32"
        self._lanewise(name, REALS, lambda x: function(x, dtype=np.float64), (dst, src), count, rate)

    def add(self, dst: Tensor, src0: Tensor, src1: Tensor, count: Extent = None) -> None:
        self._lanewise("add", NUMBERS, np.add, (dst, src0, src1), count)

    def sub(self, dst: Tensor, src0: Tensor, src1: Tensor, count: Extent = None) -> None:
        self._lanewise("sub", NUMBERS, np.subtract, (dst, src0, src1), count)

    def mul(self, dst: Tensor, src0: Tensor, src1: Tensor, count: Extent = None) -> None:
        self._lanewise("mul", NUMBERS, np.multiply, (dst, src0, src1), count)

    def div(self, dst: Tensor, src0: Tensor, src1: Tensor, count: Extent = None) -> None:
        self._lanewise("div", REALS, np.divide, (dst, src0, src1), count, "divide")

    def max(self, dst: Tensor, src0: Tensor, src1: Tensor, count: Extent = None) -> None:
        self._lanewise("max", NUMBERS, np.maximum, (dst, src0, src1), count)

    def min(self, dst: Tensor, src0: Tensor, src1: Tensor, count: Extent = None) -> None:
        self._lanewise("min", NUMBERS, np.minimum, (dst, src0, src1), count)

    def adds(self, dst: Tensor, src: Tensor, scalar: Any, count: Extent = None) -> None:
        self._with_scalar("adds", np.add, dst, src, scalar, count)

    def muls(self, dst: Tensor, src: Tensor, scalar: Any, count: Extent = None) -> None:
        self._with_scalar("muls", np.multiply, dst, src, scalar, count)

    def maxs(self, dst: Tensor, src: Tensor, scalar: Any, count: Extent = None) -> None:
        self._with_scalar("maxs", np.maximum, dst, src, scalar, count)

    def mins(self, dst: Tensor, src: Tensor, scalar: Any, count: Extent = None) -> None:
        self._with_scalar("mins", np.minimum, dst, src, scalar, count)

    def exp(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        self._transcendental("exp", np.exp, dst, src, count)

    def ln(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        self._transcendental("ln", np.log, dst, src, count)

    def sqrt(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        self._transcendental("sqrt", np.sqrt, dst, src, count)

    def rsqrt(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        """Correctly rounded here. The chip's is an approximation whose error is not published."""
        self._lanewise("rsqrt", REALS, lambda x: 1 / np.sqrt(x, dtype=np.float64), (dst, src), count)

    def reciprocal(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        """Correctly rounded here. The chip's is an approximation whose error is not published."""
        self._lanewise("reciprocal", REALS, np.reciprocal, (dst, src), count)

    def abs(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        self._lanewise("abs", REALS, np.abs, (dst, src), count)

    def relu(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        self._lanewise("relu", (*REALS, int32), lambda x: np.maximum(x, 0), (dst, src), count)

    def leaky_relu(self, dst: Tensor, src: Tensor, slope: Any, count: Extent = None) -> None:
        value = as_scalar(slope, dst.dtype)
        self._lanewise("leaky_relu", REALS, lambda x: np.where(x < 0, x * value, x), (dst, src), count)

    def axpy(self, dst: Tensor, src: Tensor, scalar: Any, count: Extent = None) -> None:
        """dst += scalar × src."""
        value = as_scalar(scalar, dst.dtype)
        self._lanewise("axpy", REALS, lambda x, y: x * value + y, (dst, src), count, reads_dst=True)

    def mul_add_dst(self, dst: Tensor, src0: Tensor, src1: Tensor, count: Extent = None) -> None:
        """dst += src0 × src1."""
        self._lanewise(
            "mla", REALS, lambda x, y, z: x * y + z, (dst, src0, src1), count, "multiply_add", True
        )

    def fused_mul_add(self, dst: Tensor, src0: Tensor, src1: Tensor, count: Extent = None) -> None:
        """dst = src0 × dst + src1."""
        self._lanewise(
            "madd", REALS, lambda x, y, z: x * z + y, (dst, src0, src1), count, "multiply_add", True
        )

    def and_(self, dst: Tensor, src0: Tensor, src1: Tensor, count: Extent = None) -> None:
        self._lanewise("and", _BITS, np.bitwise_and, (dst, src0, src1), count)

    def or_(self, dst: Tensor, src0: Tensor, src1: Tensor, count: Extent = None) -> None:
        self._lanewise("or", _BITS, np.bitwise_or, (dst, src0, src1), count)

    def not_(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        self._lanewise("not", _BITS, np.invert, (dst, src), count)

    def shift_left(self, dst: Tensor, src: Tensor, bits: int, count: Extent = None) -> None:
        require_field("the shift", bits, 8 * dst.dtype.itemsize)
        self._lanewise("shl", _SHIFTABLE, lambda x: x << bits, (dst, src), count)

    def shift_right(self, dst: Tensor, src: Tensor, bits: int, count: Extent = None) -> None:
        require_field("the shift", bits, 8 * dst.dtype.itemsize)
        self._lanewise("shr", _SHIFTABLE, lambda x: x >> bits, (dst, src), count)

    def duplicate(self, dst: Tensor, scalar: Any, count: Extent = None) -> None:
        value = np.asarray(as_scalar(scalar, dst.dtype))
        self._lanewise("duplicate", MOVABLE, lambda: value, (dst,), count)

    def copy(self, dst: Tensor, src: Tensor, count: Extent = None) -> None:
        self._lanewise("copy", MOVABLE, np.copy, (dst, src), count)
