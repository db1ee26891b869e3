"""Watches and edits what a launch issues."""

from contextlib import contextmanager
from unittest.mock import patch

from ascend_sim.engine.observer import Observer
from ascend_sim.runtime import device
from ascend_sim.runtime.program import Programs


@contextmanager
def observing(make_observer):
    """Give each launch one more observer, and yield the list of them."""
    made, simulate = [], device.simulate

    def with_observer(programs, l2, observers, *args, **options):
        made.append(make_observer())
        return simulate(programs, l2, [*observers, made[-1]], *args, **options)

    with patch.object(device, "simulate", with_observer):
        yield made


@contextmanager
def dropping(is_dropped):
    """Take the operations for which `is_dropped(core, op)` holds out of every program."""
    batches = Programs.__call__

    def filtered(self, core):
        return ([op for op in ops if not is_dropped(core, op)] for ops in batches(self, core))

    with patch.object(Programs, "__call__", filtered):
        yield


class IssueLog(Observer):
    def __init__(self):
        self.ops = []

    def issued(self, core, op):
        self.ops.append((core, op))


def issued_by(job):
    with observing(IssueLog) as logs:
        job.execute(checks=False)
    return [entry for log in logs for entry in log.ops]
