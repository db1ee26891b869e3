"""How a source of a vector instruction can lie on its destination."""

from enum import Enum, auto

import numpy as np

from ascend_sim.arch.a2.vector.lanes import Elements


class Overlap(Enum):
    """Who writes the bytes that a lane reads, from the harmless to the worst."""

    HARMLESS = auto()  # nobody, the lane itself, or a later repeat
    OTHER_LANE = auto()  # of the same repeat
    EARLIER_REPEAT = auto()


def overlap(dst: Elements, source: Elements, shift: int, repeat_of: np.ndarray) -> Overlap:
    """The source lies `shift` bytes after the destination. `repeat_of` has each active lane's repeat."""
    lanes = np.arange(len(repeat_of))
    first_writer = np.full(dst.end, len(lanes))
    np.minimum.at(first_writer, _bytes(dst).ravel(), lanes.repeat(dst.dtype.itemsize))

    read = _bytes(source) + shift
    inside = (read >= 0) & (read < dst.end)
    readers, writers = inside.nonzero()[0], first_writer[read[inside]]
    foreign = (writers < len(lanes)) & (writers != readers)
    lag = repeat_of[readers[foreign]] - repeat_of[writers[foreign]]
    if (lag > 0).any():
        return Overlap.EARLIER_REPEAT
    return Overlap.OTHER_LANE if (lag == 0).any() else Overlap.HARMLESS


def _bytes(operand: Elements) -> np.ndarray:
    width = operand.dtype.itemsize
    return np.add.outer(operand.indices() * width, np.arange(width))
