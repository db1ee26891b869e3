"""Bytes of a result that nothing wrote, with the stores that came nearest to explaining them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.common.sites import Location
from ascend_sim.layout.memory import Store
from ascend_sim.layout.region import Region, run_starts
from ascend_sim.layout.tensor import Tensor

_MOST_RANGES = 3  # in a message
_MOST_LINES = 3


class _Ranges(NamedTuple):
    """Sorted, and with gaps between them."""

    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def joining(cls, starts: np.ndarray, ends: np.ndarray) -> "_Ranges":
        """Of ranges whose starts and ends are both sorted."""
        is_gap = starts[1:] > ends[:-1]
        return cls(starts[np.append(True, is_gap)], ends[np.append(is_gap, True)])

    def __str__(self) -> str:
        shown = zip(self.starts[:_MOST_RANGES], self.ends, strict=False)
        rest = len(self.starts) - _MOST_RANGES
        return ", ".join(f"{start}..{end}" for start, end in shown) + f" and {rest} more" * (rest > 0)


def stored_twice(stores: Mapping[Region, Store]) -> str:
    """A clause on the bytes that the latest launch stored more than once, if there are any.

    Beside bytes that it never stored, they point to a wrong offset.
    """
    latest = max((store.launch for store in stores.values()), default=0)
    tiles = [tile for tile, store in stores.items() if store.launch == latest for _ in range(store.times)]
    if not tiles:
        return ""
    runs = [(run_starts(tile.dims) + tile.start, tile.run) for tile in tiles]
    starts = np.sort(np.concatenate([firsts for firsts, _ in runs]))
    ends = np.sort(np.concatenate([firsts + run for firsts, run in runs]))
    overlaps = starts[1:] < ends[:-1]
    if not overlaps.any():
        return ""
    return f"; bytes {_Ranges.joining(starts[1:][overlaps], ends[:-1][overlaps])} were stored more than once"


def lines_of(stores: Mapping[Region, Store]) -> tuple[Location, ...]:
    sites = list(dict.fromkeys(store.site for store in stores.values()))[:_MOST_LINES]
    return tuple(site.location for site in sites)


def skipped_output(name: str, tensor: Tensor) -> Diagnostic:
    """It is only a warning, since an operator's attributes and optional inputs turn outputs off."""
    return Diagnostic(
        "uninitialised",
        f"the kernel wrote nothing to output '{name}'",
        (),
        "that is right only if these inputs and attributes turn this output off",
        "warning",
        buffer=str(tensor.allocation),
    )


def unwritten_in_copy(
    copied: Region, is_fresh: np.ndarray, stores: Mapping[Region, Store], at: Location
) -> Diagnostic:
    """It is only a warning, since hosts copy whole buffers, of which they may use a part."""
    by_run = is_fresh.reshape(-1, copied.run)
    runs, edges = np.nonzero(np.diff(by_run, prepend=False, append=False))
    addresses = (run_starts(copied.dims) + copied.start)[runs] + edges
    unwritten = _Ranges.joining(addresses[::2], addresses[1::2])
    message = (
        f"the host copies back {np.count_nonzero(is_fresh)} bytes of {copied.allocation} that nothing wrote: "
        f"{unwritten}{stored_twice(stores)}"
    )
    return Diagnostic(
        "uninitialised",
        message,
        (at, *lines_of(stores)),
        "check that the blocks cover every tile and tail; here these bytes are zeros, and on a chip anything",
        "warning",
        buffer=str(copied.allocation),
        byte_range=(int(unwritten.starts[0]), int(unwritten.ends[-1])),
    )
