"""A built program as one file that users' scripts can call: a line of shell, and then a zip archive."""

import shlex
import sys
import zipfile
from functools import partial
from pathlib import Path

from ascend_sim.arch import DEFAULT_GENERATION, generation_named, generation_names
from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import PathLike, replacing
from ascend_sim.common.waivers import waivers_in
from ascend_sim.cpp.building.builder import Built, own_digest, read_build
from ascend_sim.cpp.building.cache import cached, digest, file_digest, inputs_of


def write_executable(built: Built, source: str, path: PathLike) -> None:
    """It runs with this installation of the simulator, and needs neither the sources nor a compiler."""
    waivers = [f"--allow={waiver}" for waiver in waivers_in(inputs_of(built.libraries[0].parent))]
    command = shlex.join([sys.executable, "-P", "-m", "ascend_sim", "run", source, *waivers])
    script = f'#!/bin/sh\nexec {command} --built "$0" $ASCEND_SIM_OPTIONS -- "$@"\n'
    with replacing(path) as draft:
        draft.write_text(script, errors="surrogateescape")
        with zipfile.ZipFile(draft, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.comment = _version(built.generation or DEFAULT_GENERATION)
            for file in (built.runner, *built.libraries, built.libraries[0].with_name("build.json")):
                archive.write(file, file.name)
        draft.chmod(0o755)


def read_executable(path: str) -> Built:
    with zipfile.ZipFile(path) as archive:
        if archive.comment not in (
            _version(each) for each in generation_names() if generation_named(each).cpp
        ):
            raise UsageError(f"{path} was built by another version of ascend-sim; build it again")
        folder = cached(digest(file_digest(path)), partial(_unpack, archive))
    return read_build(folder, folder / "runner")


def _version(generation: str) -> bytes:
    return own_digest(generation).encode()


def _unpack(archive: zipfile.ZipFile, folder: Path) -> None:
    archive.extractall(folder)
    (folder / "runner").chmod(0o755)
