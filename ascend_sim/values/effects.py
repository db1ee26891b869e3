"""Applies each instruction's effect at the time it completes."""

from collections.abc import Callable, MutableMapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from heapq import heappop, heappush
from itertools import count
from typing import Protocol

import numpy as np

from ascend_sim.common.diagnostics import Findings
from ascend_sim.common.errors import KernelError
from ascend_sim.common.on_demand import OnDemand
from ascend_sim.engine.clock import Clock
from ascend_sim.engine.observer import NO_TRAFFIC, CacheTraffic, CoreId, Follower, Observer
from ascend_sim.hardware.soc import Soc
from ascend_sim.instructions.base import Action
from ascend_sim.instructions.costs import TICKS_PER_CYCLE
from ascend_sim.instructions.footprint import Bytes
from ascend_sim.instructions.op import Op, Operands
from ascend_sim.instructions.scalar import Dump
from ascend_sim.instructions.scalar_loops import Borrow
from ascend_sim.instructions.threads import HandOver
from ascend_sim.layout.dtypes import DType
from ascend_sim.layout.memory import GlobalMemory, Memory, Store
from ascend_sim.layout.region import Allocation, Region
from ascend_sim.values.comparison import Comparison, Comparisons
from ascend_sim.values.deferral import DeferredMoves, SharedTiles, is_deferrable

Dumps = dict[str, dict[str, list[np.ndarray]]]  # by label, then by core
Writers = dict[Allocation, dict[Region, Store]]

_MOST_DUE = 512
_MOST_BOUND = 500  # effects, for each core
_END_OF_TIME = 2**62
_LAUNCHES = count()
_NOTHING = nullcontext()
_ACCESS = Action.ACCESS


class Interposer(Protocol):
    """Stands around each effect, and may change what it reads. `op` is None for a core's last write-back."""

    def around(
        self, core: CoreId, op: Op | None, traffic: CacheTraffic, memory: Memory
    ) -> AbstractContextManager[None]: ...


class _Effect:
    """An op on one core, with the views of its operands that every replay of it can use."""

    def __init__(self, op: Op, memory: Memory) -> None:
        template, instruction = op.template, op.template.instruction
        self.is_deferrable: bool = is_deferrable(template) and not op.operands.in_peers
        self.is_prepared: bool = bool(instruction.prepared_operands)
        self._execute = instruction.execute
        self.views: list[Bytes] = Op(op.operands, ()).bytes_in(memory)
        self._bound: Callable[..., None] | None = None
        self._gm = memory[op.operands.tensors[template.gm_operand].allocation] if template.in_gm else None

    def apply(self, op: Op) -> None:
        if op.shift:
            assert self._gm is not None
            views, place = self.views.copy(), op.template.gm_operand
            views[place] = self._gm[op.operands.addresses[place] + op.shift :]
            self._execute(*views, *op.immediates)
            return
        if self._bound is None:
            self._bound = op.template.instruction.bind(*self.views)
        self._bound(*op.immediates)


class _Due:
    """An effect that is to be applied at `time`. Those of one time go by their `number`."""

    def __init__(self, time: int, number: int, issued: int, op: Op) -> None:
        self.time = time
        self.number = number
        self.issued = issued
        self.op = op


class _CoreData:
    def __init__(self, core: CoreId, memory: Memory, shared: SharedTiles) -> None:
        self.core = core
        self.name = core.name
        self.memory = memory
        self.deferred = DeferredMoves(memory, shared)
        self.due: list[_Due] = []  # in order
        self.dumps: list[tuple[int, Op]] = []
        self._effects: dict[Operands, _Effect] = {}

    def add(self, due: _Due) -> None:
        """Each pipe's effects come in order, so the place of a new one is near the end."""
        place: int = len(self.due)
        while place and self.due[place - 1].time > due.time:
            place -= 1
        self.due.insert(place, due)

    def take_until(self, time: int) -> list[_Due]:
        count: int = 0
        while count < len(self.due) and self.due[count].time <= time:
            count += 1
        taken = self.due[:count]
        del self.due[:count]
        return taken

    def effect_of(self, op: Op) -> _Effect:
        effect = self._effects.get(op.operands)
        if effect is None:
            if len(self._effects) > _MOST_BOUND:
                self._effects.clear()
            effect = self._effects[op.operands] = _Effect(op, self.memory)
        return effect


class Values(Observer):
    """A core's effects pile up until another core or its scalar unit needs them, which keeps its data hot.

    Loads need a place in the chip-wide order only once something stores to their allocation.
    """

    follows_sync = False

    def __init__(
        self,
        soc: Soc,
        gm: GlobalMemory,
        dumps: Dumps,
        writers: Writers,
        findings: Findings,
        followers: Sequence[Follower] = (),
        interposer: Interposer | None = None,
    ) -> None:
        self.originals: dict[Allocation, np.ndarray] | None = None  # set one to keep GM as it was at first
        self._interposer = interposer
        self._findings = findings
        self._dumps = dumps
        self._writers = writers
        self._launch = next(_LAUNCHES)
        self._soc = soc
        self._gm = gm
        self._followers: list[Follower] = list(followers)
        self._order = count()
        self._cores: MutableMapping[int, _CoreData] = {}
        # When each core next touches GM or a peer's memory, with anything that is to be done then.
        self._shared: list[tuple[int, int, _CoreData, Callable[[], None] | None]] = []
        self._stored: set[Allocation] = set()
        self._not_only_by_threads: set[Allocation] = set()
        self._comparisons = Comparisons()

    def launch_started(self, cores: Sequence[CoreId], clock: Clock) -> None:
        self._clock = clock
        self._cores = OnDemand(partial(self._new_core, cores, SharedTiles(self._is_constant)))

    def _new_core(self, cores: Sequence[CoreId], shared: SharedTiles, number: int) -> _CoreData:
        return _CoreData(cores[number], Memory(self._soc, self._gm), shared)

    def _is_constant(self, allocation: Allocation) -> bool:
        return allocation not in self._stored

    def ran(self, core: CoreId, op: Op, issued: int, start: int, end: int) -> None:
        template = op.template
        if template.action is _ACCESS:
            return
        data: _CoreData = self._cores[core.number]
        # This comes first, so that the observers after this one can still have the op compared.
        if len(data.due) > _MOST_DUE or len(self._shared) > _MOST_DUE:
            self._settle(self._clock.now)
            self._catch_up(data, self._clock.now)
        if template.has_writes:
            data.add(_Due(end, next(self._order), issued, op))
        elif isinstance(op.instruction, Dump):
            data.dumps.append((issued, op))
        if op.operands.in_peers:
            heappush(self._shared, (end, next(self._order), data, None))
        if template.is_transfer:
            tensors = op.operands.tensors
            allocation = tensors[template.gm_operand].allocation
            if template.is_store:
                self._note_writer(data.name, op)
                self._not_only_by_threads.add(allocation)
                self._note_store(allocation, tensors[template.gm_operand].dtype)
            # The last operand may be a second source in GM, as an image's UV plane is.
            if allocation in self._stored or tensors[-1].allocation in self._stored:
                heappush(self._shared, (end, next(self._order), data, None))
        elif template.written_in_gm:  # by threads
            stored = op.operands.tensors[0]
            if not template.instruction.has_stray_writes:
                self._note_writer(data.name, op)
            self._note_store(stored.allocation, stored.dtype)
            heappush(self._shared, (end, next(self._order), data, None))

    def compare_writes(
        self,
        one: tuple[CoreId, int, Region],
        latest: tuple[CoreId, int, Region],
        on_difference: Callable[[], None],
    ) -> None:
        """Call back unless the two leave equal bytes. `latest` has just run; the times are those of issue."""
        due = [
            (each.time, each.number, Comparison(other, written, on_difference))
            for (core, issued, written), (_, _, other) in ((one, latest), (latest, one))
            if core.number in self._cores
            for each in self._cores[core.number].due
            if each.issued == issued
        ]
        _, number, comparison = max(due)
        self._comparisons[number].append(comparison)

    def inspect_gm(self, core: CoreId, time: int, look: Callable[[GlobalMemory], None]) -> None:
        """Call back, now or later in the launch, with GM as it is at that time."""
        heappush(self._shared, (time, next(self._order), self._cores[core.number], partial(look, self._gm)))

    def _note_writer(self, core: str, op: Op) -> None:
        tile = op.gm_tile()
        stores = self._writers.setdefault(tile.allocation, {})
        earlier = stores.get(tile)
        is_repeat = earlier is not None and earlier.launch == self._launch and earlier.times > 0
        stores[tile] = Store(core, op.site, self._launch, is_repeat + (not op.template.atomic))

    def _note_store(self, allocation: Allocation, dtype: DType) -> None:
        if dtype not in self._gm.stored_types[allocation]:
            self._gm.note_stored(allocation, dtype)
        if allocation in self._stored:
            return
        self._stored.add(allocation)
        if self.originals is not None:
            self.originals[allocation] = self._gm[allocation].copy()
        for data in self._cores.values():
            data.deferred.make_all_moves()
            for due in data.due:
                if due.op.template.transfer and allocation in [
                    tensor.allocation for tensor in due.op.tensors
                ]:
                    heappush(self._shared, (due.time, next(self._order), data, None))

    def accessed(self, core: CoreId, op: Op, traffic: CacheTraffic) -> None:
        data: _CoreData = self._cores[core.number]
        if op.template.written_in_gm:
            self._not_only_by_threads.add(op.tensors[0].allocation)
            self._note_store(op.tensors[0].allocation, op.tensors[0].dtype)
        now = self._clock.now
        if self._shared:
            self._settle(now)
        if data.due:
            self._catch_up(data, now)
        if data.dumps:
            self._take_dumps(data, op.writes, _END_OF_TIME)
        with self._around(data, op, traffic):
            if traffic.filled:
                data.memory.fill_lines(op.tensors[0].allocation, traffic.filled)
            op.execute(data.memory)
            if type(op.instruction) is Borrow:
                op.immediates[0].take_data(data.memory)
            elif type(op.instruction) is HandOver:
                view = op.immediates[0]
                view.values, view.now = data.memory, now / TICKS_PER_CYCLE
                view.also_written = self._not_only_by_threads
            if traffic.written_back:
                data.memory.write_back(traffic.written_back)
        for follower in self._followers:
            follower.accessed(core, op, traffic)

    def _around(self, data: _CoreData, op: Op | None, traffic: CacheTraffic) -> AbstractContextManager[None]:
        return self._interposer.around(data.core, op, traffic, data.memory) if self._interposer else _NOTHING

    def core_finished(self, core: CoreId, time: int, traffic: CacheTraffic) -> None:
        data = self._cores[core.number]
        heappush(self._shared, (time, next(self._order), data, partial(self._retire, data, traffic)))

    def launch_finished(self, end: int, completed: bool) -> None:
        self._settle(_END_OF_TIME)
        for data in list(self._cores.values()):
            self._catch_up(data, _END_OF_TIME)
            self._retire(data, NO_TRAFFIC)
        self._cores = {}  # which frees the shared tiles at once

    def _settle(self, now: int) -> None:
        shared = self._shared
        while shared and shared[0][0] <= now:
            time, _, data, then = heappop(shared)
            self._catch_up(data, time)
            if then:
                then()

    def _catch_up(self, data: _CoreData, time: int) -> None:
        due: _Due
        for due in data.take_until(time):
            op, number = due.op, due.number
            if data.dumps:
                self._take_dumps(data, op.writes, due.issued)
            for allocation in op.operands.in_peers:
                self._reach(data, allocation, due)
            try:
                if self._interposer is None and number not in self._comparisons:
                    self._apply(data, op)
                    continue
                with self._around(data, op, NO_TRAFFIC) if op.template.is_transfer else _NOTHING:
                    if number in self._comparisons:
                        self._apply_and_compare(data, op, number)
                    else:
                        self._apply(data, op)
            except KernelError as fault:
                self._findings.add(fault.diagnostic(data.name, op.site.location))

    def _reach(self, data: _CoreData, allocation: Allocation, due: _Due) -> None:
        """Bring a peer's memory up to the time of an effect on it, and let this core see it."""
        owner: _CoreData = self._cores[data.core.number_of_owner(allocation)]
        self._catch_up(owner, due.time)
        owner.deferred.make_moves_for(due.op)
        if owner.dumps:
            self._take_dumps(owner, [x for x in due.op.writes if x.allocation is allocation], due.time)
        data.memory[allocation] = owner.memory[allocation]

    def _apply(self, data: _CoreData, op: Op) -> None:
        effect, deferred = data.effect_of(op), data.deferred
        is_deferred = effect.is_deferrable and deferred.defer(op)
        if not (is_deferred or effect.is_prepared):
            deferred.make_moves_for(op)
        for follower in self._followers:
            follower.applying(data.core, op, data.memory)
        if effect.is_prepared:
            deferred.execute_prepared(op, effect.views)
        elif not is_deferred:
            effect.apply(op)

    def _apply_and_compare(self, data: _CoreData, op: Op, number: int) -> None:
        data.deferred.make_moves_for(op)
        with self._comparisons.around(number, data.memory):
            self._apply(data, op)
            data.deferred.make_moves_for(op)

    def _retire(self, data: _CoreData, traffic: CacheTraffic) -> None:
        if traffic.written_back:
            with self._around(data, None, traffic):
                data.memory.write_back(traffic.written_back)
        for _, dump in data.dumps:
            self._keep(data, dump)
        for follower in self._followers:
            follower.retired(data.core, traffic)
        del self._cores[data.core.number]

    def _take_dumps(self, data: _CoreData, writes: Sequence[Region], issued: int) -> None:
        """A dump is taken just before an instruction that was issued after it overwrites its bytes."""
        for entry in list(data.dumps):
            asked, dump = entry
            wanted = dump.tensors[0].footprint()
            if issued > asked and any(write.shared_with(wanted) for write in writes):
                self._keep(data, dump)
                data.dumps.remove(entry)

    def _keep(self, data: _CoreData, dump: Op) -> None:
        assert isinstance(dump.instruction, Dump)
        tensor = dump.tensors[0]
        data.deferred.make_all_moves()
        taken = self._dumps.setdefault(dump.instruction.label, {}).setdefault(data.name, [])
        taken.append(tensor.read(data.memory[tensor.allocation]))
        for printed in dump.immediates:
            printed.append(taken[-1])
