"""What a build finds in device code without running it. Some of it is in the front end's warnings."""

import os
import re
from collections.abc import Collection
from typing import NamedTuple

FLAGS = tuple(
    flag
    for name in ("constant-conversion", "division-by-zero")
    for flag in (f"-W{name}", f"-Wno-error={name}")
)

_WARNING = re.compile(r"^(.+?):(\d+):\d+: warning: (.*)", re.MULTILINE)
_CONVERSION = re.compile(
    r"implicit conversion from .* to .*(char|short)'\)? changes value from (-?\d+) to (-?\d+)"
)

Line = tuple[str, int]


class Remark(NamedTuple):
    """running/notices.py has the words for each `name`."""

    name: str
    file: str
    line: int
    numbers: tuple[int, ...] = ()


def zero_divisors(output: str) -> set[Line]:
    return {line for line, text in _warnings(output) if "by zero is undefined" in text}


def narrowed_constants(output: str, device_lines: Collection[Line]) -> list[Remark]:
    """Those that lose bits in device code, or in a definition that stands outside any function."""
    remarks = []
    for line, text in _warnings(output):
        if found := _CONVERSION.search(text):
            bits, wide, narrow = 8 if found[1] == "char" else 16, int(found[2]), int(found[3])
            is_pattern = narrow < 0 < wide < 2**bits  # as 0xFF is
            if not is_pattern and (line in device_lines or _defines_constant(output, line)):
                remarks.append(Remark("narrowed", *line, (wide, narrow, bits)))
    return remarks


def _warnings(output: str) -> list[tuple[Line, str]]:
    return [((os.path.normpath(file), int(line)), text) for file, line, text in _WARNING.findall(output)]


def _defines_constant(output: str, line: Line) -> bool:
    """The compiler shows the line after its warning."""
    return bool(re.search(rf"{re.escape(os.path.basename(line[0]))}:{line[1]}:.*\n.*\bconstexpr\b", output))
