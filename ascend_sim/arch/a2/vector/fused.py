"""Calls that do two or three operations in one instruction.

The manual does not say whether the chip rounds between them. Here it does, to the type of the sum.
"""

from collections.abc import Callable

import numpy as np

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.vector.forms import VectorForms
from ascend_sim.arch.a2.vector.lanewise import Opcode
from ascend_sim.arch.a2.vector.makers import Opcodes, binary, for_types, with_scalar
from ascend_sim.arch.a2.vector.rounding import convert
from ascend_sim.layout.dtypes import DType, float16, float32, int8, int16, int32, uint8

_REALS = A2.types.reals
Combine = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _add_product(x: np.ndarray, y: np.ndarray, dst: np.ndarray) -> np.ndarray:
    return np.multiply(x, y, dtype=dst.dtype) + dst


def _into_dst(opcode: Opcode) -> Opcodes:
    return {**for_types(_REALS, opcode), (float16, float32): opcode}


def _rectified(name: str, function: np.ufunc) -> Opcodes:
    opcode = Opcode(name, lambda x, y: np.maximum(function(x, y), 0), accumulates=True)
    return for_types((*_REALS, int16), opcode)


def _converted(name: str, function: Combine, to: DType) -> Opcode:
    return Opcode(name, lambda x, y: convert(function(x, y), to))


def _rectified_cast(name: str, function: np.ufunc) -> Opcodes:
    def rectified(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.maximum(function(x, y, dtype=int32 if x.dtype == int16 else x.dtype), 0)

    pairs = ((float16, int8), (float32, float16), (int16, int8))
    return {(source, to): _converted(name, rectified, to) for source, to in pairs}


_AXPY = _into_dst(Opcode("VAXPY", lambda x, dst, scalar: _add_product(x, scalar, dst), reads_dst=True))
_MLA = _into_dst(Opcode("VMLA", _add_product, "multiply_add", reads_dst=True))
_MADD = for_types(_REALS, Opcode("VMADD", lambda x, y, dst: x * dst + y, reads_dst=True))
_MADD_RELU = for_types(
    _REALS, Opcode("VMADDRELU", lambda x, y, dst: np.maximum(x * dst + y, 0), reads_dst=True)
)
_MUL_CAST = {(float16, to): _converted("VMULCONV", np.multiply, to) for to in (int8, uint8)}
_NARROWER = ", from fp32 to fp16, or from fp16 or int16 to int8."


class FusedCalls(VectorForms):
    """A repeat holds 256 B of the widest operand."""

    axpy = with_scalar("axpy", "Axpy", _AXPY, "dst += scalar × src. An fp32 dst may have an fp16 src.")
    mul_add_dst = binary(
        "mul_add_dst", "MulAddDst", _MLA, "dst += src0 × src1. An fp32 dst may have fp16 sources."
    )
    fused_mul_add = binary("fused_mul_add", "FusedMulAdd", _MADD, "dst = src0 × dst + src1.")
    mul_add_relu = binary("mul_add_relu", "MulAddRelu", _MADD_RELU, "dst = max(src0 × dst + src1, 0).")
    fused_mul_add_relu = binary(
        "fused_mul_add_relu", "FusedMulAddRelu", _MADD_RELU, "The older name of `mul_add_relu`."
    )
    add_relu = binary("add_relu", "AddRelu", _rectified("VADDRELU", np.add), "dst = max(src0 + src1, 0).")
    sub_relu = binary(
        "sub_relu", "SubRelu", _rectified("VSUBRELU", np.subtract), "dst = max(src0 - src1, 0)."
    )
    add_relu_cast = binary(
        "add_relu_cast",
        "AddReluCast",
        _rectified_cast("VADDRELUCONV", np.add),
        "dst = max(src0 + src1, 0)" + _NARROWER,
    )
    sub_relu_cast = binary(
        "sub_relu_cast",
        "SubReluCast",
        _rectified_cast("VSUBRELUCONV", np.subtract),
        "dst = max(src0 - src1, 0)" + _NARROWER,
    )
    mul_cast = binary("mul_cast", "MulCast", _MUL_CAST, "dst = src0 × src1, from fp16 to int8 or uint8.")
