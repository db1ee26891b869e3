"""catlass's 12_quant_matmul."""

from ascend_sim.blocks import DequantMatmulKernel, MmadAtlasA2PreloadAsync, start_core
from ascend_sim.lang import CubeCore, VectorCore, float16


class QuantMatmul(DequantMatmulKernel):
    """int8 A·B with fp16 scales per column and per token, to fp16, with the PreloadAsync policy."""

    default_policy = MmadAtlasA2PreloadAsync(shuffle_k=True)
    scale_type = float16
    output_type = float16

    async def aic(self, core: CubeCore) -> None:
        await start_core(core)
        await self.multiply(core, self.gm_a, self.gm_b)

    async def aiv(self, core: VectorCore) -> None:
        await self.dequantise(core)
