"""What every plot shares: colours, a figure that needs no display, and safe saving."""

from contextlib import suppress
from functools import cache
from io import BytesIO
from pathlib import Path

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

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
    "code_fetch": "#cfcfcf",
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


def _add_fallback_fonts(figure: Figure) -> None:
    """matplotlib's own font has no Chinese, and it does not look for another by itself."""
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            usual = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
            lacking = {x for x in text.get_text() if x.isprintable() and not usual.get_char_index(ord(x))}
            if families := sorted(set(filter(None, map(_family_with, lacking)))):
                text.set_fontfamily([*text.get_fontfamily(), *families])


@cache
def _family_with(letter: str) -> str | None:
    for path in _installed_fonts():
        with suppress(OSError, RuntimeError, ValueError):  # such as a font of bitmaps
            font = font_manager.get_font(path)
            if font.get_char_index(ord(letter)):
                if not any(known.fname == path for known in font_manager.fontManager.ttflist):
                    font_manager.fontManager.addfont(path)  # it was installed after matplotlib made its list
                return font.family_name
    return None


@cache
def _installed_fonts() -> list[str]:
    return sorted(font_manager.findSystemFonts())


def finish(figure: Figure, path: PathLike | None) -> Figure:
    _add_fallback_fonts(figure)
    if path is not None:
        with replacing(Path(path)) as draft:
            figure.savefig(draft, format=picture_format(path))
    return figure
