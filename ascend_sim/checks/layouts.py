"""Warns of a fractal tile that is read with another stride than it was written with."""

from collections import defaultdict
from collections.abc import Sequence

from ascend_sim.common.diagnostics import Diagnostic, Findings
from ascend_sim.engine.observer import CoreId
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.op import Op
from ascend_sim.layout.region import Region

_HOLD_FRACTALS = (Space.L1, Space.L0A, Space.L0B, Space.L0C)


class LayoutCheck:
    """Holds each read of a fractal tile against the last write under it."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        # The latest write at each start address, with the newest last.
        self._tiles: dict[tuple[int, Space], dict[int, tuple[Region, Op]]] = defaultdict(dict)
        self._warnings = 0

    def issued(self, core: CoreId, op: Op, reads: Sequence[Region], writes: Sequence[Region]) -> None:
        for read in reads:
            if read.fractal_stride:
                self._check_stride(core, op, read)
        for write in writes:
            if write.allocation.space in _HOLD_FRACTALS:
                tiles = self._tiles[core.number, write.allocation.space]
                tiles.pop(write.start, None)
                tiles[write.start] = (write, op)

    def forget_core(self, core: CoreId) -> None:
        for space in _HOLD_FRACTALS:
            self._tiles.pop((core.number, space), None)

    def state(self, core: CoreId) -> object:
        """A copy of all that decides what the core's next ops will find."""
        return self._warnings, [list(self._tiles[core.number, space].values()) for space in _HOLD_FRACTALS]

    def _check_stride(self, core: CoreId, op: Op, read: Region) -> None:
        tiles = self._tiles[core.number, read.allocation.space].values()
        for write, writer in reversed(tiles):
            if not write.start <= read.start < write.end:
                continue
            stride = write.fractal_stride
            # A stride means nothing to a read that stays inside one strip.
            if stride not in (0, read.fractal_stride) and read.end - read.start > read.fractal_stride:
                if any(_is_own_tile(read, other) and other.end > write.end for other, _ in tiles):
                    return  # the write is a neighbour's, which overlaps the tile
                self._warnings += 1
                self._findings.add(
                    Diagnostic(
                        "fractal_stride",
                        f"{read} were written with strips of fractals {stride} bytes apart ({writer.name}), "
                        f"and are read with {read.fractal_stride} ({op.name})",
                        (writer.site.location, op.site.location),
                        "use one layout for both: mmad assumes tiles packed to its m, n and k, "
                        "so view a ragged one by with_layout at those sizes, not as a slice",
                        severity="warning",
                        pipes=(str(writer.pipe), str(op.pipe)),
                        buffer=str(read.allocation),
                        byte_range=(read.start, read.end),
                        cores=[core.name],
                    )
                )
            return


def _is_own_tile(read: Region, write: Region) -> bool:
    return write.start <= read.start < write.end and write.fractal_stride == read.fractal_stride
