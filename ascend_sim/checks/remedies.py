"""What would mend a race. An event is advised only where the launch gives no sign of a wrong address."""

from dataclasses import dataclass

from ascend_sim.checks.early_sets import EarlySet
from ascend_sim.checks.history import Access
from ascend_sim.checks.lifetimes import Lifetimes
from ascend_sim.checks.overlaps import overruns
from ascend_sim.common.sites import NO_SITE, Site
from ascend_sim.engine.tally import FlagTally
from ascend_sim.hardware.architecture import Architecture
from ascend_sim.hardware.units import HardEvent, Pipe, Space
from ascend_sim.layout.region import Allocation

Bytes = tuple[int, int]


@dataclass(frozen=True)
class Evidence:
    """What a finished launch showed, beyond the two accesses of a race."""

    architecture: Architecture
    lifetimes: Lifetimes
    flags: FlagTally
    read_in_gm: set[Allocation]

    def remedy(self, first: Access, second: Access, shared: Bytes, early: list[EarlySet]) -> str:
        """`first` is the earlier in program order, or the write."""
        order = self._order(first, second, early)
        if first.region.allocation.space is Space.GM or first.core is not second.core:
            return self._wrong_store(first, second) or order
        for access in (first, second):
            reached = (x for x in access.op.instruction.overruns if x.start < shared[1] and shared[0] < x.end)
            own = next(reached, access.region).allocation
            if overruns(own, *shared):
                return (
                    f"{access.op.name} at {access.op.site.location.short} runs outside its allocation, bytes "
                    f"{own.start}..{own.start + own.size}: mend its offset or extent, or allocate more"
                )
        is_lost_data = first.op.reads and first.region == second.region and first.is_write and second.is_write
        if is_lost_data and self.lifetimes.is_replaced_unread(first.op.site, second.op.site):
            return "nothing reads the first write before the second replaces it: check the second's address"
        if placements(first, second):
            return f"two tensors are placed over these bytes: move one; or, if the reuse is meant, {order}"
        return order

    def _wrong_store(self, first: Access, second: Access) -> str:
        """Plain stores that nothing in the launch reads, or that one line makes on several cores."""
        stores = (first, second)
        if any(not access.is_write or access.op.template.atomic for access in stores):
            return ""
        if first.op.site is not second.op.site:
            return ""
        if first.core is not second.core:
            return (
                "this line stores to the same bytes on both cores, and ordering would only choose which "
                "survives: check each core's offset and length, or add the parts atomically"
            )
        if first.region.allocation in self.read_in_gm:
            return ""
        if first.region == second.region:
            return "this line stores to the same bytes again, and nothing reads them: check its offset"
        return (
            "this line's stores overlap each other: check their offset and length; "
            f"or, if the later is meant to win, {self._missing_order(first, second)}"
        )

    def _order(self, first: Access, second: Access, early: list[EarlySet]) -> str:
        """A set that the later access does wait for may be misplaced, or be meant for something else."""
        missing = self._missing_order(first, second)
        if not early:
            return missing
        if first.core is second.core and early[0].is_wait_in_place:
            return f"{early[0]}; or, if that event guards other data, add one for these"
        return "; or else ".join([missing, *map(str, early)])

    def _missing_order(self, first: Access, second: Access) -> str:
        source, target = first.op.pipe, second.op.pipe
        if first.core is not second.core:
            return self._missing_flag(first, second)
        if source is target is Pipe.M:
            least = self.architecture.ordered_mmad_fractals
            return f"mmads into a small tile, under {least} fractals, need pipe_barrier(Pipe.M) between them"
        if source is target:
            return f"no pipe_barrier(Pipe.{source}) orders these"
        event = f"{source}_{target}"
        if event not in HardEvent.__members__:
            return (
                f"no event leads from {source} to {target}; go through another pipe, "
                "or use pipe_barrier(Pipe.ALL)"
            )
        note = f"; a barrier on {source} does not hold the scalar unit" if target is Pipe.S else ""
        where = f"the first ran on {source}, so the set must be on {source} too"
        return f"no {event} event orders these; {where}{note}"

    def _missing_flag(self, first: Access, second: Access) -> str:
        source, target = first.op.pipe, second.op.pipe
        pipes = source if source is target else f"{source} if the first comes first, else on {target},"
        remedy = f"no cross-core flag orders these: set one on {pipes} and wait for it on the other core"
        for done, late in ((first, second), (second, first)):
            if wait := self.flags.wait_elsewhere(done.core, late.core, late.op.pipe):
                return (
                    f"the wait at {wait.site.location.short} holds only {wait.pipe} on {late.core.name}: "
                    f"if it is meant for these bytes, make it wait on {late.op.pipe}; otherwise {remedy}"
                )
        for setter, waiter in ((first.core, second.core), (second.core, first.core)):
            for flag, lines in self.flags.lines_between(setter, waiter).items():
                if len(lines) > 1:
                    return (
                        f"{remedy}; {setter.name} sets flag {max(flag, ~flag)} at {' and '.join(lines)}, "
                        "so check that no other phase shares its id"
                    )
        return remedy


def placements(first: Access, second: Access) -> list[Site]:
    """The lines that placed the two tensors, if they are different ones."""
    one, other = first.region.allocation, second.region.allocation
    if one.owner is not None or other.owner is not None:  # each core places the tensor for itself
        return []
    return [] if one is other or NO_SITE in (one.site, other.site) else [one.site, other.site]
