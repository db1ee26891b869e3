"""Prepares the code of SIMT threads, in optimised LLVM IR: it counts, and hands its accesses to the runner.

The runner's half is runner/simt_accesses.h. The passes for the scalar unit leave this code alone.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntFlag
from itertools import count
from pathlib import Path

from ascend_sim.cpp.building.accesses import Facts, Forwarding, plain_operands, size_of, type_and_value
from ascend_sim.cpp.building.modules import Module
from ascend_sim.cpp.building.slots import LEAVES_BLOCK, THREAD, Cost, Statement, costs_of
from ascend_sim.cpp.building.thread_marks import LARGER, Marks
from ascend_sim.cpp.building.thread_order import flow_of

_COUNTERS = 64  # as in runner/simt_counts.h; basic blocks share them in turn
_ORDERS_IN_LINE = 64  # the ends of the loops around a line come between it and the next
# In instructions. Nothing is published of these, and they are what is usual for a processor of this kind.
_DIVISION, _SPECIAL_FUNCTION, _LIBRARY_FUNCTION = 8, 4, 20
_IN_HARDWARE = ("expf", "logf", "sqrtf")
_DECLARATIONS = (
    "declare zeroext i8 @ascend_sim_simt_load(ptr, ptr, ptr, i64) nomerge",
    "declare void @ascend_sim_simt_store(ptr, ptr, ptr, i64, i8 zeroext) nomerge",
    "declare void @ascend_sim_simt_copy(ptr, ptr, ptr, ptr, i64) nomerge",
    "declare void @ascend_sim_simt_fill(ptr, ptr, i8 zeroext, i64) nomerge",
    "declare void @ascend_sim_simt_used(i8 zeroext) nomerge",
    "declare void @ascend_sim_simt_loop(i32, i32)",
    "declare i64 @ascend_sim_simt_clock()",
    LARGER,
)
_COUNTS = "@ascend_sim_simt_instructions"
_MEETINGS = ("ascend_sim_simt_barrier", "ascend_sim_simt_collective")
_NO_SITE = re.compile(r"(?<=\()ptr (?:noundef )?null")
# The simulator's own functions stand for one instruction each, or for none.
_NOT_THE_THREADS = re.compile(r'"?(?:_ZN10ascend_sim(?!4simt)|ascend_sim_)')
_ALIGNMENT = re.compile(r"\balign (\d+)")
_TO_INTEGER = re.compile(r" (half|float) (\S+) to (i32|i64)\b")
_FLOAT_NAMES = {"half": "f16", "float": "f32"}


class Form(IntFlag):
    """Of an access, as runner/simt_block.h has it."""

    LOAD = 0
    STORE = 1
    FLOAT = 2
    VOLATILE = 4
    UNCACHED = 8
    ATOMIC = 16
    RESULT_UNUSED = 32


def thread_functions(modules: Sequence[Module]) -> set[str]:
    """Those that threads run."""
    found: set[str] = set()
    frontier = {
        name for module in modules for name in module.functions() if THREAD in name[: len(THREAD) + 1]
    }
    while frontier:
        found |= frontier
        used = set().union(*(x.mentions(name) for x in modules for name in frontier if x.is_function(name)))
        frontier = {name for name in used - found if any(module.is_function(name) for module in modules)}
        frontier = {name for name in frontier if not _NOT_THE_THREADS.match(name)}
    return found


def keep_meetings(module: Module) -> None:
    """Before the optimiser: it must not copy a call that leads to a meeting of threads into each branch."""
    frontier, seen = module.declared.intersection(_MEETINGS), set()
    mentions = {name: module.mentions(name) for name in module.functions()} if frontier else {}
    while frontier:
        frontier = {name for name, used in mentions.items() if name not in seen and used & frontier}
        seen |= frontier
    for name in seen:
        head, newline, body = module.definitions[name].partition("\n")
        module.definitions[name] = re.sub(r" (?=#\d+[^#]*$)", " convergent ", head, count=1) + newline + body


def prepare_threads(paths: Sequence[Path]) -> set[str]:
    """Rewrite the modules of one build in place, and return the functions that threads run."""
    texts = [path.read_text() for path in paths]
    if not any(THREAD in text for text in texts):
        return set()
    modules = list(map(Module, texts))
    functions, orders = thread_functions(modules), count(_ORDERS_IN_LINE, _ORDERS_IN_LINE)
    for path, text, module in zip(paths, texts, modules, strict=True):
        sites: list[str] = []
        facts = Facts.of(text)
        # The lanes that are inside a callee go before those that wait in its caller.
        for name in sorted(filter(module.is_function, functions), key=lambda name: (THREAD in name, name)):
            lines = module.definitions[name].split("\n")
            module.definitions[name] = "\n".join(_ThreadCode(facts, module, sites, orders).prepared(lines))
        for declaration in _DECLARATIONS:
            module.declare(declaration)
        path.write_text(module.text(added=[*sites, f"{_COUNTS} = external global [{_COUNTERS} x i32]\n"]))
    return functions


def _instructions(statement: Statement, cost: Cost) -> int:
    """`cost` is the scalar unit's."""
    if statement.opcode in ("load", "store"):
        return 1
    if statement.callee in _IN_HARDWARE or statement.opcode == "fdiv":
        return _SPECIAL_FUNCTION
    if statement.is_call:
        is_one = _NOT_THE_THREADS.match(statement.callee) and "5maths" not in statement.callee
        return 1 if is_one else _LIBRARY_FUNCTION
    return (
        _DIVISION if statement.opcode[1:] in ("div", "rem") and cost.instructions == 1 else cost.instructions
    )


class _ThreadCode(Forwarding):
    """One function. It adds the definitions of its Sites to `sites`."""

    def __init__(self, facts: Facts, module: Module, sites: list[str], orders: Iterator[int]) -> None:
        super().__init__(facts)
        self._target = module
        self._sites = sites
        self._orders = orders
        self._pending = 0  # instructions in this basic block so far
        self._blocks = count()
        self._flight = next(orders)  # of the loads here; those whose address was loaded have the next

    def prepared(self, lines: list[str]) -> Iterator[str]:
        self._costs = {statement.place: (statement, cost) for statement, cost in costs_of(lines)}
        statements = [statement for statement, _ in self._costs.values()]
        self._uses = Counter(name for statement in statements for name in statement.used)
        self._find_own(lines[0], statements)
        loads = (
            x for x in statements if x.opcode == "load" and not self._is_own(plain_operands(x.operands)[1])
        )
        self._marks = Marks(statements, (load.result for load in loads))
        self._find_orders(lines, statements)
        return self.rewrite(lines)

    def _find_own(self, head: str, statements: list[Statement]) -> None:
        if THREAD in head:  # its parameter leads to the arguments, on the core's stack
            self._own.update(re.findall(r"(%[\w.]+)\)", head)[-1:])
        known = -1
        while known < len(self._own):
            known = len(self._own)
            for each in statements:
                self._note_own(each.result, each.opcode, each.operands)

    def _find_orders(self, lines: list[str], statements: list[Statement]) -> None:
        flow = flow_of(lines)
        self._order = dict(zip(flow.lines, self._orders, strict=False))
        self._choices = flow.choices
        collectives = {x.place for x in statements if x.callee == "ascend_sim_simt_collective"}
        self._loops = {}  # by the first statement of the head that is no phi
        for head, body, depth in flow.loops:
            if collectives.intersection(body):
                first = next(x.place for x in statements if x.place > head and x.opcode != "phi")
                end = max(map(self._order.__getitem__, body)) + max(1, _ORDERS_IN_LINE - depth)
                self._loops[first] = self._order[head], end

    def _is_own(self, pointer: str) -> bool:
        return super()._is_own(pointer) or "ptr @ascend_sim_" in pointer

    def _forward(self, result: str | None, opcode: str, operands: str) -> bool:
        statement, cost = self._costs[self._at]
        if loop := self._loops.get(self._at):
            self._add(f"call void @ascend_sim_simt_loop(i32 {loop[0]}, i32 {loop[1]})")
        self._count(statement, cost)
        steers = opcode in ("br", "switch") and self._at not in self._choices
        if steers or statement.callee == "ascend_sim_simt_atomic":
            self._expect_defined(operands)
        if not super()._forward(result, opcode, operands):
            self._lines.append(self._adapted(statement, self._given[self._at]))
        self._lines += (f"  {line}" for line in self._marks.after(statement))
        return True

    def _count(self, statement: Statement, cost: Cost) -> None:
        is_access = statement.opcode in ("load", "store")
        if not (is_access and "@ascend_sim_" in statement.operands):  # a thread's index is in a register
            self._pending += _instructions(statement, cost)
        if statement.opcode in LEAVES_BLOCK and self._pending:
            number = next(self._blocks)
            counter = f"ptr getelementptr (i32, ptr {_COUNTS}, i64 {number % _COUNTERS})"
            self._lines += (
                f"  %thread.counter.{number} = load i32, {counter}",
                f"  %thread.counted.{number} = add i32 %thread.counter.{number}, {self._pending}",
                f"  store i32 %thread.counted.{number}, {counter}",
            )
            self._pending, self._flight = 0, next(self._orders)

    def _adapted(self, statement: Statement, line: str) -> str:
        if statement.callee in _MEETINGS:
            return _NO_SITE.sub(self._site(Form.LOAD), line, count=1)
        if statement.callee == "ascend_sim_simt_atomic":
            form = Form.ATOMIC | (Form.LOAD if self._uses[statement.result] else Form.RESULT_UNUSED)
            return _NO_SITE.sub(self._site(form), line, count=1)
        if statement.callee == "clock":
            return line.replace("@clock(", "@ascend_sim_simt_clock(")
        if statement.opcode in ("fptosi", "fptoui") and (found := _TO_INTEGER.match(statement.operands)):
            source, value, target = found.groups()  # the chip's conversions saturate
            name = f"@llvm.{statement.opcode}.sat.{target}.{_FLOAT_NAMES[source]}"
            self._target.declare(f"declare {target} {name}({source})")
            return f"  {statement.result} = call {target} {name}({source} {value})"
        return line

    def _forward_access(self, result: str | None, what: str, pointer: str) -> bool:
        if self._is_own(pointer):
            return False
        self._expect_defined(pointer)
        operands, type_ = self._costs[self._at][0].operands, type_and_value(what)[0]
        form = Form.LOAD if result else Form.STORE
        form |= Form.FLOAT * (type_ in _FLOAT_NAMES) | Form.VOLATILE * operands.startswith(" volatile")
        site = self._site(form | Form.UNCACHED * operands.startswith(" atomic"), operands)
        pointer, slot, size = self._generic(pointer), self._slot_for(type_), f"i64 {size_of(type_)}"
        if result:
            self._add(
                f"{self._marks.of(result)} = call i8 @ascend_sim_simt_load({site}, {slot}, {pointer}, {size})"
            )
            self._add(f"{result} = load {type_}, {slot}")
        else:
            mark = f"i8 zeroext {self._marks.of(what)}"
            self._add(f"store {what}, {slot}")
            self._add(f"call void @ascend_sim_simt_store({site}, {pointer}, {slot}, {size}, {mark})")
        return True

    def _forward_bulk(self, kind: str, target: str, source: str, size: str) -> bool:
        if self._is_own(target) and (kind == "set" or self._is_own(source)):
            return False
        self._expect_defined(f"{target} {size} {source * (kind != 'set')}")
        store = self._site(Form.STORE, target)
        if kind == "set":
            self._add(f"call void @ascend_sim_simt_fill({store}, {self._generic(target)}, {source}, {size})")
        else:
            ends = f"{self._generic(target)}, {self._generic(source)}"
            self._add(
                f"call void @ascend_sim_simt_copy({store}, {self._site(Form.LOAD, source)}, {ends}, {size})"
            )
        return True

    def _expect_defined(self, operands: str) -> None:
        for mark in self._marks.within(operands):
            self._add(f"call void @ascend_sim_simt_used(i8 zeroext {mark})")

    def _site(self, form: int, operands: str = "") -> str:
        name, alignment = f"@ascend_sim_site.{len(self._sites)}", (_ALIGNMENT.findall(operands) or [1])[-1]
        fields = f"i32 0, i32 {self._order.get(self._at, 0)}, i32 {int(form)}, i32 {alignment}"
        if form & Form.STORE:  # a later load may be of the same bytes
            self._flight = next(self._orders)
        flight = self._flight + any(self._marks.within(operands))
        self._sites.append(f"{name} = internal global [5 x i32] [{fields}, i32 {flight}]\n")
        return f"ptr {name}"
