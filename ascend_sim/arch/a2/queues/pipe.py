"""TPipe, which owns a core's memories and event ids."""

from collections import defaultdict
from typing import Any

from ascend_sim.arch.a2.queues.by_mutex import end_stage, uses_mutexes
from ascend_sim.arch.a2.queues.events import fetch_event_id, on_core, release_event_id
from ascend_sim.arch.a2.queues.pools import BufferAllocator, blocks_within
from ascend_sim.arch.a2.queues.slots import Flag, Flags, Slot
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import BLOCK_BYTES, CoreKind, HardEvent, Pipe, Space
from ascend_sim.instructions.issuer import Issuer, Pending
from ascend_sim.instructions.mutexes import TakenMutexes
from ascend_sim.instructions.rules import illegal
from ascend_sim.instructions.sync import PipeBarrier
from ascend_sim.layout.dtypes import DType, bytes_of, uint8
from ascend_sim.layout.region import Allocation
from ascend_sim.layout.tensor import Tensor

MOST_BUFFERS = 64
MATMUL_FLAGS = 3  # of M_MTE1, which a cube core's TPipe keeps set for the high-level Matmul
_MESSAGE_BYTES = 128  # at the top of UB, kept for messages to the cube core


class TPipe(BufferAllocator):
    """Make one at the start of a kernel, and give queues and buffers their memory with `init_buffer`.

    It hands out each memory from address 0. If the kernel does not destroy it, its end does.
    """

    def __init__(self, core: Issuer) -> None:
        super().__init__(MOST_BUFFERS)
        self._core = core
        self._flags = Flags(core)
        self._matmul_flags = Flags(core)
        self._tops: dict[Space, int] = defaultdict(int)
        self._allocations: list[Allocation] = []
        self._held: list[Flag] = []
        self._spill: Tensor | None = None
        self._construct()

    def __str__(self) -> str:
        return "a TPipe"

    @on_core
    def init(self) -> None:
        """Start again after `destroy`."""
        self._forget()
        self.is_destroyed, self._core.state(PipeInUse).tpipe = False, self
        if self._core.kind is CoreKind.AIC:
            flags = self._matmul_flags
            flags.release_all()
            self._held = [flags.set(flags.take(HardEvent.M_MTE1)) for _ in range(MATMUL_FLAGS)]

    @on_core
    def reset(self) -> None:
        """Wait for the last users of the freed buffers, and take back all memory and event ids."""
        self._drop_slots()
        if uses_mutexes(self._core):
            end_stage(self._core, is_whole_pipe=True)
        self._core.init_soc_state()  # type: ignore[attr-defined]
        self._forget()

    @on_core
    def destroy_without_pipe_all(self) -> None:
        """As `destroy`, without the barrier."""
        self._drop_slots()
        for flag in self._held:
            self._matmul_flags.wait(flag)
        self._matmul_flags.release_all()
        self._held, self.is_destroyed = [], True
        self._forget()

    @on_core
    def destroy(self) -> Pending:
        """Wait for every event that it left set, and drain the pipes. Awaiting it is optional."""
        self.destroy_without_pipe_all()
        self._core.emit(PipeBarrier(Pipe.ALL))
        pending = self._core.pending()
        self._core.unawaited = None
        return pending

    @on_core
    def alloc_event_id(self, event: HardEvent) -> int:
        """Take an id that no queue will use, until `release_event_id` or `reset`."""
        return self._flags.take(HardEvent(event)).event_id

    @on_core
    def release_event_id(self, event: HardEvent, event_id: int) -> None:
        """Give back an id from `alloc_event_id`."""
        release_event_id(self._core, event, event_id)
        self._flags.release(Flag(HardEvent(event), event_id))

    @on_core
    def fetch_event_id(self, event: HardEvent) -> int:
        """An id that is free at present, for a set that is waited for at once."""
        return fetch_event_id(self._core, event)

    @property
    def stack_start(self) -> int:
        """How many bytes of UB it has handed out."""
        return self._tops[Space.UB]

    @on_core
    def pop_stack_buffer(self, dtype: DType) -> Tensor:
        """The part of UB that has not been handed out, as scratch memory."""
        start, end = self._tops[Space.UB], stack_end(self._core.soc)
        blocks_within(Space.UB, BLOCK_BYTES, end - start)
        return Slot(self._at(Space.UB, start, end - start)).tensor(dtype)

    @on_core
    def init_spm_buffer(self, workspace: Tensor, size: int) -> None:
        """Name `size` bytes of GM that UB tensors can be spilt to."""
        if not isinstance(workspace, Tensor) or workspace.space is not Space.GM:
            raise illegal("this chip spills to GM only", "give init_spm_buffer a workspace")
        self._spill = workspace.with_layout(size, uint8)

    @on_core
    def write_spm_buffer(self, tensor: Tensor, size: Any, offset: int = 0) -> None:
        """Spill `size` elements, or what a DataCopyParams says, with the events before and after."""
        self._signal(HardEvent.V_MTE3, HardEvent.MTE2_MTE3)
        self._copy(self._spilt(tensor, size, offset), tensor, size or tensor.size)
        self._signal(HardEvent.MTE3_MTE2, HardEvent.MTE3_V)

    @on_core
    def read_spm_buffer(self, tensor: Tensor, size: Any, offset: int = 0) -> None:
        """Bring back what `write_spm_buffer` spilt at that element offset."""
        self._signal(HardEvent.V_MTE2)
        self._copy(tensor, self._spilt(tensor, size, offset), size or tensor.size)
        self._signal(HardEvent.MTE2_V, HardEvent.MTE2_MTE3)

    @on_core
    def _construct(self) -> None:
        self._core.init_soc_state()  # type: ignore[attr-defined]
        self.init()
        self._core.at_exit(self._core.site(), self.destruct)

    def destruct(self) -> None:
        """What C++ runs when the TPipe goes out of scope: `destroy`, unless that was called."""
        if not self.is_destroyed:
            self.destroy()

    def _next(self, space: Space, size: int) -> Allocation:
        start = self._tops[space]
        size = blocks_within(space, size, room_in(self._core.soc, space) - start)
        self._tops[space] += size
        self._allocations.append(self._core.set_aside(space, start, size, is_exclusive=True))
        return self._allocations[-1]

    def _forget(self) -> None:
        self._flags.release_all()
        self._core.state(TakenMutexes).clear()
        self._tops.clear()
        self._slots = []
        while self._allocations:
            self._core.give_back(self._allocations.pop())

    def _signal(self, *events: HardEvent) -> None:
        for event in events:
            self._flags.wait(self._flags.set(Flag(event, fetch_event_id(self._core, event))))

    def _spilt(self, tensor: Tensor, size: Any, offset: int) -> Tensor:
        if self._spill is None:
            raise illegal("there is nowhere to spill to", "call init_spm_buffer first")
        if not isinstance(size, tuple):
            end = bytes_of(offset + (size or tensor.size), tensor.dtype)
            if end > self._spill.size:
                raise illegal(f"this spill ends at byte {end}, and its buffer has {self._spill.size}")
        return self._spill.reinterpret_cast(tensor.dtype)[offset:]

    def _copy(self, dst: Tensor, src: Tensor, size: Any) -> None:
        self._core.data_copy(dst, src, size)  # type: ignore[attr-defined]


def room_in(soc: Soc, space: Space) -> int:
    """How many bytes of a memory a TPipe hands out."""
    # catlass asks for 7 KiB of the fixpipe buffer, more than it has. Accesses are checked all the same.
    return 2**32 if space is Space.FB else soc.capacity(space)


def stack_end(soc: Soc) -> int:
    """Where the UB that `pop_stack_buffer` gives ends."""
    return soc.offered(Space.UB) - _MESSAGE_BYTES


class PipeInUse:
    """A core's state: the TPipe that was last initialised, as GetTPipePtr gives it."""

    tpipe: TPipe | None = None
