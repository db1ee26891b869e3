"""The Python front end: drives a kernel's coroutines, and turns their faults into diagnostics."""

import inspect
import sys
import warnings
from collections.abc import Coroutine, Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from ascend_sim.arch import generation_named, generation_names
from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.common.errors import KernelError, UsageError
from ascend_sim.common.sites import Location, SiteTable, where_raised
from ascend_sim.engine.observer import CoreId
from ascend_sim.hardware.soc import Soc
from ascend_sim.instructions.core import BaseCore
from ascend_sim.instructions.issuer import MissingAwaitError, Pending, ValuesNeededError
from ascend_sim.instructions.rules import illegal
from ascend_sim.runtime.kernel import Kernel, core_kinds
from ascend_sim.runtime.program import Plan, Programs, Progress, Step
from ascend_sim.runtime.spinning import state_of_coroutine


def _resume(coroutine: Coroutine[Any, Any, None]) -> bool:
    """Run to the next await, and say whether there is more. Source locations stop at this frame."""
    try:
        awaited = coroutine.send(None)
    except StopIteration:
        return False
    if not isinstance(awaited, Pending):
        coroutine.throw(TypeError("a kernel can await only its core's calls and its own async functions"))
    return True


class Coroutines(Programs):
    """The programs of one launch of a Python kernel."""

    def __init__(
        self, kernel: Kernel, soc: Soc, block_num: int, has_values: bool, progress: Progress | None
    ) -> None:
        kinds = core_kinds(kernel)
        for kind in kinds:
            if not inspect.iscoroutinefunction(getattr(kernel, kind)):
                raise UsageError(f"{type(kernel).__name__}.{kind} must be an `async def`")
        code: type = type(kernel)
        super().__init__(Plan(kernel.name, code, kinds, block_num), soc, has_values, progress)
        self.context.sites = SiteTable(_resume.__code__)
        self._kernel = kernel
        self._warnings: list[warnings.WarningMessage] = []
        self._coroutines: dict[CoreId, Coroutine[Any, Any, None]] = {}

    def again(self) -> "Coroutines":
        context = self.context
        return Coroutines(self._kernel, context.soc, self.plan.block_num, context.has_values, self._progress)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Python warns of a coroutine that is dropped unawaited, and can say which line made it."""
        depth = sys.get_coroutine_origin_tracking_depth()
        try:
            with warnings.catch_warnings(record=True) as self._warnings:
                warnings.simplefilter("always", RuntimeWarning)
                sys.set_coroutine_origin_tracking_depth(1)
                yield
        finally:
            sys.set_coroutine_origin_tracking_depth(depth)
            for coroutine in self._coroutines.values():
                coroutine.close()

    def _start(self, core: BaseCore, core_id: CoreId) -> Step:
        coroutine = self._coroutines[core_id] = getattr(self._kernel, core_id.kind)(core)
        return partial(self._step, core, core_id, coroutine)

    def _state_of(self, core_id: CoreId) -> Hashable:
        return state_of_coroutine(self._coroutines[core_id])

    def _step(self, core: BaseCore, core_id: CoreId, coroutine: Coroutine[Any, Any, None]) -> bool:
        try:
            more = _resume(coroutine)
            if core.unawaited is not None:
                raise MissingAwaitError(core.unawaited.site)
            if not more:
                core.leave()
        except (UsageError, ValuesNeededError, MemoryError):
            raise
        except Exception as error:
            self.stop_for(_diagnose(error, core_id))
            more = False
        self.context.sites.release_frame()
        while self._warnings:
            caught = self._warnings.pop(0)
            if inspect.iscoroutine(caught.source) and caught.source.cr_origin:
                message = f"{caught.source.__qualname__} is called but never awaited"
                where = (Location(*caught.source.cr_origin[0]),)
                self.stop_for(
                    Diagnostic("missing_await", message, where, "put `await` before it", cores=[core_id.name])
                )
                more = False
        return more


def _diagnose(error: Exception, core: CoreId) -> Diagnostic:
    where = error.site.location if isinstance(error, MissingAwaitError) else where_raised(error)
    if isinstance(error, KernelError):
        return error.diagnostic(core.name, where)
    if isinstance(error, AttributeError) and isinstance(error.obj, BaseCore) and error.name:
        others = map(generation_named, generation_names())
        if chips := [x.architecture.name for x in others if hasattr(x.cores[core.kind], error.name)]:
            own = error.obj.context.architecture.name
            problem = f"{error.name} belongs to {' and '.join(chips)}, and {own} lacks it"
            return illegal(problem, "choose such a chip with --soc").diagnostic(core.name, where)
    message = f"on {core.name}: {type(error).__name__}: {error}"
    return Diagnostic("exception", message, (where,), cores=[core.name])
