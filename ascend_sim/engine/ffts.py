"""Cross-core flags. When every core of a group has set one, each receiver's counter goes up."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from functools import partial, reduce

from ascend_sim.common.fifo import Fifo
from ascend_sim.engine.clock import Clock, rank_of
from ascend_sim.engine.observer import CoreId, Hooks, Signal
from ascend_sim.engine.stamps import Stamp
from ascend_sim.engine.tally import FlagTally
from ascend_sim.hardware.architecture import FlagMode
from ascend_sim.hardware.units import CoreKind
from ascend_sim.instructions.costs import CostModel, Part, constant
from ascend_sim.instructions.op import Op
from ascend_sim.instructions.sync import CrossCoreSet, Letter, PairedSet, PolledSet, Reply, Role

_EACH_CORE = constant(Part.OTHER_CORES, "sync.chip_barrier_core_cycles")


class Barrier:
    """One flag of one group, with the sets that are waiting for the rest of the group."""

    def __init__(self, flag: int, setters: Sequence[CoreId], receivers: Sequence[CoreId]) -> None:
        self.flag = flag
        self.receivers = receivers
        self.sets: dict[CoreId, deque[Signal]] = {core: deque() for core in setters}


class Ffts:
    """The chip's cross-core counters. `wake` is called for each core whose counter has gone up."""

    def __init__(
        self,
        clock: Clock,
        costs: CostModel,
        hooks: Hooks,
        blocks: list[list[CoreId]],
        wake: Callable[[CoreId], None],
    ) -> None:
        self._costs = costs
        self._clock = clock
        self._hooks = hooks
        self._blocks = blocks
        self._wake = wake
        self._counters: dict[tuple[int, int], Fifo] = defaultdict(Fifo)
        self.barriers: dict[tuple[int, int, CoreKind, int], Barrier] = {}
        self.tally = FlagTally()
        self._posts: dict[int, deque[Signal]] = defaultdict(deque)
        self._takes: dict[int, deque[Signal]] = defaultdict(deque)
        self._primers_used: set[int] = set()

    def counter(self, core: CoreId, flag: int) -> Fifo:
        """When each count that the core has not taken yet was raised."""
        return self._counters[core.number, flag]

    def send(self, core: CoreId, op: Op, stamp: Stamp) -> None:
        signal = Signal(core, op, stamp)
        self.tally.note_set(core, op.flag, op.site)
        for observer in self._hooks.all:
            observer.signalled(signal)
        self._clock.call_at(stamp.time, rank_of(core.number, op.pipe), partial(self._arrive, signal))

    def _arrive(self, signal: Signal) -> None:
        instruction = signal.op.instruction
        assert isinstance(instruction, CrossCoreSet)
        group = None
        if isinstance(instruction, Reply):
            vectors = [core for core in self._blocks[signal.core.block] if core.kind is CoreKind.AIV]
            self._raise([signal], [vectors[place] for place in instruction.to])
            return
        if isinstance(instruction, PolledSet):
            if instruction.role is not Role.MEET:
                self._hand_over(signal, instruction.role)
                return
            group = instruction.group
        barrier = self._barrier(signal.core, instruction.flag_mode, signal.op.flag, group)
        if isinstance(instruction, PairedSet) and len(barrier.receivers) > 1:
            barrier.receivers = [barrier.receivers[instruction.vector]]
        barrier.sets[signal.core].append(signal)
        if all(barrier.sets.values()):
            self._raise([sets.popleft() for sets in barrier.sets.values()], barrier.receivers)

    def _hand_over(self, signal: Signal, role: Role) -> None:
        """Each post lets one core pass, whichever asks first."""
        flag = signal.op.flag
        if role is Role.TAKE_PRIMED and flag not in self._primers_used:
            self._primers_used.add(flag)
            self._raise([signal], [signal.core])
            return
        posts, takes = self._posts[flag], self._takes[flag]
        (posts if role in (Role.POST, Role.RETURN) else takes).append(signal)
        if takes and (post := _post_for(takes[0], posts)):
            take = takes.popleft()
            posts.remove(post)
            if take.op.immediates:
                take.op.immediates[0][:] = post.op.immediates
            self._raise([post, take], [take.core])

    def _raise(self, signals: Sequence[Signal], receivers: Sequence[CoreId]) -> None:
        op = signals[-1].op
        raised = reduce(Stamp.or_later, (s.stamp for s in signals)).after(op.latency)
        if type(op.instruction) is CrossCoreSet and op.instruction.flag_mode.is_chip_wide:
            raised = raised.after(self._costs.charge(_EACH_CORE, op.site), len(receivers))
        for observer in self._hooks.all:
            observer.met(signals, receivers)
        self.tally.note_raised(receivers, op.flag)
        for receiver in receivers:
            self.counter(receiver, op.flag).push(raised)
            self._wake(receiver)

    def _barrier(self, core: CoreId, mode: FlagMode, flag: int, group: int | None) -> Barrier:
        """That of the group which this core sets the flag with."""
        which = core.number if not mode.needs_all else 0 if mode.is_chip_wide else core.block
        key = (mode.number, flag, core.kind, which)
        if key not in self.barriers:
            blocks = self._blocks if mode.is_chip_wide else [self._blocks[core.block]]
            same = [other for block in blocks for other in block if other.kind is core.kind]
            others = [other for block in blocks for other in block if other.kind is not core.kind]
            setters = same[:group] if mode.needs_all else [core]
            self.barriers[key] = Barrier(flag, setters, others if mode.to_other_kind else setters)
        return self.barriers[key]


def _post_for(take: Signal, posts: deque[Signal]) -> Signal | None:
    if not isinstance(asked := take.op.instruction, Letter):
        return posts[0] if posts else None
    oldest = {x.op.instruction.clients[0]: x for x in reversed(posts) if isinstance(x.op.instruction, Letter)}
    return next((oldest[client] for client in asked.clients if client in oldest), None)
