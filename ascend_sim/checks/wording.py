"""What to tell the user about two conflicting accesses."""

from ascend_sim.checks.history import Access
from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.hardware.architecture import Architecture
from ascend_sim.hardware.units import HardEvent, Pipe

Bytes = tuple[int, int]


def race(earlier: Access, later: Access, shared: Bytes, architecture: Architecture) -> Diagnostic:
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
    return _about("race", message, _missing_order(first, second, architecture), first, second, shared)


def unflushed(writer: Access, other: Access, shared: Bytes) -> Diagnostic:
    message = (
        f"{_bytes(writer, shared)}: {_who(writer)} into its data cache, "
        f"and no flush comes before {_who(other)}"
    )
    remedy = "flush with data_cache_clean_and_invalid after the write and before signalling"
    return _about("stale_scalar", message, remedy, writer, other, shared)


def stale_copy(writer: Access, reader: Access, shared: Bytes) -> Diagnostic:
    message = (
        f"{_bytes(writer, shared)}: {_who(writer)}, but {_who(reader)} from a line that it cached before"
    )
    remedy = "flush the reader's cache with data_cache_clean_and_invalid before the read"
    return _about("stale_scalar", message, remedy, writer, reader, shared)


def false_sharing(first: Access, second: Access, line: int, line_bytes: int) -> Diagnostic:
    whole = (line * line_bytes, (line + 1) * line_bytes)
    message = (
        f"{_who(first)} and {_who(second)} in one {line_bytes} B cache line, {_bytes(first, whole)}; "
        "even where their bytes are disjoint, writing the line back undoes the other's write"
    )
    remedy = "give each writer a line of its own, or store from UB with data_copy_pad"
    return _about("false_sharing", message, remedy, first, second, whole)


def _missing_order(first: Access, second: Access, architecture: Architecture) -> str:
    source, target = first.op.pipe, second.op.pipe
    if first.core is not second.core:
        pipes = source if source is target else f"{source} if the first comes first, else on {target},"
        return (
            f"no cross-core flag orders these: set one on {pipes} and wait for it on the other core; "
            "check that no other phase shares its id"
        )
    if source is target is Pipe.M:
        least = architecture.ordered_mmad_fractals
        return f"mmads into a small tile, under {least} fractals, need pipe_barrier(Pipe.M) between them"
    if source is target:
        return f"no pipe_barrier(Pipe.{source}) orders these"
    event = f"{source}_{target}"
    if event not in HardEvent.__members__:
        return (
            f"no event leads from {source} to {target}; go through another pipe, "
            "or use pipe_barrier(Pipe.ALL)"
        )
    note = f"; a barrier on {source} does not hold the scalar unit" if target is Pipe.S else ""
    return (
        f"no {event} event orders these; the first ran on {source}, so the set must be on {source} too{note}"
    )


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
