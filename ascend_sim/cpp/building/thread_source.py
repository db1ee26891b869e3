"""Turns SIMT's extensions into standard C++, in preprocessed text. It keeps every line.

A generation's headers put their SIMT API between two marker words, and a file that does not use it loses it.
In SIMT code a pointer into UB becomes a plain one, whose value says where it leads: clang can call no
member of a class in an address space, not even the assignment of a bfloat16_t.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ascend_sim.cpp.building.casts import closing, users_stretches
from ascend_sim.cpp.building.rewriting import Edit, body_after, code_of, edited, with_library, without_library

_BEGIN, _END = "ASCEND_SIM_SIMT_BEGIN", "ASCEND_SIM_SIMT_END"
_API = re.compile(rf"{_BEGIN}.*?{_END}", re.DOTALL)
_OWN = "::ascend_sim::simt::"
_DEFAULT_BOUND, _MOST_THREADS = "1024", "2048"

_FUNCTION_WORD = re.compile(r"\b__simt_(vf|callee)__\b")
_KERNEL_WORD = re.compile(r"\b__global__\b")
_CORE_WORD = re.compile(r"\b__(?:aicore|vector|cube|mix)__\b")
_BOUND_WORD = re.compile(r"\b__(launch_bounds|maxnreg)__\s*\(")
_INDEX = re.compile(r"\b(?:threadIdx|blockIdx)\s*\.\s*[xyz]\b")
_LAUNCH = re.compile(r"(?<!operator)<<<([^;]*?)>>>(?=\s*\()")
_NESTED = re.compile(r"\([^()]*\)|\{[^{}]*\}|\[[^\[\]]*\]")

_UB = r"__attribute__\(\(address_space\(6\)\)\)"
_IN_UB = re.compile(_UB)
_QUALIFIERS = r"(?:(?:const|volatile)\s+)*"
_NAMED_CAST = re.compile(rf"\b(?:reinterpret|static)_cast(?=\s*<\s*{_QUALIFIERS}{_UB}[^*;]*\*\s*>)")
_PLAIN_CAST = re.compile(rf"(?<![\w>])\(\s*{_QUALIFIERS}{_UB}[^()*;]*\*\s*\)(?=\s*[\w(&*])")
_ALIGNED = r"(?:alignas\((?:[^()]+)\)|__attribute__\(\(aligned\((?:[^()]+)\)\)\))"
_VARIABLE = re.compile(
    rf"(?<=[;{{}}])\s*(?P<whole>(?P<before>(?:(?:extern|static|volatile)\s+|{_ALIGNED}\s*)*){_UB}\s*"
    rf"(?P<between>{_ALIGNED}\s*)?(?P<type>[\w:][\w:<> ]*?)\s+(?P<name>\w+)\s*"
    rf"(?P<extents>(?:\[[^\];]*\]\s*)*)(?P<after>{_ALIGNED}\s*)?;)"
)
# The C library cannot write through a pointer into GM or UB, and it only declares the last two.
_REPLACED = re.compile(r"(?<![\w:.>])(?:sincosf|modff|frexpf|remquof|__expf|__logf)(?=\s*\()")


class _Function(NamedTuple):
    head: slice
    body: slice | None
    is_entry: bool

    @property
    def whole(self) -> slice:
        return slice(self.head.start, (self.body or self.head).stop)


def with_threads(text: str) -> str:
    """A file of whole SIMT kernels is known by its code. The vendor's compiler needs `--enable-simt`."""
    if _BEGIN not in text:
        return text
    without_api = _API.sub("", text)
    includes_api = "/simt_api/" in without_api
    if not (includes_api or re.search(r"__simt_|Simt|Idx\s*\.|<<<", without_api)):
        return without_api
    text, library = without_library(text.replace(_BEGIN, "").replace(_END, ""))
    code = code_of(text)
    stretches = list(users_stretches(text))
    users = "".join(code[stretch] for stretch in stretches)
    is_whole = _has_whole_kernels(users)
    if not (is_whole or includes_api or _FUNCTION_WORD.search(users) or re.search(r"\bSimt\b", users)):
        return without_api
    functions = list(_functions(code, _KERNEL_WORD if is_whole else _FUNCTION_WORD))
    plain = (
        stretches
        if is_whole
        else []
        if _overloads_by_memory(code, functions)
        else [x.whole for x in functions]
    )
    edits = [
        *(Edit(*found.span(), "__aicore__") for found in _FUNCTION_WORD.finditer(code)),
        *_entries(code, functions, is_whole),
        *_variables(code, stretches, plain),
        *(edit for stretch in plain for edit in _plain_pointers(code, stretch)),
        *_launches(code, is_whole),
    ]
    return with_library(edited(text, list(dict.fromkeys(edits))), library)


def _has_whole_kernels(code: str) -> bool:
    if _FUNCTION_WORD.search(code):
        return False
    if any(_has_four_parts(found[1]) for found in _LAUNCH.finditer(code)):
        return True
    kernels = _functions(code, _KERNEL_WORD)
    return bool(_INDEX.search(code)) and any(not _CORE_WORD.search(code[kernel.head]) for kernel in kernels)


def _has_four_parts(configuration: str) -> bool:
    while (flatter := _NESTED.sub("", configuration)) != configuration:
        configuration = flatter
    return configuration.count(",") == 3 and "<" not in configuration


def _functions(code: str, word: re.Pattern[str]) -> Iterator[_Function]:
    for found in word.finditer(code):
        start = max(code.rfind(mark, 0, found.start()) for mark in ";{}") + 1
        body = body_after(code, found.end())
        end = body.start if body else code.find(";", found.end())
        yield _Function(slice(start, end), body, "callee" not in found[0])


def _overloads_by_memory(code: str, functions: list[_Function]) -> bool:
    """Two functions that differ only in a `__ubuf__` must keep it."""
    heads = {"".join(code[function.head].split()) for function in functions if function.body}
    return len({_IN_UB.sub("", head) for head in heads}) < len(heads)


def _entries(code: str, functions: list[_Function], is_whole: bool) -> Iterator[Edit]:
    """Each starts with a check of its launch bound. A whole kernel's body becomes what each thread runs."""
    bounds = {}
    for word in _BOUND_WORD.finditer(code):
        end = closing(code, word.end())
        given = " ".join(code[word.end() : end].split())
        bounds[word.start()] = f"{_OWN}ThreadsWith({given})" if word[1] == "maxnreg" else given
        yield Edit(word.start(), end + 1, "")

    def bound_in(head: slice) -> str | None:
        return next((bound for at, bound in bounds.items() if head.start <= at < head.stop), None)

    declared = "".join(code[x.head] for x in functions if not x.body and bound_in(x.head))
    for head, body, is_entry in functions:
        if is_whole and not _CORE_WORD.search(code[head]):
            word_end = code.index("__global__", head.start) + len("__global__")
            yield Edit(word_end, word_end, " __vector__")
        if body and is_entry:
            # A bound that only the declaration has may name what the definition cannot see.
            names = re.findall(r"\b(?!__)(\w+)\s*\(", code[head])[:1]
            is_declared = any(re.search(rf"\b{name}\s*\(", declared) for name in names)
            bound = bound_in(head) or (_MOST_THREADS if is_declared else _DEFAULT_BOUND)
            check = f"ascend_sim_simt_bound({bound});"
            yield Edit(body.start + 1, body.start + 1, f"{_OWN}Kernel([=]() mutable {{" * is_whole + check)
            yield Edit(body.stop - 1, body.stop - 1, "});" * is_whole)


def _variables(code: str, stretches: list[slice], plain: list[slice]) -> Iterator[Edit]:
    """A variable in UB becomes a reference to its place."""
    for found in _VARIABLE.finditer(code):
        start, end = found.span("whole")
        if not any(x.start <= start < x.stop for x in stretches):
            continue
        is_plain = any(x.start <= start < x.stop for x in plain)
        element = "volatile " * ("volatile" in found["before"]) + found["type"]
        extents = "".join(found["extents"].split("\n"))
        size = "0" if "extern" in found["before"] else f"sizeof({element}{extents})"
        words = "".join(found[part] or "" for part in ("before", "between", "after"))
        alignment = next(iter(re.findall(r"\(([^()]+)\)", words)), "0")
        is_global = code.count("{", 0, start) == code.count("}", 0, start)
        scope = '""' if is_global else "__PRETTY_FUNCTION__"
        place = f"ascend_sim_simt_place({scope}, {start}, {size}, {alignment}, {str(is_plain).lower()})"
        pointer = f"{'__attribute__((address_space(6))) ' * (not is_plain)}{element}(*){extents}"
        storage = "static thread_local " * is_global
        yield Edit(start, end, f"[[maybe_unused]] {storage}auto& {found['name']} = *({pointer}){place};")


def _plain_pointers(code: str, stretch: slice) -> Iterator[Edit]:
    within = code, stretch.start, stretch.stop
    yield from (Edit(*found.span(), "") for found in _IN_UB.finditer(*within))
    yield from (Edit(*found.span(), f"{_OWN}InUb") for found in _NAMED_CAST.finditer(*within))
    yield from (
        Edit(found.end(), found.end(), f"({_OWN}UbPointer)") for found in _PLAIN_CAST.finditer(*within)
    )
    yield from (Edit(found.start(), found.start(), _OWN) for found in _REPLACED.finditer(*within))


def _launches(code: str, is_whole: bool) -> Iterator[Edit]:
    for found in _LAUNCH.finditer(code):
        if is_whole or _has_four_parts(found[1]):
            yield Edit(found.start(1), found.start(1), f"{_OWN}Grid(")
            yield Edit(found.end(1), found.end(1), ")")
