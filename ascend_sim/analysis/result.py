"""`run`, and the result that it returns."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ascend_sim.analysis.document import Document, Shown
from ascend_sim.analysis.explanation import Explanation, explain
from ascend_sim.analysis.report import report_of, title_of
from ascend_sim.analysis.trust import trust_note
from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import PathLike
from ascend_sim.engine.values import Dumps
from ascend_sim.hardware.catalog import SocLike
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.jobs.catalog import KernelLike
from ascend_sim.jobs.job import Job, Outcome
from ascend_sim.layout.region import Allocation
from ascend_sim.runtime.program import Progress
from ascend_sim.tracing.timeline import Cores, Timeline, Window

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The names that msprof gives the pipes.
PIPE_KEYS = {
    "aic_cube": (CoreKind.AIC, Pipe.M),
    "aic_mte1": (CoreKind.AIC, Pipe.MTE1),
    "aic_mte2": (CoreKind.AIC, Pipe.MTE2),
    "aic_mte3": (CoreKind.AIC, Pipe.MTE3),
    "aic_fixpipe": (CoreKind.AIC, Pipe.FIX),
    "aic_scalar": (CoreKind.AIC, Pipe.S),
    "aiv_vec": (CoreKind.AIV, Pipe.V),
    "aiv_mte2": (CoreKind.AIV, Pipe.MTE2),
    "aiv_mte3": (CoreKind.AIV, Pipe.MTE3),
    "aiv_scalar": (CoreKind.AIV, Pipe.S),
}


def run(
    kernel: KernelLike,
    /,
    *args: Any,
    inputs: Mapping[str, np.ndarray | PathLike] | None = None,
    soc: SocLike = None,
    cores: int | None = None,
    l2: str = "cold",
    seed: int = 0,
    timing_only: bool = False,
    checks: bool = True,
    timeline: Timeline | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Result:
    """Simulate one kernel: a built-in name, a .py file, or a Kernel class or object.

    `args` and `options` are the kernel's own. Inputs that are not given are random, from `seed`.
    Bad input raises UsageError; a faulty kernel gives a result with diagnostics.
    """
    job = Job.make(kernel, args, {**options, "soc": soc, "cores": cores, "l2": l2, "seed": seed}, inputs)
    outcome = job.execute(timing_only=timing_only, checks=checks, timeline=timeline, progress=progress)
    return Result(job, outcome, timing_only, timeline)


class Result(Shown):
    """Values, time and findings of one run. The times are None if the kernel did not run to its end."""

    def __init__(
        self, job: Job, outcome: Outcome, timing_only: bool, timeline: Timeline | None = None
    ) -> None:
        self._job = job
        self._outcome = outcome
        self._timing_only = timing_only
        self._timeline = timeline
        self.kernel: str = job.kernel.name
        self.soc: Soc = job.soc
        self.inputs: dict[str, np.ndarray] = outcome.inputs
        self.outputs: dict[str, np.ndarray] = outcome.outputs
        self.dumps: Dumps = outcome.dumps
        self.diagnostics: list[Diagnostic] = outcome.diagnostics
        self.instructions: int = sum(launch.instructions for launch in outcome.launches)
        self.time_us: float | None = outcome.time_us if outcome.completed else None
        self.cycles: int | None = (
            round(sum(x.cycles for x in outcome.launches)) if outcome.completed else None
        )
        self.details: dict[str, Any] = outcome.kernel.details(outcome.outputs)

    @property
    def verified(self) -> bool | None:
        """None when nothing was compared: in a timing-only run, or if the kernel has no reference."""
        if self._timing_only or (self._outcome.completed and not self._outcome.comparisons):
            return None
        return self._outcome.completed and all(comparison.passed for comparison in self._outcome.comparisons)

    @property
    def ok(self) -> bool:
        """No mismatch and no diagnostic of severity error."""
        return not any(found.severity == "error" for found in self.diagnostics)

    @cached_property
    def pipes(self) -> dict[str, float]:
        """Each pipe's busy microseconds, averaged over the cores that worked, and summed over launches."""
        busy = dict.fromkeys(PIPE_KEYS, 0.0)
        for launch in self._outcome.launches:
            for key, (kind, pipe) in PIPE_KEYS.items():
                of_kind = [use for use in launch.cores if use.core.kind is kind]
                uses = [use for use in of_kind if use.worked] or of_kind
                cores = len({use.core.physical for use in uses})
                busy[key] += self.soc.microseconds(sum(use.busy[pipe] for use in uses) / max(1, cores))
        return busy

    @property
    def l2_hit_rate(self) -> float | None:
        """The share of loaded bytes that L2 held."""
        loaded = sum(launch.traffic.loaded for launch in self._outcome.launches)
        return (
            sum(launch.traffic.loaded_from_l2 for launch in self._outcome.launches) / loaded
            if loaded
            else None
        )

    @property
    def buffers(self) -> dict[str, dict[str, int]]:
        """For each on-core memory in use, the bytes `used` and its `capacity`."""
        ends = sorted(self._allocations(), key=lambda a: (list(Space).index(a.space), a.start + a.size))
        peaks = {allocation.space: allocation.start + allocation.size for allocation in ends}
        return {str(s): {"used": used, "capacity": self.soc.capacity(s)} for s, used in peaks.items() if used}

    @cached_property
    def explanation(self) -> Explanation | None:
        return explain(self._outcome, self.soc) if self._outcome.completed else None

    @property
    def trust(self) -> str:
        return trust_note(self._job, self._outcome)

    def to_dict(self) -> dict[str, Any]:
        """What `ascend-sim run --json` prints."""
        why = self.explanation
        roofline = why.roofline if why else None
        fields = {
            "kernel": self.kernel,
            "soc": self.soc.name,
            "time_us": self.time_us,
            "cycles": self.cycles,
            "instructions": self.instructions,
            "verified": self.verified,
            "diagnostics": [found.to_dict() for found in self.diagnostics],
            "pipes": self.pipes,
            "tflops": roofline and roofline.tflops,
            "peak_tflops": roofline and roofline.peak_tflops,
            "l2_hit_rate": self.l2_hit_rate,
            "buffers": self.buffers,
            "launches": [
                {"kernel": x.name, "time_us": x.time_us} for x in self._outcome.launches if x.completed
            ],
            "explanation": why and why.to_dict(),
            "trust": self.trust,
        }
        # JSON has no NaN.
        more = {
            k: None if isinstance(v, float) and not math.isfinite(v) else v for k, v in self.details.items()
        }
        return fields | {key: value for key, value in more.items() if key not in fields}

    def __repr__(self) -> str:
        return f"<Result of {self.kernel} on {self.soc.name}: time_us={self.time_us}, ok={self.ok}>"

    def _document(self) -> Document:
        return report_of(self)

    def plot(self, path: PathLike | None = None, *, cores: Cores = None, window: Window = None) -> Figure:
        """Draw the timeline, and save it if a .png, .svg or .pdf path is given."""
        from ascend_sim.analysis.timeline_plot import plot_timeline

        return plot_timeline(self._recorded(cores, window, marks_path=True), path)

    def plot_roofline(self, path: PathLike | None = None) -> Figure:
        from ascend_sim.analysis.plots import plot_roofline

        if not (self.explanation and self.explanation.roofline):
            raise UsageError("a roofline needs a finished run of a kernel that states its flops")
        return plot_roofline(self.explanation.roofline, title_of(self), path)

    def plot_buffers(self, path: PathLike | None = None) -> Figure:
        """Map the on-core allocations, by the source line that made each."""
        from ascend_sim.analysis.plots import plot_buffers

        distinct = {(a.space, a.start, a.size): a for a in self._allocations()}
        return plot_buffers(list(distinct.values()), self.soc, title_of(self), path)

    def _allocations(self) -> list[Allocation]:
        return [allocation for launch in self._outcome.launches for allocation in launch.allocations]

    def save_trace(self, path: PathLike, *, cores: Cores = None, window: Window = None) -> None:
        """Write trace.json for Perfetto and MindStudio Insight."""
        from ascend_sim.analysis.trace_json import save_trace

        save_trace(self._recorded(cores, window, marks_path=False), path)

    def save_profile(self, directory: PathLike) -> None:
        """Write OpBasicInfo.csv and PipeUtilization.csv as `msprof op` does."""
        from ascend_sim.analysis.msprof_csv import save_profile

        if not self._outcome.completed:
            raise UsageError("there is no profile of a kernel that did not run to its end")
        save_profile(self._outcome.launches, self.soc, directory)

    def _recorded(self, cores: Cores, window: Window, marks_path: bool) -> Timeline:
        """Runs are deterministic, so a timeline that was not kept is recorded by running again."""
        if self._timeline is not None and cores is None and window is None:
            return self._timeline
        timeline = Timeline(cores, window, marks_path=marks_path)
        self._job.execute(timing_only=True, timeline=timeline)
        return timeline
