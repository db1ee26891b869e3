"""Names undefined behaviour and gives it a result, or the optimiser would delete the code around it."""

import re
from collections.abc import Collection
from enum import IntEnum

from ascend_sim.cpp.building.modules import Module, debug_suffix

# The front end marks where a function ends without its result.
FLAGS = ("-Xclang", "-fsanitize=return", "-Xclang", "-fsanitize-trap=return")
# A loop may be endless, and address 0 may be used.
LENIENT_FLAGS = ("-fno-finite-loops", "-fno-delete-null-pointer-checks", "-fno-strict-return")

_RESULT = re.compile(r'(\{.*\}|<.*>|\[.*\]|%"[^"]*"|ptr addrspace\(\d+\)|\S+) @')
_MISSING_RETURN = re.compile(r"^  call void @llvm\.ubsantrap\(.*\n  unreachable.*", re.MULTILINE)
_NO_VALUE = re.compile(r"^  (?!.*(?:insert(?:value|element)|shufflevector) ).* poison\b.*", re.MULTILINE)
_SHIFT = re.compile(
    r"^(?P<start>  %(?P<result>\d+) = (?:shl|[la]shr) (?P<type>i(?P<bits>32|64)) [^,]+, )"
    r"(?P<count>[^,\n]+)(?P<rest>.*)",
    re.MULTILINE,
)
_NEVER = re.compile(
    r"^  (?:unreachable|(?:tail )?call void @llvm\.assume\(i1 (?P<holds>%[\w.]+)\)).*", re.MULTILINE
)


class Undefined(IntEnum):
    """running/notices.py has the words for each."""

    MISSING_RETURN = 0
    CONSTANT_DIVISION = 1
    CONSTANT = 2
    LONG_SHIFT = 3
    OVERFLOWING_DIVISION = 4
    DELETED = 5


def notice(module: Module, what: Undefined, unless: str = "false") -> str:
    """A statement that reports it."""
    module.declare("declare void @ascend_sim_undefined(i32, i1 zeroext) cold nomerge nounwind")
    return f"  call void @ascend_sim_undefined(i32 {what}, i1 zeroext {unless})"


def is_constant(module: Module, kind: str, value: str) -> str:
    """An expression that is false, and free, unless the optimiser finds the value."""
    module.declare(f"declare i1 @llvm.is.constant.{kind}({kind})")
    return f"call i1 @llvm.is.constant.{kind}({kind} {value})"


def define_undefined(module: Module, zero_divisors: Collection[tuple[str, int]]) -> None:
    """Before the optimiser. `zero_divisors` are the lines at which the front end saw a division by zero."""

    def valued(found: re.Match[str]) -> str:
        statement = re.sub(r" poison\b", " zeroinitializer", found[0])
        if " = phi " in statement:
            return statement
        divides = any((at.file, at.line) in zero_divisors for at in module.places(statement))
        what = Undefined.CONSTANT_DIVISION if divides else Undefined.CONSTANT
        return f"{notice(module, what)}{debug_suffix(statement)}\n{statement}"

    def shifted(found: re.Match[str]) -> str:
        kind, count = found["type"], found["count"]
        if count.isdigit() and int(count) < int(found["bits"]):
            return found[0]
        name, safe = f"ascend_sim_shift_count.{kind}", f"%shift.count.{found['result']}"
        module.definitions[name] = _shift_guard(module, name, kind)
        call = f"  {safe} = call {kind} @{name}({kind} {count}){debug_suffix(found['rest'])}"
        return f"{call}\n{found['start']}{safe}{found['rest']}"

    for name in module.functions():
        if "@llvm.ubsantrap(" in module.definitions[name]:
            module.definitions[name] = _with_returns(module, module.definitions[name])
        if " poison" in module.definitions[name]:
            module.definitions[name] = _NO_VALUE.sub(valued, module.definitions[name])
    module.replace(_SHIFT, shifted)


def name_deleted_code(module: Module) -> None:
    """After counting: report if a core gets where the optimiser has assumed that none would."""

    def checked(found: re.Match[str]) -> str:
        report = notice(module, Undefined.DELETED, found["holds"] or "false") + debug_suffix(found[0])
        if found["holds"]:
            return report
        module.declare("declare void @llvm.trap()")
        return f"{report}\n  call void @llvm.trap(){debug_suffix(found[0])}\n{found[0]}"

    module.replace(_NEVER, checked)


def _with_returns(module: Module, function: str) -> str:
    result = _RESULT.findall(function.partition("\n")[0])[0]
    returned = "void" if result == "void" else f"{result} zeroinitializer"
    report = notice(module, Undefined.MISSING_RETURN)
    head, _, body = function.partition("\n")
    body = _MISSING_RETURN.sub(lambda found: f"{report}{debug_suffix(found[0])}\n  ret {returned}", body)
    return f"{head}\n{body}"


def _shift_guard(module: Module, name: str, kind: str) -> str:
    """A count that only the run knows is the processor's to wrap. Testing it would be counted as time."""
    bits = int(kind[1:])
    return (
        f"define internal {kind} @{name}({kind} %count) alwaysinline {{\n"
        f"  %known = {is_constant(module, kind, '%count')}\n  %is.long = icmp uge {kind} %count, {bits}\n"
        "  %both = and i1 %known, %is.long\n  br i1 %both, label %long, label %fits\n"
        f"long:\n{notice(module, Undefined.LONG_SHIFT)}\n"
        f"  %wrapped = and {kind} %count, {bits - 1}\n  ret {kind} %wrapped\n"
        f"fits:\n  ret {kind} %count\n}}\n"
    )
