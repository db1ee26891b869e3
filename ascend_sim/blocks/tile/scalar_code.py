"""The scalar instructions that catlass's blocks run between their calls, for the ports to declare.

They were counted by running its examples as C++ programs.
"""

from typing import TypeVar

import numpy as np

from ascend_sim.layout.dtypes import DType
from ascend_sim.layout.layout import Format, c0_of

Size = TypeVar("Size", int, np.ndarray)

MMAD_SET_UP = 385  # with the kernel's own, and its scheduler's
PRELOAD_SET_UP = 70  # what a policy adds that fetches for the next task
MMAD_TASK = 25
MMAD_K_TILE = 80
MMAD_STORE = 40
_MMAD_STEP = 80
_BAND = 11  # each turn of a loop of loads from L1 to L0

HALF_TILE_SET_UP = 270
HALF_TILE = 50

DEQUANT_SET_UP = 450
DEQUANT_TASK = 20
DEQUANT_LOADS = 60
DEQUANT_COMPUTE = 175

PADDING_SET_UP = 200
PADDING_OPERAND = 120  # the pass is inlined for each
PADDING_LINE = 23

PROLOGUE_SET_UP = 400
PROLOGUE_TILE = 120

STREAMK_SET_UP = 200  # what its scheduler adds
SHARED_TILE = 230
SHARED_TILE_SLICE = 16
SHARED_TILE_SUM = 70

SOFTMAX_SET_UP = 360
SOFTMAX_CHUNK = 290
MASKED_SOFTMAX_CHUNK = 470
RESCALE = 100
RESCALE_STORE = 140


def bands(dtype: DType, layout_a: Format, layout_b: Format, m: Size, k: Size) -> Size:
    """The loads from L1 to L0 in a step of m rows, k deep. One that transposes takes a band of squares."""
    square = max(16, c0_of(dtype))
    of_a = -(-m // (square if layout_a.by_columns else 16))
    return of_a + (1 if layout_b.by_columns else -(-k // square))


def mmad_step(dtype: DType, layout_a: Format, layout_b: Format, m: Size, k: Size) -> Size:
    """For one step of m rows, k deep."""
    return _MMAD_STEP + _BAND * bands(dtype, layout_a, layout_b, m, k)
