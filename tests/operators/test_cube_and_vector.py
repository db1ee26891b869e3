"""An operator with weights in FRACTAL_NZ and a workspace, whose key chooses its kinds of core."""

from pathlib import Path

import numpy as np
import pytest

import ascend_sim as sim

PROJECT = Path(__file__).parent / "projects" / "cube_and_vector"
RANDOM = np.random.default_rng(0)
X, W = (RANDOM.standard_normal(shape).astype(np.float16) for shape in ((48, 64), (64, 32)))
BIAS = RANDOM.standard_normal(32).astype(np.float32)
PRODUCT = X.astype(np.float64) @ W


@pytest.mark.parametrize("given", [{}, {"bias": BIAS}])
def test_the_key_chooses_the_cores_and_the_values_are_right(given):
    result = sim.operator(PROJECT).run(x=X, w=W, **given, expect={"y": PRODUCT + given.get("bias", 0)})
    assert result.verified and not result.diagnostics
    assert (result.pipes["aiv_vec"] > 0) == bool(given)


@pytest.mark.parametrize(("fault", "kind"), [("signals_early", "race"), ("small_workspace", "out_of_bounds")])
def test_a_fault_in_the_use_of_the_workspace_is_found(fault, kind):
    result = sim.operator(PROJECT).run(x=X, w=W, bias=BIAS, fault=fault)
    assert any(found.kind == kind and "workspace" in found.message for found in result.diagnostics)
    assert not result.ok
