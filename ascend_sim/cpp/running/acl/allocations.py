"""Memory from aclrtMalloc."""

from ascend_sim.checks.launch_order import Work
from ascend_sim.checks.touches import Touches
from ascend_sim.common.errors import KernelError
from ascend_sim.common.sites import Site
from ascend_sim.cpp.running.acl.devices import DeviceCalls
from ascend_sim.cpp.running.acl.session import AclError, Session, Status, require_pointer, require_size
from ascend_sim.hardware.units import BLOCK_BYTES, Space
from ascend_sim.layout.region import malloc_padding, region

_GIB_PAGE_POLICIES = (6, 7)  # these add no block; otherwise any policy is accepted, and has no effect here
_MEMORY_ATTRIBUTES = range(18)


class AllocationCalls:
    def __init__(self, session: Session, devices: DeviceCalls) -> None:
        self._session = session
        self._devices = devices
        self._memory = session.memory
        self._freed_at: dict[int, Site] = {}

    def on_malloc(self, size: int, policy: int, adds_block: bool) -> int:
        """The size is rounded up to a block. aclrtMalloc adds one more, and aclrtMallocAlign32 does not."""
        self._devices.expect_context()
        require_size(size)
        free, _ = self.on_memory_info(0)
        if size > free:
            reason = f"{size:,} bytes are asked for, and HBM has {free:,} free"
            raise AclError(reason, Status.ACL_ERROR_RT_MEMORY_ALLOCATION)
        is_padded = adds_block and policy not in _GIB_PAGE_POLICIES
        padding = malloc_padding(size) if is_padded else -size % BLOCK_BYTES
        return self._memory.allocate(size, padding, self._session.site)

    def on_free(self, address: int) -> None:
        require_pointer(address)
        if address in self._freed_at:
            message = f"this memory was freed already, at {self._freed_at[address].location.short}"
            raise KernelError("double_free", message, "free it once")
        if not self._memory.holds(address):
            raise AclError("the pointer did not come from aclrtMalloc", Status.ACL_ERROR_RT_PARAM_INVALID)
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
            raise AclError(f"{attribute} is not an aclrtMemAttr", Status.ACL_ERROR_RT_INVALID_MEMORY_TYPE)
        total = self._session.device.soc.capacity(Space.GM)
        return total - self._session.device.allocated_bytes, total
