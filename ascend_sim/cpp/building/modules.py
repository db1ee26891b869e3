"""Reads a module of LLVM IR as its functions and variables, and cuts it down to those that are needed."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from ascend_sim.cpp.building.reachability import SYMBOL

_START = re.compile(rf"^(?:define [^@\n]*{SYMBOL}|{SYMBOL} = (?!external |extern_weak ))", re.MULTILINE)
_LOCAL = re.compile(r"(?:define|\S+ =) (?:internal|private) ")
_MENTION = re.compile(SYMBOL)
_TEXT = re.compile(r'\bc"[^"]*"')


class Module:
    """`definitions` has the text of each function and variable, by name. Edit it, and then ask for `text`."""

    def __init__(self, text: str) -> None:
        self.definitions: dict[str, str] = {}
        others, done = [], 0
        while found := _START.search(text, done):
            others.append(text[done : found.start()])
            ending = "\n}\n" if found[1] else "\n"
            done = text.index(ending, found.start()) + len(ending)
            self.definitions[found[1] or found[2]] = text[found.start() : done]
        # Types must come before their uses. Declarations, attributes and metadata may follow theirs.
        self._head, *rest = [*others, text[done:]]
        self._tail = "".join(rest)

    def text(self, kept: Collection[str] | None = None, added: Iterable[str] = ()) -> str:
        """With only the `kept` definitions, if they are given."""
        definitions = (text for name, text in self.definitions.items() if kept is None or name in kept)
        return "".join([self._head, *definitions, *added, self._tail])

    def is_local(self, name: str) -> bool:
        return name in self.definitions and bool(_LOCAL.match(self.definitions[name]))

    def is_function(self, name: str) -> bool:
        return self.definitions.get(name, "").startswith("define ")

    def mentions(self, name: str) -> set[str]:
        """The symbols that a definition uses."""
        text = self.definitions[name]
        return set(_MENTION.findall(text if self.is_function(name) else _TEXT.sub("", text)))

    @cached_property
    def kernels(self) -> list[str]:
        return [
            name
            for name, text in self.definitions.items()
            if "@ascend_sim_probe(" in text and self.is_function(name)
        ]


def reached(modules: Sequence[Module], roots: Sequence[Iterable[str]]) -> list[set[str]]:
    """The symbols in each module that the roots in any of them lead to, defined there or not."""
    found: list[set[str]] = [set() for _ in modules]
    frontier = [(place, name) for place, names in enumerate(roots) for name in names]
    while frontier:
        place, name = frontier.pop()
        if name in found[place]:
            continue
        found[place].add(name)
        if name in modules[place].definitions:
            frontier += ((place, other) for other in modules[place].mentions(name) - found[place])
        else:
            frontier += (
                (other, name)
                for other, module in enumerate(modules)
                if name in module.definitions and not module.is_local(name)
            )
    return found
