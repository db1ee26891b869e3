"""A report as headings, lines and tables, shown as plain text or as HTML in a notebook."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import zip_longest
from textwrap import wrap

_WIDTH = 150
_GAP = "  "
_CURSOR_MOVES = dict.fromkeys(map(ord, "\a\b\v\f\r"))  # which a kernel may have printed


class Document:
    def __init__(self, title: str) -> None:
        self._title = title
        self._blocks: list[str | tuple[Sequence[str], list[Sequence[str]], str]] = []

    def paragraph(self, text: str) -> None:
        self._blocks.append(text)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> None:
        """`align` has an l or an r for each column. With an empty header, the table has none."""
        self._blocks.append((header, list(rows), align))

    def text(self) -> str:
        parts = [block if isinstance(block, str) else _text_table(*block) for block in self._blocks]
        lines = "\n\n".join([self._title, *parts]).translate(_CURSOR_MOVES).split("\n")
        return "\n".join(line.expandtabs().rstrip() for line in lines)

    def html(self) -> str:
        parts = [f"<p><b>{escape(self._title)}</b></p>"]
        for block in self._blocks:
            if isinstance(block, str):
                parts.append(f"<pre>{escape(block)}</pre>")
                continue
            header, rows, align = block
            lines = [_html_row("th", header, align), *(_html_row("td", row, align) for row in rows)]
            parts.append(f"<table>{''.join(lines)}</table>")
        return "\n".join(parts)


def _text_table(header: Sequence[str], rows: list[Sequence[str]], align: str) -> str:
    """If it is too wide, the cells of its widest columns are wrapped."""
    rows = [header, *rows] if header else rows
    widths = [max([1, *map(len, column)]) for column in zip_longest(*rows, fillvalue="")]
    while sum(widths) + len(_GAP) * (len(widths) - 1) > _WIDTH and max(widths) > 1:
        widths[widths.index(max(widths))] -= 1
    justifiers = [str.ljust if side == "l" else str.rjust for side in align]
    lines = []
    for row in rows:
        wrapped = [
            wrap(cell, width, break_on_hyphens=False) if len(cell) > width else [cell]
            for cell, width in zip(row, widths, strict=False)
        ]
        for pieces in zip_longest(*wrapped, fillvalue=""):
            columns = zip(justifiers, pieces, widths, strict=False)
            lines.append(_GAP.join(justify(piece, width) for justify, piece, width in columns))
    return "\n".join(lines)


def _html_row(tag: str, cells: Sequence[str], align: str) -> str:
    sides = ("left" if side == "l" else "right" for side in align)
    return (
        "<tr>"
        + "".join(
            f'<{tag} style="text-align:{s}">{escape(c)}</{tag}>' for c, s in zip(cells, sides, strict=False)
        )
        + "</tr>"
    )


class Shown:
    """A result that prints, and shows itself in Jupyter, as its document."""

    def _document(self) -> Document:
        raise NotImplementedError

    def __str__(self) -> str:
        return self._document().text()

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self._document().html()
