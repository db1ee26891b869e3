"""The basic vector calls that the Ascend 950 adds or widens, against NumPy in float64."""

import numpy as np
import pytest
from support.adhoc import on_vector_unit, run_adhoc

from ascend_sim.arch.ascend950.core import Core as Core950
from ascend_sim.lang import CmpMode, Core, RoundMode, bfloat16, float16, float32

SOC = "Ascend950PR_9589"
COUNT = 200


def numbers(dtype, seed):
    random = np.random.default_rng(seed)
    if np.dtype(dtype).kind in "iu":
        return random.integers(1, 11, COUNT).astype(dtype)
    return random.uniform(-4, 4, COUNT).astype(dtype)


def assert_close(got, want):
    if got.dtype.kind in "iu":
        np.testing.assert_array_equal(got, np.asarray(want).astype(np.int64).astype(got.dtype))
    else:
        precision = {float32: 2**-21, float16: 2**-10, bfloat16: 2**-7}[got.dtype]
        np.testing.assert_allclose(
            got.astype(float), want, rtol=precision, atol=2**-14 * (got.dtype == float16)
        )


@pytest.mark.parametrize(
    ("name", "dtypes", "want"),
    [
        ("add", (np.int8, np.uint8, np.uint16, np.int64, bfloat16), np.add),
        ("sub", (np.int8, np.uint32, np.int64, bfloat16), np.subtract),
        ("mul", (np.uint16, np.int64, bfloat16), np.multiply),
        ("div", (np.int16, np.uint32, np.int64), np.floor_divide),
        ("div", (float16, float32), np.divide),
        ("max", (np.uint8, np.int64, bfloat16), np.maximum),
        ("min", (np.int8, np.uint64), np.minimum),
        ("prelu", (float16, float32), lambda x, y: np.where(x > 0, x, x * y)),
        ("abs_sub", (float16, float32), lambda x, y: abs(x - y)),
        ("exp_sub", (float32,), lambda x, y: np.exp((x - y).astype(float32).astype(float))),
        ("add_relu", (float32,), lambda x, y: np.maximum(x + y, 0)),
        ("shift_left", (np.int32,), lambda x, y: x * 2**y),
        ("shift_right", (np.int16,), lambda x, y: x // 2**y),
    ],
)
def test_a_call_on_two_tensors(name, dtypes, want):
    for dtype in dtypes:
        x, y = numbers(dtype, 0), numbers(dtype, 1)
        got = on_vector_unit(lambda core, *tensors: getattr(core, name)(*tensors, COUNT), x, y, soc=SOC)
        assert_close(got, want(x.astype(float), y.astype(float)))


@pytest.mark.parametrize(("name", "want"), [("subs", np.subtract), ("divs", np.divide), ("maxs", np.maximum)])
def test_a_scalar_stands_on_either_side_or_in_a_tensor(name, want):
    x, y = numbers(float32, 0), numbers(float32, 1)

    def run(sources):
        return on_vector_unit(
            lambda core, dst, *ub: getattr(core, name)(dst, *sources(*ub), COUNT), x, y, soc=SOC
        )

    assert_close(run(lambda x, _: (x, 1.5)), want(x.astype(float), 1.5))
    assert_close(run(lambda x, _: (1.5, x)), want(1.5, x.astype(float)))
    assert_close(run(lambda x, y: (x, y[3:])), want(x.astype(float), y[3]))


@pytest.mark.parametrize("dtype", [np.int8, np.int64, bfloat16, float32])
def test_a_comparison_and_a_select_of_any_count(dtype):
    x, y = numbers(dtype, 0), numbers(dtype, 1)

    def call(core, dst, x, y):
        bits = core.ub.alloc(256, np.uint8)
        core.compare(bits, x, y, CmpMode.LT, COUNT)
        core.select(dst, bits, x, y, COUNT)

    np.testing.assert_array_equal(on_vector_unit(call, x, y, soc=SOC), np.minimum(x, y))


@pytest.mark.parametrize("dtype", [float32, np.int64])
@pytest.mark.parametrize(
    ("name", "want"), [("reduce_sum", np.sum), ("reduce_max", np.max), ("reduce_min", np.min)]
)
def test_a_reduction_of_a_whole_tensor(name, want, dtype):
    x = abs(numbers(dtype, 0))
    got = on_vector_unit(lambda core, dst, x: getattr(core, name)(dst, x), x, out=(1, dtype), soc=SOC)
    assert_close(got, [want(x.astype(float))])


def test_the_scalar_unit_has_a_sum_with_no_event_of_the_kernels():
    found = []

    async def aiv(core, gm):
        x, total = core.ub.alloc(COUNT, float32), core.ub.alloc(8, float32)
        core.duplicate(x, 0.5)
        core.reduce_sum(total, x, x, COUNT)
        found.extend([await core.get_value(total), await core.get_reduce_repeat_sum_spr(float32)])

    assert not run_adhoc(aiv=aiv, soc=SOC).diagnostics and found == [COUNT / 2] * 2


@pytest.mark.parametrize(("scope", "group"), [("whole", 64), ("block", 8), ("pair", 2)])
def test_the_short_form_of_a_fold(scope, group):
    x = abs(numbers(float32, 0))[:192]

    def call(core, dst, x):
        getattr(core, f"{scope}_reduce_sum")(dst, x)

    got = on_vector_unit(call, x, out=(192 // group, float32), soc=SOC)
    assert_close(got, x.astype(float).reshape(-1, group).sum(1))


def test_no_call_of_its_own_hides_a_short_form():
    short_forms = [name for name, member in vars(Core).items() if hasattr(member, "relocations")]
    owners = {next(x for x in Core950.__mro__ if name in vars(x)) for name in short_forms}
    assert {owner.__name__ for owner in owners} == {"Core", "CopyTiles", "CubeTiles", "VectorTiles"}


def test_interleaving_and_its_reverse():
    x, y = numbers(float32, 0), numbers(float32, 1)

    def run(name):
        def call(core, dst, x, y):
            getattr(core, name)(dst, dst[COUNT:], x, y, COUNT)

        return on_vector_unit(call, x, y, out=(2 * COUNT, float32), soc=SOC).tolist()

    assert run("interleave") == [each for pair in zip(x, y, strict=True) for each in pair]
    assert run("de_interleave") == [*x[::2], *y[::2], *x[1::2], *y[1::2]]


def test_a_scatter_puts_each_element_at_its_offset():
    x, places = numbers(float16, 0), np.random.default_rng(0).permutation(COUNT)
    offsets = (2 * places).astype(np.uint32)
    got = on_vector_unit(lambda core, dst, x, at: core.scatter(dst, x, at, 0, COUNT), x, offsets, soc=SOC)
    assert (got[places] == x).all()


def test_both_halves_of_a_product():
    x, y = np.random.default_rng(0).integers(-(2**31), 2**31, (2, COUNT)).astype(np.int32)
    got = on_vector_unit(
        lambda core, dst, x, y: core.mull(dst, dst[COUNT:], x, y, COUNT),
        x,
        y,
        out=(2 * COUNT, np.int32),
        soc=SOC,
    ).tolist()
    products = [high * 2**32 + low % 2**32 for low, high in zip(got[:COUNT], got[COUNT:], strict=True)]
    assert products == [int(a) * int(b) for a, b in zip(x, y, strict=True)]


def test_a_cast_that_the_chip_lacks_is_refused():
    async def aiv(core, gm):
        core.cast(core.ub.alloc(64, np.int8), core.ub.alloc(64, float32), RoundMode.CAST_RINT)

    (found,) = run_adhoc(aiv=aiv, soc=SOC).diagnostics
    assert "no cast from fp32 to int8" in found.message


@pytest.mark.parametrize("dtype", [np.int8, np.int64])
def test_gathers_and_brcb_take_the_narrowest_and_the_widest_type(dtype):
    x, width = np.arange(512).astype(dtype), np.dtype(dtype).itemsize
    places, blocks = np.random.default_rng(0).integers(0, 512, 300), np.arange(8)[::-1]

    def got(call, count, *offsets):
        given = (each.astype(np.uint32) for each in offsets)
        return on_vector_unit(call, x, *given, out=(count, dtype), soc=SOC).tolist()

    assert (
        got(lambda core, *tensors: core.gather(*tensors, 0, 300), 300, places * width) == x[places].tolist()
    )
    by_block = x.reshape(-1, 32 // width)[blocks].ravel().tolist()
    assert got(lambda core, *tensors: core.gatherb(*tensors, 1), 256 // width, blocks * 32) == by_block
    assert (
        got(lambda core, *tensors: core.brcb(*tensors, 2), 512 // width)
        == x[:16].repeat(32 // width).tolist()
    )


def test_a_gather_of_bytes_has_indices_of_16_bits():
    x, offsets = np.arange(64, dtype=np.uint8), np.array([5, 2**16 + 7], np.uint32)
    got = on_vector_unit(
        lambda core, *tensors: core.gather(*tensors, 0, 2), x, offsets, out=(2, "u1"), soc=SOC
    )
    assert got.tolist() == [5, 7]


@pytest.mark.parametrize(
    ("name", "to", "want"),
    [
        ("mul_cast", np.int32, [-6, 2**31 - 1]),
        ("add_relu_cast", float32, [0, 2**21]),
        ("sub_relu_cast", np.int32, [5, 0]),
    ],
)
def test_a_narrowing_call_takes_int64(name, to, want):
    x, y = np.array([2, 2**20]), np.array([-3, 2**20])
    got = on_vector_unit(lambda core, *tensors: getattr(core, name)(*tensors, 2), x, y, out=(2, to), soc=SOC)
    assert got.tolist() == want
