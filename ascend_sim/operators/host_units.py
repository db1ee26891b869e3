"""Preprocesses and compiles one file of a host part. Objects are kept by their text, for all projects."""

import os
import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Lock

from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import replacing
from ascend_sim.cpp.building import builder, lookups
from ascend_sim.cpp.building.cache import cached, digest
from ascend_sim.cpp.building.compiler import OWN_CODE, Compiler
from ascend_sim.operators import host_headers
from ascend_sim.operators.host_sources import Library
from ascend_sim.operators.project import Project

# A tiling runs once, so it is not optimised. It is written for g++, which allows more than clang does.
_FLAGS = (
    *("-std=gnu++17", "-O0", "-UNDEBUG", "-fPIC", "-fsigned-char", "-fno-sanitize=all", "-fwrapv"),
    *("-gline-tables-only", "-fdebug-info-for-profiling", "-fno-omit-frame-pointer", "-fno-strict-return"),
    *("-ftrivial-auto-var-init=zero", "-Wno-c++11-narrowing", "-Wno-gnu-line-marker", "-Wno-date-time"),
    "-DASCEND_SIM_CUBE_BUILD=0",
)
# Clang clears an array whose length is a variable only if the braces are empty.
_CLEARED_ARRAY = re.compile(
    r"(\b(?:u?int\d*(?:_t)?|size_t|long|float|double|bool) +\w+\[[^]\n]+\] *=? *\{) *0 *\}"
)
_SIZE_OF_TILING = re.compile(r"->SetDataSize\( *sizeof *\(([\w:*]+)\) *\)")
_END_OF_PRELUDE = "struct AscendSimEndOfPrelude;\n"
_DEPENDENCY = re.compile(r"(?:\\.|[^\s\\])+")


def after_prelude(text: str) -> str:
    return text.rpartition(_END_OF_PRELUDE)[2]


class Units:
    def __init__(self, compiler: Compiler, project: Project, library: Library, scratch: Path) -> None:
        self._compiler = compiler
        self._library = library
        self._scratch = scratch
        self._flags = (*builder.WARNING_FLAGS, *_FLAGS, *project.flags)
        self._stand_ins = scratch.joinpath(*["found"] * 8)  # deep, for names that begin with ../
        self._stand_ins.mkdir(parents=True)
        self._one_at_a_time = Lock()
        # A project may bring headers of the same names as ours, written for its own code.
        own = (project.folder / "op_host", project.folder / "op_kernel", project.folder, *project.include)
        folders = (*own, scratch, *host_headers.FOLDERS, self._stand_ins)
        self._search = (*(f"-D{macro}" for macro in project.define), *(f"-I{path}" for path in folders))
        self.lookups = lookups.Lookups([OWN_CODE, str(scratch), *compiler.own_folders], project.define)
        host_headers.write_generated_headers(scratch, project.generation)
        (scratch / "prelude.h").write_text(
            f'#include "ascend_sim/operator/host_prelude.h"\n{_END_OF_PRELUDE}'
        )

    def text(self, source: Path) -> str:
        """A header that no -I folder has gets a file that stands in for it, and then all is read again."""
        listing, tried = self._scratch / f"{digest(source)}.d", set[str]()
        lenient = (
            "-Xclang=-MG",
            "-MD",
            "-MT",
            "unit",
            "-MF",
            str(listing),
        )  # it lists those that are missing
        with suppress(UsageError):  # which the strict run explains better
            while True:
                output, remarks = self._preprocess(source, *lenient)
                names = (re.sub(r"\\(.)", r"\1", x) for x in _DEPENDENCY.findall(listing.read_text())[1:])
                if not (missing := {name for name in names if not os.path.isabs(name)}):
                    return self._noted(output, remarks)
                if missing <= tried:
                    break
                for name in missing - tried:
                    self._provide(name)
                tried |= missing
        return self._noted(*self._preprocess(source))

    def text_again(self, source: Path) -> str:
        return self._cleaned(self._preprocess(source)[0])

    def object_of(self, text: str) -> Path:
        """The prelude is most of each text, so it is compiled once."""
        prelude, _, rest = text.rpartition(_END_OF_PRELUDE)
        rest = _SIZE_OF_TILING.sub(r"->template SetDataSizeOf<__typeof__(\1)>()", rest)
        rest = _CLEARED_ARRAY.sub(r"\1}", rest)
        request = digest(self._compiler.identity, self._flags, prelude, rest)
        return cached(request, partial(self._compile, prelude, rest)) / "unit.o"

    def _compile(self, prelude: str, rest: str, folder: Path) -> None:
        flags: list[str | Path] = [*self._flags]
        if prelude:
            with self._one_at_a_time:
                request = digest(self._compiler.identity, self._flags, prelude, "prelude")
                header = cached(request, partial(self._precompile, prelude)) / "prelude.pch"
            flags += ["-Xclang=-fno-validate-pch", "-Xclang=-include-pch", f"-Xclang={header}"]
            rest = '# 1 "prelude.h" 1\n' * 2 + rest  # it begins inside files, and then leaves them
        source = folder.with_name("unit.cpp")
        source.write_text(rest, errors="surrogateescape")
        flags += ["-MD", "-MF", folder.with_name("unit.d")]  # or zig would look for the prelude's source
        self._compiler.run(*flags, "-c", source, "-o", folder / "unit.o", scratch=folder.parent)

    def _precompile(self, prelude: str, folder: Path) -> None:
        source = folder.with_name("prelude.cpp")
        source.write_text(prelude, errors="surrogateescape")
        flags = ("-Xclang=-emit-pch", "-Xclang=-fmodules-embed-all-files", "-fpch-instantiate-templates")
        self._compiler.run(
            *self._flags, *flags, "-S", source, "-o", folder / "prelude.pch", scratch=folder.parent
        )

    def _provide(self, name: str) -> None:
        path, found = Path(os.path.normpath(self._stand_ins / name)), self._library.header(name)
        text = host_headers.including(found) if found else host_headers.stand_in(name)
        if text is not None and path.is_relative_to(self._scratch / "found"):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as draft:
                draft.write_text(text, errors="surrogateescape")

    def _preprocess(self, source: Path, *flags: str) -> tuple[str, str]:
        """Its output, and its standard error."""
        unit = self._scratch / "unit.cpp"  # through a file of our own, since the compiler does not know .asc
        unit.touch()
        output = self._scratch / f"{digest(source)}.ii"
        remarks = self._compiler.run(
            *(*self._flags, *lookups.FLAGS, *self._search, *flags),
            *("-include", self._scratch / "prelude.h", "-include", source, "-E", unit, "-o", output),
            scratch=self._scratch,
        )
        return output.read_text(errors="surrogateescape"), remarks

    def _noted(self, output: str, remarks: str) -> str:
        self.lookups.add(output, remarks)
        return self._cleaned(output)

    def _cleaned(self, output: str) -> str:
        """The scratch folder has a new name each time."""
        return lookups.REPEATED_INCLUDE.sub("", output).replace(str(self._scratch), f"{OWN_CODE}.scratch")
