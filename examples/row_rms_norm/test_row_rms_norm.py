"""Holds the operator beside this file to NumPy. Run it with `pytest examples`."""

from pathlib import Path

import numpy as np
import pytest

import ascend_sim


@pytest.fixture(scope="module")
def rms_norm():
    return ascend_sim.operator(Path(__file__).parent)


def reference(x, gamma):
    x = x.astype(np.float64)
    return {"y": x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * gamma.astype(np.float64)}


@pytest.mark.parametrize("soc", ["Ascend910B3", "Ascend950PR_9589"])
@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (41, 100), (300, 4097)])
def test_values_match_and_the_checks_find_nothing(rms_norm, soc, rows, columns):
    result = rms_norm.run(
        x=f"fp16:{rows}x{columns}", gamma=f"fp16:{columns}", epsilon=1e-5, reference=reference, soc=soc
    )
    assert result.verified and not result.diagnostics, result


def test_most_loads_hide_behind_the_vector_work(rms_norm):
    result = rms_norm.run(x="fp16:1920x4096", gamma="fp16:4096", checks=False)
    on_critical_path = result.to_dict()["explanation"]["loads"].get("x", 0)
    assert on_critical_path < result.pipes["aiv_mte2"] / 2


def test_a_row_that_is_too_long_is_refused(rms_norm):
    with pytest.raises(ascend_sim.UsageError, match="does not fit in UB"):
        rms_norm.run(x="fp16:2x20000", gamma="fp16:20000")
