"""Reads a C++ program's part of a command line: FILE... [-I DIR] [-D MACRO] [options] [-- ARGS]."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from ascend_sim.common.errors import UsageError

SUFFIXES = (".cpp", ".cc", ".cxx", ".asc")
_LISTS = {"-I": "include", "-D": "define"}
_REPEATED = ("allow", "fail_on", "cxxflag", "operator", "source")


def is_source(name: Any) -> bool:
    return isinstance(name, str | os.PathLike) and os.fspath(name).endswith(SUFFIXES)


class ProgramWords(NamedTuple):
    args: list[str]  # the program's own
    options: dict[str, Any]  # `files`, `include`, `define`, and each --option's value


def read_words(words: Sequence[str]) -> ProgramWords:
    options: dict[str, Any] = {"files": [], "include": [], "define": []}
    rest = iter(words)
    for word in rest:
        if word == "--":
            break
        if word[:2] in _LISTS:
            options[_LISTS[word[:2]]].append(word[2:] or next(rest, ""))
        elif word == "--any-soc":
            options["any_soc"] = True
        elif word.startswith("--"):
            name, has_value, value = word[2:].partition("=")
            name, value = name.replace("-", "_"), value if has_value else next(rest, "")
            options[name] = [*options.get(name, ()), value] if name in _REPEATED else value
        elif is_source(word):
            options["files"].append(word)
        else:
            kinds = ", ".join(SUFFIXES)
            raise UsageError(
                f"{word!r} is not a source file ({kinds}); the program's own arguments go after --"
            )
    return ProgramWords(list(rest), options)
