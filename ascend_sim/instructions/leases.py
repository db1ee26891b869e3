"""Notes of who may use a queue's buffer. They are for the checks, and the chip sees nothing of them."""

from enum import Enum, auto
from typing import Any, NamedTuple

from ascend_sim.hardware.units import HardEvent, Pipe
from ascend_sim.instructions.base import NOTHING, Action, Instruction, Timing
from ascend_sim.layout.region import Allocation


class Lease(Enum):
    """What happens to a buffer."""

    TAKEN = auto()
    FREED = auto()
    ENDED = auto()  # no queue governs its bytes any more


class Queue(NamedTuple):
    """A queue's name in messages, and the event with which it passes on a filled buffer."""

    name: str
    event: HardEvent


class LeaseChange(Instruction):
    """Issued where the kernel allocates or frees a tensor, so that a check sees that in program order."""

    change: Lease
    buffer: Allocation
    queue: Queue | None = None  # unless the lease has ended

    name = "LEASE"
    pipe = Pipe.S
    action = Action.STATE
    count = 0

    def timing(self, placement: Any) -> Timing:
        return Timing(NOTHING)
