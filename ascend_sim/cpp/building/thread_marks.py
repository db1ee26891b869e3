"""Follows undefined data through a SIMT thread's registers: each value that comes from a load has a mark.

As in the shadow memory, the mark of a result is the largest among those of its operands.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ascend_sim.cpp.building.accesses import split_operands
from ascend_sim.cpp.building.slots import Statement

LARGER = "declare i8 @llvm.umax.i8(i8, i8)"
_INCOMING = re.compile(r'\[ (.*?), (%"[^"]*"|%[\w.$-]+) \]')
_VALUE = re.compile(r"%[\w.$-]+")


class Marks:
    """Of one function. `loaded` are the values that get their marks from the runner."""

    def __init__(self, statements: Sequence[Statement], loaded: Iterable[str]) -> None:
        users = defaultdict(list)
        for statement in filter(_passes_marks_on, statements):
            for name in _VALUE.findall(statement.operands):
                users[name].append(statement.result)
        self._marked: set[str] = set()
        frontier = list(loaded)
        while frontier:
            if (name := frontier.pop()) not in self._marked:
                self._marked.add(name)
                frontier += users[name]

    def within(self, operands: str) -> list[str]:
        """The marks of the values in this text, without those that are always 0."""
        return [
            f"%mark.{name[1:]}" for name in dict.fromkeys(_VALUE.findall(operands)) if name in self._marked
        ]

    def of(self, operand: str) -> str:
        return next(iter(self.within(operand)), "0")

    def after(self, statement: Statement) -> Iterator[str]:
        """The statements that give its result a mark."""
        if statement.result not in self._marked or not _passes_marks_on(statement):
            return
        mark = self.of(statement.result)
        if statement.opcode == "phi":
            incoming = (
                f"[ {self.of(value)}, {block} ]" for value, block in _INCOMING.findall(statement.operands)
            )
            yield f"{mark} = phi i8 {', '.join(incoming)}"
            return
        marks = self.within(statement.operands)
        if statement.opcode == "select" and statement.operands.startswith(" i1 "):
            condition, first, second = split_operands(statement.operands)[:3]
            yield f"{mark}.chosen = select{condition}, i8 {self.of(first)}, i8 {self.of(second)}"
            marks = [f"{mark}.chosen", *self.within(condition)]
        largest, *others = marks
        for place, other in enumerate(others):
            yield f"{mark}.of.{place} = call i8 @llvm.umax.i8(i8 {largest}, i8 {other})"
            largest = f"{mark}.of.{place}"
        yield f"{mark} = or i8 {largest}, 0"


def _passes_marks_on(statement: Statement) -> bool:
    """What goes through the stack, another lane or an atomic counts as defined."""
    is_opaque = statement.opcode in ("load", "alloca", "invoke") or statement.callee.startswith(
        "ascend_sim_simt"
    )
    return bool(statement.result) and not is_opaque
