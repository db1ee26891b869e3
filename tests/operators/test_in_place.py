"""An output that the caller puts in an input's memory."""

from pathlib import Path

import numpy as np

import ascend_sim as sim

PROJECT = Path(__file__).parent / "projects" / "generated_style"
X, BIAS = np.random.default_rng(0).standard_normal((2, 999)).astype(np.float32)


def test_an_output_takes_the_memory_of_the_input_that_it_names():
    """The tiling drops the last element, which so keeps that input's value."""
    want = 2 * X.astype(np.float64) + BIAS
    for name, values in {"x": X, "bias": BIAS}.items():
        result = sim.operator(PROJECT).run(x=X, bias=BIAS, y=name, fault="drops_tail")
        np.testing.assert_allclose(result.outputs["y"], [*want[:-1], values[-1]], rtol=1e-6)
