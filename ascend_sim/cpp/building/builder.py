"""Builds a program three times, as the vendor does: for the host, the vector cores and the cube cores."""

import json
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ascend_sim.arch import generation_named
from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.building import undefined, unset
from ascend_sim.cpp.building.accesses import forward_accesses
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
from ascend_sim.cpp.building.counting import add_counting
from ascend_sim.cpp.building.global_variables import listing
from ascend_sim.cpp.building.headers import table_contents
from ascend_sim.cpp.building.host_flow import copies_before_launches
from ascend_sim.cpp.building.instrumentation import FRONT_END_FLAGS, Instrumentation
from ascend_sim.cpp.building.modules import Module, reached
from ascend_sim.cpp.building.named_launches import launcher
from ascend_sim.cpp.building.preprocessing import HOST, Preprocessor, line_directive
from ascend_sim.cpp.building.reachability import working_kernels
from ascend_sim.cpp.building.remarks import Remark
from ascend_sim.cpp.building.rewriting import UNSTATED, Definition, rewrite, without_device_functions
from ascend_sim.cpp.building.separation import (
    device_parts,
    host_part,
    instantiation,
    lacks_definitions,
    runs_on,
)
from ascend_sim.cpp.building.sources import Sources
from ascend_sim.cpp.building.thread_code import prepare_threads
from ascend_sim.hardware.units import CoreKind

__all__ = ["Built", "Sources", "build", "own_digest", "preprocessed", "read_build", "runner_for"]

RUNNER = INCLUDE.parent / "runner" / "runner.cpp"

WARNING_FLAGS: tuple[str, ...] = ("-Wno-everything",)  # only errors are shown
_RUNNERS_HEADERS = ("accesses.h", "host.h", "launch.h", "numbers.h", "threads.h", "traces.h", "wire.h")
_COMMON_FLAGS = ("-std=c++17", "-O2", "-UNDEBUG", "-fno-omit-frame-pointer", "-fsigned-char")
_PROGRAM_FLAGS = (
    *_COMMON_FLAGS,
    "-fPIC",
    "-fno-semantic-interposition",
    "-gline-tables-only",
    "-fdebug-info-for-profiling",  # or a function with nothing inlined into it would have no lines
    "-fno-optimize-sibling-calls",  # a caller stays on the stack, for locations
    "-ffp-contract=off",  # the scalar unit does not fuse
    "-fno-strict-aliasing",
    *undefined.LENIENT_FLAGS,
    "-ftrivial-auto-var-init=zero",  # so that a run repeats even if it reads a variable that it never set
    "-Wno-c++11-narrowing",
    "-Wno-date-time",
    *("-Wno-unknown-warning-option", "-Wno-missing-template-arg-list-after-template-kw"),  # as an older clang
    "-ftemplate-backtrace-limit=0",
    "-ferror-limit=0",
)
_TO_IR = (*_PROGRAM_FLAGS, "-S", "-emit-llvm")
# The host's build lacks the kernels' bodies, and so their uses of everything else.
_HOST_WARNINGS = ("-Wno-unused", "-Wno-unused-parameter", "-Wno-unneeded-internal-declaration")
_SCALAR_ONLY = ("-fno-vectorize", "-fno-slp-vectorize")  # the scalar unit has no lanes
# A block is named after the function inlined there, and by default LLVM reads only 1 KiB of it.
_WHOLE_NAMES = ("-Xclang", "-mllvm", "-Xclang", f"-non-global-value-max-name-size={2**30}")
# Whether a loop is unrolled in part would depend on the host's processor. The threshold is above LLVM's 150,
# as the copies for our calls make a loop's body look longer than it is on the chip.
_UNROLLING = ("runtime=false", "allow-partial=false", "threshold=200")
_WHOLE_UNROLLING = tuple(word for setting in _UNROLLING for word in ("-mllvm", f"-unroll-{setting}"))
# An object with an array in it stays on the stack. The optimiser gives up on it after a hundred uses or
# stores, which the arguments of our calls soon use up, and would then load each member again after each call.
_SEARCHES = ("capture-tracking-max-uses-to-explore", "memdep-block-scan-limit", "memssa-check-limit")
_LONG_SEARCHES = tuple(word for limit in _SEARCHES for word in ("-mllvm", f"-{limit}=2000"))
_NO_PASSES = ("-Xclang", "-disable-llvm-passes")


class Built(NamedTuple):
    """A program that is ready to run."""

    runner: Path
    libraries: list[Path]  # the host's, and then the device's
    working: dict[CoreKind, list[str]]  # the signatures of the kernels that give each kind of core work
    entry: tuple[str, list[str]] | None  # that kernel's name and parameters
    before_launches: frozenset[str]  # the host's lines that lead to a copy which a launch may follow
    remarks: dict[str, list[Remark]]  # on the code of each kernel, by its signature
    generation: str | None = None  # None if it has no device code for any

    def library_of(self, side: str) -> Path | None:
        """`side` is HOST or a CoreKind. A kind of core that no kernel runs on has no library."""
        return next((path for path in self.libraries if path.stem == side), None)

    def cores_of(self, signature: str, stated: tuple[int, int]) -> tuple[int, int]:
        """A kernel's cube cores and vector cores in each block."""
        if stated != UNSTATED:
            return stated
        if signature not in self.working[CoreKind.AIC]:
            return 0, 1
        return 1, 2 * (signature in self.working[CoreKind.AIV])


@cache
def own_digest(generation: str) -> str:
    """Of all that the simulator puts into a build."""
    own_files = [*INCLUDE.rglob("*.h"), *RUNNER.parent.iterdir(), *Path(__file__).parent.glob("*.py")]
    tables = table_contents(generation_named(generation))
    return digest(tables, [file_digest(path) for path in sorted(own_files)], str(INCLUDE))


def build(sources: Sources) -> Built:
    """Compile, or find the build of the same contents. A compile error raises UsageError."""
    compiler = Compiler(sources.generation)
    runner = runner_for(compiler)
    request = digest(compiler.identity, own_digest(sources.generation), sources)
    if not (folder := find(request)):
        with scratch_for(request) as scratch:
            folder = _Build(compiler, sources, scratch).run()
    return read_build(folder, runner)


def preprocessed(sources: Sources, kinds: Sequence[CoreKind]) -> list[str]:
    """The text of each file, as each of these kinds of core is built from it."""
    with scratch_for("texts") as scratch:
        preprocessor = Preprocessor(
            Compiler(sources.generation), sources, (*_PROGRAM_FLAGS, "-w", *sources.flags), scratch
        )
        return [preprocessor.text(kind, file) for kind, file in product(kinds, sources.files)]


def runner_for(compiler: Compiler) -> Path:
    """The executable that loads builds. It is compiled on first use."""
    runner_files = [*sorted(RUNNER.parent.iterdir()), *(INCLUDE / "ascend_sim" / x for x in _RUNNERS_HEADERS)]
    runner_digest = digest(compiler.program, [file_digest(path) for path in runner_files])
    return cached(runner_digest, partial(_make_runner, compiler)) / "runner"


def read_build(folder: Path, runner: Path) -> Built:
    facts = json.loads((folder / "build.json").read_text())
    libraries = [folder / f"{side}.so" for side in (HOST, *facts["working"])]
    working = {kind: facts["working"].get(kind, []) for kind in CoreKind}
    remarks = {kernel: list(map(Remark._make, found)) for kernel, found in facts["remarks"].items()}
    return Built(
        runner,
        libraries,
        working,
        facts["entry"],
        frozenset(facts["before_launches"]),
        remarks,
        facts.get("generation"),
    )


def _make_runner(compiler: Compiler, folder: Path) -> None:
    compiler.require_recent_clang(folder.parent)
    scratch = folder.parent
    flags = (*_COMMON_FLAGS, *WARNING_FLAGS, "-g", "-fPIC", "-DASCEND_SIM_CUBE_BUILD=0", f"-I{INCLUDE}")
    compiler.run(*flags, "-c", RUNNER, "-o", scratch / "runner.o", scratch=scratch)
    compiler.link("-rdynamic", scratch / "runner.o", "-ldl", "-o", folder / "runner", scratch=scratch)


class _Build:
    def __init__(self, compiler: Compiler, sources: Sources, scratch: Path) -> None:
        self._compiler = compiler
        self._sources = sources
        self._scratch = scratch
        flags = (*WARNING_FLAGS, *_PROGRAM_FLAGS, *sources.flags)
        self._preprocessor = Preprocessor(compiler, sources, flags, scratch)
        self._kernel = sources.entry  # with its template arguments
        self._entry: tuple[str, Definition] | None = None  # with the file that it is in
        self._warnings: dict[tuple[str, str], str] = {}  # of the front end, by side and file
        self._remarks: dict[str, set[Remark]] = {}
        # Tasks wait for each other, so each has a thread. The compiler limits how many really run.
        self._pool = ThreadPoolExecutor(3 * len(sources.files) + 4)

    def run(self) -> Path:
        """The folder of the build of the files as they are now."""
        preprocessor, files = self._preprocessor, self._sources.files
        with self._pool:
            self._preprocess([CoreKind.AIV] + [HOST] * (self._sources.entry is None))
            self._kernels = {file: rewrite(preprocessor.text(CoreKind.AIV, file)).kernels for file in files}
            kinds = _kinds_needed([kernel for found in self._kernels.values() for kernel in found])
            self._preprocess(kinds)
            inputs = preprocessor.lookups.fingerprints()
            are_current = self._pool.submit(preprocessor.came_from, inputs)
            folder = finished(self._scratch, preprocessor.version(), partial(self._make, kinds))
        decide = preprocessor.lookups.are_complete
        if decide and (are_current.exception() or not are_current.result()):
            inputs[files[0]] = "saved during the build"  # so these never match
        note_inputs(folder, inputs, decide=decide)
        return folder

    def _preprocess(self, sides: Sequence[str]) -> None:
        list(self._pool.map(lambda task: self._preprocessor.text(*task), product(sides, self._sources.files)))

    def _make(self, kinds: list[CoreKind], folder: Path) -> None:
        if glue := self._sources.glue:
            self._kernel = glue.entry(self._preprocessor.text(CoreKind.AIV, self._sources.files[0]))
        if self._kernel is not None:
            self._entry = _choose(self._kernel, self._kernels)
        self._hosts = [
            self._pool.submit(self._host_module, x) for x in self._sources.files if not self._entry
        ]
        modules = list(self._pool.map(self._device_modules, kinds))
        host = self._pool.submit(self._link_host, folder, modules[0] if kinds else {})
        working = dict(
            zip(kinds, self._pool.map(partial(self._link_device, folder), kinds, modules), strict=True)
        )
        before_launches = copies_before_launches([task.result() for task in self._hosts])
        host.result()
        entry = self._entry and (self._entry[1].name, self._entry[1].parameters)
        remarks = {kernel: sorted(found) for kernel, found in self._remarks.items()}
        facts = {"working": working, "entry": entry, "before_launches": before_launches, "remarks": remarks}
        (folder / "build.json").write_text(json.dumps(facts | {"generation": self._sources.generation}))

    def _path(self, side: str, file: str, suffix: str) -> Path:
        return self._scratch / f"{side}{self._sources.files.index(file)}{suffix}"

    def _translate(self, side: str, file: str, text: str, *flags: str) -> Module:
        """From standard C++ to LLVM IR that no pass has touched."""
        standard, raw = self._path(side, file, ".cpp"), self._path(side, file, ".raw.ll")
        standard.write_text(text, errors="surrogateescape")
        self._warnings[side, file] = self._compiler.run(
            *(*WARNING_FLAGS, *flags, *_TO_IR, *self._sources.flags, *_NO_PASSES),
            *(standard, "-o", raw),
            scratch=self._scratch,
        )
        return Module(raw.read_text())

    def _host_module(self, file: str) -> Module:
        text = self._preprocessor.text(HOST, file)
        try:
            return self._translate(HOST, file, rewrite(text, for_host=True).text, *_HOST_WARNINGS)
        except UsageError:
            # A device function may use what only the device's macros declare. The host never calls that one.
            if (bare := without_device_functions(text)) == text:
                raise
            return self._translate(HOST, file, rewrite(bare, for_host=True).text, *_HOST_WARNINGS)

    def _device_module(self, kind: CoreKind, file: str, added: str = "") -> Module:
        """It also has the launchers, since only here are the kernels sure to be seen."""
        text, kernels = rewrite(self._preprocessor.text(kind, file), keeps_main=not self._entry)
        text += line_directive("main") + added
        text += "".join(launcher(x.name, x.symbol) for x in kernels if x.name in self._preprocessor.named)
        if self._entry and self._entry[0] == file:
            name, symbol = self._entry[1].name, self._entry[1].symbol
            kernel = re.sub(rf"\b{name}\b(?!::)", symbol, self._kernel or name, count=1)
            kernel = f"::{kernel.removeprefix('::')}"  # it may have the name of an intrinsic
            text += f"int main() {{ return ascend_sim::LaunchOnce<{kernel}>({kernel}); }}\n"
        return self._translate(kind, file, text, *FRONT_END_FLAGS, "-Wno-unused")

    def _device_modules(self, kind: CoreKind) -> dict[int, Module]:
        """By the file's place among the sources. A file that holds only host code is left out."""
        files = self._sources.files

        def translated(units: list[int]) -> dict[int, Module]:
            made = self._pool.map(lambda unit: self._device_module(kind, files[unit]), units)
            return dict(zip(units, made, strict=True))

        modules = translated([unit for unit, file in enumerate(files) if self._kernels[file]])
        for unit, host in enumerate(task.result() for task in self._hosts):
            # A launch that the device's macros hide makes no instance of its template there.
            hidden = (x for x in host.kernels if runs_on(kind, host, x) and unit in modules)
            if added := "".join(instantiation(x) for x in hidden if x not in modules[unit].definitions):
                modules[unit] = self._device_module(kind, files[unit], added)
        if len(modules) < len(files) and lacks_definitions(list(modules.values())):
            modules |= translated([unit for unit in range(len(files)) if unit not in modules])
        return modules

    def _link_host(self, folder: Path, device_modules: dict[int, Module]) -> None:
        hosts = [task.result() for task in self._hosts]
        used = reached(hosts, [["main"]] * len(hosts))
        parts = [host_part(x, unit) + listing(x, unit, used[unit], True) for unit, x in enumerate(hosts)]
        for unit, module in device_modules.items():
            launchers = [x for x in module.definitions if x.startswith("ascend_sim_launch_") or x == "main"]
            shared = [name for name in module.kernels if not module.is_local(name)]
            # The host may see no more of a kernel than its declaration.
            absent = [x for x in launchers + shared if not any(x in host.definitions for host in hosts)]
            if roots := [name for name in absent if name != "main" or self._entry]:
                parts.append(host_part(module, unit, roots))
        paths = [self._scratch / f"{HOST}{place}.ll" for place in range(len(parts))]
        for path, part in zip(paths, parts, strict=True):
            path.write_text(part)
        self._link(folder / f"{HOST}.so", paths)

    def _link_device(self, folder: Path, kind: CoreKind, modules: dict[int, Module]) -> list[str]:
        """Returns the signatures of the kernels that give this kind of core work."""
        warnings = {unit: self._warnings[kind, self._sources.files[unit]] for unit in modules}
        checks = Instrumentation(device_parts(kind, modules), warnings, self._sources.generation)
        paths = list(self._pool.map(partial(self._optimise, kind, checks), modules))
        texts = [path.read_text() for path in paths]
        working = working_kernels(kind, texts)
        add_counting(paths)
        of_threads = prepare_threads(paths)
        for path in paths:
            forward_accesses(path, of_threads)
        follows_unset = checks.before_linking(paths)
        for kernel, found in checks.remarks_by_kernel():
            self._remarks.setdefault(kernel, set()).update(found)
        self._link(folder / f"{kind}.so", paths, *(unset.FLAGS if follows_unset else _NO_PASSES))
        return working

    def _optimise(self, kind: CoreKind, checks: Instrumentation, unit: int) -> Path:
        given, optimised = (self._path(kind, self._sources.files[unit], x) for x in (".device.ll", ".ll"))
        given.write_text(checks.before_optimiser(unit))
        flags = (*_TO_IR, *_SCALAR_ONLY, *_WHOLE_NAMES, *_WHOLE_UNROLLING, *_LONG_SEARCHES)
        self._compiler.run(*flags, given, "-o", optimised, scratch=self._scratch)
        optimised.write_text(checks.before_counting(unit, optimised.read_text()))
        return optimised

    def _link(self, library: Path, modules: list[Path], *flags: str) -> None:
        self._compiler.link(
            "-shared", "-Wl,-Bsymbolic", *_WHOLE_NAMES, *flags, *modules, "-o", library, scratch=self._scratch
        )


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
    return [CoreKind.AIV] * has_vectors + [CoreKind.AIC] * has_cubes
