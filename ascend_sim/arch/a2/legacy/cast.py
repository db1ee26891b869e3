"""Type conversion, with the chip's rounding modes and only the pairs that it has."""

# mypy: ignore-errors
from enum import StrEnum

import ml_dtypes
import numpy as np

from ascend_sim.arch.a2.legacy.base import Issuer, illegal
from ascend_sim.arch.a2.legacy.instruction import Compute, VectorInstruction
from ascend_sim.arch.a2.legacy.operands import Extent, Lanes
from ascend_sim.hardware.units import Pipe
from ascend_sim.layout.dtypes import (
    FLOATS,
    DType,
    bfloat16,
    dtype_name,
    float16,
    float32,
    int8,
    int16,
    int32,
    int64,
    uint8,
)
from ascend_sim.layout.tensor import Tensor


class RoundMode(StrEnum):
    CAST_NONE = "CAST_NONE"  # as CAST_RINT where the result is inexact
    CAST_RINT = "CAST_RINT"  # to nearest, ties to even
    CAST_ROUND = "CAST_ROUND"  # to nearest, ties away from zero
    CAST_FLOOR = "CAST_FLOOR"
    CAST_CEIL = "CAST_CEIL"
    CAST_TRUNC = "CAST_TRUNC"
    CAST_ODD = "CAST_ODD"  # sets the last bit of an inexact result


_NONE = (RoundMode.CAST_NONE,)
_FIVE = tuple(RoundMode)[1:6]
_MODES: dict[tuple[DType, DType], tuple[RoundMode, ...]] = {
    (float32, float16): tuple(RoundMode),
    **{(float32, to): _FIVE for to in (bfloat16, int16, int32, int64, float32)},
    **dict.fromkeys([(float16, int16), (float16, int32), (bfloat16, int32), (int64, float32)], _FIVE),
    **dict.fromkeys([(float16, int8), (float16, uint8), (int16, float16), (int32, float32)], _NONE + _FIVE),
    **{(source, float16): _NONE for source in (int8, uint8)},
    **{(source, float32): _NONE for source in (float16, bfloat16, int16)},
    **dict.fromkeys([(int32, int16), (int32, int64), (int64, int32)], _NONE),
}

_TO_INTEGER: dict[RoundMode, Compute] = {
    RoundMode.CAST_NONE: np.rint,
    RoundMode.CAST_RINT: np.rint,
    RoundMode.CAST_ROUND: lambda x: np.trunc(x + np.copysign(0.5, x)),
    RoundMode.CAST_FLOOR: np.floor,
    RoundMode.CAST_CEIL: np.ceil,
    RoundMode.CAST_TRUNC: np.trunc,
    RoundMode.CAST_ODD: lambda x: np.where(x == np.trunc(x), x, 2 * np.floor(x / 2) + 1),
}


def convert(values: np.ndarray, to: DType, mode: RoundMode) -> np.ndarray:
    if to in FLOATS and to != values.dtype and mode in (RoundMode.CAST_NONE, RoundMode.CAST_RINT):
        return values.astype(to)
    exact = values.astype(np.longdouble if int64 in (to, values.dtype) else np.float64)
    if to == values.dtype:
        return _TO_INTEGER[mode](exact).astype(to)
    if to not in FLOATS:
        bounds = np.iinfo(to)
        return np.nan_to_num(_TO_INTEGER[mode](exact)).clip(bounds.min, bounds.max).astype(to)
    target = ml_dtypes.finfo(to)
    last_place = np.maximum(np.frexp(exact)[1] - 1, target.minexp) - target.nmant
    rounded = np.ldexp(_TO_INTEGER[mode](np.ldexp(exact, -last_place)), last_place)
    # A finite value overflows to infinity only if the mode rounds it away from zero.
    may_rise = mode in (RoundMode.CAST_ROUND, RoundMode.CAST_CEIL)
    may_fall = mode in (RoundMode.CAST_ROUND, RoundMode.CAST_FLOOR)
    rounded = rounded.clip(
        -np.inf if may_fall else float(target.min), np.inf if may_rise else float(target.max)
    )
    return np.where(np.isfinite(exact), rounded, exact).astype(float32).astype(to)


class CastOps(Issuer):
    def cast(
        self, dst: Tensor, src: Tensor, mode: RoundMode = RoundMode.CAST_NONE, count: Extent = None
    ) -> None:
        """Convert to `dst`'s type. Integers saturate. A repeat holds 256 B of the wider type."""
        self._require_pipe(Pipe.V, "cast")
        pair = f"{dtype_name(src.dtype)} to {dtype_name(dst.dtype)}"
        modes = _MODES.get((src.dtype, dst.dtype))
        if modes is None:
            raise illegal(
                f"the chip has no cast from {pair}", "go through fp32, or through fp16 for 8-bit types"
            )
        if mode not in modes:
            raise illegal(f"a cast from {pair} takes {', '.join(modes)}, not {mode}")
        lanes = Lanes(count, dst, max(dst.dtype.itemsize, src.dtype.itemsize), 2)
        if lanes.count:
            rate = "narrowing_cast" if (src.dtype, dst.dtype) == (float32, float16) else "simple"
            target, source = lanes.operand(dst, 0), lanes.operand(src, 1)
            self._issue_old(
                VectorInstruction(
                    "conv", target, [source], lanes.repeats, lambda x: convert(x, dst.dtype, mode), rate
                )
            )
