"""Answers the runner while it runs a block of SIMT threads. instructions/threads.py has the steps."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import prod
from typing import Any, NamedTuple, cast
from weakref import WeakKeyDictionary

import numpy as np

from ascend_sim.arch.ascend950.numerics.control import CONTROL
from ascend_sim.arch.ascend950.simt import faults
from ascend_sim.arch.ascend950.simt.costs import Crowd, ThreadBlock, ThreadSpin, Work, limits_of
from ascend_sim.arch.ascend950.simt.layout import UbLayout
from ascend_sim.arch.ascend950.soc import Ascend950Soc
from ascend_sim.common.sites import Site
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.instructions.base import Instruction
from ascend_sim.instructions.context import IssueContext
from ascend_sim.instructions.core import BaseCore
from ascend_sim.instructions.issuer import Pending, ValuesNeededError
from ascend_sim.instructions.rules import illegal
from ascend_sim.instructions.threads import (
    AwaitTurn,
    CoreView,
    HandOver,
    ScatteredSpan,
    ThreadReads,
    ThreadWrites,
    spans_of,
)
from ascend_sim.layout.dtypes import DType, raw_bits, uint8
from ascend_sim.layout.layout import ceil_div, packed
from ascend_sim.layout.region import Allocation, Region, region
from ascend_sim.layout.tensor import Tensor

MOST_THREADS = 2048
# A block that spins waits longer each time, so it sees a change at most a quarter late.
_SPIN_GROWTH, _MOST_SPINS = 1.25, 64


class Terms(NamedTuple):
    """As runner/simt_block.h has them."""

    starts_launch: bool
    is_checked: bool
    core: int
    done: int  # instructions of its vector pipe
    cache_bytes: int
    ub_bytes: int
    gap_start: int  # between the dynamic part of UB and the arrays
    gap_end: int
    saturates_if_asked: bool
    saturates_anyway: bool
    now: float
    atomic_cycles: float
    posted_cycles: float


@dataclass
class _Launch:
    """What the blocks of one launch share."""

    areas: dict[Allocation, int] = field(default_factory=dict)  # the runner's numbers; UB has 0
    numbered: list[Allocation] = field(default_factory=list)
    blocks: dict[int, tuple[str, tuple[int, ...]]] = field(default_factory=dict)  # each core's name and size

    def number(self, allocation: Allocation) -> int:
        if allocation not in self.areas:
            self.areas[allocation] = len(self.numbered)
            self.numbered.append(allocation)
        return self.areas[allocation]


_LAUNCHES: WeakKeyDictionary[IssueContext, _Launch] = WeakKeyDictionary()


class ThreadCalls:
    """One core's. A place in the threads' code is given by its return address."""

    def __init__(self, core: BaseCore, site_of: Callable[[tuple[int, ...]], Site]) -> None:
        self._core = core
        self._soc = cast(Ascend950Soc, core.soc)
        self._site_of = site_of
        self._launch = _LAUNCHES.setdefault(core.context, _Launch())
        self._layout = UbLayout(self._soc)
        self._view = CoreView()
        self._size: tuple[int, ...] = ()
        self._spins = 0
        self._read: set[Allocation] = set()  # by the running block

    def on_simt_start(
        self, size: tuple[int, ...], is_kernel: bool, dynamic: int, dealt_out: int, ub: Tensor
    ) -> Pending:
        """`dealt_out` is the UB that the TPipe has handed out."""
        core, self._size = self._core, size
        if not core.context.has_values:
            raise ValuesNeededError("SIMT threads run on the data, so even their time needs it")
        if is_kernel and not any(size):
            raise illegal(
                "a SIMT kernel has no threads", "launch it with <<<grid, block, dynamic UB, stream>>>"
            )
        if not 0 < prod(size) <= MOST_THREADS:
            raise illegal(f"a block has {prod(size)} threads, and it may have 1 to {MOST_THREADS}")
        self._layout.require_room(dynamic)
        allocated = max(dynamic, dealt_out)
        if allocated > self._layout.arrays_start:
            core.warn("out_of_bounds", self._layout.too_large(allocated), "leave that much out of the tiling")
        view = self._view = CoreView()
        core.emit(AwaitTurn(Pipe.V))
        core.emit(HandOver(Pipe.V), immediates=(view,))
        return core.pending(lambda: self._answer(is_kernel, dynamic, allocated, ub.allocation))

    def _answer(self, is_kernel: bool, dynamic: int, allocated: int, ub: Allocation) -> tuple[Any, ...]:
        """The terms, the areas that may have changed, and the order among cores."""
        view, launch, layout, control = self._view, self._launch, self._layout, self._core.register(CONTROL)
        terms = Terms(
            not launch.areas,
            view.marks is not None,
            view.core,
            view.count,
            layout.cache_bytes(allocated),
            layout.end,
            layout.free_end(dynamic),
            layout.arrays_start,
            not is_kernel and control.saturates_cast(True, True),
            not is_kernel and control.saturates_cast(True, False),
            view.now,
            self._soc.simt.atomic_cycles,
            self._soc.simt.posted_atomic_cycles,
        )
        launch.number(ub)
        launch.blocks[view.core] = self._core.name, self._size
        changed = [launch.areas[each] for each in view.also_written if each in launch.areas]
        return terms, changed, np.array(view.known, np.uint32).tobytes()

    def on_simt_place(self, size: int, alignment: int, dynamic: int) -> tuple[int, int, int]:
        """The start and the size of an array, or of the dynamic part, and where the arrays now start."""
        start = self._layout.place_array(size, alignment, dynamic) if size else 0
        return start, size or dynamic, self._layout.arrays_start

    def on_simt_allocation(self, at: Tensor) -> tuple[int, ...]:
        allocation = at.allocation
        return (
            self._launch.number(allocation),
            at.address,
            allocation.size,
            allocation.size + allocation.padding,
        )

    def on_simt_page(self, area: int, start: int, size: int) -> tuple[int, bytes]:
        allocation, view = self._launch.numbered[area], self._view
        assert view.values is not None
        data = view.values[allocation][start : start + size]
        marks = view.marks[allocation][start : start + size] if view.marks is not None else data[:0]
        return len(data), data.tobytes() + (marks.tobytes() if marks.any() else b"")

    def on_simt_read(self, area: int, code: int, runs: bytes) -> None:
        tensor, starts, ends = self._touched(area, runs, uint8)
        self._read.add(tensor.allocation)
        self._emit_at(code, ThreadReads(Pipe.V, tensor.space, spans_of(starts, ends)), tensor)

    def on_simt_wrote(
        self,
        area: int,
        code: int,
        runs: bytes,
        data: bytes,
        marks: bytes,
        width: int,
        is_float: bool,
        adds: bool,
    ) -> None:
        tensor, starts, ends = self._touched(
            area, runs, np.dtype(f"f{width}") if is_float else raw_bits(width)
        )
        spans = spans_of(starts, ends)
        is_stray = bool(marks) or isinstance(spans[0], ScatteredSpan)
        written = np.frombuffer(data, uint8), np.frombuffer(marks, uint8) if marks else None
        adds &= tensor.space is Space.GM
        self._emit_at(code, ThreadWrites(Pipe.V, tensor.space, spans, adds, is_stray), tensor, *written)

    def on_simt_stop(self, counts: bytes) -> None:
        core, work = self._core, Work(*np.frombuffer(counts, np.uint64).tolist())
        cores = min(core.block_num * core.sub_block_num, self._soc.vector_cores)
        crowd = Crowd(cores, sum(each.size for each in self._read if each.space is Space.GM))
        self._read.clear()
        limits = limits_of(self._soc, work, crowd)
        detail = f"{prod(self._size)} threads, limited by {max(limits, key=limits.__getitem__)}"
        core.do_not_record()
        core.emit(ThreadBlock(work, crowd, detail))
        self._view.close()

    def on_simt_spinning(self, thread: int, code: int, has_moved: bool) -> None:
        self._spins = 0 if has_moved else self._spins + 1
        if self._spins > _MOST_SPINS:
            raise faults.endless_spin(self._name(thread), self._site_of((code,)).location)
        self._emit_at(code, ThreadSpin(_SPIN_GROWTH**self._spins))

    def on_simt_race(self, area: int, offset: int, size: int, *both: tuple[int, ...]) -> None:
        acts = []
        for core, thread, form, code in both:
            name, block_size = self._launch.blocks[core]
            at = self._site_of((code,)).location
            acts.append(faults.Act(name, faults.thread_name(thread, block_size), form, at))
        first, second = acts
        self._core.find(
            faults.race(first, second, self._bytes(area, offset, size)), first.core == second.core
        )

    def on_simt_outside_bounds(
        self, thread: int, form: int, area: int, offset: int, size: int, start: int, end: int
    ) -> None:
        act, touched = self._act(thread, form), self._bytes(area, offset, size)
        fault, allocation = faults.outside(act, touched, start, end, self._layout.end), touched.allocation
        is_in_padding = allocation.size < touched.end <= allocation.size + allocation.padding
        if act.is_write or not is_in_padding:
            raise fault
        found = fault.diagnostic(act.core, act.at)
        found.is_fatal, found.severity = False, "warning"
        found.remedy += (
            "; these bytes are aclrtMalloc's padding, which is harmless only if the value is not used"
        )
        self._core.find(found)

    def on_simt_stray(self, thread: int, form: int, address: int) -> None:
        raise faults.stray(self._act(thread, form), address)

    def on_simt_misaligned(self, thread: int, form: int, area: int, offset: int, size: int) -> None:
        raise faults.misaligned(self._act(thread, form), self._bytes(area, offset, size))

    def on_simt_undefined(self, thread: int, form: int, code: int, area: int, offset: int, size: int) -> int:
        """The mark for bytes that nothing wrote, as this line reads them."""
        act, read = self._act(thread, form), self._bytes(area, offset, size)
        assert self._view.origins
        name = f"SIMT_{'ATOMIC' if act.is_atomic else 'LOAD'} of {act.thread}"
        return self._view.origins.number_of_read(act.core, name, self._site_of((code,)), read, act.is_atomic)

    def on_simt_used_undefined(self, thread: int, mark: int) -> None:
        assert self._view.origins
        by = f"a branch, an address or an atomic of {self._name(thread)}"
        self._core.find(self._view.origins.used(mark, by, self._core.site().location))

    def on_simt_missed_barrier(self, waiting: int, code: int, other: int, others_code: int) -> None:
        self._core.do_not_record()
        at, elsewhere = (self._site_of((each,)).location if each else None for each in (code, others_code))
        assert at
        if str(at) != str(elsewhere):  # the optimiser may have copied it
            self._core.find(
                faults.missed_barrier(self._core.name, self._name(waiting), at, self._name(other), elsewhere)
            )

    def on_simt_bound(self, most: int, is_in_threads: bool) -> None:
        if not is_in_threads:
            raise illegal(
                "a SIMT function is called as a plain one", "start it with asc_vf_call<f>(dim3(n), ...)"
            )
        if most > MOST_THREADS:
            raise illegal(f"the launch bound is {most}, and it may be 1 to {MOST_THREADS}")
        message = f"a block has {prod(self._size)} threads, and its function's launch bound is {most}"
        raise illegal(
            message, f"give the function __launch_bounds__({prod(self._size)}); without one it has 1024"
        )

    def on_simt_outside(self, what: str) -> None:
        raise illegal(f"{what} is only for SIMT code, and the scalar unit has come to it")

    def on_simt_nested(self) -> None:
        raise illegal("a thread starts a SIMT function, which only the scalar unit can do")

    def on_simt_wide_atomic(self) -> None:
        raise illegal("an atomic of 64 bits goes to UB, and only GM has those")

    def _name(self, thread: int) -> str:
        return faults.thread_name(thread, self._size)

    def _act(self, thread: int, form: int) -> faults.Act:
        return faults.Act(self._core.name, self._name(thread), form, self._core.site().location)

    def _bytes(self, area: int, offset: int, size: int) -> Region:
        return region(self._launch.numbered[area], offset, size)

    def _touched(self, area: int, runs: bytes, dtype: DType) -> tuple[Tensor, np.ndarray, np.ndarray]:
        """The tensor from the first run to the last, and the runs' starts and ends in it."""
        edges = np.frombuffer(runs, np.int64)
        first, count = int(edges[0]), ceil_div(int(edges[-1] - edges[0]), dtype.itemsize)
        return (
            Tensor(self._launch.numbered[area], dtype, packed(count), first),
            edges[::2] - first,
            edges[1::2] - first,
        )

    def _emit_at(self, code: int, instruction: Instruction, tensor: Tensor | None = None, *data: Any) -> None:
        core = self._core
        core.do_not_record()
        with core.at(self._site_of((code,))), core.raw_pointers():
            core.emit(instruction, *([tensor] if tensor is not None else []), immediates=data)
