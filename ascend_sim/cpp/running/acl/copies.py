"""Copies and memsets. They are checked and noted here, and then the header moves the bytes, in no time."""

from itertools import zip_longest
from typing import NamedTuple

from ascend_sim.checks.launch_order import Work
from ascend_sim.checks.touches import Touches
from ascend_sim.common.errors import KernelError
from ascend_sim.cpp.running.acl.allocations import AllocationCalls
from ascend_sim.cpp.running.acl.session import AclError, Session
from ascend_sim.cpp.running.acl.streams import StreamCalls
from ascend_sim.instructions.rules import require_inside
from ascend_sim.layout.dtypes import uint8
from ascend_sim.layout.layout import packed, row_major
from ascend_sim.layout.tensor import Tensor

# In the order of aclrtMemcpyKind. ACL_MEMCPY_DEFAULT leaves the direction to the pointers.
_KINDS = ("HOST_TO_HOST", "HOST_TO_DEVICE", "DEVICE_TO_HOST", "DEVICE_TO_DEVICE", "DEFAULT")


class _Rows(NamedTuple):
    """One end of a copy."""

    address: int
    width: int
    height: int
    pitch: int


class CopyCalls:
    """A call with a stream is asynchronous."""

    def __init__(self, session: Session, allocations: AllocationCalls, streams: StreamCalls) -> None:
        self._session = session
        self._allocations = allocations
        self._streams = streams

    def on_copy(
        self,
        dst: int,
        dst_pitch: int,
        src: int,
        src_pitch: int,
        width: int,
        height: int,
        kind: int,
        stream: int | None = None,
    ) -> None:
        """A plain copy is one row, and its destMax is the destination's pitch."""
        if not 0 <= kind < len(_KINDS):
            raise AclError(f"{kind} is not an aclrtMemcpyKind")
        _require_room(width, dst_pitch, "destination")
        _require_room(width, src_pitch, "source")
        if not width or not height:
            return
        if height == 1 or dst_pitch == src_pitch == width:
            dst_pitch = src_pitch = width = width * height
            height = 1
        target = self._in_gm(_Rows(dst, width, height, dst_pitch), "destination")
        source = self._in_gm(_Rows(src, width, height, src_pitch), "source")
        self._check_kind(_KINDS[kind], source, target, is_blocking=stream is None)
        self._order("copy", source, target, stream)
        for source_row, target_row in zip_longest(_rows_of(source), _rows_of(target)):
            self._follow(source_row, target_row)

    def on_memset(self, dst: int, room: int, size: int, stream: int | None = None) -> None:
        _require_room(size, room, "destination")
        if size:
            target = self._in_gm(_Rows(dst, size, 1, size), "destination")
            self._order("memset", None, target, stream)
            self._follow(None, target and _rows_of(target)[0])

    def _in_gm(self, rows: _Rows, role: str) -> Tensor | None:
        """Check that the rows lie inside their allocation. None stands for the host's memory."""
        memory = self._session.memory
        if not rows.address:
            raise AclError(f"the {role} is a null pointer")
        if not memory.holds(rows.address):
            self._allocations.require_inside_host(rows.address, (rows.height - 1) * rows.pitch + rows.width)
            return None
        allocation, offset = memory.place_of(rows.address)
        touched = Tensor(allocation, uint8, row_major(rows.height, rows.width, rows.pitch), offset)
        try:
            require_inside(touched.footprint(), allocation.size)
        except KernelError as fault:
            fault.remedy = f"check the {role}'s offset and the size, against what aclrtMalloc was asked for"
            raise
        return touched

    def _check_kind(self, kind: str, source: Tensor | None, target: Tensor | None, is_blocking: bool) -> None:
        """A blocking copy goes by its pointers, so there a wrong kind is only suspect."""
        actual = "_TO_".join("DEVICE" if end else "HOST" for end in (source, target))
        if kind not in (actual, "DEFAULT"):
            self._session.report(
                "copy_kind",
                f"the kind is ACL_MEMCPY_{kind}, and the pointers make it ACL_MEMCPY_{actual}",
                "correct the kind, or the order of the pointers: the destination comes first",
                "warning" if is_blocking else "error",
            )

    def _order(self, action: str, source: Tensor | None, target: Tensor | None, stream: int | None) -> None:
        device, site = self._session.device, self._session.site
        queue = None if stream is None else self._streams.stream(stream)
        if not device.marks:
            return
        touches = Touches(*([end.footprint()] if end else [] for end in (source, target)))
        if queue:
            device.order.enqueued(queue, Work(f"an asynchronous {action}", site, touches))
        else:
            device.order.done_by_host(Work(f"a blocking {action}", site, touches))

    def _follow(self, source: Tensor | None, target: Tensor | None) -> None:
        """Carry along what is known of the bytes: whether a kernel made them, and whether anything did."""
        device = self._session.device
        marks = device.marks
        if target:
            device.note_host_write(target, source)
            if source and source.allocation not in device.host_data:
                device.host_data.pop(target.allocation, None)
            if marks and source:
                target.write(marks.gm[target.allocation], source.read(marks.gm[source.allocation]))
            elif marks:
                marks.define(target)
        elif source:
            device.note_host_read(source)
            if marks:
                marks.check_copied_out(source, self._session.site.location, device.findings)


def _rows_of(end: Tensor | None) -> list[Tensor]:
    if end is None:
        return []
    height, width = end.shape
    starts = (end.address + end.layout(row, 0) for row in range(height))
    return [Tensor(end.allocation, uint8, packed(width), start) for start in starts]


def _require_room(size: int, room: int, role: str) -> None:
    if size > room:
        raise AclError(f"{size} bytes do not fit in the {room} that are stated for the {role}")
