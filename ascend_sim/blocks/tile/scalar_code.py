"""The scalar code that the blocks would run between their calls if they were compiled, for them to declare.

Each count is of the catlass example named above it, at commit 0dfcf9df, run through the C++ front end: the
difference between two shapes that differ by one turn of that loop. docs/cpp-front-end.md has the method, and
tests/cpp/test_block_twins.py compares the counts with C++ twins of the blocks.
"""

from typing import NamedTuple, TypeVar

import numpy as np

from ascend_sim.hardware.architecture import Architecture
from ascend_sim.layout.dtypes import DType
from ascend_sim.layout.layout import Format, c0_of

Size = TypeVar("Size", int, np.ndarray)


class Code(NamedTuple):
    """The arguments of `scalar_code`."""

    slots: int  # each time that it runs
    words: int  # fetched once, in a cold launch


class MmadCode(NamedTuple):
    """Of a block mmad, with its kernel's and its scheduler's."""

    set_up: Code
    task: Code
    k_tile: Code
    step: Code  # without its bands
    store: Code


# Between 00_basic_matmul and 03_matmul_add
PINGPONG = MmadCode(Code(260, 180), Code(75, 70), Code(125, 50), Code(110, 140), Code(35, 20))
_BAND = 10  # the slots of each turn of a loop of loads from L1 to L0
# Between 14_optimized_matmul_tla and 21_basic_matmul_preload_zN, which also work out where the next task lies
PRELOAD = PINGPONG._replace(set_up=Code(280, 200), task=Code(260, 100))
# 12_quant_matmul, whose queue of k-tiles keeps the block's state in memory
PRELOAD_ASYNC = MmadCode(Code(385, 355), Code(125, 100), Code(170, 60), Code(165, 150), Code(80, 45))

# 03_matmul_add
HALF_TILE_SET_UP = Code(50, 45)
HALF_TILE = Code(105, 70)

# 12_quant_matmul
DEQUANT_SET_UP = Code(440, 355)
DEQUANT_TASK = Code(150, 60)
DEQUANT_LOADS = Code(120, 80)
DEQUANT_COMPUTE = Code(260, 135)

# 14_optimized_matmul_tla
PADDING_SET_UP = Code(120, 115)
PADDING_OPERAND = Code(210, 160)  # the pass is inlined for each
PADDING_LINE = Code(41, 20)

# 30_w8a16_matmul
PROLOGUE_SET_UP = Code(220, 180)
PROLOGUE_TILE = Code(110, 100)

# 37_streamk_matmul
STREAMK_SET_UP = Code(170, 170)  # what its scheduler adds
SHARED_TILE = Code(210, 130)
SHARED_TILE_SLICE = Code(19, 10)
SHARED_TILE_SUM = Code(60, 40)

# 23_flash_attention_infer. The blocks keep its schedule but not its every call, so these are the roughest.
SOFTMAX_SET_UP = Code(250, 250)
SOFTMAX_CHUNK = Code(370, 370)
MASKED_SOFTMAX_CHUNK = Code(435, 435)
RESCALE = Code(160, 160)  # with the kernel's loop over stacks
RESCALE_STORE = Code(40, 40)


def bands(chip: Architecture, dtype: DType, layout_a: Format, layout_b: Format, m: Size, k: Size) -> Size:
    """The loads from L1 to L0 in a step of m rows, k deep. One that transposes takes a band of squares."""
    if chip.loads_rectangles:
        return 0 * m + 2
    square = max(16, c0_of(dtype))
    of_a = -(-m // (square if layout_a.by_columns else 16))
    return of_a + (1 if layout_b.by_columns else -(-k // square))


def step_slots(code: MmadCode, loads: Size) -> Size:
    """For one step with so many `bands`."""
    return code.step.slots + _BAND * loads
