"""The choices of algorithm for Exp, Div and their like. Here they only affect subnormals."""

from enum import Enum, IntEnum
from typing import Any, NamedTuple

from ascend_sim.arch.ascend950.table import cpp, enumeration, struct

_PLAIN = "INTRINSIC PRECISION_1ULP_FTZ_TRUE PRECISION_1ULP_FTZ_FALSE"
_ROOTS = "INTRINSIC FAST_INVERSE PRECISION_1ULP_FTZ_TRUE PRECISION_0ULP_FTZ_FALSE PRECISION_1ULP_FTZ_FALSE"
_ALGORITHMS = {
    **dict.fromkeys(("Exp", "Ln", "Log", "Log2", "Log10", "Reciprocal"), _PLAIN),
    **dict.fromkeys(("Sqrt", "Rsqrt"), _ROOTS),
    "Div": "INTRINSIC DIFF_COMPENSATION PRECISION_1ULP_FTZ_TRUE PRECISION_0ULP_FTZ_TRUE "
    "PRECISION_0ULP_FTZ_FALSE PRECISION_1ULP_FTZ_FALSE",
}


def keeps_subnormals(algorithm: Enum) -> bool:
    return algorithm.name.endswith(("FTZ_FALSE", "FAST_INVERSE"))


def default_config(call: str) -> str:
    """Its name in C++."""
    return f"DEFAULT_{call if call.startswith('Log') else call.upper()}_CONFIG"


def _declare(call: str, members: str) -> None:
    algorithms: Any = IntEnum(f"{call}Algo", members, start=0, module=__name__)  # type: ignore[misc]
    algorithms.__doc__ = f"How {call} is worked out. Those that do not flush to zero take longer."
    config: Any = NamedTuple(f"{call}Config", [("algo", algorithms)])  # type: ignore[misc]
    config.__doc__ = f"The algorithm of {call}."
    enumeration()(algorithms)
    struct(constructors=())(config)
    keeping = " || ".join(f"algo == {call}Algo::{each.name}" for each in algorithms if keeps_subnormals(each))
    cpp(f"constexpr {call}Config {default_config(call)} = {{}};")
    cpp(f"constexpr bool KeepsSubnormals({call}Algo algo) {{ return {keeping}; }}")


for _call, _members in _ALGORITHMS.items():
    _declare(_call, _members)
