"""Welford's running mean and variance, for a row that is too long for UB."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, NamedTuple

from ascend_sim.arch.a2.high_level.declaring import high_level, host
from ascend_sim.arch.a2.high_level.norm_steps import sum_rows, widened
from ascend_sim.arch.a2.high_level.norm_tilings import FLOAT_BYTES
from ascend_sim.arch.a2.high_level.rows import (
    BLOCK,
    REALS,
    STRIP,
    Rows,
    RowSteps,
    pieces,
    require,
    require_blocks,
    row_steps,
)
from ascend_sim.arch.a2.high_level.scratch import carve, require_apart, require_scratch
from ascend_sim.arch.a2.selection.forms import await_result
from ascend_sim.arch.a2.table import cpp, struct
from ascend_sim.arch.a2.vector.forms import Repeat
from ascend_sim.arch.a2.vector.lanes import REPEAT_BYTES
from ascend_sim.instructions.calls import U32
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import require_same_type, require_type
from ascend_sim.layout.dtypes import float32, int32
from ascend_sim.layout.layout import ceil_div
from ascend_sim.layout.tensor import Tensor

_SIZES = "uint32_t& most, uint32_t& least"


@struct()
class WelfordUpdateConfig(NamedTuple):
    """Whether the results past `ab_compute_length` are copies of the sources."""

    is_inplace: bool = False


@struct(constructors=[])
class WelfordUpdateParam(NamedTuple):
    """The vectors' length, how much of it has new samples, and 1 / the number of this call."""

    rn_length: U32 = 0
    ab_length: U32 = 0
    ab_compute_length: U32 = 0
    n_rec: float = 0


@struct(constructors=[])
class WelfordFinalizePara(NamedTuple):
    """The calls made, the vectors' length, the samples behind their head and their tail, and two inverses."""

    rn_length: U32 = 0
    ab_length: U32 = 0
    head_count: U32 = 0
    head_count_length: U32 = 0
    tail_count: U32 = 0
    tail_count_length: U32 = 0
    ab_rec: float = 0
    r_rec: float = 0


cpp("constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG = {false};")


@host(
    "void GetWelfordUpdateMaxMinTmpSize(Shape shape, uint32_t type_size, uint32_t mean_type_size, "
    f"bool is_reuse_source, bool is_inplace, {_SIZES})"
)
def get_welford_update_max_min_tmp_size(
    shape: Sequence[int],
    type_size: int,
    mean_type_size: int = 4,
    is_reuse_source: bool = False,
    is_inplace: bool = False,
) -> tuple[int, int]:
    """The most bytes of scratch that `welford_update` can use, and the least that it needs."""
    least = REPEAT_BYTES * (3 if type_size < FLOAT_BYTES else 1 if is_reuse_source else 2)
    return ceil_div(prod(shape), STRIP) * least, least


@host(
    f"void GetWelfordFinalizeMaxMinTmpSize(Shape shape, uint32_t type_size, bool is_reuse_source, {_SIZES})"
)
def get_welford_finalize_max_min_tmp_size(
    shape: Sequence[int], type_size: int = 4, is_reuse_source: bool = False
) -> tuple[int, int]:
    """The most bytes of scratch that `welford_finalize` can use, and the least that it needs."""
    return 2 * FLOAT_BYTES * (STRIP + max(STRIP, prod(shape))), 4 * REPEAT_BYTES


UPDATE = (
    "template <typename T, typename U, bool is_reuse_source = false, "
    "const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG> "
    "void WelfordUpdate(Local<U> mean, Local<U> variance, Local<U> in_mean, Local<U> in_variance, "
    "Local<T> src, ?Local<uint8_t> tmp, const WelfordUpdateParam& para)"
)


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
    require_type("WelfordUpdate", src.dtype, REALS)
    require_type("WelfordUpdate's mean", mean.dtype, (float32,))
    require_same_type("WelfordUpdate", mean, variance, in_mean, in_variance)
    length, count = para.ab_length, para.ab_compute_length
    require(core, para.rn_length == 1, "rnLength", para.rn_length, "1")
    require_blocks(core, "abLength", length, src.dtype)
    require(core, 0 < count <= length, "abComputeLength", count, f"from 1 to abLength, {length}")
    least = get_welford_update_max_min_tmp_size((count,), src.dtype.itemsize, 4, is_reuse_source)[1]
    require_scratch(core, tmp, least, fits=tmp.size >= least)
    step = tmp.size // least * STRIP
    parts = [
        x.with_layout(min(step, count))
        for x in carve(core, tmp, *[(step, float32)] * (least // REPEAT_BYTES))
    ]
    outputs, inputs = (
        {role: each.with_layout(count) for role, each in group.items()}
        for group in (
            {"mean": mean, "variance": variance},
            {"inputMean": in_mean, "inputVariance": in_variance},
        )
    )
    # Kernels keep one mean and one variance, and update them in place.
    require_apart(core, outputs, inputs, parts, in_place="allowed")
    require_apart(core, outputs, {"src": src.with_layout(count)}, parts)
    with row_steps(core) as v:
        if config.is_inplace and count < length:
            kept = count - count % BLOCK
            for result, source in ((mean, in_mean), (variance, in_variance)):
                v.over(length - kept).copy(result.element(kept), source.element(kept))
        for start, size in pieces(count, step):
            new, squares, old, old_squares, x = (
                t.element(start) for t in (mean, variance, in_mean, in_variance, src)
            )
            distance, moved = parts[-2] if len(parts) > 1 else x, parts[-1]
            x = widened(v, parts[0], x, size)
            v.over(size).sub(distance, x, old)
            v.muls(moved, distance, para.n_rec)
            v.add(new, moved, old)
            # The same difference, for a source that is overwritten by now.
            v.sub(moved, *((x, new) if len(parts) > 1 else (distance, moved)))
            v.mul(distance, distance, moved)
            v.add(squares, distance, old_squares)


def _total(v: RowSteps, sums: Tensor, length: int, step: int, terms: Callable[[int, int], Tensor]) -> None:
    """sums[0] = the sum of what `terms` leaves for each piece. `sums` is a strip."""
    used = 0
    for start, size in pieces(length, step):
        if used == STRIP:
            v.total(sums, sums, used, sums)
            used = 1
        work = Rows(terms(start, size), size)
        sum_rows(v, [sums.element(used)], work, 1, size)
        used += 1
    v.total(sums, sums, used, sums)


@high_level(
    "template <bool is_reuse_source = false> void WelfordFinalize(Local<float> mean, Local<float> variance, "
    "Local<float> in_mean, Local<float> in_variance, ?Local<int32_t> counts, ?Local<uint8_t> tmp, "
    "const WelfordFinalizePara& para)"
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
) -> None:
    """Join `welford_update`'s vectors into one mean and one variance, each at the start of a block of zeros.

    `counts` has the number of samples behind each element. Without it, `para` says that.
    """
    require_type("WelfordFinalize", mean.dtype, (float32,))
    require_same_type("WelfordFinalize", mean, variance, in_mean, in_variance)
    length, head, tail = para.ab_length, para.head_count_length, para.tail_count_length
    require_blocks(core, "abLength", length, float32)
    if counts:
        require_type("WelfordFinalize's counts", counts.dtype, (int32,))
    else:
        limit = f"abLength, which is {length}"
        require(core, head + tail == length, "headCountLength + tailCountLength", head + tail, limit)
        require(core, para.tail_count or not tail, "tailCountLength", tail, "0 when tailCount is")
    least = get_welford_finalize_max_min_tmp_size((length,))[1]
    require_scratch(core, tmp, least, fits=tmp.size >= least)
    step = (tmp.size // (2 * REPEAT_BYTES) - 1) * STRIP
    means, variances, a, b = carve(core, tmp, *[(STRIP, float32)] * 2, *[(step, float32)] * 2)
    outputs = {"mean": mean.with_layout(BLOCK), "variance": variance.with_layout(BLOCK)}
    inputs = {"inputMean": in_mean.with_layout(length), "inputVariance": in_variance.with_layout(length)}
    used = [means, variances, *(part.with_layout(min(step, length)) for part in (a, b))]
    require_apart(core, outputs, inputs, used, in_place="right")

    def weighted(dst: Tensor, src: Tensor, start: int, size: int) -> None:
        """dst = src × each element's number of samples."""
        if counts:
            v.over(size).cast(dst, counts.element(start))
            v.mul(dst, dst, src)
            return
        v.over(size).muls(dst, src, para.tail_count if tail else para.rn_length)
        if tail and start < head:
            v.over(min(size, head - start)).muls(dst, src, para.head_count)

    def mean_terms(start: int, size: int) -> Tensor:
        if counts or tail:
            weighted(a, in_mean.element(start), start, size)
            v.over(size).muls(a, a, para.r_rec)
        else:
            v.over(size).muls(a, in_mean.element(start), para.ab_rec)
        return a

    def variance_terms(start: int, size: int) -> Tensor:
        v.each_held("duplicate", 1, size, Rows(a, size), scalars=means)
        v.sub(b, in_mean.element(start), a)
        v.mul(a, b, b)
        weighted(b, a, start, size)
        v.over(size).add(a, in_variance.element(start), b)
        v.muls(b, a, para.r_rec)
        return b

    with row_steps(core) as v:
        _total(v, means, length, step, mean_terms)
        await_result(core)
        _total(v, variances, length, step, variance_terms)
        for result, total in ((mean, means), (variance, variances)):
            v.over(BLOCK).duplicate(result, 0)
            v.lanes(1).copy(result, total, Repeat(1))
