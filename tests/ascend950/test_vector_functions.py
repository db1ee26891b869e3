"""Vector functions in a Python kernel: their values, and each fault beside its sound twin."""

import numpy as np
import pytest
from support.adhoc import assert_reported, assert_silent, run_adhoc

from ascend_sim.lang import CmpMode, HardEvent, ReduceType, float32, uint32

SOC = "Ascend950PR_9589"
LANES = 64
DATA = np.random.default_rng(0).uniform(-2, 2, 4 * LANES).astype(float32)


def run(function, count=4 * LANES, loaded=None, waits=True, **options):
    """`function(vf, y, x, work)` finds `loaded` elements in `x`, and `count` of `y` are stored."""

    async def aiv(core, gm):
        x, y, work = (core.ub.alloc(len(DATA), float32) for _ in range(3))
        core.data_copy_pad(x[: loaded or count], gm.data[: loaded or count])
        if waits:
            core.signal(HardEvent.MTE2_V)
        with core.vector_function() as vf:
            function(vf, y, x, work)
        core.signal(HardEvent.V_MTE3)
        core.data_copy_pad(gm.out, y[:count])

    return run_adhoc(aiv=aiv, inputs={"data": DATA}, outputs={"out": (count, float32)}, soc=SOC, **options)


def doubled(count):
    def function(vf, y, x, work):
        for first in range(0, count, LANES):
            mask = vf.mask(float32, count - first)
            vf.store(y[first:], vf.muls(vf.load(x[first:]), 2, mask), mask)

    return function


def softmax(vf, y, x, work):
    mask, starts = vf.mask(float32), range(0, len(DATA), LANES)
    most, total = vf.fill(-np.inf, float32), vf.fill(0, float32)
    for first in starts:
        most = vf.max(most, vf.load(x[first:]), mask)
    most = vf.broadcast(vf.reduce(most, ReduceType.MAX, mask), mask)
    for first in starts:
        power = vf.exp(vf.sub(vf.load(x[first:]), most, mask), mask)
        total = vf.add(total, power, mask)
        vf.store(work[first:], power, mask)
    total = vf.broadcast(vf.reduce(total, ReduceType.SUM, mask), mask)
    vf.barrier()
    for first in starts:
        vf.store(y[first:], vf.div(vf.load(work[first:]), total, mask), mask)


def test_a_softmax_in_three_loops():
    result = run(softmax)
    assert_silent(result)
    powers = np.exp(DATA.astype(np.float64))
    np.testing.assert_allclose(result.outputs["out"], powers / powers.sum(), rtol=1e-6)
    assert run(softmax, timing_only=True).cycles == result.cycles


def through_memory(has_barrier):
    def function(vf, y, x, work):
        mask = vf.mask(float32)
        vf.store(work, vf.load(x), mask)  # here
        if has_barrier:
            vf.barrier()
        vf.store(y, vf.load(work[8:], "BRC_B32"), mask)  # here

    return function


def test_a_load_of_its_own_store_needs_a_barrier():
    result = run(through_memory(True), LANES)
    assert_silent(result)
    assert (result.outputs["out"] == DATA[8]).all()
    says = ["LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>"]
    assert_reported(run(through_memory(False), LANES), "race", says=says, marks=2)


def test_a_store_long_before_the_load_is_only_warned_of():
    def function(vf, y, x, work):
        mask = vf.mask(float32)
        vf.store(work, vf.load(x), mask)  # here
        for _ in range(300):
            vf.fill(0, float32)
        vf.store(y, vf.load(work), mask)  # here

    result = run(function, LANES)
    assert_reported(result, "race", marks=2, severity="warning")
    assert (result.outputs["out"] == DATA[:LANES]).all()


def test_a_barrier_the_wrong_way_round_does_not_help():
    def function(vf, y, x, work):
        mask = vf.mask(float32)
        vf.store(work, vf.load(x), mask)  # here
        vf.barrier("VEC_LOAD", "VEC_STORE")
        vf.store(y, vf.load(work, "BRC_B32"), mask)  # here

    assert_reported(run(function, LANES), "race", marks=2)


@pytest.mark.parametrize("gathers", [False, True])
def test_a_store_can_pass_only_a_load_that_waits_for_a_register(gathers):
    def function(vf, y, x, work):
        mask, places = vf.mask(float32), vf.arange(0, np.dtype(np.int32)).view(uint32)
        values = vf.gather(x, places, mask) if gathers else vf.load(x)
        vf.store(x, vf.fill(0, float32), mask)
        vf.store(y, values, mask)

    result = run(function, LANES)
    assert [(found.kind, found.severity) for found in result.diagnostics] == [("race", "warning")] * gathers
    assert (result.outputs["out"] == DATA[:LANES]).all()


def test_work_in_place_needs_no_barrier():
    def function(vf, y, x, work):
        mask = vf.mask(float32)
        vf.store(x, vf.adds(vf.load(x), 1, mask), mask)
        vf.store(y, vf.fill(1, float32), mask)

    assert_silent(run(function, LANES))


def test_a_load_past_the_tail_is_no_fault_in_lanes_that_are_off():
    result = run(doubled(100), 100)
    assert_silent(result)
    assert (result.outputs["out"] == 2 * DATA[:100]).all()


def test_a_live_lane_past_the_tail_is():
    (found,) = run(doubled(128), 128, loaded=96).diagnostics
    assert found.kind == "uninitialised" and "384..512" in found.message


@pytest.mark.parametrize("lanes", [40, LANES])
def test_a_sum_uses_the_lanes_of_its_mask(lanes):
    def function(vf, y, x, work):
        vf.store(y, vf.reduce(vf.load(x), ReduceType.SUM, vf.mask(float32, lanes)), vf.mask(float32, 1))

    result = run(function, 1, loaded=40)
    assert [found.kind for found in result.diagnostics] == ["uninitialised"] * (lanes > 40)


def test_junk_that_a_select_drops_is_no_fault():
    def function(vf, y, x, work):
        mask = vf.mask(float32)
        is_early = vf.compare(vf.arange(0, float32), vf.fill(40, float32), CmpMode.LT, mask)
        vf.store(y, vf.select(vf.load(x), vf.fill(7, float32), is_early), mask)

    result = run(function, LANES, loaded=40)
    assert_silent(result)
    assert result.outputs["out"].tolist() == [*DATA[:40], *[7] * 24]


def test_a_function_that_does_not_wait_for_its_input_races():
    found = run(doubled(LANES), LANES, waits=False).diagnostics
    assert found[0].kind == "race" and "MTE2" in found[0].message and "VF" in str(found[0])


@pytest.mark.parametrize("is_store", [False, True])
def test_an_aligned_access_is_at_a_multiple_of_32_bytes(is_store):
    def function(vf, y, x, work):
        vf.store(y[is_store:], vf.load(x[not is_store :]), vf.mask(float32))  # here

    assert_reported(run(function, LANES), "alignment", says=["unaligned form"])


@pytest.mark.parametrize("step", [3, 2000])
def test_a_gather_stays_inside_ub(step):
    def function(vf, y, x, work):
        mask = vf.mask(float32)
        places = vf.muls(vf.arange(1, np.dtype(np.int32)), step, mask).view(uint32)
        vf.store(y, vf.gather(x, places, mask), mask)

    result = run(function, LANES, loaded=len(DATA))
    assert [found.kind for found in result.diagnostics] == ["out_of_bounds"] * (step > 3)
    assert step > 3 or (result.outputs["out"] == DATA[3:195:3]).all()


def test_explain_follows_an_element_through_a_function():
    chain = run(doubled(len(DATA))).explain("out[70]")
    assert "VF" in str(chain) and "data[70]" in str(chain)


def test_atlas_a2_names_the_chip_that_has_vector_functions():
    async def aiv(core, gm):
        core.vector_function()

    (found,) = run_adhoc(aiv=aiv).diagnostics
    assert "Ascend 950" in str(found)


@pytest.mark.parametrize(("first", "count"), [(8, 4 * LANES), (0, 5 * LANES)])
def test_live_lanes_past_a_tensor_are_warned_of(first, count):
    def function(vf, y, x, work):
        for at in range(0, count, LANES):
            vf.store(y[first + at :], vf.fill(1, float32), vf.mask(float32, count - at))  # here
        vf.barrier("VEC_STORE", "VEC_STORE")
        vf.store(y, vf.fill(1, float32), vf.mask(float32, 8))

    says = [f"stores live lanes in UB bytes {1024 + 4 * first}..{1024 + 4 * (first + count)}", "1024..2048"]
    assert_reported(run(function), "out_of_bounds", says=says, severity="warning")


def test_a_load_past_a_tensor_counts_only_in_live_lanes():
    def ending_with(count):
        def function(vf, y, x, work):
            last = vf.load(x[3 * LANES + 8 :])  # here
            vf.store(work, last, vf.mask(float32, count))
            vf.store(y, vf.load(x), vf.mask(float32))

        return run(function, LANES)

    assert_silent(ending_with(LANES - 8))
    found = [each for each in ending_with(LANES - 7).diagnostics if each.kind == "out_of_bounds"]
    assert ["loads live lanes in UB bytes 800..1028" in each.message for each in found] == [True]


def test_one_line_may_serve_several_tensors():
    def function(vf, y, x, work):
        for tensor in (work, y):
            vf.store(tensor, vf.fill(1, float32), vf.mask(float32))

    assert_silent(run(function, LANES))


@pytest.mark.parametrize(("pitch", "meets"), [(128, True), (130, False)])
def test_a_gather_down_a_column_is_named_if_it_meets_in_one_bank(pitch, meets):
    async def aiv(core, gm):
        table, column = core.ub.alloc(LANES * pitch, float32), core.ub.alloc(LANES * 64, float32)
        with core.vector_function() as vf:
            mask = vf.mask(float32)
            rows = vf.muls(vf.arange(0, np.dtype(np.int32)), pitch, mask).view(uint32)
            for first in range(64):
                vf.store(column[first * LANES :], vf.gather(table[first:], rows, mask), mask)

    conflicts = run_adhoc(aiv=aiv, soc=SOC, timing_only=True).explanation.bank_conflicts
    assert [each.operands[0].startswith("the gather at test_vector") for each in conflicts] == [True] * meets
    # Its 64 lanes take turns in one sub-bank, where two cycles would do.
    assert all(each.cycles_each == pytest.approx(64 * 62, rel=0.05) for each in conflicts)


def test_a_race_that_an_overrun_causes_is_put_down_to_it():
    async def aiv(core, gm):
        own, neighbour = (core.ub.alloc(LANES, float32) for _ in range(2))
        core.data_copy(neighbour, gm.x[0], LANES)
        with core.vector_function() as vf:
            vf.store(own[8:], vf.fill(1, float32), vf.mask(float32))

    (race,) = [found for found in run_adhoc(aiv=aiv, soc=SOC).diagnostics if found.kind == "race"]
    assert "runs outside its allocation, bytes 0..256" in race.remedy


def test_indices_that_count_bytes_leave_the_gathered_tensor():
    def function(vf, y, x, work):
        mask = vf.mask(float32)
        places = vf.muls(vf.arange(LANES - 1, np.dtype(np.int32)), 4, mask).view(uint32)
        vf.store(y, vf.gather(x, places, mask), mask)

    (found,) = [each for each in run(function, LANES).diagnostics if each.kind == "out_of_bounds"]
    assert "1008..2020, which run outside their allocation, bytes 0..1024" in found.message


def test_explain_suspects_nothing_of_a_sound_function():
    chain = run(softmax).explain("out[5]")
    assert "data[" in str(chain) and not chain.suspects and "!" not in str(chain)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda vf, y, value, mask: vf.add(value, 1.0, mask), "a register is needed, not 1.0"),
        (lambda vf, y, value, mask: vf.adds(value, value, mask), "a scalar is needed"),
        (lambda vf, y, value, mask: vf.add(value, mask, value), "mask must be its last"),
        (lambda vf, y, value, mask: vf.exp(value, value), "mask must be its last"),
        (lambda vf, y, value, mask: vf.add(value, vf.fill(1, np.float16), mask), "of fp32, not of fp16"),
        (lambda vf, y, value, mask: vf.store(y, value.view(uint32), mask), "of fp32, not of uint32"),
        (lambda vf, y, value, mask: vf.gather(y, value, mask), "indices"),
    ],
)
def test_what_cpp_would_not_compile_is_refused(mistake, words):
    result = run(lambda vf, y, x, work: mistake(vf, y, vf.load(x), vf.mask(float32)))
    assert_reported(result, "illegal_instruction", says=[words], marks=0)


@pytest.mark.parametrize(
    ("is_inside", "words"), [(True, "move it out"), (False, "another vector function's")]
)
def test_a_function_is_closed_to_calls_and_registers_of_others(is_inside, words):
    async def aiv(core, gm):
        tile = core.ub.alloc(LANES, float32)
        with core.vector_function() as vf:
            ones = vf.fill(1, float32)
            if is_inside:
                core.duplicate(tile, 2.0)
        with core.vector_function() as vf:
            vf.store(tile, ones, vf.mask(float32))

    assert_reported(run_adhoc(aiv=aiv, soc=SOC), "illegal_instruction", says=[words], marks=0)
