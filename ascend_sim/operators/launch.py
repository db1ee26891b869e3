"""Launches an operator's kernel on its tensors, with their lists, the workspace and the tiling."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ascend_sim.cpp.building.builder import Built
from ascend_sim.cpp.running.memory import SharedMemory
from ascend_sim.cpp.single_launch import Argument, launch_once
from ascend_sim.layout.dtypes import uint8, uint64
from ascend_sim.layout.layout import round_up
from ascend_sim.layout.tensor import Tensor
from ascend_sim.operators.definition import Port, Presence
from ascend_sim.operators.operands import Operand
from ascend_sim.operators.planning import Plan
from ascend_sim.runtime.device import Stream

SYSTEM_WORKSPACE_BYTES = 16 * 2**20
# A kernel may copy a larger struct than the host has filled. On a chip that reads spare bytes.
_AFTER_TILING_BYTES = 4096


def launch_operator(
    stream: Stream,
    memory: SharedMemory,
    built: Built,
    plan: Plan,
    tensors: Mapping[str, Tensor],
    workspace: Tensor | None,
) -> None:
    """`tensors` are by their operands' names. An operand that has none is empty, or lies on the host."""
    device, pointers = stream.device, _Pointers(stream, memory, tensors)
    for port in plan.call.definition.outputs:
        for operand in plan.call.outputs[port.name] if port.initial_value else ():
            if tensor := tensors.get(operand.name):
                device.copy_to_device(tensor, np.full(tensor.shape, port.initial_value[0], tensor.dtype))
    tiling = plan.tiling.data.ljust(round_up(len(plan.tiling.data), 32) + _AFTER_TILING_BYTES, b"\0")
    addresses = [
        *((port.name, pointers.to_port(port, operands)) for port, operands in plan.call.ports()),
        ("workspace", pointers.to(workspace) + SYSTEM_WORKSPACE_BYTES if workspace else 0),
        ("tiling", pointers.to_copy_of("tiling", tiling)),
    ]
    arguments = [Argument(name, None, None, address) for name, address in addresses]
    launch_once(stream, built, memory, arguments, plan.tiling.block_dim)
    for copy in pointers.copies:
        device.release(copy.allocation)


class _Pointers:
    """Gives the kernel's addresses. What lies on the host is first copied to GM, as the runtime does."""

    def __init__(self, stream: Stream, memory: SharedMemory, tensors: Mapping[str, Tensor]) -> None:
        self._device = stream.device
        self._memory = memory
        self._tensors = tensors
        self.copies: list[Tensor] = []

    def to(self, tensor: Tensor) -> int:
        return self._memory.borrow(tensor.allocation) + tensor.address

    def to_copy_of(self, name: str, data: bytes) -> int:
        image = np.frombuffer(data, uint8)
        self.copies.append(tensor := self._device.malloc(image.size, uint8, name))
        self._device.copy_to_device(tensor, image)
        if not self._device.has_values:
            self._device.host_data[tensor.allocation] = lambda: image
        return self.to(tensor)

    def to_port(self, port: Port, operands: Sequence[Operand]) -> int:
        """A null pointer for one that is left out."""
        addresses = list(map(self._to_operand, operands))
        if port.presence is not Presence.DYNAMIC or not operands:
            return addresses[0] if addresses else 0
        # As kernel_operator_list_tensor_intf.h reads it.
        shapes = list(_shape_words(operands))
        words = np.array([8 * (1 + len(shapes)), *shapes, *addresses], uint64)
        return self.to_copy_of(f"{port.name}'s list", words.tobytes())

    def _to_operand(self, operand: Operand) -> int:
        if tensor := self._tensors.get(operand.name):
            return self.to(tensor)
        if operand.read and operand.size:
            return self.to_copy_of(operand.name, operand.read(operand).tobytes())
        return 0


def _shape_words(operands: Sequence[Operand]) -> Iterator[int]:
    for place, operand in enumerate(operands):
        yield len(operand.storage_shape) | (place or len(operands)) << 32
        yield from operand.storage_shape
