"""The order in which output tiles become tasks."""

from collections.abc import Iterable
from dataclasses import dataclass

from ascend_sim.blocks.scheduler.base import Scheduler, Tile
from ascend_sim.blocks.tile.shape import GemmShape, parse_integers
from ascend_sim.common.errors import UsageError
from ascend_sim.layout.layout import ceil_div


@dataclass(frozen=True)
class GemmIdentityBlockSwizzle:
    """Walks the grid as a snake, in bands `offset` tiles thick: of rows in direction 0, else of columns."""

    offset: int = 1
    direction: int = 0

    def __post_init__(self) -> None:
        if self.offset < 1 or self.direction not in (0, 1):
            raise UsageError(f"a swizzle needs an offset of at least 1 and a direction of 0 or 1, not {self}")

    def __str__(self) -> str:
        return f"{self.offset},{self.direction}"

    @classmethod
    def parse(cls, value: str | Iterable[int]) -> "GemmIdentityBlockSwizzle":
        """From text such as "3,0", or from two integers."""
        return cls(*parse_integers(value, 2, "a swizzle is OFFSET,DIRECTION, such as 3,0"))

    @classmethod
    def by_shape(cls, m: int, n: int) -> "GemmIdentityBlockSwizzle":
        """catlass's choice: bands of three rows of tiles if m > n, and of three columns otherwise."""
        return cls(3, 0 if m > n else 1)

    def block_coord(self, task: int, tile_rows: int, tile_cols: int) -> tuple[int, int]:
        """The row and the column of a task's tile, in a grid of so many tiles."""
        banded, length = (tile_cols, tile_rows) if self.direction else (tile_rows, tile_cols)
        band, rank = divmod(task % (banded * length), self.offset * length)
        along, across = divmod(rank, min(self.offset, banded - band * self.offset))
        across += band * self.offset
        if band % 2:
            along = length - 1 - along
        return (along, across) if self.direction else (across, along)


@dataclass(frozen=True)
class TileGrid(Scheduler):
    """An m×n output cut into tiles, `layers` times over."""

    m: int
    n: int
    tile: GemmShape
    swizzle: GemmIdentityBlockSwizzle
    layers: int = 1

    @property
    def shape(self) -> tuple[int, int]:
        """The number of tiles down and across."""
        return ceil_div(self.m, self.tile.m), ceil_div(self.n, self.tile.n)

    def __len__(self) -> int:
        return self.layers * self.shape[0] * self.shape[1]

    def tile_of(self, task: int) -> Tile:
        """By the swizzle, within each layer."""
        (down, across), (height, width, _) = self.shape, self.tile
        i, j = self.swizzle.block_coord(task, down, across)
        rows = slice(i * height, min(self.m, (i + 1) * height))
        cols = slice(j * width, min(self.n, (j + 1) * width))
        return Tile(rows, cols, task // (down * across))
