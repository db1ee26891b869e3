"""Handing out memory to queues and buffers: what TPipe and TBufPool share, and TBufPool itself."""

from collections.abc import Sequence

from ascend_sim.arch.a2.queues import faults
from ascend_sim.arch.a2.queues.buffer import TBuf
from ascend_sim.arch.a2.queues.by_mutex import end_stage, uses_mutexes
from ascend_sim.arch.a2.queues.events import on_core
from ascend_sim.arch.a2.queues.positions import TPosition, space_of
from ascend_sim.arch.a2.queues.queue import TQueBind
from ascend_sim.arch.a2.queues.slots import Flags, Slot
from ascend_sim.common.sites import NO_SITE
from ascend_sim.hardware.units import BLOCK_BYTES, Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.leases import Lease, LeaseChange
from ascend_sim.instructions.mutexes import TakenMutexes
from ascend_sim.instructions.rules import illegal, require_field
from ascend_sim.layout.layout import round_up
from ascend_sim.layout.region import Allocation

_MOST_IN_A_POOL = 16


class BufferAllocator:
    """Gives out bytes in rising order, in whole 32 B blocks."""

    _core: Issuer
    _flags: Flags

    def __init__(self, most_buffers: int) -> None:
        self.most_buffers = most_buffers
        self._slots: list[Slot] = []

    @on_core
    def init_buffer(self, target: TQueBind | TBuf, *sizes: int | tuple[int, int]) -> bool:
        """Give a queue `num, size` or a TBuf `size`, in bytes. Or place buffers as `(address, size)`."""
        match target, sizes:
            case TBuf(), [size] if not isinstance(size, tuple):
                (slot,) = self._add_slots([self._next(target.space, size)])
                target._attach(self._core, slot, isinstance(self, TBufPool))
            case TBuf(), [tuple() as pair]:
                (slot,) = self._add_slots([self._at(target.space, *pair)])
                target._attach(self._core, slot, isinstance(self, TBufPool))
            case TQueBind(), [num, size] if not isinstance(num, tuple) and not isinstance(size, tuple):
                faults.require_buffer_count(num, self.most_buffers)
                _require_promised(target, num, size)
                allocations = [self._next(target.route.space, size) for _ in range(num)]
                target._attach(self._flags, self._add_slots(allocations), self._next_mutex)
            case TQueBind(), [tuple(), *_]:
                pairs = [pair for pair in sizes if isinstance(pair, tuple)]
                _require_promised(target, len(sizes), pairs[0][1])
                allocations = [self._at(target.route.space, *pair) for pair in pairs]
                target._attach(self._flags, self._add_slots(allocations), self._next_mutex)
            case _:
                faults.wrong_sizes()
        return True

    @on_core
    def init_buf_pool(self, pool: "TBufPool", size: int, share: "TBufPool | None" = None) -> bool:
        """Give a pool `size` bytes of its own, or the same bytes as the pool `share`."""
        for other in (pool, share or pool):
            if not isinstance(other, TBufPool):
                faults.not_a_pool(other)
        if share is None:
            allocation = self._next(pool.space, size)
            pool._attach(self._flags, allocation.start, allocation.size, self._mutexes_for(pool))
        elif share.space is not pool.space or round_up(size, BLOCK_BYTES) > share._size:
            faults.cannot_share(pool.space, size, share.space, share._size)
        else:
            pool._attach(self._flags, share._start, share._size, share._mutexes_for(pool))
        return True

    def _next(self, space: Space, size: int) -> Allocation:
        raise NotImplementedError

    def _next_mutex(self) -> int:
        return self._core.state(TakenMutexes).take()

    def _mutexes_for(self, pool: "TBufPool") -> list[int]:
        return [self._next_mutex() for _ in range(pool.most_buffers * uses_mutexes(self._core))]

    def _at(self, space: Space, address: int, size: int) -> Allocation:
        if address % BLOCK_BYTES:
            faults.not_on_a_block(space, address)
        size = blocks_within(space, size, self._core.soc.capacity(space) - address)
        return self._core.set_aside(space, address, size, is_exclusive=False)

    def _add_slots(self, allocations: Sequence[Allocation]) -> list[Slot]:
        slots = [Slot(allocation) for allocation in allocations]
        self._slots += slots
        if len(self._slots) > self.most_buffers:
            faults.too_many_buffers(self, self.most_buffers, len(self._slots))
        return slots

    def _drop_slots(self) -> None:
        for slot in self._slots:
            slot.await_free(self._flags)
            if slot.changed_at is not NO_SITE:
                self._core.emit(LeaseChange(Lease.ENDED, slot.allocation))
        self._slots = []


class TBufPool(BufferAllocator):
    """A part of UB or L1 that is handed out again for each stage of a kernel. See `init_buf_pool`."""

    def __init__(self, position: TPosition, buf_id_size: int = 4) -> None:
        require_field("a pool's number of buffers", buf_id_size, _MOST_IN_A_POOL, 1, "use several pools")
        super().__init__(buf_id_size)
        self.space = space_of(position)
        if self.space not in (Space.UB, Space.L1):
            raise illegal(f"a TBufPool lies in UB or L1, not in {self.space}")
        self._core = None  # type: ignore[assignment]
        self._start = self._size = self._used = self._mutexes_used = 0
        self._mutexes: list[int] = []

    def __str__(self) -> str:
        return f"the TBufPool in {self.space}"

    def reset(self) -> None:
        """End a stage: wait for the last users of its freed buffers, and forget its queues."""
        if self._core is not None:
            self._reset()

    def get_cur_addr(self) -> int:
        """Where its next buffer would start: for a subclass that places buffers by a rule of its own."""
        return self._start + self._used

    def set_cur_addr(self, address: int) -> None:
        """Move that place, within the pool."""
        faults.require_in_pool(address, self._start, self._size)
        self._used = address - self._start

    def get_cur_buf_size(self) -> int:
        """How many buffers it has handed out since its last reset."""
        return len(self._slots)

    @on_core
    def _reset(self) -> None:
        self._drop_slots()
        self._used = self._mutexes_used = 0
        if uses_mutexes(self._core):
            end_stage(self._core, is_whole_pipe=False)
        if self._start and not self._core.context.architecture.pools_keep_place:
            self._was_moved = True
            self._start = 0

    def _attach(self, flags: Flags, start: int, size: int, mutexes: list[int]) -> None:
        core, site = flags.core, flags.core.site()
        if self._core is None:
            core.at_exit(site, self.reset)
        self._core, self._flags = core, flags
        self._start, self._size, self._used, self._was_moved = start, size, 0, False
        self._mutexes, self._mutexes_used = mutexes, 0

    def _next_mutex(self) -> int:
        self._mutexes_used += 1
        return self._mutexes[(self._mutexes_used - 1) % len(self._mutexes)]

    def _mutexes_for(self, pool: "TBufPool") -> list[int]:
        """A pool inside it, or on the same bytes, gets those that it has not given out."""
        return self._mutexes[self._mutexes_used :] or self._mutexes

    def _next(self, space: Space, size: int) -> Allocation:
        if space is not self.space:
            faults.other_memory(self, space)
        if self._was_moved:
            faults.warn_of_moved_pool(self._core)
        size = blocks_within(space, size, self._size - self._used)
        self._used += size
        return self._core.set_aside(space, self._start + self._used - size, size, is_exclusive=False)


def blocks_within(space: Space, size: int, free: int) -> int:
    """`size` in whole blocks, if that many bytes are free."""
    require_field("a buffer's size", size, 2**32 - 1, remedy="give it in bytes")
    size = round_up(size, BLOCK_BYTES)
    if size > free:
        faults.no_room(space, size, free)
    return size


def _require_promised(queue: TQueBind, num: int, size: int) -> None:
    config = queue.config
    if config.buffer_number not in (0, num) or config.buffer_len not in (0, size):
        faults.not_as_promised(queue, config.buffer_number, config.buffer_len, num, size)
