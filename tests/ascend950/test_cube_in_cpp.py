"""The cube of the Ascend 950 through its C++ forms, and under the high-level Matmul."""

from pathlib import Path

import numpy as np
import pytest
from support.adhoc import assert_silent
from support.cube_950 import SOC, typed, whole_numbers
from support.matmul import Case, How, Kind, check, random_tiling, tiling_of

import ascend_sim as sim
from ascend_sim.cpp.matmul_tiling.tilings import FIELDS
from ascend_sim.lang import float16, float32, fp4_e1m2, fp4_e2m1, fp8_e4m3, fp8_e5m2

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


@pytest.mark.slow
def test_the_high_level_matmul_serves_every_vector_core():
    tiling = tiling_of(128, 128, 32, (16, 16, 32), singleCoreM=16, singleCoreN=16)
    check(Case(Kind.MDL, tiling, vectors=2, blocks=32), soc=SOC)


FORMS = {
    "MX_FP8": (fp8_e4m3, fp8_e5m2),
    "MX_FP4": (fp4_e2m1, fp4_e1m2),
    "COLUMNS": (fp8_e5m2, fp8_e4m3),
    "NO_SCALES": (fp8_e4m3, fp8_e5m2),
}


@pytest.fixture(scope="module")
def matmuls():
    return sim.compile(Path(__file__).with_name("programs") / "matmuls.asc", soc=SOC)


def run_form(matmuls, form, transposes):
    """Each operand is made by rows along K, and then laid out as the form wants it."""
    m, n, k = 110, 78, 474
    steps = {"depthA1": 4, "depthB1": 2, "stepKa": 2, "mxTypePara": 0x01010302}
    fields = np.array([tiling_of(m, n, k, (64, 64, 64), **steps).get(name, 0) for name in FIELDS], np.int32)
    operands, scales, meant = [], [], []
    for side, (lines, dtype) in enumerate(zip((m, n), FORMS[form], strict=True)):
        values, exponents = whole_numbers((lines, k), side) / 2, whole_numbers((lines, 16), side + 2, 1)
        rows_are_k = (bool(transposes >> side & 1) != side) != (form == "COLUMNS")
        codes = np.ascontiguousarray(typed(values.T if rows_are_k else values, dtype)).view(np.uint8)
        operands.append(codes[:, ::2] | codes[:, 1::2] << 4 if form == "MX_FP4" else codes)
        pairs = (exponents + 127).astype(np.uint8).view(np.uint16)
        scales.append(np.ascontiguousarray(pairs.T if rows_are_k else pairs))
        meant.append(values if form == "COLUMNS" else values * np.exp2(exponents).repeat(32, axis=1)[:, :k])
    want = meant[1] @ meant[0].T / 2 if form == "COLUMNS" else meant[0] @ meant[1].T
    output = sim.Output(want.shape, float32)
    return matmuls.run(*operands, *scales, fields, output, list(FORMS).index(form), transposes), want


@pytest.mark.slow
@pytest.mark.parametrize("transposes", range(4))
@pytest.mark.parametrize("form", list(FORMS)[:3])
def test_the_high_level_matmul_takes_scales_and_columns(matmuls, form, transposes):
    result, want = run_form(matmuls, form, transposes)
    assert_silent(result)
    np.testing.assert_array_equal(result.outputs["c"], want)


@pytest.mark.slow
def test_the_high_level_matmul_asks_for_its_scales(matmuls):
    assert "SetTensorScaleA" in str(run_form(matmuls, "NO_SCALES", 0)[0].diagnostics[0])
