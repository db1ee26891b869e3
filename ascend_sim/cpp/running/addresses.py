"""The addresses that a C++ program has for GM. They are only numbers: its process maps nothing there."""

from bisect import bisect_right
from typing import NamedTuple

from ascend_sim.common.errors import UsageError
from ascend_sim.layout.layout import round_up
from ascend_sim.layout.region import Allocation

# Above all that a process has with 39 or 42 address bits, and below where Linux maps things with more.
GM_ADDRESSES = range(2**42, 2**44)

_ALIGNMENT = 2**16
# The first gaps are wider than a 32-bit index reaches. They narrow, so that a million allocations fit.
_FIRST_GAP, _GAPS_TO_HALVE, _LEAST_GAP = 2**36, 8, 2**21
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples' fractions never repeat


class Place(NamedTuple):
    allocation: Allocation
    offset: int


class Addresses:
    """The gaps are irregular, so that no round stride leads from one allocation into another.

    No address is used twice.
    """

    def __init__(self) -> None:
        self.start_of: dict[Allocation, int] = {}
        self._in_order: list[Allocation] = []
        self._borders: list[int] = []  # the middle of the gap before each
        self._end = GM_ADDRESSES.start

    def add(self, allocation: Allocation) -> int:
        """Return its address."""
        number = len(self._in_order)
        width = max(_LEAST_GAP, _FIRST_GAP * _GAPS_TO_HALVE / (_GAPS_TO_HALVE + number))
        gap = int(width * (1 + (number + 1) * _GOLDEN_RATIO % 1 / 4))
        start = round_up(self._end + gap, _ALIGNMENT)
        end = start + allocation.size + allocation.padding
        if end >= GM_ADDRESSES.stop:
            raise UsageError(f"the program has used up GM's addresses with {number:,} allocations")
        self._borders.append(self._end + gap // 2)
        self._in_order.append(allocation)
        self.start_of[allocation], self._end = start, end
        return start

    def nearest(self, address: int) -> Place | None:
        """The allocation that an address is in or has strayed from. None if it is no address of GM."""
        if not (self._in_order and GM_ADDRESSES.start <= address < GM_ADDRESSES.stop):
            return None
        allocation = self._in_order[max(0, bisect_right(self._borders, address) - 1)]
        return Place(allocation, address - self.start_of[allocation])
