"""Works out every path at which the preprocessor found a file, or looked for one in vain."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ascend_sim.cpp.building.cache import Inputs, file_digest

# The compiler lists its folders for -v, and repeats each #include, with its macros expanded, for -dI.
FLAGS = ("-Xclang", "-v", "-dI")
REPEATED_INCLUDE = re.compile(
    r'^#(?:include\w*|import) (?P<name>[<"].*[>"]) /\* clang -E -dI \*/$', re.MULTILINE
)

_FOLDER = re.compile(r'^ignoring \w+ directory "(.*)"$|^ (\S.*)$', re.MULTILINE)
_EVENT = re.compile(rf'^# \d+ "(?P<file>.*)" (?P<step>[12])\b.*|{REPEATED_INCLUDE.pattern}', re.MULTILINE)
_ASKED = re.compile(r'(?:__has_(?:include(?:_next)?|embed)\s*\(|#\s*embed\b)\s*(<[^>\n]*>|"[^"\n]*")?')
_ASKS_ONLY_FOR_SUPPORT = re.compile(r"#\s*define\s+__has_\w+\s*\(")
_TIME = re.compile(r"__(?:DATE|TIME|TIMESTAMP)__")
_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//.*|/\*(?s:.*?)\*/')


class Lookups:
    """Files under `fixed` are the compiler's and the simulator's own, which a request already stands for."""

    def __init__(self, fixed: Sequence[str], macros: Sequence[str]) -> None:
        self._fixed = tuple(os.path.join(folder, "") for folder in fixed)
        self._macros = "\n".join(macros)
        self._folders: set[str] = set()
        self._names: set[str] = set()
        self._read: set[str] = set()
        self._beside: set[str] = set()  # a name in quotes is first looked for beside the file that has it
        self.are_complete = True  # nothing else, such as the date, can change the text

    def add(self, output: str, remarks: str) -> None:
        """From one run of the preprocessor: its output, and its standard error."""
        listing = remarks.partition("End of search list.")[0]
        self._folders |= {
            os.path.join(os.getcwd(), missing or found) for missing, found in _FOLDER.findall(listing)
        }
        includers = [""]
        for event in _EVENT.finditer(output):
            if event["name"]:
                self._look_for(event["name"], includers[-1:])
            elif event["step"] == "1":
                includers.append(os.path.join(os.getcwd(), _unescaped(event["file"])))
                self._read.add(includers[-1])
            elif len(includers) > 1:
                includers.pop()

    def files_read(self) -> list[str]:
        return sorted(x for x in self._read if not x.startswith(self._fixed) and os.path.isfile(x))

    def fingerprints(self) -> Inputs:
        """As the files are now. Those that were read come first, since they are the likeliest to change."""
        read = self.files_read()
        for path in read:
            with suppress(OSError):
                self._scan(Path(path).read_text(errors="surrogateescape"), path, read)
        self._scan(self._macros, "", read)
        folders = [os.path.join(folder, "") for folder in self._folders]
        tried = {folder + name for folder in folders for name in self._names} | self._beside
        paths = {next(_decisive(path)) for path in tried if not path.startswith(self._fixed)}
        return {path: file_digest(path) for path in (*read, *sorted(paths.difference(read)))}

    def _look_for(self, spelled: str, includers: Sequence[str]) -> None:
        name = spelled[1:-1]
        if name.startswith("/"):
            self._beside.add(name)
            return
        self._names.add(name)
        if spelled.startswith('"'):
            self._beside.update(os.path.join(os.path.dirname(path), name) for path in includers)

    def _scan(self, text: str, path: str, read: Sequence[str]) -> None:
        """For what leaves no trace in the output. A macro may carry a question into any other file."""
        text = text.replace("\\\n", "")
        if not _ASKED.search(text) and not _TIME.search(text):
            return
        code = _ASKS_ONLY_FOR_SUPPORT.sub("", _COMMENT.sub(lambda found: found[1] or " ", text))
        self.are_complete &= not _TIME.search(code)
        for asked in _ASKED.finditer(code):
            line = code[code.rfind("\n", 0, asked.start()) + 1 : asked.start()]
            if asked[1]:
                self._look_for(asked[1], read if not path or re.match(r"\s*#\s*define", line) else [path])
            else:
                self.are_complete = False


def _decisive(path: str) -> Iterator[str]:
    """One missing folder stands for all that was looked for in it."""
    folder = os.path.dirname(path)
    if folder != path and not os.path.exists(folder):
        yield from _decisive(folder)
    yield path


def _unescaped(escaped: str) -> str:
    return os.fsdecode(os.fsencode(escaped).decode("unicode_escape").encode("latin-1"))
