"""The cube's products in every type, with and without scales, against NumPy's float64."""

import numpy as np
import pytest
from support.adhoc import assert_silent
from support.cube_950 import SOC, assert_refused, product_in_l0c, run_cube, staged, typed, whole_numbers

import ascend_sim
from ascend_sim.lang import (
    DataCopyParams,
    Dn2NzParams,
    HardEvent,
    LoadData2DMxParams,
    LoadData2DParamsV2,
    MmadParams,
    bfloat16,
    decoded,
    float16,
    float32,
    fp4_e1m2,
    fp4_e2m1,
    fp8_e4m3,
    fp8_e5m2,
    fp8_e8m0,
    hifloat8,
    int8,
    int32,
    l0c_layout,
    nZ,
    uint8,
    zN,
)

PAIRS = [
    *((dtype, dtype) for dtype in (float16, bfloat16, float32, int8, hifloat8)),
    (fp8_e4m3, fp8_e5m2),
    (fp8_e5m2, fp8_e4m3),
]


def product(a, b, in_l1=(zN, zN), before=None, **options):
    async def aic(core, gm):
        if before:
            before(core)
        core.fixpipe(gm.c, product_in_l0c(core, gm.a, gm.b, in_l1))

    c = (len(a), b.shape[1]), int32 if a.dtype == int8 else float32
    return run_cube(aic, {"a": a, "b": b}, {"c": c}, **options)


@pytest.mark.parametrize("in_l1", [(zN, zN), (nZ, nZ)], ids=["ND2NZ", "DN2NZ"])
@pytest.mark.parametrize("types", PAIRS, ids=str)
def test_a_ragged_product_is_exact(types, in_l1):
    for m, n, k in ((37, 41, 75), (1, 16, 40)):
        a, b = whole_numbers((m, k)), whole_numbers((k, n), 1)
        assert_silent(result := product(typed(a, types[0]), typed(b, types[1]), in_l1))
        np.testing.assert_array_equal(result.outputs["c"], a @ b)


def test_the_older_chip_names_this_one_for_fp8():
    a = typed(whole_numbers((16, 32)), fp8_e4m3)

    async def aic(core, gm):
        a, b = core.l0a.alloc(512, fp8_e4m3), core.l0b.alloc(512, fp8_e4m3)
        core.mmad(core.l0c.alloc(256, float32), a, b, MmadParams(16, 16, 32))

    assert_refused(run_cube(aic, {"a": a}, soc="Ascend910B1"), "belongs to Ascend 950")


def test_fp8_is_not_paired_with_hifloat8():
    a = whole_numbers((32, 32))
    assert_refused(product(typed(a, fp8_e4m3), typed(a, hifloat8)), "pairs fp8_e4m3 with")


def test_a_control_bit_makes_e4m3_codes_hifloat8():
    a = whole_numbers((16, 32))
    codes = typed(a, hifloat8).view(fp8_e4m3)
    result = product(
        codes, codes.T.copy(), before=lambda core: core.set_ctrl_spr(1, start_bit=45, end_bit=45)
    )
    np.testing.assert_array_equal(result.outputs["c"], a @ a.T)


def test_hf32_keeps_ten_fraction_bits():
    def with_hf32(core):
        core.set_hf32_mode(True)

    a = np.diag(1 + 2.0 ** -np.arange(1, 17)).astype(float32)
    got = np.diag(product(a, np.eye(16, dtype=float32), before=with_hf32).outputs["c"])
    np.testing.assert_array_equal(got, np.where(np.arange(1, 17) <= 10, np.diag(a), 1))


@pytest.mark.parametrize(
    ("dtype", "step"), [(float32, 1), (float16, 16), (int8, 32), (fp8_e5m2, 32)], ids=str
)
def test_the_cube_takes_a_cycle_for_each_step_along_k(dtype, step):
    def cycles(k):
        result = product(typed(np.ones((32, k)), dtype), typed(np.ones((k, 48)), dtype))
        return result.pipes["aic_cube"] * ascend_sim.load_soc(SOC).chip.clock_mhz

    assert cycles(160) - cycles(64) == pytest.approx(2 * 3 * 96 / step)


@pytest.mark.parametrize("disables", [False, True])
def test_one_row_is_a_plain_vector_unless_that_is_turned_off(disables):
    a, b = whole_numbers((16, 32)), whole_numbers((32, 16), 1)

    async def aic(core, gm):
        left, right, c = staged(core, gm.a, gm.b)
        core.mmad(c, left, right, MmadParams(1, 16, 32, disable_gemv=disables))
        core.signal(HardEvent.M_FIX)
        core.fixpipe(gm.c, c)

    result = run_cube(aic, {"a": typed(a, float16), "b": typed(b, float16)}, {"c": ((1, 16), float32)})
    row = a[0] if disables else a[:2, :16].ravel()
    np.testing.assert_array_equal(result.outputs["c"][0], row @ b)


@pytest.mark.parametrize("dtype", [float16, bfloat16, float32], ids=str)
def test_a_bias_is_widened_into_its_table(dtype):
    a, b, bias = whole_numbers((20, 32)), whole_numbers((32, 48), 1), whole_numbers(48, 2, 100)

    async def aic(core, gm):
        row, table = core.l1.alloc(48, dtype), core.bt.alloc(48, float32)
        core.data_copy(row, gm.bias)
        core.signal(HardEvent.MTE2_MTE1)
        core.data_copy(table, row, DataCopyParams(1, 48 * dtype.itemsize // 32))
        left, right, c = staged(core, gm.a, gm.b)
        core.mmad(c, left, right, init=True, bias=table)
        core.signal(HardEvent.M_FIX)
        core.fixpipe(gm.c, c)

    inputs = {"a": typed(a, float16), "b": typed(b, float16), "bias": typed(bias, dtype)}
    assert_silent(result := run_cube(aic, inputs, {"c": ((20, 48), float32)}))
    np.testing.assert_array_equal(result.outputs["c"], a @ b + bias)


def scaled_product(types, fault="", exponents=(125, 130)):
    """Both operands lie by rows along K, with a row of scales for each."""
    (m, n, k), rng = (24, 40, 192), np.random.default_rng(3)
    sides = {"a": (m, types[0]), "b": (n, types[1])}
    inputs = {side: typed(whole_numbers((rows, k), rows) / 2, dtype) for side, (rows, dtype) in sides.items()}
    codes = {side: rng.integers(*exponents, (rows, k // 32), uint8) for side, (rows, _) in sides.items()}
    if exponents[0] > 200:
        codes["b"] = 254 - codes["b"]

    async def aic(core, gm):
        operands = []
        for (side, (rows, dtype)), memory in zip(sides.items(), (core.l0a, core.l0b), strict=True):
            layout, bands, pairs = zN(rows, k, dtype), -(-rows // 16), k // 64
            l1, scales = core.l1.alloc(layout, dtype), core.l1.alloc(bands * pairs * 16, float16)
            memory.alloc(512 if fault == "misaligned" else 1024, uint8)
            operands.append(memory.alloc(layout, dtype))
            core.data_copy(l1, getattr(gm, side))
            in_pairs = getattr(gm, f"{side}_scales").with_layout(rows * pairs, float16)
            core.data_copy(scales, in_pairs, Dn2NzParams(1, pairs, rows, 0, pairs, pairs, 1, 0))
            core.signal(HardEvent.MTE2_MTE1)
            params = LoadData2DParamsV2(0, 0, bands, layout.shape[1][1], bands, bands)
            of_scales = LoadData2DMxParams(0, 0, bands, pairs - (fault == "short"), pairs, pairs)
            core.load_data(operands[-1], l1, scales.with_layout(32, fp8_e8m0), params, of_scales)
        if fault != "no event":
            core.signal(HardEvent.MTE1_M)
        c = core.l0c.alloc(l0c_layout(m, n), float32)
        core.mmad_mx(c, *operands, MmadParams(m, n, k - 32 * (fault == "ragged")))
        core.signal(HardEvent.M_FIX)
        core.fixpipe(gm.c, c)

    a, b = (decoded(inputs[x]) * np.exp2(codes[x] - 127.0).repeat(32, axis=1) for x in "ab")
    scales = {f"{side}_scales": each for side, each in codes.items()}
    return run_cube(aic, inputs | scales, {"c": ((m, n), float32)}), a @ b.T


@pytest.mark.parametrize("types", [(fp8_e4m3, fp8_e5m2), (fp4_e2m1, fp4_e1m2), (fp4_e1m2, fp4_e2m1)], ids=str)
@pytest.mark.parametrize("exponents", [(125, 130), (252, 255)], ids=["mild", "beyond fp32"])
def test_each_32_elements_along_k_share_a_scale(types, exponents):
    result, want = scaled_product(types, exponents=exponents)
    assert_silent(result)
    np.testing.assert_array_equal(result.outputs["c"], want)


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        ("short", "uninitialised", "_MX"),
        ("no event", "race", "MMAD_MX"),
        ("ragged", "illegal_instruction", "multiple of 64"),
        ("misaligned", "alignment", "1024"),
    ],
)
def test_a_faulty_twin_with_scales_is_reported(fault, kind, words):
    found = scaled_product((fp8_e4m3, fp8_e4m3), fault)[0].diagnostics
    assert any(each.kind == kind and words in str(each) for each in found), found


KERNELS = {
    "basic_matmul": ((70, 60, 150), {"dtype": "fp32", "layout_a": "col"}),
    "optimized_matmul": ((70, 60, 150), {}),
    "basic_matmul_preload_zn": ((70, 60, 150), {}),
    "splitk_matmul": ((32, 32, 1100), {}),
    "streamk_matmul": ((32, 96, 150), {}),
    "matmul_add": ((70, 96, 130), {}),
    "quant_matmul": ((70, 72, 150), {}),
    "quant_optimized_matmul": ((70, 72, 150), {}),
    "w8a16_matmul": ((32, 64, 150), {}),
    "grouped_matmul": ((2, 70, 32, 150), {}),
    "strided_batched_matmul": ((2, 40, 40, 150), {}),
    "flash_attention": ((1, 20, 70, 1, 1, 16), {}),
    "matrix_inverse": ((19,), {}),
}


@pytest.mark.parametrize("name", KERNELS)
def test_a_built_in_kernel_is_right_and_silent(name):
    args, options = KERNELS[name]
    result = ascend_sim.run(name, *args, soc=SOC, cores=2, **options)
    assert_silent(result)
    assert result.verified
