"""The copies of a Python kernel that have UB on one side, with the fields read off their layouts."""

from typing import Any

from ascend_sim.arch.a2.memory.data_copy_pad import NO_PADDING, Padding
from ascend_sim.arch.a2.tiles import copies as a2
from ascend_sim.arch.ascend950.memory import data_copy as block_copies
from ascend_sim.arch.ascend950.memory import data_copy_pad as padded_copies
from ascend_sim.arch.ascend950.memory.data_copy_pad import PaddingMode
from ascend_sim.arch.ascend950.table import call
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.layout.tensor import Tensor


def data_copy(core: Issuer, dst: Tensor, src: Tensor, count: int | None = None) -> None:
    """As on Atlas A2. From a plain matrix in UB to a zN or nZ tile in L1 this is ND2NZ."""
    if Space.UB not in (dst.space, src.space):
        a2.data_copy(core, dst, src, count)
    elif count is None and dst.space is Space.L1 and a2.makes_fractals(dst, src):
        block_copies.data_copy(core, dst, src, a2.nd2nz_params(dst, src))
    else:
        block_copies.data_copy(core, dst, src, a2.block_bursts(dst, src, count))


@call(streams=True, takes_tiles=True)
def data_copy_pad(
    core: Issuer,
    dst: Tensor,
    src: Tensor,
    count: Any = None,
    padding: Any = None,
    *,
    left: int = 0,
    right: int = 0,
    value: float | None = None,
    mode: PaddingMode = PaddingMode.Normal,
) -> None:
    """As on Atlas A2, but `value` fills up even rows that have no padding. `mode` can pack the rows in UB."""
    padding = a2.padding_of(core, src, padding, left, right, value)
    if not isinstance(count, tuple):
        if mode is PaddingMode.Compact:
            own, in_gm = (src, dst) if dst.space is Space.GM else (dst, src)
            flat = own.with_layout(in_gm.size)  # only the rows in GM count
            count = a2.byte_bursts(*((dst, flat) if own is src else (flat, src)), count, NO_PADDING)
        else:
            count = a2.byte_bursts(dst, src, count, padding if isinstance(padding, Padding) else NO_PADDING)
    padded_copies.data_copy_pad(core, dst, src, count, padding, mode=mode)
