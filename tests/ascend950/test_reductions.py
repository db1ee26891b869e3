"""Where the Ascend 950's reductions differ from Atlas A2's."""

import numpy as np
import pytest
from support.adhoc import on_vector_unit, run_adhoc

from ascend_sim.lang import ReduceOrder, float16, float32

SOC = "Ascend950PR_9589"
DATA = np.random.default_rng(0).integers(-30000, 30000, 256)


@pytest.mark.parametrize(("source", "to"), [("i2", "i4"), ("u2", "u4"), ("i4", "i4")])
def test_a_repeat_of_integers_is_summed_in_32_bits(source, to):
    x = DATA.astype(source)
    rows = x.reshape(-1, 256 // x.itemsize)

    def call(core, dst, src):
        core.whole_reduce_sum(dst, src, 50, len(rows), 1, 1, 8)

    got = on_vector_unit(call, x, out=(len(rows), to), soc=SOC)
    assert got.tolist() == rows[:, :50].astype(int).sum(axis=1).tolist()


@pytest.mark.parametrize(("name", "sign", "dtype"), [("max", -1, "i2"), ("min", 1, "u4")])
def test_an_extreme_of_integers_ignores_the_lanes_that_are_off(name, sign, dtype):
    x = (sign * (abs(DATA) + 1)).astype(dtype)
    rows = x.reshape(-1, 256 // x.itemsize)[:, :50]

    def call(core, dst, src):
        getattr(core, f"whole_reduce_{name}")(dst, src, 50, len(rows), 1, 1, 8, ReduceOrder.ORDER_VALUE_INDEX)

    got = on_vector_unit(call, x, out=(2 * len(rows), dtype), soc=SOC)
    assert got[0::2].tolist() == getattr(rows, name)(axis=1).tolist()
    assert got[1::2].tolist() == getattr(rows, f"arg{name}")(axis=1).tolist()


@pytest.mark.parametrize(
    ("name", "size", "function", "empty"),
    [
        ("block_reduce_sum", 8, np.sum, 0),
        ("block_reduce_max", 8, np.max, -np.inf),
        ("block_reduce_min", 8, np.min, np.inf),
        ("pair_reduce_sum", 2, np.sum, 0),
    ],
)
def test_a_group_that_is_masked_off_is_written_too(name, size, function, empty):
    x, before = DATA[:64].astype(float32), np.full(64 // size, 7, float32)

    def call(core, dst, src):
        getattr(core, name)(dst, src, 1, 32, 1, 1, 8)

    want = function(x[:32].reshape(-1, size), axis=1).tolist()
    for soc, rest in ((SOC, empty), ("Ascend910B3", 7)):
        got = on_vector_unit(call, x, out=(len(before), float32), fill=before, soc=soc)
        assert got.tolist() == want + [rest] * len(want)


def test_a_sum_of_a_few_registers_adds_them_lane_by_lane_first():
    x = np.zeros(256, float16)
    x[[0, 1, 128]] = 2048, 1, -2048  # the 1 is lost if it meets the 2048
    got = on_vector_unit(lambda core, dst, src: core.reduce_sum(dst, src), x, out=(1, float16), soc=SOC)
    assert got[0] == 1


def test_no_register_keeps_the_extreme():
    async def aiv(core, gm):
        await core.get_reduce_repeat_max_min_spr(float32)

    (found,) = run_adhoc(aiv=aiv, soc=SOC).diagnostics
    assert "belongs to Atlas A2 and A3" in found.message
