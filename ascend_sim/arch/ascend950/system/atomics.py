"""The scalar unit's atomic operations on one element of GM. They pass the data cache by."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ascend_sim.arch.ascend950.table import call
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.footprint import Bytes, Operand, span, updates
from ascend_sim.instructions.issuer import Issuer, Pending
from ascend_sim.instructions.rules import require_space, require_type
from ascend_sim.instructions.scalar import UncachedRead
from ascend_sim.layout.dtypes import float32, int32, int64, uint32, uint64
from ascend_sim.layout.tensor import Tensor

_NUMBERS, _WORDS = (int32, uint32, float32, int64, uint64), (uint32, uint64)
_RESULTS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "max": np.maximum,
    "min": np.minimum,
    "exch": lambda old, value: value,
    "cas": lambda old, expected, value: np.where(old == expected, value, old),
}


class ScalarAtomic(UncachedRead):
    """Its immediates are a list for the old element, and an array of its arguments."""

    operation: str = "add"

    name = "ATOM"

    def footprint(self) -> Sequence[Operand]:
        return (updates(Space.GM, span(self.dtype.itemsize), alignment=self.dtype.itemsize),)

    def execute(self, dst: Bytes, found: list[np.ndarray], arguments: np.ndarray) -> None:  # type: ignore[override]
        element = dst[: self.dtype.itemsize].view(self.dtype)
        found.append(element.copy())
        element[...] = _RESULTS[self.operation](element, *arguments)

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        """The result is as undefined as the old element."""

    def atomic_mode(self) -> str:
        return self.operation


@call("template <typename T> T AtomicAdd(__gm__ T* address, T value)")
def atomic_add(core: Issuer, address: Tensor, value: Any) -> Pending:
    """Add to a tensor's first element in GM. Await it for the old value."""
    return _update(core, "add", address, value)


@call("template <typename T> T AtomicMax(__gm__ T* address, T value)")
def atomic_max(core: Issuer, address: Tensor, value: Any) -> Pending:
    """Keep the larger value. Await it for the old one."""
    return _update(core, "max", address, value)


@call("template <typename T> T AtomicMin(__gm__ T* address, T value)")
def atomic_min(core: Issuer, address: Tensor, value: Any) -> Pending:
    """Keep the smaller value. Await it for the old one."""
    return _update(core, "min", address, value)


@call("template <typename T> T AtomicExch(__gm__ T* address, T value)")
def atomic_exch(core: Issuer, address: Tensor, value: Any) -> Pending:
    """Store the value. Await it for the old one."""
    return _update(core, "exch", address, value)


@call("template <typename T> T AtomicCas(__gm__ T* address, T expected, T value)")
def atomic_cas(core: Issuer, address: Tensor, expected: Any, value: Any) -> Pending:
    """Store the value if the element is as expected. Await it for the old one."""
    return _update(core, "cas", address, expected, value)


def _update(core: Issuer, operation: str, address: Tensor, *arguments: Any) -> Pending:
    what = f"atomic_{operation}"
    require_space(f"the operand of {what}", address, Space.GM)
    require_type(what, address.dtype, _WORDS if operation in ("cas", "exch") else _NUMBERS)
    core.require_values()
    found: list[np.ndarray] = []
    given = np.array([np.array(each).astype(address.dtype) for each in arguments])
    atomic = ScalarAtomic(Space.GM, address.dtype, operation=operation)
    op = core.emit(atomic, address, immediates=(found, given))
    op.template.on_raw_pointers = True  # the manual says that the compiler adds no event for it
    return core.pending(lambda: found[0][0])
