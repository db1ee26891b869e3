"""catlass's 30_w8a16_matmul."""

from dataclasses import dataclass

import numpy as np

from ascend_sim.blocks import (
    BlockMmad,
    DequantPrologue,
    MatmulKernel,
    StagedOperand,
    expected_product,
    start_core,
)
from ascend_sim.lang import (
    CubeCore,
    Expected,
    Format,
    Host,
    UsageError,
    VectorCore,
    float16,
    int8,
    matrix_layout,
)


@dataclass(kw_only=True)
class W8a16Matmul(MatmulKernel):
    """C = A·((B + zero point) × scale) for int8 weights, which the vector cores turn into fp16."""

    scale: float = 1.5
    zero_point: float = 0.1

    dtypes = (float16,)
    layouts_b = (Format.ROW, Format.COL, Format.ZN)
    swizzles_by_shape = True
    swaps_tile_for_columns = True

    def setup(self, host: Host) -> None:
        self.plan(host)
        if max(abs(self.scale), abs(self.zero_point)) > float(np.finfo(float16).max):
            raise UsageError(
                f"the scale and zero point must fit fp16, and are {self.scale} and {self.zero_point}"
            )
        if self.layout_b is Format.ZN and self.config.l1_tile.n % 32:
            raise UsageError(
                f"int8 fractals are 32 wide, so the tile {self.config.l1_tile} cannot cut a zN B"
            )
        self.gm_a = host.input("a", matrix_layout(self.layout_a, self.m, self.k, float16), float16)
        self.gm_b = host.input("b", matrix_layout(self.layout_b, self.k, self.n, int8), int8, low=-8, high=8)
        self.gm_c = host.output("c", (self.m, self.n), float16)
        self.staged = StagedOperand(host, self.config)

    async def aiv(self, core: VectorCore) -> None:
        with DequantPrologue(core, self.layout_b, self.scale, self.zero_point) as dequantise:
            async with self.staged.writer(core) as staged:
                for _, cols, _ in self.grid.tiles(core):
                    for first, depth in self.config.k_tiles(self.k, core):
                        weights = self.gm_b[first : first + depth, cols]
                        async with staged.slot(*weights.shape) as slot:
                            dequantise(slot, weights)

    async def aic(self, core: CubeCore) -> None:
        await start_core(core)
        staged = self.staged.reader(core)
        async with BlockMmad(core, self.config) as block:
            for rows, cols, _ in self.grid.tiles(core):
                c = self.gm_c[rows, cols]
                await block(self.gm_a[rows], staged.columns(c.shape[1]), c)

    def reference(self, **inputs: np.ndarray) -> dict[str, Expected]:
        weights = (inputs["b"].astype(float16) + float16.type(self.zero_point)) * float16.type(self.scale)
        return {"c": expected_product(inputs["a"], weights)}
