"""The element-wise add of Ascend C's samples."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from ascend_sim.blocks import ElementwisePipeline
from ascend_sim.lang import Expected, Host, Kernel, VectorCore, float16


@dataclass
class VectorAdd(Kernel):
    """z = x + y in fp16. Each vector core takes one range, a tile at a time."""

    length: int
    _: KW_ONLY
    tile: int = 8192
    stages: int = 2
    l2_bypass: bool = False

    def setup(self, host: Host) -> None:
        self.pipeline = ElementwisePipeline(self.length, self.tile, self.stages)
        self.pipeline.require_fit(host.soc, 3, float16)
        self.gm_inputs = [host.input(name, self.length, float16) for name in ("x", "y")]
        if self.l2_bypass:
            self.gm_inputs = [tensor.bypassing_l2() for tensor in self.gm_inputs]
        self.gm_z = host.output("z", self.length, float16)

    async def aiv(self, core: VectorCore) -> None:
        await self.pipeline(core, core.add, self.gm_z, *self.gm_inputs)

    def reference(self, x: np.ndarray, y: np.ndarray) -> dict[str, Expected]:
        return {"z": Expected((x.astype(np.float64) + y).astype(float16))}
