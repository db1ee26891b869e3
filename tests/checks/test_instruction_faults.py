"""Each scenario is one kernel, run with its fault and without. `# here` marks the lines to report."""

import numpy as np
import pytest
from support.adhoc import assert_reported, assert_silent, run_adhoc, stage_operands

from ascend_sim.lang import (
    DataCopyParams,
    HardEvent,
    Pipe,
    Repeat,
    bfloat16,
    float16,
    float32,
    int8,
    nZ,
    zN,
    zZ,
)


def test_a_fix_barrier_on_a_vector_core():
    async def program(core, gm):
        core.pipe_barrier(Pipe.FIX)  # here

    assert_reported(run_adhoc(aiv=program), "illegal_instruction", says=["S, MTE2, V, MTE3"])
    assert_silent(run_adhoc(aic=program))


def test_an_mmad_on_a_vector_core():
    async def aiv(core, gm):
        tile = core.ub.alloc((16, 16), float16)
        core.mmad(tile, tile, tile, init=True)  # here

    assert_reported(run_adhoc(aiv=aiv), "illegal_instruction", says=["S, MTE2, V, MTE3"])


@pytest.mark.parametrize("dtype", [bfloat16, int8])
def test_arithmetic_on_a_type_that_has_none(dtype):
    async def aiv(core, gm):
        x = core.ub.alloc(256, dtype)
        core.add(x, x, x)  # here

    assert_reported(run_adhoc(aiv=aiv), "illegal_instruction", says=["cast first"])


def test_a_copy_past_the_end_of_ub():
    def run(offset_kib):
        async def aiv(core, gm):
            whole = core.ub.alloc(192 * 256, float32)
            core.data_copy(whole[offset_kib * 256 :], gm.x, 32 * 256)  # here

        return run_adhoc(aiv=aiv)

    assert_reported(run(176), "out_of_bounds", says=["180224..212992", "16384 bytes past the 196608"])
    assert_silent(run(160))


def test_a_tile_too_large_for_l0b():
    def run(n):
        async def aic(core, gm):
            tile = core.l1.alloc(zN(128, n, float16), float16)
            core.load_data(core.l0b.alloc(nZ(128, n, float16), float16), tile)  # here

        return run_adhoc(aic)

    assert_reported(run(512), "out_of_bounds", says=["131072 bytes needed", "65536"])
    assert_silent(run(256))


@pytest.mark.parametrize(("first", "is_outside"), [(64 * 256 - 8, False), (64 * 256 - 7, True), (-1, True)])
def test_a_load_may_reach_the_end_of_its_allocations_padding(first, is_outside):
    async def aiv(core, gm):
        core.data_copy(core.ub.alloc(16, float32), gm.x.with_layout(64 * 256)[first:], 16)  # here

    if is_outside:
        assert_reported(
            run_adhoc(aiv=aiv), "out_of_bounds", says=["GM 'x'", "36 bytes" if first > 0 else "below 0"]
        )
    else:
        assert_silent(run_adhoc(aiv=aiv))


def test_running_over_into_a_neighbour_in_ub_is_a_warning():
    async def aiv(core, gm):
        core.duplicate(core.ub.alloc(64, float32), 0, 72)  # here

    assert_reported(run_adhoc(aiv=aiv), "out_of_bounds", severity="warning", marks=2)


def test_a_vector_operand_off_its_boundary():
    def run(first):
        async def aiv(core, gm):
            core.duplicate(core.ub.alloc(128, float32)[first:], 0, 64)  # here

        return run_adhoc(aiv=aiv)

    assert_reported(run(1), "alignment", says=["offset 4", "32 bytes"])
    assert_silent(run(8))


def test_a_plain_copy_of_less_than_a_block():
    def run(call):
        async def aiv(core, gm):
            getattr(core, call)(core.ub.alloc(8, float32), gm.x, 4)  # here

        return run_adhoc(aiv=aiv)

    assert_reported(run("data_copy"), "alignment", says=["16 bytes", "would move 0", "data_copy_pad"])
    assert_silent(run("data_copy_pad"))


def test_a_gap_too_large_for_its_field():
    def run(gap):
        async def aiv(core, gm):
            core.data_copy(core.ub.alloc(16, float32), gm.big, DataCopyParams(2, 1, gap, 0))  # here

        return run_adhoc(aiv=aiv, inputs={"big": big})

    big = np.zeros(8 * 65540, float32)
    assert_reported(run(65536), "field_range", says=["srcGap is 65536", "65535"])
    assert_silent(run(65535))


def test_too_many_repeats():
    def run(repeats):
        async def aiv(core, gm):
            core.duplicate(core.ub.alloc(256 * 64, float32), 0, Repeat(repeats))  # here

        return run_adhoc(aiv=aiv)

    assert_reported(run(256), "field_range", says=["repeatTimes is 256", "255"])
    assert_silent(run(255))


def test_an_event_id_that_the_chip_does_not_have():
    async def aiv(core, gm):
        core.signal(HardEvent.MTE2_V, 8)  # here

    assert_reported(run_adhoc(aiv=aiv), "field_range", says=["event id is 8"])


def test_a_tile_read_with_another_fractal_stride():
    def run(rows_as_read):
        async def aic(core, gm):
            tile = core.l1.alloc(zN(64, 64, float16), float16)
            core.data_copy(tile, gm.h[:64, :64])  # here
            core.signal(HardEvent.MTE2_MTE1)
            source = tile.with_layout(zN(rows_as_read, 64, float16))[:32]
            core.load_data(core.l0a.alloc(zZ(32, 64, float16), float16), source)  # here

        return run_adhoc(aic)

    assert_reported(run(32), "fractal_stride", says=["2048", "1024"], severity="warning", marks=2)
    assert_silent(run(64))


def test_an_mmad_whose_k_is_not_the_one_that_was_loaded():
    async def aic(core, gm):
        a, b, c = stage_operands(core, gm.h[:32, :64], gm.h[:64, :16])
        core.mmad(c, a, b, init=True, k=32)  # here

    assert_reported(run_adhoc(aic), "fractal_stride", severity="warning")


def test_a_forgotten_await_names_its_line():
    async def helper(core):
        await core.advance()

    async def forgets_a_barrier(core, gm):
        core.pipe_barrier(Pipe.ALL)  # here
        core.signal(HardEvent.MTE2_V)

    async def forgets_at_the_end(core, gm):
        core.sync_all()  # here

    async def forgets_a_helper(core, gm):
        helper(core)  # here

    for aiv in (forgets_a_barrier, forgets_at_the_end, forgets_a_helper):
        assert_reported(run_adhoc(aiv=aiv, cores=4), "missing_await", says=["await"])


def test_an_exception_shows_the_users_line_and_the_core():
    async def aiv(core, gm):
        core.scalar_work(1 // (core.block_idx - 2) + 2)  # here

    found = assert_reported(run_adhoc(aiv=aiv, cores=4), "exception", says=["aiv2", "ZeroDivisionError"])
    assert not any("ascend_sim" in frame.file for frame in found.locations[0].stack)
