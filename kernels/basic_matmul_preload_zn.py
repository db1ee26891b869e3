"""catlass's 21_basic_matmul_preload_zN."""

from dataclasses import dataclass

from ascend_sim.blocks import MmadAtlasA2Preload
from ascend_sim.lang import Format

from .basic_matmul import BasicMatmul


@dataclass(kw_only=True)
class BasicMatmulPreloadZn(BasicMatmul):
    """C = A·B with the Preload policy, and B already in fractals."""

    layout_b: Format = Format.ZN

    default_policy = MmadAtlasA2Preload(unit_flag=True, shuffle_k=True)
    layouts_b = (Format.ROW, Format.COL, Format.ZN)
