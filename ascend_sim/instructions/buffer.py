"""Hands out tensors in one on-core memory."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from ascend_sim.common.errors import KernelError
from ascend_sim.common.sites import Site
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.op import Op
from ascend_sim.instructions.rules import require_inside
from ascend_sim.layout.coverage import Blocks, blocks_of, size_of
from ascend_sim.layout.dtypes import DType, bytes_of
from ascend_sim.layout.layout import Layout, as_layout, round_up
from ascend_sim.layout.region import Allocation, region
from ascend_sim.layout.tensor import Tensor

Shape = Layout | tuple[int, ...] | int
_MOST_OPS_NOTED = 20_000


class Footprints:
    """The on-core allocations of one launch. Cores that allocate alike get the same objects."""

    def __init__(self) -> None:
        self._known: dict[tuple[Space, int, int, Site], Allocation] = {}
        self.arenas: set[Allocation] = set()  # whole memories, in which a kernel places tiles by offset
        self._written: dict[Space, Blocks] = defaultdict(int)
        self._noted: set[Op] = set()

    @cached_property
    def of_peers(self) -> "Footprints":
        """Those that cores make to name tensors in each other's memories. They take no room of their own."""
        return Footprints()

    def all(self) -> list[Allocation]:
        return list(self._known.values())

    def note(self, ops: list[Op]) -> None:
        """Count what these ops write. Only with an arena is that worth its time."""
        if len(self._noted) > _MOST_OPS_NOTED:
            self._noted.clear()
        for op in set(ops) - self._noted:
            self._noted.add(op)
            for written in (each for each in op.writes if each.allocation.space is not Space.GM):
                self._written[written.allocation.space] |= blocks_of(written)

    def touched(self) -> dict[Space, int]:
        """For each memory that has an arena, the bytes that any core wrote."""
        return {arena.space: size_of(self._written[arena.space]) for arena in self.arenas}

    def allocation(self, space: Space, start: int, size: int, site: Site) -> Allocation:
        key = (space, start, size, site)
        return self._known.get(key) or self._known.setdefault(key, Allocation(space, start, size, site=site))


class Buffer:
    def __init__(
        self, space: Space, capacity: int, alignment: int, footprints: Footprints, site: Callable[[], Site]
    ) -> None:
        self.capacity = capacity
        self._space = space
        self._footprints = footprints
        self._site = site
        self._alignment = alignment
        self._live: list[Allocation] = []
        self._top = 0  # the end of the highest live allocation

    @property
    def used(self) -> int:
        """Where its highest live tensor ends, in bytes."""
        return self._top

    def alloc(self, shape: Shape, dtype: DType) -> Tensor:
        """A tensor at the next aligned address. `shape` is a length, a shape or a Layout."""
        offset = round_up(self._top, self._alignment)
        try:
            return self.at(offset, shape, dtype)
        except KernelError as full:
            if offset and full.kind == "out_of_bounds":
                full.remedy = f"earlier tensors take {offset} bytes: use smaller tiles or fewer buffers"
            raise

    def at(self, offset: int, shape: Shape, dtype: DType) -> Tensor:
        """A tensor at a byte offset, as catlass's GetBufferByByte."""
        layout, dtype = as_layout(shape), np.dtype(dtype)
        size = round_up(bytes_of(layout.span, dtype), 32)
        if not 0 <= offset <= self.capacity - size:
            require_inside(region(Allocation(self._space, offset, size), offset, size), self.capacity)
        return Tensor(self._allocate(offset, size, True), dtype, layout, offset)

    def set_aside(self, offset: int, size: int, is_exclusive: bool = True) -> Allocation:
        """Bytes for a TPipe to hand out. Those that are not exclusive may overlap others on purpose."""
        new = self._allocate(offset, size, is_exclusive)
        if size >= self.capacity:
            self._footprints.arenas.add(new)
        return new

    def _allocate(self, offset: int, size: int, is_exclusive: bool) -> Allocation:
        new = self._footprints.allocation(self._space, offset, size, self._site())
        if not is_exclusive:
            return new
        if new not in self._live:
            self._live.append(new)
            self._top = max(self._top, offset + size)
        return new

    def allocations(self) -> list[Allocation]:
        """Those of all the launch's cores, live or not. :meta private:"""
        return [each for each in self._footprints.all() if each.space is self._space]

    def give_back(self, allocation: Allocation) -> None:
        """Undo `set_aside`."""
        self._keep([live for live in self._live if live is not allocation])

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Free what is allocated inside the `with` block at its end."""
        kept = len(self._live)
        yield
        self._keep(self._live[:kept])

    def _keep(self, allocations: list[Allocation]) -> None:
        self._live = allocations
        self._top = max((live.start + live.size for live in self._live), default=0)
