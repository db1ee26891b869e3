"""The one instruction class behind every vector operation."""

# mypy: ignore-errors
from collections.abc import Callable
from functools import reduce

import numpy as np

from ascend_sim.arch.a2.legacy.base import Instruction, as_elements, element_marks
from ascend_sim.arch.a2.legacy.operands import Operand, Walk
from ascend_sim.arch.a2.vector.banks import extra_passes
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.costs import Cost, Part, constant
from ascend_sim.layout.memory import Memory

Compute = Callable[..., np.ndarray]


def vector_cycles(soc: Soc, rate: str, repeats: int, conflicts: float) -> float:
    vector = soc.vector
    each = getattr(vector.repeat_cycles, rate)
    if conflicts:
        each = max(each, 1 + conflicts * vector.bank_conflict_cycles)
    return max(vector.least_cycles, repeats * each)


def worst_mark(*marks: np.ndarray) -> np.ndarray:
    return reduce(np.maximum, marks) if marks else np.zeros((), np.uint8)


class VectorInstruction(Instruction):
    """dst = compute(*sources). `carry` does to uninitialised marks what `compute` does to values."""

    pipe = Pipe.V
    needs_alignment = False  # a mask may start a region anywhere, so the operands check their own starts
    issue = constant(Part.SCALAR, "scalar.vector_issue_cycles")
    latency = constant(Part.VECTOR, "vector.latency_cycles")

    def __init__(
        self,
        name: str,
        dst: Operand,
        sources: list[Operand],
        repeats: int,
        compute: Compute,
        rate: str = "simple",
        carry: Compute = worst_mark,
    ) -> None:
        self.name = "V" + name.upper()
        self.operands = (dst.tensor, *[source.tensor for source in sources])
        self._dst, self._sources, self._compute, self._carry = dst, sources, compute, carry
        self.writes = dst.regions
        self.reads = tuple([touched for source in sources for touched in source.regions])
        walks = tuple([source.walk for source in sources if source.walk])
        self.work = Cost(Part.VECTOR, vector_cycles, (rate, repeats, extra_passes(dst.walk, walks, repeats)))
        # Repeats that all land on one place accumulate, so they must run one after another.
        in_turn = dst.walk is not None and dst.walk.repeat_stride == 0
        self._turns = range(repeats) if in_turn else None
        for source in sources:
            if dst.walk and source.walk and dst.walk != source.walk and _hulls_overlap(dst, source):
                _require_safe_overlap(dst.walk, source.walk, repeats)

    def computing(self, compute: Compute) -> "VectorInstruction":
        twin = object.__new__(VectorInstruction)
        vars(twin).update(vars(self), _compute=compute)
        return twin

    def execute(self, memory: Memory) -> None:
        for dst, sources in self._steps():
            dst.put(memory, self._compute(*[source.get(memory) for source in sources]))

    def spread(self, marks: Memory) -> None:
        for dst, sources in self._steps():
            carried = self._carry(*[element_marks(source.get(marks)) for source in sources])
            dst.put(marks, as_elements(carried, dst.tensor.dtype))

    def _steps(self) -> list[tuple[Operand, list[Operand]]]:
        if self._turns is None:
            return [(self._dst, self._sources)]
        return [(self._dst.in_repeat(i), [s.in_repeat(i) for s in self._sources]) for i in self._turns]


def _hulls_overlap(dst: Operand, source: Operand) -> bool:
    return any(write.shared_with(read) for write in dst.regions for read in source.regions)


def _require_safe_overlap(dst: Walk, source: Walk, repeats: int) -> None:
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
