"""What a worker does with one case. Whatever the kernel does, the answer is a record."""

import os
from contextlib import chdir, nullcontext, redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from io import StringIO
from typing import NamedTuple

import ml_dtypes

from ascend_sim.analysis.result import Result
from ascend_sim.common import limits
from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.common.errors import KernelError, LimitError, UsageError
from ascend_sim.common.sites import where_raised
from ascend_sim.engine.observer import CoreId, Observer
from ascend_sim.instructions.op import Op
from ascend_sim.instructions.template import Template
from ascend_sim.jobs.functions import FunctionError
from ascend_sim.jobs.job import Job
from ascend_sim.layout.dtypes import FLOATS
from ascend_sim.operators.errors import HostFaultError, RefusedCallError
from ascend_sim.shape_search.cases import Case, Record, Variant
from ascend_sim.shape_search.causes import as_record
from ascend_sim.shape_search.subject import Subject
from ascend_sim.shape_search.watchdog import Stalled, Watchdog, watched

# A search runs many cases, so it gives up on one sooner than `run` does.
_SILENT_SECONDS = 2
_STALLED = 5  # times the seconds for which C++ may be silent
_HOST_BYTES = 2**29
_LONGEST_QUOTE = 200


class Task(NamedTuple):
    case: Case
    is_probe: bool = False
    timing_only: bool = False
    calls: int | None = None  # the most that a launch may make; None for all the limits of `run`


@dataclass(frozen=True)
class Runner:
    subject: Subject

    def __call__(self, task: Task) -> Record:
        here = nullcontext() if os.getcwd() == self.subject.directory else chdir(self.subject.directory)
        with here, redirect_stdout(StringIO()), redirect_stderr(StringIO()), limits.replaced(_limits(task)):
            record = self._attempt(task, with_zeros=False)
            has_error = any(x["severity"] == "error" for x in record.get("diagnostics", ()))
            if has_error and not task.is_probe and self.subject.random_integers(task.case.variant):
                record["with_zeros"] = self._attempt(task, with_zeros=True)
        return record

    def _attempt(self, task: Task, with_zeros: bool) -> Record:
        try:
            return self._probe(task) if task.is_probe else self._run(task, with_zeros)
        except RefusedCallError as error:
            return {"refused": str(error)}
        except LimitError as error:
            return {"too_large": str(error)}
        except FunctionError as error:
            return {"problem": str(error), "is_functions": True}
        except HostFaultError as error:
            lines = [line for line in str(error).split("\n") if not line.startswith(("  at ", "  via "))]
            places = (error.at,) if error.at and error.at.line else ()
            return _with_diagnostics(task, [Diagnostic(error.kind, "\n".join(lines), places)])
        except UsageError as error:
            return {"problem": str(error)}
        except Stalled as error:
            found = Diagnostic("limit", str(error), (where_raised(error),), "check that its loops end")
            return _with_diagnostics(task, [found])
        except KernelError as error:
            found = Diagnostic(error.kind, error.message, (where_raised(error),), error.remedy)
            return _with_diagnostics(task, [found])
        except (Exception, SystemExit) as error:
            if isinstance(error, MemoryError) or not (at := where_raised(error)).is_users:
                raise
            remedy = "to refuse a shape, raise ascend_sim.UsageError in `setup`" * task.is_probe
            found = Diagnostic("exception", f"{type(error).__name__}: {error}", (at,), remedy)
            return _with_diagnostics(task, [found])

    def _probe(self, task: Task) -> Record:
        with nullcontext() if self.subject.is_cpp else watched(_STALLED * limits.SILENT_SECONDS.value):
            return self.subject.probe(task.case)

    def _run(self, task: Task, with_zeros: bool) -> Record:
        job = self.subject.job(task.case, with_zeros)
        build = self.subject.build(job)
        record: Record = {"build": str(build.folder)} if build else {}
        try:
            return record | self._execute(task, job)
        except FunctionError as error:
            if task.case.variant == Variant() or not job.standard.reference:
                raise
            # The user did not write the reference for these types, or for a call without that input.
            return record | self._execute(task, _without_reference(job)) | {"not_compared": str(error)}

    def _execute(self, task: Task, job: Job) -> Record:
        with watched(_STALLED * limits.SILENT_SECONDS.value) as watchdog:
            reach = _Reach(watchdog, job.kernel.declares_tensors)
            outcome = job.execute(
                timing_only=task.timing_only, progress=watchdog.feed, observers=[reach], is_final=True
            )
        result = Result(job, outcome, task.timing_only)
        if task.case.variant.types and _has_coarser_reference(result):
            raise FunctionError("the reference gives a less precise type than the output has")
        found = list(result.diagnostics)
        if result.program and not any(x.severity == "error" for x in found):
            if not outcome.launches:
                return {"refused": f"{_ending(result)}, and launches nothing{_last_words(result)}"}
            found += [] if result.ok else [_own_verdict(result)]
        operators = result.details.get("operators", ())
        return _with_diagnostics(task, found) | {
            "time_us": result.time_us,
            "instructions": result.instructions,
            "lines": reach.lines(),
            "keys": sorted({facts["tiling_key"] for facts in operators}),
            "is_compared": bool(outcome.comparisons),
        }


def _limits(task: Task) -> dict[limits.Limit, int]:
    if task.calls is None:
        return {}
    lower = {limits.SILENT_SECONDS: _SILENT_SECONDS, limits.HOST_BYTES: _HOST_BYTES}
    own = {limit: value for limit, value in lower.items() if limit.variable not in os.environ}
    return own | {limits.ISSUES: task.calls}


def _with_diagnostics(task: Task, found: list[Diagnostic]) -> Record:
    is_cut_short = task.calls is not None and any(x.kind == "limit" for x in found)
    return {"diagnostics": list(map(as_record, found))} | ({"cut_short": True} if is_cut_short else {})


def _without_reference(job: Job) -> Job:
    arguments = {name: x for name, x in job.arguments.items() if name != "reference"}
    return replace(job, arguments=arguments, standard=replace(job.standard, reference=None, tolerance=None))


def _has_coarser_reference(result: Result) -> bool:
    failed = ((x.wanted, result.outputs.get(x.name)) for x in result.outcome.comparisons if not x.passed)
    return any(
        want.dtype in FLOATS
        and (got.dtype not in FLOATS or ml_dtypes.finfo(want.dtype).eps > ml_dtypes.finfo(got.dtype).eps)
        for want, got in failed
        if want is not None and got is not None
    )


def _ending(result: Result) -> str:
    assert result.program
    return f"the program exits with status {result.program.exit_status}"


def _last_words(result: Result) -> str:
    assert result.program
    lines = (result.program.stderr.strip() or result.program.stdout.strip()).splitlines()
    return "".join(f": {line[:_LONGEST_QUOTE]}" for line in lines[-1:])


def _own_verdict(result: Result) -> Diagnostic:
    if result.printed_failure:
        return Diagnostic("mismatch", f"the program prints: {result.printed_failure}")
    return Diagnostic("mismatch", _ending(result) + _last_words(result))


class _Reach(Observer):
    """Notes the lines that issue instructions. After a launch, a reference may take as long as it needs."""

    def __init__(self, watchdog: Watchdog, has_reference: bool) -> None:
        self._has_reference = has_reference
        self._templates: set[Template] = set()
        self._watchdog = watchdog

    def issued(self, core: CoreId, op: Op) -> None:
        self._templates.add(op.template)
        self._watchdog.is_fed, self._watchdog.is_resting = True, False

    def launch_finished(self, end: int, completed: bool) -> None:
        self._watchdog.is_resting = self._has_reference

    def lines(self) -> dict[str, list[int]]:
        lines: dict[str, set[int]] = {}
        sites = {site for x in self._templates for site in (x.site, *x.instruction.inner_sites)}
        for at in (at for site in sites for at in site.location.stack):
            lines.setdefault(at.file, set()).add(at.line)
        return {file: sorted(lines[file]) for file in sorted(lines)}
