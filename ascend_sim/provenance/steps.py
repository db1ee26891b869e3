"""The chain behind one value, as it is shown."""

from dataclasses import dataclass, field
from typing import Any

from ascend_sim.common.diagnostics import name_cores
from ascend_sim.common.sites import Location
from ascend_sim.provenance.suspicions import Mark, Suspicion

_MOST_SHOWN = 14
_CODE_WIDTH = 56


@dataclass
class Step:
    """One instruction of one line, for all its turns in the chain. `note` says what it wrote and read."""

    instruction: str
    location: Location
    cores: list[str] = field(default_factory=list)
    count: int = 0
    is_constant: bool = False  # its scalar is an infinity or a NaN of the program's own
    facts: list[str] = field(default_factory=list)
    suspicions: dict[Mark, Suspicion] = field(default_factory=dict)

    @property
    def core(self) -> str:
        """The core of its last turn."""
        return self.cores[0]

    @property
    def marks(self) -> list[str]:
        """Why it is suspect, as words for a program: unwritten, stale, overwritten, made_nan..."""
        return [mark.label for mark in sorted(self.suspicions)]

    @property
    def warnings(self) -> list[str]:
        """Why it is suspect, in sentences."""
        return [self.suspicions[mark].text for mark in sorted(self.suspicions)]

    @property
    def note(self) -> str:
        return "; ".join(self.warnings + self.facts)

    def to_dict(self) -> dict[str, Any]:
        return {
            "instruction": self.instruction,
            "core": self.core,
            "location": self.location.to_dict(),
            "note": self.note,
            "marks": self.marks,
            "count": self.count,
            "cores": self.cores,
        }

    def __str__(self) -> str:
        code, times = self.location.code, f" ×{self.count}" * (self.count > 1)
        code = code if len(code) <= _CODE_WIDTH else code[: _CODE_WIDTH - 3] + "..."
        lines = [
            f"{self.location.short}: {code}",
            f"    {self.instruction}{times} on {name_cores(self.cores, 2)}: {'; '.join(self.facts)}",
            *(f"    ! {warning}" for warning in self.warnings),
        ]
        return "\n  ".join(lines)


@dataclass(repr=False)
class Provenance:
    """The `steps` behind an `element`, last first. `remarks` are about the chain as a whole."""

    element: str
    value: str = ""
    steps: list[Step] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @property
    def suspects(self) -> list[Step]:
        """The marked steps, the most suspect first. Among equals the earliest leads, as causes do."""
        return sorted(
            (step for step in reversed(self.steps) if step.suspicions), key=lambda s: min(s.suspicions)
        )

    @property
    def locations(self) -> tuple[Location, ...]:
        """The chain's lines: the suspects with the lines that share the blame, and then the rest."""
        lines: list[Location] = []
        for step in self.suspects:
            lines += [step.location, *step.suspicions[min(step.suspicions)].others]
        first: dict[str, Location] = {}
        for at in lines + [step.location for step in self.steps]:
            first.setdefault(str(at), at)
        return tuple(first.values())

    def to_list(self) -> list[dict[str, Any]]:
        """What the JSON key `provenance` holds."""
        return [step.to_dict() for step in self.steps]

    def __str__(self) -> str:
        title = f"{self.element} = {self.value}" if self.value else self.element
        lines = [title + " comes from, last first:" * bool(self.steps)]
        # A long chain keeps its suspects and its two ends.
        ends = [step for pair in zip(self.steps, reversed(self.steps), strict=True) for step in pair]
        shown = list(dict.fromkeys(map(id, self.suspects + ends)))[:_MOST_SHOWN]
        hidden = 0
        for step in self.steps:
            if id(step) in shown:
                lines += [f"... {hidden} more (the JSON has all)"] * bool(hidden) + [str(step)]
            hidden = 0 if id(step) in shown else hidden + 1
        return "\n  ".join(lines + self.remarks)

    def __repr__(self) -> str:
        return str(self)
