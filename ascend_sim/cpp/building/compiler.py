"""Finds clang, and runs it."""

import os
import shlex
import shutil
import subprocess
import threading
from importlib.util import find_spec
from pathlib import Path

from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.building.complaints import explain_failure

INCLUDE = Path(__file__).parent.parent / "include"


class Compiler:
    """`$CXX`, or else the clang in the ziglang package."""

    def __init__(self) -> None:
        self.command = shlex.split(os.environ.get("CXX", ""))
        if not self.command:
            package = find_spec("ziglang")
            if package is None or package.origin is None:
                raise UsageError(
                    "C++ needs a compiler: install ascend-sim with its `cpp` extra, or set CXX to clang++"
                )
            self.command = [str(Path(package.origin).with_name("zig")), "c++"]
        executable = shutil.which(self.command[0])
        if executable is None:
            raise UsageError(f"CXX names {self.command[0]!r}, and there is no such program")
        status = os.stat(executable)
        self.identity = (self.command, os.path.realpath(executable), status.st_size, status.st_mtime_ns)
        self._turns = threading.Semaphore(os.cpu_count() or 1)

    def run(self, *arguments: str | Path, scratch: Path) -> None:
        """Raise UsageError with the first error. What the compiler keeps for itself goes in `scratch`."""
        with self._turns:
            done = subprocess.run(
                [*self.command, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                env=os.environ | {"ZIG_LOCAL_CACHE_DIR": str(scratch)},
            )
        if done.returncode:
            own_folders = (str(INCLUDE), str(scratch))
            raise UsageError(
                explain_failure(done.stderr, own_folders) or f"{self.command[0]} failed, and said nothing"
            )
