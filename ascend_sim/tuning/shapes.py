"""Reads a model's list of shapes: a row for each problem, with an optional name and count."""

import inspect
import re
import shlex
from dataclasses import dataclass, field
from decimal import Decimal

from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import PathLike
from ascend_sim.common.sheets import Row, is_total, read_sheet, whole
from ascend_sim.cpp.program import Program
from ascend_sim.jobs.arguments import parameters, positional_names
from ascend_sim.runtime.kernel import Kernel
from ascend_sim.tuning.candidates import Tiling

_COUNTS = ("count", "counts", "calls")
_NAMES = ("name", "layer", "op")
_SETTINGS = ("soc", "l2", "cores")
_PROGRAMS_HEADERS = (("args",), ("m", "n", "k"))


@dataclass(frozen=True)
class Shape:
    """A row: the kernel's positional arguments, and those of its options that have a cell."""

    args: list[str] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)
    name: str = ""
    count: int = 1
    origin: str = ""  # its file and line


@dataclass
class Shapes:
    """A file's rows, the columns that describe them, and a warning for whatever was not read."""

    rows: list[Shape]
    columns: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_shapes(path: PathLike, kernel: type[Kernel]) -> Shapes:
    """The columns are named as the kernel's arguments and options. A C++ program's are `args`, or m, n, k."""
    is_program = issubclass(kernel, Program)
    known = {} if is_program else parameters(kernel)
    needed = [
        n for n in positional_names(kernel) if n in known and known[n].default is inspect.Parameter.empty
    ]
    if not needed and not is_program:
        raise UsageError(f"{kernel.name} takes no sizes, so {path} cannot give it shapes")
    headers = _PROGRAMS_HEADERS if is_program else (needed,)
    sheet = read_sheet(path, [[name.lower() for name in header] for header in headers])
    if sheet is None or not sheet.rows:
        wanted = " or ".join(",".join(header) for header in headers)
        raise UsageError(
            f"{path} needs a header with the columns {wanted}, and a row for each shape below it"
        )

    present = sheet.rows[0].cells.keys()
    sizes = next(list(header) for header in headers if all(name.lower() in present for name in header))
    options = [n for n in (*known, *_SETTINGS) if n.lower() in present and n not in (*sizes, *Tiling._fields)]
    spare = present - {name.lower() for name in (*sizes, *options)}
    count, name = (next((n for n in names if n in spare), "") for names in (_COUNTS, _NAMES))
    not_integers = {"args", "soc", "l2", *(n for n in known if known[n].annotation is not int)}
    whole_numbers = {*sizes, *options} - not_integers
    reader = _RowReader(sizes, options, count, name, whole_numbers, sheet.delimiter)

    shapes = Shapes([], [*(["args"] if is_program else sizes), *options])
    for row in sheet.rows:
        origin = f"{path}:{row.line}"
        try:
            if why := reader.reason_to_skip(row):
                shapes.warnings.append(f"{origin} is left out: {why}.")
            else:
                shapes.rows.append(reader.shape(row, origin))
        except ValueError as error:
            raise UsageError(f"{origin}: {error}") from None
    if not shapes.rows:
        raise UsageError(f"{path} has no shape to tune\n{shapes.warnings[0]}")
    unread = [
        n for n in present if n in spare - {count, name} and any(row.cells.get(n) for row in sheet.rows)
    ]
    if unread:
        shapes.warnings.append(f"These columns of {path} were not read: {', '.join(unread)}.")
    return shapes


@dataclass
class _RowReader:
    """Holds which columns mean what. `count` and `name` are "" if the file has no such column."""

    sizes: list[str]
    options: list[str]
    count: str
    name: str
    whole_numbers: set[str]
    delimiter: str

    def reason_to_skip(self, row: Row) -> str:
        if row.is_commented_out:
            return "it starts with #"
        if any(map(is_total, row.cells.values())):
            return "it is a total"
        if not any(char.isdigit() for size in self.sizes for char in row.cells.get(size.lower(), "")):
            has_words = self.sizes == ["args"] and row.cells.get("args")
            return "" if has_words else "it has no sizes"
        return "" if self._count(row) else "its count is 0"

    def shape(self, row: Row, origin: str) -> Shape:
        sizes = [self._cell(row, size) for size in self.sizes]
        if not all(sizes):
            raise UsageError(f"{self.sizes[sizes.index('')]} is empty")
        args = shlex.split(sizes[0]) if self.sizes == ["args"] else sizes
        options = {option: cell for option in self.options if (cell := self._cell(row, option))}
        return Shape(args, options, row.cells.get(self.name, ""), self._count(row), origin)

    def _count(self, row: Row) -> int:
        cell = row.cells.get(self.count)
        return self._whole_number(self.count, cell) if cell else 1

    def _cell(self, row: Row, column: str) -> str:
        cell = row.cells.get(column.lower(), "")
        return str(self._whole_number(column, cell)) if cell and column in self.whole_numbers else cell

    def _whole_number(self, column: str, cell: str) -> int:
        """4096, however it is spelt: 4096.0, 4,096, 4 096 or 4.096E+03."""
        text = whole(cell)
        if re.fullmatch(r"[1-9]\d{0,2}[.,]000", text) and text[-4] != self.delimiter:
            raise UsageError(f"{column} is {cell!r}, which could be {text[:-4]} or {text[:-4]}000; write one")
        if grouped := re.fullmatch(r"([1-9]\d{0,2}([,. '_])\d{3}(?:\2\d{3})*)(?:[.,]0{1,2})?", text):
            text = grouped[1].replace(grouped[2], "")
        if re.fullmatch(r"\+?\d+([.,]\d+)?([eE]\+?\d{1,2})?", text):
            number = Decimal(text.replace(",", "."))
            if number == int(number):
                return int(number)
        raise UsageError(f"{column} must be a whole number, not {cell!r}")
