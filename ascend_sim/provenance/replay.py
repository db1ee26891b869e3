"""Applies a history's effects again, without the engine or the kernel, and takes them back."""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.soc import Soc
from ascend_sim.instructions.footprint import Bytes
from ascend_sim.layout.layout import round_up
from ascend_sim.layout.memory import POISON
from ascend_sim.layout.region import Allocation, Region
from ascend_sim.layout.scattered import Scattered
from ascend_sim.provenance.addresses import Addresses
from ascend_sim.provenance.history import Effect, History, HostCopy, Place

_MOST_UNDO_BYTES = 2**29


class Places(dict[Place, np.ndarray]):
    """A byte for each byte of every place, which is `fill` at first, unless the place starts zeroed."""

    def __init__(self, soc: Soc, fill: int = 0) -> None:
        self._soc = soc
        self._fill = fill

    def __missing__(self, place: Place) -> np.ndarray:
        if isinstance(place, Allocation):
            size, fill = round_up(place.size + place.padding, 64), 0 if place.starts_zeroed else self._fill
        else:
            size, fill = self._soc.capacity(place[1]), self._fill
        data = self[place] = np.full(size, fill, np.uint8) if fill else np.zeros(size, np.uint8)
        return data

    def view(self, event: Effect | HostCopy, region: Region) -> np.ndarray:
        """The bytes of one of an event's regions."""
        return region.view(self[event.place(region.allocation)])

    def operands(self, effect: Effect) -> list[Bytes]:
        """What an instruction's `execute` and `spread` take."""
        return [self[effect.place(tensor.allocation)][tensor.address :] for tensor in effect.op.tensors]


def events_behind(
    history: History, gm: Iterable[tuple[Allocation, Addresses]] = (), effects: Iterable[int] = ()
) -> list[int]:
    """In order, the events that a replay needs to give these last bytes of GM, and these effects."""
    needed, chosen = Places(history.soc), set(effects)
    for allocation, addresses in gm:
        needed[allocation][addresses] = 1

    def is_needed(event: Effect | HostCopy, write: Region) -> bool:
        return event.place(write.allocation) in needed and bool(needed.view(event, write).any())

    for at in reversed(range(len(history.events))):
        event = history.events[at]
        if at in chosen or any(is_needed(event, write) for write in event.writes):
            chosen.add(at)
            for write in event.writes:
                if not isinstance(write, Scattered):  # whose view has bytes that it leaves alone
                    needed.view(event, write)[...] = 0
            for read in event.reads:
                needed.view(event, read)[...] = 1
            if isinstance(event, Effect):
                chosen.update(event.scalar_reads)
    return sorted(chosen)


class Replay:
    """`values` is memory as it stands after the events applied so far."""

    def __init__(self, history: History) -> None:
        self.values = Places(history.soc, POISON)
        self._events = history.events
        self._undo: deque[list[tuple[np.ndarray, np.ndarray]]] = deque()
        self._undo_bytes = 0

    @np.errstate(all="ignore")
    def apply(self, at: int, undoable: bool = False) -> None:
        event = self._events[at]
        if undoable:
            self._keep([self.values.view(event, write) for write in event.writes])
        if isinstance(event, HostCopy):
            self.values.view(event, event.writes[0])[...] = event.data
        elif event.writes:
            with suppress(KernelError):  # the run has reported it
                event.op.instruction.execute(*self.values.operands(event), *event.op.immediates)

    @property
    def can_undo(self) -> bool:
        """False at the start, and before the part of a long replay that is kept."""
        return bool(self._undo)

    def undo(self) -> None:
        """Take the latest event back."""
        for view, old in self._undo.pop():
            view[...] = old

    def _keep(self, views: list[np.ndarray]) -> None:
        self._undo.append([(view, view.copy()) for view in views])
        self._undo_bytes += sum(view.size for view in views)
        while self._undo_bytes > _MOST_UNDO_BYTES and len(self._undo) > 1:
            self._undo_bytes -= sum(old.size for _, old in self._undo.popleft())
