"""One call of an operator as a kernel of the simulator."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ascend_sim.cpp.program import Paths, Words
from ascend_sim.cpp.running.memory import SharedMemory
from ascend_sim.layout.dtypes import uint8
from ascend_sim.operators.call import bind_call
from ascend_sim.operators.launch import SYSTEM_WORKSPACE_BYTES, launch_operator
from ascend_sim.operators.loading import LoadedProject
from ascend_sim.operators.operands import Operand
from ascend_sim.operators.project import Project, find_project
from ascend_sim.operators.words import Named, Settings
from ascend_sim.runtime.device import Stream
from ascend_sim.runtime.kernel import Host, Kernel


@dataclass(kw_only=True)
class OperatorRun(Kernel):
    """Its fields are the options of `ascend-sim run DIR`."""

    folder: str
    op: str | None = None
    include: Paths = Paths()  # noqa: RUF009
    define: Words = Words()  # noqa: RUF009
    cxxflag: Words = Words()  # noqa: RUF009
    input: Named = field(default_factory=Named)
    shape: Named = field(default_factory=Named)
    attr: Settings = field(default_factory=Settings)
    tiling: Settings = field(default_factory=Settings)  # in place of what the tiling function gives
    any_soc: bool = False
    reference: Callable[..., Any] | None = None  # type: ignore[misc]

    name = "an operator"
    is_cpp = True

    def setup(self, host: Host) -> None:
        project = Project(find_project(self.folder, self.op), self.include, self.define, self.cxxflag)
        loaded = LoadedProject.of(project, host.soc)
        definition = loaded.declarations.operator(self.op)
        if not self.any_soc:
            loaded.require_chip(definition)
        self.name = definition.name  # type: ignore[misc]
        plan = loaded.plan(bind_call(definition, self.input, self.shape, self.attr))
        blocks = host.asked_cores or plan.tiling.block_dim
        self._plan = plan._replace(tiling=replace(plan.tiling.changed(self.tiling), block_dim=blocks))
        self._declare(host)
        self._built = loaded.kernel(self._plan)

    def _declare(self, host: Host) -> None:
        """An empty tensor has no bytes, and the kernel gets a null pointer for it."""
        call = self._plan.call
        self._inputs = {
            x.name: host.input(x.name, x.layout, x.dtype, draw=x.read and partial(_given, x))
            for x in call.input_operands
            if x.size
        }
        self._outputs = {
            x.name: host.output(x.name, x.layout, x.dtype, over=self._inputs.get(x.name))
            for operands in call.outputs.values()
            for x in operands
            if x.size
        }
        if not call.outputs:  # then it can only work in place
            for name, tensor in self._inputs.items():
                host.output(name, tensor.layout, tensor.dtype, over=tensor)
        # The kernel's pointer lies past the system's share, even if the tiling has not counted that.
        size = self._plan.tiling.workspace_bytes
        self._workspace = (
            host.workspace("workspace", max(size, SYSTEM_WORKSPACE_BYTES), uint8) if size else None
        )

    def launch(self, stream: Stream) -> None:
        with closing(SharedMemory(stream.device)) as memory:
            tensors = self._inputs | self._outputs
            launch_operator(stream, memory, self._built, self._plan, tensors, self._workspace)

    def details(self, outputs: object) -> dict[str, Any]:
        return {"operator": self._plan.facts()}


def _given(operand: Operand, _: object, shape: tuple[int, ...]) -> np.ndarray:
    assert operand.read
    return np.array(operand.read(operand)).reshape(shape)
