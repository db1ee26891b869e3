"""The host part that matmul kernels share: options, tile choice, operands and the reference."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ascend_sim.blocks.block.config import MmadConfig, fitting_l0_tile, fitting_l1_tile
from ascend_sim.blocks.block.policies import MmadAtlasA2Pingpong, MmadPolicy
from ascend_sim.blocks.scheduler.swizzle import GemmIdentityBlockSwizzle, TileGrid
from ascend_sim.blocks.tile.shape import GemmShape
from ascend_sim.common import limits
from ascend_sim.common.errors import UsageError, require_positive
from ascend_sim.hardware.soc import Soc
from ascend_sim.layout.dtypes import FLOATS, DType, dtype_name, float16, float32
from ascend_sim.layout.layout import Format, ceil_div, matrix_layout
from ascend_sim.runtime.kernel import Host, Kernel
from ascend_sim.runtime.verification import RELATIVE_TOLERANCE, Expected

_FP32_ROUNDING = 2.0**-24
# The mean square of catlass's inputs, uniform in [-5, 5], for which its tolerance was chosen.
_STANDARD_POWER = 25 / 3


@dataclass(kw_only=True)
class MatmulOptions(Kernel):
    """The options of any matmul kernel. Those left as None take the kernel's defaults."""

    l1_tile: GemmShape | None = None
    l0_tile: GemmShape | None = None
    swizzle: GemmIdentityBlockSwizzle | None = None
    policy: MmadPolicy | None = None
    dtype: np.dtype = float16
    layout_a: Format = Format.ROW
    layout_b: Format = Format.ROW

    default_policy: ClassVar[MmadPolicy] = MmadAtlasA2Pingpong(unit_flag=True)
    swizzles_by_shape: ClassVar[bool] = False
    swaps_tile_for_columns: ClassVar[bool] = False  # M and N, when both operands are column-major
    pads_operands: ClassVar[bool] = False
    dtypes: ClassVar[tuple[DType, ...]] = FLOATS
    layouts_b: ClassVar[tuple[Format, ...]] = (Format.ROW, Format.COL)

    @property
    def problem(self) -> GemmShape:
        """The m, n and k of one product."""
        return GemmShape(self.m, self.n, self.k)  # type: ignore[attr-defined]

    @property
    def batches(self) -> int:
        """How many products of the problem's shape there are. A batched kernel overrides it."""
        return 1

    def flops(self) -> tuple[int, DType]:
        return 2 * self.batches * math.prod(self.problem), self.dtype

    def mmad_config(self, soc: Soc) -> MmadConfig:
        """The options with their defaults filled in. The tiles may still not fit."""
        if self.dtype not in self.dtypes:
            raise UsageError(
                f"{self.name} takes {', '.join(map(dtype_name, self.dtypes))}, not {dtype_name(self.dtype)}"
            )
        for name, given, known in (
            ("A", self.layout_a, (Format.ROW, Format.COL)),
            ("B", self.layout_b, self.layouts_b),
        ):
            if given not in known:
                raise UsageError(f"{self.name} takes {name} as {' or '.join(known)}, not {given}")
        policy, depth = self.policy or self.default_policy, 512 // self.dtype.itemsize
        l1_tile = self.l1_tile
        if l1_tile is None and self.l0_tile is not None:
            l1_tile = fitting_l1_tile(self.l0_tile, depth, policy, self.dtype, soc)
        elif l1_tile is None:
            swapped = self.swaps_tile_for_columns and self.layout_a is self.layout_b is Format.COL
            l1_tile = GemmShape(256, 128, depth) if swapped else GemmShape(128, 256, depth)
        l0_tile = self.l0_tile or fitting_l0_tile(l1_tile, policy, self.dtype, soc)
        return MmadConfig(policy, l1_tile, l0_tile, self.dtype, self.layout_a, self.layout_b)

    def chosen_swizzle(self) -> GemmIdentityBlockSwizzle:
        """The swizzle that was asked for, or else the kernel's default."""
        m, n, _ = self.problem
        by_shape = GemmIdentityBlockSwizzle.by_shape(m, n)
        return self.swizzle or (by_shape if self.swizzles_by_shape else GemmIdentityBlockSwizzle(3, 0))

    def require_valid_problem(self) -> None:
        """Raise UsageError unless every extent is positive."""
        require_positive(**self.problem._asdict(), batch=self.batches)

    def plan(self, host: Host) -> None:
        """Check the options, and set `config` and `grid`."""
        m, n, k = self.problem
        self.require_valid_problem()
        self.config = self.mmad_config(host.soc)
        self.config.require_fit(host.soc)
        self.grid = TileGrid(m, n, self.config.l1_tile, self.chosen_swizzle(), self.batches)
        k_tiles = self.batches * math.prod(self.grid.shape) * ceil_div(k, self.config.l1_tile.k)
        limits.ISSUES.require(4 * k_tiles, f"{self.name} {m} {n} {k} with L1 tile {self.config.l1_tile}")

    def details(self, outputs: object) -> dict[str, object]:
        config = self.config
        return {
            "l1_tile": str(config.l1_tile),
            "l0_tile": str(config.l0_tile),
            "swizzle": str(self.grid.swizzle),
            "policy": str(config.policy),
            "dtype": dtype_name(self.dtype),
            "layout_a": str(self.layout_a),
            "layout_b": str(self.layout_b),
        }


@dataclass
class MatmulKernel(MatmulOptions):
    """C = A·B with catlass's arguments. Its `setup` declares `gm_a`, `gm_b` and `gm_c`."""

    m: int
    n: int
    k: int
    device_id: int = 0

    def setup(self, host: Host) -> None:
        self.declare_operands(host)
        self.gm_c = host.output("c", (self.m, self.n), self.dtype)

    def declare_operands(self, host: Host) -> None:
        """Choose the tiling, and declare the inputs `a` and `b`. Call it from a `setup` of your own."""
        self.plan(host)
        self.gm_a = host.input("a", matrix_layout(self.layout_a, self.m, self.k, self.dtype), self.dtype)
        self.gm_b = host.input("b", matrix_layout(self.layout_b, self.k, self.n, self.dtype), self.dtype)

    def reference(self, **inputs: np.ndarray) -> dict[str, Expected]:
        """The product a·b, with a matmul's tolerance."""
        return {"c": expected_product(inputs["a"], inputs["b"], self.config.policy.hf32)}


def expected_product(a: np.ndarray, b: np.ndarray, hf32: bool = False) -> Expected:
    """A·B in a wider type than the inputs', held to catlass's ε·max(1, |want|).

    That 1 suits inputs in [-5, 5], so it is scaled with each row's and column's magnitude: zeros
    must not pass for small inputs. fp32 results are held to the rounding of their own sums.
    """
    dtype, k = a.dtype, a.shape[-1]
    a, b = (x.astype(float32 if dtype == float16 else np.float64) for x in (a, b))
    row_rms = np.sqrt(np.einsum("...ik,...ik->...i", a, a) / k)[..., :, None]
    col_rms = np.sqrt(np.einsum("...kj,...kj->...j", b, b) / k)[..., None, :]
    summing = 2.0**-9 if hf32 and dtype == float32 else (8 + 2 * math.sqrt(k)) * _FP32_ROUNDING
    relative, floor = summing, summing * math.sqrt(k)
    if dtype != float32:
        relative = RELATIVE_TOLERANCE[dtype] * (2 if dtype == float16 and k >= 2048 else 1)
        floor = max(floor, relative / _STANDARD_POWER)
    with np.errstate(invalid="ignore", over="ignore"):
        rows, cols = (np.nan_to_num(rms, posinf=0).astype(float32) for rms in (floor * row_rms, col_rms))
        absolute = rows * cols
        if dtype == float16:
            absolute += np.finfo(float16).smallest_subnormal
        return Expected(a @ b, relative, absolute)
