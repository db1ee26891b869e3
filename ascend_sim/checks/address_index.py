"""Finds the ranges of bytes near an address, in a time that does not grow with those elsewhere."""

from collections import defaultdict
from typing import Generic, TypeVar

Item = TypeVar("Item")


class AddressIndex(Generic[Item]):
    """Ranges are sorted by size into grids. Each lies in the cell of its start, and is no longer than one."""

    def __init__(self) -> None:
        self._grids: dict[int, dict[int, list[Item]]] = defaultdict(dict)  # by the bits of a cell's size

    def add(self, start: int, end: int, item: Item) -> None:
        """Keep an item under its range."""
        bits = (end - start - 1).bit_length()
        self._grids[bits].setdefault(start >> bits, []).append(item)

    def near(self, start: int, end: int) -> list[Item]:
        """Every item whose range meets this one, and some of their neighbours."""
        found: list[Item] = []
        for bits, grid in self._grids.items():
            cells = range((start >> bits) - 1, ((end - 1) >> bits) + 1)
            for cell in cells if len(cells) <= len(grid) else filter(cells.__contains__, grid):
                found += grid.get(cell, ())
        return found
