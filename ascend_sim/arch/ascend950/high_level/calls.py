"""This generation's own high-level calls, by module. A module is imported when it is first used."""

from ascend_sim.arch.a2.high_level import calls as inherited
from ascend_sim.arch.ascend950.table import TABLE

FAMILIES = {
    "functions": """sin cos sin_cos tan asin acos atan sinh cosh tanh asinh acosh atanh log log2 log10
        exp_by_series erf erfc lgamma digamma power hypot""",
    "activations": "sigmoid swish silu gelu faster_gelu faster_gelu_v2 swi_glu ge_glu re_glu",
    "exact": """floor ceil round rint trunc frac fmod sign fma clamp clamp_max clamp_min where
        is_nan is_inf is_finite xor bitwise_and bitwise_or bitwise_xor bitwise_not
        logical_and logical_or logical_xor logical_not logical_ands logical_ors""",
    "patterns": inherited.FAMILIES["patterns"],
    "normalising": "normalize layer_norm_rstd welford_update welford_finalize",
    "arranging": "broadcast arange sort_by_config extract",
    "philox": "philox_random",
    "tilings": "",
}


class HighLevelCalls(inherited.HighLevelCalls):
    """Those of `FAMILIES` hide Atlas A2's."""


inherited.defer_families(HighLevelCalls, TABLE, FAMILIES)
