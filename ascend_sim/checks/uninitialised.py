"""Carries the shadow memory's marks through each instruction's effect."""

from collections import defaultdict

import numpy as np

from ascend_sim.checks.shadow_memory import FRESH, Marks, reached
from ascend_sim.common.diagnostics import Findings
from ascend_sim.engine.observer import CacheTraffic, CoreId, Follower
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.op import Op, Operands
from ascend_sim.instructions.threads import HandOver
from ascend_sim.layout.memory import Memory
from ascend_sim.layout.region import Allocation, Region

_GM = Space.GM
_MOST_REMEMBERED = 50_000
_MOST_SIFTED = 256  # beyond this, looking at regions again is quicker than finding those that a write spoils
_MOST_OPS_REMEMBERED = 500
_LOOKS_BEFORE_ALL = 32  # at parts of an allocation, before it is worth one at the whole


class UninitialisedCheck(Follower):
    """Most instructions touch only defined bytes. Remembering such regions saves looking at them."""

    def __init__(self, soc: Soc, marks: Marks, findings: Findings) -> None:
        self._marks = marks
        self._findings = findings
        self._memories: defaultdict[int, Memory] = defaultdict(lambda: Memory(soc, marks.gm))
        self._defined: defaultdict[int, dict[Space, set[Region]]] = defaultdict(lambda: defaultdict(set))
        self._defined_in_gm: defaultdict[Allocation, set[Region]] = defaultdict(set)
        self._looks: dict[Allocation, int] = {}
        self._wholly_defined: set[Allocation] = set()
        # For each core, operands whose bytes on the core are all defined, until it spreads a mark.
        self._clean: defaultdict[int, set[Operands]] = defaultdict(set)

    def applying(self, core: CoreId, op: Op, values: Memory) -> None:
        clean: set[Operands] = self._clean[core.number]
        if op.operands in clean and (not op.template.in_gm or self._is_clean_in_gm(core, op)):
            return
        instruction = op.template.instruction
        for allocation in op.operands.in_peers:
            self._memories[core.number][allocation] = self._memories[core.number_of_owner(allocation)][
                allocation
            ]
        reads = op.reads + op.stray_reads(values) if instruction.has_stray_reads else op.reads
        suspect = [read for read in reads if not self._is_defined(core, read)]
        if suspect or instruction.unasked_filling or instruction.has_stray_writes:
            self._spread(core, op, suspect, values)
            return
        for write in op.writes:
            self._define(core, write)
        if len(clean) > _MOST_OPS_REMEMBERED:
            clean.clear()
        if not (instruction.has_stray_reads or op.operands.in_peers):
            clean.add(op.operands)

    def accessed(self, core: CoreId, op: Op, traffic: CacheTraffic) -> None:
        memory = self._memories[core.number]
        if type(op.instruction) is HandOver:
            op.immediates[0].marks, op.immediates[0].origins = memory, self._marks
        if traffic.filled:
            memory.fill_lines(op.tensors[0].allocation, traffic.filled)
        bytes_of = memory.__getitem__ if op.instruction.bypasses_cache else memory.seen_by_scalar
        for read in op.reads:
            seen = read.view(bytes_of(read.allocation))
            if mark := int(seen.max()):
                mark = self._marks.number(core, op, read, seen == FRESH) if mark == FRESH else mark
                source = self._marks.sources[mark]
                found = reached(source, "the scalar unit", op.site.location)
                inside = seen[: max(0, read.allocation.size - read.start)]
                if read.allocation.padding and not read.dims and not inside.any():
                    # A loop that fetches its next entry early does this, or one that copies by whole words.
                    found.severity = "warning"
                    found.remedy = "they are aclrtMalloc's padding: harmless only if the value is not used"
                self._findings.add(found)
        for write in op.writes:
            write.view(bytes_of(write.allocation))[...] = 0
        memory.write_back(traffic.written_back)

    def retired(self, core: CoreId, traffic: CacheTraffic) -> None:
        self._memories[core.number].write_back(traffic.written_back)
        del self._memories[core.number]
        self._clean.pop(core.number, None)
        self._defined.pop(core.number, None)

    def _is_clean_in_gm(self, core: CoreId, op: Op) -> bool:
        """If so, what it writes there is defined."""
        for read in op.operands.reads():
            allocation = read.allocation
            is_inside = read.end + op.shift <= allocation.size  # and not in its padding
            is_sure = allocation.space is not _GM or (is_inside and allocation in self._wholly_defined)
            if not (is_sure or self._is_defined(core, op.moved(read))):
                return False
        for write in op.operands.writes():
            if write.allocation.space is _GM:
                self._define(core, op.moved(write))
        return True

    def _is_defined(self, core: CoreId, read: Region) -> bool:
        allocation = read.allocation
        defined = self._defined_in(core, allocation)
        if read in defined:
            return True
        marks = self._memories[core.number][allocation]
        if np.count_nonzero(read.view(marks)):
            return False
        defined.add(read)
        if allocation.space is _GM:
            self._looks[allocation] = self._looks.get(allocation, 0) + 1
            if self._looks[allocation] == _LOOKS_BEFORE_ALL and not marks[: allocation.size].any():
                self._wholly_defined.add(allocation)
        return True

    def _define(self, core: CoreId, write: Region) -> None:
        defined = self._defined_in(core, write.allocation)
        if write not in defined:
            write.view(self._memories[core.number][write.allocation]).fill(0)
            defined.add(write)

    def _defined_in(self, core: CoreId, allocation: Allocation) -> set[Region]:
        space = allocation.space
        if space is _GM:
            defined = self._defined_in_gm[allocation]
        else:
            defined = self._defined[core.number_of_owner(allocation)][space]
        if len(defined) > _MOST_REMEMBERED:
            defined.clear()
        return defined

    def _spread(self, core: CoreId, op: Op, suspect: list[Region], values: Memory) -> None:
        memory, writes = self._memories[core.number], op.writes
        self._clean[core.number].clear()
        for allocation in op.operands.in_peers:
            self._clean[core.number_of_owner(allocation)].clear()
        # Fresh bytes carry this read's number only while it spreads them; a later read gets its own.
        borrowed = []
        for read in suspect:
            seen = read.view(memory[read.allocation])
            fresh = seen == FRESH
            if fresh.any():
                seen[fresh] = number = self._marks.number(core, op, read, fresh)
                if not any(write.shared_with(read) for write in writes):
                    borrowed.append((seen, fresh, number))
        op.spread(memory, values)
        for seen, fresh, number in borrowed:
            seen[fresh & (seen == number)] = FRESH  # a stray write may have defined some
        if filling := op.instruction.unasked_filling:
            filled = filling.at(op.tensors[0].allocation, op.tensors[0].address)
            seen = filled.view(memory[filled.allocation])
            np.maximum(seen, self._marks.number_of_filling(core, op, filling.run), out=seen)
        for tensor in op.tensors if op.instruction.has_stray_writes else ():
            self._wholly_defined.discard(tensor.allocation)
            self._defined_in(core, tensor.allocation).clear()
        for write in writes:
            self._wholly_defined.discard(write.allocation)
            defined = self._defined_in(core, write.allocation)
            if len(defined) > _MOST_SIFTED:
                defined.clear()
            defined -= {known for known in defined if known.start < write.end and write.start < known.end}
