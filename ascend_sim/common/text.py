"""Users' files as text, and the lines of their sources."""

import linecache
import math
import os
from functools import lru_cache
from io import StringIO
from pathlib import Path

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]  # what editors and Chinese or Western Excel save


def decode(data: bytes) -> str | None:
    """The text, with every line ending as a newline; or None if it is in none of the usual encodings."""
    from charset_normalizer import from_bytes

    # Code and tables are no prose, and judged as prose even UTF-8 is misread. So only validity counts.
    found = from_bytes(
        data,
        cp_isolation=_ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        language_threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    return None if found is None else StringIO(str(found), newline=None).read()


def source_line(path: str, number: int) -> str:
    """One line of a source, counted from 1; or "" if it cannot be read."""
    if path.endswith(".py") or path in linecache.cache:  # Python knows its own, and a notebook's cells
        return linecache.getline(path, number)
    try:
        lines = _lines_of(path, os.stat(path).st_mtime_ns)
    except OSError:
        return ""
    return lines[number - 1] if 0 < number <= len(lines) else ""


@lru_cache(maxsize=256)
def _lines_of(path: str, saved_at: int) -> list[str]:
    return (decode(Path(path).read_bytes()) or "").split("\n")
