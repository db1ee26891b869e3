"""Whether a GM tensor's transfers leave their data in L2. The model keeps all data that does alike."""

from dataclasses import replace

from ascend_sim.arch.a2.memory.cache_hint import CacheMode
from ascend_sim.arch.ascend950.table import call
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.rules import require_space
from ascend_sim.layout.tensor import Tensor

_NOT_ALLOCATED = 0b100  # in an instruction's L2 control


@call()
def set_l2_cache_hint(core: Issuer, tensor: Tensor, mode: CacheMode) -> Tensor:
    """A view of a GM tensor whose transfers use L2, or do not. Disable it for data that is read once."""
    require_space("a tensor with a cache hint", tensor, Space.GM)
    return with_cache_mode(core, tensor, CacheMode(mode))


def with_cache_mode(core: Issuer, tensor: Tensor, mode: CacheMode) -> Tensor:
    return replace(tensor, l2_bypass=mode is CacheMode.CACHE_MODE_DISABLE)


def with_control(tensor: Tensor, control: int) -> Tensor:
    """For an intrinsic, which gives the mode as a number."""
    return replace(tensor, l2_bypass=True) if control & _NOT_ALLOCATED else tensor
