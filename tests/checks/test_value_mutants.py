"""The verdict fails mutants of the built-in kernels and the docs' softmax, and passes them at any scale."""

import random
from dataclasses import replace

import numpy as np
import pytest
from support.value_mutants import COMMANDS, fate_of, job_of, mutants_of

from ascend_sim.layout.dtypes import FLOATS

each_kernel = pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])


@each_kernel
def test_a_sample_of_mutants_fail_or_change_nothing(command, tmp_path):
    job = job_of(command, tmp_path)
    original, mutants = job.execute(checks=False), mutants_of(job)
    random.Random(0).shuffle(mutants)
    failed = 0
    for mutant in mutants:
        fate = fate_of(job, mutant, original)
        assert fate != "passes", mutant
        if (failed := failed + (fate == "fails")) == 2:
            break
    assert failed == 2


@each_kernel
def test_sound_kernels_pass_at_any_scale(command, tmp_path):
    job = job_of(command, tmp_path)
    inputs = job.execute(checks=False).inputs
    for scale in (1e-3, 1e2):
        # With one input scaled, a product of fp16 numbers still fits.
        first = next(name for name, x in inputs.items() if x.dtype in FLOATS)
        scaled = inputs | {first: (inputs[first].astype(np.float32) * scale).astype(inputs[first].dtype)}
        comparisons = replace(job, inputs=scaled).execute(checks=False).comparisons
        assert comparisons and all(comparison.passed for comparison in comparisons), (scale, comparisons)
