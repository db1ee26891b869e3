"""The outcome of a calibration, and the SoC file that it becomes."""

from dataclasses import dataclass
from typing import Any

import tomli_w

from ascend_sim.analysis.document import Document, Shown
from ascend_sim.calibration.validation import Validation, correlation, percent
from ascend_sim.common.files import PathLike, replacing
from ascend_sim.hardware.catalog import FORMAT_VERSION, load_soc
from ascend_sim.hardware.soc import Soc

_STAGES = {
    "before": "Before",
    "fitted": "Fitted",
    "left_out": "Left out",
    "series_left_out": "Series left out",
}


@dataclass
class Calibration(Shown):
    """The fitted `constants`, and the rows' errors `before` the fit, when `fitted`, and when `left_out`.

    `series_left_out` drops one whole series at a time. It prices recorded paths, and simulates nothing.
    """

    soc: Soc
    constants: dict[str, float]
    before: Validation
    fitted: Validation
    left_out: Validation
    series_left_out: Validation

    def save(self, path: PathLike, *, constants_only: bool = False) -> None:
        """Write a SoC file. With `constants_only` it extends nothing, like the shipped fitted.toml."""
        entries = {name: _entry(value, "fitted") for name, value in self.constants.items()}
        if self.left_out.score is not None:
            entries["accuracy.held_out_error"] = _entry(round(float(self.left_out.score), 3), "measured")
        document: dict[str, Any] = {"format": FORMAT_VERSION}
        if not constants_only:
            document |= {"extends": self.soc.based_on} if self.soc.based_on else {}
            entries = self._own_changes() | entries
        for name in sorted(entries):
            *sections, leaf = name.split(".")
            table = document
            for section in sections:
                table = table.setdefault(section, {})
            table[leaf] = entries[name]
        heading = f"# Written by `ascend-sim calibrate` from {len(self.fitted.rows)} launches.\n"
        with replacing(path) as draft:
            draft.write_text(heading + tomli_w.dumps(document), encoding="utf-8")

    def _own_changes(self) -> dict[str, dict[str, Any]]:
        """What the user's starting file changed, so that the result needs no other file."""
        shipped = load_soc(self.soc.based_on).constants() if self.soc.based_on else {}
        return {
            name: _entry(value, self.soc.origins[name].origin)
            for name, value in self.soc.constants().items()
            if shipped.get(name) != value
        }

    def to_dict(self) -> dict[str, Any]:
        stages = {name: getattr(self, name).to_dict() for name in _STAGES}
        return {"soc": self.soc.name, "constants": self.constants, **stages}

    def _document(self) -> Document:
        stages = [getattr(self, name) for name in _STAGES]
        document = Document(f"Fitted {len(self.constants)} constants to {len(self.fitted.rows)} launches")
        rows = [
            (
                name,
                *(percent(stage.series.error[i]) for stage in stages),
                correlation(self.left_out.series.spearman[i]),
            )
            for i, name in enumerate(self.fitted.series.series)
        ]
        rows.append(("score", *(percent(stage.score) for stage in stages), ""))
        document.table(["Series", *_STAGES.values(), "Spearman, left out"], rows, "lrrrrr")
        old = self.soc.constants()
        document.table(
            ["Constant", "Before", "After"],
            [(n, f"{old[n]:g}", f"{v:g}") for n, v in self.constants.items()],
            "lrr",
        )
        self.fitted.note_omissions(document)
        return document


def _entry(value: float, origin: str) -> dict[str, Any]:
    return {"value": value, "origin": origin}
