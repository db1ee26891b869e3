"""What a call leaves behind or takes for itself, and calls that do nothing."""

import numpy as np
import pytest
from support.adhoc import assert_reported, assert_silent, run_adhoc, stage_operands
from support.ub import in_ub, run_in_ub

from ascend_sim.lang import (
    MASK_PLACEHOLDER,
    CmpMode,
    DataCopyExtParams,
    GatherMaskParams,
    HardEvent,
    MmadParams,
    Pipe,
    SaturationMode,
    float32,
    uint8,
    uint32,
)

ZEROS, ONES = np.zeros(512, float32), np.ones(512, float32)
FLOAT = SaturationMode.FLOAT


@pytest.mark.parametrize(
    ("setting", "undoing"),
    [
        (lambda core: core.set_vector_mask(32), "reset_mask"),  # here
        (lambda core: core.set_mask_count(), "set_mask_norm"),  # here
        (lambda core: core.set_saturation_flag(True, mode=FLOAT), "set_saturation_flag"),  # here
    ],
)
def test_a_mode_that_is_left_set(setting, undoing):
    def run(undoes):
        async def aiv(core, gm):
            setting(core)
            if undoes:
                core.init_soc_state()
                core.set_saturation_flag(False, mode=FLOAT)

        return run_adhoc(aiv=aiv, cores=2)

    assert assert_reported(run(False), "state_at_exit", says=[undoing], severity="warning").count == 2
    assert_silent(run(True))


def test_the_mask_that_a_call_sets_for_itself_is_no_fault():
    def operation(core, dst):
        core.set_vector_mask(7)
        core.duplicate(dst, 1, 3, 1)

    assert_silent(run_in_ub(operation, ZEROS))


def offsets(x):
    return x.reinterpret_cast(uint32)


@pytest.mark.parametrize(
    "call",
    [
        lambda core, dst, x, n: core.data_copy(dst, x, 8 * n),  # here
        lambda core, dst, x, n: core.adds(dst, x, 1, n),  # here
        lambda core, dst, x, n: core.add(dst, x, x, 64, n),  # here
        lambda core, dst, x, n: core.brcb(dst, x, n),  # here
        lambda core, dst, x, n: core.gather(dst, x, offsets(x), 0, 64 * n),  # here
        lambda core, dst, x, n: core.sort32(dst, x, offsets(x), n),  # here
        lambda core, dst, x, n: core.reduce_sum(dst, x, n),  # here
        lambda core, dst, x, n: core.reduce_max(dst, x, dst[64:], 64 * n),  # here
        lambda core, dst, x, n: core.whole_reduce_max(dst, x, 64, n),  # here
        lambda core, dst, x, n: core.compare(dst.reinterpret_cast(uint8), x, x, CmpMode.LT, 64 * n),  # here
        lambda core, dst, x, n: core.select(dst, x.reinterpret_cast(uint8), x, 1.0, n),  # here
        lambda core, dst, x, n: core.gather_mask(dst, x, 1, False, 0, GatherMaskParams(1, n)),  # here
    ],
)
def test_a_call_of_no_elements(call):
    assert_reported(run_in_ub(lambda *all: call(*all, 0), ZEROS, ZEROS), "no_effect", severity="warning")
    assert_silent(run_in_ub(lambda *all: call(*all, 1), ZEROS, ZEROS))


def test_an_empty_load_and_an_empty_mmad():
    async def aiv(core, gm):
        core.data_copy_pad(core.ub.alloc(8, float32), gm.x, DataCopyExtParams(1, 0, 0, 0))  # here

    async def aic(core, gm):
        a, b, c = stage_operands(core, gm.h[:16, :16], gm.h[:16, :16])
        core.mmad(c, a, b, MmadParams(m=0, n=16, k=16))  # here

    for result in (run_adhoc(aiv=aiv), run_adhoc(aic)):
        assert_reported(result, "no_effect", severity="warning")


@pytest.mark.parametrize(
    ("name", "repeats", "lanes"),
    [("reduce_sum", 5, [0, 2]), ("reduce_sum", 1, range(9)), ("reduce_max", 5, [0])],
)
def test_the_mask_that_a_reduction_leaves(name, repeats, lanes):
    """From asc-devkit's dav_c220 code: a sum's second pass leaves its count, to be read as bits."""

    def operation(core, dst, x, work):
        getattr(core, name)(work[256:], x, work, 9, repeats, 8)
        core.duplicate(dst, 7, MASK_PLACEHOLDER, 1, is_set_mask=False)

    assert np.flatnonzero(in_ub(operation, ZEROS, ONES, ZEROS)).tolist() == list(lanes)


@pytest.mark.parametrize("how", ["plain 0", "plain 7", "allocated"])
def test_a_reduction_takes_the_lowest_free_event_id(how):
    async def operation(core, dst, x):
        for is_pending in (False, True):  # the same line, before and after an id is taken
            if is_pending:
                own = core.alloc_event_id(HardEvent.V_S) if how == "allocated" else int(how[-1])
                core.set_flag(HardEvent.V_S, own)
            core.reduce_sum(dst, x)
            await core.pipe_barrier(Pipe.ALL)
        core.wait_flag(HardEvent.V_S, own)

    result = run_in_ub(operation, ZEROS, ONES)
    if how == "plain 0":
        assert (result.diagnostics[0].kind, "V_S #0" in result.diagnostics[0].message) == ("double_set", True)
    else:
        assert_silent(result)


def test_a_barrier_of_both_kinds_of_core_needs_both():
    async def meet(core, gm):
        await core.sync_all(is_aiv_only=False)  # here

    assert_reported(run_adhoc(aiv=meet, cores=2), "deadlock", says=["cube cores"])
    assert_silent(run_adhoc(meet, meet, cores=2))


def test_a_copy_that_starts_inside_an_element_of_gm():
    def run(offset):
        async def aiv(core, gm):
            source = gm.x[0].reinterpret_cast(uint8)[offset:].with_layout(8, float32)
            core.data_copy(core.ub.alloc(8, float32), source)  # here

        return run_adhoc(aiv=aiv)

    assert_reported(run(1), "alignment", says=["offset 1"], severity="warning")
    assert_silent(run(4))
