"""The buffers that a TPipe hands out, and the flags that travel with them."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ascend_sim.arch.a2.queues.events import events_between, return_event_id, take_event_id
from ascend_sim.common.sites import NO_SITE, Site
from ascend_sim.hardware.units import HardEvent
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.sync import SetFlag, WaitFlag
from ascend_sim.layout.dtypes import DType, bits_of
from ascend_sim.layout.layout import packed
from ascend_sim.layout.region import Allocation
from ascend_sim.layout.tensor import Tensor


class TBufState(IntEnum):
    """How far a queue's buffer has come."""

    FREE = 0
    OCCUPIED = 1
    ENQUE = 2
    DEQUE = 3


class Flag(NamedTuple):
    """One id of one event."""

    event: HardEvent
    event_id: int


class Flags:
    """The flags of one TPipe. As in a mixed kernel's build, a core skips those of the other kind."""

    def __init__(self, core: Issuer) -> None:
        self.core = core
        self._own_events = events_between(core.context.architecture.pipes[core.kind])
        self._taken: set[Flag] = set()

    def take(self, event: HardEvent) -> Flag:
        """Draw an id from the core's pool."""
        flag = Flag(event, take_event_id(self.core, event))
        self._taken.add(flag)
        return flag

    def release(self, flag: Flag) -> None:
        """Return an id to the core's pool."""
        return_event_id(self.core, *flag)
        self._taken.discard(flag)

    def release_all(self) -> None:
        """Return every id that was drawn here."""
        for flag in list(self._taken):
            self.release(flag)

    def set(self, flag: Flag) -> Flag:
        """Issue the flag's set, and return the flag."""
        if flag.event in self._own_events:
            self.core.emit(SetFlag(*flag))
        return flag

    def wait(self, flag: Flag) -> None:
        """Issue the flag's wait."""
        if flag.event in self._own_events:
            self.core.emit(WaitFlag(*flag))


@dataclass(eq=False)
class Slot:
    """One buffer of a queue, or a TBuf's only one."""

    allocation: Allocation
    state: TBufState = TBufState.FREE
    changed_at: Site = NO_SITE  # the line that last allocated or freed it
    filled: Flag | None = None
    freed: Flag | None = None
    mutexes: tuple[int, ...] = ()  # in place of those, on a core whose queues have them
    dtype: DType | None = None  # that it was last enqueued as, on such a core

    def tensor(self, dtype: DType) -> Tensor:
        """All of it, as a vector."""
        allocation, dtype = self.allocation, np.dtype(dtype)
        return Tensor(allocation, dtype, packed(allocation.size * 8 // bits_of(dtype)), allocation.start)

    def holds(self, tensor: Tensor) -> bool:
        """Whether the tensor starts in it."""
        own = self.allocation
        return tensor.allocation.space is own.space and 0 <= tensor.address - own.start < max(own.size, 1)

    def await_free(self, flags: Flags) -> None:
        """Wait for its last user, if it is free and nothing has done so yet."""
        if self.freed and self.state is TBufState.FREE:
            flags.wait(self.freed)
            flags.release(self.freed)
            self.freed = None
