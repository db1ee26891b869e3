"""trace.json in the form that both Perfetto and MindStudio Insight read."""

import json
from collections.abc import Iterator
from functools import cache

import numpy as np

from ascend_sim.common.files import PathLike, replacing
from ascend_sim.common.sites import Site
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.base import Action
from ascend_sim.instructions.op import Op
from ascend_sim.instructions.sync import SetFlag, WaitFlag
from ascend_sim.tracing.timeline import WORK, Lane, LaneId, Timeline

# The vendor's name, sort index and colour for each pipe.
_THREADS = {
    Pipe.S: ("SCALAR", 1, "startup"),
    Pipe.MTE1: ("MTE1", 3, "thread_state_running"),
    Pipe.M: ("CUBE", 4, "background_memory_dump"),
    Pipe.FIX: ("FIXP", 5, "thread_state_unknown"),
    Pipe.MTE2: ("MTE2", 6, "thread_state_iowait"),
    Pipe.V: ("VECTOR", 7, "cq_build_failed"),
    Pipe.MTE3: ("MTE3", 8, "rail_response"),
}
_FLAG_COLOURS = {
    Action.SET: "black",
    Action.CROSS_SET: "black",
    Action.WAIT: "yellow",
    Action.CROSS_WAIT: "yellow",
    Action.UNLOCK: "black",
    Action.LOCK: "yellow",
}
# Insight looks for `profilingType` before the file's first bracket.
_HEAD = '{"displayTimeUnit":"ns","profilingType":"op","schemaVersion":2,"traceEvents":[\n'


def save_trace(timeline: Timeline, path: PathLike) -> None:
    """Write a recorded timeline as JSON, for Perfetto and MindStudio Insight."""
    timeline.require_content()
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        events = _events(timeline)
        file.write(_HEAD + next(events))
        file.writelines(",\n" + event for event in events)
        file.write("\n]}\n")


def _events(timeline: Timeline) -> Iterator[str]:
    starts: dict[LaneId, np.ndarray] = {}
    for lane_id, lane in sorted(timeline.lanes.items()):
        yield from _metadata(lane_id, is_first=not any(known[:2] == lane_id[:2] for known in starts))
        starts[lane_id], ends = _nanoseconds(lane)
        place, describe = _place(lane_id), cache(_describe)
        for op, start, end in zip(lane.ops, starts[lane_id].tolist(), ends.tolist(), strict=True):
            yield f'{{"ph":"X",{place},"ts":{start / 1000},"dur":{(end - start) / 1000},{describe(op)}}}'
    released = {lane_id: _released_by_each(lane) for lane_id, lane in timeline.lanes.items()}
    for number, ((source, set_index), (target, wait_index)) in enumerate(timeline.arrows, 1):
        begin, end = starts[source][set_index], starts[target][released[target][wait_index]]
        if end >= begin:  # Perfetto loses an arrow that points backwards
            arrow = (
                f'"name":"flow","cat":"{_THREADS[source.pipe][0]}To{_THREADS[target.pipe][0]}","id":{number}'
            )
            yield f'{{"ph":"s",{_place(source)},"ts":{begin / 1000},{arrow}}}'
            yield f'{{"ph":"t",{_place(target)},"ts":{end / 1000},{arrow}}}'
    if len(timeline.launches) > 1:
        for name, first, last in timeline.launches:
            begin, end = round(first * 1000), round(last * 1000)
            times = {"ts": begin / 1000, "dur": (end - begin) / 1000}
            yield json.dumps({"ph": "X", "pid": "stream", "tid": "LAUNCH", "name": name, **times, "args": {}})


def _nanoseconds(lane: Lane) -> tuple[np.ndarray, np.ndarray]:
    """Whole nanoseconds, at least one a slice. Perfetto drops slices that overlap by a rounding error."""
    starts, ends = (np.rint(np.asarray(times) * 1000).astype(np.int64) for times in (lane.starts, lane.ends))
    order = np.arange(len(ends))
    ends = np.maximum.accumulate(np.maximum(ends, starts + 1) - order) + order
    return np.maximum(starts, np.append(0, ends[:-1])), ends


def _released_by_each(lane: Lane) -> np.ndarray:
    """For each slice, the next that is work; without one, the last slice."""
    last = len(lane.ops) - 1
    indices = np.array([i if op.action in WORK else last for i, op in enumerate(lane.ops)])
    following = np.minimum.accumulate(indices[::-1])[::-1]
    # A cross-core wait releases the scalar unit, whose issuing is not drawn.
    return np.where(
        [op.pipe is Pipe.S for op in lane.ops], np.minimum(np.arange(last + 1) + 1, last), following
    )


def _process(lane_id: LaneId) -> str:
    return f"core{lane_id.group}." + (f"veccore{lane_id.place - 1}" if lane_id.place else "cubecore0")


@cache
def _place(lane_id: LaneId) -> str:
    return f'"pid":"{_process(lane_id)}","tid":"{_THREADS[lane_id.pipe][0]}"'


def _metadata(lane_id: LaneId, is_first: bool) -> Iterator[str]:
    thread, order, _ = _THREADS[lane_id.pipe]
    records = [
        (thread, "thread_name", {"name": thread}),
        (thread, "thread_sort_index", {"sort_index": order}),
    ]
    if is_first:
        records.append(("NA", "process_sort_index", {"sort_index": 3 * lane_id.group + lane_id.place + 1}))
    for tid, name, args in records:
        yield json.dumps({"ph": "M", "pid": _process(lane_id), "tid": tid, "name": name, "args": args})


def _describe(op: Op) -> str:
    instruction = op.instruction
    args = {"code": _stack(op.site), "detail": op.detail}
    if isinstance(instruction, SetFlag | WaitFlag):
        source, target = (
            _THREADS[pipe][0] for pipe in (instruction.event.source, instruction.event.destination)
        )
        args["detail"] = f"PIPE:{source},TRIGGERPIPE:{target},FLAGID:{instruction.event_id},".replace(
            "VECTOR", "VEC"
        )
    if op.writes:
        args["process_bytes"] = str(sum(write.size for write in op.writes))
    colour = _FLAG_COLOURS.get(op.action, _THREADS[op.pipe][2])
    return json.dumps({"name": op.name, "cname": colour, "args": args}, separators=(",", ":"))[1:-1]


def _stack(site: Site) -> str:
    return "\n".join(map(str, site.location.stack))
