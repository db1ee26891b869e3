"""The raw loads, against loops written from their pages in asc-devkit's manual (矩阵计算的搬入)."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.loads import BYTES, bits, elements, loaded

from ascend_sim.lang import (
    InitConstValueParams,
    LoadData2DParams,
    LoadData2dTransposeParams,
    bfloat16,
    float16,
    float32,
    int4,
    int8,
    int16,
    int32,
    uint8,
)

quick = settings(max_examples=25, deadline=None, derandomize=True)
small = st.integers(0, 3)
targets = st.sampled_from(["l0a", "l0b"])


def if_none(repeats):
    return None if repeats else "no_effect"


@quick
@given(
    targets, st.sampled_from([int4, int8, float16, int16, float32]), small, small, small, small, st.booleans()
)
def test_load_2d(into, dtype, start, repeats, stride, gap, transposes):
    transposes &= bits(dtype) == 16
    params = LoadData2DParams(start, repeats, stride, 0, gap, transposes, 0)
    got, want, src = loaded(
        lambda core, dst, l1, gm: core.load_data(dst, l1, params), into, dtype, if_none(repeats)
    )
    fractal = 4096 // bits(dtype)
    for repeat, i in itertools.product(range(repeats), range(fractal)):
        place = i % 16 * 16 + i // 16 if transposes else i
        want[repeat * (gap + 1) * fractal + place] = src[(start + repeat * stride) * fractal + i]
    assert got == want


@quick
@given(st.sampled_from(["l1", "l0a", "l0b"]), small, small, small, small, st.booleans())
def test_load_2d_from_gm(into, start, repeats, stride, gap, descends):
    descends &= into == "l1"
    start += 9 * descends
    params = LoadData2DParams(start, repeats, stride, 0, gap, False, int(descends))
    got, want, src = loaded(
        lambda core, dst, l1, gm: core.load_data(dst, gm[3:], params), into, float16, if_none(repeats)
    )
    for repeat, i in itertools.product(range(repeats), range(256)):
        index = start - repeat * stride if descends else start + repeat * stride
        want[repeat * (gap + 1) * 256 + i] = src[3 + index * 256 + i]
    assert got == want


@quick
@given(targets, st.sampled_from([int4, int8, bfloat16, int32]), small, small, small, small, st.booleans())
def test_load_with_transpose(into, dtype, start, repeats, stride, spare, side_by_side):
    into = "l0b" if dtype == int4 else into
    c0 = 256 // bits(dtype)
    side, fractal = max(16, c0), 16 * c0
    parts = side * side // fractal
    gap, fractal_gap = (parts - 1 + spare, 0) if side_by_side else (0, repeats + spare)
    params = LoadData2dTransposeParams(start, repeats, stride, gap, fractal_gap)
    got, want, src = loaded(
        lambda core, dst, l1, gm: core.load_data_with_transpose(dst, l1, params),
        into,
        dtype,
        if_none(repeats),
    )

    def locate(row, col):
        """The fractal of a square that holds an element, and its place in that."""
        return row // 16 + col // c0, row % 16 * c0 + col % c0

    for repeat, row, col in itertools.product(range(repeats), range(side), range(side)):
        (part, place), (new_part, new_place) = locate(row, col), locate(col, row)
        value = src[(start + repeat * stride) * side * side + part * fractal + place]
        want[(repeat * (gap + 1) + new_part * (fractal_gap + 1)) * fractal + new_place] = value
    assert got == want


@quick
@given(
    st.sampled_from(["l1", "l0a", "l0b"]),
    st.sampled_from([(float16, -1.5), (bfloat16, 3.0), (int16, -2), (float32, 0.1), (int32, -70000)]),
    st.sampled_from(["fill", "init_const_value"]),
    small,
    st.integers(1, 3),
    small,
)
def test_fill(into, typed_value, name, repeats, blocks, gap):
    dtype, value = typed_value
    params = InitConstValueParams(repeats, blocks, gap, value)
    got, want, _ = loaded(
        lambda core, dst, l1, gm: getattr(core, name)(dst, params), into, dtype, if_none(repeats)
    )
    block = (32 if into == "l1" else 512) // dtype.itemsize
    (pattern,) = elements(np.array([value], dtype).view(uint8), dtype)
    for repeat, i in itertools.product(range(repeats), range(blocks * block)):
        want[repeat * (blocks + gap) * block + i] = pattern
    assert got == want


@pytest.mark.parametrize("into", ["l0b", "indices"])
def test_a_sparse_load_moves_weights_and_a_quarter_as_many_bytes_of_indices(into):
    def load(core, dst, l1, gm):
        params = LoadData2DParams(start_index=1, repeat_times=5)
        core.load_data_with_sparse(dst[1024:], l1, l1[BYTES // 2 :].reinterpret_cast(uint8), params)

    got, want, src = loaded(load, into, int8)
    if into == "l0b":
        want[1024 : 1024 + 5 * 512] = src[512 : 6 * 512]
        assert got == want
    else:
        assert got[256 : 256 + 5 * 128] == src[BYTES // 2 + 128 :][: 5 * 128]
