"""Unordered writes are judged by the bytes that they leave, wherever their lines stand."""

import numpy as np
import pytest
from support.adhoc import assert_reported, assert_silent, run_adhoc

from ascend_sim.lang import (
    HardEvent,
    LoadData2DParams,
    LoadData2dTransposeParams,
    Pipe,
    float16,
    float32,
    int8,
    int32,
)


@pytest.mark.parametrize("late_core", [0, 3])
@pytest.mark.parametrize("odd_column", [None, 4, 12])
def test_cores_whose_stores_overlap(late_core, odd_column):
    """Core i stores columns 8i to 8i + 16, so core 0 alone stores its first eight."""
    tiles = np.ones((4, 4, 16), float32)
    if odd_column:
        tiles[0, 2, odd_column] = 2

    async def aiv(core, gm):
        tile, block = core.ub.alloc((4, 16), float32), core.block_idx
        core.scalar_work(1 + 5000 * (block == late_core))
        core.data_copy(tile, gm.tiles[block])
        core.signal(HardEvent.MTE2_MTE3)
        core.data_copy(gm.y[:4, 8 * block : 8 * block + 16], tile)  # here

    result = run_adhoc(aiv=aiv, cores=4, inputs={"tiles": tiles})
    if odd_column == 12:
        assert_reported(result, "race", says=["two writes"], marks=2)
    else:
        assert_silent(result)


@pytest.mark.parametrize("words", [1, 2])
@pytest.mark.parametrize("differs", [False, True])
def test_cores_that_make_the_same_scalar_stores(words, differs):
    async def aiv(core, gm):
        for word in range(words):
            core.set_value(gm.counts, word, 7 + word + differs * core.block_idx)
        core.data_cache_clean_and_invalid()

    result = run_adhoc(aiv=aiv, cores=3, inputs={"counts": np.zeros(16, int32)})
    assert ("race" in [found.kind for found in result.diagnostics]) == differs == bool(result.diagnostics)


@pytest.mark.parametrize("fault", [None, "values differ", "reads before it stores", "has flushed"])
def test_cores_that_each_fill_one_table_and_read_it_back(fault):
    """A core reads its own stores from its cache, whatever the others do."""

    async def aiv(core, gm):
        if fault == "reads before it stores":
            await core.get_value(gm.counts, 1)
        for word in range(3):
            core.set_value(gm.counts, word, 7 + word + (fault == "values differ") * core.block_idx)
            if fault == "has flushed":
                core.data_cache_clean_and_invalid()
            await core.get_value(gm.counts, word)

    result = run_adhoc(aiv=aiv, cores=3, inputs={"counts": np.zeros(16, int32)})
    assert ("race" in [found.kind for found in result.diagnostics]) == bool(fault) == bool(result.diagnostics)


@pytest.mark.parametrize("rows", [1, 4])
def test_cores_that_each_store_a_part_of_one_block(rows):
    async def aiv(core, gm):
        x = core.ub.alloc((rows, 8), float32)
        core.duplicate(x, core.block_idx)
        core.signal(HardEvent.V_MTE3)
        core.data_copy_pad(gm.out[:, core.block_idx : core.block_idx + 1], x[:, :1])

    result = run_adhoc(aiv=aiv, cores=8, outputs={"out": ((rows, 8), float32)})
    assert_silent(result)
    assert (result.outputs["out"] == np.arange(8)).all()


@pytest.mark.parametrize("is_one_line", [False, True])
@pytest.mark.parametrize("source_step", [256, 512])
def test_overlapping_loads_of_l0(is_one_line, source_step):
    async def aic(core, gm):
        l1, l0 = core.l1.alloc(1024, float16), core.l0a.alloc(768, float16)
        core.data_copy(l1, gm.h, 1024)
        core.signal(HardEvent.MTE2_MTE1)
        params = LoadData2DParams(0, 2, 1)
        if not is_one_line:
            core.load_data(l0, l1, params)  # here
        for band in range(not is_one_line, 2):
            core.load_data(l0[256 * band :], l1[source_step * band :], params)  # here

    if source_step == 256:
        assert_silent(run_adhoc(aic))
    else:
        assert_reported(run_adhoc(aic), "race", says=["L0A bytes 512..1024"], marks=2)


@pytest.mark.parametrize(("fractals_apart", "races"), [(3, False), (2, True)])
def test_a_transposing_load_may_spill_less_than_a_square(fractals_apart, races):
    async def aic(core, gm):
        l1, l0 = core.l1.alloc(4096, int8), core.l0b.alloc(4096, int8)
        core.data_copy(l1.reinterpret_cast(float16), gm.h, 2048)
        core.signal(HardEvent.MTE2_MTE1)
        params = LoadData2dTransposeParams(0, 2, 1, 1, 0)
        for band in range(2):
            core.load_data_with_transpose(l0[512 * fractals_apart * band :], l1[2048 * band :], params)

    assert [found.kind for found in run_adhoc(aic).diagnostics] == ["race"] * races


@pytest.mark.parametrize(
    ("dtype", "cores", "has_barrier", "is_unordered"),
    [
        (float32, 1, False, True),
        (float32, 1, True, False),
        (float32, 2, True, True),
        (int32, 2, False, False),
    ],
)
def test_float_atomics_in_no_fixed_order_are_noted_and_no_fault(dtype, cores, has_barrier, is_unordered):
    async def aiv(core, gm):
        x = core.ub.alloc(64, dtype)
        core.duplicate(x, 1)
        core.signal(HardEvent.V_MTE3)
        core.set_atomic_add()
        for _ in range(3):
            core.data_copy(gm.total, x)
            if has_barrier:
                core.pipe_barrier(Pipe.MTE3)
        core.set_atomic_none()

    result = run_adhoc(aiv=aiv, cores=cores, inputs={"total": np.zeros(64, dtype)})
    assert_silent(result)
    assert len(result.to_dict()["unordered_sums"]) == ("no fixed order" in str(result)) == is_unordered
