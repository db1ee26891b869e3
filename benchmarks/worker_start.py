"""The CPU time of two tiny simulations on two new workers: forked ones, and loky's (`pip install loky`)."""

import os
from collections.abc import Callable

import loky

from ascend_sim.common.workers import Workers
from ascend_sim.jobs.job import Job

JOBS = [Job.make("basic_matmul", (64, 64, 64), {})] * 2


def simulate(job: Job) -> float:
    return job.execute(timing_only=True).time_us


def forked() -> None:
    with Workers(simulate, 2) as workers:
        list(workers.map(JOBS))


def with_loky() -> None:
    with loky.ProcessPoolExecutor(2) as pool:
        list(pool.map(simulate, JOBS))


def cpu_seconds(work: Callable[[], None]) -> float:
    """Of this process and of its children."""
    before = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - before


if __name__ == "__main__":
    for way in (forked, with_loky):
        print(f"{way.__name__}: {min(cpu_seconds(way) for _ in range(3)):.2f} s")
