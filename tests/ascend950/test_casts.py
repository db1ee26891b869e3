"""Casts of the 8-bit and 4-bit types, on every code, against the formats' definitions."""

import math
from bisect import bisect_right
from fractions import Fraction

import numpy as np
import pytest
from support.adhoc import on_vector_unit

from ascend_sim.arch.ascend950.numerics.rounding import MoreRoundModes
from ascend_sim.lang import RoundMode, bfloat16, float16, float32
from ascend_sim.layout.dtypes import dtype_named

SOC = "Ascend950PR_9589"
CODES = np.arange(256, dtype=np.uint8)


def ieee(code, exponent_bits, fraction_bits, bias):
    """A sign, an exponent and a fraction, with subnormals."""
    exponent, fraction = code >> fraction_bits & 2**exponent_bits - 1, code % 2**fraction_bits
    size = (bool(exponent) + fraction / 2**fraction_bits) * 2.0 ** (max(exponent, 1) - bias)
    return -size if code >> exponent_bits + fraction_bits else size


def e4m3(code):
    return math.nan if code % 128 == 127 else ieee(code, 4, 3, 7)


def e5m2(code):
    value = ieee(code, 5, 2, 15)
    return value if code % 128 < 0x7C else value * math.inf if code % 128 == 0x7C else math.nan


def hifloat8(code):
    """The bits after the sign say how the rest is shared between the exponent and the fraction."""
    sign, rest = (-1) ** (code >> 7), code % 128
    if rest == 0x6F:
        return sign * math.inf
    if rest < 8:
        return sign * 2.0 ** (rest - 23) if rest else math.nan if code else 0.0
    if rest < 16:
        return sign * (1 + rest % 8 / 8)
    first, fraction_bits, least = next(
        row for row in ((0x60, 1, 8), (0x40, 2, 4), (0x20, 3, 2), (0x10, 3, 1)) if rest >= row[0]
    )
    field, fraction = divmod(rest - first, 2**fraction_bits)
    is_negative, more = divmod(field, least)
    return sign * 2.0 ** ((least + more) * (-1) ** is_negative) * (1 + fraction / 2**fraction_bits)


VALUES = {
    "fp8_e4m3": [e4m3(code) for code in range(256)],
    "fp8_e5m2": [e5m2(code) for code in range(256)],
    "hifloat8": [hifloat8(code) for code in range(256)],
    "fp8_e8m0": [0, *(2.0 ** (code - 127) for code in range(1, 255)), math.nan],  # as a cast gives them
    "fp4_e2m1": [ieee(code, 2, 1, 1) for code in range(16)],
    "fp4_e1m2": [ieee(code, 1, 2, 1) for code in range(16)],
    "int4": [code - 16 * (code > 7) for code in range(16)],
    "int8": [code - 256 * (code > 127) for code in range(256)],
    "uint8": list(range(256)),
}
WIDER = {
    "fp8_e4m3": [float32],
    "fp8_e5m2": [float32],
    "hifloat8": [float16, float32],
    "fp8_e8m0": [bfloat16],
    "fp4_e2m1": [bfloat16],
    "fp4_e1m2": [bfloat16],
    "int4": [np.int16, float16, bfloat16],
    "int8": [np.int16, float16, np.int32],
    "uint8": [np.uint16, float16, np.uint32],
}


def widened(name, to, in_registers):
    """Every byte. One of a 4-bit type holds two codes."""
    dtype, each = dtype_named(name), 256 // len(VALUES[name]) // 16 + 1
    width = np.dtype(to).itemsize * each

    def call(core, dst, src):
        if not in_registers:
            core.cast(dst, src.reinterpret_cast(dtype), RoundMode.CAST_NONE, 256 * each)
            return
        with core.vector_function() as vf:
            mask = vf.mask(np.dtype(np.uint8))
            for first in range(0, 256, 256 // width):
                spread = vf.load(src[first:], "UNPACK_B8" if width == 2 else "UNPACK4_B8")
                vf.store(dst[first * each :], vf.cast(spread.view(dtype), np.dtype(to), mask), mask)

    return on_vector_unit(call, CODES, out=(256 * each, to), soc=SOC)


def narrowed(values, name, mode, saturates=True, keeps_nan=False):
    """The codes."""
    count, each = len(values), 256 // len(VALUES[name]) // 16 + 1
    values = np.resize(values, -(-count // 64) * 64)

    def call(core, dst, src):
        core.set_ctrl_spr(int(not saturates), start_bit=48, end_bit=48)
        core.set_ctrl_spr(int(keeps_nan), start_bit=50, end_bit=50)
        core.cast(dst.reinterpret_cast(dtype_named(name)), src, mode, len(values))

    packed = on_vector_unit(call, values, out=(len(values) // each, np.uint8), soc=SOC)
    return (np.stack([packed % 16, packed >> 4], axis=1).ravel() if each == 2 else packed)[:count].tolist()


@pytest.mark.parametrize("in_registers", [True, False])
@pytest.mark.parametrize(("name", "to"), [(name, to) for name, types in WIDER.items() for to in types])
def test_every_code_widens_to_its_value(name, to, in_registers):
    table = VALUES[name]
    want = np.array(
        table if len(table) == 256 else [table[x] for byte in range(256) for x in (byte % 16, byte >> 4)]
    )
    got = widened(name, to, in_registers).astype(np.float64)
    np.testing.assert_array_equal(got, want)
    assert (np.signbit(got) == np.signbit(want))[want == 0].all()


def probes(name, source):
    """Each value, each midpoint, and the numbers just beside both."""
    levels = np.unique([x for x in VALUES[name] if math.isfinite(x)]).astype(np.float64)
    points = np.concatenate([levels, (levels[1:] + levels[:-1]) / 2]).astype(source)
    bits = points[points != 0].view(f"u{np.dtype(source).itemsize}")
    near = np.concatenate([points, (bits + 1).view(source), (bits - 1).view(source)])
    return near[(near >= levels[0]) & (near <= levels[-1])]


def rounded(value, name, mode):
    """By a search among the type's values, in exact arithmetic."""
    codes = {x: code for code, x in enumerate(VALUES[name]) if math.isfinite(x)}
    levels = sorted(codes)
    low = levels[min(bisect_right(levels, value), len(levels) - 1) - 1]
    high = levels[levels.index(low) + 1]
    if value in (low, high):
        return value
    inner, outer = sorted((low, high), key=abs)
    directed = {"CAST_FLOOR": low, "CAST_CEIL": high, "CAST_TRUNC": inner}
    if mode.name in directed:
        return directed[mode.name]
    beyond = abs(Fraction(value)) - abs(Fraction(low) + Fraction(high)) / 2
    if beyond == 0 and mode.name == "CAST_RINT":
        return outer if codes[inner] % 2 else inner
    return outer if beyond >= 0 else inner


FIVE_MODES = [RoundMode[f"CAST_{name}"] for name in ("RINT", "ROUND", "FLOOR", "CEIL", "TRUNC")]
NARROWINGS = [
    *((name, float32, RoundMode.CAST_RINT) for name in ("fp8_e4m3", "fp8_e5m2")),
    *(("hifloat8", source, RoundMode.CAST_ROUND) for source in (float16, float32)),
    *((name, bfloat16, mode) for name in ("fp4_e2m1", "fp4_e1m2") for mode in FIVE_MODES),
    *((name, float16, mode) for name in ("int4", "int8", "uint8") for mode in FIVE_MODES),
]


@pytest.mark.parametrize(("name", "source", "mode"), NARROWINGS)
def test_what_lies_at_and_between_any_two_codes_rounds_by_the_mode(name, source, mode):
    values = probes(name, source)
    got = [VALUES[name][code] for code in narrowed(values, name, mode)]
    assert got == [rounded(float(value), name, mode) for value in values]


def test_a_scale_is_the_exponent_of_its_bf16():
    values = np.array([[2.0**power, 1.5 * 2.0**power] for power in range(-126, 128)], bfloat16).ravel()
    assert narrowed(values, "fp8_e8m0", RoundMode.CAST_TRUNC) == np.repeat(np.arange(1, 255), 2).tolist()
    edges = np.array([0, np.inf, np.nan, -2], bfloat16)
    assert narrowed(edges, "fp8_e8m0", RoundMode.CAST_TRUNC) == [0, 255, 255, 128]


def test_hybrid_rounding_takes_its_threshold_from_the_lowest_bits():
    random = np.random.default_rng(0)
    values = (random.uniform(1, 2, 512) * 2.0 ** random.integers(-15, 15, 512)).astype(float32)
    want = []
    for value, bits in zip(values.tolist(), values.view(np.uint32).tolist(), strict=True):
        exponent = abs((bits >> 23) - 127)
        cut_off = bits >> 9 - (2 if exponent < 8 else 1) & 2**14 - 1
        mode = "ROUND" if exponent < 4 else "CEIL" if cut_off >= bits % 2**14 else "FLOOR"
        want.append(rounded(value, "hifloat8", RoundMode[f"CAST_{mode}"]))
    codes = narrowed(values, "hifloat8", MoreRoundModes.CAST_HYBRID)
    assert [hifloat8(code) for code in codes] == want


@pytest.mark.parametrize(
    ("name", "most", "overflow"),
    [("fp8_e4m3", 448, math.nan), ("fp8_e5m2", 57344, math.inf), ("hifloat8", 32768, math.inf)],
)
def test_ctrl_says_what_becomes_of_too_large_a_number_and_of_nan(name, most, overflow):
    values = np.array([1e6, -1e6, math.inf, math.nan], float32)
    mode = RoundMode.CAST_ROUND if name == "hifloat8" else RoundMode.CAST_RINT

    def cast(**bits):
        return [VALUES[name][code] for code in narrowed(values, name, mode, **bits)]

    assert cast() == [most, -most, most, 0]
    np.testing.assert_array_equal(cast(saturates=False), [overflow, -overflow, overflow, math.nan])
    assert math.isnan(cast(keeps_nan=True)[3]) == (name != "hifloat8")


@pytest.mark.parametrize(("name", "most"), [("fp4_e2m1", 6), ("fp4_e1m2", 1.75)])
def test_fp4_always_saturates(name, most):
    values = np.array([100, -100, math.inf, math.nan], bfloat16)
    codes = narrowed(values, name, RoundMode.CAST_RINT, saturates=False)
    assert [VALUES[name][code] for code in codes] == [most, -most, most, 0]
