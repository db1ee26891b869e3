"""The memory map as a figure: for each memory, its addresses against time."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ascend_sim.analysis.figures import finish, literal, new_figure
from ascend_sim.analysis.memory_use import MemoryUse
from ascend_sim.common.files import PathLike

_MOST_IN_LEGEND = 9


def plot_memories(
    memories: Mapping[str, MemoryUse], title: str, time_us: float, path: PathLike | None
) -> Figure:
    """A pale band for each tile, filled in where and when its data is live."""
    panels = max(1, len(memories))
    figure = new_figure(12, 0.9 + (1.9 if panels > 1 else 3.2) * panels)
    axes = figure.subplots(panels, sharex=True, squeeze=False)[:, 0]
    for ax, (name, use) in zip(axes, memories.items(), strict=False):
        _draw(ax, use)
        ax.set_title(f"{name}: {use}", fontsize=10, loc="left")
    births = (life.start_us for use in memories.values() for tile in use.tiles for life in tile.lives)
    first = min(births, default=0)
    margin = 0.02 * (time_us - first) + 1e-3
    axes[-1].set(xlim=(first - margin, time_us + margin), xlabel="Time (µs)")
    figure.suptitle(literal(title))
    return finish(figure, path)


def _draw(ax: Axes, use: MemoryUse) -> None:
    colours: dict[str, str] = {}
    for tile in use.tiles:
        colour = colours.setdefault(tile.label, f"C{len(colours) % 10}")
        ax.axhspan(
            tile.start / 1024, (tile.start + tile.size) / 1024, color=colour, alpha=0.13, linewidth=0.6
        )
        boxes, shades = [], []
        for write, start, end in tile.lives:
            low, high = write.region.start / 1024, write.region.end / 1024
            boxes.append([(start, low), (end, low), (end, high), (start, high)])
            filled = write.region.size / (write.region.end - write.region.start)
            shades.append(to_rgba(colour, min(1, 0.3 + 0.7 * filled)))  # lighter if it leaves gaps
        ax.add_collection(PolyCollection(boxes, color=shades, linewidth=0.2))
    if use.fullest.peak:
        ax.axvline(use.fullest.peak_us, color="black", linestyle=":", linewidth=1)
    # Tiles in one corner of a memory would be too thin to see against all of it.
    top = max(tile.start + tile.size for tile in use.tiles)
    ax.set(
        ylim=(0, (use.capacity if 4 * top > use.capacity else 1.1 * max(top, 1)) / 1024),
        ylabel="Address (KiB)",
    )
    handles = [Patch(color=colour, label=literal(label)) for label, colour in colours.items()]
    ax.legend(
        handles=handles[:_MOST_IN_LEGEND], loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=8
    )
