"""TQueBind and TQue, which pass buffers from one pipe to the next, and TQueSync."""

from collections import deque
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np

from ascend_sim.arch.a2.queues import faults
from ascend_sim.arch.a2.queues.by_mutex import MutexOrder, Stages, uses_mutexes
from ascend_sim.arch.a2.queues.events import on_core
from ascend_sim.arch.a2.queues.positions import ENDS, TPosition, event_of_stage, route_between
from ascend_sim.arch.a2.queues.slots import Flags, Slot, TBufState
from ascend_sim.arch.a2.system.sync import set_flag, wait_flag
from ascend_sim.arch.a2.table import struct
from ascend_sim.hardware.units import HardEvent, Pipe
from ascend_sim.instructions.calls import U32
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.leases import Lease, LeaseChange, Queue
from ascend_sim.instructions.rules import illegal, require_field
from ascend_sim.layout.dtypes import DType
from ascend_sim.layout.tensor import Tensor

_FREE, _OCCUPIED, _ENQUE, _DEQUE = TBufState


@struct(constructors=[])
class TQueConfig(NamedTuple):
    """What a queue is promised. The length and number are held against `init_buffer`, if not 0.

    Two consumers get a mutex each, on a core whose queues have those. The other fields change nothing.
    """

    nd2nz: bool = False
    nz2nd: bool = False
    scm_block_group: bool = False
    buffer_len: U32 = 0
    buffer_number: U32 = 0
    consumer_size: U32 = 0
    consumer: Annotated[tuple[TPosition, ...], "TPosition[8]"] = ()
    enable_static_evt_id: bool = False
    enable_loop_queue: bool = False


class TQueBind:
    """A queue whose buffers are filled from `src` and used at `dst`. Give it memory with `init_buffer`.

    `depth` is how many tensors may be enqueued at once. With 0 there is no order to keep: each buffer
    has events of its own, and `de_que` takes the tensor.
    """

    def __init__(
        self, src: TPosition, dst: TPosition, depth: int = 1, config: TQueConfig | None = None
    ) -> None:
        require_field("a queue's depth", depth, 255, remedy="use the number of its buffers")
        if dst == TPosition.TSCM:
            raise illegal("a TSCM queue serves the high-level Matmul, which only C++ has", "use A1 or B1")
        self.depth = depth
        self.config = config or TQueConfig()
        self._name = f"the queue from {TPosition(src).name} to {TPosition(dst).name}"
        self.route = route_between(src, dst)
        self.stages = Stages(self.route.filled, dst, tuple(self.config.consumer[: self.config.consumer_size]))
        self._by_mutex: MutexOrder | None = None
        self._slots: list[Slot] = []
        self._enqueued: deque[tuple[Slot, DType]] = deque()
        self._cursor = 0
        self._core: Issuer = None  # type: ignore[assignment]

    def __str__(self) -> str:
        return self._name

    @on_core
    def alloc_tensor(self, dtype: DType) -> Tensor:
        """Take the next idle buffer. The pipe that fills it waits for the buffer's last user."""
        slot = self._next_idle()
        if self._by_mutex is not None:
            self._by_mutex.alloc(slot)
        elif self.depth:
            slot.await_free(self._flags)
        elif slot.freed:
            self._flags.wait(slot.freed)
        self._change(slot, _OCCUPIED, Lease.TAKEN)
        return slot.tensor(dtype)

    @on_core
    def en_que(self, tensor: Tensor, src: TPosition | None = None, dst: TPosition | None = None) -> bool:
        """Pass on a filled tensor. `src` and `dst` choose another event, for a buffer used in stages."""
        slot = self._slot_of(tensor)
        if self._by_mutex is not None:
            self._by_mutex.en_que(slot, src, dst)
            slot.dtype = tensor.dtype
            return True
        if slot.state is _FREE:
            faults.enqueued_after_free(slot.changed_at)
        if slot.state is _ENQUE:
            faults.enqueued_twice(self)
        if self.depth:
            if len(self._enqueued) == self.depth:
                faults.full(self, self.depth)
            slot.filled = self._flags.take(self._event(src, dst))
            self._enqueued.append((slot, tensor.dtype))
        elif src is not None:
            self._require_depth("en_que")
        assert slot.filled
        self._flags.set(slot.filled)
        slot.state = _ENQUE
        return True

    @on_core
    def de_que(
        self, dtype: DType | Tensor | None = None, src: TPosition | None = None, dst: TPosition | None = None
    ) -> Tensor:
        """The oldest tensor, by default in the type it was enqueued with. Its user waits until it is filled.

        At depth 0, give the tensor itself.
        """
        if isinstance(dtype, Tensor):
            return self._de_que_in_place(dtype)
        self._require_depth("de_que")
        if self._by_mutex is not None:
            slot = self._by_mutex.de_que(None, src, dst)
            return slot.tensor(np.dtype(slot.dtype if dtype is None else dtype))
        if not self._enqueued:
            faults.empty(self)
        slot, enqueued_as = self._enqueued.popleft()
        assert slot.filled
        if (event := self._event(src, dst)) is not slot.filled.event:
            faults.other_event(event, slot.filled.event)
        self._flags.wait(slot.filled)
        self._flags.release(slot.filled)
        slot.state, slot.filled = _DEQUE, None
        return slot.tensor(enqueued_as if dtype is None else dtype)

    @on_core
    def free_tensor(self, tensor: Tensor) -> None:
        """Give a buffer back. Its next filling waits for the work on it that was issued so far."""
        slot = self._slot_of(tensor)
        if self._by_mutex is not None:
            self._by_mutex.free(slot)
        elif slot.state is _FREE:
            faults.freed_twice(slot.changed_at)
        elif slot.state is _ENQUE:
            faults.freed_while_enqueued(self)
        else:
            slot.freed = self._flags.set(slot.freed or self._flags.take(self.route.freed))
        self._change(slot, _FREE, Lease.FREED)

    @on_core
    def free_all_event(self) -> None:
        """Wait for the last users of the freed buffers, so that other queues can have their event ids."""
        self._require_depth("free_all_event")
        if self._enqueued:
            faults.not_empty(self)
        for slot in self._slots:
            slot.await_free(self._flags)

    @on_core
    def get_tensor_count_in_que(self) -> int:
        """How many tensors are enqueued."""
        self._require_depth("get_tensor_count_in_que")
        return len(self._by_mutex or self._enqueued)

    def vacant_in_que(self) -> bool:
        """Whether `en_que` would find room."""
        return self.get_tensor_count_in_que() < self.depth

    def has_tensor_in_que(self) -> bool:
        """Whether `de_que` would find a tensor."""
        return self.get_tensor_count_in_que() > 0

    @on_core
    def has_idle_buffer(self) -> bool:
        """Whether `alloc_tensor` would find a buffer."""
        self._require_depth("has_idle_buffer")
        return any(slot.state is _FREE for slot in self._slots)

    @on_core
    def get_state(self, tensor: Tensor) -> TBufState:
        """How far the tensor's buffer has come."""
        return self._slot_of(tensor).state

    def _attach(self, flags: Flags, slots: list[Slot], next_mutex: Callable[[], int]) -> None:
        self._core, self._flags, self._slots, self._cursor = flags.core, flags, slots, 0
        self._enqueued.clear()
        if uses_mutexes(flags.core):
            self._by_mutex = MutexOrder(flags.core, self._name, self.stages, self.depth)
            for slot in slots:
                slot.mutexes = tuple(next_mutex() for _ in self.stages.last_users())
        elif not self.depth:
            for slot in slots:
                slot.filled = flags.take(self.route.filled)
                slot.freed = flags.set(flags.take(self.route.freed))

    def _next_idle(self) -> Slot:
        for _ in self._slots:
            slot = self._slots[self._cursor]
            self._cursor = (self._cursor + 1) % len(self._slots)
            if slot.state is _FREE:
                return slot
        return faults.never_freed(self, *(slot.changed_at for slot in self._slots))

    def _de_que_in_place(self, tensor: Tensor) -> Tensor:
        if self.depth:
            faults.needs_no_depth(self, self.depth)
        slot = self._slot_of(tensor)
        if self._by_mutex is not None:
            self._by_mutex.de_que(slot, None, None)
            return tensor
        if slot.state is not _ENQUE or not slot.filled:
            faults.not_enqueued(self)
        self._flags.wait(slot.filled)
        slot.state = _DEQUE
        return tensor

    def _change(self, slot: Slot, state: TBufState, lease: Lease) -> None:
        slot.state, slot.changed_at = state, self._core.site()
        self._core.emit(LeaseChange(lease, slot.allocation, self._for_checks))

    @cached_property
    def _for_checks(self) -> Queue:
        return Queue(self._name, self.route.filled)

    def _event(self, src: TPosition | None, dst: TPosition | None) -> HardEvent:
        return self.route.filled if src is None and dst is None else event_of_stage(src, dst)

    def _slot_of(self, tensor: Tensor) -> Slot:
        """Empty buffers share an address. Of those it is one that the kernel has in hand, if any."""
        found = None
        for slot in self._slots:
            if slot.holds(tensor):
                if slot.state is not _FREE and slot.state is not _ENQUE:
                    return slot
                found = slot if found is None or found.state is _FREE else found
        return found or faults.foreign_tensor(self, tensor)

    def _require_depth(self, method: str) -> None:
        if not self.depth:
            faults.needs_depth(self, method)


class TQue(TQueBind):
    """The usual queue: VECIN for what is loaded into UB, VECOUT for what is stored, A1 to CO1 for a cube."""

    def __init__(self, position: TPosition, depth: int = 1, config: TQueConfig | None = None) -> None:
        if position not in ENDS:
            raise illegal(f"this chip has no TQue at {TPosition(position).name}")
        super().__init__(*ENDS[position], depth, config)
        self._name = f"the {TPosition(position).name} queue"


class TQueSync:
    """The event from pipe `src` to pipe `dst`, for code that names pipes rather than events."""

    def __init__(self, core: Issuer, src: Pipe, dst: Pipe) -> None:
        if f"{src}_{dst}" not in HardEvent.__members__:
            raise illegal(f"this chip has no event from pipe {src} to pipe {dst}")
        self._core = core
        self._event = HardEvent(f"{src}_{dst}")

    def set_flag(self, event_id: int) -> None:
        """As the core's `set_flag`."""
        set_flag(self._core, self._event, event_id)

    def wait_flag(self, event_id: int) -> None:
        """As the core's `wait_flag`."""
        wait_flag(self._core, self._event, event_id)
