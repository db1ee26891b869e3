"""catlass's quant_optimized_matmul_tla."""

from ascend_sim.blocks import DequantMatmulKernel, MmadPreloadTla, PaddedOperands, start_core
from ascend_sim.lang import CubeCore, Host, VectorCore, bfloat16, float32


class QuantOptimizedMatmul(DequantMatmulKernel):
    """int8 A·B with fp32 scales per column and per token, to bf16, after padding unaligned operands."""

    default_policy = MmadPreloadTla(shuffle_k=True)
    pads_operands = True
    scale_type = float32
    output_type = bfloat16

    def setup(self, host: Host) -> None:
        super().setup(host)
        self.padded = PaddedOperands(host, self.gm_a, self.gm_b, self.config.l1_tile)

    async def aic(self, core: CubeCore) -> None:
        await start_core(core)
        await self.padded.wait(core)
        await self.multiply(core, self.padded.a, self.padded.b)

    async def aiv(self, core: VectorCore) -> None:
        await self.padded.pad(core)
        await self.dequantise(core)
