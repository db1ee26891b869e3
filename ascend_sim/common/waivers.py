"""Which diagnostics the user allows: by `--allow KIND[@FILE[:LINE]]`, or by a comment on the line."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ascend_sim.common.kinds import KINDS
from ascend_sim.common.sites import Location
from ascend_sim.common.text import decode

_COMMENT = re.compile(r"(?://|/\*|#).*?\bascend-sim:\s*allow\s+(\w+(?:\s*,\s*\w+)*)")
_PLACE = re.compile(r"(.*?)(?::(\d+))?", re.DOTALL)


class Waiver(NamedTuple):
    """Without a `file` it holds everywhere, and without a `line` in the whole file."""

    kind: str
    file: str = ""
    line: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Waiver":
        """It does not check the kind."""
        kind, _, place = text.partition("@")
        found = _PLACE.fullmatch(place)
        assert found
        return cls(kind.strip(), found[1], None if found[2] is None else int(found[2]))

    def is_for(self, at: Location) -> bool:
        """A file is named by any path to it, or by the end of its path."""
        if self.line not in (None, at.line):
            return False
        if (os.sep + at.file).endswith(os.sep + os.path.normpath(self.file)):
            return True
        return os.path.realpath(self.file) == os.path.realpath(at.file)

    def __str__(self) -> str:
        return self.kind + f"@{self.file}" * bool(self.file) + f":{self.line}" * (self.line is not None)


class Waivers:
    """Those that were given, and those in comments. A line counts if a report shows it, also after `via`."""

    def __init__(self, given: Iterable[Waiver] = ()) -> None:
        self._given = tuple(given)
        self._known: dict[tuple[str, tuple[Location, ...]], bool] = {}

    def allow(self, kind: str, locations: tuple[Location, ...]) -> bool:
        """Whether a diagnostic of this kind on these lines is allowed."""
        if (known := self._known.get((kind, locations))) is None:
            lines, given = _with_callers(locations), [each for each in self._given if each.kind == kind]
            is_given = any(not each.file or any(map(each.is_for, lines)) for each in given)
            known = is_given or any(kind in kinds_allowed_by(at.code) for at in lines)
            self._known[kind, locations] = known
        return known


def kinds_allowed_by(code: str) -> list[str]:
    """Those that the comment on a line of source names."""
    found = _COMMENT.search(code)
    return re.findall(r"\w+", found[1]) if found else []


def waivers_in(paths: Iterable[str]) -> Iterator[Waiver]:
    """The comments of these files, for a program that is to run without them."""
    for path in filter(os.path.isfile, paths):
        if b"ascend-sim:" in (data := Path(path).read_bytes()):
            for number, code in enumerate((decode(data) or "").split("\n"), 1):
                kinds = KINDS.intersection(kinds_allowed_by(code))
                yield from (Waiver(kind, os.path.normpath(path), number) for kind in sorted(kinds))


def unknown_kinds(locations: tuple[Location, ...]) -> Iterator[str]:
    """The words that comments on these lines allow, and that are no kinds."""
    for at in _with_callers(locations):
        yield from (kind for kind in kinds_allowed_by(at.code) if kind not in KINDS)


def _with_callers(locations: tuple[Location, ...]) -> list[Location]:
    return [frame for at in locations for frame in (at, *at.stack)]
