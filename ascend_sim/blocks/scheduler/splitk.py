"""Splitting K over the cores that a small output would leave idle."""

from ascend_sim.layout.layout import ceil_div


def splitk_factor(tiles: int, k: int, k1: int, cores: int) -> int:
    """catlass's choice of how many slices to cut K into."""
    cap = 2 if k <= 1024 else 4 if k <= 2048 else 8 if k <= 4096 else 16
    factor = min(max(cores // tiles, 1), cap)
    while tiles < cores and factor < cap and tiles * factor > (factor - 1) * cores:
        factor += 1
    least = 4 if k > 32768 else 2 if k > 8192 else 1
    return min(max(factor, least), ceil_div(k, k1))


def splitk_range(index: int, factor: int, k: int, k1: int) -> slice:
    """The depths of one slice: whole k-tiles, with the spare ones going to the first slices."""
    each, spare = divmod(ceil_div(k, k1), factor)
    first = index * each + min(index, spare)
    count = each + 1 if index < spare else each
    return slice(first * k1, min(k, (first + count) * k1))
