"""The copies and the atomic modes, with the names that kernels import for them."""

from ascend_sim.arch.a2.memory.atomics import AtomicDtype, AtomicOp
from ascend_sim.arch.a2.memory.cache_hint import CacheHintCalls, CacheMode
from ascend_sim.arch.a2.memory.data_copy import DataCopyCalls
from ascend_sim.arch.a2.memory.params import (
    BlockMode,
    ChannelPad,
    DataCopyEnhancedParams,
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyPadParams,
    DataCopyParams,
    DeqScale,
    Nd2NzParams,
    Nz2NdParamsFull,
    SliceInfo,
)

__all__ = [
    "AtomicDtype", "AtomicOp", "BlockMode", "CacheMode", "ChannelPad", "DataCopyEnhancedParams",
    "DataCopyExtParams", "DataCopyPadExtParams", "DataCopyPadParams", "DataCopyParams", "DeqScale",
    "Nd2NzParams", "Nz2NdParamsFull", "SliceInfo",
]  # fmt: skip


class MemoryCalls(DataCopyCalls, CacheHintCalls):
    """The whole family."""
