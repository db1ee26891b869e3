"""`compile`: from a C++ file to a kernel that launches on NumPy arrays."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ascend_sim.analysis.result import Result
from ascend_sim.arch.catalog import SocLike, load_soc
from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import PathLike
from ascend_sim.cpp.building.builder import Built, Sources, build
from ascend_sim.cpp.program import Paths, Words
from ascend_sim.cpp.single_launch import SingleLaunch, input_arrays
from ascend_sim.runner import run


def compile(
    files: PathLike | Iterable[PathLike],
    kernel: str = "",
    *,
    include: PathLike | Iterable[PathLike] = (),
    define: Mapping[str, Any] | Iterable[str] = (),
    soc: SocLike = None,
) -> "CompiledKernel":
    """Build a `__global__` function for launching from Python. The file needs no `main`, and may have one.

    `kernel` is its C++ name, with any template arguments; leave it out if there is only one.
    It runs on `soc`, or on any other chip of that one's generation. A compile error raises UsageError.
    """
    chip = load_soc(soc)
    sources = Sources(
        Paths.parse(files), Paths.parse(include), Words.parse(define), kernel, generation=chip.generation
    )
    return CompiledKernel(build(sources), soc)


class CompiledKernel:
    """A built C++ kernel. `name` and `parameters` are as its source has them."""

    def __init__(self, built: Built, soc: SocLike = None) -> None:
        assert built.entry
        self._built, self._soc = built, soc
        self.name, self.parameters = built.entry

    def __repr__(self) -> str:
        return f"<C++ kernel {self.name}({', '.join(self.parameters)})>"

    def run(self, /, *args: Any, reference: Callable[..., Any] | None = None, **options: Any) -> Result:
        """Launch it once, on `cores` blocks (by default one), with its arguments by position or by name.

        A pointer takes an array, an `Output`, a `Workspace` or None, and a struct takes its bytes.
        `reference` gets the arrays by name, and returns a dict of the wanted outputs; or give `expect`.
        The other options are those of `ascend_sim.run`.
        """
        arguments = dict(zip(self.parameters, args, strict=False))
        named = [name for name in self.parameters[len(args) :] if name in options]
        arguments |= {name: options.pop(name) for name in named}
        if len(args) > len(self.parameters) or len(arguments) < len(self.parameters):
            given = len(args) + len(named)
            raise UsageError(
                f"{self.name} takes {', '.join(self.parameters) or 'nothing'}, and is given {given}"
            )
        launch = SingleLaunch(
            built=self._built, kernel_name=self.name, arguments=arguments, reference=reference
        )
        options.setdefault("soc", self._soc)
        return run(launch, inputs=input_arrays(arguments), **options)

    __call__ = run
