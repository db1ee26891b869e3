"""Which unit each kind of register call uses, and for how long. The rates are the manual's."""

from enum import IntEnum
from typing import NamedTuple

from ascend_sim.layout.dtypes import FLOATS, DType

_SOFTWARE_STEPS = 4  # assumed, for a 64-bit or complex operation that is made of others
_DIVISION_STEPS = 24  # likewise, for a division of integers


class Unit(IntEnum):
    """What a call holds while it runs. Each has two ports."""

    ALU = 0
    FUNCTIONS = 1  # exponentials, logarithms, roots and quotients
    UB = 2
    BARRIER = 3


class Usage(NamedTuple):
    """`latency` names a constant of the SoC's `vector_function.latency`."""

    unit: Unit
    latency: str
    beats: int = 1  # cycles on a port
    ports: tuple[int, ...] = (0, 1)
    steps: int = 1  # instructions in a chain, if it is software
    fills_buffer: bool = False  # an unaligned store
    empties_buffer: bool = False  # its Post


LOGIC = Usage(Unit.ALU, "logic")
SHUFFLE = Usage(Unit.ALU, "shuffle", ports=(0,))
LOAD = Usage(Unit.UB, "load")
SINGLE_LOAD = Usage(Unit.UB, "load", 2, (0,))
STORE = Usage(Unit.UB, "store", ports=(1,))  # so UB serves two loads in a cycle, or a load and a store
BARRIER = Usage(Unit.BARRIER, "barrier")


def usage_of(unit: str, dtype: DType, keeps_subnormals: bool = False) -> Usage:
    """Of a lane-by-lane operation. `unit` is "add", "multiply", "logic", "exp", "scaled_log" or "divide"."""
    is_float = dtype in FLOATS
    is_software = dtype.itemsize == 8 or dtype.names is not None
    if unit in ("add", "multiply", "logic"):
        beats = 1 if is_float or unit == "logic" else 2
        return Usage(Unit.ALU, unit, beats, steps=_SOFTWARE_STEPS if is_software else 1)
    if not is_float:
        return Usage(Unit.ALU, "multiply", steps=_DIVISION_STEPS * (_SOFTWARE_STEPS if is_software else 1))
    steps = 1 + (unit == "scaled_log") + _SOFTWARE_STEPS * keeps_subnormals
    return Usage(Unit.FUNCTIONS, "divide" if unit == "divide" else "exp", 16 // dtype.itemsize, steps=steps)


def cast_usage(to: DType, source: DType) -> Usage:
    return Usage(Unit.ALU, "cast", 1 if to in FLOATS and source in FLOATS and to != source else 2)
