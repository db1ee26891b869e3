"""Answers the program's host thread: its loading and its launches here, and ACL's calls in `acl`."""

import signal
from functools import cached_property
from typing import Any

import numpy as np

from ascend_sim.arch import architecture_of, cpp_target_of, generation_of
from ascend_sim.common.errors import KernelError, UsageError
from ascend_sim.common.sites import NO_SITE, Location
from ascend_sim.cpp.building.builder import Built
from ascend_sim.cpp.building.tiling_api import host_functions
from ascend_sim.cpp.matmul_tiling.request import NoTilingError
from ascend_sim.cpp.matmul_tiling.tilings import MatmulTilings
from ascend_sim.cpp.running.acl.calls import AclCalls
from ascend_sim.cpp.running.acl.session import Session
from ascend_sim.cpp.running.launch import ThreadPrograms
from ascend_sim.cpp.running.link import Link, crash, failed_assertion
from ascend_sim.cpp.running.notices import warning_of
from ascend_sim.cpp.running.process import HOST, ExitedError
from ascend_sim.cpp.running.symbols import Stack
from ascend_sim.hardware.units import CoreKind
from ascend_sim.instructions.issuer import ValuesNeededError
from ascend_sim.instructions.rules import illegal
from ascend_sim.layout.dtypes import uint8
from ascend_sim.layout.layout import packed
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.device import MOST_BLOCKS, Device
from ascend_sim.runtime.program import Plan
from ascend_sim.runtime.replay import ProgramDevice


class HostCalls:
    """A call goes to the method of its name with `on_` before it, here or else among ACL's."""

    def __init__(self, device: Device, link: Link, built: Built, most_launches: int | None) -> None:
        if built.generation not in (None, device.soc.generation):
            problem = f"it was built for generation {built.generation}, and {device.soc.name} is not one"
            raise UsageError(f"the program cannot run here: {problem}")
        self.device = device
        self.link = link
        self.session = Session(device, link.memory)
        self.acl = AclCalls(self.session)
        self.built = built
        self._most_launches = most_launches
        self._stack: Stack = ()  # of the call that is being answered

    @cached_property
    def matmul_tilings(self) -> MatmulTilings:
        """A run that reports them gives its own."""
        return MatmulTilings()

    def serve(self) -> int | None:
        """Run the program to its end, and return its exit status; or None if it had to be stopped."""
        try:
            while self._answer():
                pass
        except ExitedError:
            return self.link.process.exit_status()
        except KernelError as fault:
            found = fault.diagnostic("the host", self.session.site.location)
            found.cores.clear()
            self.device.findings.add(found)
        return None

    def _answer(self) -> bool:
        """Answer one call, and say whether the program goes on."""
        link, launches = self.link, self.device.launches
        call = link.last_call(link.receive())
        self._stack = call.stack
        self.session.site = link.symbols.site(call.stack)
        if own := getattr(self, f"on_{call.name}", None):
            result = own(*call.arguments)
        elif method := self.acl.find(call.name):
            result = self.acl.answer(method, call.arguments)
        else:
            raise illegal(
                f"{call.name} is for kernels, and the host calls it", "launch the kernel with <<<>>>"
            )
        self._require_values_if_they_steer()
        if launches and (not launches[-1].completed or len(launches) == self._most_launches):
            return False
        link.records.clear()
        if isinstance(result, str):
            link.process.reply(HOST, text=result, forgets=True)
        else:
            link.process.reply(HOST, result if isinstance(result, tuple) else [result or 0], forgets=True)
        return True

    def _require_values_if_they_steer(self) -> None:
        """Junk that was copied back may make the host skip a launch, so waiting for one is not enough."""
        device = self.device
        if isinstance(device, ProgramDevice) and device.gave_junk:
            for at in self.session.site.location.stack:
                if at.short in self.built.before_launches:
                    raise ValuesNeededError(
                        f"the host copies results back at {at.short}, and may launch after that"
                    )

    def on_loaded(self, path: str, base: int) -> None:
        self.link.symbols.add_library(path, base)

    def on_global_variable(self, key: str, first_bytes: tuple[int, ...], is_volatile: bool) -> int:
        """Give a kernel's global variable its place in GM, and return the address."""
        memory, size = self.link.memory, len(first_bytes)
        address = memory.allocate(size, 0, NO_SITE, key.partition("/")[0])
        variable = Tensor(memory.place_of(address).allocation, uint8, packed(size), 0)
        if is_volatile:  # the vendor's operators take turns by such a word, and never flush it
            variable.allocation.is_uncached = True
        self.device.note_host_write(variable)
        variable.write(memory.bytes_of(variable.allocation), np.array(first_bytes, uint8))
        if self.device.marks:
            self.device.marks.define(variable)
        return address

    def on_copy_of_global(self, in_build: int, in_gm: int) -> None:
        """A kernel may give a GlobalTensor the address that a global variable has in its build."""
        self.link.memory.copies[in_build] = self.link.memory.place_of(in_gm).allocation

    def on_host_function(self, name: str, *arguments: Any) -> tuple[Any, ...]:
        """One of the tiling API. Its results are numbers and tilings, which go back field by field."""
        results = host_functions(generation_of(self.device.soc))[name](**dict(arguments))
        parts = results if type(results) is tuple else (results,)
        return tuple(number for part in parts for number in (part if isinstance(part, tuple) else [part]))

    def on_matmul_tiling(self, *settings: Any) -> tuple[int, ...]:
        """A status, and then the fields of a TCubeTiling."""
        try:
            return 0, *self.matmul_tilings.answer(dict(settings), self.session.site.location.short).values()
        except NoTilingError as error:
            self.on_matmul_setting_refused("GetTiling", "{}", error)
            return (1,)

    def on_matmul_setting_refused(self, call: str, reason: str, *values: object) -> None:
        self.session.report("matmul_tiling", f"{call} returns -1: {reason.format(*values)}")

    def on_lacks_tiling(self, name: str) -> None:
        at = self.session.site.location
        lacks_it = cpp_target_of(generation_of(self.session.device.soc)).lacks_it
        raise UsageError(f"{at.shown}: {name} {lacks_it}\n  {at.code}")

    def on_cannot_start(self, reason: str) -> None:
        raise UsageError(f"the program cannot start: {reason.rpartition('.so: ')[2]}")

    def on_crashed(self, number: int, address: int) -> None:
        if number == signal.SIGSEGV and self.link.memory.holds(address):
            allocation, offset = self.link.memory.place_of(address)
            message = (
                f"byte {offset} of {allocation} is used through a pointer, and only the device can reach it"
            )
            raise KernelError("crash", message, "copy it with aclrtMemcpy", str(allocation))
        raise crash(number, address)

    def on_assertion_failed(self, condition: str, message: str) -> None:
        raise failed_assertion(condition, message)

    def on_launch(self, signature: str, name: str, cubes: int, vectors: int, blocks: int, stream: int) -> str:
        """Returns what the kernel printed, for the program's own output."""
        if not 0 < blocks <= MOST_BLOCKS:
            raise illegal(f"{name} is launched on {blocks} blocks, and a launch has 1 to {MOST_BLOCKS}")
        cubes, vectors = self.built.cores_of(signature, (cubes, vectors))
        if cubes > 1 or vectors > architecture_of(self.device.soc).vectors_per_cube or not cubes + vectors:
            raise illegal(f"{name} asks for __mix__({cubes}, {vectors}), and this chip has no such block")
        for what, file, line, numbers in self.built.remarks.get(signature, ()):
            self.device.findings.add(warning_of(what, Location(file, line), *numbers), variant=what)
        kinds = [CoreKind.AIC] * bool(cubes) + [CoreKind.AIV] * bool(vectors)
        plan = Plan(name, signature, kinds, blocks, vectors)
        self._run(ThreadPrograms(plan, self.device, self.link, self._stack), stream)
        return self.device.launches[-1].printed

    def _run(self, programs: ThreadPrograms, stream: int) -> None:
        self.acl.devices.expect_context()
        self.acl.streams.stream(stream).run(programs, self.session.site)
