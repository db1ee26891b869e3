"""Each lowering of this family, under its name on the core."""

from ascend_sim.arch.ascend950.cube import copies, fixpipe_calls, load_3d, load_calls, mmad_calls, tiles


class CubeCalls:
    """The loads into L1 and L0, the cube and the fixpipe."""

    data_copy = copies.data_copy
    load_data = load_calls.load_data
    load_data_with_transpose = load_calls.load_data_with_transpose
    load_data_with_stride = load_3d.load_data_with_stride
    set_load_data_repeat_with_stride = load_3d.set_load_data_repeat_with_stride
    fill = init_const_value = load_calls.fill
    mmad = mmad_calls.mmad
    mmad_mx = mmad_calls.mmad_mx
    fixpipe = fixpipe_calls.fixpipe
    set_fixpipe_nz2nd_flag = fixpipe_calls.set_fixpipe_nz2nd_flag

    # These refuse what only Atlas A2 has.
    load_data_with_sparse = load_calls.load_data_with_sparse
    mmad_with_sparse = mmad_calls.mmad_with_sparse
    set_load_data_boundary = load_3d.set_load_data_boundary
    set_aipp_functions = load_image_to_local = load_calls.preprocess_image


class CubeTiles:
    """Their tile forms, for Python kernels."""

    data_copy = tiles.data_copy
    load_data = tiles.load_data
    mmad = tiles.mmad
    fixpipe = tiles.fixpipe
