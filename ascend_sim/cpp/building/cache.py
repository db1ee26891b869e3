"""Keeps builds by the content of what went into them.

A request's folder holds a build for each version of its preprocessed text. Beside a build lie the
fingerprints of the files that last gave that text, so that it can be found without the compiler.
"""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import cache_folder, replacing

_INPUTS = "inputs.json"
_WHOLE = "whole"

Inputs = dict[str, str | None]  # a fingerprint for each path


def digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def file_digest(path: str | Path) -> str | None:
    """None for a file that is not there, which a build may also depend on.

    A path that ends in `/*` or `/*/NAME` stands for the names that match it.
    """
    folder, star, rest = str(path).rpartition("/*")
    if star and rest[:1] in ("", "/") and not os.path.lexists(path):
        return digest(sorted(map(str, Path(folder or "/").glob(f"*{rest}"))))
    try:
        with open(path, "rb") as file:
            return hashlib.sha256(file.read()).hexdigest()[:24]
    except IsADirectoryError:
        return "a folder"
    except OSError:
        return None


def inputs_of(folder: Path) -> Inputs:
    """What a finished build depended on."""
    return json.loads((folder / _INPUTS).read_text())["files"]


def note_inputs(folder: Path, inputs: Inputs, *, decide: bool) -> None:
    """They `decide` the build if nothing else, such as the date, can change its text."""
    with replacing(folder / _INPUTS) as draft:
        draft.write_text(json.dumps({"decide": decide, "files": inputs}))


def are_unchanged(inputs: Mapping[str, str | None]) -> bool:
    """Whether the files still have these digests."""
    return all(file_digest(path) == known for path, known in inputs.items())


def find(request: str) -> Path | None:
    """The build whose inputs are as they were."""
    for path in _home(request).glob(f"[!.]*/{_INPUTS}"):
        noted = json.loads(path.read_text())
        if noted["decide"] and are_unchanged(noted["files"]):
            return path.parent
    return None


@contextmanager
def scratch_for(request: str) -> Iterator[Path]:
    home = _home(request)
    try:
        home.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".", dir=home)
    except OSError as error:
        raise UsageError(
            f"cannot keep builds in {home.parent}: {error.strerror}; set XDG_CACHE_HOME"
        ) from None
    with scratch:
        yield Path(scratch.name)


def finished(scratch: Path, version: str, make: Callable[[Path], None]) -> Path:
    """The folder that `make` fills for this version of the request, unless it has done so before.

    A folder takes its name only once it is whole, so builds may be interrupted, or run side by side.
    """
    folder, draft = scratch.with_name(version), scratch / "draft"
    if not folder.exists():
        draft.mkdir()
        make(draft)
        with suppress(OSError):  # another process has finished the same build
            os.rename(draft, folder)
    return folder


def cached(request: str, make: Callable[[Path], None]) -> Path:
    """For a request that says all that goes into its build."""
    if not (folder := _home(request) / _WHOLE).exists():
        with scratch_for(request) as scratch:
            finished(scratch, _WHOLE, make)
    return folder


def _home(request: str) -> Path:
    return cache_folder() / "cpp" / request
