"""SSBuffer, through which the scalar units of an AI core pass messages.

It is modelled as bytes of GM that no data cache holds, so polls of it and races in it are followed as there.
"""

from ascend_sim.arch.ascend950.table import call, cpp
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.layout.dtypes import uint32
from ascend_sim.layout.layout import packed
from ascend_sim.layout.region import Allocation
from ascend_sim.layout.tensor import Tensor

_BYTES_FOR_EACH_CORE, _CORES = 1024, 3


@call("uint64_t SsbufAddress()", replays=False)
def get_ssbuf_base_addr(core: Issuer) -> Tensor:
    """The 3 KiB that a mixed block's cores share, or else a core's own 1 KiB. It starts unwritten."""
    block, context = core.block_idx // core.sub_block_num, core.context
    if block not in context.mailboxes:
        size = _BYTES_FOR_EACH_CORE * (_CORES if context.is_mixed else 1)
        context.mailboxes[block] = Allocation(
            Space.GM, 0, size, f"SSBuffer of block {block}", is_uncached=True
        )
    mailbox = context.mailboxes[block]
    return Tensor(mailbox, uint32, packed(mailbox.size // uint32.itemsize), 0)


cpp("ASCEND_SIM_INLINE __ssbuf__ void* GetSsbufBaseAddr() { return (__ssbuf__ void*)SsbufAddress(); }")
