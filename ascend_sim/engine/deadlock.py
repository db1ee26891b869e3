"""Says who waits for what when a launch can go no further."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ascend_sim.common.diagnostics import Diagnostic, name_cores
from ascend_sim.common.sites import Location
from ascend_sim.engine.chip import Chip
from ascend_sim.engine.core import CoreModel
from ascend_sim.engine.observer import CoreId
from ascend_sim.hardware.units import HardEvent, Pipe
from ascend_sim.instructions.base import Action
from ascend_sim.instructions.op import Op
from ascend_sim.instructions.scalar import Spin
from ascend_sim.instructions.sync import SetFlag, WaitFlag, flag_name


class _Clue(NamedTuple):
    """Something that helps to explain a deadlock, with the lines and the remedy that it points to."""

    fact: str = ""
    remedy: str = ""
    locations: Sequence[Location] = ()


def find_deadlock(chip: Chip) -> Diagnostic | None:
    """The report of a chip that has stopped, or None if every core reached its end."""
    stuck = [core for core in chip.running.values() if core.end is None]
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
    own = [clue for core in stuck for clue in _clues_on(core)]
    clues = [*own, *_absences(chip), *_starved_flags(chip, stuck), *_skipped_waits(chip)]
    # A core that hangs on its own events starves the others, so their flags need no mending.
    remedies = [clue.remedy for clue in own if clue.remedy] or [clue.remedy for clue in clues if clue.remedy]
    locations = [op.site.location for op, _ in waits.values()] + [at for c in clues for at in c.locations]
    return Diagnostic(
        "deadlock",
        "\n    ".join(["nothing can move:", *lines, *dict.fromkeys(c.fact for c in clues if c.fact)]),
        tuple(dict.fromkeys(locations)),
        "; ".join(dict.fromkeys(remedies)),
        pipes=tuple(dict.fromkeys(str(pipe) for pipe, _, _ in waits)),
        cores=[core.id.name for core in stuck],
    )


def _blocked_units(core: CoreModel) -> Iterator[tuple[Pipe, Op]]:
    for pipe, unit in (*core.pipes.items(), (Pipe.S, core.scalar)):
        if unit.blocked_at is not None:
            yield pipe, unit.blocked_at


def _cross_core_waits(core: CoreModel) -> list[Op]:
    return [op for pipe, op in _blocked_units(core) if op.pipe is pipe and op.action is Action.CROSS_WAIT]


def _awaited(pipe: Pipe, op: Op) -> str:
    if op.pipe is not pipe:
        return f"room in the queue of {op.pipe}"
    if isinstance(op.instruction, WaitFlag):
        return f"event {op.detail}"
    if op.template.has_unit_flag:
        return f"the unit flag to mark L0C {'full' if pipe is Pipe.FIX else 'empty'}"
    return "all pipes to drain" if op.action is Action.DRAIN else op.detail


def _clues_on(core: CoreModel) -> Iterator[_Clue]:
    """What keeps the core's own events and unit flag from coming."""
    blocked = dict(_blocked_units(core))
    sources: dict[Pipe, Pipe] = {}  # for each wait whose set is queued, the pipe that has it
    for pipe, op in blocked.items():
        if isinstance(op.instruction, Spin):
            yield _stuck_poll(op.instruction)
        if (
            op.pipe is pipe
            and op.template.has_unit_flag
            and not ({Pipe.M, Pipe.FIX} - {pipe}) & blocked.keys()
        ):
            yield _Clue(
                remedy="give unit_flag=3 to a tile's last mmad and to its fixpipe, over the same fractals"
            )
        if op.pipe is pipe and op.action is Action.LOCK:
            holder = core.state.mutexes.holder(op.flag)
            fact = f"{holder.pipe} comes first to {op.detail}, at {holder.site.location.short}"
            yield _Clue(fact, locations=[holder.site.location])
        if op.pipe is not pipe or not isinstance(op.instruction, WaitFlag):
            continue
        source = op.instruction.event.source
        queued = core.pipes[source].queued() if source in core.pipes else []
        if any(later and later.action is Action.SET and later.flag == op.flag for later in queued):
            sources[pipe] = source
        elif Pipe.S not in blocked or not _cross_core_waits(core):
            yield _unset_event(core, op.instruction)
    if sources and set(sources.values()) <= sources.keys():
        yield _Clue(
            "each of these events is set only after another of the waits",
            "set one before its first wait: a loop must prime the free event of every slot",
        )


def _stuck_poll(spin: Spin) -> _Clue:
    if not spin.polled:
        return _Clue("the loop reads nothing that another core could change", "load the flag inside the loop")
    if not spin.looks_again:
        remedy = "flush with data_cache_clean_and_invalid inside the loop"
        return _Clue("the loop reads the same line of the data cache each time", remedy)
    return _Clue(
        "no store to those bytes is on its way", "check that a core stores the awaited value, and flushes it"
    )


def _unset_event(core: CoreModel, wait: WaitFlag) -> _Clue:
    fact = f"no set of {wait.detail} is on its way"
    opposite = HardEvent.__members__.get(f"{wait.event.destination}_{wait.event.source}")
    if opposite and core.state.events.is_set(SetFlag(opposite, wait.event_id).flag):
        return _Clue(f"{fact}, but {opposite} #{wait.event_id} is set", "check the event's direction")
    return _Clue(fact, "give every wait a set of the same event and id before it, on every path")


def _absences(chip: Chip) -> Iterator[_Clue]:
    """For each cross-core flag that only some of its group have set: who did, and where the rest are."""
    by_flag: dict[int, dict[str, list[CoreId]]] = {}
    names: dict[int, str] = {}
    for barrier in chip.ffts.barriers.values():
        if not any(barrier.sets.values()):
            continue
        names[barrier.flag] = next(sets[0].op for sets in barrier.sets.values() if sets).detail.split(",")[0]
        roll = by_flag.setdefault(
            barrier.flag, {"arrived": [], "left": [], "blocked": [], "never started": []}
        )
        for core, sets in barrier.sets.items():
            state = (
                "left" if chip.has_left(core) else "blocked" if chip.has_started(core) else "never started"
            )
            roll["arrived" if sets else state].append(core)
    for flag, roll in by_flag.items():
        states = [f"{state}: {name_cores(c.name for c in cores)}" for state, cores in roll.items() if cores]
        yield _Clue(f"at {names[flag]}, {'; '.join(states)}")
        if roll["never started"]:
            fact = "blocks beyond the chip's cores start only when earlier ones have ended"
            yield _Clue(fact, "launch no more blocks than the chip has cores")
        elif roll["left"]:
            setters = chip.ffts.tally.of_setters(flag, roll["arrived"] + roll["left"])
            remedy = "every core of a group must reach each set or barrier, even one that has no work"
            yield _Clue(f"{names[flag]}: {setters}", remedy, chip.ffts.tally.set_lines(flag))


def _starved_flags(chip: Chip, stuck: list[CoreModel]) -> Iterator[_Clue]:
    """The tally of each cross-core flag that a core is waiting for."""
    tally = chip.ffts.tally
    waits = [op for core in stuck for op in _cross_core_waits(core)]
    half_set = {barrier.flag for barrier in chip.ffts.barriers.values() if any(barrier.sets.values())}
    for flag, name in {op.flag: op.detail for op in waits}.items():
        remedy = ""
        if flag not in half_set:
            setters = [
                core
                for barrier in chip.ffts.barriers.values()
                if barrier.flag == flag
                for core in barrier.sets
            ]
            if not setters and (namesake := _set_in_other_mode(chip, flag)):
                remedy = f"{name} is never set, but {namesake} is: give the set and the wait one mode"
            elif not setters:
                remedy = f"no core has set {name}: check its id, and that a set comes before the first wait"
            elif all(map(chip.has_left, setters)):
                remedy = f"the setters of {name} have left: make the sets and each receiver's waits equal"
        yield _Clue(f"{name}: {tally.of_receivers(flag)}", remedy, tally.set_lines(flag))


def _set_in_other_mode(chip: Chip, flag: int) -> str:
    """A pairwise mode's counters are apart from those with the same ids in the other modes."""
    return flag_name(~flag) if any(barrier.flag == ~flag for barrier in chip.ffts.barriers.values()) else ""


def _skipped_waits(chip: Chip) -> Iterator[_Clue]:
    """A core that skips a wait often skips the reply too, and so starves a core that looks unrelated."""
    tally = chip.ffts.tally
    for flag in tally.skipped():
        # One that is still running may only be behind.
        has_left = any(chip.has_left(core) and tally.untaken(core, flag) > 0 for core in chip.cores)
        fact = f"{flag_name(flag)}: {tally.of_receivers(flag)}"
        yield _Clue(fact, "every receiver must wait for each set" * has_left, tally.wait_lines(flag))
