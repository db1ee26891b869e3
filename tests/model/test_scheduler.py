import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.plain_scheduler import plain_cycles
from support.random_programs import random_kernel

from ascend_sim import load_soc
from ascend_sim.jobs.job import Job


def fast_cycles(job):
    (launch,) = job.execute(timing_only=True).launches
    assert launch.completed
    return {use.core.name: use.end for use in launch.cores}


@settings(max_examples=80)
@given(st.integers(0, 10**6), st.integers(1, 60), st.integers(1, 4), st.sampled_from([1, 2, 5, 32]))
def test_the_fast_scheduler_agrees_with_the_plain_one_on_random_programs(seed, length, cores, queue_depth):
    soc = load_soc(changes={"sync.queue_depth": queue_depth})
    job = Job.make(random_kernel(seed, length, 0.4), (), {"soc": soc, "cores": cores})
    assert fast_cycles(job) == plain_cycles(job)


@pytest.mark.parametrize(
    "command",
    [
        "optimized_matmul 300 520 1000 --cores 4",
        "basic_matmul 500 512 700 --l1-tile 64x64x128",
        "quant_optimized_matmul 500 700 1100 --cores 3",
        "splitk_matmul 100 200 3000",
        "matmul_add 400 400 64 --l1-tile 64x64x64 --cores 2",
        "vector_add 500000 --stages 3 --tile 1000",
    ],
)
def test_and_on_the_built_in_kernels(command):
    job = Job.from_words(command.split())
    assert fast_cycles(job) == plain_cycles(job)
