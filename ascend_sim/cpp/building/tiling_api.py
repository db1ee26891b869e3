"""Writes the host's functions of the high-level API. Each forwards to Python, or is refused by name."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from ascend_sim.arch import cpp_target_of
from ascend_sim.cpp.building.declarations import Parameter, parse
from ascend_sim.instructions.api_tilings import STRUCTS
from ascend_sim.instructions.calls import HostFunction
from ascend_sim.instructions.generation import Generation

_TILING = re.compile(r"\bTiling<(\w+)>")
_SPACES = ("optiling", "AscendC::tiling")  # a tiling is a class with setters, or a plain struct


@cache
def host_functions(generation: Generation) -> dict[str, Callable[..., Any]]:
    """By their Python names."""
    entries = (entry for entry in generation.table if isinstance(entry, HostFunction))
    return {entry.function.__name__: entry.function for entry in entries}


def functions_header(generation: Generation) -> str:
    """The text of ascend_sim/tiling_functions.h."""
    classes = (
        f"BEGIN_TILING_DATA_DEF({name}) "
        + "".join(f"TILING_DATA_FIELD_DEF({kind}, {field}) " for kind, field in fields)
        + "END_TILING_DATA_DEF"
        for name, fields in STRUCTS.items()
    )
    functions = [
        forwarder
        for entry in generation.table
        if isinstance(entry, HostFunction)
        for text in entry.declarations
        for forwarder in _forwarders(entry, text)
    ]
    refused = (f"ASCEND_SIM_LACKING_TILING({name})" for name in cpp_target_of(generation).refused_tilings)
    lines = ["namespace optiling {", *classes, "}", "namespace AscendC {", *functions, *refused, "}"]
    return "\n".join(["#pragma once", *lines, ""])


def _forwarders(entry: HostFunction, text: str) -> Iterator[str]:
    text = re.sub(r"(?<!:)\bShape (?=\w)", "const ge::Shape& ", text)
    for space in _SPACES if _TILING.search(text) else ("",):
        declared = parse(_TILING.sub(rf"{space}::\1&", text))
        given = (x.name for x in declared.parameters if not x.takes_result)
        arguments = "".join(f', ascend_sim::Named{{"{name}", {name}}}' for name in given)
        statements = [
            "const ascend_sim::HostTurn turn;",
            f'const auto* got = ascend_sim::Ask("host_function", "{entry.function.__name__}"{arguments});',
        ]
        returns = declared.result != "void"
        stores = [store for each in declared.parameters if each.takes_result for store in _stores(each)]
        statements += [store.format(f"got[{place}]") for place, store in enumerate(stores, start=returns)]
        statements += [f"return got->As<{declared.result}>();"] * returns
        head = f"ASCEND_SIM_INLINE {declared.result} {declared.name}({declared.parameters_text})"
        yield f"{head} {{ {' '.join(statements)} }}"


def _stores(output: Parameter) -> list[str]:
    """A statement for each of its numbers, with braces where that goes."""
    space, _, name = output.type.removesuffix("&").rpartition("::")
    if name not in STRUCTS:
        return [f"{output.name} = {{}}.As<{output.type.removesuffix('&')}>();"]
    store = "{}.set_{}({{}}.As<{}>());" if space == "optiling" else "{}.{} = {{}}.As<{}>();"
    return [store.format(output.name, field, kind) for kind, field in STRUCTS[name]]
