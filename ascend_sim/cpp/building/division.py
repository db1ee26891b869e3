"""Lets a kernel divide any two integers, as the chip's scalar unit does. The host's processor would trap.

catlass divides by zero, for results that it then leaves unused. The optimiser assumes that no divisor
is zero, and deletes code where it knows better, so zeros are caught in IR that it has not seen yet.
"""

import re

from ascend_sim.cpp.building.modules import Module, debug_suffix
from ascend_sim.cpp.building.undefined import Undefined, is_constant, notice

_DIVISION = re.compile(
    r"^(?P<start>  %(?P<result>[\w.]+) = (?P<sign>[us])(?:div|rem) (?:exact )?"
    r"(?P<type>(?:<(?P<lanes>\d+) x )?i(?P<bits>\d+)>?) (?P<dividend>[^,<]+|<[^>]*>), )"
    r"(?P<divisor>[^,<]+?|<[^>]*>)(?P<rest>(?:, !.*)?)$",
    re.MULTILINE,
)


def guard_zeros(module: Module) -> None:
    """Before the optimiser: each divisor that may be zero passes through a function that makes it 1."""

    def guarded(found: re.Match[str]) -> str:
        if re.fullmatch(r"-?[1-9]\d*", found["divisor"]) and found["divisor"] != "-1":
            return found[0]
        name = f"ascend_sim_divisor.{found['sign']}{found['lanes'] or ''}i{found['bits']}"
        module.definitions[name] = _zero_guard(module, name, found)
        return _through(name, found)

    module.replace(_DIVISION, guarded)


def guard_overflows(module: Module) -> None:
    """After counting: the least integer divided by -1 is divided by 1 instead, and so wraps round."""

    def guarded(found: re.Match[str]) -> str:
        if found["sign"] == "u" or found["lanes"] or not found["divisor"].startswith("%"):
            return found[0]
        name = f"ascend_sim_wrapping_divisor.i{found['bits']}"
        module.definitions[name] = _function(name, found["type"], _overflow_test(module, found, "true"))
        return _through(name, found)

    module.replace(_DIVISION, guarded)


def _through(guard: str, found: re.Match[str]) -> str:
    safe, kind = f"%{guard}.{found['result']}", found["type"]
    call = f"call {kind} @{guard}({kind} {found['dividend']}, {kind} {found['divisor']})"
    return f"  {safe} = {call}{debug_suffix(found['rest'])}\n{found['start']}{safe}{found['rest']}"


def _function(name: str, kind: str, body: str) -> str:
    head = f'define internal {kind} @{name}({kind} %x, {kind} %y) alwaysinline "frame-pointer"="all"'
    return f"{head} {{\n{body}}}\n"


def _zero_guard(module: Module, name: str, found: re.Match[str]) -> str:
    kind, lanes = found["type"], found["lanes"]
    if lanes:
        mask, ones = f"<{lanes} x i1>", ", ".join([f"i{found['bits']} 1"] * int(lanes))
        test = f"  %zeros = icmp eq {kind} %y, zeroinitializer\n  %any = bitcast {mask} %zeros to i{lanes}\n"
        test += f"  %is.zero = icmp ne i{lanes} %any, 0\n"
        instead = f"select {mask} %zeros, {kind} <{ones}>, {kind} %y"
    else:
        test = f"  %is.zero = icmp eq {kind} %y, 0\n"
        bits = int(found["bits"])
        instead = f"{'sext' if bits > 32 else 'trunc' if bits < 32 else 'bitcast'} i32 %one to {kind}"
    rest = f"  ret {kind} %y\n"
    if found["sign"] == "s" and not lanes:
        # Only an overflow of constants can mislead the optimiser. Any other test would be counted as time.
        rest = "".join(f"  %known.{x} = {is_constant(module, kind, f'%{x}')}\n" for x in "xy")
        rest += "  %known = and i1 %known.x, %known.y\n" + _overflow_test(module, found, "%known")
    body = (
        f"{test}  br i1 %is.zero, label %zero, label %other\n"
        f"zero:\n  %one = call i32 @ascend_sim_zero_divisor()\n  %safe = {instead}\n  ret {kind} %safe\n"
        f"other:\n{rest}"
    )
    return _function(name, kind, body)


def _overflow_test(module: Module, found: re.Match[str], applies: str) -> str:
    kind, least = found["type"], -(2 ** (int(found["bits"]) - 1))
    return (
        f"  br i1 {applies}, label %test, label %fits\n"
        f"test:\n  %is.least = icmp eq {kind} %x, {least}\n  %negates = icmp eq {kind} %y, -1\n"
        "  %overflows = and i1 %is.least, %negates\n  br i1 %overflows, label %wraps, label %fits\n"
        f"wraps:\n{notice(module, Undefined.OVERFLOWING_DIVISION)}\n  ret {kind} 1\n"
        f"fits:\n  ret {kind} %y\n"
    )
