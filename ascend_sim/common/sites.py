"""Where in a kernel's source an instruction was issued."""

import linecache
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from types import CodeType, FrameType

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
# In a checkout the built-in kernels lie beside the package, not in it.
_KERNEL_CODE = (_PACKAGE + "blocks" + os.sep, import_module("ascend_sim.kernels").__path__[0] + os.sep)
_NOT_THE_USERS = (_PACKAGE, *_KERNEL_CODE, os.path.dirname(os.__file__) + os.sep, "<frozen", "<string>")


@dataclass(frozen=True)
class Location:
    """One source line, and the kernel's call stack around it (innermost first)."""

    file: str
    line: int
    function: str = ""
    stack: tuple["Location", ...] = ()

    @property
    def code(self) -> str:
        return linecache.getline(self.file, self.line).strip()

    @property
    def short(self) -> str:
        # Jupyter gives each cell a scratch file, whose name means nothing to the user.
        folder, name = os.path.split(self.file)
        return f"{'cell' if os.path.basename(folder).startswith('ipykernel_') else name}:{self.line}"

    @property
    def shown(self) -> str:
        """For a report: the path from the working directory, if the file is under it."""
        return self.short if self.short.startswith("cell:") else str(self).removeprefix(os.getcwd() + os.sep)

    @property
    def is_users(self) -> bool:
        """Neither the simulator's code, nor Python's, nor an installed library's."""
        return self.line > 0 and not self.file.startswith(_NOT_THE_USERS) and "site-packages" not in self.file

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def locate(frames: Iterable[Location]) -> Location:
    """Pick the line to show from a call stack: the innermost that the user wrote, if there is one."""
    stack = tuple(f for f in frames if not f.file.startswith(_PACKAGE) or f.file.startswith(_KERNEL_CODE))
    own = [frame for frame in stack if frame.is_users]
    shown = (own or stack or [Location("<simulator>", 0)])[0]
    return Location(shown.file, shown.line, shown.function, stack)


class Site:
    """A call stack, kept as bytecode positions because turning those into lines is slow."""

    def __init__(self, calls: list[tuple[CodeType, int]]) -> None:
        self._calls = calls

    @cached_property
    def location(self) -> Location:
        return locate(Location(c.co_filename, _line_at(c, offset), c.co_name) for c, offset in self._calls)


def _line_at(code: CodeType, offset: int) -> int:
    return next((line for start, end, line in code.co_lines() if start <= offset < end and line), 0)


NO_SITE = Site([])


class SiteTable:
    """Gives one Site object for each distinct call stack below `entry`, so sites compare by identity."""

    def __init__(self, entry: CodeType) -> None:
        self._entry = entry
        self._sites: dict[tuple[int, ...], Site] = {}

    def at(self, innermost: FrameType) -> Site:
        calls = []
        frame: FrameType | None = innermost
        entry = self._entry
        while frame is not None and (code := frame.f_code) is not entry:
            calls.append(id(code) + frame.f_lasti)  # the address of the call's bytecode
            frame = frame.f_back
        key = tuple(calls)
        return self._sites.get(key) or self._add(key, innermost)

    def _add(self, key: tuple[int, ...], frame: FrameType | None) -> Site:
        calls = []
        while frame is not None and frame.f_code is not self._entry:
            calls.append((frame.f_code, frame.f_lasti))
            frame = frame.f_back
        site = self._sites[key] = Site(calls)
        return site
