"""The cube of the Ascend 950 through its C++ forms, and under the high-level Matmul."""

from pathlib import Path

import numpy as np
import pytest
from support.adhoc import assert_silent
from support.cube_950 import SOC, typed, whole_numbers
from support.matmul import Case, How, Kind, check, random_tiling

import ascend_sim as sim
from ascend_sim.lang import float16, float32, fp8_e4m3

SOUND = ["PLAIN", "BY_COLUMNS", "BIT_MODES", "INTRINSICS", "SCALED", "TO_UB"]
FAULTY = {
    "UNSCALED": ("uninitialised", "L0B_MX"),
    "TO_UB_EARLY": ("race", "FIX"),
    "TO_UB_AS_L1": ("illegal_instruction", "isToUB"),
}
A, B = whole_numbers((32, 64)), whole_numbers((32, 64), 1)


@pytest.fixture(scope="module")
def kernel():
    return sim.compile(Path(__file__).with_name("programs") / "cube.asc", soc=SOC)


def run(kernel, case):
    dtype = fp8_e4m3 if "SCALED" in case else float16
    operands = (typed(x.T.copy() if case == "BY_COLUMNS" else x, dtype) for x in (A, B))
    return kernel.run(*operands, sim.Output((32, 32), float32), [*SOUND, *FAULTY].index(case))


@pytest.mark.parametrize("case", SOUND)
def test_a_sound_case_is_exact_and_silent(kernel, case):
    want = A * np.repeat([4, 1], 32) @ B.T if case == "SCALED" else A @ B.T
    assert_silent(result := run(kernel, case))
    np.testing.assert_array_equal(result.outputs["c"], want.T if case == "BY_COLUMNS" else want)


@pytest.mark.parametrize("case", FAULTY)
def test_a_faulty_twin_is_reported(kernel, case):
    (kind, words), found = FAULTY[case], run(kernel, case).diagnostics
    assert any(each.kind == kind and words in str(each) for each in found), found


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "vectors"),
    [*((kind, 0) for kind in (Kind.NORM, Kind.MDL, Kind.FLOATS, Kind.FRACTALS, Kind.SCALED)), (Kind.MDL, 2)],
)
def test_the_high_level_matmul_follows_any_tiling(kind, vectors):
    rng, is_nz = np.random.default_rng(kind), kind is Kind.FRACTALS
    units = 32 if is_nz else 1, 32 if kind >= Kind.FRACTALS else 16

    def case(seed):
        tiling = random_tiling(rng, *units, is_mdl=kind not in (Kind.NORM, Kind.FRACTALS), splits=not is_nz)
        transposes, scale = tuple(rng.integers(0, 2, 2).tolist()), 0.25 * (kind is Kind.SCALED) * (seed % 2)
        return Case(kind, tiling, How(seed % 2), vectors, transposes=transposes, scale=scale, seed=seed)

    check(*map(case, range(24)), soc=SOC)
