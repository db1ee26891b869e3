"""`operator`: from an operator project to something that runs on arrays."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ascend_sim.analysis.result import Result
from ascend_sim.common.files import PathLike
from ascend_sim.cpp.program import Paths, Words
from ascend_sim.hardware.catalog import SocLike, load_soc
from ascend_sim.operators.loading import LoadedProject
from ascend_sim.operators.project import Project, find_project
from ascend_sim.operators.run import OperatorRun
from ascend_sim.runner import run


def operator(
    folder: PathLike,
    op: str | None = None,
    *,
    include: PathLike | Iterable[PathLike] = (),
    define: Mapping[str, Any] | Iterable[str] = (),
    cxxflag: str | Iterable[str] = (),
    soc: SocLike = None,
) -> "Operator":
    """Build the host part of an operator project, and read its OpDef. A compile error raises UsageError.

    `op` names the operator, if the folder has several. `cxxflag` has further flags for the compiler.
    """
    project = Project(
        find_project(os.fspath(folder), op), Paths.parse(include), Words.parse(define), Words.parse(cxxflag)
    )
    return Operator(LoadedProject.of(project, load_soc(soc)), op)


class Operator:
    """An operator. `name`, `inputs`, `outputs` and `attributes` are as its OpDef has them."""

    def __init__(self, loaded: LoadedProject, op: str | None) -> None:
        definition = loaded.declarations.operator(op)
        self._loaded = loaded
        self.name = definition.name
        self.inputs = [port.name for port in definition.inputs]
        self.outputs = [port.name for port in definition.outputs]
        self.attributes = [attribute.name for attribute in definition.attributes]

    def __repr__(self) -> str:
        return (
            f"<operator {self.name}({', '.join(self.inputs + self.attributes)}) → {', '.join(self.outputs)}>"
        )

    def run(self, /, reference: Callable[..., Any] | None = None, **options: Any) -> Result:
        """Run its tiling and its kernel, on inputs and attributes that are given by name.

        An input is an array, a file, "TYPE:SHAPE" for random values, or a list of those.
        `shape` describes outputs that no InferShape gives, as {"y": "fp16:8x256"}, and `tiling` replaces
        fields of the tiling. `reference` gets the inputs by name, and returns a dict of the wanted outputs;
        or give `expect`. The other options are those of `ascend_sim.run`.
        """
        project = self._loaded.project
        own: dict[str, Any] = {
            "input": {name: options.pop(name) for name in self.inputs if name in options},
            "attr": {name: options.pop(name) for name in self.attributes if name in options},
            "include": project.include,
            "define": project.define,
            "cxxflag": project.flags,
            "soc": self._loaded.soc,
        }
        return run(
            OperatorRun, folder=str(project.folder), op=self.name, reference=reference, **own | options
        )

    __call__ = run
