"""When the data in one memory of one core is live: from each write to the last read of what it wrote."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ascend_sim.hardware.units import BLOCK_BYTES
from ascend_sim.layout.layout import ceil_div
from ascend_sim.tracing.memory_log import Touch, Touches


class Life(NamedTuple):
    """Of what one write wrote."""

    write: Touch
    start_us: float
    end_us: float


class Liveness(NamedTuple):
    """The lives in one core's memory, and the most bytes that they hold at one time."""

    core: str
    lives: list[Life]
    peak: int
    peak_us: float


def liveness(core: str, log: Touches, touches: Sequence[Touch], capacity: int) -> Liveness:
    """`touches` gives the meaning of the log's numbers. Bytes are counted in whole blocks."""
    blocks = {number: touches[number].region.lines(BLOCK_BYTES) for number in set(log.numbers)}
    size = ceil_div(capacity, BLOCK_BYTES)
    # Each block's last write, as a place in the log. The place after its end stands for none.
    writer, ends = np.full(size, len(log.numbers)), np.append(log.ends, 0)
    writes = []
    for place, number in enumerate(log.numbers):
        if touches[number].is_write:
            writer[blocks[number]] = place
            writes.append(place)
        else:
            read = writer[blocks[number]]
            ends[read] = np.maximum(ends[read], log.ends[place])

    births = [(log.starts[place], 1, log.numbers[place]) for place in writes]
    deaths = [(ends[place], -1, log.numbers[place]) for place in writes]
    holders, peak, peak_us = np.zeros(size, np.int32), 0, 0.0
    for time, change, number in sorted(births + deaths):
        holders[blocks[number]] += change
        if change > 0 and (live := int(np.count_nonzero(holders > 0))) > peak:
            peak, peak_us = live, time
    lives = [Life(touches[log.numbers[place]], log.starts[place], float(ends[place])) for place in writes]
    return Liveness(core, lives, peak * BLOCK_BYTES, peak_us)
