"""Templates, which hold what equal instructions share, and ops, which add the addresses."""

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from ascend_sim.common.sites import Site
from ascend_sim.hardware.architecture import Architecture
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.base import Action, Concern, Instruction
from ascend_sim.instructions.costs import Cost, Tariff
from ascend_sim.instructions.footprint import Bytes, Operand
from ascend_sim.layout.memory import Memory
from ascend_sim.layout.region import Region
from ascend_sim.layout.tensor import Tensor

_TOUCH_MEMORY = (Action.WORK, Action.TRANSFER, Action.ACCESS)


class Extent(NamedTuple):
    """Where an operand may lie, and how far from its address the instruction goes."""

    space: Space
    alignment: int
    start: int
    end: int


class Template:
    """An instruction as issued from one source line: checked, measured and priced."""

    on_raw_pointers = False  # the line calls an intrinsic, which automatic synchronisation does not see

    def __init__(
        self,
        instruction: Instruction,
        placement: Hashable,
        site: Site,
        tariff: Tariff,
        architecture: Architecture,
    ) -> None:
        instruction.check(placement)
        timing = instruction.timing(placement)
        self.count = instruction.count
        self.atomic = instruction.atomic_mode()
        self.unit_fractals = timing.unit_fractals
        self.bank_conflict = timing.bank_conflict
        self.operands = tuple(instruction.footprint())
        self.extents = tuple(_extent(operand, architecture) for operand in self.operands)
        self.in_gm = tuple(place for place, each in enumerate(self.operands) if each.space is Space.GM)
        self.written_in_gm = tuple(place for place in self.in_gm if self.operands[place].written)
        self.has_writes = any(operand.written for operand in self.operands)
        self.transfer = transfer = timing.transfer
        work = self.miss_work = self.l2_work = tariff(timing.work, site)
        if transfer:
            self.is_store = transfer.is_store
            self.miss_work, self.l2_work = tariff(transfer.miss_work, site), tariff(transfer.l2_work, site)
        if self.in_gm:
            self.gm_operand = self.in_gm[0]
            in_gm = self.operands[self.gm_operand]
            if spans := in_gm.written or in_gm.read:
                self.gm_span = spans[0]  # the caches follow the main part alone
        self.for_engine = (
            instruction,
            site,
            instruction.name,
            instruction.action,
            instruction.action not in _TOUCH_MEMORY,
            instruction.pipe,
            int(instruction.pipe),
            instruction.flag,
            instruction.unit_flag_mode(),
            min(instruction.count, tariff.soc.sync.queue_depth),
            tariff(timing.issue, site),
            work,
            tariff(timing.latency, site),
        )
        self.signature = self._signature()

    def _signature(self) -> int:
        """Equal for templates that the engine cannot tell apart, though their fields may differ."""
        _, *plain, issue, work, latency = self.for_engine
        cycles = [charge.cycles for charge in (issue, work, latency, self.miss_work, self.l2_work)]
        moved = self.transfer and tuple(field for field in self.transfer if not isinstance(field, Cost))
        return hash((*plain, *cycles, moved, self.count, self.atomic, self.unit_fractals))


def _extent(operand: Operand, architecture: Architecture) -> Extent:
    spans = operand.read + operand.written
    return Extent(
        operand.space,
        operand.alignment or architecture.alignment[operand.space],
        min((span.start for span in spans), default=0),
        max([operand.reach, *(span.end for span in spans)]),
    )


class Op:
    """A template with its addresses. Cores can share one, and a loop issues the same one again.

    Only the addresses of `tensors` count; their shapes ride along for messages.
    """

    __slots__ = (
        "_regions", "action", "bypasses_l2", "flag", "immediates", "instruction", "is_sync", "issue", "lane",
        "latency", "name", "pipe", "site", "slots", "template", "tensors", "tile", "unit_flag", "work",
    )  # fmt: skip

    def __init__(self, template: Template, tensors: tuple[Tensor, ...], immediates: tuple[Any, ...]) -> None:
        # The engine's inner loop reads these, so they are copied. `lane` is `pipe` as a plain int.
        (
            self.instruction, self.site, self.name, self.action, self.is_sync, self.pipe, self.lane,
            self.flag, self.unit_flag, self.slots, self.issue, self.work, self.latency,
        ) = template.for_engine  # fmt: skip
        self.template = template
        self.tensors = tensors
        self.immediates = immediates
        self._regions: tuple[tuple[Region, ...], tuple[Region, ...]] | None = None
        if template.transfer:
            in_gm = tensors[template.gm_operand]
            address = in_gm.address if in_gm.coord else in_gm.base
            self.tile: Region = template.gm_span.at(in_gm.allocation, address)  # a transfer's GM side
            self.bypasses_l2 = in_gm.l2_bypass

    @property
    def reads(self) -> tuple[Region, ...]:
        return (self._regions or self._place())[0]

    @property
    def writes(self) -> tuple[Region, ...]:
        return (self._regions or self._place())[1]

    @property
    def detail(self) -> str:
        return self.instruction.detail or " <- ".join(map(repr, self.tensors))

    def execute(self, memory: Memory) -> None:
        self.instruction.execute(*self._bytes_in(memory), *self.immediates)

    def spread(self, marks: Memory, values: Memory) -> None:
        self.instruction.spread(self._bytes_in(marks), [*self._bytes_in(values), *self.immediates])

    def review(self, memory: Memory) -> Iterator[Concern]:
        addresses = [tensor.address for tensor in self.tensors]
        return self.instruction.review(addresses, *self._bytes_in(memory), *self.immediates)

    def stray_reads(self, memory: Memory) -> tuple[Region, ...]:
        """What its data makes it read, beyond `reads`."""
        stray, source = self.instruction.stray_reads(*self._bytes_in(memory)), self.tensors[1]
        return (stray.at(source.allocation, source.address),) if stray else ()

    def _bytes_in(self, memory: Memory) -> list[Bytes]:
        if self.lane or self.instruction.bypasses_cache:
            return [memory[x.allocation][x.address if x.coord else x.base :] for x in self.tensors]
        return [memory.seen_by_scalar(x.allocation)[x.address if x.coord else x.base :] for x in self.tensors]

    def _place(self) -> tuple[tuple[Region, ...], tuple[Region, ...]]:
        """A timing-only run never asks for regions, so they are made on demand."""
        read, written = [], []
        for tensor, operand in zip(self.tensors, self.template.operands, strict=True):
            allocation, address = tensor.allocation, tensor.address
            for span in operand.read:
                read.append(span.at(allocation, address))
            for span in operand.written:
                written.append(span.at(allocation, address))
        self._regions = (tuple(read), tuple(written))
        return self._regions
