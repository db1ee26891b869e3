"""Walks back from one element of GM, through the instructions that it came from, to the host's inputs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ascend_sim.layout.region import Allocation
from ascend_sim.layout.tensor import Tensor
from ascend_sim.provenance.addresses import (
    NONE,
    Accesses,
    Addresses,
    Touch,
    addresses_of,
    distinct,
    inside,
    whole_elements,
)
from ascend_sim.provenance.dependence import Dependence, Part
from ascend_sim.provenance.elements import Element, name_bytes
from ascend_sim.provenance.history import Effect, History, HostCopy, scalars_of
from ascend_sim.provenance.numbers import Numbers, describe_inputs, origin, overflow
from ascend_sim.provenance.padding import read_padding
from ascend_sim.provenance.replay import Places, Replay, events_behind
from ascend_sim.provenance.steps import Provenance, Step
from ascend_sim.provenance.suspicions import Inspector, Mark, Races, Read, Suspicion

# After so many probes and links, a line that the chain has shown is followed again only for a NaN.
_MOST_WORK = 6000

Names = Sequence[tuple[str, Tensor]]


@dataclass
class _Demand:
    """An effect's bytes that the chain goes through, and those that carry a NaN to its end, by operand."""

    wanted: dict[int, list[Addresses]] = field(default_factory=lambda: defaultdict(list))
    spoiled: dict[int, list[Addresses]] = field(default_factory=lambda: defaultdict(list))


class _Link(NamedTuple):
    """Bytes with one last writer. They lie `shift` after where a later step read their copy."""

    read: Read
    write: Touch | None
    writer: Effect | HostCopy | None
    shift: int


def trace(history: History, element: Element, names: Names, races: Races = ()) -> Provenance:
    """The chain behind an element as the run left it. `names` are GM's tensors, the inputs first."""
    return _Walk(history, names, races).back_from(element)


class _Walk:
    def __init__(self, history: History, names: Names, races: Races) -> None:
        self._history = history
        self._names = names
        self._accesses = Accesses(history)
        self._inspector = Inspector(history, self._accesses, races)
        self._dependence = Dependence(history.soc)
        self._replay = Replay(history)
        self._scratch = Places(history.soc)
        self._demands: dict[int, _Demand] = defaultdict(_Demand)
        self._steps: dict[tuple[str, str], Step] = {}
        self._inputs: dict[int, dict[Allocation, list[Addresses]]] = defaultdict(lambda: defaultdict(list))
        self._spoiled_inputs: list[str] = []
        self._scalars: dict[int, Numbers] = {}  # what each scalar read took
        self._links = 0
        self._is_cut_short = False
        self._meets_threads = False

    def back_from(self, element: Element) -> Provenance:
        allocation, found = element.tensor.allocation, Provenance(str(element))
        addresses = self._whole(element)
        needed = events_behind(self._history, [(allocation, addresses)])
        self._replay_all(needed)
        data, final = self._replay.values[allocation], self._history.final.get(allocation)
        if final is not None and (final[addresses] != data[addresses]).any():
            found.remarks.append(
                "These steps do not give the bytes that the run left: something that is not recorded "
                "changed them, such as a plain pointer or a line of the scalar data cache."
            )
        end = Read(self._accesses.end, allocation, element.tensor.footprint(), addresses, None)
        for link in self._links_of(end):
            self._begin(link, found)
        for at in reversed(needed):
            if not self._replay.can_undo or not self._demands:
                break
            if at in self._demands:
                self._visit(at, self._demands.pop(at))
            else:
                self._replay.undo()
        return self._finished(found)

    def _replay_all(self, events: list[int]) -> None:
        for at in events:
            self._replay.apply(at, undoable=True)
            if not self._history.events[at].writes:
                reader = self._history.effect(at)
                taken = Part(0, addresses_of(reader.reads))
                self._scalars[at] = Numbers.read(reader, taken, self._replay.values)

    def _links_of(self, read: Read, shift: int = 0) -> Iterator[_Link]:
        """Share a read out by who wrote its bytes. A copy within GM leads on to who wrote its source."""
        for write, addresses in self._accesses.writes(read.place).latest(read.addresses, read.at):
            self._links += 1
            writer = self._history.events[write.at] if write else None
            if write and isinstance(writer, HostCopy) and writer.reads:
                (source,) = writer.reads
                apart = source.start - write.region.start
                copied = Read(write.at, source.allocation, source, addresses + apart, read.dtype)
                yield from self._links_of(copied, shift + apart)
            else:
                yield _Link(read._replace(addresses=addresses), write, writer, shift)

    def _begin(self, link: _Link, found: Provenance) -> None:
        read, write, store, _ = link
        if not write or not isinstance(store, Effect):
            found.remarks.append(
                "It is as the host gave it." if write else "It is unwritten: nothing stored it."
            )
            return
        stored = Numbers.read(
            store, Part(store.operand_of(write.region), read.addresses), self._replay.values
        )
        found.value = str(stored)
        self._demands[write.at].wanted[stored.operand].append(read.addresses)
        self._demands[write.at].spoiled[stored.operand].append(stored.bytes_not_finite(only_nan=False))
        _suspect(self._step_of(store), self._inspector.inspect(read, write))

    def _whole(self, element: Element) -> Addresses:
        """An allocation that is indexed by byte takes its type from the store that wrote there."""
        addresses, writes = element.addresses, self._accesses.writes(element.tensor.allocation)
        write, _ = next(writes.latest(addresses, self._accesses.end))
        if len(addresses) > 1 or not write:
            return addresses
        store = self._history.events[write.at]
        if not isinstance(store, Effect):
            return addresses
        tensor = store.op.tensors[store.operand_of(write.region)]
        return whole_elements(addresses, tensor.address, tensor.dtype.itemsize).ravel()

    def _step_of(self, effect: Effect) -> Step:
        location = effect.op.site.location
        return self._steps.setdefault((str(location), effect.op.name), Step(effect.op.name, location))

    def _visit(self, at: int, demand: _Demand) -> None:
        """Take one effect back, and pass the demand for its result on to what it read."""
        effect, memory = self._history.effect(at), self._replay.values
        step = self._step_of(effect)
        step.count += 1
        self._meets_threads |= effect.op.instruction.is_by_threads
        step.cores += [effect.core.name] * (effect.core.name not in step.cores)
        wanted, spoiled = (_joined(parts) for parts in (demand.wanted, demand.spoiled))
        if step.count > 1 and self._links + self._dependence.probes > _MOST_WORK:
            self._is_cut_short, wanted = True, spoiled
        results, bad_results = (
            [Numbers.read(effect, x, memory) for x in parts] for parts in (wanted, spoiled)
        )
        self._replay.undo()
        sources = self._sources(effect, wanted)
        inputs = [Numbers.read(effect, part, memory) for part in sources]
        if step.count == 1:
            step.is_constant = _has_odd_scalar(effect) and not effect.scalar_reads
            step.facts.append(_what_it_did(effect, results, inputs))
        if not spoiled and not _has_odd_scalar(effect):
            _suspect(step, overflow(effect, results, inputs), earlier=True)
        carriers = self._carriers(effect, step, spoiled, bad_results)
        for part in sources:
            self._follow(at, step, part, carriers.get(part.operand, NONE))
        if wanted:
            self._follow_scalars(effect, is_spoiled=bool(spoiled) and _has_odd_scalar(effect))

    def _sources(self, effect: Effect, parts: list[Part]) -> list[Part]:
        if not effect.writes:  # the scalar unit takes what it reads
            return parts
        found: dict[int, list[Addresses]] = defaultdict(list)
        for part in parts:
            for operand, addresses in self._dependence.sources(effect, part, self._replay.values):
                found[operand].append(addresses)
        return _joined(found)

    def _carriers(
        self, effect: Effect, step: Step, spoiled: list[Part], results: list[Numbers]
    ) -> dict[int, Addresses]:
        """The bytes read that bring a NaN or an infinity to the end. Mark the step if it made one."""
        sources = self._sources(effect, spoiled)
        if all(result.is_finite for result in results):  # it moves them as bytes of another type
            return dict(sources)
        inputs = [Numbers.read(effect, part, self._replay.values) for part in sources]
        scalars = [self._scalars[at] for at in effect.scalar_reads] if _has_odd_scalar(effect) else []
        for result in results:
            _suspect(step, origin(effect, result, inputs, scalars), earlier=True)
        only_nan = any(numbers.has_nan for numbers in inputs)
        return {numbers.operand: numbers.bytes_not_finite(only_nan) for numbers in inputs}

    def _follow(self, at: int, step: Step, part: Part, carriers: Addresses) -> None:
        effect = self._history.effect(at)
        tensor, regions = effect.op.tensors[part.operand], effect.read_at(part.operand)
        region = next(region for region in regions if inside(part.addresses, region).any())
        whole = Read(at, effect.place(tensor.allocation), region, part.addresses, tensor.dtype)
        for read, write, writer, shift in self._links_of(whole):
            _suspect(step, self._inspector.inspect(read, write))
            allocation, addresses = read.region.allocation, read.addresses
            spoiled = np.intersect1d(addresses, carriers + shift, assume_unique=True)
            if write and isinstance(writer, Effect):
                if Mark.PADDING not in step.suspicions:
                    _suspect(step, read_padding(writer, addresses, self._scratch))
                demand, operand = self._demands[write.at], writer.operand_of(write.region)
                demand.wanted[operand].append(addresses)
                demand.spoiled[operand].append(spoiled)
            elif write:
                self._inputs[id(step)][allocation].append(addresses)
                if len(spoiled) and not self._spoiled_inputs:
                    self._spoiled_inputs.append(name_bytes(allocation, spoiled, self._names))

    def _follow_scalars(self, effect: Effect, is_spoiled: bool) -> None:
        """The kernel's own arithmetic cannot be seen, so a scalar may come from any of the latest reads."""
        for at in effect.scalar_reads:
            self._links += 1
            everything = distinct([self._scalars[at].addresses.ravel()])
            self._demands[at].wanted[0] = [everything]
            if is_spoiled:
                self._demands[at].spoiled[0] = [everything]

    def _finished(self, found: Provenance) -> Provenance:
        found.steps = list(self._steps.values())
        for step in found.steps:
            reads = self._inputs[id(step)].items()
            if named := [name_bytes(where, distinct(parts), self._names) for where, parts in reads]:
                step.facts = [f"reads {' and '.join(named)}"]
        found.remarks += [f"The input {name} is not finite." for name in self._spoiled_inputs]
        if self._meets_threads:
            found.remarks.append(
                "The chain ends at a store of SIMT threads. They run natively, so what a value came from "
                "is not recorded; print it from the thread."
            )
        if self._is_cut_short or self._demands:
            found.remarks.append("The chain is long, and not every earlier pass of its lines was followed.")
        return found


def _has_odd_scalar(effect: Effect) -> bool:
    """Whether a result that is not finite can have come in as a scalar."""
    return not effect.reads or not np.isfinite(scalars_of(effect.op)).all()


def _joined(parts: dict[int, list[Addresses]]) -> list[Part]:
    joined: Iterable[Part] = (Part(operand, distinct(parts[operand])) for operand in sorted(parts))
    return [part for part in joined if len(part.addresses)]


def _suspect(step: Step, suspicion: Suspicion | None, earlier: bool = False) -> None:
    """A step keeps its last turn's suspicion of each kind, or with `earlier` its first turn's."""
    if suspicion and (earlier or suspicion.mark not in step.suspicions):
        step.suspicions[suspicion.mark] = suspicion


def _what_it_did(effect: Effect, results: list[Numbers], inputs: list[Numbers]) -> str:
    result = " and ".join(map(str, results))
    if not effect.writes:
        return f"reads {result}, which a later step's scalar may be computed from"
    target, sources = effect.op.tensors[results[0].operand].allocation, describe_inputs(effect, inputs)
    is_move = sources == result or not sources
    return f"writes {result} to {target}" + ("" if is_move else f", from {sources}")
