"""Stepping over steady state, held against simulating it."""

import json
from dataclasses import dataclass

import numpy as np
import pytest
from click.testing import CliRunner
from support.steady_cases import Stream, random_launch

import ascend_sim
from ascend_sim.cli import cli
from ascend_sim.engine.steady import pattern, skipper
from ascend_sim.lang import HardEvent, Kernel, Pipe, float16

# L2 hardly holds a round; misses in every other round, and then in none; a miss just before the skip.
AWKWARD_SEEDS = (85, 113, 141)


@pytest.fixture(autouse=True)
def short_launches_skip(monkeypatch):
    monkeypatch.setattr(skipper, "OPS_BEFORE_SEARCH", 2000)
    monkeypatch.setattr(pattern, "_LEAST_IN_ROUND", 200)


def both_ways(*args, **options):
    return [ascend_sim.run(*args, timing_only=True, exact=exact, **options) for exact in (False, True)]


def test_random_launches_stay_within_a_percent_of_exact():
    skipped = 0
    for seed in (*range(16), *AWKWARD_SEEDS):
        args, options = random_launch(seed)
        quick = ascend_sim.run(*args, timing_only=True, **options)
        if not quick.skipped:
            continue
        skipped += 1
        exact = ascend_sim.run(*args, timing_only=True, exact=True, **options)
        assert exact.skipped is None and quick.instructions == exact.instructions
        assert quick.time_us == pytest.approx(exact.time_us, rel=0.01), seed
        assert quick.l2_hit_rate == pytest.approx(exact.l2_hit_rate, abs=0.01), seed
        assert quick.pipes == pytest.approx(exact.pipes, abs=0.02 * exact.time_us), seed
        assert sum(quick.explanation.parts.values()) == pytest.approx(quick.time_us), seed
    assert skipped >= 8


def test_a_launch_that_is_observed_skips_nothing():
    quick, exact = both_ways(Stream, 200, 512, 4, cores=2)
    assert quick.skipped
    for options in ({"checks": False}, {"timing_only": True, "timeline": ascend_sim.Timeline()}):
        observed = ascend_sim.run(Stream, 200, 512, 4, cores=2, **options)
        assert observed.skipped is None and observed.cycles == exact.cycles


@dataclass
class Timed(Stream):
    async def aiv(self, core):
        await super().aiv(core)
        await core.pipe_barrier(Pipe.ALL)
        core.printf("%d ", await core.get_system_cycle())


def test_the_kernels_own_clock_counts_what_was_skipped():
    quick, exact = both_ways(Timed, 400, 512, 4, cores=1)
    assert quick.skipped and int(quick.printed) == pytest.approx(int(exact.printed), rel=0.01)


class SlowCube(Stream):
    async def aic(self, core):
        core.scalar_work(2_000_000)


def test_a_core_that_works_beside_the_loop_is_not_delayed_by_a_skip():
    quick, exact = both_ways(SlowCube, 300, 512, 4, cores=1)
    assert quick.cycles == exact.cycles


class SpendsItsSets(Kernel):
    """Each turn takes one of the sets made at the start, and the last finds none."""

    def setup(self, host):
        self.x = host.input("x", 512, float16)

    async def aiv(self, core):
        buffer = core.ub.alloc(512, float16)
        for _ in range(1500):
            core.set_flag(HardEvent.V_MTE2)
        for _ in range(1501):
            core.wait_flag(HardEvent.V_MTE2)
            core.data_copy(buffer, self.x)


def test_a_skip_hides_no_deadlock():
    result = ascend_sim.run(SpendsItsSets, cores=1, timing_only=True)
    assert [found.kind for found in result.diagnostics] == ["deadlock"]


def test_the_report_and_the_json_say_when_it_skipped():
    words = ["run", "vector_add", "400000", "--tile", "512", "--cores", "2", "--timing-only"]
    assert "--exact simulates it" in CliRunner().invoke(cli, words).output
    quick, exact = (
        json.loads(CliRunner().invoke(cli, [*words, *more, "--json"]).output) for more in ([], ["--exact"])
    )
    assert 0 < quick["skipped"]["time_us"] < quick["time_us"] and exact["skipped"] is None


def test_a_kernel_keeps_its_own_option_named_exact():
    @dataclass
    class Own(Stream):
        exact: bool = False

        def details(self, outputs):
            return {"exact": self.exact}

    assert ascend_sim.run(Own, 2, cores=1, timing_only=True, exact=True).details == {"exact": True}


@pytest.mark.parametrize(
    ("symbols", "period"),
    [([1, 2] * 40, 2), (([1, 2] * 20 + [3]) * 3 + [4], 41), ([1, 2] * 30 + [3] * 20, 2), (range(80), 0)],
)
def test_an_outer_loop_is_preferred_to_an_inner_one(symbols, period):
    assert pattern.longest_lasting_period(np.array(symbols)) == period
