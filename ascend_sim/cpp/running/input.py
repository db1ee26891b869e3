"""Standard input for a program that may have to start again, and must then read the same."""

import ctypes
import fcntl
import os
import select
import socket
import stat
import sys
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import NoReturn

from ascend_sim.common.errors import UsageError

_STDIN = 0
_CHUNK_BYTES = 2**16
_SHORTEST_WAIT, _LONGEST_WAIT = 0.0005, 0.05  # seconds


class RepeatableInput:
    """It takes from a pipe only what the program reads: the rest may be meant for a shell's loop."""

    def __init__(self, whole: bytes | None = None) -> None:
        """Given the `whole` input it reads no more, and can serve other processes too."""
        self.has_been_given = False
        self._is_whole = whole is not None
        self._taken = bytearray(whole or b"")
        self._start: int | None = None  # in a file

    @classmethod
    def parse(cls, given: object) -> NoReturn:
        raise UsageError("a program reads the simulator's own standard input; give it a file with < FILE")

    @contextmanager
    def from_start(self) -> Iterator[int | None]:
        """The descriptor for one run of the program; None stands for this process's own."""
        self.has_been_given = True
        if self._is_whole or _is_stream():
            with self._fed() as source:
                yield source
            return
        with suppress(OSError):  # it may be closed
            if self._start is None:
                self._start = os.lseek(_STDIN, 0, os.SEEK_CUR)
            os.lseek(_STDIN, self._start, os.SEEK_SET)
        yield None

    @contextmanager
    def _fed(self) -> Iterator[int]:
        theirs, ours = os.pipe()
        os.set_blocking(ours, False)
        has_ended = Event()
        feeder = Thread(target=self._feed, args=(ours, has_ended), daemon=True)
        feeder.start()
        try:
            yield theirs
        finally:
            has_ended.set()
            feeder.join()
            os.close(theirs)

    def _feed(self, pipe: int, has_ended: Event) -> None:
        """Closing the pipe is the end of the program's input."""
        given = 0
        with suppress(OSError):
            while not has_ended.is_set():
                if given < len(self._taken):
                    given += os.write(pipe, self._taken[given : given + _CHUNK_BYTES])
                    _wait_until_read(pipe, has_ended)
                elif self._is_whole:
                    break
                elif not _has_input():
                    has_ended.wait(_LONGEST_WAIT)
                elif os.isatty(_STDIN):  # which cannot be looked into
                    if not (line := os.read(_STDIN, _CHUNK_BYTES)):
                        break
                    self._taken += line
                elif shown := _show(pipe):
                    self._taken += os.read(_STDIN, shown - _wait_until_read(pipe, has_ended))
                    given = len(self._taken)
                else:
                    break
        os.close(pipe)


def input_so_far() -> tuple[bytes, bool]:
    """What standard input holds now, which is not taken from it, and whether more is on its way."""
    with suppress(OSError):
        status = os.fstat(_STDIN)
        if stat.S_ISREG(status.st_mode):
            return os.pread(_STDIN, status.st_size, os.lseek(_STDIN, 0, os.SEEK_CUR)), False
        if _is_stream() and not os.isatty(_STDIN) and _has_input():
            ending = select.poll()
            ending.register(_STDIN, select.POLLRDHUP)
            is_open = not ending.poll(0)
            copy, pipe = os.pipe()
            with open(copy, "rb") as held:
                with open(pipe, "wb"):
                    _show(pipe)
                return held.read(), is_open
    return b"", False


def _is_stream() -> bool:
    with suppress(OSError):
        return os.isatty(_STDIN) or stat.S_IFMT(os.fstat(_STDIN).st_mode) in (stat.S_IFIFO, stat.S_IFSOCK)
    return False


def _has_input() -> bool:
    """What is typed while this is a background job is the shell's."""
    with suppress(OSError):  # for all but this process's own terminal
        if os.tcgetpgrp(_STDIN) != os.getpgrp():
            return False
    return bool(select.select([_STDIN], [], [], 0)[0])


def _show(pipe: int) -> int:
    """Copy what standard input holds to an empty pipe, without taking it. Return the number of bytes."""
    if stat.S_ISFIFO(os.fstat(_STDIN).st_mode):
        return max(0, ctypes.CDLL(None).tee(_STDIN, pipe, ctypes.c_size_t(_CHUNK_BYTES), 0))
    with socket.socket(fileno=os.dup(_STDIN)) as source:
        return os.write(pipe, source.recv(_CHUNK_BYTES, socket.MSG_PEEK))


def _wait_until_read(pipe: int, has_ended: Event) -> int:
    """Return the bytes that the program left in the pipe when it ended, or else 0."""

    def unread() -> int:
        return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)

    wait = _SHORTEST_WAIT
    while unread() and not has_ended.wait(wait):
        wait = min(2 * wait, _LONGEST_WAIT)
    return unread()
