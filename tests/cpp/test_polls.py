"""Polls in C++, where the runner tells a core's state, and can run a launch again."""

from pathlib import Path

import pytest

import ascend_sim as sim

SOURCE = Path(__file__).parent / "programs" / "polls.cpp"


@pytest.mark.parametrize("late", [0, 20, -20])
@pytest.mark.parametrize("how", ["pointer", "copy", "bounded", "bypass"])
def test_a_poll_is_sound_whoever_comes_first(how, late):
    result = sim.run(SOURCE, how, late)
    assert result.ok and not result.diagnostics
    assert result.cycles == sim.run(SOURCE, how, late, timing_only=True).cycles


@pytest.mark.parametrize(
    ("how", "late", "kind"),
    [
        ("counted", 20, "race"),
        ("unflushed", 0, "deadlock"),
        ("wrong_value", 0, "deadlock"),
        ("stuck_bypass", 0, "deadlock"),
    ],
)
def test_what_is_no_poll_or_never_ends_is_named_at_its_line(how, late, kind):
    named = [
        at.code
        for found in sim.run(SOURCE, how, late).diagnostics
        if found.kind == kind
        for at in found.locations
    ]
    assert any(code.endswith(f"// {how}") for code in named)


@pytest.mark.parametrize("how", ["pointer", "copy", "bypass"])
def test_a_long_wait_is_not_simulated_round_by_round(how):
    result = sim.run(SOURCE, how, -2000)
    assert result.ok and result.time_us > 500
    assert result.instructions < sim.run(SOURCE, how, 2000).instructions + 300


def test_a_loop_that_counts_its_tries_is_not_stuck():
    result = sim.run(SOURCE, "gives_up", 0)
    assert result.ok and not result.diagnostics
