"""catlass's strided_batched_matmul_tla."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ascend_sim.blocks import BlockMmad, MatmulOptions, MmadPingpongTlaV2, expected_product, start_core
from ascend_sim.lang import CubeCore, Expected, Format, Host, Pipe, UsageError, batched, matrix_layout


@dataclass
class StridedBatchedMatmul(MatmulOptions):
    """A batch of C = A·B, with leading dimensions and batch strides in elements."""

    batch: int
    m: int
    n: int
    k: int
    device_id: int = 0
    lda: int | None = None
    ldb: int | None = None
    ldc: int | None = None
    stride_a: int | None = None
    stride_b: int | None = None
    stride_c: int | None = None

    usage = "batch m n k [device_id [lda ldb ldc [strideA strideB strideC]]] [row/col row/col]"
    default_policy = MmadPingpongTlaV2(unit_flag=True)
    swizzles_by_shape = True

    @classmethod
    def split_arguments(cls, args: Sequence[object]) -> tuple[Sequence[object], dict[str, object]]:
        layouts: dict[str, object] = {}
        if len(args) >= 6 and all(str(arg).lower() in ("row", "col") for arg in args[-2:]):
            args, layouts = args[:-2], {"layout_a": args[-2], "layout_b": args[-1]}
        if len(args) not in (4, 5, 8, 11):
            raise UsageError(f"usage: {cls.name} {cls.usage}")
        return args, layouts

    @property
    def batches(self) -> int:
        return self.batch

    def setup(self, host: Host) -> None:
        self.plan(host)
        operands = {
            "a": (self.layout_a, (self.m, self.k), self.lda, self.stride_a),
            "b": (self.layout_b, (self.k, self.n), self.ldb, self.stride_b),
            "c": (Format.ROW, (self.m, self.n), self.ldc, self.stride_c),
        }
        for name, (tag, shape, ld, _) in operands.items():
            least = shape[0] if tag is Format.COL else shape[1]
            if ld is not None and ld < least:
                raise UsageError(f"invalid leading dimension: ld{name} is {ld}, and must be at least {least}")
        layouts = {}
        for name, (tag, shape, ld, stride) in operands.items():
            matrix = matrix_layout(tag, *shape, self.dtype, ld)
            if stride is None:
                stride = matrix(0, shape[1]) if tag is Format.COL else matrix(shape[0], 0)
            if stride < matrix.span:
                least = matrix.span
                raise UsageError(
                    f"invalid batch stride: stride{name.upper()} is {stride}, and must be at least {least}"
                )
            layouts[name] = batched(self.batch, stride, matrix)
        self.gm_a = host.input("a", layouts["a"], self.dtype)
        self.gm_b = host.input("b", layouts["b"], self.dtype)
        self.gm_c = host.output("c", layouts["c"], self.dtype)

    async def aic(self, core: CubeCore) -> None:
        await start_core(core)
        async with BlockMmad(core, self.config) as block:
            for rows, cols, batch in self.grid.tiles(core):
                await block(self.gm_a[batch, rows], self.gm_b[batch, :, cols], self.gm_c[batch, rows, cols])
            await block.flush()
            await core.pipe_barrier(Pipe.ALL)

    def reference(self, a: np.ndarray, b: np.ndarray) -> dict[str, Expected]:
        return {"c": expected_product(a, b)}
