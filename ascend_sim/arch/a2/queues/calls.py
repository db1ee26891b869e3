"""The queue classes, under the names that kernels import."""

from ascend_sim.arch.a2.queues.buffer import TBuf
from ascend_sim.arch.a2.queues.events import EventCalls
from ascend_sim.arch.a2.queues.pipe import TPipe
from ascend_sim.arch.a2.queues.pools import TBufPool
from ascend_sim.arch.a2.queues.positions import QuePosition, TPosition
from ascend_sim.arch.a2.queues.queue import TQue, TQueBind, TQueConfig, TQueSync
from ascend_sim.arch.a2.queues.slots import TBufState

__all__ = [
    "QuePosition", "TBuf", "TBufPool", "TBufState", "TPipe", "TPosition", "TQue", "TQueBind", "TQueConfig",
    "TQueSync",
]  # fmt: skip


class QueueCalls(EventCalls):
    """The whole family."""
