"""Finds a kernel by its built-in name or in a user's file."""

import linecache
import os
import sys
from collections.abc import Mapping
from functools import lru_cache
from importlib import import_module
from io import StringIO
from pathlib import Path
from types import ModuleType

from ascend_sim.common.errors import UsageError, suggestion
from ascend_sim.common.files import PathLike, read_text
from ascend_sim.common.sites import where_raised
from ascend_sim.cpp.words import is_source
from ascend_sim.runtime.kernel import Kernel

BUILT_IN = (
    "optimized_matmul",
    "quant_optimized_matmul",
    "strided_batched_matmul",
    "matrix_inverse",
    "acl_gemm",
    "basic_matmul",
    "basic_matmul_preload_zn",
    "splitk_matmul",
    "matmul_add",
    "quant_matmul",
    "vector_add",
    "flash_attention",
    "grouped_matmul",
    "streamk_matmul",
    "w8a16_matmul",
    "rms_norm",
)

KernelLike = PathLike | type[Kernel] | Kernel


def kernel_names() -> list[str]:
    """The built-in kernels."""
    return list(BUILT_IN)


def is_project(spec: object) -> bool:
    """Whether it names a folder. One that has a built-in kernel's name is written with a slash."""
    is_built_in = isinstance(spec, str) and _normalised(spec) in BUILT_IN
    return isinstance(spec, str | os.PathLike) and not is_built_in and os.path.isdir(spec)


def _normalised(name: str) -> str:
    return name.strip().lower().replace("-", "_")


def find_kernel(spec: PathLike | type[Kernel]) -> type[Kernel]:
    """`spec` is a built-in name, "file.py", "file.py:ClassName", a C++ file, a folder or a class."""
    if isinstance(spec, type):
        return spec
    if is_source(spec):
        return program_type({})
    if is_project(spec):
        from ascend_sim.operators.run import OperatorRun

        return OperatorRun
    text = os.fspath(spec)
    if (located := split_file_spec(text)) is not None:
        path, wanted = located
        return _pick(load_source(os.path.abspath(path), read_text(path)), wanted, path)
    name = _normalised(text)
    if name not in BUILT_IN:
        hint = suggestion(name, BUILT_IN)
        raise UsageError(
            f"unknown kernel {text!r}{hint}; give a .py, .cpp or .asc file, an operator's folder, "
            f"or one of {', '.join(BUILT_IN)}"
        )
    package = "acl" if name == "acl_gemm" else "kernels"
    return _pick(import_module(f"ascend_sim.{package}.{name}"), "", name)


def program_type(options: Mapping[str, object]) -> type[Kernel]:
    """What runs C++ files with these options."""
    if options.get("operator"):
        from ascend_sim.operators.aclnn.program import OperatorProgram

        return OperatorProgram
    from ascend_sim.cpp.program import Program

    return Program


def split_file_spec(text: str) -> tuple[str, str] | None:
    if text.endswith(".py"):
        return text, ""
    path, _, wanted = text.rpartition(":")
    return (path, wanted) if path.endswith(".py") else None


@lru_cache(maxsize=32)
def load_source(path: str, source: str) -> ModuleType:
    """Run a user's file as a module. As for a script, the files beside it can be imported."""
    module = ModuleType(f"_ascend_sim_kernel_{Path(path).stem}")
    module.__file__ = path
    sys.modules[module.__name__] = module
    # Reports show the lines that ran, as they were decoded.
    linecache.cache[path] = (len(source), None, StringIO(source).readlines(), path)
    if os.path.dirname(path) not in sys.path:
        sys.path.append(os.path.dirname(path))
    try:
        exec(compile(source, path, "exec"), vars(module))
    except SyntaxError as error:
        raise UsageError(f"{error.filename}:{error.lineno}: {error.msg}") from None
    except Exception as error:
        raise UsageError(f"{where_raised(error)}: {type(error).__name__}: {error}") from None
    return module


def _pick(module: ModuleType, wanted: str, source: str) -> type[Kernel]:
    kernels = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Kernel) and value.__module__ == module.__name__
    ]
    if wanted:
        chosen = [kernel for kernel in kernels if wanted in (kernel.__name__, kernel.name)]
    else:
        chosen = [kernel for kernel in kernels if not any(kernel in other.__bases__ for other in kernels)]
    if len(chosen) == 1:
        return chosen[0]
    if not kernels:
        raise UsageError(f"{source} defines no subclass of ascend_sim.lang.Kernel")
    raise UsageError(
        f"choose a kernel as {source}:NAME, from {', '.join(kernel.__name__ for kernel in kernels)}"
    )
