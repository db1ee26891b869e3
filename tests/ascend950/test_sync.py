"""Waits that hold one pipe, mutexes, barriers and the scalar unit's atomics on the Ascend 950."""

import numpy as np
import pytest
from support.adhoc import assert_reported, assert_silent, run_adhoc

from ascend_sim import lang
from ascend_sim.instructions import mutexes
from ascend_sim.lang import HardEvent, Pipe, float32, int32, uint32

SOC = "Ascend950PR_9589"
N = 64
DATA = np.arange(8 * N, dtype=np.float32).reshape(8, N)
ARRAYS = {"inputs": {"data": DATA}, "outputs": {"out": (DATA.shape, float32)}}


def swap_through_gm(pipe, soc, barrier=None):
    async def aiv(core, gm):
        tile, got = core.ub.alloc(4 * N, float32), core.ub.alloc(4 * N, float32)
        own = core.block_idx
        core.data_copy(tile, gm.data[4 * own : 4 * own + 4], 4 * N)
        core.signal(HardEvent.MTE2_MTE3)
        core.data_copy(gm.y[own], tile)
        if barrier:
            await core.sync_all(is_aiv_only=True, config=barrier)
        else:
            core.cross_core_set_flag(0, Pipe.MTE3, 3)
            await core.cross_core_wait_flag(3, pipe=pipe)
        core.data_copy(got, gm.y[1 - own])
        core.signal(HardEvent.MTE2_MTE3)
        core.data_copy(gm.out[4 * own : 4 * own + 4], got, 4 * N)

    return run_adhoc(aiv=aiv, cores=2, soc=soc, **ARRAYS)


@pytest.mark.parametrize(("pipe", "soc"), [(Pipe.MTE2, SOC), (Pipe.S, SOC), (Pipe.V, "Ascend910B3")])
def test_a_wait_that_holds_the_reader_orders_it(pipe, soc):
    result = swap_through_gm(pipe, soc)
    assert_silent(result)
    np.testing.assert_array_equal(result.outputs["out"], np.roll(DATA, 4, axis=0))


def test_a_kernel_that_is_right_on_a2_races():
    races = [found for found in swap_through_gm(Pipe.V, SOC).diagnostics if found.kind == "race"]
    assert races and all("holds only V" in race.remedy for race in races)


@pytest.mark.parametrize(("held", "races"), [(Pipe.ALL, False), (Pipe.MTE2, False), (Pipe.MTE3, True)])
def test_sync_all_holds_the_pipe_of_its_config(held, races):
    result = swap_through_gm(None, SOC, lang.SyncAllConfig(Pipe.MTE3, held))
    assert ("race" in [found.kind for found in result.diagnostics]) == races == (not result.ok)


def test_news_from_waits_on_two_pipes_add_up():
    """MTE2 learns of one core's store through V, and of the other's by its own wait."""

    async def aiv(core, gm):
        tile = core.ub.alloc(2 * 256, float32)
        if core.block_idx < 2:
            core.duplicate(tile, 1.0)
            core.signal(HardEvent.V_MTE3)
            core.data_copy(gm.y[core.block_idx], tile)
        for flag in range(2):
            core.cross_core_set_flag(0, Pipe.MTE3 if flag == core.block_idx else Pipe.MTE2, flag)
        await core.cross_core_wait_flag(0, pipe=Pipe.V)
        await core.cross_core_wait_flag(1, pipe=Pipe.MTE2)
        if core.block_idx == 2:
            if joins:
                core.signal(HardEvent.V_MTE2)
            core.data_copy(tile, gm.y[:2], 512)

    for joins in (True, False):
        assert [x.kind for x in run_adhoc(aiv=aiv, cores=3, soc=SOC).diagnostics] == ["race"] * (not joins)


def test_sync_all_meets_both_kinds_of_core():
    async def aiv(core, gm):
        tile = core.ub.alloc(256, float32)
        core.duplicate(tile, 1.0)
        core.signal(HardEvent.V_MTE3)
        core.data_copy(gm.y[core.block_idx], tile)
        await core.sync_all(is_aiv_only=only)

    async def aic(core, gm):
        await core.sync_all(is_aiv_only=only)
        core.data_copy(core.l1.alloc(1024, float32), gm.y[:4], 1024)

    for only in (False, True):
        assert [x.kind for x in run_adhoc(aic, aiv, cores=2, soc=SOC).diagnostics] == ["race"] * only


def doubled(skipped=None, buffers=2):
    async def aiv(core, gm):
        tiles = [core.ub.alloc(N, float32) for _ in range(buffers)]
        ids = [core.alloc_mutex_id() for _ in tiles]
        for row in range(len(DATA)):
            tile, number = tiles[row % buffers], ids[row % buffers]
            for pipe, call, operands in (
                (Pipe.MTE2, core.data_copy, (tile, gm.data[row])),
                (Pipe.V, core.add, (tile, tile, tile)),
                (Pipe.MTE3, core.data_copy, (gm.out[row], tile)),
            ):
                if pipe is not skipped:
                    core.mutex_lock(pipe, number)
                call(*operands)
                if pipe is not skipped:
                    core.mutex_unlock(pipe, number)
        for number in ids:
            core.release_mutex_id(number)

    return run_adhoc(aiv=aiv, soc=SOC, **ARRAYS)


def test_mutexes_order_three_pipes_and_let_two_buffers_overlap():
    result = doubled()
    assert_silent(result)
    np.testing.assert_array_equal(result.outputs["out"], 2 * DATA)
    assert result.time_us < 0.85 * doubled(buffers=1).time_us


@pytest.mark.parametrize("skipped", [Pipe.MTE2, Pipe.V, Pipe.MTE3])
def test_a_pipe_that_takes_no_lock_races(skipped):
    assert "race" in [found.kind for found in doubled(skipped).diagnostics]


def test_two_sections_on_one_pipe_are_not_ordered():
    async def aiv(core, gm):
        tile = core.ub.alloc(N, float32)
        for row in range(2):
            core.mutex_lock(Pipe.MTE2, 0)
            core.data_copy(tile, gm.x[row, :N])
            core.mutex_unlock(Pipe.MTE2, 0)

    assert_reported(run_adhoc(aiv=aiv, soc=SOC), "race", marks=0)


@pytest.mark.parametrize(
    ("steps", "kind", "words"),
    [
        ("unlock V 0", "mutex_misuse", "is not locked"),
        ("lock V 0, lock MTE2 0", "mutex_misuse", "cannot nest"),
        ("lock V 0, unlock MTE2 0", "mutex_misuse", "was locked on V"),
        ("lock V 28", "field_range", "0 to 27"),
        ("lock S 1, unlock S 1, lock V 1", "state_at_exit", "mutex 1 is still locked"),
    ],
)
def test_misuse_of_a_mutex_is_named(steps, kind, words):
    async def aiv(core, gm):
        for call, pipe, number in map(str.split, steps.split(",")):
            getattr(core, f"mutex_{call}")(Pipe[pipe], int(number))  # here

    assert_reported(run_adhoc(aiv=aiv, soc=SOC), kind, says=[words])


def test_a_deadlock_behind_a_mutex_names_its_holder():
    async def aiv(core, gm):
        core.wait_flag(HardEvent.MTE3_MTE2)
        for pipe in (Pipe.MTE2, Pipe.V):
            core.mutex_lock(pipe, 5)
            core.mutex_unlock(pipe, 5)

    says = ["V waits for mutex 5", "MTE2 comes first to mutex 5", "no set of MTE3_MTE2"]
    assert_reported(run_adhoc(aiv=aiv, soc=SOC), "deadlock", says=says, marks=0)


def test_vector_instructions_need_no_barrier_and_one_costs_nothing():
    def chain(has_barriers, soc=SOC, **options):
        async def aiv(core, gm):
            tile = core.ub.alloc(N, float32)
            core.duplicate(tile, 1.0)
            for _ in range(3):
                if has_barriers:
                    core.pipe_barrier(Pipe.V)
                core.add(tile, tile, tile)

        return run_adhoc(aiv=aiv, soc=soc, **options)

    assert_silent(bare := chain(False))
    assert bare.time_us == chain(True).time_us == chain(False, auto_sync=True).time_us
    assert not chain(False, "Ascend910B3").ok


def test_scalar_atomics_give_each_core_its_own_ticket():
    tickets = []

    async def aiv(core, gm):
        tickets.append(await core.atomic_add(gm.counts[0:], 1))
        await core.atomic_max(gm.counts[1:], core.block_idx)
        await core.atomic_min(gm.counts[2:], -core.block_idx)
        if await core.atomic_cas(gm.words[0:], 0, core.block_idx + 1) == 0:
            tickets.append(100 + await core.atomic_exch(gm.words[1:], 7))
        await core.sync_all()
        if core.block_idx == 0:
            seen.extend([await core.read_gm_by_pass_dcache(gm.counts[at:]) for at in range(3)])

    seen, inputs = [], {"counts": np.zeros(3, int32), "words": np.zeros(2, uint32)}
    assert_silent(run_adhoc(aiv=aiv, cores=4, soc=SOC, inputs=inputs))
    assert sorted(tickets) == [0, 1, 2, 3, 100] and seen == [4, 3, -3]


def test_an_atomic_races_with_a_copy():
    async def aiv(core, gm):
        if core.block_idx:
            await core.atomic_add(gm.x[0], 1.0)
        else:
            core.data_copy(core.ub.alloc(N, float32), gm.x[0, :N])

    assert_reported(run_adhoc(aiv=aiv, cores=2, soc=SOC), "race", marks=0)


def test_a_call_of_the_950_on_a2_names_the_chip_that_has_it():
    async def aiv(core, gm):
        core.mutex_lock(Pipe.V, 0)  # here

    assert_reported(run_adhoc(aiv=aiv), "illegal_instruction", says=["mutex_lock belongs to Ascend 950"])
    assert lang.fp8_e4m3.itemsize == 1 and not hasattr(lang, "fp9")


@pytest.mark.parametrize("blocks", [True, False])
def test_a_lock_that_does_not_block_still_holds_later_ones(blocks):
    """MTE3 follows both the load and the fill. The fill follows the load only if its own lock blocks."""

    async def aiv(core, gm):
        tile = core.ub.alloc(2 * N, float32)
        for pipe, call, operands in (
            (Pipe.MTE2, core.data_copy, (tile, gm.x[0, : 2 * N])),
            (Pipe.V, core.duplicate, (tile[:N], 1.0)),
            (Pipe.MTE3, core.data_copy, (gm.y[0, : 2 * N], tile)),
        ):
            mutexes.lock(core, pipe, 0, blocks or pipe is not Pipe.V)
            call(*operands)
            mutexes.unlock(core, pipe, 0, blocks or pipe is not Pipe.V)

    assert [found.pipes for found in run_adhoc(aiv=aiv, soc=SOC).diagnostics] == [("MTE2", "V")] * (
        not blocks
    )


def test_a_reset_restores_ctrl_and_loop_mode():
    async def aiv(core, gm):
        def bits():
            return [core.get_ctrl_spr(start_bit=bit, end_bit=bit) for bit in (48, 53, 60)]

        for bit, value in ((48, 1), (53, 1), (60, 0)):
            core.set_ctrl_spr(value, start_bit=bit, end_bit=bit)
        core.set_loop_mode_para(lang.LoopModeParams(2, 2), lang.DataCopyMVType.UB_TO_OUT)
        core.init_soc_state()
        seen.append(bits())
        core.set_atomic_add()
        for first, last in ((48, 48), (60, 60), (6, 8)):
            core.reset_ctrl_spr(start_bit=first, end_bit=last)
        seen.append(bits())

    seen = []
    assert_silent(run_adhoc(aiv=aiv, soc=SOC))
    assert seen == [[1, 0, 1], [0, 0, 1]]
