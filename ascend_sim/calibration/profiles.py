"""Reads the times of launches from the files that `msprof op` writes, and from msprof's op_summary."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, median

from ascend_sim.analysis.summary import PIPE_KEYS
from ascend_sim.calibration.cells import count_in, microseconds
from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import PathLike
from ascend_sim.common.sheets import Row, Sheet, is_total, read_sheet

DURATION = "task_duration(us)"
# The columns of times: the task's, under "", and each pipe's. op_summary calls the cube "mac".
TIMES = {DURATION: "", "aic_mac_time(us)": "aic_cube"} | {f"{pipe}_time(us)": pipe for pipe in PIPE_KEYS}
_BASIC_COLUMNS = ("op_name", DURATION)
_PIPE_COLUMNS = ("block_id", "sub_block_id")
_FILE_NAMES = ("OpBasicInfo", "PipeUtilization", "op_summary")  # some versions add the time of day


@dataclass
class Profile:
    """The launches of one operator on one number of blocks. `samples` are µs, by the keys of `TIMES`."""

    operator: str | None = ""  # None for a table's row, whose times are of all that its command launches
    blocks: int | None = None
    clocks_mhz: list[int] = field(default_factory=list)
    samples: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    shapes: set[str] = field(default_factory=set)

    @property
    def times(self) -> dict[str, float]:
        """The medians, as the first launch of several is often far slower."""
        return {pipe: median(times) for pipe, times in self.samples.items()}

    @property
    def clock_mhz(self) -> float | None:
        return median(self.clocks_mhz) if self.clocks_mhz else None

    @property
    def launches(self) -> int:
        return max(map(len, self.samples.values()), default=0)

    def add(self, times: Mapping[str, float | None]) -> None:
        for pipe, time in times.items():
            if time:
                self.samples[pipe].append(time)


def is_profile(path: PathLike) -> bool:
    """Whether this is msprof's folder, or one of its files, and not a table with commands."""
    if Path(path).is_dir():
        return True
    sheet = read_sheet(path, (_BASIC_COLUMNS, _PIPE_COLUMNS))
    return sheet is not None and not any("command" in row.cells for row in sheet.rows)


def take_conditions(cells: dict[str, str]) -> tuple[int | None, list[int]]:
    """A row's block count, and its clock if it has one. Their cells are taken out."""
    blocks = count_in(cells.pop("block_dim", "") or cells.pop("block_num", ""), "Block Dim")
    clock = count_in(cells.pop("current_freq", "").lower().removesuffix("mhz"), "Current Freq")
    return blocks, [clock] if clock else []


def read_profiles(*paths: PathLike) -> list[Profile]:
    """One for each operator and block count. A path may be a folder, which is searched in depth."""
    sheets = {path: _sheet(path) for path in _files(paths)}
    profiles: dict[tuple[str, int | None], Profile] = {}
    in_folder: dict[Path, set[tuple[str, int | None]]] = defaultdict(set)
    for path, sheet in sheets.items():
        marks = {column: sheet.decimal_mark(column) for column in TIMES}
        for row in sheet.rows if DURATION in sheet.rows[0].cells else ():
            with _placed(path, row):
                blocks, clocks = take_conditions(dict(row.cells))
                key = (row.cells["op_name"], blocks)
                profile = profiles.setdefault(key, Profile(*key))
                profile.add({TIMES[x]: microseconds(row.cells[x], marks[x]) for x in TIMES if x in row.cells})
                profile.clocks_mhz += clocks
                profile.shapes.add(row.cells.get("input_shapes", ""))
                if len(profile.shapes - {""}) > 1:
                    raise UsageError(f"{profile.operator} has other shapes than above; keep the rows of one")
                in_folder[path.parent].add(key)
    for path, sheet in sheets.items():
        if DURATION not in sheet.rows[0].cells:
            key, *others = in_folder.get(path.parent) or profiles or [("", None)]
            if others:
                raise UsageError(f"{path} does not say which of several operators it is of")
            profiles.setdefault(key, Profile()).add(_pipes(path, sheet))
    return [profile for profile in profiles.values() if profile.samples]


def _files(paths: Iterable[PathLike]) -> list[Path]:
    found: list[Path] = []
    for path in map(Path, paths):
        inside = [file for name in _FILE_NAMES for file in sorted(path.rglob(f"{name}*.csv"))]
        if path.is_dir() and not inside:
            raise UsageError(f"{path} holds no OpBasicInfo.csv, PipeUtilization.csv or op_summary.csv")
        found += inside or [path]
    return list({os.path.realpath(file): file for file in found}.values())


def _sheet(path: Path) -> Sheet:
    sheet = read_sheet(path, (_BASIC_COLUMNS, _PIPE_COLUMNS))
    rows = [row for row in sheet.rows if not _is_no_launch(row)] if sheet else []
    if not (sheet and rows):
        raise UsageError(f"{path} has no rows of msprof's OpBasicInfo, PipeUtilization or op_summary")
    return sheet._replace(rows=rows)


def _is_no_launch(row: Row) -> bool:
    return row.is_commented_out or any(map(is_total, list(row.cells.values())[:2]))


@contextmanager
def _placed(path: Path, row: Row) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{path}:{row.line}: {error}") from None


def _pipes(path: Path, sheet: Sheet) -> dict[str, float]:
    """As in a report, the mean over the cores that did more than run their scalar unit."""
    cores = defaultdict(list)
    marks = {column: sheet.decimal_mark(column) for column in TIMES}
    for row in sheet.rows:
        kind = "aic" if row.cells["sub_block_id"].lower().startswith("cube") else "aiv"
        columns = [column for column in TIMES if column.startswith(kind) and column in row.cells]
        with _placed(path, row):
            cores[kind].append({TIMES[x]: microseconds(row.cells[x], marks[x]) or 0.0 for x in columns})
    means: dict[str, float] = {}
    for kind, busy in cores.items():
        worked = [core for core in busy if any(core[pipe] for pipe in core if pipe != f"{kind}_scalar")]
        means |= {pipe: fmean(core[pipe] for core in worked or busy) for pipe in busy[0]}
    return means
