"""Builds a program once for the vector cores and once for the cube cores. One of the two is the host's too."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.building.cache import cached, digest, file_digest
from ascend_sim.cpp.building.compiler import INCLUDE, Compiler
from ascend_sim.cpp.building.headers import generated_headers
from ascend_sim.cpp.building.reachability import kernels_reaching
from ascend_sim.cpp.building.rewriting import UNSTATED, rewrite
from ascend_sim.hardware.units import CoreKind

RUNNER = INCLUDE.parent / "runner" / "runner.cpp"

_COMMON_FLAGS = ("-std=c++17", "-O2", "-UNDEBUG", "-fno-omit-frame-pointer")
_PROGRAM_FLAGS = (
    *_COMMON_FLAGS,
    "-w",
    "-fPIC",
    "-fno-semantic-interposition",
    "-gline-tables-only",
    "-fno-optimize-sibling-calls",  # a caller stays on the stack, for locations
    "-ffp-contract=off",  # the scalar unit does not fuse
    "-fno-strict-aliasing",
    "-Wno-c++11-narrowing",
    "-ftemplate-backtrace-limit=0",
)
# The same for every link: zig spends minutes on a C++ library for each new choice of these.
_LINK_FLAGS = ("-O2", "-g", "-fPIC", "-pthread")
_LINE_MARKER = re.compile(r'^# \d+ "([^<].*)"( [12])?$', re.MULTILINE)  # a system header's has a 3
_WORK = {CoreKind.AIC: "CubeWork", CoreKind.AIV: "VectorWork"}


@dataclass(frozen=True)
class Sources:
    """What to compile. Paths are absolute, and a macro is NAME or NAME=VALUE."""

    files: tuple[str, ...]
    include: tuple[str, ...] = ()
    define: tuple[str, ...] = ()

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

    def cores_of(self, signature: str, stated: tuple[int, int]) -> tuple[int, int]:
        """A kernel's cube cores and vector cores in each block."""
        if stated != UNSTATED:
            return stated
        if signature not in self.working[CoreKind.AIC]:
            return 0, 1
        return 1, 2 * (signature in self.working[CoreKind.AIV])


def build(sources: Sources) -> Built:
    """Compile, or find the build of the same contents. A compile error raises UsageError."""
    compiler, headers = Compiler(), generated_headers()
    own_files = [*INCLUDE.rglob("*.h"), RUNNER, *Path(__file__).parent.glob("*.py")]
    own = digest(compiler.identity, headers, [file_digest(path) for path in sorted(own_files)], str(INCLUDE))
    folder = cached(digest(own, sources), _Build(compiler, headers, sources).make)
    runner_inputs = [file_digest(path) for path in (RUNNER, *sorted(INCLUDE.glob("ascend_sim/[lnw]*.h")))]
    runner = cached(digest(compiler.identity, runner_inputs), partial(_make_runner, compiler))
    return read_build(folder, runner / "runner")


def read_build(folder: Path, runner: Path) -> Built:
    working = {
        CoreKind(kind): names for kind, names in json.loads((folder / "kinds.json").read_text()).items()
    }
    return Built(
        runner, [folder / f"{kind}.so" for kind in working], {kind: [] for kind in CoreKind} | working
    )


def _make_runner(compiler: Compiler, folder: Path) -> list[str]:
    flags = (*_COMMON_FLAGS, *_LINK_FLAGS, "-rdynamic", "-DASCEND_SIM_CUBE_BUILD=0", f"-I{INCLUDE}")
    compiler.run(*flags, RUNNER, "-ldl", "-o", folder / "runner", scratch=folder.parent)
    return []


class _Build:
    def __init__(self, compiler: Compiler, headers: dict[str, str], sources: Sources) -> None:
        self._compiler = compiler
        self._headers = headers
        self._sources = sources
        self._included: set[str] = set()

    def make(self, folder: Path) -> set[str]:
        self._scratch = folder.parent
        for name, text in self._headers.items():
            path = self._scratch / name
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"#line 1 {json.dumps(str(INCLUDE / name), ensure_ascii=False)}\n{text}")

        files = self._sources.files
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            first = list(pool.map(partial(self._preprocess, CoreKind.AIV), files))
            kinds = _kinds_needed(
                {cores for text in first for cores in rewrite(text, "", is_host=True).cores}
            )
            modules = {
                kind: [
                    pool.submit(
                        self._compile, kind, file, text if kind is CoreKind.AIV else None, kind is kinds[0]
                    )
                    for file, text in zip(files, first, strict=True)
                ]
                for kind in kinds
            }
            paths = {kind: [future.result() for future in futures] for kind, futures in modules.items()}
            list(pool.map(self._link, [folder / f"{kind}.so" for kind in kinds], paths.values()))
        working = {
            kind: sorted(kernels_reaching(_WORK[kind], map(Path.read_text, paths[kind]))) for kind in kinds
        }
        (folder / "kinds.json").write_text(json.dumps(working))
        return self._included | self._could_shadow()

    def _path(self, kind: CoreKind, file: str, suffix: str) -> Path:
        return self._scratch / f"{kind}{self._sources.files.index(file)}{suffix}"

    def _preprocess(self, kind: CoreKind, file: str) -> str:
        # Through a file of our own, since the compiler does not know `.asc`.
        unit, output = self._path(kind, file, ".unit.cpp"), self._path(kind, file, ".ii")
        unit.touch()
        self._compiler.run(
            *_PROGRAM_FLAGS,
            f"-DASCEND_SIM_CUBE_BUILD={int(kind is CoreKind.AIC)}",
            *(f"-D{macro}" for macro in self._sources.define),
            *(f"-I{path}" for path in (INCLUDE, self._scratch, *self._sources.include, INCLUDE / "aclnn")),
            *("-include", INCLUDE / "ascend_sim" / "prelude.h", "-include", file),
            *("-E", unit, "-o", output),
            scratch=self._scratch,
        )
        text = output.read_text(errors="surrogateescape")
        for escaped in {found[1] for found in _LINE_MARKER.finditer(text)}:
            path = os.fsdecode(os.fsencode(escaped).decode("unicode_escape").encode("latin-1"))
            if not path.startswith((str(INCLUDE), str(self._scratch))):
                self._included.add(path)
        return text

    def _compile(self, kind: CoreKind, file: str, text: str | None, is_host: bool) -> Path:
        standard, module = self._path(kind, file, ".cpp"), self._path(kind, file, ".ll")
        rewritten = rewrite(text or self._preprocess(kind, file), file, is_host=is_host)
        standard.write_text(rewritten.text, errors="surrogateescape")
        self._compiler.run(*_PROGRAM_FLAGS, "-S", "-emit-llvm", standard, "-o", module, scratch=self._scratch)
        return module

    def _link(self, library: Path, modules: list[Path]) -> None:
        already_optimised = ("-Xclang", "-disable-llvm-passes")
        flags = (*_LINK_FLAGS, "-w", "-shared", "-Wl,-Bsymbolic", *already_optimised)
        self._compiler.run(*flags, *modules, "-o", library, scratch=self._scratch)

    def _could_shadow(self) -> set[str]:
        """Where a new file would be found before one that was included."""
        roots = {*map(os.path.dirname, self._sources.files), *self._sources.include}
        names = {
            os.path.relpath(path, root) for path in self._included for root in roots if path.startswith(root)
        }
        return {os.path.join(root, name) for root in roots for name in names}


def _kinds_needed(asked_for: set[tuple[int, int]]) -> list[CoreKind]:
    has_cubes = any(cubes for cubes, _ in asked_for)
    has_vectors = any(vectors for _, vectors in asked_for)
    return [CoreKind.AIV] * (has_vectors or not has_cubes) + [CoreKind.AIC] * has_cubes
