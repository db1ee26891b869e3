"""Turns instructions into ops, and refuses those that this core could not run."""

import sys
from collections.abc import Callable, Generator, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, NamedTuple

from ascend_sim.common import limits
from ascend_sim.common.diagnostics import Diagnostic, Findings
from ascend_sim.common.errors import KernelError, UsageError
from ascend_sim.common.sites import Site, SiteTable
from ascend_sim.hardware.architecture import Architecture
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.instructions.base import Concern, Instruction
from ascend_sim.instructions.costs import Charge, Tariff
from ascend_sim.instructions.moving import Movable, Placements, split_addresses
from ascend_sim.instructions.overruns import clipped_load, is_missing, judge_overrun
from ascend_sim.instructions.registers import Register, Registers, Value, WriteRegister
from ascend_sim.instructions.rules import WrongCoreError, illegal, misaligned, require_inside
from ascend_sim.instructions.template import Extent, Op, Template
from ascend_sim.layout.memory import HostData
from ascend_sim.layout.region import region
from ascend_sim.layout.tensor import Tensor

_MOST_REMEMBERED = 4_000
_MOST_OPS_IN_ROUTINES = 4_000_000


def remember(cache: dict[Any, Any], key: Hashable, value: Any) -> None:
    """Add to a cache that is emptied when full."""
    if len(cache) >= _MOST_REMEMBERED:
        cache.clear()
    cache[key] = value


class Recording(NamedTuple):
    """What a call or a routine did, given its arguments and the registers before it."""

    ops: list[Op]
    instructions: int
    registers: Registers


class _Routine(NamedTuple):
    """As a Recording, for ops that may follow tiles of GM to other addresses."""

    ops: Movable
    instructions: int
    registers: Registers
    inner_calls: int  # what a replay counts against the limit on calls, beside its own


class IssueContext:
    """What the cores of one launch share while they issue."""

    def __init__(
        self,
        soc: Soc,
        architecture: Architecture,
        is_mixed: bool,
        has_values: bool,
        vectors_per_block: int | None,
    ) -> None:
        self.soc = soc
        self.architecture = architecture
        self.is_mixed = is_mixed
        self.vectors_per_block = (vectors_per_block or architecture.vectors_per_cube) if is_mixed else 1
        self.has_values = has_values
        self.host_data: HostData = {}
        self.sites = SiteTable()
        self.tariff = Tariff(soc)
        self.findings = Findings()
        self.printed: list[Callable[[], str]] = []  # a dump's text is known only once it has run
        self.bank_conflicts: dict[Charge, Op] = {}
        self.first_registers = Registers()
        self.templates: dict[CoreKind, dict[Hashable, Template]] = {kind: {} for kind in CoreKind}
        self.calls: dict[CoreKind, dict[Hashable, Recording]] = {kind: {} for kind in CoreKind}
        self.register_writes: dict[CoreKind, dict[Hashable, Op]] = {kind: {} for kind in CoreKind}
        self.routines: dict[Hashable, dict[Hashable, _Routine]] = {}
        self.ops_in_routines = 0
        self.placements = Placements()
        self.cross_core_flags: dict[Hashable, int] = {}  # by the name that the kernel knows each by
        self.calls_left = limits.ISSUES.value
        self.most_buffered = limits.BUFFERED.value

    def make_room_for_routine(self, ops: int) -> None:
        """Routines can be long, so they are limited by their ops as well as by their number."""
        self.ops_in_routines += ops
        if self.ops_in_routines > _MOST_OPS_IN_ROUTINES:
            self.ops_in_routines = ops
            for records in self.routines.values():
                records.clear()


@dataclass(slots=True)
class Batch:
    """What a core has issued since its last await."""

    ops: list[Op] = field(default_factory=list)
    instructions: int = 0
    has_result: bool = False  # the core cannot go on until the engine has run it


class Pending:
    """The result of a call that must be awaited."""

    __slots__ = ("_issuer", "result", "site")

    def __init__(self, issuer: "Issuer", site: Site, result: Callable[[], Any] | None = None) -> None:
        self._issuer = issuer
        self.result = result
        self.site = site
        issuer._unawaited = self
        issuer._batch.has_result |= result is not None

    def __await__(self) -> Generator["Pending", None, Any]:
        self._issuer._unawaited = None
        yield self
        return self.result() if self.result else None


class MissingAwaitError(KernelError):
    def __init__(self, site: Site) -> None:
        super().__init__("missing_await", "this call must be awaited", "put `await` before it")
        self.site = site


class ValuesNeededError(UsageError):
    """Control flow may depend on a scalar read, so even the timing needs the data."""


class Issuer:
    """The base of the families of calls, which together make a core's interface."""

    # Every call reads these, and slots are quicker than the large dict that the families give a core.
    __slots__ = ("__dict__", "_batch", "_calling", "_calls", "_context", "_registers", "_unawaited")

    def __init__(self, context: IssueContext, kind: CoreKind, name: str) -> None:
        self.soc = context.soc
        self._context = context
        self._kind = kind
        self._name = name
        self._batch = Batch()
        self._registers = context.first_registers
        self._templates = context.templates[kind]
        self._calls = context.calls[kind]
        self._writes = context.register_writes[kind]
        self._calling: Site | None = None  # the line of the call that is being lowered
        self._unawaited: Pending | None = None
        # These count what keeps a recording from serving every core, and from serving at all.
        self._identity_reads = 0
        self._side_effects = 0
        self._warnings = 0
        self._is_working = False  # inside a call that should touch its destination
        self._routine_calls = 0  # without those inside routines that have returned

    def advance(self) -> Pending:
        """Await this in a long loop, to let the simulator run what was issued. It takes no cycles."""
        return Pending(self, self._site())

    def routine(
        self, function: Callable[..., None], *fixed: Hashable, any_address: bool = False
    ) -> Callable[..., None]:
        """Return a fast form of `lambda *args: function(core, *fixed, *args)`.

        What the function issues is recorded, and issued again from the record on any core while its
        arguments and the variables that it reads are the same. It changes no result.

        With `any_address`, one record also serves GM tensors that differ only in where they start.
        """
        if not (isinstance(function, FunctionType) and function.__module__.startswith("ascend_sim.")):
            from ascend_sim.instructions.user_routines import user_routine

            return user_routine(self, function, fixed, any_address)
        # The building blocks' functions depend on their arguments alone, and look at no address.
        context = self._context
        shared = context.routines.setdefault((function, self._kind, fixed, any_address), {})
        mine = self._name  # marks the keys of records that depend on which core this is

        def call(*args: Hashable) -> None:
            rest, tiles = split_addresses(args) if any_address else (args, [])
            key, batch = (self._site(), self._registers, *rest), self._batch
            self._routine_calls += 1
            known = shared.get(key)
            if known is None and (known := shared.get((mine, key))) is not None:
                self._identity_reads += 1
            if known is None or not known.ops.issue(tiles, batch.ops):
                record(key, args, tiles, rest)
                return
            context.calls_left -= known.inner_calls
            batch.instructions += known.instructions
            self._registers = known.registers

        def record(key: Hashable, args: tuple[Hashable, ...], tiles: list[Tensor], rest: Any) -> None:
            batch = self._batch
            first, instructions, calls = len(batch.ops), batch.instructions, self._routine_calls
            identity_reads, side_effects = self._identity_reads, self._side_effects
            function(self, *fixed, *args)
            # A replay at any address can stand for a long loop, so it counts as the routines inside it.
            inner_calls = self._routine_calls - calls if any_address else 0
            self._routine_calls = calls
            if side_effects == self._side_effects:
                context.make_room_for_routine(len(batch.ops) - first)
                ops = Movable(batch.ops[first:], tiles, (*fixed, *rest), context.placements)
                routine = _Routine(ops, batch.instructions - instructions, self._registers, inner_calls)
                remember(shared, key if identity_reads == self._identity_reads else (mine, key), routine)

        return call

    @contextmanager
    def raw_pointers(self) -> Iterator[None]:
        """Calls in this block stand for intrinsics on raw pointers: they get no automatic synchronisation.

        The mark stays with their source lines. Do not await inside the block.
        """
        ops = self._batch.ops
        first = len(ops)
        yield
        for op in ops[first:]:
            op.template.on_raw_pointers = True

    def _site(self) -> Site:
        """Where the kernel is. Every call comes through here once."""
        if self._calling is not None:
            return self._calling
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

    def _issue(self, instruction: Instruction, *tensors: Tensor, immediates: tuple[Any, ...] = ()) -> Op:
        """`tensors` give its operands' addresses. `immediates` are values that only its effect needs."""
        site = self._calling or self._site()
        addresses = [tensor.address for tensor in tensors]
        key = (instruction, instruction.placement(addresses), site)
        template = self._templates.get(key)
        if template is None:
            self._require_pipe(instruction.pipe, instruction.name)
            template = Template(instruction, key[1], site, self._context.tariff, self._context.architecture)
            remember(self._templates, key, template)
            if template.bank_conflict:
                example = Op(template, tensors, ())
                self._context.bank_conflicts.setdefault(example.work, example)
        assert len(tensors) == len(template.extents)
        return self._issue_at(template, tensors, immediates)

    def _issue_at(self, template: Template, tensors: tuple[Tensor, ...], immediates: tuple[Any, ...]) -> Op:
        """Issue a template at the addresses of these tensors."""
        for place, tensor in enumerate(tensors):
            allocation = tensor.allocation
            space, alignment, start, end = extent = template.extents[place]
            address = tensor.address if tensor.coord else tensor.base
            offset = address - allocation.start
            if (
                allocation.space is not space
                or address % alignment
                or offset + start < 0
                or offset + end > allocation.size
            ):
                self._refuse_or_warn(template, tensor, extent)
                if space is Space.GM and is_missing(allocation, offset + start, offset + end):
                    self._side_effects += 1  # the clipped load is good for this address alone
                    template, clipped = clipped_load(template, place, tensor)
                    tensors = (*tensors[:place], clipped, *tensors[place + 1 :])
        for place in template.written_in_gm:
            self._context.host_data.pop(tensors[place].allocation, None)
        op = Op(template, tensors, immediates)
        batch = self._batch
        batch.ops.append(op)
        batch.instructions += template.count
        return op

    def _read_register(self, register: Register[Value]) -> Value:
        return self._registers[register]

    def _write_register(self, register: Register[Value], value: Value, is_incidental: bool = False) -> None:
        key = (register, value, is_incidental, self._calling or self._site())
        op = self._writes.get(key)
        if op is None:
            self._require_pipe(register.pipe, f"the {register.name} register")
            remember(self._writes, key, self._issue(WriteRegister(register, value, is_incidental)))
        else:
            self._batch.ops.append(op)
            self._batch.instructions += op.template.count
        self._registers = self._registers.with_value(register, value)

    def _pending(self, result: Callable[[], Any] | None = None) -> Pending:
        """For a call to return, if the kernel must stop until the scalar unit has run what was issued."""
        return Pending(self, self._site(), result)

    def _require_values(self) -> None:
        if not self._context.has_values:
            raise ValuesNeededError("this kernel reads values, so it cannot run on a timing-only device")

    def _warn(self, kind: str, message: str, remedy: str = "") -> None:
        """For what the chip does without complaint, though a user would not expect it."""
        where = (self._site().location,)
        self._warnings += 1
        self._context.findings.add(Diagnostic(kind, message, where, remedy, "warning", cores=[self._name]))

    def _report(self, concern: Concern | None) -> None:
        if concern:
            self._context.findings.add(concern.diagnostic(self._name, self._site().location))

    def _require_pipe(self, pipe: Pipe, what: str) -> None:
        pipes = self._context.architecture.pipes[self._kind]
        if pipe not in pipes:
            core = "a cube" if self._kind is CoreKind.AIC else "a vector"
            raise WrongCoreError(
                f"{what} needs pipe {pipe}, and {core} core has only {', '.join(map(str, pipes))}"
            )

    def _require_reachable(self, *tensors: Tensor) -> None:
        own = self._context.architecture.spaces[self._kind]
        for tensor in tensors:
            space = tensor.allocation.space
            if space not in own and space is not Space.GM:
                raise WrongCoreError(f"{space} belongs to the other kind of core", "pass the data through GM")

    def _refuse_or_warn(self, template: Template, tensor: Tensor, extent: Extent) -> None:
        instruction, allocation, address = template.for_engine[0], tensor.allocation, tensor.address
        if allocation.space is not extent.space:
            raise illegal(f"{instruction.name} needs this operand in {extent.space}, and it is {tensor!r}")
        if address % extent.alignment:
            raise misaligned(allocation.space, address, extent.alignment)
        touched = region(allocation, address + extent.start, extent.end - extent.start)
        if allocation.space is Space.GM:
            if found := judge_overrun(template, touched, self._name, self._site().location):
                self._context.findings.add(found)
            return
        require_inside(touched, self.soc.capacity(allocation.space))
        if not any(operand.read or operand.written for operand in instruction.footprint()):
            return  # its mask is empty, so its address need only exist
        self._context.findings.add(
            Diagnostic(
                "out_of_bounds",
                f"{touched} run outside their allocation, which is bytes "
                f"{allocation.start}..{allocation.start + allocation.size}",
                (self._site().location, allocation.site.location),
                "allocate more, or touch less",
                severity="warning",
                buffer=str(allocation),
                byte_range=(touched.start, touched.end),
                cores=[self._name],
            )
        )
