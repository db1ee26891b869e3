"""The checks of a core's tiles, which go by program order alone."""

from collections.abc import Sequence
from functools import partial

from ascend_sim.checks.arrivals import Arrivals
from ascend_sim.checks.clocks import ChipCounts
from ascend_sim.checks.history import Run
from ascend_sim.checks.layouts import LayoutCheck
from ascend_sim.checks.lifetimes import Lifetimes
from ascend_sim.checks.repeats import OnCoreTwins, RepeatFilter
from ascend_sim.common.diagnostics import Findings
from ascend_sim.common.on_demand import OnDemand
from ascend_sim.engine.observer import CoreId
from ascend_sim.instructions.op import Op


class TileChecks:
    """Overlaps and fractal strides. A loop that changes nothing for them is checked for a few turns only."""

    def __init__(self, findings: Findings, cores: Sequence[CoreId]) -> None:
        self.lifetimes = Lifetimes()
        self._layouts = LayoutCheck(findings)
        self._twins = OnCoreTwins()
        self._filters = OnDemand[int, RepeatFilter](self._new_filter)
        self._arrivals = OnDemand[int, Arrivals](self._new_arrivals)
        self._has_arrivals: bool = False
        self._cores = cores

    def issued(self, core: CoreId, op: Op) -> None:
        if self._has_arrivals and core.number in self._arrivals:
            self._arrivals[core.number].issued(op)
        else:
            self._in_order(core, op)

    def hold_back(self, core: CoreId, wait: Op) -> None:
        """A cross-core wait is issued to a pipe."""
        self._arrivals[core.number].issued(wait)

    def sent(self, run: Run) -> None:
        """An op has run that has operands in other cores."""
        for owner in {run.core.number_of_owner(each) for each in run.op.operands.in_peers}:
            self._arrivals[owner].sent(run)

    def waited(self, core: CoreId, wait: Op, known: ChipCounts) -> None:
        """A cross-core wait has run."""
        if core.number in self._arrivals:
            self._arrivals[core.number].waited(wait, known)

    def _new_arrivals(self, number: int) -> Arrivals:
        self._has_arrivals = True
        return Arrivals(partial(self._in_order, self._cores[number]))

    def _in_order(self, core: CoreId, op: Op) -> None:
        repeats: RepeatFilter = self._filters[core.number]
        repeats.issued(self._twins.first_like(op))

    def forget_core(self, core: CoreId) -> None:
        """It has finished."""
        self._filters.pop(core.number, None)
        self._arrivals.pop(core.number, None)
        self.lifetimes.forget_core(core)
        self._layouts.forget_core(core)

    def _new_filter(self, number: int) -> RepeatFilter:
        core = self._cores[number]
        return RepeatFilter(partial(self._check, core), partial(self._state, core))

    def _check(self, core: CoreId, op: Op) -> None:
        reads, writes = op.reads, op.writes
        if op.operands.in_peers:
            # Of another core's op it sees what lies in its own memory, and of its own op the rest.
            is_received = core.place in [each.owner for each in op.operands.in_peers]
            owner = core.place if is_received else None
            reads = tuple([each for each in reads if each.allocation.owner == owner])
            writes = tuple([each for each in writes if each.allocation.owner == owner])
        self.lifetimes.issued(core, op, reads, writes)
        self._layouts.issued(core, op, reads, writes)

    def _state(self, core: CoreId) -> object:
        lifetimes = self.lifetimes.state(core)
        return None if lifetimes is None else (lifetimes, self._layouts.state(core))
