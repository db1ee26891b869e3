"""What the core of every generation has: who it is, and its buffers."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Protocol

from ascend_sim.common.errors import KernelError
from ascend_sim.common.sites import Site
from ascend_sim.hardware.units import CoreKind, Space
from ascend_sim.instructions.buffer import Buffer, Footprints
from ascend_sim.instructions.context import IssueContext
from ascend_sim.instructions.issuer import Issuer, Pending
from ascend_sim.instructions.routines import routine
from ascend_sim.instructions.rules import illegal
from ascend_sim.layout.region import Allocation

AIV_BARRIER_FLAG = 8  # as in catlass
# Ascend C's SyncAll keeps the ids from 11 on.
_POOLED_FLAGS = [flag for flag in range(11) if flag != AIV_BARRIER_FLAG]


class Identity(Protocol):
    """Which core of a launch it is. The engine's CoreId is one."""

    @property
    def kind(self) -> CoreKind: ...
    @property
    def index(self) -> int: ...
    @property
    def name(self) -> str: ...


class Tasks:
    """How many tasks the kernel handed out, for the progress bar and the report on load balance."""

    def __init__(self) -> None:
        self.total = 0
        self.begun = 0


class BaseCore(Issuer):
    """A generation's core adds its calls, and a property for each memory."""

    def __init__(
        self, core_id: Identity, block_num: int, context: IssueContext, footprints: Footprints, tasks: Tasks
    ) -> None:
        super().__init__(context, core_id.kind, core_id.name)
        self._index = core_id.index
        self.block_num = block_num
        architecture = context.architecture
        self.sub_block_num = context.vectors_per_block if self.kind is CoreKind.AIV else 1
        self._tasks = tasks
        alignment = {**architecture.alignment, Space.L0C: architecture.accumulator_fractal_bytes}
        books = dict.fromkeys(architecture.spaces[self.kind], footprints)
        if context.is_mixed:
            books |= dict.fromkeys(architecture.peer_spaces.get(self.kind, ()), footprints.of_peers)
        self._buffers = {
            space: Buffer(space, self.soc.capacity(space), alignment[space], book, self._allocating)
            for space, book in books.items()
        }

    @property
    def block_idx(self) -> int:
        """Its number among the cores of its kind. A mixed block b has vector cores 2b and 2b + 1."""
        self.do_not_record()
        return self._index

    @property
    def sub_block_idx(self) -> int:
        """Which of its block's vector cores this is; 0 on a cube core."""
        return self.block_idx % self.sub_block_num

    def tasks(self, count: int) -> Iterator[int]:
        """This block's share of `count` tasks, dealt round-robin. Its vector cores get the cube's list."""
        is_counted = self.sub_block_num == 1
        if is_counted and self.block_idx == 0:
            self._tasks.total += count
        for task in range(self.block_idx // self.sub_block_num, count, self.block_num):
            self._tasks.begun += is_counted
            yield task

    def advance(self) -> Pending:
        """Await this in a long loop, to let the simulator run what was issued. It takes no cycles."""
        return self.pending()

    def routine(
        self, function: Callable[..., None], *fixed: Hashable, any_address: bool = False
    ) -> Callable[..., None]:
        """Return a fast form of `lambda *args: function(core, *fixed, *args)`.

        What the function issues is recorded, and issued again from the record on any core while its
        arguments and the variables that it reads are the same. It changes no result.

        With `any_address`, one record also serves GM tensors that differ only in where they start.
        """
        return routine(self, function, fixed, any_address)

    @contextmanager
    def raw_pointers(self) -> Iterator[None]:
        """Calls in this block stand for intrinsics on raw pointers: they get no automatic synchronisation.

        The mark stays with their source lines. Do not await inside the block.
        """
        ops = self.batch.ops
        first = len(ops)
        yield
        for op in ops[first:]:
            op.template.on_raw_pointers = True

    def cross_core_flag_id(self, *name: Hashable) -> int:
        """The id of the cross-core flag of this name: the same on every core, and no other name's."""
        flags = self.context.cross_core_flags
        if name not in flags:
            if len(flags) == len(_POOLED_FLAGS):
                problem = f"all {len(flags)} cross-core flags that can be named are taken"
                raise KernelError("event_ids", problem, "use fewer stages, or one name for several phases")
            flags[name] = _POOLED_FLAGS[len(flags)]
        return flags[name]

    def _allocating(self) -> Site:
        self.do_not_record()
        return self.site()

    def set_aside(self, space: Space, offset: int, size: int, is_exclusive: bool) -> Allocation:
        # A mixed kernel's TPipe hands out the memories of both kinds of core, on both.
        if space not in self._buffers:
            return Allocation(space, offset, size, site=self.site())
        return self._buffers[space].set_aside(offset, size, is_exclusive)

    def give_back(self, allocation: Allocation) -> None:
        if allocation.space in self._buffers:
            self._buffers[allocation.space].give_back(allocation)

    def allocations(self, space: Space) -> list[Allocation]:
        return self.buffer(space).allocations()

    def release(self) -> None:
        """Its buffers refer back to it, and would keep all that it issued alive."""
        self._buffers.clear()

    def buffer(self, space: Space) -> Buffer:
        """One of its memories, or one of a peer's that it can write, where both must allocate alike."""
        if space not in self._buffers:
            buffers, pipes = (
                ", ".join(self._buffers),
                ", ".join(map(str, self.context.architecture.pipes[self.kind])),
            )
            raise illegal(f"{self.name} has no {space}; it has {buffers}, and the pipes {pipes}")
        return self._buffers[space]
