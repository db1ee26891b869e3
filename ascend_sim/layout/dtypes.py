"""Element types. They are plain NumPy dtypes, under the names that kernel authors use."""

from contextlib import suppress
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from ascend_sim.common.errors import UsageError

DType = np.dtype

float16: DType = np.dtype(np.float16)
bfloat16: DType = np.dtype(ml_dtypes.bfloat16)
float32: DType = np.dtype(np.float32)
int4: DType = np.dtype(ml_dtypes.int4)  # one to a byte in NumPy, and two to a byte on the chip
int8: DType = np.dtype(np.int8)
uint8: DType = np.dtype(np.uint8)
int16: DType = np.dtype(np.int16)
uint16: DType = np.dtype(np.uint16)
int32: DType = np.dtype(np.int32)
uint32: DType = np.dtype(np.uint32)
int64: DType = np.dtype(np.int64)
uint64: DType = np.dtype(np.uint64)
fp8_e4m3: DType = np.dtype(ml_dtypes.float8_e4m3fn)
fp8_e5m2: DType = np.dtype(ml_dtypes.float8_e5m2)
fp8_e8m0: DType = np.dtype(ml_dtypes.float8_e8m0fnu)
fp4_e2m1: DType = np.dtype(ml_dtypes.float4_e2m1fn)  # packed as int4 is
# NumPy has no arithmetic for these, so each is a record of its code. small_floats.py has their values.
hifloat8: DType = np.dtype([("hifloat8", "u1")])
fp4_e1m2: DType = np.dtype([("fp4_e1m2", "u1")])
complex32: DType = np.dtype([("real", "f2"), ("imag", "f2")])
complex64: DType = np.dtype(np.complex64)

FLOATS = (float16, bfloat16, float32)
SMALL_FLOATS = (fp8_e4m3, fp8_e5m2, hifloat8, fp8_e8m0, fp4_e2m1, fp4_e1m2)
FOUR_BITS = frozenset((int4, fp4_e2m1, fp4_e1m2))
_SHORT_NAMES = {
    **{float16: "fp16", bfloat16: "bf16", float32: "fp32", complex32: "complex32", hifloat8: "hifloat8"},
    **{fp8_e4m3: "fp8_e4m3", fp8_e5m2: "fp8_e5m2", fp8_e8m0: "fp8_e8m0"},
    **{fp4_e2m1: "fp4_e2m1", fp4_e1m2: "fp4_e1m2"},
}
_BY_SHORT_NAME = {name: dtype for dtype, name in _SHORT_NAMES.items()}
_ALL = (*FLOATS, int4, int8, uint8, int16, uint16, int32, uint32, int64, uint64, *SMALL_FLOATS)
_ONLY_IN_GM = tuple(map(np.dtype, ("bool", "float64", "complex64")))  # which operators take, and cores cast


def dtype_name(dtype: DType) -> str:
    return _SHORT_NAMES.get(dtype) or dtype.name


def dtype_named(name: str) -> DType:
    """By NumPy's name for it, or by `dtype_name`."""
    return _BY_SHORT_NAME[name] if name in _BY_SHORT_NAME else np.dtype(name)


def bits_of(dtype: DType) -> int:
    """An element's width in the chip's memories."""
    return 4 if dtype in FOUR_BITS else 8 * dtype.itemsize


def bytes_of(count: int, dtype: DType) -> int:
    """What `count` elements take in the chip's memories."""
    return (count + 1) // 2 if dtype in FOUR_BITS else count * dtype.itemsize


def raw_bits(size: int) -> DType:
    """The unsigned type for bytes that compiled code moves without saying what they stand for."""
    return np.dtype(f"u{size}", metadata={"is_raw": True})


def is_raw(dtype: DType) -> bool:
    return dtype.metadata is not None


def unpack_int4(packed: np.ndarray) -> np.ndarray:
    """Bytes as twice as many int8 values along the last axis. The low half of a byte comes first."""
    signed = packed.view(int8)
    low, high = signed << 4 >> 4, signed >> 4
    return np.stack([low, high], axis=-1).reshape(*packed.shape[:-1], -1)


def pack_int4(values: np.ndarray) -> np.ndarray:
    """The reverse of `unpack_int4`."""
    halves = values.astype(int8).view(uint8) & 0xF
    return halves[..., 0::2] | halves[..., 1::2] << 4


def unpacked(packed: np.ndarray, dtype: DType) -> np.ndarray:
    """Bytes as twice as many elements of a 4-bit type."""
    return (unpack_int4(packed).view(uint8) & 0xF).view(dtype)


def parse_dtype(value: Any) -> DType:
    """Accept "fp16", "float16", "f2", np.float16 and the like."""
    name = value.strip().lower() if isinstance(value, str) else ""
    # In C++ these are 32 bits wide, and in NumPy 64.
    if name not in ("int", "uint", "float"):
        with suppress(TypeError, ValueError, SyntaxError):
            name = dtype_name(np.dtype(value))
    for dtype in _ALL:
        if name in (dtype.name, dtype_name(dtype)):
            return dtype
    raise UsageError(f"unknown element type {value!r}; the types are {', '.join(map(dtype_name, _ALL))}")


def gm_dtype(value: Any) -> DType:
    """As `parse_dtype`, but a dtype object may also be one that no instruction takes."""
    return value if isinstance(value, np.dtype) and value in _ONLY_IN_GM else parse_dtype(value)


def restore_type(values: np.ndarray, dtype: DType) -> np.ndarray:
    """A .npy file keeps ml_dtypes' types as nameless bytes. Those of the right width become `dtype` again."""
    is_nameless = values.dtype == np.dtype((np.void, dtype.itemsize))
    return values.view(dtype) if is_nameless and dtype in (bfloat16, int4, *SMALL_FLOATS) else values


def widen(values: np.ndarray) -> np.ndarray:
    """A C-ordered fp32 copy. For fp16 a table is faster than NumPy's conversion."""
    if values.dtype == float16:
        return _fp16_table().take(values.view(uint16), mode="wrap")
    return values.astype(float32, order="C")


@cache
def _fp16_table() -> np.ndarray:
    return np.arange(2**16, dtype=uint16).view(float16).astype(float32)


def accumulator_type(dtype: DType) -> DType:
    """What the cube adds up in, for inputs of this type."""
    return float32 if dtype in FLOATS or dtype in SMALL_FLOATS else int32
