"""The top of UB, which some Ascend C calls use as scratch without being given it."""

from ascend_sim.arch.a2.soc import RESERVED_UB_BYTES
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.layout.dtypes import DType
from ascend_sim.layout.layout import packed
from ascend_sim.layout.tensor import Tensor


def reserved_ub(core: Issuer, user: str, count: int, dtype: DType) -> Tensor:
    """Its first `count` elements, so allocated that the checks name a live tensor that lies there."""
    address = core.soc.capacity(Space.UB) - RESERVED_UB_BYTES
    allocation = core.set_aside(Space.UB, address, count * dtype.itemsize, is_exclusive=True)
    allocation.name = f"{user}'s scratch, in the top 8 KiB of UB that Ascend C keeps for itself"
    core.give_back(allocation)
    return Tensor(allocation, dtype, packed(count), address)
