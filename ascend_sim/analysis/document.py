"""A report as headings, lines and tables, shown as plain text or as HTML in a notebook."""

from collections.abc import Iterable, Sequence
from html import escape
from io import StringIO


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
        from rich.console import Console
        from rich.table import Table

        console = Console(
            file=(buffer := StringIO()),
            width=150,
            markup=False,
            emoji=False,
            highlight=False,
            color_system=None,
            force_jupyter=False,
        )
        console.print(self._title, soft_wrap=True)
        for block in self._blocks:
            console.print()
            if isinstance(block, str):
                console.print(block, soft_wrap=True)
                continue
            header, rows, align = block
            table = Table(box=None, show_header=bool(header), pad_edge=False)
            for column, side in enumerate(align):
                table.add_column(
                    header[column] if header else "",
                    justify="left" if side == "l" else "right",
                    overflow="fold",
                )
            for row in rows:
                table.add_row(*row)
            console.print(table)
        return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())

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
