"""The bits of the CTRL register that say what becomes of a result that its type cannot hold."""

from typing import NamedTuple

from ascend_sim.arch.a2.table import call
from ascend_sim.arch.a2.vector.saturation import CASTS_SATURATE, RESULTS_SATURATE, SaturationMode
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.registers import Register
from ascend_sim.instructions.rules import illegal, require_field


class Control(NamedTuple):
    """The defaults are those of the manual's page on SetCtrlSpr, but for bit 48.

    Its table of boundary values says that infinity and NaN pass unless a kernel asks for saturation.
    """

    e4m3_is_hifloat8: bool = False  # bit 45, for Mmad
    floats_overflow: bool = True  # bit 48: to infinity and NaN, and not to the largest number and 0
    fp8_keeps_nan: bool = False  # bit 50
    integers_saturate: bool = False  # bit 53, in arithmetic
    casts_wrap: bool = False  # bit 59, to integers
    overrides_casts: bool = True  # bit 60: bits 48 and 59 count, and not each cast's own mode

    def saturates_cast(self, to_float: bool, asked: bool) -> bool:
        """`asked` is the cast's own mode."""
        if not self.overrides_casts:
            return asked
        return not (self.floats_overflow if to_float else self.casts_wrap)


CONTROL = Register("CTRL", Control())
_BITS = dict(zip((45, 48, 50, 53, 59, 60), Control._fields, strict=True))


@call()
def set_ctrl_spr(core: Issuer, value: int, *, start_bit: int, end_bit: int) -> None:
    """Write bit 45, 48, 50, 53, 59 or 60 of CTRL."""
    field = _field(start_bit, end_bit)
    require_field("the value of one bit", value, 1, remedy="give 0 or 1")
    control = core.register(CONTROL)._replace(**{field: bool(value)})
    core.set_register(CONTROL, control)
    # The calls that are Atlas A2's read these.
    core.note(RESULTS_SATURATE, not control.floats_overflow)
    core.note(CASTS_SATURATE, not control.casts_wrap)


@call()
def get_ctrl_spr(core: Issuer, *, start_bit: int, end_bit: int) -> int:
    """Read one of those bits."""
    return int(getattr(core.register(CONTROL), _field(start_bit, end_bit)))


@call()
def set_saturation_flag(core: Issuer, enable: bool, *, mode: SaturationMode) -> None:
    """FLOAT is bit 48 of CTRL, and CAST is bit 59. Each saturates when it is 0."""
    bit = 48 if mode is SaturationMode.FLOAT else 59
    set_ctrl_spr(core, int(not enable), start_bit=bit, end_bit=bit)


def _field(start_bit: int, end_bit: int) -> str:
    if start_bit != end_bit or start_bit not in _BITS:
        problem = f"bits {start_bit} to {end_bit} of CTRL cannot be set or read"
        raise illegal(
            problem, f"give one of {', '.join(map(str, _BITS))}; use set_atomic_add for bits 6 to 10"
        )
    return _BITS[start_bit]
