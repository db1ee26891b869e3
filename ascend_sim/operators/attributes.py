"""Reads the values that a user gives for an operator's attributes, as text or from Python."""

import ast
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ascend_sim.common.errors import UsageError, suggestion
from ascend_sim.operators.definition import Attribute, Definition

_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def _whole(value: Any) -> int:
    return int(np.int64(int(value) if isinstance(value, str) else operator.index(value)))


def _text(value: Any) -> str:
    return "" + value


def _list_of(read: Callable[[Any], Any]) -> Callable[[Any], tuple[Any, ...]]:
    def read_all(value: Any) -> tuple[Any, ...]:
        if isinstance(value, str):
            value = [word for word in value.strip(" []()").split(",") if word.strip()]
        return tuple(map(read, value if np.iterable(value) else [value]))

    return read_all


def _truth(value: Any) -> bool:
    return _TRUTH[str(value).strip().lower()]


def _rows(value: Any) -> tuple[Any, ...]:
    return _list_of(_list_of(_whole))(ast.literal_eval(value) if isinstance(value, str) else value)


_KINDS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "bool": (_truth, "true or false"),
    "int": (_whole, "a whole number"),
    "float": (float, "a number"),
    "string": (_text, "text"),
    "list_bool": (_list_of(_truth), "a list such as true,false"),
    "list_int": (_list_of(_whole), "a list of whole numbers such as 1,2"),
    "list_float": (_list_of(float), "a list of numbers such as 0.5,2"),
    "list_list_int": (_rows, "a list of lists such as [[0,1],[2,3]]"),
}


def attribute_values(definition: Definition, given: Mapping[str, Any]) -> dict[str, Any]:
    """Every attribute's value, in the order of the OpDef."""
    names = [attribute.name for attribute in definition.attributes]
    for name in given.keys() - names:
        known = ", ".join(names) or "none"
        raise UsageError(
            f"{definition.name} has no attribute {name!r}{suggestion(name, names)}; it has {known}"
        )
    return {each.name: _value(definition.name, each, given.get(each.name)) for each in definition.attributes}


def _value(owner: str, attribute: Attribute, given: Any) -> Any:
    if attribute.kind not in _KINDS:
        raise UsageError(f"the OpDef of {owner} gives the attribute {attribute.name!r} no type")
    read, expected = _KINDS[attribute.kind]
    if given is None and attribute.is_required:
        raise UsageError(f"{owner} needs the attribute {attribute.name!r}, which is {expected}")
    try:
        return read(attribute.default if given is None else given)
    except (KeyError, TypeError, ValueError, OverflowError, SyntaxError):
        raise UsageError(f"the attribute {attribute.name!r} is {expected}, not {given!r}") from None
