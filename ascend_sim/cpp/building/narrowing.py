"""Checks the strides, counts and offsets that a kernel narrows to 8 or 16 bits.

The optimiser loses the wide value, so an annotation, which costs it nothing, holds on to that. Afterwards
each annotation becomes a call of the runner, and what only serves those is left out of the count.
"""

import re
from functools import partial

from ascend_sim.cpp.building.flows import Flows
from ascend_sim.cpp.building.modules import Module, debug_suffix
from ascend_sim.cpp.building.slots import UNCOUNTED

_ANNOTATE = "llvm.var.annotation.p0.p0"
_NARROWS = re.compile(
    r"^  %(?P<result>\d+) = (?:trunc (?P<wide>i16|i32|i64) (?P<value>%[\w.]+) to i(?P<bits>8|16)\b"
    r"|add i(?P<counter_bits>8|16) (?P<counter>%\d+), (?P<step>-?1)\b).*",
    re.MULTILINE,
)
_ANNOTATION = re.compile(
    r"^  (?:tail )?call void @llvm\.var\.annotation[.\w]*\(ptr (?:nonnull |readnone )*(?P<wide>.*),"
    r" ptr null, ptr null, i32 (?P<form>-?\d+), ptr null\).*",
    re.MULTILINE,
)
_PURE = re.compile(
    r"  (%[\w.]+) = (?!(?:tail )?call (?!.*@llvm\.[us]m(?:in|ax)\.)|invoke|landingpad|alloca|load vol)"
)
_REGISTER = re.compile(r"%[\w.]+")


def annotate_narrowing(module: Module, generation: str) -> None:
    """Before the optimiser. An annotation has the wide value, and the bits, which are negative if signed."""
    flows = Flows(module, generation)

    def annotated(function: str, found: re.Match[str]) -> str:
        result = found["result"]
        if not flows.is_size(function, f"%{result}") or not module.places(found[0]):
            return found[0]
        is_signed = flows.is_signed(function, f"%{result}")
        bits, wide = int(found["bits"] or found["counter_bits"]), f"%wide.{result}"
        if found["counter"]:
            widened = f"{'sext' if is_signed else 'zext'} i{bits} {found['counter']} to i64"
            steps = [f"{wide}.before = {widened}", f"{wide} = add i64 {wide}.before, {found['step']}"]
        else:
            conversion = "bitcast" if found["wide"] == "i64" else "sext"
            steps = [f"{wide} = {conversion} {found['wide']} {found['value']} to i64"]
        form = -bits if is_signed else bits
        steps += [
            f"{wide}.held = inttoptr i64 {wide} to ptr",
            f"call void @{_ANNOTATE}(ptr {wide}.held, ptr null, ptr null, i32 {form}, ptr null)",
        ]
        module.declare(f"declare void @{_ANNOTATE}(ptr, ptr, ptr, i32, ptr)")
        return "\n  ".join([found[0], *steps]) + debug_suffix(found[0])

    for name in module.functions():
        module.definitions[name] = _NARROWS.sub(partial(annotated, name), module.definitions[name])


def exempt_annotations(module: Module) -> None:
    """After the optimiser: mark the statements that would not be there without the annotations."""
    for name in module.functions():
        if "@llvm.var.annotation" in module.definitions[name]:
            lines = module.definitions[name].split("\n")
            pure = {found[1]: line for line in lines if (found := _PURE.match(line))}
            checks = {line for line in lines if _ANNOTATION.match(line)}
            for_checks = _needed_by(checks, pure)
            marked = checks | for_checks - _needed_by(set(lines) - checks - for_checks, pure)
            module.definitions[name] = "\n".join(line + UNCOUNTED * (line in marked) for line in lines)


def check_narrowing(module: Module) -> None:
    """After counting."""

    def checked(found: re.Match[str]) -> str:
        module.declare("declare void @ascend_sim_narrowed(ptr, i32) nomerge")
        arguments = f"ptr {found['wide']}, i32 {found['form']}"
        return f"  call void @ascend_sim_narrowed({arguments}){debug_suffix(found[0])}"

    module.replace(_ANNOTATION, checked)


def _needed_by(lines: set[str], pure: dict[str, str]) -> set[str]:
    needed: set[str] = set()
    while lines:
        operands = (line.partition(" = ")[2] or line for line in lines)
        lines = {pure[name] for text in operands for name in _REGISTER.findall(text) if name in pure} - needed
        needed |= lines
    return needed
