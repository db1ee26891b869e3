"""Finds writes over live data in a core's memories.

Data is live from its write to its last read, in program order. So bytes may be reused freely, and the
fault shows only when a tensor comes back for bytes that another has written since.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from ascend_sim.checks.overlaps import Overlap, Write, are_nested
from ascend_sim.checks.straddles import Straddles
from ascend_sim.common.sites import NO_SITE, Site
from ascend_sim.engine.observer import CoreId
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.op import Op
from ascend_sim.layout.coverage import Blocks, blocks_of
from ascend_sim.layout.region import Allocation, Region

_UNPLACED = (Space.GM, Space.SPR)
_MOST_TILES_COPIED = 64


class _Lifetime:
    """One allocation on one core."""

    def __init__(
        self, allocation: Allocation, holders: dict["_Lifetime", None], straddles: Straddles
    ) -> None:
        self.allocation = allocation
        self.holders = holders  # the tiles of its memory that hold some blocks
        self.held: Blocks = 0  # it wrote them last
        self.read: Blocks = 0  # since it wrote them
        # It held them, until that line wrote through that allocation.
        self.lost: dict[tuple[Site, Allocation], tuple[Blocks, Write]] = {}
        self.writers: dict[Region, Op] = {}
        self.views: set[_Lifetime] = set()
        self.straddles = straddles

    def state(self) -> object:
        """A copy of every field that changes."""
        in_order = [list(entries.items()) for entries in (self.holders, self.lost, self.writers)]
        return self.held, self.read, in_order, set(self.views), self.straddles.state()

    def may_stand_for(self, other: "_Lifetime") -> bool:
        """Whether it is another name for the other's data. A bare address may be anyone's."""
        is_bare = NO_SITE in (self.allocation.site, other.allocation.site)
        return other in self.views or (is_bare and not self.allocation.name) or self._is_peers_name_for(other)

    def _is_peers_name_for(self, other: "_Lifetime") -> bool:
        ours, theirs = self.allocation, other.allocation
        return (ours.owner is not None or theirs.owner is not None) and are_nested(ours, theirs)

    def writer_of(self, blocks: Blocks) -> Write:
        return next(Write(op, at) for at, op in reversed(self.writers.items()) if blocks_of(at) & blocks)

    def refill(self, blocks: Blocks) -> None:
        """A write starts a new life. What the old one had read is dead, even if a shorter tile leaves it."""
        for culprit, (lost, intruder) in list(self.lost.items()):
            is_scratch = bool(intruder.region.allocation.name)
            if lost := lost & ~(blocks if is_scratch else blocks | self.read):
                self.lost[culprit] = (lost, intruder)
            else:
                del self.lost[culprit]


class Lifetimes:
    """Give it every op as it is issued. It also keeps what tells a wrong address from a missing event."""

    def __init__(self) -> None:
        self._tiles: dict[int, dict[Allocation, _Lifetime]] = defaultdict(dict)
        self._holders: dict[tuple[int, Space], dict[_Lifetime, None]] = defaultdict(dict)
        self._found: dict[Hashable, Overlap] = {}
        self._slots: dict[Hashable, Overlap] = {}
        self._ever_read: set[Allocation] = set()
        # For two lines that write one region in turn, whether anything ever read it between them.
        self._read_between: dict[tuple[Site, Site], bool] = {}

    def issued(self, core: CoreId, op: Op, reads: Sequence[Region], writes: Sequence[Region]) -> None:
        """Follow the op's reads, and then its writes."""
        tiles = self._tiles[core.number]
        for region in reads:
            if tile := tiles.get(region.allocation) or self._new_tile(core, region.allocation):
                self._read(core, op, region, tile)
        for region in writes:
            if region.allocation.owner is not None:
                self._refill_from_peer(core, region)
            if tile := tiles.get(region.allocation) or self._new_tile(core, region.allocation):
                self._write(op, region, tile)

    def state(self, core: CoreId) -> object:
        """A copy of all that decides what the core's next ops will find, or None if it has many tiles."""
        tiles = self._tiles[core.number].values()
        if len(tiles) > _MOST_TILES_COPIED:
            return None
        return [found.count for found in self._found.values()], [tile.state() for tile in tiles]

    def forget_core(self, core: CoreId) -> None:
        for tile in self._tiles.pop(core.number, {}).values():
            self._holders.pop((core.number, tile.allocation.space), None)
            # A launch runs without the garbage collector, and these make cycles.
            tile.holders.clear()
            tile.views.clear()

    def overlaps(self) -> list[Overlap]:
        """All that were found, once the launch has ended."""
        for found in self._found.values():
            victim, intruder = found.victim.region.allocation, found.intruder.region.allocation
            if victim is not intruder and not (intruder.name or found.intruder.overruns):
                # A tensor that is only ever written may be a window for filling the other.
                found.may_be_meant = are_nested(victim, intruder) and intruder not in self._ever_read
        return list(self._found.values())

    def overlapping_slots(self) -> Iterator[Overlap]:
        """Tiles of one size that equal instructions fill and that share bytes, which no buffering means."""
        return (x for x in self._slots.values() if x.victim.op.instruction == x.intruder.op.instruction)

    def is_replaced_unread(self, first: Site, second: Site) -> bool:
        """Whether the second line always rewrote the first's region before anything had read it."""
        return self._read_between.get((first, second)) is False

    def _new_tile(self, core: CoreId, allocation: Allocation) -> _Lifetime | None:
        if allocation.space in _UNPLACED:
            return None
        tile = _Lifetime(
            allocation, self._holders[core.number, allocation.space], Straddles(self._note_slots)
        )
        self._tiles[core.number][allocation] = tile
        return tile

    def _refill_from_peer(self, core: CoreId, written: Region) -> None:
        """Another core has its own allocation for the tensor that it fills."""
        for allocation, tile in self._tiles[core.number].items():
            is_named = allocation.space is written.allocation.space and are_nested(
                allocation, written.allocation
            )
            if is_named and tile.lost:
                tile.refill(blocks_of(written))

    def _read(self, core: CoreId, op: Op, region: Region, tile: _Lifetime) -> None:
        blocks = blocks_of(region)
        if not tile.read:
            self._ever_read.add(tile.allocation)
        tile.read |= blocks
        is_own = blocks & tile.held
        for lost, intruder in tile.lost.values():
            if lost & blocks:
                is_own = True
                self._add(core, Overlap(tile.writer_of(lost & blocks), intruder, op, lost))
        if not is_own:
            # It reads only what others wrote, so it is another name for them.
            for other in (other for other in tile.holders if other.held & blocks):
                tile.views.add(other)
                other.views.add(tile)
                other.read |= blocks
        if tile.straddles.suspects:
            for found in tile.straddles.read(op, region, blocks):
                self._add(core, found)

    def _write(self, op: Op, region: Region, tile: _Lifetime) -> None:
        blocks = blocks_of(region)
        was_read = blocks & tile.read
        if tile.lost:
            tile.refill(blocks)
        if blocks & tile.held != blocks:
            self._take(Write(op, region), blocks, tile)
        elif previous := tile.writers.get(region):
            lines = (previous.site, op.site)
            self._read_between[lines] = bool(was_read) or self._read_between.get(lines, False)
        tile.straddles.write(op, region, blocks, was_read)
        tile.read ^= was_read
        tile.writers.pop(region, None)
        tile.writers[region] = op

    def _take(self, write: Write, blocks: Blocks, tile: _Lifetime) -> None:
        for other in [other for other in tile.holders if other is not tile and other.held & blocks]:
            taken = other.held & blocks
            other.held ^= taken
            if not other.held:
                del tile.holders[other]
            if not tile.may_stand_for(other):
                ours, theirs = tile.allocation, other.allocation
                if ours.size == theirs.size and ours.start != theirs.start:
                    self._note_slots(other.writer_of(taken), write, taken)
                culprit = (write.op.site, tile.allocation)
                lost, first = other.lost.get(culprit, (0, write))
                other.lost[culprit] = (lost | taken, first)
        tile.held |= blocks
        tile.holders[tile] = None

    def _note_slots(self, victim: Write, intruder: Write, shared: Blocks) -> None:
        key = (intruder.region.allocation.space, victim.op.site, intruder.op.site)
        self._slots.setdefault(key, Overlap(victim, intruder, None, shared)).all_blocks |= shared

    def _add(self, core: CoreId, found: Overlap) -> None:
        """Two tiles that destroy each other in turn are one fault."""
        writes = (found.victim, found.intruder)
        lines = (w.op.site if found.is_in_one_allocation else w.region.allocation.site for w in writes)
        first = self._found.setdefault((found.victim.region.allocation.space, frozenset(lines)), found)
        first.cores[core.name] = None
        first.count += 1
        first.all_blocks |= found.blocks
