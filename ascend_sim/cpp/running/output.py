"""What a program prints. It is kept or passed on, and either way searched for a line that says it failed."""

import os
import re
import select
import tempfile
import termios
import tty
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from threading import Thread
from typing import IO

from ascend_sim.common.errors import UsageError

# What catlass and the vendor's samples print when a comparison fails. Many of them then exit with 0.
FAILURE_LINES = "|".join(
    [
        r"\bCompare(\w*Result( [A-Za-z_][\w.]*)?)? failed\b(?![:=] *0\b)",
        r"^(\[\w+\] *)?[Tt]est fail(ed)?\b(?![:=] *0\b)",
        r"\[(ERROR|FAILURE)\] result error",
        r"\[Failed\] (Case accuracy|Output and Golden)",
        r"(?i:\bverification failed\b)(?![:=] *0\b)",
        r"\b(Check result|check value) failed\b(?![:=] *0\b)",
        r"\bResult mismatch at\b|\bresult mismatched\b|\bresult check: FAIL",
        r"\[TEST FAIL\]|\bSAMPLE FAILED\b",
    ]
)
_STANDARD = (1, 2)
_CHUNK_BYTES = 2**16
_LONGEST_LINE = 2**20
_LONGEST_QUOTE = 200


def failure_patterns(given: Sequence[str] | None) -> list[re.Pattern[str]]:
    """From `--fail-on`. None stands for the default, and "" alone turns the search off."""
    try:
        return [re.compile(text) for text in ([FAILURE_LINES] if given is None else given) if text]
    except re.error as error:
        raise UsageError(
            f"--fail-on takes a regular expression, and {error.pattern!r} is none: {error}"
        ) from None


class ProgramOutput:
    """`stdout` and `stderr` stay empty if it passes through. `failure` is the first line that matches."""

    def __init__(self, patterns: list[re.Pattern[str]], passes_through: bool) -> None:
        self._patterns = patterns
        self._passes_through = passes_through
        self.stdout = self.stderr = ""
        self.failure: str | None = None

    @contextmanager
    def streams(self) -> Iterator[tuple[IO[bytes] | None, IO[bytes] | None]]:
        """The program's two, for a block in which it runs and ends."""
        with ExitStack() as stack:
            if not self._passes_through:
                files = [stack.enter_context(tempfile.TemporaryFile()) for _ in _STANDARD]
                yield files[0], files[1]
                self.stdout, self.stderr = map(_text_of, files)
                self._search(f"{self.stdout}\n{self.stderr}")
            elif not self._patterns:
                yield None, None
            else:
                out = stack.enter_context(self._relayed_to(1))
                # One channel keeps the order of lines that end up in one place.
                yield (
                    out,
                    out if os.path.sameopenfile(*_STANDARD) else stack.enter_context(self._relayed_to(2)),
                )

    def _search(self, text: str) -> None:
        lines = filter(None, text.splitlines())
        matches = (line for line in lines if any(pattern.search(line) for pattern in self._patterns))
        if self.failure is None and (line := next(matches, None)):
            self.failure = line[:_LONGEST_QUOTE]

    @contextmanager
    def _relayed_to(self, target: int) -> Iterator[IO[bytes]]:
        """A program whose output goes to a terminal is given one, so that it buffers and colours alike."""
        ours, theirs = os.openpty() if os.isatty(target) else os.pipe()
        if os.isatty(theirs):
            tty.setraw(theirs)
            termios.tcsetwinsize(theirs, termios.tcgetwinsize(target))
        has_ended, ending = os.pipe()  # a process that the program started may keep its own end open
        relay = Thread(target=self._relay, args=(ours, target, has_ended), daemon=True)
        relay.start()
        with open(theirs, "wb") as stream:
            try:
                yield stream
            finally:
                os.write(ending, b".")
                relay.join()
                for file in (ours, has_ended, ending):
                    os.close(file)

    def _relay(self, source: int, target: int, has_ended: int) -> None:
        unfinished = b""
        waiting = select.poll()
        for file in (source, has_ended):
            waiting.register(file, select.POLLIN)
        while source in dict(waiting.poll()):
            data = os.read(source, _CHUNK_BYTES)
            # The program goes on if its output has nowhere to go. Printing the report then says so.
            with suppress(OSError), open(target, "wb", closefd=False) as passed_on:
                passed_on.write(data)
            lines, _, unfinished = (unfinished[-_LONGEST_LINE:] + data).rpartition(b"\n")
            self._search(lines.decode(errors="replace"))
        self._search(unfinished.decode(errors="replace"))


def _text_of(captured: IO[bytes]) -> str:
    captured.seek(0)
    return captured.read().decode(errors="replace")
