"""The checks of a core's tiles, which go by program order alone."""

from collections.abc import Sequence
from functools import partial

from ascend_sim.checks.layouts import LayoutCheck
from ascend_sim.checks.lifetimes import Lifetimes
from ascend_sim.checks.repeats import OnCoreTwins, RepeatFilter
from ascend_sim.common.diagnostics import Findings
from ascend_sim.engine.observer import CoreId
from ascend_sim.instructions.template import Op


class TileChecks:
    """Overlaps and fractal strides. A loop that changes nothing for them is checked for a few turns only."""

    def __init__(self, findings: Findings, cores: Sequence[CoreId]) -> None:
        self.lifetimes = Lifetimes()
        self._layouts = LayoutCheck(findings)
        self._twins = OnCoreTwins()
        self._filters = [RepeatFilter(partial(self._check, x), partial(self._state, x)) for x in cores]

    def issued(self, core: CoreId, op: Op) -> None:
        self._filters[core.number].issued(self._twins.first_like(op))

    def _check(self, core: CoreId, op: Op) -> None:
        self.lifetimes.issued(core, op)
        self._layouts.issued(core, op)

    def _state(self, core: CoreId) -> object:
        lifetimes = self.lifetimes.state(core)
        return None if lifetimes is None else (lifetimes, self._layouts.state(core))
