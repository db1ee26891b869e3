"""The rows of a table, as people and spreadsheets save it."""

import csv
import re
from collections.abc import Collection, Sequence
from io import StringIO
from typing import NamedTuple
from unicodedata import normalize

from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import PathLike, read_text

ONE_GROUP = r"[1-9]\d{0,2}[.,]\d{3}"  # 1,234 and 1.234 can each be read in two ways
_COMMENT = r"#(?!\d)"  # but "#1 board" is a name
_TOTAL = r"(((grand|sub) ?)?totals?|sum|averages?|avg|mean|合计|总计|小计|总和|平均值?)[:：]?"


class Row(NamedTuple):
    """A row's cells by their columns' names, which are in snake case."""

    line: int
    cells: dict[str, str]
    is_commented_out: bool


class Sheet(NamedTuple):
    """The rows under a header."""

    rows: list[Row]
    delimiter: str

    def decimal_mark(self, column: str) -> str:
        """The mark that a column's plain cases use, or "" if they leave it open."""
        cells = [row.cells.get(column, "") for row in self.rows]
        plain = (re.search(r"[.,](?=\d+$)", cell) for cell in cells if not re.fullmatch(ONE_GROUP, cell))
        marks = {found.group() for found in plain if found}
        if not marks and self.delimiter == ";" and not any("." in cell for cell in cells):
            return ","  # which is why spreadsheets turn to semicolons
        return marks.pop() if len(marks) == 1 else ""


def read_sheet(path: PathLike, headers: Sequence[Collection[str]]) -> Sheet | None:
    """The rows below a line that has all the columns of one of `headers`, if there is such a line."""
    text = read_text(path)
    for delimiter in ",;\t":
        reader = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True)
        header: list[str] = []
        rows = []
        try:
            for raw in reader:
                cells = [" ".join(cell.split()) for cell in raw]
                names = [
                    re.sub(r"[\s-]+", "_", normalize("NFKC", cell).lower()).replace("_(", "(")
                    for cell in cells
                ]
                if any(set(needed) <= set(names) for needed in headers):
                    header = _distinct(names)
                elif header and any(cells) and not _is_remark(cells):
                    rows.append(_row(reader.line_num, header, cells))
        except (csv.Error, UsageError) as error:
            raise UsageError(f"{path}:{reader.line_num}: {error}") from None
        if header:
            return Sheet(rows, delimiter)
    return None


def _distinct(names: list[str]) -> list[str]:
    for name in filter(None, names):
        if names.count(name) > 1:
            raise UsageError(f"two columns are named {name}; rename one")
    return [name or f"column {place}" for place, name in enumerate(names, 1)]


def _is_remark(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not any(cells[1:])


def _row(line: int, header: list[str], cells: list[str]) -> Row:
    is_commented_out = bool(re.match(_COMMENT, cells[0]))
    if any(cells[len(header) :]) and not is_commented_out:
        raise UsageError("more cells than the header has; quote those with commas")
    return Row(line, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False)), is_commented_out)


def is_total(cell: str) -> bool:
    """Whether this is the label of a row that sums up the others."""
    return bool(re.fullmatch(_TOTAL, cell, re.IGNORECASE))


def whole(cell: str) -> str:
    """8.0 as 8: a column of whole numbers with an empty cell is saved with decimals."""
    return re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", cell)
