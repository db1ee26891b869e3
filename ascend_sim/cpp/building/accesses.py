"""Hands every load and store of device code to the runner, unless it plainly lies on the stack.

It works on optimised LLVM IR, so the accesses are those that a compiler leaves. The runner tells by the
address whether one is for GM or UB, for the core's own memory, or for the host's.
"""

import re
from collections.abc import Collection, Iterator
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from ascend_sim.common.errors import UsageError
from ascend_sim.common.sites import Location
from ascend_sim.cpp.building.modules import Module
from ascend_sim.cpp.building.reachability import FUNCTION

_DECLARATIONS = """
declare void @ascend_sim_move(ptr, ptr, i64, i1 zeroext) nomerge
declare void @ascend_sim_fill(ptr, i8 zeroext, i64) nomerge
declare ptr @ascend_sim_in_ub(i64)
"""
_UB, _MAILBOX = 6, 9  # include/ascend_sim/accesses.h numbers the address spaces
_FLOATS = ("half", "float", "double")
_STATEMENT = re.compile(r"  (?:(%\S+) = )?(?:tail |notail )?([a-z]+) (.*)")
_RESULT = re.compile(r"^  (%\S+) = ")
_REGISTER = re.compile(r"%[\w.]+")
_ANNOTATION = re.compile(r"(?:, ![\w.]+ !\d+)*$")
_DEBUG_PLACE = re.compile(r", !dbg !\d+")
_POINTER = re.compile(r"ptr(?: addrspace\((\d+)\))? (.*)")
_ATTRIBUTES = re.compile(
    r"^(?:(?:noundef|nonnull|noalias|nocapture|readonly|writeonly|align \d+|\w+\(\w*\)) )*"
)
_ORDERING = re.compile(r"^(?:atomic |volatile )+| (?:unordered|monotonic|acquire|release|seq_cst)$")
_BULK = re.compile(r"@llvm\.mem(cpy|move|set)[^(]*\((.*)\)")
_UNFORWARDED = re.compile(r"@llvm\.(masked|vp)\.")


class Facts(NamedTuple):
    """Of a module."""

    text: str
    constants: set[str]
    nowhere: set[str]  # the places that the optimiser has left without a line

    @classmethod
    def of(cls, text: str) -> "Facts":
        constants = re.findall(r"^(@\S+) = [^\n]*?\bconstant\b", text, re.MULTILINE)
        lineless = re.findall(r"^(!\d+) = [^(\n]*DILocation\(line: 0,", text, re.MULTILINE)
        return cls(text, set(constants), {f", !dbg {x}" for x in lineless})


def forward_accesses(module: Path, but_not: Collection[str]) -> None:
    """Rewrite one module of a device build in place. An access that cannot be forwarded is refused."""
    facts = Facts.of(module.read_text())

    def rewritten(function: re.Match[str]) -> str:
        if function[1] in but_not:
            return function[0]
        return "\n".join(Forwarding(facts).rewrite(function[0].split("\n")))

    module.write_text(FUNCTION.sub(rewritten, facts.text) + _DECLARATIONS)


def plain_operands(operands: str) -> list[str]:
    """The type or the value of a load or a store, and then its pointer."""
    return [_ORDERING.sub("", x) for x in split_operands(operands.strip())[:2]]


def split_operands(operands: str) -> list[str]:
    """At the commas that no bracket or quote holds."""
    parts, depth, start = [], 0, 0
    for found in re.finditer(r'"[^"]*"|[(\[{<]|[)\]}>]|, ', operands):
        depth += (found[0] in "([{<") - (found[0] in ")]}>")
        if found[0] == ", " and not depth:
            parts.append(operands[start : found.start()])
            start = found.end()
    return [*parts, operands[start:]]


def type_and_value(operand: str) -> tuple[str, str]:
    depth = 0
    for at, character in enumerate(operand):
        depth += (character in "([{<") - (character in ")]}>")
        if character == " " and not depth and not operand.startswith(" addrspace(", at):
            return operand[:at], operand[at + 1 :]
    return operand, ""


def size_of(type_: str) -> str:
    """In bytes, as a constant of the IR."""
    if bits := re.fullmatch(r"i(\d+)", type_):
        return str(-(-int(bits[1]) // 8))
    return f"ptrtoint (ptr getelementptr ({type_}, ptr null, i32 1) to i64)"


class Forwarding:
    """Of one function."""

    def __init__(self, facts: Facts) -> None:
        self._module = facts.text
        self._nowhere = facts.nowhere
        self._own = set(facts.constants)  # the pointers that need no test
        self._numbers = count()
        self._slots: dict[str, str] = {}  # on the stack, for a value of each type on its way
        self._lines: list[str] = []
        self._given: list[str] = []
        self._at = 0

    def rewrite(self, lines: list[str]) -> Iterator[str]:
        self._given = lines
        for at, line in enumerate(lines):
            self._at = at
            found = _STATEMENT.fullmatch(line)
            if not (found and self._forward(found[1], found[2], found[3])):
                self._lines.append(line)
        head, *body = self._lines
        has_label = not body[0].startswith(" ")
        yield from (head, *body[:has_label])
        yield from (f"  {slot} = alloca {type_}, align 64" for type_, slot in self._slots.items())
        yield from body[has_label:]

    def _forward(self, result: str | None, opcode: str, operands: str) -> bool:
        """Say whether the statement has been replaced."""
        operands = _ANNOTATION.sub("", operands)
        self._note_own(result, opcode, operands)
        if opcode in ("load", "store"):
            return self._forward_access(result, *plain_operands(operands))
        if opcode == "addrspacecast" and operands.startswith(f"ptr addrspace({_UB})"):
            pointer = self._generic(operands.removesuffix(" to ptr"))
            self._add(f"{result} = getelementptr i8, {pointer}, i64 0")
            return True
        if opcode == "call" and (bulk := _BULK.search(operands)):
            return self._forward_bulk(bulk[1], *split_operands(bulk[2])[:3])
        if opcode in ("atomicrmw", "cmpxchg") or _UNFORWARDED.search(operands):
            raise self._refusal(
                "the scalar unit has no atomic or masked access; use SetAtomicAdd with a copy"
            )
        return False

    def _note_own(self, result: str | None, opcode: str, operands: str) -> None:
        if opcode == "alloca" or (opcode == "getelementptr" and self._is_own(split_operands(operands)[1])):
            self._own.add(result or "")

    def _slot_for(self, type_: str) -> str:
        return f"ptr {self._slots.setdefault(type_, f'%on.its.way.{len(self._slots)}')}"

    def _forward_access(self, result: str | None, what: str, pointer: str) -> bool:
        if self._is_own(pointer):
            return False
        type_, pointer = type_and_value(what)[0], self._generic(pointer)
        slot = self._slot_for(type_)
        rest = f"i64 {size_of(type_)}, i1 zeroext {str(type_ in _FLOATS).lower()}"
        if result:
            self._add(f"call void @ascend_sim_move({slot}, {pointer}, {rest})")
            self._add(f"{result} = load {type_}, {slot}")
        else:
            self._add(f"store {what}, {slot}")
            self._add(f"call void @ascend_sim_move({pointer}, {slot}, {rest})")
        return True

    def _forward_bulk(self, kind: str, target: str, source: str, size: str) -> bool:
        if self._is_own(target) and (kind == "set" or self._is_own(source)):
            return False
        if kind == "set":
            self._add(f"call void @ascend_sim_fill({self._generic(target)}, {source}, {size})")
        else:
            ends = f"{self._generic(target)}, {self._generic(source)}"
            self._add(f"call void @ascend_sim_move({ends}, {size}, i1 zeroext false)")
        return True

    def _is_own(self, pointer: str) -> bool:
        name = _ATTRIBUTES.sub("", pointer.removeprefix("ptr "))
        return name in self._own or name.startswith("@ascend_sim_")

    def _generic(self, pointer: str) -> str:
        """The operand as a pointer without an address space."""
        found = _POINTER.fullmatch(pointer)
        assert found
        space, value = int(found[1] or 0), _ATTRIBUTES.sub("", found[2])
        if not space:
            return f"ptr {value}"
        number = next(self._numbers)
        if space == _MAILBOX:  # its addresses are those of GM
            self._add(f"%mailbox.{number} = addrspacecast ptr addrspace({space}) {value} to ptr")
            return f"ptr %mailbox.{number}"
        if space != _UB:
            raise self._refusal(
                "the scalar unit cannot reach L1, L0 or the fixpipe's buffer through a pointer"
            )
        self._add(f"%ub.offset.{number} = ptrtoint ptr addrspace({_UB}) {value} to i64")
        self._add(f"%ub.pointer.{number} = call ptr @ascend_sim_in_ub(i64 %ub.offset.{number})")
        return f"ptr %ub.pointer.{number}"

    def _place(self) -> str:
        """A moved or merged access has no line. It takes that of its value's use, or a neighbour's."""
        statement = self._given[self._at]
        nearby = chain(
            [statement], self._uses_of(statement), (self._given[at] for at in range(self._at, 0, -1))
        )
        places = (place for line in nearby for place in _DEBUG_PLACE.findall(line))
        return next((place for place in places if place not in self._nowhere), "")

    def _uses_of(self, statement: str) -> Iterator[str]:
        values = set(_RESULT.findall(statement))
        for line in self._given[self._at + 1 :] if values else ():
            if values.intersection(_REGISTER.findall(line)):
                values.update(_RESULT.findall(line))
                yield line

    def _add(self, statement: str) -> None:
        self._lines.append(f"  {statement}{self._place()}")

    def _refusal(self, reason: str) -> UsageError:
        at = next((Location(x.file, x.line) for x in Module(self._module).places(self._place())), None)
        return UsageError(f"{at.shown}: {reason}\n  {at.code}" if at else reason)
