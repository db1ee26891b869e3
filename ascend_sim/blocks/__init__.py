"""Building blocks under their catlass names, in catlass's rooms. Import them from here.

A `kernel` runs a `scheduler`'s tasks through a `block` on the cube cores, with a `prologue` or an
`epilogue` on the vector cores. All of them are made of `tile` operations and `sync`.
"""

from ascend_sim.blocks import _flat_paths
from ascend_sim.blocks.block.config import MmadConfig
from ascend_sim.blocks.block.mmad import BlockMmad
from ascend_sim.blocks.block.policies import (
    MmadAtlasA2Pingpong,
    MmadAtlasA2Preload,
    MmadAtlasA2PreloadAsync,
    MmadPingpong,
    MmadPingpongTlaV2,
    MmadPolicy,
    MmadPreloadTla,
)
from ascend_sim.blocks.epilogue.dequant import PerTokenDequantEpilogue
from ascend_sim.blocks.epilogue.elementwise import ElementwisePipeline
from ascend_sim.blocks.epilogue.half_tile import AddEpilogue, AlphaBetaEpilogue
from ascend_sim.blocks.epilogue.online_softmax import OnlineSoftmax
from ascend_sim.blocks.epilogue.reduce import reduce_add, reduce_tile
from ascend_sim.blocks.epilogue.rescale_o import RescaleO, merge_splits
from ascend_sim.blocks.kernel.attention import AttentionKernel
from ascend_sim.blocks.kernel.dequant_matmul import DequantMatmulKernel
from ascend_sim.blocks.kernel.handover import StagedWorkspace, multiply_for_epilogue
from ascend_sim.blocks.kernel.matmul import MatmulKernel, MatmulOptions, expected_product
from ascend_sim.blocks.prologue.dequant import DequantPrologue
from ascend_sim.blocks.prologue.padding import PaddedOperands, is_need_padding
from ascend_sim.blocks.prologue.staging import StagedOperand
from ascend_sim.blocks.scheduler.attention import ATTENTION_SLOTS, AttentionGrid, AttentionTask, KeyStack
from ascend_sim.blocks.scheduler.base import Scheduler, Tile
from ascend_sim.blocks.scheduler.splitk import splitk_factor, splitk_range
from ascend_sim.blocks.scheduler.streamk import StreamK
from ascend_sim.blocks.scheduler.swizzle import GemmIdentityBlockSwizzle, TileGrid
from ascend_sim.blocks.solver.inverse import BlockedInverse
from ascend_sim.blocks.sync.cross_core import ThrottledFlag, aiv_barrier
from ascend_sim.blocks.sync.resources import Event, Resources, Slot, start_core
from ascend_sim.blocks.tile.rows import in_turn
from ascend_sim.blocks.tile.shape import GemmShape

__all__ = [
    "ATTENTION_SLOTS", "AddEpilogue", "AlphaBetaEpilogue", "AttentionGrid", "AttentionKernel",
    "AttentionTask", "BlockMmad", "BlockedInverse", "DequantMatmulKernel", "DequantPrologue",
    "ElementwisePipeline", "Event", "GemmIdentityBlockSwizzle", "GemmShape", "KeyStack", "MatmulKernel",
    "MatmulOptions", "MmadAtlasA2Pingpong", "MmadAtlasA2Preload", "MmadAtlasA2PreloadAsync", "MmadConfig",
    "MmadPingpong", "MmadPingpongTlaV2", "MmadPolicy", "MmadPreloadTla", "OnlineSoftmax", "PaddedOperands",
    "PerTokenDequantEpilogue", "RescaleO", "Resources", "Scheduler", "Slot", "StagedOperand",
    "StagedWorkspace", "StreamK", "ThrottledFlag", "Tile", "TileGrid", "aiv_barrier", "expected_product",
    "in_turn", "is_need_padding", "merge_splits", "multiply_for_epilogue", "reduce_add", "reduce_tile",
    "splitk_factor", "splitk_range", "start_core",
]  # fmt: skip

_flat_paths.register()
