"""Launches an operator's kernel on its tensors, with their lists, the workspace and the tiling."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod

import numpy as np

from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.building.builder import Built
from ascend_sim.cpp.running.memory import SharedMemory
from ascend_sim.cpp.single_launch import Argument, launch_once
from ascend_sim.layout.dtypes import uint8, uint64
from ascend_sim.layout.layout import round_up
from ascend_sim.layout.tensor import Tensor
from ascend_sim.operators.data_types import code_of
from ascend_sim.operators.definition import Port, Presence
from ascend_sim.operators.operands import Operand
from ascend_sim.operators.planning import Plan
from ascend_sim.operators.platform_facts import operator_code
from ascend_sim.runtime.device import Stream

SYSTEM_WORKSPACE_BYTES = 16 * 2**20
# A kernel may copy a larger struct than the host has filled. On a chip that reads spare bytes.
_AFTER_TILING_BYTES = 4096
_UNWRITTEN = np.full(9, 2**64 - 1, uint64)  # the room for a computed shape: its rank, and eight sizes


def launch_operator(
    stream: Stream,
    memory: SharedMemory,
    built: Built,
    plan: Plan,
    tensors: Mapping[str, Tensor],
    workspace: Tensor | None,
) -> dict[str, tuple[int, ...]]:
    """`tensors` are by their operands' names. An operand that has none is empty, or lies on the host.

    It returns the shapes that the kernel has computed, if it ended and has values.
    """
    device, pointers = stream.device, _Pointers(stream, memory, tensors)
    for port in plan.call.definition.outputs:
        for operand in plan.call.outputs[port.name] if port.initial_value and plan.fills_outputs else ():
            if tensor := tensors.get(operand.name):
                by_type = dict(zip(port.types, port.initial_value, strict=False))
                value = by_type.get(code_of(tensor.dtype), port.initial_value[0])
                device.copy_to_device(tensor, np.full(tensor.shape, value, tensor.dtype))
    computed, shapes = plan.call.computed_outputs, None
    if plan.call.definition.computes_shapes:
        shapes = pointers.copy_of("shapes", _UNWRITTEN.tobytes() * max(len(computed), 1))
    if not workspace and operator_code(device.soc).always_has_workspace:
        pointers.copies.append(workspace := device.malloc(SYSTEM_WORKSPACE_BYTES, uint8, "workspace"))
    tiling = plan.tiling.data.ljust(round_up(len(plan.tiling.data), 32) + _AFTER_TILING_BYTES, b"\0")
    addresses = [
        *((port.name, pointers.to_port(port, operands)) for port, operands in plan.call.ports()),
        *([("shapes", pointers.to(shapes))] if shapes else []),
        ("workspace", pointers.to(workspace) + SYSTEM_WORKSPACE_BYTES if workspace else 0),
        ("tiling", pointers.to_copy_of("tiling", tiling)),
    ]
    arguments = [Argument(name, None, None, address) for name, address in addresses]
    launch_once(stream, built, memory, arguments, plan.tiling.block_dim, plan.tiling.ub_bytes)
    rows: list[list[int]] = []
    if shapes and device.has_values and device.launches[-1].completed:
        rows = device.copy_to_host(shapes).view(uint64).reshape(-1, _UNWRITTEN.size).tolist()
    for copy in pointers.copies:
        device.release(copy.allocation)
    return {x.name: _computed_shape(x, row) for x, row in zip(computed, rows, strict=False)}


def _computed_shape(output: Operand, words: list[int]) -> tuple[int, ...]:
    """Bit 31 of the rank only says that the sizes have 64 bits."""
    rank = words[0] & 0x7FFFFFFF
    if rank >= len(words) or _UNWRITTEN[0] in words[: rank + 1]:
        raise UsageError(
            f"'{output.name}' has OutputShapeDependOnCompute, and the kernel writes no shape for it"
        )
    if prod(shape := tuple(words[1 : rank + 1])) > output.size:
        raise UsageError(
            f"the kernel gives '{output.name}' the shape {shape}, and it has room for {output.shape}"
        )
    return shape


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
        return self.to(self.copy_of(name, data))

    def copy_of(self, name: str, data: bytes) -> Tensor:
        image = np.frombuffer(data, uint8)
        self.copies.append(tensor := self._device.malloc(image.size, uint8, name))
        self._device.copy_to_device(tensor, image)
        if not self._device.has_values:
            self._device.host_data[tensor.allocation] = lambda: image
        return tensor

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
