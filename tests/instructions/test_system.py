"""Barriers between cores, the caches, scalar helpers and debugging aids. Values are those of the manual."""

import numpy as np
import pytest
from support.adhoc import assert_reported, assert_silent, run_adhoc

from ascend_sim.lang import (
    CacheLine,
    CheckLocalMemoryIAParam,
    HardEvent,
    Pipe,
    RoundMode,
    bfloat16,
    float16,
    float32,
    int32,
)

CORES = 4
WORDS = {"words": np.zeros(8 * CORES * 2, int32)}


def run_cores(aiv, **options):
    return run_adhoc(aiv=aiv, inputs=WORDS, outputs={"out": ((CORES, 8), float32)}, cores=CORES, **options)


def store(core, row, value):
    tile = core.ub.alloc(8, float32)
    core.duplicate(tile, float(value))
    core.signal(HardEvent.V_MTE3)
    core.data_copy(row, tile)


def forward(core, dst, src):
    tile = core.ub.alloc(8, float32)
    core.data_copy(tile, src)
    core.signal(HardEvent.MTE2_MTE3)
    core.data_copy(dst, tile)


async def soft_barrier(core, words, scratch):
    await core.sync_all(words, scratch)


async def vectors_only(core, words, scratch):
    await core.sync_all(is_aiv_only=True)


async def flags_in_gm(core, words, scratch):
    await core.ib_set(words, scratch, core.block_idx, 1)
    await core.ib_wait(words, scratch, (core.block_idx + 1) % CORES, 1)


async def polling(core, words, scratch):
    await core.pipe_barrier(Pipe.ALL)
    core.write_gm_by_pass_dcache(
        words[core.block_idx], await core.read_gm_by_pass_dcache(words[core.block_idx]) + 1
    )
    mine = await core.read_gm_by_pass_dcache(words[core.block_idx])
    while await core.read_gm_by_pass_dcache(words[(core.block_idx + 1) % CORES]) < mine:
        pass


async def nothing(core, words, scratch):
    pass


def passing_on(meet):
    async def aiv(core, gm):
        me, scratch = core.block_idx, core.ub.alloc(8 * CORES, int32)
        core.scalar_work(2000 * me)
        for turn in range(3):
            store(core, gm.y[8 * turn + me, :8], me + turn)
            await meet(core, gm.words, scratch)
        forward(core, gm.out[me], gm.y[16 + (me + 1) % CORES, :8])

    return aiv


@pytest.mark.parametrize("meet", [soft_barrier, vectors_only, flags_in_gm, polling])
def test_each_barrier_orders_a_neighbours_store(meet):
    result = run_cores(passing_on(meet))
    assert_silent(result)
    assert result.outputs["out"][:, 0].tolist() == [3, 4, 5, 2]


def test_without_one_that_is_a_race_and_a_soft_one_needs_no_values():
    assert "race" in {found.kind for found in run_cores(passing_on(nothing)).diagnostics}
    kernel = passing_on(soft_barrier)
    assert run_cores(kernel, timing_only=True).time_us == run_cores(kernel).time_us


def test_a_soft_barrier_of_some_cores_and_one_that_a_core_skips():
    def meeting(used_cores):
        async def aiv(core, gm):
            if core.block_idx < 2:
                await core.sync_all(gm.words, core.ub.alloc(8 * CORES, int32), used_cores)  # here

        return run_adhoc(aiv=aiv, inputs=WORDS, cores=CORES)

    assert_silent(meeting(2))
    assert_reported(meeting(3), "deadlock", says=["the soft barrier of 3 cores", "left: aiv2"])


def test_vector_cores_meet_without_the_cube_cores():
    async def aic(core, gm):
        await core.wait_event(3)

    async def aiv(core, gm):
        await core.sync_all(is_aiv_only=True)
        core.notify_event(Pipe.MTE3, 3)
        assert (core.get_task_ratio(), core.get_sub_block_idx()) == (2, core.get_block_idx() % 2)

    assert_silent(run_adhoc(aic, aiv, cores=2))


def test_blocks_take_turns_in_order():
    async def aiv(core, gm):
        me, scratch = core.block_idx, core.ub.alloc(8 * CORES + 8, int32)
        core.init_determine_compute_workspace(gm.words, scratch)
        core.scalar_work(5000 * (CORES - me))
        for turn in range(2):
            await core.wait_pre_block(gm.words, scratch)
            core.printf("%d", me)
            store(core, gm.out[0], me + 10 * turn)
            core.notify_next_block(gm.words, scratch)
        if me:
            store(core, gm.out[me], 0)

    result = run_cores(aiv)
    assert_silent(result)
    assert (result.printed, result.outputs["out"][0, 0]) == ("01230123", 13)


@pytest.mark.parametrize(
    ("lines", "kinds"), [(CacheLine.ENTIRE_DATA_CACHE, 0), (CacheLine.SINGLE_CACHE_LINE, 1)]
)
def test_a_single_line_flush_leaves_the_second_line_dirty(lines, kinds):
    async def aiv(core, gm):
        core.set_values(gm.y[0, :32], 1.0)
        core.data_cache_clean_and_invalid(gm.y[0, :32], entire_type=lines)
        core.data_sync_barrier()
        core.data_copy(core.ub.alloc(32, float32), gm.y[0, :32])

    assert len(run_adhoc(aiv=aiv).diagnostics) == kinds


def test_a_preloaded_line_hits_and_the_system_counter_ticks_at_50_mhz():
    ticks = []

    async def aiv(core, gm):
        core.data_cache_preload(gm.x, 1024)
        for index in (4096, 256, 512):  # the first also fetches the code
            before = await core.get_system_cycle()
            await core.get_value(gm.x, index)
            ticks.append(await core.get_system_cycle() - before)
        core.scalar_work(1)
        before = await core.get_system_cycle()
        core.scalar_work(100_000)
        microseconds = core.soc.microseconds(100_000 * core.soc.scalar.operation_cycles)
        assert await core.get_system_cycle() - before == pytest.approx(50 * microseconds, abs=2)

    assert_silent(run_adhoc(aiv=aiv))
    assert ticks[1] <= 1 < ticks[2]


def test_scalar_helpers():
    async def aiv(core, gm):
        assert (core.get_bit_count(0xFFFF), core.get_bit_count(0xFFFF, count_value=0)) == (16, 48)
        assert [core.count_leading_zero(value) for value in (0, 0x0FFF_FFFF_FFFF_FFFF, -1)] == [64, 4, 0]
        values = (0x0100_0000_0000_0020, 0, -1, -2)
        assert [core.count_bits_cnt_same_as_sign_bit(value) for value in values] == [6, -1, -1, 62]
        assert [core.get_sff_value(28), core.get_sff_value(0), core.get_sff_value(7, count_value=0)] == [
            2,
            -1,
            3,
        ]
        modes = [RoundMode[f"CAST_{name}"] for name in ("ROUND", "RINT", "FLOOR", "CEIL")]
        assert [core.scalar_cast(-2.5, int32, mode) for mode in modes] == [-3, -2, -3, -2]
        assert core.scalar_cast(1 + 2**-20, float16, RoundMode.CAST_ODD) == 1 + 2**-10
        rounded = core.to_bfloat16(1 + 3 * 2**-8)
        assert (rounded.dtype, core.to_float(rounded)) == (bfloat16, 1 + 2**-6)

    assert_silent(run_adhoc(aiv=aiv))


def test_what_a_kernel_prints_is_kept_in_order_and_reported():
    async def aiv(core, gm):
        tile = core.ub.alloc(8, float32)
        core.printf("%5.2f|%-3d|%x|%lu|%s|%%\n", np.float16(1.5), 7, -1, 2**40, "a")
        core.duplicate(tile, 2.0)
        core.dump_tensor(tile, 5, 4, (2, 2))
        core.duplicate(tile, 3.0)
        core.dump_acc_chk_point(tile, 6, 6, 2)
        core.print_time_stamp(9)

    result = run_adhoc(aiv=aiv)
    assert_silent(result)
    *lines, stamp = result.printed.splitlines()
    assert lines == [
        " 1.50|7  |ffffffff|1099511627776|a|%",
        "DumpTensor: desc=5, addr=0x0, data_type=float32, position=UB, dump_size=4",
        "[[2.000000, 2.000000],",
        " [2.000000, 2.000000]]",
        "DumpTensor: desc=6, addr=0x18, data_type=float32, position=UB, dump_size=2",
        "[3.000000, 3.000000]",
    ]
    assert 0 < int(stamp.removeprefix("TimeStamp: descId=9, core=aiv0, cycle=")) <= result.cycles
    assert lines[0] in str(result) and result.to_dict()["printed"] == result.printed


def test_a_watched_range_reports_only_the_accesses_asked_for():
    async def aiv(core, gm):
        tile = core.ub.alloc(64, float32)
        watch = CheckLocalMemoryIAParam(start_addr=1, end_addr=2, is_vector_write=True, is_enable=True)
        core.check_local_memory_ia(watch)
        core.duplicate(tile[:16], 0.0)
        core.duplicate(tile[16:24], 0.0)  # here
        core.signal(HardEvent.V_V)
        core.abs(tile[24:32], tile[16:24])
        core.check_local_memory_ia(watch._replace(is_enable=False))
        core.signal(HardEvent.V_V)
        core.duplicate(tile, 0.0)

    assert_reported(run_adhoc(aiv=aiv), "watched_access", says=["64..96"])


@pytest.mark.parametrize(
    ("mistake", "kind", "says"),
    [
        (lambda core, gm: core.trap(), "trap", "Trap"),  # here
        (lambda core, gm: core.ascendc_assert(False, "n is %d", 3), "assertion", "n is 3"),  # here
        (lambda core, gm: core.printf("%d %d", 1), "format", "2 conversions"),  # here
        (lambda core, gm: core.printf("%n", 1), "format", "no conversion"),  # here
        (lambda core, gm: core.icache_pre_load(8), "field_range", "0 to 7"),  # here
        (lambda core, gm: core.read_gm_by_pass_dcache(gm.x), "illegal_instruction", "int8"),  # here
        (lambda core, gm: core.scalar_cast(1, float16, "CAST_CEIL"), "illegal_instruction", "ODD"),  # here
        (
            lambda core, gm: core.ib_set(gm.words, core.ub.alloc(8, int32), 0, 8),  # here
            "out_of_bounds",
            "GM",
        ),
    ],
)
def test_faults_name_their_line(mistake, kind, says):
    async def aiv(core, gm):
        mistake(core, gm)

    assert_reported(run_adhoc(aiv=aiv, inputs=WORDS), kind, says=[says])
