"""What a program prints about its results counts, and so do the user's waivers."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import ascend_sim as sim
from ascend_sim.cpp.running.output import FAILURE_LINES

PROGRAM = str(Path(__file__).parent / "programs" / "one_main.cpp")


@pytest.mark.parametrize(
    "line",
    [
        "Compare failed. Error count: 8",
        "CompareResult golden.bin failed output is 1.0, golden is 2.0",
        "CompareResult failed at 0: output=1, golden=2",
        "test failed!",
        "[Failed] Case accuracy is verification failed!",
        "[ERROR] result error",
        "[ERROR] VERIFICATION FAILED",
    ],
)
def test_the_default_knows_a_failed_comparison(line):
    assert re.search(FAILURE_LINES, line)


@pytest.mark.parametrize(
    "line",
    [
        "Compare success.",
        "test pass!",
        "12 passed, 0 failed",
        "Compare done, 0 failed",
        "CompareResult 0 failed",
        "no test failed",
        "test failed: 0",
        "Error count: 0",
        "CompareResult y success! (total=8, maxAbsError=0.0)",
    ],
)
def test_the_default_passes_a_passing_program(line):
    assert not re.search(FAILURE_LINES, line)


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_printed_failure_fails_whether_or_not_output_passes_through(ascend_sim, capfd, stream):
    words = ["--", stream, "Compare failed."]
    report = ascend_sim(["run", PROGRAM, *words], 1).stdout
    assert "FAILED: the program printed 'Compare failed.'" in report and "--explain" in report
    assert getattr(capfd.readouterr(), stream.removeprefix("std")) == "first line\nCompare failed."
    assert json.loads(ascend_sim(["run", PROGRAM, "--json", *words], 1).stdout)["printed_failure"]
    assert "--explain" not in ascend_sim(["run", PROGRAM, "--", stream, "Compare success."]).stdout


def test_the_pattern_can_be_replaced_and_is_ignored_without_values(ascend_sim):
    def is_ok(line, **options):
        return sim.run(PROGRAM, "stdout", line, **options).ok

    assert not is_ok("3 wrong", fail_on=r"^[1-9]\d* wrong") and is_ok("0 wrong", fail_on=r"^[1-9]\d* wrong")
    assert is_ok("test failed!", fail_on="") and is_ok("test failed!", timing_only=True)
    ascend_sim(["run", PROGRAM, "--fail-on", "bad", "--fail-on", "worse", "--", "stdout", "bad"], 1)
    assert "regular expression" in ascend_sim(["run", PROGRAM, "--fail-on", "("], 2).stderr


def test_a_terminal_gets_the_programs_lines():
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "ascend_sim", "run", PROGRAM, "--", "stdout", "test failed!"]
    assert subprocess.run(command, stdout=theirs, stderr=subprocess.DEVNULL).returncode == 1
    assert os.read(ours, 4096).startswith(b"first line\r\ntest failed!")


def test_a_built_program_keeps_its_verdict_and_its_waivers_without_its_source(ascend_sim):
    source = Path("注释.cpp")  # in GBK, as Chinese editors on Windows save it
    source.write_bytes(Path(PROGRAM).read_text().replace("the test of comments", "故意的竞争").encode("gbk"))
    (race,) = sim.run(source, "allowed").allowed
    assert race.locations[1].code.endswith("(故意的竞争)")
    ascend_sim(["build", str(source), "-o", "built"])
    source.unlink()
    assert subprocess.run(["./built", "allowed"], capture_output=True).returncode == 0
    assert subprocess.run(["./built", "stderr", "test failed!"], capture_output=True).returncode == 1


def test_a_fault_that_stops_a_core_cannot_be_allowed(ascend_sim):
    assert "cannot be allowed" in ascend_sim(["run", PROGRAM, "--allow", "deadlock", "--", "stuck"], 1).stdout
