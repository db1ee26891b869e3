"""Diagnostics are written with Python's names. This gives them those of Ascend C, from the table of calls."""

import re
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from ascend_sim.arch import cpp_generations, cpp_target_of
from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.cpp.building.compiler import INCLUDE
from ascend_sim.cpp.building.declarations import parse
from ascend_sim.instructions.calls import Call, Enumeration, Struct

# What only Python kernels have, and so has no entry in the table.
_COUNTERPARTS = {
    "define both `aic` and `aiv`": "declare the kernel `__mix__(1, 2)`",
    "init=True": "cmatrix_init_val=True",
    ", so view a ragged one by with_layout at those sizes, not as a slice": "",
}
_QUOTE_THE_USER = ("assertion", "format", "crash")  # the kinds whose messages do
_CALL = re.compile(r"\b([a-z]\w*)\(([^()]*)\)")
_MEMBER = re.compile(r"\b([A-Z]\w*)\.([A-Z]\w*)")
# Not a part of a file's name, of a SoC constant's, of an option or of a quotation.
_WORD = re.compile(r"(?<![\w./'\"-])([a-z][a-z0-9]*(?:_[a-z0-9]+)+|True|False)\b(?!\.\w)(=(?=\w))?")


class _Names(NamedTuple):
    words: dict[str, str]  # by the name in Python, without its underscores
    templates: dict[str, str]  # each call's template parameters
    enumerations: dict[str, Enumeration]


@cache
def _names() -> _Names:
    names = _Names({"True": "true", "False": "false"}, {}, {})
    # The methods of queues and tensors are declared by hand.
    headers = "".join(path.read_text("utf-8") for path in sorted((INCLUDE / "ascend_sim").glob("*.h")))
    headers += "".join(text for each in cpp_generations() for text in cpp_target_of(each).headers().values())
    spellings = {name.lower(): name for name in re.findall(r"\b[A-Z][a-z]\w*(?=\()", headers)}
    calls = {}
    for entry in (entry for each in cpp_generations() for entry in each.table):
        if isinstance(entry, Call):
            for declaration in map(parse, reversed(entry.declarations)):
                calls[_bare(entry.method.__name__)] = declaration.name
                names.templates[entry.method.__name__] = declaration.template_text
                parameters = [each.name for each in declaration.template + declaration.parameters]
                spellings |= {_bare(name): _camel_case(name) for name in parameters if "_" in name}
        elif isinstance(entry, Struct):
            for name in entry.python.__annotations__:
                spellings[_bare(name)] = re.split(r"\W", entry.names.get(name, _camel_case(name)))[0]
        elif isinstance(entry, Enumeration):
            names.enumerations[entry.python.__name__] = entry
    names.words.update(spellings | calls)
    return names


def respell(found: Diagnostic, own_names: Collection[str]) -> None:
    """`own_names` are the program's, and stay as they are."""
    found.remedy = in_cpp(found.remedy, own_names)
    if found.kind not in _QUOTE_THE_USER:
        found.message = in_cpp(found.message, own_names)


def in_cpp(text: str, own_names: Collection[str] = ()) -> str:
    """Such as `PipeBarrier<PIPE_V>()` for `pipe_barrier(Pipe.V)`, and `unitFlag = 3` for `unit_flag=3`."""
    names = _names()

    def word(found: re.Match[str]) -> str:
        name = found[1] if found[1] in own_names else names.words.get(_bare(found[1]), found[1])
        return name + " = " * bool(found[2])

    for python, cpp in _COUNTERPARTS.items():
        text = text.replace(python, cpp)
    return _WORD.sub(word, _MEMBER.sub(_member, _CALL.sub(_with_template_arguments, text)))


def _with_template_arguments(call: re.Match[str]) -> str:
    """An enumerator goes between angle brackets, if the declaration has its type there."""
    names = _names()
    template = re.findall(r"\w+", names.templates.get(call[1], ""))
    constants, others = [], []
    for argument in call[2].split(", "):
        member = _MEMBER.search(argument)
        if member and member[1] in names.enumerations and names.enumerations[member[1]].name in template:
            constants.append(member[0])
        else:
            others.append(argument)
    return f"{call[1]}<{', '.join(constants)}>({', '.join(others)})" if constants else call[0]


def _member(found: re.Match[str]) -> str:
    if (entry := _names().enumerations.get(found[1])) is None:
        return found[0]
    return f"{entry.name}::" * entry.is_scoped + entry.prefix + found[2]


def _bare(name: str) -> str:
    return name.replace("_", "")


def _camel_case(name: str) -> str:
    return re.sub(r"_(\w)", lambda found: found[1].upper(), name)
