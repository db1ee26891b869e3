"""Each lowering of this family, under its name on the core."""

from ascend_sim.arch.ascend950.vector import arithmetic, casts, folds, moves, selections, tiles, totals


class VectorCalls:
    """The basic vector calls."""

    add = arithmetic.add
    sub = arithmetic.sub
    mul = arithmetic.mul
    div = arithmetic.div
    max = arithmetic.max
    min = arithmetic.min
    and_ = arithmetic.and_
    or_ = arithmetic.or_
    not_ = arithmetic.not_
    relu = arithmetic.relu
    abs = arithmetic.abs
    neg = arithmetic.neg
    exp = arithmetic.exp
    ln = arithmetic.ln
    sqrt = arithmetic.sqrt
    rsqrt = arithmetic.rsqrt
    reciprocal = arithmetic.reciprocal
    prelu = arithmetic.prelu
    abs_sub = arithmetic.abs_sub
    exp_sub = arithmetic.exp_sub
    add_relu = arithmetic.add_relu
    sub_relu = arithmetic.sub_relu
    mul_add_dst = arithmetic.mul_add_dst
    fused_mul_add = arithmetic.fused_mul_add
    mul_add_relu = arithmetic.mul_add_relu
    fused_mul_add_relu = arithmetic.fused_mul_add_relu
    adds = arithmetic.adds
    subs = arithmetic.subs
    muls = arithmetic.muls
    divs = arithmetic.divs
    maxs = arithmetic.maxs
    mins = arithmetic.mins
    ands = arithmetic.ands
    ors = arithmetic.ors
    leaky_relu = arithmetic.leaky_relu
    axpy = arithmetic.axpy
    shift_left = arithmetic.shift_left
    shift_right = arithmetic.shift_right
    mull = arithmetic.mull
    add_deq_relu = arithmetic.add_deq_relu
    cast = casts.cast
    truncate = casts.truncate
    muls_cast = casts.muls_cast
    mul_cast = casts.mul_cast
    add_relu_cast = casts.add_relu_cast
    sub_relu_cast = casts.sub_relu_cast
    compare = selections.compare
    compares = selections.compares
    select = selections.select
    reduce_sum = totals.reduce_sum
    reduce_max = totals.reduce_max
    reduce_min = totals.reduce_min
    get_reduce_repeat_max_min_spr = get_reduce_max_min_count = totals.get_reduce_repeat_max_min_spr
    reduce_repeat = folds.reduce_repeat
    reduce_data_block = folds.reduce_data_block
    reduce_pair_elem = folds.reduce_pair_elem
    whole_reduce_sum = folds.whole_reduce_sum
    whole_reduce_max = folds.whole_reduce_max
    whole_reduce_min = folds.whole_reduce_min
    block_reduce_sum = folds.block_reduce_sum
    block_reduce_max = folds.block_reduce_max
    block_reduce_min = folds.block_reduce_min
    pair_reduce_sum = folds.pair_reduce_sum
    repeat_reduce_sum = folds.repeat_reduce_sum
    duplicate = moves.duplicate
    copy = moves.copy
    create_vec_index = moves.create_vec_index
    interleave = moves.interleave
    de_interleave = moves.de_interleave
    gather = moves.gather
    scatter = moves.scatter
    compare_scalar = selections.compares


class VectorTiles:
    """Their shorter forms for Python."""

    compare = tiles.compare
    select = tiles.select
    reduce_sum = tiles.reduce_sum
    reduce_max = tiles.reduce_max
    reduce_min = tiles.reduce_min
    whole_reduce_sum = tiles.whole_reduce_sum
    whole_reduce_max = tiles.whole_reduce_max
    whole_reduce_min = tiles.whole_reduce_min
    block_reduce_sum = tiles.block_reduce_sum
    block_reduce_max = tiles.block_reduce_max
    block_reduce_min = tiles.block_reduce_min
    pair_reduce_sum = tiles.pair_reduce_sum
