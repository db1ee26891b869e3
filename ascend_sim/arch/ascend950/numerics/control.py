"""The bits of the CTRL register that say what becomes of a result that its type cannot hold."""

from typing import NamedTuple

from ascend_sim.instructions.registers import Register


class Control(NamedTuple):
    """The defaults are those of the manual's page on SetCtrlSpr."""

    e4m3_is_hifloat8: bool = False  # bit 45, for Mmad
    floats_overflow: bool = False  # bit 48: to infinity and NaN, and not to the largest number and 0
    fp8_keeps_nan: bool = False  # bit 50
    integers_saturate: bool = False  # bit 53, in arithmetic
    casts_wrap: bool = False  # bit 59, to integers
    overrides_casts: bool = True  # bit 60: bits 48 and 59 count, and not each cast's own mode


BITS = dict(zip((45, 48, 50, 53, 59, 60), Control._fields, strict=True))
CONTROL = Register("CTRL", Control())
