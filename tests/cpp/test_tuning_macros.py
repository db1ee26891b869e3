"""Sweeps of a C++ program's macros. The tests share their builds."""

import json
from pathlib import Path

import pandas as pd
import pytest
from distributed import LocalCluster

from ascend_sim import UsageError, run, tune
from ascend_sim.tuning.macros import MacroSearch, read_varied

SOURCE = Path(__file__).parent / "programs" / "tunable.cpp"
HEADER = """#define ROUNDS 1
#define WAITS (MODE != 2)
#define SIZE (MODE == 3 ? 1 << 20 : 4096)
"""


@pytest.fixture(scope="module")
def include(tmp_path_factory):
    folder = tmp_path_factory.mktemp("include")
    (folder / "tunable.h").write_text(HEADER)
    return str(folder)


def test_a_variant_that_races_does_not_fit_or_does_not_compile_cannot_win(ascend_sim, include):
    words = ["tune", str(SOURCE), "-I", include, "--vary", "MODE=1,2,3,oops", "--jobs", "2"]
    sweep = json.loads(ascend_sim([*words, "--json", "--output", "t.csv", "--heatmap", "h.png"]).stdout)
    (winner,) = sweep["results"]
    assert winner["macros"] == {"MODE": "1"} and sweep["checked"] and not sweep["warnings"]
    assert winner["time_us"] == run(SOURCE, include=include, define="MODE=1").time_us
    reasons = {row["macros"]["MODE"]: row["reason"] for row in sweep["rejected"]}
    assert reasons["2"].startswith("race") and "4194304 bytes of UB" in reasons["3"]
    assert reasons["oops"].startswith("does not compile") and "'oops'" in reasons["oops"]
    assert pd.read_csv("t.csv").MODE.tolist() == [1] and Path("h.png").exists()

    unchecked = tune(SOURCE, include=include, vary={"MODE": [1, 2]}, check=False)
    assert sorted(unchecked.table.MODE) == ["1", "2"] and "was not checked" in str(unchecked)


def test_a_program_that_fails_or_launches_nothing_has_no_time(ascend_sim, include):
    words = ["tune", str(SOURCE), "-I", include, "--vary", "MODE=1", "--jobs", "1"]
    assert "exits with status 3: 3,4" in ascend_sim([*words, "--", "3,4", "--json"], 1).stdout
    assert "nothing compared its values" in ascend_sim([*words, "--launches", "1", "--", "3"]).stdout
    Path("shapes.csv").write_text("args,count\n0,2\nidle,1\n00 more,5\n")
    sweep = json.loads(ascend_sim([*words, "--shapes", "shapes.csv", "--json"], 1).stdout)
    assert [row["problem"] for row in sweep["best"]] == [{"args": "0"}, {"args": "00 more"}]
    assert sweep["overall"]["time_us"] == pytest.approx(7 * sweep["best"][0]["time_us"])
    assert "launches nothing" in sweep["rejected"][0]["reason"]
    assert sweep["warnings"] == ["No candidate can run args idle."]


def test_the_journal_is_reused_until_a_header_changes(include):
    def time_and_runs():
        shares = []
        options = {"journal": "j", "jobs": 1, "progress": lambda share, _: shares.append(share)}
        sweep = tune(SOURCE, include=[include], vary={"MODE": [1]}, **options)
        return sweep.table.time_us[0], sum(share is not None for share in shares)

    first, again = time_and_runs(), time_and_runs()
    header = Path(include, "tunable.h")
    header.write_text(HEADER.replace("ROUNDS 1", "ROUNDS 500"))
    try:
        changed = time_and_runs()
    finally:
        header.write_text(HEADER)
    assert (first[1], again, changed[1]) == (1, (first[0], 0), 1) and changed[0] > first[0]


def test_dask_gives_the_same_results(include):
    options = {"include": include, "vary": {"MODE": [1, 2, 3]}}
    address = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(processes=False, n_workers=1, threads_per_worker=2, **address) as cluster:
        remote = tune(SOURCE, scheduler=cluster.scheduler_address, **options)
    assert remote.to_dict() == tune(SOURCE, jobs=1, **options).to_dict()


def test_a_macro_that_changes_nothing_is_named(include):
    sweep = tune(SOURCE, include=include, vary={"MODE": [1, "(1)"]}, jobs=1)
    assert "No value of MODE changes the time" in sweep.warnings[0]


@pytest.mark.parametrize(
    ("kernel", "options", "message"),
    [
        (SOURCE, {"vary": {"A B": [1]}}, "not a macro's name"),
        (SOURCE, {"vary": {"A": [1]}, "define": {"A": 2}}, "both defined with -D and varied"),
        (SOURCE, {"vary": {"A": []}}, "empty"),
        (SOURCE, {"cores": [1, 2]}, "its own block counts"),
        ((SOURCE, "gone.cpp"), {}, "no such file"),
        ("vector_add", {"vary": {"A": [1]}}, "for C\\+\\+ macros"),
    ],
)
def test_bad_requests_are_refused_before_any_build(kernel, options, message):
    with pytest.raises(UsageError, match=message):
        tune(kernel, **options)


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["A=1, 2", "A=3"], ["1", "2", "3"]),
        (["A=Shape<1,Pair<2,3>>,f(4,5)"], ["Shape<1,Pair<2,3>>", "f(4,5)"]),
        (["A=1<<3,64>>1,2"], ["1<<3", "64>>1", "2"]),
        (["A=128,256;64,256"], ["128,256", "64,256"]),
        (['A="a,b","c"'], ['"a,b"', '"c"']),
    ],
)
def test_where_a_list_of_values_is_split(texts, values):
    assert read_varied(texts) == {"A": values}


@pytest.mark.parametrize("text", ["A", "A=", "A=1,,2"])
def test_an_empty_value_is_refused(text):
    with pytest.raises(UsageError, match="NAME=A,B,C"):
        read_varied([text])


@pytest.mark.parametrize("lowest", [(0, 0), (7, 2), (3, 9)])
def test_a_search_of_under_half_the_macros_finds_the_bottom_of_a_bowl(lowest):
    search = MacroSearch({name: [str(value) for value in range(10)] for name in "XY"}, 45)
    while batch := search.next_batch():
        for setting in batch:
            assert setting not in search.times
            values = [int(value) for _, value in setting.macros]
            search.times[setting] = sum(
                (value - best) ** 2 for value, best in zip(values, lowest, strict=True)
            )
    assert len(search.times) == 45 and min(search.times.values()) == 0
