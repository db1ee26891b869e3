"""The graph engine's numbers for element types and formats, and what each is in NumPy and in a kernel."""

import json
from collections.abc import Mapping

import numpy as np

from ascend_sim.arch import cpp_generations, cpp_target_of
from ascend_sim.common.errors import UsageError, suggestion
from ascend_sim.cpp.building.type_codes import CODES
from ascend_sim.instructions.generation import Generation, OperatorCode
from ascend_sim.layout import dtypes
from ascend_sim.layout.dtypes import DType, bits_of, dtype_name, parse_dtype

_TYPES = {
    "DT_FLOAT": ("float32", "float"),
    "DT_FLOAT16": ("float16", "half"),
    "DT_BF16": ("bfloat16", "bfloat16_t"),
    "DT_DOUBLE": ("float64", "double"),
    "DT_BOOL": ("bool", "bool"),
    "DT_INT4": ("int4", "int4b_t"),
    "DT_COMPLEX64": ("complex64", "complex64"),
    **{
        f"DT_{name.upper()}": (name, f"{name}_t")
        for bits in (8, 16, 32, 64)
        for name in (f"int{bits}", f"uint{bits}")
    },
}
# A generation that has one of these gives its name in C++.
_ON_SOME_CHIPS = {
    "DT_FLOAT8_E4M3FN": dtypes.fp8_e4m3,
    "DT_FLOAT8_E5M2": dtypes.fp8_e5m2,
    "DT_FLOAT8_E8M0": dtypes.fp8_e8m0,
    "DT_HIFLOAT8": dtypes.hifloat8,
    "DT_FLOAT4_E2M1": dtypes.fp4_e2m1,
    "DT_FLOAT4_E1M2": dtypes.fp4_e1m2,
}
_DTYPES = {CODES[name]: np.dtype(numpy_name) for name, (numpy_name, _) in _TYPES.items()}
_DTYPES |= {CODES[name]: dtype for name, dtype in _ON_SOME_CHIPS.items()}
_CPP_NAMES = {CODES[name]: cpp_name for name, (_, cpp_name) in _TYPES.items()}
TYPE_NAMES = {code: name for name, code in CODES.items() if name.startswith("DT_")}
FORMAT_NAMES = {code: name for name, code in CODES.items() if name.startswith("FORMAT_")}
_SPELLINGS = {"fp64": "float64", "double": "float64"}

ND, FRACTAL_NZ = CODES["FORMAT_ND"], CODES["FORMAT_FRACTAL_NZ"]


def parse_type(given: str | DType) -> DType:
    """Also the types that only GM holds, such as bool."""
    name = _SPELLINGS.get(given, given) if isinstance(given, str) else dtype_name(given)
    found = [dtype for dtype in _DTYPES.values() if dtype_name(dtype) == name]
    return found[0] if found else parse_dtype(given)


def parse_format(given: str) -> int:
    names = {name.removeprefix("FORMAT_").upper(): code for code, name in FORMAT_NAMES.items()}
    name = given.strip().upper().removeprefix("FORMAT_")
    if (code := (names | {"NZ": FRACTAL_NZ}).get(name)) is None:
        raise UsageError(f"there is no format {given!r}{suggestion(name, names)}")
    return code


def code_of(dtype: DType) -> int:
    return next(code for code, other in _DTYPES.items() if other == dtype)


def dtype_of(code: int) -> DType:
    if code not in _DTYPES:
        raise UsageError(f"ascend-sim has no tensors of {TYPE_NAMES.get(code, f'type {code}')}")
    return _DTYPES[code]


def cpp_name(code: int, own: OperatorCode) -> str:
    """One that the chip or the simulator lacks is `void`: a kernel may name it in code that it never uses."""
    return _CPP_NAMES.get(code) or own.element_types.get(TYPE_NAMES.get(code, ""), "void")


def require_type(dtype: DType, generation: Generation) -> None:
    def has_it(each: Generation) -> bool:
        return cpp_name(code_of(dtype), cpp_target_of(each).operators) != "void"

    if not has_it(generation):
        owners = " and ".join(each.architecture.name for each in cpp_generations() if has_it(each))
        raise UsageError(f"tensors of {dtype_name(dtype)} are for {owners}, and not for this chip")


def shown_type(code: int) -> str:
    """As a user writes it."""
    return dtype_name(_DTYPES[code]) if code in _DTYPES else TYPE_NAMES.get(code, str(code))


def shown_format(code: int) -> str:
    return FORMAT_NAMES.get(code, str(code)).removeprefix("FORMAT_")


def host_header() -> str:
    """The text of ascend_sim/operator/codes.h."""
    return "\n".join(
        [
            "#pragma once",
            _lookup("int BitsOfType", {code: bits_of(dtype) for code, dtype in _DTYPES.items()}, 0),
            _lookup("const char* NameOfType", TYPE_NAMES, "UNDEFINED"),
            _lookup("const char* NameOfFormat", {x: shown_format(x) for x in FORMAT_NAMES}, "UNKNOWN"),
            "",
        ]
    )


def _lookup(function: str, table: Mapping[int, int | str], default: int | str) -> str:
    cases = "".join(f"case {code}: return {json.dumps(value)}; " for code, value in table.items())
    body = f"switch (code) {{ {cases}}} return {json.dumps(default)};"
    return f"namespace ascend_sim {{ inline {function}(int code) {{ {body} }} }}"
