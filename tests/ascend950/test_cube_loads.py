"""The loads into L1 and L0, against the manual's loops."""

import numpy as np
import pytest
from support.adhoc import assert_reported, assert_silent
from support.cube_950 import assert_refused, run_cube, typed, whole_numbers

from ascend_sim import lang
from ascend_sim.lang import (
    DataCopyParams,
    Dn2NzParams,
    HardEvent,
    InitConstValueParams,
    LoadData2DParams,
    LoadData2DParamsV2,
    LoadData2dTransposeParams,
    LoadData2dTransposeParamsV2,
    LoadData3DParamsV2,
    LoadDataRepeatParamWithStride,
    MmadParams,
    Nd2NzParams,
    float16,
    float32,
    fp4_e2m1,
    int8,
    uint8,
    zZ,
)

FRACTALS = 48
BYTES = np.random.default_rng(0).integers(0, 256, FRACTALS * 512, np.uint8)
BITS = {fp4_e2m1: 4, int8: 8, float16: 16, float32: 32}


def elements(data, dtype):
    """One number for each element, whatever its width."""
    if BITS[dtype] == 4:
        return np.stack([data & 15, data >> 4], -1).ravel()
    return data.view(f"u{BITS[dtype] // 8}")


def loaded(load, dtype, into="l0a"):
    """Run `load(core, dst, src)` on BYTES in L1. Gives the result, and the elements of `dst`."""

    async def aic(core, gm):
        l1, l0 = core.l1.alloc(BYTES.size, uint8), getattr(core, into).alloc(BYTES.size, uint8)
        core.data_copy(l1, gm.data)
        core.signal(HardEvent.MTE2_MTE1)
        count = BYTES.size * 8 // BITS[dtype]
        load(core, l0.with_layout(count, dtype), l1.with_layout(count, dtype))
        core.dump(l0, "l0")

    result = run_cube(aic, {"data": BYTES})
    return result, elements(result.dumps["l0"]["aic0"][0], dtype) if result.dumps else None


def place(row, column, stride, c0):
    """Of an element of a matrix in strips that lie `stride` fractals apart."""
    return (column // c0 * stride * 16 + row) * c0 + column % c0


@pytest.mark.parametrize("transposes", [False, True])
@pytest.mark.parametrize("dtype", BITS, ids=str)
def test_a_rectangle_is_moved_or_turned_as_a_whole(dtype, transposes):
    params, c0 = LoadData2DParamsV2(1, 2, 4, 2, 7, 9, transposes), 256 // BITS[dtype]
    params = params._replace(dst_stride=5) if dtype == float32 else params
    result, got = loaded(lambda core, dst, src: core.load_data(dst, src, params), dtype)
    assert_silent(result)
    row, column = np.indices((4 * 16, 2 * c0))
    source = elements(BYTES, dtype)[place(16 + row, 2 * c0 + column, 7, c0)]
    to = (column, row) if transposes else (row, column)
    np.testing.assert_array_equal(got[place(*to, params.dst_stride, c0)], source)


def test_a_negative_stride_steps_back():
    params = LoadData2DParamsV2(0, 2, 1, 3, -4, 1)
    _, got = loaded(lambda core, dst, src: core.load_data(dst, src, params), int8)
    np.testing.assert_array_equal(got.reshape(-1, 512)[:3], BYTES.reshape(-1, 512)[[8, 4, 0]])


@pytest.mark.parametrize(
    ("dtype", "words"), [(fp4_e2m1, "mStep is 3"), (int8, "mStep is 3"), (float32, "kStep is 1")]
)
def test_only_whole_squares_are_turned(dtype, words):
    params = LoadData2DParamsV2(0, 0, 3, 1, 4, 4, True)
    assert_refused(loaded(lambda core, dst, src: core.load_data(dst, src, params), dtype)[0], words)


@pytest.mark.parametrize(
    ("start", "stride", "taken"), [(2, 1, [2, 3, 4]), (0, 3, [0, 3, 6]), (2, 3, [6, 9, 12])]
)
def test_the_older_load_counts_its_start_in_strides_and_says_so(start, stride, taken):
    params = LoadData2DParams(start, 3, stride, dst_gap=1)
    result, got = loaded(lambda core, dst, src: core.load_data(dst, src, params), int8)
    np.testing.assert_array_equal(got.reshape(-1, 512)[:6:2], BYTES.reshape(-1, 512)[taken])
    assert [found.kind for found in result.diagnostics] == ["unexpected_result"] * (taken[0] != start)


@pytest.mark.parametrize(
    ("params", "squares"),
    [
        (LoadData2dTransposeParams(1, 2, 2, 1, 0), [[2, 3], [6, 7]]),
        (LoadData2dTransposeParamsV2(1, 2, 5, 1, 0, 2), [[1, 4], [6, 9]]),
    ],
)
def test_squares_are_turned_into_l0b(params, squares):
    result, got = loaded(lambda core, dst, src: core.load_data_with_transpose(dst, src, params), int8, "l0b")
    assert_silent(result)
    want = BYTES.reshape(-1, 512)[squares].reshape(2, 32, 32).swapaxes(1, 2)
    np.testing.assert_array_equal(got[:2048], want.ravel())


def convolution(stride):
    """Unfold 16 channels of 4 × 8 pixels under a filter of 1 × 2, with a zero to the right of each row."""
    params = LoadData3DParamsV2((0, 1, 0, 0), 4, 8, 16, k_extension=32, m_extension=32, filter_w=2)

    def load(core, dst, src):
        if stride is None:
            core.load_data(dst, src, params)
            return
        core.set_load_data_repeat_with_stride(LoadDataRepeatParamWithStride(dst_stride=stride))
        core.load_data_with_stride(dst, src, params)

    return loaded(load, float16)


@pytest.mark.parametrize("stride", [None, 5])
def test_a_convolutions_matrix_lies_in_strips_along_k(stride):
    result, got = convolution(stride)
    assert_silent(result)
    image = np.pad(elements(BYTES, float16)[:512].reshape(4, 8, 16), ((0, 0), (0, 1), (0, 0)))
    want = np.concatenate([image[:, :8], image[:, 1:]], axis=2).reshape(32, 32)
    np.testing.assert_array_equal(got[place(*np.indices((32, 32)), stride or 2, 16)], want)


def test_a_convolutions_load_needs_its_stride():
    assert_refused(convolution(0)[0], "dstStride is 0")


def into_l1(copy):
    async def aic(core, gm):
        l1 = core.l1.alloc(4096, float16)
        copy(core, l1, gm.data.with_layout(BYTES.size // 2, float16))
        core.dump(l1.with_layout(8192, uint8), "l1")

    result = run_cube(aic, {"data": BYTES})
    assert_silent(result)
    return result.dumps["l1"]["aic0"][0].view(np.uint16), BYTES.view(np.uint16)


def test_dn2nz_makes_fractals_of_columns_and_fills_rows_with_zeros():
    got, source = into_l1(
        lambda core, l1, gm: core.data_copy(l1, gm, Dn2NzParams(2, 8, 23, 400, 16, 37, 2, 320))
    )
    matrix, row, column = np.indices((2, 8, 32))
    want = np.where(column < 23, source[400 * matrix + 16 * column + row], 0)
    np.testing.assert_array_equal(got[320 * matrix + (column // 16 * 37 + 2 * row) * 16 + column % 16], want)


@pytest.mark.parametrize(("kind", "strides"), [(Nd2NzParams, (20, 1)), (Dn2NzParams, (1, 20))])
def test_a_small_c0_packs_rows_of_four(kind, strides):
    params = kind(1, 7, 3, 0, 20)
    got, source = into_l1(lambda core, l1, gm: core.data_copy(l1, gm, params, enable_small_c0=True))
    row, column = np.indices((8, 4))
    want = np.where((row < 7) & (column < 3), source[row * strides[0] + column * strides[1]], 0)
    np.testing.assert_array_equal(got[:32].reshape(8, 4), want)


def test_a_rectangle_comes_from_gm():
    got, source = into_l1(lambda core, l1, gm: core.load_data(l1, gm, LoadData2DParamsV2(2, 2, 2, 3, 5, 3)))
    taken = source.reshape(-1, 256)[[12, 13, 17, 18, 22, 23]]
    np.testing.assert_array_equal(got.reshape(-1, 256)[[0, 1, 3, 4, 6, 7]], taken)


@pytest.mark.parametrize("is_ported", [True, False])
def test_an_a_that_is_loaded_as_on_atlas_a2_is_noticed(is_ported):
    async def aic(core, gm):
        l1, a, b = (memory.alloc(32 * 48, float16) for memory in (core.l1, core.l0a, core.l0b))
        core.data_copy(l1, gm.a, Nd2NzParams(1, 32, 48, 0, 48, 32, 1, 0))
        core.signal(HardEvent.MTE2_MTE1)
        core.load_data(b, l1, LoadData2DParams(0, 6, 1))
        for band in range(2):
            params = LoadData2DParams(0, 3, 2, dst_gap=int(is_ported))
            core.load_data(a[256 * band * (1 if is_ported else 3) :], l1[256 * band :], params)  # here
        core.signal(HardEvent.MTE1_M)
        core.mmad(core.l0c.alloc(1024, float32), a, b, MmadParams(32, 32, 48))  # here

    result = run_cube(aic, {"a": typed(whole_numbers((32, 48)), float16)})
    if is_ported:
        assert_silent(result)
    else:
        assert_reported(result, "fractal_stride", marks=2, severity="warning")


def _tile(memory, dtype=float16):
    return memory.alloc(1024, dtype)


DROPPED = {
    "L1 to GM": lambda core, gm: core.data_copy(gm.h, _tile(core.l1), DataCopyParams(1, 1)),
    "GM to L0A": lambda core, gm: core.load_data(_tile(core.l0a), gm.h, LoadData2DParams(0, 1, 1)),
    "GM to L0B": lambda core, gm: core.data_copy(_tile(core.l0b), gm.h, 256),
    "fill": lambda core, gm: core.fill(_tile(core.l0a), InitConstValueParams(1, 1, 0, 1)),
    "squares into L0A": lambda core, gm: core.load_data_with_transpose(
        _tile(core.l0a), _tile(core.l1), LoadData2dTransposeParams(0, 1)
    ),
    "zZ": lambda core, gm: core.load_data(core.l0a.alloc(zZ(16, 32, float16), float16), _tile(core.l1)),
    "boundary": lambda core, gm: core.set_load_data_boundary(1024),
    "sparse load": lambda core, gm: core.load_data_with_sparse(_tile(core.l0b, int8)),
    "sparse mmad": lambda core, gm: core.mmad_with_sparse(_tile(core.l0c, lang.int32)),
    "int4": lambda core, gm: core.mmad(
        _tile(core.l0c, lang.int32),
        _tile(core.l0a, lang.int4),
        _tile(core.l0b, lang.int4),
        MmadParams(16, 16, 64),
    ),
    "AIPP": lambda core, gm: core.load_image_to_local(_tile(core.l1), lang.LoadImageToLocalParams()),
}


@pytest.mark.parametrize("what", DROPPED)
def test_what_was_dropped_is_refused_with_the_chips_that_have_it(what):
    async def aic(core, gm):
        DROPPED[what](core, gm)

    assert_refused(run_cube(aic, None), "belongs to Atlas A2 and A3")
