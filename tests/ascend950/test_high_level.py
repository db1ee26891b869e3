"""The high-level calls that run in registers, against NumPy and the standard library in float64."""

import math
from pathlib import Path

import numpy as np
import pytest
from support.adhoc import assert_silent, on_vector_unit, run_adhoc

import ascend_sim as sim
from ascend_sim.arch.a2.high_level.normalize import (
    LayerNormConfig,
    LayerNormPara,
    NormalizeConfig,
    NormalizePara,
)
from ascend_sim.arch.a2.high_level.patterns import ReducePattern
from ascend_sim.arch.a2.high_level.welford import WelfordUpdateParam
from ascend_sim.arch.ascend950.high_level.philox import PhiloxRandomParams
from ascend_sim.lang import HardEvent, MrgSort4Info, MrgSortSrcList, bfloat16, float16, float32

SOC = "Ascend950PR_9589"
COUNT = 200
# Random123's known answers for ten rounds, with a key and a counter of all zeros, and of all ones.
OF_ZEROS = [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
OF_ONES = [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]


def numbers(low, high, dtype=float32, count=COUNT, seed=0):
    return np.random.default_rng(seed).uniform(low, high, count).astype(dtype)


def call(name, *arrays, out=None, **options):
    def operation(core, dst, *sources):
        getattr(core, name)(dst, *sources, **options)

    return on_vector_unit(operation, *arrays, out=out, soc=SOC)


def gelu(x):
    return x / 2 * (1 + math.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def digamma(x):
    return (math.lgamma(x + 1e-6) - math.lgamma(x - 1e-6)) / 2e-6


OF_ONE = {
    **{
        name: (getattr(math, name), -1.4, 1.4)
        for name in ["sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "asinh", "erf", "erfc"]
    },
    **{name: (getattr(math, name), -0.9, 0.9) for name in ("asin", "acos", "atanh")},
    **{name: (getattr(math, name), 1.1, 50) for name in ("acosh", "log", "log2", "log10", "lgamma")},
    **{name: (getattr(math, name), -9, 9) for name in ("floor", "ceil", "trunc")},
    **dict.fromkeys(("round", "rint"), (round, -9, 9)),
    "frac": (lambda x: math.modf(x)[0], -9, 9),
    "sign": (np.sign, -9, 9),
    "digamma": (digamma, -0.9, -0.1),
    "sigmoid": (lambda x: 1 / (1 + math.exp(-x)), -6, 6),
    "silu": (lambda x: x / (1 + math.exp(-x)), -2, 6),
    "gelu": (gelu, -1, 6),
    "faster_gelu": (lambda x: x / (1 + math.exp(-1.702 * x)), -1, 6),
}
OF_TWO = {
    "power": math.pow,
    "hypot": math.hypot,
    "fmod": math.fmod,
    "ge_glu": lambda x, y: x * gelu(y),
    "re_glu": lambda x, y: x * y,
}


def assert_close(got, want):
    precision = {float32: 2e-6, float16: 2e-3, bfloat16: 1.6e-2}[got.dtype]
    np.testing.assert_allclose(got.astype(float), want, rtol=precision, atol=precision / 4)


@pytest.mark.parametrize("dtype", [float16, float32])
@pytest.mark.parametrize("name", [*OF_ONE, *OF_TWO])
def test_a_function(name, dtype):
    function, low, high = OF_ONE.get(name) or (OF_TWO[name], 0.5, 3)
    arrays = [numbers(low, high, dtype, seed=seed) for seed in range(1 + (name in OF_TWO))]
    assert_close(call(name, *arrays, count=COUNT), list(map(function, *(x.tolist() for x in arrays))))


def test_the_precise_algorithms_keep_what_the_plain_ones_lose():
    tiny, large = numbers(1e-6, 1e-5), numbers(1e9, 2e9)
    for name, arrays, want in (("tanh", [tiny], tiny), ("fmod", [large, tiny + 3], np.fmod(large, tiny + 3))):
        np.testing.assert_allclose(call(name, *arrays, is_precise=True), want, rtol=2e-7)
        assert not np.allclose(call(name, *arrays), want, rtol=1e-4, atol=0)


def test_powers_of_integers():
    bases, exponents = np.array([[3, -2, -1, 1, 5, 0, 7, 2], [4, 3, -3, -2, -1, 0, 12, 31]], np.int32)
    assert call("power", bases, exponents).tolist() == [81, -8, -1, 1, 0, 1, 7**12 % 2**32, -(2**31)]


@pytest.mark.parametrize(
    "name", ["bitwise_and", "bitwise_or", "bitwise_xor", "logical_and", "logical_or", "logical_xor"]
)
def test_bits_and_truths(name):
    x, y = (numbers(-2, 3, np.int64, seed=seed) for seed in range(2))
    out = (COUNT, np.uint8 if "logical" in name else np.int64)
    assert (call(name, x, y, out=out) == getattr(np, name)(x, y)).all()


@pytest.mark.parametrize("name", ["is_nan", "is_inf", "is_finite"])
def test_what_a_number_is(name):
    x = np.array([0, np.inf, -np.inf, np.nan, 1e38], float32)
    assert (call(name, x, out=(5, np.uint8)) == getattr(np, name.replace("_", ""))(x)).all()


@pytest.mark.parametrize("is_padded", [False, True])
@pytest.mark.parametrize("pattern", [ReducePattern.AR, ReducePattern.RA])
@pytest.mark.parametrize(
    ("name", "dtype"),
    [("sum", float32), ("sum", np.int64), ("mean", float32), ("max", bfloat16), ("min", np.int8)],
)
def test_a_reduction_by_pattern(name, dtype, pattern, is_padded):
    matrix = numbers(1, 99, dtype, 11 * (96 if is_padded else 93)).reshape(11, -1)
    want = getattr(np, name)(matrix[:, :93].astype(float), axis=int(pattern is ReducePattern.AR))
    options = {"shape": (11, 93), "src_inner_pad": is_padded, "pattern": pattern}
    got = call(f"reduce_{name}_by_pattern", matrix.ravel(), out=(len(want), dtype), **options)
    np.testing.assert_allclose(got.astype(float), want, rtol=3e-7)


@pytest.mark.parametrize("reuses", [False, True])
def test_a_reduction_that_may_reuse_its_source_spoils_it(reuses):
    def operation(core, dst, src):
        sums = core.ub.alloc(64, float32)
        core.reduce_sum_by_pattern(
            sums, src, shape=(16, 64), pattern=ReducePattern.RA, is_reuse_source=reuses
        )
        core.copy(dst, src)

    x = numbers(0, 1, count=1024)
    assert (on_vector_unit(operation, x, soc=SOC) == x).all() != reuses


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, bfloat16, float32])
@pytest.mark.parametrize("descends", [False, True])
def test_a_sort_is_stable(dtype, descends):
    x = numbers(0 if dtype == np.uint8 else -20, 20, np.int64).astype(dtype)

    def operation(core, places, src):
        core.sort_by_config(core.ub.alloc(COUNT, dtype), src, dst_indices=places, descends=descends)

    want = sorted(range(COUNT), key=lambda place: float(x[place]), reverse=descends)
    assert on_vector_unit(operation, x, out=(COUNT, np.uint32), soc=SOC).tolist() == want


@pytest.mark.parametrize("size", [3871, 3872])
def test_a_sort_needs_its_scratch(size):
    async def aiv(core, gm):
        dst, src, places = (core.ub.alloc(COUNT, dtype) for dtype in (float32, float32, np.uint32))
        core.duplicate(src, 1)
        core.sort_by_config(dst, src, core.ub.alloc(size, np.uint8), dst_indices=places)

    assert [found.kind for found in run_adhoc(aiv=aiv, soc=SOC).diagnostics] == ["small_scratch"] * (
        size < 3872
    )


def test_philox_gives_the_published_numbers_and_counts_with_a_carry():
    def made(size, **options):
        def operation(core, dst, _):
            core.philox_random(dst, rounds=10, **options)

        return on_vector_unit(operation, numbers(0, 1), out=(size, np.uint32), soc=SOC).tolist()

    ones, zeros = [2**32 - 1] * 4, [0] * 4
    assert made(4, key=ones[:2], counter=ones, count=4) == OF_ONES
    assert made(8, key=zeros[:2], counter=ones, count=8)[4:] == OF_ZEROS
    whole = np.reshape(made(24, key=(1, 2), counter=zeros, count=24), (3, 8))
    assert (
        made(12, key=(1, 2), counter=zeros, params=PhiloxRandomParams(8, 3, 4))
        == whole[:, :4].ravel().tolist()
    )


@pytest.mark.parametrize("dtype", [bfloat16, float32])
def test_a_layer_norm_leaves_out_the_padding(dtype):
    x, gamma = numbers(-3, 5, dtype, 4 * 48), numbers(0.5, 2, count=48)

    def operation(core, dst, x, gamma):
        mean, rstd = (core.ub.alloc(8, float32) for _ in range(2))
        para, config = LayerNormPara(4, 45, 48), LayerNormConfig(is_no_beta=True)
        core.layer_norm_rstd(dst, mean, rstd, x, gamma, None, 1e-3, para=para, config=config)

    rows = x.reshape(4, 48)[:, :45].astype(float)
    want = (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + 1e-3) * gamma[:45]
    assert_close(on_vector_unit(operation, x, gamma, fill=x, soc=SOC).reshape(4, 48)[:, :45], want)


def test_one_row_is_normalised_by_statistics_inside_a_block():
    x, statistics = numbers(-3, 5, count=45), numbers(0.5, 2, count=8)

    def operation(core, dst, x, statistics):
        given, config = (statistics[1:], statistics[2:]), NormalizeConfig(is_no_beta=True, is_no_gamma=True)
        rstd = core.ub.alloc(8, float32)[3:]
        core.normalize(dst, rstd, *given, x, None, None, para=NormalizePara(1, 45, 45), config=config)

    want = (x.astype(float) - statistics[1]) / np.sqrt(float(statistics[2]) + 1e-5)
    assert_close(on_vector_unit(operation, x, statistics, soc=SOC), want)


def test_a_sort_puts_a_nan_beyond_the_infinity_of_its_sign():
    scores = numbers(-3, 5, count=64)
    scores[[3, 40, 9, 50]] = np.copysign(np.nan, -1), -np.inf, np.inf, np.nan

    def operation(core, dst, scores, indices):
        core.sort32(runs := core.ub.alloc(128, float32), scores, indices, 2)
        lists = MrgSortSrcList(runs, runs[64:], runs, runs)
        core.mrg_sort(dst.reinterpret_cast(float32), lists, MrgSort4Info((32, 32, 0, 0), False, 3))

    order = on_vector_unit(operation, scores, np.arange(64, dtype=np.uint32), out=(128, np.uint32), soc=SOC)
    finite = [at for at in np.argsort(-scores) if np.isfinite(scores[at])]
    assert order[1::2].tolist() == [50, 9, *finite, 40, 3]


@pytest.mark.parametrize("dtype", [float16, float32])
def test_extract_writes_one_index_for_each_score(dtype):
    scores = numbers(-3, 5, dtype, count=32)

    def operation(core, order, scores, indices):
        core.sort32(records := core.ub.alloc(256 // dtype.itemsize, dtype), scores, indices, 1)
        core.extract(scores, order, records, 1)

    indices, marked = np.arange(32, dtype=np.uint32), np.full(64, 99, np.uint32)
    order = on_vector_unit(operation, scores, indices, out=(64, np.uint32), fill=marked, soc=SOC)
    assert order.tolist() == [*np.argsort(-scores, kind="stable"), *[99] * 32]


def test_welford_keeps_the_squared_distances():
    x = numbers(-3, 5, count=5 * 64)

    def operation(core, squares, x):
        mean = core.ub.alloc(64, float32)
        core.duplicate(mean, 0)
        core.duplicate(squares, 0)
        for turn in range(5):
            para = WelfordUpdateParam(1, 64, 64, 1 / (turn + 1))
            core.welford_update(mean, squares, mean, squares, x[64 * turn :], para=para)

    assert_close(
        on_vector_unit(operation, x, out=(64, float32), soc=SOC), 5 * x.reshape(5, 64).astype(float).var(0)
    )


@pytest.mark.parametrize("takes_junk", [False, True])
def test_where_passes_on_only_the_junk_that_it_takes(takes_junk):
    async def aiv(core, gm):
        dst, junk, truths = (
            core.ub.alloc(64, float32),
            core.ub.alloc(64, float32),
            core.ub.alloc(64, np.uint8),
        )
        core.duplicate(truths, int(takes_junk))
        core.where(dst, junk, 1.0, truths)
        core.signal(HardEvent.V_MTE3)
        core.data_copy(gm.out, dst)

    result = run_adhoc(aiv=aiv, outputs={"out": (64, float32)}, soc=SOC)
    assert [found.kind for found in result.diagnostics] == ["uninitialised"] * takes_junk


def test_their_time_is_called_an_estimate():
    async def aiv(core, gm):
        core.erf(*(core.ub.alloc(16384, float32) for _ in range(2)))

    assert "high-level calls" in str(run_adhoc(aiv=aiv, soc=SOC, timing_only=True))


def test_the_forms_of_cpp():
    x, y = given = numbers(-2, 2, count=128).reshape(2, 64)
    x[3] = 0
    kernel = sim.compile(Path(__file__).with_name("programs") / "high_level.asc", soc=SOC)
    result = kernel.run(given, sim.Output((16, 64), float32))
    assert_silent(result)
    got, (x, y) = result.outputs["results"], given.astype(float)
    assert got[10].view(np.uint32)[:4].tolist() == OF_ZEROS
    rows = [np.sin(x), np.tanh(x), 2**x, np.minimum(np.maximum(x, -0.5), y), np.where(x, y, 7), [0]]
    rows += [-np.sort(-x), np.argsort(-x), np.repeat(x[:10].reshape(2, 1, 5), 4, 1).ravel()]
    rows += [x[:40].reshape(8, 5).sum(1), None, x * y + x, [x.mean()], [x.var(ddof=1)]]
    rows += [np.fmod(x, y), np.where(x, y, 7)]
    for row, want in zip(got, rows, strict=True):
        if want is not None:
            assert_close(row, [*want, *[0] * (64 - len(want))])
