"""Reads the C++ declarations in the table of calls, just far enough to forward them."""

import re
from typing import NamedTuple

_OPENING, _CLOSING = "<([{", ">)]}"
_PARAMETER = re.compile(r"(?P<type>.*?)(?P<name>\w+)(?:\[(?P<length>[^]]*)\])?", re.DOTALL)


class Parameter(NamedTuple):
    type: str
    name: str
    length: str | None  # of an array

    @property
    def is_type(self) -> bool:
        return self.type in ("typename", "class")

    @property
    def takes_result(self) -> bool:
        return self.type.endswith("&") and not self.type.startswith("const ")


class Declaration(NamedTuple):
    """`template <...> result name(...)`, with the text of both lists kept for their defaults."""

    template_text: str
    result: str
    name: str
    parameters_text: str

    @property
    def template(self) -> list[Parameter]:
        return parameters_in(self.template_text)

    @property
    def parameters(self) -> list[Parameter]:
        return parameters_in(self.parameters_text)


def parse(text: str) -> Declaration:
    template = ""
    if text.startswith("template"):
        start = text.index("<")
        end = start + next(at for at, depth in enumerate(_depths(text[start:])) if depth == 0)
        template, text = text[start + 1 : end], text[end + 1 :]
    head, _, parameters = text.strip().removesuffix(")").partition("(")
    result, _, name = head.rpartition(" ")
    return Declaration(template, result, name, parameters)


def _depths(text: str) -> list[int]:
    """How many brackets are open after each character."""
    depth, depths = 0, []
    for character in text:
        depth += (character in _OPENING) - (character in _CLOSING)
        depths.append(depth)
    return depths


def parameters_in(text: str) -> list[Parameter]:
    commas = [at for at, depth in enumerate(_depths(text)) if depth == 0 and text[at] == ","]
    parameters = []
    for start, end in zip([-1, *commas], [*commas, len(text)], strict=True):
        without_default = text[start + 1 : end].partition("=")[0].strip()
        if found := _PARAMETER.fullmatch(without_default):
            parameters.append(Parameter(found["type"].strip(), found["name"], found["length"]))
    return parameters
