"""Says who waits for what when a launch can go no further."""

from collections.abc import Iterator

from ascend_sim.common.diagnostics import Diagnostic, name_cores
from ascend_sim.engine.chip import Chip
from ascend_sim.engine.core import CoreModel
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.base import Action
from ascend_sim.instructions.sync import WaitFlag
from ascend_sim.instructions.template import Op


def find_deadlock(chip: Chip) -> Diagnostic | None:
    stuck = [core for core in chip.started.values() if core.end is None]
    if not stuck:
        return None
    waits: dict[tuple[Pipe, str, str], tuple[Op, list[str]]] = {}
    for core in stuck:
        for pipe, op in _blocked_units(core):
            key = (pipe, _awaited(pipe, op), str(op.site.location))
            waits.setdefault(key, (op, []))[1].append(core.id.name)
    lines = [
        f"{pipe} waits for {awaited} at {op.site.location.short}, on {name_cores(cores)}"
        for (pipe, awaited, _), (op, cores) in waits.items()
    ]
    return Diagnostic(
        "deadlock",
        "\n    ".join(["nothing can move:", *lines, *_absences(chip)]),
        tuple(dict.fromkeys(op.site.location for op, _ in waits.values())),
        "give every wait a set on every path: prime each slot's free event, "
        "and let all cores reach each barrier",
        pipes=tuple(dict.fromkeys(str(pipe) for pipe, _, _ in waits)),
        cores=[core.id.name for core in stuck],
    )


def _blocked_units(core: CoreModel) -> Iterator[tuple[Pipe, Op]]:
    for pipe, unit in (*core.pipes.items(), (Pipe.S, core.scalar)):
        if unit.blocked_at is not None:
            yield pipe, unit.blocked_at


def _awaited(pipe: Pipe, op: Op) -> str:
    if op.pipe is not pipe:
        return f"room in the queue of {op.pipe}"
    if isinstance(op.instruction, WaitFlag):
        return f"event {op.detail}"
    if op.unit_flag:
        return f"the unit flag to mark L0C {'full' if pipe is Pipe.FIX else 'empty'}"
    return "all pipes to drain" if op.action is Action.DRAIN else op.detail


def _absences(chip: Chip) -> Iterator[str]:
    """For each cross-core flag that only some of its group have set: who did, and where the rest are."""
    by_flag: dict[int, dict[str, list[str]]] = {}
    names: dict[int, str] = {}
    for meeting in chip.ffts.meetings.values():
        if not any(meeting.sets.values()):
            continue
        names[meeting.flag] = next(sets[0].op for sets in meeting.sets.values() if sets).detail.split(",")[0]
        roll = by_flag.setdefault(
            meeting.flag, {"arrived": [], "left": [], "blocked": [], "never started": []}
        )
        for core, sets in meeting.sets.items():
            model = chip.started.get(core)
            state = "never started" if model is None else "left" if model.has_left else "blocked"
            roll["arrived" if sets else state].append(core.name)
    for flag, roll in by_flag.items():
        states = "; ".join(f"{state}: {name_cores(cores)}" for state, cores in roll.items() if cores)
        yield f"at {names[flag]}, {states}"
        if roll["never started"]:
            yield "blocks beyond the chip's cores start only when earlier ones have ended"
