"""The events that say a buffer may be written: set at a block's set-up, and awaited at its tear-down."""

from ascend_sim.hardware.units import HardEvent
from ascend_sim.runtime.cores import Core

Events = tuple[tuple[HardEvent, int], ...]


def set_all(core: Core, events: Events) -> None:
    for event, event_id in events:
        core.set_flag(event, event_id)


def wait_for_all(core: Core, events: Events) -> None:
    for event, event_id in events:
        core.wait_flag(event, event_id)
