"""catlass's 03_matmul_add."""

import numpy as np

from ascend_sim.blocks import (
    AddEpilogue,
    MatmulKernel,
    ThrottledFlag,
    expected_product,
    multiply_for_epilogue,
    start_core,
)
from ascend_sim.lang import CubeCore, Expected, Host, Pipe, VectorCore


class MatmulAdd(MatmulKernel):
    """D = A·B + X, written over X. The vector cores add as the cube cores deliver tiles."""

    swizzles_by_shape = True

    def setup(self, host: Host) -> None:
        self.declare_operands(host)
        shape = (self.m, self.n)
        self.gm_x = host.input("x", shape, self.dtype)
        self.gm_d = host.output("d", shape, self.dtype, over=self.gm_x)
        self.gm_product = host.workspace("product", shape, self.dtype)

    async def aic(self, core: CubeCore) -> None:
        await start_core(core)
        await multiply_for_epilogue(core, self.config, self.grid, self.gm_a, self.gm_b, self.gm_product)

    async def aiv(self, core: VectorCore) -> None:
        stored = ThrottledFlag(core)
        with AddEpilogue(core, self.config.l1_tile, self.dtype) as epilogue:
            for rows, cols, _ in self.grid.tiles(core):
                await stored.wait()
                await epilogue(self.gm_d[rows, cols], self.gm_product[rows, cols], self.gm_x[rows, cols])
            await core.pipe_barrier(Pipe.ALL)

    def reference(self, **inputs: np.ndarray) -> dict[str, Expected]:
        product, relative, absolute = expected_product(inputs["a"], inputs["b"])
        total = product + inputs["x"].astype(np.float64)
        # The product is rounded before the sum is, so each brings half of the error allowed.
        return {"d": Expected(total, 0, absolute + relative * (np.abs(product) + np.abs(total)) / 2)}
