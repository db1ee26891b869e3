"""Follows numbers through IR that the optimiser has not seen, to tell strides, counts and offsets from data.

It ignores the order of statements, and takes one field of all objects of a type as one variable. A pointer
stands for what it points to, so that a reference passes a number on.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cache

from ascend_sim.arch import cpp_target_of, generation_named
from ascend_sim.cpp.building.declarations import Parameter, parse
from ascend_sim.cpp.building.modules import Module
from ascend_sim.cpp.building.reachability import SYMBOL
from ascend_sim.instructions.calls import Call

_STATEMENT = re.compile(r"^  (?:(%[\w.]+) = )?([a-z]+) (.*)", re.MULTILINE)
_REGISTER = re.compile(r"%\d+\b")
_FIELD = re.compile(r'(%"[^"]+"|%[a-z][\w.]*), ptr \S+, i32 0, i32 (\d+)')
_CALL = re.compile(rf"{SYMBOL}\((.*)\)")
_NESTED = re.compile(r'"[^"]*"|\([^()]*\)')
_ASCEND_C = re.compile(r"_ZN(?:7AscendC|12__cce_scalar)(\d+)")
_ELEMENT = re.compile(r"_ZNK?7AscendC\d+(?:Local|Global)TensorI.*E8[GS]etValue[EI]")
_METHOD = re.compile(
    r"_ZNK?(?:7AscendC|10ascend_sim)\d+(?:\w+Tensor|TBuf|BufferAllocator|LocalMemAllocator).*"
    r"(?:ix|C[12]|15SetGlobalBuffer|7SetSize|10InitBuffer|11InitBufPool|3Get|13GetWithOffset|5Alloc)[EI]"
)
_PASSES_ON = {
    "add",
    "sub",
    "mul",
    "udiv",
    "sdiv",
    "shl",
    "lshr",
    "ashr",
    "zext",
    "sext",
    "trunc",
    "phi",
    "select",
}
_MIXES_BITS = {"xor", "or", "fptosi", "fptoui"}
_HASH_FACTOR = re.compile(r", -?\d{8,}")

Node = Hashable


class Flows:
    """Of one module. A register is named with its function."""

    def __init__(self, module: Module, generation: str) -> None:
        self._data_places = _data_places(generation)
        self._onward: dict[Node, set[Node]] = defaultdict(set)
        self._operands: set[Node] = set()  # of instructions: their strides, counts and addresses
        self._indices: set[Node] = set()  # and the bounds of loops
        self._signed: set[Node] = set()
        self._widened: set[Node] = set()
        self._data: set[Node] = set()
        for name in module.functions():
            self._read(name, module.definitions[name])
        backward: dict[Node, set[Node]] = defaultdict(set)
        for source, targets in self._onward.items():
            for target in targets:
                backward[target].add(source)
        self._operands, self._indices = _closure(self._operands, backward), _closure(self._indices, backward)
        self._data = _closure(self._data, self._onward)

    def is_size(self, function: str, register: str) -> bool:
        """Whether it becomes a stride, a count or an offset. Data that indexes a table does not count."""
        node = (function, register)
        return node in self._operands or (node in self._indices and node not in self._data)

    def is_signed(self, function: str, register: str) -> bool:
        """IR keeps that only where a narrow number is widened again."""
        reached = _closure([(function, register)], self._onward, stop=self._widened)
        return not reached.isdisjoint(self._signed)

    def _read(self, function: str, text: str) -> None:
        aliases: dict[str, Node] = {}

        def node(register: str) -> Node:
            return aliases.get(register, (function, register))

        for result, opcode, operands in _STATEMENT.findall(text):
            used = [node(register) for register in _REGISTER.findall(operands)]
            if opcode == "getelementptr":
                field = _FIELD.search(operands)
                aliases[result] = field.groups() if field else used[0] if used else None
                if field and "AscendC::" in field[1] and "Params" in field[1]:
                    self._operands.add(aliases[result])
                elif not field and len(used) > 1:
                    self._indices.update(used[1:])
                    self._data.add(used[0])
            elif opcode == "store" and len(used) == 2:
                self._onward[used[0]].add(used[1])
            elif opcode in ("call", "invoke") and (call := _CALL.search(operands)):
                given = [_REGISTER.search(x) for x in _NESTED.sub("", call[2]).split(", ")]
                self._call(call[1], [found and node(found[0]) for found in given], node(result))
            elif opcode == "ret" and used:
                self._onward[used[0]].add((function, "result"))
            elif opcode == "icmp" and len(used) == 2 and not operands.startswith(("eq", "ne")):
                self._indices.update(used)
            elif opcode in _MIXES_BITS or (opcode == "mul" and _HASH_FACTOR.search(operands)):
                self._data.add(node(result))
            elif opcode == "load" or opcode in _PASSES_ON:
                for source in used:
                    self._onward[source].add(node(result))
                if opcode in ("zext", "sext"):
                    self._widened.add(node(result))
                    self._signed.update(used if opcode == "sext" else ())

    def _call(self, callee: str, arguments: list[Node], result: Node) -> None:
        named = _ASCEND_C.match(callee)
        name = callee[named.end() : named.end() + int(named[1])] if named else ""
        if _ELEMENT.match(callee):
            self._indices.update(arguments[1:2])
            self._data.add(result)
        elif _METHOD.match(callee):
            self._operands.update(arguments)
        elif name in self._data_places:
            data = self._data_places[name].get(len(arguments), ())
            self._operands.update(node for place, node in enumerate(arguments) if place not in data)
        else:
            for place, node in enumerate(arguments):
                self._onward[node].add((callee, f"%{place}"))
            self._onward[callee, "result"].add(result)


@cache
def _data_places(name: str) -> dict[str, dict[int, set[int]]]:
    """Where the calls and intrinsics take a value to compute with, by their names and parameter counts."""
    places: dict[str, dict[int, set[int]]] = {}
    generation = generation_named(name)
    texts = [text for entry in generation.table if isinstance(entry, Call) for text in entry.declarations]
    forwarded = (entry for entry in cpp_target_of(generation).intrinsics() if entry.body is None)
    texts += [f"template <typename T, typename U> {entry.declaration}" for entry in forwarded]
    for declared in map(parse, texts):
        types = {parameter.name for parameter in declared.template if parameter.is_type}
        data = {place for place, parameter in enumerate(declared.parameters) if _is_data(parameter, types)}
        places.setdefault(declared.name, {}).setdefault(len(declared.parameters), set()).update(data)
    return places


def _is_data(parameter: Parameter, element_types: set[str]) -> bool:
    is_element = not element_types.isdisjoint(re.findall(r"\w+", parameter.type))
    return is_element or bool(re.search("value|scal", parameter.name, re.IGNORECASE))


def _closure(start: Iterable[Node], edges: dict[Node, set[Node]], stop: Iterable[Node] = ()) -> set[Node]:
    reached = frontier = set(start) - {None}
    while frontier:
        frontier = {target for node in frontier for target in edges.get(node, ())}.difference(
            reached, stop, [None]
        )
        reached |= frontier
    return reached
