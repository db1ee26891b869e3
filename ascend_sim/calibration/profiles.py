"""Reads the times of one launch from the files that `msprof op` writes."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean

from ascend_sim.analysis.summary import PIPE_KEYS
from ascend_sim.calibration.cells import microseconds
from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import PathLike
from ascend_sim.common.sheets import Row, read_sheet

DURATION = "task_duration(us)"
_BASIC_COLUMNS = ("op_name", DURATION)
_PIPE_COLUMNS = ("block_id", "sub_block_id")
_FILE_NAMES = ("OpBasicInfo", "PipeUtilization")  # some versions add the time of day


def is_profile(path: PathLike) -> bool:
    """Whether this is msprof's folder, or one of its two files, and not a table with commands."""
    if Path(path).is_dir():
        return True
    sheet = read_sheet(path, (_BASIC_COLUMNS, _PIPE_COLUMNS))
    return sheet is not None and not any("command" in row.cells for row in sheet.rows)


def read_profile(*paths: PathLike) -> dict[str, float]:
    """Microseconds by pipe, such as "aic_cube", and the task's under "". A path may be the files' folder."""
    times: dict[str, float] = {}
    for path in (file for given in paths for file in _files(Path(given))):
        sheet = read_sheet(path, (_BASIC_COLUMNS, _PIPE_COLUMNS))
        if sheet is None or not sheet.rows:
            raise UsageError(f"{path} has no rows of msprof's OpBasicInfo.csv or PipeUtilization.csv")
        try:
            found = _duration(sheet.rows) if DURATION in sheet.rows[0].cells else _pipes(sheet.rows)
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from None
        if times.keys() & found.keys():
            raise UsageError(f"{path} is of a second launch; give each a row, with its folder as `profile`")
        times |= found
    return times


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [file for name in _FILE_NAMES for file in sorted(path.rglob(f"{name}*.csv"))]
    if not files:
        raise UsageError(f"{path} holds neither OpBasicInfo.csv nor PipeUtilization.csv")
    return files


def _duration(rows: list[Row]) -> dict[str, float]:
    if len(rows) > 1:
        raise UsageError(f"it has {len(rows)} launches, and a command describes one")
    time = microseconds(rows[0].cells[DURATION], "")
    return {"": time} if time else {}


def _pipes(rows: list[Row]) -> dict[str, float]:
    """As in a report, the mean over the cores that did more than run their scalar unit."""
    cores = defaultdict(list)
    for row in rows:
        kind = "aic" if row.cells["sub_block_id"].lower().startswith("cube") else "aiv"
        cells = {pipe: row.cells.get(f"{pipe}_time(us)", "") for pipe in PIPE_KEYS if pipe.startswith(kind)}
        cores[kind].append({pipe: microseconds(cell, "") or 0.0 for pipe, cell in cells.items()})
    means: dict[str, float] = {}
    for kind, busy in cores.items():
        worked = [core for core in busy if any(core[pipe] for pipe in core if pipe != f"{kind}_scalar")]
        means |= {pipe: fmean(core[pipe] for core in worked or busy) for pipe in busy[0]}
    return {pipe: time for pipe, time in means.items() if time}
