"""The heat map of a sweep."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ascend_sim.analysis.figures import finish, new_figure
from ascend_sim.blocks.tile.shape import GemmShape
from ascend_sim.common.files import PathLike

_MOST_LABELLED_SIDE = 20


def plot_heatmap(times: Sequence[tuple[GemmShape, float]], path: PathLike | None) -> Figure:
    heights, widths = (sorted({tile[axis] for tile, _ in times}) for axis in (0, 1))
    best = np.full((len(heights), len(widths)), np.nan)
    for tile, time in times:
        cell = heights.index(tile.m), widths.index(tile.n)
        best[cell] = np.fmin(best[cell], time)
    figure = new_figure(min(14, 3.5 + 0.5 * len(widths)), min(10, 2 + 0.35 * len(heights)))
    ax = figure.subplots()
    image = ax.imshow(best, cmap="viridis_r", origin="lower", aspect="auto")
    for (row, col), time in np.ndenumerate(best):
        if not np.isnan(time) and max(best.shape) <= _MOST_LABELLED_SIDE:
            colour = "white" if time > (np.nanmin(best) + np.nanmax(best)) / 2 else "black"
            weight = "bold" if time == np.nanmin(best) else "normal"
            ax.text(
                col,
                row,
                f"{time:.{0 if time >= 100 else 1}f}",
                ha="center",
                va="center",
                fontsize=8,
                color=colour,
                weight=weight,
            )
    ax.set_xticks(
        range(len(widths)), map(str, widths), fontsize=8, rotation=90 * (len(widths) > _MOST_LABELLED_SIDE)
    )
    ax.set_yticks(range(len(heights)), map(str, heights), fontsize=8)
    ax.set(
        xlabel="Tile N (elements)",
        ylabel="Tile M (elements)",
        title="Best time by tile; white was not simulated",
    )
    figure.colorbar(image, label="Time (µs)")
    return finish(figure, path)
