"""Faults in the use of a queue's tensors: used after their free, or never freed."""

from collections import defaultdict

from ascend_sim.common.diagnostics import Diagnostic, Findings
from ascend_sim.engine.observer import CoreId, Observer
from ascend_sim.engine.stamps import Stamp
from ascend_sim.instructions.leases import Lease, LeaseChange
from ascend_sim.instructions.template import Op
from ascend_sim.layout.region import Allocation


class QueueCheck(Observer):
    """It goes by addresses, since a C++ program's tensors do not say which buffer they came from."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        # For each core, the buffers in that state, each with the op that put it there.
        self._taken: dict[CoreId, dict[Allocation, Op]] = defaultdict(dict)
        self._freed: dict[CoreId, dict[Allocation, Op]] = defaultdict(dict)

    def issued(self, core: CoreId, op: Op) -> None:
        if op.tensors:
            if freed := self._freed.get(core):
                self._check_use(core, op, freed)
        elif isinstance(op.instruction, LeaseChange):
            self._note(core, op, op.instruction.change, op.instruction.buffer)

    def launch_finished(self, end: Stamp, completed: bool) -> None:
        if completed:
            for core, taken in self._taken.items():
                for buffer, op in taken.items():
                    self._never_freed(core, op, buffer)

    def _note(self, core: CoreId, op: Op, change: Lease, buffer: Allocation) -> None:
        taken, freed = self._taken[core], self._freed[core]
        if change is Lease.FREED:
            taken.pop(buffer, None)
            freed[buffer] = op
            return
        for other in [other for other in freed if _overlap(other, buffer)]:
            del freed[other]
        if change is Lease.TAKEN:
            taken[buffer] = op
        elif buffer in taken:
            self._never_freed(core, taken.pop(buffer), buffer)

    def _check_use(self, core: CoreId, op: Op, freed: dict[Allocation, Op]) -> None:
        for tensor in op.tensors:
            space, address = tensor.space, tensor.address
            for buffer, free in freed.items():
                if buffer.space is space and 0 <= address - buffer.start < buffer.size:
                    found = Diagnostic(
                        "use_after_free",
                        f"{op.name} uses a tensor at {space} offset {address} after it was freed; the "
                        "queue does not make the buffer's next user wait for this",
                        (op.site.location, free.site.location),
                        "free the tensor after its last use",
                        pipes=(str(op.pipe),),
                        buffer=str(space),
                        byte_range=(buffer.start, buffer.start + buffer.size),
                        cores=[core.name],
                    )
                    self._findings.add(found)

    def _never_freed(self, core: CoreId, op: Op, buffer: Allocation) -> None:
        found = Diagnostic(
            "never_freed",
            f"the tensor allocated here, at {buffer.space} offset {buffer.start}, is never freed; with more "
            "tiles its queue would run out of buffers",
            (op.site.location,),
            "call free_tensor after its last use",
            "warning",
            buffer=str(buffer.space),
            byte_range=(buffer.start, buffer.start + buffer.size),
            cores=[core.name],
        )
        self._findings.add(found)


def _overlap(one: Allocation, other: Allocation) -> bool:
    is_apart = one.start >= other.start + other.size or other.start >= one.start + one.size
    return one.space is other.space and not is_apart
