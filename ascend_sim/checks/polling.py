"""Synchronisation that a kernel makes itself: one core stores a flag in GM, and another polls it.

A source line is a poll once it has been seen to spin: a core fetched one word there twice, and did
nothing between but read and flush. What it fetches then orders it after what the flag's writer knew.
A flag may be there at the first look, so a fetch straight after a flush counts too, with a warning,
if its source shows it inside a loop that could wait.
"""

import linecache
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ascend_sim.checks.clocks import PROGRAM, Clock, CoreClocks
from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.common.sites import Location, Site
from ascend_sim.engine.observer import CacheTraffic, CoreId
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.scalar import CacheFlush
from ascend_sim.instructions.template import Op
from ascend_sim.layout.region import Allocation, Region

_POSTS_KEPT = 4  # of one core to one line; the newest may still be under way
_OPEN_LOOP = re.compile(r"while\b|do\b|for\s*\([^;]*;\s*;")


def _could_wait(location: Location) -> bool:
    """Whether the line or one of its callers is in a loop without a count, to judge by the indentation."""
    for frame in location.stack:
        depth = float("inf")
        for line in reversed(linecache.getlines(frame.file)[: frame.line]):
            code = line.lstrip()
            if code.strip() not in ("", "{") and len(line) - len(code) < depth:
                depth = len(line) - len(code)
                if _OPEN_LOOP.match(code.removeprefix("} ")):
                    return True
    return False


class _Post(NamedTuple):
    """A store that may be a flag."""

    arrives: float
    known: Clock


class _Reader:
    def __init__(self) -> None:
        self.work = 0  # how much it had given its pipes at its last access
        self.has_just_flushed = False
        self.fetched: dict[Region, Site] = {}  # since it last did anything else
        # What each source line's fetches would tell it, should that turn out to be a poll.
        self.heard: dict[Site, dict[CoreId, Clock]] = defaultdict(dict)


class Polling:
    """Tell it of scalar accesses and of stores."""

    def __init__(self, line_bytes: int) -> None:
        self._polls: set[Location] = set()  # a compiler may make several sites of one line
        self._presumed: dict[Location, CoreId] = {}
        self._line_bytes = line_bytes
        self._posts: dict[tuple[Allocation, int], dict[CoreId, deque[_Post]]] = defaultdict(dict)
        self._readers: dict[CoreId, _Reader] = defaultdict(_Reader)
        self._uncached: dict[tuple[Allocation, int], np.ndarray] = {}

    def is_poll(self, site: Site) -> bool:
        """Whether its line has spun, so that its race with the flag's store is meant."""
        return bool(self._polls) and site.location in self._polls

    def is_presumed(self, site: Site) -> bool:
        """Whether its line has flushed and then found another core's store, as a poll would."""
        return bool(self._presumed) and site.location in self._presumed

    def doubts(self) -> Iterator[Diagnostic]:
        """A warning for each line that was taken for a poll, and never had to wait."""
        message = "nothing orders this read after another core's store; it is taken for a poll of a flag"
        remedy = "harmless in a loop that waits for the value; otherwise order the cores with a flag"
        for location, core in self._presumed.items():
            if location not in self._polls:
                yield Diagnostic("race", message, (location,), remedy, "warning", cores=[core.name])

    def stored(self, clocks: CoreClocks, op: Op, end: float) -> None:
        """A copy to GM counts if it is no longer than a line."""
        tile = op.tile
        if tile.end - tile.start <= self._line_bytes:
            self._post(clocks, op.pipe, tile.allocation, tile.line_list(self._line_bytes), end)

    def accessed(self, clocks: CoreClocks, op: Op, traffic: CacheTraffic, now: float) -> None:
        """A scalar read, write or flush. The core's clock may advance."""
        reader = self._readers[clocks.core]
        if reader.work != (work := clocks.issued_to_pipes()):
            reader.work, reader.fetched, reader.has_just_flushed = work, {}, False
        for allocation, lines in traffic.written_back.items():
            self._post(clocks, Pipe.S, allocation, lines, now)
        if op.instruction.bypasses_cache:
            self._pass_directly(clocks, op)
        if op.writes:
            reader.fetched.clear()
            if op.instruction.bypasses_cache:
                word = op.writes[0]
                self._post(clocks, Pipe.S, word.allocation, word.line_list(self._line_bytes), now)
        elif op.reads and (traffic.filled or op.instruction.bypasses_cache):
            self._fetch(clocks, op.site, op.reads[0], now)
        reader.has_just_flushed = isinstance(op.instruction, CacheFlush)

    def _post(
        self, clocks: CoreClocks, pipe: Pipe, allocation: Allocation, lines: Sequence[int], arrives: float
    ) -> None:
        for line in lines:
            posts = self._posts[allocation, line].setdefault(clocks.core, deque(maxlen=_POSTS_KEPT))
            posts.append(_Post(arrives, clocks.of_pipe[pipe]))

    def _fetch(self, clocks: CoreClocks, site: Site, word: Region, now: float) -> None:
        reader = self._readers[clocks.core]
        if word in reader.fetched and reader.fetched[word].location == site.location:
            self._polls.add(site.location)
        reader.fetched[word] = site

        heard, own = reader.heard[site], clocks.of_pipe[Pipe.S]
        for writer, posts in self._posts.get((word.allocation, word.start // self._line_bytes), {}).items():
            for post in posts:
                is_news = post.known.own[PROGRAM] > own.knows(clocks.core, writer, PROGRAM)
                if is_news and post.arrives <= now:
                    heard[writer] = heard.get(writer, post.known).join(post.known)
                    if reader.has_just_flushed and _could_wait(site.location):
                        self._presumed.setdefault(site.location, clocks.core)
        if self.is_poll(site) or self.is_presumed(site):
            for polled_at in [each for each in reader.heard if each.location == site.location]:
                for writer, known in reader.heard.pop(polled_at).items():
                    clocks.learn_from_others(known.seen_from(writer))

    def _pass_directly(self, clocks: CoreClocks, op: Op) -> None:
        """The calls that pass the cache are made for flags, so a pair of them orders without a spin."""
        word = (op.tensors[0].allocation, op.tensors[0].address)
        if op.writes:
            self._uncached[word] = clocks.drained(Pipe.S).seen_from(clocks.core)
        elif word in self._uncached:
            clocks.learn_from_others(self._uncached[word])
