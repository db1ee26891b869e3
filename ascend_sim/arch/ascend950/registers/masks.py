"""The calls that make masks, and the logic on them."""

from collections.abc import Callable, Sequence

import numpy as np

from ascend_sim.arch.ascend950.registers.costs import LOGIC
from ascend_sim.arch.ascend950.registers.lanewise import MASK_BIT, Lanewise, Selection
from ascend_sim.arch.ascend950.registers.modes import MaskPattern
from ascend_sim.arch.ascend950.registers.operation import (
    Form,
    Modes,
    Operation,
    Rows,
    Words,
    in_lanes,
    operation,
)
from ascend_sim.layout.dtypes import uint8

_LOGIC: dict[str, Callable[..., np.ndarray]] = {
    "mask_and": np.bitwise_and,
    "mask_or": np.bitwise_or,
    "mask_xor": np.bitwise_xor,
    "mask_not": lambda bits: bits ^ 1,
}


class _NewMask(Operation):
    """`lanes_of` gives the lanes that are on, from each step's first word."""

    usage, makes_mask = LOGIC, True

    def __init__(self, width: int, lanes_of: Callable[[np.ndarray], np.ndarray], bits: int = 1) -> None:
        self._width, self._lanes_of, self._bits = width, lanes_of, bits

    def run(self, sources: Sequence[Rows], results: Sequence[Rows], words: Words) -> None:
        results[0][...] = in_lanes(np.atleast_2d(self._lanes_of(words[:, :1])), self._width, 0, self._bits)


class _MaskLogic(Lanewise):
    def __init__(self, name: str) -> None:
        super().__init__(_LOGIC[name], [MASK_BIT], [MASK_BIT] * (1 if name == "mask_not" else 2), LOGIC)
        self._name = name

    def bound(self, bounds: Sequence[Rows], results: Sequence[Rows], words: Words) -> None:
        if self._name == "mask_not":
            results[0][...] = bounds[-1]
        else:
            results[0][...] = bounds[-1] & (
                bounds[0] & bounds[1] if self._name == "mask_and" else bounds[0] | bounds[1]
            )


@operation("create_mask")
def _create_mask(form: Form, modes: Modes) -> Operation:
    name, lanes = MaskPattern(form.modes[0]).name, form.element.lanes
    counts = {"ALL": lanes, "H": lanes // 2, "Q": lanes // 4, "ALLF": 0}
    numbers = np.arange(lanes)
    if name.startswith("M"):
        on = numbers % int(name[1]) == 0
    else:
        on = numbers < (counts[name] if name in counts else int(name.removeprefix("VL")))
    return _NewMask(form.element.width, lambda _: on)


@operation("update_mask")
def _update_mask(form: Form, modes: Modes) -> Operation:
    return _NewMask(form.element.width, np.arange(form.element.lanes, dtype=np.uint64).__lt__)


@operation("move_mask")
def _move_mask(form: Form, modes: Modes) -> Operation:
    """From the register that `set_vector_mask` writes."""
    on = np.array([modes.mask >> lane & 1 for lane in range(form.element.lanes)], uint8)
    return _NewMask(form.element.width, lambda _: on, form.element.width)


@operation(*_LOGIC)
def _logic(form: Form, modes: Modes) -> Operation:
    return _MaskLogic(form.name)


@operation("mask_select")
def _select(form: Form, modes: Modes) -> Operation:
    return Selection(MASK_BIT.element, LOGIC, makes_mask=True)
