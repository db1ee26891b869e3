"""Unpacks a template key into a kernel's template arguments, by the ASCENDC_TPL declarations in its text."""

import ast
import json
import re
from itertools import islice, product
from typing import Any, NamedTuple

from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.building.type_codes import CODES
from ascend_sim.instructions.generation import OperatorCode
from ascend_sim.operators.data_types import cpp_name
from ascend_sim.operators.errors import HostFaultError

_DECLARATION = re.compile(r'"ascend_sim_template_"\s*"(\w+)"\s*(?:\n#.*\n\s*)*("(?:\\.|[^"\\])*")')
_TASK_TYPES = {
    0: "KERNEL_TYPE_AIV_ONLY",
    1: "KERNEL_TYPE_AIC_ONLY",
    4: "KERNEL_TYPE_MIX_AIV_1_0",
    5: "KERNEL_TYPE_MIX_AIC_1_0",
    6: "KERNEL_TYPE_MIX_AIC_1_1",
    7: "KERNEL_TYPE_MIX_AIC_1_2",
}
_RANGES, _LIST = 0, 1
_MOST_KEYS = 1024
_TENSORS_OWN = 100_000_000  # from here on, a choice stands for the types of one of the operator's tensors


class Instance(NamedTuple):
    """The kernel that one key stands for."""

    arguments: list[str]
    task_type: str | None
    tiling_struct: str | None


def instance_for(key: int, text: str, own: OperatorCode) -> Instance | None:
    """None if the preprocessed text declares no template."""
    declared = _declared(text)
    if "parameters" not in declared:
        return None
    values: dict[str, int] = {}
    rest = key
    for kind, name, bits, *listed in declared["parameters"]:
        rest, values[name] = divmod(rest, 2**bits)
        if kind == "unsigned":
            if values[name] >= len(choices := _choices(listed)):
                what = f"the tiling key {key} gives {name} choice {values[name]} of only {len(choices)}"
                raise HostFaultError(what, "illegal_instruction")
            values[name] = choices[values[name]]
    shown = ", ".join(f"{name} = {value}" for name, value in values.items())
    selections = declared.get("selections", [[]])
    selection = next((rows for rows in selections if all(_admits(row, values) for row in rows)), None)
    if selection is None or rest:
        what = f"the tiling key {key} stands for {shown}, and ASCENDC_TPL_SEL has no such kernel"
        raise HostFaultError(what, "illegal_instruction")
    extras = {kind: value for kind, name, value, *_ in selection if not name}
    shared = (values[name] for kind, name, *_ in declared["parameters"] if kind == "cores")
    arguments = [_spelled(kind, values[name], own) for kind, name, *_ in declared["parameters"]]
    return Instance(arguments, _TASK_TYPES.get(extras.get("cores", next(shared, -1))), extras.get("struct"))


def template_keys(text: str) -> set[int]:
    """Those that ASCENDC_TPL_SEL makes kernels for. Of each selection, a vast number is cut short."""
    declared, keys = _declared(text), set()
    for rows in declared.get("selections", [[]]) if "parameters" in declared else ():
        parts, shift = [], 0
        for kind, name, bits, *listed in declared["parameters"]:
            coded = enumerate(_choices(listed)) if kind == "unsigned" else zip(listed, listed, strict=True)
            admitted = (code for code, value in coded if all(_admits(row, {name: value}) for row in rows))
            parts.append([code << shift for code in admitted if code < 2**bits])
            shift += bits
        keys |= set(map(sum, islice(product(*parts), _MOST_KEYS)))
    return keys


def _declared(text: str) -> dict[str, Any]:
    return {what: _read(json.loads(x), what == "selections") for what, x in _DECLARATION.findall(text)}


def _spelled(kind: str, value: int, own: OperatorCode) -> str:
    return cpp_name(value, own) if kind == "type" else str(value)


def _choices(listed: list[int]) -> list[int]:
    form, *rest = listed
    if form == _LIST:
        return rest
    count, *rest = rest
    ranges = [
        value
        for low, high in zip(rest[: 2 * count : 2], rest[1::2], strict=False)
        for value in range(low, high + 1)
    ]
    return ranges if form == _RANGES else ranges + rest[2 * count :]


def _admits(row: list[Any], values: dict[str, int]) -> bool:
    kind, name, *listed = row
    if name not in values:
        return True
    return values[name] in (_choices(listed) if kind == "unsigned" else listed) or max(listed) >= _TENSORS_OWN


def _read(listing: str, is_lenient: bool) -> Any:
    """Lists of strings and of C++ numbers, whose macros are expanded."""
    plain = re.sub(r"\b(0[xX][\da-fA-F]+|\d+)[uUlL]+\b", r"\1", listing)
    try:
        return _value(ast.parse(plain, mode="eval").body, is_lenient)
    except SyntaxError as error:
        raise UsageError(f"cannot read the kernel's ASCENDC_TPL declarations: {error.msg}") from None


def _is_undefined(node: ast.expr) -> bool:
    """The vendor's build passes over such a name in a selection, and so shipped kernels have some."""
    if not isinstance(node, ast.Name):
        return False
    is_known = node.id in ("true", "false") or node.id.removeprefix("C_") in CODES
    return not (is_known or node.id.startswith("ascend_sim_code_"))


def _value(node: ast.expr, is_lenient: bool = False) -> Any:
    match node:
        case ast.List(items):
            return [_value(item, is_lenient) for item in items if not (is_lenient and _is_undefined(item))]
        case ast.Constant(value):
            return value
        case ast.BinOp(left, ast.Add(), right):
            return _value(left) + _value(right)
        case ast.Name(name) if name in ("true", "false") or name.startswith("ascend_sim_code_"):
            return int(name == "true")
        case ast.Name(name) if name.removeprefix("C_") in CODES:
            return CODES[name.removeprefix("C_")]
    raise UsageError(f"ASCENDC_TPL declarations take only numbers and macros, and not {ast.unparse(node)}")
