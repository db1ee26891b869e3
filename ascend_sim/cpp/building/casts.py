"""Keeps the front end from working out a narrowing cast of a constant, which would leave nothing to check."""

import re
from collections.abc import Iterator

from ascend_sim.cpp.building.modules import is_users

_MARKER = re.compile(r'^# \d+ "(.*)"(.*)', re.MULTILINE)
_TYPE = r"(?:std::)?u?int(?:8|16)_t"
# Not a function's type, as in `function<uint8_t(int)>`, nor a declaration, as in `uint8_t (&row)[4]`.
_CAST = re.compile(
    rf"(?:\bstatic_cast\s*<\s*{_TYPE}\s*>\s*|(?<![\w)>])\({_TYPE}\)\s*|(?:[=,{{(]|\breturn)\s*{_TYPE})"
    r"\((?!\s*(?:[*&)]|\d\w*\s*\)))"
)
_NAMED = re.compile(rf"(?<![\w)>])\({_TYPE}\)\s*(?P<name>[A-Z_][A-Z_\d]+)\b(?=\s*[,;)}}])")
_OPENING = "::ascend_sim::Unfolded(("


def unfolded_casts(text: str, code: str) -> Iterator[tuple[int, int, str]]:
    """Edits that pass each cast's operand through a function. `code` is `text` without its markers."""
    for stretch in users_stretches(text):
        within = code, stretch.start, stretch.stop
        spans = [(x.end(), closing(code, x.end())) for x in _CAST.finditer(*within)]
        for start, stop in [*spans, *(x.span("name") for x in _NAMED.finditer(*within))]:
            yield start, start, _OPENING
            yield stop, stop, "))"


def users_stretches(text: str) -> Iterator[slice]:
    """The parts of preprocessed text that come from the user's files."""
    markers = list(_MARKER.finditer(text))
    for marker, end in zip(markers, [*(each.start() for each in markers[1:]), len(text)], strict=False):
        if "3" not in marker[2] and is_users(marker[1]):  # a system header's marker has a 3
            yield slice(marker.end(), end)


def closing(code: str, start: int) -> int:
    """The place of the parenthesis that ends the one before `start`."""
    depth = 1
    for found in re.compile(r"[()]").finditer(code, start):
        depth += 1 if found[0] == "(" else -1
        if not depth:
            return found.start()
    return len(code)
