"""Makes device code count the scalar instructions that the chip would run for it, and their issue slots.

It works on optimised LLVM IR, so it counts what a compiler leaves of the arithmetic, whatever the host's
processor. The runner reads and clears the counter as calls are made.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ascend_sim.cpp.building.reachability import FUNCTION, SYMBOL
from ascend_sim.cpp.building.slots import FORWARDED, LEAVES_BLOCK, THREAD, costs_of

COUNTER = "@ascend_sim_scalar_code"  # runner/exchange.h defines it
# One addition brings all of its fields up to date. The slots are in the lowest.
OVERLAPS, INSTRUCTION = 2**47, 2**48

_NOT_THE_KERNELS = re.compile(rf'{FORWARDED}|"?{THREAD}|ascend_sim_(probe|zero_divisor)')


def add_counting(paths: Sequence[Path]) -> None:
    """Rewrite the modules of one build in place. Code that no kernel reaches is left as it is."""
    modules = [path.read_text() for path in paths]
    on_device = _device_functions(modules)

    def rewritten(function: re.Match[str]) -> str:
        return "\n".join(_counted(function[0])) if function[1] in on_device else function[0]

    for path, module in zip(paths, modules, strict=True):
        path.write_text(f"{FUNCTION.sub(rewritten, module)}\n{COUNTER} = external global i64\n")


def _device_functions(modules: Sequence[str]) -> set[str]:
    bodies = {name: body for module in modules for name, body in FUNCTION.findall(module)}
    frontier = {name for name, body in bodies.items() if "@ascend_sim_probe(" in body}
    reached: set[str] = set()
    while frontier:
        reached |= frontier
        called = {callee for name in frontier for callee in re.findall(SYMBOL, bodies[name])}
        frontier = {name for name in called - reached if name in bodies and not _NOT_THE_KERNELS.match(name)}
    return reached


def _counted(function: str) -> Iterator[str]:
    """The function's lines, with the counter brought up to date before each call and each jump."""
    lines = function.split("\n")
    added, pending = {}, 0
    for statement, cost in costs_of(lines):
        pending += cost.slots + cost.overlaps * OVERLAPS + cost.instructions * INSTRUCTION
        if pending and (statement.is_call or statement.opcode in LEAVES_BLOCK or cost.overlaps):
            added[statement.place], pending = pending % 2**64, 0
    for place, line in enumerate(lines):
        if place in added:
            yield f"  %counter.{place} = load i64, ptr {COUNTER}"
            yield f"  %counted.{place} = add i64 %counter.{place}, {added[place]}"
            yield f"  store i64 %counted.{place}, ptr {COUNTER}"
        yield line
