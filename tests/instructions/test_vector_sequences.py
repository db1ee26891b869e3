"""The calls that are made of several instructions, and the saturation switches."""

import numpy as np
import pytest
from support.adhoc import on_vector_unit

from ascend_sim.lang import (
    BinaryRepeatParams,
    HardEvent,
    RoundMode,
    SaturationMode,
    bfloat16,
    float16,
    float32,
    int8,
    int16,
    int32,
)

INF, NAN, MOST = np.inf, np.nan, 65504


def indices(fill, *arguments):
    def operation(core, dst):
        core.signal(HardEvent.MTE2_S)
        core.create_vec_index(dst, *arguments)

    return on_vector_unit(
        operation,
        out=(fill.size, fill.dtype),
        fill=fill,
        warns=["no_effect"] * (arguments[-1] == 0 and len(arguments) == 2),
    )


@pytest.mark.parametrize("dtype", [float16, float32, int16, int32], ids=str)
@pytest.mark.parametrize("count", [0, 3, 16, 43, 128, 300])
def test_create_vec_index_counts_from_its_first_value(count, dtype):
    fill = np.full(320, 7, dtype)
    got = indices(fill, -5, count)
    assert got.tolist() == [*range(-5, count - 5), *fill[count:]]


@pytest.mark.parametrize(("mask", "lanes"), [(21, range(21)), (3, range(3)), ((2**40 + 6, 0), [1, 2, 40])])
def test_create_vec_index_with_a_mask_and_strides(mask, lanes):
    wanted = np.zeros(480, int32)
    got = indices(wanted.copy(), 100, mask, 3, 2, 20)
    for repeat in range(3):
        for lane in lanes:
            wanted[160 * repeat + lane // 8 * 16 + lane % 8] = 100 + 64 * repeat + lane
    np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize(
    ("form", "active"),
    [
        ((2500,), np.arange(2560) < 2500),
        ((50, 40, BinaryRepeatParams(1, 1, 1, 4, 8, 8)), np.arange(2560) % 64 < 50),
    ],
)
def test_add_deq_relu_on_more_than_its_scratch_holds(form, active):
    x, y = np.random.default_rng(0).integers(-(10**6), 10**6, (2, 2560)).astype(int32)

    def operation(core, dst, x, y):
        core.set_deq_scale(2**-7)
        core.add_deq_relu(dst, x, y, *form)

    got = on_vector_unit(operation, x, y, out=(2560, float16), fill=np.full(2560, -1, float16))
    np.testing.assert_array_equal(got, np.where(active, np.maximum((x + y) / 128, 0), -1).astype(float16))


@pytest.mark.parametrize(
    ("name", "dtype", "sources", "plain", "saturated"),
    [
        ("exp", float16, [[MOST, NAN, -INF]], [INF, NAN, 0], [MOST, 0, 0]),
        ("ln", float16, [[0, -MOST]], [-INF, NAN], [-MOST, 0]),
        ("exp", float32, [[3e38, NAN]], [INF, NAN], [INF, NAN]),
        ("add", int16, [[32767, -32768]] * 2, [-2, 0], [32767, -32768]),
        ("mul", int32, [[2**31 - 1]] * 2, [1], [2**31 - 1]),
        ("fused_mul_add", float16, [[MOST], [-MOST]], [INF], [0]),
        ("copy", float16, [[INF]], [INF], [INF]),
    ],
)
def test_the_manuals_boundary_values(name, dtype, sources, plain, saturated):
    arrays = [np.array(values, dtype) for values in sources]
    for is_on, wanted in ((False, plain), (True, saturated)):

        def operation(core, *tensors, is_on=is_on):
            assert not core.get_saturation_flag(mode=SaturationMode.FLOAT)
            core.set_saturation_flag(is_on, mode=SaturationMode.FLOAT)
            getattr(core, name)(*tensors)
            core.set_saturation_flag(False, mode=SaturationMode.FLOAT)

        np.testing.assert_array_equal(on_vector_unit(operation, *arrays, fill=arrays[0]), wanted)


@pytest.mark.parametrize(
    ("mode", "is_on", "values", "to", "wanted"),
    [
        (SaturationMode.FLOAT, True, np.array([1e6, -INF, NAN], float32), float16, [MOST, -MOST, 0]),
        (SaturationMode.FLOAT, True, np.array([INF], float32), bfloat16, [255 * 2.0**120]),
        (SaturationMode.CAST, True, np.array([INF, -INF, NAN], float16), int8, [127, -128, 0]),
        (SaturationMode.CAST, False, np.array([300, -129, 2.5], float16), int8, [44, 127, 2]),
        (SaturationMode.CAST, False, np.array([2.0**40 + 2**20], float32), int32, [2**20]),
    ],
)
def test_the_switches_decide_what_a_cast_does_with_overflow(mode, is_on, values, to, wanted):
    def operation(core, dst, src):
        core.set_saturation_flag(is_on, mode=mode)
        core.cast(dst, src, RoundMode.CAST_RINT)
        core.set_saturation_flag(mode is SaturationMode.CAST, mode=mode)

    assert on_vector_unit(operation, values, out=(len(values), to)).astype(float).tolist() == wanted


def test_relu_gives_a_positive_zero():
    got = on_vector_unit(lambda core, dst, src: core.relu(dst, src), np.array([-0.0, -1, NAN], float16))
    assert got[:2].tobytes() == bytes(4) and np.isnan(got[2])
