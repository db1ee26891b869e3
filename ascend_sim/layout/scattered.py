"""Sets of bytes that no strides describe, as SIMT threads touch them."""

import numpy as np

from ascend_sim.layout.region import Allocation, Region, first_in_both


class Scattered(Region):
    """Its fields, and so its `view`, cover all from its first byte to its last."""

    __hash__ = Region.__hash__
    _runs: tuple[np.ndarray, np.ndarray]

    def __eq__(self, other: object) -> bool:
        is_alike = isinstance(other, Scattered) and tuple.__eq__(self, other)
        return is_alike and np.array_equal(self._runs, other._runs)  # type: ignore[attr-defined]

    def __ne__(self, other: object) -> bool:
        return not self == other

    @classmethod
    def of(cls, allocation: Allocation, starts: np.ndarray, ends: np.ndarray) -> "Scattered":
        """The runs are sorted, and lie apart."""
        start, end = int(starts[0]), int(ends[-1])
        made = cls(allocation, start, end, end - start, ((1, end - start),))
        made._runs = starts, ends
        return made

    @property
    def size(self) -> int:
        return int(np.subtract(*self._runs[::-1]).sum())

    def runs(self) -> tuple[np.ndarray, np.ndarray]:
        return self._runs

    def lines(self, line_bytes: int) -> np.ndarray:
        starts, ends = self._runs
        return np.unique(addresses_in(starts // line_bytes, (ends - 1) // line_bytes + 1))

    def runs_in(self, line: int, line_bytes: int) -> list[Region]:
        starts, ends = np.clip(self._runs, line * line_bytes, (line + 1) * line_bytes)
        inside = zip(starts[starts < ends].tolist(), ends[starts < ends].tolist(), strict=True)
        return [Region(self.allocation, start, end, end - start) for start, end in inside]

    def shared_with(self, other: Region) -> tuple[int, int] | None:
        if (
            self.start >= other.end
            or other.start >= self.end
            or self.allocation.memory != other.allocation.memory
        ):
            return None
        return first_in_both(other.runs(), self._runs)


def addresses_in(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Of each byte of these runs, in their order."""
    lengths = ends - starts
    before = np.cumsum(lengths) - lengths
    return np.repeat(starts - before, lengths) + np.arange(lengths.sum())
