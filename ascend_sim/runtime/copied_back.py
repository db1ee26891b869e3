"""What a program's host takes from the device: its results, as far as anyone but the program can tell."""

from collections import defaultdict

import numpy as np

from ascend_sim.layout.dtypes import FOUR_BITS, DType, uint8
from ascend_sim.layout.memory import GlobalMemory
from ascend_sim.layout.region import Allocation
from ascend_sim.layout.tensor import Tensor


class CopiedBack:
    """The copies from one allocation are joined, so it does not matter in how many pieces they were made.

    A program may copy nothing back, or be stopped before it does. Its results are then the allocations that
    its kernels stored to and never loaded, which leaves out their workspaces.
    """

    def __init__(self) -> None:
        self._bytes: dict[Allocation, bytearray] = defaultdict(bytearray)
        self.loaded: set[Allocation] = set()
        self._left: dict[Allocation, bytearray] = {}
        self._types: dict[Allocation, DType | None] = {}
        self._sources: dict[Allocation, Allocation] = {}

    def note_move(self, target: Tensor, source: Tensor) -> None:
        """Bytes that are copied within the device keep their type."""
        self._sources[target.allocation] = self._sources.get(source.allocation, source.allocation)

    def add(self, taken: Tensor, gm: GlobalMemory) -> None:
        allocation = taken.allocation
        self._bytes[allocation] += taken.read(gm[allocation]).tobytes()
        self._types[allocation] = gm.stored_type(self._sources.get(allocation, allocation))

    def note_end(self, allocation: Allocation, gm: GlobalMemory) -> None:
        """Call it when an allocation is freed."""
        if not self._bytes and gm.stored_types.get(allocation) and allocation not in self.loaded:
            self._left[allocation] = bytearray(gm[allocation][: allocation.size].data)
            self._types[allocation] = gm.stored_type(allocation)

    def arrays(self) -> dict[str, np.ndarray]:
        """By allocation, in the one type that kernels stored there, and else as bytes."""
        arrays, left = {}, dict(sorted(self._left.items(), key=lambda x: (len(x[0].name), x[0].name)))
        for allocation, data in (self._bytes or left).items():
            dtype = self._types[allocation]
            if dtype is None or dtype in FOUR_BITS or dtype.names or len(data) % dtype.itemsize:
                dtype = uint8
            arrays[allocation.name] = np.frombuffer(data, dtype)
        return arrays
