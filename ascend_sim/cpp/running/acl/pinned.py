"""Host memory from aclrtMallocHost, and the parts of it that asynchronous copies may still be using.

The runner protects those parts' pages, and so sees the host's own loads and stores (runner/watches.h).
"""

from bisect import bisect_right, insort
from collections import Counter, defaultdict
from itertools import count
from typing import NamedTuple

from ascend_sim.checks.launch_order import Work
from ascend_sim.checks.touches import Touches
from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.common.errors import KernelError
from ascend_sim.common.sites import Site
from ascend_sim.cpp.running.acl.session import AclError, Session, Status, require_pointer, require_size
from ascend_sim.hardware.units import Space
from ascend_sim.layout.region import Allocation, Region, region
from ascend_sim.runtime.device import Stream


class HostBuffer(Allocation):
    """To the check of streams it is an address space of its own, as an allocation of GM is."""

    def __str__(self) -> str:
        return f"host buffer '{self.name}'"


class _Use(NamedTuple):
    bytes_: Region
    is_written: bool


class _Watch(NamedTuple):
    number: int
    place: int  # in its stream, of the latest copy that makes this use
    work: Work


class PinnedCalls:
    """The header maps the memory itself."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._buffers: dict[int, HostBuffer] = {}
        self._starts: list[int] = []
        self._freed_at: dict[int, Site] = {}
        self._watches: dict[Stream, dict[_Use, _Watch]] = defaultdict(dict)  # in the order of their places
        self._numbers = count(1)
        self._names = (f"host{number}" for number in count())
        self._ended: list[int] = []  # watches that the runner still has

    def on_malloc_host(self, address: int, size: int) -> int:
        """`address` is null if the header could not map so much."""
        require_size(size)
        if not address:
            raise AclError(f"the host has no room for {size:,} bytes", Status.ACL_ERROR_RT_MEMORY_ALLOCATION)
        self._freed_at.pop(address, None)
        self._buffers[address] = HostBuffer(Space.GM, 0, size, next(self._names), self._session.site)
        insort(self._starts, address)
        return address

    def on_free_host(self, address: int) -> int:
        """Return its size, for the header to unmap."""
        require_pointer(address)
        if address in self._freed_at:
            message = f"this memory was freed already, at {self._freed_at[address].location.short}"
            raise KernelError("double_free", message, "free it once")
        if address not in self._buffers:
            raise AclError("the pointer did not come from aclrtMallocHost", Status.ACL_ERROR_RT_PARAM_INVALID)
        self._freed_at[address] = self._session.site
        self._starts.remove(address)
        buffer = self._buffers.pop(address)
        whole = Touches(writes=[region(buffer, 0, buffer.size)])
        self._session.device.order.done_by_host(Work("aclrtFreeHost", self._session.site, whole))
        for watches in self._watches.values():
            for use in [use for use in watches if use.bytes_.allocation is buffer]:
                self._ended.append(watches.pop(use).number)
        return buffer.size

    def rows_at(self, address: int, width: int, height: int, pitch: int) -> Region | None:
        """Check that they lie inside their buffer. None stands for pageable memory, whose end is unknown."""
        before = bisect_right(self._starts, address)
        if not before:
            return None
        start = self._starts[before - 1]
        buffer = self._buffers[start]
        rows = region(buffer, address - start, width, (height, pitch))
        if rows.start >= buffer.size:
            return None
        if (excess := rows.end - buffer.size) > 0:
            message = (
                f"{rows.end - rows.start} bytes go {excess} past the {buffer.size} that aclrtMallocHost gave"
            )
            raise KernelError("out_of_bounds", message, "check the offset and the size")
        return rows

    def watch(self, bytes_: Region, is_written: bool, stream: Stream, work: Work) -> int:
        """The stream's latest work uses these bytes. Return a number for the runner to watch them by."""
        watches, use = self._watches[stream], _Use(bytes_, is_written)
        number = watches.pop(use).number if use in watches else next(self._numbers)
        watches[use] = _Watch(number, self._session.device.order.clock_of(stream)[stream], work)
        return number

    def on_ended_watch(self) -> int:
        """The number of one whose copy the host has waited for, or 0 if there is no other."""
        order = self._session.device.order
        for stream, watches in self._watches.items():
            while watches and order.host_has_waited(Counter({stream: next(iter(watches.values())).place})):
                self._ended.append(watches.pop(next(iter(watches))).number)
        return self._ended.pop() if self._ended else 0

    def on_touched(self, number: int, address: int, is_store: bool) -> None:
        """The host's own code has met a watch, which the runner then drops."""
        watches, use = next(
            (watches, use)
            for watches in self._watches.values()
            for use, watch in watches.items()
            if watch.number == number
        )
        work, buffer = watches.pop(use).work, use.bytes_.allocation
        offset = address - self._starts[bisect_right(self._starts, address) - 1]
        found = Diagnostic(
            "race",
            f"the host {'writes' if is_store else 'reads'} {buffer} byte {offset}, "
            f"which {work.name} may still be {'writing' if use.is_written else 'reading'}",
            (self._session.site.location, work.site.location),
            "synchronize the copy's stream, or an event after the copy, first",
            buffer=str(buffer),
            byte_range=(use.bytes_.start, use.bytes_.end),
        )
        self._session.device.findings.add(found)
