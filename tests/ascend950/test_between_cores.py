"""Bytes that one core of a block writes into another's memory, and the flags that order them."""

import numpy as np
import pytest
from support.adhoc import assert_reported, assert_silent, run_adhoc

from ascend_sim.lang import DataCopyParams, HardEvent, Pipe, float32, zN

SOC = "Ascend950PR_9589"
ROUNDS, N = 20, 64
DATA = np.arange(ROUNDS * 2 * N, dtype=np.float32).reshape(ROUNDS * 2, N)
FILLED, RETURNED, STORED = 0, 1, 2


def exchange(fault="", rounds=ROUNDS, **options):
    """In each round both vector cores put a row in L1, and the cube core gives each the other's."""

    def tiles(core):
        return [core.l1.alloc(N, float32) for _ in range(2)], *(core.ub.alloc(N, float32) for _ in range(2))

    async def aiv(core, gm):
        slots, sent, got = tiles(core)
        own = core.sub_block_idx
        for turn in range(rounds):
            if fault != "never loaded":
                core.data_copy(sent, gm.data[2 * turn + own])
            core.signal(HardEvent.MTE2_MTE3)
            core.data_copy(slots[0 if fault == "one slot" else own], sent)
            core.cross_core_set_flag(4, Pipe.MTE3, FILLED)
            core.signal(HardEvent.MTE3_MTE2)
            pipe = Pipe.V if fault == "wrong pipe" else Pipe.MTE3
            await core.cross_core_wait_flag(RETURNED, mode=2 if fault == "wrong mode" else 4, pipe=pipe)
            core.data_copy(gm.out[2 * turn + own], got)
            core.cross_core_set_flag(2, Pipe.MTE3, STORED)

    async def aic(core, gm):
        slots, _, got = tiles(core)
        for _ in range(rounds):
            for vector in range(2):
                await core.cross_core_wait_flag(FILLED + 16 * vector, mode=4, pipe=Pipe.MTE1)
            for vector in range(2):
                source = slots[0 if fault == "one slot" else 1 - vector]
                core.data_copy_l1_to_ub(got, source, sub_block_id=vector)
            for vector in range(2):
                core.cross_core_set_flag(4, Pipe.MTE1, RETURNED + 16 * vector)
            await core.cross_core_wait_flag(STORED, mode=2, pipe=Pipe.MTE1)

    data = DATA[: 2 * rounds]
    return run_adhoc(
        aic, aiv, inputs={"data": data}, outputs={"out": (data.shape, float32)}, soc=SOC, **options
    )


def test_rows_cross_from_one_vector_core_to_the_other():
    result = exchange()
    assert_silent(result)
    np.testing.assert_array_equal(result.outputs["out"], DATA.reshape(-1, 2, N)[:, ::-1].reshape(-1, N))
    assert exchange(timing_only=True).time_us == result.time_us


def test_explain_follows_an_element_through_three_cores():
    chain = exchange().explain("out[6,5]")
    assert [step.core for step in chain.steps] == ["aiv0", "aic0", "aiv1", "aiv1"]
    assert "data[7, 5]" in str(chain) and not chain.suspects and not chain.remarks


def test_a_wait_on_another_pipe_leaves_a_race():
    (race,) = [found for found in exchange("wrong pipe", rounds=1).diagnostics if found.kind == "race"]
    assert "aic0 MTE1 writes" in race.message and "MTE3 reads" in race.message
    assert "holds only V" in race.remedy and "wait on MTE3" in race.remedy


def test_both_vector_cores_writing_one_slot_race():
    assert_reported(
        exchange("one slot", rounds=1), "race", says=["two writes on L1", "aiv0", "aiv1"], marks=0
    )


def test_unwritten_bytes_are_followed_through_three_cores():
    result = exchange("never loaded", rounds=2)
    assert_reported(result, "uninitialised", says=["UB bytes 0..256", "MOV_UB_TO_L1", "'out'"], marks=0)


def test_mode_4_has_counters_of_its_own():
    result = exchange("wrong mode", rounds=1)
    says = ["MTE3 waits for cross-core flag 1", "MTE1 waits for cross-core flag 2", "one mode"]
    assert_reported(result, "deadlock", says=says, marks=0)


def test_a_peers_write_comes_after_a_load_that_was_put_off():
    """The cube core's load of L1 is deferred, and must not undo the later write into its middle."""

    async def aic(core, gm):
        tile, got = core.l1.alloc(2 * N, float32), core.ub.alloc(2 * N, float32)
        core.data_copy(tile, gm.data, 2 * N)
        core.cross_core_set_flag(4, Pipe.MTE2, 0)
        await core.cross_core_wait_flag(0, mode=4, pipe=Pipe.MTE1)
        core.data_copy_l1_to_ub(got, tile)
        core.cross_core_set_flag(4, Pipe.MTE1, 1)

    async def aiv(core, gm):
        tile, got, ones = (
            core.l1.alloc(2 * N, float32),
            core.ub.alloc(2 * N, float32),
            core.ub.alloc(8, float32),
        )
        if core.sub_block_idx == 0:
            core.duplicate(ones, -1.0)
            core.signal(HardEvent.V_MTE3)
            await core.cross_core_wait_flag(0, mode=4, pipe=Pipe.MTE3)
            core.data_copy(tile[8:], ones, DataCopyParams(1, 1))
            core.cross_core_set_flag(4, Pipe.MTE3, 0)
            await core.cross_core_wait_flag(1, mode=4)
            core.data_copy(gm.out, got)

    result = run_adhoc(aic, aiv, inputs={"data": DATA}, outputs={"out": (2 * N, float32)}, soc=SOC)
    assert_silent(result)
    want = DATA[:2].flatten()
    want[8:16] = -1
    np.testing.assert_array_equal(result.outputs["out"], want)


@pytest.mark.parametrize("is_refilled", [True, False])
def test_a_peer_gives_an_overwritten_tensor_a_new_life(is_refilled):
    async def aic(core, gm):
        tile, got = core.l1.alloc(N, float32), core.ub.alloc(N, float32)
        core.data_copy(tile, gm.data[0])
        core.signal(HardEvent.MTE2_MTE1)
        await core.cross_core_wait_flag(0, mode=4, pipe=Pipe.MTE1)
        if is_refilled:
            core.data_copy_l1_to_ub(got, tile)
        core.cross_core_set_flag(4, Pipe.MTE1, 0)

    async def aiv(core, gm):
        got, other = core.ub.alloc(N, float32), core.ub.at(128, N, float32)
        if core.sub_block_idx == 0:
            core.duplicate(got, 1.0)
            core.duplicate(other, 2.0)
            core.cross_core_set_flag(4, Pipe.V, 0)
            await core.cross_core_wait_flag(0, mode=4, pipe=Pipe.MTE3)
            core.data_copy(gm.out, got)

    result = run_adhoc(aic, aiv, inputs={"data": DATA}, outputs={"out": (N, float32)}, soc=SOC)
    assert [found.kind for found in result.diagnostics] == ([] if is_refilled else ["overlap"])


def test_nd2nz_from_ub_makes_strips():
    rows, columns = 16, 24

    async def aiv(core, gm):
        tile, plain = (
            core.l1.alloc(zN(rows, columns, float32), float32),
            core.ub.alloc((rows, columns), float32),
        )
        if core.sub_block_idx == 1:
            core.data_copy(plain, gm.data[:rows, :columns])
            core.signal(HardEvent.MTE2_MTE3)
            core.data_copy(tile, plain)
            core.cross_core_set_flag(4, Pipe.MTE3, 0)
            await core.cross_core_wait_flag(0, mode=4, pipe=Pipe.MTE3)
            core.data_copy(gm.out, plain, rows * columns)

    async def aic(core, gm):
        tile, got = core.l1.alloc(rows * columns, float32), core.ub.alloc(rows * columns, float32)
        await core.cross_core_wait_flag(16, mode=4, pipe=Pipe.MTE1)
        core.data_copy_l1_to_ub(got, tile, sub_block_id=1)
        core.cross_core_set_flag(4, Pipe.MTE1, 16)

    result = run_adhoc(aic, aiv, inputs={"data": DATA}, outputs={"out": (rows * columns, float32)}, soc=SOC)
    assert_silent(result)
    want = DATA[:rows, :columns].reshape(rows, -1, 8).swapaxes(0, 1)
    np.testing.assert_array_equal(result.outputs["out"], want.ravel())


def test_the_memory_map_and_the_trace_show_a_peers_writes(tmp_path):
    result = exchange(rounds=2)
    rows = [line for line in str(result.memory_map()).splitlines() if "test_between_cores.py" in line]
    assert len(rows) == 4 and not any("never" in row for row in rows)
    result.save_trace(tmp_path / "trace.json")
    assert "MOV_L1_TO_UB" in (tmp_path / "trace.json").read_text()


@pytest.mark.parametrize("is_posted", [True, False])
def test_a_poll_of_the_mailbox_orders_what_came_before_the_post(is_posted):
    async def aic(core, gm):
        mailbox, tile, got = core.get_ssbuf_base_addr(), core.l1.alloc(N, float32), core.ub.alloc(N, float32)
        core.set_value(mailbox, 0, 0)
        await core.sync_all()
        core.data_copy(tile, gm.data[1])
        core.signal(HardEvent.MTE2_MTE1)
        core.data_copy_l1_to_ub(got, tile)
        await core.pipe_barrier(Pipe.ALL)
        core.set_value(mailbox, 0, is_posted)

    async def aiv(core, gm):
        mailbox, got = core.get_ssbuf_base_addr(), core.ub.alloc(N, float32)
        await core.sync_all()
        if core.sub_block_idx == 0:
            while not await core.get_value(mailbox):
                pass
            core.data_copy(gm.out, got)

    result = run_adhoc(aic, aiv, inputs={"data": DATA}, outputs={"out": (N, float32)}, soc=SOC)
    if is_posted:
        assert_silent(result)
        np.testing.assert_array_equal(result.outputs["out"], DATA[1])
    else:
        assert "deadlock" in [found.kind for found in result.diagnostics]
