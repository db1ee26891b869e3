"""`tune`: simulate the promising candidates, rank them, and check the winner."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ascend_sim.analysis.explanation import explain
from ascend_sim.analysis.result import Result
from ascend_sim.common.errors import UsageError
from ascend_sim.common.files import PathLike
from ascend_sim.common.workers import Failure, Workers
from ascend_sim.jobs.catalog import KernelLike
from ascend_sim.jobs.job import Job
from ascend_sim.tuning.cluster import Cluster
from ascend_sim.tuning.journal import Journal, default_path, digest, kernel_fingerprint, key_of
from ascend_sim.tuning.search import Search
from ascend_sim.tuning.space import Variant, variants
from ascend_sim.tuning.sweep import Entry, Sweep

Report = Callable[[float | None, str], None]
_MOST_CHECKED = 3


def tune(
    kernel: KernelLike | list[KernelLike],
    /,
    *args: Any,
    budget: int | None = None,
    exhaustive: bool = False,
    check: bool = True,
    jobs: int | None = None,
    scheduler: str | None = None,
    journal: PathLike | None = None,
    progress: Report | None = None,
    **options: Any,
) -> Sweep:
    """Rank a kernel's tilings by simulation. Arguments are as for `run`, and a list holds alternatives.

    `budget` is the number of tilings to simulate for each combination of the other lists. Results
    go to `journal` as they arrive; without one, to the user's cache until the sweep is complete.
    """
    if budget is not None and (exhaustive or budget < 1):
        raise UsageError("the budget must be at least 1, and cannot go with an exhaustive search")
    report = progress or (lambda share, note: None)
    found = list(variants(kernel, args, options))
    searches = [Search(variant, len(variant) if exhaustive else budget, len(found)) for variant in found]
    fingerprints = {kind: kernel_fingerprint(kind) for kind in {variant.job.kernel for variant in found}}
    path = journal or default_path(digest([key_of(v.job, fingerprints[v.job.kernel]) for v in found]))
    simulate = _Simulate([variant.job for variant in found])

    entries: list[Entry] = []
    with (
        closing(Journal(path)) as saved,
        Cluster(simulate, scheduler, list(fingerprints)) if scheduler else Workers(simulate, jobs) as pool,
    ):
        total = sum(search.budget for search in searches)
        while batch := [(i, choice) for i, search in enumerate(searches) for choice in search.next_batch()]:
            candidates = [found[i].candidate(choice) for i, choice in batch]
            keys = [key_of(job, fingerprints[job.kernel]) for job in candidates]
            results = [saved.results.get(key) for key in keys]
            missing = [place for place, result in enumerate(results) if result is None]
            tasks = [(batch[place][0], found[batch[place][0]].tiling(batch[place][1])) for place in missing]
            for arrived, (index, result) in enumerate(pool.map(tasks), 1):
                place = missing[index]
                record = {"reason": result.reason} if isinstance(result, Failure) else result
                results[place] = record
                if not (isinstance(result, Failure) and result.is_transient):
                    saved.add(keys[place], record)
                done = len(entries) + len(batch) - len(missing) + arrived
                report(done / total, f"{done} of {total} candidates")
            for (i, choice), job, result in zip(batch, candidates, results, strict=True):
                assert result is not None
                searches[i].times[choice] = result.get("time_us", math.inf)
                entries.append(Entry(job, found[i].labels, found[i].tiling(choice), dict(result)))

    report(None, "checking the winner")
    checks = _check_winners(entries) if check else []
    if journal is None:
        Path(path).unlink(missing_ok=True)
    return _sweep(found, entries, checks)


@dataclass(frozen=True)
class _Simulate:
    jobs: Sequence[Job]

    def __call__(self, task: tuple[int, dict[str, Any]]) -> dict[str, Any]:
        job = self.jobs[task[0]]
        outcome = replace(job, arguments=job.arguments | task[1]).execute(timing_only=True)
        if not outcome.completed:
            return {"reason": _first_error(outcome.diagnostics), "is_fault": True}
        why = explain(outcome, job.soc)
        return {"time_us": outcome.time_us, "bound": why.bound, "parts": why.parts}


def _first_error(diagnostics: Sequence[Any]) -> str:
    found = next(found for found in diagnostics if found.severity == "error")
    return f"{found.kind}: {found.message}" + "".join(f" (at {at.short})" for at in found.locations[:1])


def _check_winners(entries: list[Entry]) -> list[Result]:
    """Run each problem's fastest with values and checks. One that fails gives way to the next."""
    results = []
    for problem in dict.fromkeys(entry.problem for entry in entries):
        rivals = sorted((e for e in entries if e.problem == problem and e.has_time), key=Entry.rank)
        for entry in rivals[:_MOST_CHECKED]:
            try:
                result = Result(entry.job, entry.job.execute(), timing_only=False)
            except UsageError as error:
                entry.result["unchecked"] = str(error)
                break
            results.append(result)
            if result.ok:
                entry.result["checked"] = True
                entry.result["verified"] = result.verified
                break
            entry.result = {"reason": _first_error(result.diagnostics), "is_fault": True}
    return results


def _sweep(found: Sequence[Variant], entries: list[Entry], checks: list[Result]) -> Sweep:
    rejected = [row for variant in found for row in variant.rejected]
    rejected += [
        entry.labels_with_tiling() | {"reason": entry.result["reason"]}
        for entry in entries
        if not entry.has_time
    ]
    timed = sorted((entry for entry in entries if entry.has_time), key=Entry.rank)
    has_faults = any(entry.result.get("is_fault") for entry in entries)
    if not timed and not has_faults:
        raise UsageError(
            "no candidate can run: " + (rejected[0]["reason"] if rejected else "no tiling fits this chip")
        )
    is_sound = bool(timed) and (not checks or checks[-1].ok or bool(timed[0].result.get("checked")))
    return Sweep(timed, rejected, sum(map(len, found)) - len(entries), is_sound)
