"""Whole SIMT kernels on the Ascend 950: their values, their faults and their time."""

import math
from fractions import Fraction
from functools import reduce
from itertools import product
from statistics import NormalDist

import numpy as np
import pytest
from support import ROOT
from support.simt import IN, Program

from ascend_sim import validate
from ascend_sim.arch.ascend950.numerics.rounding import converted
from ascend_sim.layout.dtypes import SMALL_FLOATS, bfloat16, bits_of, dtype_name, fp8_e8m0, hifloat8
from ascend_sim.layout.small_floats import decoded, encoded, to_nearest_even

KERNELS = Program("simt_kernels.cpp")


def test_each_thread_has_its_indices():
    places = product(range(2), range(3), range(2), range(3), range(4), range(5))
    wanted = [sum(index << 4 * at for at, index in enumerate(reversed(place))) for place in places]
    assert KERNELS.out("indices")[: len(wanted)].tolist() == wanted


@pytest.mark.parametrize(
    ("case", "flaw", "wanted"),
    [
        ("transpose", 0, IN.reshape(4, 32, 32).transpose(0, 2, 1).ravel()),
        ("columns", 0, np.tile(8 * IN[:1024].reshape(32, 32).sum(axis=0), 16)),
        ("gather", 5, IN * 33 % len(IN)),
        ("histogram", 0, np.bincount(IN % 7, IN)),
        ("flag", 0, [1]),
        ("last_block", 0, [IN[:640].sum(), 20]),
        ("relay", 0, [4, 3, 2, 1, 0]),
        ("locked", 0, [0, IN[:210].sum()]),
        ("barriers", 0, [1] * 64),
        ("undefined", 0, [7] * 64),
        ("bounded", 64, [1] * 64),
        ("unbounded", 1024, [1] * 1024),
        ("in_step", 0, [IN[:64].sum()]),
    ],
)
def test_a_sound_kernel_is_right_and_silent(case, flaw, wanted):
    np.testing.assert_array_equal(KERNELS.out(case, flaw)[: len(wanted)], wanted)


@pytest.mark.parametrize(
    ("case", "flaw", "kind", "says"),
    [
        ("transpose", 1, "race", ("a write and a read on UB", "thread (1, 0)", "asc_syncthreads")),
        ("transpose", 2, "out_of_bounds", ("thread (0, 31) writes", "4224..4228 of an array of 4224")),
        ("columns", 1, "out_of_bounds", ("thread 30 writes", "4096 bytes of dynamic UB")),
        ("gather", 1, "out_of_bounds", ("aiv3: thread 1023 reads GM 'gm0' bytes 16780..16784", "has 16384")),
        ("gather", 3, "alignment", ("thread 0 reads", "bytes 2..6")),
        ("gather", 4, "out_of_bounds", ("thread 0 reads through a null pointer",)),
        ("histogram", 1, "race", ("aiv0 thread 0 writes", "aiv1 thread 0 reads", "atomic")),
        ("flag", 1, "race", ("two writes of different values",)),
        ("last_block", 1, "race", ("asc_threadfence",)),
        ("relay", 1, "deadlock", ("spins on a value",)),
        ("barriers", 1, "deadlock", ("thread 0 waits at one barrier, and thread 40 at another",)),
        ("undefined", 1, "uninitialised", ("SIMT_LOAD of thread 0", "256 bytes that the host copies")),
        ("undefined", 2, "uninitialised", ("a branch, an address or an atomic of thread 0",)),
        ("bounded", 65, "illegal_instruction", ("65 threads", "launch bound is 64")),
        ("unbounded", 1025, "illegal_instruction", ("launch bound is 1024",)),
        ("unbounded", 2049, "illegal_instruction", ("1 to 2048",)),
    ],
)
def test_a_flawed_twin_is_reported(case, flaw, kind, says):
    KERNELS.assert_reported(case, flaw, kind, *says)


def test_what_may_work_on_a_chip_is_a_warning():
    KERNELS.assert_reported("gather", 2, "out_of_bounds", "padding", severity="warning")
    KERNELS.assert_reported("barriers", 2, "deadlock", "thread 40 has ended", severity="warning")


def test_an_atomic_leaves_undefined_bytes_undefined():
    (found,) = KERNELS.run("histogram", 2).diagnostics
    assert found.kind == "uninitialised" and "SIMT_ATOMIC" in found.message and "cleared" in found.remedy


def test_dynamic_ub_must_leave_room_for_the_data_cache():
    (found,) = KERNELS.run("columns", 2).diagnostics
    assert found.kind == "out_of_bounds" and "225280 bytes, and only 221184" in found.message


def test_the_operations_of_a_warp():
    got = KERNELS.out("warps", dtype=np.uint32).reshape(-1, 32)
    for thread in range(64):
        lane, values = thread % 32, (IN[thread // 32 * 32 :][:32] * 37 % 101).tolist()
        tile = values[lane // 8 * 8 :][:8]
        alike = [value for value in tile if value % 2 == values[lane] % 2]
        wanted = [
            values[lane // 16 * 16 + 5],
            values[lane - 3 * (lane % 8 >= 3)],
            values[lane + 3 * (lane % 8 < 5)],
            values[lane ^ 5],
            sum(value % 2 << at for at, value in enumerate(values)),
            3 if 0 in values else 5,
            *(sum(values), max(values), (min(values) - 50) % 2**32),
            sum(1 << other for other in range(lane % 3, 32, 3)),
            *(3 * 32, sum([24, 16, 8][: lane % 4]), 2**32 - 1),
            *(thread // 8, tile[2], sum(value % 2 << at for at, value in enumerate(tile))),
            *(len(alike), alike[0]),
        ]
        assert got[thread, : len(wanted)].tolist() == wanted, thread


def test_each_atomic():
    got, ids = KERNELS.out("atomics"), IN[:102]
    assert got[:8].tolist() == [
        -ids.sum(),
        92,
        -92,
        511,
        reduce(np.bitwise_xor, ids**2),
        102 % 10,
        -102 % 10,
        0,
    ]
    assert got[8:10].view(np.int64) == 102 << 31 and got[10:11].view(np.float32) == 25.5
    assert got[11:12].view(np.float16).tolist() == [102, -204] and got[12:13].view(bfloat16)[0] == 101


def bessel_i(order, x):
    angles = (np.arange(200) + 0.5) * np.pi / 200
    return np.mean(np.exp(x * np.cos(angles)) * np.cos(order * angles))


def scaled_erfc(x):
    steps = (np.arange(400_000) + 0.5) / 40_000
    return 2 / math.sqrt(math.pi) * np.exp(-steps * (steps + 2 * x)).sum() / 40_000


def test_functions_match_double_precision():
    got, normal, half = KERNELS.out("functions", dtype=np.float32).reshape(-1, 32), NormalDist(), np.float16
    for thread in range(32):
        x = (thread + 0.5) / 32
        wide = 20 * x - 10
        wanted = [
            *(x**-0.5, 1 / math.cbrt(wide), math.sin(math.pi * wide), math.cos(math.pi * wide)),
            *(math.tan(math.pi * x), normal.inv_cdf(x) / 2**0.5, -normal.inv_cdf(x) / 2**0.5),
            *(scaled_erfc(40 * x - 3), math.erfc(-wide / 2**0.5) / 2, normal.inv_cdf(x)),
            *(bessel_i(0, wide), bessel_i(1, wide), math.hypot(x, wide, 2), math.exp(wide)),
            *(half(math.exp(x)), half(1 / wide), half(wide * x + 1), bfloat16.type(wide * x)),
            *(0xFFFF00 + 0xFF * (wide < 0), np.clip(1e9 * wide, -(2**31), 2**31)),
            *(math.sin(wide), math.cos(wide)),
        ]
        np.testing.assert_allclose(got[: len(wanted), thread], np.array(wanted, float), rtol=3e-7)


def roundings(number, digits=None, least_unit=1, largest=math.inf):
    """To even, to zero, down, up, and ties away."""
    unit = Fraction(max(2.0 ** (math.frexp(number)[1] - digits), least_unit) if digits else 1)
    units = Fraction(number) / unit
    away = math.copysign(math.floor(abs(units) + Fraction(1, 2)), units)
    results = [
        float(whole * unit) for whole in (round(units), int(units), math.floor(units), math.ceil(units), away)
    ]
    inwards = [False, True, number > 0, number < 0, False]
    limits = (math.copysign(largest if stays else math.inf, number) for stays in inwards)
    return [each if abs(each) <= largest else limit for each, limit in zip(results, limits, strict=True)]


def test_conversions_round_as_their_names_say():
    got = KERNELS.out("conversions", dtype=np.float32).reshape(-1, 64)
    for step in range(-32, 32):
        wanted = [
            *roundings(step * 2049.25, 11, 2**-24, 65504),
            *roundings(step * 2**-26, 11, 2**-24),
            *roundings(step * 257, 8),
            *roundings(step * 16777217, 24),
            *roundings(step / 4) * 2,
        ]
        assert got[: len(wanted), step + 32].tolist() == wanted, step


def test_scalars_of_the_small_floats_agree_with_tensors_on_every_code():
    codes = np.arange(256, dtype=np.uint8)
    levels = [np.unique(np.abs(decoded(codes, dtype))) for dtype in SMALL_FLOATS if dtype != fp8_e8m0]
    ties = np.concatenate([(each[1:] + each[:-1]) / 2 for each in levels] + [[464, 61440, 40960]], dtype="f4")
    sizes = np.concatenate(
        [*levels, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), [1e30]], dtype="f4"
    )
    numbers = np.concatenate([sizes, -sizes[~np.isnan(sizes)]])
    numbers.tofile("numbers.bin")
    KERNELS.run("small_floats")
    for dtype in SMALL_FLOATS:
        name = dtype_name(dtype)
        np.testing.assert_array_equal(np.fromfile(f"{name}.values", "f4"), decoded(codes, dtype), name)
        if dtype == fp8_e8m0:
            wanted = converted((numbers.view("u4") >> 16).astype("u2").view(bfloat16), dtype)
        else:
            rule = (lambda part, _: part >= 0.5) if dtype == hifloat8 else to_nearest_even
            wanted = encoded(numbers, dtype, rule, saturates=False)
        got = np.fromfile(f"{name}.codes", "u1")
        np.testing.assert_array_equal(
            got, wanted.view("u1") % 2 ** bits_of(dtype) if bits_of(dtype) < 8 else wanted.view("u1"), name
        )


@pytest.mark.parametrize(
    ("case", "quick", "slow", "least_ratio"),
    [("gather", 0, 5, 1.5), ("columns", 0, 3, 2), ("contended", 32, 0, 10), ("branches", 32, 1, 1.7)],
    ids=["lines of a request", "banks of UB", "atomics in one line", "both sides of a branch"],
)
def test_time_follows_its_mechanisms(case, quick, slow, least_ratio):
    short, long = (KERNELS.run(case, flaw, checks=False).pipes["aiv_vec"] for flaw in (quick, slow))
    assert long > least_ratio * short


def test_the_time_is_called_an_estimate_and_needs_the_values():
    whole, quick = KERNELS.run("histogram"), KERNELS.run("histogram", timing_only=True)
    assert "SIMT code, whose time is an estimate" in str(whole) and "is an estimate" in str(whole.to_dict())
    assert quick.cycles == whole.cycles and "SIMT threads run on the data" in str(quick)


def test_an_explanation_leads_to_the_threads_store():
    chain = str(KERNELS.run("gather", 5).explain("gm1[4]"))
    assert "SIMT_STORE" in chain and "out[Id()] =" in chain and "They run natively" in chain


@pytest.mark.slow
def test_the_probes_stay_near_their_published_times(monkeypatch):
    monkeypatch.chdir(ROOT)
    errors = validate("benchmarks/ascend950/simt.csv", jobs=1).rows.error.abs()
    assert len(errors) == 47 and errors.mean() < 0.2 and errors.max() < 0.65
