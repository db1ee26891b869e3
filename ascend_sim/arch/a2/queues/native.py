"""The simulator's half of a C++ kernel's queues. The other, cpp/runner/queues.h, keeps their state.

The runner asks once for each fact that it needs: what a position or a route is, and the chip's limits.
After that a call on a queue needs no answer, and only sends its steps: flags, leases, buffers and faults.
"""

from collections.abc import Callable
from typing import Any

from ascend_sim.arch.a2.architecture import A2
from ascend_sim.arch.a2.groups.barrier import GroupBarrier
from ascend_sim.arch.a2.queues import by_mutex, faults, pipe
from ascend_sim.arch.a2.queues.buffer import TBuf
from ascend_sim.arch.a2.queues.events import SCALAR_EVENTS, set_taken_ids
from ascend_sim.arch.a2.queues.pools import TBufPool
from ascend_sim.arch.a2.queues.positions import TPosition, event_of_stage
from ascend_sim.arch.a2.queues.queue import TQue, TQueBind, TQueSync
from ascend_sim.arch.a2.queues.slots import Flag, Flags
from ascend_sim.common.sites import NO_SITE, Site
from ascend_sim.hardware.units import BLOCK_BYTES, CoreKind, HardEvent, Pipe, Space
from ascend_sim.instructions.issuer import Issuer
from ascend_sim.instructions.leases import Lease, LeaseChange, Queue
from ascend_sim.instructions.mutexes import MUTEXES, TakenMutexes
from ascend_sim.instructions.sync import PipeBarrier
from ascend_sim.layout.region import Allocation
from ascend_sim.layout.tensor import Tensor

# The calls whose lowerings use the TPipe, or the ids of an event that is not the scalar unit's.
# The runner sends that state before each.
_USE_THE_PIPE = ("init_output", "init_global_memory")
_NUMBERS = {member: number for kind in (A2.memories, HardEvent) for number, member in enumerate(kind)}
_PIPES = list(Pipe)


class NativeQueues:
    """One core's. `buffers` are the launch's by the runner's numbers, and `site_of` takes a call stack."""

    def __init__(self, core: Issuer, buffers: dict[int, Allocation], site_of: Callable[[Any], Site]) -> None:
        self._core = core
        self._objects: dict[int, Any] = {}  # those whose methods the runner leaves to Python
        self._facts = _Facts(core)
        self._steps = _Steps(core, buffers, site_of, self._objects)

    def on_queue_fact(self, name: str, *arguments: Any) -> tuple[Any, ...]:
        """Numbers, and perhaps a text at the end."""
        found = getattr(self._facts, name)(*arguments)
        return tuple(_NUMBERS[each] if isinstance(each, Space | HardEvent) else each for each in found)

    def on_queue_steps(self, *steps: tuple[Any, ...]) -> None:
        for name, *details in steps:
            getattr(self._steps, name)(*details)

    def on_construct(self, number: int, _class_name: str, *arguments: Any) -> None:
        """The runner makes every other class of object itself."""
        self._core.do_not_record()
        self._objects[number] = GroupBarrier(self._core, *arguments)

    def on_method(self, number: int, name: str, *arguments: Any) -> Any:
        self._core.do_not_record()
        if number not in self._objects:
            faults.no_pipe()
        return getattr(self._objects[number], name)(*arguments)


class _Facts:
    """The runner keeps each answer for all cores of a kind. What the chip lacks is refused here."""

    def __init__(self, core: Issuer) -> None:
        self._core = core

    def chip(self) -> tuple[Any, ...]:
        soc, is_cube = self._core.soc, self._core.kind is CoreKind.AIC
        return (
            *(BLOCK_BYTES, self._core.context.architecture.event_ids),
            *(HardEvent.M_MTE1, pipe.MATMUL_FLAGS * is_cube, Space.UB, pipe.stack_end(soc)),
            *(by_mutex.uses_mutexes(self._core), self._core.context.architecture.pools_keep_place),
            *(len(HardEvent), *(event in SCALAR_EVENTS for event in HardEvent)),
            *(
                len(A2.memories),
                *map(soc.capacity, A2.memories),
                *(pipe.room_in(soc, space) for space in A2.memories),
            ),
            "".join(f"{name} " for name in _USE_THE_PIPE),
        )

    def made(self, class_name: str, *arguments: Any) -> tuple[Any, ...]:
        """What the runner needs to know of an object that is made with these arguments."""
        if class_name == "TPipe":
            return pipe.MOST_BUFFERS, str(_PipeInRunner(self._core))
        if class_name == "TQueSync":
            TQueSync(self._core, *arguments)
            return ()
        if class_name == "TBuf":
            return (buffer := TBuf(*arguments)).space, str(buffer)
        if class_name == "TBufPool":
            return (pool := TBufPool(*arguments)).most_buffers, pool.space, str(pool)
        if TPosition.TSCM in arguments[: 1 + (class_name == "TQueBind")]:
            # It passes its buffers on as a queue from GM to L1 does, wherever their data comes from.
            depth, config = arguments[-2:]
            route = TQue(TPosition.A1, depth, config).route
            return *route, depth, config.buffer_number, config.buffer_len, 0, "the queue at TSCM"
        queue = (TQue if class_name == "TQue" else TQueBind)(*arguments)
        sizes = queue.depth, queue.config.buffer_number, queue.config.buffer_len
        users = queue.stages.last_users() * by_mutex.uses_mutexes(self._core)
        return *queue.route, *sizes, len(users), *map(_PIPES.index, users), str(queue)

    def event(self, event: HardEvent) -> tuple[HardEvent]:
        return (HardEvent(event),)

    def stage(self, src: TPosition, dst: TPosition) -> tuple[HardEvent]:
        return (event_of_stage(src, dst),)

    def mutex_stage(self, class_name: str, *arguments: Any) -> tuple[int, ...]:
        """What a queue was made with, and perhaps the two positions of a stage."""
        count = 3 if class_name == "TQue" else 4
        queue = (TQue if class_name == "TQue" else TQueBind)(*arguments[:count])
        source, destination, mutex = queue.stages.between(*arguments[count:] or (None, None))
        return _PIPES.index(source), _PIPES.index(destination), mutex

    def memory_of(self, tensor: Tensor) -> tuple[Space, int]:
        return tensor.space, self._core.soc.capacity(tensor.space)


class _Steps:
    """What calls on queues do. The trace cache replays those that only issue and write registers."""

    def __init__(
        self,
        core: Issuer,
        buffers: dict[int, Allocation],
        site_of: Callable[[Any], Site],
        objects: dict[int, Any],
    ) -> None:
        self._core = core
        self._buffers = buffers
        self._site_of = site_of
        self._objects = objects
        self._flags = Flags(core)

    def set_flag(self, event: HardEvent, event_id: int) -> None:
        self._flags.set(Flag(event, event_id))

    def wait_flag(self, event: HardEvent, event_id: int) -> None:
        self._flags.wait(Flag(event, event_id))

    def hand_over(self, pipe_number: int, mutex_id: int, waits: bool) -> None:
        by_mutex.hand_over(self._core, _PIPES[pipe_number], mutex_id, bool(waits))

    def end_stage(self, is_whole_pipe: bool) -> None:
        by_mutex.end_stage(self._core, is_whole_pipe)

    def taken_mutexes(self, bits: int) -> None:
        self._core.do_not_record()
        taken = self._core.state(TakenMutexes)
        taken.clear()
        taken.update(number for number in range(MUTEXES) if bits >> number & 1)

    def synchronise(self, method: str, src: Pipe, dst: Pipe, event_id: int) -> None:
        getattr(TQueSync(self._core, src, dst), method)(event_id)

    def init_soc_state(self) -> None:
        self._core.init_soc_state()  # type: ignore[attr-defined]

    def drain(self) -> None:
        self._core.emit(PipeBarrier(Pipe.ALL))

    def set_aside(self, number: int, space: Space, start: int, size: int) -> None:
        self._core.do_not_record()
        self._buffers.setdefault(number, self._core.set_aside(space, start, size, is_exclusive=False))

    def lease(self, change: str, number: int, *queue: Any) -> None:
        self._core.emit(LeaseChange(Lease[change], self._buffers[number], Queue(*queue) if queue else None))

    def taken_ids(self, event: HardEvent, bits: int) -> None:
        if event not in SCALAR_EVENTS:
            self._core.do_not_record()
        set_taken_ids(self._core, event, frozenset(n for n in range(bits.bit_length()) if bits >> n & 1))

    def use_pipe(self, number: int, dealt_out: int) -> None:
        """The next call is lowered with this TPipe, which has handed out so many bytes of UB."""
        self._core.do_not_record()
        if number not in self._objects:
            self._objects[number] = _PipeInRunner(self._core)
        self._objects[number].use(dealt_out)

    def warn_of_moved_pool(self) -> None:
        faults.warn_of_moved_pool(self._core)

    def refuse(self, fault: str, *details: Any) -> None:
        getattr(faults, fault)(*self._with_sites(details))
        raise AssertionError(f"the runner finds the fault {fault}{details}, and Python does not")

    def warn_of(self, fault: str, *details: Any) -> None:
        by_mutex.warn_of(self._core, getattr(faults, fault), *self._with_sites(details))

    def _with_sites(self, details: tuple[Any, ...]) -> list[Any]:
        """A tuple among them is a call stack."""
        return [(self._site_of(x) if x else NO_SITE) if type(x) is tuple else x for x in details]


class _PipeInRunner(pipe.TPipe):
    """Stands for a TPipe of the runner's, in the lowerings that spill or take scratch memory."""

    def _construct(self) -> None:
        """The runner has issued what a new TPipe does."""

    def use(self, dealt_out: int) -> None:
        self._tops[Space.UB] = dealt_out
        self._core.state(pipe.PipeInUse).tpipe = self
