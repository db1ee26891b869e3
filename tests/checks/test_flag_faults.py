"""Each scenario is one kernel, run with its fault and without. `# here` marks the lines to report."""

import pytest
from support.adhoc import assert_reported, assert_silent, run_adhoc, stage_operands

from ascend_sim.lang import HardEvent, Pipe, float32


def test_a_two_slot_loop_that_primes_one_slot():
    def run(primed):
        async def aiv(core, gm):
            slots = [core.ub.alloc(256, float32) for _ in range(2)]
            for i in primed:
                core.set_flag(HardEvent.MTE3_MTE2, i)
            for row in range(4):
                core.wait_flag(HardEvent.MTE3_MTE2, row % 2)  # here
                core.data_copy(slots[row % 2], gm.x[row])
                core.signal(HardEvent.MTE2_MTE3)  # here
                core.data_copy(gm.y[row], slots[row % 2])
                core.set_flag(HardEvent.MTE3_MTE2, row % 2)
            for i in range(2):
                core.wait_flag(HardEvent.MTE3_MTE2, i)

        return run_adhoc(aiv=aiv)

    says = ["MTE2 waits for event MTE3_MTE2 #1", "MTE3 waits for event MTE2_MTE3 #0", "prime"]
    assert_reported(hung := run([0]), "deadlock", says=says, marks=2)
    assert hung.time_us is None and hung.verified is False
    assert_silent(run([0, 1]))


def test_a_block_that_leaves_before_a_barrier():
    def run(leaver):
        async def aiv(core, gm):
            if core.block_idx != leaver:
                await core.sync_all()  # here

        return run_adhoc(aiv=aiv, cores=3)

    assert_reported(run(1), "deadlock", says=["arrived: aiv0, aiv2", "left: aiv1"])
    assert_silent(run(None))


def test_a_barrier_over_more_blocks_than_cores():
    async def aic(core, gm):
        await core.sync_all()  # here

    assert_reported(run_adhoc(aic, cores=21), "deadlock", says=["never started: aic20"])
    assert_silent(run_adhoc(aic, cores=20))


def test_a_helper_that_reuses_a_pending_event():
    def run(helpers_id):
        def helper(core):
            core.set_flag(HardEvent.MTE3_MTE2, helpers_id)  # here
            core.wait_flag(HardEvent.MTE3_MTE2, helpers_id)

        async def aiv(core, gm):
            core.set_flag(HardEvent.MTE3_MTE2, 0)  # here
            helper(core)
            core.wait_flag(HardEvent.MTE3_MTE2, 0)

        return run_adhoc(aiv=aiv)

    assert_reported(run(0), "double_set", says=["MTE3_MTE2 #0"], marks=2)
    assert_silent(run(1))


def test_two_sets_are_fine_when_a_wait_that_was_issued_earlier_happens_between():
    async def aiv(core, gm):
        core.wait_flag(HardEvent.V_MTE2, 0)
        core.set_flag(HardEvent.V_MTE2, 0)
        core.signal(HardEvent.MTE2_V, 0)
        core.set_flag(HardEvent.V_MTE2, 0)
        core.wait_flag(HardEvent.V_MTE2, 0)

    assert_silent(run_adhoc(aiv=aiv))


def test_a_primed_event_that_is_never_drained():
    def run(drains):
        async def aiv(core, gm):
            core.set_flag(HardEvent.V_MTE2, 3)  # here
            if drains:
                core.wait_flag(HardEvent.V_MTE2, 3)

        return run_adhoc(aiv=aiv, cores=8)

    assert assert_reported(run(False), "state_at_exit", says=["V_MTE2 #3", "next launch"]).count == 8
    assert_silent(run(True))


def test_atomic_add_left_on():
    def run(turns_off):
        async def aiv(core, gm):
            core.set_atomic_add()  # here
            if turns_off:
                core.set_atomic_none()

        return run_adhoc(aiv=aiv)

    assert_reported(run(False), "state_at_exit", says=["atomic add", "set_atomic_none"])
    assert_silent(run(True))


def test_a_fixpipe_without_the_unit_flag_that_its_mmad_has():
    def run(fixpipes_flag):
        async def aic(core, gm):
            a, b, c = stage_operands(core, gm.h[:32, :32], gm.h[:32, :32])
            core.mmad(c, a, b, init=True, unit_flag=3)  # here
            core.signal(HardEvent.M_FIX)
            core.fixpipe(gm.y[:32, :32], c, unit_flag=fixpipes_flag)

        return run_adhoc(aic)

    assert_reported(run(0), "state_at_exit", says=["L0C bytes 0..4096 are still marked full"])
    assert_silent(run(3))


def test_a_fixpipe_that_waits_for_a_unit_flag_that_never_comes():
    async def aic(core, gm):
        a, b, c = stage_operands(core, gm.h[:32, :32], gm.h[:32, :32])
        core.mmad(c, a, b, init=True, unit_flag=2)
        core.fixpipe(gm.y[:32, :32], c, unit_flag=3)  # here

    assert_reported(run_adhoc(aic), "deadlock", says=["FIX waits for the unit flag"])


def test_a_cross_core_flag_that_nobody_waits_for():
    async def aic(core, gm):
        core.cross_core_set_flag(2, Pipe.FIX, 5)  # here

    async def aiv(core, gm):
        pass

    assert_reported(run_adhoc(aic, aiv), "state_at_exit", says=["cross-core flag 5"])


@pytest.mark.parametrize(
    ("tiles", "reply_every", "overflows"), [(16, 0, True), (15, 0, False), (40, 15, False), (40, 16, True)]
)
def test_a_lead_that_nothing_bounds(tiles, reply_every, overflows):
    async def aic(core, gm):
        for tile in range(1, tiles + 1):
            core.scalar_work(5000)  # so slow that in this run the counter never passes 1
            core.cross_core_set_flag(2, Pipe.FIX, 0)  # here
            if reply_every and tile % reply_every == 0:
                await core.cross_core_wait_flag(1)

    async def aiv(core, gm):
        for tile in range(1, tiles + 1):
            await core.cross_core_wait_flag(0)
            if reply_every and tile % reply_every == 0:
                core.cross_core_set_flag(2, Pipe.MTE3, 1)

    if overflows:
        assert_reported(run_adhoc(aic, aiv), "flag_overflow", says=["flag 0", "15"])
    else:
        assert_silent(run_adhoc(aic, aiv))


@pytest.mark.parametrize(
    ("steps", "replies", "kinds"),
    [(4, False, ["state_at_exit"]), (20, False, ["flag_overflow", "state_at_exit"]), (4, True, ["deadlock"])],
)
def test_a_vector_core_that_skips_its_wait(steps, replies, kinds):
    async def aic(core, gm):
        for _ in range(steps):
            core.cross_core_set_flag(2, Pipe.FIX, 1)
        if replies:
            await core.cross_core_wait_flag(2)

    async def aiv(core, gm):
        if core.sub_block_idx == 0:
            for _ in range(steps):
                await core.cross_core_wait_flag(1)  # here
            if replies:
                core.cross_core_set_flag(2, Pipe.MTE3, 2)

    diagnostics = run_adhoc(aic, aiv).diagnostics
    assert [found.kind for found in diagnostics] == kinds
    for found in diagnostics:
        tally = f"aiv0 got {steps} sets and waited {steps} times; aiv1 got {steps} sets and never waited"
        assert tally in found.message and "every receiver" in found.remedy and "prime" not in found.remedy
        assert any(at.code.endswith("# here") for at in found.locations)


def test_one_wait_too_many_is_tallied_without_the_checks():
    async def aic(core, gm):
        core.cross_core_set_flag(2, Pipe.FIX, 1)  # here

    async def aiv(core, gm):
        for _ in range(1 + core.sub_block_idx):
            await core.cross_core_wait_flag(1)  # here

    says = ["aiv0 got 1 set and waited 1 time; aiv1 got 1 set and waited 2 times", "have left"]
    assert_reported(run_adhoc(aic, aiv, timing_only=True), "deadlock", says=says, marks=2)


def test_a_set_that_only_one_vector_core_makes():
    async def aic(core, gm):
        pass

    async def aiv(core, gm):
        if core.sub_block_idx == 0:
            core.cross_core_set_flag(2, Pipe.MTE3, 3)  # here

    assert_reported(run_adhoc(aic, aiv), "state_at_exit", says=["aiv0 set it 1 time; aiv1 never set it"])


@pytest.mark.parametrize(
    ("event", "event_id", "remedy"),
    [(HardEvent.V_MTE2, 0, "direction"), (HardEvent.MTE2_V, 1, "same event and id")],
)
def test_a_wait_whose_set_is_another_event(event, event_id, remedy):
    async def aiv(core, gm):
        core.set_flag(event, event_id)
        core.wait_flag(HardEvent.MTE2_V, 0)  # here

    found = assert_reported(run_adhoc(aiv=aiv), "deadlock", says=["no set of MTE2_V #0"])
    assert remedy in found.remedy and "prime" not in found.remedy
