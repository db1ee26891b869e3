"""Compiles an operator's host part, with the driver as its `main`, into a library that the runner loads."""

import json
import os
import re
import shutil
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

from ascend_sim.arch import DEFAULT_GENERATION
from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.building import builder
from ascend_sim.cpp.building.builder import Built, runner_for
from ascend_sim.cpp.building.cache import (
    Inputs,
    are_unchanged,
    cached,
    digest,
    file_digest,
    find,
    finished,
    note_inputs,
    scratch_for,
)
from ascend_sim.cpp.building.compiler import Compiler
from ascend_sim.cpp.building.mangling import demangled
from ascend_sim.cpp.building.preprocessing import HOST
from ascend_sim.operators.host_linking import refusing_source, undefined_symbols
from ascend_sim.operators.host_sources import Library, may_be_unused
from ascend_sim.operators.host_units import Units, after_prelude
from ascend_sim.operators.project import Project

_OWN = Path(__file__).parent
_DRIVER = _OWN / "driver" / "main.cpp"
_LEFT_OUT = "left_out.json"
_CLOCK_SLACK = 10  # seconds by which the time of a file may lag
_DECLARED = re.compile(r'ascend_sim::AddOperator\("(\w+)"')


@cache
def own_digest(generation: str = DEFAULT_GENERATION) -> str:
    """Of all that the simulator puts into an operator's builds."""
    own_files = sorted(path for path in _OWN.rglob("*") if path.suffix in (".h", ".cpp", ".py"))
    return digest(builder.own_digest(generation), [file_digest(path) for path in own_files])


def build_host_part(project: Project) -> Built:
    """Compile, or find the build of the same contents. A compile error raises UsageError."""
    compiler = Compiler(project.generation)
    runner = runner_for(compiler)
    request = digest(compiler.identity, own_digest(project.generation), project)
    if not (folder := find(request)):
        with scratch_for(request) as scratch:
            folder = _HostBuild(compiler, project, scratch).run()
    return Built(runner, [folder / f"{HOST}.so"], {}, None, frozenset(), {})


def why_left_out(built: Built, word: str) -> str:
    """Lines on a source that has this word and does not compile, or nothing."""
    errors = json.loads(built.libraries[0].with_name(_LEFT_OUT).read_text())
    for source, error in errors.items():
        if word in Path(source).read_text(errors="replace"):
            return f"\n{os.path.basename(source)} may have it, and does not compile:\n{error}"
    return ""


class _HostBuild:
    def __init__(self, compiler: Compiler, project: Project, scratch: Path) -> None:
        self._compiler = compiler
        self._project = project
        self._scratch = scratch
        self._library = Library(project)
        self._units = Units(compiler, project, self._library, scratch)
        self._named = set(map(Path, project.sources))
        self._texts: dict[Path, str] = {}
        self._objects: dict[Path, Path | None] = {}  # by source, with None for one that is left out
        self._left_out: dict[str, str] = {}
        self._pool = ThreadPoolExecutor()

    def run(self) -> Path:
        """The folder of the build of the files as they are now."""
        started = time.time()
        with self._pool:
            sources = self._library.own_sources()
            generation = self._project.generation
            request = digest(self._compiler.identity, own_digest(generation), "driver")
            make = partial(_make_driver, self._compiler, generation)
            self._driver = self._pool.submit(cached, request, make)
            self._add(sources)
            for operator in _DECLARED.findall("".join(self._compiled())):
                self._add_functions_of(operator)
            linked = self._link_with_definitions()
            inputs = self._units.lookups.fingerprints() | self._library.seen
            are_current = self._came_from(inputs, started)
        left_out = json.dumps(self._left_out, sort_keys=True)
        version = digest(file_digest(linked), left_out)
        folder = finished(self._scratch, version, partial(_keep, linked, left_out))
        note_inputs(folder, inputs, decide=are_current and self._units.lookups.are_complete)
        return folder

    def _add(self, sources: Iterable[Path], *, may_fail: bool = False) -> bool:
        """Whether any is new."""
        new = [source for source in dict.fromkeys(sources) if source not in self._objects]
        self._objects |= zip(new, self._pool.map(partial(self._object, may_fail), new), strict=True)
        return any(self._objects[source] for source in new)

    def _object(self, may_fail: bool, source: Path) -> Path | None:
        """A file that is left out is missed only if something of it is called, and that is refused."""
        try:
            self._texts[source] = self._units.text(source)
            return self._units.object_of(self._texts[source])
        except UsageError as error:
            is_spare = self._project.is_for_other_chips(source) or may_be_unused(source, self._project)
            if source in self._named or not (may_fail or is_spare):
                raise
            self._left_out[str(source)] = str(error)
            return None

    def _compiled(self) -> list[str]:
        return [after_prelude(self._texts[source]) for source, made in self._objects.items() if made]

    def _add_functions_of(self, operator: str) -> None:
        def has(function: str) -> bool:
            registered = re.compile(rf'\.\s*Set{function}\s*\(|V2\("{operator}"\)[^;]*\.\s*{function}\s*\(')
            return any(map(registered.search, self._compiled()))

        if not has("Tiling") or not has("InferShape"):
            self._add(self._library.registering(operator, is_far=False), may_fail=has("Tiling"))
        if not has("Tiling"):
            self._add(self._library.registering(operator, is_far=True))

    def _link_with_definitions(self) -> Path:
        while lacking := undefined_symbols(linked := self._link()):
            read = (Path(os.path.normpath(path)) for path in self._units.lookups.files_read())
            sources = self._library.defining(list(map(demangled, lacking)), read)
            if not self._add((x for x in sources if not self._project.is_for_other_chips(x)), may_fail=True):
                return self._link(self._units.object_of(refusing_source(lacking)))
        return linked

    def _link(self, *more: Path) -> Path:
        linked, objects = self._scratch / f"{HOST}.so", filter(None, self._objects.values())
        flags, driver = ("-shared", "-Wl,-Bsymbolic"), self._driver.result() / "main.o"
        self._compiler.link(*flags, *objects, *more, driver, "-o", linked, scratch=self._scratch)
        return linked

    def _came_from(self, inputs: Inputs, started: float) -> bool:
        """Whether the texts are of these fingerprints. Those were taken later, and a file may be saved."""
        if all(os.stat(x).st_ctime < started - _CLOCK_SLACK for x in inputs if os.path.isfile(x)):
            return are_unchanged(inputs)
        try:
            again = list(self._pool.map(self._units.text_again, self._texts))
            return again == list(self._texts.values()) and are_unchanged(inputs)
        except UsageError:
            return False


def _make_driver(compiler: Compiler, generation: str, folder: Path) -> None:
    alone = Project(_DRIVER.parent, generation=generation)
    units = Units(compiler, alone, Library(alone), folder.parent)
    shutil.copy(units.object_of(units.text(_DRIVER)), folder / "main.o")


def _keep(linked: Path, left_out: str, folder: Path) -> None:
    (folder / _LEFT_OUT).write_text(left_out)
    shutil.move(linked, folder)
