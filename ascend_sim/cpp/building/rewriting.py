"""Turns the vendor's extensions into standard C++. It works on preprocessed text, and keeps every line."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from ascend_sim.cpp.building.casts import unfolded_casts
from ascend_sim.cpp.building.declarations import parameters_in
from ascend_sim.cpp.building.older_clang import retyped_packs
from ascend_sim.cpp.building.tiling_keys import is_own_key, other_keys_branches
from ascend_sim.cpp.building.tiling_structs import chosen_structs
from ascend_sim.cpp.building.type_codes import restored_codes

# A kernel's cores for each block, as (cubes, vectors). Without a word on it, the build works them out.
UNSTATED = (-1, -1)
_TASK_TYPES = {
    "KERNEL_TYPE_AIV_ONLY": (0, 1),
    "KERNEL_TYPE_AIC_ONLY": (1, 0),
    "KERNEL_TYPE_MIX_AIV_1_0": (0, 1),
    "KERNEL_TYPE_MIX_AIC_1_0": (1, 0),
    "KERNEL_TYPE_MIX_AIC_1_1": (1, 1),
    "KERNEL_TYPE_MIX_AIC_1_2": (1, 2),
}

_NOT_CODE = re.compile(
    r"""^\#.*|R"([^(\s]*)\((?s:.*?)\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.[^'\n]*|[^'\\\n])'""", re.MULTILINE
)
_SIDES = re.compile(
    r"\[\s*(?:host\s*,\s*aicore|aicore\s*,\s*host)\s*\]|(?:(?<=inline)|(?<=__global__))\s*\[(?:aicore|host)\]"
    r"|\[aicore\](?=\s*[\w~])"  # no word follows an index
)
_DEVICE_WORD = re.compile(r"\b__(?:aicore|host)__\b")
_DEVICE_FUNCTION = re.compile(r"\b__aicore__\b|(?<=inline)\s*\[aicore\]|\[aicore\](?=\s*[\w~])")
_NEEDED_BY_HOST = re.compile(r"\b(?:__global__|__host__|constexpr|auto)\b")
_TRACED = re.compile(r"__traced__\b")
# The vendor's compiler puts such a literal in UB, as a vector function's printf needs it.
_TEXT_IN_UB = re.compile(r'__attribute__\(\(address_space\(6\)\)\)(?=\s*(?:const\s+)?char\b[\w\s*]*=\s*")')
_GLOBAL = re.compile(r"__global__\b")
_KERNEL_WORD = re.compile(r"__(?:vector|cube)__\b|__mix__\s*\(\s*(\d+)\s*,\s*(\d+)\s*\)")
_TASK_TYPE = re.compile(
    r"KERNEL_TASK_TYPE_(?:DEFAULT\s*\(|IF\((?P<own>[^,]*),(?P<key>[^,]*),)\s*(?P<type>[\w:]+)\s*\)"
)
_WORKSPACE_WORD = re.compile(r"__kfc_workspace__\b(?=[^,)]*?(\w+)\s*[,)])")
_UNNAMED_POINTER = re.compile(r"\*(?=\s*[,)])(?![^<]*>)")  # not among a template's arguments
_MAIN = re.compile(r"^\s*int(?:32_t)?\s+(main)\s*\(", re.MULTILINE)
_IN_LIBRARY = re.compile(r'\d+ "[^"]*/(?:ziglang|c\+\+)/[^"]*"[ \d]* 3\b')
_SET_ASIDE = re.compile(r'# 0 "set aside (\d+)"')
_LINE_BREAK = re.compile(r"\n(?:# \d.*)?")
_INITIALISER = re.compile(r"\)[\w\s]*:[^:].*[\w>]\s*$", re.DOTALL)
_TOKEN = re.compile(r"\w+|::|\S")
_LONGEST_CALLEE = 4000  # characters


class Definition(NamedTuple):
    """A kernel, as its source has it."""

    name: str
    parameters: list[str]
    cores: tuple[int, int]
    symbol: str  # its name once it is rewritten


class Rewritten(NamedTuple):
    text: str
    kernels: list[Definition]


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def rewrite(text: str, *, for_host: bool = False, keeps_main: bool = True) -> Rewritten:
    """For the host, a kernel loses its body. A `main` that is not kept gets another name."""
    whole = text
    text, library = without_library(text)
    text = edited(text, list(map(Edit._make, other_keys_branches(code_of(text)))))
    code = code_of(text)
    edits = [
        Edit(*found.span(), "")
        for pattern in (_SIDES, _DEVICE_WORD, _KERNEL_WORD, _TASK_TYPE, _WORKSPACE_WORD, _TRACED)
        for found in pattern.finditer(code)
    ]
    edits += map(Edit._make, [*retyped_packs(code), *restored_codes(code), *unfolded_casts(text, code)])
    edits += map(Edit._make, chosen_structs(text, code))
    edits += [Edit(*found.span(), "__attribute__((noinline, used))") for found in _GLOBAL.finditer(code)]
    edits += [*_traces(code), *(Edit(*found.span(), "") for found in _TEXT_IN_UB.finditer(text))]
    kernels, bodies = [], list(_kernel_bodies(code))
    for head, body in bodies:
        # The only kernel of a file may state its cores anywhere in it.
        cubes, vectors = _cores_of(head, code[body], *[code] * (len(bodies) == 1))
        kernel = _definition(head, (cubes, vectors))
        if _is_c_function(kernel.name, whole):
            kernel = kernel._replace(symbol=f"{kernel.name}_kernel")
            edits += _renamings(code, kernel)
        kernels.append(kernel)
        name = "__func__" if kernel.symbol == kernel.name else f'"{kernel.name}"'
        probe = f"if (ascend_sim_probe(__PRETTY_FUNCTION__, {name}, {cubes}, {vectors})) return;"
        if for_host:
            edits.append(Edit(body.start + 1, body.stop - 1, probe))
        else:
            edits.append(Edit(body.start + 1, body.start + 1, probe + _workspace_setting(head)))
    edits += _launches(code)
    if not keeps_main:
        edits += [Edit(*found.span(1), "static inline unused_main") for found in _MAIN.finditer(code)]
    return Rewritten(with_library(edited(text, edits), library), kernels)


def _traces(code: str) -> Iterator[Edit]:
    """include/ascend_sim/traces.h says what these are for."""
    for found in _TRACED.finditer(code):
        if body := body_after(code, found.end()):
            yield Edit(body.start + 1, body.start + 1, "const ::ascend_sim::Trace ascendSimWholeTrace;")


def _is_c_function(name: str, text: str) -> bool:
    """A kernel takes its operator's name, such as fmax. The device has no C library to clash with."""
    return bool(re.search(rf"extern [\w *]+\b{name} \([^()]*__", text))


def _renamings(code: str, kernel: Definition) -> Iterator[Edit]:
    """Of its declarations and its launches."""
    declared = rf"__global__\b[^;{{]*?\b({kernel.name})\s*[(<]"
    launched = rf"\b({kernel.name})\s*(?:<[^;]*?>\s*)?<<<"
    for pattern in (declared, launched):
        yield from (Edit(*found.span(1), kernel.symbol) for found in re.finditer(pattern, code))


def users_code(text: str) -> str:
    """Without the C++ library, directives and literals."""
    return code_of(without_library(text)[0])


def kernels_in(text: str) -> list[Definition]:
    return [_definition(head, UNSTATED) for head, _ in _kernel_bodies(users_code(text))]


def with_first_statement(text: str, kernel: str, statement: str) -> str:
    """The statement may use every parameter, by the name that the kernel's `Definition` gives it."""
    text, library = without_library(text)
    edits = []
    for head, body in _kernel_bodies(code_of(text)):
        if _definition(head, UNSTATED).name == kernel:
            edits += _names_for_pointers(head, body.start - len(head))
            edits.append(Edit(body.start + 1, body.start + 1, statement))
    return with_library(edited(text, edits), library)


def _names_for_pointers(head: str, offset: int = 0) -> list[Edit]:
    """A kernel may leave a parameter that it does not use, such as its workspace, without a name."""
    ends = [offset + found.end() for found in _UNNAMED_POINTER.finditer(head, _parameter_list(head).start)]
    return [Edit(end, end, f" unnamed{number}") for number, end in enumerate(ends)]


def _kernel_bodies(code: str) -> Iterator[tuple[str, slice]]:
    """Each with all that stands before it."""
    for found in _GLOBAL.finditer(code):
        if body := body_after(code, found.end()):
            yield code[max(code.rfind(mark, 0, found.start()) for mark in ";{}") : body.start], body


def without_device_functions(text: str) -> str:
    """The same text, in which each function that only the device may call has lost its body."""
    code, edits = code_of(text), []
    for found in _DEVICE_FUNCTION.finditer(code):
        if body := body_after(code, found.end()):
            head = code[max(code.rfind(mark, 0, found.start()) for mark in ";{}") : body.start]
            if not _NEEDED_BY_HOST.search(head):
                edits.append(Edit(body.start + 1, body.stop - 1, "__builtin_trap();"))
    return edited(text, list(dict.fromkeys(edits)))  # a function may be marked twice


def without_library(text: str) -> tuple[str, list[str]]:
    """The C++ library is most of the text, and needs no edit. A marker stands for each stretch of it."""
    pieces: list[str] = []
    library: list[str] = []
    for is_library, parts in groupby(text.split("\n# "), lambda part: bool(_IN_LIBRARY.match(part))):
        stretch = "\n# ".join(parts)
        pieces.append(f'0 "set aside {len(library)}"' if is_library else stretch)
        library += [f"# {stretch}"] * is_library
    return "\n# ".join(pieces), library


def with_library(text: str, library: list[str]) -> str:
    return _SET_ASIDE.sub(lambda found: library[int(found[1])], text)


def code_of(text: str) -> str:
    """With spaces in place of the directives and literals."""
    return _NOT_CODE.sub(lambda found: " " * len(found[0]), text)


def edited(text: str, edits: list[Edit]) -> str:
    """An edit inside another is dropped. What is cut out leaves its line breaks and line markers."""
    pieces, done = [], 0
    for start, end, replacement in sorted(
        edits, key=lambda edit: (edit.start, edit.end > edit.start, -edit.end)
    ):
        if start >= done:
            pieces += [text[done:start], replacement, *_LINE_BREAK.findall(text, start, end)]
            done = end
    return "".join([*pieces, text[done:]])


def _parameter_list(head: str) -> slice:
    """`head` is all that stands before the body. The parameters are in its last parentheses."""
    end = head.rindex(")")
    start = next(at for at in range(end, -1, -1) if head.count("(", at, end) > head.count(")", at, end))
    return slice(start + 1, end)


def _definition(head: str, cores: tuple[int, int]) -> Definition:
    head = edited(head, _names_for_pointers(head))
    listed = _parameter_list(head)
    parameters = [each.name for each in parameters_in(head[listed]) if each.name != "void"]
    name = re.findall(r"(\w+)\s*(?:<.*>\s*)?$", head[: listed.start - 1])[0]
    return Definition(name, parameters, cores, name)


def _workspace_setting(head: str) -> str:
    """A marked parameter gives the system its workspace, and moves past it. An operator's has already."""
    if not (marked := _WORKSPACE_WORD.search(head)):
        return ""
    name, start = marked[1], f"(uint8_t*){marked[1]}"
    return (
        f"if ({name} && (::AscendC::SetSysWorkspace({start}), {start} == GetSysWorkSpacePtr())) "
        f"{name} = (decltype({name}))({start} + ::AscendC::RESERVED_WORKSPACE);"
    )


def _cores_of(head: str, *places: str) -> tuple[int, int]:
    if word := _KERNEL_WORD.search(head):
        return {"__vector__": (0, 1), "__cube__": (1, 0)}.get(word[0]) or (int(word[1]), int(word[2]))
    stated = [found for place in places for found in _TASK_TYPE.finditer(place)]
    of_key = [found for found in stated if found["key"] and is_own_key(found["own"], found["key"])]
    chosen = of_key or [found for found in stated if not found["key"]]
    return _TASK_TYPES.get(chosen[0]["type"].rpartition(":")[2], UNSTATED) if chosen else UNSTATED


def body_after(code: str, start: int) -> slice | None:
    """The braces of the function whose declaration goes on at `start`, if it is a definition."""
    opened, parentheses, braces = 0, 0, 0
    for found in re.compile(r"[(){};]").finditer(code, start):
        mark = found[0]
        parentheses += (mark == "(") - (mark == ")")
        if parentheses:
            continue
        braces += (mark == "{") - (mark == "}")
        if mark == "{":
            is_initialiser = not opened and (braces > 1 or _INITIALISER.search(code, start, found.start()))
            opened = opened or (0 if is_initialiser else found.start())
        elif not braces and (mark == ";" or (mark == "}" and opened)):
            return slice(opened, found.end()) if opened else None
    return None


def _launches(code: str) -> Iterator[Edit]:
    """`f<T><<<n, l2, s>>>(x)` becomes `Configure([](auto&... a) { f<T>(a...); }, n, l2, s)(x)`."""
    for found in re.finditer(r"(?<!operator)<<<([^;]*?)>>>(?=\s*\()", code):
        start = _callee_start(code, found.start())
        opening = "::ascend_sim::Configure([](const auto&... ascendSimArguments) { "
        yield Edit(start, start, opening)
        yield Edit(found.start(), found.start(1), "(ascendSimArguments...); }, ")
        yield Edit(found.end(1), found.end(), ")")


def _callee_start(code: str, end: int) -> int:
    """Where the qualified name that ends at `end` begins. Its parts may have template arguments."""
    window = max(0, end - _LONGEST_CALLEE)
    start, depth, needs_name = end, 0, True
    for token in reversed(list(_TOKEN.finditer(code, window, end))):
        mark = token[0]
        if depth or (mark == ">" and needs_name):
            depth += (mark == ">") - (mark == "<")
        elif mark == "::" and not needs_name:
            needs_name = True
        elif needs_name and mark.isidentifier() and mark not in ("else", "do", "return"):
            needs_name = False
        else:
            break
        start = token.start()
    return start
