"""An allowed diagnostic is only counted, and no other is."""

import json
from pathlib import Path

import pytest
from support.adhoc import assert_reported, run_adhoc

import ascend_sim as sim
from ascend_sim.lang import float32

SOURCE = """from ascend_sim.lang import Kernel, Pipe, float32


def store(core, gm, ub):
    core.duplicate(ub, 1.0)
    core.data_copy(gm, ub){}


class Racy(Kernel):
    def setup(self, host):
        self.y = host.output("y", (2, 64), float32)

    async def aiv(self, core):
        store(core, self.y[0], core.ub.alloc(64, float32)){}
        await core.pipe_barrier(Pipe.ALL)
        store(core, self.y[1], core.ub.alloc(64, float32))
"""


def run(inner="", outer="", **options):
    Path("racy.py").write_text(SOURCE.format(inner, outer))
    result = sim.run("racy.py", cores=1, **options)
    counts = [sum(x.count for x in side if x.kind == "race") for side in (result.diagnostics, result.allowed)]
    assert result.ok == (counts[0] == 0)
    return counts


@pytest.mark.parametrize(
    ("allow", "counts"),
    [
        (None, [2, 0]),
        ("race", [0, 2]),
        ("overlap", [2, 0]),
        ("race@racy.py", [0, 2]),
        ("race@./racy.py:6", [0, 2]),
        ("race@acy.py", [2, 0]),
        ("race@racy.py:7", [2, 0]),
        ("race@racy.py:14", [1, 1]),  # though the two would be one report
        ("race@racy.py:16", [1, 1]),
        (["race@racy.py:14", "race@racy.py:16"], [0, 2]),
    ],
)
def test_a_waiver_holds_for_its_kind_and_its_lines(allow, counts):
    assert run(allow=allow) == counts


def test_a_comment_is_a_waiver_for_its_line():
    assert run("  # ascend-sim: allow overlap, race as we mean it") == [0, 2]
    assert run(outer="  # ascend-sim: allow race") == [1, 1]
    assert run("  # ascend-sim: allow overlap") == [2, 0]


def test_an_unknown_kind_is_named_with_the_right_one(ascend_sim):
    run("  # ascend-sim: allow races")
    assert "(did you mean 'race'?)" in ascend_sim(["run", "racy.py", "--cores", "1"], 1).stdout
    assert (
        "(did you mean 'uninitialised'?)"
        in ascend_sim(["run", "racy.py", "--allow", "uninitialized"], 2).stderr
    )


def test_the_report_the_json_and_tune_count_what_is_allowed(ascend_sim):
    run()
    words = ["racy.py", "--cores", "1", "--allow", "race", "--allow", "no_effect"]
    assert "race at racy.py:5, 2 times" in ascend_sim(["run", *words]).stdout
    report = json.loads(ascend_sim(["run", *words, "--json"]).stdout)
    assert report["diagnostics"] == [] and [(x["kind"], x["count"]) for x in report["allowed"]] == [
        ("race", 2)
    ]
    ascend_sim(["tune", *words, "--jobs", "1"])
    ascend_sim(["tune", *words[:3], "--jobs", "1"], 1)


def test_a_core_that_was_stopped_fails_whatever_is_allowed():
    Path("stops.py").write_text(SOURCE.format("[1]", ""))
    result = sim.run("stops.py", cores=1, allow=["exception", "race"])
    assert not result.ok and [found.kind for found in result.diagnostics] == ["exception"]


def test_an_allowed_race_does_not_hide_one_in_other_bytes():
    async def aiv(core, gm):
        first, second = core.ub.alloc(64, float32), core.ub.alloc(64, float32)
        core.data_copy(first, gm.x[0, :64])
        core.data_copy(second, gm.x[1, :64])
        core.abs(second, second)  # ascend-sim: allow race
        core.abs(first, first)  # here

    result = run_adhoc(aiv=aiv)
    assert_reported(result, "race")
    assert len(result.allowed) == 1
