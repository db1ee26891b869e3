"""What no case reached: tiling keys, and the kernel's lines that move or compute data."""

import ast
import inspect
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ascend_sim.arch import cpp_target_of, generation_of
from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import read_text
from ascend_sim.common.sites import Location
from ascend_sim.cpp.building.builder import preprocessed
from ascend_sim.cpp.building.call_lines import lines_calling
from ascend_sim.cpp.building.tiling_keys import keys_handled
from ascend_sim.hardware.units import CoreKind
from ascend_sim.instructions.calls import Call
from ascend_sim.operators.template_keys import template_keys
from ascend_sim.shape_search.cases import Record, Trial
from ascend_sim.shape_search.subject import Subject

Line = tuple[str, int]

_WITH_DESTINATION = re.compile(r"(\w+)\([^,(]* dst\w*[,\[)]")


class Coverage(NamedTuple):
    keys: list[int]  # that the kernel has, and no case had
    lines: list[Location]
    all_lines: int  # reached or not


def coverage_of(subject: Subject, ran: Sequence[tuple[Trial, Record]], keys: Sequence[int]) -> Coverage:
    """`ran` has the trials that were simulated, each with the record that counts. `keys` were reached."""
    reached = {(file, x) for _, record in ran for file, lines in record["lines"].items() for x in lines}
    declared: set[int] = set()
    statements: set[frozenset[Line]] = set()
    if subject.is_cpp and ran:
        build = subject.build(subject.job(ran[0][0].case))
        assert build
        texts = preprocessed(build.sources, [kind for kind in CoreKind if build.built.library_of(kind)])
        declared = set().union(*(template_keys(text) or keys_handled(text) for text in texts))
        folders = tuple(os.path.dirname(file) + os.sep for file in build.sources.files)
        in_use = {file for file, _ in reached}
        names = _cpp_names(subject)
        lines = (line for text in texts for line in lines_calling(text, names))
        statements = {frozenset([x]) for x in lines if x[0].startswith(folders) or x[0] in in_use}
    elif ran:
        statements = set(_python_calls(subject))
    missed = sorted(min(lines) for lines in statements if not lines & reached)
    unreached = sorted(declared - set(keys)) if keys else []
    return Coverage(unreached, [Location(*line) for line in missed], len(statements))


def _cpp_names(subject: Subject) -> set[str]:
    generation = generation_of(subject.soc)
    texts = (text for entry in generation.table if isinstance(entry, Call) for text in entry.declarations)
    names = {name for text in texts for name in _WITH_DESTINATION.findall(text)}
    return names | set(cpp_target_of(generation).inner_calls)


def _python_calls(subject: Subject) -> Iterator[frozenset[Line]]:
    """In the files of the kernel's class and of its bases that the user wrote. Other kernels are left out."""
    kernel, cores = subject.code[0], generation_of(subject.soc).cores.values()
    assert isinstance(kernel, type)
    methods = (pair for core in cores for pair in inspect.getmembers(core, inspect.isfunction))
    names = {name for name, method in methods if "dst" in list(inspect.signature(method).parameters)[1:2]}
    own = {base.__name__ for base in kernel.__mro__}
    members = (x for base in kernel.__mro__ for x in vars(base).values() if inspect.isfunction(x))
    files = {os.path.abspath(member.__code__.co_filename) for member in members}
    for file in (file for file in files if Location(file, 1).is_users):
        with suppress(UsageError, SyntaxError):  # a notebook's cell has no file
            parts = ast.parse(read_text(file)).body
            for part in (x for x in parts if not _is_other_kernel(x, own)):
                for node in ast.walk(part):
                    if _calls_core(node, names):
                        assert isinstance(node, ast.Call) and node.end_lineno
                        yield frozenset((file, line) for line in range(node.lineno, node.end_lineno + 1))


def _is_other_kernel(part: ast.stmt, own: set[str]) -> bool:
    return isinstance(part, ast.ClassDef) and bool(part.bases) and part.name not in own


def _calls_core(node: ast.AST, names: set[str]) -> bool:
    match node:
        case ast.Call(ast.Attribute(owner, name)):
            return name in names and "core" in ast.unparse(owner)
    return False
