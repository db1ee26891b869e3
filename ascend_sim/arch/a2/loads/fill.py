"""Fill, also called InitConstValue: a constant over blocks of L1, L0A or L0B."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ascend_sim.arch.a2.loads.fractals import FRACTAL, fractal_timing, mte1_timing
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe, Space
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.costs import Cost, Part
from ascend_sim.instructions.footprint import Bytes, Operand, span, strided, writes
from ascend_sim.instructions.rules import require_field
from ascend_sim.layout.dtypes import FLOATS, DType, dtype_name, int4, uint32


def bits_of_value(name: str, value: Any, dtype: DType) -> int:
    """The bits of `value` as an element of `dtype`. An integer type must be able to hold it."""
    if dtype in FLOATS:
        with np.errstate(over="ignore"):
            return int(np.asarray(float(value)).astype(dtype).view(f"u{dtype.itemsize}"))
    least, most = (-8, 7) if dtype == int4 else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if not (least <= float(value) <= most and float(value).is_integer()):
        message = f"{name} is {value}, but {dtype_name(dtype)} holds the integers from {least} to {most}"
        raise KernelError("field_range", message)
    return int(value) % (most - least + 1)


def repeated_in_word(pattern: int, bits: int) -> int:
    """32 bits that hold the lowest `bits` of `pattern` over and over."""
    lowest = 2**bits - 1
    return (pattern & lowest) * (0xFFFFFFFF // lowest)


def fill_l1_cycles(soc: Soc, size: int) -> float:
    """Assumed: as a copy into L1 that need not wait for its data."""
    return max(soc.dma.instruction_cycles, size / soc.dma.l1_bytes_per_cycle)


class Fill(Instruction):
    """create_cbuf_matrix, create_ca_matrix and create_cb_matrix. The immediate is a word of the value."""

    into: Space
    repeats: int
    blocks: int
    dst_gap: int

    name = "SET_2D"

    @property
    def pipe(self) -> Pipe:
        return Pipe.MTE2 if self.into is Space.L1 else Pipe.MTE1

    @property
    def _block(self) -> int:
        return BLOCK_BYTES if self.into is Space.L1 else FRACTAL

    @property
    def _rows(self) -> tuple[int, int]:
        return self.repeats, (self.blocks + self.dst_gap) * self._block

    def check(self, placement: None) -> None:
        require_field("repeatTimes", self.repeats, 32767)
        require_field("blockNum", self.blocks, 32767)
        require_field("dstGap", self.dst_gap, 32767)

    def footprint(self) -> Sequence[Operand]:
        return (writes(self.into, span(self.blocks * self._block, self._rows)),)

    def timing(self, placement: None) -> Timing:
        size = self.repeats * self.blocks * self._block
        if self.into is Space.L1:
            return mte1_timing(Cost(Part.L1_TO_L0, fill_l1_cycles, (size,)))
        return fractal_timing(size, self.into)

    def execute(self, dst: Bytes, word: int) -> None:
        strided(dst, uint32, self._rows, (self.blocks * self._block // 4, 4))[...] = word

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        self.execute(marks[0], 0)
