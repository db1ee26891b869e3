"""Register calls whose results come from many lanes: reductions, squeezes, gathers and histograms."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from ascend_sim.arch.a2.selection.folds import ReduceType
from ascend_sim.arch.ascend950.numerics.arithmetic import REALS, arithmetic, neutral, sum_type
from ascend_sim.arch.ascend950.registers.costs import SHUFFLE, Unit, Usage, usage_of
from ascend_sim.arch.ascend950.registers.modes import HistogramsType
from ascend_sim.arch.ascend950.registers.operation import (
    Element,
    Form,
    Modes,
    Operation,
    Rows,
    Words,
    in_lanes,
    lanes_of,
    operation,
    put_lanes,
    worst_in_lane,
)
from ascend_sim.hardware.units import BLOCK_BYTES
from ascend_sim.instructions.rules import illegal, require_field, require_type
from ascend_sim.layout.dtypes import dtype_name, int16, int32, int64, uint8, uint16, uint32, uint64

REDUCIBLE = (*REALS, int16, uint16, int32, uint32, int64, uint64)


class _Reduction(Operation):
    """Each `group` of lanes gives one result. Those lie side by side, and the other lanes are zero."""

    def __init__(self, form: Form, group: int, modes: Modes) -> None:
        self._kind, self._to, self._source, self._group = (
            ReduceType(form.modes[0]),
            form.element,
            form.source,
            group,
        )
        dtype, is_sum = self._source.dtype, self._kind is ReduceType.SUM
        require_type(form.name, dtype, REDUCIBLE)
        expected = sum_type(dtype) if is_sum else dtype
        # The vendor's call for blocks takes one type, and the sums of 16-bit integers are wider all the same.
        if self._to.dtype not in (expected, dtype):
            raise illegal(f"{form.name} of {dtype_name(dtype)} gives {dtype_name(expected)}")
        self._to = self._to._replace(dtype=expected)
        self._combine = arithmetic(("add", "max", "min")[self._kind], expected, modes.control)
        self._has_index = not is_sum and group == self._source.lanes and dtype.itemsize < 8
        self.results, self.mask = self._to.registers, self._source.registers
        latency = "sum" if is_sum and group > 2 else "extreme"
        self.usage = Usage(Unit.ALU, latency, ports=(0,), steps=usage_of("logic", dtype).steps)

    def run(self, sources: Sequence[Rows], results: Sequence[Rows], words: Words) -> None:
        active = sources[-1][:, :: self._source.width]
        given = np.where(
            active,
            lanes_of(sources, self._source).astype(self._to.dtype),
            neutral(self._kind, self._to.dtype),
        )
        tree = given
        for _ in range(self._group.bit_length() - 1):
            tree = self._combine(tree[:, 0::2], tree[:, 1::2])
        lanes = np.zeros((len(tree), self._to.lanes), self._to.dtype)
        lanes[:, : tree.shape[1]] = tree
        if self._has_index:
            is_first = ((given == tree) | (given != given)) & (active > 0)
            lanes.view(f"u{lanes.itemsize}")[:, 1] = is_first.argmax(axis=1)
        put_lanes(results, self._to, lanes)

    def spread(self, marks: Sequence[Rows], results: Sequence[Rows], values: Sequence[Rows]) -> None:
        width = self._source.width
        worst = worst_in_lane(reduce(np.maximum, marks[:-1]), width) * values[-1][:, ::width]
        worst = np.maximum(worst, marks[-1][:, ::width])
        groups = np.tile(worst.reshape(len(worst), -1, self._group).max(axis=2), 1 + self._has_index)
        for rows in results:
            rows[...] = 0
            rows[:, : groups.shape[1] * self._to.width] = in_lanes(groups, self._to.width)

    def needs(self, live: Sequence[Rows], bounds: Sequence[Rows], is_exact: bool) -> list[Rows]:
        wanted, width = worst_in_lane(reduce(np.maximum, live), self._to.width), self._source.width
        groups = (
            np.any(wanted[:, :2], axis=1, keepdims=True)
            if self._has_index
            else wanted[:, : self._source.lanes // self._group]
        )
        lanes = np.repeat(groups, self._group, axis=1)
        of_source = in_lanes(lanes & bounds[-1][:, ::width], width)
        return [*[of_source] * self._source.registers, in_lanes(lanes, width, 0, 1)]


class _Picking(Operation):
    """Lanes of the first source, at places that the second decides. `places_of` gives -1 for a zero."""

    def __init__(
        self, width: int, places_of: Callable[[Rows], np.ndarray], beats: int, by_mask: bool
    ) -> None:
        self._width, self._places_of, self.picks_any_lane = width, places_of, not by_mask
        self.usage, self.mask = SHUFFLE._replace(beats=beats), 1 if by_mask else None

    def run(self, sources: Sequence[Rows], results: Sequence[Rows], words: Words) -> None:
        lanes, places = np.broadcast_arrays(sources[0].view(f"u{self._width}"), self._places_of(sources[1]))
        results[0].view(lanes.dtype)[...] = np.take_along_axis(lanes, places, 1) * (places >= 0)

    def spread(self, marks: Sequence[Rows], results: Sequence[Rows], values: Sequence[Rows]) -> None:
        self.run([marks[0], values[1]], results, np.empty(0))
        deciding = marks[1] if self.mask is None else np.maximum.accumulate(marks[1], axis=1)
        np.maximum(results[0], deciding, out=results[0])

    def needs(self, live: Sequence[Rows], bounds: Sequence[Rows], is_exact: bool) -> list[Rows]:
        everything = np.broadcast_to(np.any(live[0], axis=1, keepdims=True), live[0].shape)
        if self.mask is None:
            return [everything, live[0]]
        return [everything & in_lanes(bounds[1][:, :: self._width], self._width), everything]


class _Counting(Operation):
    """Any lane of its result may depend on any that the mask picks. The mask is the last source."""

    def __init__(
        self, compute: Callable[..., np.ndarray], element: Element, sources: int, width: int
    ) -> None:
        self._compute, self._element, self._width = compute, element, width
        self.usage, self.mask = SHUFFLE._replace(beats=4), sources

    def run(self, sources: Sequence[Rows], results: Sequence[Rows], words: Words) -> None:
        put_lanes(results, self._element, self._compute(*sources[:-1], sources[-1][:, :: self._width]))

    def spread(self, marks: Sequence[Rows], results: Sequence[Rows], values: Sequence[Rows]) -> None:
        results[0][...] = marks[-1][:, :: self._width].max(axis=1)[:, None]
        if self.mask:
            counted = (marks[1] * values[-1]).max(axis=1)[:, None]
            results[0][...] = np.maximum(results[0], np.maximum(marks[0], counted))

    def needs(self, live: Sequence[Rows], bounds: Sequence[Rows], is_exact: bool) -> list[Rows]:
        everything = np.broadcast_to(np.any(live[0], axis=1, keepdims=True), live[0].shape)
        return [live[0], everything & bounds[-1], everything] if self.mask else [everything]


@operation("reduce", "reduce_blocks", "reduce_pairs")
def _reduce(form: Form, modes: Modes) -> Operation:
    groups = {
        "reduce": form.source.lanes,
        "reduce_blocks": BLOCK_BYTES // form.source.width,
        "reduce_pairs": 2,
    }
    return _Reduction(form, groups[form.name], modes)


@operation("squeeze")
def _squeeze(form: Form, modes: Modes) -> Operation:
    width = form.element.width

    def places_of(mask: Rows) -> np.ndarray:
        is_off = mask[:, ::width] == 0
        return np.where(np.sort(is_off, axis=1), -1, np.argsort(is_off, axis=1, kind="stable"))

    return _Picking(width, places_of, 5, by_mask=True)


@operation("permute")
def _permute(form: Form, modes: Modes) -> Operation:
    width, lanes = form.element.width, form.element.lanes
    if form.source.width != width:
        raise illegal("the indices of a gather from a register must be as wide as its elements")
    return _Picking(width, lambda index: index.view(f"u{width}").astype(np.intp) % lanes, 4, by_mask=False)


@operation("unsqueeze")
def _unsqueeze(form: Form, modes: Modes) -> Operation:
    """How many lanes before each are on."""
    return _Counting(lambda on: np.cumsum(on, axis=1) - on, form.element, 0, form.element.width)


@operation("histograms")
def _histograms(form: Form, modes: Modes) -> Operation:
    require_type("the source of histograms", form.source.dtype, (uint8,))
    require_type("the result of histograms", form.element.dtype, (uint16,))
    half, kind, _ = form.modes
    require_field("the number of the bins", half, 1, remedy="give BIN0 or BIN1")

    def compute(before: Rows, values: Rows, on: np.ndarray) -> np.ndarray:
        values, on = np.broadcast_arrays(values, on)
        places = values + 256 * np.arange(len(values))[:, None]
        counts = np.bincount(places[on > 0], minlength=values.size).reshape(values.shape)
        counts = counts.cumsum(axis=1) if kind == HistogramsType["ACCUMULATE"] else counts
        return before.view(uint16) + counts[:, 128 * half : 128 * (half + 1)].astype(uint16)

    return _Counting(compute, form.element, 2, 1)
