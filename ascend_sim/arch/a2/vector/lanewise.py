"""The one instruction behind every operation that works lane by lane, and what all vector costs share."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ascend_sim.arch.a2.vector.banks import extra_passes
from ascend_sim.arch.a2.vector.lanes import (
    REPEAT_BYTES,
    Elements,
    Lanes,
    Strides,
    Walk,
    blocks_in_repeat,
    elements,
)
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.costs import Cost, Part, constant
from ascend_sim.instructions.footprint import Bytes, Operand, reads, updates, writes
from ascend_sim.instructions.marks import as_elements, element_marks, worst_mark
from ascend_sim.instructions.rules import require_field
from ascend_sim.layout.dtypes import DType


def vector_cycles(soc: Soc, rate: str, repeats: int, conflicts: float) -> float:
    vector = soc.vector
    each = getattr(vector.repeat_cycles, rate)
    if conflicts:
        each = max(each, 1 + conflicts * vector.bank_conflict_cycles)
    return max(vector.least_cycles, repeats * each)


def vector_timing(rate: str, repeats: int, dst: Walk | None = None, sources: Sequence[Walk] = ()) -> Timing:
    """`rate` names one of the SoC's `vector.repeat_cycles`. The walks decide the bank conflicts."""
    conflicts = extra_passes(dst, tuple(sources), repeats) if repeats else 0
    return Timing(
        constant(Part.SCALAR, "scalar.vector_issue_cycles"),
        Cost(Part.VECTOR, vector_cycles, (rate, repeats, conflicts)),
        constant(Part.VECTOR, "vector.latency_cycles"),
    )


@dataclass(frozen=True, eq=False)
class Opcode:
    """dst = compute(*sources, *immediates). With `reads_dst`, the old dst is the last source."""

    name: str
    compute: Callable[..., np.ndarray]
    rate: str = "simple"
    reads_dst: bool = False


class Lanewise(Instruction):
    """`dtypes` and `strides` have an entry for each operand, the destination first."""

    opcode: Opcode
    dtypes: tuple[DType, ...]
    lanes: Lanes
    strides: tuple[Strides, ...]

    pipe = Pipe.V

    @property
    def name(self) -> str:
        return self.opcode.name

    @cached_property
    def per_repeat(self) -> int:
        return REPEAT_BYTES // max(dtype.itemsize for dtype in self.dtypes)

    @cached_property
    def operands(self) -> list[Elements]:
        each = zip(self.dtypes, self.strides, strict=True)
        return [elements(self.lanes, self.per_repeat, dtype, strides) for dtype, strides in each]

    def placement(self, addresses: Sequence[int]) -> Hashable:
        return tuple(addresses)

    def check(self, placement: tuple[int, ...]) -> None:
        require_field("repeatTimes", self.lanes.repeat_times, 255)
        most_block_stride = 255 if len(self.strides) > 2 else 65535
        for position, strides in enumerate(self.strides):
            require_field("a block stride", strides.block, most_block_stride, least=int(position == 0))
            require_field("a repeat stride", strides.repeat, 255)
        target, *sources = self._walks(placement)
        for position, source in enumerate(sources, 1):
            if source != target and self._shares_bytes_with_dst(position, placement):
                require_safe_overlap(target, source, self.lanes.repeats(self.per_repeat))

    def footprint(self) -> Sequence[Operand]:
        target, *sources = self.operands
        use = updates if self.opcode.reads_dst else writes
        return [use(Space.UB, *target.spans), *(reads(Space.UB, *source.spans) for source in sources)]

    def timing(self, placement: tuple[int, ...]) -> Timing:
        target, *sources = self._walks(placement)
        sources += [target] * self.opcode.reads_dst
        return vector_timing(self.opcode.rate, self.lanes.repeats(self.per_repeat), target, sources)

    def execute(self, *operands: Any) -> None:
        immediates = operands[len(self.dtypes) :]
        for step in self._steps:
            step[0].put(operands[0], self.opcode.compute(*self._inputs(step, operands), *immediates))

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        for step in self._steps:
            carried = worst_mark(*map(element_marks, self._inputs(step, marks)))
            step[0].put(marks[0], as_elements(carried, self.dtypes[0]))

    def _inputs(self, step: list[Elements], data: Sequence[Bytes]) -> list[np.ndarray]:
        sources = [step[position].get(data[position]) for position in range(1, len(step))]
        return [*sources, step[0].get(data[0])] if self.opcode.reads_dst else sources

    @cached_property
    def _steps(self) -> list[list[Elements]]:
        """Repeats that all land on one place accumulate, so they must run one after another."""
        if self.strides[0].repeat:
            return [self.operands]
        ends = np.cumsum(self.lanes.active(self.per_repeat).sum(axis=1)).tolist()
        turns = map(slice, [0, *ends], ends)
        return [[operand.part(turn) for operand in self.operands] for turn in turns]

    def _walks(self, addresses: Sequence[int]) -> list[Walk]:
        return [
            Walk(address // BLOCK_BYTES, blocks_in_repeat(dtype, self.per_repeat), *strides)
            for address, dtype, strides in zip(addresses, self.dtypes, self.strides, strict=True)
        ]

    def _shares_bytes_with_dst(self, position: int, addresses: Sequence[int]) -> bool:
        shift = addresses[position] - addresses[0]
        written, read = self.operands[0].spans, self.operands[position].spans
        return any(one.meets(other, shift) for one in written for other in read)


def require_safe_overlap(dst: Walk, source: Walk, repeats: int) -> None:
    """Within a repeat the two must coincide or be disjoint, and no repeat may read an earlier result."""
    written: set[int] = set()
    for repeat in range(repeats):
        new, read = (
            [walk.start + repeat * walk.repeat_stride + i * walk.block_stride for i in range(walk.blocks)]
            for walk in (dst, source)
        )
        narrows_in_place = dst.blocks < source.blocks and dst.start == source.start
        if written.intersection(read) or (new != read and not narrows_in_place and set(new) & set(read)):
            raise KernelError(
                "race",
                f"repeat {repeat} reads UB bytes that this same vector instruction writes",
                "make the destination coincide with the source, or keep them apart",
                "UB",
            )
        written.update(new)
