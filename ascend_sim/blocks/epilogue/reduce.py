"""Summing the slices of a split K on the vector cores."""

from ascend_sim.arch.a2.vector.rounding import RoundMode
from ascend_sim.hardware.units import HardEvent, Pipe
from ascend_sim.layout.dtypes import float32
from ascend_sim.layout.layout import round_up
from ascend_sim.layout.tensor import Tensor
from ascend_sim.runtime.cores import Core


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
