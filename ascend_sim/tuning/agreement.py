"""Holds what each build of a C++ program copies back to what the unvaried program does.

A variant that skips work is the fastest, and many programs never look at their results.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ascend_sim.layout.dtypes import FLOATS
from ascend_sim.runtime.verification import Tolerance, compare
from ascend_sim.tuning.candidates import Entry, Setting, Variant
from ascend_sim.tuning.simulator import Simulator

_UNVARIED = "the unvaried program"


class Agreement:
    """If the unvaried program does not compile or pass, nothing says who is right, so all must agree."""

    def __init__(self, simulator: Simulator, variants: Sequence[Variant]) -> None:
        """It runs the unvaried programs."""
        self._simulator = simulator
        self._references: dict[Variant, Entry] = {}
        self._lacks: dict[Variant, str] = {}  # why the unvaried program is no reference
        self._repeats: dict[Variant, bool] = {}
        self._disputes: dict[Variant, str] = {}
        self._unjudged: list[Entry] = []
        self._judged: list[Entry] = []
        compared = (
            x for x in variants if not any(w == ("mismatch", "", None) for w in x.job.standard.waivers)
        )
        for unvaried in simulator.run_afresh([Entry(variant, Setting()) for variant in compared]):
            simulator.note_inputs(unvaried)
            if "copied_back" in unvaried.result:
                self._references[unvaried.variant] = unvaried
            else:
                self._lacks[unvaried.variant] = unvaried.result.get("reason") or unvaried.result["unchecked"]

    def judge(self, entries: Sequence[Entry]) -> None:
        """Reject each entry that differs. One that leaves bytes unwritten is the last choice of reference."""
        known = self._references.keys() | self._lacks.keys()
        waiting = self._unjudged + [x for x in entries if "copied_back" in x.result and x.variant in known]
        for entry in waiting:
            if not entry.result.get("leaves_unwritten"):
                self._references.setdefault(entry.variant, entry)
        self._unjudged = [entry for entry in waiting if entry.variant not in self._references]
        for entry in waiting:
            if entry.variant in self._references:
                self._judge(entry, self._references[entry.variant])
        self._simulator.keep_only_copies_of(list(self._references.values()))

    def finish(self) -> None:
        """After the last entries."""
        for entry in self._unjudged:
            self._judge(entry, self._references.setdefault(entry.variant, entry))
        for entry in self._judged:
            reference = self._references[entry.variant]
            if "agrees_with" in entry.result and entry is not reference:
                reference.result["agrees_with"] = entry.result["agrees_with"]
        for entry in self._judged:
            if dispute := self._disputes.get(entry.variant):
                entry.result = {"reason": dispute, "is_fault": True}

    def warnings(self) -> Iterator[str]:
        if not all(self._repeats.values()):
            yield (
                "The program copies back other results each time it runs, so the variants' results were not "
                "compared. Give its random numbers a fixed seed."
            )

    def _judge(self, entry: Entry, reference: Entry) -> None:
        variant = entry.variant
        name = reference.describe(with_kernel=False) if variant in self._lacks else _UNVARIED
        if self._difference(entry, reference):
            self._simulator.confirm(entry)
            if "copied_back" not in entry.result:
                return
        self._judged.append(entry)
        if not (difference := self._difference(entry, reference)):
            if entry is not reference and entry.result["copied_back"]:
                entry.result["agrees_with"] = "the others that pass" if variant in self._lacks else _UNVARIED
        elif not self._is_repeatable(reference):
            return
        elif variant in self._lacks and entry.result.get("leaves_unwritten") == reference.result.get(
            "leaves_unwritten"
        ):
            self._disputes.setdefault(
                variant,
                f"{entry.describe(with_kernel=False)} and {name} copy back different results: {difference}. "
                f"Give each macro a default inside #ifndef, so that {_UNVARIED} can tell which is right; "
                f"as it stands: {self._lacks[variant]}",
            )
        else:
            advice = "If that is meant, give --rtol and --atol, or --allow mismatch"
            reason = f"mismatch: it copies back other results than {name}: {difference}. {advice}"
            entry.result = {"reason": reason, "is_fault": True}
            self._judged.pop()

    def _difference(self, entry: Entry, reference: Entry) -> str:
        if entry.result["copied_back"] == reference.result["copied_back"]:
            return ""
        got, wanted = (self._simulator.copies_of(each) for each in (entry, reference))
        return difference_of(got, wanted, entry.variant.job.standard.tolerance)

    def _is_repeatable(self, reference: Entry) -> bool:
        """A program may draw its inputs from the clock."""
        if reference.variant not in self._repeats:
            (again,) = self._simulator.run_afresh([Entry(reference.variant, reference.setting)])
            self._repeats[reference.variant] = (
                again.result.get("copied_back") == reference.result["copied_back"]
            )
        return self._repeats[reference.variant]


def difference_of(
    got: dict[str, np.ndarray], wanted: dict[str, np.ndarray], tolerance: Tolerance | None
) -> str:
    """How two programs' copies differ beyond rounding, or "". Allocations pair in the order of copying."""
    sizes = [" + ".join(f"{x.nbytes:,}" for x in side.values()) or "no" for side in (got, wanted)]
    if sizes[0] != sizes[1]:
        return f"{sizes[0]} bytes, not {sizes[1]}"
    for (name, own), want in zip(got.items(), wanted.values(), strict=True):
        have = own.view(want.dtype)
        if want.dtype in FLOATS:
            both = np.isnan(have.astype(np.float32)) & np.isnan(want.astype(np.float32))
            have, want = (np.where(both, x.dtype.type(0), x) for x in (have, want))
        if not (verdict := compare(name, have, want, tolerance)).passed:
            return f"in {name}, {verdict.summary.replace(f'{name}[', 'element [')}"
    return ""
