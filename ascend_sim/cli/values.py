"""The options of `run` that look at values: --output, --explain and --dump."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ascend_sim.analysis.report import brief_report_of
from ascend_sim.analysis.result import Result
from ascend_sim.common.diagnostics import name_cores
from ascend_sim.common.errors import UsageError
from ascend_sim.jobs.job import Job
from ascend_sim.jobs.outcome import Outcome
from ascend_sim.jobs.verdict import tensor_named
from ascend_sim.layout.array_files import save_array
from ascend_sim.layout.dtypes import FLOATS, dtype_name
from ascend_sim.layout.small_floats import as_numbers
from ascend_sim.provenance.dumps import Line
from ascend_sim.provenance.elements import Element, split_element
from ascend_sim.provenance.steps import Provenance
from ascend_sim.values.effects import Dumps

_MOST_VALUES_SHOWN = 64


class ValueRequests:
    """Checks them before the run as far as it can, and answers them after it."""

    def __init__(
        self, saved: Mapping[str, str], explain: str | None, lines: Sequence[str], timing_only: bool
    ) -> None:
        self._saved = saved
        self._explain = explain
        self._lines = [Line.parse(line) for line in lines]
        self._provenance: Provenance | None = None
        self._dumps: Dumps = {}
        if explain is not None:
            split_element(explain)
        for option, given in {"--output": saved, "--explain": explain, "--dump": lines}.items():
            if given and timing_only:
                raise UsageError(f"--timing-only computes no values, so there is no {option} to give")

    def check(self, job: Job) -> None:
        """Refuse names that the kernel does not declare. A C++ program's are known only after it has run."""
        if not job.kernel.declares_tensors or not (self._saved or self._explain):
            return
        host = job.declare()
        for name in self._saved:
            tensor_named(name, host.results, "output")
        if self._explain:
            Element.parse(self._explain, {name: x.tensor for name, x in host.inputs.items()} | host.results)

    def needs_recording(self, job: Job) -> bool:
        return bool(self._explain or self._lines or (self._saved and not job.kernel.declares_tensors))

    def answer(self, result: Result, outcome: Outcome) -> None:
        # A kernel that was cut short has no outputs worth the files that they would replace.
        saved = self._saved if outcome.completed else {}
        tensors = {name: tensor_named(name, outcome.tensors, "output") for name in saved}
        for name, path in saved.items():
            save_array(path, (result.inputs | result.workspaces | result.outputs)[name], tensors[name])
        try:
            self._provenance = result.explain(self._explain) if self._explain else None
            for line in self._lines:
                self._dumps |= result.dump(str(line))
        except UsageError:
            if outcome.completed:  # else the report says why the run never got there
                raise

    def to_dict(self) -> dict[str, Any]:
        """The keys that they add to the JSON."""
        more: dict[str, Any] = {}
        if self._explain:
            more["provenance"] = self._provenance.to_list() if self._provenance else []
        if self._lines:
            more["dumps"] = {
                label: {core: [_as_lists(array) for array in arrays] for core, arrays in cores.items()}
                for label, cores in self._dumps.items()
            }
        return more

    def report(self, result: Result) -> str:
        """The run's report. A chain or a dump takes the place of the analysis of its time."""
        answers = list(self._answers())
        return "\n\n".join([brief_report_of(result).text(), *answers]) if answers else str(result)

    def _answers(self) -> Iterator[str]:
        for label, cores in self._dumps.items():
            core = min(cores, key=lambda name: (len(name), name))
            first, turns = cores[core][0], sum(map(len, cores.values()))
            heading = f"{label}: {'×'.join(map(str, first.shape))} {dtype_name(first.dtype)} on {core}"
            if turns > 1:
                heading += f", the first of {turns} turns on {name_cores(cores, 3)} (--json has all)"
            yield f"{heading}\n{np.array2string(_plain(first), 110, 4, threshold=_MOST_VALUES_SHOWN)}"
        if self._provenance:
            yield str(self._provenance)


def _plain(values: np.ndarray) -> np.ndarray:
    values = as_numbers(values)
    return values.astype(np.float64) if values.dtype in FLOATS else values


def _as_lists(values: np.ndarray) -> list[Any]:
    """JSON has no NaN and no infinity, so those are text."""
    plain = _plain(values)
    items, odd = plain.astype(object), ~np.isfinite(plain)
    items[odd] = plain[odd].astype(str)
    return items.tolist()
