"""Operator projects of both styles, from shapes and attributes to values."""

import json
from pathlib import Path

import numpy as np
import pytest

import ascend_sim as sim

PROJECTS = Path(__file__).parent / "projects"
GENERATED, LIBRARY = str(PROJECTS / "generated_style"), str(PROJECTS / "library_style")
X, BIAS = np.random.default_rng(0).standard_normal((2, 7, 333)).astype(np.float32)
TERMS = list(np.arange(3 * 200, dtype=np.int32).reshape(3, 200))


def errors(result):
    return [found.kind for found in result.diagnostics if found.severity == "error"]


def test_a_project_gives_values_and_its_tiling():
    want = 0.5 * X.astype(np.float64) + BIAS
    result = sim.operator(GENERATED).run(x=X, bias=BIAS, alpha=0.5, expect={"y": want})
    assert result.verified and not result.diagnostics
    facts = result.to_dict()["operator"]
    assert (facts["name"], facts["tiling_key"], facts["block_dim"]) == ("ScaleAdd", 2, 4)
    starts = [0, 592, 1184, 1776, 2331]
    assert facts["tiling"] == {"tile": 256, "shares.cores": 4, "shares.starts": starts, "alpha": 0.5}


def test_an_optional_input_and_an_attribute_may_be_left_out(ascend_sim):
    np.save("x.npy", X)
    np.save("y.npy", 2 * X)
    report = json.loads(
        ascend_sim(["run", GENERATED, "--input", "x=x.npy", "--expect", "y=y.npy", "--json"]).stdout
    )
    assert report["verified"] and report["operator"]["tiling_key"] == 1


def test_timing_only_gives_the_same_cycles():
    op = sim.operator(GENERATED)
    assert op.run(x="fp32:5000", timing_only=True).cycles == op.run(x="fp32:5000").cycles


def test_a_field_of_the_tiling_can_be_replaced():
    op = sim.operator(GENERATED)
    small = op.run(x=X, tiling={"tile": 32}, expect={"y": 2 * X})
    assert small.verified and small.cycles > op.run(x=X).cycles


def test_a_tiling_that_drops_the_tail_is_found():
    assert errors(sim.operator(GENERATED).run(x=X, fault="drops_tail")) == ["uninitialised"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (
            "--input x=fp32:8 --attr fault=refuses",
            ["tiling function of ScaleAdd failed", "8 elements are too many"],
        ),
        ("--input x=fp32:8 --attr fault=crashes", ["crashed", "scale_add.cpp:14"]),
        ("--input x=fp32:8 --attr fault=reads_gm", ["values of 'x'", "ValueDepend", "scale_add.cpp:15"]),
        ("--input x=fp32:8 --attr fault=unknown_key", ["key 9", "1, 2, 3"]),
        ("--input x=fp32:8 --attr alfa=1", ["no attribute 'alfa'", "alpha, fault"]),
        ("--input x=fp32:8 --attr alpha=big", ["'alpha' is a number"]),
        ("--input z=fp32:8", ["no input 'z'", "x, bias (optional)"]),
        ("--input bias=fp32:8", ["needs the input x"]),
        ("--input x=fp32:8 --input x=fp32:8", ["'x' is one tensor"]),
        ("--input x=fp32:8 --input bias=fp16:8", ["does not allow x=fp32 bias=fp16", "x=fp16 bias=fp16"]),
        ("--input x=fp32:8 --op Other", ["no operator 'Other'", "ScaleAdd"]),
        ("--input x=fp32:8 --soc Ascend910_9391", ["registered for ascend910b", "--any-soc"]),
        ("--input x=fp32:8 --tiling tiles=1", ["no field 'tiles'"]),
        ("--input x=fp32:8 --tiling tile=70000", ["uint16", "70000"]),
    ],
)
def test_bad_input_says_what_is_allowed(ascend_sim, words, said):
    output = ascend_sim(["run", GENERATED, *words.split()], status=2).output
    assert all(part in output for part in said), output


def test_an_operator_runs_on_a_chip_that_it_is_not_registered_for(ascend_sim):
    ascend_sim(["run", GENERATED, "--input", "x=fp32:64", "--soc", "Ascend910_9391", "--any-soc"])


def sum_list(**options):
    total = np.ones(72, np.int32)
    want = total + TERMS[0][16:88] - TERMS[1][16:88] + 3 * TERMS[2][16:88]
    inputs = {"terms": TERMS, "window": "int64:[16,72]", "total": total}
    return sim.operator(LIBRARY).run(**inputs, signs=[1, -1, 3], expect={"total": want}, **options)


def test_a_template_key_a_list_and_an_output_in_place():
    result = sum_list(workspace_bytes=288)
    assert result.verified and not result.diagnostics
    facts = result.to_dict()["operator"]
    # DT_INT32 is 3, and 8 is the fourth choice of the step.
    assert facts["tiling_key"] == 3 | 3 << 8 | 1 << 12
    assert facts["workspace_bytes"] == 16 * 2**20 + 288
    unused = {f"unused[{place}].{name}": 0 for place in range(2) for name in ("first", "length")}
    assert facts["tiling"] == {
        "isNarrow": True,
        "span.first": 16,
        "span.length": 72,
        **unused,
        "signs": [1, -1, 3],
    }


def test_a_workspace_that_is_too_small_is_found():
    assert "out_of_bounds" in errors(sum_list(workspace_bytes=256))
