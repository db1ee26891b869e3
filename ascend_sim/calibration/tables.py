"""Reads tables of measured launches: our own format, and mstuner_catlass's."""

import csv
import math
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path

from ascend_sim.analysis import mstuner
from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import PathLike, read_text
from ascend_sim.hardware.catalog import SocLike, load_soc
from ascend_sim.jobs.arguments import as_flag, parameters
from ascend_sim.jobs.catalog import BUILT_IN, find_kernel
from ascend_sim.jobs.job import Job

_OURS = ("command", "time_us")
_MSTUNER = ("description", "task_duration(us)", "m", "n", "k")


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
    rows: list[Measurement] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # why, for rows of kernels that we do not have


def read_tables(paths: Iterable[PathLike], soc: SocLike = None) -> Tables:
    """`soc` is the chip of every row that names none, and of those that name the chip it extends."""
    tables = Tables()
    for path in paths:
        before = len(tables.rows)
        for line, cells in _records(path):
            try:
                _add(tables, cells, Path(path).stem, soc, f"{path}:{line}")
            except UsageError as error:
                raise UsageError(f"{path}:{line}: {error}") from None
        if len(tables.rows) == before:
            raise UsageError(f"{path} has no row to run" + "".join(f"\n{why}" for why in tables.skipped[-1:]))
    return tables


def _records(path: PathLike) -> Iterator[tuple[int, dict[str, str]]]:
    text = read_text(path)
    for delimiter in ",;\t":
        reader = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True)
        header: list[str] = []
        try:
            for raw in reader:
                cells = [" ".join(cell.split()) for cell in raw]
                names = [re.sub(r"[\s-]+", "_", cell.lower()).replace("_(", "(") for cell in cells]
                if set(_OURS) <= set(names) or set(_MSTUNER) <= set(names):
                    header = names
                elif header and any(cells[len(header) :]):
                    raise UsageError(
                        f"{path}:{reader.line_num}: more cells than the header has; quote those with commas"
                    )
                elif header and any(cells) and not cells[0].startswith("#"):
                    yield reader.line_num, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
        except csv.Error as error:
            raise UsageError(f"{path}:{reader.line_num}: {error}") from None
        if header:
            return
    raise UsageError(
        f"{path} needs the columns {' and '.join(_OURS)}, or mstuner_catlass's {', '.join(_MSTUNER)}"
    )


def _add(tables: Tables, cells: dict[str, str], default_series: str, soc: SocLike, where: str) -> None:
    named = ["soc", "cores", "l2"]  # columns that change the launch
    if "command" in cells:
        time = cells["time_us"]
        try:
            words = shlex.split(cells["command"].removeprefix("ascend-sim run "))
        except ValueError as error:
            raise UsageError(f"cannot read the command: {error}") from None
    else:
        if soc is None and not cells.get("soc"):
            raise UsageError("an mstuner_catlass table does not name its chip, so give --soc")
        time, words = (
            cells["task_duration(us)"],
            mstuner.command_for(*(cells[key] for key in ("description", *"mnk"))),
        )
        if words[0] not in BUILT_IN:
            tables.skipped.append(f"{where}: there is no built-in kernel {words[0]}")
            return
        words[1:1] = filter(None, [cells.get("batch")])
        named += sorted(parameters(find_kernel(words[0])).keys() - {*"mnk", "batch", "device_id"})
    words += [f"{as_flag(name)}={cells[name]}" for name in named if cells.get(name)]
    use = cells.get("use", "").lower() or "absolute"
    if use not in ("absolute", "rank"):
        raise UsageError(f"use is absolute or rank, not {cells['use']!r}")
    job = Job.from_words(words)
    if soc is not None:
        chip = load_soc(soc)
        if not any(word.startswith("--soc") for word in words) or job.soc.name == chip.based_on:
            job = Job.from_words(words, soc=chip)
    job.output_names()
    series = cells.get("series") or default_series
    tables.rows.append(Measurement(series, shlex.join(words), _microseconds(time), use == "absolute", job))


def _microseconds(text: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise UsageError(
            f"the time {text!r} could have a decimal comma or a thousands separator; use a point"
        )
    try:
        time = float(text.replace(",", "."))
    except ValueError:
        time = math.nan
    if not 0 < time < math.inf:
        raise UsageError(f"the time must be a positive number of microseconds, not {text!r}")
    return time
