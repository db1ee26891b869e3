"""A vector function as one instruction of PIPE_V, and the AR register that outlives it."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.arch.a2.selection.forms import all_of_ub, await_register, read_result
from ascend_sim.arch.a2.selection.results import KEPT_COUNT, WORD_BYTES
from ascend_sim.arch.a2.vector.mask import MASK
from ascend_sim.arch.ascend950.numerics.control import CONTROL
from ascend_sim.arch.ascend950.registers.operation import Form, Modes, Words
from ascend_sim.arch.ascend950.registers.plan import Plan, plan_of
from ascend_sim.arch.ascend950.registers.program import StepError, Structure, program_of
from ascend_sim.arch.ascend950.registers.scheduler import function_timing, with_conflict
from ascend_sim.arch.ascend950.table import call, enumeration
from ascend_sim.common.diagnostics import Diagnostic
from ascend_sim.common.sites import Site
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.base import Instruction, Timing
from ascend_sim.instructions.footprint import Bytes, Operand, reads, span, updates, writes
from ascend_sim.instructions.issuer import Issuer, Pending
from ascend_sim.layout.dtypes import bits_of, int64
from ascend_sim.layout.layout import packed
from ascend_sim.layout.region import Region, region
from ascend_sim.layout.tensor import Tensor

AR = KEPT_COUNT  # GatherMask counts in it too


class Trace(NamedTuple):
    """What a front end has noted of one run of a vector function."""

    structure: Structure
    words: Words
    site_of: Callable[[int], Site]  # the line of each of its sites
    sites: tuple[Site, ...] = ()  # all of those, if they are a user's own calls


class VectorFunction(Instruction):
    """Its operands are the plan's parts, all of UB, and AR. Its immediate has the steps' scalars."""

    plan: Plan
    inner_sites: tuple[Site, ...] = ()
    conflicts: tuple[str, ...] = ()  # its calls whose lanes meet in UB's banks, in words
    overruns: tuple[Region, ...] = ()

    name, pipe, follows_pointers = "VF", Pipe.V, True

    @property
    def has_stray_writes(self) -> bool:
        return self.plan.is_irregular

    @property
    def detail(self) -> str:
        return f"{self.plan.steps} register calls"

    def footprint(self) -> Sequence[Operand]:
        parts = [
            (writes if x.is_written else reads)(Space.UB, *x.spans, alignment=1) for x in self.plan.parts
        ]
        return *parts, reads(Space.UB), updates(Space.SPR, *[span(WORD_BYTES)] * self.plan.uses_ar)

    def timing(self, placement: Any) -> Timing:
        timing = function_timing(self.plan.stream)
        if not self.conflicts:
            return timing
        return with_conflict(timing, function_timing(self.plan.stream_without_conflicts), self.conflicts)

    def execute(self, *operands: Any) -> None:
        self.plan.evaluation.run(*operands[-3:])

    def spread(self, marks: Sequence[Bytes], operands: Sequence[Any]) -> None:
        ub, ar, scalars = operands[-3:]
        self.plan.evaluation.run(ub.copy(), ar.copy(), scalars, marks[-2])
        marks[-1][: WORD_BYTES * self.plan.uses_ar] = 0


def issue_function(core: Issuer, trace: Trace) -> None:
    core.require_pipe(Pipe.V, "a vector function")
    reads_mask = any(form.name == "move_mask" for form in trace.structure.forms)
    modes, words = Modes(core.register(CONTROL), core.register(MASK) * reads_mask), trace.words.copy()
    try:
        program = program_of(trace.structure, modes)
        words[program.has_free_scalar, 0] = 0
        plan = plan_of(program, words.tobytes(), core.soc.capacity(Space.UB))
    except StepError as error:
        error.fault.at = trace.site_of(error.site).location
        raise error.fault from None
    overruns = _overruns(core, plan, trace)
    for hazard in plan.hazards:
        lines = tuple(trace.site_of(site).location for site in reversed(hazard.sites))
        remedy = hazard.remedy
        if hazard.kind == "race" and overruns.keys() & hazard.sites:
            remedy = f"one of the two runs outside its allocation, so mend that first; or else {remedy}"
        found = Diagnostic(hazard.kind, hazard.message, lines, remedy, hazard.severity, (str(Pipe.V),))
        found.buffer, found.byte_range, found.cores = str(Space.UB), hazard.byte_range, [core.name]
        core.find(found)
    conflicts = tuple(
        f"the {trace.structure.forms[site].name} at {trace.site_of(site).location.short}"
        for site in plan.conflicts
    )
    ub = all_of_ub(core)
    parts = [
        Tensor(ub.allocation, x.dtype, packed(x.spans[-1].end * 8 // bits_of(x.dtype)), x.address)
        for x in plan.parts
    ]
    function = VectorFunction(plan, trace.sites, conflicts, tuple(overruns.values()))
    core.emit(function, *parts, ub, AR, immediates=(trace.words[:, 0].copy(),))


def _overruns(core: Issuer, plan: Plan, trace: Trace) -> dict[int, Region]:
    """By site. Each is warned of."""
    if plan in core.context.held_to_allocations:
        return {}
    allocations, overruns = core.allocations(Space.UB), {}
    for reach in plan.reaches:
        if not (own := reach.allocation_left(allocations)):
            continue
        start, end = int(reach.starts.min()), int(reach.ends.max())
        overruns[reach.site] = region(own, start, end - start)
        message = (
            f"a vector function {'stores' if reach.is_store else 'loads'} live lanes in UB bytes "
            f"{start}..{end}, which run outside their allocation, bytes {own.start}..{own.start + own.size}"
        )
        lines = trace.site_of(reach.site).location, own.site.location
        remedy = "check the mask's count, and that offsets and indices count elements; or allocate more"
        found = Diagnostic("out_of_bounds", message, lines, remedy, "warning", cores=[core.name])
        found.buffer, found.byte_range = str(Space.UB), (start, end)
        core.find(found)
    if not overruns:
        core.context.held_to_allocations.add(plan)
    return overruns


@enumeration()
class SpecialPurposeReg(Enum):
    """AR counts the bytes that unaligned stores have taken from squeezes."""

    AR = 74


@call("template <SpecialPurposeReg spr> int64_t GetSpr()", replays=False)
def get_spr(core: Issuer, *, spr: SpecialPurposeReg = SpecialPurposeReg.AR) -> Pending:
    """Read AR, once the vector functions before it have ended. Await it."""
    core.require_values()
    await_register(core)
    found = read_result(core, AR, int64)
    return core.pending(lambda: int(found[0][0]))


@call("template <SpecialPurposeReg spr> void ClearSpr()")
def clear_spr(core: Issuer, *, spr: SpecialPurposeReg = SpecialPurposeReg.AR) -> None:
    """Set AR to 0."""
    alone = Structure((Form("clear_ar"),), bytes(4))
    issue_function(core, Trace(alone, np.zeros((1, 3), np.uint64), lambda _: core.site()))
