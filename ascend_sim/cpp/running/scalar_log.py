"""Turns one core's log of scalar accesses into ops, and lends it pages. runner/scalar_log.h is the other end.

An access alone is a `get_value` or a `set_value`. A long run of them on lent pages becomes a few ops that
take the same time and touch the same bytes.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.common.sites import Site
from ascend_sim.cpp.running.operands import Operands
from ascend_sim.cpp.running.process import ROW
from ascend_sim.cpp.running.scalar_loops import Words, cuts_for_cache, first_foreign_read, lasting_words
from ascend_sim.cpp.running.symbols import Stack
from ascend_sim.cpp.running.wire import Global, Local, Record
from ascend_sim.hardware.units import Space
from ascend_sim.instructions.costs import Cost
from ascend_sim.instructions.issuer import Pending
from ascend_sim.instructions.rules import WrongCoreError
from ascend_sim.instructions.scalar import ScalarCode, ScalarRead, ScalarWrite
from ascend_sim.instructions.scalar_loops import (
    MAY_READ,
    MAY_WRITE,
    Borrow,
    CachedAccesses,
    Loan,
    LoopCycles,
    LoopReads,
    LoopWrites,
    ScalarLoop,
)
from ascend_sim.layout.dtypes import DType, raw_bits
from ascend_sim.layout.layout import packed
from ascend_sim.layout.region import Allocation, region
from ascend_sim.layout.tensor import Tensor

PAGE_BYTES = 2**14
# As ROW.
_ROWS = np.dtype([("source", "i4"), ("words", "i4"), ("slots", "i8"), ("address", "i8"), ("value", "u8")])
_LEAST_IN_LOOP = 12  # accesses; fewer are quicker one by one
_CODE_BEFORE: Stack = (0,)  # tells the site of the code that leads up to an access from the access's own


class Answer(NamedTuple):
    """To an access that the core waits for."""

    bits: int = 0
    replaces_all: bool = False
    page: bytes = b""  # its bytes, and then the rights to each


class _Source(NamedTuple):
    """One place in the code, with one kind of access."""

    site: Site
    code_site: Site
    is_store: bool
    overlaps: bool  # a load that goes out while an earlier one is under way
    dtype: DType
    local: Local | None  # None for GM


class ScalarLog:
    """`site_of` gives a stack's site, and `move_to` tells the core's thread that it is at one."""

    def __init__(
        self,
        core: Any,  # a generation's, with Ascend C's scalar calls
        operands: Operands,
        site_of: Callable[[Stack], Site],
        move_to: Callable[[Site], None],
    ) -> None:
        self._core = core
        self._operands = operands
        self._site_of = site_of
        self._move_to = move_to
        self._visited: set[Site] = set()
        self._records: Sequence[Record] = ()
        self._sources: dict[int, _Source] = {}

    def begin(self, rows: memoryview, records: Sequence[Record]) -> None:
        """A batch has come with these rows. `records` are those that its numbers stand for."""
        if records is not self._records:
            self._records, self._sources = records, {}
        self._rows, self._taken = rows, 0

    def issue(self, count: int) -> None:
        """The next rows, whose results the core has had already."""
        raw = self._rows[self._taken : self._taken + count * ROW.size]
        self._taken += len(raw)
        if count < _LEAST_IN_LOOP:
            for row in ROW.iter_unpack(raw):
                self._issue_one(*row)
            return
        rows = np.frombuffer(raw, _ROWS)
        done = 0
        for alone in self._first_visits(rows):
            self._issue_run(rows[done:alone])
            self._issue_run(rows[alone : alone + 1])
            done = alone + 1
        self._issue_run(rows[done:])

    def issue_last(self, lends: bool) -> Pending:
        """The row that the core waits for. Its result is an Answer."""
        number, words, slots, address, value = ROW.unpack(self._rows[-ROW.size :])
        tensor, read = self._issue_one(number, words, slots, address, value)
        loan = self._borrow(tensor, address) if tensor is not None and lends else None

        def answer() -> Answer:
            bits = int.from_bytes(read.result().tobytes(), "little") if read and read.result else 0
            if tensor is None or loan is None:
                return Answer(bits, replaces_all=True)
            return Answer(bits, loan.follows_event, self._page_of(loan, address - tensor.address))

        return self._core.pending(answer)

    def _source(self, number: int) -> _Source:
        if number not in self._sources:
            _, (is_store, overlaps, type_name, size, *buffer), _, stack = self._records[number].call
            dtype = np.dtype(type_name) if type_name else raw_bits(size)
            local = None
            if buffer:
                position, number_of_buffer, start, length = buffer
                position = self._operands.target.ub_position if number_of_buffer < 0 else position
                local = Local(dtype, position, 0, size, number_of_buffer, start, length)
            sites = self._site_of(stack), self._site_of(_CODE_BEFORE + stack)
            self._sources[number] = _Source(*sites, is_store, overlaps, dtype, local)
        return self._sources[number]

    def _as_auto_sync_sees(self, source: _Source) -> AbstractContextManager[None]:
        is_followed = source.is_store and self._core.context.architecture.syncs_pointer_stores
        is_plain = source.local and source.local.is_plain_pointer
        return self._core.raw_pointers() if is_plain and not is_followed else nullcontext()

    def _element(self, source: _Source, address: int) -> Tensor:
        if source.local:
            return self._operands.resolve(source.local._replace(address=address), self._core).element(0)
        return self._operands.resolve(Global(source.dtype, address, 1), self._core)

    def _issue_one(
        self, number: int, words: int, slots: int, address: int, value: int
    ) -> tuple[Tensor | None, Pending | None]:
        core, source = self._core, self._source(number)
        if slots:
            self._visit(source.code_site)
            core.scalar_code(slots, words)
        self._visit(source.site)
        tensor = self._element(source, address)
        if tensor.allocation.is_uncached:
            # No page of it is lent, so each access comes here alone.
            word = tensor.reinterpret_cast(raw_bits(source.dtype.itemsize))
            if source.is_store:
                core.write_gm_by_pass_dcache(word, value)
            return None, None if source.is_store else core.read_gm_by_pass_dcache(word)
        try:
            with self._as_auto_sync_sees(source):
                if not source.is_store:
                    return tensor, core.get_value(tensor, overlaps=source.overlaps)
                core.set_value(tensor, 0, np.frombuffer(value.to_bytes(8, "little"), source.dtype, 1))
                return tensor, None
        except WrongCoreError:
            if not core.context.is_mixed:
                raise
            return None, None  # one source serves both kinds of core, and each skips the other's accesses

    def _visit(self, site: Site) -> None:
        self._visited.add(site)
        self._move_to(site)

    def _first_visits(self, rows: np.ndarray) -> list[int]:
        """The rows at which the core comes to new code, which it may have to fetch."""
        keys, firsts = np.unique(2 * rows["source"] + (rows["slots"] > 0), return_index=True)
        sources = (self._source(key // 2) for key in keys.tolist())
        sites = (x.code_site if key % 2 else x.site for key, x in zip(keys.tolist(), sources, strict=True))
        return sorted(
            at for at, site in zip(firsts.tolist(), sites, strict=True) if site not in self._visited
        )

    def _issue_run(self, rows: np.ndarray) -> None:
        if len(rows) < _LEAST_IN_LOOP:
            for row in rows.tolist():
                self._issue_one(*row)
            return
        numbers, which = np.unique(rows["source"], return_inverse=True)
        sources = [self._source(number) for number in numbers.tolist()]
        in_gm = np.array([source.local is None for source in sources])[which]
        line_bytes = self._core.context.architecture.data_cache_line
        capacity = self._core.soc.buffers.data_cache_kib * 1024 // line_bytes
        ends = set(cuts_for_cache(np.where(in_gm, rows["address"] // line_bytes, -1), capacity))
        # A loop's reads of its own stores are left out, but the check of overlaps must see one of these.
        if foreign := _foreign_read(rows, sources, which):
            ends.add(foreign)
        start = 0
        for end in sorted(ends):
            self._issue_loop(rows[start:end], sources, which[start:end], in_gm[start:end])
            start = end

    def _issue_loop(
        self, rows: np.ndarray, sources: list[_Source], which: np.ndarray, in_gm: np.ndarray
    ) -> None:
        is_store = np.array([source.is_store for source in sources])[which]
        allocations, allocation, offset = self._places(rows["address"][in_gm])
        cycles, starts, hits = self._price(rows["slots"], sources, which)
        cached = CachedAccesses(allocations, allocation, offset, is_store[in_gm], starts[in_gm], hits[in_gm])
        self._move_to(sources[which[0]].site)
        self._core.emit(ScalarLoop(len(rows)), immediates=(cycles, cached))

        groups = which.copy()  # a source with one allocation
        groups[in_gm] += len(sources) * allocation
        widths = np.array([source.dtype.itemsize for source in sources])[which]
        for words in lasting_words(groups, rows["address"], widths, is_store, rows["value"]):
            self._issue_words(sources[words.group % len(sources)], words)

    def _places(self, addresses: np.ndarray) -> tuple[list[Allocation], np.ndarray, np.ndarray]:
        """The allocations of GM that these addresses lie in, which one each does, and how far in."""
        _, firsts, page = np.unique(addresses // PAGE_BYTES, return_index=True, return_inverse=True)
        known: dict[Allocation, int] = {}
        of_page = np.zeros((2, len(firsts)), np.int64)
        for place, address in enumerate(addresses[firsts].tolist()):
            allocation, offset = self._operands.place_of(address)
            of_page[:, place] = known.setdefault(allocation, len(known)), address - offset
        return list(known), of_page[0, page], addresses - of_page[1, page]

    def _price(
        self, slots: np.ndarray, sources: list[_Source], which: np.ndarray
    ) -> tuple[LoopCycles, np.ndarray, np.ndarray]:
        """The cycles if nothing misses; and when each access then starts, with its charge."""
        costs = self._core.context.costs
        steps, step, counts = np.unique(slots * len(sources) + which, return_inverse=True, return_counts=True)
        cycles: LoopCycles = defaultdict(float)
        hits, each = np.empty(len(steps), object), np.empty((2, len(steps)))
        for place, (key, count) in enumerate(zip(steps.tolist(), counts.tolist(), strict=True)):
            source = sources[key % len(sources)]
            code = costs.charge(ScalarCode(key // len(sources), 0).timing(None).issue, source.code_site)
            hit = hits[place] = costs.charge(_cost_of(source), source.site)
            each[:, place] = code.cycles, hit.cycles
            cycles[code] += count * code.cycles
            cycles[hit] += count * hit.cycles
        code_cycles, hit_cycles = each[:, step]
        return cycles, np.cumsum(code_cycles + hit_cycles) - hit_cycles, hits[step]

    def _issue_words(self, source: _Source, words: Words) -> None:
        core, spans = self._core, words.spans()
        self._move_to(source.site)
        first = self._element(source, int(words.addresses[0]))
        tensor = Tensor(
            first.allocation, first.dtype, packed(-(-spans[-1].end // first.dtype.itemsize)), first.base
        )
        with self._as_auto_sync_sees(source):
            if source.is_store:
                places = (words.addresses - words.addresses[0]) // words.values.itemsize
                core.emit(LoopWrites(tensor.space, spans), tensor, immediates=(places, words.values))
            else:
                core.emit(LoopReads(tensor.space, spans), tensor)

    def _borrow(self, element: Tensor, address: int) -> Loan | None:
        """Ask for the page around an element, as far as it lies in the element's memory."""
        allocation, page = element.allocation, element.address - address % PAGE_BYTES
        size = allocation.size if element.space is Space.GM else self._core.soc.capacity(element.space)
        start, end = max(0, page), min(size, page + PAGE_BYTES)
        if not start <= element.address < end:
            return None
        loan = Loan(
            region(allocation, start, end - start), np.full(end - start, MAY_READ | MAY_WRITE, np.uint8)
        )
        self._core.emit(Borrow(), immediates=(loan,))
        return loan

    def _page_of(self, loan: Loan, origin: int) -> bytes:
        """`origin` is the program's address for the start of the loan's memory."""
        allocation, start, end = loan.region[:3]
        if loan.data is None and (hosts_bytes := self._core.context.host_data.get(allocation)):
            loan.data = hosts_bytes()[start:end]
        page = np.zeros((2, PAGE_BYTES), np.uint8)
        first = (origin + start) % PAGE_BYTES
        data, rights = page[:, first : first + end - start]
        rights[:] = loan.rights
        if loan.data is None:
            rights &= MAY_WRITE
        else:
            data[:] = loan.data
        loan.close()
        return page.tobytes()


def _foreign_read(rows: np.ndarray, sources: list[_Source], which: np.ndarray) -> int | None:
    places = [
        (local.buffer, local.buffer_start, local.buffer_size)
        if local and not local.is_plain_pointer
        else None
        for local in (source.local for source in sources)
    ]
    if len(set(places) - {None}) < 2:
        return None
    buffers = np.array([places.index(place) if place else -1 for place in places])[which]
    return first_foreign_read(buffers, rows["address"], np.array([x.is_store for x in sources])[which])


def _cost_of(source: _Source) -> Cost:
    access = ScalarWrite if source.is_store else ScalarRead
    space = Space.UB if source.local else Space.GM
    return access(space, source.dtype, overlaps=source.overlaps).timing(None).work
