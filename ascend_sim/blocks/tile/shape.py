"""The extents of a tile or a problem, and how they are written on a command line."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ascend_sim.common.errors import UsageError


def parse_integers(value: str | Iterable[int], count: int, what: str) -> list[int]:
    """Read "128x256x64", "128,256,64" or a sequence."""
    try:
        parts = (
            re.split(r"\s*[x×,]\s*|\s+", value.lower().strip("()<>[] ")) if isinstance(value, str) else value
        )
        numbers = [int(str(part)) for part in parts]
    except (ValueError, TypeError):
        numbers = []
    if len(numbers) != count:
        raise UsageError(f"{what}, not {value!r}")
    return numbers


class GemmShape(NamedTuple):
    """The extents of a matmul or of its tile: m×k times k×n."""

    m: int
    n: int
    k: int

    def __str__(self) -> str:
        return f"{self.m}x{self.n}x{self.k}"

    @classmethod
    def parse(cls, value: str | Iterable[int]) -> "GemmShape":
        """From text such as "128x256x64", or from three integers."""
        return cls(*parse_integers(value, 3, "a tile is MxNxK, such as 128x256x64"))
