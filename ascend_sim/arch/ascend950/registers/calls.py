"""Each lowering of this family, under its name on the core."""

from ascend_sim.arch.ascend950.numerics import algorithms, control  # noqa: F401  # the first declares C++ names
from ascend_sim.arch.ascend950.registers import builder, function


class RegisterCalls:
    """Vector functions, and the registers that they read."""

    vector_function = builder.vector_function
    get_spr = function.get_spr
    clear_spr = function.clear_spr
    set_ctrl_spr = control.set_ctrl_spr
    get_ctrl_spr = control.get_ctrl_spr
    set_saturation_flag = control.set_saturation_flag
