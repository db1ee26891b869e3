"""Finds the family that answers a call, and turns its outcome into a status and results."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from ascend_sim.cpp.running.acl.aclnn_objects import AclnnObjects
from ascend_sim.cpp.running.acl.allocations import AllocationCalls
from ascend_sim.cpp.running.acl.copies import CopyCalls
from ascend_sim.cpp.running.acl.devices import DeviceCalls
from ascend_sim.cpp.running.acl.pinned import PinnedCalls
from ascend_sim.cpp.running.acl.platform import PlatformCalls
from ascend_sim.cpp.running.acl.session import AclError, Session
from ascend_sim.cpp.running.acl.streams import StreamCalls

_MOST_RESULTS = 4  # a refused call's results are all 0, and the headers may read them


class AclCalls:
    """All of ACL, for one run of a program."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.devices = DeviceCalls(session)
        self.streams = StreamCalls(session, self.devices)
        allocations, pinned = AllocationCalls(session, self.devices), PinnedCalls(session)
        copies = CopyCalls(session, self.devices, pinned, self.streams)
        self.aclnn_objects, platform = AclnnObjects(session), PlatformCalls(session)
        self._runtime = (
            self.devices,
            self.streams,
            allocations,
            pinned,
            copies,
            platform,
            self.aclnn_objects,
        )

    def find(self, name: str) -> Callable[..., Any] | None:
        """The method for a call, if it is one of ACL's."""
        return _method_of(self._runtime, name) or _method_of(self._operators, name)

    def answer(self, method: Callable[..., Any], arguments: Sequence[Any]) -> tuple[Any, ...] | str:
        """The status and then the results; or text, which cannot fail."""
        try:
            result = method(*arguments)
        except AclError as error:
            self._session.refused(error)
            return error.status, *[0] * _MOST_RESULTS
        if isinstance(result, str):
            return result
        return (0, *result) if isinstance(result, tuple) else (0, result or 0)

    @cached_property
    def _operators(self) -> tuple[object, ...]:
        # They bring in the built-in kernels, which would slow the start of every other program.
        from ascend_sim.cpp.running.acl.single_ops import SingleOpCalls
        from ascend_sim.cpp.running.acl.two_phase_ops import TwoPhaseCalls

        session, streams = self._session, self.streams
        return SingleOpCalls(session, streams), TwoPhaseCalls(session, streams, self.aclnn_objects)


def _method_of(families: Sequence[object], name: str) -> Callable[..., Any] | None:
    return next(filter(None, (getattr(family, f"on_{name}", None) for family in families)), None)
