"""A flag in GM that one core stores and another polls orders the two. A poll is known by what it does."""

import numpy as np
import pytest
from support.adhoc import run_adhoc

from ascend_sim.lang import HardEvent, Pipe, float32, int32
from ascend_sim.runtime import spinning

DATA = np.arange(64, dtype=float32)


def by_scalar(core, flag):
    core.set_value(flag, 0, 1)
    core.data_cache_clean_and_invalid(flag)


def past_the_cache(core, flag):
    core.write_gm_by_pass_dcache(flag, 1)


def by_copy(core, flag):
    one = core.ub.alloc(8, int32)
    core.duplicate(one, 1)
    core.signal(HardEvent.V_MTE3)
    core.data_copy(flag[:8], one)


def by_atomic_add(core, flag):
    core.set_atomic_add(int32)
    by_copy(core, flag)
    core.set_atomic_none()


def never(core, flag):
    pass


async def flushed(core, flag):
    core.data_cache_clean_and_invalid(flag)
    return await core.get_value(flag)


async def cached(core, flag):
    return await core.get_value(flag)


async def uncached(core, flag):
    return await core.read_gm_by_pass_dcache(flag)


async def copied(core, flag):
    tile = core.ub.at(8192, 8, int32)
    core.data_copy(tile, flag[:8])
    core.signal(HardEvent.MTE2_S)
    return await core.get_value(tile)


async def doubled(core, flag):
    tile, twice = core.ub.at(8192, 8, int32), core.ub.at(8448, 8, int32)
    core.data_copy(tile, flag[:8])
    core.signal(HardEvent.MTE2_V)
    core.muls(twice, tile, 2)
    core.signal(HardEvent.V_S)
    return await core.get_value(twice)


async def spin(core, flag, look):
    while not await look(core, flag):
        pass


async def spin_from_a_second_line(core, flag, look):
    seen = await look(core, flag)
    while not seen:
        seen = await look(core, flag)


async def try_many_times(core, flag, look):
    for _ in range(5000):
        if await look(core, flag):
            break


async def look_once(core, flag, look):
    await look(core, flag)


async def look_five_times(core, flag, look):
    for _ in range(5):
        await look(core, flag)


def hand_over(post, wait, look=flushed, *, late=0, drains=True, flag_at_first=0, **options):
    """Core 0 stores data and posts, and core 1 waits and loads it. `late` is core 1's delay less core 0's."""

    async def aiv(core, gm):
        tile, flag = core.ub.alloc(64, float32), gm.flags[:16]
        core.scalar_work(max(0, late if core.block_idx else -late))
        if core.block_idx:
            await wait(core, flag, look)
        source, target = (gm.y[0, :64], gm.out) if core.block_idx else (gm.data, gm.y[0, :64])
        core.data_copy(tile, source)
        core.signal(HardEvent.MTE2_MTE3)
        core.data_copy(target, tile)
        if not core.block_idx:
            if drains:
                await core.pipe_barrier(Pipe.ALL)
            post(core, flag)

    inputs = {"flags": np.full(32, flag_at_first, int32), "data": DATA}
    return run_adhoc(aiv=aiv, inputs=inputs, outputs={"out": (64, float32)}, cores=2, **options)


def racing_buffers(result):
    return sorted({found.buffer for found in result.diagnostics if found.kind == "race"})


@pytest.mark.parametrize("late", [0, 20_000, -20_000])
@pytest.mark.parametrize("look", [flushed, uncached, copied, doubled])
@pytest.mark.parametrize("post", [by_scalar, past_the_cache, by_copy, by_atomic_add])
def test_a_polled_flag_orders_only_what_was_complete_before_it(post, look, late):
    result = hand_over(post, spin, look, late=late)
    assert not result.diagnostics
    np.testing.assert_array_equal(result.outputs["out"], DATA)
    assert result.cycles == hand_over(post, spin, look, late=late, checks=False).cycles
    assert racing_buffers(hand_over(post, spin, look, late=late, drains=False)) == ["GM 'y'"]


@pytest.mark.parametrize("late", [0, 20_000])
@pytest.mark.parametrize("look", [flushed, copied])
@pytest.mark.parametrize("wait", [spin_from_a_second_line, try_many_times])
def test_any_loop_that_waits_is_a_poll(wait, look, late):
    assert not hand_over(by_copy, wait, look, late=late).diagnostics


@pytest.mark.parametrize("late", [0, 1000, 20_000])
@pytest.mark.parametrize("look", [flushed, cached, uncached, copied])
@pytest.mark.parametrize("wait", [look_once, look_five_times])
def test_reading_the_flag_without_waiting_for_it_orders_nothing(wait, look, late):
    assert racing_buffers(hand_over(by_scalar, wait, look, late=late)) == ["GM 'flags'", "GM 'y'"]


@pytest.mark.parametrize("late", [0, 20_000])
def test_a_flag_that_was_up_before_its_store_orders_nothing(late):
    result = hand_over(by_copy, spin, copied, late=late, flag_at_first=1)
    assert racing_buffers(result) == ["GM 'flags'", "GM 'y'"]
    assert [found.buffer for found in result.diagnostics if "lower a flag" in found.remedy] == ["GM 'flags'"]


@pytest.mark.parametrize(
    ("post", "look", "remedy"),
    [(never, copied, "store"), (never, flushed, "store"), (by_copy, cached, "flush")],
)
def test_a_stuck_poll_is_a_deadlock(post, look, remedy):
    (found,) = (each for each in hand_over(post, spin, look).diagnostics if each.kind == "deadlock")
    assert "GM 'flags'" in found.message and found.cores == ["aiv1"] and remedy in found.remedy


@pytest.mark.parametrize("look", [flushed, copied])
def test_a_parked_core_leaves_within_a_round_of_one_that_spins(monkeypatch, look):
    parked = hand_over(by_copy, spin, look, late=-200_000, checks=False)
    monkeypatch.setattr(spinning, "_LEAST_ROUNDS", 10**9)
    spun = hand_over(by_copy, spin, look, late=-200_000, checks=False)
    assert parked.instructions - 200_000 < (spun.instructions - 200_000) / 5
    assert abs(parked.cycles - spun.cycles) < parked.soc.hbm.latency_cycles


def test_a_loop_that_makes_progress_in_ub_is_not_stuck():
    async def aiv(core, gm):
        total, capped = core.ub.alloc(8, int32), core.ub.alloc(8, int32)
        core.duplicate(total, 0)
        while True:
            core.adds(total, total, 1)
            core.maxs(capped, total, 99)
            if await core.get_value(capped) > 99:
                return

    assert run_adhoc(aiv=aiv, cores=1, auto_sync=True).ok


def barriers(arrive, everyone_is_at, cores=4, phases=3):
    """In each phase a core stores its row, passes the barrier, loads its neighbour's, and passes it again."""

    async def aiv(core, gm):
        me, tile = core.block_idx, core.ub.alloc(64, float32)
        for step in range(1, 2 * phases + 1):
            core.scalar_work(3000 * ((me + step) % cores))
            if step % 2:
                core.duplicate(tile, step + me)
                core.signal(HardEvent.V_MTE3)
                core.data_copy(gm.y[me, :64], tile)
            else:
                core.data_copy(tile, gm.y[(me + 1) % cores, :64])
            await core.pipe_barrier(Pipe.ALL)
            arrive(core, gm.flags, step)
            while not await everyone_is_at(core, gm.flags, step):
                pass

    return run_adhoc(aiv=aiv, inputs={"flags": np.zeros(16 * cores, int32)}, cores=cores)


def in_own_line(core, flags, step):
    core.set_value(flags, 16 * core.block_idx, step)
    core.data_cache_clean_and_invalid()


@pytest.mark.parametrize("needed", [4, 3])
def test_a_barrier_of_one_counter(needed):
    async def count_is_at(core, flags, step):
        return await copied(core, flags) >= 4 * (step - 1) + needed

    result = barriers(lambda core, flags, _: by_atomic_add(core, flags), count_is_at)
    assert racing_buffers(result) == ["GM 'y'"] * (needed < 4)


@pytest.mark.parametrize("looked_at", [4, 3])
def test_a_barrier_of_a_flag_for_each_core(looked_at):
    async def all_are_at(core, flags, step):
        return min([await flushed(core, flags[16 * each :][:16]) for each in range(looked_at)]) >= step

    assert racing_buffers(barriers(in_own_line, all_are_at)) == ["GM 'y'"] * (looked_at < 4)
