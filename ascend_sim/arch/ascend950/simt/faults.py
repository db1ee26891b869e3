"""The words for what the runner finds in SIMT threads."""

from typing import NamedTuple

from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.common.errors import KernelError
from ascend_sim.common.sites import Location
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.layout.region import Region

_STORE, _ATOMIC = 1, 16  # among the bits of a statement's form, as runner/simt_block.h has them
_NEAR_NULL = 2**24


class Act(NamedTuple):
    """One thread's access."""

    core: str
    thread: str
    form: int
    at: Location

    @property
    def is_atomic(self) -> bool:
        return bool(self.form & _ATOMIC)

    @property
    def is_write(self) -> bool:
        return bool(self.form & (_STORE | _ATOMIC))

    def __str__(self) -> str:
        return f"{self.thread} {'updates' if self.is_atomic else 'writes' if self.is_write else 'reads'}"


def thread_name(number: int, size: tuple[int, ...]) -> str:
    """By its threadIdx."""
    x, y, z = size
    if y == z == 1:
        return f"thread {number}"
    return f"thread {(number % x, number // x % y, number // x // y)[: 2 + (z > 1)]}"


def race(first: Act, second: Act, shared: Region) -> Diagnostic:
    hazard = "two writes of different values" if first.is_write and second.is_write else "a write and a read"
    who = [f"{act.core} {act} ({act.at.short})" for act in (first, second)]
    if first.core == second.core:
        order = "put asc_syncthreads() between them"
    else:
        order = "blocks run in any order, so use another launch, or asc_threadfence() and an atomic flag"
    return Diagnostic(
        "race",
        f"{hazard} on {shared}: {' and '.join(who)}, in no fixed order",
        (first.at, second.at),
        f"check each thread's index, or make the update atomic; if one is meant to come first, {order}",
        pipes=(str(Pipe.V), str(Pipe.V)),
        buffer=str(shared.allocation),
        byte_range=(shared.start, shared.end),
        cores=list(dict.fromkeys((first.core, second.core))),
    )


def outside(act: Act, touched: Region, start: int, end: int, cache_start: int) -> KernelError:
    """The access may go from `start` to `end`."""
    remedy = "check the index, and that threads past the end of the data do nothing"
    if touched.allocation.space is Space.GM:
        bounds = f"and it has {end} bytes"
    elif start == 0 and end == cache_start and touched.start >= 0:
        bounds, remedy = f"and the SIMT data cache starts at {end}", "use less UB"
    elif start == 0:
        bounds = f"and the launch gives {end} bytes of dynamic UB"
    else:
        bounds = (
            f"which are bytes {touched.start - start}..{touched.end - start} of an array of {end - start}"
        )
    span = touched.start, touched.end
    return KernelError("out_of_bounds", f"{act} {touched}, {bounds}", remedy, str(touched.allocation), span)


def stray(act: Act, address: int) -> KernelError:
    what = "a null pointer" if address < _NEAR_NULL else f"{address:#x}, which is in neither GM nor UB"
    return KernelError(
        "out_of_bounds", f"{act} through {what}", "pass a pointer from aclrtMalloc, and check the index"
    )


def misaligned(act: Act, touched: Region) -> KernelError:
    message = f"{act} {touched}, which do not start at a multiple of {touched.run}"
    return KernelError(
        "alignment", message, "use a narrower type, or align the data", str(touched.allocation)
    )


def missed_barrier(
    core: str, waiting: str, at: Location, other: str, elsewhere: Location | None
) -> Diagnostic:
    remedy = "every thread of the block must come to the same asc_syncthreads(): take it out of the branch"
    if elsewhere:
        message = f"on {core}: {waiting} waits at one barrier, and {other} at another"
        return Diagnostic("deadlock", message, (at, elsewhere), remedy, cores=[core])
    message = (
        f"on {core}: {waiting} waits at a barrier, and {other} has ended without it; "
        "the manual says that this hangs, and here the others go on"
    )
    return Diagnostic("deadlock", message, (at,), remedy, "warning", cores=[core])


def endless_spin(thread: str, at: Location) -> KernelError:
    fault = KernelError(
        "deadlock",
        f"{thread} spins on a value that no thread and no other core changes",
        "check who sets it; a block past the chip's cores starts only once an earlier one has ended, "
        "and here the core's own scalar unit waits for its threads",
    )
    fault.at = at
    return fault
