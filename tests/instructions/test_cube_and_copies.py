import numpy as np
import pytest
from support.adhoc import assert_silent, run_adhoc, stage_operands

from ascend_sim.lang import DataCopyParams, HardEvent, Pipe, float16, float32, int8, int32, uint64, zN, zZ


def integers(shape, dtype, seed=0):
    return np.random.default_rng(seed).integers(-9, 10, shape).astype(dtype)


def on_cube(finish, dtype=float16, out=float32, **more):
    """Stage 20×56 and 56×24 operands, call `finish(core, gm, a, b, c)`, and return the output and A·B."""
    inputs = {"a": integers((20, 56), dtype), "b": integers((56, 24), dtype, 1)} | more

    async def aic(core, gm):
        finish(core, gm, *stage_operands(core, gm.a, gm.b))

    result = run_adhoc(aic, inputs=inputs, outputs={"c": ((20, 24), out)})
    assert_silent(result)
    return result.outputs["c"], inputs["a"].astype(float) @ inputs["b"].astype(float)


def storing(**options):
    def finish(core, gm, a, b, c):
        core.mmad(c, a, b, init=True)
        core.signal(HardEvent.M_FIX)
        core.fixpipe(gm.c, c, **options)

    return finish


def into_table(core, table, gm, dtype, event):
    l1 = core.l1.alloc(32, gm.dtype)
    core.data_copy(l1, gm)
    core.signal(event)
    core.data_copy(held := table.alloc(32, dtype), l1)
    return held


@pytest.mark.parametrize(("dtype", "bias_type", "wide"), [(float16, float16, float32), (int8, int32, int32)])
def test_bias(dtype, bias_type, wide):
    def finish(core, gm, a, b, c):
        bias = into_table(core, core.bt, gm.bias, wide, HardEvent.MTE2_MTE1)
        core.signal(HardEvent.MTE1_M)
        core.mmad(c, a, b, init=True, bias=bias)
        core.signal(HardEvent.M_FIX)
        core.fixpipe(gm.c, c)

    got, product = on_cube(finish, dtype, wide, bias=(bias := integers(32, bias_type, 2)))
    np.testing.assert_array_equal(got, product + bias[:24])


def test_fixpipe_relu_dequantisation_and_quantisation():
    got, product = on_cube(storing(relu=True), out=float16)
    np.testing.assert_array_equal(got, product.clip(0))
    got, product = on_cube(storing(scale=0.25), int8, float16)
    np.testing.assert_array_equal(got, product / 4)
    got, product = on_cube(storing(scale=0.5, offset=3), out=int8)
    np.testing.assert_array_equal(got, (np.rint(product / 2) + 3).clip(-128, 127))


def test_fixpipe_with_a_scale_for_each_column():
    scales = 2.0 ** integers(32, int8).clip(-3, 2)

    def finish(core, gm, a, b, c):
        held = into_table(core, core.fb, gm.scales, uint64, HardEvent.MTE2_FIX)
        core.pipe_barrier(Pipe.FIX)
        storing(scale=held)(core, gm, a, b, c)

    got, product = on_cube(
        finish, int8, float16, scales=scales.astype(float32).view(np.uint32).astype(uint64)
    )
    np.testing.assert_array_equal(got, product * scales[:24])


def test_fixpipe_into_l1_feeds_another_product():
    def finish(core, gm, a, b, c):
        core.mmad(c, a, b, init=True)
        core.signal(HardEvent.M_FIX)
        core.fixpipe(kept := core.l1.alloc(zN(20, 24, float16), float16), c)
        core.signal(HardEvent.FIX_MTE1)
        core.load_data(a := a.with_layout(zZ(20, 24, float16)), kept)
        core.signal(HardEvent.MTE1_M)
        core.mmad(c, a, b, init=True)
        core.signal(HardEvent.M_FIX)
        core.fixpipe(gm.c, c)

    got, product = on_cube(finish)
    np.testing.assert_array_equal(got, product @ integers((56, 24), float, 1)[:24])


def test_hf32_is_twice_as_fast_and_keeps_11_fraction_bits():
    a = np.full((64, 64), 1 + 2**-11 + 2**-13, float32)

    def run(on):
        async def aic(core, gm):
            core.set_hf32_mode(on)
            storing()(core, gm, *stage_operands(core, gm.a, gm.b))
            core.set_hf32_mode(False)

        return run_adhoc(
            aic, inputs={"a": a, "b": np.eye(64, dtype=float32)}, outputs={"c": ((64, 64), float32)}
        )

    exact, fast = run(False), run(True)
    assert (exact.outputs["c"] == a).all() and (fast.outputs["c"] == 1 + 2**-11).all()
    assert (exact.pipes["aic_cube"] - fast.pipes["aic_cube"]) * 1800 == pytest.approx(4 * 4 * 8)


@pytest.mark.parametrize(("mode", "combine"), [("add", np.sum), ("max", np.max), ("min", np.min)])
def test_atomic_stores_from_many_cores(mode, combine):
    rows = integers((9, 40), float32)

    async def aiv(core, gm):
        own = core.ub.alloc(40, float32)
        core.data_copy(own, gm.rows[core.block_idx])
        core.signal(HardEvent.MTE2_MTE3)
        if core.block_idx == 0:
            core.data_copy(gm.out, own)
        await core.sync_all()
        if core.block_idx > 0:
            getattr(core, "set_atomic_" + mode)()
            core.data_copy(gm.out, own)
            core.set_atomic_none()

    result = run_adhoc(aiv=aiv, inputs={"rows": rows}, outputs={"out": (40, float32)}, cores=9)
    assert_silent(result)
    np.testing.assert_array_equal(result.outputs["out"], combine(rows, axis=0))


@pytest.mark.parametrize(
    ("load", "wanted"),
    [
        (
            lambda core, ub, gm: core.data_copy(ub, gm, DataCopyParams(2, 1, 2, 0)),
            [*range(8), *range(24, 32)],
        ),
        (
            lambda core, ub, gm: core.data_copy_pad(ub, gm, DataCopyParams(2, 12, 8, 0), left=2, value=-1),
            [-1, -1, 0, 1, 2, -1, -1, -1, -1, -1, 5, 6, 7, -1, -1, -1],
        ),
        (lambda core, ub, gm: core.data_copy_pad(ub, gm[3:], 11), [*range(3, 14), 3, 3, 3, 3, 3]),
    ],
)
def test_bursts_and_padding(load, wanted):
    async def aiv(core, gm):
        load(core, ub := core.ub.alloc(16, float32), gm.counting)
        core.signal(HardEvent.MTE2_MTE3)
        core.data_copy(gm.out, ub)

    result = run_adhoc(
        aiv=aiv, inputs={"counting": np.arange(64, dtype=float32)}, outputs={"out": (16, float32)}
    )
    assert_silent(result)
    assert result.outputs["out"].tolist() == wanted
