"""Compare and Select, against loops from the manual's pages of those names."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.ub import active_lanes, in_ub, kinds, numbers, place, run_in_ub

from ascend_sim.lang import (
    BinaryRepeatParams,
    CmpMode,
    Pipe,
    Repeat,
    SelMode,
    UnaryRepeatParams,
    float16,
    float32,
    uint8,
    uint32,
)

REALS = pytest.mark.parametrize("dtype", [float16, float32], ids=str)
MASK = (0xF0F0_1234_8001_00FF, 0x8000_0000_0000_0F01)


def bits_of(packed):
    return np.unpackbits(packed, bitorder="little").astype(bool)


@REALS
def test_compare_follows_the_sources_strides_and_packs_the_bits(dtype):
    lanes, x, y = 256 // dtype.itemsize, numbers(800, dtype), numbers(800, dtype, 1)
    walk = [(repeat, lane) for repeat in range(3) for lane in range(lanes)]
    first = x[[place(dtype, *at, 2, 16) for at in walk]]
    second = y[[place(dtype, *at, 1, 3) for at in walk]]
    fill = np.zeros(3 * lanes // 8, uint8)
    params = BinaryRepeatParams(1, 2, 1, 8, 16, 3)
    got = in_ub(lambda core, *t: core.compare(*t, CmpMode.LE, lanes, 3, params), fill, x, y)
    assert_array_equal(bits_of(got), first <= second)
    unary = UnaryRepeatParams(1, 2, 8, 16)
    got = in_ub(lambda core, *t: core.compare_scalar(*t, 3, CmpMode.GT, lanes, 3, unary), fill, x)
    assert_array_equal(bits_of(got), first > 3)


def test_a_count_beyond_one_instruction():
    x = numbers(260 * 64, float32)
    got = in_ub(lambda core, *t: core.compares(*t, 0, CmpMode.LT, x.size), np.zeros(260 * 8, uint8), x)
    assert_array_equal(bits_of(got), x < 0)


@pytest.mark.parametrize(("count", "written"), [(32, 0), (100, 8), (Repeat(1, 5), 8)])
def test_compare_drops_a_partial_repeat_and_ignores_a_mask(count, written):
    """Compare.md: only whole 256 B count, and on A2 the mask is reserved."""
    fill, ones = np.zeros(16, uint8), np.ones(128, float32)
    result = run_in_ub(lambda core, *t: core.compare(*t, 0, CmpMode.GT, count), fill, ones)
    assert kinds(result) == [("ignored_parameter", "warning")]
    assert result.outputs["out"].tolist() == [255] * written + [0] * (16 - written)


def test_junk_after_a_rows_end_may_be_compared():
    def relu(core, dst, x):
        row, bits = core.ub.alloc(64, float32), core.ub.alloc(8, uint8)
        core.adds(row, x, 0, 13)
        core.pipe_barrier(Pipe.V)
        core.compare(bits, row, 0, CmpMode.GT)
        core.pipe_barrier(Pipe.V)
        core.select(dst, bits, row, 0)

    x = numbers(13, float32)
    assert_array_equal(in_ub(relu, x, x), np.maximum(x, 0))


def test_compare_into_the_register_feeds_select_and_can_be_read():
    x, y, params = numbers(128, float16), numbers(128, float16, 1), BinaryRepeatParams()

    def larger(core, dst, x, y):
        core.compare(x, y, CmpMode.GT, 128, params)
        core.pipe_barrier(Pipe.V)
        core.select(dst, x, y, 1, params, sel_mode=SelMode.VSEL_CMPMASK_SPR)

    def read(core, dst, x, y):
        core.compare(x, y, CmpMode.GT, 128, params)
        core.pipe_barrier(Pipe.V)
        core.get_cmp_mask(dst)

    assert_array_equal(in_ub(larger, x, x, y), np.maximum(x, y))
    assert_array_equal(bits_of(in_ub(read, np.zeros(16, uint8), x, y)), x > y)


@REALS
@pytest.mark.parametrize("mode", SelMode, ids=lambda mode: mode.name)
@pytest.mark.parametrize("by_hand", [False, True])
def test_select_in_each_mode(mode, dtype, by_hand):
    lanes, params = 256 // dtype.itemsize, BinaryRepeatParams(2, 1, 1, 16, 8, 4)
    mask = MASK if lanes == 128 else (MASK[0], 0)
    fill, x, y = (numbers(800, dtype, seed) for seed in range(3))
    bits = numbers(48, uint8, 4, 128)
    has_scalar = mode is SelMode.VSEL_TENSOR_SCALAR_MODE
    wanted = fill.copy()
    for repeat in range(3):
        for lane in active_lanes(mask, lanes):
            bit = bits_of(bits)[lane if mode is SelMode.VSEL_CMPMASK_SPR else repeat * lanes + lane]
            other = 99 if has_scalar else y[place(dtype, repeat, lane, 1, 4)]
            wanted[place(dtype, repeat, lane, 2, 16)] = x[repeat * lanes + lane] if bit else other

    def in_one_call(core, dst, bits, x, y):
        for _ in range(2):
            core.select(dst, bits, x, 99 if has_scalar else y, mode, mask, 3, params)

    def through_the_register(core, dst, bits, x, y):
        held = core.ub.alloc(16, dtype if has_scalar else uint32)
        core.duplicate(held, 99 if has_scalar else bits.address)
        core.pipe_barrier(Pipe.V)
        core.set_cmp_mask(bits if mode is SelMode.VSEL_CMPMASK_SPR else held)
        core.pipe_barrier(Pipe.V)
        core.set_vector_mask(mask[1], mask[0])
        core.select(dst, *((bits, x) if has_scalar else (x, y)), 3, params, sel_mode=mode)
        core.reset_mask()

    assert_array_equal(in_ub(through_the_register if by_hand else in_one_call, fill, bits, x, y), wanted)


def test_select_overwrites_the_start_of_the_top_8_kib_of_ub():
    """dav_c220's cmpsel lowering: 32 copies of the scalar, at 184 KiB."""

    def victim(core, dst, bits, x):
        top = core.ub.at(184 * 1024, 64, float32)
        core.duplicate(top, 1)
        core.pipe_barrier(Pipe.V)
        core.select(x, bits, x, 7)
        core.adds(dst, top, 0)

    x = numbers(64, float32)
    result = run_in_ub(victim, x, np.zeros(8, uint8), x)
    assert result.outputs["out"].tolist() == [7] * 32 + [1] * 32
    assert kinds(result) == [("overlap", "error")]
    assert "top 8 KiB" in str(result.diagnostics[0])
