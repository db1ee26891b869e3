"""The basic calls that convert. Unlike a register's cast, they pack their narrow elements."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ascend_sim.arch.a2.vector import fused
from ascend_sim.arch.a2.vector.cast import in_pairs
from ascend_sim.arch.a2.vector.dequant import scale_to_fp16
from ascend_sim.arch.a2.vector.forms import Extent, require_tensors
from ascend_sim.arch.a2.vector.makers import Method, pair_name, published
from ascend_sim.arch.a2.vector.rounding import RoundMode, convert
from ascend_sim.arch.ascend950.numerics.arithmetic import COMPLEX, as_complex32, as_complex64
from ascend_sim.arch.ascend950.numerics.control import CONTROL, Control
from ascend_sim.arch.ascend950.numerics.rounding import AnyRoundMode, converted
from ascend_sim.arch.ascend950.registers.casts import CASTS, in_packed_pairs, saturates
from ascend_sim.arch.ascend950.registers.costs import cast_usage, usage_of
from ascend_sim.arch.ascend950.registers.modes import SatMode
from ascend_sim.arch.ascend950.table import TABLE, call
from ascend_sim.arch.ascend950.vector.forms import (
    BINARY_CONFIG,
    BinaryConfig,
    CallForm,
    counted,
    form_of,
    scalar_of,
)
from ascend_sim.arch.ascend950.vector.lanewise import Basic, Loop, issue_loop
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_same_type, require_type
from ascend_sim.layout.dtypes import (
    FLOATS,
    FOUR_BITS,
    DType,
    bfloat16,
    complex32,
    float16,
    float32,
    int32,
    int64,
    uint8,
    uint32,
)
from ascend_sim.layout.tensor import Tensor

_FLOAT64 = np.dtype(np.float64)
# What the basic call has beside the register's, all of it in software.
_MORE_CASTS = {
    *((source, to) for source in COMPLEX for to in COMPLEX),
    *((_FLOAT64, to) for to in (bfloat16, float32, int32, int64)),
    (int64, _FLOAT64),
}
_16_BIT_LANES = 128


@cache
def _loop(source: DType, to: DType, mode: AnyRoundMode, control: Control) -> Loop:
    if source == to and to in FLOATS and isinstance(mode, RoundMode):
        return Loop("VTRC", lambda x: np.copysign(convert(x, to, mode), x), work=(cast_usage(to, to),))
    if to not in CASTS.get(source, ()) and (source, to) not in _MORE_CASTS:
        raise illegal(
            f"the chip has no cast from {pair_name(source, to)}", "go through fp32, or through fp16"
        )
    options = mode, saturates(to, source, SatMode["SAT"], control), control.fp8_keeps_nan

    def compute(values: np.ndarray) -> np.ndarray:
        if to in COMPLEX:
            return as_complex32(as_complex64(values)) if to == complex32 else as_complex64(values)
        if FOUR_BITS & {to, source}:
            return in_packed_pairs(values, source, to, *options)
        return values.astype(to) if to == _FLOAT64 else converted(values, to, *options)

    return Loop("VCONV", compute, work=(cast_usage(to, source),) * (4 if (source, to) in _MORE_CASTS else 1))


@call()
def cast(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    mode: AnyRoundMode = RoundMode.CAST_NONE,
    count: Extent = None,
    repeat_times: int | None = None,
    params: Any = None,
    *,
    is_set_mask: bool = True,
) -> None:
    """Convert to `dst`'s type. From int32 to fp16 it multiplies by `set_deq_scale`'s scale."""
    require_tensors("cast", dst, src)
    form = CallForm(count, repeat_times, params and params.strides(), is_set_mask)
    if (src.dtype, dst.dtype) == (int32, float16):
        scale_to_fp16(core, dst, src, *form)
        return
    loop = _loop(src.dtype, dst.dtype, mode, core.register(CONTROL))
    if not FOUR_BITS & {dst.dtype, src.dtype}:
        issue_loop(core, loop, (dst, src), form)
        return
    dtypes = tuple(uint8 if tensor.dtype in FOUR_BITS else uint32 for tensor in (dst, src))
    with form.lanes(core, dst, _16_BIT_LANES) as lanes:
        core.emit(Basic(loop, dtypes, in_pairs(lanes), form.strides_of(dtypes)), dst, src)


@call(*counted("Truncate", "Local<T> dst, Local<T> src", "typename T, RoundMode mode"))
def truncate(core: Issuer, dst: Tensor, src: Tensor, count: Extent = None, *, mode: RoundMode) -> None:
    """Round to whole numbers of the same type."""
    require_type("truncate", dst.dtype, FLOATS)
    require_same_type("truncate", dst, src)
    cast(core, dst, src, mode, count)


_MULS_CAST = Loop(
    "VMULSCVT",
    lambda x, y: convert(x * y, float16, RoundMode.CAST_ROUND),
    work=(usage_of("multiply", float32),),
)
_GIVEN = (
    f"typename Given0 = BinaryDefaultType, typename Given1 = BinaryDefaultType, {BINARY_CONFIG}, typename T"
)


@call(
    *(
        declaration
        for name in ("MulsCast", "FusedMulsCast")
        for sources in (
            "Local<float> src0, float src1",
            "float src0, Local<float> src1",
            "Local<float> src0, Local<float> src1",
        )
        for declaration in counted(name, f"Local<T> dst, {sources}", _GIVEN)
    )
)
def muls_cast(
    core: Issuer,
    dst: Tensor,
    src0: Any,
    src1: Any,
    count: Extent = None,
    *,
    config: BinaryConfig | None = None,
) -> None:
    """dst = src0 × src1 from fp32 to fp16, with ties away from zero. One of the two is a scalar."""
    sources = [each for each in (src0, src1) if isinstance(each, Tensor)]
    require_type("the result of muls_cast", dst.dtype, (float16,))
    for source in sources:
        require_type("a source of muls_cast", source.dtype, (float32,))
    scalars = tuple(scalar_of(core, each, float32) for each in (src0, src1) if not isinstance(each, Tensor))
    single = 0 if scalars else 1 + (config or BinaryConfig()).scalar_tensor_index
    issue_loop(core, _MULS_CAST, (dst, *sources), CallForm(count), scalars, single)


def _with_int64(older: Method, combine: Callable[[np.ndarray, np.ndarray], np.ndarray], unit: str) -> Method:
    """One of Atlas A2's calls that compute and then narrow."""
    name = older.__name__

    @cache
    def loop(to: DType, control: Control) -> Loop:
        narrowing = _loop(int64, to, RoundMode.CAST_RINT, control)
        work = usage_of(unit, int64), *narrowing.work
        return Loop(
            f"V{name.replace('_', '').upper()}", lambda x, y: narrowing.compute(combine(x, y)), work=work
        )

    def method(core: Issuer, dst: Tensor, src0: Tensor, src1: Tensor, *form: Any, **options: Any) -> None:
        require_tensors(name, dst, src0, src1)
        if src0.dtype != int64:
            older(core, dst, src0, src1, *form, **options)
            return
        require_same_type(name, src0, src1)
        require_type(f"{name}'s result from int64", dst.dtype, (int32, float32))
        given = form_of(form, **{"is_set_mask": True, **options})
        issue_loop(core, loop(dst.dtype, core.register(CONTROL)), (dst, src0, src1), given)

    return published(method, name, f"{older.__doc__} Or from int64 to int32 or fp32.", [], table=TABLE)


mul_cast = _with_int64(fused.mul_cast, np.multiply, "multiply")
add_relu_cast = _with_int64(fused.add_relu_cast, lambda x, y: np.maximum(x + y, 0), "add")
sub_relu_cast = _with_int64(fused.sub_relu_cast, lambda x, y: np.maximum(x - y, 0), "add")
