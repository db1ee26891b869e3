"""Blocks that share a core, and schedulers as values."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.adhoc import assert_reported, assert_silent, run_adhoc

from ascend_sim.blocks import (
    AddEpilogue,
    BlockMmad,
    GemmIdentityBlockSwizzle,
    GemmShape,
    MmadConfig,
    MmadPolicy,
    Scheduler,
    StreamK,
    ThrottledFlag,
    TileGrid,
)
from ascend_sim.lang import HardEvent, float16, float32

TILE = GemmShape(32, 32, 32)


def grid_of(m, n):
    return TileGrid(m, n, TILE, GemmIdentityBlockSwizzle(3, 1))


@pytest.mark.parametrize("policy", ["pingpong", "preload_async"])
def test_two_mmads_and_an_epilogue_share_a_kernel(policy):
    """d = a·b + b·a, with a channel for each product."""
    a, b = np.random.default_rng(0).integers(-3, 4, (2, 70, 70)).astype(float16)
    config, grid = MmadConfig(MmadPolicy.parse(policy), TILE, TILE._replace(k=16), float16), grid_of(70, 70)

    async def aic(core, gm):
        ab, ba = ThrottledFlag(core, "ab"), ThrottledFlag(core, "ba")
        async with BlockMmad(core, config) as one, BlockMmad(core, config) as other:
            for rows, cols, _ in grid.tiles(core):
                await one(gm.a[rows], gm.b[:, cols], gm.ab[rows, cols], after_store=ab.set)
                await other(gm.b[rows], gm.a[:, cols], gm.ba[rows, cols], after_store=ba.set)

    async def aiv(core, gm):
        ba, ab = ThrottledFlag(core, "ba"), ThrottledFlag(core, "ab")
        with AddEpilogue(core, TILE, float16) as add:
            for rows, cols, _ in grid.tiles(core):
                await ab.wait()
                await ba.wait()
                await add(gm.d[rows, cols], gm.ab[rows, cols], gm.ba[rows, cols])

    outputs = dict.fromkeys(("ab", "ba", "d"), ((70, 70), float16))
    result = run_adhoc(aic, aiv, inputs={"a": a, "b": b}, outputs=outputs, cores=2)
    assert_silent(result)
    np.testing.assert_array_equal(result.outputs["d"], a.astype(float) @ b + b.astype(float) @ a)


def test_a_block_avoids_the_ids_that_are_taken_and_gives_its_own_back():
    seen = []

    async def aiv(core, gm):
        seen.append(core.alloc_event_id(HardEvent.V_MTE2))
        with AddEpilogue(core, TILE, float16):
            seen.append(core.fetch_event_id(HardEvent.V_MTE2))
        seen.extend([core.fetch_event_id(HardEvent.V_MTE2), core.ub.alloc(8, float32).address])

    assert_silent(run_adhoc(aiv=aiv))
    assert seen == [0, 2, 1, 0]


def test_the_pool_of_cross_core_flags_says_when_it_is_empty():
    ids = []

    async def aiv(core, gm):
        ids.extend(core.cross_core_flag_id(name) for name in range(11))  # here

    assert_reported(run_adhoc(aiv=aiv), "event_ids")
    assert ids == [0, 1, 2, 3, 4, 5, 6, 7, 9, 10]


def test_a_scalar_read_of_what_a_kernel_wrote_is_not_taken_from_the_host():
    seen = []

    async def aiv(core, gm):
        core.set_value(gm.count, 0, await core.get_value(gm.count) + 1)
        seen.append(await core.get_value(gm.count))
        core.data_cache_clean_and_invalid()

    run_adhoc(aiv=aiv, inputs={"count": np.array([6], np.int32)}, timing_only=True)
    assert seen == [7]


@given(st.lists(st.integers(0, 100), max_size=5), st.integers(1, 100))
def test_a_chain_of_offset_grids_covers_each_group_once(heights, n):
    firsts = np.cumsum([0, *heights]).tolist()
    parts = [grid_of(m, n).offset(firsts[group], 5, group) for group, m in enumerate(heights)]
    chain, covered = Scheduler.chain(parts), np.zeros((firsts[-1], 5 + n), int)
    for task in range(len(chain)):
        rows, cols, group = chain[task]
        covered[rows, cols] += 1 + group
    assert (
        not covered[:, :5].any() and (1 + np.repeat(range(len(heights)), heights) == covered[:, 5:].T).all()
    )
    assert list(chain + grid_of(1, 1)) == [*chain, (slice(0, 1), slice(0, 1), 0)]


@given(st.integers(1, 300), st.integers(1, 300), st.integers(1, 24))
def test_stream_k_covers_each_depth_once_in_even_shares(n, k, blocks):
    grid = grid_of(100, n)
    stream, covered, shares = StreamK(grid, k, 32, blocks), np.zeros((len(grid), k), int), np.zeros(blocks)
    covered[: stream.whole] = 1
    for task, depths, block, place in stream.pieces:
        covered[task, depths] += 1
        shares[block] += len(range(k)[depths][::32])
        assert place < 2
    summed = [shared.tile for shared in map(stream.sum_of_block, range(blocks)) if shared]
    assert (covered == 1).all() and np.ptp(shares) <= 1
    assert all(grid[task] in summed for task in range(stream.whole, len(grid)))
