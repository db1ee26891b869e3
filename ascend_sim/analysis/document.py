"""A report as headings, lines and tables, shown as plain text or as HTML in a notebook."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import zip_longest
from textwrap import wrap
from unicodedata import combining, east_asian_width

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
    widths = [max([1, *map(_columns, column)]) for column in zip_longest(*rows, fillvalue="")]
    while sum(widths) + len(_GAP) * (len(widths) - 1) > _WIDTH and max(widths) > 1:
        widths[widths.index(max(widths))] -= 1
    lines = []
    for row in rows:
        wrapped = map(_wrapped, row, widths)
        for pieces in zip_longest(*wrapped, fillvalue=""):
            lines.append(_GAP.join(map(_padded, pieces, widths, align)))
    return "\n".join(lines)


def _columns(text: str) -> int:
    """Its width on a terminal, where a Chinese character takes two columns and an accent none."""
    return sum(0 if combining(letter) else 1 + (east_asian_width(letter) in "WF") for letter in text)


def _padded(text: str, width: int, side: str) -> str:
    padding = " " * (width - _columns(text))
    return text + padding if side == "l" else padding + text


def _wrapped(cell: str, width: int) -> list[str]:
    lines, letters = [cell], width
    while letters and any(_columns(line) > width for line in lines):
        lines, letters = wrap(cell, letters, break_on_hyphens=False), letters - 1
    return lines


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
