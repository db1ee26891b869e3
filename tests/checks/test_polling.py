"""A flag in GM that one core stores and another polls orders the two, as in Ascend C's software barriers."""

import numpy as np
import pytest
from support.adhoc import run_adhoc

from ascend_sim.lang import HardEvent, Pipe, float32, int32

INPUTS = {"flags": np.zeros(32, int32), "data": np.arange(64, dtype=float32)}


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


async def spin(core, flag):
    while not await core.get_value(flag):
        core.data_cache_clean_and_invalid(flag)


async def look_once(core, flag):
    core.scalar_work(100_000)
    await core.get_value(flag)


async def look_too_early(core, flag):
    core.data_cache_clean_and_invalid(flag)
    await core.get_value(flag)
    core.scalar_work(100_000)


async def look_after_work(core, flag):
    core.scalar_work(100_000)
    core.duplicate(core.ub.alloc(8, int32), 0)
    core.data_cache_clean_and_invalid(flag)
    return await core.get_value(flag)


async def look_between_work(core, flag):
    while not await look_after_work(core, flag):
        pass


def hand_over(post, wait, drains=True):
    async def aiv(core, gm):
        tile, flag = core.ub.alloc(64, float32), gm.flags[:16]
        if core.block_idx:
            await wait(core, flag)
        source, target = (gm.y[0, :64], gm.out) if core.block_idx else (gm.data, gm.y[0, :64])
        core.data_copy(tile, source)
        core.signal(HardEvent.MTE2_MTE3)
        core.data_copy(target, tile)
        if not core.block_idx:
            if drains:
                await core.pipe_barrier(Pipe.ALL)
            post(core, flag)

    return run_adhoc(aiv=aiv, inputs=INPUTS, outputs={"out": (64, float32)}, cores=2)


def racing_buffers(result):
    return sorted(found.buffer for found in result.diagnostics if found.kind == "race")


@pytest.mark.parametrize("post", [by_scalar, past_the_cache, by_copy])
def test_a_polled_flag_orders_only_what_was_complete_before_it(post):
    result = hand_over(post, spin)
    assert not result.diagnostics
    np.testing.assert_array_equal(result.outputs["out"], INPUTS["data"])
    assert racing_buffers(hand_over(post, spin, drains=False)) == ["GM 'y'"]


@pytest.mark.parametrize("wait", [look_once, look_too_early, look_after_work])
def test_reading_the_flag_without_waiting_for_it_orders_nothing(wait):
    assert racing_buffers(hand_over(by_scalar, wait)) == ["GM 'flags'", "GM 'y'"]


@pytest.mark.parametrize("post", [by_scalar, by_copy])
def test_what_may_be_a_poll_that_never_had_to_wait_is_a_warning(post):
    (found,) = hand_over(post, look_between_work).diagnostics
    assert (found.kind, found.severity) == ("race", "warning")
