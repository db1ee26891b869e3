"""Turns a kernel's calls into priced operations, and refuses those that no core could run."""

import sys
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

from ascend_sim.common import limits
from ascend_sim.common.diagnostics import Diagnostic, Findings
from ascend_sim.common.errors import KernelError, UsageError
from ascend_sim.common.sites import Site, SiteTable
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import ALIGNMENT, PIPES, CoreKind, Pipe, Space
from ascend_sim.instructions.base import Instruction, Op, illegal
from ascend_sim.instructions.costs import Tariff
from ascend_sim.layout.region import Region

_MOST_REMEMBERED = 20_000


def remember(cache: dict[Hashable, Any], key: Hashable, value: Any) -> None:
    if len(cache) >= _MOST_REMEMBERED:
        cache.clear()
    cache[key] = value


class IssueContext:
    """What the cores of one launch share while they issue."""

    def __init__(self, soc: Soc, entry: CodeType, is_mixed: bool, has_values: bool) -> None:
        self.has_values = has_values
        self.soc = soc
        self.is_mixed = is_mixed
        self.sites = SiteTable(entry)
        self.tariff = Tariff(soc)
        self.findings = Findings()
        self.routines: dict[Hashable, dict[Hashable, tuple[list[Op], int]]] = {}
        self.stateless: dict[Hashable, Op] = {}
        self.vector_forms: dict[Hashable, Op] = {}
        self.calls_left = limits.ISSUES.value
        self.most_buffered = limits.BUFFERED.value


@dataclass(slots=True)
class Batch:
    """What a core has issued since its last await."""

    ops: list[Op] = field(default_factory=list)
    instructions: int = 0


class Pending:
    """The result of a call that must be awaited."""

    __slots__ = ("_issuer", "_result", "site")

    def __init__(self, issuer: "Issuer", site: Site, result: Callable[[], Any] | None = None) -> None:
        self._issuer = issuer
        self._result = result
        self.site = site
        issuer._unawaited = self

    def __await__(self) -> Generator["Pending", None, Any]:
        self._issuer._unawaited = None
        yield self
        return self._result() if self._result else None


class MissingAwaitError(KernelError):
    def __init__(self, site: Site) -> None:
        super().__init__("missing_await", "this call must be awaited", "put `await` before it")
        self.site = site


class ValuesNeededError(UsageError):
    """Control flow may depend on a scalar read, so even the timing needs the data."""


class Issuer:
    """The base of the instruction families, which together make a core's interface."""

    def __init__(self, context: IssueContext, kind: CoreKind, name: str) -> None:
        self.soc = context.soc
        self._context = context
        self._kind = kind
        self._name = name
        self._batch = Batch()
        self._unawaited: Pending | None = None
        self._atomic = ""
        self._hf32 = False

    def advance(self) -> Pending:
        """Await this in a long loop, to let the simulator run what was issued. It takes no cycles."""
        return Pending(self, self._site())

    def routine(self, function: Callable[..., None], *fixed: Hashable) -> Callable[..., None]:
        """Return a fast form of `lambda *args: function(core, *fixed, *args)`.

        What the function issues is recorded once for each set of arguments and issued again from
        the record, on any core. So it must depend on its arguments alone, and only issue.
        """
        recordings = self._context.routines.setdefault((function, self._kind, fixed), {})

        def call(*args: Hashable) -> None:
            key = (self._site(), self._atomic, self._hf32, args)
            batch = self._batch
            if (recording := recordings.get(key)) is not None:
                batch.ops += recording[0]
                batch.instructions += recording[1]
                return
            first, before = len(batch.ops), batch.instructions
            function(self, *fixed, *args)
            remember(recordings, key, (batch.ops[first:], batch.instructions - before))

        return call

    def _site(self) -> Site:
        """Where the kernel is. Every issuing call comes through here once."""
        if self._unawaited is not None:
            raise MissingAwaitError(self._unawaited.site)
        context = self._context
        context.calls_left -= 1
        if context.calls_left < 0:
            raise KernelError("limit", f"the kernel went past {limits.ISSUES}", "check that its loops end")
        if len(self._batch.ops) > context.most_buffered:
            remedy = "check that the loop ends; if so, put `await core.advance()` in it"
            raise KernelError("limit", f"the kernel went past {limits.BUFFERED}", remedy)
        return context.sites.at(sys._getframe(2))

    def _issue(self, instruction: Instruction) -> Op:
        return self._append(self._checked(instruction, self._site()))

    def _append(self, op: Op) -> Op:
        self._batch.ops.append(op)
        self._batch.instructions += op.instruction.count
        return op

    def _issue_stateless(self, make: Callable[..., Instruction], *args: Hashable) -> Op:
        """Issue `make(*args)`, which is built only once a line: flags are most of all instructions."""
        site = self._site()
        key = (site, make, args, self._kind)
        op = self._context.stateless.get(key)
        if op is None:
            op = self._context.stateless[key] = self._checked(make(*args), site)
        return self._append(op)

    def _checked(self, instruction: Instruction, site: Site) -> Op:
        self._require_pipe(instruction.pipe, instruction.name)
        for touched in instruction.reads + instruction.writes:
            self._check_bytes(touched, instruction.needs_alignment, site)
        op = Op(instruction, site, self._context.tariff)
        op.slots = min(op.slots, self.soc.sync.queue_depth)
        return op

    def _require_pipe(self, pipe: Pipe, what: str) -> None:
        require_pipe(self._kind, pipe, what)

    def _check_bytes(self, bytes_: Region, aligned: bool, site: Site) -> None:
        allocation = bytes_.allocation
        if aligned and bytes_.start % ALIGNMENT[allocation.space]:
            raise misaligned(allocation.space, bytes_.start, ALIGNMENT[allocation.space])
        if allocation.start <= bytes_.start and bytes_.end <= allocation.start + allocation.size:
            return
        in_gm = allocation.space is Space.GM
        require_inside(bytes_, allocation.size if in_gm else self.soc.capacity(allocation.space))
        self._context.findings.add(
            Diagnostic(
                "out_of_bounds",
                f"{bytes_} run outside their allocation, which is bytes "
                f"{allocation.start}..{allocation.start + allocation.size}",
                (site.location, allocation.site.location),
                "allocate more, or touch less",
                severity="warning",
                buffer=str(allocation),
                byte_range=(bytes_.start, bytes_.end),
                cores=[self._name],
            )
        )


def require_pipe(kind: CoreKind, pipe: Pipe, what: str) -> None:
    if pipe not in PIPES[kind]:
        core = "a cube" if kind is CoreKind.AIC else "a vector"
        raise illegal(
            f"{what} needs pipe {pipe}, and {core} core has only {', '.join(map(str, PIPES[kind]))}"
        )


def require_inside(bytes_: Region, capacity: int) -> None:
    if bytes_.start < 0:
        problem = f"{bytes_} begin {-bytes_.start} bytes before the start"
    elif bytes_.end > capacity:
        problem = (
            f"{bytes_} ({bytes_.size} bytes needed) go {bytes_.end - capacity} bytes "
            f"past the {capacity} that {bytes_.allocation} has"
        )
    else:
        return
    remedy = "check the offset and the extent; a last tile may need clipping"
    raise KernelError("out_of_bounds", problem, remedy, str(bytes_.allocation), (bytes_.start, bytes_.end))


def misaligned(space: Space, address: int, alignment: int) -> KernelError:
    return KernelError(
        "alignment",
        f"an operand starts at {space} offset {address}, which is not a multiple of {alignment} bytes",
        f"start it on a {alignment} B boundary",
        str(space),
    )
