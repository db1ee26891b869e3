"""LoadData 3D, against a loop written from LoadData_3D.md in asc-devkit's manual, and against NumPy."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.adhoc import assert_silent, run_adhoc
from support.loads import bits, elements, loaded

from ascend_sim.lang import (
    FmatrixMode,
    HardEvent,
    IsResetLoad3dConfig,
    LoadData3DParamsV2,
    LoadData3DParamsV2Pro,
    LoadDataRepeatParam,
    bfloat16,
    ceil_div,
    float16,
    float32,
    int4,
    int8,
    l0c_layout,
    nZ,
    round_up,
    uint8,
    zN,
    zZ,
)


def unfolded(src, p, c0, pad):
    """The whole matrix: a row for each window, and in it each plane's taps in turn."""
    left, right, top, bottom = p.pad_list
    reach_h, reach_w = (p.filter_h - 1) * p.dilation_filter_h, (p.filter_w - 1) * p.dilation_filter_w
    matrix = []
    for y0 in range(-top, p.l1_h + bottom - reach_h, p.stride_h):
        for x0 in range(-left, p.l1_w + right - reach_w, p.stride_w):
            matrix.append(row := [])
            for first in range(0, p.channel_size, c0):
                width = min(c0, p.channel_size - first)
                for i, j, c in itertools.product(range(p.filter_h), range(p.filter_w), range(width)):
                    y, x = y0 + i * p.dilation_filter_h, x0 + j * p.dilation_filter_w
                    is_inside = 0 <= y < p.l1_h and 0 <= x < p.l1_w
                    row.append(
                        src[first * p.l1_h * p.l1_w + (y * p.l1_w + x) * width + c] if is_inside else pad
                    )
    return matrix


def place(into, transposes, dtype, height, width):
    """Maps a row and a column of the loaded matrix to its element in L0."""
    if into == "l0b":
        return nZ(round_up(height, 16), width, dtype)
    if transposes:
        layout = zZ(width, round_up(height, 16), dtype)
        return lambda row, col: layout(col, row)
    return zZ(height, width, dtype)


def packed_into_words(p):
    extents = p.k_extension | p.m_extension << 16 | p.k_start_pt << 32 | p.m_start_pt << 48
    sizes = [p.stride_w, p.stride_h, p.filter_w, p.filter_h, p.dilation_filter_w, p.dilation_filter_h]
    filter_config = int.from_bytes(bytes(sizes), "little")
    return LoadData3DParamsV2Pro(
        p.channel_size, p.en_transpose, False, False, False, True, extents, filter_config
    )


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.randoms(use_true_random=True))
def test_any_part_of_any_convolutions_matrix(rng):
    dtype = rng.choice([int4, int8, float16, bfloat16, float32])
    c0, is_wide = 256 // bits(dtype), bits(dtype) >= 16
    into = rng.choice(["l0a", "l0b"]) if is_wide else "l0a"
    p = LoadData3DParamsV2(
        tuple(rng.randint(0, 2) for _ in range(4)),
        l1_h=rng.randint(5, 8),
        l1_w=rng.randint(5, 9),
        channel_size=rng.choice([c0, 2 * c0, c0 // 2, c0 + max(4, c0 // 8)]),
        **{f"{name}_{axis}": rng.randint(1, 2) for name in ("stride", "dilation_filter") for axis in "hw"},
        filter_h=rng.randint(1, 3),
        filter_w=rng.randint(1, 3),
        en_transpose=is_wide and rng.random() < 0.5,
        pad_value=-3,
    )
    rows, cols = np.shape(unfolded(range(10**6), p, c0, 0))
    m_start, k_start = 16 * rng.randrange(ceil_div(rows, 16)), c0 * rng.randrange(ceil_div(cols, c0))
    m, k = min(rows - m_start, 16 * rng.randint(1, 3)), min(cols - k_start, c0 * rng.randint(1, 5))
    p = p._replace(m_start_pt=m_start, k_start_pt=k_start, m_extension=m, k_extension=k)
    is_pro = dtype != int4 and rng.random() < 0.4

    def load(core, dst, l1, gm):
        if is_pro:
            core.set_fmatrix(1, 1)
            core.set_fmatrix(p.l1_h, p.l1_w, p.pad_list, FmatrixMode.FMATRIX_RIGHT)
            core.set_load_data_padding_value(-3, dtype=dtype)
        core.load_data(dst, l1, packed_into_words(p) if is_pro else p)

    got, want, src = loaded(load, into, dtype)
    pad = 13 if dtype == int4 else elements(np.array([-3], dtype).view(uint8), dtype)[0]
    matrix, at = unfolded(src, p, c0, pad), place(into, p.en_transpose, dtype, m, k)
    for row, col in itertools.product(range(round_up(m, 16)), range(round_up(k, c0))):
        want[at(row, col)] = matrix[m_start + row][k_start + col] if row < m and col < k else pad
    assert got == want


@pytest.mark.parametrize(("into", "along_k"), list(itertools.product(["l0a", "l0b"], [0, 1])))
def test_repeats_join_into_one_matrix(into, along_k):
    p = LoadData3DParamsV2(l1_h=1, l1_w=96, channel_size=48, k_extension=8, m_extension=16)

    def load(core, dst, l1, gm):
        core.set_load_data_repeat(LoadDataRepeatParam(repeat_stride=2, repeat_time=3, repeat_mode=along_k))
        core.load_data(dst, l1, p)

    got, want, src = loaded(load, into, float32)
    matrix = np.array(unfolded(src, p, 8, 0))
    joined = matrix[:16, np.r_[0:8, 16:24, 32:40]] if along_k else matrix[np.r_[0:16, 32:48, 64:80], :8]
    at = place(into, False, float32, *joined.shape)
    for (row, col), value in np.ndenumerate(joined):
        want[at(row, col)] = value
    assert got == want


def test_a_read_past_the_boundary_goes_on_from_the_start_of_l1():
    def load(core, dst, l1, gm):
        core.set_load_data_boundary(2048)
        core.load_data(dst, l1[768:], LoadData3DParamsV2((0, 0, 0, 0), 1, 32, 16, 16, 32))
        core.set_load_data_boundary(0)

    got, want, src = loaded(load, "l0a", float16)
    want[:512] = src[768:1024] + src[:256]
    assert got == want


def test_a_config_keeps_the_registers_that_were_set_apart():
    def load(core, dst, l1, gm):
        core.set_fmatrix(1, 15, (1, 0, 0, 0))
        core.set_load_data_padding_value(np.float16(1))
        params = LoadData3DParamsV2((0, 0, 0, 0), 4, 4, 16, 16, 16, pad_value=2)
        core.load_data(dst, l1, params, IsResetLoad3dConfig(False, False))

    got, want, src = loaded(load, "l0a", float16)
    want[:256] = [0x3C00] * 16 + src[:240]
    assert got == want


def convolution(stride):
    """A 3×3 convolution of a padded 8×8 image, from 32 channels to 16: the result of its run, and NumPy's."""
    rng = np.random.default_rng(1)
    image, weights = rng.integers(-4, 5, (8, 8, 32)), rng.integers(-4, 5, (3, 3, 32, 16))
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(image, ((1, 1), (1, 1), (0, 0))), (3, 3), (0, 1)
    )
    want = np.einsum("yxcij,ijcn->yxn", windows[::stride, ::stride], weights).reshape(-1, 16)
    m, k = len(want), 3 * 3 * 32
    by_plane = weights.reshape(3, 3, 2, 16, 16).transpose(2, 0, 1, 3, 4).reshape(k, 16)

    async def aic(core, gm):
        l1a, l1b = core.l1.alloc(zN(64, 32, float16), float16), core.l1.alloc(zN(k, 16, float16), float16)
        a, b = core.l0a.alloc(zZ(m, k, float16), float16), core.l0b.alloc(nZ(k, 16, float16), float16)
        c = core.l0c.alloc(l0c_layout(m, 16), float32)
        core.data_copy(l1a, gm.image)
        core.data_copy(l1b, gm.weights)
        core.signal(HardEvent.MTE2_MTE1)
        core.load_data(a, l1a, LoadData3DParamsV2((1, 1, 1, 1), 8, 8, 32, k, m, 0, 0, stride, stride, 3, 3))
        core.load_data(b, l1b)
        core.signal(HardEvent.MTE1_M)
        core.mmad(c, a, b, init=True)
        core.signal(HardEvent.M_FIX)
        core.fixpipe(gm.out, c)

    inputs = {"image": image.reshape(64, 32).astype(float16), "weights": by_plane.astype(float16)}
    return run_adhoc(aic, inputs=inputs, outputs={"out": ((m, 16), float32)}), want


@pytest.mark.parametrize("stride", [1, 2])
def test_a_convolution_matches_numpy(stride):
    result, want = convolution(stride)
    assert_silent(result)
    np.testing.assert_array_equal(result.outputs["out"], want)


def test_a_stride_slows_the_load_to_a_pixel_a_cycle():
    def cycles(stride):
        async def aic(core, gm):
            params = LoadData3DParamsV2((0, 0, 0, 0), 1, 2048, 16, 16, 1024, stride_w=stride)
            core.load_data(core.l0a.alloc(1024 * 16, float16), core.l1.alloc(2048 * 16, float16), params)

        return run_adhoc(aic).cycles

    assert cycles(2) - cycles(1) == pytest.approx(1024 - 1024 * 32 / 256)
