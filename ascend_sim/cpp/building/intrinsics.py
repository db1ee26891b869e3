"""Gives a preprocessed file what the vendor's compiler has built in: intrinsics, assembly and on-core arrays.

It defines only the intrinsics that the file names, so the others cost nothing.
"""

import re
from collections.abc import Collection
from functools import cache

from ascend_sim.arch import cpp_target_of
from ascend_sim.cpp.building.compiler import INCLUDE
from ascend_sim.cpp.building.headers import compilers_enums
from ascend_sim.cpp.building.rewriting import users_code
from ascend_sim.cpp.building.thread_source import with_threads
from ascend_sim.instructions.generation import Generation
from ascend_sim.instructions.intrinsics import Intrinsic, Parameter

_PLACE = "ASCEND_SIM_INTRINSICS_IN_USE"  # the last line of include/ascend_sim/intrinsics.h
_DEVICE_WORDS = {"__aicore__", "aicore", "__global__", "pipe_t"}
_INLINE = "__attribute__((always_inline, nodebug)) inline"

# The empty pack lets any other min or max that a program can see be chosen first.
_EXTREMES = [
    f"template <typename T, typename U, typename... None> "
    f"constexpr std::common_type_t<T, U> {name}(T a, U b, None...) {{ return {test} ? b : a; }}"
    for name, test in (("min", "b < a"), ("max", "a < b"))
]

_ASSEMBLY = r"\b(?:asm|__asm__) *(?:volatile|__volatile__)? *\( *"
_REWRITES = {
    re.compile(rf'{_ASSEMBLY}"NOP(?:_BAR\.\w+)?(?:\\n)?" *\)'): "__asm_nop()",
    re.compile(rf'{_ASSEMBLY}"MOV %0, SYS_CNT *(?:\\n)?" *: *"[+=]l" *(\(\w+\)) *\)'): r"\1 = get_sys_cnt()",
    # These tell the vendor's compiler which pipe a function uses. The simulator sees that itself.
    re.compile(r"^#pragma (?:begin|end)_pipe\b.*", re.MULTILINE): "",
}
# Clang has no local variables in an address space, so such an array becomes a reference to its place.
_ARRAY = re.compile(r"(__attribute__\(\(address_space\((\d)\)\)\) +[\w:]+) +(\w+) *\[([^\]\n]+)\] *;")
_PLACED_ARRAY = (
    r"auto& \3 = *(\1(*)[\4])[&] { static thread_local const uintptr_t ascendSimPlace = "
    r"::ascend_sim::raw::Reserve<\2>(sizeof(\1[\4])); return ascendSimPlace; }();"
)


def with_intrinsics(text: str, generation: Generation) -> str:
    """A file without device code gets none, so its own names cannot clash with them."""
    if "NOP" in text or "SYS_CNT" in text or "begin_pipe" in text:
        for pattern, replacement in _REWRITES.items():
            text = pattern.sub(replacement, text)
    text = _ARRAY.sub(_PLACED_ARRAY, with_threads(text))
    code = users_code(text)
    words = set(re.findall(r"\w+", code))
    if words.isdisjoint(_DEVICE_WORDS):
        return text.replace(_PLACE, "", 1)
    table = cpp_target_of(generation).intrinsics()
    called = sorted(name for name in words.intersection(table.overloads) if _is_called(name, code))
    used = [entry for name in called for entry in table.overloads[name]]
    words.update(*(re.findall(r"\w+", f"{entry.declaration} {entry.uses}") for entry in used))
    types = [definition for name, definition in table.types.items() if name in words]
    definitions = [_definition(entry, table.types) for entry in used]
    lines = [*compilers_enums(generation), "namespace __cce_scalar {", *_EXTREMES, *types, *definitions, "}"]
    return text.replace(_PLACE, "\n".join(lines), 1)


def _is_called(name: str, code: str) -> bool:
    return bool(re.search(rf"{name}(?<!\w{name})\s*(?:<[\w\s:]*>\s*)?\(", code))


def _definition(entry: Intrinsic, enums: Collection[str]) -> str:
    """It is a template even if it needs none, so that a program's own function of that name comes first."""
    names = dict.fromkeys(re.findall(r"\b[A-Z]\b", entry.declaration))
    template = ", ".join(f"typename {name}" for name in names) or "typename = void"
    parameters = ", ".join(_parameter(each, entry) for each in entry.parameters)
    body = _forwarding(entry, enums) if entry.body is None else entry.body
    head = f"template <{template}> {_INLINE} {entry.result} {entry.name}({parameters})"
    return f"{head} {{ {body} }}"


def _parameter(parameter: Parameter, entry: Intrinsic) -> str:
    is_deduced_elsewhere = re.fullmatch("[A-Z]", parameter.type) and f"{parameter.type}*" in entry.declaration
    type_ = f"::ascend_sim::raw::Same<{parameter.type}>" if is_deduced_elsewhere else parameter.type
    type_ = re.sub(r"__[a-z]+__", lambda found: _address_spaces().get(found[0], ""), type_)
    default = f" = {parameter.default}" * bool(parameter.default)
    return f"[[maybe_unused]] {type_} {parameter.name}{parameter.extent}{default}"


@cache
def _address_spaces() -> dict[str, str]:
    """The preprocessor has run, so its macros are spelled out."""
    header = (INCLUDE / "ascend_sim" / "accesses.h").read_text("utf-8")
    return dict(re.findall(r"^#define (__[a-z]+__) (.*)", header, re.MULTILINE))


def _forwarding(entry: Intrinsic, enums: Collection[str]) -> str:
    given = {each.name: _argument(each, enums) for each in entry.parameters}
    given |= {name: f"::ascend_sim::raw::{call}" for name, call in entry.derived.items()}
    arguments = ", ".join([f'"{entry.key}"', *(given[name] for name in entry.sent)])
    sent = f"<::ascend_sim::{_work(entry)}>({arguments})"
    if entry.result == "void":
        return f"::ascend_sim::Tell{sent};"
    return f"return ::ascend_sim::Ask{sent}->template As<{entry.result}>();"


def _argument(parameter: Parameter, enums: Collection[str]) -> str:
    if parameter.extent:
        return f"::ascend_sim::Array{{{parameter.name}, size_t({parameter.extent[1:-1]})}}"
    if parameter.type in enums:
        return f"int64_t({parameter.name})"
    return f"::ascend_sim::raw::Pointer({parameter.name})" if "*" in parameter.type else parameter.name


def _work(entry: Intrinsic) -> str:
    """Which cores a kernel needs if it reaches this intrinsic."""
    if re.search("__(ca|cb|cc|fbuf)__", entry.declaration):
        return "CubeWork"
    if entry.name.startswith("copy_"):
        return "CopyWork"
    if "__cbuf__" in entry.declaration:
        return "CubeWork"
    return "VectorWork" if re.search("__ubuf__|ub_addr8_t", entry.declaration) else "AnyWork"
