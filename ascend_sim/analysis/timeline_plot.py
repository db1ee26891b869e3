"""The timeline as a figure: a few cores in detail, above every core at a glance."""

from collections import defaultdict

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ascend_sim.analysis.figures import PIPE_COLOURS, finish, literal, new_figure
from ascend_sim.common.files import PathLike
from ascend_sim.hardware.units import Pipe
from ascend_sim.instructions.base import Action
from ascend_sim.tracing.timeline import STALLS, WORK, Issuing, Lane, LaneId, Timeline

_PIPE_NAMES = {Pipe.S: "scalar", Pipe.M: "cube", Pipe.FIX: "fixpipe", Pipe.V: "vector"}
_STALL = "#dcdcdc"
_COLUMNS = 1400
_MOST_DETAILED_LANES = 26
_MOST_FLAG_ARROWS = 40


def plot_timeline(timeline: Timeline, path: PathLike | None = None) -> Figure:
    """Draw it, and save it if a path is given."""
    timeline.require_content()
    lanes = {
        lane_id: _Spans(timeline.lanes.get(lane_id, Lane()), timeline.issuing.get(lane_id, Issuing()))
        for lane_id in sorted({*timeline.lanes, *timeline.issuing})
    }
    working = {lane_id.core for lane_id, spans in lanes.items() if spans.is_visible}
    for lane_id, spans in lanes.items():
        spans.is_visible |= lane_id.pipe is Pipe.S and lane_id.core in working
    lanes = {lane_id: spans for lane_id, spans in lanes.items() if spans.is_visible} or lanes
    first, last = timeline.window[0], min(timeline.window[1], timeline.launches[-1][2])
    edges = np.linspace(first, max(last, first + 1e-3), _COLUMNS + 1)

    panels = [list(lanes)]
    heights = [0.27 * len(lanes) + 0.5]
    if len(lanes) > _MOST_DETAILED_LANES:
        group = _busiest_group(timeline, lanes)
        detail = [lane_id for lane_id in lanes if lane_id.group == group]
        panels, heights = [detail, *panels], [0.27 * len(detail) + 0.5, min(12, max(3, 0.036 * len(lanes)))]
    figure = new_figure(13, sum(heights) + 1.3)
    axes = figure.subplots(len(panels), sharex=True, height_ratios=heights, squeeze=False)[:, 0]
    for ax, shown in zip(axes, panels, strict=True):
        image = np.array([lanes[lane_id].colours(lane_id.pipe, edges) for lane_id in shown])
        ax.imshow(image, aspect="auto", interpolation="nearest", extent=(edges[0], edges[-1], len(shown), 0))
        _mark_launches(ax, timeline, names=ax is axes[0])
    _annotate_detail(axes[0], panels[0], lanes, timeline, edges)
    if len(panels) > 1:
        _annotate_overview(axes[1], panels[1])
    axes[-1].set(xlim=(edges[0], edges[-1]), xlabel="Time (µs)")

    names = ", ".join(dict.fromkeys(name for name, _, _ in timeline.launches))
    figure.suptitle(literal(f"{names} on {timeline.soc_name}: {timeline.launches[-1][2]:.2f} µs"))
    handles = _legend(
        {lane_id.pipe for lane_id, spans in lanes.items() if len(spans.work[0]) or len(spans.issuing[0])},
        timeline.marks_path,
    )
    figure.legend(
        handles=handles,
        loc="outside lower center",
        ncols=len(handles),
        frameon=False,
        fontsize=9,
        columnspacing=1,
    )
    return finish(figure, path)


class _Spans:
    def __init__(self, lane: Lane, issuing: Issuing) -> None:
        self.issuing = (np.sort(issuing.starts), np.sort(issuing.ends))
        self.last = lane.cursor
        starts, ends = np.asarray(lane.starts), np.asarray(lane.ends)
        actions = np.array([op.action for op in lane.ops])
        is_work, is_stall = np.isin(actions, WORK), np.isin(actions, STALLS)
        self.work, self.stalls = (starts[is_work], ends[is_work]), (starts[is_stall], ends[is_stall])
        self.critical = (starts[lane.critical], ends[lane.critical])
        waited = (ends - starts)[np.isin(actions, (Action.WAIT, Action.CROSS_WAIT, Action.LOCK))].sum()
        self.is_visible = is_work.any() or Action.CROSS_SET in actions or waited > 0

    def colours(self, pipe: Pipe, edges: np.ndarray) -> np.ndarray:
        """Each column mixes the colours by time, so a long run shows utilisation and not aliasing."""
        work, stall = (_coverage(*spans, edges)[:, None] for spans in (self.work, self.stalls))
        work += _coverage(*self.issuing, edges)[:, None]
        mixed = work * to_rgb(PIPE_COLOURS[pipe]) + stall * to_rgb(_STALL) + (1 - work - stall)
        return mixed.clip(0, 1)


def _coverage(starts: np.ndarray, ends: np.ndarray, edges: np.ndarray) -> np.ndarray:
    if not len(starts):
        return np.zeros(len(edges) - 1)
    covered = np.cumsum(ends - starts)
    times, totals = (
        np.column_stack([starts, ends]).ravel(),
        np.column_stack([covered - (ends - starts), covered]).ravel(),
    )
    return np.diff(np.interp(edges, times, totals)) / np.diff(edges)


def _busiest_group(timeline: Timeline, lanes: dict[LaneId, _Spans]) -> int:
    """The cores that hold most of the critical path. Those that merely end last may have had no task."""
    on_path: defaultdict[int, float] = defaultdict(float)
    for lane_id, spans in lanes.items():
        starts, ends = spans.critical
        on_path[lane_id.group] += (ends - starts).sum()
    return max(lanes, key=lambda x: (on_path[x.group], lanes[x].last, -x.group)).group


def _annotate_detail(
    ax: Axes, shown: list[LaneId], lanes: dict[LaneId, _Spans], timeline: Timeline, edges: np.ndarray
) -> None:
    labels = [f"{lane_id.core} {_PIPE_NAMES.get(lane_id.pipe, lane_id.pipe)}" for lane_id in shown]
    ax.set_yticks(np.arange(len(shown)) + 0.5, labels, fontsize=9)
    ax.hlines(range(len(shown) + 1), edges[0], edges[-1], color="white", linewidth=4)
    for row, lane_id in enumerate(shown):
        spans = lanes[lane_id]
        starts, ends = spans.work
        ax.vlines(ends[ends - starts > 5 * (edges[1] - edges[0])], row, row + 1, color="white", linewidth=0.6)
        on_path = np.where(_coverage(*spans.critical, edges) > 0.5, row + 0.93, np.nan)
        ax.plot(edges[:-1], on_path, color="black", linewidth=1.6, solid_capstyle="butt")
        if row and lane_id.core != shown[row - 1].core:
            ax.axhline(row + 0.04, color="#777777", linewidth=0.6)
    _draw_cross_core_flags(ax, {lane_id: row + 0.5 for row, lane_id in enumerate(shown)}, timeline)
    ax.set_ylim(len(shown), 0)


def _draw_cross_core_flags(ax: Axes, rows: dict[LaneId, float], timeline: Timeline) -> None:
    arrows = [
        ((timeline.lanes[source].ends[i], rows[source]), (timeline.lanes[target].ends[j], rows[target]))
        for (source, i), (target, j) in timeline.arrows
        if source in rows and target in rows and timeline.lanes[source].ops[i].action is Action.CROSS_SET
    ]
    for lane_id, row in rows.items():
        lane = timeline.lanes.get(lane_id, Lane())
        sets = [end for op, end in zip(lane.ops, lane.ends, strict=True) if op.action is Action.CROSS_SET]
        ax.plot(
            sets,
            [row] * len(sets),
            "D",
            color="crimson",
            markersize=4 if len(sets) < _MOST_FLAG_ARROWS else 1.5,
        )
    for tail, head in arrows if len(arrows) <= _MOST_FLAG_ARROWS else []:
        ax.annotate(
            "", head, tail, arrowprops={"arrowstyle": "->", "color": "crimson", "shrinkA": 0, "shrinkB": 0}
        )


def _annotate_overview(ax: Axes, shown: list[LaneId]) -> None:
    firsts = [row for row, lane_id in enumerate(shown) if row == 0 or lane_id.group != shown[row - 1].group]
    labels = [" ".join(dict.fromkeys(x.core for x in shown if x.group == shown[row].group)) for row in firsts]
    ax.set_yticks((np.array(firsts) + np.append(firsts[1:], len(shown))) / 2, labels, fontsize=8)
    for row in firsts[1:]:
        ax.axhline(row, color="#555555", linewidth=0.4)
    ax.set_title("Every core, a lane for each pipe", fontsize=10, loc="left")


def _mark_launches(ax: Axes, timeline: Timeline, names: bool) -> None:
    for name, start, _ in timeline.launches if len(timeline.launches) > 1 else []:
        ax.axvline(start, color="black", linestyle="--", linewidth=0.8)
        if names and timeline.window[0] <= start < timeline.window[1]:
            ax.text(
                start, 1.01, " " + literal(name), transform=ax.get_xaxis_transform(), fontsize=8, va="bottom"
            )


def _legend(pipes: set[Pipe], marks_path: bool) -> list[Artist]:
    handles: list[Artist] = [
        Patch(color=PIPE_COLOURS[pipe], label=_PIPE_NAMES.get(pipe, str(pipe))) for pipe in sorted(pipes)
    ]
    handles.append(Patch(color=_STALL, label="stalled"))
    handles.append(Patch(facecolor="white", edgecolor="#999999", label="idle or launching"))
    handles.append(Line2D([], [], marker="D", color="crimson", markersize=4, label="cross-core flag"))
    return handles + [Line2D([], [], color="black", label="critical path")] * marks_path
