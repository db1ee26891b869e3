"""A C++ call is sent once, and replayed with its relocations. That must change nothing, and take little."""

from pathlib import Path
from unittest.mock import patch

import pytest
from support.caching import off_and_on

import ascend_sim as sim
from ascend_sim.cpp.running import link

PROGRAMS = Path(__file__).parent / "programs"
EXAMPLES = Path(__file__).parents[2] / "examples"
LOOPS = PROGRAMS / "relocations.cpp"


@pytest.mark.parametrize(
    "command",
    [
        *((LOOPS, "wander", seed) for seed in range(4)),
        (EXAMPLES / "scaled_add.cpp", 400_001),
        (EXAMPLES / "matmul_relu.cpp",),
    ],
    ids=lambda command: " ".join([command[0].stem, *map(str, command[1:])]),
)
def test_the_trace_cache_changes_nothing(command):
    (lowered, off), (recorded, on) = off_and_on(lambda: sim.run(*command))
    assert on == off and recorded < lowered


def records_sent(rounds):
    with patch.object(link, "read_records", wraps=link.read_records) as read:
        assert sim.run(LOOPS, "stream", rounds).ok
    *_, records = read.call_args.args
    return len(records)


def test_new_addresses_and_floats_make_no_new_records():
    assert records_sent(2000) == records_sent(100)


def test_a_loop_that_walks_through_gm_is_not_taken_for_an_endless_one(monkeypatch):
    monkeypatch.setenv("ASCEND_SIM_MAX_REPEATED", "100")
    assert sim.run(LOOPS, "stream", 15_000, timing_only=True).ok


def test_the_runner_forgets_lost_queues_and_keeps_the_others():
    few, many = (sim.run(LOOPS, "queues", rounds, timing_only=True) for rounds in (10_000, 100_000))
    assert few.ok and many.ok
    assert int(many.program.stdout) < int(few.program.stdout) + 4096  # KiB
