"""Finds uses of local variables that were never set.

The front end fills each variable with zeros, so that runs repeat. Here the zeros come from a constant that
the optimiser cannot read, one for each declaration. Most then vanish, since the variable is set before it is
used. If any is left, clang's memory sanitizer follows its bytes through the counted code, and runner/unset.h
reports when they decide a branch, an address or a call. So the check costs no simulated time.
"""

import re
from collections.abc import Collection, Sequence
from functools import partial
from itertools import count

from ascend_sim.cpp.building.modules import Module, Place, debug_suffix, text_constant
from ascend_sim.cpp.building.reachability import SYMBOL

# The sanitizer's form for kernels calls the runner for all of its memory. It runs only among other passes.
FLAGS = ("-Xclang", "-fsanitize=kernel-memory", "-Xclang", "-O0")

_ZEROS = re.compile(
    r"^  (?:call void @llvm\.memset\S*ptr align (?P<align>\d+) (?P<object>%\d+), i8 0, i64 (?P<size>\d+)"
    r"|store (?P<type>[^<,]+) \S+, ptr (?P<variable>%\d+)).*, !annotation .*",
    re.MULTILINE,
)
_COPY = re.compile(r"^  call void @llvm\.mem(?:cpy|move).*", re.MULTILINE)
_SOURCE = re.compile(r"^@(ascend_sim_unset\.\d+) = external [^\[]*\[(\d+) x i8\].*\n", re.MULTILINE)
_MOVE = re.compile(r"@ascend_sim_(move|fill)\((.*)\)(.*)")
_LONGEST_SCALAR = 16  # bytes


class UnsetLocals:
    """Of one module, through the steps of its build."""

    def __init__(self, module: Module) -> None:
        """Before the optimiser."""
        self._declarations: dict[str, Place] = {}  # by the name of the constant
        self._numbers = count()
        # The optimiser makes a struct's copy into stores of its fields, and of its padding.
        copies = (module.places(x) for text in module.definitions.values() for x in _COPY.findall(text))
        self._copies = {places[0] for places in copies if places}
        for name in module.functions():
            module.definitions[name] = _ZEROS.sub(partial(self._hide, module), module.definitions[name])

    def _hide(self, module: Module, found: re.Match[str]) -> str:
        pointer, places = found["object"] or found["variable"], module.places(found[0])
        if not places or _holds_ascend_c_type(found.string, pointer):
            return found[0]
        name, size = f"ascend_sim_unset.{next(self._numbers)}", found["size"] or _LONGEST_SCALAR
        self._declarations[name] = places[0]
        module.declare(f"@{name} = external constant [{size} x i8], align 64")
        if kind := found["type"]:
            return f"  %{name} = load {kind}, ptr @{name}\n  store {kind} %{name}, ptr {pointer}"
        module.declare("declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)")
        ends = f"ptr align {found['align']} {pointer}, ptr align {found['align']} @{name}"
        return f"  call void @llvm.memcpy.p0.p0.i64({ends}, i64 {size}, i1 false){debug_suffix(found[0])}"

    def instrumented(self, text: str, defined: Collection[str]) -> str:
        """The counted module, ready for FLAGS. `defined` are the symbols of the whole library."""
        module = Module(_SOURCE.sub("", text))

        def tracked(found: re.Match[str]) -> str:
            if found[1] == "fill":
                return f"@ascend_sim_tracked_fill({found[2]}){found[3]}"
            is_copy = not self._copies.isdisjoint(module.places(found[3])[:1])
            return f"@ascend_sim_tracked_move({found[2]}, i1 zeroext {str(is_copy).lower()}){found[3]}"

        module.replace(_MOVE, tracked)
        module.declare(
            "declare void @ascend_sim_tracked_fill(ptr noundef, i8 noundef zeroext, i64 noundef) nomerge"
        )
        module.declare(
            "declare void @ascend_sim_tracked_move(ptr noundef, ptr noundef, i64 noundef, "
            "i1 zeroext, i1 zeroext) nomerge"
        )
        lines = [_sanitised(line, defined) for line in module.text().split("\n")]
        return "\n".join(lines) + self._sources(_SOURCE.findall(text))

    def _sources(self, sources: list[tuple[str, str]]) -> str:
        """Their definitions, and a function that tells the runner of them as the library is loaded."""
        definitions, calls = "declare void @ascend_sim_note_unset(ptr, i64, ptr, i32)\n", ""
        for name, size in sources:
            file, line, _ = self._declarations[name]
            definitions += f"@{name} = internal constant [{size} x i8] zeroinitializer, align 64\n"
            definitions += text_constant(f"{name}.file", file)
            calls += (
                f"  call void @ascend_sim_note_unset(ptr @{name}, i64 {size}, ptr @{name}.file, i32 {line})\n"
            )
        return (
            f"{definitions}define internal void @ascend_sim_sources() disable_sanitizer_instrumentation {{\n"
            f"{calls}  ret void\n}}\n"
            '@ascend_sim_at_load = internal global ptr @ascend_sim_sources, section ".init_array"\n'
        )


def has_unset_locals(texts: Sequence[str]) -> bool:
    """Whether the optimiser has left any in these modules."""
    return any(map(_SOURCE.search, texts))


def _holds_ascend_c_type(function: str, pointer: str) -> bool:
    """Those set all of their fields. The pointer is a variable, or the function's result."""
    own_type = r'(\[\d+ x )*%"\w+\.AscendC::'
    pattern = rf"{pointer} = alloca {own_type}|sret\({own_type}[^)]*\) align \d+ {pointer}\b"
    return bool(re.search(pattern, function))


def _sanitised(line: str, defined: Collection[str]) -> str:
    """The sanitizer reports an unset `noundef` argument. Inside the library, passing one is harmless."""
    if line.startswith("attributes #") and '"frame-pointer"' in line:
        return line.replace("{ ", "{ sanitize_memory ", 1)
    if line.startswith("declare ") and re.findall(SYMBOL, line)[0] not in defined:
        return line
    return line if line.startswith(("@", "!")) else line.replace(" noundef", "")
