"""Which elements of its inputs an instruction's result is made from, for any instruction.

An instruction's `spread` gives each byte of its result the largest mark among the bytes that it
comes from. So numbering the inputs by their marks, and taking away those found, finds them all.
"""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.hardware.soc import Soc
from ascend_sim.provenance.addresses import Addresses, addresses_of, distinct, inside
from ascend_sim.provenance.history import Effect
from ascend_sim.provenance.replay import Places

_BUCKET = 128  # elements that share a mark at first
_MOST_MARKS = 254


class Part(NamedTuple):
    """Some bytes of one of an instruction's operands."""

    operand: int
    addresses: Addresses


class _Watched(Sequence[Any]):
    """The operands' values, noting whether `spread` looks at them, as a select's or a gather's does."""

    def __init__(self, items: list[Any]) -> None:
        self._items = items
        self.was_read = False

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: Any) -> Any:
        self.was_read = True
        return self._items[index]


class _Probe:
    """Marks elements of one operand, and says which marks arrive at some bytes of the result."""

    def __init__(self, effect: Effect, wanted: Part, source: int, marks: Places, values: _Watched) -> None:
        tensors = effect.op.tensors
        self.count = 0
        self._spread = effect.op.instruction.spread
        self._operands, self._values = marks.operands(effect), values
        self._source = marks[effect.place(tensors[source].allocation)]
        self._result = marks[effect.place(tensors[wanted.operand].allocation)]
        self._wanted = wanted.addresses
        self._written = [marks.view(effect, write) for write in effect.writes]

    def __call__(self, elements: np.ndarray, labels: np.ndarray) -> np.ndarray:
        self.count += 1
        self._source[elements] = labels[:, None]
        self._spread(self._operands, self._values)
        arrived = self._result[self._wanted].astype(np.int64)
        self._source[elements] = 0
        for view in self._written:
            view[...] = 0
        return arrived


def _sources(probe: _Probe, elements: np.ndarray) -> Addresses:
    """The bytes of those elements that a wanted byte comes from. `elements` has a row of addresses each."""
    bucket, within = np.divmod(np.arange(len(elements)), _BUCKET)
    bucket += 1
    is_open, is_source = np.ones(len(elements), bool), np.zeros(len(elements), bool)
    while is_open.any() and (highest := probe(elements[is_open], bucket[is_open])).any():
        # Keep buckets until no wanted byte sees two of them: then a place within one is unambiguous.
        kept = np.isin(bucket, highest)
        while True:
            lowest = _MOST_MARKS + 1 - probe(elements[kept], _MOST_MARKS + 1 - bucket[kept])
            if not (rivals := lowest[lowest < highest]).size:
                break
            kept &= ~np.isin(bucket, rivals)
            highest = probe(elements[kept], bucket[kept])
        is_open &= ~kept
        left = np.flatnonzero(kept)
        while len(left):
            place = probe(elements[left], within[left] + 1)
            is_source[((highest - 1) * _BUCKET + place - 1)[(place > 0) & (highest > 0)]] = True
            if not is_source[left].any():
                break
            left = left[~is_source[left]]
    return elements[is_source].ravel()


class Dependence:
    """Finds what instructions read for some of what they wrote. `probes` counts the work done."""

    def __init__(self, soc: Soc) -> None:
        self.probes = 0
        self._marks = Places(soc)
        self._known: dict[Hashable, list[Part]] = {}  # addresses count from their operand's

    @np.errstate(all="ignore")
    def sources(self, effect: Effect, wanted: Part, values: Places) -> list[Part]:
        """`values` is memory as the instruction found it."""
        origins = [tensor.address for tensor in effect.op.tensors]
        relative = wanted.addresses - origins[wanted.operand]
        key = (effect.op.instruction, _aliasing(effect), wanted.operand, relative.tobytes())
        found = self._known.get(key)
        if found is None:
            watched = _Watched([*values.operands(effect), *effect.op.immediates])
            found = [
                Part(source, self._search(effect, wanted, source, watched) - origin)
                for source, origin in enumerate(origins)
            ]
            if not watched.was_read:
                self._known[key] = found
        return [Part(source, offsets + origins[source]) for source, offsets in found if len(offsets)]

    def _search(self, effect: Effect, wanted: Part, source: int, values: _Watched) -> Addresses:
        regions, width = effect.read_at(source), effect.op.tensors[source].dtype.itemsize
        elements = np.add.outer(addresses_of(regions, width), np.arange(width))
        probe, at_once = _Probe(effect, wanted, source, self._marks, values), _BUCKET * _MOST_MARKS
        found = distinct(
            _sources(probe, elements[first : first + at_once]) for first in range(0, len(elements), at_once)
        )
        self.probes += probe.count
        return found[inside(found, *regions)]


def _aliasing(effect: Effect) -> Hashable:
    """How far apart the operands are that share bytes: one repeat may read what another wrote."""
    return tuple(
        write.start - read.start if write.shared_with(read) else None
        for write in effect.writes
        for read in effect.reads
    )
