"""Plots of one or a few runs: stacked time and the roofline."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ascend_sim.analysis.explanation import PART_NAMES, Roofline
from ascend_sim.analysis.figures import PART_COLOURS, finish, literal, new_figure
from ascend_sim.common.files import PathLike


def plot_parts(names: Sequence[str], splits: Sequence[Mapping[str, float]], path: PathLike | None) -> Figure:
    """A bar for each run, split as its critical path is."""
    figure = new_figure(11, 1.8 + 0.33 * len(names))
    draw_parts(figure.subplots(), names, splits)
    add_parts_legend(figure)
    return finish(figure, path)


def draw_parts(ax: Axes, names: Sequence[str], splits: Sequence[Mapping[str, float]]) -> None:
    """A stacked bar for each run, for a figure of several panels."""
    rows, left = np.arange(len(names)), np.zeros(len(names))
    for part, colour in PART_COLOURS.items():
        spent = np.array([split[part] for split in splits])
        if spent.any():
            ax.barh(rows, spent, left=left, color=colour, label=PART_NAMES[part])
            left = left + spent
    for row, total in enumerate(left):
        ax.text(total, row, f" {total:.1f}", va="center", fontsize=8)
    ax.set_yticks(rows, map(literal, names), fontsize=8)
    ax.set(
        xlabel="Time on the critical path (µs)",
        xlim=(0, 1.1 * left.max(initial=1e-3)),
        ylim=(len(names) - 0.4, -0.6),
    )


def add_parts_legend(figure: Figure) -> None:
    """One legend for all the panels that `draw_parts` has filled."""
    bars = {bar.get_label(): bar for ax in figure.axes for bar in ax.containers}
    figure.legend(handles=bars.values(), loc="outside lower center", ncols=5, frameon=False, fontsize=9)


def plot_roofline(line: Roofline, title: str, path: PathLike | None) -> Figure:
    """One run under the roofs of HBM and the cube."""
    figure = new_figure(7, 4.5)
    ax = figure.subplots()
    ridge = line.peak_tflops / line.hbm_tb_per_s
    corners = np.array([min(ridge, line.intensity) / 10, ridge, max(ridge, line.intensity) * 10])
    ax.loglog(
        corners[:2], corners[:2] * line.hbm_tb_per_s, label=f"HBM, {line.hbm_tb_per_s:.2f} TB/s sustained"
    )
    ax.loglog(corners[1:], [line.peak_tflops] * 2, label=f"cube, {line.peak_tflops:.0f} TFLOPS")
    ax.plot(line.intensity, line.tflops, "ko", label=f"this run, {line.tflops:.3g} TFLOPS")
    ax.set(
        xlabel="Operations for each byte of input and output (FLOP/B)", ylabel="TFLOPS", title=literal(title)
    )
    ax.grid(alpha=0.3, which="both")
    ax.legend(loc="lower right")
    return finish(figure, path)
