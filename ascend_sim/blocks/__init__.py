"""Building blocks under their catlass names: tile copies, block mmads, swizzles, padding and epilogues."""

from ascend_sim.blocks.block_mmad import BlockMmad
from ascend_sim.blocks.dequant import DequantMatmulKernel, PerTokenDequantEpilogue
from ascend_sim.blocks.elementwise import ElementwisePipeline
from ascend_sim.blocks.epilogues import AddEpilogue, AlphaBetaEpilogue
from ascend_sim.blocks.handover import StagedWorkspace, ThrottledFlag, aiv_barrier, multiply_for_epilogue
from ascend_sim.blocks.inverse import BlockedInverse
from ascend_sim.blocks.matmul_kernel import MatmulKernel, MatmulOptions, expected_product
from ascend_sim.blocks.padding import PaddedOperands, is_need_padding
from ascend_sim.blocks.policies import (
    MmadAtlasA2Pingpong,
    MmadAtlasA2Preload,
    MmadAtlasA2PreloadAsync,
    MmadPingpong,
    MmadPingpongTlaV2,
    MmadPolicy,
    MmadPreloadTla,
)
from ascend_sim.blocks.splitk import reduce_add, splitk_factor, splitk_range
from ascend_sim.blocks.swizzle import GemmIdentityBlockSwizzle, Tile, TileGrid
from ascend_sim.blocks.tiles import GemmShape, MmadConfig

__all__ = [
    "AddEpilogue", "AlphaBetaEpilogue", "BlockMmad", "BlockedInverse", "DequantMatmulKernel",
    "ElementwisePipeline", "GemmIdentityBlockSwizzle", "GemmShape",
    "MatmulKernel", "MatmulOptions", "MmadAtlasA2Pingpong", "MmadAtlasA2Preload", "MmadAtlasA2PreloadAsync",
    "MmadConfig", "MmadPingpong", "MmadPingpongTlaV2", "MmadPolicy", "MmadPreloadTla", "PaddedOperands",
    "PerTokenDequantEpilogue", "StagedWorkspace", "ThrottledFlag", "Tile", "TileGrid",
    "aiv_barrier", "expected_product", "is_need_padding", "multiply_for_epilogue",
    "reduce_add", "splitk_factor", "splitk_range",
]  # fmt: skip
