"""An operator's options, as words of a command line or from Python."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ascend_sim.common.errors import UsageError

_LISTS = {"-I": "include", "-D": "define"}
_REPEATED = ("input", "attr", "shape", "tiling", "cxxflag", "allow")
_SWITCHES = ("any_soc",)


class Named(dict[str, list[Any]]):
    """From NAME=VALUE words or a mapping. A name may be given several times, or with a list."""

    @classmethod
    def parse(cls, given: Mapping[str, Any] | Iterable[str]) -> "Named":
        if isinstance(given, Mapping):
            lists = {name: list(x) if isinstance(x, list | tuple) else [x] for name, x in given.items()}
            return cls({name: items for name, items in lists.items() if not items or items[0] is not None})
        named = cls()
        for name, value in _pairs(given):
            named.setdefault(name, []).append(value)
        return named


class Settings(dict[str, Any]):
    """From NAME=VALUE words or a mapping. The last value of a name counts."""

    @classmethod
    def parse(cls, given: Mapping[str, Any] | Iterable[str]) -> "Settings":
        return cls(given if isinstance(given, Mapping) else _pairs(given))


def _pairs(words: Iterable[str]) -> Iterable[tuple[str, str]]:
    for word in [words] if isinstance(words, str) else words:
        name, has_value, value = word.partition("=")
        if not name or not has_value:
            raise UsageError(
                f"an operator's inputs, shapes and attributes are given as NAME=VALUE, not {word!r}"
            )
        yield name, value


def read_operator_words(words: Sequence[str]) -> dict[str, Any]:
    """The options in: DIR [-I DIR] [-D MACRO] [--option VALUE]..."""
    options: dict[str, Any] = {}
    rest = iter(words[1:])
    for word in rest:
        name, has_value, value = word[2:].partition("=")
        name = name.replace("-", "_")
        if word[:2] in _LISTS:
            options.setdefault(_LISTS[word[:2]], []).append(word[2:] or next(rest, ""))
        elif not word.startswith("--") or not name:
            raise UsageError(
                f"an operator takes --input NAME=TYPE:SHAPE and --attr NAME=VALUE, and not {word!r}"
            )
        elif not has_value and name in _SWITCHES:
            options[name] = True
        else:
            value = value if has_value else next(rest, "")
            options[name] = [*options.get(name, ()), value] if name in _REPEATED else value
    return options
