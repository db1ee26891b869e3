"""Makes device code count the scalar instructions that the chip would run for it.

It works on optimised LLVM IR, so it counts what a compiler leaves of the arithmetic, whatever the host's
processor. The runner reads and clears the counter as calls are made.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ascend_sim.cpp.building.reachability import FUNCTION, SYMBOL

COUNTER = "@ascend_sim_scalar_instructions"  # runner/exchange.h defines it
UNCOUNTED = ", !for.a.check !0"  # ends a statement that the chip would not run

# Tell, Ask and an element's access are the calls themselves, whose issue has its own cost.
_FORWARDS = re.compile(r"_ZN10ascend_sim(4Tell|3Ask|7element)|ascend_sim_probe")
_STATEMENT = re.compile(r"  (?:(%\S+) = )?(?:tail |notail )?([a-z]+)(.*)")
_LANES = re.compile(r"<(\d+) x ")
_REGISTER = re.compile(r"%[\w.]+")
_POINTER = re.compile(r", ptr (%[\w.]+)")
_FILLED = re.compile(r"@llvm\.mem\w+[^(]*\([^%,]*(%[\w.]+)")
_REMARKS = re.compile(r"@llvm\.(lifetime|dbg|assume|experimental|invariant|threadlocal)|!for\.a\.check")
# These only rename a value, or pack several into a register of the host.
_FREE = re.compile(
    "phi|alloca|landingpad|unreachable|freeze|bitcast|trunc|[sz]ext|ptrtoint|inttoptr|addrspacecast"
    "|(insert|extract)(element|value)|shufflevector"
)
_LEAVES_BLOCK = frozenset(("br", "switch", "ret", "invoke", "resume", "indirectbr", "unreachable"))


def add_counting(paths: Sequence[Path]) -> None:
    """Rewrite the modules of one build in place. Code that no kernel reaches is left as it is."""
    modules = [path.read_text() for path in paths]
    on_device = _device_functions(modules)

    def rewritten(function: re.Match[str]) -> str:
        return "\n".join(_counted(function[0])) if function[1] in on_device else function[0]

    for path, module in zip(paths, modules, strict=True):
        path.write_text(f"{FUNCTION.sub(rewritten, module)}\n{COUNTER} = external global i64\n")


def _device_functions(modules: Sequence[str]) -> set[str]:
    bodies = {name: body for module in modules for name, body in FUNCTION.findall(module)}
    frontier = {name for name, body in bodies.items() if "@ascend_sim_probe(" in body}
    reached: set[str] = set()
    while frontier:
        reached |= frontier
        called = {callee for name in frontier for callee in re.findall(SYMBOL, bodies[name])}
        frontier = {name for name in called - reached if name in bodies and not _FORWARDS.match(name)}
    return reached


class _Statement(NamedTuple):
    result: str | None
    opcode: str
    operands: str

    @property
    def pointer(self) -> str:
        """The register that a load, a store, an address or a copy goes through."""
        found = _POINTER.search(self.operands) or _FILLED.search(self.operands)
        return found[1] if found else ""


def _counted(function: str) -> Iterator[str]:
    """The function's lines, with the counter brought up to date before each call and each jump."""
    lines = function.split("\n")
    found = {place: _STATEMENT.match(line) for place, line in enumerate(lines)}
    statements = {place: _Statement(*match.groups()) for place, match in found.items() if match}
    marshalling = _marshalling(statements.values())
    pending = 0
    for place, line in enumerate(lines):
        if statement := statements.get(place):
            pending += 0 if statement in marshalling else _instructions(statement)
            is_call = statement.opcode == "call" and "@llvm." not in statement.operands
            if pending and (is_call or statement.opcode in _LEAVES_BLOCK):
                yield f"  %counter.{place} = load i64, ptr {COUNTER}"
                yield f"  %counted.{place} = add i64 %counter.{place}, {pending}"
                yield f"  store i64 %counted.{place}, ptr {COUNTER}"
                pending = 0
        yield line


def _marshalling(statements: Collection[_Statement]) -> set[_Statement]:
    """What only serves to forward calls. Their arguments lie on the stack, and on the chip in registers."""
    on_stack: set[str | None] = set()
    for statement in statements:
        if statement.opcode == "alloca" or (
            statement.opcode == "getelementptr" and statement.pointer in on_stack
        ):
            on_stack.add(statement.result)
    moves = {
        statement
        for statement in statements
        if (statement.opcode in ("load", "store", "call") and statement.pointer in on_stack)
        or _FORWARDS.search(statement.operands)
    }
    needed = {name for other in set(statements) - moves for name in _REGISTER.findall(other.operands)}
    return moves | {load for load in statements if load.opcode == "load" and load.result not in needed}


def _instructions(statement: _Statement) -> int:
    """How many instructions the chip needs for one statement."""
    _, opcode, operands = statement
    falls_through = opcode == "br" and operands.startswith(" label")
    if _FREE.fullmatch(opcode) or _REMARKS.search(operands) or falls_through:
        return 0
    if opcode == "getelementptr":  # a constant offset goes into the access that uses it
        indices = operands.partition(", ptr ")[2].partition(",")[2]
        return len(_REGISTER.findall(indices))
    if opcode == "load" and "@ascend_sim_unset" in operands:  # a variable's first value, which nothing sets
        return 0
    lanes = _LANES.search(operands)
    return int(lanes[1]) if lanes else 1
