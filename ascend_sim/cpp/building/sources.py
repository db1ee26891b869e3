"""What a user asks to have built."""

import os
import re
from dataclasses import dataclass

from ascend_sim.common.errors import UsageError


@dataclass(frozen=True)
class Sources:
    """What to compile. Paths are absolute, and a macro is NAME or NAME=VALUE."""

    files: tuple[str, ...]
    include: tuple[str, ...] = ()
    define: tuple[str, ...] = ()
    entry: str | None = None  # a kernel to launch in place of `main`; "" for the only one

    def __post_init__(self) -> None:
        for path in self.files:
            if not os.path.isfile(path):
                raise UsageError(f"cannot read {path}: there is no such file")
        for path in self.include:
            if not os.path.isdir(path):
                raise UsageError(f"-I names {path}, and there is no such folder")
        for macro in self.define:
            if not re.fullmatch(r"[A-Za-z_]\w*(\([\w, .]*\))?(=.*)?", macro):
                raise UsageError(f"-D takes NAME or NAME=VALUE, not {macro!r}")
