"""What every plot shares: colours, a figure that needs no display, and safe saving."""

from io import BytesIO
from pathlib import Path

from matplotlib.figure import Figure

from ascend_sim.common.files import PathLike, picture_format, replacing
from ascend_sim.hardware.units import Pipe

PIPE_COLOURS = {
    Pipe.S: "#7a5195",
    Pipe.MTE2: "#1f77b4",
    Pipe.MTE1: "#17becf",
    Pipe.M: "#d95f02",
    Pipe.FIX: "#2ca02c",
    Pipe.V: "#e377c2",
    Pipe.MTE3: "#8c6d31",
}
PART_COLOURS = {
    "launch": "#9e9e9e",
    "cube": PIPE_COLOURS[Pipe.M],
    "l1_to_l0": PIPE_COLOURS[Pipe.MTE1],
    "l2_loads": "#86b9e0",
    "hbm_loads": PIPE_COLOURS[Pipe.MTE2],
    "unaligned_loads": "#0b2e59",
    "stores": PIPE_COLOURS[Pipe.FIX],
    "vector": PIPE_COLOURS[Pipe.V],
    "scalar": PIPE_COLOURS[Pipe.S],
    "other_cores": "#e6c229",
}


class Picture(Figure):
    """Shows itself in Jupyter without pyplot."""

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := BytesIO(), format="png", dpi=80)
        return buffer.getvalue()


def new_figure(width: float, height: float) -> Figure:
    return Picture(figsize=(width, height), dpi=120, layout="constrained")


def literal(text: str) -> str:
    """Keep matplotlib from reading a user's dollar signs as mathematics."""
    return text.replace("$", r"\$")


def finish(figure: Figure, path: PathLike | None) -> Figure:
    if path is not None:
        with replacing(Path(path)) as draft:
            figure.savefig(draft, format=picture_format(path))
    return figure
