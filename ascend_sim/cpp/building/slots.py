"""What each statement of an optimised function would cost the chip's scalar unit, in issue slots.

The unit runs in order, and nobody has published its latencies. The weights are those usual for a small
in-order processor. They are assumptions: only the time of a slot, scalar.code_cycles, is fitted.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ascend_sim.cpp.building.reachability import SYMBOL

FORWARDED = "_ZN10ascend_sim9forwarded"  # the namespace of the calls, whose issue has its own cost
THREAD = "_ZN10ascend_sim4simt6Thread"  # the functions that SIMT threads start in
UNCOUNTED = ", !for.a.check !0"  # ends a statement that the chip would not run

BRANCH = 3  # a conditional one: the instructions behind it are fetched again
STACK_LOAD = 3  # its value comes from the data cache, two cycles too late for the next instruction
MULTIPLY = 3  # the stages of a multiplier
FLOAT = 3  # the stages of an adder, a multiplier or a conversion
DIVIDE = 8  # a divider that finds a few bits in each cycle, and stops early for numbers as small as indices

_STATEMENT = re.compile(r"  (?:(%\S+) = )?(?:tail |notail )?([a-z]+)(.*)")
_LABEL = re.compile(r"([\w.]+):")
_REGISTER = re.compile(r"%[\w.]+")
_POINTER = re.compile(r", ptr (?:addrspace\(\d+\) )?([%@][\w.]+|getelementptr)")
_BULK = re.compile(r"@llvm\.mem\w+[^(]*\((?:[^%@]*([%@][\w.]+))(?:[^%@]*([%@][\w.]+))?")
_BULK_BYTES = re.compile(r", i64 (\d+), i1 ")
_LANES = re.compile(r"<(\d+) x ")
_INCOMING = re.compile(r"\[ ([^,]+), (%[\w.]+) \]")
_TWO_OPERANDS = re.compile(r" (\S+), ([^\s,]+)")
_REMARKS = re.compile(
    r"@llvm\.(lifetime|dbg|assume|experimental|invariant)|!for\.a\.check|!annotation|@ascend_sim_unset"
)
_FLOAT = re.compile(r"f(add|sub|mul|div|rem|cmp|pext|ptrunc|pto[su]i)|[su]itofp")
_LOAD_FROM_UB = re.compile(rf"{FORWARDED}4LoadI.*LocalTensor")
# These only rename a value, or pack several into a register of the host.
_RENAMES = re.compile(
    "phi|freeze|bitcast|trunc|[sz]ext|ptrtoint|inttoptr|addrspacecast|(insert|extract)(element|value)|shufflevector"
)
_FREE = ("alloca", "landingpad", "resume", "unreachable", "ret")  # the chip's compiler inlines every call
_DIVISIONS = ("udiv", "urem", "sdiv", "srem")
LEAVES_BLOCK = frozenset(("br", "switch", "ret", "invoke", "resume", "indirectbr", "unreachable"))


class Statement(NamedTuple):
    place: int  # its line in the function
    block: str
    result: str
    opcode: str
    operands: str
    used: list[str]  # the registers among them
    callee: str

    @property
    def is_call(self) -> bool:
        """Of a function, and not of one of LLVM's operations."""
        return self.opcode in ("call", "invoke") and not self.callee.startswith("llvm.")

    @property
    def pointer(self) -> str:
        """What a load, a store or an address goes through, or the target of a copy."""
        found = _BULK.search(self.operands) if self.callee else _POINTER.search(self.operands)
        return found[1] if found else ""

    @property
    def writes(self) -> bool:
        return self.opcode == "store" or self.callee.startswith("llvm.mem")


class Cost(NamedTuple):
    instructions: int
    slots: int
    overlaps: bool = False  # a load from UB that goes out while an earlier one is under way


_NOTHING, _ONE = Cost(0, 0), Cost(1, 1)


def costs_of(lines: Sequence[str]) -> Iterator[tuple[Statement, Cost]]:
    """For each statement of a function, in order."""
    function = _Function(lines)
    needed, overlapping = function.needed(), set(function.overlapping_loads())
    for statement in function.statements:
        cost = function.cost(statement) if statement.place in needed else _NOTHING
        yield statement, cost._replace(overlaps=True) if statement.place in overlapping else cost


def _statements(lines: Sequence[str]) -> Iterator[Statement]:
    block = ""
    for place, line in enumerate(lines):
        if found := _STATEMENT.match(line):
            result, opcode, operands = found.groups("")
            if opcode == "switch":
                operands += "".join(lines[place + 1 : next(_ends_of_cases(lines, place))])
            callee = re.search(rf"{SYMBOL}\(", operands) if opcode in ("call", "invoke") else None
            used = _REGISTER.findall(operands)
            yield Statement(place, block, result, opcode, operands, used, callee[1] if callee else "")
        elif label := _LABEL.match(line):
            block = f"%{label[1]}"


def _ends_of_cases(lines: Sequence[str], start: int) -> Iterator[int]:
    return (place for place in range(start, len(lines)) if lines[place].startswith("  ]"))


class _Function:
    def __init__(self, lines: Sequence[str]) -> None:
        self.statements = list(_statements(lines))
        self._made = {each.result: each for each in self.statements if each.result}
        self._is_kernel = any(each.callee == "ascend_sim_probe" for each in self.statements)
        self._bases: dict[str, str] = {}
        # The blocks that report a division by zero.
        self._checks = {each.block for each in self.statements if each.callee == "ascend_sim_zero_divisor"}
        self._arguments = self._copies_for_calls()
        self._divisions: set[tuple[str, ...]] = set()

    def needed(self) -> set[int]:
        """The places of the statements that the kernel's effects depend on, without the simulator's own."""
        frontier = [each for each in self.statements if self._has_effect(each)]
        places = {each.place for each in frontier}
        while frontier:
            for name in frontier.pop().used:
                if (source := self._made.get(name)) and source.place not in places:
                    places.add(source.place)
                    frontier.append(source)
        return places

    def overlapping_loads(self) -> Iterator[int]:
        """A compiler moves a load up beside the one before it, unless it needs that one's value.

        It cannot move it out of its block, or past a call or a store, which may change the element.
        """
        awaited: set[str] = set()  # the values under way, and all that is worked out from them
        for each in self.statements:
            depends = not awaited.isdisjoint(each.used)
            if _LOAD_FROM_UB.match(each.callee) or (each.opcode == "load" and self._is_in_ub(each)):
                if awaited and not depends:
                    yield each.place
                else:
                    awaited.clear()
                awaited.add(each.result)
            elif each.writes and self._is_on_stack(each.pointer):
                awaited.update([self._base(each.pointer)] * depends)
            elif each.opcode in LEAVES_BLOCK or each.writes or (each.is_call and not _is_pointer_to(each)):
                awaited.clear()
            elif depends:
                awaited.add(each.result)

    def cost(self, statement: Statement) -> Cost:
        opcode, operands = statement.opcode, statement.operands
        if opcode in _FREE or _RENAMES.fullmatch(opcode) or statement.is_call or _REMARKS.search(operands):
            return _NOTHING
        if opcode == "load" or statement.writes:
            return self._access(statement)
        if opcode == "getelementptr":  # a constant offset goes into the access that uses it
            indices = len(_REGISTER.findall(operands.partition(", ptr ")[2].partition(",")[2]))
            return _NOTHING if self._is_in_ub(statement) else Cost(indices, indices)
        if opcode == "br":
            return _NOTHING if operands.startswith(" label") else Cost(1, BRANCH)
        if opcode == "switch":  # it tries a few cases in turn, and searches among more by halves
            cases = operands.count(" label ") - 1
            tests = min(cases, cases.bit_length() + 1)
            return Cost(2 * tests, tests * (1 + BRANCH))
        if statement.callee.startswith("llvm.threadlocal"):
            return _NOTHING
        lanes = int(found[1]) if (found := _LANES.search(operands)) else 1
        instructions, slots, _ = self._arithmetic(statement)
        return Cost(lanes * instructions, lanes * slots)

    def _copies_for_calls(self) -> set[str]:
        """The stack slots that calls are given, or that only fill those. On the chip these are registers."""
        given = {name for each in self.statements if FORWARDED in each.callee for name in each.used}
        staging: set[str] = set()
        read: set[str] = set()
        for each in self.statements:
            if each.callee.startswith("llvm.memcpy") and self._base(each.pointer) in given:
                staging.update(map(self._base, each.used[1:]))
            elif each.opcode == "load" or each.is_call:
                read.update(map(self._base, each.used))
        return {name for name in given | staging - read if self._opcode(name) == "alloca"}

    def _arithmetic(self, statement: Statement) -> Cost:
        opcode = statement.opcode
        if opcode in _DIVISIONS:
            return self._division(statement)
        if opcode == "mul":  # a multiple of a loop's counter becomes a running sum
            return _ONE if any(map(self._is_counter, statement.used)) else Cost(1, MULTIPLY)
        if opcode in ("fdiv", "frem") or statement.callee.startswith("llvm.sqrt"):
            return Cost(1, DIVIDE + FLOAT)
        if _FLOAT.fullmatch(opcode):
            # The unit has no arithmetic on fp16: the optimiser has folded the conversions in and out.
            is_folded = opcode in ("fadd", "fsub", "fmul") and " half " in statement.operands
            steps = 2 + len(statement.used) if is_folded else 1
            return Cost(steps, steps * FLOAT)
        return _ONE

    def _division(self, statement: Statement) -> Cost:
        found = _TWO_OPERANDS.search(statement.operands)
        dividend, divisor = map(self._unguarded, found.groups()) if found else ("", "%")
        key = statement.opcode[0], dividend, divisor
        is_repeated = key in self._divisions
        self._divisions.add(key)
        if divisor.startswith("%"):  # one division gives the quotient and the remainder
            return _ONE if is_repeated else Cost(1, DIVIDE)
        # A multiply by the reciprocal, and a shift. For the remainder, a multiply back and a subtraction.
        steps = 1 + (statement.opcode.endswith("rem") and not is_repeated)
        return Cost(2 * steps, steps * (MULTIPLY + 1))

    def _access(self, statement: Statement) -> Cost:
        """One to GM or UB is priced as it is made."""
        base = self._base(statement.pointer)
        if base in self._arguments or self._is_in_ub(statement):
            return _NOTHING
        if statement.opcode == "load":
            return Cost(1, STACK_LOAD) if self._is_on_stack(base) else _ONE
        ends, size = _BULK.search(statement.operands), _BULK_BYTES.search(statement.operands)
        if ends and size and all(self._is_on_stack(end) for end in ends.groups() if end):
            words = -(-int(size[1]) // 8)
            return Cost(min(words, 8), words)  # a long copy is a loop
        return _ONE

    def _has_effect(self, statement: Statement) -> bool:
        if _REMARKS.search(statement.operands) or statement.block in self._checks:
            return False
        if statement.opcode == "store" and statement.operands.startswith(" volatile"):
            return self._base(statement.pointer) not in self._arguments  # see Sending, in wire.h
        if statement.opcode == "br":
            is_probe = any(
                self._made[x].callee == "ascend_sim_probe" for x in statement.used if x in self._made
            )
            return not is_probe and self._checks.isdisjoint(statement.used)
        return statement.writes or statement.is_call or statement.opcode in LEAVES_BLOCK

    def _opcode(self, name: str) -> str:
        return self._made[name].opcode if name in self._made else ""

    def _base(self, pointer: str) -> str:
        """What a pointer is an offset from. Of a choice between pointers, the first."""
        passed = []
        while pointer not in self._bases and (made := self._made.get(pointer)):
            self._bases[pointer] = pointer
            passed.append(pointer)
            if made.opcode == "getelementptr":
                pointer = made.pointer
            elif made.opcode == "select":
                pointer = made.used[-1]
        base = self._bases.get(pointer, pointer)
        self._bases.update(dict.fromkeys(passed, base))
        return base

    def _is_on_stack(self, pointer: str) -> bool:
        """What a function that was too long to inline is given is taken to be."""
        base = self._base(pointer)
        return self._opcode(base) == "alloca" or (
            base[:1] == "%" and base not in self._made and not self._is_kernel
        )

    def _is_in_ub(self, statement: Statement) -> bool:
        source = self._made.get(self._base(statement.pointer))
        return ", ptr addrspace(6) " in statement.operands or bool(source and _is_pointer_to(source))

    def _is_counter(self, name: str) -> bool:
        while self._opcode(name) in ("trunc", "zext", "sext") and self._made[name].used:
            name = self._made[name].used[0]
        steps = self._made[name].used if self._opcode(name) == "phi" else []
        return any(self._opcode(step) == "add" and name in self._made[step].used for step in steps)

    def _unguarded(self, name: str) -> str:
        """The value as it was before the check for a divisor of zero."""
        made = self._made.get(name)
        if made and made.opcode == "freeze" and made.used:
            return self._unguarded(made.used[0])
        incoming = _INCOMING.findall(made.operands) if made and made.opcode == "phi" else []
        values: set[str] = {value for value, block in incoming if block not in self._checks}
        return values.pop() if len(values) == 1 else name


def _is_pointer_to(statement: Statement) -> bool:
    """Whether it is a LocalTensor's operator()."""
    return statement.callee.startswith(f"{FORWARDED}9PointerTo")
