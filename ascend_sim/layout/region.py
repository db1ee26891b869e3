"""Allocations, and the sets of bytes in them that instructions touch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ascend_sim.common.sites import NO_SITE, Site
from ascend_sim.hardware.units import BLOCK_BYTES, Peer, Space

# (count, stride in bytes) for each level of repetition, innermost first.
Dims = tuple[tuple[int, int], ...]


@dataclass(eq=False, slots=True)
class Allocation:
    """Bytes set aside in one memory.

    On a core, addresses count from the start of the memory. In GM each allocation is an address
    space of its own, so that an overrun cannot land in a neighbour unnoticed.
    """

    space: Space
    start: int
    size: int
    name: str = ""
    site: Site = NO_SITE
    padding: int = 0  # bytes after its end that exist, and hold nothing
    starts_zeroed: bool = False  # and not poisoned; its bytes count as uninitialised all the same
    constant: bytes | None = None  # the one element that scratch is filled with; empty if there were several
    is_uncached: bool = False  # the scalar unit reaches it past its data cache
    owner: Peer | None = None  # the core whose memory it is, if an instruction of another core names it

    @property
    def memory(self) -> "Allocation | Space":
        """What its addresses count in."""
        return self if self.space is Space.GM else self.space

    def __str__(self) -> str:
        return f"GM '{self.name}'" if self.space is Space.GM else str(self.space)


def malloc_padding(size: int) -> int:
    """aclrtMalloc rounds a size up to a block, and adds one more."""
    return -size % BLOCK_BYTES + BLOCK_BYTES


class Region(NamedTuple):
    """Runs of `run` bytes from `start`, repeated as `dims` says. `end` is one past the last byte."""

    allocation: Allocation
    start: int
    end: int
    run: int
    dims: Dims = ()
    fractal_stride: int = 0  # bytes between strips of fractals, if the access is to a fractal tile

    @property
    def size(self) -> int:
        total = self.run
        for count, _ in self.dims:
            total *= count
        return total

    def __str__(self) -> str:
        return f"{self.allocation} bytes {self.start}..{self.end}"

    def view(self, memory: np.ndarray) -> np.ndarray:
        """These bytes of a memory."""
        if not self.dims:
            return memory[self.start : self.end]
        shape, strides = zip(*reversed(self.dims), (self.run, 1), strict=True)
        return np.ndarray(shape, np.uint8, memory, self.start, strides)

    def runs(self) -> tuple[np.ndarray, np.ndarray]:
        """Their starts and their ends, sorted."""
        starts = np.sort(run_starts(self.dims)) + self.start
        return starts, starts + self.run

    def lines(self, line_bytes: int) -> np.ndarray:
        """The sorted numbers of the cache lines that the region touches."""
        first, phase = divmod(self.start, line_bytes)
        if not self.dims:
            return np.arange(first, (self.end - 1) // line_bytes + 1)
        return _lines(phase, self.run, self.dims, line_bytes) + first

    def line_list(self, line_bytes: int) -> Sequence[int]:
        """As `lines`, and quicker for the few lines of a scalar access."""
        if self.dims:
            return self.lines(line_bytes).tolist()
        return range(self.start // line_bytes, (self.end - 1) // line_bytes + 1)

    def runs_in(self, line: int, line_bytes: int) -> list["Region"]:
        """Its bytes in one cache line."""
        starts = run_starts(self.dims) + self.start
        firsts = np.maximum(starts, line * line_bytes)
        ends = np.minimum(starts + self.run, (line + 1) * line_bytes)
        inside = zip(firsts[firsts < ends].tolist(), ends[firsts < ends].tolist(), strict=True)
        return [Region(self.allocation, first, end, end - first) for first, end in inside]

    def shared_with(self, other: "Region") -> tuple[int, int] | None:
        """The first range of bytes in both regions."""
        if (
            self.start >= other.end
            or other.start >= self.end
            or self.allocation.memory != other.allocation.memory
        ):
            return None
        if type(other) is not Region:
            return other.shared_with(self)
        found = first_shared(self.run, self.dims, other.start - self.start, other.run, other.dims)
        return found and (self.start + found[0], self.start + found[1])


def region(
    allocation: Allocation, start: int, run: int, *dims: tuple[int, int], fractal_stride: int = 0
) -> Region:
    """Make a Region, merging runs that touch."""
    run, kept, reach = merged(run, dims)
    return Region(allocation, start, start + reach, run, kept, fractal_stride)


def merged(run: int, dims: Dims) -> tuple[int, Dims, int]:
    """The run and the dims once runs that touch are one, and the bytes from the first to the last."""
    kept: Dims = ()
    reach = 0
    for count, stride in dims:
        if count == 1 or stride == 0:
            continue
        if not kept and stride == run:
            run *= count
        else:
            kept += ((count, stride),)
            reach += (count - 1) * stride
    return run, kept, reach + run


def run_starts(dims: Dims) -> np.ndarray:
    starts = np.zeros(1, np.int64)
    for count, stride in dims:
        starts = np.add.outer(np.arange(count) * stride, starts).ravel()
    return starts


@lru_cache(maxsize=4096)
def _lines(phase: int, run: int, dims: Dims, line_bytes: int) -> np.ndarray:
    starts = run_starts(dims)[:, None] + phase
    probes = np.append(np.arange(0, run, line_bytes), run - 1)
    lines = np.sort((starts + probes) // line_bytes, axis=None)
    return lines[np.diff(lines, prepend=-1) > 0]


@lru_cache(maxsize=512)
def line_offsets(phase: int, run: int, dims: Dims, line_bytes: int) -> list[int]:
    """The lines of a region that starts `phase` bytes into one, counted from that."""
    return (
        _lines(phase, run, dims, line_bytes).tolist()
        if dims
        else [*range((phase + max(run, 1) - 1) // line_bytes + 1)]
    )


@lru_cache(maxsize=16384)
def first_shared(
    run: int, dims: Dims, shift: int, other_run: int, other_dims: Dims
) -> tuple[int, int] | None:
    ours = np.sort(run_starts(dims))
    theirs = np.sort(run_starts(other_dims)) + shift
    return first_in_both((ours, ours + run), (theirs, theirs + other_run))


def first_in_both(
    ours: tuple[np.ndarray, np.ndarray], theirs: tuple[np.ndarray, np.ndarray]
) -> tuple[int, int] | None:
    """The first range of bytes in two sets of runs, which are given by their sorted starts and ends."""
    (starts, ends), (their_starts, their_ends) = ours, theirs
    # For each of our runs, the first of theirs that ends after ours begins.
    nearest = np.searchsorted(their_ends, starts, side="right")
    hits = np.flatnonzero(np.append(their_starts, ends[-1])[nearest] < ends)
    if not len(hits):
        return None
    mine, other = hits[0], nearest[hits[0]]
    return int(max(starts[mine], their_starts[other])), int(min(ends[mine], their_ends[other]))
