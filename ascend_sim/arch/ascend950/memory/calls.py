"""Each lowering of this family, under its name on the core."""

from ascend_sim.arch.ascend950.memory import between_cores, cache_hint, loop_mode, nddma, tiles
from ascend_sim.arch.ascend950.memory import data_copy_pad as padded_copies


class CopyCalls:
    """Copies between GM, UB and L1."""

    data_copy_pad = padded_copies.data_copy_pad
    set_pad_value = padded_copies.set_pad_value
    data_copy_l1_to_ub = between_cores.data_copy_l1_to_ub
    set_loop_mode_para = loop_mode.set_loop_mode_para
    reset_loop_mode_para = loop_mode.reset_loop_mode_para
    nd_dma_dci = nddma.nd_dma_dci
    set_l2_cache_hint = cache_hint.set_l2_cache_hint


class CopyTiles:
    """Their tile forms, for Python kernels. The cube's `data_copy` passes on what is not its own."""

    data_copy_pad = tiles.data_copy_pad
