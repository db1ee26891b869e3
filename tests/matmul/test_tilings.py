"""The host's tiling: it is legal, it keeps what the user fixes, and the report says whose it is."""

import json

import numpy as np
import pytest
from support.matmul import Case, How, Kind, ceil, check, run, tiling_of

import ascend_sim as sim
from ascend_sim.analysis.report import report_of
from ascend_sim.cpp.matmul_tiling.request import NoTilingError, Request
from ascend_sim.cpp.matmul_tiling.tilings import FIELDS, choose

OPEN = (-1, -1, -1)
KIB = 1024


def asked(m, n, k, base=OPEN, kind=Kind.NORM, cores=1, **options):
    return Case(kind, tiling_of(m, n, k, base, isBias=m % 2), cores=cores, **options)


def test_what_it_chooses_runs():
    rng, cases = np.random.default_rng(0), []
    for seed in range(20):
        kind = [Kind.NORM, Kind.MDL, Kind.FLOATS, Kind.SCALED][seed % 4]
        m, n, k = (int(2 ** rng.uniform(0, most)) for most in (9.5, 9.5, 9 if kind % 3 == 1 else 11))
        transposes, cores = rng.integers(0, 2, 2).tolist(), int(rng.choice([1, 2, 5]))
        cases.append(asked(m, n, k, kind=kind, cores=cores, blocks=cores, transposes=transposes))
    split = asked(16, 16, 2048, cores=4, blocks=4, splits_k=True, atomic=1)
    check(*cases, split, asked(300, 264, 64, kind=Kind.TO_UB, how=How.BLOCKS, vectors=2, cores=2))
    assert split.tiling["singleCoreK"] == 512


def chosen(shape, bits=16, cores=1, traverse=0, **settings):
    matrix = (0, 0, {16: 1, 32: 0, 8: 2}[bits], 0)
    usual = {
        "a": matrix,
        "b": matrix,
        "c": (0, 0, 0, 0),
        "original": (*shape, shape[2]),
        "shape": OPEN,
        "layouts": (0,) * 15,
    }
    usual |= {"single": OPEN, "align": OPEN, "base": OPEN, "singleRange": OPEN * 2, "baseRange": OPEN * 2}
    usual |= {"buffers": (512 * KIB, 128 * KIB, 192 * KIB, KIB, 64 * KIB, 64 * KIB)}
    return choose(Request(usual | {"modes": (cores, 0, 1, 0, 0, 0, traverse, 0)} | settings))


def test_it_keeps_to_the_manuals_limits():
    rng = np.random.default_rng(1)
    for _ in range(200):
        shape, size = [int(2 ** rng.uniform(0, 14)) for _ in range(3)], int(rng.choice([1, 2, 4]))
        cores, l1 = int(rng.integers(1, 49)), int(rng.choice([100, 512])) * KIB
        buffers = (l1, 128 * KIB, 0, KIB, 64 * KIB, 64 * KIB)
        t = chosen(shape, 8 * size, cores, int(rng.integers(3)), buffers=buffers)
        a, b = t["baseM"] * t["baseK"] * size, t["baseN"] * t["baseK"] * size
        assert t["usedCoreNum"] == ceil(t["M"], t["singleCoreM"]) * ceil(t["N"], t["singleCoreN"]) <= cores
        assert a * t["dbL0A"] <= 64 * KIB and b * t["dbL0B"] <= 64 * KIB
        assert t["baseM"] * t["baseN"] * 4 * t["dbL0C"] <= 128 * KIB and t["baseN"] * 4 <= KIB
        assert a * t["depthA1"] + b * t["depthB1"] <= t["shareL1Size"] <= l1
        assert t["depthA1"] / (t["stepM"] * t["stepKa"]) in (1, 2)
        assert t["depthB1"] / (t["stepN"] * t["stepKb"]) in (1, 2)


def test_an_operand_in_l1_is_not_split():
    assert chosen((64, 64, 64), cores=16)["singleCoreM"] == 16
    t = chosen((64, 64, 64), cores=16, a=(13, 1, 1, 0))
    assert (t["singleCoreM"], t["singleCoreN"]) == (64, 16)


def test_it_keeps_what_the_user_fixes():
    t = chosen((4096, 4096, 4096), cores=20, traverse=2, single=(1000, -1, -1), base=(48, 80, -1))
    assert [t[name] for name in ("singleCoreM", "singleCoreN", "baseM", "baseN")] == [1000, 4096, 48, 80]
    assert (t["usedCoreNum"], t["iterateOrder"], t["stepM"], t["stepN"]) == (5, 1, 1, 1)
    t = chosen((4096, 4096, 64), cores=20, align=(768, -1, -1), singleRange=(-1, 2048, -1, -1, 2048, -1))
    assert t["singleCoreM"] % 768 == 0 and t["singleCoreN"] == 2048
    with pytest.raises(NoTilingError, match="SetSingleRange"):
        chosen((4096, 4096, 64), cores=2, singleRange=(64, -1, -1, *OPEN))


@pytest.mark.parametrize(
    ("base", "reason"),
    [((256, 256, -1), "GetTiling returns -1: no base block"), ((24, -1, -1), "SetFixSplit returns -1: 24")],
)
def test_a_tiling_that_cannot_be_is_refused_with_its_reason(base, reason):
    result = run(asked(512, 512, 64, base))
    (found,) = result.diagnostics
    assert result.program.exit_status == 1 and found.kind == "matmul_tiling" and reason in found.message
    assert "tiler." in found.locations[0].code


def test_the_report_says_which_fields_are_ours():
    result = check(case := asked(100, 90, 80, (32, 48, -1)))
    (facts,) = result.details["matmul_tilings"]
    assert facts["tiling"] == case.tiling and "baseK" in facts["chosen"] and "baseM" not in facts["chosen"]
    assert f"ascend-sim chose baseK {case.tiling['baseK']}" in report_of(result).text()


@pytest.mark.parametrize("name", ["saved.bin", "saved.json"])
def test_a_saved_tiling_replaces_ours_for_its_shape(name):
    saved = dict.fromkeys(FIELDS, 0) | tiling_of(100, 90, 80, (16, 16, 16))
    with open(name, "wb") as file:
        file.write(json.dumps(saved).encode() if "json" in name else np.int32([*saved.values()]).tobytes())
    same, other = asked(100, 90, 80), asked(100, 90, 64)
    result = check(same, other, matmul_tiling=[name])
    assert same.tiling == saved and other.tiling["baseM"] > 16
    assert [bool(facts["saved_in"]) for facts in result.details["matmul_tilings"]] == [True, False]


@pytest.mark.parametrize(
    ("text", "reason"), [("{", "Expecting"), ('{"basem": 1}', "basem"), ('{"M": 1}', "lacks N")]
)
def test_a_file_that_has_no_tiling_is_refused(text, reason):
    with open("saved.json", "w") as file:
        file.write(text)
    with pytest.raises(sim.UsageError, match=reason):
        run(matmul_tiling=["saved.json"])
