"""Runs a launch again to find out whether the reads that race in it are polls. See checks/polls.py."""

from collections.abc import Mapping
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO

import numpy as np

from ascend_sim.checks.ordering import OrderingChecks
from ascend_sim.checks.polls import Polls
from ascend_sim.common.diagnostics import Findings
from ascend_sim.engine.l2 import L2Cache
from ascend_sim.layout.memory import GlobalMemory
from ascend_sim.layout.region import Allocation
from ascend_sim.runtime.launch import Launch, simulate
from ascend_sim.runtime.program import Programs
from ascend_sim.runtime.tape import Tapes
from ascend_sim.values.effects import Values


def judged_with_polls(
    first: OrderingChecks, launch: Launch, programs: Programs, gm_before: Mapping[Allocation, np.ndarray]
) -> OrderingChecks:
    """The checks whose verdict stands: `first`, or a later run's. Values and time stay the launch's."""
    if not first.fetches.suspects() or programs.gave_up:
        return first

    def run_again(polls: Polls) -> tuple[OrderingChecks, bool]:
        nonlocal programs
        mailboxes, programs = programs.context.mailboxes, programs.again()
        programs.context.mailboxes = mailboxes  # the suspects are known by their allocations
        soc, architecture = programs.context.soc, programs.context.architecture
        gm = GlobalMemory(architecture.data_cache_line)
        gm.update({allocation: data.copy() for allocation, data in gm_before.items()})
        values = Values(soc, gm, {}, {}, Findings(), interposer=polls)
        checks = OrderingChecks(architecture, first.findings.draft(), values.compare_writes, polls)
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
            again = simulate(
                programs,
                L2Cache(soc),
                [values, checks],
                Findings(),
                Tapes(),
                is_cold=False,
                keeps_path=False,
                auto_sync=launch.added_sync is not None,
            )
        return checks, again.completed >= launch.completed

    trial = Polls(first.fetches)
    checks, got_as_far = run_again(trial)
    if not (got_as_far and trial.are_all_confirmed):
        # Old bytes may have led the reads that are no polls astray.
        checks = run_again(Polls(first.fetches, trial.confirmed))[0] if trial.confirmed else first
    for found in checks.findings:
        if found.kind == "race" and len(found.cores) > 1:
            trial.explain(found)
    return checks
