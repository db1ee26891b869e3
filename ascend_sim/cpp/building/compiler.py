"""Finds clang, and runs it."""

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import threading
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from ascend_sim.arch import DEFAULT_GENERATION, cpp_target_of, generation_named
from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.building.compiler_errors import explain_failure
from ascend_sim.cpp.building.standard_library import standard_library

INCLUDE = Path(__file__).parent.parent / "include"
OWN_CODE = f"{INCLUDE.parent.parent}{os.sep}"  # all of the simulator's C++ lies under it

_OLDEST_CLANG = 16
# The same for every link: zig builds its runtime libraries again for each new choice of these.
_LINK_FLAGS = ("-O2", "-g", "-fPIC", "-pthread")
# The variables of the environment that change what clang or zig reads, or how.
_SETTING = re.compile(
    r"CPATH|\w*_INCLUDE_PATH|LIBRARY_PATH|COMPILER_PATH|SOURCE_DATE_EPOCH|CCC_OVERRIDE_OPTIONS|CLANG_\w*CONFIG\w*"
    r"|ZIG_LIB(C|_DIR)|NIX_(CFLAGS_\w+|LDFLAGS)"
)


class Compiler:
    """`$CXX`, or else the clang in the ziglang package."""

    def __init__(self, generation: str = DEFAULT_GENERATION) -> None:
        self._lacking = cpp_target_of(generation_named(generation)).lacking
        if sys.platform != "linux":
            raise UsageError(
                f"C++ programs run only on Linux, and this system is {platform.system()}; "
                "use a container, a virtual machine or WSL 2"
            )
        self.command = shlex.split(os.environ.get("CXX", ""))
        self._zig: Path | None = None
        self.own_folders: list[str] = []  # which change only with the compiler itself
        settings = {name: value for name, value in os.environ.items() if _SETTING.fullmatch(name)}
        if self.command:
            settings["PATH"] = os.environ.get("PATH", "")  # a script may look for the real compiler there
        else:
            package = find_spec("ziglang")
            if package is None or package.origin is None:
                raise UsageError(
                    "C++ needs a compiler: install ascend-sim with its `cpp` extra, or set CXX to clang++"
                )
            self._zig = Path(package.origin).with_name("zig")
            self.command = [str(self._zig), "c++"]
            self.own_folders = [os.path.dirname(os.path.realpath(package.origin))]
        if shutil.which(self.command[0]) is None:
            raise UsageError(f"CXX names {self.command[0]!r}, and there is no such program")
        self.program = [_identity_of(word) for word in self.command]
        # A setting may hold a relative path.
        self.identity = (self.program, sorted(settings.items()), os.getcwd() if settings else "")
        self._turns = threading.Semaphore(os.cpu_count() or 1)

    def require_recent_clang(self, scratch: Path) -> None:
        """The build rewrites the compiler's IR, which had another form before."""
        question, answer = scratch / "version.cpp", scratch / "version.ii"
        question.write_text("clang __clang_major__\n")
        self.run("-E", question, "-o", answer, scratch=scratch)
        found = re.search(
            r"^clang (\d+)", answer.read_text(errors="replace") if answer.exists() else "", re.M
        )
        if not found or int(found[1]) < _OLDEST_CLANG:
            raise UsageError(
                f"CXX must be a clang, version {_OLDEST_CLANG} or later, and {shlex.join(self.command)} is "
                f"{f'clang {found[1]}' if found else 'no clang'}; unset CXX to use the `cpp` extra's"
            )

    def run(self, *arguments: str | Path, scratch: Path) -> str:
        """Return its remarks, or raise UsageError with the first error. Its own files go in `scratch`."""
        return self._run(self.command, *arguments, scratch=scratch)

    def link(self, *arguments: str | Path, scratch: Path) -> None:
        """As `run`, for objects and IR. The C++ standard library is linked too."""
        libraries: tuple[str | Path, ...] = ()
        if self._zig:
            archive = standard_library(partial(self._run, [str(self._zig)]), self._zig)
            libraries = ("-nostdlib++", archive, "-lunwind")
        self.run(*_LINK_FLAGS, "-w", *arguments, *libraries, scratch=scratch)

    def _run(self, command: list[str], *arguments: str | Path, scratch: Path) -> str:
        with self._turns:
            done = subprocess.run(
                [*command, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="surrogateescape",
                env=os.environ | {"ZIG_LOCAL_CACHE_DIR": str(scratch)},
            )
        if done.returncode:
            own_folders = (OWN_CODE, str(scratch))
            raise UsageError(
                explain_failure(os.fsencode(done.stderr).decode(errors="replace"), own_folders, self._lacking)
                or f"{self.command[0]} failed, and said nothing"
            )
        return done.stderr


def _identity_of(word: str) -> tuple[object, ...]:
    """Any word of the command may name a program or a file, as in `ccache clang++ @flags`."""
    path = shutil.which(word) or word.removeprefix("@")
    if not os.path.isfile(path):
        return (word,)
    status = os.stat(path)
    return word, os.path.realpath(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns
