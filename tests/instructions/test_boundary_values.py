"""Signed zeros, NaNs and saturation, against the manual's appendix of boundary values."""

import numpy as np
import pytest
from support.adhoc import run_adhoc
from support.ub import in_ub

from ascend_sim.lang import CmpMode, Pipe, RoundMode, SaturationMode, float16, float32, uint8

INF, NAN, MOST = np.inf, np.nan, 65504
reals = pytest.mark.parametrize("dtype", [float16, float32], ids=str)


def assert_same(got, wanted):
    """Equal, with the same signs on their zeros."""
    wanted = np.array(wanted, got.dtype)
    np.testing.assert_array_equal(got, wanted)
    assert (np.signbit(got) == np.signbit(wanted))[wanted == 0].all(), got


def saturating(operation):
    def run(core, *tensors):
        core.set_saturation_flag(True, mode=SaturationMode.FLOAT)
        operation(core, *tensors)
        core.set_saturation_flag(False, mode=SaturationMode.FLOAT)

    return run


@reals
@pytest.mark.parametrize(("name", "zero"), [("max", 0.0), ("min", -0.0)])
def test_positive_zero_is_the_larger(dtype, name, zero):
    x, y = np.array([0.0, -0.0, -zero, NAN], dtype), np.array([-0.0, 0.0, -zero, 0], dtype)
    assert_same(in_ub(lambda core, *all: getattr(core, name)(*all), x, x, y), [zero, zero, -zero, NAN])
    for scalar in (0.0, -0.0):
        got = in_ub(
            lambda core, *all, s=scalar: getattr(core, f"{name}s")(*all, s), x[:1], np.array([-scalar], dtype)
        )
        assert_same(got, [zero])
    for lane in (0, 5):
        row = np.where(np.arange(8) == lane, zero, -zero).astype(dtype)
        for reduction in (f"whole_reduce_{name}", f"reduce_{name}"):
            assert_same(in_ub(lambda core, *all, r=reduction: getattr(core, r)(*all), x[:1], row), [zero])


@reals
@pytest.mark.parametrize(("slope", "of_minus_zero"), [(-2, 0.0), (2, -0.0), (INF, NAN)])
def test_leaky_relu_goes_by_the_sign_bit(dtype, slope, of_minus_zero):
    x = np.array([-0.0, 0.0], dtype)
    assert_same(in_ub(lambda core, *all: core.leaky_relu(*all, slope), x, x), [of_minus_zero, 0.0])


def test_rounding_to_a_whole_number_drops_the_sign_of_zero():
    x = np.array([-0.0, -1.5], float32)
    assert_same(in_ub(lambda core, *all: core.cast(*all, RoundMode.CAST_RINT), x, x), [0.0, -2])


@reals
def test_a_nan_is_not_even_unequal(dtype):
    x, y = np.resize(np.array([NAN, 1, NAN, 1, 1, 0, 0, 0], dtype), 128), np.zeros(128, dtype)
    y[:6] = [1, NAN, NAN, 2, 1, -0.0]
    assert in_ub(lambda core, *all: core.compare(*all, CmpMode.NE), np.zeros(32, uint8), x, y)[0] == 0b1000


@pytest.mark.parametrize(("dtype", "nan"), [(float16, 0x7F80), (float32, 0xFFFF_FFFB)], ids=str)
@pytest.mark.parametrize("mask", [2, (3, 0)])
def test_arithmetic_does_not_keep_the_bits_of_a_nan(dtype, nan, mask):
    word = f"u{dtype.itemsize}"
    x = np.array([nan, nan + 1], word).view(dtype)
    doubled = in_ub(lambda core, *all: core.muls(*all, 2, mask, 1), x, x)
    assert doubled.view(word).tolist() == [np.iinfo(word).max // 2] * 2
    assert in_ub(lambda core, *all: core.copy(*all), x * 0, x).tobytes() == x.tobytes()


@pytest.mark.parametrize("name", ["block_reduce_sum", "whole_reduce_sum", "reduce_sum"])
@pytest.mark.parametrize(
    ("values", "plain", "saturated"),
    [([60000, 60000, -30000, 100], INF, 35584), ([NAN] + [1] * 15, NAN, 14), ([-MOST] * 16, -INF, -MOST)],
)
def test_a_sum_saturates_at_each_level(name, values, plain, saturated):
    """The first is the manual's example: 65504 - 29900, with each step rounded to fp16."""

    def total(core, dst, src):
        getattr(core, name)(dst, src)

    x = np.array(values, float16)
    assert_same(in_ub(total, x[:1], x), [plain])
    assert_same(in_ub(saturating(total), x[:1], x), [saturated])


@pytest.mark.parametrize(("odd", "wanted"), [(INF, MOST), (-INF, 1), (NAN, 0)])
def test_an_extreme_saturates_when_it_is_stored(odd, wanted):
    x = np.array([odd] + [1] * 15, float16)
    assert_same(in_ub(saturating(lambda core, *all: core.block_reduce_max(*all)), x[:1], x), [wanted])


@pytest.mark.parametrize(
    ("mode", "dtype", "old", "new", "wanted"),
    [
        ("add", float16, [MOST, INF, -MOST], [MOST, -INF, -MOST], [MOST, 0, -MOST]),
        ("add", float32, [INF], [1], [INF]),
        ("max", float16, [-0.0, 0.0, 1], [0.0, -0.0, INF], [0.0, 0.0, MOST]),
        ("min", float32, [-0.0, 0.0], [0.0, -0.0], [-0.0, -0.0]),
    ],
)
def test_atomic_stores_under_saturation(mode, dtype, old, new, wanted):
    async def aiv(core, gm):
        x = core.ub.alloc(len(old), dtype)
        for source, is_atomic in ((gm.old, False), (gm.new, True)):
            core.data_copy_pad(x, source)
            await core.pipe_barrier(Pipe.ALL)
            if is_atomic:
                getattr(core, f"set_atomic_{mode}")()
            saturating(lambda core: core.data_copy_pad(gm.out, x))(core)
            core.set_atomic_none()
            await core.pipe_barrier(Pipe.ALL)

    inputs = {"old": np.array(old, dtype), "new": np.array(new, dtype)}
    assert_same(run_adhoc(aiv=aiv, inputs=inputs, outputs={"out": (len(old), dtype)}).outputs["out"], wanted)
