"""Groups of cube cores, group barriers, the workspace and the control register."""

import numpy as np
import pytest
from support.adhoc import assert_silent, on_vector_unit, run_adhoc, stage_operands

from ascend_sim.lang import (
    CubeMsgState,
    GroupBarrier,
    HardEvent,
    KfcWorkspace,
    Pipe,
    TPipe,
    float16,
    float32,
    uint8,
)

MESSAGE = np.dtype({"names": ["tile", "skips"], "formats": ["i4", "u1"], "offsets": [4, 8], "itemsize": 64})
A, B = np.random.default_rng(0).integers(-3, 4, (2, 18, 16, 16)).astype(float16)


def run_group(client, *, queues, cubes, tiles):
    """The cube cores multiply the tiles that the messages name."""

    async def program(core, gm):
        async def multiply(message, place, handle):
            first, skips = int(message["tile"]), int(message["skips"])
            for tile in range(first, first + skips + 1):
                with core.l1.scope(), core.l0a.scope(), core.l0b.scope(), core.l0c.scope():
                    a, b, c = stage_operands(core, gm.a[tile], gm.b[tile])
                    core.mmad(c, a, b, init=True)
                    core.signal(HardEvent.M_FIX)
                    core.fixpipe(gm.c[tile], c)
                    await core.pipe_barrier(Pipe.ALL)
            await handle.free_message(place)
            for skipped in range(1, skips + 1):
                await handle.free_message(place[64 * skipped : 64 * skipped + 64], CubeMsgState.FAKE)
            handle.set_skip_msg(skips)

        workspace = KfcWorkspace(gm.queues)
        handle = await core.create_cube_res_group(workspace, 0, 2 * cubes, queues, MESSAGE, multiply)
        assert workspace.get_kfc_workspace().address == cubes * 4 * -(-queues // cubes) * 64
        if core.sub_block_num == 2 and core.block_idx < queues:
            handle.assign_queue(core.block_idx)
            await client(core, gm, handle)

    inputs = {"a": A, "b": B, "queues": np.zeros(2048, uint8)}
    return run_adhoc(program, program, inputs=inputs, outputs={"c": ((tiles, 16, 16), float32)}, cores=2)


def test_cube_cores_serve_queues_that_wrap_and_a_client_may_read_once_it_has_waited():
    async def client(core, gm, handle):
        tiles = range(core.block_idx, 18, 3)
        for tile in tiles:
            offset = handle.post_message(await handle.alloc_message(), np.array((tile, 0), MESSAGE))
        assert not await handle.wait(offset, sync=False)
        await handle.wait(offset)
        assert await core.get_value(gm.c[tiles[-1]], 0) == A[tiles[-1], 0] @ B[tiles[-1], :, 0]
        handle.set_quit(await handle.alloc_message())

    result = run_group(client, queues=3, cubes=2, tiles=18)
    assert_silent(result)
    np.testing.assert_array_equal(result.outputs["c"], A.astype(np.float64) @ B)


def test_one_message_can_cover_fakes():
    async def client(core, gm, handle):
        place = await handle.alloc_message()
        is_first = core.block_idx == 0
        offset = (
            handle.post_message(place, np.array((0, 3), MESSAGE)) if is_first else handle.post_fake_msg(place)
        )
        await handle.wait(offset)
        handle.set_quit(await handle.alloc_message())

    result = run_group(client, queues=4, cubes=1, tiles=4)
    assert_silent(result)
    np.testing.assert_array_equal(result.outputs["c"], A[:4].astype(np.float64) @ B[:4])


@pytest.mark.parametrize(("quits", "kind"), [(True, "race"), (False, "deadlock")])
def test_a_client_that_reads_too_soon_or_never_quits(quits, kind):
    async def client(core, gm, handle):
        handle.post_message(await handle.alloc_message(), np.array((0, 0), MESSAGE))
        if quits:
            core.data_copy(core.ub.alloc(16, float32), gm.c[0, 0])
            handle.set_quit(await handle.alloc_message())

    assert [found.kind for found in run_group(client, queues=1, cubes=1, tiles=1).diagnostics] == [kind]


@pytest.mark.parametrize("waits", [True, False])
def test_a_group_barrier_orders_each_rounds_stores_before_the_other_groups_loads(waits):
    async def aiv(core, gm):
        barrier, x = GroupBarrier(core, gm.words, 2, 3), core.ub.alloc(16, float32)
        assert barrier.get_workspace_len() == 3 * 512
        for turn in range(3):
            if core.block_idx < 2:
                core.duplicate(x, 10 * turn + core.block_idx)
                core.signal(HardEvent.V_MTE3)
                core.data_copy(gm.y[turn, 8 * core.block_idx :], x, 8)
                await barrier.arrive(core.block_idx)
            else:
                if waits or turn != 2:
                    await barrier.wait(core.block_idx - 2)
                core.data_copy(x, gm.y[turn], 16)
                core.signal(HardEvent.MTE2_MTE3)
                core.data_copy(gm.out[core.block_idx - 2, turn], x)
            await core.pipe_barrier(Pipe.ALL)

    tensors = {"inputs": {"words": np.zeros(1536, uint8)}, "outputs": {"out": ((3, 3, 16), float32)}}
    result = run_adhoc(aiv=aiv, cores=5, **tensors)
    if waits:
        assert_silent(result)
        assert (result.outputs["out"] == 10 * np.arange(3)[:, None] + np.arange(16) // 8).all()
    else:
        assert "race" in {found.kind for found in result.diagnostics}


def test_the_workspace_the_pipe_and_async():
    ran = []

    async def program(core, gm):
        core.set_sys_workspace(gm.x)
        assert core.get_user_workspace().address - core.get_sys_workspace_ptr().address == 16 * 2**20
        assert TPipe(core) is core.get_tpipe_ptr()
        core.async_("aic", ran.append, core.sub_block_num)

    assert_silent(run_adhoc(program, program))
    assert ran == [1]


@pytest.mark.parametrize(("bit", "wanted"), [(0, 65504), (1, np.inf)])
def test_bit_48_of_the_control_register_turns_saturation_off(bit, wanted):
    """From the manual's page on SetCtrlSpr."""

    def double(core, dst, src):
        core.set_ctrl_spr(bit, start_bit=48, end_bit=48)
        assert core.get_ctrl_spr(start_bit=48, end_bit=48) == bit
        core.add(dst, src, src)
        core.set_ctrl_spr(1, start_bit=48, end_bit=48)

    assert (on_vector_unit(double, np.full(16, 60000, float16)) == wanted).all()
