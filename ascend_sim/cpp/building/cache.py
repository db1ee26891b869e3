"""Keeps builds by the content of what went into them."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import cache_folder

_INPUTS = "inputs.json"


def digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def file_digest(path: str | Path) -> str | None:
    """None for a file that is not there, which a build may also depend on."""
    try:
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:24]
    except OSError:
        return None


def inputs_of(folder: Path) -> dict[str, str | None]:
    """The digest of each file that a finished build depended on."""
    return json.loads((folder / _INPUTS).read_text())


def are_unchanged(inputs: Mapping[str, str | None]) -> bool:
    """Whether the files still have these digests."""
    return all(file_digest(path) == known for path, known in inputs.items())


def cached(request: str, make: Callable[[Path], Iterable[str]]) -> Path:
    """The folder that `make` filled for this request. `make` returns the files that it depended on.

    A folder takes its name only once it is whole, so builds may be interrupted, or run side by side.
    """
    home = cache_folder() / "cpp" / request
    for inputs in home.glob(f"[!.]*/{_INPUTS}"):
        if are_unchanged(inputs_of(inputs.parent)):
            return inputs.parent
    try:
        home.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".", dir=home)
    except OSError as error:
        raise UsageError(
            f"cannot keep builds in {home.parent}: {error.strerror}; set XDG_CACHE_HOME"
        ) from None
    with scratch:
        draft = Path(scratch.name) / "draft"
        draft.mkdir()
        depended_on = {path: file_digest(path) for path in sorted(make(draft))}
        (draft / _INPUTS).write_text(json.dumps(depended_on))
        finished = home / digest(depended_on)
        with suppress(OSError):  # another process has finished the same build
            os.rename(draft, finished)
    return finished
