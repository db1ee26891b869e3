"""Runs a built host part once, and answers what every step of it may ask: the platform, and the log."""

import os
import signal
from contextlib import closing
from tempfile import TemporaryFile
from typing import NoReturn

from ascend_sim.arch import cpp_target_of, generation_of
from ascend_sim.common import limits
from ascend_sim.common.errors import UsageError
from ascend_sim.common.sites import Location
from ascend_sim.cpp.building.builder import Built
from ascend_sim.cpp.running.host import HostCalls
from ascend_sim.cpp.running.link import Link, crash
from ascend_sim.cpp.running.memory import SharedMemory
from ascend_sim.cpp.running.process import Process
from ascend_sim.hardware.soc import Soc
from ascend_sim.operators.errors import HostFaultError
from ascend_sim.operators.host_build import why_left_out
from ascend_sim.operators.platform_facts import memory_size, platform_fact
from ascend_sim.runtime.device import Device

_LOG_LINES_SHOWN = 30


class HostPart(HostCalls):
    """A subclass answers the calls of one task of driver/main.cpp."""

    def __init__(self, built: Built, soc: Soc) -> None:
        self.built = built
        self._soc = soc
        self.step = "the host part"  # which is running, for messages
        self.log = ""  # what it logged and printed
        self._last_logged = ""  # the line that did so

    def run(self, *argv: str) -> None:
        """Raises UsageError, with the log, if the host part does not reach its end."""
        device = Device(self._soc, timing_only=True)
        with TemporaryFile("a+b", buffering=0) as self._output, closing(SharedMemory(device)) as memory:
            with Process(
                self.built, ["op_host", *argv], memory, os.environ, self._output, self._output
            ) as child:
                super().__init__(device, Link(child, memory, device.soc), self.built, None)
                child.limit_silence(limits.SILENT_SECONDS.value)
                status = self.serve()
            for found in device.diagnostics:
                if found.severity == "error":
                    what = f"stopped: {found.message.removeprefix('on the host: ')}"
                    self.fault(found.kind, what, found.locations[0])
            if status:
                self.fail(f"exited with status {status}")
            self.log = self._logged()

    def fail(self, what: str, at: Location | None = None, remedy: str = "") -> NoReturn:
        raise UsageError(self.describe(what, at, remedy))

    def fault(self, kind: str, what: str, at: Location | None = None, remedy: str = "") -> NoReturn:
        """As `fail`, where the operator's own code is to blame."""
        raise HostFaultError(self.describe(what, at, remedy), kind, at)

    def describe(self, what: str, at: Location | None = None, remedy: str = "") -> str:
        lines = [f"{self.step} {what}"]
        if at and at.line:
            lines.append(f"  at {at.shown}: {at.code}")
            lines += [f"  via {caller.shown}: {caller.code}" for caller in at.stack[1:][-1:]]
        lines += [f"  {remedy}"] * bool(remedy)
        if logged := self._logged().splitlines()[-_LOG_LINES_SHOWN:]:
            lines += ["Its log:", *(f"  {line}" for line in logged)]
        return "\n".join(lines)

    def _logged(self) -> str:
        self._output.seek(0)
        return self._output.read().decode(errors="replace")

    def on_log(self, level: str, text: str) -> None:
        at = self.session.site.location
        self._last_logged = at.short
        line = f"[{level}] {f'{at.short}: ' * bool(at.line)}{text.rstrip()}\n"
        self._output.write(line.encode(errors="surrogateescape"))

    def on_reported(self, text: str) -> None:
        """Macros often log an error and report it too."""
        if self.session.site.location.short != self._last_logged:
            self.on_log("ERROR", text)
        self._last_logged = ""

    def on_whole_memory_size(self, memory_type: int) -> int:
        return memory_size(self._soc, memory_type)

    def on_platform_fact(self, section: str, key: str) -> str:
        if (fact := platform_fact(self._soc, section, key)) is None:
            what = f"asks the platform for {section}'s {key}, which ascend-sim does not know"
            self.fail(what, self.session.site.location)
        return fact

    def on_matmul_setting_refused(self, call: str, reason: str, *values: object) -> None:
        self.on_log("WARNING", f"{call} returns -1: {reason.format(*values)}")

    def on_lacks_tiling(self, name: str) -> None:
        what = f"calls {name}, which {cpp_target_of(generation_of(self._soc)).lacks_it}"
        self.fail(what, self.session.site.location)

    def on_undefined(self, name: str) -> None:
        remedy = "if one of your files defines it, add that with --source FILE"
        remedy += why_left_out(self.built, name.rpartition(":")[2])
        self.fail(f"calls {name}, which none of its sources defines", self.session.site.location, remedy)

    def on_thrown(self, what: str) -> None:
        self.fault("exception", f"threw an exception: {what}")

    def on_crashed(self, number: int, address: int) -> None:
        what = crash(number, address).message.removeprefix("the program ")
        if number == signal.SIGUSR1:
            what = f"went past {limits.SILENT_SECONDS}"
        elif number == signal.SIGFPE:
            what = "crashed: it divides an integer by zero"
        self.fault("limit" if number == signal.SIGUSR1 else "crash", what, self.session.site.location)
