"""The base class of kernels, and the host's part of one."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from ascend_sim.common.errors import UsageError
from ascend_sim.common.sites import Location
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import CoreKind
from ascend_sim.instructions.buffer import Shape
from ascend_sim.layout.dtypes import SMALL_FLOATS, DType, dtype_name, float16, float32
from ascend_sim.layout.layout import as_layout
from ascend_sim.layout.small_floats import encoded
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.row_sizes import term_sizes
from ascend_sim.runtime.verification import Comparison, Expected, compare

Arrays = Mapping[str, np.ndarray]
Draw = Callable[["np.random.Generator", tuple[int, ...]], np.ndarray]
_DRAWN_AT_A_TIME = 2**14  # so that the fp32 temporaries stay in cache


class Ending(NamedTuple):
    """How a program that judges itself ended. It has no exit status if the simulator had to stop it."""

    exit_status: int | None
    stdout: str
    stderr: str


class Kernel:
    """Subclass it as a dataclass. Positional fields are its arguments, keyword-only ones its options.

    Define `async def aic(self, core)`, `async def aiv(self, core)` or both. A host program of
    several launches defines `def launch(self, stream)` instead.
    """

    name: ClassVar[str] = "kernel"
    usage: ClassVar[str] = ""  # of the positional arguments, if their names do not say enough
    declares_tensors: ClassVar[bool] = True  # a C++ program allocates GM as it runs
    is_cpp: ClassVar[bool] = False  # then its diagnostics use the names of Ascend C
    may_skip_outputs: ClassVar[bool] = False  # an operator has the same outputs, whichever a call asks for
    starts_vector_cores = True  # `setup` clears it if it leaves `aiv` no work
    computes_shapes = False  # `setup` sets it if a launch may give its outputs other shapes
    ending: Ending | None = None  # of a C++ program that has run
    printed_failure: str | None = None  # the line in which such a program said that it failed

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()

    @classmethod
    def split_arguments(cls, args: Sequence[object]) -> tuple[Sequence[object], dict[str, object]]:
        """Override it to take options from among the positional arguments."""
        return args, {}

    def setup(self, host: Host) -> None:
        """Declare the inputs, outputs and workspace, and keep their tensors on `self`."""

    # It takes one argument for each input, by name, so subclasses choose the signature.
    reference: ClassVar[Callable[..., Mapping[str, np.ndarray | Expected]] | None] = None

    def verify(self, inputs: Arrays, outputs: Arrays) -> list[Comparison]:
        """Judge the outputs. By default they are compared with `self.reference(**inputs)`."""
        if self.reference is None:
            return []
        expected = self.reference(**inputs)
        if not isinstance(expected, Mapping) or not expected.keys() <= outputs.keys():
            raise UsageError(
                f"reference must return a dict with keys among the outputs: {', '.join(outputs)}"
            )
        return [
            compare(name, outputs[name], want, terms=partial(term_sizes, self.reference, inputs, name, want))
            for name, want in expected.items()
        ]

    def flops(self) -> tuple[int, DType]:
        """The useful cube operations and their input type, for TFLOPS and the roofline."""
        return 0, float16

    def parts_in_use(self) -> Mapping[str, Sequence[Tensor]]:
        """After a launch: for each input or output that it needed only in part, those parts.

        The rest of an output may stay unwritten, and none of the rest counts as bytes that had to move.
        """
        return {}

    def details(self, outputs: Arrays) -> dict[str, Any]:
        """Further figures for the report and the JSON. `outputs` is empty in a timing-only run."""
        return {}


def core_kinds(kernel: Kernel) -> list[CoreKind]:
    started = CoreKind if kernel.starts_vector_cores else [CoreKind.AIC]
    return [kind for kind in started if hasattr(kernel, kind)]


@dataclass
class Declared:
    tensor: Tensor
    location: Location
    draw: Draw | None = None
    takes_any_values: bool = False  # an input that is declared with neither a range nor a `draw`


def uniform(low: float, high: float, dtype: DType) -> Draw:
    def draw(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
        if dtype.kind in "iu":
            return rng.integers(max(int(low), np.iinfo(dtype).min), int(high), shape, dtype, endpoint=True)
        if dtype in SMALL_FLOATS:
            return encoded(uniform(low, high, float32)(rng, shape), dtype)
        values = np.empty(shape, dtype)
        flat = values.reshape(-1)
        for first in range(0, flat.size, _DRAWN_AT_A_TIME):
            part = flat[first : first + _DRAWN_AT_A_TIME]
            part[...] = rng.random(part.size, np.float32) * (high - low) + low
        return values

    return draw


class Allocator(Protocol):
    """What a Host needs of its device."""

    soc: Soc

    def malloc(self, shape: Shape, dtype: DType, name: str = "") -> Tensor: ...
    def require_live(self, tensor: Tensor) -> None: ...


class Host:
    """What `Kernel.setup` declares its GM tensors with."""

    def __init__(
        self, device: Allocator, cores: int | None, all_cores: int, given: Mapping[str, Tensor]
    ) -> None:
        self.soc = device.soc
        self.block_num = cores or all_cores
        self.inputs: dict[str, Declared] = {}
        self.outputs: dict[str, Declared] = {}
        self.workspaces: dict[str, Tensor] = {}
        self.allocated: list[Tensor] = []
        self.asked_cores = cores
        self._all_cores = all_cores
        self._device = device
        self._given = given

    def input(
        self,
        name: str,
        shape: Shape,
        dtype: DType,
        *,
        low: float = -5,
        high: float = 5,
        draw: Draw | None = None,
    ) -> Tensor:
        """An input. Unless the user gives it, it is uniform in [low, high], or `draw(rng, shape)`."""
        tensor = self._tensor(name, shape, dtype)
        is_free = draw is None and (low, high) == (-5, 5)
        self.inputs[name] = Declared(tensor, _caller(), draw or uniform(low, high, tensor.dtype), is_free)
        return tensor

    def output(self, name: str, shape: Shape, dtype: DType, *, over: Tensor | None = None) -> Tensor:
        """An output. With `over`, it takes that input's memory, unless the launch names another."""
        in_place = over is not None and name not in self._given
        tensor = over.with_layout(shape, dtype) if over and in_place else self._tensor(name, shape, dtype)
        self.outputs[name] = Declared(tensor, _caller())
        return tensor

    def workspace(self, name: str, shape: Shape, dtype: DType) -> Tensor:
        """Scratch GM. It is not judged, but `--output` can save it."""
        tensor = self.workspaces[name] = self._tensor(name, shape, dtype)
        return tensor

    @property
    def results(self) -> dict[str, Tensor]:
        """What a launch leaves in GM, by name: its outputs and its workspaces."""
        outputs = {name: declared.tensor for name, declared in self.outputs.items()}
        return outputs | {name: tensor for name, tensor in self.workspaces.items() if name not in outputs}

    def require_one_round(self, step: str) -> None:
        """Refuse more blocks than the chip runs at once. Call it if `step` has a barrier of all cores."""
        if self.block_num > self._all_cores:
            raise UsageError(
                f"{step} has a barrier of all cores, so it takes at most the {self._all_cores} blocks that "
                f"{self.soc.name} runs at once, not {self.block_num}: the others would start only after "
                "those had ended, and the barrier would wait for ever"
            )

    def _tensor(self, name: str, shape: Shape, dtype: DType) -> Tensor:
        if name not in self._given:
            self.allocated.append(self._device.malloc(shape, dtype, name))
            return self.allocated[-1]
        given = self._given[name]
        self._device.require_live(given)
        if given.dtype != dtype:
            raise UsageError(f"'{name}' must be {dtype_name(np.dtype(dtype))}, not {dtype_name(given.dtype)}")
        tensor = given.with_layout(as_layout(shape))
        needed, there = tensor.footprint().end - tensor.address, given.allocation.size - tensor.address
        if needed > there:
            raise UsageError(f"'{name}' needs {needed} bytes, and the tensor given for it has {there}")
        return tensor


def _caller() -> Location:
    frame = sys._getframe(2)
    return Location(frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name)
