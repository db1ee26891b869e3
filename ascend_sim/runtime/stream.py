"""Streams and their events."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ascend_sim.checks.launch_order import StreamClock
from ascend_sim.common.errors import KernelError, UsageError
from ascend_sim.common.sites import Location
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.coroutines import Coroutines
from ascend_sim.runtime.kernel import Host, Kernel, core_kinds

if TYPE_CHECKING:
    from ascend_sim.runtime.device import Device


@dataclass(frozen=True)
class Event:
    """A point in a stream."""

    time_us: float
    _clock: StreamClock = field(repr=False)

    def elapsed_us(self, end: Event) -> float:
        return end.time_us - self.time_us


class Stream:
    """Launches on one stream are ordered. Between streams, only events and synchronize order them."""

    def __init__(self, device: Device) -> None:
        self.device = device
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
            if self.device.marks:
                caller = sys._getframe(1)
                reads, writes = (
                    [d.tensor.footprint() for d in side.values()] for side in (host.inputs, host.outputs)
                )
                where = Location(caller.f_code.co_filename, caller.f_lineno)
                self.device.order.launched(self, kernel.name, where, reads, writes)
            self.enqueue(kernel, host)
        finally:
            for tensor in host.allocated:
                self.device.free(tensor)

    def enqueue(self, kernel: Kernel, host: Host) -> None:
        """Run a kernel that `Device.set_up` has prepared."""
        if core_kinds(kernel):
            device = self.device
            device.run(Coroutines(kernel, device.soc, host.block_num, device.has_values, device.progress))
        else:
            outer, self._cores = self._cores, host._cores
            try:
                kernel.launch(self)  # type: ignore[attr-defined]
            finally:
                self._cores = outer
        self.device.check_outputs(host)

    def record_event(self) -> Event:
        return Event(self.device.time_us, self.device.order.clock_of(self))

    def wait_event(self, event: Event) -> None:
        self.device.order.wait(self, event._clock)

    def synchronize(self) -> None:
        """Order what follows, on any stream, after this one's launches. Raise if a kernel was at fault."""
        self.device.order.synchronize(self)
        for found in self.device.diagnostics:
            if found.severity == "error":
                raise KernelError(found.kind, str(found), found.remedy)
