"""Casts against exact fractions. The pairs and modes are those of the manual's page on Cast."""

from fractions import Fraction
from math import ceil, floor, trunc

import ml_dtypes
import numpy as np
import pytest
from support.adhoc import assert_reported, on_vector_unit, run_adhoc

from ascend_sim.lang import (
    HardEvent,
    RoundMode,
    UnaryRepeatParams,
    VdeqInfo,
    bfloat16,
    float16,
    float32,
    int4,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint64,
)

FLOATS = (float16, bfloat16, float32)
ROUNDINGS = {
    "NONE": round,
    "RINT": round,
    "ROUND": lambda x: trunc(x + Fraction(1 if x > 0 else -1, 2)),
    "FLOOR": floor,
    "CEIL": ceil,
    "TRUNC": trunc,
    "ODD": lambda x: x if x.denominator == 1 else floor(x) | 1,
}
FIVE = "RINT ROUND FLOOR CEIL TRUNC"
PAIRS = [
    (float32, float16, FIVE + " NONE ODD"),
    *((float32, to, FIVE) for to in (bfloat16, float32, int16, int32, int64)),
    *((source, to, FIVE) for source, to in [(float16, int16), (float16, int32), (bfloat16, int32)]),
    (int64, float32, FIVE),
    *((float16, to, FIVE + " NONE") for to in (int8, uint8)),
    (int16, float16, FIVE + " NONE"),
    (int32, float32, FIVE + " NONE"),
    *((source, float16, "NONE") for source in (int8, uint8)),
    *((source, float32, "NONE") for source in (float16, bfloat16, int16)),
    *((source, to, "NONE") for source, to in [(int32, int16), (int32, int64), (int64, int32)]),
]


def exact(values):
    return [Fraction(x) for x in (values.astype(float) if values.dtype in FLOATS else values).tolist()]


def rounded(value, to, rounding):
    if to not in FLOATS:
        return min(max(rounding(value), ml_dtypes.iinfo(to).min), ml_dtypes.iinfo(to).max)
    step = Fraction(2) ** (ml_dtypes.finfo(to).minexp - ml_dtypes.finfo(to).nmant)
    step *= 2 ** max(0, int(abs(value) / step).bit_length() - ml_dtypes.finfo(to).nmant - 1)
    return rounding(value / step) * step


def samples(source, to):
    """Every size that the source holds, with few enough bits set that many are ties."""
    random = np.random.default_rng(1)
    if source not in FLOATS:
        bounds = np.iinfo(source)
        values = random.integers(bounds.min, bounds.max, 96, source)
        values >>= random.integers(0, bounds.bits, 96, source)
        return np.concatenate([values, values & ~source.type(1), np.array([bounds.min, bounds.max], source)])
    most = 15 if float16 in (source, to) else 70
    sizes = random.uniform(-1, 1, 96) * 2.0 ** random.integers(-26, most, 96)
    return np.concatenate([sizes, np.arange(-10, 10) / 4, 2048 + np.arange(20) / 2]).astype(source)


def cast(values, to, mode):
    return on_vector_unit(lambda core, dst, src: core.cast(dst, src, mode), values, out=(len(values), to))


@pytest.mark.parametrize(("source", "to", "modes"), PAIRS, ids=str)
def test_every_pair_in_every_mode(source, to, modes):
    values = samples(source, to)
    for mode in modes.split():
        rounding = ROUNDINGS[mode]
        wanted = [rounding(x) if source == to else rounded(x, to, rounding) for x in exact(values)]
        assert exact(cast(values, to, RoundMode["CAST_" + mode])) == wanted, mode


@pytest.mark.parametrize("mode", (FIVE + " NONE").split())
def test_int4_packs_two_to_a_byte_low_half_first(mode):
    values = (np.arange(-150, 150) / 16).astype(float16)
    wanted = [rounded(x, int4, ROUNDINGS[mode]) for x in exact(values)]

    def pack(core, dst, src):
        core.cast(dst.reinterpret_cast(int4), src, RoundMode["CAST_" + mode], 300)

    packed = on_vector_unit(pack, values, out=(150, uint8))
    assert packed.tolist() == [low % 16 + high % 16 * 16 for low, high in np.reshape(wanted, (-1, 2))]

    def unpack(core, dst, src):
        core.cast(dst, src.reinterpret_cast(int4))

    assert on_vector_unit(unpack, packed, out=(300, float16)).tolist() == wanted


def test_int4_with_a_bit_mask_and_strides():
    def operation(core, dst, src):
        mask, params = (0b1100, 0b11), UnaryRepeatParams(2, 1, 4, 8)
        core.cast(dst.reinterpret_cast(int4), src, RoundMode.CAST_NONE, mask, 2, params)

    values = np.tile(np.array([1, 2, 3, 4], float16), 64)
    got = on_vector_unit(operation, values, out=(256, uint8), fill=np.zeros(256, uint8))
    assert {int(at): got[at] for at in got.nonzero()[0]} == {1: 0x43, 64: 0x21, 129: 0x43, 192: 0x21}


@pytest.mark.parametrize("name", ["cast", "cast_dequant", "cast_deq"])
def test_int32_to_fp16_takes_the_scale_without_overflow(name):
    values, scale = samples(int32, float16), float16.type(3e-5)

    def operation(core, dst, src):
        core.set_deq_scale(scale)
        getattr(core, name)(dst, src)

    got = on_vector_unit(operation, values, out=(len(values), float16))
    assert exact(got) == [rounded(x * Fraction(float(scale)), float16, round) for x in exact(values)]


@pytest.mark.parametrize("half_block", [False, True])
@pytest.mark.parametrize("has_table", [False, True])
@pytest.mark.parametrize("to", [int8, uint8], ids=str)
def test_int16_to_half_blocks_of_bytes(to, has_table, half_block):
    """From the pages on CastDequant and SetDeqScale: a scale keeps ten fraction bits."""
    values = np.random.default_rng(2).integers(-1200, 1200, 200).astype(int16)
    lanes = range(16) if has_table else [3] * 16
    kept = [Fraction(1024 + 37 * lane, 8192) for lane in lanes]
    info = VdeqInfo([float(x) + 2**-14 for x in kept], [9 * lane - 70 for lane in lanes], [to == int8] * 16)

    def operation(core, dst, src):
        if has_table:
            core.set_deq_scale(core.ub.alloc(16, uint64), info)
            core.signal(HardEvent.S_V)
        else:
            core.set_deq_scale(*(column[0] for column in info))
        core.cast_dequant(dst, src, 200, is_vec_deq=has_table, half_block=half_block)

    wanted = np.full(416, 99, to)
    got = on_vector_unit(operation, values, out=(416, to), fill=wanted.copy())
    for i, x in enumerate(exact(values)):
        block, lane = divmod(i, 16)
        wanted[32 * block + 16 * half_block + lane] = rounded(
            x * kept[lane] + info.vdeq_offset[lane], to, round
        )
    np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize(
    ("source", "to", "says", "body"),
    [
        (float16, bfloat16, "no cast", lambda core, y, x: core.cast(y, x)),  # here
        (float32, int32, "CAST_RINT", lambda core, y, x: core.cast(y, x)),  # here
        (int32, float16, "set_deq_scale", lambda core, y, x: core.cast(y, x)),  # here
        (int16, int8, "VdeqInfo", lambda core, y, x: core.cast_dequant(y, x, 16)),  # here
        (float16, int4, "even", lambda core, y, x: core.cast(y, x, RoundMode.CAST_NONE, 7)),  # here
        (int4, float16, "even", lambda core, y, x: core.cast(y, x, RoundMode.CAST_NONE, (6, 0), 1)),  # here
    ],
)
def test_casts_that_the_chip_refuses(source, to, says, body):
    async def aiv(core, gm):
        body(core, core.ub.alloc(128, to), core.ub.alloc(128, source))

    assert_reported(run_adhoc(aiv=aiv), "illegal_instruction", says=[says])
