"""The checks and the explanations name the same causes in C++ as in Python."""

from pathlib import Path

import pytest

from ascend_sim import run

SOURCE = Path(__file__).with_name("causes.cpp")


@pytest.mark.parametrize(
    ("scenario", "kind", "says"),
    [
        ("live", "overlap", "UB bytes 512..1024 while they are live"),
        ("widen", "overlap", "while they are live"),
        ("scratch", "overlap", "select's scratch"),
        ("large", "out_of_bounds", "1024 bytes needed, and 512 free"),
        ("padding", "overlap", "25600 bytes of data take 26624"),
        ("offset", "overlap", "25600 bytes of data take 26624"),
        ("skipped", "state_at_exit", "aiv0 got 4 sets and waited 4 times; aiv1 got 4 sets and never waited"),
    ],
)
def test_a_fault_is_named_at_its_line(scenario, kind, says):
    found, *others = run(str(SOURCE), scenario).diagnostics
    assert (found.kind, says in found.message) == (kind, True), found
    assert any(f"// {scenario}" in frame.code for at in found.locations for frame in at.stack), found
    assert "barrier" not in found.remedy and all(other.severity == "warning" for other in others)
    assert run(str(SOURCE), scenario, "mended").diagnostics == []


def test_a_bank_conflict_and_a_scalar_loop_are_named():
    result = run(str(SOURCE), "slow")
    (conflict,), loop = result.explanation.bank_conflicts, result.explanation.scalar_lines[0]
    assert "// banks" in conflict.code and conflict.cycles_lost == pytest.approx(16 * conflict.cycles_each)
    assert [name.split(" (")[0] for name in conflict.operands] == [
        "src0 at UB offset 0",
        "src1 at UB offset 65536",
    ]
    assert "// loop" in loop.code and loop.runs == 600 and "Scalar-bound" in str(result)


def test_loads_through_one_line_are_told_apart():
    why = run(str(SOURCE), "offset", "mended").explanation
    lines = {line.operand: line.code for line in why.lines}
    assert lines["gm0"].endswith("load-a") and lines["gm1"].endswith("load-b")


def test_the_map_of_a_memory_that_is_taken_whole():
    result = run(str(SOURCE), "offset", "mended")
    tiles = result.memory_map().to_dict()["L1"]["allocations"]
    assert [(tile["start"], tile["sources"]) for tile in tiles] == [(0, ["gm0"]), (26624, ["gm1"])]
    assert result.buffers["L1"]["used"] == 26624 + 200 * 32 * 2
