"""A high-level call as one instruction: its values come from a formula, and its time from a like loop."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache, partial
from itertools import cycle
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.arch.a2.high_level import declaring
from ascend_sim.arch.a2.high_level.scratch import require_apart, require_scratch
from ascend_sim.arch.ascend950.registers.costs import LOAD, STORE, usage_of
from ascend_sim.arch.ascend950.registers.operation import REGISTER_BYTES
from ascend_sim.arch.ascend950.registers.scheduler import Entry, loop_timing
from ascend_sim.arch.ascend950.soc import Ascend950Soc
from ascend_sim.arch.ascend950.table import TABLE
from ascend_sim.arch.ascend950.vector.loops import in_turn
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.costs import Cost, Part
from ascend_sim.instructions.evidence import kind_of_work
from ascend_sim.instructions.footprint import Bytes, Operand, reads, span, strided, writes
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.marks import as_elements, element_marks, worst_mark
from ascend_sim.layout.dtypes import DType, float32, uint8
from ascend_sim.layout.layout import ceil_div
from ascend_sim.layout.tensor import Tensor

high_level = partial(declaring.high_level, table=TABLE)
host = partial(declaring.host, table=TABLE)
_SPOILT = 0xFF  # a NaN in every float


class Mix(NamedTuple):
    """What a loop issues for one register of elements. The counts are those of asc-devkit's own code.

    `depth` is the longest chain among them, and `accesses` counts the loads and the one store.
    """

    simple: int
    depth: int
    exps: int = 0
    divides: int = 0
    accesses: int = 2
    loops: int = 1  # vector functions, each of which issues that much

    def timing(self, count: int, lane: DType = float32) -> Timing:
        rounds = ceil_div(count * lane.itemsize, REGISTER_BYTES)
        return in_turn([loop_timing(_body(self, lane), rounds)] * self.loops)


@cache
def _body(mix: Mix, lane: DType) -> tuple[Entry, ...]:
    """The work lies in `depth` even layers, each of which waits for the one before."""
    float_type = lane if lane.kind == "f" else float32
    work = [usage_of("add", float32)] * mix.simple
    slow = [usage_of("exp", float_type)] * mix.exps + [usage_of("divide", float_type)] * mix.divides
    for number, usage in enumerate(slow, 1):
        work.insert(number * len(work) // (len(slow) + 1), usage)
    body: list[Entry] = [(LOAD, (), 1)] * (mix.accesses - 1)
    before = range(len(body))
    for layer in filter(len, np.array_split(np.arange(len(work)), mix.depth)):
        first, sources = len(body), cycle([(x,) for x in before] or [()])
        body += [(work[place], next(sources), 1) for place in layer]
        before = range(first, len(body))
    return (*body, (STORE, tuple(before), 0))


class View(NamedTuple):
    """An operand as an array. `pitch` is the distance of a matrix's rows, in elements, if they are padded."""

    dtype: DType
    shape: tuple[int, ...]
    pitch: int = 0

    def operand(self, use: Callable[..., Operand]) -> Operand:
        size = self.dtype.itemsize
        if not self.pitch:
            return use(Space.UB, span(prod(self.shape) * size), alignment=size)
        return use(Space.UB, span(self.shape[1] * size, (self.shape[0], self.pitch * size)), alignment=size)

    def of(self, data: Bytes) -> np.ndarray:
        size = self.dtype.itemsize
        if not self.pitch:
            return data[: prod(self.shape) * size].view(self.dtype).reshape(self.shape)
        return strided(data, self.dtype, (self.shape[0], self.pitch * size), (self.shape[1], size))


class Formula(NamedTuple):
    """`compute(*settings, *sources, *scalars)` gives an array for each result.

    `carry(sources, their marks, the first setting)` gives the results' marks. By default an element of a
    result depends on the same element of each source, and on the whole of an axis that it lacks.
    """

    compute: Callable[..., Any]
    settings: tuple[Hashable, ...] = ()
    carry: Callable[..., np.ndarray] | None = None


class Composite(Instruction):
    """Its operands are its results, its sources, and any bytes that it spoils."""

    formula: Formula
    results: tuple[View, ...]
    sources: tuple[View, ...]
    spoilt: tuple[View, ...]
    loops: Timing

    name, pipe = "VF", Pipe.V

    def footprint(self) -> Sequence[Operand]:
        groups = (self.results, writes), (self.sources, reads), (self.spoilt, writes)
        return [view.operand(use) for views, use in groups for view in views]

    def timing(self, placement: Any) -> Timing:
        return self.loops._replace(work=Cost(Part.VECTOR, _estimated_cycles, (self.loops.work,)))

    def execute(self, *operands: Any) -> None:
        results, sources, spoilt = self._arrays(operands)
        scalars = operands[len(results) + len(sources) + len(spoilt) :]
        with np.errstate(all="ignore"):
            values = self.formula.compute(*self.formula.settings, *sources, *scalars)
            each = zip(results, values if len(results) > 1 else [values], strict=True)
            rounded = [np.asarray(value).astype(result.dtype) for result, value in each]
        for array in spoilt:
            array[...] = as_elements(_SPOILT, array.dtype)
        for result, value in zip(results, rounded, strict=True):
            result[...] = value

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        results, sources, spoilt = self._arrays(marks)
        given = list(map(element_marks, sources))
        if self.formula.carry:
            given = [self.formula.carry(self._arrays(operands)[1], given, *self.formula.settings[:1])]
        for array in spoilt:
            array[...] = as_elements(0, array.dtype)
        for result in results:
            lacked = tuple(axis for axis, size in enumerate(result.shape) if size == 1)
            carried = worst_mark(*(each.max(lacked, keepdims=True) for each in given))
            result[...] = as_elements(carried, result.dtype)

    def _arrays(self, data: Sequence[Any]) -> list[list[np.ndarray]]:
        each = iter(data)
        return [
            [view.of(next(each)) for view in views] for views in (self.results, self.sources, self.spoilt)
        ]


@kind_of_work("library")
def _estimated_cycles(soc: Ascend950Soc, loops: Cost) -> float:
    return loops.cycles(soc)


Shaped = tuple[Tensor, View]


def shaped(tensor: Tensor, *shape: int, pitch: int = 0) -> Shaped:
    reach = (shape[0] - 1) * pitch + shape[1] if pitch else prod(shape)
    return tensor.with_layout(reach), View(tensor.dtype, shape, pitch)


def scratch(core: Issuer, tmp: Tensor, size: int) -> list[Shaped]:
    """So many bytes of it, which it must have."""
    require_scratch(core, tmp, size, fits=tmp.size >= size)
    return [shaped(tmp.reinterpret_cast(uint8), size)] * bool(size)


def issue_composite(
    core: Issuer,
    formula: Formula,
    loops: Timing,
    results: Mapping[str, Shaped],
    sources: Mapping[str, Shaped],
    scalars: Sequence[Any] = (),
    *,
    tmp: Sequence[Shaped] = (),
    spoilt: Sequence[Shaped] = (),
    in_place: str = "right",
) -> None:
    """It spoils `tmp` and `spoilt`, which may be a source. `in_place` is as `require_apart` has it."""
    outputs, inputs = ({role: tensor for role, (tensor, _) in each.items()} for each in (results, sources))
    require_apart(core, outputs, inputs, [tensor for tensor, _ in tmp], in_place=in_place)
    groups = results.values(), sources.values(), (*tmp, *spoilt)
    written, read, junk = (tuple(view for _, view in group) for group in groups)
    instruction = Composite(formula, written, read, junk, loops)
    core.emit(instruction, *(tensor for group in groups for tensor, _ in group), immediates=tuple(scalars))
