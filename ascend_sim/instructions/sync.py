"""The instructions that the engine itself carries out: events, barriers and cross-core flags."""

from typing import Any

from ascend_sim.hardware.units import HardEvent, Pipe
from ascend_sim.instructions.base import Action, Instruction, Timing
from ascend_sim.instructions.costs import Part, constant

_EVENT_NUMBERS = {event: number for number, event in enumerate(HardEvent)}


class _Flag(Instruction):
    event: HardEvent
    event_id: int

    @property
    def flag(self) -> int:
        return self.event_id * len(_EVENT_NUMBERS) + _EVENT_NUMBERS[self.event]

    @property
    def detail(self) -> str:
        return f"{self.event} #{self.event_id}"


class SetFlag(_Flag):
    name = "SET_FLAG"
    action = Action.SET

    @property
    def pipe(self) -> Pipe:
        return self.event.source

    def timing(self, placement: Any) -> Timing:
        return Timing(latency=constant(Part.SCALAR, "sync.flag_cycles"))


class WaitFlag(_Flag):
    name = "WAIT_FLAG"
    action = Action.WAIT

    @property
    def pipe(self) -> Pipe:
        return self.event.destination


class PipeBarrier(Instruction):
    held: Pipe

    name = "BAR"

    @property
    def action(self) -> Action:
        return Action.DRAIN if self.held is Pipe.ALL else Action.BARRIER

    @property
    def pipe(self) -> Pipe:
        return Pipe.S if self.held is Pipe.ALL else self.held

    @property
    def detail(self) -> str:
        return str(self.held)

    def timing(self, placement: Any) -> Timing:
        return Timing(work=constant(Part.SCALAR, "sync.barrier_cycles"))


class CrossCoreSet(Instruction):
    mode: int
    after: Pipe
    flag_id: int

    name = "SET_CROSS_CORE"
    action = Action.CROSS_SET

    @property
    def pipe(self) -> Pipe:
        return self.after

    @property
    def flag(self) -> int:
        return self.flag_id

    @property
    def detail(self) -> str:
        return f"cross-core flag {self.flag_id}, mode {self.mode}"

    def timing(self, placement: Any) -> Timing:
        return Timing(latency=constant(Part.OTHER_CORES, "sync.cross_core_cycles"))


class CrossCoreWait(Instruction):
    flag_id: int

    name = "WAIT_FLAG_DEV"
    action = Action.CROSS_WAIT
    pipe = Pipe.S

    @property
    def flag(self) -> int:
        return self.flag_id

    @property
    def detail(self) -> str:
        return f"cross-core flag {self.flag_id}"
