"""Generates what the vendor's build gives a kernel, for one key and one column of types."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.building import tiling_structs
from ascend_sim.cpp.building.builder import Sources
from ascend_sim.cpp.building.rewriting import Definition as KernelDefinition
from ascend_sim.cpp.building.rewriting import kernels_in, users_code, with_first_statement
from ascend_sim.cpp.building.tiling_keys import keys_handled
from ascend_sim.instructions import api_tilings
from ascend_sim.operators import library
from ascend_sim.operators.data_types import cpp_name
from ascend_sim.operators.definition import Declarations
from ascend_sim.operators.errors import HostFaultError
from ascend_sim.operators.host_build import own_digest
from ascend_sim.operators.planning import Plan
from ascend_sim.operators.project import Project, plain_name
from ascend_sim.operators.template_keys import instance_for

_GENERATED = re.compile(r"^struct alignas\(8\) (\w+) \{ using AscendSimGenerated = void;.*", re.MULTILINE)
_IF_NOT_DEFINED = re.compile(r"(?:#\s*ifndef\s|!\s*defined\b)[\s(]*(\w+)")


def kernel_sources(project: Project, declarations: Declarations, plan: Plan) -> Sources:
    definition = plan.call.definition
    source = project.kernel_source(definition.settings.get("opFile.value", definition.name), definition.name)
    lines = (*_macros(plan, project, source), *_structs(declarations, definition.name, plan.tiling.key))
    header = "".join(f"{line}\n" for line in lines)
    ports = tuple(port.name for port, _ in plan.call.ports()) + ("shapes",) * definition.computes_shapes
    kernel = definition.settings.get("opInterface.value", definition.name)
    glue = _Glue(
        header,
        kernel,
        plan.tiling.key,
        (*ports, "workspace", "tiling"),
        project,
        own_digest(project.generation),
    )
    include = (str(project.folder / "op_kernel"), *project.include)
    return Sources((source,), include, project.define, "", project.flags, glue, project.generation)


@dataclass(frozen=True)
class _Glue:
    header: str
    kernel: str
    key: int
    parameters: tuple[str, ...]
    project: Project
    version: str

    def locate(self, includer: Path, name: str) -> Path | None:
        return library.locate(self.project.folder, includer, name)

    def adapt(self, text: str) -> str:
        handled, instance = keys_handled(text), instance_for(self.key, text, self.project.code)
        if handled and self.key not in handled and not instance:
            keys = ", ".join(map(str, sorted(handled)))
            what = f"the tiling chose the key {self.key}, and TILING_KEY_IS gives kernels only for {keys}"
            raise HostFaultError(what, "illegal_instruction")
        kernel = self._kernel_in(text)
        start = f"::ascend_sim::StartOperator({kernel.parameters[-2]});"
        if instance and instance.task_type:
            start += f"KERNEL_TASK_TYPE_IF(0, 0, {instance.task_type});"
        if instance and instance.tiling_struct:
            start += tiling_structs.mark("selection", instance.tiling_struct)
        return _without_rivals(with_first_statement(text, kernel.name, start))

    def entry(self, text: str) -> str:
        # Qualified, so that `using namespace std` leaves a kernel such as `equal` unambiguous.
        name, instance = f"::{self._kernel_in(text).name}", instance_for(self.key, text, self.project.code)
        return f"{name}<{', '.join(instance.arguments)}>" if instance else name

    def _kernel_in(self, text: str) -> KernelDefinition:
        kernels = kernels_in(text)
        found = [each for each in kernels if plain_name(each.name) == plain_name(self.kernel)] or kernels
        if len(found) != 1:
            names = ", ".join(each.name for each in kernels) or "none"
            raise UsageError(
                f"no __global__ function is named after {self.kernel}; the kernel's file has {names}"
            )
        if len(found[0].parameters) != len(self.parameters):
            raise UsageError(
                f"{found[0].name} takes {', '.join(found[0].parameters)}, "
                f"and by the OpDef it is given {', '.join(self.parameters)}"
            )
        return found[0]


def _without_rivals(text: str) -> str:
    """The generated structs give way to a kernel that defines one of them itself."""
    if not (names := "|".join(_GENERATED.findall(text))):
        return text
    bare = _GENERATED.sub("", text)
    code = users_code(bare)
    starts = [
        x.start() for x in re.finditer(rf"\b(?:struct|class)\s+(?:alignas\(\d+\)\s*)?(?:{names})\s*\{{", code)
    ]
    is_global = (code.count("{", 0, start) == code.count("}", 0, start) for start in starts)
    return bare if (starts and tiling_structs.registers_own(code)) or any(is_global) else text


def _macros(plan: Plan, project: Project, source: str) -> Iterator[str]:
    """Some kernels count on a type for an input that is left out, and others ask whether it has one."""
    yield '#include "ascend_sim/operator_kernel.h"'
    yield f"#define TILING_KEY_VAR {plan.tiling.key}UL"
    named = set()
    text = Path(source).read_text(errors="replace") if project.code.omits_absent_types else ""
    asked_for = _IF_NOT_DEFINED.findall(text)
    for (port, operands), choice in zip(plan.call.ports(), plan.column, strict=True):
        name = re.sub(r"\W", "_", port.name, flags=re.ASCII).upper()
        name += "_REF" * (name in named)
        named.add(name)
        values = {
            "DTYPE": cpp_name(choice.type, project.code),
            "ORIG_DTYPE": choice.type,
            "FORMAT": choice.format,
        }
        for kind, value in values.items():
            if operands or f"{kind}_{name}" not in asked_for:
                yield f"#ifndef {kind}_{name}\n#define {kind}_{name} {value}\n#endif"


def _structs(declarations: Declarations, operator: str, key: int) -> Iterator[str]:
    """Those that are registered for the operator or for any of its keys, with the structs inside them."""
    tilings = declarations.tilings
    needed = {name for owner, name in tilings.items() if re.fullmatch(rf"{operator}(_\d+)?", owner)}
    for name in reversed(declarations.structs):
        needed |= {
            member.type for member in declarations.structs[name] if member.is_struct and name in needed
        }
    for name, members in declarations.structs.items():
        if name in needed and name not in api_tilings.STRUCTS:
            fields = " ".join(f"{x.type} {x.name}{f'[{x.length}]' * bool(x.length)} = {{}};" for x in members)
            yield f"struct alignas(8) {name} {{ using AscendSimGenerated = void; {fields} }};"
    if registered := tilings.get(f"{operator}_{key}") or tilings.get(operator):
        yield tiling_structs.mark("host", registered)
