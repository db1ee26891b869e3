"""The register calls that compute, compare or fill, lane by lane."""

from collections.abc import Callable

import numpy as np

from ascend_sim.arch.ascend950.numerics.arithmetic import (
    ARITHMETIC,
    COMPARISONS,
    COMPLEX,
    NUMBERS,
    REALS,
    SIGNED,
    arithmetic,
    as_complex64,
)
from ascend_sim.arch.ascend950.registers.costs import LOGIC, Unit, Usage, usage_of
from ascend_sim.arch.ascend950.registers.lanewise import MASK_BIT, Lanewise, Selection, Slot
from ascend_sim.arch.ascend950.registers.modes import IndexOrder
from ascend_sim.arch.ascend950.registers.operation import Element, Form, Modes, Operation, operation
from ascend_sim.instructions.rules import require_type
from ascend_sim.layout.dtypes import FLOATS, float32, int16, int32, int64, uint32, uint64

# The calls whose last source is a scalar, with the entry of ARITHMETIC that each is.
WITH_SCALAR = {
    **{f"{name}s": name for name in ("add", "mul", "max", "min", "shift_left", "shift_right")},
    "leaky_relu": "prelu",
}


@operation(*ARITHMETIC, *WITH_SCALAR)
def _arithmetic(form: Form, modes: Modes) -> Operation:
    name, dtype = WITH_SCALAR.get(form.name, form.name), form.element.dtype
    entry, keeps_subnormals, has_scalar = ARITHMETIC[name], bool(form.modes[0]), form.name in WITH_SCALAR
    require_type(form.name, dtype, entry.types)
    slots = [
        Slot(form.element),
        Slot(form.source if name.startswith("shift") else form.element),
        Slot(form.element),
    ]
    return Lanewise(
        arithmetic(name, dtype, modes.control, keeps_subnormals),
        slots[:1],
        slots[: entry.sources - has_scalar],
        usage_of(entry.unit, dtype, keeps_subnormals),
        scalar=(int16 if name.startswith("shift") else dtype) if has_scalar else None,
        makes_nans=dtype in FLOATS and not entry.is_on_bits,
    )


@operation("axpy")
def _axpy(form: Form, modes: Modes) -> Operation:
    dtype, slot = form.element.dtype, Slot(form.element)
    require_type("axpy", dtype, (*REALS, int64, uint64))
    fused = arithmetic("mul_add", dtype, modes.control)
    usage = usage_of("multiply", dtype)
    return Lanewise(
        lambda x, y, a: fused(x, a, y), [slot], [slot] * 2, usage, dtype, makes_nans=dtype in REALS
    )


@operation("modulus")
def _modulus(form: Form, modes: Modes) -> Operation:
    require_type("abs", form.source.dtype, COMPLEX)
    usage = usage_of("divide", float32, keeps_subnormals=True)
    return Lanewise(lambda x: np.abs(as_complex64(x)), [Slot(form.element)], [Slot(form.source)], usage)


@operation("exp_sub")
def _exp_sub(form: Form, modes: Modes) -> Operation:
    require_type("the source of exp_sub", form.source.dtype, REALS)
    require_type("the result of exp_sub", form.element.dtype, (float32,))
    source = Slot(form.source, 0 if form.source.dtype == float32 else max(0, form.modes[0]))
    exp = arithmetic("exp", float32, modes.control)
    return Lanewise(
        lambda first, second: exp(np.subtract(first, second, dtype=float32)),
        [Slot(form.element)],
        [source] * 2,
        usage_of("exp", float32),
        makes_nans=True,
    )


@operation("mull")
def _mull(form: Form, modes: Modes) -> Operation:
    dtype, slot = form.element.dtype, Slot(form.element)
    require_type("mull", dtype, (int32, uint32))

    def compute(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        product = first.astype(f"{dtype.kind}8") * second
        return product.astype(dtype), (product >> 32).astype(dtype)

    return Lanewise(compute, [slot] * 2, [slot] * 2, usage_of("multiply", dtype))


@operation("add_carry", "sub_carry", "add_with_carry", "sub_with_carry")
def _carrying(form: Form, modes: Modes) -> Operation:
    """A subtraction adds the complement, so its carry is 1 when it does not borrow."""
    require_type(form.name, form.element.dtype, (int32, uint32))
    slot, subtracts = Slot(Element(uint32)), form.name.startswith("sub")

    def compute(
        first: np.ndarray, second: np.ndarray, carry: np.ndarray | int = subtracts
    ) -> tuple[np.ndarray, ...]:
        total = first.astype(uint64) + (~second if subtracts else second) + carry
        return total >> 32, total.astype(uint32)

    sources = [slot, slot, *[MASK_BIT] * ("with" in form.name)]
    return Lanewise(compute, [MASK_BIT, slot], sources, usage_of("add", uint32))


@operation("compare", "compares")
def _compare(form: Form, modes: Modes) -> Operation:
    dtype, slot = form.source.dtype, Slot(form.source)
    require_type(form.name, dtype, NUMBERS)
    usage = usage_of("logic", dtype)._replace(latency="compare")
    has_scalar = form.name == "compares"
    sources = [slot] * (2 - has_scalar)
    return Lanewise(
        list(COMPARISONS.values())[form.modes[0]], [MASK_BIT], sources, usage, dtype if has_scalar else None
    )


@operation("select")
def _select(form: Form, modes: Modes) -> Operation:
    return Selection(form.element, LOGIC)


@operation("move")
def _move(form: Form, modes: Modes) -> Operation:
    slot = Slot(_raw(form.element))
    return Lanewise(np.asarray, [slot], [slot], LOGIC, is_masked=False)


@operation("widen")
def _widen(form: Form, modes: Modes) -> Operation:
    """UnPack into a pair of registers."""
    wide = np.dtype(f"{form.source.dtype.kind}8")
    target = Slot(form.element._replace(dtype=wide))
    return Lanewise(lambda x: x.astype(wide), [target], [Slot(form.source)], LOGIC, is_masked=False)


@operation("fill", "fill_masked")
def _fill(form: Form, modes: Modes) -> Operation:
    element = _raw(form.element)
    return Lanewise(np.asarray, [Slot(element)], [], LOGIC, element.dtype, is_masked=form.name != "fill")


@operation("arange")
def _arange(form: Form, modes: Modes) -> Operation:
    dtype = form.element.dtype
    require_type("arange", dtype, (*REALS, *SIGNED))
    steps = np.arange(form.element.lanes).astype(dtype)[
        :: -1 if form.modes[0] == IndexOrder["DECREASE_ORDER"] else 1
    ]
    count_up: Callable[[np.ndarray], np.ndarray] = steps.__add__
    return Lanewise(count_up, [Slot(form.element)], [], Usage(Unit.ALU, "add"), dtype, is_masked=False)


def _raw(element: Element) -> Element:
    return element._replace(dtype=np.dtype(f"u{element.dtype.itemsize}"))
