"""The interface that lowerings use: it turns instructions into ops, and refuses what a core cannot run."""

import sys
from collections.abc import Callable, Generator, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from ascend_sim.common import limits
from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.common.errors import KernelError, UsageError
from ascend_sim.common.sites import Site
from ascend_sim.hardware.units import CoreKind, Peer, Pipe, Space
from ascend_sim.instructions.base import Concern, Instruction
from ascend_sim.instructions.context import IssueContext
from ascend_sim.instructions.op import Op, Operands
from ascend_sim.instructions.overruns import clipped_load, is_missing, judge_overrun
from ascend_sim.instructions.registers import Register, Value, WriteRegister
from ascend_sim.instructions.rules import WrongCoreError, illegal, misaligned, require_inside
from ascend_sim.instructions.template import Extent, Template
from ascend_sim.instructions.trace_cache import Recorder
from ascend_sim.layout.region import Allocation, region
from ascend_sim.layout.tensor import Tensor

State = TypeVar("State")


class Pending:
    """The result of a call that must be awaited."""

    __slots__ = ("_issuer", "result", "site")

    def __init__(self, issuer: "Issuer", site: Site, result: Callable[[], Any] | None) -> None:
        self._issuer = issuer
        self.result = result
        self.site = site

    def __await__(self) -> Generator["Pending", None, Any]:
        self._issuer.unawaited = None
        yield self
        return self.result() if self.result else None


class MissingAwaitError(KernelError):
    def __init__(self, site: Site) -> None:
        super().__init__("missing_await", "this call must be awaited", "put `await` before it")
        self.site = site


class ValuesNeededError(UsageError):
    """Control flow may depend on a scalar read, so even the timing needs the data."""


class Issuer(Recorder):
    """One core, as a lowering sees it.

    What a call issues is recorded, and replayed for equal arguments and registers on any core of its kind.
    So a lowering that reads or changes anything else must say `do_not_record`.
    """

    block_num: int
    sub_block_num: int  # how many cores of its kind a block has

    def __init__(self, context: IssueContext, kind: CoreKind, name: str) -> None:
        super().__init__(context.caches[kind], context.first_registers)
        self.soc = context.soc
        self.context = context
        self.kind = kind
        self.name = name
        self.calling: Site | None = None  # the line of the call that is being lowered
        self.unawaited: Pending | None = None
        self.warnings = 0
        self.is_in_call_with_dst = False
        self.routine_calls = 0  # without those inside routines that have returned
        self._states: dict[type, Any] = {}
        self._destructors: list[tuple[Site, Callable[[], None]]] = []

    def emit(self, instruction: Instruction, *tensors: Tensor, immediates: tuple[Any, ...] = ()) -> Op:
        """Issue an instruction at its tensors' addresses. `immediates` are values for its effect alone."""
        site = self.calling or self.site()
        placement = instruction.placement([tensor.address for tensor in tensors])
        key = (instruction, placement, site)
        template = self.trace_cache.templates.get(key)
        if template is None:
            self.require_pipe(instruction.pipe, instruction.name)
            self.require_reachable(*tensors)  # both kinds of core have pipes for copies
            template = Template(instruction, placement, site, self.context.costs, self.context.architecture)
            if site.call:
                template.name += f" in {site.call}"
            self.trace_cache.keep_template(key, template)
            if template.bank_conflict:
                self.context.bank_conflicts.setdefault(template.work, Op(Operands(template, tensors), ()))
        op = Op(self._placed(template, tensors) if tensors else Operands(template, ()), immediates)
        batch = self.batch
        batch.ops.append(op)
        batch.instructions += template.count
        return op

    def in_peer(self, tensor: Tensor, owner: Peer) -> Tensor:
        """The same addresses in the memory of another core of this block, as an operand for `emit`."""
        context, space = self.context, tensor.allocation.space
        kind = CoreKind.AIC if owner is Peer.CUBE else CoreKind.AIV
        if kind is self.kind or space not in context.architecture.peer_spaces.get(self.kind, ()):
            raise WrongCoreError(f"{self.name} cannot reach the {space} of another core")
        if not context.is_mixed:
            problem = f"{space} belongs to the other kind of core, and this launch has none"
            raise illegal(problem, "make it a mixed kernel")
        if owner > context.vectors_per_block:
            raise illegal(f"this launch has one vector core in a block, so there is no second {space}")
        key = (tensor.allocation, owner)
        if key not in context.in_peers:
            context.in_peers[key] = replace(tensor.allocation, owner=owner)
        return replace(tensor, allocation=context.in_peers[key])

    def register(self, register: Register[Value]) -> Value:
        """Its value once all that is issued has run."""
        return self.registers[register]

    def set_register(self, register: Register[Value], value: Value, is_incidental: bool = False) -> None:
        """Issue the instruction that writes one of the chip's registers."""
        self.require_pipe(register.pipe, f"the {register.name} register")
        self.emit(WriteRegister(register, value, is_incidental))
        self.registers = self.registers.with_value(register, value)

    def note(self, register: Register[Value], value: Value) -> None:
        """Keep state that later lowerings go by, and that the chip has no register for. It issues nothing."""
        self.registers = self.registers.with_value(register, value)

    def state(self, kind: type[State]) -> State:
        """This core's one instance of a class, made on first use. The trace cache does not see it."""
        if kind not in self._states:
            self._states[kind] = kind()
        return self._states[kind]

    @property
    def block_idx(self) -> int:
        """Its number among the cores of its kind."""
        raise NotImplementedError

    def set_aside(self, space: Space, offset: int, size: int, is_exclusive: bool) -> Allocation:
        """Mark bytes as allocated. Those that are exclusive must be given back with `give_back`."""
        raise NotImplementedError

    def give_back(self, allocation: Allocation) -> None:
        """Undo `set_aside`."""
        raise NotImplementedError

    def allocations(self, space: Space) -> list[Allocation]:
        """All that the launch has made so far in one of this core's memories. They may overlap."""
        raise NotImplementedError

    def at_exit(self, site: Site, destructor: Callable[[], None]) -> None:
        """Note what C++ would run as an object that was made at `site` goes out of scope."""
        self._destructors.append((site, destructor))

    def site(self) -> Site:
        """Where the kernel is. Every call comes through here once."""
        if self.calling is not None:
            return self.calling
        if self.unawaited is not None:
            raise MissingAwaitError(self.unawaited.site)
        context = self.context
        context.calls_left -= 1
        if context.calls_left < 0:
            raise KernelError("limit", f"the kernel went past {limits.ISSUES}", "check that its loops end")
        if len(self.batch.ops) > context.most_buffered:
            remedy = "check that the loop ends; if so, put `await core.advance()` in it"
            raise KernelError("limit", f"the kernel went past {limits.BUFFERED}", remedy)
        return context.sites.at(sys._getframe(2))

    @contextmanager
    def at(self, site: Site) -> Iterator[None]:
        """Inside this block, all that is issued belongs to that line."""
        outer, self.calling = self.calling, site
        try:
            yield
        finally:
            self.calling = outer

    def warn(self, kind: str, message: str, remedy: str = "") -> None:
        """For what the chip does without complaint, though a user would not expect it."""
        self.warnings += 1
        self.find(Diagnostic(kind, message, (self.site().location,), remedy, "warning", cores=[self.name]))

    def report(self, concern: Concern | None) -> None:
        """For a fault in UB that does not stop the core, if there is one."""
        if concern:
            self.find(concern.diagnostic(self.name, self.site().location))

    def find(self, found: Diagnostic, variant: Hashable = None) -> None:
        """Add to the launch's diagnostics. Each occurrence is counted, so the call is not replayed."""
        self.do_not_record()
        if self.calling is not None and (call := self.calling.call) not in found.message:
            found.message = f"in {call}: {found.message}"
        self.context.findings.add(found, variant)

    def pending(self, result: Callable[[], Any] | None = None) -> Pending:
        """For a call to return, if the kernel must stop until the scalar unit has run what was issued."""
        self.unawaited = Pending(self, self.site(), result)
        return self.unawaited

    def require_values(self) -> None:
        """Refuse to go on without the data."""
        if not self.context.has_values:
            raise ValuesNeededError("this kernel reads values, so it cannot run on a timing-only device")

    def require_pipe(self, pipe: Pipe, what: str) -> None:
        """Refuse `what` on a core that lacks the pipe."""
        pipes = self.context.architecture.pipes[self.kind]
        if pipe not in pipes:
            core = "a cube" if self.kind is CoreKind.AIC else "a vector"
            raise WrongCoreError(
                f"{what} needs pipe {pipe}, and {core} core has only {', '.join(map(str, pipes))}"
            )

    def require_reachable(self, *tensors: Tensor) -> None:
        """Refuse tensors in the memories of the other kind of core, unless `in_peer` gave them."""
        spaces = self.context.architecture.spaces
        for tensor in (each for each in tensors if each.allocation.owner is None):
            space = tensor.allocation.space
            if space not in spaces[self.kind] and any(space in others for others in spaces.values()):
                raise WrongCoreError(f"{space} belongs to the other kind of core", "pass the data through GM")

    def leave(self) -> None:
        """Run the destructors, as a Python kernel has returned."""
        while self._destructors:
            self.calling, destructor = self._destructors.pop()
            destructor()
        self.calling = None

    def _placed(self, template: Template, tensors: tuple[Tensor, ...]) -> Operands:
        """Hold each tensor to its operand's memory, alignment and bounds."""
        assert len(tensors) == len(template.extents)
        for place, tensor in enumerate(tensors):
            allocation = tensor.allocation
            space, alignment, start, end = extent = template.extents[place]
            address = tensor.address
            offset = address - allocation.start
            if (
                allocation.space is not space
                or address % alignment
                or offset + start < 0
                or offset + end > allocation.size
            ):
                self._refuse_or_warn(template, tensor, extent)
                if space is Space.GM:
                    self.do_not_record()  # the verdict on an overrun is for this address alone
                if space is Space.GM and is_missing(allocation, offset + start, offset + end):
                    template, clipped = clipped_load(template, place, tensor)
                    tensors = (*tensors[:place], clipped, *tensors[place + 1 :])
        for place in template.written_in_gm:
            self.context.host_data.pop(tensors[place].allocation, None)
        return Operands(template, tensors)

    def _refuse_or_warn(self, template: Template, tensor: Tensor, extent: Extent) -> None:
        instruction, allocation, address = template.instruction, tensor.allocation, tensor.address
        if allocation.space is not extent.space:
            raise illegal(f"{instruction.name} needs this operand in {extent.space}, and it is {tensor!r}")
        if address % extent.alignment:
            raise misaligned(allocation.space, address, extent.alignment)
        touched = region(allocation, address + extent.start, extent.end - extent.start)
        if allocation.space is Space.GM:
            if found := judge_overrun(template, touched, self.name, self.site().location):
                self.find(found)
            return
        require_inside(touched, self.soc.capacity(allocation.space))
        if not any(operand.read or operand.written for operand in instruction.footprint()):
            return  # its mask is empty, so its address need only exist
        self.find(
            Diagnostic(
                "out_of_bounds",
                f"{touched} run outside their allocation, which is bytes "
                f"{allocation.start}..{allocation.start + allocation.size}",
                (self.site().location, allocation.site.location),
                "allocate more, or touch less",
                severity="warning",
                buffer=str(allocation),
                byte_range=(touched.start, touched.end),
                cores=[self.name],
            )
        )
