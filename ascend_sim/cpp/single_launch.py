"""One C++ kernel as a kernel of the simulator: its arguments are arrays and numbers from Python."""

import operator
import os
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.common.errors import UsageError
from ascend_sim.cpp.building.builder import Built
from ascend_sim.cpp.running.host import HostCalls
from ascend_sim.cpp.running.launch import ThreadPrograms
from ascend_sim.cpp.running.link import Link
from ascend_sim.cpp.running.memory import SharedMemory
from ascend_sim.cpp.running.process import Process
from ascend_sim.layout.dtypes import DType, dtype_name, parse_dtype, uint8
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.device import Stream
from ascend_sim.runtime.kernel import Host, Kernel


class Output(NamedTuple):
    """An argument that the kernel must fill. Give `initial` if it also reads it, or adds to it."""

    shape: int | tuple[int, ...]
    dtype: Any
    initial: np.ndarray | None = None


class Workspace(NamedTuple):
    """An argument of so many bytes, for the kernel's own use."""

    size: int


def input_arrays(arguments: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """What GM holds before the launch, by parameter."""
    given = {name: value.initial if isinstance(value, Output) else value for name, value in arguments.items()}
    return {name: np.atleast_1d(value) for name, value in given.items() if isinstance(value, np.ndarray)}


@dataclass(kw_only=True)
class SingleLaunch(Kernel):
    """What `CompiledKernel.run` simulates."""

    built: Built
    kernel_name: str
    arguments: dict[str, Any]  # in the order of the kernel's parameters
    reference: Callable[..., Any] | None = None  # type: ignore[misc]

    is_cpp = True

    def __post_init__(self) -> None:
        self.name = self.kernel_name  # type: ignore[misc]

    def setup(self, host: Host) -> None:
        self._blocks = host.asked_cores or 1
        self._tensors = {
            name: host.input(name, x.shape, x.dtype) for name, x in input_arrays(self.arguments).items()
        }
        for name, value in self.arguments.items():
            if isinstance(value, Output):
                self._tensors[name] = host.output(
                    name, value.shape, parse_dtype(value.dtype), over=self._tensors.get(name)
                )
            elif isinstance(value, Workspace):
                self._tensors[name] = host.workspace(name, value.size, uint8)

    def launch(self, stream: Stream) -> None:
        device = stream.device
        with closing(SharedMemory(device)) as memory:
            addresses = {name: memory.borrow(tensor.allocation) for name, tensor in self._tensors.items()}
            passed = [
                Argument(name, value, self._tensors.get(name), addresses.get(name, 0))
                for name, value in self.arguments.items()
            ]
            launch_once(stream, self.built, memory, passed, self._blocks)


class Argument(NamedTuple):
    name: str
    value: Any
    tensor: Tensor | None
    address: int


def launch_once(
    stream: Stream,
    built: Built,
    memory: SharedMemory,
    arguments: list[Argument],
    blocks: int,
    ub_bytes: int = 0,
) -> None:
    """Launch the entry of a build, from a process of its own."""
    with Process(built, ["kernel"], memory, os.environ, None, None) as process:
        link = Link(process, memory, stream.device.soc)
        _ArgumentCalls(stream, link, built, arguments, blocks, ub_bytes).serve()


class _ArgumentCalls(HostCalls):
    """Answers include/ascend_sim/single_launch.h."""

    def __init__(
        self,
        stream: Stream,
        link: Link,
        built: Built,
        arguments: list[Argument],
        blocks: int,
        ub_bytes: int = 0,
    ) -> None:
        super().__init__(stream.device, link, built, None)
        self._stream = stream
        self._arguments = arguments
        self._blocks = blocks
        self._ub_bytes = ub_bytes

    def _run(self, programs: ThreadPrograms, stream: int) -> None:
        self._stream.run(programs, self._stream.launched_at)

    def on_launch(self, *launch: Any) -> str:
        """What the kernel prints stays in the result."""
        super().on_launch(*launch)
        return ""

    def on_block_count(self) -> int:
        return self._blocks

    def on_dynamic_ub(self) -> int:
        return self._ub_bytes

    def on_pointer_argument(self, place: int, dtype: DType) -> int:
        name, value, tensor, address = self._arguments[place]
        if tensor is None and value is not None:
            raise UsageError(
                f"'{name}' is a pointer: give an array, an Output, a Workspace or None, not {value!r}"
            )
        if tensor and uint8 not in (dtype, tensor.dtype) and dtype != tensor.dtype:
            raise UsageError(
                f"'{name}' points to {dtype_name(dtype)}, and is given {dtype_name(tensor.dtype)}"
            )
        return address

    def on_number_argument(self, place: int, dtype: DType) -> Any:
        name, value, _, _ = self._arguments[place]
        try:
            return dtype.type(operator.index(value) if dtype.kind in "iu" else float(value))
        except (TypeError, ValueError, OverflowError):
            given = "an array" if isinstance(value, np.ndarray) else repr(value)
            raise UsageError(f"'{name}' is one {dtype_name(dtype)}, and cannot take {given}") from None

    def on_struct_argument(self, place: int, size: int) -> str:
        name, value, _, _ = self._arguments[place]
        raw = value.tobytes() if isinstance(value, np.void) else value
        if not isinstance(raw, bytes) or len(raw) != size:
            raise UsageError(f"'{name}' is a struct: give its {size} bytes, as from struct.pack")
        return raw.decode(errors="surrogateescape")
