"""The checks and the explanations name the same causes in C++ as in Python."""

from pathlib import Path

import pytest

from ascend_sim import run

SOURCE = Path(__file__).with_name("causes.cpp")


@pytest.mark.parametrize(
    ("scenario", "kind", "says"),
    [
        ("live", "overlap", "UB bytes 512..1024 while they are live"),
        ("scratch", "overlap", "select's scratch"),
        ("halves", "shared_block", "32 B block"),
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
