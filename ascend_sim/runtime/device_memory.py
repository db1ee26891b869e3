"""A device's global memory as its host sees it: allocations, and copies to and from them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ascend_sim.arch import architecture_of
from ascend_sim.arch.catalog import SocLike, load_soc
from ascend_sim.checks.shadow_memory import Marks
from ascend_sim.common import limits
from ascend_sim.common.errors import LimitError, UsageError
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.buffer import Shape
from ascend_sim.instructions.issuer import ValuesNeededError
from ascend_sim.layout.dtypes import (
    SMALL_FLOATS,
    DType,
    bfloat16,
    bytes_of,
    dtype_name,
    float32,
    gm_dtype,
    restore_type,
)
from ascend_sim.layout.layout import as_layout
from ascend_sim.layout.memory import GlobalMemory, HostData, computed_non_finite
from ascend_sim.layout.region import Allocation, malloc_padding
from ascend_sim.layout.small_floats import encoded
from ascend_sim.layout.tensor import Tensor
from ascend_sim.values.effects import Writers

if TYPE_CHECKING:
    from ascend_sim.provenance.history import History

_SCANNED = 2**16  # elements at a time, so that the temporaries stay in the host's cache


class DeviceMemory:
    """The part of a `Device` that launches nothing."""

    def __init__(self, soc: SocLike, *, timing_only: bool, checks: bool) -> None:
        self.soc = load_soc(soc)
        line_bytes = architecture_of(self.soc).data_cache_line
        self.gm = None if timing_only else GlobalMemory(line_bytes)
        self.marks = Marks(self.gm) if checks and self.gm is not None else None
        self.host_data: HostData = {}
        self.writers: Writers = {}
        self.history: History | None = None  # set one before the first copy, to trace values back
        self.not_finite: dict[str, DType] = {}  # allocations from which a host took a NaN or an infinity
        self._live: set[Allocation] = set()
        self._allocated_bytes = 0

    @property
    def has_values(self) -> bool:
        """Whether GM holds real bytes, which it does unless the device is timing-only."""
        return self.gm is not None

    @property
    def allocated_bytes(self) -> int:
        """The bytes of GM that are allocated and not yet freed."""
        return self._allocated_bytes

    def malloc(self, shape: Shape, dtype: DType, name: str = "") -> Tensor:
        """Fresh GM, which holds poison, not zeros."""
        layout, dtype = as_layout(shape), gm_dtype(dtype)
        name = name or f"tensor{len(self._live)}"
        if min(layout.origin, default=0) <= 0:
            raise UsageError(f"every size of '{name}' must be positive, and its shape is {layout.origin}")
        size = bytes_of(layout.span, dtype)
        allocation = Allocation(Space.GM, 0, size, name, padding=malloc_padding(size))
        self.adopt(allocation)
        return Tensor(allocation, dtype, layout, 0)

    def adopt(self, allocation: Allocation) -> None:
        """Find room for an allocation that a front end has made.

        :meta private:
        """
        total, capacity = allocation.size + self.allocated_bytes, self.soc.capacity(Space.GM)
        takes = f"'{allocation.name}' takes GM to"
        if total > capacity:
            raise UsageError(
                f"{takes} {total / 2**30:,.1f} GiB, and {self.soc.name} has {capacity / 2**30:g} GiB "
                "of HBM (a SoC file can raise hbm.capacity_gib)"
            )
        if self.gm is not None and total > limits.HOST_BYTES.value:
            raise LimitError(f"{takes} {total:,} bytes, past {limits.HOST_BYTES}; timing-only needs none")
        self._live.add(allocation)
        self._allocated_bytes = total

    def free(self, tensor: Tensor) -> None:
        """Give back a tensor's whole allocation. Any later use of it raises UsageError."""
        self.require_live(tensor)
        self.release(tensor.allocation)

    def release(self, allocation: Allocation) -> None:
        """Undo `adopt`.

        :meta private:
        """
        self._live.remove(allocation)
        self._allocated_bytes -= allocation.size
        if self.history and self.gm is not None:
            self.history.keep(allocation, self.gm[allocation])
        for store in (self.gm, self.marks and self.marks.gm, self.host_data, self.writers):
            if store:
                store.pop(allocation, None)

    def require_live(self, tensor: Tensor) -> None:
        """Raise UsageError unless the tensor lies inside a live allocation of this device.

        :meta private:
        """
        if not isinstance(tensor, Tensor):
            raise UsageError(
                f"expected a device tensor, not {type(tensor).__name__}; make one with to_device"
            )
        if tensor.allocation not in self._live:
            raise UsageError(f"{tensor.allocation} was freed, or belongs to another device")
        if not 0 <= tensor.base <= tensor.footprint().end <= tensor.allocation.size:
            raise UsageError(f"{tensor!r} reaches outside its allocation of {tensor.allocation.size} bytes")

    def to_device(self, values: np.ndarray, name: str = "") -> Tensor:
        """Allocate for an array and copy it in. A scalar becomes one element."""
        values = np.atleast_1d(values)
        tensor = self.malloc(values.shape, values.dtype, name)
        self.copy_to_device(tensor, values)
        return tensor

    def copy_to_device(self, tensor: Tensor, values: np.ndarray) -> None:
        """Write a logical array, whatever the tensor's layout."""
        self._write(tensor, values, None)

    def _write(self, tensor: Tensor, values: np.ndarray, source: Tensor | None) -> None:
        self.require_live(tensor)
        values = conform(tensor.allocation.name, tensor, values)
        self.note_host_write(tensor, source)
        self.host_data.pop(tensor.allocation, None)
        if self.gm is not None:
            tensor.write(self.gm[tensor.allocation], values)
        if self.marks:
            self.marks.define(tensor)

    def note_host_write(self, tensor: Tensor, source: Tensor | None = None) -> None:
        """For a front end whose host moves the bytes itself: call it just before. `source` is in GM.

        :meta private:
        """
        if self.history and self.gm is not None:
            taken = source.footprint() if source and source.layout == tensor.layout else None
            self.history.host_writes(tensor.footprint(), self.gm[tensor.allocation], taken)

    def note_host_read(self, tensor: Tensor) -> None:
        """As `note_host_write`, for bytes that the host takes.

        :meta private:
        """
        if self.gm is not None and (dtype := self.gm.stored_type(tensor.allocation)) is not None:
            whole, data = tensor.reinterpret_cast(dtype), self.gm[tensor.allocation]
            parts = (whole[at : min(at + _SCANNED, whole.size)] for at in range(0, whole.size, _SCANNED))
            if any(computed_non_finite(part.read(data)).any() for part in parts):
                self.not_finite[tensor.allocation.name] = dtype

    def copy_to_host(self, tensor: Tensor) -> np.ndarray:
        """A tensor's values, as a logical array. A timing-only device has none."""
        self.require_live(tensor)
        if self.gm is None:
            raise ValuesNeededError("the host reads values, and a timing-only device holds none")
        return tensor.read(self.gm[tensor.allocation])

    def copy(self, dst: Tensor, src: Tensor) -> None:
        """Device to device, between tensors of one shape and type."""
        self.host_data.pop(dst.allocation, None)
        if self.gm is not None:
            self._write(dst, self.copy_to_host(src), src)
        if self.marks:
            dst.write(self.marks.gm[dst.allocation], src.read(self.marks.gm[src.allocation]))


def conform(name: str, tensor: Tensor, values: Any) -> np.ndarray:
    """The array in the tensor's own type. Nothing is converted, but bf16 and smaller may come as fp32."""
    values = restore_type(np.asarray(values), tensor.dtype)
    if values.shape != tensor.shape:
        raise UsageError(f"input '{name}' must have shape {tensor.shape}, not {values.shape}")
    if values.dtype == np.dtype("V2"):
        raise UsageError(
            f"input '{name}' looks like bf16 as ml_dtypes saves it, but the kernel takes it as "
            f"{dtype_name(tensor.dtype)}: choose the kernel's dtype to match, or convert it with "
            f"view(ml_dtypes.bfloat16).astype(np.{tensor.dtype.name})"
        )
    if tensor.dtype in SMALL_FLOATS and values.dtype != tensor.dtype:
        if values.dtype != float32:
            kinds = f"{dtype_name(values.dtype)}, but the kernel takes it as {dtype_name(tensor.dtype)}"
            raise UsageError(f"input '{name}' is {kinds}: give that type, or its values as float32")
        return encoded(values, tensor.dtype, saturates=False)
    accepted = (bfloat16, float32) if tensor.dtype == bfloat16 else (tensor.dtype,)
    if values.dtype.name not in [dtype.name for dtype in accepted]:
        wanted = accepted[-1].name
        raise UsageError(
            f"input '{name}' is {values.dtype.name}, but the kernel takes it as {dtype_name(tensor.dtype)}: "
            f"convert it with astype(np.{wanted}), or choose the kernel's dtype to match"
        )
    return values.astype(tensor.dtype, copy=False)
