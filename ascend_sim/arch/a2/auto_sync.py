"""The synchronisation that the vendor's compiler adds under `--cce-auto-sync`.

On a vector core it puts a barrier between dependent vector instructions, and an event between the
scalar unit and V, MTE2 or MTE3, in either direction. It adds nothing else, and nothing on a cube core.

Measured loops show that the scalar unit waits for the vector unit before it touches any of UB, most likely
because the compiler cannot tell buffers apart. That wait takes its time here, but excuses no race.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.common.caches import remember
from ascend_sim.common.sites import Site
from ascend_sim.hardware.architecture import Architecture
from ascend_sim.hardware.units import BLOCK_BYTES, CoreKind, HardEvent, Pipe, Space
from ascend_sim.instructions.base import Action, Instruction
from ascend_sim.instructions.costs import CostModel
from ascend_sim.instructions.footprint import Span
from ascend_sim.instructions.op import Op, Operands
from ascend_sim.instructions.scalar_loops import MAY_READ, MAY_WRITE, Borrow, Loan
from ascend_sim.instructions.sync import AwaitPipe, PipeBarrier, SetFlag, WaitFlag
from ascend_sim.instructions.template import Template
from ascend_sim.layout.coverage import Blocks
from ascend_sim.layout.layout import ceil_div, round_up
from ascend_sim.layout.region import Allocation, Region
from ascend_sim.layout.tensor import Tensor


class _Link(NamedTuple):
    """Two pipes that the compiler keeps in order."""

    earlier: Pipe
    later: Pipe


_PIPES = (Pipe.V, Pipe.MTE2, Pipe.MTE3)
_VECTOR_LINK = _Link(Pipe.V, Pipe.V)
_LINKS = (_VECTOR_LINK, *(_Link(Pipe.S, pipe) for pipe in _PIPES), *(_Link(pipe, Pipe.S) for pipe in _PIPES))
_VECTOR_TO_SCALAR = _LINKS[_LINKS.index(_Link(Pipe.V, Pipe.S))]
# One past the ids that a kernel can name, so that an added event never pairs with one of the kernel's.
_OWN_EVENT_ID = A2.event_ids
_STATE, _GM = Action.STATE, Space.GM  # looking them up on their enums for every instruction is slow


@dataclass
class AddedSync:
    """How much was added, over all cores. An event is a set with its wait."""

    barriers: int = 0
    events: int = 0

    @property
    def instructions(self) -> int:
        return self.barriers + 2 * self.events


class _Touched:
    """Memory that was read and written, as bit sets."""

    def __init__(self) -> None:
        self.read: Blocks = 0
        self.written: Blocks = 0
        self.in_memory: Blocks = 0  # of those written, as a result register is rewritten in order

    def add(self, other: "_Touched") -> None:
        self.read |= other.read
        self.written |= other.written


class _Unordered(_Touched):
    """What a link's earlier pipe has touched, and its later pipe is not yet ordered after."""

    def __init__(self, link: _Link) -> None:
        super().__init__()
        self.link = link
        self.is_awaited: bool = True  # the later pipe has waited for all this, if only by chance
        self.since_set: dict[int, _Touched] = {}  # for each of the kernel's own events that is under way

    def keep_only(self, touched: _Touched) -> None:
        self.read &= touched.read
        self.written &= touched.written


_ByPipe = list[list[_Unordered]]


class AutoSync:
    """Filters the programs of one launch, and counts what it adds to them."""

    def __init__(self, costs: CostModel, architecture: Architecture = A2) -> None:
        self.added = AddedSync()
        self._architecture = architecture
        self._links = [x for x in _LINKS if x is not _VECTOR_LINK or Pipe.V not in architecture.ordered_pipes]
        self._costs = costs
        self._touched: dict[Operands, _Touched] = {}
        self._remedies: dict[tuple[_Link, Site], list[Op]] = {}
        self._waits: dict[Site, list[Op]] = {}
        # The bit sets number the blocks of the result registers, then UB's, then GM's allocations.
        registers = round_up(costs.soc.capacity(Space.SPR), BLOCK_BYTES)
        self._starts = {Space.SPR: 0, Space.UB: registers}
        self._core_blocks = ceil_div(registers + costs.soc.capacity(Space.UB), BLOCK_BYTES)
        self._gm_bits: dict[Allocation, int] = {}
        self._register_bits = (1 << registers // BLOCK_BYTES) - 1
        self._ub_bits = (1 << self._core_blocks) - 1 - self._register_bits

    def filter(self, kind: CoreKind, batches: Iterator[list[Op]]) -> Iterator[list[Op]]:
        """One core's program, with the missing barriers and events before the ops that need them."""
        return batches if kind is CoreKind.AIC else self._synchronised(batches)

    def _synchronised(self, batches: Iterator[list[Op]]) -> Iterator[list[Op]]:
        links = {link: _Unordered(link) for link in _LINKS}
        into = [[links[link] for link in self._links if link.later is pipe] for pipe in Pipe]
        out_of = [[links[link] for link in self._links if link.earlier is pipe] for pipe in Pipe]
        for batch in batches:
            yield self._with_remedies(batch, links, into, out_of)

    def _with_remedies(
        self, batch: list[Op], links: dict[_Link, _Unordered], into: _ByPipe, out_of: _ByPipe
    ) -> list[Op]:
        ops: list[Op] = []
        before: _Unordered
        behind: _Unordered
        for op in batch:
            template = op.template
            if type(template.instruction) is Borrow:
                self._restrict(op.immediates[0], into[Pipe.S], ops)
            elif not template.is_sync:
                touched = self._touched.get(op.operands)
                if touched is None:
                    touched = self._measure(op)
                for before in into[template.lane]:
                    if touched.read & before.written or touched.in_memory & (before.written | before.read):
                        ops += self._remedy(before.link, template.site)
                        before.read = before.written = 0
                    elif before.link is _VECTOR_TO_SCALAR and not before.is_awaited:
                        ops += self._wait_by_chance(before, touched, template.site)
                for behind in out_of[template.lane]:
                    behind.add(touched)
                    behind.is_awaited = False
                    for recent in behind.since_set.values():
                        recent.add(touched)
            elif template.action is not _STATE:
                _follow(op, links)
            ops.append(op)
        return ops

    def _wait_by_chance(self, unordered: _Unordered, touched: _Touched, site: Site) -> list[Op]:
        if not (unordered.read | unordered.written and (touched.read | touched.written) & self._ub_bits):
            return []
        unordered.is_awaited = True
        if site not in self._waits:
            template = Template(AwaitPipe(Pipe.V), None, site, self._costs, self._architecture)
            self._waits[site] = [Op(Operands(template, ()), ())]
        return self._waits[site]

    def _restrict(self, loan: Loan, unordered: list[_Unordered], before: list[Op]) -> None:
        """An access that needs an event must come here alone, so that the event goes just before it."""
        loan.follows_event = len(before) > 1 and before[-2].action is Action.WAIT
        for link in unordered:
            for bits, rights in ((link.written, MAY_READ | MAY_WRITE), (link.read, MAY_WRITE)):
                if bits:
                    loan.rights[self._among(loan.region, bits)] &= ~np.uint8(rights)

    def _among(self, region: Region, bits: Blocks) -> np.ndarray:
        """For each byte of a region, whether it is in a bit set."""
        if region.allocation.space is _GM:
            return np.full(region.run, bool(bits & self._gm_bits.get(region.allocation, 0)))
        on_core = (bits & (1 << self._core_blocks) - 1).to_bytes(ceil_div(self._core_blocks, 8), "little")
        blocks = np.unpackbits(np.frombuffer(on_core, np.uint8), bitorder="little").view(bool)
        return blocks[(np.arange(region.start, region.end) + self._starts[Space.UB]) // BLOCK_BYTES]

    def _measure(self, op: Op) -> _Touched:
        touched = _Touched()
        if not op.template.on_raw_pointers:
            for tensor, operand in zip(op.tensors, op.template.operands, strict=True):
                for span in operand.read:
                    touched.read |= self._bits(tensor, span)
                for span in operand.written:
                    touched.written |= self._bits(tensor, span)
        touched.in_memory = touched.written & ~self._register_bits
        remember(self._touched, op.operands, touched)
        return touched

    def _bits(self, tensor: Tensor, span: Span) -> Blocks:
        """As coarse as a compiler: on the core every block from first to last, and in GM the allocation."""
        allocation = tensor.allocation
        if allocation.space is _GM:
            if allocation not in self._gm_bits:
                self._gm_bits[allocation] = 1 << (self._core_blocks + len(self._gm_bits))
            return self._gm_bits[allocation]
        if allocation.space not in self._starts:  # the compiler does not follow another core's memory
            return 0
        address = self._starts[allocation.space] + tensor.address
        first, end = (address + span.start) // BLOCK_BYTES, ceil_div(address + span.end, BLOCK_BYTES)
        return (1 << end) - (1 << first)

    def _remedy(self, link: _Link, site: Site) -> list[Op]:
        """What orders the link, charged to the line that needs it."""
        if link is _VECTOR_LINK:
            self.added.barriers += 1
        else:
            self.added.events += 1
        if (link, site) not in self._remedies:
            templates = (
                Template(each, None, site, self._costs, self._architecture)
                for each in _instructions_for(link)
            )
            self._remedies[link, site] = [Op(Operands(template, ()), ()) for template in templates]
        return self._remedies[link, site]


def _instructions_for(link: _Link) -> list[Instruction]:
    if link is _VECTOR_LINK:
        return [PipeBarrier(Pipe.V)]
    event = HardEvent(f"{link.earlier}_{link.later}")
    return [SetFlag(event, _OWN_EVENT_ID), WaitFlag(event, _OWN_EVENT_ID)]


_LINK_OF_EVENT = {
    event: _Link(event.source, event.destination)
    for event in HardEvent
    if (event.source, event.destination) in _LINKS
}
_NOTHING = _Touched()


def _follow(op: Op, links: dict[_Link, _Unordered]) -> None:
    """Take account of the kernel's own synchronisation."""
    instruction = op.template.instruction
    if isinstance(instruction, PipeBarrier):
        if instruction.held is Pipe.ALL:
            for unordered in links.values():
                unordered.keep_only(_NOTHING)
        elif instruction.held is Pipe.V:
            links[_VECTOR_LINK].keep_only(_NOTHING)
    elif isinstance(instruction, (SetFlag, WaitFlag)) and instruction.event in _LINK_OF_EVENT:
        unordered = links[_LINK_OF_EVENT[instruction.event]]
        if isinstance(instruction, SetFlag):
            unordered.since_set.setdefault(op.flag, _Touched())
        elif op.flag in unordered.since_set:
            unordered.keep_only(unordered.since_set.pop(op.flag))
