from fractions import Fraction
from math import ceil, floor, trunc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.adhoc import on_vector_unit

from ascend_sim.lang import (
    CmpMode,
    Pipe,
    Repeat,
    RoundMode,
    bfloat16,
    float16,
    float32,
    int8,
    int16,
    int32,
    uint8,
)

# Each takes the destination's old value and two sources; the scalar is 1.5.
LANEWISE = {
    "add x y": lambda z, x, y: x + y,
    "sub x y": lambda z, x, y: x - y,
    "mul x y": lambda z, x, y: x * y,
    "div x y": lambda z, x, y: x / y,
    "max x y": lambda z, x, y: np.where(x > y, x, y),
    "min x y": lambda z, x, y: np.where(x < y, x, y),
    "adds x s": lambda z, x, y: x + 1.5,
    "muls x s": lambda z, x, y: x * 1.5,
    "maxs x s": lambda z, x, y: x.clip(1.5),
    "mins x s": lambda z, x, y: x.clip(None, 1.5),
    "exp x": lambda z, x, y: np.e**x,
    "ln y": lambda z, x, y: np.log2(y) / np.log2(np.e),
    "sqrt y": lambda z, x, y: y**0.5,
    "rsqrt y": lambda z, x, y: y**-0.5,
    "reciprocal y": lambda z, x, y: 1 / y,
    "abs x": lambda z, x, y: x * np.sign(x),
    "relu x": lambda z, x, y: x * (x > 0),
    "leaky_relu x s": lambda z, x, y: x * np.where(x > 0, 1, 1.5),
    "axpy x s": lambda z, x, y: z + 1.5 * x,
    "mul_add_dst x y": lambda z, x, y: z + x * y,
    "fused_mul_add x y": lambda z, x, y: x * z + y,
    "duplicate s": lambda z, x, y: 1.5 + 0 * z,
    "copy x": lambda z, x, y: x,
}


def eighths(dtype, low, high, size=300, seed=0):
    """Their sums and products are exact even in fp16."""
    return (np.random.default_rng(seed).integers(8 * low, 8 * high, size) / 8).astype(dtype)


@pytest.mark.parametrize("dtype", [float16, float32], ids=str)
@pytest.mark.parametrize("call", LANEWISE)
def test_lanewise_operations_in_both_forms(call, dtype):
    z, x, y = eighths(dtype, -3, 3, seed=1), eighths(dtype, -3, 3), eighths(dtype, 1, 4, seed=2)
    name, *args = call.split()
    full, lanes = LANEWISE[call](*(v.astype(float) for v in (z, x, y))), np.arange(300)
    per_repeat = 256 // dtype.itemsize
    for extent, active in (
        (299, lanes < 299),
        (Repeat(2, 37), (lanes < 2 * per_repeat) & (lanes % per_repeat < 37)),
    ):

        def operation(core, dst, x, y, extent=extent):
            getattr(core, name)(dst, *({"x": x, "y": y, "s": 1.5}[arg] for arg in args), extent)

        got = on_vector_unit(operation, x, y, fill=z)
        np.testing.assert_allclose(got, np.where(active, full, z), rtol=np.finfo(dtype).eps)


@given(
    st.integers(1, 3),
    st.integers(1, 2**64 - 1),
    st.tuples(st.integers(1, 3), st.integers(0, 3)),
    st.tuples(st.integers(24, 30), st.integers(0, 30)),
)
def test_the_repeat_form_against_three_loops(times, mask, block_strides, repeat_strides):
    x, wanted = np.arange(800, dtype=float32), np.full(800, -1, float32)
    form = Repeat(times, (mask, 0), block_strides, repeat_strides)
    got = on_vector_unit(lambda core, dst, src: core.adds(dst, src, 1000, form), x, fill=wanted)
    for repeat, block, lane in np.ndindex(times, 8, 8):
        to, source = (
            8 * (repeat * r + block * b) + lane for r, b in zip(repeat_strides, block_strides, strict=True)
        )
        if mask >> (8 * block + lane) & 1:
            wanted[to] = x[source] + 1000
    np.testing.assert_array_equal(got, wanted)


def test_integer_and_bit_operations():
    x, y = np.array([5, -6, 32767, 12], int16), np.array([3, 3, 1, 10], int16)
    for operation, wanted in [
        (lambda core, z, x, y: core.add(z, x, y), [8, -3, -32768, 22]),
        (lambda core, z, x, y: core.and_(z, x, y), [1, 2, 1, 8]),
        (lambda core, z, x, y: core.or_(z, x, y), [7, -5, 32767, 14]),
        (lambda core, z, x, y: core.not_(z, y), [-4, -4, -2, -11]),
        (lambda core, z, x, y: core.shift_left(z, y, 2), [12, 12, 4, 40]),
        (lambda core, z, x, y: core.shift_right(z, x, 1), [2, -3, 16383, 6]),
    ]:
        assert on_vector_unit(operation, x, y).tolist() == wanted


@pytest.mark.parametrize("dtype", [float16, float32], ids=str)
@pytest.mark.parametrize("how", ["sum", "max", "min"])
@pytest.mark.parametrize(("scope", "group_bytes"), [("", 4096), ("whole_", 256), ("block_", 32)])
def test_reductions(scope, group_bytes, how, dtype):
    x, group = eighths(dtype, -2, 2), group_bytes // dtype.itemsize
    wanted = [getattr(np, how)(x[first : first + group].astype(float)) for first in range(0, 300, group)]
    name = f"{scope}reduce_{how}"
    got = on_vector_unit(lambda core, dst, src: getattr(core, name)(dst, src), x, out=(len(wanted), dtype))
    assert got.tolist() == wanted


def test_reductions_in_the_repeat_form_and_by_pairs():
    x = eighths(float32, -2, 2, 5 * 48)
    rows = Repeat(5, 41, repeat_strides=(1, 6))
    got = on_vector_unit(lambda core, dst, src: core.whole_reduce_sum(dst, src, rows), x, out=(5, float32))
    np.testing.assert_array_equal(got, x.reshape(5, 48)[:, :41].sum(axis=1))
    got = on_vector_unit(lambda core, dst, src: core.pair_reduce_sum(dst, src), x, out=(120, float32))
    np.testing.assert_array_equal(got, x[::2] + x[1::2])


def test_a_sum_rounds_at_each_level_of_its_tree():
    x = np.array([2048, 1, 1, 1], float16)
    assert on_vector_unit(lambda core, dst, src: core.reduce_sum(dst, src), x, out=(1, float16)) == 2050


@pytest.mark.parametrize(("mode", "sign"), [*zip(CmpMode, ["<", "<=", ">", ">=", "==", "!="], strict=True)])
def test_compare_and_select(mode, sign):
    x, y = eighths(float32, 0, 1, 320), eighths(float32, 0, 1, 320, seed=1)

    def choose(core, dst, x, y):
        bits = core.ub.alloc(64, uint8)
        core.compare(bits, x, y, mode)
        core.pipe_barrier(Pipe.V)
        core.select(dst, bits, x, -1)

    np.testing.assert_array_equal(on_vector_unit(choose, x, y), np.where(eval(f"x {sign} y"), x, -1))
    bits = on_vector_unit(lambda core, dst, x: core.compare(dst, x, 0.5, mode), x[:64], out=(8, uint8))
    assert int.from_bytes(bits.tobytes(), "little") == sum(
        int(b) << i for i, b in enumerate(eval(f"x[:64] {sign} 0.5"))
    )


def test_brcb_fills_a_block_with_each_element():
    x = np.arange(16, dtype=float32)
    got = on_vector_unit(lambda core, dst, src: core.brcb(dst, src, 2), x, out=(128, float32))
    np.testing.assert_array_equal(got, np.arange(128) // 8)


ROUNDINGS = {
    RoundMode.CAST_RINT: round,
    RoundMode.CAST_ROUND: lambda x: trunc(x + Fraction(1 if x > 0 else -1, 2)),
    RoundMode.CAST_FLOOR: floor,
    RoundMode.CAST_CEIL: ceil,
    RoundMode.CAST_TRUNC: trunc,
}


def cast(values, to, mode=RoundMode.CAST_NONE):
    return on_vector_unit(lambda core, dst, src: core.cast(dst, src, mode), values, out=(len(values), to))


@pytest.mark.parametrize("mode", ROUNDINGS)
@pytest.mark.parametrize(("to", "first", "step"), [(int32, 0, 1), (float16, 2048, 2), (bfloat16, 512, 4)])
def test_rounding_modes_against_exact_fractions(mode, to, first, step):
    """From `first` on, the target holds the multiples of `step`."""
    values = [sign * (first + Fraction(quarter * step, 4)) for quarter in range(24) for sign in (1, -1)]
    got = cast(np.array(values, float32), to, mode)
    assert got.astype(float).tolist() == [step * ROUNDINGS[mode](value / step) for value in values]


def test_casts_at_the_edges():
    assert cast(np.array([2048, 2048.5, 2051, 2052.5], float32), float16, RoundMode.CAST_ODD).tolist() == [
        *(2048, 2050, 2050, 2054)
    ]
    assert cast(np.array([300, -300, 2.5], float16), int8).tolist() == [127, -128, 2]
    assert cast(np.array([1e6, -1e6], float32), float16, RoundMode.CAST_FLOOR).tolist() == [65504, -np.inf]
    assert cast(np.array([2**24 + 1], int32), float32, RoundMode.CAST_CEIL).tolist() == [2**24 + 2]
