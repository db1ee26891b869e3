"""What the scalar unit does itself: element access, cache flushes, mode registers and arithmetic."""

from typing import Any

import numpy as np

from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.base import (
    NOTHING,
    Action,
    Instruction,
    illegal,
    require_field,
    require_space,
)
from ascend_sim.instructions.costs import Part, constant
from ascend_sim.instructions.issuer import Issuer, Pending, ValuesNeededError
from ascend_sim.layout.memory import Memory
from ascend_sim.layout.tensor import Tensor


class ScalarAccess(Instruction):
    """A loop of scalar loads or stores over a tensor's elements. The engine adds GM's cache misses."""

    pipe = Pipe.S
    action = Action.ACCESS
    issue = NOTHING
    needs_alignment = False

    def __init__(self, tensor: Tensor) -> None:
        require_space("a scalar access", tensor, Space.GM, Space.UB)
        if tensor.layout.is_nested:
            raise illegal(f"a scalar loop takes a plain tensor, not a {tensor.layout.format} one")
        self.operands = (tensor,)
        self.count = tensor.size
        each = "scalar.cache_hit_cycles" if tensor.space is Space.GM else "scalar.ub_access_cycles"
        self.work = constant(Part.SCALAR, each, self.count)


class ScalarRead(ScalarAccess):
    name = "SCALAR_LOAD"
    values: np.ndarray

    def __init__(self, tensor: Tensor) -> None:
        super().__init__(tensor)
        self.reads = (tensor.footprint(),)

    def execute(self, memory: Memory) -> None:
        tensor = self.operands[0]
        self.values = tensor.read(memory.seen_by_scalar(tensor.allocation))


class ScalarWrite(ScalarAccess):
    name = "SCALAR_STORE"

    def __init__(self, tensor: Tensor, values: Any) -> None:
        super().__init__(tensor)
        self.writes = (tensor.footprint(),)
        self._values = np.broadcast_to(np.array(values, tensor.dtype), tensor.shape)

    def execute(self, memory: Memory) -> None:
        tensor = self.operands[0]
        tensor.write(memory.seen_by_scalar(tensor.allocation), self._values)


class CacheFlush(Instruction):
    name = "DCCI"
    pipe = Pipe.S
    action = Action.ACCESS
    work = constant(Part.SCALAR, "scalar.flush_cycles")

    def __init__(self, tensor: Tensor | None = None) -> None:
        if tensor is not None:
            require_space("a flushed tensor", tensor, Space.GM)
            self.operands = (tensor,)


class SetMode(Instruction):
    name = "SET_MODE"
    pipe = Pipe.S

    def __init__(self, register: str, value: str) -> None:
        self.register = register
        self.value = value

    @property
    def detail(self) -> str:
        return f"{self.register} {self.value or 'off'}"


class ScalarWork(Instruction):
    name = "SCALAR"
    pipe = Pipe.S
    issue = NOTHING

    def __init__(self, operations: int) -> None:
        self.count = operations
        self.work = constant(Part.SCALAR, "scalar.operation_cycles", operations)


class Dump(Instruction):
    """A debugging aid that the chip does not have: it takes no time and orders nothing."""

    name = "DUMP"
    pipe = Pipe.S
    issue = NOTHING
    count = 0

    def __init__(self, tensor: Tensor, label: str) -> None:
        self.operands = (tensor,)
        self.label = label


class ScalarOps(Issuer):
    def get_value(self, tensor: Tensor, index: int | tuple[int, ...] = 0) -> Pending:
        """Read one element of GM or UB. Await it."""
        read = self._read(_element(tensor, index))
        return Pending(self, self._issue(read).site, lambda: read.values[0])

    def get_values(self, tensor: Tensor) -> Pending:
        """Read every element, at the cost of a loop of `get_value`. Await it for an array."""
        if not tensor.size:
            return Pending(self, self._site(), lambda: np.empty(tensor.shape, tensor.dtype))
        read = self._read(tensor)
        return Pending(self, self._issue(read).site, lambda: read.values)

    def _read(self, tensor: Tensor) -> ScalarRead:
        if not self._context.has_values:
            raise ValuesNeededError("this kernel reads values, so it cannot run on a timing-only device")
        return ScalarRead(tensor)

    def set_value(self, tensor: Tensor, index: int | tuple[int, ...], value: Any) -> None:
        """Write one element. In GM it stays in this core's data cache until a flush."""
        self._issue(ScalarWrite(_element(tensor, index), value))

    def set_values(self, tensor: Tensor, values: Any) -> None:
        """Write every element, at the cost of a loop of `set_value`."""
        if tensor.size:
            self._issue(ScalarWrite(tensor, values))

    def data_cache_clean_and_invalid(self, tensor: Tensor | None = None) -> None:
        """Write back and drop the data cache's lines of `tensor`, or all of its lines."""
        if tensor is None:
            self._issue_stateless(CacheFlush)
        elif tensor.size:
            self._issue(CacheFlush(tensor))

    def scalar_work(self, operations: int) -> None:
        """Charge for scalar arithmetic. The kernel's own Python takes no simulated time."""
        require_field("the number of scalar operations", operations, 2**40)
        if operations:
            self._issue(ScalarWork(operations))

    def set_atomic_add(self) -> None:
        """Make later stores to GM add to what is there, until `set_atomic_none`."""
        self._set_atomic("add")

    def set_atomic_max(self) -> None:
        self._set_atomic("max")

    def set_atomic_min(self) -> None:
        self._set_atomic("min")

    def set_atomic_none(self) -> None:
        self._set_atomic("")

    def _set_atomic(self, mode: str) -> None:
        self._issue_stateless(SetMode, "atomic", mode)
        self._atomic = mode

    def set_hf32_mode(self, on: bool) -> None:
        """Make fp32 mmads twice as fast by rounding their inputs to 11 fraction bits."""
        self._require_pipe(Pipe.M, "HF32 mode")
        self._issue_stateless(SetMode, "HF32", "on" if on else "")
        self._hf32 = on

    def dump(self, tensor: Tensor, label: str) -> None:
        """Keep the tensor as the instructions issued so far leave it, in `result.dumps[label]`."""
        site = self._site()
        self._check_bytes(tensor.footprint(), False, site)
        self._issue(Dump(tensor, label))


def _element(tensor: Tensor, index: int | tuple[int, ...]) -> Tensor:
    """A single index counts elements in memory order, as in Ascend C."""
    if not isinstance(index, tuple):
        return tensor.element(int(index))
    if len(index) != len(tensor.shape) or tensor.layout.is_nested:
        raise KernelError("out_of_bounds", f"index {index} does not suit {tensor!r}")
    return tensor.element(int(tensor.layout(*index)))
