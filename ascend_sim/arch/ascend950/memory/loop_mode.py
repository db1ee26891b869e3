"""Loop mode: two outer loops, set in registers, around every copy between GM and UB."""

from enum import Enum
from typing import NamedTuple

from ascend_sim.arch.ascend950.table import call, enumeration, struct
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import BLOCK_BYTES, Pipe
from ascend_sim.instructions.calls import U32, U64
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.registers import Register
from ascend_sim.instructions.rules import require_field


@enumeration()
class DataCopyMVType(Enum):
    """The direction of the copies that a loop mode is for."""

    UB_TO_OUT = 0
    OUT_TO_UB = 1


@struct()
class LoopModeParams(NamedTuple):
    """Loop 1 is the inner one. The strides count bytes, from one turn's start to the next one's."""

    loop1_size: U32 = 0
    loop2_size: U32 = 0
    loop1_src_stride: U64 = 0
    loop1_dst_stride: U64 = 0
    loop2_src_stride: U64 = 0
    loop2_dst_stride: U64 = 0


class Loop(NamedTuple):
    """One level of repetition of a copy. Its strides count bytes."""

    turns: int
    src_stride: int
    dst_stride: int


_SIZES = {
    way: Register(
        f"{way.name} loop sizes", (1, 1), Pipe.V, f"reset_loop_mode_para(DataCopyMVType.{way.name})"
    )
    for way in DataCopyMVType
}
_STRIDES = {
    way: [Register(f"{way.name} loop {level} strides", (0, 0), Pipe.V) for level in (1, 2)]
    for way in DataCopyMVType
}


@call("void SetLoopModePara(const LoopModeParams& params, DataCopyMVType direction)")
def set_loop_mode_para(core: Issuer, params: LoopModeParams, direction: DataCopyMVType) -> None:
    """Repeat every later copy in this direction, until `reset_loop_mode_para`."""
    set_sizes(core, direction, params.loop1_size, params.loop2_size)
    set_strides(core, direction, 1, params.loop1_src_stride, params.loop1_dst_stride)
    set_strides(core, direction, 2, params.loop2_src_stride, params.loop2_dst_stride)


@call("void ResetLoopModePara(DataCopyMVType direction)")
def reset_loop_mode_para(core: Issuer, direction: DataCopyMVType) -> None:
    """Make later copies in this direction run once."""
    set_sizes(core, direction, 1, 1)


def set_sizes(core: Issuer, direction: DataCopyMVType, inner: int, outer: int) -> None:
    require_field("loop1Size", inner, 2**21 - 1)
    require_field("loop2Size", outer, 2**21 - 1)
    core.set_register(_SIZES[direction], (inner, outer))


def set_strides(core: Issuer, direction: DataCopyMVType, level: int, src: int, dst: int) -> None:
    core.set_register(_STRIDES[direction][level - 1], (src, dst))


def loops_of(core: Issuer, direction: DataCopyMVType) -> tuple[Loop, ...]:
    """Those that do not run just once, the inner first. Only their strides are held to their limits."""
    loops = []
    for level, turns in enumerate(core.register(_SIZES[direction]), start=1):
        src, dst = core.register(_STRIDES[direction][level - 1])
        sides = [(f"loop{level}SrcStride", src), (f"loop{level}DstStride", dst)]
        in_gm, in_ub = sides if direction is DataCopyMVType.OUT_TO_UB else sides[::-1]
        if turns > 1:
            require_field(*in_gm, 2**40 - 1)
            require_field(*in_ub, 2**21 - 1)
            if in_ub[1] % BLOCK_BYTES:
                problem = f"{in_ub[0]} is {in_ub[1]} bytes, and each turn must start on a 32 B block of UB"
                raise KernelError("alignment", problem, "round it up to a multiple of 32")
        if turns != 1:
            loops.append(Loop(turns, src, dst))
    return tuple(loops)
