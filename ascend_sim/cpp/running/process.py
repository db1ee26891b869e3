"""The child process, and the channel to it. runner/runner.cpp is the other end."""

import os
import signal
import socket
import struct
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import IntEnum
from typing import IO, Any, NamedTuple

import numpy as np

from ascend_sim.cpp.building.builder import Built
from ascend_sim.cpp.running.addresses import GM_ADDRESSES
from ascend_sim.cpp.running.foresight import Outlook
from ascend_sim.cpp.running.memory import SharedMemory
from ascend_sim.hardware.units import CoreKind

HOST = 0  # the number of its thread; a core's is its own number and one
ROWS_MARK = 2**31  # among a batch's calls, this and a count stand for so many rows

_BATCH_HEADER = struct.Struct("IIIIQ")
_ROW = np.dtype([("source", "i8"), ("instructions", "i8"), ("address", "i8"), ("value", "u8")])
_REPLY_HEADER = struct.Struct("IIIIII")
_VALUE = struct.Struct("Qd")
_WORD = 2**64 - 1
_GRACE_SECONDS = 10  # for a stopped kernel to say where it was


class Reason(IntEnum):
    """Why a thread sent its batch."""

    FULL = 0
    WAITS = 1  # for the results of its last call
    ENDED = 2
    READS = 3  # it waits for the value of its last access
    BORROWS = 4  # and for a page around that access


class Batch(NamedTuple):
    reason: Reason
    calls: Sequence[int]  # by number
    rows: np.ndarray  # its log of scalar accesses
    state: int  # a hash of the core's stack and registers, or 0
    new_calls: bytes  # the text of those that have not been sent before, in order


class ExitedError(Exception):
    """The program has closed the channel."""


class Process:
    """A running program. Leaving the `with` block kills it, and whatever it has started."""

    def __init__(
        self,
        built: Built,
        argv: Sequence[str],
        memory: SharedMemory,
        environment: Mapping[str, str],
        stdout: IO[bytes] | None,
        stderr: IO[bytes] | None,
        directory: str | None = None,
        stdin: int | None = None,
    ) -> None:
        self._socket, theirs = socket.socketpair()
        devices = [built.library_of(kind) or "" for kind in (CoreKind.AIV, CoreKind.AIC)]
        own = (
            theirs.fileno(),
            memory.file,
            GM_ADDRESSES.start,
            GM_ADDRESSES.stop,
            built.libraries[0],
            *devices,
        )
        with theirs:
            self._child = subprocess.Popen(
                [built.runner, *map(str, own), *argv],
                pass_fds=(theirs.fileno(), memory.file),
                cwd=directory,
                env=environment,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        self._watcher = threading.Thread(target=self._end_channel_at_exit, daemon=True)
        self._watcher.start()

    def _end_channel_at_exit(self) -> None:
        """A child that the program has forked would keep it open."""
        self._child.wait()
        self._socket.shutdown(socket.SHUT_RD)

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._watcher.join()
        self._socket.close()

    def exit_status(self) -> int:
        """Wait for it. As in a shell, a signal gives 128 and its number."""
        status = self._child.wait()
        return status if status >= 0 else 128 - status

    def limit_silence(self, seconds: float | None) -> None:
        """A thread that sends nothing for so long is interrupted, and then reports that as a crash."""
        self._socket.settimeout(seconds)

    def reply(
        self,
        thread: int,
        values: Sequence[Any] = (),
        text: str | bytes = "",
        forgets: bool = False,
        outlook: Outlook = Outlook(),  # noqa: B008
    ) -> None:
        """Let a thread go on, or start it. With `forgets`, calls are numbered from 0 again."""
        encoded = text.encode(errors="surrogateescape") if isinstance(text, str) else text
        header = _REPLY_HEADER.pack(thread, forgets, *outlook, len(values), len(encoded))
        try:
            self._socket.sendall(b"".join([header, *map(_packed, values), encoded]))
        except ConnectionError:
            raise ExitedError from None

    def receive(self) -> Batch:
        reason, calls, rows, text_bytes, state = _BATCH_HEADER.unpack(self._read(_BATCH_HEADER.size))
        calls_start, text_start = rows * _ROW.itemsize, rows * _ROW.itemsize + 4 * calls
        body = self._read(text_start + text_bytes)
        numbers = memoryview(body)[calls_start:text_start].cast("I")
        return Batch(Reason(reason), numbers, np.frombuffer(body, _ROW, rows), state, body[text_start:])

    def _read(self, size: int) -> bytes:
        data, is_interrupted = b"", False
        while len(data) < size:
            try:
                more = self._socket.recv(size - len(data))
            except TimeoutError:
                self._child.send_signal(signal.SIGKILL if is_interrupted else signal.SIGUSR1)
                self._socket.settimeout(_GRACE_SECONDS)
                is_interrupted = True
                continue
            except ConnectionError:
                more = b""
            if not more:
                raise ExitedError
            data += more
        return data


def _packed(value: Any) -> bytes:
    real = float(value)
    return _VALUE.pack(int(value) & _WORD if abs(real) <= 2.0**64 else 0, real)
