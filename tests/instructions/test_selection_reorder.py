"""Gathers, transposes and sorts, against loops from the manual's pages of their names."""

import heapq

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.ub import active_lanes, in_ub, kinds, numbers, place, run_in_ub

from ascend_sim.lang import (
    BrcbRepeatParams,
    GatherMaskParams,
    GatherRepeatParams,
    MrgSort4Info,
    MrgSortSrcList,
    Pipe,
    TransDataTo5HDParams,
    TransposeParamsExt,
    TransposeType,
    float16,
    float32,
    int8,
    uint8,
    uint16,
    uint32,
    uint64,
)

REALS = pytest.mark.parametrize("dtype", [float16, float32], ids=str)


def offsets_into(pieces, size, count):
    return (np.random.default_rng(0).integers(pieces, size=count) * size).astype(uint32)


def test_brcb_with_strides():
    fill, x = numbers(512, float16, 1), numbers(16, float16)
    wanted = fill.copy().reshape(-1, 16)
    for number, value in enumerate(x):
        wanted[number // 8 * 17 + number % 8 * 2] = value
    got = in_ub(lambda core, *t: core.brcb(*t, 2, BrcbRepeatParams(2, 17)), fill, x)
    assert_array_equal(got, wanted.ravel())


@REALS
def test_gather_with_a_count_and_with_a_mask(dtype):
    width, mask = dtype.itemsize, (0xFF00_0000_1234_0001, 0)
    fill, x, offsets = numbers(300, dtype, 1), numbers(100, dtype), offsets_into(90, width, 300)
    picked = x[offsets // width + 3]
    assert_array_equal(in_ub(lambda core, *t: core.gather(*t, 3 * width, 300), fill, x, offsets), picked)
    wanted = fill.copy()
    for repeat in range(2):
        for lane in active_lanes(mask, 64):
            wanted[place(dtype, repeat, lane, 1, 9)] = picked[repeat * 256 // width + lane]
    assert_array_equal(
        in_ub(lambda core, *t: core.gather(*t, 3 * width, mask, 2, 9), fill, x, offsets), wanted
    )


@pytest.mark.parametrize(
    ("offset", "wanted"),
    [
        (28, []),
        (32, ["uninitialised"]),
        (256, ["uninitialised", "out_of_bounds"]),
        (2**20, ["out_of_bounds"]),
        (2, ["alignment"]),
    ],
)
def test_a_gather_is_judged_by_the_bytes_that_its_offsets_reach(offset, wanted):
    def gather(core, dst, offsets):
        table = core.ub.alloc(64, float32)
        core.duplicate(table, 1, 8)
        core.pipe_barrier(Pipe.V)
        core.gather(dst, table, offsets, 0, 2)

    result = run_in_ub(gather, np.zeros(2, float32), np.array([0, offset], uint32))
    assert [kind for kind, _ in kinds(result)] == wanted


def test_a_gather_races_with_a_write_of_its_table():
    def gather(core, dst, table, offsets):
        core.duplicate(table[32:], 1)
        core.gather(dst, table, offsets, 0, 1)

    result = run_in_ub(gather, np.zeros(1, float32), np.zeros(64, float32), np.array([200], uint32))
    assert kinds(result) == [("race", "error")]


def test_gatherb():
    fill, x, offsets = numbers(512, uint16, 1), numbers(160, uint16), offsets_into(10, 32, 16)
    wanted = fill.copy().reshape(-1, 16)
    for number, offset in enumerate(offsets):
        wanted[number // 8 * 17 + number % 8 * 2] = x[offset // 2 :][:16]
    got = in_ub(lambda core, *t: core.gatherb(*t, 2, GatherRepeatParams(2, 17)), fill, x, offsets)
    assert_array_equal(got, wanted.ravel())


@pytest.mark.parametrize("pattern", [1, 2, 3, 4, 5, 6, 7, "tensor"])
@pytest.mark.parametrize(("dtype", "count"), [(float16, 0), (float32, 70)], ids=str)
def test_gather_mask(pattern, dtype, count):
    fill, x, bits = np.zeros(256, dtype), numbers(600, dtype), numbers(64, uint8, most=128)
    period, phase = {1: (2, 0), 2: (2, 1), 3: (4, 0), 4: (4, 1), 5: (4, 2), 6: (4, 3)}.get(pattern, (1, 0))
    wanted = [
        x[place(dtype, repeat, lane, 2, 19)]
        for repeat in range(2)
        for lane in range(count or 128)
        if (bits[32 * repeat + lane // 8] >> lane % 8 & 1 if pattern == "tensor" else lane % period == phase)
    ]
    kept = []

    async def pack(core, dst, src, bits):
        given = bits if pattern == "tensor" else pattern
        kept.append(
            await core.gather_mask(dst, src, given, bool(count), count, GatherMaskParams(2, 2, 19, 1))
        )
        kept.append(await core.get_gather_mask_remain_count())

    got = in_ub(pack, fill, x, bits.view(f"u{dtype.itemsize}"))
    assert kept == [len(wanted)] * 2
    assert got.tolist() == wanted + [0] * (256 - len(wanted))


def test_gather_mask_needs_room_only_for_what_it_keeps():
    def run(word):
        def pack(core, *tensors):
            return core.gather_mask(*tensors, False, 0, GatherMaskParams(repeat_times=1))

        return kinds(run_in_ub(pack, np.zeros(8, float32), numbers(64, float32), np.array([word, 0], uint32)))

    assert run(0xFF) == []
    assert run(0x1FF) == [("out_of_bounds", "error")]


def test_transpose_of_a_square_in_place():
    x = numbers(256, float16)
    assert_array_equal(in_ub(lambda core, dst: core.transpose(dst, dst), x), x.reshape(16, 16).T.ravel())


@pytest.mark.parametrize("dtype", [int8, float32], ids=str)
def test_transpose_between_nchw_and_nhwc(dtype):
    x = numbers(2 * 3 * 4 * 8, dtype)
    nhwc = x.reshape(2, 3, 4, 8).transpose(0, 2, 3, 1).ravel()

    def turn(way):
        params = TransposeParamsExt(2, 3, 4, 8, way)
        return lambda core, *t: core.transpose(*t, core.ub.alloc(7 * 1024, uint8), params)

    assert_array_equal(in_ub(turn(TransposeType.TRANSPOSE_NCHW2NHWC), x, x), nhwc)
    assert_array_equal(in_ub(turn(TransposeType.TRANSPOSE_NHWC2NCHW), x, nhwc), x)


@REALS
@pytest.mark.parametrize("given", ["tensors", "addresses", "a tensor of addresses"])
def test_trans_data_to_5hd_turns_nchw_into_nc1hwc0(given, dtype):
    x, c0 = numbers(16 * 48, dtype), 32 // dtype.itemsize
    params = TransDataTo5HDParams(False, False, 48 // c0, 16, 1)

    async def turn(core, dst, src):
        lists = [[dst[row * c0] for row in range(16)], [src[row * 48] for row in range(16)]]
        if given != "tensors":
            lists = [[each.address for each in tensors] for tensors in lists]
        if given != "a tensor of addresses":
            core.trans_data_to_5hd(*lists, params, dtype=dtype)
            return
        held = [core.ub.alloc(16, uint64) for _ in lists]
        for tensor, addresses in zip(held, lists, strict=True):
            core.set_values(tensor, addresses)
        await core.trans_data_to_5hd(*held, params, dtype=dtype)

    assert_array_equal(in_ub(turn, x, x), x.reshape(16, 48).T.ravel())


def test_trans_data_to_5hd_moves_half_blocks_of_bytes_and_starts_a_single_repeat_a_stride_on():
    fill, x = numbers(512, int8, 1), numbers(17 * 32, int8)
    wanted = fill.copy().reshape(16, 32)
    wanted[:, 16:] = x.reshape(17, 32)[1:, :16].T

    def turn(core, *tensors):
        lists = [[tensor[row * 32] for row in range(16)] for tensor in tensors]
        core.trans_data_to_5hd(*lists, TransDataTo5HDParams(True, False, 1, 0, 1))

    assert_array_equal(in_ub(turn, fill, x), wanted.ravel())


@REALS
def test_a_top_k_by_sort32_and_mrg_sort_matches_numpy(dtype):
    x, words, k = numbers(512, dtype), 8 // dtype.itemsize, 40

    def quarters(records, length):
        return MrgSortSrcList(*(records[number * length * words] for number in range(4)))

    async def top_k(core, dst, scores, indices):
        ping, pong = (core.ub.alloc(512 * words, dtype) for _ in range(2))
        core.sort32(ping, scores, indices, 16)
        core.pipe_barrier(Pipe.V)
        core.mrg_sort(pong, quarters(ping, 32), MrgSort4Info((32,) * 4, False, 15, 4))
        core.pipe_barrier(Pipe.V)
        core.mrg_sort(ping, quarters(pong, 128), MrgSort4Info((128,) * 4, False, 15, 1))
        core.pipe_barrier(Pipe.V)
        await core.gather_mask(dst, ping.reinterpret_cast(uint32), 2, True, 2 * k, GatherMaskParams(1, 1))

    got = in_ub(top_k, np.zeros(k, uint32), x, np.arange(512, dtype=uint32))
    assert_array_equal(got, np.argsort(-x, kind="stable")[:k])


@pytest.mark.parametrize("is_sorted", [True, False])
def test_a_merge_stops_when_a_list_runs_out(is_sorted):
    lengths = (7, 20, 11)
    scores = [numbers(length, float32, length, most=9).tolist() for length in lengths]
    lists = [
        [(score, at) for score in sorted(each)[::-1] if is_sorted] or [(score, at) for score in each]
        for at, each in enumerate(scores)
    ]
    wanted, taken, seen = [], [0] * 4, []
    for score, at in heapq.merge(*lists, key=lambda record: -record[0]):
        wanted += [score, at]
        taken[at] += 1
        if taken[at] == lengths[at]:
            break

    async def merge(core, dst, *lists):
        core.mrg_sort(dst, MrgSortSrcList(*lists, dst), MrgSort4Info([*lengths, 5], True, 7))
        seen.extend(await core.get_mrg_sort_result())

    got = in_ub(merge, np.zeros(76, float32), *(np.array(each, float32).ravel() for each in lists))
    assert got.tolist() == wanted + [0] * (76 - len(wanted))
    assert seen == taken


@pytest.mark.parametrize("weighs_blocks", [False, True])
def test_bilinear_interpolation(weighs_blocks):
    x, weights, offsets = numbers(320, float16), numbers(48, float16, 1, most=4), offsets_into(20, 32, 48)
    wanted = np.zeros((2, 160))
    for number, offset in enumerate(offsets):
        repeat, block = divmod(number, 8)
        weight = weights[number if weighs_blocks else repeat]
        wanted[repeat // 3, 16 * block :][:16] += x[offset // 2 :][:16] * weight

    def interpolate(core, *tensors):
        work = core.ub.alloc(6 * 256 + 48 * 32, uint8)
        core.bilinear_interpolation(*tensors, 128, 3, weighs_blocks, 1, 160, 2, work)

    assert_array_equal(in_ub(interpolate, np.zeros(320, float16), x, offsets, weights), wanted.ravel())


def test_a_built_in_pattern_needs_no_values_for_its_count():
    kept, x = [], numbers(128, float32)

    async def pack(core, dst, src):
        kept.append(await core.gather_mask(dst, src, 3, False, 0, GatherMaskParams(repeat_times=2)))

    assert run_in_ub(pack, x, x, timing_only=True).time_us == run_in_ub(pack, x, x).time_us
    assert kept == [32, 32]
