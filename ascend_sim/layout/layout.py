"""TLA layouts: a nested shape and stride, and the origin shape that holds real data."""

from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

from ascend_sim.hardware.units import BLOCK_BYTES
from ascend_sim.layout.dtypes import DType, bits_of

# An axis is one integer, or an (inner, outer) pair.
Axis = Any


def ceil_div(value: int, step: int) -> int:
    """How many steps cover the value: the quotient, rounded up."""
    return -(-value // step)


def round_up(value: int, step: int) -> int:
    """The least multiple of the step that is not below the value."""
    return -(-value // step) * step


class Format(StrEnum):
    """catlass's layout tags."""

    ROW = "row"
    COL = "col"
    ZN = "zN"
    NZ = "nZ"
    ZZ = "zZ"
    L0C = "L0C"
    PADDING_ROW = "padding_row"
    PADDING_COL = "padding_col"

    @property
    def by_columns(self) -> bool:
        """Whether neighbours in memory lie in one column."""
        return self in _BY_COLUMNS


_BY_COLUMNS = frozenset({Format.COL, Format.NZ, Format.PADDING_COL})


class Layout(NamedTuple):
    """Maps a coordinate to an element offset. Prints as shape:stride."""

    shape: tuple[Axis, ...]
    stride: tuple[Axis, ...]
    origin: tuple[int, ...]
    format: Format = Format.ROW

    def __call__(self, *coord: Any) -> Any:
        """The offset of `coord`. Arrays of coordinates broadcast."""
        offset = 0
        for x, size, step in zip(coord, self.shape, self.stride, strict=True):
            if type(size) is tuple:
                block, within = divmod(x, size[0])
                offset = offset + within * step[0] + block * step[1]
            else:
                offset = offset + x * step
        return offset

    def __str__(self) -> str:
        return f"{self.shape}:{self.stride}".replace(" ", "").replace(",)", ")")

    @property
    def is_nested(self) -> bool:
        """Whether a dimension is split into blocks, as those of the fractal layouts are."""
        return tuple in map(type, self.shape)

    @property
    def span(self) -> int:
        """Elements from the first to the last, with the padding of whole blocks."""
        return _span(self)

    def resized(self, extent: tuple[int, ...]) -> "Layout":
        """The same strides over another extent."""
        return _resized(self, extent)


@lru_cache(maxsize=4096)
def _span(layout: Layout) -> int:
    sizes = [size[0] * size[1] if type(size) is tuple else size for size in layout.shape]
    last = [size - 1 for size in sizes]
    return layout(*last) + 1 if all(sizes) else 0


@lru_cache(maxsize=4096)
def _resized(layout: Layout, extent: tuple[int, ...]) -> Layout:
    shape = tuple(
        (size[0], ceil_div(length, size[0])) if type(size) is tuple else length
        for size, length in zip(layout.shape, extent, strict=True)
    )
    return Layout(shape, layout.stride, extent, layout.format)


@lru_cache(maxsize=4096)
def sliced(layout: Layout, extent: tuple[int, ...], axes: tuple[int, ...]) -> Layout:
    """The same strides over another extent, with only some of the axes left."""
    whole = layout.resized(extent)
    kept = [(whole.shape[axis], whole.stride[axis], whole.origin[axis]) for axis in axes]
    shape, stride, origin = zip(*kept, strict=True)
    return Layout(shape, stride, origin, layout.format if len(axes) > 1 else Format.ROW)


@lru_cache(maxsize=4096)
def clipped(origin: tuple[int, ...], coord: tuple[int, ...], extent: tuple[int, ...]) -> tuple[int, ...]:
    """As much of an extent from `coord` on as lies inside the origin shape."""
    axes = zip(extent, origin, coord, strict=True)
    return tuple([max(0, min(int(want), int(have) - int(at))) for want, have, at in axes])


@lru_cache(maxsize=4096)
def part_of(
    layout: Layout, coord: tuple[int, ...], extent: tuple[int, ...]
) -> tuple[Layout, int, tuple[int, ...]]:
    """A part's layout, and its offset; or, if it begins inside a block, an offset of 0 and its `coord`."""
    coord = tuple(map(int, coord))  # NumPy's integers wrap round, and the cache would hand them to all
    is_inside_block = any(
        type(size) is tuple and at % size[0] for at, size in zip(coord, layout.shape, strict=True)
    )
    part = layout.resized(extent)
    return (part, 0, coord) if is_inside_block else (part, layout(*coord), ())


@lru_cache(maxsize=1024)
def packed(*shape: int) -> Layout:
    """Row-major of any rank, without gaps."""
    stride = [1]
    for size in reversed(shape[1:]):
        stride.insert(0, stride[0] * size)
    return Layout(shape, tuple(stride), shape)


def row_major(rows: int, cols: int, ld: int | None = None) -> Layout:
    """A matrix whose rows are contiguous, and `ld` elements apart; by default they are packed."""
    return Layout((rows, cols), (cols if ld is None else ld, 1), (rows, cols), Format.ROW)


def column_major(rows: int, cols: int, ld: int | None = None) -> Layout:
    """A matrix whose columns are contiguous, and `ld` elements apart; by default they are packed."""
    return Layout((rows, cols), (1, rows if ld is None else ld), (rows, cols), Format.COL)


def batched(batch: int, stride: int, matrix: Layout) -> Layout:
    """`batch` matrices, `stride` elements apart."""
    return Layout((batch, *matrix.shape), (stride, *matrix.stride), (batch, *matrix.origin), matrix.format)


def c0_of(dtype: DType) -> int:
    """Elements in 32 B."""
    return 8 * BLOCK_BYTES // bits_of(dtype)


def zN(rows: int, cols: int, dtype: DType) -> Layout:
    """16×c0 fractals, down the columns: the L1 image of row-major data."""
    c0 = c0_of(dtype)
    return _blocked(Format.ZN, (rows, cols), (16, c0), ((c0, 16 * c0), (1, round_up(rows, 16) * c0)))


def nZ(rows: int, cols: int, dtype: DType) -> Layout:
    """c0×16 fractals, along the rows: L0B, and the L1 image of column-major data."""
    c0 = c0_of(dtype)
    return _blocked(Format.NZ, (rows, cols), (c0, 16), ((1, round_up(cols, 16) * c0), (c0, 16 * c0)))


def zZ(rows: int, cols: int, dtype: DType) -> Layout:
    """16×c0 fractals, along the rows: L0A."""
    c0 = c0_of(dtype)
    return _blocked(Format.ZZ, (rows, cols), (16, c0), ((c0, 16 * round_up(cols, c0)), (1, 16 * c0)))


def l0c_layout(rows: int, cols: int) -> Layout:
    """16×16 fractals, down the columns: the accumulator."""
    return _blocked(Format.L0C, (rows, cols), (16, 16), ((16, 256), (1, 16 * round_up(rows, 16))))


def padding_row_major(rows: int, cols: int, block: tuple[int, int]) -> Layout:
    """Row-major blocks that are each contiguous and row-major."""
    height, width = block
    stride = ((width, height * round_up(cols, width)), (1, height * width))
    return _blocked(Format.PADDING_ROW, (rows, cols), block, stride)


def padding_column_major(rows: int, cols: int, block: tuple[int, int]) -> Layout:
    height, width = block
    stride = ((1, height * width), (height, round_up(rows, height) * width))
    return _blocked(Format.PADDING_COL, (rows, cols), block, stride)


@lru_cache(maxsize=1024)
def _blocked(
    tag: Format, origin: tuple[int, int], block: tuple[int, int], stride: tuple[Axis, ...]
) -> Layout:
    shape = tuple((inner, ceil_div(size, inner)) for size, inner in zip(origin, block, strict=True))
    return Layout(shape, stride, origin, tag)


def matrix_layout(tag: Format, rows: int, cols: int, dtype: DType, ld: int | None = None) -> Layout:
    """A matrix in the format that `tag` names. `ld` is for the two plain formats."""
    if tag is Format.ROW:
        return row_major(rows, cols, ld)
    if tag is Format.COL:
        return column_major(rows, cols, ld)
    return {Format.ZN: zN, Format.NZ: nZ, Format.ZZ: zZ}[tag](rows, cols, dtype)


def as_layout(layout: Layout | tuple[int, ...] | int) -> Layout:
    """Let a length or a shape stand for its packed layout."""
    if isinstance(layout, Layout):
        return layout
    sizes: Any = layout if isinstance(layout, tuple | list) else (layout,)
    return packed(*map(int, sizes))
