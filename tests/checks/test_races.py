"""Each scenario is one kernel, run with its fault and without. `# here` marks the lines to report."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.adhoc import assert_reported, assert_silent, run_adhoc, stage_operands
from support.plain_order import PlainOrder
from support.random_programs import random_kernel
from support.tampering import observing

import ascend_sim
from ascend_sim.lang import HardEvent, Pipe, RoundMode, float16, float32, int32


def test_a_wait_in_a_loop_that_runs_zero_times():
    def run(turns):
        async def aiv(core, gm):
            x, y = core.ub.alloc(256, float32), core.ub.alloc(256, float32)
            core.data_copy(x, gm.x[0])  # here
            for _ in range(turns):
                core.signal(HardEvent.MTE2_V)
            core.abs(y, x)  # here

        return run_adhoc(aiv=aiv, cores=20)

    found = assert_reported(run(0), "race", says=["read after write", "no MTE2_V event"], marks=2)
    assert (found.buffer, found.byte_range, found.pipes) == ("UB", (0, 1024), ("MTE2", "V"))
    assert found.count == len(found.cores) == 20
    assert_silent(run(1))


def test_a_race_is_found_even_when_the_timeline_is_lucky():
    async def aiv(core, gm):
        x = core.ub.alloc(256, float32)
        core.data_copy(x, gm.x[0])  # here
        core.scalar_work(100_000)
        core.data_copy(gm.out, x)  # here

    result = run_adhoc(aiv=aiv, outputs={"out": (256, float32)})
    assert_reported(result, "race", says=["MTE2_MTE3"], marks=2)
    np.testing.assert_array_equal(result.outputs["out"], result.inputs["x"][0])


def test_dependent_vector_instructions_without_a_barrier():
    def run(has_barrier):
        async def aiv(core, gm):
            narrow, wide = core.ub.alloc(256, float16), core.ub.alloc(256, float32)
            core.data_copy(narrow, gm.h[0, :256])
            core.signal(HardEvent.MTE2_V)
            core.cast(wide, narrow)  # here
            if has_barrier:
                core.pipe_barrier(Pipe.V)
            core.mul(wide, wide, wide)  # here

        return run_adhoc(aiv=aiv)

    assert_reported(run(False), "race", says=["pipe_barrier(Pipe.V)", "read after write"], marks=2)
    assert_silent(run(True))


def test_a_scalar_read_behind_only_a_vector_barrier():
    def run(has_event):
        async def aiv(core, gm):
            x, total = core.ub.alloc(256, float32), core.ub.alloc(8, float32)
            core.duplicate(total, 0)
            core.data_copy(x, gm.x[0])
            core.signal(HardEvent.MTE2_V)
            await core.pipe_barrier(Pipe.ALL)
            core.whole_reduce_sum(total, x)  # here
            core.pipe_barrier(Pipe.V)
            if has_event:
                core.signal(HardEvent.V_S)
            await core.get_value(total)  # here

        return run_adhoc(aiv=aiv)

    assert_reported(run(False), "race", says=["V_S", "does not hold the scalar unit"], marks=2)
    assert_silent(run(True))


def test_an_event_from_the_wrong_pipe():
    def run(event):
        async def aiv(core, gm):
            x = core.ub.alloc(256, float32)
            core.duplicate(x, 1)  # here
            core.signal(event)
            core.data_copy(gm.y[0], x)  # here

        return run_adhoc(aiv=aiv)

    assert_reported(run(HardEvent.S_MTE3), "race", says=["the first ran on V", "V_MTE3"], marks=2)
    assert_silent(run(HardEvent.V_MTE3))


def test_a_scalar_write_to_ub_needs_its_event():
    def run(has_event):
        async def aiv(core, gm):
            x = core.ub.alloc(8, float32)
            core.set_values(x, 1)  # here
            if has_event:
                core.signal(HardEvent.S_MTE3)
            core.data_copy(gm.y[0, :8], x)  # here

        return run_adhoc(aiv=aiv)

    assert_reported(run(False), "race", says=["S_MTE3"], marks=2)
    assert_silent(run(True))


def test_small_mmads_without_a_barrier():
    def run(size, has_barrier):
        async def aic(core, gm):
            a, b, c = stage_operands(core, gm.h[:size, :16], gm.h[:16, :size])
            core.mmad(c, a, b, init=True)  # here
            if has_barrier:
                core.pipe_barrier(Pipe.M)
            core.mmad(c, a, b, init=False)  # here

        return run_adhoc(aic)

    assert_reported(run(16, False), "race", says=["small tile", "pipe_barrier(Pipe.M)"], marks=2)
    assert_silent(run(16, True))
    assert_silent(run(64, False))


def test_two_phases_that_share_a_cross_core_id():
    def run(second_id):
        async def aic(core, gm):
            a, b, c = stage_operands(core, gm.h[:16, :16], gm.h[:16, :16])
            core.cross_core_set_flag(2, Pipe.MTE2, 0)  # says that the inputs have been read
            core.mmad(c, a, b, init=True)
            core.signal(HardEvent.M_FIX)
            core.fixpipe(gm.y[:16, :16], c)  # here
            core.cross_core_set_flag(2, Pipe.FIX, second_id)

        async def aiv(core, gm):
            await core.cross_core_wait_flag(second_id)
            core.data_copy(core.ub.alloc((16, 16), float32), gm.y[:16, :16])  # here
            await core.cross_core_wait_flag(0)

        return run_adhoc(aic, aiv)

    found = assert_reported(run(0), "race", says=["GM 'y'", "shares its id"], marks=2)
    assert set(found.cores) == {"aic0", "aiv0", "aiv1"}
    assert_silent(run(1))


@pytest.mark.parametrize(("width", "races"), [(8, False), (9, True)])
def test_strided_tiles_race_only_if_they_touch(width, races):
    async def aiv(core, gm):
        tile = core.ub.alloc((64, 16), float32)
        core.duplicate(tile, core.block_idx)
        core.signal(HardEvent.V_MTE3)
        core.data_copy_pad(gm.y[:, 8 * core.block_idx : 8 * core.block_idx + width], tile)  # here

    if races:
        assert_reported(run_adhoc(aiv=aiv, cores=30), "race", says=["two writes"], marks=2)
    else:
        assert_silent(run_adhoc(aiv=aiv, cores=30))


def test_atomic_adds_to_one_place_do_not_race():
    async def aiv(core, gm):
        ones = core.ub.alloc(64, float32)
        core.duplicate(ones, 0)
        core.signal(HardEvent.V_MTE3)
        if core.block_idx == 0:
            core.data_copy(gm.out, ones)
        await core.sync_all()
        core.duplicate(ones, 1)
        core.signal(HardEvent.V_MTE3)
        core.set_atomic_add()
        core.data_copy(gm.out, ones)
        core.data_copy(gm.out, ones)
        core.set_atomic_none()

    result = run_adhoc(aiv=aiv, cores=12, outputs={"out": (64, float32)})
    assert_silent(result)
    assert (result.outputs["out"] == 24).all()


def test_an_event_orders_a_cores_store_before_its_own_load():
    def run(has_event):
        async def aiv(core, gm):
            x, y = core.ub.alloc(256, float32), core.ub.alloc(256, float32)
            core.duplicate(x, 1)
            core.signal(HardEvent.V_MTE3)
            core.data_copy(gm.y[0], x)  # here
            if has_event:
                core.signal(HardEvent.MTE3_MTE2)
            core.data_copy(y, gm.y[0])  # here

        return run_adhoc(aiv=aiv)

    assert_reported(run(False), "race", says=["GM 'y'", "MTE3_MTE2"], marks=2)
    assert_silent(run(True))


def test_a_vector_instruction_that_overlaps_itself():
    def run(shift):
        async def aiv(core, gm):
            x = core.ub.alloc(512, float32)
            core.adds(x[shift:], x, 1, 256)  # here
            core.pipe_barrier(Pipe.V)
            core.cast(x.reinterpret_cast(float16), x, RoundMode.CAST_RINT, 512)

        return run_adhoc(aiv=aiv)

    assert_reported(run(8), "race", says=["same vector instruction"])
    assert_silent(run(0))


def test_a_scalar_that_is_signalled_without_a_flush():
    def run(flushes):
        async def aiv(core, gm):
            if core.block_idx == 0:
                core.set_value(gm.count, 0, 7)  # here
                if flushes:
                    core.data_cache_clean_and_invalid()
            await core.sync_all()
            if core.block_idx == 1:
                seen.append(await core.get_value(gm.count))  # here

        return run_adhoc(aiv=aiv, cores=2, inputs={"count": np.zeros(1, int32)})

    seen = []
    assert_reported(run(False), "stale_scalar", says=["flush"], marks=2)
    assert_silent(run(True))
    assert seen[-1] == 7


def test_a_scalar_read_from_a_line_that_was_cached_before_the_write():
    def run(flushes):
        async def aiv(core, gm):
            ones = core.ub.alloc(8, int32)
            core.duplicate(ones, 1)
            await core.get_value(gm.count)
            await core.pipe_barrier(Pipe.ALL)
            core.data_copy(gm.count, ones)  # here
            await core.pipe_barrier(Pipe.ALL)
            if flushes:
                core.data_cache_clean_and_invalid(gm.count)
            seen.append(await core.get_value(gm.count))  # here

        return run_adhoc(aiv=aiv, inputs={"count": np.zeros(8, int32)})

    seen = []
    assert_reported(run(False), "stale_scalar", says=["cached before"], marks=2)
    assert_silent(run(True))
    assert seen == [0, 1]


def test_scalars_of_many_cores_in_one_cache_line():
    def run(spacing):
        async def aiv(core, gm):
            core.set_value(gm.counts, spacing * core.block_idx, 1)  # here
            core.data_cache_clean_and_invalid()

        return run_adhoc(aiv=aiv, cores=16, inputs={"counts": np.zeros(256, int32)})

    assert_reported(run(1), "false_sharing", says=["64 B", "disjoint"], marks=2)
    assert_silent(run(16))


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.integers(1, 7), st.sampled_from([0.5, 0.7, 0.85]), st.integers(1, 3))
def test_the_checker_agrees_with_the_plain_oracle(seed, length, sync_share, cores):
    with observing(PlainOrder) as oracles:
        result = ascend_sim.run(random_kernel(seed, length, sync_share), cores=cores)
    assert result.time_us is not None
    assert any(found.kind == "race" for found in result.diagnostics) == (oracles[0].races > 0)


@pytest.mark.parametrize("missing", ["MTE2_V", "V_MTE3", "MTE3_MTE2", "MTE2_V V_MTE3", "MTE2_V MTE3_MTE2"])
@pytest.mark.parametrize("rows", [2, 9])
def test_a_missing_event_is_one_report_and_hides_no_other(missing, rows):
    async def aiv(core, gm):
        ub = core.ub.alloc(256, float32)

        def signal(event):
            if event not in missing.split():
                core.signal(HardEvent(event))

        for row in range(rows * core.block_idx, rows * core.block_idx + rows):
            core.data_copy(ub, gm.x[row])
            signal("MTE2_V")
            core.muls(ub, ub, 2)
            signal("V_MTE3")
            core.data_copy(gm.y[row], ub)
            signal("MTE3_MTE2")

    named = ["_".join(found.pipes) for found in run_adhoc(aiv=aiv, cores=4).diagnostics]
    assert set(named) >= set(missing.split()) if " " in missing else named == [missing]
