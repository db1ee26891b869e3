# cython: auto_pickle=True
"""A template holds what all issues of one instruction from one line share."""

from collections.abc import Hashable
from typing import NamedTuple

from ascend_sim.common.sites import Site
from ascend_sim.hardware.architecture import Architecture
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.base import FLIPS, Action, Instruction
from ascend_sim.instructions.costs import Charge, CostModel
from ascend_sim.instructions.footprint import Operand, Span, span
from ascend_sim.instructions.sync import AwaitPipe

_TOUCH_MEMORY = (Action.WORK, Action.TRANSFER, Action.ACCESS)
_NO_BYTES = span(0)


class Extent(NamedTuple):
    """Where an operand may lie, and how far from its address the instruction goes."""

    space: Space
    alignment: int
    start: int
    end: int


class Template:
    """An instruction as issued from one source line: checked, measured and priced."""

    def __init__(
        self,
        instruction: Instruction,
        placement: Hashable,
        site: Site,
        costs: CostModel,
        architecture: Architecture,
    ) -> None:
        instruction.check(placement)
        timing = instruction.timing(placement)
        self.instruction = instruction
        self.site = site
        self.name = instruction.name
        self.action: Action = instruction.action
        self.is_sync: bool = instruction.action not in _TOUCH_MEMORY
        self.pipe: Pipe = instruction.pipe
        self.lane: int = int(instruction.pipe)  # as a plain number, to index with
        self.awaited_lane: int = int(instruction.awaited) if isinstance(instruction, AwaitPipe) else 0
        self.flag: int = instruction.flag
        self.count: int = instruction.count
        # In its pipe's queue, which the scalar unit does not have.
        self.slots: int = min(max(self.count, self.lane != 0), costs.soc.sync.queue_depth)
        self.atomic = instruction.atomic_mode()
        self.has_unit_flag: bool = instruction.unit_flag_mode() != 0
        self.flips_unit_flag: bool = instruction.unit_flag_mode() == FLIPS
        self.unit_fractals = timing.unit_fractals
        self.bank_conflict = timing.bank_conflict
        # The line calls an intrinsic, which automatic synchronisation does not see.
        self.on_raw_pointers: bool = False

        self.issue: Charge = costs.charge(timing.issue, site)
        self.work: Charge = costs.charge(timing.work, site)
        self.latency: Charge = costs.charge(timing.latency, site)
        self.transfer = transfer = timing.transfer
        self.is_transfer: bool = transfer is not None
        self.is_store: bool = transfer is not None and transfer.is_store
        self.size: int = transfer.size if transfer else 0
        self.bus_bytes: int = transfer.bus_bytes if transfer else 0
        self.least_lines: int = transfer.least_lines if transfer else 0
        self.miss_work: Charge = costs.charge(transfer.miss_work, site) if transfer else self.work
        self.miss_latency: Charge = costs.charge(transfer.miss_latency, site) if transfer else self.work
        self.link_work: Charge = costs.charge(transfer.link_work, site) if transfer else self.work
        self.l2_work: Charge = costs.charge(transfer.l2_work, site) if transfer else self.work

        operands = self.operands = tuple(instruction.footprint())
        self.extents = tuple([_extent(operand, architecture) for operand in operands])
        self.in_gm = tuple([place for place, each in enumerate(operands) if each.space is Space.GM])
        self.written_in_gm = tuple([place for place in self.in_gm if operands[place].written])
        self.has_writes: bool = instruction.has_stray_writes or any(operand.written for operand in operands)
        self.gm_operand: int = self.in_gm[0] if self.in_gm else -1
        spans = operands[self.gm_operand].written or operands[self.gm_operand].read if self.in_gm else ()
        self.gm_span: Span = spans[0] if spans else _NO_BYTES  # the caches follow the main part alone


def _extent(operand: Operand, architecture: Architecture) -> Extent:
    spans = operand.read + operand.written
    start, end = min([each.start for each in spans], default=0), max([each.end for each in spans], default=0)
    alignment = operand.alignment or architecture.alignment[operand.space]
    return Extent(operand.space, alignment, start, max(operand.reach, end))
