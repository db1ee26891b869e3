"""Each raw copy against a plain loop, written from its page in asc-devkit's manual of the basic API."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.adhoc import assert_silent, run_adhoc
from support.raw_copies import assert_moves

from ascend_sim.arch.a2.calls import AscendCCalls
from ascend_sim.lang import (
    CacheMode,
    DataCopyEnhancedParams,
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyPadParams,
    DataCopyParams,
    Nd2NzParams,
    Nz2NdParamsFull,
    Pipe,
    SliceInfo,
    bfloat16,
    float16,
    float32,
    int8,
    int16,
    int32,
    uint64,
)

quick = settings(max_examples=20)
types = st.sampled_from([int8, float16, bfloat16, float32, int32])
counts, gaps = st.integers(0, 4), st.integers(0, 3)


@quick
@given(st.sampled_from(["gm>ub", "ub>gm", "gm>l1", "l1>gm", "ub>ub"]), types, counts, counts, gaps, gaps)
def test_bursts_of_blocks(path, dtype, count, length, src_gap, dst_gap):
    block = 32 // dtype.itemsize

    def loop(dst, src):
        for burst, i in product(range(count), range(length * block)):
            dst[burst * (length + dst_gap) * block + i] = src[burst * (length + src_gap) * block + i]

    params = DataCopyParams(count, length, src_gap, dst_gap)
    assert_moves(path, dtype, lambda core, dst, src: core.data_copy(dst, src, params), loop)


@quick
@given(types, counts, st.integers(1, 40), st.integers(0, 9), gaps, st.integers(0, 8), st.integers(0, 8))
def test_padded_load(dtype, count, length, src_gap, dst_gap, left, right):
    width = dtype.itemsize
    block = 32 // width
    filled = -(-(left + length + right) // block) * block

    def loop(dst, src):
        for burst, i in product(range(count), range(filled)):
            row = src[burst * (length + src_gap) :]
            padding = -7 if left or right else row[0]
            dst[burst * (filled + dst_gap * block) + i] = row[i - left] if 0 <= i - left < length else padding

    params = DataCopyExtParams(count, length * width, src_gap * width, dst_gap, 0)
    padding = DataCopyPadExtParams(bool(left or right), left, right, -7)
    assert_moves("gm>ub", dtype, lambda core, dst, src: core.data_copy_pad(dst, src, params, padding), loop)


@quick
@given(types, st.sampled_from([DataCopyParams, DataCopyExtParams]), counts, st.integers(0, 40), gaps, gaps)
def test_unaligned_store(dtype, struct, count, length, src_gap, dst_gap):
    block = 32 // dtype.itemsize

    def loop(dst, src):
        for burst, i in product(range(count), range(length)):
            dst[1 + burst * (length + dst_gap) + i] = src[burst * (-(-length // block) + src_gap) * block + i]

    params = struct(count, length * dtype.itemsize, src_gap, dst_gap * dtype.itemsize)
    assert_moves("ub>gm", dtype, lambda core, dst, src: core.data_copy_pad(dst[1:], src, params), loop)


def nd2nz_loop(params, dtype):
    matrices, rows, columns, src_matrix, src_row, strip_step, row_step, dst_matrix = params
    c0 = 32 // dtype.itemsize

    def loop(dst, src):
        for m, r, c in product(range(matrices), range(rows), range(-(-columns // c0) * c0)):
            value = src[m * src_matrix + r * src_row + c] if c < columns else 0
            dst[m * dst_matrix + (c // c0 * strip_step + r * row_step) * c0 + c % c0] = value

    return loop


@quick
@given(
    types, st.integers(0, 3), st.integers(1, 5), st.integers(1, 40), gaps, st.integers(1, 2), st.booleans()
)
def test_nd2nz_into_l1(dtype, matrices, rows, columns, gap, row_step, interleaves):
    c0, pitch = 32 // dtype.itemsize, columns + gap
    if interleaves:
        row_step = max(1, matrices)
    strip_step = rows * row_step + gap
    dst_matrix = c0 if interleaves else -(-columns // c0) * strip_step * c0
    params = Nd2NzParams(matrices, rows, columns, gap * rows * 20, pitch, strip_step, row_step, dst_matrix)
    assert_moves("gm>l1", dtype, lambda core, *pair: core.data_copy(*pair, params), nd2nz_loop(params, dtype))


@quick
@given(st.sampled_from([int8, float16, int32]), st.integers(1, 9), st.integers(1, 3), gaps, gaps)
def test_nd2nz_into_ub(dtype, rows, strips, src_gap, dst_gap):
    columns = strips * 32 // dtype.itemsize
    params = Nd2NzParams(1, rows, columns, 0, columns + src_gap, rows + dst_gap, 1, 0)
    assert_moves("gm>ub", dtype, lambda core, *pair: core.data_copy(*pair, params), nd2nz_loop(params, dtype))


def test_nd2nz_into_ub_makes_fp32_strips_of_16_and_says_so():
    """dav_c220 has a version of DataCopyGM2UBND2NZImpl for float alone."""

    def loop(dst, src):
        for r, c in product(range(3), range(32)):
            dst[c // 16 * 48 + r * 16 + c % 16] = src[r * 40 + c]

    params = Nd2NzParams(1, 3, 32, 0, 40, 6, 2, 0)
    assert_moves(
        "gm>ub", float32, lambda core, *pair: core.data_copy(*pair, params), loop, ["unexpected_result"]
    )


@quick
@given(st.sampled_from([float16, float32]), st.integers(0, 2), st.integers(1, 6), st.integers(1, 3), gaps)
def test_nz2nd(dtype, matrices, rows, strips, gap):
    columns = strips * 16
    params = Nz2NdParamsFull(matrices, rows, columns, 2, rows + gap, columns + gap, 400)

    def loop(dst, src):
        for m, r, c in product(range(matrices), range(rows), range(columns)):
            dst[m * 400 + r * (columns + gap) + c] = src[m * 512 + (c // 16 * (rows + gap) + r) * 16 + c % 16]

    assert_moves("ub>gm", dtype, lambda core, *pair: core.data_copy(*pair, params), loop)


@quick
@given(
    st.booleans(), st.integers(1, 3), st.integers(1, 2), st.sampled_from([0, 3, 8]), gaps, st.integers(1, 3)
)
def test_slices(is_load, bursts, blocks, gap, first, rows):
    length = blocks * 8
    last = first + bursts * (length + gap) - gap - 1
    in_gm = [
        SliceInfo(first, last, gap, blocks, 77),
        SliceInfo(1, 2 * rows - 1, 1, 1, 7),
        SliceInfo(0, 1, 0, 1, 2),
    ]
    in_ub = [
        SliceInfo(0, bursts * length - 1, 0, blocks, bursts * length),
        SliceInfo(0, rows - 1, 0, 1, rows),
        in_gm[2],
    ]

    def loop(dst, src):
        places = product(range(2), range(rows), range(bursts), range(length))
        for ub, (plane, row, burst, i) in enumerate(places):
            gm = (plane * 7 + 1 + 2 * row) * 77 + first + burst * (length + gap) + i
            dst[ub if is_load else gm] = src[gm if is_load else ub]

    path, slices = ("gm>ub", (in_ub, in_gm)) if is_load else ("ub>gm", (in_gm, in_ub))
    assert_moves(path, float32, lambda core, *pair: core.data_copy(*pair, *slices, 3), loop)


@pytest.mark.parametrize(
    ("table", "unit", "source", "target"),
    [("bt", 64, float16, float32), ("bt", 64, int32, int32), ("fb", 128, uint64, uint64)],
)
def test_the_tables_count_their_own_units(table, unit, source, target):
    """The length and the destination's gap count 64 or 128 B, and the source's gap 32 B."""
    values = np.arange(256).astype(source)
    length, src_gap, dst_gap = unit // source.itemsize, 32 // source.itemsize, unit // target.itemsize

    async def aic(core, gm):
        l1, dst = core.l1.alloc(256, source), getattr(core, table).alloc(2 * length + dst_gap, target)
        core.data_copy(l1, gm.values)
        await core.pipe_barrier(Pipe.ALL)
        core.data_copy(dst, l1, DataCopyParams(2, 1, 1, 1))
        await core.pipe_barrier(Pipe.ALL)
        core.dump(dst[:length], "first")
        core.dump(dst[length + dst_gap :], "second")

    result = run_adhoc(aic, inputs={"values": values})
    assert_silent(result)
    for label, first in (("first", 0), ("second", length + src_gap)):
        np.testing.assert_array_equal(result.dumps[label]["aic0"][0], values[first : first + length])


def filling(*tail):
    def loop(dst, src):
        dst[:16] = [*src[:13], *(tail or [src[0]] * 3)]

    return loop


@pytest.mark.parametrize(
    ("set_up", "padding", "tail"),
    [
        (lambda core: None, DataCopyPadParams(True, 0, 1, 0x3C00), 1),
        (lambda core: core.set_pad_value(2.5), DataCopyPadExtParams(False, 0, 1, 9), 2.5),
        (lambda core: core.set_pad_value(0x4000, int16), DataCopyPadParams(False, 0, 3, 0), 2),
    ],
)
def test_the_pad_register_holds_bits(set_up, padding, tail):
    def copy(core, dst, src):
        set_up(core)
        core.data_copy_pad(dst, src, DataCopyParams(1, 26, 0, 0), padding)

    assert_moves("gm>ub", float16, copy, filling(tail, tail, tail))


def test_a_pad_value_without_padding_is_ignored_with_a_warning():
    def copy(core, dst, src):
        core.data_copy_pad(dst, src, 13, value=0)

    assert_moves("gm>ub", float16, copy, filling(), ["ignored_parameter"])


def test_enhanced_params_change_nothing_and_get_a_warning():
    """dav_c220 passes only the DataCopyParams on."""

    def copy(core, dst, src):
        core.data_copy(dst, src, DataCopyParams(1, 1, 0, 0), DataCopyEnhancedParams(deq_value=3))

    assert_moves(
        "gm>ub", float16, copy, lambda dst, src: np.copyto(dst[:16], src[:16]), ["ignored_parameter"]
    )


def test_the_ascend_c_count_rounds_down_with_a_warning():
    def copy(core, dst, src):
        AscendCCalls.data_copy(core, dst, src, 21)

    assert_moves("gm>ub", float16, copy, lambda dst, src: np.copyto(dst[:16], src[:16]), ["alignment"])


@pytest.mark.parametrize("path", ["ub>gm", "l1>gm"])
@pytest.mark.parametrize(("mode", "combine"), [("add", np.add), ("max", np.maximum), ("min", np.minimum)])
def test_atomic_stores(path, mode, combine):
    def copy(core, dst, src):
        for first in (0, 256):  # one line, at addresses that are alike, under two modes
            if not first:
                getattr(core, f"set_atomic_{mode}")(float16)
            core.data_copy(dst[first:], src, 32)
            core.disable_dma_atomic()

    def loop(dst, src):
        dst[:32], dst[256:288] = combine(dst[:32], src[:32]), src[:32]

    assert_moves(path, float16, copy, loop)


def test_an_atomic_store_combines_in_the_type_that_was_set():
    def copy(core, dst, src):
        core.set_atomic_add(float16)
        core.set_atomic_type(int16)
        core.data_copy(dst, src, 16)
        core.set_atomic_none()

    def loop(dst, src):
        dst.view(int16)[:16] += src.view(int16)[:16]

    assert_moves("ub>gm", float16, copy, loop, ["atomic_type"])


@pytest.mark.parametrize(("mode", "hit_rate"), [("CACHE_MODE_NORMAL", 0.5), ("CACHE_MODE_DISABLE", 0)])
def test_a_second_load_hits_unless_the_hint_keeps_the_first_out_of_l2(mode, hit_rate):
    async def aiv(core, gm):
        x = core.set_l2_cache_hint(gm.x.bypassing_l2(), CacheMode[mode])
        for _ in range(2):
            core.data_copy(core.ub.alloc(1024, float32), x, 1024)

    assert run_adhoc(aiv=aiv).l2_hit_rate == hit_rate
