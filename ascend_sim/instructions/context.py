"""What the cores of one launch share while they issue."""

from collections.abc import Callable, Hashable

from ascend_sim.common import limits
from ascend_sim.common.diagnostics import Findings
from ascend_sim.common.sites import SiteTable
from ascend_sim.hardware.architecture import Architecture
from ascend_sim.hardware.soc import Soc
from ascend_sim.hardware.units import CoreKind, Peer
from ascend_sim.instructions.costs import Charge, CostModel
from ascend_sim.instructions.op import Op
from ascend_sim.instructions.registers import Registers
from ascend_sim.instructions.trace_cache import TraceCache
from ascend_sim.layout.memory import HostData
from ascend_sim.layout.region import Allocation

# With 0, every call is lowered afresh. That is slow, and must change no result.
TRACE_CACHE = limits.Limit("ASCEND_SIM_TRACE_CACHE", 1, "")


class IssueContext:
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
        self.costs = CostModel(soc)
        self.findings = Findings()
        self.printed: list[Callable[[], str]] = []  # a dump's text is known only once it has run
        self.bank_conflicts: dict[Charge, Op] = {}
        self.held_to_allocations: set[Hashable] = set()  # the accesses by pointers that have been found sound
        self.first_registers = Registers()
        self.caches = {kind: TraceCache(bool(TRACE_CACHE.value)) for kind in CoreKind}
        self.routine_names: dict[Hashable, int] = {}
        self.cross_core_flags: dict[Hashable, int] = {}  # by the name that the kernel knows each by
        self.in_peers: dict[tuple[Allocation, Peer], Allocation] = {}  # as `Issuer.in_peer` names them
        self.mailboxes: dict[int, Allocation] = {}  # by block, if its cores share such a memory
        self.calls_left = limits.ISSUES.value
        self.most_buffered = limits.BUFFERED.value
