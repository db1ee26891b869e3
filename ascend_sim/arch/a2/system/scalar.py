"""The scalar unit's reads and writes, and its own arithmetic."""

from collections.abc import Callable
from operator import mul
from typing import Any

import numpy as np

from ascend_sim.arch.a2.table import call
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.issuer import Issuer, Pending
from ascend_sim.instructions.rules import illegal, require_field, require_space
from ascend_sim.instructions.scalar import (
    ScalarCode,
    ScalarRead,
    ScalarWork,
    ScalarWrite,
    UncachedRead,
    UncachedWrite,
)
from ascend_sim.layout.tensor import Tensor


@call(replays=False)
def get_value(
    core: Issuer, tensor: Tensor, index: int | tuple[int, ...] = 0, overlaps: bool = False
) -> Pending:
    """Read one element of GM or UB. Await it.

    `overlaps` says that it does not depend on the load from UB just before it, and so shares that one's wait.
    """
    read = _read(core, _element(tensor, index), overlaps)
    return core.pending(lambda: read()[0])


@call(replays=False)
def get_values(core: Issuer, tensor: Tensor, overlaps: bool = False) -> Pending:
    """Read every element, at the cost of a loop of `get_value`. Await it for an array."""
    if not tensor.size:
        return core.pending(lambda: np.empty(tensor.shape, tensor.dtype))
    return core.pending(_read(core, tensor, overlaps))


@call(replays=False)
def set_value(core: Issuer, tensor: Tensor, index: int | tuple[int, ...], value: Any) -> None:
    """Write one element. In GM it stays in this core's data cache until a flush."""
    _write(core, _element(tensor, index), value)


@call(replays=False)
def set_values(core: Issuer, tensor: Tensor, values: Any) -> None:
    """Write every element, at the cost of a loop of `set_value`."""
    if tensor.size:
        _write(core, tensor, values)


@call()
def scalar_work(core: Issuer, operations: int) -> None:
    """Charge for scalar arithmetic. The kernel's own Python takes no simulated time."""
    require_field("the number of scalar operations", operations, 2**40)
    if operations:
        core.emit(ScalarWork(operations))


@call()
def scalar_code(core: Issuer, instructions: int, words: int | None = None) -> None:
    """Charge for the compiled address arithmetic and control flow that lead up to the next call.

    C++ is counted as it runs. A Python kernel that stands for C++ declares the same with this.
    A slow instruction counts as the issue slots that it takes. `words` is the code's length, if it differs.
    """
    require_field("the number of scalar instructions", instructions, 2**62)
    words = instructions if words is None else words
    require_field("the length of the code", words, 2**62)
    if instructions:
        core.emit(ScalarCode(instructions, words))


def _read(core: Issuer, tensor: Tensor, overlaps: bool) -> Callable[[], np.ndarray]:
    """Issue a read, and return what gives its array once it has run."""
    found: list[np.ndarray] = []
    _access(core, ScalarRead, tensor, found, overlaps)

    def result() -> np.ndarray:
        if not found and (hosts_bytes := core.context.host_data.get(tensor.allocation)):
            return tensor.read(hosts_bytes())
        core.require_values()
        return found[0]

    return result


def _write(core: Issuer, tensor: Tensor, values: Any) -> None:
    values = np.array(values, tensor.dtype)
    if values.ndim and values.shape != tensor.shape:
        values = np.broadcast_to(values, tensor.shape)
    _access(core, ScalarWrite, tensor, values)


def _access(
    core: Issuer, kind: type[ScalarRead | ScalarWrite], tensor: Tensor, immediate: Any, overlaps: bool = False
) -> None:
    require_space("a scalar access", tensor, Space.GM, Space.UB)
    core.require_reachable(tensor)
    if tensor.layout.is_nested:
        raise illegal(f"a scalar loop takes a plain tensor, not a {tensor.layout.format} one")
    if tensor.allocation.is_uncached:
        kind = UncachedRead if kind is ScalarRead else UncachedWrite
    access = kind(tensor.space, tensor.dtype, tensor.shape, tensor.layout.stride, overlaps)
    core.emit(access, tensor, immediates=(immediate,))


def _element(tensor: Tensor, index: int | tuple[int, ...]) -> Tensor:
    """A single index counts elements in memory order, as in Ascend C."""
    if not isinstance(index, tuple):
        return tensor.element(index)
    layout = tensor.layout
    if len(index) != len(layout.origin) or layout.is_nested:
        raise KernelError("out_of_bounds", f"index {index} does not suit {tensor!r}")
    return tensor.element(sum(map(mul, map(int, index), layout.stride)))
