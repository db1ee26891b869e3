"""Synchronisation that a kernel makes itself: one core stores a flag in GM, and another polls it.

A poll is known by what it does. Its fetches race with the flag's store, so a launch with such races is run
again, and there the fetches get the old bytes, as they might on a chip. A poll then fetches more often than
it did. What it gets in the end orders it after all that the flag's writer knew to be complete.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count, takewhile

import numpy as np

from ascend_sim.checks.address_index import AddressIndex
from ascend_sim.checks.clocks import PROGRAM, CoreClocks, VectorClock
from ascend_sim.checks.history import Access
from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.engine.observer import CacheTraffic, CoreId
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.base import Action
from ascend_sim.instructions.op import Op
from ascend_sim.instructions.scalar import Spin
from ascend_sim.instructions.scalar_loops import Borrow
from ascend_sim.layout.dtypes import DType
from ascend_sim.layout.memory import Memory
from ascend_sim.layout.region import Allocation, Region

Fetch = tuple[int, Region]  # a core's number, and bytes that it takes from GM: a copy's, or a cache line
_UB = Space.UB
_LARGEST_FLAG = 4096  # bytes in one store


class Fetches:
    """How often each core fetches the same bytes, and the races that polls might explain."""

    def __init__(self, line_bytes: int) -> None:
        self.line_bytes = line_bytes
        self.counts: dict[Fetch, int] = defaultdict(int)
        self._raced: dict[CoreId | None, set[Region]] = defaultdict(set)  # stores, by the core that copied
        self._reading_tiles: set[CoreId] = set()

    def copied(self, core: CoreId, op: Op) -> None:
        """A load from GM."""
        if op.template.extents[0].space is _UB:
            self.counts[core.number, op.gm_tile()] += 1

    def accessed(self, core: CoreId, op: Op, traffic: CacheTraffic) -> None:
        """A scalar access."""
        if op.template.in_gm:
            for fetched in self.of_access(op, traffic):
                self.counts[core.number, fetched] += 1
        elif op.reads:
            self._reading_tiles.add(core)

    def of_access(self, op: Op, traffic: CacheTraffic) -> list[Region]:
        """The bytes that a scalar access takes from GM itself."""
        if op.instruction.bypasses_cache:
            return list(op.reads)
        return [self.line(op.tensors[0].allocation, line) for line in traffic.filled]

    def line(self, allocation: Allocation, number: int) -> Region:
        return Region(allocation, number * self.line_bytes, (number + 1) * self.line_bytes, self.line_bytes)

    def raced(self, one: Access, other: Access) -> None:
        """Nothing orders these two, which share bytes."""
        read, write = (other, one) if one.is_write else (one, other)
        if not read.is_write and read.core is not write.core and write.region.size <= _LARGEST_FLAG:
            self._raced[None if read.op.action is Action.ACCESS else read.core].add(write.region)

    def suspects(self) -> set[Region]:
        """The stores that may be flags. What a core copies can steer it only if its scalar unit reads UB."""
        return set().union(*(self._raced.get(core, ()) for core in (None, *self._reading_tiles)))


@dataclass(eq=False)
class _Post:
    """A store that may be a flag."""

    order: int
    writer: CoreId
    known: VectorClock
    lane: int
    count: int
    region: Region
    before: np.ndarray
    added: np.ndarray | None = None  # by an atomic add
    # A copy's end does not show that its pipe's earlier ones have ended, so no clock can stand for it.
    seen_at: dict[CoreId, int] = field(default_factory=dict)

    def is_before(self, core: CoreId, clock: VectorClock) -> bool:
        if self.count <= clock.knows(core, self.writer, self.lane):
            return True
        return any(at <= clock.knows(core, seer, PROGRAM) for seer, at in self.seen_at.items())


class Polls:
    """Follows the suspects of a launch's `first` run through another, beside its checks and its values.

    Unless the polls are `confirmed` already, that run is a trial: every fetch is taken for a poll's, and
    gets no news until it has been made more often than in the first run.
    """

    def __init__(
        self,
        first: Fetches,
        confirmed: Collection[Fetch] | None = None,
    ) -> None:
        self.confirmed = set(confirmed or ())
        self._first = first
        self._is_trial = confirmed is None
        self._clocks: dict[CoreId, CoreClocks] = {}
        self._presumed: set[Fetch] = set()
        self._counts: Counter[Fetch] = Counter()
        self._flags: dict[Allocation, AddressIndex[Region]] = defaultdict(AddressIndex)
        for flag in first.suspects():
            self._flags[flag.allocation].add(flag.start, flag.end, flag)
        self._order = count()
        self._unchanged: set[Region] = set()
        self._posts: dict[tuple[CoreId, int, Region], list[_Post]] = {}
        self._index: dict[Allocation, AddressIndex[list[_Post]]] = defaultdict(AddressIndex)
        self._copied: dict[tuple[CoreId, int, int], _Post] = {}  # by the writer, its lane and its count
        self._under_way: dict[tuple[CoreId, Op], deque[tuple[VectorClock, int]]] = defaultdict(deque)
        self._unread: dict[CoreId, list[tuple[int, int, list[_Post]]]] = defaultdict(list)

    @property
    def are_all_confirmed(self) -> bool:
        """Whether every fetch that was taken for a poll's has turned out to be one."""
        return self._presumed <= self.confirmed

    def explain(self, race: Diagnostic) -> None:
        """Add to a race's remedy if its store changed nothing, as when the last launch left a flag up."""
        for flag in self._unchanged:
            if race.buffer == str(flag.allocation) and flag.start <= (race.byte_range or (-1,))[0] < flag.end:
                cause = "the store leaves these bytes as they were, so a loop that polls them does not wait"
                race.remedy = f"{cause}: lower a flag after each use. Otherwise {race.remedy}"
                return

    def follow(self, clocks: CoreClocks) -> None:
        """Call it before a core's first effect."""
        self._clocks[clocks.core] = clocks

    def ran(self, clocks: CoreClocks, op: Op) -> None:
        """Call it before the op is checked. The scalar unit's clock may advance."""
        core = clocks.core
        if op.template.transfer:
            if self._has_flags(op.gm_tile()):
                self._under_way[core, op].append((clocks.of_pipe[op.pipe], clocks.counts[op.pipe]))
        elif type(op.instruction) is Spin and self._is_trial:
            spun = (x for x in self._counts if x[0] == core.number)
            self.confirmed.update(x for x in spun if any(map(x[1].shared_with, op.instruction.polled)))
        elif op.action is Action.ACCESS and op.reads:
            self._take_in(clocks)

    def excuses(self, earlier: Access, later: Access) -> bool:
        """Whether a poll explains two accesses that no clock orders."""
        post = self._copied.get((earlier.core, earlier.lane, earlier.count))
        if post and post.is_before(later.core, later.clock):
            return True
        read, write = (later, earlier) if earlier.is_write else (earlier, later)
        is_own = read.core is write.core and not write.op.template.atomic
        if (
            read.is_write
            or is_own
            or not (self._has_flags(write.region) and read.region.shared_with(write.region))
        ):
            return False
        taken = [read.region]
        if read.op.action is Action.ACCESS and not read.op.instruction.bypasses_cache:
            lines = read.region.line_list(self._first.line_bytes)
            taken = [self._first.line(read.region.allocation, line) for line in lines]
        return all(self._is_poll((read.core.number, x)) for x in taken if x.shared_with(write.region))

    @contextmanager
    def around(self, core: CoreId, op: Op | None, traffic: CacheTraffic, memory: Memory) -> Iterator[None]:
        """An effect is applied inside this. `op` is None for the write-back at a core's end."""
        if op and op.template.transfer:
            if not self._has_flags(op.gm_tile()):
                yield
                return
            (clock, number), lane = self._under_way[core, op].popleft(), op.template.lane
            fetched, stored = ([], [op.gm_tile()]) if op.template.is_store else ([op.gm_tile()], [])
        else:
            clocks, lane = self._clocks[core], PROGRAM
            number = clocks.counts[PROGRAM] + 1  # the checks have not counted this access yet
            clock = clocks.of_pipe[Pipe.S].advanced(PROGRAM, number)
            fetched = self._first.of_access(op, traffic) if op and op.template.in_gm else []
            stored = [self._first.line(at, x) for at, lines in traffic.written_back.items() for x in lines]
            if op and op.instruction.bypasses_cache and op.writes:
                stored, clock = list(op.writes), clock.advanced(Pipe.S, number)
            elif op and type(op.instruction) is Borrow:
                self._keep_back_flags(op)
        posts = [
            _Post(next(self._order), core, clock, lane, number, x, x.view(memory[x.allocation]).copy())
            for x in stored
            if x.size <= _LARGEST_FLAG and self._has_flags(x)
        ]
        withheld = []
        for taken in filter(self._has_flags, fetched):
            self._counts[core.number, taken] += 1
            if op and op.reads:
                withheld += self._fetch(core, clock, lane, number, taken, memory[taken.allocation])
        yield
        for view, present in reversed(withheld):
            view[...] = present
        for post in posts:
            is_add = op is not None and op.template.atomic == "add"
            self._post(post, memory[post.region.allocation], op.tensors[0].dtype if op and is_add else None)

    def _is_poll(self, fetch: Fetch) -> bool:
        if self._is_trial:
            self._presumed.add(fetch)
        return self._is_trial or fetch in self.confirmed

    def _has_flags(self, touched: Region) -> bool:
        return bool(self._flags_in(touched))

    def _flags_in(self, touched: Region) -> list[Region]:
        """Those that are in it, or in its cache lines."""
        index, line = self._flags.get(touched.allocation), self._first.line_bytes
        start, end = touched.start // line * line, -(-touched.end // line) * line
        return [x for x in index.near(start, end) if x.start < end and start < x.end] if index else []

    def _keep_back_flags(self, borrow: Op) -> None:
        """A core must not read a flag's line from a copy of its own."""
        loan, line = borrow.immediates[0], self._first.line_bytes
        for flag in self._flags_in(loan.region):
            first, end = flag.start // line * line, -(-flag.end // line) * line
            loan.rights[max(0, first - loan.region.start) : end - loan.region.start] = 0

    def _post(self, post: _Post, data: np.ndarray, added_type: DType | None) -> None:
        stored = post.region
        if np.array_equal(post.before, stored.view(data)):
            self._unchanged.add(stored)
        if added_type is not None:
            post.added = stored.view(data).view(added_type) - post.before.view(added_type)
        key = (post.writer, post.lane, stored)
        if key not in self._posts:
            self._index[stored.allocation].add(stored.start, stored.end, self._posts.setdefault(key, []))
        self._posts[key].append(post)
        if post.lane != PROGRAM:
            self._copied[post.writer, post.lane, post.count] = post

    def _fetch(
        self, core: CoreId, clock: VectorClock, lane: int, number: int, taken: Region, data: np.ndarray
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Either note the news that it brings, or undo it in `data`; then return what to put back."""
        fetch, news, settled = (core.number, taken), [], []
        for posts in self._index[taken.allocation].near(taken.start, taken.end):
            if posts[0].region.shared_with(taken):
                is_own = posts[0].writer is core
                unordered = takewhile(lambda post: not post.is_before(core, clock), reversed(posts))
                own_news = [] if is_own else list(unordered)
                news += own_news
                settled += posts[: len(posts) - len(own_news)][-1:]
        if self._is_trial and self._counts[fetch] > self._first.counts.get(fetch, np.inf):
            self.confirmed.add(fetch)
        if not news or not self._is_poll(fetch):
            return []
        if fetch in self.confirmed:
            self._unread[core].append((lane, number, news))
            return []
        return _undo(news, settled, data)

    def _take_in(self, clocks: CoreClocks) -> None:
        """The scalar unit reads, and so learns what its finished fetches have brought."""
        unread = self._unread[clocks.core]
        for entry in [each for each in unread if each[1] <= clocks.of_pipe[Pipe.S].own[each[0]]]:
            unread.remove(entry)
            for post in entry[2]:
                post.seen_at.setdefault(clocks.core, clocks.counts[PROGRAM])
                clocks.learn_from_others(Pipe.S, post.known.seen_from(post.writer))


def _undo(news: list[_Post], settled: list[_Post], data: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Give the bytes that they would have without these stores. Return views, each with its present bytes."""
    present = []
    for post in sorted(news, key=lambda post: -post.order):
        view = post.region.view(data)
        present.append((view, view.copy()))
        if post.added is not None:
            view.view(post.added.dtype)[...] -= post.added
            continue
        later = [x.region.view(data) for x in settled if x.order > post.order]
        kept = [each.copy() for each in later]
        view[...] = post.before
        for each, values in zip(later, kept, strict=True):
            each[...] = values
    return present
