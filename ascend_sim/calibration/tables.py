"""Reads tables of measured launches: our own format, and mstuner_catlass's."""

import shlex
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ascend_sim.analysis import mstuner
from ascend_sim.calibration.cells import microseconds
from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import PathLike
from ascend_sim.common.sheets import Row, read_sheet, whole
from ascend_sim.hardware.catalog import SocLike, load_soc
from ascend_sim.jobs.arguments import as_flag, convert, parameters, positional_names, split_tokens
from ascend_sim.jobs.catalog import BUILT_IN, find_kernel
from ascend_sim.jobs.job import Job

_OURS = ("command", "time_us")
_MSTUNER = ("description", "task_duration(us)", "m", "n", "k")
_SETTINGS = ("soc", "cores", "l2")
_MSTUNER_LABELS = ("case_id", "device_id", "operation", "a", "b", "c")  # its description says the same
# Options of `run` that choose what is shown or checked, and leave the time alone.
_SWITCHES = ("--timing-only", "--no-checks", "--json", "--hints")
_WITH_VALUES = (
    "--output", "--expect", "--rtol", "--atol", "--explain", "--dump",
    "--plot", "--trace", "--timeline-cores", "--window", "--profile",
)  # fmt: skip


@dataclass(frozen=True)
class Measurement:
    series: str
    command: str
    time_us: float
    is_absolute: bool  # else only its order within the series means anything
    job: Job

    @property
    def family(self) -> str:
        """Rows of one problem with the same tile M×N stay together when rows are left out."""
        arguments = {name: value for name, value in self.job.arguments.items() if name != "l0_tile"}
        if arguments.get("l1_tile"):
            arguments["l1_tile"] = arguments["l1_tile"][:2]
        return f"{self.series} {self.job.kernel.name} {self.job.cores} {sorted(arguments.items())}"

    @property
    def problem(self) -> str:
        tiling = ("l1_tile", "l0_tile", "swizzle")
        arguments = sorted(item for item in self.job.arguments.items() if item[0] not in tiling)
        return f"{self.job.kernel.name} {self.job.cores} {arguments}"


@dataclass
class Tables:
    """The rows to run, and what was left out: each row with its reason, and the columns that nothing read."""

    rows: list[Measurement] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    unused_columns: list[str] = field(default_factory=list)


class _SkippedRowError(Exception):
    """A row that cannot be run, though nothing is wrong with the table."""


def read_tables(paths: Iterable[PathLike], soc: SocLike = None) -> Tables:
    """`soc` is the chip of every row that names none, and of those that name the chip it extends."""
    tables = Tables()
    for path in paths:
        sheet = read_sheet(path, (_OURS, _MSTUNER))
        if sheet is None:
            raise UsageError(
                f"{path} needs the columns {' and '.join(_OURS)}, or mstuner_catlass's {', '.join(_MSTUNER)}"
            )
        before = len(tables.rows)
        marks = {column: sheet.decimal_mark(column) for column in (_OURS[1], _MSTUNER[1])}
        for row in sheet.rows:
            unread = dict(row.cells)
            try:
                tables.rows.append(_measurement(row, unread, marks, Path(path).stem, soc))
            except _SkippedRowError as reason:
                tables.skipped.append(f"{path}:{row.line}: {reason}")
                continue
            except UsageError as error:
                raise UsageError(f"{path}:{row.line}: {error}") from None
            known = tables.unused_columns
            known += [column for column, cell in unread.items() if cell and column not in known]
        if len(tables.rows) == before:
            raise UsageError(f"{path} has no row to run" + "".join(f"\n{why}" for why in tables.skipped[-1:]))
    tables.rows = _with_series_spelled_alike(tables.rows)
    return tables


def _with_series_spelled_alike(rows: list[Measurement]) -> list[Measurement]:
    """Names that differ only in letter case, Unicode form or a closing point are one series."""
    first: dict[str, str] = {}
    keys = (unicodedata.normalize("NFKC", row.series).casefold().rstrip(".") for row in rows)
    return [
        replace(row, series=first.setdefault(key, row.series)) for row, key in zip(rows, keys, strict=True)
    ]


def _measurement(
    row: Row, unread: dict[str, str], decimal_marks: dict[str, str], default_series: str, soc: SocLike
) -> Measurement:
    """Each cell that it uses is taken out of `unread`."""
    if row.is_commented_out:
        raise _SkippedRowError("it starts with #")
    is_ours = set(_OURS) <= unread.keys()
    time_column = _OURS[1] if is_ours else _MSTUNER[1]
    time = microseconds(unread.pop(time_column), decimal_marks[time_column])
    if time is None:
        raise _SkippedRowError(f"it has no time ({time_column} is {row.cells[time_column]!r})")
    words, inputs = _command(unread) if is_ours else (_mstuner_command(unread, soc), {})
    use = unread.pop("use", "").lower() or "absolute"
    if use not in ("absolute", "rank"):
        raise UsageError(f"use is absolute or rank, not {row.cells['use']!r}")
    series = unread.pop("series", "") or default_series

    options = [*_SETTINGS, *sorted(parameters(find_kernel(words[0])).keys() - {"device_id"})]
    columns = {name: whole(cell) for name in options if (cell := unread.pop(name, ""))}
    if is_ours:
        _require_agreement(words, columns)
    words += [f"{as_flag(name)}={cell}" for name, cell in columns.items()]
    job = Job.from_words(words)
    if soc is not None:
        chip = load_soc(soc)
        if not any(word.startswith("--soc") for word in words) or job.soc.name == chip.based_on:
            job = Job.from_words(words, soc=chip)
    job.declare()
    return Measurement(series, shlex.join(words), time, use == "absolute", replace(job, inputs=inputs))


def _command(unread: dict[str, str]) -> tuple[list[str], dict[str, str]]:
    """The words that describe the launch, and the files of its inputs."""
    try:
        given = iter(shlex.split(unread.pop("command").removeprefix("ascend-sim run ")))
    except ValueError as error:
        raise UsageError(f"cannot read the command: {error}") from None
    words, inputs = [], {}
    for word in given:
        flag, has_value, value = word.partition("=")
        if flag in ("--input", *_WITH_VALUES):
            value = value if has_value else next(given, "")
            if flag == "--input":
                name, _, inputs[name] = value.partition("=")
        elif word not in _SWITCHES:
            words.append(word)
    if not words:
        raise UsageError("the command names no kernel")
    return words, inputs


def _mstuner_command(unread: dict[str, str], soc: SocLike) -> list[str]:
    if soc is None and not unread.get("soc"):
        raise UsageError("an mstuner_catlass table does not name its chip, so give --soc")
    words = mstuner.command_for(*(whole(unread.pop(key)) for key in ("description", *"mnk")))
    if words[0] not in BUILT_IN:
        raise _SkippedRowError(f"there is no built-in kernel {words[0]}")
    words[1:1] = filter(None, [whole(unread.pop("batch", ""))])
    for label in _MSTUNER_LABELS:
        unread.pop(label, None)
    return words


def _require_agreement(words: list[str], columns: dict[str, str]) -> None:
    """A kernel's option that is both in the command and in a column must be the same in both."""
    kernel = find_kernel(words[0])
    args, options = split_tokens([kernel], words[1:])
    positional, implied = kernel.split_arguments(args) if args else (args, {})
    commanded = dict(zip(positional_names(kernel), positional, strict=False)) | implied
    commanded |= {name: values[-1] for name, values in options.items()}
    for name in commanded.keys() & columns.keys() - set(_SETTINGS):
        kind = parameters(kernel)[name].annotation
        if convert(name, kind, commanded[name]) != convert(name, kind, columns[name]):
            raise UsageError(f"{name} is {commanded[name]} in the command, and {columns[name]} in its column")
