"""A simulated chip with its global memory and streams. L2 and GM carry over from launch to launch."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ascend_sim.arch import architecture_of
from ascend_sim.arch.catalog import SocLike
from ascend_sim.checks.launch_order import LaunchOrder, StreamClock, Work
from ascend_sim.checks.reviews import DataReviews
from ascend_sim.checks.shadow_memory import Marks
from ascend_sim.checks.touches import Touches
from ascend_sim.checks.uninitialised import UninitialisedCheck
from ascend_sim.common.diagnostics import Diagnostic, Findings
from ascend_sim.common.errors import KernelError, UsageError
from ascend_sim.common.sites import Site, SiteTable
from ascend_sim.engine.chip import physical_blocks
from ascend_sim.engine.l2 import L2Cache
from ascend_sim.engine.observer import Follower, Observer
from ascend_sim.hardware.units import CoreKind
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.coroutines import Coroutines
from ascend_sim.runtime.device_memory import DeviceMemory
from ascend_sim.runtime.kernel import Host, Kernel, core_kinds
from ascend_sim.runtime.launch import Launch, simulate
from ascend_sim.runtime.output_check import check_outputs
from ascend_sim.runtime.program import Programs, Progress
from ascend_sim.runtime.stream_times import Elapsed, StreamTimes
from ascend_sim.runtime.tape import Tapes
from ascend_sim.values.effects import Dumps, Values

if TYPE_CHECKING:
    from ascend_sim.checks.ordering import OrderingChecks
    from ascend_sim.tracing.memory_log import MemoryLog
    from ascend_sim.tracing.timeline import Timeline

MOST_BLOCKS = 65535


class Device(DeviceMemory):
    """Launches run one at a time, in the order they are made. Host copies take no simulated time."""

    def __init__(
        self,
        soc: SocLike = None,
        *,
        timing_only: bool = False,
        checks: bool = True,
        timeline: Timeline | None = None,
        progress: Progress | None = None,
        auto_sync: bool | None = None,
        exact: bool = True,  # whatever it says
    ) -> None:
        if auto_sync not in (None, True, False):
            raise UsageError(f"auto_sync is True, False or None, not {auto_sync!r}")
        super().__init__(soc, timing_only=timing_only, checks=checks)
        self.auto_sync = auto_sync  # None leaves it to the front end: off for Python, and on for C++
        self.timeline = timeline
        self.observers: Sequence[Observer] = ()  # beside its own
        self.launches: list[Launch] = []
        self.dumps: Dumps = {}
        self.progress = progress
        self.findings = Findings()
        self.order = LaunchOrder(self.findings)
        self._stream_times = StreamTimes(self.soc)
        self.memory_log: MemoryLog | None = None  # set one to map the on-core memories
        self.tapes = Tapes()
        self._l2 = L2Cache(self.soc)
        self._cached_code: set[Hashable] = set()
        self.has_warm_code = False  # every kernel has run before, as inside a model

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """What the checks have found in all launches so far."""
        return list(self.findings)

    @property
    def time_us(self) -> float:
        """The sum of the times of all launches so far."""
        return sum(launch.time_us for launch in self.launches)

    def create_stream(self) -> Stream:
        """A new stream, to launch kernels on."""
        return Stream(self)

    def forget_all_but_caches(self) -> None:
        """After a launch that was made only to warm them.

        :meta private:
        """
        marks = self.marks.gm if self.marks else None
        for store in (
            self.launches,
            self.dumps,
            self.findings,
            self.gm,
            marks,
            self.history,
            self.memory_log,
        ):
            if store is not None:
                store.clear()

    def set_up(self, kernel: Kernel, cores: int | None, given: Mapping[str, Tensor]) -> tuple[Kernel, Host]:
        """Run the host part on a copy, so that one kernel object can be launched many times.

        :meta private:
        """
        kinds = core_kinds(kernel)
        if not kinds and not hasattr(kernel, "launch"):
            raise UsageError(f"{type(kernel).__name__} defines none of aic, aiv and launch")
        if cores is not None and not 0 < cores <= MOST_BLOCKS:
            raise UsageError(f"cores must be from 1 to {MOST_BLOCKS}, not {cores}")
        kernel = copy(kernel)
        host = Host(self, cores, physical_blocks(self.soc, kinds or [CoreKind.AIC]), given)
        kernel.setup(host)
        return kernel, host

    def run(self, programs: Programs, *more: Observer) -> Launch:
        """Simulate one launch of any front end. `Stream.launch` does this for a Python kernel.

        :meta private:
        """
        programs.context.host_data = self.host_data
        observers = [*self.observers, *more]
        ordering = None
        if self.gm is not None:
            followers: list[Follower] = []
            if self.marks:
                followers.append(UninitialisedCheck(self.soc, self.marks, self.findings))
                followers.append(DataReviews(self.findings))
            if self.history:
                self.history.launching()
                followers.append(self.history)
                observers.append(self.history.observer)
            values = Values(self.soc, self.gm, self.dumps, self.writers, self.findings, followers)
            observers.append(values)
            if self.marks:
                ordering, *others = self._checks(values, self.marks)
                observers += [ordering, *others]
                values.originals = {} if programs.plan.block_num > 1 or programs.context.is_mixed else None
        if self.timeline:
            observers.append(self.timeline.recorder(programs.plan.name, self.soc))
        if self.memory_log:
            observers.append(self.memory_log.recorder(self.soc))
        launch = simulate(
            programs,
            self._l2,
            observers,
            self.findings,
            self.tapes,
            is_cold=not self.has_warm_code and programs.plan.code not in self._cached_code,
            keeps_path=bool(self.timeline and self.timeline.marks_path),
            auto_sync=programs.auto_syncs if self.auto_sync is None else self.auto_sync,
        )
        if ordering and self.gm is not None:
            from ascend_sim.runtime.poll_trial import judged_with_polls

            ordering = judged_with_polls(ordering, launch, programs, {**self.gm, **(values.originals or {})})
            self.findings.accept(ordering.findings)
            launch.unordered_sums = [site.location for site in ordering.sums.unordered]
        self._cached_code.add(programs.plan.code)
        self.launches.append(launch)
        return launch

    def _checks(self, values: Values, marks: Marks) -> tuple[OrderingChecks, *tuple[Observer, ...]]:
        """A run without them is spared their imports."""
        from ascend_sim.checks.load_cache import LoadCacheCheck
        from ascend_sim.checks.ordering import OrderingChecks
        from ascend_sim.checks.watches import WatchCheck
        from ascend_sim.checks.workspaces import WorkspaceCheck

        architecture, findings = architecture_of(self.soc), self.findings
        ordering = OrderingChecks(architecture, findings.draft(), values.compare_writes)
        others: list[Observer] = [WatchCheck(findings), WorkspaceCheck(values.inspect_gm, marks, findings)]
        if architecture.load_cache_bytes:
            others.append(LoadCacheCheck(architecture.load_cache_bytes, findings))
        return ordering, *others

    def check_outputs(self, kernel: Kernel, host: Host) -> None:
        """After a kernel's launches, report the parts of its outputs that it left unwritten.

        :meta private:
        """
        if self.marks and all(launch.completed for launch in self.launches):
            check_outputs(kernel, host, self.marks, self.writers, self.findings)


@dataclass(frozen=True)
class Event:
    """A point in a stream."""

    time_us: float
    clock: StreamClock = field(repr=False)
    _elapsed: Elapsed = field(repr=False)

    def elapsed_us(self, end: Event) -> float:
        """The time of the launches that `end` waits for and this event does not."""
        return end._elapsed.time_since(self._elapsed)


class Stream:
    """Launches on one stream are ordered. Between streams, only events and synchronize order them."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.caller: Site | None = None  # the line that launches, when the host is not in Python
        self.launched_at: Site | None = None  # the line that launched the host program that is running
        self._cores: int | None = None  # the default, while a host program that was given some runs

    def launch(self, kernel: Kernel, /, *, cores: int | None = None, **tensors: Tensor) -> None:
        """Run a kernel on device tensors, given by the names that its `setup` declares.

        Its workspace is allocated for the launch, unless it is given too.
        """
        kernel, host = self.device.set_up(kernel, self._cores if cores is None else cores, tensors)
        try:
            fresh = {tensor.allocation for tensor in host.allocated}
            declared = host.inputs | host.outputs
            if missing := [name for name, entry in declared.items() if entry.tensor.allocation in fresh]:
                raise UsageError(f"launching {kernel.name} needs tensors for {', '.join(missing)}")
            self.enqueue(kernel, host, self.caller or SiteTable().at(sys._getframe(1)))
        finally:
            for tensor in host.allocated:
                self.device.free(tensor)

    def enqueue(self, kernel: Kernel, host: Host, at: Site | None = None) -> None:
        """Run a kernel that `Device.set_up` has prepared."""
        if core_kinds(kernel):
            device = self.device
            self.run(Coroutines(kernel, device.soc, host.block_num, device.has_values, device.progress), at)
        else:
            outer, self._cores = self._cores, host.asked_cores
            self.launched_at = at
            try:
                kernel.launch(self)  # type: ignore[attr-defined]
            finally:
                self._cores = outer
        self.device.check_outputs(kernel, host)

    def run(self, programs: Programs, at: Site | None) -> None:
        """Simulate one launch of any front end. Given its line, check it against other streams."""
        device = self.device
        work = Work(programs.plan.name, at, Touches()) if at and device.marks else None
        launch = device.run(programs, work.touches) if work else device.run(programs)
        device._stream_times.add(self, device.order.clock_of(self), programs.plan, launch.time_us)
        device.order.enqueued(self, work)

    def record_event(self) -> Event:
        clock = self.device.order.clock_of(self)
        elapsed = self.device._stream_times.at(clock)
        return Event(max(elapsed), clock, elapsed)

    def wait_event(self, event: Event) -> None:
        self.device.order.wait(self, event.clock)

    def synchronize(self) -> None:
        """Order what follows, on any stream, after this one's launches. Raise if a kernel was at fault."""
        self.device.order.host_waits(self.device.order.clock_of(self))
        for found in self.device.diagnostics:
            if found.severity == "error":
                raise KernelError(found.kind, str(found), found.remedy)
