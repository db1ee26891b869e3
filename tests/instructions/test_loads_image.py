"""LoadImageToLocal, against a loop written from SetAippFunctions.md in asc-devkit's manual."""

import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from support.loads import elements, loaded

from ascend_sim.lang import (
    AippChannelPaddingParams,
    AippColorSpaceConvParams,
    AippDataTypeConvParams,
    AippInputFormat,
    AippPaddingParams,
    AippParams,
    AippSingleLineParams,
    AippSwapParams,
    LoadImageToLocalParams,
    float16,
    int8,
    uint8,
)

YUV420, XRGB, RGB, GREY = AippInputFormat
WIDTH, UV_PLANE = 12, 1024
MATRIX = [[77, 150, 29], [-43, -85, 128], [128, -107, -21]]
BIAS_IN, BIAS_OUT = (16, 128, 120), (0, 128, 130)
MEAN, LEAST, SCALE = (100, 20, 200), (0.5, 1, -2), (0.25, 2, 0.1)


def pixel(raw, form, swaps, y, x):
    if form is GREY:
        return [raw[y * WIDTH + x]]
    if form is YUV420:
        u, v = raw[UV_PLANE + y // 2 * WIDTH + x // 2 * 2 :][:2]
        return [raw[y * WIDTH + x], *((v, u) if swaps.is_swap_uv else (u, v))]
    first = (y * WIDTH + x) * (4 if form is XRGB else 3) + swaps.is_swap_ax
    r, g, b = raw[first : first + 3]
    return [b, g, r] if swaps.is_swap_rb else [r, g, b]


def in_other_colours(channels, form):
    is_yuv = form in (YUV420, GREY)
    if is_yuv:
        channels = [value - bias for value, bias in zip([*channels, 0, 0], BIAS_IN, strict=False)]
    sums = [(np.dot(row, channels) + 128) // 256 for row in MATRIX]
    return [
        min(max(total + (0 if is_yuv else bias), 0), 255) for total, bias in zip(sums, BIAS_OUT, strict=True)
    ]


def converted(value, channel, dtype):
    if dtype == int8:
        return min(max(value - MEAN[channel], -128), 127)
    return (np.float16(value - MEAN[channel]) - np.float16(LEAST[channel])) * np.float16(SCALE[channel])


def copied(mode, at, size, before, after):
    """Which of the cut's rows or columns the padding repeats."""
    if at < 0:
        return [None, 0, at + before, -at - 1][mode]
    return at if at < size else [None, size - 1, at - after, 2 * size - at - 1][mode]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.randoms(use_true_random=True))
def test_an_image_is_cut_converted_and_padded(rng):
    form, dtype, mode = rng.choice(list(AippInputFormat)), rng.choice([int8, float16]), rng.randrange(4)
    rb, uv, ax, has_csc, has_four = (rng.random() < 0.5 for _ in range(5))
    is_one_line = rng.random() < 0.2
    swaps = AippSwapParams(rb and form in (RGB, XRGB), uv and form is YUV420, ax and form is XRGB)
    config = AippParams(
        AippPaddingParams(mode, 1, 2, 3, 4),
        swaps,
        AippSingleLineParams(is_one_line),
        AippDataTypeConvParams(*MEAN, *LEAST, *SCALE),
        AippChannelPaddingParams(int(has_four), -5),
        AippColorSpaceConvParams(has_csc, *itertools.chain(*MATRIX), *BIAS_IN, *BIAS_OUT),
    )
    width, height = rng.randint(3, 6), 1 if is_one_line else rng.randint(3, 5)
    top, bottom = (rng.randint(0, min(height, 2)) * (mode > 0) for _ in range(2))
    left, right = rng.randint(0, 3), rng.randint(0, 3)
    cut = LoadImageToLocalParams(width, max(height, 2), 4, 2, WIDTH, top, bottom, left, right)

    def load(core, dst, l1, gm):
        image = gm.reinterpret_cast(uint8)
        core.set_aipp_functions(*[image, image[UV_PLANE:]][: 1 + (form is YUV420)], form, config)
        core.load_image_to_local(dst, cut)

    got, want, src = loaded(load, "l1", dtype)
    raw = np.array(src, f"u{dtype.itemsize}").view(uint8).tolist()
    values = []
    for y, x in itertools.product(range(-top, height + bottom), range(-left, width + right)):
        row, col = copied(mode, y, height, top, bottom), copied(mode, x, width, left, right)
        if col is None:
            channels = [1, 2, 3, 4]
        else:
            channels = pixel(raw, form, swaps, 2 + row, 4 + col)
            channels = in_other_colours(channels, form) if has_csc else channels
            channels = [converted(value, channel, dtype) for channel, value in enumerate(channels)]
        values += channels + [-5] * ((4 if has_four else 32 // dtype.itemsize) - len(channels))
    want[: len(values)] = elements(np.array(values, dtype).view(uint8), dtype)
    assert got == want
