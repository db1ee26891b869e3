"""Automatic synchronisation, against the manual's page on it (key features of in-core synchronisation)."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.adhoc import assert_silent, kernel_of, run_adhoc, stage_operands
from support.release import FAULTY
from support.tampering import IssueLog, observing

from ascend_sim import Device, UsageError
from ascend_sim.lang import HardEvent, Pipe, float32

NOTHING = {"barriers": 0, "events": 0}


def kinds_of(result):
    return {found.kind for found in result.diagnostics}


def test_the_manuals_example_gets_the_manuals_instructions():
    async def aiv(core, gm):
        dst = core.ub.alloc(64, float32)
        core.duplicate(dst, 3)
        count = await core.get_value(dst, 0)
        core.adds(dst, dst, 1)
        for index in range(int(count)):
            core.set_value(dst, index, 0)

    with observing(IssueLog) as logs:
        result = run_adhoc(aiv=aiv, auto_sync=True)
    added = [(op.name, op.detail.split()[0]) for _, op in logs[0].ops if op.name in ("SET_FLAG", "BAR")]
    assert added == [("SET_FLAG", "V_S"), ("BAR", "V"), ("SET_FLAG", "S_V"), ("SET_FLAG", "V_S")]
    assert result.auto_sync == {"barriers": 1, "events": 3}
    assert_silent(result)
    assert "race" in kinds_of(run_adhoc(aiv=aiv))


def through_every_link(by_hand):
    async def aiv(core, gm):
        def signal(event):
            if by_hand:
                core.signal(event)

        x = core.ub.alloc(256, float32)
        for row in range(3):
            if row:
                core.signal(HardEvent.MTE3_MTE2)
                signal(HardEvent.S_MTE2)
            core.data_copy(x, gm.a[row])
            signal(HardEvent.MTE2_S)
            first = await core.get_value(x, 0)
            core.signal(HardEvent.MTE2_V)
            if by_hand and row:
                core.pipe_barrier(Pipe.V)
            signal(HardEvent.S_V)
            core.muls(x, x, first)
            if by_hand:
                core.pipe_barrier(Pipe.V)
            core.adds(x, x, 1)
            signal(HardEvent.V_S)
            if row:
                signal(HardEvent.MTE3_S)
            core.set_value(x, 255, row)
            core.signal(HardEvent.V_MTE3)
            signal(HardEvent.S_MTE3)
            core.data_copy(gm.out[row], x)

    return aiv


def test_it_gives_the_values_and_about_the_time_of_synchronising_by_hand():
    a = np.arange(2, 770, dtype=np.float32).reshape(3, 256)
    tensors = {"inputs": {"a": a}, "outputs": {"out": (a.shape, float32)}}
    automatic = run_adhoc(aiv=through_every_link(False), auto_sync=True, **tensors)
    by_hand = run_adhoc(aiv=through_every_link(True), auto_sync=True, **tensors)
    assert_silent(automatic)
    wanted = a * a[:, :1] + 1
    wanted[:, 255] = range(3)
    np.testing.assert_array_equal(automatic.outputs["out"], wanted)
    assert by_hand.auto_sync == NOTHING and automatic.auto_sync == {"barriers": 5, "events": 16}
    assert automatic.instructions == by_hand.instructions
    assert automatic.cycles == pytest.approx(by_hand.cycles, rel=0.02)


def test_a_barrier_costs_what_the_kernels_own_does_and_only_dependence_gets_one():
    def chain(by_hand):
        async def aiv(core, gm):
            x, y = core.ub.alloc(64, float32), core.ub.alloc(64, float32)
            for turn in range(20):
                if by_hand and turn:
                    core.pipe_barrier(Pipe.V)
                core.duplicate(x, 1)
                core.duplicate(y, 2)

        return aiv

    automatic = run_adhoc(aiv=chain(False), auto_sync=True, cores=2, l2="cold-data", timing_only=True)
    assert automatic.auto_sync == {"barriers": 2 * 19, "events": 0}
    assert automatic.cycles == run_adhoc(aiv=chain(True), cores=2, l2="cold-data").cycles


async def load_then_compute(core, gm):
    x = core.ub.alloc(256, float32)
    core.data_copy(x, gm.x[0])
    core.adds(x, x, 1)


async def load_then_store(core, gm):
    x = core.ub.alloc(256, float32)
    core.data_copy(x, gm.x[0])
    core.data_copy(gm.y[0], x)


async def load_twice(core, gm):
    x = core.ub.alloc(256, float32)
    core.data_copy(x, gm.x[0])
    core.data_copy(x, gm.x[1])


async def on_raw_pointers(core, gm):
    x = core.ub.alloc(64, float32)
    with core.raw_pointers():
        core.duplicate(x, 1)
        core.adds(x, x, 1)


@pytest.mark.parametrize("aiv", [load_then_compute, load_then_store, load_twice, on_raw_pointers])
def test_what_the_compiler_leaves_to_the_kernel_still_races(aiv):
    result = run_adhoc(aiv=aiv, auto_sync=True)
    assert result.auto_sync == NOTHING and "race" in kinds_of(result)


def test_a_cube_core_gets_nothing():
    async def aic(core, gm):
        stage_operands(core, gm.y[:16, :16], gm.x[:16, :16])
        core.set_value(gm.y, 0, 1)

    result = run_adhoc(aic=aic, auto_sync=True)
    assert result.auto_sync == NOTHING and "race" in kinds_of(result)


def test_the_kernels_own_event_covers_only_what_came_before_its_set():
    async def aiv(core, gm):
        early, late = core.ub.alloc(64, float32), core.ub.alloc(64, float32)
        core.duplicate(early, 1)
        core.set_flag(HardEvent.V_S, 0)
        core.duplicate(late, 2)
        core.wait_flag(HardEvent.V_S, 0)
        assert [await core.get_value(early), await core.get_value(late)] == [1, 2]

    result = run_adhoc(aiv=aiv, auto_sync=True)
    assert_silent(result)
    assert result.auto_sync == {"barriers": 0, "events": 1}


def test_the_command_the_device_and_the_default(ascend_sim):
    Path("faulty.py").write_text(FAULTY)
    words = "run faulty.py --cores 1"
    assert json.loads(ascend_sim(f"{words} --json", status=1).stdout)["auto_sync"] is None
    assert "race" in ascend_sim(f"{words} --auto-sync off", status=1).stdout
    assert json.loads(ascend_sim(f"{words} --auto-sync on --json").stdout)["auto_sync"]["barriers"] == 1
    assert "vector barriers added: 1" in ascend_sim(f"{words} --auto-sync on").stdout
    assert "auto" in ascend_sim(f"{words} --auto-sync maybe", status=2).output
    with pytest.raises(UsageError, match="auto_sync"):
        Device(auto_sync="off")

    device, kernel = Device(auto_sync=True), kernel_of(aiv=load_twice)()
    x, h = device.malloc((64, 256), float32), device.malloc((256, 512), "fp16")
    device.create_stream().launch(kernel, cores=1, x=x, h=h)
    assert device.launches[0].added_sync is not None


STEPS = st.tuples(st.sampled_from(["add", "read", "write", "bar", "set", "wait"]), *[st.integers(0, 5)] * 2)


@given(st.lists(STEPS, min_size=5, max_size=30))
def test_the_race_check_finds_nothing_between_the_scalar_unit_and_v(steps):
    async def aiv(core, gm):
        x, raised = core.ub.alloc(64, float32), set()
        core.duplicate(x, 1)
        for action, first, second in steps:
            flag = ((HardEvent.V_S, HardEvent.S_V)[first % 2], second % 2)
            if action == "add":
                core.adds(x[16 * (first // 2) :], x[16 * (second // 2) :], 1, 16)
            elif action == "read":
                await core.get_value(x, 8 * first + second)
            elif action == "write":
                core.set_value(x, 8 * first + second, 2)
            elif action == "bar":
                core.pipe_barrier(Pipe.V)
            elif (action == "wait") == (flag in raised):
                (core.wait_flag if flag in raised else core.set_flag)(*flag)
                raised ^= {flag}
        for flag in raised:
            core.wait_flag(*flag)

    assert_silent(run_adhoc(aiv=aiv, auto_sync=True))
