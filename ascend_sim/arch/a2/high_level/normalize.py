"""Normalize, which is given each row's mean and variance, and the LayerNorm that is built on it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ascend_sim.arch.a2.high_level.declaring import high_level
from ascend_sim.arch.a2.high_level.norm_steps import (
    require_tiled,
    row_means,
    widened,
)
from ascend_sim.arch.a2.high_level.norm_tilings import (
    FLOAT_BYTES,
    get_normalize_max_min_tmp_size,
)
from ascend_sim.arch.a2.high_level.patterns import ReducePattern
from ascend_sim.arch.a2.high_level.rows import (
    REALS,
    Rows,
    RowSteps,
    padded,
    pieces,
    require,
    require_blocks,
    row_steps,
)
from ascend_sim.arch.a2.high_level.scratch import call_name, carve, require_apart, require_scratch
from ascend_sim.arch.a2.selection.forms import await_result
from ascend_sim.arch.a2.table import cpp, struct
from ascend_sim.instructions.calls import I32, U32
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import require_same_type, require_type
from ascend_sim.layout.dtypes import float16, float32
from ascend_sim.layout.tensor import Tensor


@struct(constructors=[])
class NormalizeConfig(NamedTuple):
    """`a_length` is -1, or that of the call's `para`."""

    reduce_pattern: ReducePattern = ReducePattern.AR
    a_length: I32 = -1
    is_no_beta: bool = False
    is_no_gamma: bool = False
    is_only_output: bool = False


@struct(constructors=[])
class LayerNormConfig(NamedTuple):
    """Whether to leave out beta and gamma. Atlas A2 has the other two only as they are by default."""

    is_no_beta: bool = False
    is_no_gamma: bool = False
    is_only_output: bool = False
    is_output_rstd: bool = True


@struct(constructors=[])
class NormalizePara(NamedTuple):
    """The rows, their length, and that with padding."""

    a_length: U32 = 0
    r_length: U32 = 0
    r_length_with_padding: U32 = 0


@struct(constructors=[])
class LayerNormPara(NamedTuple):
    """The rows, their length, and that with padding."""

    a_length: U32 = 0
    r_length: U32 = 0
    r_length_with_padding: U32 = 0


cpp(
    """constexpr LayerNormConfig GetLayerNormNormalConfig() { return {}; }
constexpr NormalizeConfig GetNormalizeConfig(bool noBeta, bool noGamma)
{ return {ReducePattern::AR, -1, noBeta, noGamma}; }
constexpr LayerNormConfig LNCFG_NORM{};
constexpr NormalizeConfig NLCFG_NORM{}, NLCFG_NOBETA = GetNormalizeConfig(true, false);
constexpr NormalizeConfig NLCFG_NOGAMMA = GetNormalizeConfig(false, true);
constexpr NormalizeConfig NLCFG_NOOPT = GetNormalizeConfig(true, true);"""
)

_TEMPLATE = "template <typename U, typename T, bool is_reuse_source = false"
_SCALED = "Local<T> src, Local<U> gamma, Local<U> beta"


def _vectors(core: Issuer, src: Tensor, gamma: Tensor, beta: Tensor, config: Any) -> list[Tensor | None]:
    """gamma and beta, or None for one that is left out."""
    require_type(call_name(core), src.dtype, REALS)
    require(core, not config.is_only_output, "config.isOnlyOutput", True, "false")
    require(core, gamma or config.is_no_gamma, "config.isNoGamma", False, "true while gamma has no memory")
    require(core, beta or config.is_no_beta, "config.isNoBeta", False, "true while beta has no memory")
    vectors = [None if config.is_no_gamma else gamma, None if config.is_no_beta else beta]
    for vector in filter(None, vectors):
        require_type(f"{call_name(core)}'s gamma or beta", vector.dtype, dict.fromkeys((src.dtype, float32)))
    return vectors


def _require_shape(
    core: Issuer, dst: Tensor, src: Tensor, tmp: Tensor, para: Sequence[int], *rest: Tensor
) -> None:
    rows, valid, columns = para
    require_same_type(call_name(core), dst, src)
    for statistic in rest:
        require_type(f"{call_name(core)}'s mean or rstd", statistic.dtype, (float32,))
    require(core, rows > 0, "aLength", rows, "at least 1")
    require_blocks(core, "rLengthWithPadding", columns, src.dtype)
    require(core, 0 < valid <= columns, "rLength", valid, f"from 1 to rLengthWithPadding, {columns}")
    matrices = {"dst": dst.with_layout(rows * columns)}, {"src": src.with_layout(rows * columns)}
    used = min(tmp.size, FLOAT_BYTES * 2 * rows * columns)
    require_apart(core, *matrices, [tmp.with_layout(used)], in_place="right")


def _normalise(
    v: RowSteps,
    operands: Sequence[Tensor],
    vectors: Sequence[Tensor | None],
    epsilon: float,
    para: Sequence[int],
) -> None:
    (dst, rstd, mean, variance, src, tmp), (total, valid, columns) = operands, para
    narrow = [vector for vector in vectors if vector and vector.dtype == float16]
    step = max(1, min(total, tmp.size // FLOAT_BYTES // (2 * columns) - bool(narrow)))
    wide, values, *spare = carve(
        v.core, tmp, *[(step * columns, float32)] * 2, *[(columns, float32)] * len(narrow)
    )
    v.over(total).adds(rstd, variance, epsilon)
    v.invert_root(rstd, rstd, total, wide)
    gamma, beta = (x and widened(v, spare.pop() if x.dtype == float16 else x, x, valid) for x in vectors)
    x = Rows(wide, columns)
    for start, rows in pieces(total, step):
        size = rows * columns
        getattr(v.over(size), "cast" if src.dtype == float16 else "copy")(wide, src.element(start * columns))
        await_result(v.core)
        for name, statistic in (("sub", mean), ("mul", rstd)):
            v.each_held("duplicate", rows, columns, Rows(values, columns), scalars=statistic.element(start))
            getattr(v.over(size), name)(wide, wide, values)
        for row in range(rows):
            for name, vector in (("mul", gamma), ("add", beta)):
                if vector:
                    getattr(v.over(valid), name)(x.at(row), x.at(row), vector)
        getattr(v.over(size), "cast" if dst.dtype == float16 else "copy")(dst.element(start * columns), wide)


NORMALIZE = (
    f"{_TEMPLATE}, const NormalizeConfig& config = NLCFG_NORM> void Normalize(Local<T> dst, "
    f"Local<float> rstd, Local<float> mean, Local<float> variance, {_SCALED}, ?Local<uint8_t> tmp, "
    "float epsilon, const NormalizePara& para)"
)


@high_level(NORMALIZE, optional=["gamma", "beta"])
def normalize(
    core: Issuer,
    dst: Tensor,
    rstd: Tensor,
    mean: Tensor,
    variance: Tensor,
    src: Tensor,
    gamma: Tensor,
    beta: Tensor,
    tmp: Any = None,
    epsilon: float = 1e-5,
    para: NormalizePara = NormalizePara(),
    *,
    is_reuse_source: bool = False,
    config: NormalizeConfig = NormalizeConfig(),
) -> None:
    """rstd = 1 / √(variance + epsilon), and dst = (src - mean) × rstd × gamma + beta."""
    vectors, pattern = _vectors(core, src, gamma, beta, config), ReducePattern(config.reduce_pattern)
    require(core, pattern is ReducePattern.AR, "config.reducePattern", pattern.name, "AR")
    limit = f"-1, or para.aLength, which is {para.a_length}"
    require(core, config.a_length in (-1, para.a_length), "config.aLength", config.a_length, limit)
    _require_shape(core, dst, src, tmp, para, rstd, mean, variance)
    sizes = (gamma or src).dtype.itemsize, src.dtype.itemsize
    require_scratch(core, tmp, get_normalize_max_min_tmp_size(para[:2], *sizes)[1])
    with row_steps(core) as v:
        _normalise(v, (dst, rstd, mean, variance, src, tmp), vectors, epsilon, para)


LAYER_NORM = (
    f"{_TEMPLATE}, const LayerNormConfig& config = LNCFG_NORM> void LayerNorm(Local<T> dst, "
    f"Local<float> mean, Local<float> rstd, {_SCALED}, float epsilon, ?Local<uint8_t> tmp, "
    "const LayerNormPara& para, Tiling<LayerNormSeparateTiling> tiling)"
)


@high_level(LAYER_NORM, optional=["gamma", "beta"])
def layer_norm_rstd(
    core: Issuer,
    dst: Tensor,
    mean: Tensor,
    rstd: Tensor,
    src: Tensor,
    gamma: Tensor,
    beta: Tensor,
    epsilon: float = 1e-5,
    tmp: Any = None,
    para: LayerNormPara = LayerNormPara(),
    tiling: Any = None,
    *,
    is_reuse_source: bool = False,
    config: LayerNormConfig = LayerNormConfig(),
) -> None:
    """The form for [A, R], which gives each row's mean and 1 / √(variance + epsilon) in fp32."""
    vectors, (total, valid, columns) = _vectors(core, src, gamma, beta, config), para
    require(core, config.is_output_rstd, "config.isOutputRstd", False, "true on this chip")
    _require_shape(core, dst, src, tmp, para, mean, rstd)
    require_tiled(core, "aCurLength", tiling and tiling.a_cur_length)
    require(core, valid == tiling.r_length, "rLength", valid, f"the tiling's, which is {tiling.r_length}")
    require(core, total <= tiling.a_length, "aLength", total, f"at most the tiling's, {tiling.a_length}")
    sizes, step = ((gamma or src).dtype.itemsize, src.dtype.itemsize), min(total, tiling.a_cur_length)
    kept = FLOAT_BYTES * padded(total)
    require_scratch(core, tmp, kept + get_normalize_max_min_tmp_size(para[:2], *sizes)[1])
    variance, wide, copy = carve(core, tmp, (total, float32), *[(step * columns, float32)] * 2)
    x, to_fp32 = Rows(wide, columns), "cast" if src.dtype == float16 else "copy"
    with row_steps(core) as v:
        for start, rows in pieces(total, step):
            size, source, means = rows * columns, src.element(start * columns), mean.element(start)
            getattr(v.over(size), to_fp32)(wide, source)
            row_means(v, means, wide, x, rows, 1 / valid, copy, valid)
            await_result(core)
            getattr(v.over(size), to_fp32)(wide, source)
            v.each_held("sub", rows, valid, x, x, scalars=means)
            v.over(size).mul(wide, wide, wide)
            row_means(v, variance.element(start), wide, x, rows, 1 / valid, copy, valid)
        rest = tmp.element(kept).with_layout(tmp.size - kept)
        _normalise(v, (dst, rstd, mean, variance, src, rest), vectors, epsilon, para)
