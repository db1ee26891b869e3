"""Splitting K over idle cores, and summing the slices on the vector cores."""

from ascend_sim.arch.a2.vector.rounding import RoundMode
from ascend_sim.hardware.units import HardEvent, Pipe
from ascend_sim.layout.dtypes import float32
from ascend_sim.layout.layout import ceil_div, round_up
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.cores import Core


def splitk_factor(tiles: int, k: int, k1: int, cores: int) -> int:
    """catlass's choice of how many slices to cut K into."""
    cap = 2 if k <= 1024 else 4 if k <= 2048 else 8 if k <= 4096 else 16
    factor = min(max(cores // tiles, 1), cap)
    while tiles < cores and factor < cap and tiles * factor > (factor - 1) * cores:
        factor += 1
    least = 4 if k > 32768 else 2 if k > 8192 else 1
    return min(max(factor, least), ceil_div(k, k1))


def splitk_range(index: int, factor: int, k: int, k1: int) -> slice:
    """The depths of one slice: whole k-tiles, with the spare ones going to the first slices."""
    each, spare = divmod(ceil_div(k, k1), factor)
    first = index * each + min(index, spare)
    return slice(first * k1, min(k, (first + each + (index < spare)) * k1))


async def reduce_add(core: Core, dst: Tensor, planes: Tensor) -> None:
    """dst = the sum of fp32 `planes`, which is slices × elements, in chunks dealt to all vector cores."""
    factor, size = planes.shape
    cores = core.block_num * core.sub_block_num
    chunk = min(max(round_up(size // cores, 64), 64), 64 * (core.ub.capacity // 256 // factor))
    with core.ub.scope():
        buffer = core.ub.alloc((factor, chunk), float32)
        total, result = buffer[0], buffer[0].with_layout(chunk, dst.dtype)
        core.set_flag(HardEvent.MTE3_MTE2)
        for first in range(core.block_idx * chunk, size, cores * chunk):
            count = min(chunk, size - first)
            core.wait_flag(HardEvent.MTE3_MTE2)
            core.data_copy_pad(buffer, planes[:, first : first + count])
            core.signal(HardEvent.MTE2_V)
            for plane in range(1, factor):
                core.add(total, total, buffer[plane], count)
                core.pipe_barrier(Pipe.V)
            if dst.dtype != float32:
                core.cast(result, total, RoundMode.CAST_RINT, count)
            core.signal(HardEvent.V_MTE3)
            core.data_copy_pad(dst.with_layout(size)[first : first + count], result)
            core.set_flag(HardEvent.MTE3_MTE2)
            await core.advance()
        core.wait_flag(HardEvent.MTE3_MTE2)
