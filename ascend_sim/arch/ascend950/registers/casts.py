"""Conversions between registers. They do not pack: a narrow element lies in one slot of a wide lane."""

from typing import Any

import numpy as np

from ascend_sim.arch.a2.vector.rounding import RoundMode, convert
from ascend_sim.arch.ascend950.numerics.control import Control
from ascend_sim.arch.ascend950.numerics.rounding import ROUND_MODES, converted
from ascend_sim.arch.ascend950.registers.costs import cast_usage, usage_of
from ascend_sim.arch.ascend950.registers.lanewise import Lanewise, Slot
from ascend_sim.arch.ascend950.registers.modes import SatMode
from ascend_sim.arch.ascend950.registers.operation import Element, Form, Modes, Operation, operation
from ascend_sim.instructions.rules import illegal, require_type
from ascend_sim.layout.dtypes import (
    FLOATS,
    FOUR_BITS,
    SMALL_FLOATS,
    DType,
    dtype_name,
    dtype_named,
    float16,
    float32,
    pack_int4,
    uint8,
    uint32,
    unpacked,
)

# What each type can be cast to, from the manual's page on Reg::Cast.
_TARGETS = {
    "int4": "int16 fp16 bf16",
    "int8": "int16 fp16 int32",
    "uint8": "uint16 fp16 uint32",
    **dict.fromkeys(("fp4_e2m1", "fp4_e1m2", "fp8_e8m0"), "bf16"),
    **dict.fromkeys(("fp8_e5m2", "fp8_e4m3"), "fp32"),
    "hifloat8": "fp16 fp32",
    "int16": "int4 uint8 fp16 int32 uint32 fp32",
    "uint16": "uint8 uint32",
    "fp16": "int4 int8 uint8 hifloat8 int16 bf16 int32 fp32",
    "bf16": "fp4_e2m1 fp4_e1m2 fp8_e8m0 fp16 int32 fp32",
    "int32": "uint8 int16 uint16 fp32 int64",
    "uint32": "uint8 int16 uint16",
    "fp32": "hifloat8 fp8_e5m2 fp8_e4m3 int16 fp16 bf16 int32 int64",
    "int64": "int32 fp32",
}
CASTS = {
    dtype_named(source): tuple(map(dtype_named, targets.split())) for source, targets in _TARGETS.items()
}


def saturates(to: DType, source: DType, asked: int, control: Control) -> bool:
    """A conversion that has no choice of its own takes no notice of CTRL."""
    is_to_float = to in FLOATS or to in SMALL_FLOATS
    if source.kind in "iu" and (is_to_float or to.itemsize > source.itemsize):
        return True
    if source in SMALL_FLOATS or (source == float16 and is_to_float and to.itemsize > 1):
        return False
    return control.saturates_cast(is_to_float, asked != SatMode["NO_SAT"])


def in_packed_pairs(values: np.ndarray, source: DType, to: DType, *options: Any) -> np.ndarray:
    """Two 4-bit elements share a byte, and go to or come from a uint32 that holds two of 16 bits."""
    values = np.ascontiguousarray(values)
    if source in FOUR_BITS:
        return converted(unpacked(values, source), to, *options).view(uint32)
    return pack_int4(converted(values.view(source), to, *options).view(np.int8))


@operation("cast")
def _cast(form: Form, modes: Modes) -> Operation:
    to, source = form.element.dtype, form.source.dtype
    if to not in CASTS.get(source, ()):
        targets = ", ".join(map(dtype_name, CASTS.get(source, ()))) or "nothing"
        raise illegal(f"a register of {dtype_name(source)} casts to {targets}, not to {dtype_name(to)}")
    layout, asked, rounding = form.modes
    options = ROUND_MODES[rounding], saturates(to, source, asked, modes.control), modes.control.fp8_keeps_nan

    def compute(values: np.ndarray) -> np.ndarray:
        is_packed = FOUR_BITS & {to, source}
        return in_packed_pairs(values, source, to, *options) if is_packed else converted(values, to, *options)

    elements = form.element, form.source
    if FOUR_BITS & {to, source}:
        elements = tuple(Element(uint8 if each in FOUR_BITS else uint32) for each in (to, source))  # type: ignore[assignment]
    width = max(each.width for each in elements)
    target, given = (Slot(each, _place(layout, width // each.width)) for each in elements)
    return Lanewise(compute, [target], [given], cast_usage(to, source))


def _place(layout: int, slots: int) -> int:
    if slots > 1 and not 0 <= layout < slots:
        raise illegal(f"this cast needs a RegLayout from ZERO to {'ONE' if slots == 2 else 'THREE'}")
    return layout if slots > 1 else 0


@operation("truncate")
def _truncate(form: Form, modes: Modes) -> Operation:
    dtype, mode, slot = form.element.dtype, ROUND_MODES[form.modes[0]], Slot(form.element)
    require_type("truncate", dtype, FLOATS)
    if not isinstance(mode, RoundMode):
        raise illegal(f"truncate does not round by {mode.name}")
    return Lanewise(
        lambda x: np.copysign(convert(x, dtype, mode), x), [slot], [slot], cast_usage(dtype, dtype)
    )


@operation("muls_cast")
def _muls_cast(form: Form, modes: Modes) -> Operation:
    require_type("the source of muls_cast", form.source.dtype, (float32,))
    require_type("the result of muls_cast", form.element.dtype, (float16,))
    clamps = not modes.control.floats_overflow
    return Lanewise(
        lambda values, scalar: converted(values * scalar, float16, RoundMode.CAST_ROUND, clamps),
        [Slot(form.element, _place(form.modes[0], 2))],
        [Slot(form.source)],
        usage_of("multiply", float32),
        float32,
    )
