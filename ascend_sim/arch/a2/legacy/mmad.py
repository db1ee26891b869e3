"""The cube's matrix multiply-add."""

# mypy: ignore-errors
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ascend_sim.arch.a2.legacy.base import (
    HF32,
    Instruction,
    Issuer,
    as_elements,
    element_marks,
    illegal,
    misaligned,
    require_field,
    require_same_type,
    require_space,
    require_type,
)
from ascend_sim.arch.a2.legacy.load_data import fractals_of
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.calls import call
from ascend_sim.instructions.costs import Cost, Part, constant
from ascend_sim.layout.dtypes import FLOATS, DType, float32, int8, int32, uint32, widen
from ascend_sim.layout.layout import c0_of, ceil_div, l0c_layout, nZ, zZ
from ascend_sim.layout.memory import Memory
from ascend_sim.layout.region import Region
from ascend_sim.layout.tensor import Tensor

L0C_FRACTAL_BYTES = 1024
# Mmads with fewer result fractals than this need a barrier between them.
SMALL_TILE_FRACTALS = 10
# Up to this depth a sum of int8 products is exact in fp32, where BLAS is fast.
_EXACT_INT8_DEPTH = 1024


def accumulator_type(dtype: DType) -> DType:
    return int32 if dtype == int8 else float32


def mmad_cycles(soc: Soc, fractals: int, is_fp32: bool) -> float:
    cube = soc.cube
    return cube.mmad_cycles + fractals * (cube.fp32_passes if is_fp32 else 1) / cube.fractals_per_cycle


def peak_flops_per_cycle(soc: Soc, dtype: DType) -> float:
    """Of all cube cores together."""
    passes = soc.cube.fp32_passes if dtype == float32 else 1
    return 2 * 256 * c0_of(dtype) * soc.cube.fractals_per_cycle / passes * soc.chip.cube_cores


def unit_flag_fractals(unit_flag: int, touched: Region) -> int:
    """A bit for each L0C fractal in `touched`."""
    if unit_flag not in (0, 2, 3):
        raise illegal(f"the unit flag is 0, 2 or 3, not {unit_flag}")
    if not unit_flag or touched.start < 0:
        return 0
    return sum(1 << fractal for fractal in touched.lines(L0C_FRACTAL_BYTES).tolist())


def to_hf32(values: np.ndarray) -> np.ndarray:
    """Round fp32 to 11 fraction bits, to nearest even."""
    bits = values.view(uint32)
    rounded = (bits + (0x7FF + ((bits >> 12) & 1))) & 0xFFFFF000
    return np.where(np.isnan(values), values, rounded.view(float32))


class Mmad(Instruction):
    """Like the hardware, it takes addresses and m, n and k, and assumes tightly packed operands."""

    name = "MMAD"
    pipe = Pipe.M
    issue = constant(Part.SCALAR, "scalar.tile_issue_cycles")
    latency = constant(Part.CUBE, "cube.latency_cycles")

    def __init__(
        self,
        operands: tuple[Tensor, Tensor, Tensor],
        extent: tuple[int, int, int],
        init: bool,
        bias: Tensor | None,
        unit_flag: int,
        hf32: bool,
    ) -> None:
        c, a, b = self.operands = operands
        m, n, k = self._extent = extent
        require_space("mmad's A", a, Space.L0A)
        require_space("mmad's B", b, Space.L0B)
        require_space("mmad's C", c, Space.L0C)
        require_type("mmad", a.dtype, (*FLOATS, int8))
        require_same_type("mmad", a, b)
        require_type("the accumulator", c.dtype, (accumulator_type(a.dtype),))
        if c.address % L0C_FRACTAL_BYTES:
            raise misaligned(Space.L0C, c.address, L0C_FRACTAL_BYTES)
        self._init = init or bias is not None
        self._hf32 = hf32 and a.dtype == float32
        # With m = 1 the cube is in GEMV mode, and reads A as a plain vector.
        self._a = a.with_layout((1, k)) if m == 1 else fractals_of(a.with_layout(zZ(m, k, a.dtype)))
        self.takes_fractals_as_vector = m == 1 and a.layout.is_nested and k > c0_of(a.dtype)
        self._b = fractals_of(b.with_layout(nZ(k, n, b.dtype)))
        self._c = fractals_of(c.with_layout(l0c_layout(m, n)))
        self._bias = bias and bias.with_layout(n)
        self.writes = (self._c.region,)
        self.reads = (self._a.footprint() if isinstance(self._a, Tensor) else self._a.region, self._b.region)
        if self._bias:
            require_space("the bias", self._bias, Space.BT)
            require_same_type("the bias", c, self._bias)
            self.reads += (self._bias.footprint(),)
        elif not init:
            self.reads += self.writes

        results = ceil_div(m, 16) * ceil_div(n, 16)
        self.keeps_order = results >= SMALL_TILE_FRACTALS
        self.unit_flag, self.unit_fractals = unit_flag, unit_flag_fractals(unit_flag, self._c.region)
        products = results * ceil_div(k, c0_of(a.dtype))
        self.work = Cost(Part.CUBE, mmad_cycles, (products, a.dtype == float32 and not hf32))

    @property
    def detail(self) -> str:
        return "m={} n={} k={}".format(*self._extent) + " init" * self._init

    def execute(self, memory: Memory) -> None:
        a, b = self._inputs(memory, widen)
        if self._hf32:
            a, b = to_hf32(a), to_hf32(b)
        c = self._accumulator(memory)
        if c.dtype == int32 and a.shape[1] > _EXACT_INT8_DEPTH:
            a = a.astype(np.float64)
        # One product for each strip of 16 columns lands in L0C's own order.
        product = np.matmul(a, b)
        c = c[:, : len(a)]
        if self._bias:
            c[...] = self._bias_strips(self._bias.read(memory[self._bias.allocation]))
        if self._init and not self._bias:
            c[...] = product
        elif c.dtype == int32:
            # Integer results saturate.
            c[...] = np.add(c, product, dtype=np.float64).clip(-(2**31), 2**31 - 1)
        else:
            c += product

    def spread(self, marks: Memory) -> None:
        a, b = self._inputs(marks, element_marks)
        rows, cols = a.max(axis=1), b.max(axis=1).ravel()
        if self._bias:
            bias = element_marks(self._bias.read(marks[self._bias.allocation]))
            cols = np.maximum(cols, self._bias_strips(bias).ravel())
        c = self._accumulator(marks).view(uint32)[:, : len(rows)]
        new = np.maximum(as_elements(rows, uint32)[:, None], as_elements(cols, uint32).reshape(-1, 1, 16))
        c[...] = new if self._init else np.maximum(c, new)

    def _inputs(
        self, memory: Memory, load: Callable[[np.ndarray], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """A, and B as strips of 16 columns: cut to the exact depth, but with their fractals' padding."""
        k = self._extent[2]
        if isinstance(self._a, Tensor):
            a = load(self._a.read(memory[self._a.allocation]))
        else:
            a = load(self._a.matrix(memory))
        b = load(self._b.view(memory).transpose(2, 0, 1, 3)).reshape(self._b.shape[2], -1, 16)
        return a[:, :k], b[:, :k]

    def _accumulator(self, memory: Memory) -> np.ndarray:
        """L0C as (strip, row, column in the strip)."""
        down, _, across, _ = self._c.shape
        tile = self._c.tile
        return np.ndarray((across, down * 16, 16), tile.dtype, memory[tile.allocation], tile.base)

    @staticmethod
    def _bias_strips(row: np.ndarray) -> np.ndarray:
        return np.pad(row, (0, -len(row) % 16)).reshape(-1, 1, 16)


_mmad = lru_cache(maxsize=512)(Mmad)


class MmadOps(Issuer):
    @call()
    def set_hf32_mode(self, on: bool) -> None:
        """Make fp32 mmads twice as fast by rounding their inputs to 11 fraction bits."""
        self._write_register(HF32, on)

    def mmad(
        self,
        c: Tensor,
        a: Tensor,
        b: Tensor,
        *,
        init: bool,
        m: int | None = None,
        n: int | None = None,
        k: int | None = None,
        bias: Tensor | None = None,
        unit_flag: int = 0,
    ) -> None:
        """C = A·B if `init`, else C += A·B; with `bias`, C = bias + A·B. Sizes default to the tensors'."""
        self._require_pipe(Pipe.M, "mmad")
        m = a.shape[0] if m is None else m
        n = b.shape[1] if n is None else n
        k = a.shape[1] if k is None else k
        for name, size in (("m", m), ("n", n), ("k", k)):
            require_field(f"mmad's {name}", size, 4095)
        if m == 1 and a.layout.is_nested and k > c0_of(a.dtype):
            message = "with m = 1 the cube reads A as a plain vector, and this A is laid out in fractals"
            self._warn("fractal_stride", message, "give m=16 for a tile of one row, as catlass does")
        if m and n and k:
            self._issue_old(_mmad((c, a, b), (m, n, k), init, bias, unit_flag, self._hf32))
