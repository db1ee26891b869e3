"""Saves a search's results as they arrive, one JSON object a line, so that it can resume.

A result's key covers the simulator's source, the kernel's, every SoC constant and every argument.
One from another model or SoC file therefore never matches. Which files a C++ program is made of is known
only once it is built, so its result lists them, as `sources`, each with the digest that it must still have.
"""

import hashlib
import inspect
import json
import os
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import PathLike, cache_folder
from ascend_sim.common.sites import Location
from ascend_sim.cpp.building.compiler import Compiler
from ascend_sim.jobs.job import Job
from ascend_sim.operators.host_build import own_digest
from ascend_sim.runtime.kernel import Kernel

_HEADER = {"ascend_sim_sweep": 1}


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@cache
def model_fingerprint() -> str:
    folders = [Path(import_module(name).__path__[0]) for name in ("ascend_sim", "ascend_sim.kernels")]
    return digest(
        sorted(
            {
                digest(path.read_bytes())
                for folder in folders
                for path in folder.rglob("*.[ph]*")
                if path.suffix in (".py", ".h")
            }
            - {digest(b"")}
        )
    )


def user_modules(kernel: Callable[..., Any]) -> list[ModuleType]:
    """A kernel's or a function's own file, and those loaded from beside it."""
    file = getattr(sys.modules.get(kernel.__module__), "__file__", None)
    if not file or kernel.__module__.startswith("ascend_sim."):
        return []
    files = {module: getattr(module, "__file__", None) or "" for module in list(sys.modules.values())}
    folder = os.path.dirname(file) + os.sep
    return [
        m
        for m, at in files.items()
        if at == file or (at.startswith(folder) and at.endswith(".py") and Location(at, 1).is_users)
    ]


def kernel_fingerprint(kernel: type[Kernel]) -> str:
    """A class from a notebook has no file, so its methods' code stands in."""
    if kernel.is_cpp:
        return digest(model_fingerprint(), Compiler().identity, own_digest(), os.getcwd())
    sources = sorted(Path(str(module.__file__)).read_bytes() for module in user_modules(kernel))
    members = [
        (name, value) for base in kernel.__mro__[:-1] for name, value in vars(base).items() if name[0] != "_"
    ]
    code = [
        (name, _code(value.__code__) if inspect.isfunction(value) else _plain(value))
        for name, value in members
    ]
    return digest(model_fingerprint(), kernel.__qualname__, sources, code)


def function_fingerprint(function: Callable[..., Any]) -> str:
    if not inspect.isfunction(function):
        return repr(function)
    sources = sorted(Path(str(module.__file__)).read_bytes() for module in user_modules(function))
    captured = [_plain(cell.cell_contents) for cell in function.__closure__ or ()]
    return digest(sources, _code(function.__code__), captured, _plain(function.__defaults__))


def _code(code: Any) -> object:
    return (
        (code.co_code, code.co_names, [_code(c) for c in code.co_consts])
        if inspect.iscode(code)
        else _plain(code)
    )


def _plain(value: object) -> str:
    """Without the addresses and set orders that change from process to process."""
    text = repr(sorted(map(repr, value)) if isinstance(value, frozenset) else value)
    return "" if " at 0x" in text else text


def key_of(job: Job, fingerprint: str) -> str:
    return digest(
        fingerprint,
        job.soc.constants(),
        sorted(job.arguments.items()),
        job.cores,
        job.l2,
        job.seed,
        job.auto_sync,
        job.standard,
        job.special_values,
    )


def default_path(request: str) -> Path:
    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make {folder}: {error.strerror}; name a journal file") from None
    return folder / f"sweep-{request}.jsonl"


class Journal:
    def __init__(self, path: PathLike) -> None:
        try:
            self._file = Path(path).open("a+b")  # noqa: SIM115
        except OSError as error:
            raise UsageError(f"cannot write {path}: {error.strerror}") from None
        self._file.seek(0)
        lines = [_parsed(line) for line in self._file]
        if lines and lines[0] != _HEADER:
            self._file.close()
            raise UsageError(f"{path} is not a sweep journal that this release can read")
        self.results: dict[str, dict[str, Any]] = {
            line["key"]: line["result"] for line in lines if "key" in line
        }
        if not lines:
            self._append(_HEADER)
        elif not lines[-1]:
            self._file.write(b"\n")  # a kill cut the last line short

    def add(self, key: str, result: dict[str, Any]) -> None:
        self.results[key] = result
        self._append({"key": key, "result": result})

    def close(self) -> None:
        self._file.close()

    def _append(self, record: dict[str, Any]) -> None:
        self._file.write(json.dumps(record).encode() + b"\n")
        self._file.flush()


def _parsed(line: bytes) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except ValueError:
        return {}
    return record if isinstance(record, dict) and line.endswith(b"\n") else {}
