"""Overlap is judged by lifetimes, and a wrong address is not a missing barrier."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.adhoc import assert_reported, assert_silent, run_adhoc

from ascend_sim.checks.address_index import AddressIndex
from ascend_sim.hardware.units import Space
from ascend_sim.lang import HardEvent, Pipe, float16, float32, nZ, uint8, zN, zZ
from ascend_sim.layout.coverage import blocks_of, distinct_bytes
from ascend_sim.layout.region import Allocation, region

PLACED, BY_OFFSET = "placed", "by offset"


def placer(buffer, how, dtype):
    """Tiles with an allocation each, or cut out of one that takes the whole memory."""
    if how == PLACED:
        return lambda offset, shape: buffer.at(offset, shape, dtype)
    whole = buffer.alloc(buffer.capacity, uint8)
    return lambda offset, shape: whole[offset:].with_layout(shape, dtype)


@pytest.mark.parametrize("how", [PLACED, BY_OFFSET])
@pytest.mark.parametrize("has_barrier", [False, True])
def test_a_tile_that_starts_inside_a_live_one(how, has_barrier):
    def run(offset):
        async def aiv(core, gm):
            place = placer(core.ub, how, float32)
            x, y, total = place(0, 256), place(offset, 256), place(4096, 256)
            core.data_copy(x, gm.x[0])
            if has_barrier:
                core.pipe_barrier(Pipe.MTE2)
            core.data_copy(y, gm.x[1])  # here
            core.signal(HardEvent.MTE2_V)
            core.add(total, x, y)  # here

        return run_adhoc(aiv=aiv, cores=3)

    found = assert_reported(run(992), "overlap", says=["at byte 1024 or later"], marks=2)
    assert (found.buffer, found.byte_range, len(found.cores)) == ("UB", (992, 1024), 3)
    assert "barrier" not in found.remedy
    assert_silent(run(1024))


@pytest.mark.parametrize("how", [PLACED, BY_OFFSET])
@pytest.mark.parametrize(("m", "k", "padded"), [(64, 200, 26624), (60, 64, 8192)])
@pytest.mark.parametrize("loads_b_first", [False, True])
def test_an_l1_tile_sized_without_its_padding(how, m, k, padded, loads_b_first):
    def run(offset):
        async def aic(core, gm):
            place = placer(core.l1, how, float16)
            a, b = place(0, zN(m, k, float16)), place(offset, zN(k, 32, float16))
            for tile, source in [(a, gm.h[:m, :k]), (b, gm.h[:k, :32])][:: -1 if loads_b_first else 1]:
                core.data_copy(tile, source)
            core.signal(HardEvent.MTE2_MTE1)
            core.load_data(core.l0a.alloc(zZ(m, k, float16), float16), a)
            core.load_data(core.l0b.alloc(nZ(k, 32, float16), float16), b)

        return run_adhoc(aic)

    says = [f"{2 * m * k} bytes of data take {padded}", f"at byte {padded} or later"]
    assert_reported(run(2 * m * k), "overlap", says=says, marks=0)
    assert_silent(run(padded))


@pytest.mark.parametrize("how", [PLACED, BY_OFFSET])
@pytest.mark.parametrize("offset", [0, 512])
def test_reuse_after_the_last_read_even_with_a_short_last_tile(how, offset):
    def run(waits):
        async def aiv(core, gm):
            place = placer(core.ub, how, float32)
            x, y, total = place(0, 256), place(offset, 192), place(4096, 256)
            for count in (256, 256, 64):
                core.data_copy(x, gm.x[0], count)
                core.signal(HardEvent.MTE2_V)
                core.abs(total, x)  # the last turn reads junk that nothing uses
                if waits:
                    core.signal(HardEvent.V_MTE2)
                core.data_copy(y, gm.x[1, :192])
                core.signal(HardEvent.MTE2_V)
                core.pipe_barrier(Pipe.V)
                core.add(total, total, y, 192)
                core.signal(HardEvent.V_MTE2)

        return run_adhoc(aiv=aiv)

    assert_silent(run(True))
    found = assert_reported(run(False), "race", says=["no V_MTE2 event"], marks=0)
    assert ("move one" in found.remedy) == (how == PLACED)


def test_a_scalar_beside_a_sum_in_one_block():
    async def aiv(core, gm):
        row, sums = core.ub.alloc(8, float32), core.ub.alloc(8, float32)
        core.duplicate(row, 2)
        core.set_value(sums, 1, 5)
        await core.pipe_barrier(Pipe.ALL)
        core.whole_reduce_sum(sums, row, 8, 1, 1, 1, 8)
        await core.pipe_barrier(Pipe.ALL)
        assert await core.get_value(sums, 0) + await core.get_value(sums, 1) == 21

    assert_silent(run_adhoc(aiv=aiv))


def test_a_table_that_is_still_needed_in_the_next_turn():
    def run(turns):
        async def aiv(core, gm):
            table = core.ub.at(0, 256, float32)  # here
            spare = core.ub.at(512, 64, float32)  # here
            total = core.ub.alloc(256, float32)
            core.duplicate(table, 1)
            for _ in range(turns):
                for dst, src in ((total, table), (spare, total), (total, spare)):
                    core.pipe_barrier(Pipe.V)
                    core.abs(dst, src, min(dst.size, src.size))

        return run_adhoc(aiv=aiv)

    assert_silent(run(1))
    assert assert_reported(run(3), "overlap", says=["bytes 512..768"], marks=2).count == 2


def test_a_second_name_for_the_same_data():
    async def aiv(core, gm):
        x, alias = core.ub.at(0, 256, float32), core.ub.at(0, 128, float32)
        core.duplicate(x, 1)
        core.pipe_barrier(Pipe.V)
        core.abs(alias, alias)
        core.signal(HardEvent.V_MTE3)
        core.data_copy(gm.y[0], x)

    assert_silent(run_adhoc(aiv=aiv))


def test_a_tensor_that_only_fills_part_of_another_may_be_meant():
    def run(is_view):
        async def aiv(core, gm):
            whole = core.ub.at(0, 64, float32)  # here
            part = whole[32:] if is_view else core.ub.at(128, 32, float32)  # here
            core.duplicate(whole, 0)
            core.pipe_barrier(Pipe.V)
            core.duplicate(part, 1)
            core.signal(HardEvent.V_MTE3)
            core.data_copy(gm.y[0, :64], whole)

        return run_adhoc(aiv=aiv)

    assert_reported(run(False), "overlap", says=["UB bytes 128..256", "view"], severity="warning", marks=2)
    assert_silent(run(True))


@pytest.mark.parametrize("how", [PLACED, BY_OFFSET])
def test_two_slots_that_share_bytes(how):
    def run(pitch):
        async def aiv(core, gm):
            place = placer(core.ub, how, float32)
            slots = [place(slot * pitch, 256) for slot in range(2)]
            for row, slot in enumerate(slots):
                core.data_copy(slot, gm.x[row])  # here
                core.signal(HardEvent.MTE2_MTE3)
                core.data_copy(gm.y[row], slot)

        return run_adhoc(aiv=aiv)

    assert_reported(run(512), "overlap", says=["slots", "at byte 1024 or later"])
    assert_silent(run(1024))


def test_a_write_that_runs_into_its_neighbour():
    async def aiv(core, gm):
        small, next_one, total = (core.ub.alloc(count, float32) for count in (64, 64, 64))
        core.data_copy(next_one, gm.x[0], 64)
        core.data_copy(small, gm.x[1], 96)
        core.signal(HardEvent.MTE2_V)
        core.add(total, small, next_one)

    overlap, overrun = run_adhoc(aiv=aiv).diagnostics
    assert (overlap.kind, overrun.kind) == ("overlap", "out_of_bounds")
    assert "needs 384 bytes and has 256" in overlap.remedy


def test_a_load_that_replaces_one_that_nothing_has_read():
    async def aiv(core, gm):
        x = core.ub.alloc(256, float32)
        core.data_copy(x, gm.x[0])  # here
        core.data_copy(x, gm.x[1])  # here

    found = assert_reported(run_adhoc(aiv=aiv), "race", says=["check the second's address"], marks=2)
    assert "barrier" not in found.remedy


@pytest.mark.parametrize(("cores", "turns"), [(2, 1), (1, 2)])
def test_a_store_whose_offset_does_not_move(cores, turns):
    async def aiv(core, gm):
        x = core.ub.alloc(256, float32)
        core.duplicate(x, core.block_idx)
        core.signal(HardEvent.V_MTE3)
        for _ in range(turns):
            core.data_copy(gm.y[0], x)  # here

    found = assert_reported(run_adhoc(aiv=aiv, cores=cores), "race", says=["offset"], marks=2)
    assert "barrier" not in found.remedy and "flag" not in found.remedy


def test_a_tile_too_large_gives_the_bytes_needed_and_free():
    async def aiv(core, gm):
        core.ub.alloc(100 * 1024, uint8)
        core.ub.alloc(100 * 1024, uint8)  # here

    says = ["102400 bytes needed", "94208 free"]
    assert "clipping" not in str(assert_reported(run_adhoc(aiv=aiv), "out_of_bounds", says=says))


@pytest.mark.parametrize("clashes", [False, True])
def test_one_race_among_many_unordered_rows(clashes):
    async def aiv(core, gm):
        rows = core.ub.alloc((64, 8), float32)
        for row in range(64):
            core.data_copy(rows[row], gm.x[row, :8])
        if not clashes:
            core.signal(HardEvent.MTE2_V)
        core.abs(rows[3], rows[3])

    assert [found.byte_range for found in run_adhoc(aiv=aiv).diagnostics] == [(96, 128)] * clashes


def test_a_read_that_was_safe_is_checked_again_after_a_write():
    async def aiv(core, gm):
        x = core.ub.alloc(256, float32)
        core.duplicate(x, 1)
        core.signal(HardEvent.V_MTE3)
        for turn in range(2):
            core.data_copy(gm.y[0], x)  # here
            if turn == 0:
                core.signal(HardEvent.MTE3_MTE2)
            core.data_copy(core.ub.alloc(256, float32), gm.y[0])  # here
            await core.pipe_barrier(Pipe.ALL)

    assert_reported(run_adhoc(aiv=aiv), "race", says=["MTE3_MTE2"], marks=2)


DIMS = st.lists(st.tuples(st.integers(1, 4), st.sampled_from([32, 40, 96, 300])), max_size=2)
SHAPES = st.lists(st.tuples(st.integers(0, 500), st.integers(1, 100), DIMS), min_size=1, max_size=8)


@given(SHAPES)
def test_sets_of_bytes_against_plain_ones(shapes):
    memory, index = Allocation(Space.UB, 0, 4096), AddressIndex()
    regions = [region(memory, start, run, *dims) for start, run, dims in shapes]
    everything = set()
    for each in regions:
        flags = np.zeros(4096, np.uint8)
        each.view(flags)[...] = 1
        own = set(np.flatnonzero(flags).tolist())
        assert blocks_of(each) == sum(1 << block for block in {byte // 32 for byte in own})
        everything |= own
        index.add(each.start, each.end, each)
    assert distinct_bytes(regions) == len(everything)
    first = regions[0]
    meeting = {other for other in regions if other.start < first.end and first.start < other.end}
    assert meeting <= set(index.near(first.start, first.end))


@pytest.mark.parametrize("is_live", [False, True])
def test_the_scratch_of_select_in_a_ub_that_is_full(is_live):
    async def aiv(core, gm):
        x, bits = core.ub.alloc(64, float32), core.ub.alloc(32, uint8)
        rest = core.ub.alloc((core.ub.capacity - 288) // 4, float32)  # here
        core.duplicate(bits.reinterpret_cast(float32), 0)
        core.duplicate(rest, 1)
        core.pipe_barrier(Pipe.V)
        core.abs(x, rest, 64)
        core.pipe_barrier(Pipe.V)
        core.select(x, bits, x, 0.0)  # here
        core.pipe_barrier(Pipe.V)
        core.abs(rest, rest, rest.size if is_live else 64)

    if is_live:
        assert_reported(
            run_adhoc(aiv=aiv), "overlap", says=["select's scratch", "below byte 188416"], marks=2
        )
    else:
        assert_silent(run_adhoc(aiv=aiv))


@pytest.mark.parametrize("is_one_line", [False, True])
@pytest.mark.parametrize(("rows", "severity"), [(2, "error"), (3, "warning")])
def test_rows_that_each_spill_into_the_next(is_one_line, rows, severity):
    async def aiv(core, gm):
        whole = core.ub.alloc(1024, float32)

        def load(row):
            core.data_copy(whole[56 * row :], gm.x[row], 64)
            core.signal(HardEvent.MTE2_V)
            core.pipe_barrier(Pipe.MTE2)

        if not is_one_line:
            load(0)
        for row in range(not is_one_line, rows):
            load(row)
        for row in range(rows):
            core.abs(core.ub.alloc(64, float32), whole[56 * row :], 64)

    assert {(x.kind, x.severity) for x in run_adhoc(aiv=aiv).diagnostics} == {("overlap", severity)}
