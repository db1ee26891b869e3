"""One core's base block in L0, and how many of those L1 holds."""

from collections.abc import Iterator
from typing import NamedTuple

from ascend_sim.cpp.matmul_tiling.cores import MOST_N_BUFFER_BLOCKS
from ascend_sim.cpp.matmul_tiling.request import ROWS, SUM_BYTES, UNSET, NoTilingError, Request, Sizes
from ascend_sim.layout.layout import ceil_div, round_up

_SIDES = (16, 32, 64, 128, 256)
_DEPTHS = (*_SIDES, 512, 1024)
_SCALE_BYTES = 8


class Holding(NamedTuple):
    """What L1 has of A or of B, in base blocks."""

    step: int  # along M or N
    step_k: int
    buffers: int

    @property
    def depth(self) -> int:
        return self.step * self.step_k * self.buffers


class InL1(NamedTuple):
    a: Holding
    b: Holding
    goes_along_n_first: bool


def base_block(request: Request, single: Sizes) -> Sizes:
    """The one that loads the least. It is as deep as two buffers allow, or else as one does."""
    rows, columns, depths = (_sizes(request, single, axis) for axis in range(3))
    blocks = [Sizes(m, n, k) for m in rows for n in columns for k in depths]
    if not (fitting := [block for block in blocks if _fits(request, block)]):
        fixed = ", ".join("any" if size == UNSET else str(size) for size in request.base)
        raise NoTilingError(f"no base block of ({fixed}) for a share of {tuple(single)} fits the buffers")

    def rank(block: Sizes) -> tuple[int, ...]:
        loaded = single.m * ceil_div(single.n, block.n) + single.n * ceil_div(single.m, block.m)
        return not fits_l0(request, block, 2), loaded, -block.n, -block.m, -block.k

    return min(fitting, key=rank)


def fits_l0(request: Request, block: Sizes, buffers: int) -> bool:
    a, b = request.bytes_of_a(block.m, block.k), request.bytes_of_b(block.n, block.k)
    return a * buffers <= request.buffers.l0a and b * buffers <= request.buffers.l0b


def bytes_in_l0c(request: Request, block: Sizes) -> int:
    return block.m * block.n * SUM_BYTES * (1 + request.is_outer_product)


def bytes_in_l1(request: Request, block: Sizes, depth_a: int, depth_b: int) -> int:
    a = 0 if request.a.is_in_l1 else request.bytes_of_a(block.m, block.k)
    b = 0 if request.b.is_in_l1 else request.bytes_of_b(block.n, block.k)
    return (
        a * depth_a
        + b * depth_b
        + 2 * request.bytes_of_mx_scales(block.m * depth_a + block.n * depth_b, block.k)
        + block.n * (SUM_BYTES * request.has_bias + _SCALE_BYTES * request.has_scales)
    )


def _sizes(request: Request, single: Sizes, axis: int) -> list[int]:
    if request.base[axis] != UNSET:
        return [request.base[axis]]
    unit = (ROWS, request.c.unit if request.c.is_nz else ROWS, request.k_unit)[axis]
    usual = _DEPTHS if axis == 2 else _SIDES
    least, most = request.least_base[axis], request.most_base[axis]
    most = min(round_up(single[axis], unit), max(most // unit * unit, unit) if most != UNSET else usual[-1])
    if request.keeps_rows_of_a and axis != 1:
        least = max(least, ceil_div(single[axis], MOST_N_BUFFER_BLOCKS))
    sizes = {most, round_up(max(least, 1), unit), *usual}
    return [size for size in sizes if min(least, most) <= size <= most and size % unit == 0]


def _fits(request: Request, block: Sizes) -> bool:
    room = request.buffers
    return (
        fits_l0(request, block, 1)
        and bytes_in_l0c(request, block) <= room.l0c
        and bytes_in_l1(request, block, 1, 1) <= room.l1
        and not (request.has_bias and room.bias_table and block.n * SUM_BYTES > room.bias_table)
        and not (request.c.is_in_ub and room.ub and block.m * block.n * request.c.bits // 8 > room.ub)
    )


def holdings(request: Request, single: Sizes, block: Sizes) -> InL1:
    """The first that fits, of those that load less and less often."""
    own = request.a.is_in_l1 * request.bytes_of_a(single.m, single.k)
    own += request.b.is_in_l1 * request.bytes_of_b(single.n, single.k)
    # Both vector cores of a block may have their operands in L1.
    for room in (request.buffers.l1 - 2 * own, request.buffers.l1 - own):
        for choice in _choices(request, single, Sizes(*map(ceil_div, single, block))):
            if bytes_in_l1(request, block, choice.a.depth, choice.b.depth) <= room:
                return choice
    raise NoTilingError(
        f"a share of {tuple(single)} in blocks of {tuple(block)} needs more L1 than {request.buffers.l1}"
    )


def _choices(request: Request, single: Sizes, counts: Sizes) -> Iterator[InL1]:
    m, n, k = counts
    if request.keeps_rows_of_a:
        if max(m, k) <= MOST_N_BUFFER_BLOCKS:
            yield from (InL1(Holding(m, k, 1), Holding(1, k, buffers), True) for buffers in (2, 1))
        return
    steps = [k, *(2**power for power in reversed(range((k - 1).bit_length())))]
    streams = [Holding(1, step, 2) for step in steps]

    def keeping(is_a: bool, kept: Holding, other: Holding) -> InL1:
        return InL1(kept, other, True) if is_a else InL1(other, kept, False)

    # A kernel that takes C block by block relies on their order, which a step would change.
    if request.is_ordered or request.c.is_in_ub or request.is_outer_product:
        is_a, step = request.goes_along_n_first, 1 + request.is_outer_product
        kept = [Holding(step, k, 1 + ((m if is_a else n) > step)), Holding(step, k, 1)]
    else:
        yield InL1(Holding(m, k, 1), Holding(n, k, 1), False)
        is_a, step = single.m < single.n, 1
        kept = [Holding(m if is_a else n, k, 1)]
    yield from (keeping(is_a, first, other) for first in kept for other in streams)
    along_n = request.goes_along_n_first
    for other in (*streams, Holding(1, 1, 1)):
        yield keeping(along_n, other._replace(step=step), other)
