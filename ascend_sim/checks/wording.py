"""What to tell the user about two conflicting accesses."""

from ascend_sim.checks.early_sets import EarlySet
from ascend_sim.checks.history import Access
from ascend_sim.checks.remedies import Bytes, Evidence, placements
from ascend_sim.common.diagnostics import Diagnostic


def race(
    earlier: Access, later: Access, shared: Bytes, early: list[EarlySet], evidence: Evidence
) -> Diagnostic:
    """Nothing orders the two, and they share these bytes."""
    first, second = earlier, later
    if first.core is second.core:
        first, second = sorted((earlier, later), key=lambda access: access.issued)
    elif second.is_write and not first.is_write:
        first, second = second, first
    reads_too = first.is_write and second.region in second.op.reads
    later_use = "write" if second.is_write and not reads_too else "read"
    hazard = f"{later_use} after {'write' if first.is_write else 'read'}"
    if first.core is not second.core:  # no program order says which is meant to come first
        hazard = "two writes" if second.is_write else "a write and a read"
    message = f"{hazard} on {_bytes(first, shared)}: {_who(first)} and {_who(second)}, in no fixed order"
    remedy = evidence.remedy(first, second, shared, early)
    found = _about("race", message, remedy, first, second, shared)
    found.locations += tuple(each.op.site.location for each in early if str(each) in remedy)
    found.locations += tuple(site.location for site in placements(first, second))
    return found


def unflushed(writer: Access, other: Access, shared: Bytes) -> Diagnostic:
    """A scalar write is ordered before another access, but is still in its data cache."""
    message = (
        f"{_bytes(writer, shared)}: {_who(writer)} into its data cache, "
        f"and no flush comes before {_who(other)}"
    )
    remedy = "flush with data_cache_clean_and_invalid after the write and before signalling"
    return _about("stale_scalar", message, remedy, writer, other, shared)


def stale_copy(writer: Access, reader: Access, shared: Bytes) -> Diagnostic:
    """A scalar read hits a line that was filled before the write."""
    message = (
        f"{_bytes(writer, shared)}: {_who(writer)}, but {_who(reader)} from a line that it cached before"
    )
    remedy = "flush the reader's cache with data_cache_clean_and_invalid before the read"
    return _about("stale_scalar", message, remedy, writer, reader, shared)


def false_sharing(first: Access, second: Access, line: int, line_bytes: int) -> Diagnostic:
    """Two writes meet in a line of the scalar data cache."""
    whole = (line * line_bytes, (line + 1) * line_bytes)
    message = (
        f"{_who(first)} and {_who(second)} in one {line_bytes} B cache line, {_bytes(first, whole)}; "
        "even where their bytes are disjoint, writing the line back undoes the other's write"
    )
    remedy = "give each writer a line of its own, or store from UB with data_copy_pad"
    return _about("false_sharing", message, remedy, first, second, whole)


def _who(access: Access) -> str:
    verb = "writes" if access.is_write else "reads"
    return f"{access.core.name} {access.op.pipe} {verb} ({access.op.name}, {access.op.site.location.short})"


def _bytes(access: Access, shared: Bytes) -> str:
    return f"{access.region.allocation} bytes {shared[0]}..{shared[1]}"


def _about(kind: str, message: str, remedy: str, first: Access, second: Access, shared: Bytes) -> Diagnostic:
    return Diagnostic(
        kind,
        message,
        (first.op.site.location, second.op.site.location),
        remedy,
        pipes=(str(first.op.pipe), str(second.op.pipe)),
        buffer=str(first.region.allocation),
        byte_range=shared,
        cores=list(dict.fromkeys((first.core.name, second.core.name))),
    )
