"""The nouns of a sweep. An entry is a variant of one problem, with a setting that a search chose for it."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from ascend_sim.arch import generation_of
from ascend_sim.blocks.scheduler.swizzle import GemmIdentityBlockSwizzle
from ascend_sim.blocks.tile.shape import GemmShape
from ascend_sim.cpp.program import Program, Words
from ascend_sim.hardware.soc import Soc
from ascend_sim.jobs.job import Job
from ascend_sim.operators.words import Settings

Labels = dict[str, Any]


@dataclass(eq=False)
class Problem:
    """A shape, with its types and its chip. Only the candidates for one problem are rivals."""

    labels: Labels  # what tells it from the sweep's other problems
    name: str = ""
    count: int = 1  # how often a model runs it

    def __str__(self) -> str:
        labels = ", ".join(f"{name} {value}" for name, value in self.labels.items())
        return f"{self.name} ({labels})" if self.name and labels else self.name or labels


@dataclass(frozen=True, eq=False)
class Variant:
    """One combination of the user's lists: everything but the tiling and the macros."""

    job: Job
    problem: Problem
    options: Labels  # the kernel's name, and each listed option that leaves the problem the same

    @property
    def is_program(self) -> bool:
        return issubclass(self.job.kernel, Program)

    @property
    def is_cpp(self) -> bool:
        """A program or an operator. Each of its candidates is other code, and may give other results."""
        return self.job.kernel.is_cpp

    @property
    def labels(self) -> Labels:
        return {"kernel": self.options["kernel"]} | self.problem.labels | self.options


class Tiling(NamedTuple):
    """What a search chooses for a matmul kernel, under the names of its options."""

    l1_tile: GemmShape
    l0_tile: GemmShape
    swizzle: GemmIdentityBlockSwizzle

    def as_catlass(self, soc: Soc) -> str:
        spelled = generation_of(soc).catlass_tile.format
        return (
            f"using L1TileShape = {spelled(*self.l1_tile)};\n"
            + f"using L0TileShape = {spelled(*self.l0_tile)};\n"
            + "using BlockScheduler = Gemm::Block::GemmIdentityBlockSwizzle"
            + f"<{self.swizzle.offset}, {self.swizzle.direction}>;"
        )


class Setting(NamedTuple):
    """A matmul kernel's tiling, or C++'s macros. Other kernels have one setting, with neither.

    Among an operator's macros are the varied fields of its tiling: those that its job replaces.
    """

    tiling: Tiling | None = None
    macros: tuple[tuple[str, str], ...] = ()

    @property
    def labels(self) -> Labels:
        tiling = self.tiling._asdict() if self.tiling else {}
        return {name: str(value) for name, value in tiling.items()} | {"macros": dict(self.macros)}

    @property
    def defines(self) -> list[str]:
        return [f"{name}={value}" for name, value in self.macros]

    def applied_to(self, job: Job) -> Job:
        changes: dict[str, Any] = self.tiling._asdict() if self.tiling else {}
        fields = job.arguments.get("tiling", {}) if job.kernel.is_cpp else {}
        if defines := [f"{name}={value}" for name, value in self.macros if name not in fields]:
            changes["define"] = Words((*job.arguments.get("define", ()), *defines))
        if fields:
            changes["tiling"] = Settings(fields | {name: x for name, x in self.macros if name in fields})
        return replace(job, arguments=job.arguments | changes)


class Choice(NamedTuple):
    """What a user would build once, and then run on any of the problems."""

    options: tuple[tuple[str, Any], ...]
    setting: Setting


@dataclass(eq=False)
class Entry:
    """A candidate. Its `result` is as the journal keeps it: a `time_us` and its parts, or a `reason`."""

    variant: Variant
    setting: Setting
    result: dict[str, Any] = field(default_factory=dict)

    @property
    def job(self) -> Job:
        return self.setting.applied_to(self.variant.job)

    @property
    def problem(self) -> Problem:
        return self.variant.problem

    @property
    def choice(self) -> Choice:
        return Choice(tuple(self.variant.options.items()), self.setting)

    @property
    def labels(self) -> Labels:
        return self.variant.labels | self.setting.labels

    @property
    def has_time(self) -> bool:
        return "time_us" in self.result

    @property
    def time_us(self) -> float:
        """Infinite for a candidate that failed."""
        return self.result.get("time_us", float("inf"))

    def describe(self, *, with_kernel: bool = True) -> str:
        """Its choice in a few words, without its problem."""
        options = dict(self.variant.options)
        kernel = [options.pop("kernel")] * with_kernel
        given = [f"{name}={value}" for name, value in options.items()]
        return " ".join([*kernel, *given, *map(str, self.setting.tiling or ()), *self.setting.defines])


class Search(Protocol):
    """Chooses which of a variant's settings to simulate. It counts them, not seconds, so a sweep repeats."""

    size: int  # of all that it could choose from
    budget: int
    usual_budget: int  # a smaller one is warned of
    times: dict[Setting, float]  # its caller fills this in; infinite for a setting that failed

    def next_batch(self) -> list[Setting]:
        """Settings that can be simulated side by side; none once the search is over."""
