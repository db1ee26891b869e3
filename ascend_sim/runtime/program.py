"""Drives a kernel's coroutines, and turns whatever goes wrong in them into diagnostics."""

import inspect
import sys
import traceback
import warnings
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from ascend_sim.arch import architecture_of
from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.common.errors import KernelError, UsageError
from ascend_sim.common.sites import Location, locate
from ascend_sim.engine.observer import CoreId
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import CoreKind
from ascend_sim.instructions.issuer import Batch, IssueContext, MissingAwaitError, Pending, ValuesNeededError
from ascend_sim.instructions.template import Op
from ascend_sim.runtime.buffer import Footprints
from ascend_sim.runtime.cores import Core, CubeCore, Tasks, VectorCore
from ascend_sim.runtime.kernel import Kernel, core_kinds

# Called now and then with the share of the tasks begun, if known, and the instructions so far.
Progress = Callable[[float | None, int], None]
_INSTRUCTIONS_BETWEEN_REPORTS = 50_000


def _resume(coroutine: Coroutine[Any, Any, None]) -> bool:
    """Run to the next await, and say whether there is more. Source locations stop at this frame."""
    try:
        awaited = coroutine.send(None)
    except StopIteration:
        return False
    if not isinstance(awaited, Pending):
        coroutine.throw(TypeError("a kernel can await only its core's calls and its own async functions"))
    return True


class Programs:
    """The programs of one launch."""

    def __init__(
        self, kernel: Kernel, soc: Soc, block_num: int, has_values: bool, progress: Progress | None
    ) -> None:
        kinds = core_kinds(kernel)
        for kind in kinds:
            if not inspect.iscoroutinefunction(getattr(kernel, kind)):
                raise UsageError(f"{type(kernel).__name__}.{kind} must be an `async def`")
        self.context = IssueContext(soc, architecture_of(soc), _resume.__code__, len(kinds) > 1, has_values)
        self.footprints = Footprints()
        self.tasks = Tasks()
        self.instructions = 0
        self.faulted = False
        self._kernel = kernel
        self._block_num = block_num
        self._progress = progress
        self._next_report = 0
        self._gave_up = False
        self._warnings: list[warnings.WarningMessage] = []
        self._coroutines: list[Coroutine[Any, Any, None]] = []

    @contextmanager
    def watching_awaits(self) -> Iterator[None]:
        """Python warns of a coroutine that is dropped unawaited, and can say which line made it."""
        depth = sys.get_coroutine_origin_tracking_depth()
        try:
            with warnings.catch_warnings(record=True) as self._warnings:
                warnings.simplefilter("always", RuntimeWarning)
                sys.set_coroutine_origin_tracking_depth(1)
                yield
        finally:
            sys.set_coroutine_origin_tracking_depth(depth)
            for coroutine in self._coroutines:
                coroutine.close()

    def __call__(self, core_id: CoreId) -> Iterator[list[Op]]:
        core_type = CubeCore if core_id.kind is CoreKind.AIC else VectorCore
        core = core_type(core_id, self._block_num, self.context, self.footprints, self.tasks)
        coroutine = getattr(self._kernel, core_id.kind)(core)
        self._coroutines.append(coroutine)
        more = True
        while more and not self._gave_up:
            more = self._step(core, core_id, coroutine)
            batch, core._batch = core._batch, Batch()
            self.instructions += batch.instructions
            if self._progress and self.instructions >= self._next_report:
                self._next_report = self.instructions + _INSTRUCTIONS_BETWEEN_REPORTS
                self._progress(
                    self.tasks.begun / self.tasks.total if self.tasks.total else None, self.instructions
                )
            if not self._gave_up:
                yield batch.ops
        core._buffers.clear()  # they refer back to the core, and would keep all that it issued alive

    def _step(self, core: Core, core_id: CoreId, coroutine: Coroutine[Any, Any, None]) -> bool:
        try:
            more = _resume(coroutine)
            if core._unawaited is not None:
                raise MissingAwaitError(core._unawaited.site)
        except (UsageError, ValuesNeededError, MemoryError):
            raise
        except Exception as error:
            self._gave_up |= isinstance(error, KernelError) and error.kind == "limit"
            self._stop(_diagnose(error, core_id))
            more = False
        while self._warnings:
            caught = self._warnings.pop(0)
            if inspect.iscoroutine(caught.source) and caught.source.cr_origin:
                message = f"{caught.source.__qualname__} is called but never awaited"
                where = (Location(*caught.source.cr_origin[0]),)
                self._stop(
                    Diagnostic("missing_await", message, where, "put `await` before it", cores=[core_id.name])
                )
                more = False
        return more

    def _stop(self, found: Diagnostic) -> None:
        self.faulted = True
        self.context.findings.add(found)


def where_raised(error: BaseException) -> Location:
    frames = traceback.extract_tb(error.__traceback__)
    return locate(Location(frame.filename, frame.lineno or 0, frame.name) for frame in reversed(frames))


def _diagnose(error: Exception, core: CoreId) -> Diagnostic:
    where = error.site.location if isinstance(error, MissingAwaitError) else where_raised(error)
    if isinstance(error, KernelError):
        return error.diagnostic(core.name, where)
    message = f"on {core.name}: {type(error).__name__}: {error}"
    return Diagnostic("exception", message, (where,), cores=[core.name])
