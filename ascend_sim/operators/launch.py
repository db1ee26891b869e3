"""What an operator's kernel gets beside its tensors: lists of tensors, the workspace and the tiling."""

from collections.abc import Iterator, Sequence

import numpy as np

from ascend_sim.layout.dtypes import uint8, uint64
from ascend_sim.layout.layout import round_up
from ascend_sim.operators.operands import Operand
from ascend_sim.operators.tiling import Tiling

SYSTEM_WORKSPACE_BYTES = 16 * 2**20
# A kernel may copy a larger struct than the host has filled. On a chip that reads spare bytes.
_AFTER_TILING_BYTES = 4096


def workspace_size(tiling: Tiling) -> int:
    """The kernel's pointer lies past the system's share, even if the tiling has not counted that."""
    return tiling.workspace_bytes and max(tiling.workspace_bytes, SYSTEM_WORKSPACE_BYTES)


def tiling_image(tiling: Tiling) -> np.ndarray:
    return np.frombuffer(
        tiling.data.ljust(round_up(len(tiling.data), 32) + _AFTER_TILING_BYTES, b"\0"), uint8
    )


def list_image(operands: Sequence[Operand], addresses: Sequence[int]) -> np.ndarray:
    """A list of tensors, as kernel_operator_list_tensor_intf.h reads it."""
    shapes = list(_shape_words(operands))
    return np.array([8 * (1 + len(shapes)), *shapes, *addresses], uint64).view(uint8)


def _shape_words(operands: Sequence[Operand]) -> Iterator[int]:
    for place, operand in enumerate(operands):
        yield len(operand.storage_shape) | (place or len(operands)) << 32
        yield from operand.storage_shape
