"""One call of an operator as a kernel of the simulator."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ascend_sim.cpp.program import Paths, Words
from ascend_sim.cpp.running.memory import SharedMemory
from ascend_sim.cpp.single_launch import Argument, launch_once
from ascend_sim.layout.dtypes import uint8
from ascend_sim.layout.tensor import Tensor
from ascend_sim.operators.call import bind_call
from ascend_sim.operators.definition import Port, Presence
from ascend_sim.operators.launch import SYSTEM_WORKSPACE_BYTES, list_image, tiling_image, workspace_size
from ascend_sim.operators.loading import LoadedProject
from ascend_sim.operators.operands import Operand
from ascend_sim.operators.project import Project, find_project
from ascend_sim.operators.words import Named, Settings
from ascend_sim.runtime.device import Device, Stream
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
        self._plan = loaded.plan(bind_call(definition, self.input, self.shape, self.attr))
        self._tiling = self._plan.tiling.changed(self.tiling)
        self._blocks = host.asked_cores or self._tiling.block_dim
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
        size = workspace_size(self._tiling)
        self._workspace = host.workspace("workspace", size, uint8) if size else None

    def launch(self, stream: Stream) -> None:
        device, call = stream.device, self._plan.call
        for port in call.definition.outputs:
            for operand in call.outputs[port.name] * bool(port.initial_value):
                if tensor := self._outputs.get(operand.name):
                    device.copy_to_device(tensor, np.full(tensor.shape, port.initial_value[0], tensor.dtype))
        with closing(SharedMemory(device)) as memory:
            launch_once(stream, self._built, memory, list(self._arguments(device, memory)), self._blocks)

    def _arguments(self, device: Device, memory: SharedMemory) -> Iterator[Argument]:
        def address_of(tensor: Tensor | None) -> int:
            return memory.borrow(tensor.allocation) if tensor else 0

        def argument(port: Port, operands: list[Operand], tensors: dict[str, Tensor]) -> Argument:
            addresses = [address_of(tensors.get(operand.name)) for operand in operands]
            if port.presence is Presence.DYNAMIC and operands:
                addresses = [
                    address_of(_stored(device, f"{port.name}'s list", list_image(operands, addresses)))
                ]
            return Argument(port.name, None, None, addresses[0] if addresses else 0)

        call = self._plan.call
        yield from (argument(x, call.inputs[x.name], self._inputs) for x in call.definition.inputs)
        yield from (argument(x, call.outputs[x.name], self._outputs) for x in call.definition.outputs)
        workspace = address_of(self._workspace)
        yield Argument("workspace", None, None, workspace and workspace + SYSTEM_WORKSPACE_BYTES)
        yield Argument(
            "tiling", None, None, address_of(_stored(device, "tiling", tiling_image(self._tiling)))
        )

    def details(self, outputs: object) -> dict[str, Any]:
        tiling = self._tiling
        facts = {"name": self.name, "tiling_key": tiling.key, "block_dim": self._blocks}
        return {
            "operator": facts
            | {"workspace_bytes": tiling.workspace_bytes, "tiling": tiling.values(), "log": self._plan.log}
        }


def _given(operand: Operand, _: object, shape: tuple[int, ...]) -> np.ndarray:
    assert operand.read
    return np.array(operand.read(operand)).reshape(shape)


def _stored(device: Device, name: str, image: np.ndarray) -> Tensor:
    tensor = device.malloc(image.size, uint8, name)
    device.copy_to_device(tensor, image)
    if not device.has_values:
        device.host_data[tensor.allocation] = lambda: image
    return tensor
