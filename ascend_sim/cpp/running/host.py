"""Answers the program's host thread: its loading, its launches, and ACL's calls."""

from collections.abc import Callable
from typing import Any

from ascend_sim.common.errors import KernelError, UsageError
from ascend_sim.common.sites import Site
from ascend_sim.cpp.building.builder import Built
from ascend_sim.cpp.running.launch import ThreadPrograms
from ascend_sim.cpp.running.link import Link, crash, failed_assertion
from ascend_sim.cpp.running.process import HOST, ExitedError
from ascend_sim.cpp.running.symbols import Stack
from ascend_sim.hardware.units import CoreKind, Space
from ascend_sim.instructions.rules import illegal, require_inside
from ascend_sim.layout.dtypes import uint8
from ascend_sim.layout.layout import packed
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.device import MOST_BLOCKS, Device
from ascend_sim.runtime.program import Plan


class HostCalls:
    """Each call of the headers goes to the method of its name with `on_` before it."""

    def __init__(self, device: Device, link: Link, built: Built, most_launches: int | None) -> None:
        self._device = device
        self._link = link
        self._memory = link.memory
        self._built = built
        self._most_launches = most_launches
        self._stack: Stack = ()  # of the call that is being answered

    def serve(self) -> int | None:
        """Run the program to its end, and return its exit status; or None if it had to be stopped."""
        try:
            while self._answer():
                pass
        except ExitedError:
            return self._link.process.exit_status()
        except KernelError as fault:
            found = fault.diagnostic("the host", self._site.location)
            found.cores.clear()
            self._device.findings.add(found)
        return None

    def _answer(self) -> bool:
        """Answer one call, and say whether the program goes on."""
        link, launches = self._link, self._device.launches
        number = link.receive().calls[-1]
        call = link.calls[number]
        self._stack = call.stack
        method: Callable[..., Any] | None = getattr(self, f"on_{call.name}", None)
        if method is None:
            raise illegal(
                f"{call.name} is for kernels, and the host calls it", "launch the kernel with <<<>>>"
            )
        result = method(*call.arguments)
        if launches and (not launches[-1].completed or len(launches) == self._most_launches):
            return False
        link.calls.clear()
        if isinstance(result, str):
            link.process.reply(HOST, text=result, forgets=True)
        else:
            link.process.reply(HOST, result if isinstance(result, tuple) else [result or 0], forgets=True)
        return True

    @property
    def _site(self) -> Site:
        return self._link.symbols.site(self._stack)

    def on_loaded(self, path: str, base: int) -> None:
        self._link.symbols.add_library(path, base)

    def on_cannot_start(self, reason: str) -> None:
        raise UsageError(f"the program cannot start: {reason.rpartition('.so: ')[2]}")

    def on_crashed(self, number: int, address: int) -> None:
        raise crash(number, address)

    def on_assertion_failed(self, condition: str, message: str) -> None:
        raise failed_assertion(condition, message)

    def on_launch(
        self, signature: str, name: str, cubes: int, vectors: int, blocks: int, stream: int
    ) -> None:
        if not 0 < blocks <= MOST_BLOCKS:
            raise illegal(f"{name} is launched on {blocks} blocks, and a launch has 1 to {MOST_BLOCKS}")
        cubes, vectors = self._built.cores_of(signature, (cubes, vectors))
        kinds = [CoreKind.AIC] * bool(cubes) + [CoreKind.AIV] * bool(vectors)
        plan = Plan(name, signature, kinds, blocks, vectors)
        self._device.run(ThreadPrograms(plan, self._device, self._link, self._stack))

    def on_soc_name(self) -> str:
        return self._device.soc.name

    def on_core_counts(self) -> tuple[int, int]:
        return self._device.soc.chip.cube_cores, self._device.soc.vector_cores

    def on_capacity(self, space: str) -> int:
        return self._device.soc.capacity(Space(space))

    def on_malloc(self, size: int) -> int:
        """A null pointer for a size of 0, which ACL refuses."""
        return size and self._memory.allocate(size, self._site)

    def on_free(self, address: int) -> None:
        allocation, offset = self._memory.place_of(address)
        if offset:
            raise illegal(f"aclrtFree is given byte {offset} of {allocation}, not its start")
        self._memory.free(allocation)

    def on_copying(self, dst: int, src: int, size: int) -> None:
        """The host is about to move bytes, or with a null `src` to set them. Either end may be in GM."""
        target, source = (self._bytes_at(address, size) for address in (dst, src))
        marks = self._device.marks
        if target:
            self._device.note_host_write(target)
        elif source:
            self._device.note_host_read(source)
        if target and source and source.allocation in self._memory.written:
            self._memory.written.add(target.allocation)
        if marks and target and source:
            target.write(marks.gm[target.allocation], source.read(marks.gm[source.allocation]))
        elif marks and target:
            marks.define(target)
        elif marks and source:
            marks.check_copied_out(source, self._site.location, self._device.findings)

    def _bytes_at(self, address: int, size: int) -> Tensor | None:
        if not size or not self._memory.holds(address):
            return None
        allocation, offset = self._memory.place_of(address)
        tensor = Tensor(allocation, uint8, packed(size), offset)
        require_inside(tensor.footprint(), allocation.size)
        return tensor
