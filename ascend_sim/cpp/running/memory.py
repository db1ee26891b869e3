"""GM as a C++ program has it. Its bytes lie in a file, through which the program's copies reach them."""

import mmap
import os
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from ascend_sim.common.errors import KernelError, UsageError
from ascend_sim.common.sites import Site
from ascend_sim.cpp.running.addresses import Addresses, Place
from ascend_sim.hardware.units import Space
from ascend_sim.layout.dtypes import uint8
from ascend_sim.layout.layout import round_up
from ascend_sim.layout.memory import POISON
from ascend_sim.layout.region import Allocation
from ascend_sim.runtime.device import Device

_NEAR_NULL = 2**24
_LEAST_CHUNK = 2**24


class _Pages(NamedTuple):
    """Part of a chunk of the file. Each mapping takes a file descriptor, so allocations share chunks."""

    chunk: mmap.mmap
    chunk_offset: int  # in the file
    start: int  # in the chunk
    size: int


class SharedMemory:
    """Allocations are named gm0, gm1, ... in the order they are made."""

    def __init__(self, device: Device, poisons: bool = False) -> None:
        self.file = os.memfd_create("ascend-sim GM")
        self.copies: dict[int, Allocation] = {}  # global variables, by where they start in a build
        self._device = device
        self._poisons = poisons  # fresh allocations, in place of their zeros
        self._numbers = count()
        self.addresses = Addresses()
        self._pages: dict[Allocation, _Pages] = {}
        self._unused: _Pages | None = None  # the end of the last chunk
        self._freed: set[Allocation] = set()

    def close(self) -> None:
        for allocation in list(self._pages):
            self.free(allocation)
        self._unused = None
        os.close(self.file)

    def allocate(self, size: int, padding: int, site: Site, name: str = "") -> int:
        """Its bytes are zeros: the manual promises nothing, but the vendor's own samples count on that."""
        device, name = self._device, name or f"gm{next(self._numbers)}"
        allocation = Allocation(
            Space.GM, 0, size, name, site, padding=padding, starts_zeroed=not self._poisons
        )
        device.adopt(allocation)
        self._pages[allocation] = self._take(round_up(size + padding, mmap.PAGESIZE))
        if device.gm is None:
            device.host_data[allocation] = partial(self.bytes_of, allocation)
        else:
            device.gm[allocation] = self.bytes_of(allocation)[
                : round_up(size + padding, device.gm.line_bytes)
            ]
            if self._poisons:
                device.gm[allocation][...] = POISON
        return self.addresses.add(allocation)

    def borrow(self, allocation: Allocation) -> int:
        """Give kernels an address for an allocation that the device already has."""
        return self.addresses.start_of.get(allocation) or self.addresses.add(allocation)

    def free(self, allocation: Allocation) -> None:
        self._device.release(allocation)
        self._freed.add(allocation)
        chunk, _, start, size = self._pages.pop(allocation)
        chunk.madvise(mmap.MADV_REMOVE, start, size)

    def bytes_of(self, allocation: Allocation) -> np.ndarray:
        chunk, _, start, size = self._pages[allocation]
        return np.frombuffer(chunk, uint8, size, start)

    def file_offset(self, allocation: Allocation) -> int:
        pages = self._pages[allocation]
        return pages.chunk_offset + pages.start

    def holds(self, address: int) -> bool:
        return self.addresses.nearest(address) is not None

    def place_of(self, address: int) -> Place:
        """The live allocation that an address is in or next to."""
        place = self.addresses.nearest(address)
        if place is None:
            for start, variable in self.copies.items():
                if 0 <= address - start < variable.size:
                    return Place(variable, address - start)
            what = "a null pointer" if address < _NEAR_NULL else f"{address:#x}, which is not in GM"
            remedy = "pass a pointer from aclrtMalloc, give it to SetGlobalBuffer, and check its offset"
            raise KernelError("out_of_bounds", f"the address is {what}", remedy)
        if place.allocation in self._freed:
            message = f"{place.allocation} is used after aclrtFree"
            raise KernelError("use_after_free", message, "free it after its last use", str(place.allocation))
        return place

    def _take(self, size: int) -> _Pages:
        free = self._unused if self._unused and self._unused.size >= size else self._new_chunk(size)
        self._unused = free._replace(start=free.start + size, size=free.size - size)
        return free._replace(size=size)

    def _new_chunk(self, needed: int) -> _Pages:
        """Chunks grow with what is in use, so that they stay few. Only pages that are written take memory."""
        size = max(needed, _LEAST_CHUNK, round_up(self._device.allocated_bytes // 4, mmap.PAGESIZE))
        offset = os.fstat(self.file).st_size
        try:
            os.ftruncate(self.file, offset + size)
            return _Pages(mmap.mmap(self.file, size, offset=offset), offset, 0, size)
        except OSError as error:
            raise UsageError(f"the host cannot map {size:,} more bytes of GM: {error.strerror}") from None
