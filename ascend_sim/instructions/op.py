# cython: auto_pickle=True
"""An op is one row of a core's instruction stream: a template, its operands, and their relocations."""

from collections.abc import Iterator
from typing import Any

from ascend_sim.common.sites import Site
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.base import Action, Concern, Instruction
from ascend_sim.instructions.costs import Charge
from ascend_sim.instructions.footprint import Bytes
from ascend_sim.instructions.template import Template
from ascend_sim.layout.layout import Layout
from ascend_sim.layout.memory import Memory
from ascend_sim.layout.region import Allocation, Region
from ascend_sim.layout.tensor import Tensor


class Operands:
    """A template's tensors as they were first issued. Every replay of that op shares this object.

    So a pass over the stream works out what it needs of them once, and keeps it under this key.
    """

    def __init__(self, template: Template, tensors: tuple[Tensor, ...]) -> None:
        self.template = template
        self.tensors = tensors
        self.addresses: tuple[int, ...] = tuple([tensor.address for tensor in tensors])
        self.bypasses_l2: bool = template.is_transfer and tensors[template.gm_operand].l2_bypass
        self.in_peers: tuple[Allocation, ...] = ()  # those of its allocations that other cores own
        for tensor in tensors:
            if tensor.allocation.owner is not None:
                self.in_peers += (tensor.allocation,)
        self._reads: tuple[Region, ...] | None = None  # a timing-only run never asks for these
        self._writes: tuple[Region, ...] = ()
        self._tile: Region | None = None

    def reads(self) -> tuple[Region, ...]:
        if self._reads is None:
            self._reads, self._writes = _regions(self.template, self.tensors)
        return self._reads

    def writes(self) -> tuple[Region, ...]:
        self.reads()
        return self._writes

    def tile(self) -> Region:
        if self._tile is None:
            in_gm = self.tensors[self.template.gm_operand]
            self._tile = self.template.gm_span.at(in_gm.allocation, in_gm.address)
        return self._tile


class Op:
    """Cores can share one, and a loop issues the same one again.

    `shift` moves the operand in GM by so many bytes, and `layout` replaces its layout. Only the addresses
    of tensors count; their layouts ride along for messages. `immediates` are values for its effect alone.
    """

    def __init__(
        self, operands: Operands, immediates: tuple[Any, ...], shift: int = 0, layout: Layout | None = None
    ) -> None:
        self.template: Template = operands.template
        self.operands = operands
        self.immediates = immediates
        self.shift = shift
        self.layout = layout

    def gm_tile(self) -> Region:
        """The main part of what it touches in GM."""
        return _shifted(self.operands.tile(), self.shift)

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        if not self.shift and self.layout is None:
            return self.operands.tensors
        tensors = list(self.operands.tensors)
        old = tensors[self.template.gm_operand]
        layout, base = self.layout or old.layout, old.base + self.shift
        moved = Tensor(old.allocation, old.dtype, layout, base, old.coord, old.l2_bypass)
        tensors[self.template.gm_operand] = moved
        return tuple(tensors)

    @property
    def reads(self) -> tuple[Region, ...]:
        return self._relocated(self.operands.reads())

    @property
    def writes(self) -> tuple[Region, ...]:
        return self._relocated(self.operands.writes())

    @property
    def instruction(self) -> Instruction:
        return self.template.instruction

    @property
    def site(self) -> Site:
        return self.template.site

    @property
    def name(self) -> str:
        return self.template.name

    @property
    def action(self) -> Action:
        return self.template.action

    @property
    def pipe(self) -> Pipe:
        return self.template.pipe

    @property
    def flag(self) -> int:
        return self.template.flag

    @property
    def issue(self) -> Charge:
        return self.template.issue

    @property
    def work(self) -> Charge:
        return self.template.work

    @property
    def latency(self) -> Charge:
        return self.template.latency

    @property
    def detail(self) -> str:
        return self.template.instruction.detail or " <- ".join(map(repr, self.tensors))

    def execute(self, memory: Memory) -> None:
        self.template.instruction.execute(*self.bytes_in(memory), *self.immediates)

    def spread(self, marks: Memory, values: Memory) -> None:
        self.template.instruction.spread(self.bytes_in(marks), [*self.bytes_in(values), *self.immediates])

    def review(self, memory: Memory) -> Iterator[Concern]:
        addresses = [tensor.address for tensor in self.tensors]
        return self.template.instruction.review(addresses, *self.bytes_in(memory), *self.immediates)

    def stray_reads(self, memory: Memory) -> tuple[Region, ...]:
        """What its data makes it read, beyond `reads`."""
        stray, source = self.template.instruction.stray_reads(*self.bytes_in(memory)), self.tensors[1]
        return (stray.at(source.allocation, source.address),) if stray else ()

    def bytes_in(self, memory: Memory) -> list[Bytes]:
        """Each operand's memory, from its address on."""
        if self.template.lane or self.template.instruction.bypasses_cache:
            return [memory[x.allocation][x.address :] for x in self.tensors]
        return [memory.seen_by_scalar(x.allocation)[x.address :] for x in self.tensors]

    def moved(self, in_gm: Region) -> Region:
        """One of its operands' regions, where this op has it."""
        return _shifted(in_gm, self.shift)

    def _relocated(self, regions: tuple[Region, ...]) -> tuple[Region, ...]:
        if not self.shift:
            return regions
        in_gm = self.operands.tile().allocation
        return tuple([_shifted(each, self.shift) if each.allocation is in_gm else each for each in regions])


def _shifted(region: Region, shift: int) -> Region:
    if not shift:
        return region
    allocation, start, end, run, dims, fractal_stride = region
    return _NEW_TUPLE(Region, (allocation, start + shift, end + shift, run, dims, fractal_stride))


def _regions(
    template: Template, tensors: tuple[Tensor, ...]
) -> tuple[tuple[Region, ...], tuple[Region, ...]]:
    read, written = [], []
    for tensor, operand in zip(tensors, template.operands, strict=True):
        allocation, address = tensor.allocation, tensor.address
        read += [span.at(allocation, address) for span in operand.read]
        written += [span.at(allocation, address) for span in operand.written]
    return tuple(read), tuple(written)


_NEW_TUPLE = tuple.__new__  # a third of the time of Region(...)
