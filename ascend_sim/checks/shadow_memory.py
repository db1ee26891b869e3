"""The shadow memory marks bytes that were never written. They are a fault only if they reach a result.

Each byte has a mark: 0 if it is defined, FRESH if nothing has written it, and otherwise the number
of the read through which undefined data first came in. The lowest numbers, which any other outweighs,
are for loads that fill their rows up with something else than the pad value that they were given.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ascend_sim.checks.unwritten import lines_of, stored_twice
from ascend_sim.common.diagnostics import Diagnostic, Findings
from ascend_sim.common.sites import Location, Site
from ascend_sim.engine.observer import CoreId
from ascend_sim.hardware.units import BLOCK_BYTES, Space
from ascend_sim.instructions.marks import element_marks
from ascend_sim.instructions.op import Op
from ascend_sim.layout.memory import POISON, GlobalMemory, Store
from ascend_sim.layout.region import Region, run_starts
from ascend_sim.layout.tensor import Tensor

FRESH = POISON
_MOST_FILLINGS = 16


class Source(NamedTuple):
    """A read of bytes that were never written."""

    core: str
    op_name: str
    location: Location
    buffer: str
    byte_range: tuple[int, int]
    is_atomic: bool

    def __str__(self) -> str:
        first, end = self.byte_range
        return (
            f"{self.buffer} bytes {first}..{end} were never written when "
            f"{self.core} read them ({self.op_name})"
        )


class Filling(NamedTuple):
    """The end of each row of a load whose pad value the chip ignores."""

    core: str
    location: Location
    size: int


class Marks:
    """GM's marks, which last from launch to launch."""

    def __init__(self, values: GlobalMemory) -> None:
        self.gm = GlobalMemory(values.line_bytes)
        self.sources: dict[int, Source | Filling] = {}
        self._numbers: dict[tuple[Site, str], int] = {}
        self._fillings: dict[Site, int] = {}

    def define(self, tensor: Tensor) -> None:
        """The host has written these elements."""
        self.gm.zero(tensor.footprint())

    def number(self, core: CoreId, op: Op, read: Region, fresh: np.ndarray) -> int:
        key = (op.site, str(read.allocation))
        if key not in self._numbers:
            addresses = np.add.outer(run_starts(read.dims) + read.start, np.arange(read.run))[
                fresh.reshape(-1, read.run)
            ]
            is_atomic = bool(op.template.atomic) and read in op.writes
            span = (int(addresses.min()), int(addresses.max()) + 1)
            self._add(
                key, Source(core.name, op.name, op.site.location, str(read.allocation), span, is_atomic)
            )
        return self._numbers[key]

    def number_of_read(self, core: str, name: str, site: Site, read: Region, is_atomic: bool) -> int:
        """As `number`, for a SIMT thread's."""
        key = (site, str(read.allocation))
        if key not in self._numbers:
            self._add(key, Source(core, name, site.location, key[1], (read.start, read.end), is_atomic))
        return self._numbers[key]

    def used(self, mark: int, by: str, at: Location) -> Diagnostic:
        return reached(self.sources[mark], by, at)

    def _add(self, key: tuple[Site, str], source: Source) -> None:
        self._numbers[key] = min(_MOST_FILLINGS + len(self._numbers) + 1, FRESH - 1)
        self.sources.setdefault(self._numbers[key], source)

    def number_of_filling(self, core: CoreId, op: Op, size: int) -> int:
        number = self._fillings.setdefault(op.site, min(len(self._fillings) + 1, _MOST_FILLINGS))
        self.sources.setdefault(number, Filling(core.name, op.site.location, size))
        return number

    def is_untouched(self, tensor: Tensor) -> bool:
        return bool((tensor.footprint().view(self.gm[tensor.allocation]) == FRESH).all())

    def check_output(
        self,
        name: str,
        tensor: Tensor,
        declared: Location | None,
        stores: Mapping[Region, Store],
        findings: Findings,
    ) -> None:
        if not tensor.footprint().view(self.gm[tensor.allocation]).any():
            return
        marks = element_marks(tensor.read(self.gm[tensor.allocation]))
        for mark in np.flatnonzero(np.bincount(marks.ravel())[1:]) + 1:
            hit = marks == mark
            box = ", ".join(f"{axis.min()}:{axis.max() + 1}" for axis in np.nonzero(hit))
            elements = f"{np.count_nonzero(hit)} elements of output '{name}', within [{box}]"
            if mark == FRESH:
                message, remedy = (
                    f"{elements}, were never written{stored_twice(stores)}",
                    "check that the tasks cover every tile and tail",
                )
                at = (declared,) if declared else lines_of(stores)
                found = Diagnostic("uninitialised", message, at, remedy, buffer=str(tensor.allocation))
                findings.add(found, variant=None if at else name)
            else:
                findings.add(reached(self.sources[int(mark)], elements))

    def check_copied_out(self, copied: Tensor, at: Location, findings: Findings) -> None:
        """A host copies whole buffers, padding and all, so bytes that nothing wrote are no fault here.

        A store moves whole blocks. Undefined bytes that only fill up the blocks of results are a warning.
        """
        marks = copied.footprint().view(self.gm[copied.allocation])
        if not marks.any():
            return
        for mark in np.unique(marks[(marks > 0) & (marks < FRESH)]):
            (hit,) = np.nonzero(marks == mark)
            first, end = copied.address + hit[0], copied.address + hit[-1] + 1
            result = f"{len(hit)} bytes that the host copies from {copied.allocation}, within {first}..{end}"
            found = reached(self.sources[int(mark)], result, at)
            block_starts = (copied.address + hit) // BLOCK_BYTES * BLOCK_BYTES
            if not self.gm[copied.allocation][block_starts].any():
                found.severity = "warning"
                found.remedy = "they only fill up 32 B blocks, so this matters only if the host reads them"
            findings.add(found)


def reached(source: Source | Filling, result: str, *more: Location) -> Diagnostic:
    if isinstance(source, Filling):
        message = (
            "with no left or right padding the chip ignores the pad value, and fills the last "
            f"{source.size} bytes of each row with the row's first element; they reach {result}"
        )
        remedy, locations = "ask for at least one element of right padding", (source.location, *more)
        return Diagnostic("ignored_parameter", message, locations, remedy, "warning", cores=[source.core])
    if source.buffer == Space.L0C and source.op_name == "MMAD":
        remedy = "give the first mmad init=True"
    elif source.is_atomic:
        remedy = "write those bytes first; an atomic store needs its target cleared"
    else:
        remedy = "write those bytes first, or check the read's offset and extent"
    message = f"{source}, and they reach {result}"
    return Diagnostic(
        "uninitialised",
        message,
        (source.location, *more),
        remedy,
        buffer=source.buffer,
        byte_range=source.byte_range,
        cores=[source.core],
    )
