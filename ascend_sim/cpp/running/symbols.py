"""From return addresses to source lines, through the builds' debug information."""

import atexit
import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

from ascend_sim.common.sites import Location, Site
from ascend_sim.cpp.building.modules import is_users

Stack = tuple[int, ...]  # return addresses, innermost first


@lru_cache(maxsize=8)
def _line_table(path: str) -> Any:
    from symbolic.debuginfo import Archive

    return next(Archive.open(path).iter_objects()).make_symcache()


atexit.register(_line_table.cache_clear)  # the tables must go before the library that frees them


class Symbols:
    """Gives one Site for each stack. Its lines are looked up when they are first shown."""

    def __init__(self) -> None:
        self._libraries: list[tuple[int, str]] = []
        self._sites: dict[Stack, Site] = {}

    def add_library(self, path: str, base: int) -> None:
        self._libraries = sorted([*self._libraries, (base, path)], reverse=True)

    def site(self, stack: Stack) -> Site:
        return self._sites.get(stack) or self._sites.setdefault(stack, Site(self._frames(stack)))

    def _frames(self, stack: Sequence[int]) -> Iterator[Location]:
        # The return address is the instruction after the call, which may be another line's.
        frames = (frame for address in stack for frame in self._inlined_at(address - 1))
        yield from (next(same) for _, same in groupby(frames, str))

    def _inlined_at(self, address: int) -> Iterator[Location]:
        base, path = next((library for library in self._libraries if library[0] <= address), (0, ""))
        if path and address - base < 2**32:
            for found in _line_table(path).lookup(address - base):
                if found.line and is_users(found.full_path):
                    yield Location(os.path.normpath(found.full_path), found.line)
