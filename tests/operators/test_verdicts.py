"""What an operator's outputs are held to: references over lists and scalars, and outputs that are off."""

from pathlib import Path

import numpy as np

import ascend_sim as sim

PROJECT = Path(__file__).parent / "projects" / "lists_and_switches"
X = list(np.arange(24, dtype=np.float32).reshape(3, 8))


def run(**options):
    return sim.operator(PROJECT).run(x=X, factor=np.float32(3), **options)


def findings(result):
    return [(found.severity, found.kind) for found in result.diagnostics]


def scaled(x, factor):
    assert factor.shape == () and len(x) == 3
    return {"y": [factor * each for each in x], "sum": factor * np.sum(x)}


def test_a_reference_gets_and_gives_lists_and_scalars():
    result = run(reference=scaled)
    assert result.verified and not result.diagnostics
    assert not run(reference=lambda x, factor: scaled(x[::-1], factor)).verified


def test_an_output_that_is_turned_off_only_warns():
    result = run(wants_sum=False)
    assert result.ok and findings(result) == [("warning", "uninitialised")]
    assert "'sum'" in result.diagnostics[0].message
    assert not run(wants_sum=False, reference=scaled).ok


def test_a_tensor_of_a_list_that_is_left_out_is_an_error():
    result = run(tensors=1)
    assert findings(result) == [("error", "uninitialised")] * 2
    assert "'y.1'" in str(result.diagnostics[0]) and ".py" not in str(result.diagnostics[0])


def test_writing_no_output_is_an_error():
    assert set(findings(run(tensors=0, wants_sum=False))) == {("error", "uninitialised")}
