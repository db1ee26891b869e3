"""Builds a program for the vector cores and for the cube cores. One of the two builds is the host's too."""

import json
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.building.cache import cached, digest, file_digest
from ascend_sim.cpp.building.compiler import INCLUDE, Compiler
from ascend_sim.cpp.building.counting import add_counting
from ascend_sim.cpp.building.division import guard_divisions
from ascend_sim.cpp.building.headers import generated_headers, table_contents
from ascend_sim.cpp.building.named_launches import kernels_launched_by_name, launch_headers, launcher
from ascend_sim.cpp.building.reachability import working_kernels
from ascend_sim.cpp.building.rewriting import UNSTATED, Definition, rewrite
from ascend_sim.cpp.building.ub_accesses import with_ub_calls
from ascend_sim.hardware.units import CoreKind

RUNNER = INCLUDE.parent / "runner" / "runner.cpp"

WARNING_FLAGS: tuple[str, ...] = ("-w",)  # only errors are shown
_RUNNERS_HEADERS = ("host.h", "launch.h", "numbers.h", "wire.h")
_COMMON_FLAGS = ("-std=c++17", "-O2", "-UNDEBUG", "-fno-omit-frame-pointer")
_PROGRAM_FLAGS = (
    *_COMMON_FLAGS,
    "-fPIC",
    "-fno-semantic-interposition",
    "-gline-tables-only",
    "-fno-optimize-sibling-calls",  # a caller stays on the stack, for locations
    "-ffp-contract=off",  # the scalar unit does not fuse
    "-fno-strict-aliasing",
    "-ftrivial-auto-var-init=zero",  # so that a run repeats even if it reads a variable that it never set
    "-Wno-c++11-narrowing",
    "-ftemplate-backtrace-limit=0",
)
# The same for every link: zig spends minutes on a C++ library for each new choice of these.
_LINK_FLAGS = ("-O2", "-g", "-fPIC", "-pthread")
_NO_PASSES = ("-Xclang", "-disable-llvm-passes")
_LINE_MARKER = re.compile(r'^# \d+ "([^<].*)"( [12])?$', re.MULTILINE)  # a system header's has a 3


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


class Built(NamedTuple):
    """A program that is ready to run."""

    runner: Path
    libraries: list[Path]  # the host's first
    working: dict[CoreKind, list[str]]  # the signatures of the kernels that give each kind of core work
    entry: tuple[str, list[str]] | None  # that kernel's name and parameters

    def cores_of(self, signature: str, stated: tuple[int, int]) -> tuple[int, int]:
        """A kernel's cube cores and vector cores in each block."""
        if stated != UNSTATED:
            return stated
        if signature not in self.working[CoreKind.AIC]:
            return 0, 1
        return 1, 2 * (signature in self.working[CoreKind.AIV])


@cache
def own_digest() -> str:
    """Of all that the simulator puts into a build."""
    own_files = [*INCLUDE.rglob("*.h"), *RUNNER.parent.iterdir(), *Path(__file__).parent.glob("*.py")]
    return digest(table_contents(), [file_digest(path) for path in sorted(own_files)], str(INCLUDE))


def build(sources: Sources) -> Built:
    """Compile, or find the build of the same contents. A compile error raises UsageError."""
    compiler = Compiler()
    runner_files = [*sorted(RUNNER.parent.iterdir()), *(INCLUDE / "ascend_sim" / x for x in _RUNNERS_HEADERS)]
    runner_digest = digest(compiler.identity, [file_digest(path) for path in runner_files])
    runner = cached(runner_digest, partial(_make_runner, compiler))
    folder = cached(digest(compiler.identity, own_digest(), sources), _Build(compiler, sources).make)
    return read_build(folder, runner / "runner")


def read_build(folder: Path, runner: Path) -> Built:
    facts = json.loads((folder / "build.json").read_text())
    libraries = [folder / f"{kind}.so" for kind in facts["working"]]
    return Built(
        runner, libraries, {kind: facts["working"].get(kind, []) for kind in CoreKind}, facts["entry"]
    )


def _make_runner(compiler: Compiler, folder: Path) -> list[str]:
    if sys.stderr.isatty():
        print("Preparing the compiler. On a new machine this takes about two minutes.", file=sys.stderr)
    flags = (
        *_COMMON_FLAGS,
        *WARNING_FLAGS,
        *_LINK_FLAGS,
        "-rdynamic",
        "-DASCEND_SIM_CUBE_BUILD=0",
        f"-I{INCLUDE}",
    )
    compiler.run(*flags, RUNNER, "-ldl", "-o", folder / "runner", scratch=folder.parent)
    return []


class _Build:
    def __init__(self, compiler: Compiler, sources: Sources) -> None:
        self._compiler = compiler
        self._sources = sources
        self._included: set[str] = set()
        self._named = kernels_launched_by_name(sources.files)
        self._entry: tuple[str, Definition] | None = None  # with the file that it is in

    def make(self, folder: Path) -> set[str]:
        self._scratch = folder.parent
        for name, text in (generated_headers() | launch_headers(self._named)).items():
            path = self._scratch / name
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"#line 1 {_quoted(INCLUDE / name)}\n{text}")

        files = self._sources.files
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            texts = dict(zip(files, pool.map(partial(self._preprocess, CoreKind.AIV), files), strict=True))
            kernels = {file: rewrite(text, file).kernels for file, text in texts.items()}
            if self._sources.entry is not None:
                self._entry = _choose(self._sources.entry, kernels)
            kinds = _kinds_needed([kernel for found in kernels.values() for kernel in found])
            compiling = {kind: pool.map(partial(self._compile, kind, texts), files) for kind in kinds}
            modules = {kind: list(paths) for kind, paths in compiling.items()}
            list(pool.map(self._link, [folder / f"{kind}.so" for kind in kinds], modules.values()))
        working = {kind: working_kernels(kind, map(Path.read_text, modules[kind])) for kind in kinds}
        entry = self._entry and (self._entry[1].name, self._entry[1].parameters)
        (folder / "build.json").write_text(json.dumps({"working": working, "entry": entry}))
        return self._included | self._could_shadow()

    def _path(self, kind: CoreKind, file: str, suffix: str) -> Path:
        return self._scratch / f"{kind}{self._sources.files.index(file)}{suffix}"

    def _preprocess(self, kind: CoreKind, file: str) -> str:
        # Through a file of our own, since the compiler does not know `.asc`.
        unit, output = self._path(kind, file, ".unit.cpp"), self._path(kind, file, ".ii")
        unit.touch()
        self._compiler.run(
            *WARNING_FLAGS,
            *_PROGRAM_FLAGS,
            f"-DASCEND_SIM_CUBE_BUILD={int(kind is CoreKind.AIC)}",
            *(f"-D{macro}" for macro in self._sources.define),
            *(f"-I{path}" for path in (INCLUDE, self._scratch, *self._sources.include, INCLUDE / "aclnn")),
            *("-include", INCLUDE / "ascend_sim" / "prelude.h"),
            *("-include", INCLUDE / "ascend_sim" / "named_launch.h") * bool(self._named),
            *("-include", file),
            *("-include", INCLUDE / "ascend_sim" / "single_launch.h") * (self._sources.entry is not None),
            *("-E", unit, "-o", output),
            scratch=self._scratch,
        )
        text = output.read_text(errors="surrogateescape")
        for escaped in {found[1] for found in _LINE_MARKER.finditer(text)}:
            path = os.fsdecode(os.fsencode(escaped).decode("unicode_escape").encode("latin-1"))
            if not path.startswith((str(INCLUDE), str(self._scratch))):
                self._included.add(path)
        return text

    def _compile(self, kind: CoreKind, vector_texts: dict[str, str], file: str) -> Path:
        standard, module = self._path(kind, file, ".cpp"), self._path(kind, file, ".ll")
        text = vector_texts[file] if kind is CoreKind.AIV else self._preprocess(kind, file)
        text, kernels = rewrite(text, file, keeps_main=not self._entry)
        text += f"#line 1 {_quoted(INCLUDE / 'main')}\n"
        text += "".join(launcher(kernel.name) for kernel in kernels if kernel.name in self._named)
        if self._entry and self._entry[0] == file:
            kernel = self._sources.entry or self._entry[1].name
            text += f"int main() {{ return ascend_sim::LaunchOnce<{kernel}>({kernel}); }}\n"
        standard.write_text(text, errors="surrogateescape")
        to_ir, raw = (*_PROGRAM_FLAGS, "-S", "-emit-llvm"), self._path(kind, file, ".raw.ll")
        self._compiler.run(*WARNING_FLAGS, *to_ir, *_NO_PASSES, standard, "-o", raw, scratch=self._scratch)
        raw.write_text(with_ub_calls(guard_divisions(raw.read_text())))
        self._compiler.run(*to_ir, raw, "-o", module, scratch=self._scratch)
        return module

    def _link(self, library: Path, modules: list[Path]) -> None:
        add_counting(modules)
        flags = (*_LINK_FLAGS, "-w", "-shared", "-Wl,-Bsymbolic", *_NO_PASSES)
        self._compiler.run(*flags, *modules, "-o", library, scratch=self._scratch)

    def _could_shadow(self) -> set[str]:
        """Where a new file would be found before one that was included."""
        roots = {*map(os.path.dirname, self._sources.files), *self._sources.include}
        names = {
            os.path.relpath(path, root) for path in self._included for root in roots if path.startswith(root)
        }
        return {os.path.join(root, name) for root in roots for name in names}


def _quoted(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)


def _choose(wanted: str, kernels: dict[str, list[Definition]]) -> tuple[str, Definition]:
    """`wanted` may have a namespace before its name, and template arguments after it."""
    name = wanted.partition("<")[0].rpartition("::")[2].strip()
    everything = {kernel.name: (file, kernel) for file, found in kernels.items() for kernel in found}
    if name in everything or (not name and len(everything) == 1):
        return everything.get(name) or next(iter(everything.values()))
    problem = f"there is no kernel {name!r}" if name else "name the kernel to launch"
    raise UsageError(f"{problem}; the __global__ functions are: {', '.join(everything) or 'none'}")


def _kinds_needed(kernels: list[Definition]) -> list[CoreKind]:
    has_cubes = any(kernel.cores[0] for kernel in kernels)
    has_vectors = any(kernel.cores[1] for kernel in kernels)
    return [CoreKind.AIV] * (has_vectors or not has_cubes) + [CoreKind.AIC] * has_cubes
