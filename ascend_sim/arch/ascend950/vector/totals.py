"""ReduceSum, ReduceMax and ReduceMin. Only a sum of floats with a count makes the scalar unit wait."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ascend_sim.arch.a2.selection.folds import ReduceType
from ascend_sim.arch.a2.selection.forms import hand_over, lanes_of, require_vectors
from ascend_sim.arch.a2.selection.results import ACCUMULATOR, ScalarMove
from ascend_sim.arch.a2.vector.lanes import Elements, Lanes, Strides, elements
from ascend_sim.arch.a2.vector.makers import Method, published
from ascend_sim.arch.ascend950.lacking import only_on_a2
from ascend_sim.arch.ascend950.numerics.arithmetic import REALS, arithmetic
from ascend_sim.arch.ascend950.numerics.control import CONTROL, Control
from ascend_sim.arch.ascend950.registers.across_lanes import REDUCIBLE
from ascend_sim.arch.ascend950.table import TABLE
from ascend_sim.arch.ascend950.vector.forms import CallForm
from ascend_sim.arch.ascend950.vector.loops import SUM, in_turn, timing_of_loop
from ascend_sim.hardware.units import HardEvent, Pipe, Space
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.footprint import Bytes, Operand, reads, span, writes
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.layout.dtypes import DType, int64, uint64
from ascend_sim.layout.tensor import Tensor

_MOST_ADDED = 4  # registers that a sum with a count adds lane by lane, before it reduces one


class Total(Instruction):
    """Each register is reduced as a tree, and then so are their results."""

    kind: ReduceType
    dtype: DType
    lanes: Lanes
    strides: Strides
    has_index: bool
    control: Control

    pipe = Pipe.V

    @property
    def name(self) -> str:
        return "VCADD" if self.kind is ReduceType.SUM else f"VC{self.kind.name}"

    @cached_property
    def _source(self) -> Elements:
        return elements(self.lanes, lanes_of(self.dtype), self.dtype, self.strides)

    @cached_property
    def _places(self) -> np.ndarray:
        return np.flatnonzero(self.lanes.active(lanes_of(self.dtype)))

    @property
    def _size(self) -> int:
        return self.dtype.itemsize * (1 + self.has_index)

    def footprint(self) -> Sequence[Operand]:
        return writes(Space.UB, span(self._size), alignment=self.dtype.itemsize), reads(
            Space.UB, *self._source.spans
        )

    def timing(self, placement: Any) -> Timing:
        """The results of more than one register go through the work buffer, and are reduced again."""
        counts = [self.lanes.repeats(lanes_of(self.dtype))]
        while counts[-1] > 1:
            counts.append(-(-counts[-1] // lanes_of(self.dtype)))
        return in_turn([timing_of_loop([SUM], count, (1, 1)) for count in counts])

    def execute(self, dst: Bytes, src: Bytes) -> None:
        given = self._source.get(src)
        combine = arithmetic(("add", "max", "min")[self.kind], self.dtype, self.control)
        size = 1 << int(self._places[-1]).bit_length()
        tree = np.full(size, 0 if self.kind is ReduceType.SUM else given[0], self.dtype)
        tree[self._places] = given
        if self.kind is ReduceType.SUM and self.lanes.counts and size <= _MOST_ADDED * lanes_of(self.dtype):
            tree = tree.reshape(-1, min(size, lanes_of(self.dtype)))
        while len(tree) > 1:
            tree = combine(tree[0::2], tree[1::2])
        tree = tree.ravel()
        while len(tree) > 1:
            tree = combine(tree[0::2], tree[1::2])
        result = dst[: self._size].view(self.dtype)
        if self.has_index:
            result.view(f"u{self.dtype.itemsize}")[1:] = self._places[
                ((given == tree) | (given != given)).argmax()
            ]
        result[0] = tree[0]

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        marks[0][: self._size] = np.ascontiguousarray(self._source.get(marks[1])).view(np.uint8).max()


def _total(kind: ReduceType, types: Sequence[DType], doc: str) -> Method:
    name = f"reduce_{kind.name.lower()}"

    def method(
        core: Issuer,
        dst: Tensor,
        src: Tensor,
        work: Tensor,
        *form: Any,
        cal_index: bool = False,
        is_set_mask: bool = True,
    ) -> None:
        require_vectors(core, name, types, dst, src, work)
        if kind is not ReduceType.SUM and len(form) in (2, 4):
            *form, cal_index = form  # type: ignore[assignment]
        count, repeat_times, stride = form if len(form) == 3 else (form[0], None, 8)
        with CallForm(count, repeat_times, None, is_set_mask).lanes(core, src, lanes_of(src.dtype)) as lanes:
            if lanes.active(lanes_of(src.dtype)).any():
                total = Total(
                    kind, src.dtype, lanes, Strides(1, stride), bool(cal_index), core.register(CONTROL)
                )
                core.emit(total, dst, src)
                if kind is ReduceType.SUM and repeat_times is None and src.dtype in REALS:
                    hand_over(core, HardEvent.V_S)
                    core.emit(ScalarMove(src.dtype.itemsize, Space.SPR, Space.UB), ACCUMULATOR, dst)

    return published(method, name, doc, [], table=TABLE)


_EXTREME = (
    "dst[0] = the {}. After `work` come `count[, cal_index]` or `mask, repeat_times, stride[, cal_index]`."
)
reduce_sum = _total(
    ReduceType.SUM,
    (*REALS, int64, uint64),
    "dst[0] = the sum, as a tree. With a count, the scalar unit waits for it.",
)
reduce_max = _total(ReduceType.MAX, REDUCIBLE, _EXTREME.format("maximum"))
reduce_min = _total(ReduceType.MIN, REDUCIBLE, _EXTREME.format("minimum"))


def get_reduce_repeat_max_min_spr(core: Issuer, *args: Any, **options: Any) -> None:
    """This generation has no such register."""
    raise only_on_a2("GetReduceRepeatMaxMinSpr", "use ReduceMax or ReduceMin with its index")
