"""The one instruction behind every operation that works lane by lane, and what all vector costs share."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, singledispatch
from typing import Any

import numpy as np

from ascend_sim.arch.a2.soc import A2Soc
from ascend_sim.arch.a2.vector.banks import culprits, extra_passes, lowered
from ascend_sim.arch.a2.vector.lanes import (
    Elements,
    Lanes,
    Strides,
    Walk,
    blocks_in_repeat,
    elements,
    lanes_in_repeat,
)
from ascend_sim.arch.a2.vector.overlap import Overlap, overlap
from ascend_sim.arch.a2.vector.special_values import replace_nans, unusual_nans
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.base import BankConflict, Concern, Instruction, Timing
from ascend_sim.instructions.costs import Cost, Part, constant
from ascend_sim.instructions.footprint import Bytes, Operand, reads, updates, writes
from ascend_sim.instructions.marks import as_elements, element_marks, worst_mark
from ascend_sim.instructions.rules import require_field
from ascend_sim.layout.dtypes import FLOATS, DType, dtype_name, int16
from ascend_sim.layout.layout import ceil_div

_READS_PER_BEAT = 2  # the manual's FusedMulAdd: three operands at different addresses halve the rate


@singledispatch
def vector_cycles(
    soc: A2Soc, rate: str, repeats: int, conflicts: float, beats: int = 1, block_strides: tuple[int, ...] = ()
) -> float:
    """A repeat needs 1 + `conflicts` passes over the banks, each of `beats` cycles, or its rate if slower.

    A generation that keeps these instructions and runs them otherwise registers its own cost.
    `block_strides` are for that: the destination's, and then those of the sources.
    """
    vector = soc.vector
    each = getattr(vector.repeat_cycles, rate)
    if conflicts or beats > 1:
        each = max(each, beats * (1 + conflicts * vector.bank_conflict_cycles))
    return max(vector.least_cycles, repeats * each)


def _cycles_lost(soc: A2Soc, rate: str, repeats: int, conflicts: float, *rest: Any) -> float:
    return vector_cycles(soc, rate, repeats, conflicts, *rest) - vector_cycles(soc, rate, repeats, 0, *rest)


def vector_timing(rate: str, repeats: int, dst: Walk | None = None, sources: Sequence[Walk] = ()) -> Timing:
    """`rate` names one of the SoC's `vector.repeat_cycles`. The walks decide the bank conflicts."""
    sources = tuple(sources)
    conflicts = extra_passes(dst, sources, repeats) if repeats else 0
    beats = ceil_div(len(set(sources)), _READS_PER_BEAT) or 1
    args = (
        rate,
        repeats,
        conflicts,
        beats,
        tuple(walk.block_stride if walk else 1 for walk in (dst, *sources)),
    )
    conflict = None
    if conflicts:
        conflict = BankConflict(
            partial(culprits, dst, sources, repeats), Cost(Part.VECTOR, _cycles_lost, args)
        )
    return Timing(
        constant(Part.SCALAR, "scalar.vector_issue_cycles"),
        Cost(Part.VECTOR, vector_cycles, args),
        constant(Part.VECTOR, "vector.latency_cycles"),
        bank_conflict=conflict,
    )


@dataclass(frozen=True, eq=False)
class Opcode:
    """dst = compute(*sources, *immediates). With `reads_dst`, the old dst is the last source."""

    name: str
    compute: Callable[..., np.ndarray]
    rate: str = "simple"
    reads_dst: bool = False
    accumulates: bool = False  # a repeat may read an earlier one's result through src1
    is_arithmetic: bool = True  # not a move or an operation on bits, so it obeys the saturation switch
    when_saturating: Callable[..., np.ndarray] | None = None  # if a step before the last saturates too
    neutral: float | None = None  # the scalar with which it only copies numbers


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
        return lanes_in_repeat(self.dtypes)

    @property
    def repeats(self) -> int:
        return self.lanes.repeats(self.per_repeat)

    @cached_property
    def active(self) -> np.ndarray:
        return self.lanes.active(self.per_repeat)

    @cached_property
    def operands(self) -> list[Elements]:
        each = zip(self.dtypes, self.strides, strict=True)
        return [elements(self.lanes, self.per_repeat, dtype, strides) for dtype, strides in each]

    def placement(self, addresses: Sequence[int]) -> Hashable:
        return lowered(addresses, self.strides, self.repeats)

    def check(self, placement: tuple[int, ...]) -> None:
        require_field("repeatTimes", self.lanes.repeat_times, 255)
        self._check_strides()
        target, *sources = self._walks(placement)
        for position, source in enumerate(sources, 1):
            if source != target and self._shares_bytes_with_dst(position, placement):
                self._check_overlap(position, placement[position] - placement[0])

    def feeds_back(self, addresses: Sequence[int]) -> bool:
        """Whether it works in place on repeats that overlap, other than as the manual allows."""
        strides = self.strides[0]
        if strides.repeat >= strides.block * blocks_in_repeat(self.dtypes[0], self.per_repeat):
            return False
        return any(
            addresses[position] == addresses[0]
            and not self._accumulates_through(position)
            and self._overlap(position, 0) is Overlap.EARLIER_REPEAT
            for position in range(1, len(self.dtypes))
        )

    def footprint(self) -> Sequence[Operand]:
        target, *sources = self.operands
        use = updates if self.opcode.reads_dst else writes
        reach = BLOCK_BYTES if self.repeats and not target.spans else 0  # an empty mask spares no address
        return [
            use(Space.UB, *target.spans, reach=reach),
            *(reads(Space.UB, *source.spans, reach=reach) for source in sources),
        ]

    def timing(self, placement: tuple[int, ...]) -> Timing:
        target, *sources = self._walks(placement)
        sources += [target] * self.opcode.reads_dst
        return vector_timing(self.opcode.rate, self.repeats, target, sources)

    def execute(self, *operands: Any) -> None:
        compute, immediates = self.opcode.compute, operands[len(self.dtypes) :]
        for step in self._steps(operands):
            results = compute(*self._inputs(step, operands), *immediates)
            if self._computes_floats:
                replace_nans(results := results.astype(self.dtypes[0]))
            step[0].put(operands[0], results)

    def bind(self, *operands: Bytes) -> Callable[..., None]:
        is_contiguous = all(type(each.which) is slice for each in self.operands)
        is_plain = type(self).execute is Lanewise.execute and not self.opcode.reads_dst
        if not (is_plain and is_contiguous) or self._is_chained(operands):
            return super().bind(*operands)
        compute, computes_floats = self.opcode.compute, self._computes_floats
        target, *sources = map(Elements.get, self.operands, operands)

        def execute(*immediates: Any) -> None:
            target[...] = compute(*sources, *immediates)
            if computes_floats:
                replace_nans(target)

        return execute

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        for step in self._steps(marks):
            carried = worst_mark(*map(element_marks, self._inputs(step, marks)))
            step[0].put(marks[0], as_elements(carried, self.dtypes[0]))

    def needs_review(self, immediates: tuple[Any, ...]) -> bool:
        neutral = self.opcode.neutral
        return neutral is not None and self._computes_floats and float(immediates[0]) == neutral

    def review(self, addresses: Sequence[int], *operands: Any) -> Iterator[Concern]:
        """A multiplication by 1, or its like, is often meant as a move of any type's bits."""
        _, src, scalar = operands
        if not (lost := unusual_nans(self.operands[1].get(src))).any():
            return
        dtype, lanes = self.dtypes[1], self.operands[1].indices()[lost]
        first, end = (addresses[1] + int(lane) * dtype.itemsize for lane in (lanes.min(), lanes.max() + 1))
        message = (
            f"{self.name} with {scalar} is no plain move: {len(lanes)} elements in UB bytes {first}..{end} "
            f"are NaNs as {dtype_name(dtype)}, and the chip does not keep a NaN's bits"
        )
        remedy = "if they are data of another type, move them with copy, or as integers"
        yield Concern("unexpected_result", message, remedy, "warning", (first, end))

    def _check_strides(self) -> None:
        most_block_stride = 255 if len(self.strides) > 2 else 65535
        for position, strides in enumerate(self.strides):
            require_field("a block stride", strides.block, most_block_stride, least=int(position == 0))
            require_field("a repeat stride", strides.repeat, 255)

    def _check_overlap(self, position: int, shift: int) -> None:
        found = self._overlap(position, shift)
        same_width = self.dtypes[position].itemsize == self.dtypes[0].itemsize
        if found is Overlap.EARLIER_REPEAT and not self._accumulates_through(position):
            problem = "a repeat reads UB bytes that an earlier repeat of this same vector instruction writes"
        elif found is Overlap.OTHER_LANE and same_width:
            problem = "a lane reads UB bytes that another lane of this same vector instruction writes"
        elif self.opcode.reads_dst and not same_width:
            problem = "this same vector instruction reads its destination as a source of a narrower type"
        else:
            return
        raise KernelError(
            "race", problem, "make the destination coincide with the source, or keep them apart", "UB"
        )

    def _overlap(self, position: int, shift: int) -> Overlap:
        return overlap(self.operands[0], self.operands[position], shift, self.active.nonzero()[0])

    def _accumulates_through(self, position: int) -> bool:
        is_src1 = position == 2 and self.opcode.accumulates and self.dtypes[0] != int16
        return is_src1 and 0 in (self.strides[0].repeat, self.strides[2].repeat)

    def _inputs(self, step: list[Elements], data: Sequence[Bytes]) -> list[np.ndarray]:
        sources = list(map(Elements.get, step[1:], data[1:]))
        return [*sources, step[0].get(data[0])] if self.opcode.reads_dst else sources

    def _steps(self, data: Sequence[Bytes]) -> list[list[Elements]]:
        return self._turns if self._is_chained(data) else [self.operands]

    def _is_chained(self, data: Sequence[Bytes]) -> bool:
        """Repeats that build on each other's results must run one after another."""
        return self.strides[0].repeat == 0 or (
            self._may_accumulate
            and np.may_share_memory(data[0][: self.operands[0].end], data[2][: self.operands[2].end])
        )

    @cached_property
    def _computes_floats(self) -> bool:
        return self.opcode.is_arithmetic and self.dtypes[0] in FLOATS

    @cached_property
    def _may_accumulate(self) -> bool:
        return self._accumulates_through(len(self.dtypes) - 1)

    @cached_property
    def _turns(self) -> list[list[Elements]]:
        ends = np.cumsum(self.active.sum(axis=1)).tolist()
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
