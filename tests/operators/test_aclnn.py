"""A test program that calls operators through their generated aclnn headers."""

import json
import shutil
from pathlib import Path

import pytest

import ascend_sim as sim

PROJECTS = Path(__file__).parent / "projects"
PROGRAM = str(PROJECTS / "aclnn_program.cpp")
OPERATORS = [str(PROJECTS / "generated_style"), str(PROJECTS / "library_style")]


def test_a_program_calls_two_operators(ascend_sim):
    words = ["run", PROGRAM, "--operator", OPERATORS[0], "--operator", OPERATORS[1], "--json", "--", "sound"]
    report = json.loads(ascend_sim(words).stdout)
    assert not report["diagnostics"]
    assert [each["name"] for each in report["operators"]] == ["ScaleAdd", "SumList", "SumList"]
    assert report["operator"]["tiling"]["signs"] == [-1, 2, 0]
    assert sim.run(PROGRAM, "sound", operator=OPERATORS, timing_only=True).cycles == report["cycles"]


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("null", "acl_error"),
        ("no_settings", "acl_error"),
        ("small_workspace", "acl_error"),
        ("reused", "invalid_handle"),
        ("destroyed_twice", "invalid_handle"),
    ],
)
def test_a_faulty_call_is_named(fault, kind):
    result = sim.run(PROGRAM, fault, operator=OPERATORS)
    assert not result.ok and [found.kind for found in result.diagnostics] == [kind]


def test_a_tiling_that_fails_gives_its_log_and_the_programs_line():
    with pytest.raises(
        sim.UsageError, match=r"(?s)aclnn_program.cpp:33: the tiling.*200 elements are too many"
    ):
        sim.run(PROGRAM, "refuses", operator=OPERATORS)


def test_a_hand_written_layer_is_refused(ascend_sim):
    shutil.copytree(OPERATORS[0], "project")
    Path("project/op_host/op_api").mkdir()
    Path("project/op_host/op_api/aclnn_scale_add.h").write_text("int aclnnScaleAddGetWorkspaceSize(int);")
    output = ascend_sim(["run", PROGRAM, "--operator", "project"], status=2).output
    assert "aclnnScaleAdd is written by hand" in output and "ascend-sim run" in output


def test_a_scalar_is_converted_and_a_computed_shape_comes_back():
    project = PROJECTS / "in_a_library" / "select" / "keep_above"
    result = sim.run(PROJECTS / "aclnn_computed_shape.cpp", operator=project)
    assert result.ok and result.program.stdout == "rank 1, 3 kept\n"
