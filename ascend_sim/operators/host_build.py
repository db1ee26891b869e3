"""Compiles an operator's host part, with the driver as its `main`, into a library that the runner loads."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

from ascend_sim.cpp.building import builder, lookups
from ascend_sim.cpp.building.builder import LINK_FLAGS, Built, runner_for
from ascend_sim.cpp.building.cache import (
    cached,
    digest,
    file_digest,
    find,
    finished,
    note_inputs,
    scratch_for,
)
from ascend_sim.cpp.building.compiler import INCLUDE, Compiler
from ascend_sim.cpp.building.preprocessing import HOST
from ascend_sim.operators.data_types import host_header
from ascend_sim.operators.project import Project

_OWN = Path(__file__).parent
# A tiling runs once, so it is not optimised. It is written for g++, which allows more than clang does.
_FLAGS = (
    *("-std=c++17", "-O0", "-UNDEBUG", "-fPIC", "-fsigned-char", "-fno-sanitize=all", "-fwrapv"),
    *("-gline-tables-only", "-fdebug-info-for-profiling", "-fno-omit-frame-pointer"),
    *("-ftrivial-auto-var-init=zero", "-Wno-c++11-narrowing", "-DASCEND_SIM_CUBE_BUILD=0"),
)


@cache
def own_digest() -> str:
    """Of all that the simulator puts into an operator's builds."""
    own_files = sorted(path for path in _OWN.rglob("*") if path.suffix in (".h", ".cpp", ".py"))
    return digest(builder.own_digest(), [file_digest(path) for path in own_files])


def build_host_part(project: Project) -> Built:
    """Compile, or find the build of the same contents. A compile error raises UsageError."""
    compiler, sources = Compiler(), project.host_sources
    runner = runner_for(compiler)
    request = digest(compiler.identity, own_digest(), project, sources)
    if not (folder := find(request)):
        with scratch_for(request) as scratch:
            folder = _HostBuild(compiler, project, scratch).run(sources)
    return Built(runner, [folder / f"{HOST}.so"], {}, None, frozenset(), {})


def _write_generated_headers(folder: Path) -> None:
    path = folder / "ascend_sim" / "operator" / "codes.h"
    path.parent.mkdir(parents=True)
    path.write_text(f"#line 1 {json.dumps(str(_OWN / 'include' / path.name))}\n{host_header()}")


def _make_driver(compiler: Compiler, folder: Path) -> None:
    _write_generated_headers(folder)
    include = (f"-I{path}" for path in (folder, _OWN / "include", INCLUDE))
    flags = (*builder.WARNING_FLAGS, *_FLAGS, *include)
    compiler.run(*flags, "-c", _OWN / "driver" / "main.cpp", "-o", folder / "main.o", scratch=folder.parent)


class _HostBuild:
    def __init__(self, compiler: Compiler, project: Project, scratch: Path) -> None:
        self._compiler = compiler
        self._project = project
        self._scratch = scratch
        self._flags = (*builder.WARNING_FLAGS, *_FLAGS, *project.flags)
        self._lookups = lookups.Lookups(
            [str(_OWN), str(INCLUDE), str(scratch), *compiler.own_folders], project.define
        )
        self._pool = ThreadPoolExecutor()

    def run(self, sources: list[str]) -> Path:
        """The folder of the build of the files as they are now."""
        _write_generated_headers(self._scratch)
        with self._pool:
            request = digest(self._compiler.identity, own_digest(), "driver")
            self._driver = self._pool.submit(cached, request, partial(_make_driver, self._compiler))
            before = {source: file_digest(source) for source in sources}
            texts = list(self._pool.map(self._preprocess, range(len(sources)), sources))
            inputs = self._lookups.fingerprints() | before
            folder = finished(self._scratch, digest(texts), partial(self._make, texts))
        note_inputs(folder, inputs, decide=self._lookups.are_complete)
        return folder

    def _preprocess(self, unit: int, source: str) -> str:
        project, output = self._project, self._scratch / f"{unit}.ii"
        (empty := self._scratch / f"{unit}.unit.cpp").touch()
        # A project may bring headers of the same names as ours, written for its own code.
        own = (project.folder / "op_host", project.folder / "op_kernel", project.folder, *project.include)
        remarks = self._compiler.run(
            *self._flags,
            *lookups.FLAGS,
            *(f"-D{macro}" for macro in project.define),
            *(f"-I{path}" for path in (*own, self._scratch, _OWN / "include", INCLUDE)),
            *("-include", source, "-E", empty, "-o", output),
            scratch=self._scratch,
        )
        text = output.read_text(errors="surrogateescape")
        self._lookups.add(text, remarks)
        return lookups.REPEATED_INCLUDE.sub("", text).replace(self._scratch.name, ".scratch")

    def _compile(self, unit: int, text: str) -> Path:
        source, made = self._scratch / f"{unit}.cpp", self._scratch / f"{unit}.o"
        source.write_text(text, errors="surrogateescape")
        self._compiler.run(
            *self._flags, "-Wno-gnu-line-marker", "-c", source, "-o", made, scratch=self._scratch
        )
        return made

    def _make(self, texts: list[str], folder: Path) -> None:
        objects = [*self._pool.map(self._compile, range(len(texts)), texts), self._driver.result() / "main.o"]
        flags = (*LINK_FLAGS, "-w", "-shared", "-Wl,-Bsymbolic")
        self._compiler.run(*flags, *objects, "-o", folder / f"{HOST}.so", scratch=self._scratch)
