"""How SIMT shares UB out: the kernel's arrays, its dynamic part, and the data cache."""

from ascend_sim.arch.ascend950.soc import Ascend950Soc
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import BLOCK_BYTES, Space
from ascend_sim.layout.layout import round_up


class UbLayout:
    """One core's.

    The chip puts arrays first, and the dynamic part after them. Here an array is known only once a thread
    comes to it, so the arrays go down from the data cache. A kernel that fits on the chip has no overlap.
    """

    def __init__(self, soc: Ascend950Soc) -> None:
        self._simt = soc.simt
        self._capacity = soc.offered(Space.UB)
        self.end = self._capacity - soc.simt.least_cache_kib * 1024
        self.arrays_start = self.end

    def place_array(self, size: int, alignment: int, dynamic: int) -> int:
        unit = max(alignment, BLOCK_BYTES)
        self.arrays_start = (self.arrays_start - size) // unit * unit
        self.require_room(dynamic)
        return self.arrays_start

    def require_room(self, dynamic: int) -> None:
        if dynamic > self.arrays_start:
            raise KernelError("out_of_bounds", self.too_large(dynamic), "use less UB", str(Space.UB))

    def too_large(self, dynamic: int) -> str:
        return (
            f"the kernel's UB takes {self._taken(dynamic)} bytes, and only {self.end} lie before the "
            f"{self._simt.least_cache_kib} KiB that the SIMT data cache needs"
        )

    def free_end(self, dynamic: int) -> int:
        """How far from 0 the data cache leaves UB alone. An operator gives no size, and may take it all."""
        return max(dynamic, self._capacity - self._simt.most_cache_kib * 1024) if dynamic else self.end

    def cache_bytes(self, dynamic: int) -> int:
        least, most = self._simt.least_cache_kib * 1024, self._simt.most_cache_kib * 1024
        return min(most, max(least, self._capacity - self._taken(dynamic)))

    def _taken(self, dynamic: int) -> int:
        return round_up(dynamic, BLOCK_BYTES) + self.end - self.arrays_start
