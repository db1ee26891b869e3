"""The plots of a sweep, with a panel for each problem."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ascend_sim.analysis.figures import finish, literal, new_figure
from ascend_sim.analysis.plots import add_parts_legend, draw_parts
from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import PathLike
from ascend_sim.tuning.candidates import Entry, Problem
from ascend_sim.tuning.ranking import Ranking

_MOST_LABELLED_SIDE = 20
_MOST_PANELS = 24
_LEAST_BARS = 2  # of a problem
_TITLE_LETTERS_AN_INCH = 11
_OVERALL_COLOUR = "#d62728"
_TILE_AXES = ("Tile M (elements)", "Tile N (elements)")


def plot_breakdown(ranking: Ranking, rows: int, path: PathLike | None) -> Figure:
    """Stacked time for each problem's fastest, and for the one choice for them all."""
    problems, overall = _problems_shown(ranking), _overall_entries(ranking)
    has_rival_kernels = len({entry.variant.options["kernel"] for entry in ranking.entries}) > 1
    panels = []
    for problem in problems:
        fastest = ranking.rivals[problem][: max(min(rows, _LEAST_BARS), rows // len(problems))]
        panels.append(fastest + [e for e in overall if e.problem is problem and e not in fastest])
    heights = [0.3 + 0.3 * len(panel) for panel in panels]
    figure = new_figure(11, 1.1 + sum(heights) + 0.35 * len(panels))
    axes = figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
    for ax, problem, panel in zip(axes, problems, panels, strict=True):
        names = [entry.describe(with_kernel=has_rival_kernels) or entry.describe() for entry in panel]
        names = [f"for all: {name}" if e in overall else name for e, name in zip(panel, names, strict=True)]
        draw_parts(ax, names, [entry.result["parts"] for entry in panel])
        ax.set_title(literal(str(problem)), fontsize=10, loc="left")
        if ax is not axes[-1]:
            ax.set_xlabel("")
    add_parts_legend(figure)
    return _finish(figure, ranking, path)


def plot_heatmap(ranking: Ranking, path: PathLike | None) -> Figure:
    """The best time in each cell of two of the things that were varied."""
    problems, overall = _problems_shown(ranking), _overall_entries(ranking)
    places = {entry: _coordinates(entry) for entry in ranking.entries}
    names = list(dict.fromkeys(name for place in places.values() for name in place))
    if names[:2] != list(_TILE_AXES):
        names = [name for name in names if len({place.get(name) for place in places.values()}) > 1] or names
    y_name, x_name = names[:2] if names[1:] else ("", names[0])
    cells = {entry: (place.get(y_name, ""), place.get(x_name, "")) for entry, place in places.items()}
    grids = [_Grid({e: cells[e] for e in ranking.rivals[problem]}) for problem in problems]

    width = min(14, 3.5 + 0.5 * max(len(grid.xs) for grid in grids))
    height = min(10, 1.6 + 0.35 * max(len(grid.ys) for grid in grids))
    across = max(1, min(len(problems), int(16 // width)))
    down = math.ceil(len(problems) / across)
    figure = new_figure(width * across, height * down + 0.4)
    for number, (problem, grid) in enumerate(zip(problems, grids, strict=True), 1):
        ax = figure.add_subplot(down, across, number)
        grid.draw(ax, overall)
        title = textwrap.fill(str(problem), int(width * _TITLE_LETTERS_AN_INCH))
        ax.set_title(literal(title), fontsize=10)
        ax.set(xlabel=x_name, ylabel=y_name)
    key = "Best time; a white cell was skipped or rejected" + (
        "; the red frame is the choice for all" if overall else ""
    )
    figure.suptitle(key, fontsize=11)
    return _finish(figure, ranking, path)


def _coordinates(entry: Entry) -> dict[str, Any]:
    tiling = entry.setting.tiling
    tile = dict(zip(_TILE_AXES, tiling.l1_tile, strict=False)) if tiling else {}
    return tile | dict(entry.setting.macros) | entry.variant.options


class _Grid:
    """The least time in each cell, from each entry's (y, x)."""

    def __init__(self, cells: dict[Entry, tuple[Any, Any]]) -> None:
        self.ys, self.xs = (sorted(set(side), key=_natural) for side in zip(*cells.values(), strict=True))
        self._places = {entry: (self.ys.index(y), self.xs.index(x)) for entry, (y, x) in cells.items()}
        self._times = np.full((len(self.ys), len(self.xs)), np.nan)
        for entry, place in self._places.items():
            self._times[place] = np.fmin(self._times[place], entry.time_us)

    def draw(self, ax: Axes, framed: Sequence[Entry]) -> None:
        times = self._times
        image = ax.imshow(times, cmap="viridis_r", origin="lower", aspect="auto")
        for (row, col), time in np.ndenumerate(times):
            if not np.isnan(time) and max(times.shape) <= _MOST_LABELLED_SIDE:
                fastest, slowest = np.nanmin(times), np.nanmax(times)
                is_dark = time > (fastest + slowest) / 2
                style = {
                    "color": "white" if is_dark else "black",
                    "weight": "bold" if time == fastest else "normal",
                }
                label = f"{time:.0f}" if time >= 100 else f"{time:.1f}"
                ax.text(col, row, label, style, ha="center", va="center", fontsize=8)
        for row, col in (self._places[entry] for entry in framed if entry in self._places):
            ax.add_patch(Rectangle((col - 0.5, row - 0.5), 1, 1, fill=False, color=_OVERALL_COLOUR, lw=2))
        x_labels, y_labels = ([literal(str(value)) for value in side] for side in (self.xs, self.ys))
        is_crowded = len(x_labels) > _MOST_LABELLED_SIDE or max(map(len, x_labels)) > 8
        ax.set_xticks(range(len(x_labels)), x_labels, fontsize=8, rotation=90 if is_crowded else 0)
        ax.set_yticks(range(len(y_labels)), y_labels, fontsize=8)
        ax.figure.colorbar(image, label="Time (µs)")


def _natural(value: Any) -> tuple[float, str]:
    """Orders a macro's values, which are text, as numbers where they are."""
    try:
        return float(value), ""
    except (TypeError, ValueError):
        return math.inf, str(value)


def _problems_shown(ranking: Ranking) -> list[Problem]:
    """All of them, or those that take the most time."""
    if not ranking.winners:
        raise UsageError("no candidate has a time, so there is nothing to draw")
    heaviest = sorted(ranking.winners, key=lambda entry: -entry.problem.count * entry.time_us)[:_MOST_PANELS]
    return [winner.problem for winner in ranking.winners if winner in heaviest]


def _overall_entries(ranking: Ranking) -> list[Entry]:
    overall = ranking.overall
    return overall.entries if overall else []


def _finish(figure: Figure, ranking: Ranking, path: PathLike | None) -> Figure:
    if len(ranking.winners) > _MOST_PANELS:
        note = f"The {_MOST_PANELS} of {len(ranking.winners)} problems that take the most time"
        figure.suptitle(f"{figure.get_suptitle()}\n{note}".strip(), fontsize=11)
    return finish(figure, path)
