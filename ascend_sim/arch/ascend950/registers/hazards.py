"""The faults inside one vector function: a missing LocalMemBar, Post or priming, and a bad address."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ascend_sim.arch.ascend950.registers.accesses import Access, Barrier, Lane, Store
from ascend_sim.arch.ascend950.registers.liveness import Touches, first_addresses
from ascend_sim.arch.ascend950.registers.loads import UnalignedLoad
from ascend_sim.arch.ascend950.registers.operation import Operation, Words
from ascend_sim.arch.ascend950.registers.program import Program, StepError
from ascend_sim.arch.ascend950.registers.stores import Post, SqueezedStore, UnalignedStore
from ascend_sim.common.diagnostics import Severity
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import BLOCK_BYTES, Space
from ascend_sim.instructions.rules import illegal, misaligned

_SURELY_APART = 256  # calls: several times as many as the chip is thought to hold at once
SOMEWHERE = 2**31 + 2  # what an UnalignReg holds after a store at AR's offset: 1 more than an odd address


class Hazard(NamedTuple):
    """A fault that does not stop the core. `sites` are the function's own."""

    kind: str
    message: str
    remedy: str
    sites: tuple[int, ...]
    byte_range: tuple[int, int] | None = None
    severity: Severity = "error"


def check_addresses(program: Program, touches: Touches, words: Words, capacity: int) -> None:
    operation, steps = touches.operation, touches.batch.steps
    bases = first_addresses(touches, words)
    if len(wrong := np.flatnonzero(bases % operation.alignment)):
        fault = misaligned(Space.UB, int(bases[wrong[0]]), operation.alignment)
        fault.remedy += "; or use the unaligned form of the call" * (operation.alignment == BLOCK_BYTES)
        raise StepError(program.sites[steps[wrong[0]]], fault)
    if touches.addresses is not None and (outside := touches.used & (touches.addresses >= capacity)).any():
        raise StepError(
            program.sites[steps[outside.any(axis=1).argmax()]], past_ub(touches.addresses[outside], capacity)
        )


def past_ub(addresses: np.ndarray, capacity: int) -> KernelError:
    first = int(addresses.min())
    problem = f"a vector function uses UB byte {first}, and UB has {capacity}"
    if 2**32 - capacity <= first < 2**32:
        problem = f"a vector function uses an address {2**32 - first} bytes before the start of UB"
    return KernelError(
        "out_of_bounds", problem, "check the pointer, the offset and any index", "UB", (first, first + 1)
    )


def unaligned_hazards(program: Program, words: Words) -> Iterator[Hazard]:
    """An UnalignReg carries a part of a block from one call to the next."""
    held: Counter[int] = Counter()  # what the UnalignRegs hold that is not in UB yet
    sites: dict[int, int] = {}
    kinds = (UnalignedLoad, UnalignedStore, SqueezedStore, Post)
    for step, operation in enumerate(
        program.operations if any(isinstance(x, kinds) for x in program.by_site) else ()
    ):
        if not isinstance(operation, kinds):
            continue
        (address, size, before), site = words[step].tolist(), program.sites[step]
        if isinstance(operation, UnalignedLoad):
            if address % BLOCK_BYTES and (before - 1) // BLOCK_BYTES != address // BLOCK_BYTES:
                message = (
                    f"an unaligned load from UB byte {address} finds its UnalignReg not primed for that block"
                )
                yield Hazard(
                    "unexpected_result", message, "call LoadUnAlignPre with this address first", (site,)
                )
            continue
        if isinstance(operation, UnalignedStore) and size > operation.size:
            message = f"an unaligned store is given {size} bytes, and its register holds {operation.size}"
            yield Hazard(
                "unexpected_result",
                message,
                "give it at most a register's elements",
                (site,),
                None,
                "warning",
            )
        is_squeezed = isinstance(operation, SqueezedStore)
        if isinstance(operation, Post) or before == (SOMEWHERE if is_squeezed else address + 1):
            held[before] -= 1
        if not isinstance(operation, Post):
            after = SOMEWHERE if is_squeezed else address + size + 1
            held[after] += 1
            sites[after] = site
    for after in (each for each, count in held.items() if count > 0 and (each - 1) % BLOCK_BYTES):
        end = after - 1
        lost = None if after == SOMEWHERE else (end - end % BLOCK_BYTES, end)
        where = f", before UB byte {end}," if lost else ""
        message = f"the last bytes of an unaligned store{where} stay in its UnalignReg and never reach UB"
        remedy = "call StoreUnAlignPost before the function ends, or the UnalignReg goes to another address"
        yield Hazard("unexpected_result", message, remedy, (sites[after],), lost)


class Dependences:
    """Steps that share bytes of UB. Only a LocalMemBar orders those, or a register that they share."""

    def __init__(self, program: Program, touches: Sequence[Touches], words: Words, capacity: int) -> None:
        self.hazards: list[Hazard] = []
        self.follows: dict[int, list[tuple[int, int]]] = {}  # as `Program.levels_with` takes it
        self._program, self._words = program, words
        self._barriers: dict[tuple[Lane, Lane], int] = {}
        self._last_barrier = -1
        self._stored: dict[int, int] = {}  # by result, the step that last stored it
        # By what made the result, the last store whose register has been loaded since.
        self._overwritten: dict[Operation, int] = {}
        if shared := _shared_bytes(touches, capacity):
            self._walk(shared, capacity)

    def _walk(self, shared: dict[int, np.ndarray], capacity: int) -> None:
        program = self._program
        writers, readers = np.full(capacity, -1, np.int32), np.full(capacity, -1, np.int32)
        for step, operation in enumerate(program.operations):
            if isinstance(operation, Barrier):
                self._barriers |= {
                    (one, other): step for one in operation.earlier for other in operation.later
                }
                self._last_barrier = step
            elif isinstance(operation, Access):
                self._follow_registers(step, operation)
            if step not in shared:
                continue
            places, is_store = shared[step], isinstance(operation, Store)
            before, last_readers = writers[places], readers[places]
            self.follows[step] = [
                (earlier, gap)
                for steps, gap in ((before, 1), (last_readers, int(is_store)))
                for earlier in set(steps.tolist()) - {-1}
            ]
            (writers if is_store else readers)[places] = step
            before = np.maximum(before, last_readers) if is_store else before
            for earlier in set(before.tolist()) - {-1}:
                self._judge(earlier, step, places[before == earlier])

    def _follow_registers(self, step: int, operation: Access) -> None:
        """A load's third word is what its destination held before. It waits for a store of that."""
        sources = self._program.sources[step]
        if isinstance(operation, Store):
            self._stored |= dict.fromkeys(sources[:1], step)
        elif not isinstance(operation, UnalignedLoad) and (old := int(self._words[step, 2])) in self._stored:
            self._overwritten[self._maker(old)] = self._stored[old]

    def _maker(self, result: int) -> Operation:
        return self._program.operations[self._program.makers[result]]

    def _judge(self, earlier: int, later: int, places: np.ndarray) -> None:
        program = self._program
        first, second = (program.operations[step] for step in (earlier, later))
        assert isinstance(first, Access) and isinstance(second, Access)
        is_read = not isinstance(second, Store)
        if second.lane is Lane.SCALAR_LOAD:
            problem = (
                "a scalar read of UB bytes that the same vector function has written cannot be simulated"
            )
            raise StepError(program.sites[later], illegal(problem, "end the function before the read"))
        # Any barrier may be a link of a longer chain that keeps a later store behind.
        barrier = self._barriers.get((first.lane, second.lane), -1) if is_read else self._last_barrier
        if barrier > earlier or self._keep_order(earlier, later, is_read):
            return
        span = int(places.min()), int(places.max()) + 1
        done = "reads" if is_read else "overwrites"
        before = "store" if isinstance(first, Store) else "load"
        message = (
            f"a vector function {done} UB bytes {span[0]}..{span[1]} with no LocalMemBar after its own "
            f"{before} of them, {later - earlier} calls before; nothing keeps the two in order"
        )
        remedy = f"put LocalMemBar<MemType::{first.lane.name}, MemType::{second.lane.name}>() between them"
        sites = program.sites[earlier], program.sites[later]
        is_likely = is_read and later - earlier < _SURELY_APART
        self.hazards.append(Hazard("race", message, remedy, sites, span, "error" if is_likely else "warning"))

    def _keep_order(self, earlier: int, later: int, is_read: bool) -> bool:
        program = self._program
        if is_read:  # the rounds of a loop make their results in one register
            stored = program.sources[earlier][:1]
            return any(self._overwritten.get(self._maker(result), -1) >= earlier for result in stored)
        if isinstance(program.operations[earlier], Store):
            is_same_call = program.sites[earlier] == program.sites[later]
            return is_same_call or program.sources[earlier][:1] == program.sources[later][:1]
        # A load that waits for no register issues at once. The vendor's own reductions rely on that.
        return not program.sources[earlier] or program.depends_on(later, earlier)


def _shared_bytes(touches: Sequence[Touches], capacity: int) -> dict[int, np.ndarray]:
    """By step, the bytes that it has in common with another, if either writes them."""
    known = [(each, each.addresses) for each in touches if each.addresses is not None and each.used.any()]
    none = np.empty(0, np.int64)
    written, read = (
        np.concatenate([none, *(at[x.used] for x, at in known if isinstance(x.operation, Store) is is_store)])
        for is_store in (True, False)
    )
    writes = np.bincount(written, minlength=capacity)
    is_shared = writes > 1
    is_shared[read] |= writes[read] > 0
    shared = {}
    for each, addresses in known if is_shared.any() else ():
        hits = each.used & is_shared.take(addresses, mode="clip")
        for row in np.flatnonzero(hits.any(axis=1)).tolist():
            shared[int(each.batch.steps[row])] = addresses[row][hits[row]]
    return shared
