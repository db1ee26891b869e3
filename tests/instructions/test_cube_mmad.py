"""Mmad against NumPy. Sources: the manual's pages Mmad, GEMV, HF32, UnitFlag and K方向对齐约束."""

import numpy as np
import pytest
from support.adhoc import assert_reported, assert_silent, run_adhoc, stage_operands

from ascend_sim.lang import (
    DataCopyParams,
    FixpipeParamsV220,
    HardEvent,
    HF32Mode,
    HF32TransMode,
    LoadData2DParams,
    MmadParams,
    Pipe,
    SaturationMode,
    bfloat16,
    float16,
    float32,
    int4,
    int8,
    int32,
    l0c_layout,
    round_up,
    uint8,
    uint64,
)

C0 = {float16: 16, bfloat16: 16, float32: 8, int8: 32, int4: 64}


def integers(shape, seed=0):
    return np.random.default_rng(seed).integers(-8, 8, shape)


def as_bytes(values, dtype):
    """Whole fractals of bytes, with two int4 to a byte and the first in the low half."""
    values = values.ravel()
    packed = values[::2] & 15 | values[1::2] << 4 if dtype == int4 else values.astype(dtype)
    raw = packed.astype(int8) if dtype == int4 else packed.view(int8)
    return np.pad(raw, (0, -len(raw) % 512))


def fractals(matrix, c0, pad_to=None):
    """As (band of 16 rows, fractal along the row, row, column). The padding is not zero."""
    rows, depth = matrix.shape
    padded = np.pad(matrix, ((0, -rows % 16), (0, -depth % (pad_to or c0))), constant_values=5)
    return padded.reshape(len(padded) // 16, 16, -1, c0).swapaxes(1, 2)


def place(core, buffer, image, dtype):
    """Put bytes from GM into L0A or L0B as they are."""
    core.data_copy(l1 := core.l1.alloc(image.size, int8), image, image.size)
    core.signal(HardEvent.MTE2_MTE1)
    core.load_data(l0 := buffer.alloc(image.size, int8), l1, LoadData2DParams(0, image.size // 512, 1))
    return l0.reinterpret_cast(dtype)


def multiply(issue, a, b, dtype=float16, pad_to=None, bias=None):
    """Call `issue(core, c, a, b, bias)` on hand-packed operands, and store C."""
    (m, _), n, wide = a.shape, b.shape[1], int32 if dtype in (int8, int4) else float32
    inputs = {
        "a": as_bytes(a if m == 1 else fractals(a, C0[dtype], pad_to), dtype),
        "b": as_bytes(fractals(b.T, C0[dtype]).swapaxes(0, 1), dtype),
        "bias": np.resize(0 if bias is None else bias, 64).astype(wide),
    }

    async def aic(core, gm):
        core.data_copy(l1 := core.l1.alloc(64, wide), gm.bias, 64)
        operands = place(core, core.l0a, gm.a, dtype), place(core, core.l0b, gm.b, dtype)
        core.data_copy(table := core.bt.alloc(64, wide), l1, DataCopyParams(1, 4))
        core.signal(HardEvent.MTE1_M)
        issue(core, c := core.l0c.alloc(l0c_layout(m, n), wide), *operands, table)
        core.signal(HardEvent.M_FIX)
        core.fixpipe(gm.c, c, FixpipeParamsV220(n, m, round_up(m, 16), n))

    return run_adhoc(aic, inputs=inputs, outputs={"c": ((m, n), wide)})


def product_of(*arguments, **options):
    result = multiply(*arguments, **options)
    assert_silent(result)
    return result.outputs["c"]


@pytest.mark.parametrize("dtype", C0, ids=str)
@pytest.mark.parametrize(("m", "n", "k"), [(30, 40, 70), (1, 50, 200), (2, 1, 2)])
def test_every_type_with_ragged_sizes_and_as_gemv(dtype, m, n, k):
    a, b = integers((m, k)), integers((k, n), 1)
    got = product_of(lambda core, *tiles: core.mmad(*tiles[:3], MmadParams(m, n, k)), a, b, dtype)
    np.testing.assert_array_equal(got, a @ b)


@pytest.mark.parametrize(("dtype", "pad_to"), [(float32, 16), (int8, 32)])
def test_k_direction_align_pads_only_fp32(dtype, pad_to):
    a, b, params = integers((40, 20)), integers((20, 24), 1), MmadParams(40, 24, 20, k_direction_align=True)
    got = product_of(lambda core, *tiles: core.mmad(*tiles[:3], params), a, b, dtype, pad_to)
    np.testing.assert_array_equal(got, a @ b)


A, B, BIAS, SIZES = integers((20, 48)), integers((48, 24), 1), integers(64, 2), MmadParams(20, 24, 48)


@pytest.mark.parametrize("dtype", [float16, int8])
@pytest.mark.parametrize(
    ("fields", "bias_at", "start"),
    [
        ({}, None, 0),
        ({"cmatrix_source": True}, None, 0),
        ({"cmatrix_init_val": False}, None, A @ B),
        ({"is_bias": True}, None, A @ B),
        ({"cmatrix_init_val": False, "cmatrix_source": True}, None, BIAS[:24]),
        ({"cmatrix_init_val": False}, 16, BIAS[16:40]),
    ],
)
def test_what_c_starts_from(dtype, fields, bias_at, start):
    def issue(core, c, a, b, table):
        core.mmad(c, a, b, SIZES)
        core.pipe_barrier(Pipe.M)
        bias = [] if bias_at is None else [table[bias_at:]]
        core.mmad(c, a, b, *bias, SIZES._replace(**fields))

    np.testing.assert_array_equal(product_of(issue, A, B, dtype, bias=BIAS), start + A @ B)


def test_a_bias_is_lost_while_cmatrix_init_val_is_true():
    def issue(core, c, a, b, table):
        core.mmad(c, a, b, table, SIZES)  # here

    result = multiply(issue, A, B, bias=BIAS)
    assert_reported(result, "ignored_parameter", says=["bias is not added"], severity="warning")
    np.testing.assert_array_equal(result.outputs["c"], A @ B)


def test_integer_results_saturate():
    def issue(core, c, a, b, table):
        core.mmad(c, a, b, table, SIZES._replace(cmatrix_init_val=False))

    got = product_of(issue, A, B, int8, bias=2**31 - 10)
    np.testing.assert_array_equal(got, np.minimum(A @ B + 2**31 - 10, 2**31 - 1))


@pytest.mark.parametrize(
    ("on", "ties", "steps"),
    [
        (HF32Mode.ENABLE, HF32TransMode.NEAREST_EVEN, [0, 2, 2, 1]),
        (HF32Mode.ENABLE, HF32TransMode.NEAREST_ZERO, [0, 1, 2, 1]),
        (True, True, [0, 1, 2, 1]),
        (True, False, [0, 2, 2, 1]),
        (HF32Mode.DISABLE, True, [0.5, 1.5, 1.75, 1.25]),
    ],
)
def test_hf32_rounding(on, ties, steps):
    def issue(core, c, a, b, _):
        core.set_hf32_mode(on)
        core.set_hf32_trans_mode(ties)
        core.mmad(c, a, b, MmadParams(2, 4, 4))
        core.set_hf32_mode(False)

    signs = np.array([[1], [-1]])
    a = signs * (1 + np.array([0.5, 1.5, 1.75, 1.25]) / 2**11)
    got = product_of(issue, a, np.eye(4), float32)
    np.testing.assert_array_equal(got, signs * (1 + np.array(steps) / 2**11))


def test_the_order_of_result_fractals_is_a_register_that_changes_no_value():
    def issue(core, c, a, b, _):
        core.set_mm_row_major()
        core.mmad(c, a, b, SIZES)
        core.set_mm_column_major()
        core.pipe_barrier(Pipe.M)
        core.mmad(c, a, b, SIZES._replace(cmatrix_init_val=False))

    np.testing.assert_array_equal(product_of(issue, A, B), 2 * A @ B)


def test_a_routine_replays_hf32_and_atomic_state():
    a = np.full((16, 16), 1 + 2**-11 + 2**-13, float32)

    def switch(core, on):
        core.set_hf32_mode(on)
        (core.set_atomic_add if on else core.set_atomic_none)()

    def store_product(core, out, c, a, b):
        core.mmad(c, a, b, init=True)
        core.signal(HardEvent.M_FIX)
        core.fixpipe(out, c)
        core.signal(HardEvent.FIX_M)
        core.pipe_barrier(Pipe.FIX)

    async def aic(core, gm):
        a, b, c = stage_operands(core, gm.a, gm.b)
        set_modes, store = core.routine(switch), core.routine(store_product, gm.c, c, a, b)
        for on in (False, True, False, True, False, True, True):
            set_modes(on)
            store()
        set_modes(False)

    inputs = {"a": a, "b": np.eye(16, dtype=float32)}
    result = run_adhoc(aic, inputs=inputs, outputs={"c": ((16, 16), float32)})
    assert_silent(result)
    # The last plain store is exact, and two rounded products are added to it.
    np.testing.assert_array_equal(result.outputs["c"], a.astype(float) + 2 * (1 + 2**-11))


@pytest.mark.parametrize("clears", [True, False])
def test_set_fix_pipe_config_empties_what_a_fixpipe_left_full(clears):
    async def aic(core, gm):
        a, b, c = stage_operands(core, gm.a, gm.b)
        for turn in range(1 + clears):
            core.mmad(c, a, b, SIZES._replace(unit_flag=3))  # here
            core.fixpipe(gm.c[turn], c, FixpipeParamsV220(16, 16, 32, 16, unit_flag=3))
            core.set_fix_pipe_config(
                c.reinterpret_cast(uint64) if clears else core.fb.at(0, 16, uint64), clears
            )

    inputs = {"a": A.astype(float16), "b": B.astype(float16)}
    result = run_adhoc(aic, inputs=inputs, outputs={"c": ((1 + clears, 16, 16), float32)})
    if clears:
        assert_silent(result)
    else:
        assert_reported(result, "state_at_exit", says=["marked full"])
    np.testing.assert_array_equal(result.outputs["c"][-1], (A @ B)[:16, :16])


@pytest.mark.parametrize(
    ("dtype", "fields", "kind", "says"),
    [
        (float16, {"k": 4096}, "field_range", "0 to 4095"),
        (float16, {"m": 0, "n": -1}, "field_range", "n is -1"),
        (float16, {"unit_flag": 1}, "illegal_instruction", "0, 2 or 3"),
        (int4, {"k": 47}, "illegal_instruction", "even k"),
    ],
)
def test_refused_fields(dtype, fields, kind, says):
    def issue(core, c, a, b, _):
        core.mmad(c, a, b, SIZES._replace(**fields))  # here

    assert_reported(multiply(issue, A, B, dtype), kind, says=[says])


def test_a_field_of_older_chips_is_named():
    def issue(core, c, a, b, _):
        core.mmad(c, a, b, SIZES._replace(en_ssparse=True))  # here

    assert_reported(multiply(issue, A, B), "ignored_parameter", says=["en_ssparse"], severity="warning")


@pytest.mark.parametrize("dtype", [float16, int4])
def test_only_the_columns_of_unwritten_weights_are_undefined(dtype):
    async def aic(core, gm):
        a, b = place(core, core.l0a, gm.a, dtype), place(core, core.l0b, gm.a, dtype)
        core.signal(HardEvent.MTE1_M)
        core.mmad(c := core.l0c.alloc(l0c_layout(16, 32), gm.c.dtype), a, b, MmadParams(16, 32, 16))
        core.signal(HardEvent.M_FIX)
        core.fixpipe(gm.c, c)

    outputs = {"c": ((16, 32), int32 if dtype == int4 else float32)}
    result = run_adhoc(aic, inputs={"a": np.ones(512, int8)}, outputs=outputs)
    (found,) = (found for found in result.diagnostics if found.kind == "uninitialised")
    assert "[0:16, 16:32]" in found.message


def sparse_product(a, weights, indices):
    """Run MmadWithSparse twice into one C. `weights` and `indices` are k/2 × n."""
    (m, k), n = a.shape, weights.shape[1]
    fours = (fractals(indices.T, 32).swapaxes(0, 1) & 3).reshape(-1, 4)
    inputs = {
        "a": as_bytes(fractals(a, 32), int8),
        "b": as_bytes(fractals(weights.T, 32).swapaxes(0, 1), int8),
        "indices": (fours @ [1, 4, 16, 64]).astype(uint8),
    }

    async def aic(core, gm):
        size = gm.b.size
        core.data_copy(l1 := core.l1.alloc(size, int8), gm.b, size)
        core.data_copy(held := core.l1.alloc(size // 4, uint8), gm.indices, size // 4)
        a, b = place(core, core.l0a, gm.a, int8), core.l0b.at(1024, size, int8)
        core.load_data_with_sparse(b, l1, held, LoadData2DParams(0, size // 512))
        core.signal(HardEvent.MTE1_M)
        c = core.l0c.alloc(l0c_layout(m, n), int32)
        for is_first in (True, False):
            core.mmad_with_sparse(c, a, b, MmadParams(m, n, k, cmatrix_init_val=is_first))  # here
            core.pipe_barrier(Pipe.M)
        core.signal(HardEvent.M_FIX)
        core.fixpipe(gm.c, c)

    return run_adhoc(aic, inputs=inputs, outputs={"c": ((m, n), int32)})


@pytest.mark.parametrize(("m", "n", "k"), [(32, 48, 128), (20, 24, 56), (2, 16, 192)])
def test_a_sparse_product(m, n, k):
    """The indices follow the table on the manual's page MmadWithSparse."""
    rng, a, weights = np.random.default_rng(k), integers((m, k)) * 15, integers((k // 2, n), 1) * 15
    b, indices = np.zeros((k, n), int), np.zeros_like(weights)
    for group, column in np.ndindex(k // 4, n):
        first, second = sorted(rng.choice(4, 2, replace=False))
        b[[4 * group + first, 4 * group + second], column] = weights[2 * group : 2 * group + 2, column]
        indices[2 * group : 2 * group + 2, column] = first, second - 1
    result = sparse_product(a, weights, indices)
    assert_silent(result)
    np.testing.assert_array_equal(result.outputs["c"], 2 * a @ b)


@pytest.mark.parametrize(("m", "index", "says"), [(1, 0, "no GEMV mode"), (16, 3, "index is 3")])
def test_refused_sparse_products(m, index, says):
    result = sparse_product(integers((m, 64)), integers((32, 16)), np.full((32, 16), index))
    assert_reported(result, "illegal_instruction", says=[says])


def test_an_int4_matmul_from_tiles():
    a, b = integers((40, 192)), integers((192, 64), 1)

    async def aic(core, gm):
        *operands, _ = stage_operands(core, gm.a, gm.b)
        core.mmad(c := core.l0c.alloc(l0c_layout(40, 64), int32), *operands, init=True)
        core.signal(HardEvent.M_FIX)
        core.fixpipe(gm.c, c)

    inputs = {"a": a.astype(int4), "b": b.astype(int4)}
    result = run_adhoc(aic, inputs=inputs, outputs={"c": ((40, 64), int32)})
    assert_silent(result)
    np.testing.assert_array_equal(result.outputs["c"], a @ b)


@pytest.mark.parametrize("out", [float32, float16], ids=str)
@pytest.mark.parametrize("saturates", [True, False])
def test_the_overflow_switch(out, saturates):
    """CTRL[48], as the constraints on the manual's pages Mmad and Fixpipe give it."""
    a = np.zeros((4, 8), float32)
    a[:, 0] = 1e30, -1e30, np.nan, 1

    async def aic(core, gm):
        core.set_saturation_flag(saturates, mode=SaturationMode.FLOAT)
        a, b, c = stage_operands(core, gm.a, gm.b)
        core.mmad(c, a, b, init=True)
        core.signal(HardEvent.M_FIX)
        core.fixpipe(gm.c, c)

    inputs = {"a": a, "b": np.full((8, 16), 2.0**40, float32)}
    got = run_adhoc(aic, inputs=inputs, outputs={"c": ((4, 16), out)}).outputs["c"][:, 0]
    most = float(np.finfo(out).max) if saturates else np.inf
    want = [most, -most, 0 if saturates else np.nan, 2.0**40 if out == float32 else most]
    np.testing.assert_array_equal(got, want)
