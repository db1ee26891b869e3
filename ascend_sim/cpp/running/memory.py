"""GM as a C++ program has it: one range of addresses, shared between its process and ours."""

import mmap
import os
from bisect import bisect_right
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from ascend_sim.common.errors import KernelError, UsageError
from ascend_sim.common.sites import Site
from ascend_sim.hardware.units import Space
from ascend_sim.layout.dtypes import uint8
from ascend_sim.layout.layout import round_up
from ascend_sim.layout.region import Allocation
from ascend_sim.runtime.device import Device

_GAP = 2**24  # between allocations, so that a stray address is still nearest to the one it strayed from


class Place(NamedTuple):
    allocation: Allocation
    offset: int


class SharedMemory:
    """Allocations are named gm0, gm1, ... in the order they are made. No address is used twice."""

    ADDRESS = 2**38
    SIZE = 2**42  # only the pages in use take memory

    def __init__(self, device: Device, known: dict[tuple[str, int], Allocation]) -> None:
        """`known` has those of an earlier run of the program, whose bytes L2 may still hold."""
        self.file = os.memfd_create("ascend-sim GM")
        os.ftruncate(self.file, self.SIZE)
        self._device = device
        self._known = known
        self._numbers = count()
        self._starts: list[int] = []
        self._allocations: list[Allocation] = []
        self._maps: dict[Allocation, mmap.mmap] = {}
        self._borrowed: dict[Allocation, np.ndarray | None] = {}  # with the device's own arrays
        self._top = _GAP

    def close(self) -> None:
        for allocation, own in self._borrowed.items():
            if own is not None and self._device.gm is not None:
                own[...] = self._device.gm[allocation]
                self._device.gm[allocation] = own
        for allocation in self._maps.keys() - self._borrowed:
            self.free(allocation)
        os.close(self.file)

    def allocate(self, size: int, padding: int, site: Site, name: str = "") -> int:
        """Its bytes are zeros: the manual promises nothing, but the vendor's own samples count on that."""
        name = name or f"gm{next(self._numbers)}"
        fresh = Allocation(Space.GM, 0, size, name, site, padding=padding, starts_zeroed=True)
        allocation = self._known.setdefault((name, size), fresh)
        self._device.adopt(allocation)
        if not self._device.has_values:
            self._device.host_data[allocation] = partial(self.bytes_of, allocation)
        return self._map(allocation, None)

    def borrow(self, allocation: Allocation) -> int:
        """Share an allocation that the device already has, until `close`."""
        gm = self._device.gm
        own = self._borrowed[allocation] = None if gm is None else gm[allocation]
        return self._map(allocation, own)

    def _map(self, allocation: Allocation, contents: np.ndarray | None) -> int:
        start, size, gm = self._top, allocation.size + allocation.padding, self._device.gm
        self._top += round_up(size, _GAP) + _GAP
        if self._top > self.SIZE:
            raise UsageError(f"the program has used up GM's addresses with {len(self._starts):,} allocations")
        self._starts.append(start)
        self._allocations.append(allocation)
        self._maps[allocation] = mmap.mmap(self.file, round_up(size, mmap.PAGESIZE), offset=start)
        if gm is not None:
            gm[allocation] = self.bytes_of(allocation)[: round_up(size, gm.line_bytes)]
            if contents is not None:
                gm[allocation][...] = contents
        return self.ADDRESS + start

    def free(self, allocation: Allocation) -> None:
        self._device.release(allocation)
        self._maps.pop(allocation).madvise(mmap.MADV_REMOVE)

    def bytes_of(self, allocation: Allocation) -> np.ndarray:
        return np.frombuffer(self._maps[allocation], uint8)

    def address_of(self, allocation: Allocation) -> int:
        return self.ADDRESS + self._starts[self._allocations.index(allocation)]

    def file_offset(self, allocation: Allocation) -> int:
        return self.address_of(allocation) - self.ADDRESS

    def holds(self, address: int) -> bool:
        return self.ADDRESS + _GAP // 2 <= address < self.ADDRESS + self._top

    def place_of(self, address: int) -> Place:
        """The live allocation that an address is in or next to."""
        if not self.holds(address) or not self._starts:
            what = "a null pointer" if address < _GAP else f"{address:#x}, which is not in GM"
            remedy = "pass a pointer from aclrtMalloc, give it to SetGlobalBuffer, and check its offset"
            raise KernelError("out_of_bounds", f"the address is {what}", remedy)
        nearest = bisect_right(self._starts, address - self.ADDRESS + _GAP // 2) - 1
        allocation = self._allocations[nearest]
        if allocation not in self._maps:
            message = f"{allocation} is used after aclrtFree"
            raise KernelError("use_after_free", message, "free it after its last use", str(allocation))
        return Place(allocation, address - self.ADDRESS - self._starts[nearest])
