"""Normalize, the LayerNorm for [A, R], and Welford's running mean and variance. They also take bf16."""

# ruff: noqa: B008  # the defaults are named tuples

from typing import Any, NamedTuple

import numpy as np

from ascend_sim.arch.a2.high_level import normalize as inherited
from ascend_sim.arch.a2.high_level.normalize import (
    LayerNormConfig,
    LayerNormPara,
    NormalizeConfig,
    NormalizePara,
)
from ascend_sim.arch.a2.high_level.patterns import ReducePattern
from ascend_sim.arch.a2.high_level.rows import require, require_blocks
from ascend_sim.arch.a2.high_level.scratch import call_name
from ascend_sim.arch.a2.high_level.welford import UPDATE, WelfordUpdateConfig, WelfordUpdateParam
from ascend_sim.arch.ascend950.high_level.composite import (
    Formula,
    Mix,
    Shaped,
    high_level,
    issue_composite,
    shaped,
)
from ascend_sim.arch.ascend950.high_level.patterns import folded, mean_of, time_of_rows
from ascend_sim.arch.ascend950.table import cpp, struct
from ascend_sim.arch.ascend950.vector.loops import in_turn
from ascend_sim.instructions.base import Timing
from ascend_sim.instructions.calls import U32
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import require_same_type, require_type
from ascend_sim.layout.dtypes import FLOATS, float32, int32
from ascend_sim.layout.layout import round_up
from ascend_sim.layout.tensor import Tensor

Values = np.ndarray
_LANES = 64


@struct(constructors=[])
class WelfordFinalizePara(NamedTuple):
    """The calls made, the vectors' length, the samples behind their head and tail, and three inverses."""

    rn_length: U32 = 0
    ab_length: U32 = 0
    head_count: U32 = 0
    head_count_length: U32 = 0
    tail_count: U32 = 0
    tail_count_length: U32 = 0
    ab_rec: float = 0
    r_rec: float = 0
    r_rec_with_correction: float = 0


cpp(
    "struct WelfordFinalizeConfig {\n"
    "    constexpr WelfordFinalizeConfig(bool corrects) : isCorrection(corrects) {}\n"
    "    bool isCorrection;\n};\nconstexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG = {false};"
)


def _matrices(
    core: Issuer, tensors: tuple[Tensor, ...], para: tuple[int, ...], config: Any
) -> tuple[Shaped, dict[str, Shaped]]:
    """dst, and the sources that both calls have."""
    (dst, src, gamma, beta), (rows, valid, pitch), name = tensors, para, call_name(core)
    require_type(name, src.dtype, FLOATS)
    require_same_type(name, dst, src)
    require(core, not config.is_only_output, "config.isOnlyOutput", True, "false")
    require(core, rows > 0, "aLength", rows, "at least 1")
    if rows > 1:  # no other row starts after a single one
        require_blocks(core, "rLengthWithPadding", pitch, src.dtype)
    require(core, 0 < valid <= pitch, "rLength", valid, f"from 1 to rLengthWithPadding, {pitch}")
    sources = {"src": shaped(src, rows, valid, pitch=pitch)}
    for role, vector, is_left_out in (
        ("gamma", gamma, config.is_no_gamma),
        ("beta", beta, config.is_no_beta),
    ):
        if not is_left_out:
            require(
                core,
                vector is not None,
                f"config.isNo{role.title()}",
                False,
                f"true while {role} has no memory",
            )
            require_type(f"{name}'s {role}", vector.dtype, dict.fromkeys((src.dtype, float32)))
            sources[role] = shaped(vector, 1, valid)
    return shaped(dst, rows, valid, pitch=pitch), sources


def _normalised(
    has_gamma: bool, mean: Values, variance: Values, src: Values, *rest: Any
) -> tuple[Values, Values]:
    *vectors, epsilon = rest
    rstd = (1 / np.sqrt((variance + epsilon).astype(np.float64))).astype(float32)
    result = (src.astype(float32) - mean) * rstd
    if has_gamma:
        result = result * vectors.pop(0).astype(float32)
    return (result + vectors[0].astype(float32) if vectors else result), rstd


def _layer_norm(has_gamma: bool, gives_rstd: bool, src: Values, *rest: Any) -> tuple[Values, ...]:
    mean = mean_of(1, src.astype(float32))
    variance = mean_of(1, np.square(src.astype(float32) - mean))
    result, rstd = _normalised(has_gamma, mean, variance, src, *rest)
    return result, mean, rstd if gives_rstd else variance


def _time_to_normalise(src: Tensor, rows: int, columns: int, vectors: int) -> Timing:
    steps = 3 + vectors + 2 * (src.dtype != float32)
    return Mix(steps, steps, accesses=2 + vectors).timing(rows * round_up(columns, _LANES))


@high_level(inherited.NORMALIZE, optional=["gamma", "beta"], by_element=["rstd", "mean", "variance"])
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
    pattern, (rows, valid, _) = ReducePattern(config.reduce_pattern), para
    require(core, pattern is ReducePattern.AR, "config.reducePattern", pattern.name, "AR")
    result, sources = _matrices(core, (dst, src, gamma, beta), para, config)
    issue_composite(
        core,
        Formula(_normalised, ("gamma" in sources,)),
        in_turn(
            [Mix(12, 10, divides=2).timing(rows), _time_to_normalise(src, rows, valid, len(sources) - 1)]
        ),
        {"dst": result, "rstd": shaped(rstd, rows, 1)},
        {"mean": shaped(mean, rows, 1), "variance": shaped(variance, rows, 1), **sources},
        [np.float32(epsilon)],
        in_place="allowed",
    )


@high_level(inherited.LAYER_NORM, optional=["gamma", "beta"], by_element=["mean", "rstd"])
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
    """The form for [A, R]. It gives each row's mean, and 1 / √(variance + epsilon) or else the variance."""
    (result, sources), (rows, valid, _) = _matrices(core, (dst, src, gamma, beta), para, config), para
    issue_composite(
        core,
        Formula(_layer_norm, ("gamma" in sources, config.is_output_rstd)),
        in_turn([*[time_of_rows(rows, valid)] * 2, _time_to_normalise(src, rows, valid, len(sources) - 1)]),
        {"dst": result, "mean": shaped(mean, rows, 1), "rstd": shaped(rstd, rows, 1)},
        sources,
        [np.float32(epsilon)],
    )


def _updated(mean: Values, squares: Values, src: Values, inverse_count: Values) -> tuple[Values, Values]:
    distance = src.astype(float32) - mean
    moved = mean + distance * inverse_count
    return moved, squares + distance * (src.astype(float32) - moved)


def _same(*sources: Values) -> tuple[Values, ...]:
    return sources


@high_level(UPDATE)
def welford_update(
    core: Issuer,
    mean: Tensor,
    variance: Tensor,
    in_mean: Tensor,
    in_variance: Tensor,
    src: Tensor,
    tmp: Any = None,
    para: WelfordUpdateParam = WelfordUpdateParam(),
    *,
    is_reuse_source: bool = False,
    config: WelfordUpdateConfig = WelfordUpdateConfig(),
) -> None:
    """Take one more sample into each element's mean, and into its sum of squared distances from that."""
    require_type("WelfordUpdate", src.dtype, FLOATS)
    require_type("WelfordUpdate's mean", mean.dtype, (float32,))
    require_same_type("WelfordUpdate", mean, variance, in_mean, in_variance)
    length, count = para.ab_length, para.ab_compute_length
    require(core, para.rn_length == 1, "rnLength", para.rn_length, "1")
    require(core, 0 < count <= length, "abComputeLength", count, f"from 1 to abLength, {length}")
    results, sources = (
        {"mean": mean, "variance": variance},
        {"inputMean": in_mean, "inputVariance": in_variance},
    )
    parts = [(Formula(_updated), Mix(7, 6, accesses=5), 0, count, {"src": src}, [np.float32(para.n_rec)])]
    if config.is_inplace and count < length:
        parts.append((Formula(_same), Mix(1, 1, accesses=4), count, length - count, {}, []))
    for formula, mix, first, size, more, scalars in parts:
        written, read = (
            {role: shaped(x.element(first), size) for role, x in each.items()}
            for each in (results, sources | more)
        )
        issue_composite(core, formula, mix.timing(size), written, read, scalars, in_place="allowed")


def _joined(
    para: WelfordFinalizePara, corrects: bool, means: Values, squares: Values, *given: Values
) -> tuple[Values, Values]:
    counts = np.full(para.ab_length, para.tail_count if para.tail_count_length else para.rn_length, float32)
    if given:
        counts = given[0].astype(float32)
    elif para.tail_count_length:
        counts[: para.head_count_length] = para.head_count
    is_even = not given and not para.tail_count_length
    mean = folded(
        np.add, 0, means * np.float32(para.ab_rec) if is_even else means * counts * np.float32(para.r_rec)
    )
    scale = np.float32(para.r_rec_with_correction if corrects else para.r_rec)
    return mean, folded(np.add, 0, (squares + np.square(means - mean) * counts) * scale)


@high_level(
    "template <bool is_reuse_source = false, const WelfordFinalizeConfig& Config = WFFINALIZE_DEFAULT_CFG, "
    "bool corrects = Config.isCorrection> void WelfordFinalize(Local<float> mean, Local<float> variance, "
    "Local<float> in_mean, Local<float> in_variance, ?Local<int32_t> counts, ?Local<uint8_t> tmp, "
    "const WelfordFinalizePara& para)",
    by_element=["mean", "variance"],
)
def welford_finalize(
    core: Issuer,
    mean: Tensor,
    variance: Tensor,
    in_mean: Tensor,
    in_variance: Tensor,
    tmp: Any = None,
    para: WelfordFinalizePara = WelfordFinalizePara(),
    *,
    counts: Tensor | None = None,
    is_reuse_source: bool = False,
    corrects: bool = False,
) -> None:
    """Join `welford_update`'s vectors into one mean and one variance.

    `counts` has the number of samples behind each element. Without it, `para` says that.
    """
    require_type("WelfordFinalize", mean.dtype, (float32,))
    require_same_type("WelfordFinalize", mean, variance, in_mean, in_variance)
    length, sources = para.ab_length, {"inputMean": in_mean, "inputVariance": in_variance}
    require(core, length > 0, "abLength", length, "at least 1")
    if counts:
        require_type("WelfordFinalize's counts", counts.dtype, (int32,))
        sources["counts"] = counts
    issue_composite(
        core,
        Formula(_joined, (para, corrects)),
        in_turn([Mix(4, 4, accesses=3).timing(length), time_of_rows(1, length)] * 2),
        {"mean": shaped(mean, 1), "variance": shaped(variance, 1)},
        {role: shaped(each, length) for role, each in sources.items()},
        in_place="allowed",
    )
