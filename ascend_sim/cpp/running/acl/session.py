"""What all of ACL's calls share: the chip, the caller's line, handles, and the ways to refuse."""

from collections import defaultdict
from dataclasses import dataclass
from enum import IntEnum
from itertools import count
from typing import Generic, TypeVar

from ascend_sim.common.diagnostics import Diagnostic, Severity
from ascend_sim.common.errors import KernelError
from ascend_sim.common.sites import NO_SITE, Site
from ascend_sim.cpp.running.addresses import GM_ADDRESSES
from ascend_sim.cpp.running.memory import SharedMemory
from ascend_sim.runtime.device import Device

T = TypeVar("T")

_HANDLE_STEP = 64


class Status(IntEnum):
    """The codes that calls return, under their names in acl_base.h and acl_meta.h."""

    ACL_ERROR_INVALID_PARAM = 100000
    ACL_ERROR_REPEAT_INITIALIZE = 100002
    ACL_ERROR_INVALID_FILE = 100003
    ACL_ERROR_OP_NOT_FOUND = 100024
    ACL_ERROR_REPEAT_FINALIZE = 100037
    ACL_ERROR_RT_PARAM_INVALID = 107000
    ACL_ERROR_RT_INVALID_DEVICEID = 107001
    ACL_ERROR_RT_CONTEXT_NULL = 107002
    ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID = 107006
    ACL_ERROR_RT_INVALID_MEMORY_TYPE = 107016
    ACLNN_ERR_PARAM_NULLPTR = 161001
    ACLNN_ERR_PARAM_INVALID = 161002
    ACL_ERROR_RT_FEATURE_NOT_SUPPORT = 207000
    ACL_ERROR_RT_MEMORY_ALLOCATION = 207001
    ACL_ERROR_RT_INTERNAL_ERROR = 507000


class AclError(Exception):
    """A call does nothing and returns a status, and the program goes on."""

    def __init__(self, reason: str, status: Status = Status.ACL_ERROR_INVALID_PARAM) -> None:
        super().__init__(reason)
        self.status = status


def require_pointer(address: int, role: str = "the pointer") -> None:
    if not address:
        raise AclError(f"{role} is null")


def require_size(size: int) -> None:
    if not size:
        raise AclError("an allocation cannot have 0 bytes")


@dataclass
class HostThread:
    """What ACL keeps for each of the program's threads."""

    context: int = 0
    recent_error: str = ""
    last_status: int = 0


class Session:
    """One run of a program."""

    def __init__(self, device: Device, memory: SharedMemory) -> None:
        self.device = device
        self.memory = memory
        self.site: Site = NO_SITE  # of the call that is being answered
        self.threads: dict[int, HostThread] = defaultdict(HostThread)
        self.thread = HostThread()  # that makes the call
        # They look like addresses, but nothing is mapped there, and no two are ever the same.
        self.handle_numbers = count(GM_ADDRESSES.stop, _HANDLE_STEP)

    def report(self, kind: str, message: str, remedy: str = "", severity: Severity = "warning") -> None:
        """Add a diagnostic at the caller's line, and let the program go on."""
        found = Diagnostic(kind, f"on the host: {message}", (self.site.location,), remedy, severity)
        self.device.findings.add(found)

    def refused(self, error: AclError) -> None:
        """Many programs never look at a status, so it is a warning too."""
        self.thread.recent_error, self.thread.last_status = str(error), error.status
        self.report("acl_error", f"the call returns {error.status.name} ({error.status.value}): {error}")


class Handles(Generic[T]):
    """The objects of one kind that a program holds by opaque pointers."""

    def __init__(self, session: Session, kind: str) -> None:
        self._session = session
        self._kind = kind
        self.live: dict[int, T] = {}
        self._destroyed: dict[int, Site] = {}

    def add(self, made: T) -> int:
        """Return its handle."""
        handle = next(self._session.handle_numbers)
        self.live[handle] = made
        return handle

    def __getitem__(self, handle: int) -> T:
        """ACL can tell a null pointer. It follows any other, so a bad one stops the program here."""
        if handle in self.live:
            return self.live[handle]
        if not handle:
            raise AclError(f"the {self._kind} is a null pointer")
        if handle in self._destroyed:
            message = f"the {self._kind} was destroyed at {self._destroyed[handle].location.short}"
            raise KernelError("invalid_handle", message, "destroy it once, after its last use")
        message = f"the pointer is no {self._kind} that ACL made"
        raise KernelError("invalid_handle", message, "create it first")

    def destroy(self, handle: int) -> T:
        """Return what the handle stood for."""
        made = self[handle]
        del self.live[handle]
        self._destroyed[handle] = self._session.site
        return made
