"""The device kernels behind the ACL calls. The vendor's are closed, so these schedules are our own."""

from dataclasses import dataclass

import numpy as np

from ascend_sim.blocks import (
    AlphaBetaEpilogue,
    ElementwisePipeline,
    MatmulKernel,
    ThrottledFlag,
    multiply_for_epilogue,
)
from ascend_sim.lang import CubeCore, Host, Kernel, Pipe, Tensor, VectorCore


class Gemm(MatmulKernel):
    """out = alpha·A·B + beta·C, with alpha and beta in GM. It rounds after each operation, as aclnn does."""

    def setup(self, host: Host) -> None:
        self.declare_operands(host)
        shape = (self.m, self.n)
        self.gm_c = host.input("c", shape, self.dtype)
        self.gm_alpha, self.gm_beta = (host.input(name, 1, self.dtype) for name in ("alpha", "beta"))
        self.gm_out = host.output("out", shape, self.dtype, over=self.gm_c)
        self.gm_product = host.workspace("product", shape, self.dtype)

    async def aic(self, core: CubeCore) -> None:
        await multiply_for_epilogue(core, self.config, self.grid, self.gm_a, self.gm_b, self.gm_product)

    async def aiv(self, core: VectorCore) -> None:
        alpha, beta = await core.get_value(self.gm_alpha), await core.get_value(self.gm_beta)
        stored = ThrottledFlag(core)
        with AlphaBetaEpilogue(core, self.config.l1_tile, self.dtype) as epilogue:
            for rows, cols, _ in self.grid.tiles(core):
                await stored.wait()
                await epilogue(
                    self.gm_out[rows, cols], alpha, self.gm_product[rows, cols], beta, self.gm_c[rows, cols]
                )
            await core.pipe_barrier(Pipe.ALL)


@dataclass
class Muls(Kernel):
    """out = x × scalar."""

    length: int
    dtype: np.dtype
    scalar: float

    def setup(self, host: Host) -> None:
        self.gm_x = host.input("x", self.length, self.dtype)
        self.gm_out = host.output("out", self.length, self.dtype)

    async def aiv(self, core: VectorCore) -> None:
        def scale(out: Tensor, x: Tensor, count: int) -> None:
            core.muls(out, x, self.scalar, count)

        await ElementwisePipeline(self.length)(core, scale, self.gm_out, self.gm_x)


@dataclass
class Add(Kernel):
    """out = x + alpha × y."""

    length: int
    dtype: np.dtype
    alpha: float

    def setup(self, host: Host) -> None:
        self.gm_x, self.gm_y = (host.input(name, self.length, self.dtype) for name in ("x", "y"))
        self.gm_out = host.output("out", self.length, self.dtype)

    async def aiv(self, core: VectorCore) -> None:
        def add(out: Tensor, x: Tensor, y: Tensor, count: int) -> None:
            if self.alpha != 1:
                core.muls(y, y, self.alpha, count)
                core.pipe_barrier(Pipe.V)
            core.add(out, x, y, count)

        await ElementwisePipeline(self.length)(core, add, self.gm_out, self.gm_x, self.gm_y)
