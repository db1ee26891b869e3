"""What works on any kernel also works on an operator: explanations, plots, compare, validate and tune."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from support import ROOT

import ascend_sim as sim
from ascend_sim.layout.dtypes import bfloat16

PROJECTS = Path(__file__).parent / "projects"
SCALE_ADD, SUM_LIST = str(PROJECTS / "generated_style"), str(PROJECTS / "library_style")
COMMAND = shlex.join([SCALE_ADD, "--input", "x=fp32:9000"])


class Tensor:
    """Has the methods of a PyTorch tensor that the simulator uses, and as that refuses to be a bf16 array."""

    class device:
        type = "cpu"

    def __init__(self, values):
        self.values, self.shape, self.dtype = values, values.shape, f"torch.{values.dtype}"

    def detach(self):
        return self

    def float(self):
        return Tensor(self.values.astype(np.float32))

    def numpy(self):
        assert self.values.dtype != bfloat16
        return self.values

    def new_tensor(self, values):
        return Tensor(Tensor(values).numpy().astype(self.values.dtype))

    def copy_(self, other):
        self.values[...] = other.values


def test_tensors_of_pytorch_go_in_and_come_out():
    x = np.random.default_rng(0).standard_normal((5, 48)).astype(bfloat16)
    want = x.astype(np.float64) / np.sqrt((x.astype(np.float64) ** 2).mean(-1, keepdims=True))
    y, ones = Tensor(np.zeros_like(x)), Tensor(np.ones(48, bfloat16))
    op = sim.operator(ROOT / "examples" / "row_rms_norm")
    assert op.run(Tensor(x), ones, y=y, expect={"y": Tensor(want.astype(bfloat16))}).verified
    assert np.allclose(y.values.astype(np.float64), want, rtol=2**-8)


def test_a_reference_gets_a_list_as_a_list():
    def reference(terms, window, total):
        return {"total": total + terms[0][:8] - terms[1][:8]}

    inputs = {"terms": ["int32:8", "int32:20"], "window": "int64:[0,8]", "total": "int32:8"}
    assert (
        sim.operator(SUM_LIST).run(**inputs, signs=[1, -1], workspace_bytes=32, reference=reference).verified
    )


def test_an_unknown_name_is_refused():
    with pytest.raises(sim.UsageError, match=r"'alfa' .did you mean 'alpha'.*x, bias, alpha, fault, y"):
        sim.operator(SCALE_ADD).run(x="fp32:8", alfa=1)


def test_the_report_the_chain_and_the_pictures(ascend_sim):
    report = ascend_sim(f"run {COMMAND} --plot t.png --trace t.json --output y=y.bin").stdout
    assert "ScaleAdd: key 1, 4 blocks, no workspace" in report and "tile 256, shares.cores 4" in report
    assert Path("t.png").exists() and json.loads(Path("t.json").read_text())
    chain = ascend_sim(
        ["run", SCALE_ADD, "--input", "x=y.bin", "--shape", "x=fp32:9000", "--explain", "y[77]"]
    )
    assert "Muls" in chain.stdout and "x[77]" in chain.stdout


def test_compare_and_validate_take_an_operators_command(ascend_sim):
    both = json.loads(ascend_sim(["compare", COMMAND, f"{COMMAND} --tiling tile=32", "--json"]).stdout)
    assert both["b"]["time_us"] > both["a"]["time_us"]
    Path("times.csv").write_text(f"command,time_us,shape\n{COMMAND},{both['a']['time_us']},long\n")
    (row,) = sim.validate("times.csv").to_dict()["rows"]
    assert row["predicted_us"] == pytest.approx(both["a"]["time_us"])


def test_tune_varies_fields_and_rejects_those_that_change_the_result(ascend_sim):
    words = f"tune {COMMAND} --vary tile=32,1024 --vary alpha=2,3 --vary block_dim=4,3 --jobs 1 --json"
    sweep = json.loads(ascend_sim(words).stdout)
    assert [row["macros"] for row in sweep["results"]] == [
        {"tile": tile, "alpha": "2", "block_dim": "4"} for tile in ("1024", "32")
    ]
    assert sorted(row["reason"].partition(":")[0] for row in sweep["rejected"]) == [
        *["mismatch"] * 2,
        *["uninitialised"] * 4,
    ]
