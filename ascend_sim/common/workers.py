"""Runs independent tasks in local processes, where a lost worker loses nothing else.

Workers are forked, and are not loky's: each of those imports the simulator afresh, which costs more
than a short sweep does (benchmarks/worker_start.py), and one that dies fails all the tasks of its pool.
"""

import multiprocessing
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, NamedTuple, Self

from ascend_sim.common.errors import UsageError

_ATTEMPTS = 2
_SECONDS_TO_CLEAN_UP = 2


class Failure(NamedTuple):
    """Stands in for the result of a task that raised, or that killed its worker each time."""

    reason: str
    is_transient: bool = False  # it says nothing of the task itself, so it is not worth saving


def attempt(function: Callable[[Any], Any], task: Any) -> Any:
    """The task's result, or its Failure."""
    try:
        return function(task)
    except UsageError as error:
        return Failure(str(error))
    except Exception as error:
        return Failure(f"{type(error).__name__}: {error}", isinstance(error, MemoryError))


def local_cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Use it in `with`. Where the system can fork, `function` and what it holds need not be picklable."""

    def __init__(self, function: Callable[[Any], Any], count: int | None = None) -> None:
        self._function = function
        self._count = count or local_cores()
        self._processes: dict[Connection, BaseProcess] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes.values():
            process.terminate()
        deadline = time.monotonic() + _SECONDS_TO_CLEAN_UP
        for process in self._processes.values():
            process.join(max(0, deadline - time.monotonic()))
            process.kill()
            process.join()

    def map(self, tasks: Sequence[Any]) -> Iterator[tuple[int, Any]]:
        """Yield each task's index and its result or Failure, as they arrive."""
        if self._count == 1:
            yield from ((index, attempt(self._function, task)) for index, task in enumerate(tasks))
            return
        waiting = deque((index, 1) for index in range(len(tasks)))
        running: dict[Connection, tuple[int, int]] = {}
        while waiting or running:
            while waiting and len(running) < self._count:
                pipe = self._idle_worker(running)
                running[pipe] = waiting.popleft()
                pipe.send(tasks[running[pipe][0]])
            for ready in wait(list(running)):
                assert isinstance(ready, Connection)
                index, attempts = running.pop(ready)
                try:
                    yield index, ready.recv()
                except (EOFError, ConnectionError):
                    self._processes.pop(ready).join()
                    if attempts < _ATTEMPTS:
                        waiting.appendleft((index, attempts + 1))
                    else:
                        yield index, Failure("its worker process died", is_transient=True)

    def _idle_worker(self, running: dict[Connection, Any]) -> Connection:
        for pipe, process in self._processes.items():
            if pipe not in running and process.is_alive():
                return pipe
        context: Any = multiprocessing.get_context("fork" if hasattr(os, "fork") else "spawn")
        ours, theirs = context.Pipe()
        self._processes[ours] = context.Process(
            target=_serve, args=(self._function, theirs, [ours, *self._processes]), daemon=True
        )
        self._processes[ours].start()
        theirs.close()
        return ours


def _exit_once(number: int, _: object) -> None:
    """So that a task removes its scratch files, and a second signal does not cut that short."""
    signal.signal(number, lambda *_: None)
    sys.exit()


def _serve(function: Callable[[Any], Any], pipe: Connection, parents_ends: list[Connection]) -> None:
    # The parent takes Ctrl-C and a hang-up. Were they ignored here, a task's compiler would ignore them too.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGHUP, lambda *_: None)
    signal.signal(signal.SIGTERM, _exit_once)
    for end in parents_ends:
        end.close()  # so that this worker notices if the parent is killed
    try:
        while True:
            pipe.send(attempt(function, pipe.recv()))
    except (EOFError, ConnectionError):
        pass
