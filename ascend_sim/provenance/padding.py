"""A load that pads its bursts to whole blocks, whose padding is then taken for data."""

import numpy as np

from ascend_sim.hardware.units import Space
from ascend_sim.provenance.addresses import Addresses, addresses_of
from ascend_sim.provenance.history import Effect
from ascend_sim.provenance.replay import Places
from ascend_sim.provenance.suspicions import Mark, Suspicion

_BASE = 255  # of the digits that number a source's bytes; 0 is no source


def read_padding(load: Effect, addresses: Addresses, marks: Places) -> Suspicion | None:
    """Whether any of these bytes, which `load` wrote, hold no data of their own. `marks` is all zeros."""
    transfer = load.op.template.transfer
    if not transfer or transfer.is_store or load.writes[0].allocation.space is not Space.UB:
        return None
    if sum(write.size for write in load.writes) <= sum(read.size for read in load.reads):
        return None
    written = addresses_of(load.writes)
    numbers, first_copies = np.unique(_source_numbers(load, written, marks), return_index=True)
    data = np.sort(written[first_copies[numbers >= 0]])
    padding = np.setdiff1d(addresses, data, assume_unique=True)
    if not len(padding):
        return None
    starts = data[np.diff(data, prepend=-2) > 1]
    burst = len(data) // max(1, len(starts))
    layout = (
        f"its bursts of {burst} B lie {starts[1] - starts[0]} B apart, not packed" if len(starts) > 1 else ""
    )
    text = (
        f"padding: it read UB bytes {padding[0]}..{padding[-1] + 1}, which {load.op.name} at "
        f"{load.op.site.location.short} only padded: {layout or f'its data are {burst} B'}"
    )
    return Suspicion(Mark.PADDING, text, (load.op.site.location,))


def _source_numbers(load: Effect, written: Addresses, marks: Places) -> np.ndarray:
    """For each written byte, which of the bytes read it is a copy of, or -1."""
    source, target = (marks[load.place(regions[0].allocation)] for regions in (load.reads, load.writes))
    read, numbers, weight = addresses_of(load.reads), np.zeros(len(written), np.int64), 1
    while weight <= len(read):
        source[read] = np.arange(len(read)) // weight % _BASE + 1
        load.op.instruction.spread(marks.operands(load), [*marks.operands(load), *load.op.immediates])
        numbers += (target[written].astype(np.int64) - 1) * weight
        weight *= _BASE
    source[read] = target[written] = 0
    return np.maximum(numbers, -1)
