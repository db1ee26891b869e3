"""Finds what the vendor's compiler refuses in device code, and clang accepts.

A place counts if the source has such an operation there, and the optimiser has not worked it out.
"""

import re
from collections.abc import Collection, Iterator

from ascend_sim.common.sites import Location
from ascend_sim.cpp.building.modules import Module, Place, reached
from ascend_sim.cpp.building.reachability import SYMBOL
from ascend_sim.cpp.building.remarks import Remark

_ARITHMETIC = re.compile(
    r"^  \S+ = (?:f(?:add|sub|mul|div|rem|neg|cmp|ptrunc|pto[us]i)|[us]itofp) .*", re.MULTILINE
)
_ON_DOUBLES = re.compile(r"^  .* double\b.*", re.MULTILINE)
_REGISTER = re.compile(r"%\d+")
_FROM_UNSIGNED = re.compile(r"= uitofp (?!i1 )")
# Only a cast that is written out is refused: the vendor's own operators convert implicitly.
_CAST = re.compile(r"(?:_cast<\w+>\s*\(|\b(?:float|half|T)\s*\(|\((?:float|half|T)\))[\s(]*[A-Za-z_]")
_CALL = re.compile(
    rf"^  (?:\S+ = )?(?:tail )?(?:call|invoke) [^@\n]*{SYMBOL}\(.*(?:\n +to label .*)?", re.MULTILINE
)
_STANDARD = re.compile(r"_ZN?K?St|llvm\.(?:a?(?:sin|cos|tan)h?|exp\w*|log\w*|powi?|floor|ceil|round|trunc)\.")
_HEAP = re.compile(r"_Zn[wa]|(?:m|c|re|aligned_)alloc$")
# The simulator's own, what the compiler calls by itself, and what a kernel has too.
_ALLOWED = re.compile(
    r"llvm\.|ascend_sim|_ZN10ascend_sim|_ZT[HW]|__cxa_(?!throw)|_Zd[la]|_ZSt9term|printf$|puts$|putchar$|sqrtf?$|l*abs$"
)


class Refusals:
    """Of one module, through the steps of its build."""

    def __init__(self, module: Module, defined: Collection[str]) -> None:
        """Before the optimiser. `defined` are the symbols of the whole library."""
        self._defined = defined
        self._arithmetic: dict[Place, str] = {}
        self._library: set[Place] = set()
        self._heap: set[Place] = set()
        for statement, place in _placed(module, _ARITHMETIC):
            if " double" in statement[0]:
                self._arithmetic[place] = "double"
            elif _FROM_UNSIGNED.search(statement[0]) and _CAST.search(Location(*place[:2]).code):
                self._arithmetic[place] = "unsigned_to_float"
        # The optimiser may merge a chain of operations on doubles into its last.
        self._before = {at: earlier for x in module.functions() for at, earlier in _chains(module, x)}
        for call, place in _placed(module, _CALL):
            if self._is_library(call[1]):
                self._library.add(place)
                if any(map(_HEAP.match, reached([module], [[call[1]]])[0])):
                    self._heap.add(place)

    def found(self, optimised: Module) -> list[Remark]:
        kept = {(self._arithmetic.get(at), at) for _, at in _placed(optimised, _ARITHMETIC)}
        kept |= {("double", at) for _, last in kept for at in self._before.get(last, ())}
        calls = _placed(optimised, _CALL)
        library = {at for call, at in calls if at in self._library and self._is_library(call[1])}
        kept |= {("library", at) for at in library | self._heap}
        return [Remark(what, at.file, at.line) for what, at in kept if what]

    def _is_library(self, name: str) -> bool:
        return bool(_STANDARD.match(name)) or (name not in self._defined and not _ALLOWED.match(name))


def _chains(module: Module, function: str) -> Iterator[tuple[Place, set[Place]]]:
    """Each operation on doubles, with those of its function that it takes the results of."""
    behind: dict[str, set[Place]] = {}
    for statement in _ON_DOUBLES.findall(module.definitions[function]):
        registers = _REGISTER.findall(statement)
        places = set().union(*(behind.get(register, ()) for register in registers))
        if _ARITHMETIC.match(statement) and (own := module.places(statement)):
            yield own[0], places
            places = places | {own[0]}
        if registers:
            behind[registers[-1 if statement.startswith("  store") else 0]] = places


def _placed(module: Module, pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], Place]]:
    for name in module.functions():
        for found in pattern.finditer(module.definitions[name]):
            yield from ((found, place) for place in module.places(found[0])[:1])
