"""The reductions, against loops from the manual's pages ReduceRepeat, ReduceDataBlock and ReduceSum."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.ub import active_lanes, in_ub, kinds, numbers, place, run_in_ub

from ascend_sim.lang import HardEvent, Pipe, ReduceOrder, ReduceType, Repeat, float16, float32, uint32

REALS = pytest.mark.parametrize("dtype", [float16, float32], ids=str)
SPARSE = (0xF0F0_0000_8001_00FE, 0)


def as_index(values):
    return values.view(f"u{values.itemsize}")


@REALS
@pytest.mark.parametrize(
    "name", ["pair_reduce_sum", "block_reduce_sum", "block_reduce_min", "whole_reduce_sum"]
)
def test_a_group_without_active_lanes_is_left_alone(name, dtype):
    lanes, (scope, _, how) = 256 // dtype.itemsize, name.split("_")
    group = {"pair": 2, "block": lanes // 8, "whole": lanes}[scope]
    fill, x = numbers(400, dtype, 1), numbers(800, dtype)
    wanted = fill.copy()
    for repeat in range(3):
        for number in range(lanes // group):
            members = [lane for lane in active_lanes(SPARSE, lanes) if lane // group == number]
            if members:
                values = [float(x[place(dtype, repeat, lane, 2, 5)]) for lane in members]
                wanted[repeat * 2 * lanes // group + number] = sum(values) if how == "sum" else min(values)
    form = (SPARSE, 3) if scope == "whole" else (3, SPARSE)
    assert_array_equal(in_ub(lambda core, *t: getattr(core, name)(*t, *form, 2, 2, 5), fill, x), wanted)


def test_repeat_reduce_sum_takes_its_strides_in_another_order():
    x = numbers(192, float32)
    got = in_ub(lambda core, *t: core.repeat_reduce_sum(*t, 3, 40, 0, 1, 2, 8), np.zeros(6, float32), x)
    assert_array_equal(got[::2], x.reshape(3, 64)[:, :40].sum(axis=1))


@REALS
@pytest.mark.parametrize("order", ReduceOrder, ids=lambda order: order.name)
def test_a_repeats_maximum_comes_with_its_first_lane(order, dtype):
    x = numbers(3 * 256 // dtype.itemsize, dtype, most=5)
    rows = x.reshape(3, -1)[:, :50]

    def find(core, dst, src):
        core.reduce_repeat(dst, src, 50, 3, 1, 1, 8, order, reduce_type=ReduceType.MAX)

    got = in_ub(find, np.zeros(6, dtype), x)
    values, indices = {
        ReduceOrder.ORDER_VALUE_INDEX: (got[::2], as_index(got[1::2])),
        ReduceOrder.ORDER_INDEX_VALUE: (got[1::2], as_index(got[::2])),
        ReduceOrder.ORDER_ONLY_VALUE: (got[:3], None),
        ReduceOrder.ORDER_ONLY_INDEX: (None, got.view(uint32)[:3]),
    }[order]
    assert values is None or values.tolist() == rows.max(axis=1).tolist()
    assert indices is None or indices.tolist() == rows.argmax(axis=1).tolist()


@REALS
@pytest.mark.parametrize("count", [5, 128, 300, 64 * 40 + 7, 64 * 300])
@pytest.mark.parametrize("how", ["max", "min"])
def test_the_extreme_of_a_tensor_and_its_index(how, count, dtype):
    x = numbers(count, dtype, count, most=2000)
    x[-2] = 2040 if how == "max" else 0  # the maximum lies in the tail

    def find(core, dst, src):
        work = core.ub.alloc(700, dtype)
        getattr(core, f"reduce_{how}")(dst, src, work, count, True)
        core.pipe_barrier(Pipe.V)
        getattr(core, f"reduce_{how}")(dst[2:], src, work, count)

    got = in_ub(find, np.zeros(4, dtype), x)
    best = getattr(np, f"arg{how}")(x)
    assert (got[0], as_index(got)[1], got[2], got[3]) == (x[best], best, x[best], 0)


def test_an_index_counts_the_elements_that_strides_skip():
    x = numbers(10 * 80, float32, most=1000)
    x[70], x[7 * 80 + 9] = 5000, 4000

    def find(core, dst, src):
        core.reduce_max(dst, src, core.ub.alloc(64, float32), 20, 10, 10, True)

    got = in_ub(find, np.zeros(2, float32), x)
    assert (got[0], as_index(got)[1]) == (4000, 7 * 80 + 9)


@pytest.mark.parametrize(
    ("form", "total"), [((512,), 2048), ((128, 4, 8), 2050), (512, 2048), (Repeat(4), 2050)], ids=str
)
def test_a_sum_adds_repeats_in_sequence_with_a_count_and_as_a_tree_with_a_mask(form, total):
    """ReduceSum.md, ways one and two. In fp16, 2048 + 1 is 2048."""
    x = np.zeros(512, float16)
    x[::128] = 2048, 1, 1, 1

    def add(core, dst, src):
        core.reduce_sum(
            dst, src, *((core.ub.alloc(16, float16), *form) if isinstance(form, tuple) else [form])
        )

    assert in_ub(add, np.zeros(1, float16), x) == total


def test_a_sum_of_more_repeats_than_one_instruction_holds_may_work_in_place():
    x = numbers(300 * 64, float32)
    got = in_ub(lambda core, dst, src: core.reduce_sum(dst, src, src, 64, 300, 8), np.zeros(1, float32), x)
    assert got == x.sum()


def test_a_sum_with_a_count_waits_on_the_scalar_unit():
    x, seen = numbers(200, float32), []

    async def add(core, dst, src):
        core.reduce_sum(dst, src)
        seen.extend([await core.get_value(dst), await core.get_acc_val(float32)])

    in_ub(add, np.zeros(1, float32), x)
    assert seen == [x.sum()] * 2


def test_the_register_of_the_extreme_is_ordered_like_any_bytes():
    x, seen = numbers(256, float32, most=1000), []

    def run(has_event):
        async def find(core, dst, src):
            core.whole_reduce_max(dst, src, 64, 4, 1, 1, 8)
            core.whole_reduce_min(dst[8:], src, 64, 4, 1, 1, 8)
            if has_event:
                core.signal(HardEvent.V_S)
            seen[:] = await core.get_reduce_max_min_count(float32)

        return kinds(run_in_ub(find, np.zeros(16, float32), x))

    assert ("race", "error") in run(False)
    assert run(True) == []
    assert (seen[0], seen[1].view(uint32)) == (x.min(), x.argmin())


def test_block_results_must_be_aligned():
    x = numbers(64, float32)
    result = run_in_ub(lambda core, dst, src: core.block_reduce_sum(dst[1:], src), x, x)
    assert kinds(result) == [("alignment", "error")]


def test_automatic_synchronisation_orders_a_register_read_but_not_its_rewriting():
    x = numbers(64, float32)

    def run(reads_register, **options):
        async def find(core, dst, src):
            core.whole_reduce_max(dst, src)
            core.whole_reduce_min(dst[8:], src)
            if reads_register:
                await core.get_reduce_max_min_count(float32)

        return run_in_ub(find, x, x, **options)

    assert run(False, auto_sync=True).time_us == run(False).time_us
    assert kinds(run(True, auto_sync=True)) == []
