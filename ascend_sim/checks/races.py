"""Finds accesses to the same bytes that nothing orders, and the faults of the scalar data cache."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from ascend_sim.checks import wording
from ascend_sim.checks.causes import RaceCauses
from ascend_sim.checks.clocks import L0C_READS, LANES, PROGRAM, ChipCounts, VectorClock, known_to_all
from ascend_sim.checks.core_history import CoreHistory, Slot
from ascend_sim.checks.early_sets import RecentEvents
from ascend_sim.checks.equal_writes import CompareWrites, EqualWrites
from ascend_sim.checks.history import NEVER, Access, Run, SharedHistory
from ascend_sim.checks.peer_races import PeerHistory
from ascend_sim.checks.polls import Fetches, Polls
from ascend_sim.common.diagnostics import Findings
from ascend_sim.engine.observer import CacheTraffic, CoreId
from ascend_sim.hardware.architecture import Architecture
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.op import Op, Operands
from ascend_sim.instructions.template import Template
from ascend_sim.layout.region import Allocation, Region

Line = tuple[Allocation, int]
_GM, _L0C, _SPR, _SCALAR = Space.GM, Space.L0C, Space.SPR, Pipe.S
_MOST_OPS_REMEMBERED = 1000

# A region, whether it is written, and the lane that its access counts in.
_Touch = tuple[Region, bool, int]


class _Places:
    """Where one core keeps the accesses of one op, and of its replays."""

    def __init__(self, operands: Operands, memories: "defaultdict[Space, CoreHistory]") -> None:
        self.on_core: list[Slot] = []
        self.in_gm: list[_Touch] = []
        self.in_peers: list[_Touch] = []
        self.is_example: bool = True  # until `causes` has enough from its line
        for touch in _touches(operands.reads(), operands.writes(), operands.template.lane):
            space = touch[0].allocation.space
            if space is _GM:
                self.in_gm.append(touch)
            elif touch[0].allocation.owner is not None:
                self.in_peers.append(touch)
            else:
                self.on_core.append(memories[space].slot(*touch))


class _Core:
    def __init__(self) -> None:
        self.memories: defaultdict[Space, CoreHistory] = defaultdict(CoreHistory)
        self.places: dict[Operands, _Places] = {}
        self.peers: PeerHistory | None = None  # until one of them touches its memories


class _Cache:
    """What the check must know of one core's data cache."""

    def __init__(self) -> None:
        self.known_at_fill: dict[Line, VectorClock] = {}
        # The scalar writes that each dirty line holds, with how many lines each has.
        self.dirty: defaultdict[Line, dict[Region, tuple[Access, int]]] = defaultdict(dict)

    def has_stored(self, region: Region, lines: Sequence[int], line_bytes: int) -> bool:
        """Whether all of a region's bytes come from stores that are not yet written back."""
        for line in lines:
            stores = self.dirty.get((region.allocation, line))
            if not stores:
                return False
            if region not in stores:
                stored = [_addresses(store, line, line_bytes) for store in stores]
                if _addresses(region, line, line_bytes).difference(*stored):
                    return False
        return True


class RaceCheck:
    """Give it each access with its clock. Races go to `causes`, and the rest to `findings`."""

    def __init__(
        self,
        findings: Findings,
        architecture: Architecture,
        events: RecentEvents,
        compare: CompareWrites,
        fetches: Fetches,
        polls: Polls | None,
    ) -> None:
        self._fetches = fetches
        self._polls = polls
        self._line_bytes = architecture.data_cache_line
        self.causes = RaceCauses(events)
        self.equal_writes = EqualWrites(compare, self._line_bytes)
        self.read_in_gm: set[Allocation] = set()
        self._findings = findings
        self._cores: defaultdict[int, _Core] = defaultdict(_Core)
        self._first_ops: dict[Template, Op] = {}
        self._shared: defaultdict[Allocation, SharedHistory] = defaultdict(SharedHistory)
        self._caches: defaultdict[CoreId, _Cache] = defaultdict(_Cache)

    def access(self, run: Run) -> None:
        op = run.op
        core: _Core = self._cores[run.core.number]
        places = core.places.get(op.operands)
        if places is None:
            if len(core.places) > _MOST_OPS_REMEMBERED:
                core.places.clear()
            places = core.places[op.operands] = _Places(op.operands, core.memories)
        if places.is_example:
            places.is_example = self.causes.wants_examples(run.core, op.template.site)
            if places.is_example and (touches := _touches(op.reads, op.writes, op.template.lane)):
                self.causes.saw([Access(run, region, is_write, lane) for region, is_write, lane in touches])
        # All are checked before any is recorded, so that the instruction does not race with itself.
        for slot in places.on_core:
            for earlier in slot.unordered(run.clock.own):
                if not _pipe_keeps_order(earlier, slot, op):
                    self._judge_on_core(earlier, slot, run)
        for slot in places.on_core:
            slot.record(run)
        if core.peers is not None:
            for first, second in core.peers.unordered(run, places.on_core):
                self._judge_across_cores(first, second)
        for at, is_write, lane in places.in_peers:
            self._access_peer(Access(run, at, is_write, lane))
        if places.in_gm:
            if op.template.is_transfer and not op.template.atomic:
                # GM's history grows with the tiles, and of a plain copy it needs only the template.
                run = Run(
                    run.core, self._first_ops.setdefault(op.template, op), run.issued, run.count, run.clock
                )
            self._access_gm(
                [Access(run, op.moved(at), is_write, lane) for at, is_write, lane in places.in_gm]
            )

    def scalar_access(self, run: Run, traffic: CacheTraffic) -> None:
        core, op, count = run.core, run.op, run.count
        cache: _Cache = self._caches[core]
        for line in traffic.filled:
            cache.known_at_fill[op.tensors[0].allocation, line] = run.clock
        for touched in op.reads + op.writes:
            if touched.allocation.space is not Space.GM or op.instruction.bypasses_cache:
                self.access(run)
                break
            is_write = bool(op.writes)
            access = Access(run, touched, is_write, PROGRAM)
            access.visible = NEVER if is_write else count
            lines = touched.line_list(self._line_bytes)
            if not is_write and cache.has_stored(touched, lines, self._line_bytes):
                # It reads its core's own stores, and whatever conflicts with it is judged against those.
                self.read_in_gm.add(touched.allocation)
                continue
            self._check_cached(access, cache, lines)
            self._shared[touched.allocation].add(access)
            if is_write:
                access.flushed, entry = {} if len(lines) > 1 else None, (access, len(lines))
                for line in lines:
                    cache.dirty[touched.allocation, line][touched] = entry
        if traffic.written_back:
            self._publish(cache, traffic, count)
        for dropped in traffic.dropped:
            del cache.known_at_fill[dropped]

    def forget_core(self, core: CoreId) -> None:
        """It has finished, so only its accesses to GM can still race."""
        for history in self._cores.pop(core.number, _Core()).memories.values():
            history.clear()
        if core in self._caches:
            self._caches[core] = _Cache()
        self.causes.forget_core(core)

    def forget_gm(self) -> None:
        """The launch has ended. Otherwise the garbage collector would first walk through every access."""
        self._shared.clear()

    def forget_before(self, known: ChipCounts) -> None:
        for core, cache in self._caches.items():
            # A line that is still cached can be stale against writes that everyone knows of.
            if cache.known_at_fill:
                known = known_to_all([known, min(cache.known_at_fill.values(), key=_age).seen_from(core)])
        for allocation, history in self._shared.items():
            self._shared[allocation] = history.without(known)

    def _judge_on_core(self, earlier: Slot, slot: Slot, run: Run) -> None:
        if shared := slot.region.shared_with(earlier.region):
            first, second = earlier.access(), Access(run, slot.region, slot.is_write, slot.lane)
            self.equal_writes.unless_equal(
                first, second, partial(self.causes.add_on_core, first, second, shared)
            )

    def _access_peer(self, access: Access) -> None:
        number = access.core.number_of_owner(access.region.allocation)
        owner: _Core = self._cores[number]
        if owner.peers is None:
            owner.peers = PeerHistory(number, owner.memories)
        for earlier in owner.peers.add(access):
            self._judge_across_cores(earlier, access)

    def _judge_across_cores(self, earlier: Access, later: Access) -> None:
        if shared := later.region.shared_with(earlier.region):
            report = partial(self.causes.add_shared, earlier, later, shared)
            self.equal_writes.unless_equal(earlier, later, report)

    def _access_gm(self, accesses: list[Access]) -> None:
        history: SharedHistory
        for access in accesses:
            history = self._shared[access.region.allocation]
            if access.is_write:
                self._check_in_gm(access, history)
                continue
            self.read_in_gm.add(access.region.allocation)
            if history.has_writes:
                self._check_read_in_gm(access, history)
        for access in accesses:
            history = self._shared[access.region.allocation]
            history.add(access)

    def _check_read_in_gm(self, access: Access, history: SharedHistory) -> None:
        """A lane's clock only advances, so a read that was safe stays safe until something writes."""
        reader = access.chip_lane
        if reader in history.informed or (access.region, reader) in history.cleared:
            return
        if history.are_writes_known(access.clock.seen_from(access.core)):
            history.informed.add(reader)
        elif not self._check_in_gm(access, history):
            history.cleared.add((access.region, reader))

    def _check_in_gm(self, access: Access, history: SharedHistory) -> bool:
        """Say whether anything was reported."""
        margin = self._line_bytes if self._caches else 0
        known = access.clock.seen_from(access.core)
        candidates = history.unordered(
            access.region, access.is_write, known, margin, access.op.template.instruction.is_by_threads
        )
        return any([self._judge(earlier, access) for earlier in candidates])  # noqa: C419  # each is judged

    def _check_cached(self, access: Access, cache: _Cache, lines: Sequence[int]) -> None:
        """A scalar access sees each line as it was when it was filled."""
        region, core = access.region, access.core
        history = self._shared[region.allocation]
        if not access.is_write:
            self.read_in_gm.add(region.allocation)
        if not (access.is_write or history.has_writes):
            return
        fills = {line: cache.known_at_fill[region.allocation, line] for line in lines}
        oldest = min(set(fills.values()), key=_age).seen_from(core)
        # Its own scalar accesses go through the same cache.
        oldest.counts[core.number * LANES + PROGRAM - oldest.first] = NEVER
        start, end = lines[0] * self._line_bytes, (lines[-1] + 1) * self._line_bytes
        whole_lines = Region(region.allocation, start, end, end - start)
        near, margin = (region, self._line_bytes) if region.dims else (whole_lines, 0)
        for earlier in history.unordered(near, access.is_write, oldest, margin):
            if self._judge(earlier, access) or not earlier.is_write:
                continue
            if self._polls and self._polls.excuses(earlier, access):
                continue
            for line in _common_lines(earlier, access, self._line_bytes):
                if earlier.visible_in(line) <= fills[line].knows(core, earlier.core, earlier.lane):
                    continue
                if access.is_write:
                    self._findings.add(wording.false_sharing(earlier, access, line, self._line_bytes))
                    break
                overlaps = (run.shared_with(earlier.region) for run in region.runs_in(line, self._line_bytes))
                if shared := next(filter(None, overlaps), None):
                    self._findings.add(wording.stale_copy(earlier, access, shared))
                    break

    def _judge(self, earlier: Access, access: Access) -> bool:
        """Report the pair if nothing orders it, and say whether it was reported."""
        known = access.clock.knows(access.core, earlier.core, earlier.lane)
        if earlier.visible <= known or (self._polls and self._polls.excuses(earlier, access)):
            return False
        if earlier.flushed:
            lines = _common_lines(earlier, access, self._line_bytes)
            unseen = (line for line in lines if earlier.visible_in(line) > known)
            pieces = (piece for line in unseen for piece in earlier.pieces_in(line, self._line_bytes))
            return any(self._judge(piece, access) for piece in pieces)
        shared = access.region.shared_with(earlier.region)
        if shared and (
            earlier.count <= known or not self.equal_writes.are_equal_scalar_stores(earlier, access)
        ):
            if _commute(earlier, access):
                return False
            if earlier.count <= known:
                self._findings.add(wording.unflushed(earlier, access, shared), earlier.core is access.core)
            else:
                self._fetches.raced(earlier, access)
                report = partial(self.causes.add_shared, earlier, access, shared)
                self.equal_writes.unless_equal(earlier, access, report)
            return True
        if not (earlier.is_write and access.is_write and PROGRAM in (earlier.lane, access.lane)):
            return bool(shared)
        lines = _common_lines(earlier, access, self._line_bytes)
        for line in lines:
            fault = partial(wording.false_sharing, earlier, access, line, self._line_bytes)
            if not self.equal_writes.defer_false_sharing(earlier, access, line, fault):
                self._findings.add(fault())
                break
        return bool(lines)

    def _publish(self, cache: _Cache, traffic: CacheTraffic, count: int) -> None:
        for allocation, lines in traffic.written_back.items():
            for line in lines:
                for access, line_count in cache.dirty.pop((allocation, line), {}).values():
                    if access.flushed is not None:
                        access.flushed[line] = count
                    if access.flushed is None or len(access.flushed) == line_count:
                        self._shared[allocation].make_visible(access, count)


def _touches(reads: tuple[Region, ...], writes: tuple[Region, ...], lane: int) -> list[_Touch]:
    """A region that is both read and written counts as written."""
    touches = [(region, True, lane) for region in writes]
    for region in reads:
        if region not in writes:
            touches.append((region, False, L0C_READS if region.allocation.space is _L0C else lane or PROGRAM))
    return touches


def _common_lines(one: Access, other: Access, line_bytes: int) -> list[int]:
    first, second = one.region, other.region
    if first.dims or second.dims:
        return np.intersect1d(first.lines(line_bytes), second.lines(line_bytes), True).tolist()
    start, end = max(first.start, second.start), min(first.end, second.end)
    return list(range(start // line_bytes, (end - 1) // line_bytes + 1))


def _addresses(region: Region, line: int, line_bytes: int) -> set[int]:
    """Those of its bytes in one line."""
    return {at for run in region.runs_in(line, line_bytes) for at in range(run.start, run.end)}


def _age(fill: VectorClock) -> int:
    return fill.own[PROGRAM]


def _pipe_keeps_order(earlier: Slot, later: Slot, later_op: Op) -> bool:
    assert earlier.run is not None
    earlier_op, pipe = earlier.run.op, later_op.template.pipe
    if earlier_op.template.pipe is not pipe:
        return False
    if later.is_write and later.region.allocation.space is _SPR:
        return True  # Ascend C's own calls rewrite a result register with no barrier
    if earlier.is_write and later.is_write and earlier_op.instruction.most_spilled:
        # catlass's bands of a narrow int8 tile each spill a fractal, which the next band must replace.
        spilled = earlier.region.end - later.region.start
        if spilled <= earlier_op.instruction.most_spilled and earlier.region.end < later.region.end:
            return True
    return pipe is _SCALAR or earlier_op.instruction.keeps_order


def _commute(first: Access, second: Access) -> bool:
    """Atomic stores of one kind give the same result in any order, rounding apart."""
    if first.op.instruction.bypasses_cache and second.op.instruction.bypasses_cache:
        return first.core is second.core or bool(first.op.template.atomic and second.op.template.atomic)
    mode = first.op.template.atomic
    return bool(mode) and first.is_write and second.is_write and mode == second.op.template.atomic
