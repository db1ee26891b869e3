"""Streams and events. Work is simulated when it is enqueued, so waiting only tells the checks its order."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

from ascend_sim.checks.launch_order import StreamClock
from ascend_sim.common.errors import KernelError
from ascend_sim.cpp.running.acl.devices import DeviceCalls
from ascend_sim.cpp.running.acl.session import AclError, Handles, Session, Status
from ascend_sim.runtime.device import Event, Stream

_SYNC = 0x1 | 0x4  # a stream may wait for an event with either
_TIME_LINE = 0x8
_EVENT_FLAGS = _SYNC | 0x2 | _TIME_LINE
_SPECIAL_EVENTS = (0x10, 0x20, 0x40)  # for the device's own use, for graphs, and for other processes
# Streams for graphs and for the device's own use. The other flags only trade the host's time.
_SPECIAL_STREAMS = 0x4 | 0x10 | 0x20
_MOST_NOT_READY = 100  # answers to one line, after which even work that is new each time is complete


@dataclass
class _Event:
    flags: int
    is_extended: bool  # from aclrtCreateEventExWithFlag: it is recorded again with no reset between
    recorded: Event | None = None


class StreamCalls:
    """A null stream is its context's default one, which is no more ordered with the others than any is."""

    def __init__(self, session: Session, devices: DeviceCalls) -> None:
        self._session = session
        self._devices = devices
        self._order = session.device.order
        self._defaults: dict[int, Stream] = defaultdict(session.device.create_stream)
        self._streams = Handles[Stream](session, "stream")
        self._events = Handles[_Event](session, "event")
        # By the line that asks and the handle: the work that it was last told is not ready, and how often.
        self._not_ready: dict[Hashable, StreamClock] = {}
        self._times_not_ready: Counter[Hashable] = Counter()

    def stream(self, handle: int) -> Stream:
        """The stream for work that the present call enqueues."""
        stream = self._streams[handle] if handle else self._defaults[self._devices.current]
        stream.caller = self._session.site
        return stream

    def wait_for(self, stream: Stream) -> None:
        self._order.host_waits(self._order.clock_of(stream))

    def on_create_stream(self, flags: int = 0) -> int:
        """ACL clips any priority to its range, and here none has an effect."""
        self._devices.expect_context()
        if flags & _SPECIAL_STREAMS:
            raise KernelError("not_simulated", f"a stream with flags {flags:#x} is not simulated")
        return self._streams.add(self._session.device.create_stream())

    def on_destroy_stream(self, handle: int, waits: bool) -> None:
        stream = self._streams.destroy(handle)
        if waits:
            self.wait_for(stream)

    def on_synchronize_stream(self, handle: int, timeout_ms: int = -1) -> None:
        _require_timeout(timeout_ms)
        self.wait_for(self.stream(handle))

    def on_query_stream(self, handle: int) -> bool:
        """Whether it is not ready."""
        return not self._is_complete(handle, self._order.clock_of(self.stream(handle)))

    def on_synchronize_device(self, timeout_ms: int = -1) -> None:
        _require_timeout(timeout_ms)
        self._order.host_waits_for_all()

    def on_create_event(self, flags: int = _EVENT_FLAGS, is_extended: bool = False) -> int:
        if flags in _SPECIAL_EVENTS:
            raise KernelError("not_simulated", f"an event with flag {flags:#x} is not simulated")
        if not flags or flags & ~_EVENT_FLAGS:
            raise AclError(f"an event cannot have flags {flags:#x}", Status.ACL_ERROR_RT_PARAM_INVALID)
        return self._events.add(_Event(flags, is_extended))

    def on_destroy_event(self, handle: int) -> None:
        self._events.destroy(handle)

    def on_record_event(self, handle: int, stream: int) -> None:
        self._events[handle].recorded = self.stream(stream).record_event()

    def on_reset_event(self, handle: int, stream: int) -> None:
        self.stream(stream)
        event = self._for_streams(handle)
        if event.is_extended:
            reason = "an event from aclrtCreateEventExWithFlag is not reset"
            raise AclError(reason, Status.ACL_ERROR_RT_FEATURE_NOT_SUPPORT)
        event.recorded = None

    def on_stream_wait_event(self, stream: int, handle: int) -> None:
        waiting, event = self.stream(stream), self._for_streams(handle)
        if event.recorded:
            waiting.wait_event(event.recorded)
        elif not event.is_extended:
            message = "the event is not recorded yet, so the wait orders nothing here"
            self._session.report("unsynchronised", message, "call aclrtRecordEvent first")

    def on_synchronize_event(self, handle: int, timeout_ms: int = -1) -> None:
        _require_timeout(timeout_ms)
        if recorded := self._events[handle].recorded:
            self._order.host_waits(recorded.clock)

    def on_query_event(self, handle: int) -> bool:
        """Whether it is complete."""
        recorded = self._events[handle].recorded
        return recorded is not None and self._is_complete(handle, recorded.clock)

    def on_elapsed_ms(self, *handles: int) -> float:
        start, end = map(self._timed, handles)
        if not self._order.host_has_waited(start.clock | end.clock):
            message = "the time between two events is read before they are known to have happened"
            self._session.report("unsynchronised", message, "synchronize the later event or its stream first")
        return start.elapsed_us(end) / 1000

    def _is_complete(self, handle: int, clock: StreamClock) -> bool:
        """Work is not ready at first, as on a chip. So only a line that asks again has waited for it."""
        if self._order.host_has_waited(clock):
            return True
        at = self._session.site.location
        asker = (handle, str(at), *map(str, at.stack))
        if self._not_ready.get(asker) != clock and self._times_not_ready[asker] < _MOST_NOT_READY:
            self._not_ready[asker] = clock
            self._times_not_ready[asker] += 1
            return False
        del self._not_ready[asker], self._times_not_ready[asker]
        self._order.host_waits(clock)
        return True

    def _for_streams(self, handle: int) -> _Event:
        event = self._events[handle]
        if not event.flags & _SYNC:
            reason = "the event was made without ACL_EVENT_SYNC, so a stream cannot wait for it or reset it"
            raise AclError(reason, Status.ACL_ERROR_RT_FEATURE_NOT_SUPPORT)
        return event

    def _timed(self, handle: int) -> Event:
        event = self._events[handle]
        if event.recorded is None:
            raise AclError("an event is not recorded", Status.ACL_ERROR_RT_INTERNAL_ERROR)
        if not event.flags & _TIME_LINE:
            reason = "an event was made without ACL_EVENT_TIME_LINE"
            raise AclError(reason, Status.ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID)
        return event.recorded


def _require_timeout(timeout_ms: int) -> None:
    if timeout_ms <= 0 and timeout_ms != -1:
        reason = f"a timeout is a positive number of milliseconds, or -1 for none, and not {timeout_ms}"
        raise AclError(reason, Status.ACL_ERROR_RT_PARAM_INVALID)
