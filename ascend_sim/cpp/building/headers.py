"""Writes the repetitive headers from the table that Python's calls come from, so the two cannot drift."""

import re
import typing
from collections.abc import Iterator
from enum import Enum
from itertools import count
from typing import Any

from ascend_sim.arch import cpp_target_of
from ascend_sim.cpp.building import tiling_api
from ascend_sim.cpp.building.declarations import Parameter, parse
from ascend_sim.cpp.building.type_codes import codes_header, graph_header
from ascend_sim.instructions import api_tilings
from ascend_sim.instructions.calls import Call, CallTable, Entry, Enumeration, HostFunction, Struct
from ascend_sim.instructions.generation import CppTarget, Generation

_SHORTHANDS = {
    r"(?:const )?\bLocal<(\w+)>(?=\s+\w+\[)": r"const LocalTensor<\1>",
    r"\b(Local|Global)<(\w+)>(?=\s+\w)": r"const \1Tensor<\2>&",
    r"\b(Local|Global)<": r"\1Tensor<",
    r"\bScalar<(\w+)>": r"\1",
    r"\bTiling<(\w+)>": r"const AscendC::tiling::\1&",
}
_MAY_TAKE_TRAITS = re.compile(r"template <typename T, bool is_set_mask = true> .*Scalar<T>")
# The vendor takes the last of these by reference, which matters to a kernel that takes a call's address.
_OVER_COUNT = re.compile(r"(\((?:Local<\w+> \w+, )+)(?:(Scalar<\w+>|U) (\w+), )?int32_t count\)")
_STACK_START = "namespace ascend_sim { ASCEND_SIM_INLINE int64_t StackStart(); }"
_FIRST_UNUSED = 200
_PLAIN_TYPES = {bool: "bool", float: "float", int: "int32_t"}


def generated_headers(generation: Generation) -> dict[str, str]:
    """Their text, by name, with the generation's own. The enums stand apart, as the tensors use some."""
    table, target = generation.table, cpp_target_of(generation)
    enums = [
        _enumeration(entry, target) for entry in table if isinstance(entry, Enumeration) and entry.is_scoped
    ]
    rest = [*map(_tiling_sender, api_tilings.STRUCTS)]
    for entry in table:
        if isinstance(entry, Struct):
            rest.append("\n".join(_struct(entry, table)))
        elif isinstance(entry, Call):
            work = _work(entry, target)
            rest += [_forwarder(entry, declaration, work) for declaration in entry.declarations]
            rest += [_for_traits(entry, x, work) for x in entry.declarations if _MAY_TAKE_TRAITS.match(x)]
        elif isinstance(entry, str):
            rest.append(entry)
    return {
        **target.headers(),
        "ascend_sim/enums.h": "\n".join(["#pragma once", *enums, ""]),
        "ascend_sim/type_codes.h": codes_header(),
        "ascend_sim/calls.h": "\n".join(
            ["#pragma once", _STACK_START, "namespace AscendC {", *rest, "}", ""]
        ),
        **hosts_headers(generation),
    }


def hosts_headers(generation: Generation) -> dict[str, str]:
    """Those that an operator's host part needs too."""
    return {
        "kernel_tiling/kernel_tiling.h": tilings_header(),
        "ascend_sim/graph_codes.h": graph_header(),
        "ascend_sim/tiling_functions.h": tiling_api.functions_header(generation),
    }


def compilers_enums(generation: Generation) -> list[str]:
    """The definitions of those that need no header."""
    enums = (entry for entry in generation.table if isinstance(entry, Enumeration) and not entry.is_scoped)
    return [_enumeration(entry, cpp_target_of(generation)) for entry in enums]


def tilings_header() -> str:
    """The high-level API's tilings as plain structs."""
    lines = ["#pragma once", "#include <cstdint>"]
    for name, fields in api_tilings.STRUCTS.items():
        members = " ".join(f"{kind} {field} = 0;" for kind, field in fields)
        lines.append(f"namespace AscendC::tiling {{ struct alignas(8) {name} {{ {members} }}; }}")
        lines.append(f"using AscendC::tiling::{name};")
    return "\n".join([*lines, ""])


def _tiling_sender(name: str) -> str:
    """A template, as a program's own kernel_tiling.h may lack the struct."""
    fields = "".join(f", x.{field}" for _, field in api_tilings.STRUCTS[name])
    return (
        f"namespace tiling {{ struct {name};\n"
        f"template <typename T, std::enable_if_t<std::is_same_v<T, {name}>, bool> = true> "
        f'void PutForSimulator(const T& x) {{ ascend_sim::PutObject("Tiling", "{name}"{fields}); }} }}'
    )


def table_contents(generation: Generation) -> list[str]:
    """What the headers are generated from, far quicker than they. Its order does not follow the imports'."""
    target = cpp_target_of(generation)
    return [
        repr((target.macros, target.work, target.of_other_chips, target.refused_tilings, target.headers())),
        repr(target.intrinsics().contents()),
        *sorted(repr(_contents(entry)) for entry in generation.table),
    ]


def _contents(entry: Entry) -> Any:
    if isinstance(entry, Call):
        return entry.method.__module__, entry.method.__name__, *entry[1:]
    if isinstance(entry, HostFunction):
        return entry.function.__name__, entry.declarations
    if isinstance(entry, Struct):
        return entry, entry.python.__annotations__, entry.python._field_defaults  # type: ignore[attr-defined]
    return entry


def _spelled_out(text: str) -> str:
    for pattern, replacement in _SHORTHANDS.items():
        text = re.sub(pattern, replacement, text)
    return text


def _enumeration(entry: Enumeration, target: CppTarget) -> str:
    others = dict(zip(target.of_other_chips.get(entry.name, "").split(), count(_FIRST_UNUSED)))
    members = ", ".join(
        f"{entry.prefix}{name} = {value}" for name, value in {**entry.values, **others}.items()
    )
    put = f'ascend_sim::PutObject("{entry.name}", int64_t(x));'
    text = (
        f"enum {'class ' * entry.is_scoped}{entry.name} {{ {members} }};\n"
        f"inline void PutForSimulator({entry.name} x) {{ {put} }}"
    )
    return f"namespace AscendC {{\n{text}\n}}" if entry.is_scoped else text


def _entry_of(python: type, table: CallTable) -> Struct | Enumeration:
    """A struct of a table's base may have a field of a type that the table has replaced."""
    named = [entry for entry in table if isinstance(entry, Struct | Enumeration)]
    found = [x for x in named if x.python is python or getattr(x, "added", None) is python]
    return (found or [x for x in named if x.python.__name__ == python.__name__])[0]


def _type_of(annotation: Any, table: CallTable) -> str:
    if typing.get_origin(annotation) is typing.Annotated:
        return re.sub(r"\b(Local|Global)<", r"\1Tensor<", annotation.__metadata__[0])
    return _PLAIN_TYPES.get(annotation) or _entry_of(annotation, table).name


def _literal(value: Any, table: CallTable) -> str:
    """An initialiser, without its outer braces."""
    if isinstance(value, Enum):
        entry = _entry_of(type(value), table)
        assert isinstance(entry, Enumeration)
        return f"{entry.name}::{entry.prefix}{value.name}"
    if isinstance(value, tuple):
        return ", ".join(_literal(each, table) for each in value)
    return "" if value is None else str(value).lower()


class _Field(typing.NamedTuple):
    type: str
    extent: str  # "[4]", or nothing
    names: list[str]
    default: str

    def declaration(self) -> str:
        first, *aliases = (f"{self.type} {name}{self.extent}" for name in self.names)
        initialised = f"{first}{{{self.default}}};"
        return f"union {{ {initialised} {'; '.join(aliases)}; }};" if aliases else initialised

    def parameter(self) -> str:
        return f"const {self.type}{'*' if self.extent else '&'} {self.names[0]}In"

    def assignment(self) -> str:
        name = self.names[0]
        return f"__builtin_memcpy({name}, {name}In, sizeof {name});" if self.extent else ""


def _fields(entry: Struct, table: CallTable) -> dict[str, _Field]:
    defaults = entry.python._field_defaults  # type: ignore[attr-defined]
    fields = {}
    for name, annotation in typing.get_type_hints(entry.python, include_extras=True).items():
        cpp_type, bracket, length = _type_of(annotation, table).partition("[")
        camel_case = re.sub(r"_(\w)", lambda found: found[1].upper(), name)
        names = re.findall(r"\w+", entry.names.get(name, camel_case))
        fields[name] = _Field(cpp_type, bracket + length, names, _literal(defaults.get(name), table))
    fields.pop(entry.lacks, None)
    return fields


def _struct(entry: Struct, table: CallTable) -> Iterator[str]:
    fields, name = _fields(entry, table), entry.name
    yield f"template <{entry.template}> struct {name} {{" if entry.template else f"struct {name} {{"
    yield from (field.declaration() for field in fields.values())
    if entry.constructors is None:
        taken = [list(fields)]
    else:
        taken = [re.findall(r"\w+", constructor) for constructor in entry.constructors]
    if taken:
        yield f"{name}() = default;"
    for keys in taken:
        parameters = ", ".join(fields[key].parameter() for key in keys)
        plain = [field.names[0] for key, field in fields.items() if key in keys and not field.extent]
        initialisers = ", ".join(f"{member}({member}In)" for member in plain)
        copies = "".join(fields[key].assignment() for key in keys)
        head = f"{name}({parameters})" if copies else f"constexpr {name}({parameters})"
        yield f"{head} : {initialisers} {{{copies}}}" if plain else f"{head} {{{copies}}}"
    yield _spelled_out(entry.members)
    values = "".join(f", x.{field.names[0]}" for field in fields.values())
    yield f'friend void PutForSimulator(const {name}& x) {{ ascend_sim::PutObject("{name}"{values}); }}'
    yield "};"


def _argument(parameter: Parameter) -> str:
    if parameter.length:
        return f"ascend_sim::Array{{{parameter.name}, size_t({parameter.length})}}"
    return f"ascend_sim::At({parameter.name})" if "__gm__" in parameter.type else parameter.name


def _keyword(parameter: Parameter) -> str:
    value = f"ascend_sim::Type<{parameter.name}>{{}}" if parameter.is_type else parameter.name
    if parameter.type.endswith("&"):
        # Read as a constant: for a function template's static one, clang gives the address of zeros.
        value = f"[] {{ constexpr auto known = {value}; return known; }}()"
    return f'ascend_sim::Keyword{{"{parameter.name}", {value}}}'


def _by_name(parameter: Parameter, entry: Call) -> str:
    if parameter.name in entry.sends:
        return f'ascend_sim::Keyword{{"{parameter.name}", {entry.sends[parameter.name]}}}'
    is_reference = parameter.type.endswith("&") and "__gm__" not in parameter.type
    kind = f"<decltype({parameter.name})>" * is_reference
    return f'ascend_sim::Keyword{kind}{{"{parameter.name}", {_argument(parameter)}}}'


def _work(entry: Call, target: CppTarget) -> str:
    """A call that takes no tensor only sets a mode, as any kernel may."""
    families = (family for family in target.work if f".{family}." in f"{entry.method.__module__}.")
    takes_tensors = entry.is_high_level or any("Local<" in declaration for declaration in entry.declarations)
    return next((target.work[family] for family in families if takes_tensors), "AnyWork")


def _forwarder(entry: Call, text: str, work: str) -> str:
    declared = parse(_spelled_out(text))
    over_count = None if entry.is_high_level else _OVER_COUNT.search(text)
    referred = declared.parameters[-2 if over_count[2] else -1 :] if over_count else []
    given = [parameter for parameter in declared.parameters if not parameter.takes_result]
    keywords = [_keyword(parameter) for parameter in declared.template if parameter.name[0].islower()]
    if entry.is_high_level:
        keywords += [_by_name(parameter, entry) for parameter in given[1:]]
        if entry.scratch and entry.scratch not in (parameter.name for parameter in given):
            keywords.append(f'ascend_sim::Keyword{{"{entry.scratch}", ascend_sim::StackStart()}}')
        given = given[:1]
    arguments = ", ".join([f'"{entry.method.__name__}"', *keywords, *map(_argument, given)])
    sent = f"<ascend_sim::{work}>({arguments});"

    returns = declared.result != "void"
    outputs = [parameter for parameter in declared.parameters if parameter.takes_result]
    statements = [
        *(f"const {each.type} {each.name} = {each.name}In;" for each in referred),
        f"const auto* got = ascend_sim::Ask{sent}" if returns or outputs else f"ascend_sim::Tell{sent}",
    ]
    for place, output in enumerate(outputs, start=returns):
        statements.append(f"{output.name} = got[{place}].template As<{output.type.removesuffix('&')}>();")
    if returns:
        statements.append(f"return got->template As<{declared.result}>();")

    template = f"template <{declared.template_text}> " if declared.template_text else ""
    parameters = re.sub(r"\[[a-z]\w*\]", "[]", declared.parameters_text)  # a length that is a parameter
    for each in referred:
        parameters = parameters.replace(f"{each.type} {each.name}", f"const {each.type}& {each.name}In")
    head = f"{template}ASCEND_SIM_INLINE {declared.result} {declared.name}({parameters})"
    return f"{head} {{ {' '.join(statements)} }}"


def _for_traits(entry: Call, text: str, work: str) -> str:
    """The overload in which the scalar has a type of its own, as it must beside a TensorTrait."""
    separate = text.replace("typename T,", "typename T, typename U,").replace("Scalar<T>", "U")
    same = "std::enable_if_t<std::is_same_v<PrimT<T>, U>, bool> = true"
    return _forwarder(entry, separate, work).replace("> ASCEND_SIM_INLINE", f", {same}> ASCEND_SIM_INLINE", 1)
