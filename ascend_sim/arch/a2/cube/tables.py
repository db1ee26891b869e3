"""Operands that an instruction finds through a register or at a fixed address, without a tensor."""

from functools import lru_cache

from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import Space
from ascend_sim.layout.dtypes import DType
from ascend_sim.layout.layout import packed
from ascend_sim.layout.region import Allocation
from ascend_sim.layout.tensor import Tensor


def table_at(soc: Soc, space: Space, address: int, count: int, dtype: DType) -> Tensor:
    """`count` elements at an address, whichever allocation holds them."""
    return Tensor(_whole(space, soc.capacity(space)), dtype, packed(count), address)


@lru_cache(maxsize=64)
def _whole(space: Space, capacity: int) -> Allocation:
    return Allocation(space, 0, capacity)
