"""Past accesses to GM. A repeat of an access replaces it, so a history stops growing."""

from collections.abc import Hashable

from ascend_sim.checks.address_index import AddressIndex
from ascend_sim.checks.clocks import LANES, ChipCounts, VectorClock
from ascend_sim.engine.observer import CoreId
from ascend_sim.instructions.op import Op
from ascend_sim.layout.region import Region

NEVER = 2**62


class Run:
    """What an instruction's accesses share. `count` is its place in its pipe's order."""

    def __init__(self, core: CoreId, op: Op, issued: int, count: int, clock: VectorClock) -> None:
        self.core = core
        self.op = op
        self.issued = issued
        self.count = count
        self.clock = clock


class Access:
    """One operand of one op, with its place in its lane's order."""

    def __init__(self, run: Run, region: Region, is_write: bool, lane: int) -> None:
        self.core = run.core
        self.op: Op = run.op
        self.issued: int = run.issued
        self.count: int = run.count
        self.clock: VectorClock = run.clock  # what it knew to be complete
        self.region = region
        self.is_write = is_write
        self.lane = lane
        self.chip_lane: int = run.core.number * LANES + lane
        # When others can see it. A scalar write to GM stays in the data cache until a flush.
        self.visible: int = run.count
        self.flushed: dict[int, int] | None = None  # `visible` for each line, if a scalar write has several

    def visible_in(self, line: int) -> int:
        return self.visible if self.flushed is None else self.flushed.get(line, NEVER)

    def pieces_in(self, line: int, line_bytes: int) -> list["Access"]:
        """Its bytes in one line of the data cache, as accesses of their own."""
        run = Run(self.core, self.op, self.issued, self.count, self.clock)
        pieces = [
            Access(run, each, self.is_write, self.lane) for each in self.region.runs_in(line, line_bytes)
        ]
        for piece in pieces:
            piece.visible = self.visible_in(line)
        return pieces


class SharedHistory:
    """One GM allocation. Many cores touch it unordered, so its accesses are looked up by address."""

    def __init__(self) -> None:
        self._accesses: list[Access] = []
        self._rows: dict[Hashable, int] = {}
        self._reads: AddressIndex[int] = AddressIndex()
        self._writes: AddressIndex[int] = AddressIndex()
        # SIMT threads' are apart, as those have been checked against each other.
        self._threads_reads: AddressIndex[int] = AddressIndex()
        self._threads_writes: AddressIndex[int] = AddressIndex()
        self._has_threads: bool = False
        self._indexed: int = 0  # rows; an input is never searched, so it is never indexed
        # For each lane, a count that covers all of its reads, and one that covers its writes.
        self._latest_reads: dict[int, int] = {}
        self._latest_writes: dict[int, int] = {}
        self._size_when_pruned: int = 0
        # Reads, by lane, that conflict with no write. They need no second look until there is a new one.
        self.cleared: set[tuple[Region, int]] = set()
        # The lanes that know of every write, and so can read anywhere.
        self.informed: set[int] = set()
        self.has_writes: bool = False

    def are_writes_known(self, known: ChipCounts) -> bool:
        """Whether `known` covers all of them."""
        return known.covers(self._latest_writes)

    def unordered(
        self, region: Region, is_write: bool, known: ChipCounts, margin: int = 0, is_by_threads: bool = False
    ) -> list[Access]:
        """Those that may conflict within `margin` bytes of the region, and that `known` does not cover."""
        if self.are_writes_known(known) and (not is_write or known.covers(self._latest_reads)):
            return []
        self._index_new_rows()
        start: int = region.start - margin
        end: int = region.end + margin
        rows = self._writes.near(start, end)
        if is_write:
            rows += self._reads.near(start, end)
        if self._has_threads and not is_by_threads:
            rows += self._threads_writes.near(start, end)
            if is_write:
                rows += self._threads_reads.near(start, end)
        found = []
        for row in rows:
            access: Access = self._accesses[row]
            other = access.region
            is_near = (
                access.visible > known.of_lane(access.chip_lane) and other.start < end and start < other.end
            )
            if is_near and not _lie_side_by_side(region, other, margin):
                found.append(row)
        return [self._accesses[row] for row in sorted(found)]

    def add(self, access: Access) -> None:
        """It replaces its lane's last access of the same kind to the same region."""
        key = (access.region, access.chip_lane, access.is_write, access.op.template.atomic)
        row: int = self._rows.setdefault(key, len(self._accesses))
        if row == len(self._accesses):
            self._accesses.append(access)
        else:
            self._accesses[row] = access
        self.make_visible(access, access.visible)
        if access.is_write:
            self.has_writes = True
            self.cleared.clear()
            self.informed.clear()

    def make_visible(self, access: Access, count: int) -> None:
        """Others can see the access once they know its lane's `count`."""
        access.visible = count
        latest = self._latest_writes if access.is_write else self._latest_reads
        if count > latest.get(access.chip_lane, 0):
            latest[access.chip_lane] = count

    def without(self, known: ChipCounts) -> "SharedHistory":
        """A history that may lack what `known` covers. It is sifted only once it has doubled."""
        if len(self._accesses) <= 2 * self._size_when_pruned:
            return self
        kept = SharedHistory()
        for access in self._accesses:
            if access.visible > known.of_lane(access.chip_lane):
                kept.add(access)
        kept._size_when_pruned = len(kept._accesses)
        return kept

    def _index_new_rows(self) -> None:
        while self._indexed < len(self._accesses):
            access = self._accesses[self._indexed]
            index = self._writes if access.is_write else self._reads
            if access.op.template.instruction.is_by_threads:
                index, self._has_threads = (
                    self._threads_writes if access.is_write else self._threads_reads,
                    True,
                )
            index.add(access.region.start, access.region.end, self._indexed)
            self._indexed += 1


def _lie_side_by_side(tile: Region, other: Region, margin: int) -> bool:
    """Tiles of one matrix share a pitch, and then their columns tell most of them apart."""
    if len(tile.dims) != 1:
        return False
    pitch: int = tile.dims[0][1]
    shift: int = (other.start - tile.start) % pitch
    if shift < tile.run + margin or shift + other.run + margin > pitch:
        return False
    return not [stride for _, stride in other.dims if stride % pitch]
