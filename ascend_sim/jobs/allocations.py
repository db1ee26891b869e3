"""The GM of a C++ program as tensors. It declares none, so their types come from the kernels' stores."""

import os
from collections.abc import Mapping

import numpy as np

from ascend_sim.common.errors import UsageError
from ascend_sim.jobs.outcome import Outcome
from ascend_sim.layout.array_files import ArrayLike, holds_bytes, load_array
from ascend_sim.layout.dtypes import FOUR_BITS, DType, dtype_name, parse_dtype, uint8
from ascend_sim.layout.layout import as_layout
from ascend_sim.layout.memory import GlobalMemory
from ascend_sim.layout.region import Allocation
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.device import Device


def gather_allocations(outcome: Outcome, device: Device, expect: Mapping[str, ArrayLike]) -> None:
    """If the program was recorded, what kernels stored to become its outputs, and the rest its inputs."""
    if device.history is None or device.gm is None:
        return
    for allocation, data in device.history.final.items():
        name, tensor = allocation.name, _as_stored(allocation, device.gm)
        if name in expect and outcome.completed:
            tensor = _as_expected(tensor, expect[name])
        outcome.tensors[name] = tensor
        is_output = allocation in device.gm.stored_types or name in expect
        (outcome.outputs if is_output else outcome.inputs)[name] = tensor.read(data)


def _as_stored(allocation: Allocation, gm: GlobalMemory) -> Tensor:
    """A vector of the one type that kernels stored there, and else of bytes."""
    dtype = gm.stored_type(allocation)
    if dtype is None or dtype in FOUR_BITS or allocation.size % dtype.itemsize:
        return _as(allocation, allocation.size, uint8)
    return _as(allocation, allocation.size // dtype.itemsize, dtype)


def _as_expected(stored: Tensor, expected: ArrayLike) -> Tensor:
    """The allocation in the shape of the array that it is compared with, so that the verdict has rows."""
    is_file = isinstance(expected, str | os.PathLike)
    if is_file and holds_bytes(expected):  # type: ignore[arg-type]
        return stored
    values = load_array(expected) if is_file else np.asarray(expected)  # type: ignore[arg-type]
    allocation = stored.allocation
    if values.size == stored.size:
        return _as(allocation, values.shape, stored.dtype)
    if values.nbytes == allocation.size:
        return _as(allocation, values.shape, parse_dtype(values.dtype))
    raise UsageError(
        f"the expected '{allocation.name}' has {values.size} elements in {values.nbytes} bytes, and the "
        f"allocation has {stored.size} of {dtype_name(stored.dtype)} in {allocation.size}"
    )


def _as(allocation: Allocation, shape: int | tuple[int, ...], dtype: DType) -> Tensor:
    return Tensor(allocation, dtype, as_layout(shape), 0)
