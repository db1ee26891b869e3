"""The record of a run: a lane for each pipe of each core."""

import re
from array import array
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ascend_sim.common import limits
from ascend_sim.common.errors import UsageError
from ascend_sim.engine.clock import Clock
from ascend_sim.engine.observer import CoreId, Observer, Signal
from ascend_sim.engine.stamps import Row, Stamp
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import CoreKind, Pipe
from ascend_sim.instructions.base import Action
from ascend_sim.instructions.costs import TICKS_PER_CYCLE
from ascend_sim.instructions.op import Op

Cores = str | Iterable[int | str] | None
Window = str | tuple[float, float] | None


class LaneId(NamedTuple):
    """Sorts as a timeline is drawn: each cube core, then its two vector cores."""

    group: int
    place: int  # 0 for the cube core, 1 and 2 for the vector cores
    pipe: Pipe

    @property
    def core(self) -> str:
        return f"aiv{2 * self.group + self.place - 1}" if self.place else f"aic{self.group}"


@dataclass
class Lane:
    """Times are microseconds. Work is trimmed so that it does not overlap the work before it."""

    ops: list[Op] = field(default_factory=list)
    starts: array = field(default_factory=lambda: array("d"))
    ends: array = field(default_factory=lambda: array("d"))
    critical: list[int] = field(default_factory=list)
    cursor: float = 0.0


@dataclass
class Issuing:
    """When a scalar unit was busy issuing, in microseconds and in no order. No lane has slices for that."""

    starts: array = field(default_factory=lambda: array("d"))
    ends: array = field(default_factory=lambda: array("d"))


Slice = tuple[LaneId, int]


class Timeline:
    """Give one to a Device or to `run`. It keeps the given cores, and a window in microseconds.

    A core is a number, for a cube core with its vector cores, a range such as "0-3", or a name such
    as "aiv5". With `marks_path` the critical path is kept too, which takes memory.
    """

    def __init__(self, cores: Cores = None, window: Window = None, *, marks_path: bool = False) -> None:
        self.marks_path = marks_path
        self.window = _parse_window(window)
        self.soc_name = ""
        self._cores = _parse_cores(cores)
        self.clear()

    def clear(self) -> None:
        """Forget all that was recorded."""
        self.lanes: dict[LaneId, Lane] = {}
        self.issuing: dict[LaneId, Issuing] = defaultdict(Issuing)
        self.arrows: list[tuple[Slice, Slice]] = []  # from a set to its wait
        self.launches: list[tuple[str, float, float]] = []
        self._room = limits.TRACE_EVENTS.value

    def recorder(self, kernel: str, soc: Soc) -> Observer:
        """The observer that adds one launch to this timeline. A device asks for it."""
        self.soc_name = soc.name
        return (_PathRecorder if self.marks_path else _Recorder)(self, kernel, soc.chip.clock_mhz)

    def require_content(self) -> None:
        """Raise UsageError if nothing ran on the chosen cores in the chosen window."""
        if not self.lanes:
            end = self.launches[-1][2] if self.launches else 0
            raise UsageError(f"nothing ran on those cores in that window; the run lasts {end:.2f} µs")


class _Recorder(Observer):
    def __init__(self, timeline: Timeline, kernel: str, clock_mhz: float) -> None:
        self._timeline = timeline
        self._kernel = kernel
        self._clock_mhz = clock_mhz
        self._offset = timeline.launches[-1][2] if timeline.launches else 0.0
        self._places: dict[int, tuple[int, int]] = {}
        self._raised: dict[tuple[int, Action, int], deque[list[Slice]]] = defaultdict(deque)
        self._latest: list[Slice] = []
        self._signals: dict[Signal, list[Slice]] = {}
        # An op that only changes state never runs, so its cycles are counted with the next op's issue.
        self._unplaced: dict[int, float] = defaultdict(float)
        self._issue_cycles: dict[tuple[int, Pipe], deque[float]] = defaultdict(deque)

    def launch_started(self, cores: Sequence[CoreId], clock: Clock) -> None:
        wanted = self._timeline._cores
        for core in cores:
            group, sub = (core.physical, -1) if core.kind is CoreKind.AIC else divmod(core.physical, 2)
            if wanted is None or str(group) in wanted or f"{core.kind}{core.physical}" in wanted:
                self._places[core.number] = (group, sub + 1)

    def issued(self, core: CoreId, op: Op) -> None:
        if core.number in self._places:
            self._unplaced[core.number] += op.issue.cycles
            if op.action is not Action.STATE:
                self._issue_cycles[core.number, op.pipe].append(self._unplaced.pop(core.number))

    def ran(self, core: CoreId, op: Op, issued: int, start: int, end: int) -> None:
        if core.number not in self._places:
            self._latest = []
            return
        self._record_issue(core, issued / TICKS_PER_CYCLE, self._issue_cycles[core.number, op.pipe].popleft())
        self._latest = self._record(
            LaneId(*self._places[core.number], op.pipe), op, start / TICKS_PER_CYCLE, end / TICKS_PER_CYCLE
        )
        if op.action is Action.SET:
            self._raised[core.number, Action.WAIT, op.flag].append(self._latest)
        elif op.action is Action.WAIT or op.action is Action.CROSS_WAIT:
            sets = self._raised[core.number, op.action, op.flag].popleft()
            self._timeline.arrows += zip(sets, self._latest, strict=False)

    def signalled(self, signal: Signal) -> None:
        self._signals[signal] = self._latest

    def met(self, signals: Sequence[Signal], receivers: Sequence[CoreId]) -> None:
        # Of the sets that were recorded, the last is the nearest to releasing the wait.
        sets = [at for s in sorted(signals, key=lambda s: -s.stamp.time) for at in self._signals.pop(s)]
        for receiver in receivers:
            if receiver.number in self._places:
                self._raised[receiver.number, Action.CROSS_WAIT, signals[0].op.flag].append(sets[:1])

    def launch_finished(self, end: int, completed: bool) -> None:
        length = end / TICKS_PER_CYCLE / self._clock_mhz
        self._timeline.launches.append((self._kernel, self._offset, self._offset + length))

    def _record_issue(self, core: CoreId, issued: float, cycles: float) -> None:
        first, last = (self._offset + time / self._clock_mhz for time in (issued - cycles, issued))
        if cycles and last > self._timeline.window[0] and first < self._timeline.window[1]:
            issuing = self._timeline.issuing[LaneId(*self._places[core.number], Pipe.S)]
            issuing.starts.append(first)
            issuing.ends.append(last)

    def _record(self, lane_id: LaneId, op: Op, start: float, end: float) -> list[Slice]:
        timeline = self._timeline
        is_set = op.action is Action.SET or op.action is Action.UNLOCK
        first = self._offset + (end - op.latency.cycles if is_set else start) / self._clock_mhz
        last = first if is_set else self._offset + end / self._clock_mhz
        if op.action is Action.CROSS_SET:
            first = last
        # A wait may begin while the work before it is still drawn, and is then drawn after that.
        drawn_from = max(first, timeline.lanes[lane_id].cursor) if lane_id in timeline.lanes else first
        if last < timeline.window[0] or drawn_from > timeline.window[1] or not op.template.slots:
            return []
        timeline._room -= 1
        if timeline._room < 0:
            raise UsageError(
                f"the timeline is past {limits.TRACE_EVENTS}; narrow it to some cores or a window"
            )
        lane = timeline.lanes.get(lane_id) or timeline.lanes.setdefault(lane_id, Lane())
        lane.starts.append(max(first, lane.cursor))
        lane.cursor = max(last, lane.cursor)
        lane.ends.append(lane.cursor)
        lane.ops.append(op)
        return [(lane_id, len(lane.ops) - 1)]


class _PathRecorder(_Recorder):
    """It also marks the slices on the critical path. The launch keeps all its stamps for that."""

    def __init__(self, timeline: Timeline, kernel: str, clock_mhz: float) -> None:
        super().__init__(timeline, kernel, clock_mhz)
        self._ends: list[tuple[Slice, Row, Row]] = []  # each with its row, and that row's parent

    def stamped(self, core: CoreId, op: Op, start: int, end: Stamp) -> None:
        if op.action in WORK:
            self._ends += [(drawn, end.row, end.table.parent_of(end.row)) for drawn in self._latest]

    def path_found(self, end: Stamp) -> None:
        on_path = {row for row, _, _ in end.table.links(end.row)}
        for (lane, index), row, parent in self._ends:
            # The path leaves an instruction when it completes, or earlier, when its pipe moves on.
            if row in on_path or parent in on_path:
                self._timeline.lanes[lane].critical.append(index)


WORK = (Action.WORK, Action.TRANSFER, Action.ACCESS)
STALLS = (Action.WAIT, Action.CROSS_WAIT, Action.LOCK, Action.BARRIER, Action.DRAIN)


def _parse_cores(cores: Cores) -> set[str] | None:
    if cores is None:
        return None
    names = set()
    for item in cores.split(",") if isinstance(cores, str) else [cores] if isinstance(cores, int) else cores:
        match = re.fullmatch(r"(aic|aiv)?(\d{1,4})(?:-(\d{1,4}))?", str(item).strip().lower())
        if match is None:
            raise UsageError(f"cores are given as 0,2 or 0-3 or aic0,aiv1, not {item!r}")
        kind, first, last = match.groups()
        names |= {f"{kind or ''}{number}" for number in range(int(first), int(last or first) + 1)}
    return names


def _parse_window(window: Window) -> tuple[float, float]:
    if window is None:
        return 0.0, float("inf")
    try:
        first, last = re.split("[:,]", window) if isinstance(window, str) else window
        parsed = float(first or 0), float(last or "inf")
    except ValueError:
        raise UsageError(f"a window is START:END in microseconds, not {window!r}") from None
    if not 0 <= parsed[0] < parsed[1]:
        raise UsageError(f"the window {window!r} must start at 0 or later, and before its end")
    return parsed
