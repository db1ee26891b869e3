"""Streams and events. Work is simulated when it is enqueued, so waiting only tells the checks its order."""

from dataclasses import dataclass

from ascend_sim.cpp.running.acl.session import AclError, Handles, Session, Status
from ascend_sim.runtime.device import Event, Stream

_TIME_LINE = 0x8
_EVENT_FLAGS = 0x1 | 0x2 | _TIME_LINE
_STREAM_FLAGS = 0x1 | 0x2  # they trade the host's own time, which is not simulated
_LOWEST_PRIORITY = 7


@dataclass
class _Event:
    is_timed: bool
    recorded: Event | None = None


class StreamCalls:
    """A null stream is the default one, which is no more ordered with the others than any is."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._order = session.device.order
        self._default = session.device.create_stream()
        self._streams = Handles[Stream](session, "stream")
        self._events = Handles[_Event](session, "event")

    def stream(self, handle: int) -> Stream:
        """The stream for work that the present call enqueues."""
        stream = self._streams[handle] if handle else self._default
        stream.caller = self._session.site
        return stream

    def on_create_stream(self, priority: int = 0, flags: int = 0) -> int:
        if priority > _LOWEST_PRIORITY or flags & ~_STREAM_FLAGS:
            raise AclError(f"a stream cannot have priority {priority} and flags {flags:#x}")
        return self._streams.add(self._session.device.create_stream())

    def on_destroy_stream(self, handle: int, waits: bool) -> None:
        stream = self._streams.destroy(handle)
        if waits:
            self._wait_for(stream)

    def on_synchronize_stream(self, handle: int, timeout_ms: int = -1) -> None:
        _require_timeout(timeout_ms)
        self._wait_for(self.stream(handle))

    def on_query_stream(self, handle: int) -> int:
        """It is always found complete, and a program that has seen so has waited for it."""
        self.on_synchronize_stream(handle)
        return 0

    def on_synchronize_device(self, timeout_ms: int = -1) -> None:
        _require_timeout(timeout_ms)
        self._order.host_waits_for_all()

    def on_create_event(self, flags: int = _TIME_LINE) -> int:
        if not flags or flags & ~_EVENT_FLAGS:
            raise AclError(f"an event cannot have flags {flags:#x}")
        return self._events.add(_Event(is_timed=bool(flags & _TIME_LINE)))

    def on_destroy_event(self, handle: int) -> None:
        self._events.destroy(handle)

    def on_record_event(self, handle: int, stream: int) -> None:
        self._events[handle].recorded = self.stream(stream).record_event()

    def on_reset_event(self, handle: int, stream: int) -> None:
        self.stream(stream)
        self._events[handle].recorded = None

    def on_stream_wait_event(self, stream: int, handle: int) -> None:
        waiting = self.stream(stream)
        if recorded := self._events[handle].recorded:
            waiting.wait_event(recorded)
        else:
            message = "the event is not recorded yet, so the wait orders nothing here"
            self._session.report("unsynchronised", message, "call aclrtRecordEvent first")

    def on_synchronize_event(self, handle: int, timeout_ms: int = -1) -> None:
        _require_timeout(timeout_ms)
        if recorded := self._events[handle].recorded:
            self._order.host_waits(recorded.clock)

    def on_query_event(self, handle: int) -> bool:
        """Whether it is complete. As with a stream, seeing that is waiting for it."""
        self.on_synchronize_event(handle)
        return self._events[handle].recorded is not None

    def on_elapsed_ms(self, *handles: int) -> float:
        start, end = map(self._timed, handles)
        if not self._order.host_has_waited(start.clock | end.clock):
            message = "the time between two events is read before they are known to have happened"
            self._session.report("unsynchronised", message, "synchronize the later event or its stream first")
        return start.elapsed_us(end) / 1000

    def _timed(self, handle: int) -> Event:
        event = self._events[handle]
        if event.recorded is None or not event.is_timed:
            reason = "is not recorded" if event.is_timed else "was made without ACL_EVENT_TIME_LINE"
            raise AclError(f"an event {reason}", Status.ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID)
        return event.recorded

    def _wait_for(self, stream: Stream) -> None:
        self._order.host_waits(self._order.clock_of(stream))


def _require_timeout(timeout_ms: int) -> None:
    if timeout_ms < -1:
        raise AclError(f"a timeout is in milliseconds, or -1 for none, and not {timeout_ms}")
