"""The fixpipe's conversions, its three layouts, and its way into the UBs."""

import ml_dtypes
import numpy as np
import pytest
from support.adhoc import assert_reported, assert_silent
from support.cube_950 import assert_refused, product_in_l0c, run_cube, typed, whole_numbers

from ascend_sim.lang import (
    CFG_COLUMN_MAJOR,
    CFG_NZ,
    CFG_ROW_MAJOR,
    FixpipeParamsArch3510,
    FixpipeParamsV220,
    HardEvent,
    Nz2DnParams,
    Nz2NdParams,
    Pipe,
    QuantMode_t,
    bfloat16,
    column_major,
    decoded,
    float16,
    float32,
    fp8_e4m3,
    hifloat8,
    int8,
    row_major,
    uint8,
    uint64,
)

M, N, K = 32, 64, 32
A, B = whole_numbers((M, K)), whole_numbers((K, N), 1)
C = A @ B


def stored(store, size, dtype, source=float16, more=None, **options):
    inputs = {"a": typed(A, source), "b": typed(B, source), "out": np.zeros(size * dtype.itemsize, uint8)}

    async def aic(core, gm):
        gm.out = gm.out.with_layout(size, dtype)
        store(core, gm, product_in_l0c(core, gm.a, gm.b))
        core.dump(gm.out, "out")

    result = run_cube(aic, inputs | (more or {}), **options)
    return result, result.dumps["out"]["aic0"][0] if result.dumps else None


def nearest_hifloat8(values):
    """Ties go away from zero."""
    levels = decoded(np.arange(256, dtype=uint8), hifloat8)
    levels = np.array(sorted(levels[np.isfinite(levels)], key=abs, reverse=True))
    return levels[np.abs(values[..., None] - levels).argmin(axis=-1)]


MODES = {
    "QF322F32_PRE": (float16, float32, lambda x: x),
    "QF322F16_PRE": (float16, float16, lambda x: x.astype(float16)),
    "QF322BF16_PRE": (float16, bfloat16, lambda x: x.astype(bfloat16)),
    "QS322BF16_PRE": (int8, bfloat16, lambda x: x.astype(bfloat16)),
    "QF322FP8_PRE": (float16, fp8_e4m3, lambda x: x.astype(ml_dtypes.float8_e4m3fn)),
    "QF322HIF8_PRE": (float16, hifloat8, nearest_hifloat8),
    "REQ8": (int8, int8, lambda x: np.clip(np.rint(x), -128, 127)),
}


@pytest.mark.parametrize("by_column", [False, True], ids=["one scale", "a scale for each column"])
@pytest.mark.parametrize("name", MODES)
def test_a_conversion_scales_by_the_top_19_bits_and_rounds(name, by_column):
    source, target, rounded = MODES[name]
    scales = (np.linspace(0.3, 2.9, N) if by_column else np.full(N, 0.7)).astype(float32)
    # Bit 36 asks Atlas A2 for a shift, and means nothing here. Bit 46 asks for int8.
    words = scales.view(np.uint32).astype(uint64) | uint64.type(1 << 36 | 1 << 46)
    params = FixpipeParamsArch3510(N, M, M, N, QuantMode_t["V" * by_column + name], int(words[0]))

    def store(core, gm, c):
        table = core.l1.alloc(N, uint64)
        core.data_copy(table, gm.words)
        core.signal(HardEvent.MTE2_FIX)
        core.fixpipe(gm.out, c, *[table] * by_column, params)

    result, got = stored(store, M * N, target, source, {"words": words})
    assert_silent(result)
    want = rounded(C.astype(float32) * (scales.view(np.uint32) & 0xFFFFE000).view(float32))
    got = decoded(got) if target in (fp8_e4m3, hifloat8) else got
    np.testing.assert_array_equal(got.astype(float32).reshape(M, N), want.astype(float32))


@pytest.mark.parametrize("overflows", [0, 1])
def test_fp8_saturates_as_the_control_register_says(overflows):
    def store(core, gm, c):
        core.set_ctrl_spr(overflows, start_bit=48, end_bit=48)
        core.fixpipe(gm.out.with_layout(row_major(M, N)), c, scale=64.0)

    got = decoded(stored(store, M * N, fp8_e4m3)[1]).reshape(M, N)[np.abs(C) > 8]
    np.testing.assert_array_equal(got, np.sign(C[np.abs(C) > 8]) * (np.nan if overflows else 448))


def test_the_older_chip_names_this_one_for_a_new_mode():
    async def aic(core, gm):
        params = FixpipeParamsV220(16, 16, 16, 16, QuantMode_t.QF322F32_PRE)
        core.fixpipe(gm.y, core.l0c.alloc(256, float32), params)

    assert_refused(run_cube(aic, None, soc="Ascend910B1"), "belongs to Ascend 950")


@pytest.mark.parametrize(
    ("config", "matrices", "stride", "place"),
    [
        (CFG_ROW_MAJOR, Nz2NdParams(2, 64, 1000), 40, lambda i, r, c: (1000 * i + 40 * r + c, r, 32 * i + c)),
        (
            CFG_COLUMN_MAJOR,
            Nz2DnParams(2, 64, 900, 2),
            20,
            lambda i, r, c: (900 * i + 20 * c + r, 2 * r, 32 * i + c),
        ),
        (CFG_NZ, None, 400, lambda i, r, c: (c // 16 * 400 + 16 * r + c % 16, r, c)),
    ],
    ids=["NZ2ND", "NZ2DN", "NZ"],
)
def test_a_layout_follows_the_manuals_loop(config, matrices, stride, place):
    params = FixpipeParamsArch3510(32, 13, M, stride, params=matrices)
    result, got = stored(lambda core, gm, c: core.fixpipe(gm.out, c, params, config=config), 2000, float32)
    assert_silent(result)
    want, (at, row, column) = np.zeros(2000), place(*np.indices((2, 13, 32)))
    want[at] = C[row, column]
    np.testing.assert_array_equal(got, want)


def test_columns_need_their_step():
    params = FixpipeParamsArch3510(N, M, M, M)
    result, _ = stored(
        lambda core, gm, c: core.fixpipe(gm.out, c, params, config=CFG_COLUMN_MAJOR), M * N, float32
    )
    assert_refused(result, "srcNzC0Stride is 0")


def test_a_tile_goes_to_a_column_major_matrix_through_relu():
    def store(core, gm, c):
        core.fixpipe(gm.out.with_layout(column_major(M - 3, N - 5)), c, relu=True)

    result, got = stored(store, (M - 3) * (N - 5), float16)
    assert_silent(result)
    np.testing.assert_array_equal(got.reshape(N - 5, M - 3).T, np.maximum(C, 0)[:-3, :-5])


def through_ub(shape, fault="", **how):
    """Each vector core that is given a tile stores it."""
    receivers = [0, 1] if how.get("split") else [how["sub_block"]]

    async def aic(core, gm):
        c = product_in_l0c(core, gm.a, gm.b)
        core.fixpipe(core.ub.alloc(shape, float32), c, **how)
        for vector in receivers:
            core.cross_core_set_flag(4, Pipe.M if fault and vector else Pipe.FIX, 16 * vector)

    async def aiv(core, gm):
        if core.sub_block_idx in receivers:
            await core.cross_core_wait_flag(0, mode=4, pipe=Pipe.MTE3)
            core.data_copy(gm.out[receivers.index(core.sub_block_idx)], core.ub.alloc(shape, float32))

    inputs = {"a": typed(A, float16), "b": typed(B, float16)}
    return run_cube(aic, inputs, {"out": ((len(receivers), *shape), float32)}, aiv)


@pytest.mark.parametrize(
    ("how", "want"),
    [({"sub_block": 1}, [C]), ({"split": "m"}, np.split(C, 2)), ({"split": "n"}, np.split(C, 2, axis=1))],
    ids=["one", "by M", "by N"],
)
def test_a_result_reaches_the_vector_cores(how, want):
    assert_silent(result := through_ub(want[0].shape, **how))
    np.testing.assert_array_equal(result.outputs["out"], want)


def test_two_ubs_are_written_in_the_time_of_one():
    one, both = through_ub((M // 2, N), sub_block=0), through_ub((M // 2, N), split="m")
    assert both.pipes["aic_fixpipe"] == pytest.approx(one.pipes["aic_fixpipe"])
    assert through_ub((M, N), sub_block=0).pipes["aic_fixpipe"] > 1.3 * one.pipes["aic_fixpipe"]


def test_a_flag_from_the_wrong_pipe_races_in_that_ub_alone():
    result = through_ub((M // 2, N), "early", split="m")
    (race,) = [found for found in result.diagnostics if found.kind == "race"]
    assert "aiv1" in str(race) and "aiv0" not in str(race)


@pytest.mark.parametrize(
    ("shape", "how", "words"),
    [((M, 24), {"split": "n"}, "multiple of 32"), ((M // 2, N), {"split": "m", "relu": True}, "no ReLU")],
)
def test_a_split_has_limits(shape, how, words):
    assert_refused(through_ub(shape, **how), words)


def test_a_row_in_ub_must_be_whole_blocks():
    async def aic(core, gm):
        c = product_in_l0c(core, gm.a, gm.b)
        core.fixpipe(core.ub.alloc((M, 12), float32), c)  # here

    async def aiv(core, gm):
        pass

    result = run_cube(aic, {"a": typed(A, float16), "b": typed(B, float16)}, aiv=aiv)
    assert_reported(result, "alignment", severity="warning")
