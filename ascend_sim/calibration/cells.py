"""Times and counts, as people and spreadsheets write them."""

import math
import re
from unicodedata import normalize

from ascend_sim.common.errors import UsageError
from ascend_sim.common.sheets import ONE_GROUP

_NO_NUMBER = ("", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none")


def microseconds(cell: str, decimal_mark: str) -> float | None:
    """A time, or None if the cell says that there is none. `decimal_mark` is its column's."""
    if cell.lower() in _NO_NUMBER:
        return None
    text = re.sub(r"\s*[uµμ]s$", "", normalize("NFKC", cell))
    if re.fullmatch(ONE_GROUP, text) and text[-4] != (decimal_mark or "."):
        name = "comma" if text[-4] == "," else "point"
        raise UsageError(
            f"the time {cell!r} could have a decimal {name} or a thousands separator; "
            "write every time with a decimal point and no separator"
        )
    grouped = re.fullmatch(r"([1-9]\d{0,2}(?:([,. '])\d{3})(?:\2\d{3})*)((?!\2)[.,]\d+)?", text)
    if grouped and not re.fullmatch(ONE_GROUP, text):
        text = grouped[1].replace(grouped[2], "") + (grouped[3] or "")
    try:
        time = float(text.replace(",", "."))
    except ValueError:
        time = math.nan
    if not 0 <= time < math.inf:
        raise UsageError(f"the time must be a positive number of microseconds, not {cell!r}")
    return time or None


def count_in(cell: str, column: str) -> int | None:
    """A whole number, or None if the cell has none or 0."""
    if cell.strip().lower() in _NO_NUMBER:
        return None
    digits = re.sub(r"^(\d{1,2})[,. ']((?!000)\d{3})$|[.,]0+$", r"\1\2", cell.strip())
    if not digits.isdecimal():
        raise UsageError(f"{column} must be a whole number, not {cell!r}")
    return int(digits) or None
