"""What is odd about the bytes that one step of a chain read. Any of it may be meant, in a sound kernel."""

from collections.abc import Collection
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from ascend_sim.common.sites import Location
from ascend_sim.layout.dtypes import FLOATS, DType, dtype_name
from ascend_sim.layout.region import Allocation, Region
from ascend_sim.provenance.addresses import Accesses, Addresses, Touch
from ascend_sim.provenance.history import Effect, History, Place

Races = Collection[frozenset[str]]  # pairs of lines that the checks found unordered


class Mark(IntEnum):
    """Why a step is suspect, the strongest reason first."""

    UNWRITTEN = auto()
    STALE = auto()
    OVERWRITTEN = auto()
    MADE_NAN = auto()
    MADE_INFINITY = auto()
    OVERFLOWED = auto()  # and a later step made the infinity finite again, as 1 / x does
    OTHER_TENSOR = auto()
    PADDING = auto()

    @property
    def label(self) -> str:
        return self.name.lower()


class Suspicion(NamedTuple):
    """A mark on a step, in words, with the other lines that have a part in it."""

    mark: Mark
    text: str
    others: tuple[Location, ...] = ()


class Read(NamedTuple):
    """Some bytes as an event found them. After the last event, the reader is the host."""

    at: int
    place: Place
    region: Region  # all that it read there
    addresses: Addresses
    dtype: DType | None

    def __str__(self) -> str:
        return f"{self.region.allocation} bytes {self.addresses[0]}..{self.addresses[-1] + 1}"


class Inspector:
    """Looks at who else touched the bytes between a write and a read."""

    def __init__(self, history: History, accesses: Accesses, races: Races) -> None:
        self._events = history.events
        self._accesses = accesses
        self._races = races

    def inspect(self, read: Read, write: Touch | None) -> Suspicion | None:
        """The strongest suspicion about bytes whose last write was `write`."""
        if early := self._too_early(read, write):
            return early
        if write is None:
            return Suspicion(Mark.UNWRITTEN, f"unwritten: nothing had written {read}")
        writer = self._effect(write.at)
        if writer is None:
            return None
        return (
            self._overwritten(read, write, writer)
            or self._left_over(read, write, writer)
            or self._other_tensor(read, write, writer)
        )

    def _effect(self, at: int) -> Effect | None:
        event = self._events[at] if at < len(self._events) else None
        return event if isinstance(event, Effect) else None

    def _race(self, one: Effect, other: Effect) -> bool:
        return frozenset(str(effect.op.site.location) for effect in (one, other)) in self._races

    def _too_early(self, read: Read, write: Touch | None) -> Suspicion | None:
        """The write that was meant for the reader came after it."""
        reader = self._effect(read.at)
        following = self._accesses.writes(read.place).first_of(read.addresses, read.at)
        late = following and self._effect(following.at)
        if not reader or not late:
            return None
        was_meant = late.issued < reader.issued if late.core is reader.core else self._race(reader, late)
        if not was_meant:
            return None
        state = "stale" if write else "stale and unwritten"
        return _about(Mark.STALE, f"{state}: it read {read} before {_named(late)} wrote them", late)

    def _overwritten(self, read: Read, write: Touch, writer: Effect) -> Suspicion | None:
        reader = self._effect(read.at)
        if reader and writer.core is reader.core and writer.issued > reader.issued:
            text = f"overwritten: {_named(writer)}, which was issued after it, had already written {read}"
            return _about(Mark.OVERWRITTEN, text, writer)
        earlier = self._accesses.writes(read.place).of(read.addresses, -1, write.at)
        replaced = next(earlier, None)
        victim = replaced and self._effect(replaced.at)
        if not replaced or not victim:
            return None
        if self._is_one_tensor(replaced, read) and not self._is_one_tensor(write, read):
            how = "as another tensor"
        elif not self._is_fill(replaced.at) and self._was_lost(read, replaced, write):
            how = "before anything had read them"
        else:
            return None
        text = f"overwritten: {_named(writer)} wrote {read} over the result of {_named(victim)}, {how}"
        return _about(Mark.OVERWRITTEN, text, writer, victim)

    def _is_fill(self, at: int) -> bool:
        """Whether an effect writes a constant or stores one. Kernels clear memory and then write over it."""
        event = self._events[at]
        if not isinstance(event, Effect):
            return False
        if not event.reads:
            return not event.scalar_reads or not any(map(np.any, event.op.immediates))
        source = event.reads[0]
        before = self._accesses.writes(event.place(source.allocation)).between(
            -1, at, source.start, source.end
        )
        maker = next(before, None)
        return bool(event.op.template.transfer and maker and self._is_fill(maker.at))

    def _was_lost(self, read: Read, replaced: Touch, write: Touch) -> bool:
        """Lanes that nothing needs are overwritten all the time, so those of another layout do not count."""
        reads, whole = self._accesses.reads(read.place), replaced.region
        if next(reads.of(read.addresses, replaced.at, write.at + 1), None):
            return False
        if isinstance(read.place, Allocation) or whole.start == read.region.start != write.region.start:
            return True
        return not self._is_read(read.place, replaced, write.at + 1)

    def _is_read(self, place: Place, write: Touch, before: int) -> bool:
        near = self._accesses.reads(place).between(write.at, before, write.region.start, write.region.end)
        return any(touch.region.shared_with(write.region) for touch in near)

    def _left_over(self, read: Read, write: Touch, writer: Effect) -> Suspicion | None:
        """A later pass of the writer's line was shorter, or went where nothing reads it."""
        if isinstance(read.place, Allocation) or any(r.shared_with(write.region) for r in writer.reads):
            return None
        for touch in self._accesses.writes(read.place).between(write.at, read.at):
            newer = self._effect(touch.at)
            if not newer or newer.op.site is not writer.op.site or newer.op.name != writer.op.name:
                continue
            if touch.region.start == write.region.start and touch.region.shared_with(read.region):
                latest = f"wrote only {touch.region.size} bytes there"
            elif self._is_repeat(read, write) and not self._is_read(read.place, touch, self._accesses.end):
                latest = f"wrote {touch.region}, which nothing reads"
            else:
                continue
            text = f"stale: {read} are left from an earlier pass of {_named(writer)}; its latest {latest}"
            return _about(Mark.STALE, text, writer)
        return None

    def _is_repeat(self, read: Read, write: Touch) -> bool:
        reader = self._effect(read.at)
        earlier = self._accesses.reads(read.place).of(read.addresses, write.at, read.at)
        others = filter(None, (self._effect(touch.at) for touch in earlier))
        return reader is not None and any(other.op.site is reader.op.site for other in others)

    def _other_tensor(self, read: Read, write: Touch, writer: Effect) -> Suspicion | None:
        written_as = writer.op.tensors[writer.operand_of(write.region)].dtype
        if not self._is_one_tensor(write, read):
            how = f"another tensor, placed at {write.region.allocation.site.location.short}"
        elif read.dtype is not None and read.dtype != written_as and {read.dtype, written_as} <= set(FLOATS):
            how = f"another tensor, of {dtype_name(written_as)}, and it reads {dtype_name(read.dtype)}"
        else:
            return None
        return _about(Mark.OTHER_TENSOR, f"{_named(writer)} wrote {read} as {how}", writer)

    def _is_one_tensor(self, write: Touch, read: Read) -> bool:
        """A bare address names no tensor, and a core that writes another's memory has its own name for it."""
        written = write.region.allocation
        if written is read.region.allocation or written.owner is not None:
            return True
        instructions = (each.op.instruction for each in map(self._effect, (write.at, read.at)) if each)
        return any(each.follows_pointers or each.is_by_threads for each in instructions)


def _named(effect: Effect) -> str:
    return f"{effect.op.name} at {effect.op.site.location.short} on {effect.core.name}"


def _about(mark: Mark, text: str, *others: Effect) -> Suspicion:
    return Suspicion(mark, text, tuple(effect.op.site.location for effect in others))
