"""Fixpipe against element-by-element loops.

Sources: the manual's pages L0C到GM数据搬运 (Fixpipe and DataCopy), NZ2ND, NZ2NZ, F32 Channel Split,
Int8 Channel Merge and 随路量化.
"""

import itertools
import struct

import numpy as np
import pytest
from support.adhoc import assert_reported, assert_silent, run_adhoc, stage_operands

from ascend_sim.lang import (
    CFG_NZ,
    CFG_ROW_MAJOR,
    CO2Layout,
    DataCopyCO12DstParams,
    DataCopyParams,
    FixpipeConfig,
    FixpipeParamsV220,
    HardEvent,
    Pipe,
    QuantMode_t,
    bfloat16,
    float16,
    float32,
    int8,
    int32,
    l0c_layout,
    uint8,
    uint64,
    zN,
)

Q = QuantMode_t
M, FILL = 32, 7
MODES = [
    (Q.NoQuant, float32, float32),
    (Q.NoQuant, int32, int32),
    (Q.F322F16, float32, float16),
    (Q.F322BF16, float32, bfloat16),
    *((mode, int32, float16) for mode in (Q.DEQF16, Q.VDEQF16)),
    *itertools.product((Q.QF322B8_PRE, Q.VQF322B8_PRE), [float32], (int8, uint8)),
    *itertools.product((Q.REQ8, Q.VREQ8), [int32], (int8, uint8)),
]


def word(scale, shift=None, offset=0, signed=False):
    shifting = 0 if shift is None else 1 << 36 | shift - 1 << 32
    return int.from_bytes(struct.pack(">f", scale)) | shifting | offset % 512 << 37 | signed << 46


def random_words(count, rng, signed=None):
    return [
        word(
            rng.uniform(0.002, 0.03) * rng.choice([1, 1, -1]),
            rng.choice([None, 1, 3, 16]),
            int(rng.integers(-100, 100)),
            bool(rng.integers(2)) if signed is None else signed,
        )
        for _ in range(count)
    ]


def converted(value, mode, target, bits, relu):
    """One element, in Python's own numbers."""
    value = max(value, 0) if relu else value
    if mode in (Q.NoQuant, Q.F322F16, Q.F322BF16):
        return np.array(value).astype(target)
    if isinstance(value, int) and bits >> 36 & 1:
        value = min(max(value >> (bits >> 32 & 15) + 1, -32768), 32767)
    (scale,) = struct.unpack(">f", (bits % 2**32 >> 13 << 13).to_bytes(4))
    scaled = float(np.float32(value * scale))
    if target == float16:
        return scaled
    offset = (bits >> 37 & 255) - (bits >> 37 & 256)
    least, most = (-128, 127) if bits >> 46 & 1 else (0, 255)
    return np.array(min(max(min(max(round(scaled), -256), 255) + offset, least), most)).astype(target)


def drain(issue, source, target, size, n=64, words=(0,) * 16):
    """Compute an M×n product, call `issue(core, out, c, words in L1)`, and return the run and the product."""
    rng, narrow = np.random.default_rng(n), int8 if source == int32 else float16
    a, b = rng.integers(-127, 128, (M, 32)), rng.integers(-127, 128, (32, n))
    if source == float32:
        a = a / 8
    inputs = {
        "a": a.astype(narrow),
        "b": b.astype(narrow),
        "words": np.array(words, uint64),
        "fill": np.full(size, FILL, target),
    }

    async def aic(core, gm):
        core.data_copy(filler := core.l1.alloc(size, target), gm.fill, size)
        core.data_copy(held := core.l1.alloc(len(words), uint64), gm.words, len(words))
        core.signal(HardEvent.MTE2_MTE3)
        core.data_copy(gm.out, filler, size)
        core.signal(HardEvent.MTE3_FIX)
        a, b, c = stage_operands(core, gm.a, gm.b)
        core.mmad(c, a, b, init=True)
        core.signal(HardEvent.M_FIX)
        issue(core, gm.out, c, held)

    return run_adhoc(aic, inputs=inputs, outputs={"out": (size, target)}), a @ b


def expected(product, params, target, size, words, as_rows):
    """What the manual's loops leave in a destination of `size` elements."""
    l0c = product.reshape(M, -1, 16).swapaxes(0, 1).ravel().tolist()
    out, p = np.full(size, FILL, target), params
    for matrix, row, column in itertools.product(range(p.nd_num), range(p.m_size), range(p.n_size)):
        value = l0c[matrix * p.src_nd_stride * 256 + (column // 16 * p.src_stride + row) * 16 + column % 16]
        if as_rows:
            at = matrix * p.dst_nd_stride + row * p.dst_stride + column
        else:
            width = 8 if p.is_channel_split else 32 if target.itemsize == 1 else 16
            strip, inside = divmod(column, width)
            here = min(width, p.n_size - strip * width)
            at = strip * p.dst_stride * 32 // target.itemsize + row * here + inside
        bits = words[column] if p.quant_pre.name.startswith("V") else p.deq_scalar
        out[at] = converted(value, p.quant_pre, target, bits, p.relu_en)
    return out


def assert_drained(run, params, target, words, as_rows):
    result, product = run
    assert_silent(result)
    got = result.outputs["out"]
    want = expected(product, params, target, len(got), words, as_rows)
    np.testing.assert_array_equal(got.astype(float), want.astype(float))


def through_fixpipe(core, dst, c, held, params, as_rows):
    words = [held] if params.quant_pre.name.startswith("V") else []
    core.fixpipe(dst, c, *words, params, config=CFG_ROW_MAJOR if as_rows else CFG_NZ)


def through_data_copy(core, dst, c, held, p, as_rows):
    table = core.fb.at(256, 64, uint64)
    core.data_copy(table, held, DataCopyParams(1, 4))
    core.set_fix_pipe_config(table)
    core.set_fixpipe_pre_quant_flag(p.deq_scalar)
    core.set_fixpipe_nz2nd_flag(p.nd_num, p.src_nd_stride, p.dst_nd_stride)
    core.pipe_barrier(Pipe.FIX)
    modes = {"quant_pre": p.quant_pre, "relu_pre": int(p.relu_en), "nz2nd_en": as_rows}
    core.data_copy(dst, c, DataCopyCO12DstParams(0, p.n_size, p.m_size, p.dst_stride, p.src_stride, **modes))


@pytest.mark.parametrize(("mode", "source", "target"), MODES, ids=lambda each: each.name)
@pytest.mark.parametrize("as_rows", [True, False])
@pytest.mark.parametrize("through", [through_fixpipe, through_data_copy])
def test_every_mode_in_both_layouts(mode, source, target, as_rows, through):
    rng = np.random.default_rng([mode.value, as_rows, target.num, len(through.__name__)])
    words, (scalar,) = random_words(64, rng), random_words(1, rng, target == int8)
    m, relu = int(rng.integers(2, 14)), bool(rng.integers(2))
    if as_rows:
        params = FixpipeParamsV220(27, m, M, 30, mode, scalar, 2, 5, 500, relu)
    else:
        params = FixpipeParamsV220(48, m, M, 2 * m + 3, mode, scalar, relu_en=relu)
    run = drain(lambda *given: through(*given, params, as_rows), source, target, 2048, words=words)
    assert_drained(run, params, target, words, as_rows)


@pytest.mark.parametrize("shift", [1, 2, 16])
def test_the_shift_is_one_more_than_its_bits_and_saturates_to_int16(shift):
    params = FixpipeParamsV220(64, M, M, 64, Q.DEQF16, word(1.0, shift))
    result, product = drain(lambda core, out, c, _: core.fixpipe(out, c, params), int32, float16, 64 * M)
    assert (abs(product) > 2**16).any()
    want = np.floor(product / 2**shift).clip(-32768, 32767).astype(float16)
    np.testing.assert_array_equal(result.outputs["out"], want.ravel())


def test_channel_split():
    params = FixpipeParamsV220(24, 20, M, 22, is_channel_split=True)
    run = drain(lambda *given: through_fixpipe(*given, params, False), float32, float32, 1024)
    assert_drained(run, params, float32, (), False)


@pytest.mark.parametrize("as_rows", [True, False])
def test_more_than_256_words_are_staged_in_parts(as_rows):
    words = random_words(304, np.random.default_rng(0))
    params = FixpipeParamsV220(304, 3, M, 304 if as_rows else 3, Q.VDEQF16)
    run = drain(lambda *given: through_fixpipe(*given, params, as_rows), int32, float16, 1024, 304, words)
    assert_drained(run, params, float16, words, as_rows)


@pytest.mark.parametrize(("mode", "source", "target"), [MODES[3], MODES[5], MODES[-2]])
def test_into_l1(mode, source, target):
    words, params = random_words(64, np.random.default_rng(1)), FixpipeParamsV220(48, 20, M, 20, mode)

    def issue(core, out, c, held):
        through_fixpipe(core, l1 := core.l1.alloc(960, target), c, held, params, False)
        core.signal(HardEvent.FIX_MTE3)
        core.data_copy(out, l1, 960)

    assert_drained(drain(issue, source, target, 960, words=words), params, target, words, False)


@pytest.mark.parametrize(("mode", "combine"), [("add", np.add), ("max", np.maximum), ("min", np.minimum)])
def test_atomics(mode, combine):
    def issue(core, out, c, _):
        getattr(core, f"set_atomic_{mode}")(int32)
        core.fixpipe(out, c, FixpipeParamsV220(64, M, M, 64))
        core.set_atomic_none()

    result, product = drain(issue, int32, int32, 64 * M)
    assert_silent(result)
    np.testing.assert_array_equal(result.outputs["out"], combine(product, FILL).ravel())


@pytest.mark.parametrize("layout", [l0c_layout(M, 64), zN(M, 64, int32)], ids=["l0c_layout", "zN"])
def test_a_tile_of_int32_fractals_is_16_by_16(layout):
    def issue(core, out, c, _):
        core.fixpipe(out.with_layout(layout), c)  # here

    result, product = drain(issue, int32, int32, 64 * M)
    np.testing.assert_array_equal(result.outputs["out"], product.reshape(M, 4, 16).swapaxes(0, 1).ravel())
    if layout == l0c_layout(M, 64):
        assert_silent(result)
    else:
        assert_reported(result, "fractal_stride", says=["16×16"], severity="warning")


WHOLE = FixpipeParamsV220(64, M, M, 64)


@pytest.mark.parametrize(
    ("fields", "config", "kind", "says"),
    [
        ({"n_size": 4096}, CFG_NZ, "field_range", "nSize is 4096"),
        ({"m_size": 8193}, CFG_ROW_MAJOR, "field_range", "0 to 8192"),
        ({"dst_stride": 0}, CFG_ROW_MAJOR, "field_range", "dstStride is 0"),
        ({"src_nd_stride": 513}, CFG_ROW_MAJOR, "field_range", "0 to 512"),
        ({"quant_pre": Q.F322F16}, CFG_NZ, "illegal_instruction", "fp32 into fp16, not fp32 into fp32"),
        ({"is_channel_split": True}, CFG_ROW_MAJOR, "illegal_instruction", "channel split"),
        ({}, FixpipeConfig(CO2Layout.COLUMN_MAJOR), "illegal_instruction", "CFG_NZ and CFG_ROW_MAJOR"),
        ({"dst_stride": 65}, CFG_ROW_MAJOR, "out_of_bounds", "past"),
    ],
)
def test_refused_fields(fields, config, kind, says):
    def issue(core, out, c, _):
        core.fixpipe(out, c, WHOLE._replace(**fields), config=config)  # here

    assert_reported(drain(issue, float32, float32, 64 * M)[0], kind, says=[says])


def test_fp32_does_not_go_to_l1():
    def issue(core, out, c, _):
        core.fixpipe(core.l1.alloc(64 * M, float32), c, WHOLE, config=CFG_NZ)  # here

    assert_reported(drain(issue, float32, float32, 32)[0], "illegal_instruction", says=["into L1"])


@pytest.mark.parametrize(
    ("fields", "with_words", "kind", "says"),
    [
        ({"deq_scalar": word(0.5)}, False, "unexpected_result", "asks for uint8"),
        ({"deq_scalar": word(1e-40, signed=True)}, False, "unexpected_result", "subnormal"),
        ({"dst_stride": 63}, False, "race", "rows overlap"),
        ({"nd_num": 2, "m_size": 2, "dst_nd_stride": 100}, False, "race", "rows overlap"),
        ({"nd_num": 0}, False, "no_effect", "moves nothing"),
        ({}, True, "no_effect", "moves nothing"),
    ],
)
def test_surprises_are_warned_of(fields, with_words, kind, says):
    params = WHOLE._replace(quant_pre=Q.REQ8, deq_scalar=word(0.5, signed=True))._replace(**fields)

    def issue(core, out, c, held):
        core.fixpipe(out, c, *[held] * with_words, params)  # here

    result, _ = drain(issue, int32, int8, 64 * M)
    assert_reported(result, kind, says=[says], severity="warning")
    assert (result.outputs["out"] == FILL).all() == (says == "moves nothing")


@pytest.mark.parametrize(
    ("issue", "kind", "says"),
    [
        (
            lambda core, out, c: core.fixpipe(out, c, FixpipeParamsV220(24, M, M, 64), config=CFG_NZ),
            "unexpected_result",
            "multiple of 16",
        ),
        (
            lambda core, out, c: core.data_copy(
                out, c, DataCopyCO12DstParams(0, 16, M, 16, M, nz2nd_en=True)
            ),
            "uninitialised",
            "set_fixpipe_nz2nd_flag",
        ),
        (
            lambda core, out, c: core.fixpipe(
                out, c, FixpipeParamsV220(16, M, M, M, nd_num=2), config=CFG_NZ
            ),
            "ignored_parameter",
            "ndNum is 2",
        ),
    ],
)
def test_fields_that_the_layout_does_not_suit(issue, kind, says):
    result, _ = drain(lambda core, out, c, _: issue(core, out, c), int32, int32, 64 * M)
    assert_reported(result, kind, says=[says], marks=0, severity="warning")
