"""Faults of one core's own flags and modes: double sets, and state left at exit."""

from collections.abc import Sequence

from ascend_sim.checks.clocks import PROGRAM, VectorClock
from ascend_sim.common.diagnostics import Diagnostic, Findings
from ascend_sim.common.fifo import Fifo
from ascend_sim.engine.observer import CoreId
from ascend_sim.hardware.architecture import Architecture
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.op import Op
from ascend_sim.instructions.registers import Register, WriteRegister


class _Event:
    def __init__(self) -> None:
        self.last_issued_set: Op | None = None  # cleared by the issue of a wait
        self.follows_a_set = Fifo()  # for each set that has not run yet, that op
        self.raised = Fifo()
        # Of its last wait.
        self.wait_lane: int = PROGRAM
        self.wait_count: int = 0


class _CoreEvents:
    def __init__(self) -> None:
        self.by_flag: dict[int, _Event] = {}


class FlagCheck:
    """`OrderingChecks` shows it each set and wait twice: as it is issued, and as it runs."""

    def __init__(self, architecture: Architecture, findings: Findings, cores: Sequence[CoreId]) -> None:
        self._fractal = architecture.accumulator_fractal_bytes
        self._findings = findings
        self._cores = cores
        self._events: dict[int, _CoreEvents] = {}
        # A core runs many ops in a row.
        self._latest_core: CoreId | None = None
        self._latest = _CoreEvents()
        self._modes: dict[tuple[CoreId, Register], Op] = {}
        self._full: dict[CoreId, tuple[int, Op]] = {}

    def issued_set(self, core: CoreId, op: Op) -> None:
        event = self._event(core, op)
        event.follows_a_set.push(event.last_issued_set)
        event.last_issued_set = op

    def issued_wait(self, core: CoreId, op: Op) -> None:
        event = self._event(core, op)
        event.last_issued_set = None

    def set(self, core: CoreId, op: Op, clock: VectorClock) -> None:
        event = self._event(core, op)
        previous = event.follows_a_set.pop()
        if previous is not None and (event.raised.size or clock.own[event.wait_lane] < event.wait_count):
            message = f"{op.detail} is set again while its last set may still be pending"
            remedy = "use another id, or wait for the first set before the second"
            self._report("double_set", message, remedy, core, previous, op)
        event.raised.push(op)

    def waited(self, core: CoreId, op: Op, count: int) -> Op:
        """Return the set that released the wait."""
        event = self._event(core, op)
        event.wait_lane, event.wait_count = op.template.lane or PROGRAM, count
        return event.raised.pop()

    def changed_state(self, core: CoreId, op: Op) -> None:
        instruction = op.template.instruction
        if type(instruction) is WriteRegister:
            register = instruction.register
            if register.undo and not instruction.is_incidental and instruction.value != register.default:
                self._modes[core, register] = op
            elif register.undo:
                self._modes.pop((core, register), None)
        elif op.template.has_unit_flag:
            full, mmad = self._full.get(core, (0, op))
            self._full[core] = (full ^ op.template.unit_fractals, op if op.pipe is Pipe.M else mmad)

    def left_locked(self, core: CoreId, lock: Op) -> None:
        self._left(core, lock, f"{lock.detail} is still locked", f"unlock it on {lock.pipe} before the end")

    def forget_core(self, core: CoreId) -> None:
        """It has finished. Only what it has left set still matters."""
        if not any(
            event.raised.size for event in self._events.get(core.number, _CoreEvents()).by_flag.values()
        ):
            self._events.pop(core.number, None)

    def check_exit(self) -> None:
        for number, events in sorted(self._events.items()):
            core = self._cores[number]
            for op in (event.raised.items()[-1] for event in events.by_flag.values() if event.raised.size):
                self._left(core, op, f"event {op.detail} is still set", "wait for it before the end")
        for (core, register), op in self._modes.items():
            state, remedy = f"the mode '{op.detail}' is still", f"call {register.undo} before the end"
            if register.always_harms:
                self._left(core, op, f"{state} on", remedy)
            else:
                message = f"{state} set when {core.name} ends; a later launch may count on the default"
                found = Diagnostic("state_at_exit", message, (op.site.location,), remedy, "warning")
                found.cores.append(core.name)
                self._findings.add(found, register)
        for core, (full, op) in self._full.items():
            if full:
                first, last = (full & -full).bit_length() - 1, full.bit_length()
                state = f"L0C bytes {first * self._fractal}..{last * self._fractal} are still marked full"
                self._left(core, op, state, "drain all that the mmad computed with a fixpipe of unit_flag=3")

    def _event(self, core: CoreId, op: Op) -> _Event:
        if self._latest_core is not core:
            self._latest_core, self._latest = core, self._events.setdefault(core.number, _CoreEvents())
        event = self._latest.by_flag.get(op.template.flag)
        if event is None:
            event = self._latest.by_flag[op.template.flag] = _Event()
        return event

    def _left(self, core: CoreId, op: Op, state: str, remedy: str) -> None:
        message = f"{state} when {core.name} ends; it would corrupt or hang the next launch"
        self._report("state_at_exit", message, remedy, core, op)

    def _report(self, kind: str, message: str, remedy: str, core: CoreId, *ops: Op) -> None:
        locations, pipes = tuple(op.site.location for op in ops), (str(ops[-1].pipe),)
        self._findings.add(Diagnostic(kind, message, locations, remedy, pipes=pipes, cores=[core.name]))
