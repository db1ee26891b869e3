"""Mmad and MmadMx."""

from typing import Any

from ascend_sim.arch.a2.cube.mmad_calls import (
    HF32,
    HF32_TIES,
    ROW_MAJOR,
    MmadParams,
    multiply,
    read_arguments,
    require_memories,
)
from ascend_sim.arch.ascend950.cube.mmad import Mmad, ScaledMmad
from ascend_sim.arch.ascend950.cube.scales import FP4, FP8, scales_of
from ascend_sim.arch.ascend950.lacking import only_on_a2
from ascend_sim.arch.ascend950.numerics.control import CONTROL
from ascend_sim.arch.ascend950.table import TABLE, call, cpp
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import illegal, require_same_type, require_type
from ascend_sim.layout.dtypes import accumulator_type, dtype_name, float32, fp8_e4m3, hifloat8, int4
from ascend_sim.layout.tensor import Tensor

_TENSORS = "Local<T> dst, Local<U> fm, Local<S> filter"
_FORMS = (("", _TENSORS), (", typename V", f"{_TENSORS}, Local<V> bias"))

cpp(
    "template <typename T> constexpr bool IS_MX_FP8 = "
    "std::is_same_v<T, mx_fp8_e4m3_t> || std::is_same_v<T, mx_fp8_e5m2_t>;"
)
TABLE.drop(r"void Mmad\(")


@call(
    *(
        f"template <typename T, typename U, typename S{more}, bool has_scales = IS_MX_FP8<PrimT<U>>> "
        f"void Mmad({tensors}, const MmadParams& params)"
        for more, tensors in _FORMS
    )
)
def mmad(
    core: Issuer, c: Tensor, a: Tensor, b: Tensor, *rest: Tensor | MmadParams, has_scales: bool = False
) -> None:
    """As on Atlas A2, but A is zN. With m = 1 it is a plain vector, unless `disable_gemv` is set.

    fp4 always has scales. So has fp8 whose C++ type is mx_fp8_e4m3_t or mx_fp8_e5m2_t.
    """
    has_scales = has_scales or a.dtype in FP4
    _require_operands(core, c, a, b, has_scales)
    params, start, bias = read_arguments(core, c, a, rest)
    if params.k_direction_align:
        message = "Ascend 950 does not read kDirectionAlign, as A lies in strips along K"
        core.warn("ignored_parameter", message, "leave it false")
    control = core.register(CONTROL)
    a_type, b_type = a.dtype, b.dtype
    if control.e4m3_is_hifloat8 and a_type == b_type == fp8_e4m3 and not has_scales:
        a_type = b_type = hifloat8
    instruction = (ScaledMmad if has_scales else Mmad)(
        dtype=a_type,
        m=params.m,
        n=params.n,
        k=params.k,
        start=start,
        unit_flag=params.unit_flag,
        pads_k_to_16=False,
        hf32=core.register(HF32_TIES) if a_type == float32 and core.register(HF32) else None,
        is_row_major=core.register(ROW_MAJOR),
        saturates=c.dtype == float32 and not control.floats_overflow,
        b_type=b_type,
        has_gemv_mode=not params.disable_gemv,
    )
    scales = [scales_of(operand, core.soc) for operand in (a, b) if has_scales]
    multiply(core, instruction, params, c, a, b, *bias, *scales)


@call(
    *(
        f"template <typename T, typename U, typename S{more}> "
        f"void MmadMx({tensors}, const MmadParams& params)"
        for more, tensors in _FORMS
    )
)
def mmad_mx(core: Issuer, c: Tensor, a: Tensor, b: Tensor, *rest: Tensor | MmadParams) -> None:
    """As `mmad`, for fp8 or fp4 whose scales `load_data` has brought: one for each 32 elements along K."""
    mmad(core, c, a, b, *rest, has_scales=True)


@call()
def mmad_with_sparse(core: Issuer, *_: Any) -> None:
    """Refused: this cube has no sparse mode."""
    raise only_on_a2("the sparse mmad", "expand the weights, and use mmad")


def _require_operands(core: Issuer, c: Tensor, a: Tensor, b: Tensor, has_scales: bool) -> None:
    require_memories(core, c, a, b)
    if int4 in (a.dtype, b.dtype):
        raise only_on_a2("an int4 mmad", "cast the operands to int8 on a vector core")
    if has_scales:
        require_type("an mmad with scales", a.dtype, (*FP8, *FP4))
    else:
        require_type("mmad", a.dtype, core.context.architecture.types.cube_inputs)
    family = next((family for family in (FP8, FP4) if a.dtype in family), None)
    if family is None:
        require_same_type("mmad", a, b)
    elif b.dtype not in family:
        partners = " or ".join(map(dtype_name, family))
        raise illegal(f"mmad pairs {dtype_name(a.dtype)} with {partners}, not with {dtype_name(b.dtype)}")
    require_type("the accumulator", c.dtype, (accumulator_type(a.dtype),))
