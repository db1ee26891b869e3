"""Cuts a compiler's output down to its first error and all the names that the simulator lacks."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ascend_sim.common.sites import Location
from ascend_sim.cpp.building import lacking

_MESSAGE = re.compile(
    r"^(?P<file>.+?):(?P<line>\d+):\d+: (?:fatal )?(?P<kind>error|warning|note): (?P<text>.*)", re.MULTILINE
)
_UNKNOWN = re.compile(
    r"'(?P<header>[^']+)' file not found"
    r"|(?:no (?:member|template|type) named|undeclared identifier|unknown type name) '(?P<name>\w+)'"
)
_USED_NAMESPACE = re.compile(r"(\w+)\s*;")
_REFUSED_MATMUL = re.compile(r"static.assert\w* failed.*[:'] \"?(Matmul(?:Config)?(?:'s)? [^\"]*)")
_SUGGESTION = re.compile(r"; did you mean .*")
_LONGEST_TEXT = 400


class _Message(NamedTuple):
    is_error: bool
    text: str
    lines: list[Location]  # the user's: where it is, and then the templates that led there


def explain_failure(output: str, own_folders: Sequence[str], lacks: Mapping[str, str] = {}) -> str:
    """`own_folders` hold the simulator's headers. An error in one is shown at the line that led there."""
    messages = list(_messages(output, tuple(own_folders)))
    first = next((each for each in messages if each.is_error), None)
    if first is None:
        return "\n".join(output.strip().splitlines()[:3])
    opening = _lacking(first, lacks) or first.text[:_LONGEST_TEXT]
    report = list(lacking.listed([(opening, next(iter(first.lines), None))]))
    if len(first.lines) > 1:
        report.append(f"  via {first.lines[-1].shown}: {first.lines[-1].code}")
    others = ((_lacking(each, lacks), next(iter(each.lines), None)) for each in messages)
    return "\n".join([*report, *lacking.listed(use for use in others if use[0] not in ("", opening))])


def _messages(output: str, own_folders: tuple[str, ...]) -> Iterator[_Message]:
    groups: list[list[re.Match[str]]] = []
    for message in _MESSAGE.finditer(output):
        if message["kind"] != "note":
            groups.append([message])
        elif groups:
            groups[-1].append(message)
    for head, *notes in groups:
        chain = [head, *(note for note in notes if "requested here" in note["text"])]
        lines = [Location(x["file"], int(x["line"])) for x in chain if not x["file"].startswith(own_folders)]
        yield _Message(head["kind"] == "error", head["text"], lines)


def _lacking(message: _Message, lacks: Mapping[str, str]) -> str:
    """A sentence, if it is about a name that nothing defines."""
    text = message.text
    if refused := _REFUSED_MATMUL.search(text):
        return refused[1]
    if text.startswith("expected namespace name") and message.lines:
        used = _USED_NAMESPACE.search(message.lines[0].code)
        if used and (reason := lacking.reason_for(used[1], lacks)):
            return f"{used[1]} {reason}"
    if not (unknown := _UNKNOWN.search(text)) or not message.is_error:
        return ""
    name = unknown["header"] or unknown["name"]
    if reason := lacking.reason_for(name, lacks):
        return f"{name} {reason}"
    if name.startswith("acl") or re.search(r" in (namespace )?'AscendC\b", text):
        plain = _SUGGESTION.sub("", text)[:_LONGEST_TEXT]
        return f"{plain}: it is misspelt, or not part of the API that ascend-sim has for this chip"
    return text[:_LONGEST_TEXT]
