"""ACL's element types and formats, and the device tensors that its descriptions stand for."""

import math
from collections.abc import Sequence

import numpy as np

from ascend_sim.cpp.running.acl.session import AclError
from ascend_sim.cpp.running.memory import SharedMemory
from ascend_sim.instructions.rules import require_inside
from ascend_sim.layout.dtypes import DType
from ascend_sim.layout.layout import Layout, column_major, packed
from ascend_sim.layout.tensor import Tensor

_TYPES = {
    0: "float32", 1: "float16", 2: "int8", 3: "int32", 4: "uint8", 6: "int16", 7: "uint16", 8: "uint32",
    9: "int64", 10: "uint64", 11: "float64", 12: "bool", 16: "complex64", 17: "complex128", 27: "bfloat16",
}  # fmt: skip
PLAIN_FORMATS = {0: "NCHW", 1: "NHWC", 2: "ND", 16: "HWCN", 27: "NDHWC", 30: "NCDHW", 35: "NC", 47: "NCL"}


def dtype_of(data_type: int) -> DType:
    """The type that an aclDataType names."""
    if data_type not in _TYPES:
        raise AclError(f"aclDataType {data_type} is not a type of whole bytes that the simulator has")
    return np.dtype(_TYPES[data_type])


def require_plain(format_: int) -> None:
    """Refuse an aclFormat in which elements do not lie as their shape says."""
    if format_ not in PLAIN_FORMATS:
        raise AclError(f"the simulator's operators take ACL_FORMAT_ND, not aclFormat {format_}")


def layout_of(shape: Sequence[int], strides: Sequence[int] = ()) -> Layout:
    """Rank 0 is one element. The operators take packed tensors, and transposed matrices."""
    if min(shape, default=1) <= 0:
        raise AclError(f"every size must be positive, and the shape is {list(shape)}")
    candidates = [packed(*shape or (1,))]
    if len(shape) == 2:
        candidates.append(column_major(*shape))
    for layout in candidates:
        steps = zip(shape, strides, layout.stride, strict=False)
        if all(size == 1 or given == needed for size, given, needed in steps):
            return layout
    raise AclError(
        f"the simulator's operators take no gaps, as strides {list(strides)} of {list(shape)} leave"
    )


def tensor_at(memory: SharedMemory, address: int, dtype: DType, layout: Layout) -> Tensor:
    """It must lie inside one allocation."""
    if not address:
        raise AclError("a tensor's data is a null pointer")
    allocation, offset = memory.place_of(address)
    tensor = Tensor(allocation, dtype, layout, offset)
    require_inside(tensor.footprint(), allocation.size)
    return tensor


def bytes_in(shape: Sequence[int], dtype: DType) -> int:
    """Of a packed tensor."""
    return math.prod(shape) * dtype.itemsize
