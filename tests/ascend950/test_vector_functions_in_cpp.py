"""Unaligned accesses, the AR register and scalar reads, which only C++ vector functions have."""

import re
from pathlib import Path

import numpy as np
import pytest
from support.adhoc import assert_silent

import ascend_sim as sim

SOC = "Ascend950PR_9589"
PROGRAM = Path(__file__).with_name("programs") / "vector_functions.asc"
CASES = re.findall(r"enum Case { (.*) }", PROGRAM.read_text())[0].split(", ")
GIVEN = np.arange(128, dtype=np.int32) * 7 % 101
ODD = GIVEN[GIVEN % 2 == 1].tolist()
WANTED = {
    "UNALIGNED": [0, *GIVEN[3:45]],
    "SQUEEZED": [*ODD, *[0] * (127 - len(ODD)), 4 * len(ODD)],
    "SCALAR_READ": GIVEN[:64] + GIVEN[10],
    "ONE_REGISTER": 2 * GIVEN + 1,
    "ONE_HELPER": [5] * 128,
    "BASIC_CALLS": [*1000 - GIVEN[:8], *GIVEN[:8] + GIVEN[5], *-GIVEN[:8]],
}


@pytest.fixture(scope="module")
def run():
    kernel = sim.compile(PROGRAM, soc=SOC)
    return lambda case: kernel.run(GIVEN, sim.Output(128, np.int32), CASES.index(case))


@pytest.mark.parametrize("case", WANTED)
def test_a_sound_case_is_right_and_silent(run, case):
    result = run(case)
    assert_silent(result)
    assert result.outputs["results"].tolist() == [*WANTED[case], *[0] * (128 - len(WANTED[case]))]


@pytest.mark.parametrize(
    ("case", "words", "line"),
    [
        ("NO_POST", "StoreUnAlignPost", "// the store"),
        ("NOT_PRIMED", "LoadUnAlignPre", "// the load"),
        ("TWO_REGISTERS", "LocalMemBar", "// the reload"),
        ("OUTSIDE", "vector function", "LoadAlign(values, x);"),
    ],
)
def test_a_fault_is_named_at_its_line(run, case, words, line):
    result = run(case)
    (found,) = result.diagnostics
    assert not result.ok and words in str(found) and found.locations[0].code.endswith(line)


def test_the_gelu_example_is_right_and_needs_fewer_instructions_in_registers():
    example = Path(__file__).parents[2] / "examples" / "gelu.cpp"
    in_registers, twin = (sim.run(example, 50_001, **chip) for chip in ({"soc": SOC}, {}))
    for result in (in_registers, twin):
        assert_silent(result)
        assert result.program.stdout.startswith("0 of ")
    assert in_registers.instructions < twin.instructions


def test_a_helper_is_held_to_the_tensor_of_each_call(run):
    (found,) = run("OVERRUN").diagnostics
    assert (found.kind, found.byte_range) == ("out_of_bounds", (512, 1028))
    assert found.locations[0].code.endswith("// the fill")


def test_an_unaligned_store_of_more_than_a_register_is_warned_of(run):
    (found,) = run("TOO_MANY").diagnostics
    assert "is given 260 bytes, and its register holds 256" in found.message


def test_an_intrinsic_from_ub_to_ub_is_refused(run):
    (found,) = run("OLD_INTRINSIC").diagnostics
    assert "vadd on pointers into UB belongs to Atlas A2 and A3" in found.message
