"""Memory from aclrtMalloc and aclrtMallocHost."""

from ascend_sim.checks.launch_order import Work
from ascend_sim.checks.touches import Touches
from ascend_sim.common.errors import KernelError
from ascend_sim.common.sites import Site
from ascend_sim.cpp.running.acl.devices import DeviceCalls
from ascend_sim.cpp.running.acl.session import AclError, Session, Status
from ascend_sim.hardware.units import Space
from ascend_sim.layout.region import region

_PAGE_POLICIES = range(6)  # the size of a page has no effect on the simulated time
_BANDWIDTH_HINTS = 0x0100 | 0x1000
_MEMORY_ATTRIBUTES = range(10)


class AllocationCalls:
    """The header maps the host's memory itself. Its sizes are kept here, to check the copies."""

    def __init__(self, session: Session, devices: DeviceCalls) -> None:
        self._session = session
        self._devices = devices
        self._memory = session.memory
        self._host_sizes: dict[int, int] = {}
        self._freed_at: dict[int, Site] = {}

    def on_malloc(self, size: int, policy: int) -> int:
        self._devices.expect_context()
        _require_size(size)
        if policy & ~_BANDWIDTH_HINTS not in _PAGE_POLICIES:
            raise AclError(f"{policy} is not an aclrtMemMallocPolicy")
        free, _ = self.on_memory_info(0)
        if size > free:
            reason = f"{size:,} bytes are asked for, and HBM has {free:,} free"
            raise AclError(reason, Status.ACL_ERROR_RT_MEMORY_ALLOCATION)
        return self._memory.allocate(size, self._session.site)

    def on_free(self, address: int) -> None:
        self._refuse_second_free(address)
        if not self._memory.holds(address):
            raise AclError(f"{_pointer(address)} did not come from aclrtMalloc")
        allocation, offset = self._memory.place_of(address)
        if offset:
            message = f"aclrtFree is given byte {offset} of {allocation}, not its start"
            raise KernelError("invalid_handle", message, "free the pointer that aclrtMalloc gave")
        whole = Touches(writes=[region(allocation, 0, allocation.size)])
        self._session.device.order.done_by_host(Work("aclrtFree", self._session.site, whole))
        self._memory.free(allocation)
        self._freed_at[address] = self._session.site

    def on_memory_info(self, attribute: int) -> tuple[int, int]:
        """Bytes free, and in all. The chip has one kind of memory."""
        if attribute not in _MEMORY_ATTRIBUTES:
            raise AclError(f"{attribute} is not an aclrtMemAttr")
        total = self._session.device.soc.capacity(Space.GM)
        return total - self._session.device.allocated_bytes, total

    def on_malloc_host(self, address: int, size: int) -> int:
        """`address` is null if the header could not map so much."""
        _require_size(size)
        if not address:
            raise AclError(f"the host has no room for {size:,} bytes", Status.ACL_ERROR_RT_MEMORY_ALLOCATION)
        self._freed_at.pop(address, None)
        self._host_sizes[address] = size
        return address

    def on_free_host(self, address: int) -> int:
        """Return its size, for the header to unmap."""
        self._refuse_second_free(address)
        if address not in self._host_sizes:
            raise AclError(f"{_pointer(address)} did not come from aclrtMallocHost")
        self._freed_at[address] = self._session.site
        return self._host_sizes.pop(address)

    def require_inside_host(self, address: int, size: int) -> None:
        """Only what aclrtMallocHost gave has a known end."""
        for start, length in self._host_sizes.items():
            if start <= address < start + length < address + size:
                excess = address + size - start - length
                message = f"{size} bytes go {excess} past the {length} that aclrtMallocHost gave"
                raise KernelError("out_of_bounds", message, "check the offset and the size")

    def _refuse_second_free(self, address: int) -> None:
        if address in self._freed_at:
            message = f"this memory was freed already, at {self._freed_at[address].location.short}"
            raise KernelError("double_free", message, "free it once")


def _require_size(size: int) -> None:
    if not size:
        raise AclError("an allocation cannot have 0 bytes")


def _pointer(address: int) -> str:
    return "the pointer" if address else "a null pointer"
