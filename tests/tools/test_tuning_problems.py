"""Sweeps over several problems, and the files that list them."""

import json
from itertools import product
from pathlib import Path

import pytest

from ascend_sim import UsageError, load_soc, run, tune, validate
from ascend_sim.jobs.arguments import split_tokens
from ascend_sim.jobs.catalog import find_kernel
from ascend_sim.tuning.shapes import read_shapes

FOLDING = """
from dataclasses import dataclass
from ascend_sim.kernels.basic_matmul import BasicMatmul
from ascend_sim.lang import HardEvent

@dataclass(kw_only=True)
class Folding(BasicMatmul):
    fold: bool = False
    leaks: bool = False

    async def aic(self, core):
        if not self.fold:
            core.scalar_work(100000)
        elif self.leaks:
            core.set_flag(HardEvent.M_FIX, 7)
        await super().aic(core)
"""


def shapes_in(text, kernel="basic_matmul"):
    Path("model.csv").write_text(text, encoding="utf-8", newline="")
    return read_shapes("model.csv", find_kernel(kernel))


@pytest.mark.parametrize("counts", [(1, 1000), (1000, 1)])
def test_the_choice_for_all_has_the_least_total_time(counts):
    sizes = [(16, 512, 256), (256, 32, 256)]
    rows = (f"{m},{n},{k},{count}\n" for (m, n, k), count in zip(sizes, counts, strict=True))
    Path("model.csv").write_text("m,n,k,count\n" + "".join(rows))
    tiles, fixed = ["16x128x64", "64x32x64", "64x128x64"], {"swizzle": "1,0", "cores": 4}
    sweep = tune("basic_matmul", shapes="model.csv", l1_tile=tiles, l0_tile=tiles, jobs=1, **fixed)
    times = {
        (size, tile): run(
            "basic_matmul", *size, l1_tile=tile, l0_tile=tile, timing_only=True, **fixed
        ).time_us
        for size, tile in product(sizes, tiles)
    }
    totals = {t: sum(c * times[size, t] for size, c in zip(sizes, counts, strict=True)) for t in tiles}
    fastest = [min(times[size, tile] for tile in tiles) for size in sizes]
    assert sweep.best.time_us.tolist() == fastest and sweep.best.l1_tile.nunique() == 2
    assert sweep.table.m.tolist() == [16] * 3 + [256] * 3 and sweep.best.index.tolist() == [0, 3]
    overall = sweep.overall
    assert overall["l1_tile"] == min(totals, key=totals.get) and overall["verified"]
    least = sum(count * time for count, time in zip(counts, fastest, strict=True))
    assert overall["loss"] == pytest.approx(min(totals.values()) / least - 1)


def test_a_search_of_shapes_on_two_chips(ascend_sim):
    Path("model.csv").write_text("name,m,n,k\nup,16,256,64\n$down,96,32,64\ngate,16,256,64\n")
    words = "tune basic_matmul --shapes model.csv --soc 910B1,910B4 --budget 2 --jobs 1 --no-checks --json"
    sweep = json.loads(ascend_sim(words + " --output t.csv").stdout)
    assert [(row["name"], row["count"], row["problem"]["soc"][-2:]) for row in sweep["best"]] == [
        ("up, gate", 2, "B1"),
        ("up, gate", 2, "B4"),
        ("$down", 1, "B1"),
        ("$down", 1, "B4"),
    ]
    tiling = {name: sweep["overall"][name] for name in ("l1_tile", "l0_tile", "swizzle")}
    again = run("basic_matmul", 96, 32, 64, soc="910B4", timing_only=True, **tiling)
    assert sweep["overall"]["times_us"][3] == again.time_us
    assert "only 8 of" in sweep["warnings"][0] and validate("t.csv", jobs=1).score < 1e-3


def test_each_problem_has_its_own_panel():
    chips = [load_soc(), load_soc(None, {"hbm.tb_per_s": 0.01})]
    sweep = tune("vector_add", 40000, tile=[512, 8192], soc=chips, check=False, jobs=1)
    titles = ["soc Ascend910B3", "soc Ascend910B3 #2"]
    panels = [ax for ax in sweep.plot_heatmap().axes if ax.images]
    assert [ax.get_title() for ax in panels] == titles
    assert [ax.images[0].get_array().min() for ax in panels] == sweep.best.time_us.tolist()
    assert [ax.get_title("left") for ax in sweep.plot_breakdown().axes] == titles


def test_a_boolean_option_is_swept_and_a_faulty_value_loses(ascend_sim):
    Path("folding.py").write_text(FOLDING)
    words = "tune folding.py --fold true,false 32 32 32 --budget 4 --jobs 1 --json"
    assert [row["fold"] for row in json.loads(ascend_sim(words).stdout)["results"]] == [True] * 4 + [
        False
    ] * 4
    sweep = json.loads(ascend_sim(words + " --leaks").stdout)
    assert [row["fold"] for row in sweep["results"]] == [False] * 4 and sweep["verified"]
    assert split_tokens([find_kernel("folding.py")], ["--fold", "1"]) == (["1"], {"fold": ["true"]})


def test_only_a_small_budget_is_warned_of():
    assert "only 2 of 4 tilings (50%)" in str(tune("basic_matmul", 16, 16, 16, l1_tile="16x16x16", budget=2))
    assert not tune("basic_matmul", 16, 16, 16, l1_tile="16x16x16", budget=4, jobs=1).warnings


@pytest.mark.parametrize(
    "text",
    [
        "name,m,n,k,count\nup,16,4096,11008,32\n",
        "\ufeffLlama\r\n\r\nLayer;K;N;M;Calls\r\nup;11.008;4 096;16,0;32\r\n;;;;\r\n",
        'name, m, n, k, count\nup, 16.0, "4,096", 1.1008E+04, 32\n',
        "name\tm\tn\tk\tcount\nup\t16\t4096\t11008\t32",
    ],
)
def test_shapes_as_people_save_them(text):
    shapes = shapes_in(text)
    (shape,) = shapes.rows
    assert (shape.name, shape.args, shape.count, shapes.warnings) == ("up", ["16", "4096", "11008"], 32, [])


def test_what_is_not_read_is_named():
    shapes = shapes_in(
        "name,m,n,k,count,dtype,batch\na,1,2,3,,bf16,8\n# b,1,2,3\nc,1,2,3,0\nmlp\nTotal,2,4,6\n"
    )
    assert [(shape.count, shape.options) for shape in shapes.rows] == [(1, {"dtype": "bf16"})]
    assert shapes.warnings == [
        "model.csv:3 is left out: it starts with #.",
        "model.csv:4 is left out: its count is 0.",
        "model.csv:5 is left out: it has no sizes.",
        "model.csv:6 is left out: it is a total.",
        "These columns of model.csv were not read: batch.",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("16,32,64\n", "needs a header with the columns m,n,k"),
        ("m,n,k\n16,,64\n", "model.csv:2: n is empty"),
        ("m,n,k\n16,32,64\n16,4k,64\n", "model.csv:3: n must be a whole number, not '4k'"),
        ("m;n;k\n16;4,000;64\n", "could be 4 or 4000"),
        ("m,n,k,count\n16,32,64,-1\n", "count must be a whole number"),
        ("m,n,k\n0,32,64\n", "model.csv:2: m must be positive"),
        ("m,n,k,layout_b\n16,32,64,sideways\n", "model.csv:2: layout_b cannot be"),
    ],
)
def test_bad_shapes(text, message):
    Path("model.csv").write_text(text)
    with pytest.raises(UsageError, match=message):
        tune("basic_matmul", shapes="model.csv")


def test_a_mask_makes_another_problem():
    sweep = tune("flash_attention", 1, 16, 16, 1, 1, 16, causal=[True, False], check=False, jobs=1)
    assert sweep.best.causal.tolist() == [True, False]
